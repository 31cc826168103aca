/* One subject: the anatomy, then each set of runs, then the report. */
#include "core/job.h"
#include "fmri/bids.h"
#include "study/page.h"

/* A set of runs, and what is to be done with it. */
typedef struct {
  const VolRunSet *set;
  GPtrArray *contrasts; /* those that its design can express */
  GError *error;
} Plan;

static void clear_plan(void *data) {
  Plan *plan = data;

  g_ptr_array_unref(plan->contrasts);
  g_clear_error(&plan->error);
}

static void clear_chain(VolChain *chain) {
  g_free(chain->stem);
  g_free(chain->space_entity);
  vol_unref(chain->reference);
  vol_unref(chain->to_target);
  vol_unref(chain->grid);
  vol_unref(chain->mean);
  vol_unref(chain->mask);
  g_free(chain->start_time);
  g_ptr_array_unref(chain->smoothed);
  g_ptr_array_unref(chain->confounds);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolChain, clear_chain)

static bool has_events(const VolRunSet *set) {
  for (guint i = 0; i < set->runs->len; i++) {
    g_autofree char *path = vol_bids_find(set->runs->pdata[i], "events.tsv");

    if (path)
      return true;
  }
  return false;
}

/* Tasks differ in their conditions, so a contrast need suit only one of the subject's sets. That is
 * settled before any voxel is read, so a typing mistake shows at once. */
static void assign_contrast(VolStudy *study, GArray *plans, VolContrast *contrast) {
  g_autoptr(GError) reason = NULL;
  bool is_placed = false;

  for (guint i = 0; i < plans->len; i++) {
    Plan *plan = &g_array_index(plans, Plan, i);
    g_autoptr(GError) problem = NULL;

    if (!plan->error && !has_events(plan->set))
      continue;
    if (!plan->error)
      vol_study_try_contrast(study, plan->set, contrast, &problem);
    plan->error = plan->error ?: g_steal_pointer(&study->error);
    is_placed = is_placed || !problem;
    if (!problem)
      g_ptr_array_add(plan->contrasts, contrast);
    else if (!reason)
      reason = g_steal_pointer(&problem);
  }

  if (!is_placed && reason)
    study->error = g_steal_pointer(&reason);
  else if (!is_placed)
    vol_fail(&study->error, VOL_ERROR_FAILED,
             _("No run has an events.tsv. To preprocess only, leave out --contrast"));
}

static GArray *make_plans(VolStudy *study) {
  GArray *plans = g_array_new(false, false, sizeof(Plan));

  g_array_set_clear_func(plans, clear_plan);
  for (guint i = 0; i < study->subject->sets->len; i++) {
    Plan plan = {study->subject->sets->pdata[i], g_ptr_array_new()};

    g_array_append_val(plans, plan);
  }
  for (guint i = 0; !study->error && i < study->contrasts->len; i++)
    assign_contrast(study, plans, &g_array_index(study->contrasts, VolContrast, i));
  return plans;
}

static void do_set(VolStudy *study, const Plan *plan) {
  const VolRunSet *set = plan->set;
  int phases = (int)(set->runs->len + plan->contrasts->len);
  g_auto(VolChain) chain = {
    .set = set,
    .stem = g_build_filename(set->folder, set->name, NULL),
    .smoothed = g_ptr_array_new_with_free_func(vol_unref),
    .confounds = g_ptr_array_new_with_free_func(vol_unref),
  };

  vol_job_begin_stage(study->job, set->name);
  vol_page_add(study->page, "<h2>%s</h2>\n", set->name);
  for (guint i = 0; i < set->runs->len; i++) {
    vol_job_set_phase(study->job, (int)i, phases);
    vol_study_prepare_run(study, &chain, set->runs->pdata[i]);
  }

  for (guint i = 0; i < plan->contrasts->len; i++) {
    vol_job_set_phase(study->job, (int)(set->runs->len + i), phases);
    vol_study_analyse(study, &chain, plan->contrasts->pdata[i], i == 0);
  }
  if (plan->contrasts->len < study->contrasts->len)
    vol_job_warn(study->job,
                 _("%d of the %d contrasts are left out, as these runs have no events for them"),
                 (int)(study->contrasts->len - plan->contrasts->len), (int)study->contrasts->len);
}

/* Says that a part failed, so that the work can go on. Returns whether it did. */
static bool note_failure(VolStudy *study, const char *part, GPtrArray *failures) {
  g_autoptr(GError) error = g_steal_pointer(&study->error);

  vol_job_set_log(study->job, NULL, NULL);
  if (!error || !vol_job_check(study->job, NULL))
    return error != NULL;

  char *message = g_strdup_printf(_("%s failed: %s"), part, error->message);

  vol_job_warn(study->job, "%s", message);
  g_ptr_array_add(failures, message);
  return true;
}

static void do_parts(VolStudy *study, GPtrArray *failures, GPtrArray *warnings) {
  const char *name = study->subject->name;

  vol_job_begin_stage(study->job, name);
  vol_job_set_log(study->job, name, warnings);

  g_autoptr(GArray) plans = make_plans(study);

  vol_study_place_anatomy(study);
  if (note_failure(study, name, failures))
    return;

  for (guint i = 0; i < plans->len && vol_job_check(study->job, NULL); i++) {
    Plan *plan = &g_array_index(plans, Plan, i);

    vol_job_set_log(study->job, plan->set->name, warnings);
    study->error = g_steal_pointer(&plan->error);
    if (!study->error)
      do_set(study, plan);
    note_failure(study, plan->set->name, failures);
  }
}

bool vol_study_do_subject(VolStudy *study, const VolParticipant *subject) {
  g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GString) page = g_string_new(NULL);
  guint first = study->findings->len;

  if (subject->sets->len == 0) {
    vol_job_warn(study->job, _("%s has no runs to work on, and is left out"), subject->name);
    return true;
  }

  study->subject = subject;
  study->page = page;
  do_parts(study, failures, warnings);
  g_clear_pointer(&study->anatomy, vol_unref);
  g_clear_pointer(&study->shown_anatomy, vol_unref);
  g_clear_pointer(&study->to_template, vol_unref);

  g_autoptr(VolTable) findings = vol_findings_tabulate(study->findings, first);

  if (vol_job_check(study->job, NULL))
    vol_page_save(study, findings, failures, warnings);
  note_failure(study, subject->name, failures);
  study->page = NULL;
  return failures->len == 0;
}
