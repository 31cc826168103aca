/* A batch as a Slurm job array. Each task runs `vol batch --task` on a plan that is saved in the
 * ledger, which must be on a shared file system. A ticket there names each subject's task. */
#include "batch/parts.h"
#include "batch/slurm-programs.h"
#include "core/job.h"
#include "core/text.h"
#include "io/output.h"
#include "op/call.h"

enum { MOST_SILENCES = 10, NAP = 50000 }; /* microseconds */

/* Seconds between questions to the controller, which all of a cluster's users share. */
#define SHORTEST_PAUSE 0.25
#define LONGEST_PAUSE 15.0

/* It takes the program and the plan as arguments, so it holds no text of the user's. It opens the
 * log, since Slurm would take a % or a \ in the folder's name for a pattern; and it appends, since
 * a task that is requeued starts again under the same number. */
static const char SCRIPT[] = "#!/bin/sh\n"
                             "exec \"$1\" batch --task \"$SLURM_ARRAY_TASK_ID\" \"$2\" "
                             ">>\"logs/${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID.log\" 2>&1\n";

static uint64_t get_asked_memory(const VolCohort *cohort) {
  uint64_t bytes = 0;

  vol_parse_bytes(vol_call_get_text(cohort->options, "memory") ?: "2G", &bytes);
  return bytes;
}

static int get_asked_threads(const VolCohort *cohort) {
  return vol_call_has(cohort->options, "threads")
           ? (int)vol_call_get_int(cohort->options, "threads")
           : 1;
}

/* 0 if Slurm does not say. */
static uint64_t get_granted(const char *variable) {
  guint64 value = 0;

  g_ascii_string_to_unsigned(g_getenv(variable) ?: "", 10, 1, UINT32_MAX, &value, NULL);
  return value;
}

/* --sbatch may have changed the request. A quarter of the memory stays spare, as for any command
 * within a cgroup. */
void vol_slurm_limit_task(const VolCohort *cohort, VolJob *job) {
  uint64_t cpus = get_granted("SLURM_CPUS_PER_TASK") ?: (uint64_t)get_asked_threads(cohort);
  uint64_t mebibytes = get_granted("SLURM_MEM_PER_NODE") ?: get_granted("SLURM_MEM_PER_CPU") * cpus;

  vol_job_set_threads(job, (int)MIN(cpus, VOL_MAX_THREADS));
  vol_job_set_memory(job, (mebibytes << 20 ?: get_asked_memory(cohort)) / 4 * 3);
}

/* All the arrays of one ledger have one name. */
static char *name_job(const VolCohort *cohort) {
  g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, cohort->folder, -1);

  return g_strdup_printf("vol-%.8s", hash);
}

/* The states of the tasks, by their tickets. Each cluster is asked once, when first needed. */
typedef struct {
  GHashTable *states;
  GHashTable *clusters;
} Queue;

static void clear_queue(Queue *queue) {
  g_hash_table_unref(queue->states);
  g_hash_table_unref(queue->clusters);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Queue, clear_queue)

static bool ask_queue(const VolCohort *cohort, const char *ticket, Queue *queue, GError **error) {
  const char *cluster = ticket + strcspn(ticket, ";");

  if (!g_hash_table_add(queue->clusters, g_strdup(cluster)))
    return true;

  g_autofree char *name = name_job(cohort);
  bool ok = vol_slurm_list_tasks(name, cluster, queue->states, error);

  /* NFS remembers that an entry was missing until its folder is opened again. */
  g_autoptr(GDir) folder = g_dir_open(cohort->folder, 0, NULL);

  return ok;
}

static void explain_end(const VolCohort *cohort, VolSubject *subject, const char *ticket,
                        const char *state) {
  g_autofree char *task = g_strndup(ticket, strspn(ticket, G_CSET_DIGITS "_"));
  g_autofree char *log = g_strdup_printf("%s/logs/%s.log", cohort->folder, task);

  if (g_file_test(log, G_FILE_TEST_EXISTS))
    vol_subject_fail(subject, _("Slurm task %s ended (%s) with no result; see %s"), task,
                     state ?: _("no longer listed"), log);
  else
    vol_subject_fail(subject, _("Slurm task %s ended (%s) before it started"), task,
                     state ?: _("no longer listed"));
}

/* The ledger is read after the queue, so a task that has ended has written all it ever will. */
bool vol_slurm_follow(VolCohort *cohort, bool is_fresh, VolJob *job, GError **error) {
  g_auto(Queue) queue = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};

  for (guint i = 0; i < cohort->subjects->len; i++) {
    VolSubject *subject = vol_cohort_get_subject(cohort, i);
    g_autofree char *path =
      subject->state < VOL_SUBJECT_DONE ? vol_ledger_name_file(cohort, subject, ".slurm") : NULL;
    g_autofree char *ticket = NULL;

    if (!path || !g_file_get_contents(path, &ticket, NULL, NULL))
      continue;
    if (!ask_queue(cohort, ticket, &queue, error))
      return false;
    if (vol_ledger_review(cohort, subject, is_fresh, job))
      continue;

    const char *state = g_hash_table_lookup(queue.states, ticket);

    subject->state = vol_slurm_interpret(state);
    if (subject->state == VOL_SUBJECT_FAILED)
      explain_end(cohort, subject, ticket, state);
  }
  return true;
}

static GStrv split_own_options(const VolCohort *cohort, GError **error) {
  g_autofree char *text = g_strdup(vol_call_get_text(cohort->options, "sbatch") ?: "");
  GStrv words = NULL;

  if (!*g_strstrip(text))
    return g_new0(char *, 1);
  if (!g_shell_parse_argv(text, NULL, &words, error))
    g_prefix_error(error, "--sbatch: ");
  return words;
}

/* sbatch refuses those beside --mem. */
static bool asks_memory_by_part(GStrv options) {
  for (; *options; options++)
    if (g_str_has_prefix(*options, "--mem-per-"))
      return true;
  return false;
}

/* The user's own options come after those that they may override. A site may export nothing by
 * default, but the tasks need the same plugins and libraries. */
static GPtrArray *spell_sbatch(const VolCohort *cohort, int64_t tasks, GError **error) {
  g_auto(GStrv) own = split_own_options(cohort, error);

  if (!own)
    return NULL;

  GPtrArray *words = vol_strings_new();
  g_autofree char *name = name_job(cohort);
  const char *jobs = vol_call_get_text(cohort->options, "jobs");
  int64_t mebibytes = vol_ceil_div((int64_t)get_asked_memory(cohort), 1 << 20);

  vol_pairs_add(words, "sbatch", "--parsable");
  vol_pairs_add(words, "--export", "ALL");
  vol_pairs_add(words, "--output", "/dev/null");
  vol_pairs_add(words, "--cpus-per-task", vol_format_int(get_asked_threads(cohort)).text);
  if (!asks_memory_by_part(own))
    g_ptr_array_add(words, g_strdup_printf("--mem=%" PRId64 "M", MAX(mebibytes, 1)));
  for (char **word = own; *word; word++)
    g_ptr_array_add(words, g_strdup(*word));

  vol_pairs_add(words, "--chdir", cohort->folder);
  vol_pairs_add(words, "--job-name", name);
  g_ptr_array_add(
    words, g_strdup_printf("--array=0-%" PRId64 "%s%s", tasks - 1, jobs ? "%" : "", jobs ?: ""));
  return words;
}

/* The answer of sbatch is the job's number, and perhaps ";CLUSTER". A site's filter may print other
 * lines before it. */
static bool write_tickets(VolCohort *cohort, const GPtrArray *queue, int64_t tasks, char *answer,
                          GError **error) {
  const char *before = strrchr(g_strchomp(answer), '\n');
  const char *line = before ? before + 1 : answer;
  const char *cluster = line + strspn(line, G_CSET_DIGITS);

  if (cluster == line || (*cluster && *cluster != ';'))
    return vol_fail(error, VOL_ERROR_FAILED, _("sbatch gave no job number, but: %s"), answer);
  g_free(cohort->slurm_job);
  cohort->slurm_job = g_strndup(line, cluster - line);

  for (guint i = 0; i < queue->len; i++) {
    VolSubject *subject = queue->pdata[i];
    g_autofree char *path = vol_ledger_name_file(cohort, subject, ".slurm");
    g_autofree char *ticket =
      g_strdup_printf("%s_%" PRId64 "%s", cohort->slurm_job, i % tasks, cluster);

    subject->state = VOL_SUBJECT_QUEUED;
    if (!g_file_set_contents_full(path, ticket, -1, G_FILE_SET_CONTENTS_NONE, 0666, error))
      return false;
  }
  return true;
}

/* Each task finds its subjects by --tasks, so that is lowered before the plan is saved. */
static bool fit_array(VolCohort *cohort, GError **error) {
  int64_t most = vol_slurm_find_longest_array();

  if (most < 1)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("This cluster takes no job arrays. Run the batch within one job, without "
                      "--executor slurm"));
  return most >= vol_call_get_int(cohort->options, "tasks") ||
         vol_call_set(cohort->options, "tasks", vol_format_int(most).text, error);
}

/* Saves what the tasks need, and adds the script and its arguments to the command. */
static bool add_script(const VolCohort *cohort, const GPtrArray *queue, GPtrArray *words,
                       VolJob *job, GError **error) {
  g_autofree char *unique = g_uuid_string_random();
  g_autofree char *plan = g_strdup_printf("%s/%s.plan", cohort->folder, unique);
  g_autofree char *script = g_build_filename(cohort->folder, "task.sh", NULL);
  g_autofree char *logs = g_build_filename(cohort->folder, "logs", NULL);
  g_autofree char *program = g_file_read_link("/proc/self/exe", error);

  if (!program || !vol_make_folder(logs, error) ||
      !vol_cohort_save(cohort, queue, plan, job, error) ||
      !vol_save_bytes(SCRIPT, strlen(SCRIPT), script, job, error))
    return false;
  for (const char *const *word = VOL_ARGS(script, program, plan); *word; word++)
    g_ptr_array_add(words, g_strdup(*word));
  return true;
}

bool vol_slurm_submit(VolCohort *cohort, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) queue = vol_cohort_list(cohort, VOL_SUBJECT_WAITING);

  if (queue->len == 0)
    return true;
  if (!fit_array(cohort, error))
    return false;

  int64_t tasks = MIN(queue->len, vol_call_get_int(cohort->options, "tasks"));
  g_autoptr(GPtrArray) words = spell_sbatch(cohort, tasks, error);

  if (!words || !add_script(cohort, queue, words, job, error))
    return false;
  for (guint i = 0; i < queue->len; i++)
    vol_ledger_forget(cohort, queue->pdata[i]);

  g_autofree char *answer = vol_slurm_ask(vol_strings(words), error);

  return answer && write_tickets(cohort, queue, tasks, answer, error);
}

static bool pause_for(const VolCohort *cohort, double seconds, VolJob *job, GError **error) {
  for (int nap = 0; nap < seconds * G_USEC_PER_SEC / NAP && vol_job_check(job, NULL); nap++) {
    vol_cohort_report(cohort);
    g_usleep(NAP);
  }
  return vol_job_check(job, error);
}

/* A busy controller may fail to answer now and then. The array outlives a wait that ends early. */
bool vol_slurm_wait(VolCohort *cohort, VolJob *job, GError **error) {
  g_autoptr(GTimer) timer = g_timer_new();
  g_autofree char *name = name_job(cohort);
  int silences = 0;

  while (vol_cohort_count(cohort, VOL_SUBJECT_QUEUED) +
         vol_cohort_count(cohort, VOL_SUBJECT_RUNNING)) {
    double seconds = CLAMP(g_timer_elapsed(timer, NULL) / 10, SHORTEST_PAUSE, LONGEST_PAUSE);
    bool is_last_try = silences == MOST_SILENCES;
    bool goes_on = pause_for(cohort, seconds, job, error);

    if (goes_on)
      silences = vol_slurm_follow(cohort, true, job, is_last_try ? error : NULL) ? 0 : silences + 1;
    if (!goes_on || silences > MOST_SILENCES) {
      vol_job_warn(job, _("The array goes on: --resume waits for it, and `scancel -n %s` ends it"),
                   name);
      return false;
    }
  }
  return true;
}
