/* What the files of a batch share. */
#pragma once

#include "batch/batch.h"
#include "core/base.h"

#define VOL_LEDGER_NAME ".vol-batch"

/* batch.c */
VolCohort *vol_cohort_new(void);
bool vol_cohort_set_options(VolCohort *cohort, const GPtrArray *settings, GError **error);
VolSubject *vol_cohort_add_subject(VolCohort *cohort, const char *name);
GPtrArray *vol_cohort_list(const VolCohort *cohort, VolSubjectState state);
void vol_cohort_report(const VolCohort *cohort);
bool vol_cohort_uses_slurm(const VolCohort *cohort);
void vol_subject_fail(VolSubject *subject, const char *format, ...) G_GNUC_PRINTF(2, 3);
VolRecipe *vol_subject_make_recipe(const VolSubject *subject, const VolCohort *cohort,
                                   GError **error);
bool vol_make_folder(const char *path, GError **error);

/* subjects.c */
bool vol_cohort_find_subjects(VolCohort *cohort, const VolRecipe *recipe,
                              const VolArguments *arguments, VolJob *job, GError **error);

/* plan-file.c: all that another process needs to work on these subjects. */
bool vol_cohort_save(const VolCohort *cohort, const GPtrArray *subjects, const char *path,
                     VolJob *job, GError **error);

/* table-variant.c. The variant is floating. */
GVariant *vol_table_to_variant(const VolTable *table);
VolTable *vol_table_from_variant(GVariant *variant);

/* ledger.c: a subject's entry is a dictionary. If its work failed, that holds "error" and
 * "lacked-memory"; otherwise "sources", "outputs", "figures" and perhaps "thumbnail". Both may hold
 * "warnings". Files of another version, or damaged ones, read as NULL. */
GVariant *vol_ledger_read_file(const char *path);
bool vol_ledger_write_file(const char *path, GVariantDict *fields, VolJob *job, GError **error);
char *vol_ledger_name_file(const VolCohort *cohort, const VolSubject *subject,
                           const char *extension);

GVariant *vol_ledger_read(const VolCohort *cohort, const VolSubject *subject);
bool vol_ledger_write(const VolCohort *cohort, const VolSubject *subject, GVariantDict *entry,
                      GError **error);
void vol_ledger_forget(const VolCohort *cohort, const VolSubject *subject);

bool vol_ledger_add_files(GVariantDict *entry, const GPtrArray *sources, const VolRecipe *recipe,
                          VolJob *job, GError **error);

/* Sets the subject's state from its entry: failed, done, or waiting if files have changed since.
 * If it `is_fresh`, its warnings are given, and a change is a failure. False if there is none. */
bool vol_ledger_review(const VolCohort *cohort, VolSubject *subject, bool is_fresh, VolJob *job);

/* work.c: runs the recipe in this process and writes the entry, unless the job is cancelled. */
bool vol_subject_work(const VolSubject *subject, const VolCohort *cohort, VolJob *job,
                      GError **error);

/* local.c */
bool vol_cohort_run_here(VolCohort *cohort, VolJob *job, GError **error);

/* slurm.c. To follow is to ask once what has become of the subjects that were submitted. */
bool vol_slurm_follow(VolCohort *cohort, bool is_fresh, VolJob *job, GError **error);
bool vol_slurm_submit(VolCohort *cohort, VolJob *job, GError **error);
bool vol_slurm_wait(VolCohort *cohort, VolJob *job, GError **error);

/* In a task: keeps the job within what Slurm has granted. */
void vol_slurm_limit_task(const VolCohort *cohort, VolJob *job);
