/* Talking to Slurm through its programs. No word passes through a shell. */
#pragma once

#include "batch/batch.h"

/* What a program prints. */
char *vol_slurm_ask(const char *const *words, GError **error);

/* The most tasks that the cluster takes in one array; INT64_MAX if it does not say. */
int64_t vol_slurm_find_longest_array(void);

/* Adds the state of each task of the arrays with this name, by its ticket: "JOB_TASK", and then
 * `cluster`, which is empty or ";NAME". Tasks that ended some minutes ago are no longer listed. */
bool vol_slurm_list_tasks(const char *name, const char *cluster, GHashTable *tasks, GError **error);

/* Queued, running, or for a task that has ended in any way, failed. `state` may be NULL. */
VolSubjectState vol_slurm_interpret(const char *state);

/* Whether these options for sbatch only say where and for how long to run. Others, such as --wrap,
 * can name a command. */
bool vol_slurm_are_plain_options(const char *options);
