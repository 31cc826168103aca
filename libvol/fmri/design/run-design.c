#include "fmri/design/run-design.h"

#include "core/base.h"
#include "core/text.h"
#include "model/data.h"

/* No run has a longer TR: such a value is in milliseconds. */
enum { LONGEST_TR = 100 };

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

/* Corrected data state their StartTime. Otherwise, a frame is placed halfway through the taking of
 * its slices: the last starts at `latest`, and lasts as long as the first did. */
static double find_start(const VolRecord *sidecar, double tr) {
  int count;
  g_autofree double *times = vol_bids_dup_list(sidecar, "SliceTiming", &count);
  double stated = vol_record_get_real(sidecar, "StartTime");
  double latest = 0;
  double second = INFINITY;

  for (int i = 0; i < count; i++) {
    latest = fmax(latest, times[i]);
    second = times[i] > 0 ? fmin(second, times[i]) : second;
  }
  if (isfinite(stated))
    return stated;
  return latest > 0 ? fmin(latest + second, tr) / 2 : 0;
}

static void warn_of_late_events(const VolEvents *events, double end, VolJob *job) {
  int late = 0;

  for (guint i = 0; i < events->list->len; i++)
    late += g_array_index(events->list, VolEvent, i).onset >= end;
  if (late > 0)
    vol_job_warn(job, _("%d of %u events start after the run ends, at %s s. Check the TR"), late,
                 events->list->len, vol_format_rounded(end).text);
}

static bool add_conditions(const VolCall *call, int run, double tr, VolDesign *design,
                           GError **error) {
  VolJob *job = vol_call_get_job(call);
  const char *path = vol_data_get_origin(vol_call_get_nth_input(call, NULL, run));
  double start = vol_call_get_real(call, "reference-time");

  if (tr > LONGEST_TR)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("A TR of %s s is too long: it may be in milliseconds. Give --tr in seconds"),
                    vol_format_rounded(tr).text);
  if (!vol_call_has(call, "reference-time")) {
    g_autoptr(VolRecord) sidecar = vol_bids_load_sidecar(path, job, error);

    if (!sidecar)
      return false;
    start = find_start(sidecar, tr);
  }

  g_autoptr(VolEvents) events = vol_call_find_events(call, run, error);

  if (!events)
    return false;
  warn_of_late_events(events, design->rows * tr, job);
  vol_design_add_events(design, events, vol_call_get_choice(call, "hrf"), tr, start);
  return true;
}

static bool fill_design(const VolCall *call, int run, VolDesign *design, GError **error) {
  double tr;

  if (vol_call_get_input(call, "design") && vol_call_get_input(call, "events"))
    return vol_fail(error, VOL_ERROR_USAGE, _("Give either --events or --design, and not both"));
  if (vol_call_get_input(call, "design"))
    return add_supplied(call, "design", run, NULL, design, error) &&
           vol_call_add_confounds(call, run, design, error);

  if (!vol_call_find_tr(call, vol_call_get_nth_input(call, NULL, run), &tr, error) ||
      !add_conditions(call, run, tr, design, error) ||
      !vol_call_add_confounds(call, run, design, error))
    return false;
  vol_design_add_drifts(design, tr, vol_call_get_real(call, "high-pass"));
  vol_design_add_constant(design);
  return true;
}

VolDesign *vol_call_make_design(const VolCall *call, int run, GError **error) {
  const VolVolume *volume = vol_call_get_nth_input(call, NULL, run);
  g_autoptr(VolDesign) design = vol_design_new((int)vol_volume_get_header(volume)->shape[3]);

  if (design->rows == 1) {
    vol_fail(error, VOL_ERROR_FAILED, _("It has one frame, where a series in time is needed"));
    vol_blame_origin(volume, error);
    return NULL;
  }
  return fill_design(call, run, design, error) ? g_steal_pointer(&design) : NULL;
}
