#include "fmri/design/run-design.h"

#include "core/base.h"
#include "core/job.h"
#include "core/text.h"
#include "model/data.h"

static bool add_supplied(const VolCall *call, const char *port, int run, const char *patterns,
                         VolDesign *design, GError **error) {
  int tables = vol_call_count_inputs(call, port);
  int runs = vol_call_count_inputs(call, NULL);

  if (tables != runs)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The number of tables for --%s, %d, does not match the number of runs, %d. "
                      "Give it once for each run"),
                    port, tables, runs);
  return vol_design_add_table(design, vol_call_get_nth_input(call, port, run), patterns, error);
}

bool vol_call_add_confounds(const VolCall *call, int run, VolDesign *design, GError **error) {
  const char *patterns = vol_call_get_text(call, "confound-columns");

  if (vol_call_get_input(call, "confounds"))
    return add_supplied(call, "confounds", run, patterns, design, error);
  return !patterns || vol_fail(error, VOL_ERROR_USAGE, _("--confound-columns needs --confounds"));
}

static void warn_of_late_events(const VolEvents *events, double end, VolJob *job) {
  int late = 0;

  for (guint i = 0; i < events->list->len; i++)
    late += g_array_index(events->list, VolEvent, i).onset >= end;
  if (late > 0)
    vol_job_warn(job, _("%d of %u events start after the run ends, at %s s. Check the TR"), late,
                 events->list->len, vol_format_rounded(end).text);
}

static bool add_conditions(const VolCall *call, int run, const VolTiming *timing, VolDesign *design,
                           GError **error) {
  VolJob *job = vol_call_get_job(call);
  const char *path = vol_data_get_origin(vol_call_get_nth_input(call, NULL, run));
  double start = vol_call_get_real(call, "reference-time");

  if (!vol_require_seconds(timing->tr, error))
    return false;
  if (!vol_call_has(call, "reference-time")) {
    g_autoptr(VolSidecar) sidecar = vol_bids_load_sidecar(path, job, error);

    if (!sidecar)
      return false;
    start = vol_sidecar_find_start(sidecar, timing->tr);
  }

  g_autoptr(VolEvents) events = vol_call_find_events(call, run, error);

  if (!events)
    return false;

  vol_job_set_subject(job, path);
  warn_of_late_events(events, timing->times[design->rows - 1] + timing->tr, job);
  bool ok = vol_design_add_events(design, events, vol_call_get_choice(call, "hrf"), timing, start,
                                  job, error);
  vol_job_set_subject(job, NULL);
  return ok;
}

static bool fill_design(const VolCall *call, int run, VolDesign *design, GError **error) {
  g_auto(VolTiming) timing = {0};

  if (vol_call_get_input(call, "design") && vol_call_get_input(call, "events"))
    return vol_fail(error, VOL_ERROR_USAGE, _("Give either --events or --design, and not both"));
  if (vol_call_get_input(call, "design"))
    return add_supplied(call, "design", run, NULL, design, error) &&
           vol_call_add_confounds(call, run, design, error);

  if (!vol_call_find_timing(call, vol_call_get_nth_input(call, NULL, run), &timing, error) ||
      !add_conditions(call, run, &timing, design, error) ||
      !vol_call_add_confounds(call, run, design, error) ||
      !vol_design_add_cosines(design, timing.tr, vol_call_get_real(call, "high-pass"), "high-pass",
                              error))
    return false;
  vol_design_add_constant(design);
  return true;
}

/* A contrast could not tell two such columns apart, as with a condition called "constant". */
static bool check_names(const VolDesign *design, GError **error) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

  for (guint i = 0; i < design->names->len; i++)
    if (!g_hash_table_add(seen, design->names->pdata[i]))
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The design would have two columns called '%s'. Rename that condition or "
                        "confound"),
                      (char *)design->names->pdata[i]);
  return true;
}

VolDesign *vol_call_make_design(const VolCall *call, int run, GError **error) {
  const VolVolume *volume = vol_call_get_nth_input(call, NULL, run);
  g_autoptr(VolDesign) design = vol_design_new((int)vol_volume_get_header(volume)->shape[3]);
  bool ok = vol_require_series(volume, error) && fill_design(call, run, design, error) &&
            (check_names(design, error) || vol_blame_origin(volume, error));

  return ok ? g_steal_pointer(&design) : NULL;
}
