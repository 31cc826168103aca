#include "batch/slurm-programs.h"

#include "core/base.h"
#include "op/call.h"

/* A user's defaults for squeue would hide tasks, and SBATCH_WAIT would hold up the submission. */
static GStrv make_environment(void) {
  g_auto(GStrv) all = g_get_environ();
  g_autoptr(GStrvBuilder) kept = g_strv_builder_new();

  for (char **entry = all; *entry; entry++)
    if (!g_str_has_prefix(*entry, "SQUEUE_") && !g_str_has_prefix(*entry, "SBATCH_WAIT="))
      g_strv_builder_add(kept, *entry);
  return g_strv_builder_end(kept);
}

char *vol_slurm_ask(const char *const *words, GError **error) {
  g_auto(GStrv) environment = make_environment();
  g_autoptr(GError) problem = NULL;
  g_autofree char *answer = NULL;
  g_autofree char *complaint = NULL;
  int status;

  if (!g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &answer,
                    &complaint, &status, &problem))
    vol_fail(error, VOL_ERROR_FAILED, _("--executor slurm needs Slurm's programs: %s"),
             problem->message);
  else if (status != 0)
    vol_fail(error, VOL_ERROR_FAILED, _("%s failed: %s"), words[0], g_strstrip(complaint));
  else
    return g_steal_pointer(&answer);
  return NULL;
}

/* MaxArraySize bounds the indices, which start at 0; the scheduler may have a bound of its own. */
int64_t vol_slurm_find_longest_array(void) {
  g_autofree char *settings = vol_slurm_ask(VOL_ARGS("scontrol", "show", "config"), NULL);
  int64_t most = INT64_MAX;

  for (const char *const *name = VOL_ARGS("\nMaxArraySize", "max_array_tasks"); *name; name++) {
    const char *found = settings ? strstr(settings, *name) : NULL;
    const char *equals = found ? strchr(found, '=') : NULL;
    int64_t limit = equals ? g_ascii_strtoll(equals + 1, NULL, 10) : INT64_MAX;

    most = MIN(most, limit);
  }
  return most;
}

bool vol_slurm_list_tasks(const char *name, const char *cluster, GHashTable *tasks,
                          GError **error) {
  g_autofree char *where = *cluster ? g_strconcat("--clusters=", cluster + 1, NULL) : NULL;
  g_autofree char *answer =
    vol_slurm_ask(VOL_ARGS("squeue", "--noheader", "--array", "--all", "--states=all",
                           "--format=%F_%K %T", "--name", name, where),
                  error);
  g_auto(GStrv) lines = g_strsplit(answer ?: "", "\n", -1);

  for (char **line = lines; *line; line++) {
    const char *space = strchr(*line, ' ');

    if (space)
      g_hash_table_insert(tasks, g_strdup_printf("%.*s%s", (int)(space - *line), *line, cluster),
                          g_strdup(space + 1));
  }
  return answer != NULL;
}

VolSubjectState vol_slurm_interpret(const char *state) {
  if (!state ||
      g_strv_contains(VOL_ARGS("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY",
                               "NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "DEADLINE", "REVOKED"),
                      state))
    return VOL_SUBJECT_FAILED;
  return g_strv_contains(VOL_ARGS("PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_FED",
                                  "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"),
                         state)
           ? VOL_SUBJECT_QUEUED
           : VOL_SUBJECT_RUNNING;
}

bool vol_slurm_are_plain_options(const char *options) {
  return g_regex_match_simple(
    "^ *((--(account|clusters|constraint|cpus-per-task|exclude|gres|mem|mem-per-cpu|nice|nodelist|"
    "partition|qos|reservation|time)[= ]|-[AcCMpqtwx] ?)\\w[\\w.,:&|/-]*( +|\\z))*\\z",
    options, G_REGEX_RAW, 0);
}
