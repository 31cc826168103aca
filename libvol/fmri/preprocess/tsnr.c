#include "core/base.h"
#include "fmri/series.h"

#include <vol/call.h>

static const VolPort inputs[] = {
  {"input", .help = N_("The time series")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("The voxels to measure; the result is zero elsewhere")},
  {0},
};

static void measure_batch(const void *state, const VolBatch *batch) {
  double counts[VOL_BATCH] = {0};
  double means[VOL_BATCH] = {0};
  double squares[VOL_BATCH] = {0};

  for (int frame = 0; frame < batch->frames; frame++)
    for (int lane = 0; lane < VOL_BATCH; lane++) {
      float value = batch->series[frame][lane];

      counts[lane] += !isnan(value);
      means[lane] += isnan(value) ? 0 : value;
    }
  for (int lane = 0; lane < VOL_BATCH; lane++)
    means[lane] /= counts[lane];

  for (int frame = 0; frame < batch->frames; frame++)
    for (int lane = 0; lane < VOL_BATCH; lane++) {
      double deviation = batch->series[frame][lane] - means[lane];

      squares[lane] += isnan(deviation) ? 0 : deviation * deviation;
    }
  for (int lane = 0; lane < VOL_BATCH; lane++) {
    double sd = sqrt(squares[lane] / counts[lane]);

    batch->results[0][lane] = sd == 0 ? 0 : (float)(means[lane] / sd);
  }
}

static bool run(VolCall *call, GError **error) {
  VolVolume *series = vol_call_get_input(call, NULL);

  return vol_require_series(series, error) &&
         vol_call_set_output(call, NULL,
                             vol_series_map(series, vol_call_get_input(call, "mask"),
                                            &(VolSeriesWork){measure_batch, .outputs = 1},
                                            vol_call_get_job(call), error));
}

const VolOp vol_op_tsnr = {
  .name = "tsnr",
  .summary = N_("Map the temporal signal-to-noise ratio"),
  .description = N_("It is each voxel's mean over its standard deviation, which divides by the "
                    "count. NaN is skipped, and a constant series gives 0. To leave drift out, run "
                    "`clean` first."),
  .category = N_("fMRI"),
  .example = "vol tsnr bold.nii.gz -o tsnr.nii.gz",
  .inputs = inputs,
  .run = run,
};
