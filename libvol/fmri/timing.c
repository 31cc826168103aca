/* When each frame of a run was taken. */
#include "core/base.h"
#include "core/text.h"
#include "fmri/checks.h"
#include "fmri/sidecar.h"
#include "model/data.h"

#include <vol/table.h>

/* Frames that keep within this part of a TR of even steps are even: clocks round their times. */
#define JITTER 0.01

static bool is_table(const void *run) {
  return vol_data_get_kind(run) == VOL_KIND_TABLE;
}

/* Events count from the start of the first stored frame, and so do these. */
static bool take_times(const GArray *listed, int64_t frames, VolTiming *timing, GError **error) {
  const double *times = (const double *)listed->data;

  if (listed->len != frames)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("VolumeTiming has %u times, and there are %d frames. Mend it, or give --tr"),
                    listed->len, (int)frames);

  timing->tr = (times[frames - 1] - times[0]) / (double)(frames - 1);
  for (int64_t frame = 1; frame < frames; frame++) {
    timing->times[frame] = times[frame] - times[0];
    if (!(times[frame] > times[frame - 1]) || isinf(timing->tr))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("VolumeTiming must rise, and does not at frame %d"), (int)frame);
    timing->is_even &= fabs(timing->times[frame] / timing->tr - (double)frame) <= JITTER;
  }
  return true;
}

static bool choose_tr(double in_sidecar, const void *run, double *tr, VolJob *job, GError **error) {
  double in_header = is_table(run) ? 0 : vol_volume_get_header(run)->time_step;

  if (in_header > 0 && fabs(in_sidecar - in_header) > 1e-3 * in_header)
    vol_job_warn(job,
                 _("The TR is %s s in the sidecar and %s s in the header; the sidecar's is used"),
                 vol_format_rounded(in_sidecar).text, vol_format_rounded(in_header).text);
  if (isnan(in_sidecar) && in_header == 1)
    vol_job_warn(job, _("The TR of 1 s comes from the header, where many programs write 1 for an "
                        "unknown TR. Give --tr to confirm or correct it"));

  *tr = isnan(in_sidecar) ? in_header : in_sidecar;
  return (*tr > 0 && isfinite(*tr)) ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The repetition time (TR) is in neither the header nor a sidecar's "
                    "RepetitionTime. Give --tr in seconds"));
}

static bool read_timing(const void *run, int64_t frames, VolTiming *timing, VolJob *job,
                        GError **error) {
  g_autoptr(VolSidecar) sidecar = vol_bids_load_sidecar(vol_data_get_origin(run), job, error);

  if (!sidecar)
    return false;

  bool ok = sidecar->frame_times && frames > 1
              ? take_times(sidecar->frame_times, frames, timing, error)
              : choose_tr(sidecar->tr, run, &timing->tr, job, error);

  return ok || vol_blame_origin(run, error);
}

bool vol_call_find_timing(const VolCall *call, const void *run, VolTiming *timing, GError **error) {
  int64_t frames = is_table(run) ? vol_table_count_rows(run) : vol_volume_get_header(run)->shape[3];

  if (!vol_require_frames(frames, error))
    return vol_blame_origin(run, error);

  *timing = (VolTiming){vol_call_get_real(call, "tr"), g_new0(double, frames), .is_even = true};
  if (!vol_call_has(call, "tr") && !read_timing(run, frames, timing, vol_call_get_job(call), error))
    return false;
  for (int64_t frame = 0; timing->is_even && frame < frames; frame++)
    timing->times[frame] = (double)frame * timing->tr;
  return true;
}

void vol_timing_clear(VolTiming *timing) {
  g_free(timing->times);
}

bool vol_call_find_tr(const VolCall *call, const void *run, double *tr, GError **error) {
  g_auto(VolTiming) timing = {0};

  if (!vol_call_find_timing(call, run, &timing, error))
    return false;
  *tr = timing.tr;
  if (timing.is_even)
    return true;
  vol_fail(error, VOL_ERROR_FAILED,
           _("This needs evenly spaced frames, and those of VolumeTiming are not. To treat them as "
             "even, give --tr"));
  return vol_blame_origin(run, error);
}
