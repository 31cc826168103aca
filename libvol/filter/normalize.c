#include "core/base.h"
#include "core/job.h"
#include "filter/intensity.h"
#include "op/call.h"
#include "op/values.h"

enum { ZSCORE, MINMAX, PERCENTILE, MEAN, MATCH };

static const VolParam params[] = {
  {.name = "method",
   .type = VOL_PARAM_CHOICE,
   .choices = "zscore|minmax|percentile|mean|match",
   .fallback = "zscore",
   .help = N_("What is made equal from one volume to the next")},
  {.name = "low",
   .fallback = "1",
   .unit = "%",
   .max = 100,
   .help = N_("For percentile: the one that becomes 0")},
  {.name = "high",
   .fallback = "99",
   .unit = "%",
   .max = 100,
   .help = N_("For percentile: the one that becomes 1")},
  {.name = "target", .fallback = "1", .help = N_("For mean: what the mean becomes")},
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("The volume")},
  {"mask", .flags = VOL_PORT_OPTIONAL | VOL_PORT_NAMED,
   .help = N_("Take the statistics only where this is not zero")},
  {"reference", .flags = VOL_PORT_OPTIONAL | VOL_PORT_NAMED,
   .help = N_("For match: the volume whose histogram is wanted")},
  {"reference-mask", .flags = VOL_PORT_OPTIONAL | VOL_PORT_NAMED,
   .help = N_("For match: the part of the reference that counts")},
  {0},
};

static bool check(const VolCall *call, GError **error) {
  int method = vol_call_get_choice(call, "method");

  if (method != PERCENTILE && (vol_call_is_given(call, "low") || vol_call_is_given(call, "high")))
    return vol_fail(error, VOL_ERROR_USAGE, _("--low and --high go with --method percentile"));
  if (method != MEAN && vol_call_is_given(call, "target"))
    return vol_fail(error, VOL_ERROR_USAGE, _("--target goes with --method mean"));
  if (vol_call_get_real(call, "low") >= vol_call_get_real(call, "high"))
    return vol_fail(error, VOL_ERROR_USAGE, _("--low must be below --high"));
  return true;
}

static bool fit_percentiles(const VolCall *call, VolRescale *map, GError **error) {
  double percents[2] = {vol_call_get_real(call, "low"), vol_call_get_real(call, "high")};
  double ends[2];

  if (!vol_measure_percentiles(vol_call_get_input(call, NULL), vol_call_get_input(call, "mask"),
                               percents, 2, ends, vol_call_get_job(call), error))
    return false;
  if (isnan(ends[0]))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("There is nothing to measure: the mask is empty, or every value is NaN"));

  *map = (VolRescale){ends[0], 1 / (ends[1] - ends[0]), 0, 1};
  return isnormal(map->gain) ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The percentiles are %g and %g, which give no scale. Move --low and --high "
                    "apart, or leave the background out with --mask"),
                  ends[0], ends[1]);
}

static bool fit_moments(const VolCall *call, int method, VolRescale *map, GError **error) {
  VolSummary summary;

  if (!vol_measure_finite(vol_call_get_input(call, NULL), vol_call_get_input(call, "mask"),
                          &summary, vol_call_get_job(call), error))
    return false;

  *map = (VolRescale){.low = -INFINITY, .high = INFINITY};
  if (method == MEAN) {
    map->gain = vol_call_get_real(call, "target") / summary.mean;
    return isfinite(map->gain) ||
           vol_fail(error, VOL_ERROR_FAILED, _("The mean is zero, so it cannot be scaled"));
  }

  map->offset = method == ZSCORE ? summary.mean : summary.min;
  map->gain = 1 / (method == ZSCORE ? summary.sd : summary.max - summary.min);
  return summary.min < summary.max ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The values are constant (all are %g), so they cannot be normalised"),
                  summary.min);
}

static VolVolume *rescale(const VolCall *call, int method, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolRescale map;

  vol_job_set_phase(job, 0, 2);
  if (method == PERCENTILE ? !fit_percentiles(call, &map, error)
                           : !fit_moments(call, method, &map, error))
    return NULL;
  vol_job_set_phase(job, 1, 2);
  return vol_values_map(vol_call_get_input(call, NULL), VOL_FLOAT32, VOL_CONTENT_INTENSITY,
                        VOL_DISPATCH(vol_rescale_row), &map, job, error);
}

/* Each bin takes the reference's value at the rank of its own middle voxel. */
static float *match_ranks(const VolHistogram *from, const VolHistogram *to) {
  float *results = g_new(float, from->bins);
  int64_t below = 0;
  int64_t reached = to->counts[0];

  for (int bin = 0, twin = 0; bin < from->bins; below += from->counts[bin++]) {
    double share = ((double)below + (double)from->counts[bin] / 2) / (double)from->total;

    while (twin < to->bins - 1 && (double)reached < share * (double)to->total)
      reached += to->counts[++twin];
    results[bin] = (float)vol_histogram_get_value(to, twin + 0.5);
  }
  return results;
}

static VolHistogram *measure(const VolCall *call, const char *port, const char *mask, int phase,
                             GError **error) {
  vol_job_set_phase(vol_call_get_job(call), phase, 3);
  return vol_measure_histogram(vol_call_get_input(call, port), vol_call_get_input(call, mask),
                               VOL_FINEST_HISTOGRAM, NULL, vol_call_get_job(call), error);
}

static VolVolume *match(const VolCall *call, GError **error) {
  g_autofree VolHistogram *from = measure(call, "input", "mask", 0, error);
  g_autofree VolHistogram *to =
    from ? measure(call, "reference", "reference-mask", 1, error) : NULL;

  if (!to)
    return NULL;

  g_autofree float *results = match_ranks(from, to);

  vol_job_set_phase(vol_call_get_job(call), 2, 3);
  return vol_values_map(vol_call_get_input(call, NULL), VOL_FLOAT32, VOL_CONTENT_INTENSITY,
                        VOL_DISPATCH(vol_look_up_row), &(VolLookup){from, results},
                        vol_call_get_job(call), error);
}

static bool run(VolCall *call, GError **error) {
  int method = vol_call_get_choice(call, "method");

  if ((method == MATCH) != (vol_call_get_input(call, "reference") != NULL))
    return vol_fail(error, VOL_ERROR_USAGE, _("--method match and --reference go together"));
  return vol_call_set_output(call, NULL,
                             method == MATCH ? match(call, error) : rescale(call, method, error));
}

const VolOp vol_op_normalize = {
  .name = "normalize",
  .summary = N_("Bring intensities to a standard scale"),
  .description =
    N_("zscore gives mean 0 and standard deviation 1; minmax gives 0 to 1; percentile gives 0 to 1 "
       "between two percentiles and clips the rest; mean divides by the mean; match gives the "
       "histogram of a reference. One mapping is fitted over all frames, inside the mask if there "
       "is one, and is applied to every voxel. The result is float32."),
  .category = N_("Intensity"),
  .example = "vol normalize t1.nii.gz --method zscore --mask mask.nii.gz -o z.nii.gz",
  .alias = "normalise",
  .params = params,
  .inputs = inputs,
  .check = check,
  .run = run,
};
