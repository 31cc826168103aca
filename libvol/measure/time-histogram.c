#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "measure/distribution.h"
#include "model/image.h"
#include "model/views.h"
#include "op/call.h"

#include <stdlib.h>
#include <vol/table.h>

enum { MOST_FRAMES = 32000, LEAST_WIDTH = 800, LEAST_HEIGHT = 256 };

typedef struct {
  int frames;
  int bins;
  double range[2];
  int64_t **counts; /* for each frame; the table owns them */
} Strip;

static const VolParam params[] = {
  {.name = "bins",
   .type = VOL_PARAM_INT,
   .fallback = "64",
   .min = 2,
   .max = 1024,
   .slider_min = 8,
   .slider_max = 256,
   .help = N_("The number of bins")},
  {.name = "min", .help = N_("The start of the first bin; the least value if left out")},
  {.name = "max", .help = N_("The end of the last bin; the greatest value if left out")},
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_TABLE, .help = N_("A row for each bin, and a column for each frame")},
  {"picture", VOL_KIND_IMAGE, VOL_PORT_OPTIONAL, .help = N_("The strip, with time to the right")},
  {0},
};

static bool find_range(const VolCall *call, double range[2], GError **error) {
  VolSummary summary = {0};

  if (!(vol_call_has(call, "min") && vol_call_has(call, "max")) &&
      !vol_measure_finite(vol_call_get_input(call, NULL), NULL, &summary, call->job, error))
    return false;

  range[0] = vol_call_has(call, "min") ? vol_call_get_real(call, "min") : summary.min;
  range[1] = vol_call_has(call, "max") ? vol_call_get_real(call, "max") : summary.max;
  if (range[0] == range[1])
    range[1] += fmax(1, fabs(range[1]));
  return range[0] < range[1] || vol_fail(error, VOL_ERROR_FAILED, _("--min must be below --max"));
}

static bool count_frames(const VolCall *call, Strip *strip, VolTable *table, GError **error) {
  double *values = vol_table_add_reals(table, "value");

  for (int frame = 0; frame < strip->frames; frame++) {
    g_autoptr(VolVolume) volume = vol_view_frame(vol_call_get_input(call, NULL), frame);
    g_autofree char *name = g_strdup_printf("frame_%d", frame);

    vol_job_set_phase(call->job, frame, strip->frames);

    g_autofree VolHistogram *histogram =
      vol_measure_histogram(volume, NULL, strip->bins, strip->range, call->job, error);

    if (!histogram)
      return false;
    strip->counts[frame] = vol_table_add_ints(table, name);
    for (int bin = 0; bin < strip->bins; bin++) {
      strip->counts[frame][bin] = histogram->counts[bin];
      values[bin] = vol_histogram_get_value(histogram, bin + 0.5);
    }
  }
  return true;
}

static int compare_reals(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double find_median(const double *values, int count) {
  g_autofree double *sorted = g_memdup2(values, count * sizeof *values);

  qsort(sorted, count, sizeof *sorted, compare_reals);
  return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

/* Grey for how full the bin is. `excess` is how many more voxels than usual lie above its centre;
 * chance moves about the root of the bin's count across it, and so stays nearly grey. */
static uint32_t colour_cell(double count, double fullest, double excess) {
  static const double tints[2][3] = {{0.2, 0.6, 1}, {1, 0.5, 0.1}};
  double tint = tanh(pow(fabs(excess) / (4 * sqrt(count + 4)), 1.5));
  double grey = 0.08 + 0.45 * log1p(count) / log1p(fullest);
  uint32_t pixel = 0xff;

  for (int channel = 0; channel < 3; channel++)
    pixel = pixel << 8 | lround(255 * (grey + tint * (tints[excess > 0][channel] - grey)));
  return pixel;
}

static void add_half_bin(const Strip *strip, int bin, double *sums) {
  for (int frame = 0; frame < strip->frames; frame++)
    sums[frame] += (double)strip->counts[frame][bin] / 2;
}

static VolImage *draw(const Strip *strip, VolJob *job, GError **error) {
  int across = (int)vol_ceil_div(LEAST_WIDTH, strip->frames);
  int down = (int)vol_ceil_div(LEAST_HEIGHT, strip->bins);
  VolImage *image = vol_image_new(strip->frames * across, strip->bins * down, 1, job, error);
  g_autofree double *above = g_new0(double, strip->frames);
  double fullest = 1;

  for (int frame = 0; frame < strip->frames; frame++)
    for (int bin = 0; bin < strip->bins; bin++)
      fullest = fmax(fullest, strip->counts[frame][bin]);

  for (int bin = strip->bins - 1; image && bin >= 0; bin--) {
    uint32_t *top = image->pixels + (size_t)(strip->bins - 1 - bin) * down * image->width;

    add_half_bin(strip, bin, above);

    double usual = find_median(above, strip->frames);

    for (int x = 0; x < image->width; x++) {
      int frame = x / across;

      top[x] = colour_cell(strip->counts[frame][bin], fullest, above[frame] - usual);
    }
    for (int y = 1; y < down; y++)
      memcpy(top + (size_t)y * image->width, top, image->width * sizeof *top);
    add_half_bin(strip, bin, above);
  }
  return image;
}

static bool run(VolCall *call, GError **error) {
  int64_t frames = vol_call_get_header(call, NULL)->shape[3];
  int bins = (int)vol_call_get_int(call, "bins");

  if (frames > MOST_FRAMES)
    return vol_fail(error, VOL_ERROR_FAILED, _("There are over %d frames"), MOST_FRAMES);

  g_autoptr(VolTable) table = vol_table_new(bins);
  g_autofree int64_t **counts = g_new(int64_t *, frames);
  Strip strip = {(int)frames, bins, .counts = counts};

  return vol_memory_require(call->job, frames * bins * sizeof **counts, error) &&
         find_range(call, strip.range, error) && count_frames(call, &strip, table, error) &&
         vol_call_set_output(call, "picture", draw(&strip, call->job, error)) &&
         vol_call_set_output(call, NULL, g_steal_pointer(&table));
}

const VolOp vol_op_time_histogram = {
  .name = "time-histogram",
  .summary = N_("Make a histogram of each frame, to find spikes and drift"),
  .description = N_("In the picture, fuller bins are lighter. They are tinted orange where a "
                    "frame's values lie higher than in the median frame, and blue where lower. So "
                    "a spike is a coloured column, and drift a slow change of colour."),
  .category = N_("Measure"),
  .example = "vol time-histogram bold.nii.gz --bins 32 --picture strip.png -o counts.csv",
  .params = params,
  .outputs = outputs,
  .run = run,
};
