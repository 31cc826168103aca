/* A batch's options, and its course. */
#include "batch/parts.h"
#include "core/text.h"
#include "io/output.h"
#include "op/call.h"
#include "recipe/variables.h"

const VolParam vol_batch_params[] = {
  {.name = "subjects",
   .type = VOL_PARAM_PATH,
   .help = N_("A CSV or TSV table with a row for each subject")},
  {.name = "table", .type = VOL_PARAM_PATH, .help = N_("Gather the measurements in this file")},
  {.name = "contact-sheet",
   .type = VOL_PARAM_PATH,
   .help = N_("Gather a thumbnail of each result in this PNG file")},
  {.name = "jobs",
   .type = VOL_PARAM_INT,
   .min = 1,
   .max = 100000,
   .help = N_("The most subjects to work on at once; by default, about one for each thread")},
  {.name = "threads",
   .type = VOL_PARAM_INT,
   .min = 1,
   .max = 256,
   .help = N_("Threads for all jobs together; with Slurm, the CPUs of each task, by default 1")},
  {.name = "memory",
   .type = VOL_PARAM_TEXT,
   .help = N_("Memory for all jobs together; with Slurm, that of each task, by default 2G")},
  {.name = "retries",
   .type = VOL_PARAM_INT,
   .fallback = "0",
   .max = 100,
   .help = N_("How often to try a failed subject again")},
  {.name = "force", .type = VOL_PARAM_BOOL, .help = N_("Do again what is already done")},
  {.name = "dry-run",
   .type = VOL_PARAM_BOOL,
   .help = N_("Check everything, and show what would be done")},
  {.name = "status", .type = VOL_PARAM_BOOL, .help = N_("Show how far the batch has come")},
  {.name = "resume",
   .type = VOL_PARAM_BOOL,
   .help = N_("Finish the last batch that ran into a folder, and try its failures again")},
  {.name = "ledger",
   .type = VOL_PARAM_PATH,
   .help = N_("The folder that keeps the record of what is done; by default, the outputs'")},
  {.name = "executor",
   .type = VOL_PARAM_CHOICE,
   .choices = "local|slurm",
   .fallback = "local",
   .help = N_("Work on this machine, or submit a job array")},
  {.name = "detach", .type = VOL_PARAM_BOOL, .help = N_("Slurm: submit, and do not wait")},
  {.name = "sbatch",
   .type = VOL_PARAM_TEXT,
   .help = N_("Slurm: more options for sbatch, such as '--partition=short --time=30'")},
  {.name = "tasks",
   .type = VOL_PARAM_INT,
   .fallback = "1000",
   .min = 1,
   .max = 1000000,
   .help = N_("Slurm: the longest array; past that, a task takes several subjects")},
  {.name = "task",
   .type = VOL_PARAM_INT,
   .max = 1000000,
   .help = N_("Slurm: what a task of the array gives, to run its part")},
  {0},
};

static void free_subject(void *data) {
  VolSubject *subject = data;

  vol_arguments_clear(&subject->arguments);
  g_free(subject->name);
  g_free(subject->flaw);
  g_free(subject->key);
  g_free(subject->error);
  g_free(subject);
}

VolCohort *vol_cohort_new(void) {
  static const VolPort none[] = {{0}};
  static const VolOp op = {"batch", .params = vol_batch_params, .inputs = none, .outputs = none};
  VolCohort *cohort = g_new0(VolCohort, 1);

  cohort->options = vol_call_new(&op);
  cohort->subjects = g_ptr_array_new_with_free_func(free_subject);
  return cohort;
}

void vol_cohort_free(VolCohort *cohort) {
  g_free(cohort->recipe);
  g_free(cohort->recipe_path);
  g_free(cohort->command);
  g_free(cohort->folder);
  g_free(cohort->slurm_job);
  vol_call_free(cohort->options);
  g_ptr_array_unref(cohort->subjects);
  vol_unref(cohort->columns);
  g_free(cohort);
}

bool vol_cohort_uses_slurm(const VolCohort *cohort) {
  return g_str_equal(vol_call_get_text(cohort->options, "executor"), "slurm");
}

bool vol_cohort_set_options(VolCohort *cohort, const GPtrArray *settings, GError **error) {
  for (const char *const *pair = vol_strings(settings); *pair; pair += 2)
    if (vol_param_find(vol_batch_params, pair[0]) &&
        !vol_call_set(cohort->options, pair[0], pair[1], error))
      return false;

  const char *sheet = vol_call_get_text(cohort->options, "contact-sheet");

  if (sheet && !vol_has_extension(sheet, ".png"))
    return vol_fail(error, VOL_ERROR_USAGE, _("--contact-sheet takes a name that ends in .png"));
  if (vol_call_get_bool(cohort->options, "detach") && !vol_cohort_uses_slurm(cohort))
    return vol_fail(error, VOL_ERROR_USAGE, _("--detach goes with --executor slurm"));
  return true;
}

/* The folder that the first output's pattern starts with, which stays the same as subjects come
 * and go. */
static char *choose_ledger(const VolCohort *cohort, const VolRecipe *recipe,
                           const GPtrArray *options) {
  const char *pattern = vol_pairs_find(options, "o");

  if (vol_call_has(cohort->options, "ledger"))
    return g_strdup(vol_call_get_text(cohort->options, "ledger"));
  for (guint i = 0; !pattern && i < recipe->variables->len; i++) {
    const VolVariable *variable = recipe->variables->pdata[i];

    if (variable->role == VOL_ROLE_OUTPUT)
      pattern = vol_pairs_find(options, variable->name) ?: variable->fallback;
  }
  pattern = pattern ?: vol_call_get_text(cohort->options, "table") ?: "";

  g_autofree char *fixed = g_strndup(pattern, strcspn(pattern, "{"));

  return g_path_get_dirname(fixed);
}

static char *spell_command(GPtrArray *options) {
  g_autoptr(GPtrArray) none = vol_strings_new();
  g_autoptr(GString) line = g_string_new("vol batch RECIPE INPUT...");

  vol_arguments_spell(&(VolArguments){none, options}, line);
  return g_strdelimit(g_utf8_make_valid(line->str, -1), "\r\n", ' ');
}

VolCohort *vol_cohort_plan(const char *recipe_path, const char *recipe,
                           const VolArguments *arguments, const GPtrArray *settings, VolJob *job,
                           GError **error) {
  g_autoptr(VolCohort) cohort = vol_cohort_new();
  g_autoptr(VolRecipe) unbound = vol_recipe_new();

  cohort->recipe = g_strdup(recipe);
  cohort->recipe_path = g_strdup(recipe_path);
  cohort->command = spell_command(arguments->options);
  if (!vol_cohort_set_options(cohort, settings, error) ||
      !vol_recipe_add_text(unbound, recipe, error) ||
      !vol_cohort_find_subjects(cohort, unbound, arguments, job, error))
    return NULL;

  g_autofree char *above = choose_ledger(cohort, unbound, arguments->options);
  g_autofree char *folder = g_build_filename(above, VOL_LEDGER_NAME, NULL);

  cohort->folder = g_canonicalize_filename(folder, NULL);
  return g_steal_pointer(&cohort);
}

VolSubject *vol_cohort_add_subject(VolCohort *cohort, const char *name) {
  VolSubject *subject = g_new0(VolSubject, 1);

  subject->name = g_utf8_make_valid(name, -1);
  subject->arguments = vol_arguments_make();
  g_ptr_array_add(cohort->subjects, subject);
  return subject;
}

GPtrArray *vol_cohort_list(const VolCohort *cohort, VolSubjectState state) {
  GPtrArray *subjects = g_ptr_array_new();

  for (guint i = 0; i < cohort->subjects->len; i++)
    if (vol_cohort_get_subject(cohort, i)->state == state)
      g_ptr_array_add(subjects, vol_cohort_get_subject(cohort, i));
  return subjects;
}

guint vol_cohort_count(const VolCohort *cohort, VolSubjectState state) {
  g_autoptr(GPtrArray) subjects = vol_cohort_list(cohort, state);

  return subjects->len;
}

const char *vol_subject_state_get_name(VolSubjectState state) {
  return (const char *[]){"waiting", "queued", "running", "done", "skipped", "failed"}[state];
}

void vol_cohort_report(const VolCohort *cohort) {
  if (cohort->on_progress)
    cohort->on_progress(cohort, cohort->progress_data);
}

void vol_subject_fail(VolSubject *subject, const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  g_free(subject->error);
  subject->error = g_utf8_make_valid(message, -1);
  subject->state = VOL_SUBJECT_FAILED;
}

VolRecipe *vol_subject_make_recipe(const VolSubject *subject, const VolCohort *cohort,
                                   GError **error) {
  g_autoptr(VolRecipe) recipe = vol_recipe_new();
  bool ok = (!subject->flaw || vol_fail(error, VOL_ERROR_USAGE, "%s", subject->flaw)) &&
            vol_recipe_add_text(recipe, cohort->recipe, error) &&
            vol_recipe_bind(recipe, &subject->arguments, error);

  return ok ? g_steal_pointer(&recipe) : NULL;
}

bool vol_make_folder(const char *path, GError **error) {
  if (g_mkdir_with_parents(path, 0777) == 0)
    return true;
  vol_fail_errno(error, _("Cannot make the folder"));
  g_prefix_error(error, "%s: ", path);
  return false;
}

static void change_states(VolCohort *cohort, VolSubjectState from, VolSubjectState to) {
  for (guint i = 0; i < cohort->subjects->len; i++) {
    VolSubject *subject = vol_cohort_get_subject(cohort, i);

    if (subject->key && subject->state == from) {
      subject->state = to;
      g_clear_pointer(&subject->error, g_free);
    }
  }
}

void vol_cohort_reopen(VolCohort *cohort) {
  change_states(cohort, VOL_SUBJECT_FAILED, VOL_SUBJECT_WAITING);
  change_states(cohort, VOL_SUBJECT_DONE,
                vol_call_get_bool(cohort->options, "force") ? VOL_SUBJECT_WAITING
                                                            : VOL_SUBJECT_SKIPPED);
}

static bool prepare_gathered(const char *path, VolJob *job, GError **error) {
  g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;

  if (!path || (vol_make_folder(folder, error) && vol_output_check(path, job, error)))
    return true;
  g_prefix_error(error, "%s: ", path);
  return false;
}

static bool prepare(const VolCohort *cohort, VolJob *job, GError **error) {
  g_autofree char *plan = g_build_filename(cohort->folder, "plan", NULL);

  return prepare_gathered(vol_call_get_text(cohort->options, "table"), job, error) &&
         prepare_gathered(vol_call_get_text(cohort->options, "contact-sheet"), job, error) &&
         vol_make_folder(cohort->folder, error) &&
         vol_cohort_save(cohort, cohort->subjects, plan, job, error);
}

static void set_limits(const VolCohort *cohort, VolJob *job) {
  uint64_t bytes;

  if (vol_call_has(cohort->options, "task")) {
    vol_slurm_limit_task(cohort, job);
    return;
  }
  if (vol_call_has(cohort->options, "threads"))
    vol_job_set_threads(job, (int)vol_call_get_int(cohort->options, "threads"));
  if (vol_parse_bytes(vol_call_get_text(cohort->options, "memory") ?: "", &bytes))
    vol_job_set_memory(job, bytes);
}

static bool work_on_waiting(VolCohort *cohort, VolJob *job, GError **error) {
  return vol_cohort_uses_slurm(cohort)
           ? vol_slurm_submit(cohort, job, error) && vol_slurm_wait(cohort, job, error)
           : vol_cohort_run_here(cohort, job, error);
}

/* A failure that a second try hides is still worth knowing. False if there is none to try. */
static bool reopen_failures(VolCohort *cohort, VolJob *job) {
  for (guint i = 0; i < cohort->subjects->len; i++) {
    const VolSubject *subject = vol_cohort_get_subject(cohort, i);

    if (subject->key && subject->state == VOL_SUBJECT_FAILED)
      vol_job_warn(job, _("%s failed, and is tried again: %s"), subject->name, subject->error);
  }
  change_states(cohort, VOL_SUBJECT_FAILED, VOL_SUBJECT_WAITING);
  return vol_cohort_count(cohort, VOL_SUBJECT_WAITING) > 0;
}

bool vol_cohort_run(VolCohort *cohort, VolCohortObserver observer, void *data, VolJob *job,
                    GError **error) {
  cohort->on_progress = observer;
  cohort->progress_data = data;
  set_limits(cohort, job);
  if (vol_call_has(cohort->options, "task"))
    return vol_cohort_run_here(cohort, job, error);
  if (!prepare(cohort, job, error))
    return false;
  if (vol_call_get_bool(cohort->options, "detach"))
    return vol_slurm_submit(cohort, job, error);

  bool ok = work_on_waiting(cohort, job, error);

  for (int64_t left = vol_call_get_int(cohort->options, "retries"); ok && left > 0; left--)
    ok = !reopen_failures(cohort, job) || work_on_waiting(cohort, job, error);
  return ok;
}
