#include "core/base.h"
#include "core/job.h"
#include "filter/intensity.h"
#include "op/call.h"
#include "op/values.h"

static const VolPort inputs[] = {
  {"input", .help = N_("The volume")},
  {"mask", .flags = VOL_PORT_OPTIONAL | VOL_PORT_NAMED,
   .help = N_("Take the statistics only where this is not zero")},
  {0},
};

static bool run(VolCall *call, GError **error) {
  VolVolume *volume = vol_call_get_input(call, NULL);
  VolJob *job = vol_call_get_job(call);

  vol_job_set_phase(job, 0, 2);

  g_autofree VolHistogram *histogram = vol_measure_histogram(
    volume, vol_call_get_input(call, "mask"), VOL_FINEST_HISTOGRAM, NULL, job, error);

  if (!histogram)
    return false;

  g_autofree float *shares = g_new(float, histogram->bins);
  int64_t reached = 0;

  for (int bin = 0; bin < histogram->bins; bin++) {
    reached += histogram->counts[bin];
    shares[bin] = (float)((double)reached / (double)histogram->total);
  }

  vol_job_set_phase(job, 1, 2);
  return vol_call_set_output(call, NULL,
                             vol_values_map(volume, VOL_FLOAT32, VOL_CONTENT_INTENSITY,
                                            VOL_DISPATCH(vol_look_up_row),
                                            &(VolLookup){histogram, shares}, job, error));
}

const VolOp vol_op_equalize = {
  .name = "equalize",
  .summary = N_("Flatten the histogram"),
  .description =
    N_("Each voxel becomes the share, from 0 to 1, of the voxels that are no brighter, "
       "found from 65,536 bins. A mask keeps the background from taking most of the "
       "range. The result is float32."),
  .category = N_("Intensity"),
  .example = "vol equalize t1.nii.gz --mask mask.nii.gz -o flat.nii.gz",
  .alias = "equalise",
  .inputs = inputs,
  .run = run,
};
