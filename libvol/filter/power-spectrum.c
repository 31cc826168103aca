#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "filter/fourier.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/sink.h"

#include <float.h>

enum { WINDOW_NONE, WINDOW_HANN };

static const VolParam params[] = {
  {.name = "window-function",
   .type = VOL_PARAM_CHOICE,
   .choices = "none|hann",
   .fallback = "none",
   .help = N_("Fade the volume towards its faces, so that they draw no cross in the spectrum")},
  {.name = "decibels",
   .type = VOL_PARAM_BOOL,
   .fallback = "false",
   .help = N_("Give 10 log10 of the power, which is easier to look at")},
  {0},
};

typedef struct {
  VolTile samples;
  VolTile bins;
  float *windows[3]; /* each with a sum of squares of 1 */
  float gap;         /* what stands for NaN */
  bool decibels;
  VolSink *sink;
} Spectrum;

static uint64_t estimate(const VolCall *call) {
  return vol_fft_grid_count_bytes(vol_call_get_header(call, NULL)->shape);
}

static float *make_window(int kind, int64_t length) {
  float *window = g_new(float, length);
  double squares = 0;

  for (int64_t i = 0; i < length; i++) {
    window[i] =
      kind == WINDOW_HANN ? (float)pow(sin(M_PI * ((double)i + 0.5) / (double)length), 2) : 1;
    squares += window[i] * window[i];
  }
  for (int64_t i = 0; i < length; i++)
    window[i] = (float)(window[i] / sqrt(squares));
  return window;
}

/* The world of the result is frequency, in cycles per world unit of the input. */
static VolHeader make_header(const VolHeader *input) {
  VolHeader header =
    vol_header_make(VOL_FLOAT32, input->shape[0], input->shape[1], input->shape[2]);
  VolAffine inverse;

  vol_header_set_frames(&header, input->axis, input->shape[3]);
  header.time_step = input->time_step;
  header.channels = input->channels;
  header.space = vol_header_is_oriented(input) ? VOL_SPACE_ALIGNED : VOL_SPACE_NONE;

  vol_affine_invert(&input->affine, &inverse);
  for (int world = 0; world < 3; world++)
    for (int axis = 0; axis < 3; axis++) {
      double length = (double)input->shape[axis];

      header.affine.m[world][axis] = inverse.m[axis][world] / length;
      header.affine.m[world][3] -= header.affine.m[world][axis] * floor(length / 2);
    }
  return header;
}

static bool window_slice(int64_t z, int worker, void *data, GError **error) {
  const Spectrum *spectrum = data;
  const float *window = spectrum->windows[0];
  float gap = spectrum->gap;

  for (int64_t y = 0; y < spectrum->samples.shape[1]; y++) {
    float *row = vol_tile_row(&spectrum->samples, y, z);
    float weight = spectrum->windows[1][y] * spectrum->windows[2][z];

    for (int64_t x = 0; x < spectrum->samples.shape[0]; x++)
      row[x] = (isfinite(row[x]) ? row[x] : gap) * (weight * window[x]);
  }
  return true;
}

/* By signed frequencies. */
static const VolComplex *get_bins(const Spectrum *spectrum, int64_t y, int64_t z) {
  const int64_t *shape = spectrum->bins.shape;

  return vol_tile_row(&spectrum->bins, y < 0 ? y + shape[1] : y, z < 0 ? z + shape[2] : z);
}

static float find_power(VolComplex bin) {
  return bin.re * bin.re + bin.im * bin.im;
}

/* Only half of the bins are kept: opposite frequencies have the same power. */
static bool write_slice(int64_t z, int worker, void *data, GError **error) {
  const Spectrum *spectrum = data;
  const int64_t *shape = spectrum->samples.shape;
  int64_t middle = shape[0] / 2;
  g_autofree float *row = g_new(float, shape[0]);
  VolTile tile = vol_tile_make(row, sizeof *row, (int64_t[]){0, 0, z, spectrum->samples.origin[3]},
                               (int64_t[]){shape[0], 1, 1, 1});

  for (int64_t y = 0; y < shape[1]; y++) {
    const VolComplex *ahead = get_bins(spectrum, y - shape[1] / 2, z - shape[2] / 2);
    const VolComplex *opposite = get_bins(spectrum, shape[1] / 2 - y, shape[2] / 2 - z);

    for (int64_t x = 0; x < middle; x++)
      row[x] = find_power(opposite[middle - x]);
    for (int64_t x = middle; x < shape[0]; x++)
      row[x] = find_power(ahead[x - middle]);
    for (int64_t x = 0; spectrum->decibels && x < shape[0]; x++)
      row[x] = 10 * log10f(fmaxf(row[x], FLT_MIN));

    tile.origin[1] = y;
    if (!vol_sink_write(spectrum->sink, &tile, error))
      return false;
  }
  return true;
}

static bool transform_frame(const VolCall *call, const VolFftGrid *grid, Spectrum *spectrum,
                            GError **error) {
  const VolTile *samples = &spectrum->samples;
  int phase = 4 * (int)samples->origin[3];
  int phases = 4 * (int)vol_call_get_header(call, NULL)->shape[3];
  bool has_gaps;

  vol_job_set_phase(call->job, phase, phases);
  if (!vol_fourier_load(vol_call_get_input(call, NULL), VOL_FOURIER_REPEAT, samples, &has_gaps,
                        call->job, error))
    return false;
  spectrum->gap = has_gaps ? vol_fourier_find_mean(samples) : 0;

  vol_job_set_phase(call->job, phase + 1, phases);
  if (!vol_job_parallel(call->job, samples->shape[2], window_slice, spectrum, error))
    return false;

  vol_job_set_phase(call->job, phase + 2, phases);
  if (!vol_fft_grid_transform(grid, VOL_FFT_FORWARD, samples->data, call->job, error))
    return false;

  vol_job_set_phase(call->job, phase + 3, phases);
  return vol_job_parallel(call->job, samples->shape[2], write_slice, spectrum, error);
}

static bool run(VolCall *call, GError **error) {
  VolHeader header = make_header(vol_call_get_header(call, NULL));
  g_autoptr(VolFftGrid) grid = vol_fft_grid_new(header.shape, error);
  vol_autofree void *buffer = grid ? vol_alloc(estimate(call), 1, error) : NULL;
  g_autoptr(VolSink) sink = buffer ? vol_sink_new(&header, call->job, error) : NULL;
  bool ok = true;

  if (!sink)
    return false;

  Spectrum spectrum = {vol_fft_grid_get_samples(grid, buffer), vol_fft_grid_get_bins(grid, buffer),
                       .decibels = vol_call_get_bool(call, "decibels"), .sink = sink};

  for (int axis = 0; axis < 3; axis++)
    spectrum.windows[axis] =
      make_window(vol_call_get_choice(call, "window-function"), header.shape[axis]);
  for (; ok && spectrum.samples.origin[3] < header.shape[3]; spectrum.samples.origin[3]++)
    ok = transform_frame(call, grid, &spectrum, error);
  for (int axis = 0; axis < 3; axis++)
    g_free(spectrum.windows[axis]);
  return ok && vol_call_set_output(call, NULL, vol_sink_dup_volume(sink));
}

const VolOp vol_op_power_spectrum = {
  .name = "power-spectrum",
  .summary = N_("Find the power at each spatial frequency"),
  .description =
    N_("The squared magnitude of each frame's Fourier transform, scaled so that white noise gives "
       "its variance. Zero frequency is in the middle, and world coordinates are cycles per world "
       "unit of the input. NaN counts as the mean. The result is float32."),
  .category = N_("Filter"),
  .example = "vol power-spectrum t1.nii.gz --window-function hann --decibels -o spectrum.nii.gz",
  .params = params,
  .estimate = estimate,
  .run = run,
};
