#include "core/base.h"
#include "fmri/preprocess/cleaner.h"
#include "model/image.h"
#include "model/volume.h"
#include "op/call.h"

enum { MOST_ROWS = 240, LEAST_WIDTH = 600 };

#define WHITE_Z 2.5

static const VolPort inputs[] = {
  {"input", .help = N_("The time series")},
  {"mask", .flags = VOL_PORT_NAMED, .help = N_("The voxels to draw from")},
  {0},
};

static const VolPort outputs[] = {{"output", VOL_KIND_IMAGE, .help = N_("The picture")}, {0}};

/* Keeps voxels at even steps through the mask. */
static VolVolume *thin_mask(VolVolume *mask, VolJob *job, GError **error) {
  g_autoptr(VolSeries) inside = vol_series_gather(mask, mask, job, error);
  VolHeader header = vol_header_retype(vol_volume_get_header(mask), VOL_UINT8, VOL_CONTENT_MASK);
  uint8_t *voxels;
  VolVolume *thin = inside ? vol_volume_new(&header, (void **)&voxels, job, error) : NULL;

  for (int row = 0; thin && row < MOST_ROWS; row++)
    voxels[inside->voxels[(2 * row + 1) * inside->count / (2 * MOST_ROWS)]] = 1;
  return thin;
}

static void draw_row(const VolCleaner *cleaner, const float *values, int frames, uint32_t *pixels,
                     int width) {
  g_autofree double *series = g_new(double, frames);

  for (int frame = 0; frame < frames; frame++)
    series[frame] = values[frame];
  vol_cleaner_apply(cleaner, series);

  for (int x = 0; x < width; x++) {
    double z = series[x / (width / frames)];
    uint32_t grey = lround(127.5 * (1 + (isnan(z) ? 0 : CLAMP(z / WHITE_Z, -1, 1))));

    pixels[x] = 0xff000000 | grey * 0x010101;
  }
}

static bool run(VolCall *call, GError **error) {
  VolVolume *input = vol_call_get_input(call, NULL);
  VolJob *job = vol_call_get_job(call);
  int frames = (int)vol_volume_get_header(input)->shape[3];
  VolCleaning cleaning = {.detrend = 1, .scale = VOL_SCALE_ZSCORE};
  g_autoptr(VolCleaner) cleaner =
    vol_require_series(input, error) ? vol_cleaner_new(frames, &cleaning, error) : NULL;
  g_autoptr(VolVolume) mask =
    cleaner ? thin_mask(vol_call_get_input(call, "mask"), job, error) : NULL;
  g_autoptr(VolSeries) series = mask ? vol_series_gather(input, mask, job, error) : NULL;
  int width = (int)vol_round_up(LEAST_WIDTH, frames);
  VolImage *image = series ? vol_image_new(width, (int)series->count, 1, job, error) : NULL;

  for (int64_t row = 0; image && row < series->count; row++)
    draw_row(cleaner, series->values + row * frames, frames,
             image->pixels + (series->count - 1 - row) * width, width);
  return vol_call_set_output(call, NULL, image);
}

const VolOp vol_op_plot_carpet = {
  .name = "plot-carpet",
  .summary = N_("Draw a run's voxels as rows, with time across"),
  .description =
    N_("Up to 240 voxels are taken evenly through the mask, with the last slice at the "
       "top. Each is detrended and z-scored. Motion and breathing show as upright "
       "bands."),
  .category = N_("fMRI"),
  .example = "vol plot-carpet bold.nii.gz --mask bold-mask.nii.gz -o carpet.png",
  .citation = "Power 2017, NeuroImage 154:150",
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
