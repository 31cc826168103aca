/* Shifts each slice's series to the time at which one reference slice was taken. */
#include "core/base.h"
#include "core/text.h"
#include "filter/fft.h"
#include "fmri/choices.h"
#include "fmri/preprocess/gaps.h"
#include "fmri/sidecar.h"
#include "model/data.h"
#include "op/call.h"

#include <vol/table.h>

enum { ASCENDING, DESCENDING, INTERLEAVED, INTERLEAVED_EVEN, INTERLEAVED_DESCENDING };
enum { FOURIER, CUBIC };

static const VolParam params[] = {
  VOL_SLICE_ORDER_PARAM,
  {.name = "multiband",
   .type = VOL_PARAM_INT,
   .flags = VOL_PARAM_POSITIVE,
   .fallback = "1",
   .help = N_("With --slice-order, the number of slices that were taken at once")},
  {.name = "times",
   .type = VOL_PARAM_REALS,
   .unit = "s",
   .help = N_("When each slice was taken, from the start of its frame")},
  {.name = "axis",
   .type = VOL_PARAM_CHOICE,
   .choices = "i|j|k",
   .help = N_("The voxel axis across the slices; by default, the sidecar's, or else k")},
  {.name = "reference-time",
   .type = VOL_PARAM_REAL,
   .unit = "s",
   .max = INFINITY,
   .help =
     N_("The time in a frame to shift to; by default, midway from the first slice to the last")},
  {.name = "interp",
   .type = VOL_PARAM_CHOICE,
   .choices = "fourier|cubic",
   .fallback = "fourier",
   .help = N_("Fourier keeps every frequency; cubic spreads a spike less far")},
  VOL_TR_PARAM,
  {0},
};

static const VolPort outputs[] = {
  {"output", .help = N_("The corrected series")},
  {"report", VOL_KIND_RECORD, .help = N_("The time that the first frame now stands for")},
  {0},
};

typedef struct {
  int64_t stride; /* voxels from one slice to the next */
  int slices;
  double *shifts; /* of each slice, in frames: the result at n is the series at n + shift */
  VolFft *fft;
  int length;         /* with padding */
  VolComplex *phases; /* [slice][bin] */
} Shifter;

static void clear_shifter(Shifter *shifter) {
  g_free(shifter->shifts);
  g_clear_pointer(&shifter->fft, vol_fft_free);
  g_free(shifter->phases);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shifter, clear_shifter)

static bool check(const VolCall *call, GError **error) {
  if (vol_call_has(call, "slice-order") && vol_call_has(call, "times"))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("Give either --slice-order or --times, and not both"));
  return vol_call_has(call, "slice-order") || !vol_call_is_given(call, "multiband") ||
         vol_fail(error, VOL_ERROR_USAGE, _("--multiband needs --slice-order"));
}

static int find_turn(int order, int slice, int count) {
  if (order == DESCENDING || order == INTERLEAVED_DESCENDING)
    slice = count - 1 - slice;
  if (order == ASCENDING || order == DESCENDING)
    return slice;
  if (order == INTERLEAVED_EVEN)
    return slice / 2 + (slice % 2 ? 0 : count / 2);
  return slice / 2 + (slice % 2 ? (count + 1) / 2 : 0);
}

static double *time_order(const VolCall *call, int slices, double tr, GError **error) {
  int64_t bands = vol_call_get_int(call, "multiband");
  int count = (int)(slices / bands);

  if (slices % bands != 0) {
    vol_fail(error, VOL_ERROR_FAILED, _("--multiband %s does not divide the %d slices"),
             vol_format_int(bands).text, slices);
    return NULL;
  }

  double *times = g_new(double, (unsigned)slices);

  for (int slice = 0; slice < slices; slice++)
    times[slice] =
      tr * find_turn(vol_call_get_choice(call, "slice-order"), slice % count, count) / count;
  return times;
}

static bool check_times(const double *times, int count, int slices, double tr, GError **error) {
  if (!times)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("No sidecar gives its SliceTiming. Give --slice-order or --times"));
  if (count != slices)
    return vol_fail(
      error, VOL_ERROR_FAILED,
      _("There are %d slice times, and %d slices. Check SliceTiming, --times or --axis"), count,
      slices);
  for (int slice = 0; slice < slices; slice++)
    if (!(times[slice] >= 0 && times[slice] <= tr))
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The slice time %s is not within the TR of %s s. It must be in seconds"),
                      vol_format_rounded(times[slice]).text, vol_format_rounded(tr).text);
  return true;
}

/* As the slices are stored. A direction that ends in a minus lists them from the last. */
static double *find_times(const VolCall *call, const VolSidecar *sidecar, int slices, double tr,
                          GError **error) {
  if (vol_call_has(call, "slice-order"))
    return time_order(call, slices, tr, error);

  int count = 0;
  const double *listed = vol_call_get_list(call, "times", &count);
  bool is_reversed = !listed && sidecar->slice_direction && sidecar->slice_direction[1] == '-';

  if (!listed && sidecar->slice_times) {
    listed = (const double *)sidecar->slice_times->data;
    count = (int)sidecar->slice_times->len;
  }
  if (!check_times(listed, count, slices, tr, error))
    return NULL;

  double *times = g_new(double, (unsigned)slices);

  for (int slice = 0; slice < slices; slice++)
    times[slice] = listed[is_reversed ? slices - 1 - slice : slice];
  return times;
}

/* BIDS need not name the direction. It is then k, unless only one other axis suits SliceTiming. */
static int find_axis(const VolCall *call, const VolSidecar *sidecar) {
  const int64_t *shape = vol_call_get_header(call, NULL)->shape;
  int64_t count = sidecar->slice_times ? sidecar->slice_times->len : 0;

  if (vol_call_has(call, "axis"))
    return vol_call_get_choice(call, "axis");
  if (sidecar->slice_direction)
    return sidecar->slice_direction[0] - 'i';
  if (count == shape[2] || (count == shape[0]) == (count == shape[1]))
    return 2;

  vol_job_warn(vol_call_get_job(call),
               _("No sidecar gives SliceEncodingDirection; it is taken to be %s, the only axis "
                 "with as many slices as SliceTiming has"),
               count == shape[0] ? "i" : "j");
  return count == shape[1];
}

static double find_middle(const double *times, int count) {
  double first = INFINITY;
  double last = 0;

  for (int i = 0; i < count; i++) {
    first = fmin(first, times[i]);
    last = fmax(last, times[i]);
  }
  return (first + last) / 2;
}

static bool plan_shifts(VolCall *call, const VolSidecar *sidecar, double tr, Shifter *shifter,
                        GError **error) {
  const int64_t *shape = vol_call_get_header(call, NULL)->shape;
  int axis = find_axis(call, sidecar);

  if (sidecar->is_slice_timed)
    vol_job_warn(vol_call_get_job(call),
                 _("The sidecar says that slice timing has already been corrected"));
  shifter->stride = (axis > 0 ? shape[0] : 1) * (axis > 1 ? shape[1] : 1);
  shifter->slices = (int)shape[axis];
  shifter->shifts = find_times(call, sidecar, shifter->slices, tr, error);
  if (!shifter->shifts)
    return false;

  double reference = vol_call_has(call, "reference-time")
                       ? vol_call_get_real(call, "reference-time")
                       : find_middle(shifter->shifts, shifter->slices);

  if (reference > tr)
    return vol_fail(error, VOL_ERROR_USAGE, _("--reference-time must be within the TR of %s s"),
                    vol_format_rounded(tr).text);
  for (int slice = 0; slice < shifter->slices; slice++)
    shifter->shifts[slice] = (reference - shifter->shifts[slice]) / tr;

  vol_call_set_output(call, "report", vol_record_new());
  vol_record_set_real(vol_call_get_output(call, "report"), "reference_time", reference);
  return true;
}

/* The padding, to a power of two as in SPM, is a ramp from the last value back to the first. */
static bool plan_fourier(Shifter *shifter, int frames, GError **error) {
  int length = shifter->length = 1 << g_bit_storage(frames);
  VolComplex *phase = shifter->phases =
    g_new(VolComplex, (size_t)shifter->slices * (length / 2 + 1));

  for (int slice = 0; slice < shifter->slices; slice++)
    for (int bin = 0; bin <= length / 2; bin++) {
      double angle = 2 * M_PI * bin * shifter->shifts[slice] / length;

      *phase++ = (VolComplex){(float)(cos(angle) / length), (float)(sin(angle) / length)};
    }
  shifter->fft = vol_fft_new(length, error);
  return shifter->fft != NULL;
}

/* The first value is taken off meanwhile, which keeps a constant series exact. */
static void shift_by_phase(const Shifter *shifter, int slice, const VolBatch *batch, int lane) {
  int frames = batch->frames;
  int length = shifter->length;
  const VolComplex *phases = shifter->phases + (size_t)slice * (length / 2 + 1);
  float *samples = batch->scratch;
  VolComplex *bins = (VolComplex *)((char *)batch->scratch + vol_fft_count_bytes(length));
  float first = batch->series[0][lane];

  for (int t = 0; t < frames; t++)
    samples[t] = batch->series[t][lane] - first;

  float slope = samples[frames - 1] / (float)MAX(length - frames - 1, 1);

  for (int t = frames; t < length; t++)
    samples[t] = slope * (float)(length - 1 - t);

  vol_fft_forward(shifter->fft, samples, bins);
  for (int bin = 0; bin <= length / 2; bin++)
    bins[bin] = (VolComplex){bins[bin].re * phases[bin].re - bins[bin].im * phases[bin].im,
                             bins[bin].re * phases[bin].im + bins[bin].im * phases[bin].re};
  vol_fft_inverse(shifter->fft, bins, samples);
  for (int t = 0; t < frames; t++)
    vol_batch_put(batch, t, lane, samples[t] + first);
}

/* A natural cubic spline, which keeps its end values beyond the run. */
static void shift_by_spline(double shift, const VolBatch *batch, int lane) {
  int last = batch->frames - 1;
  float(*y)[VOL_BATCH] = batch->series;
  float *bends = batch->scratch; /* a sixth of the second derivative */
  float *pivots = bends + batch->frames;

  bends[0] = bends[last] = pivots[0] = 0;
  for (int t = 1; t < last; t++) {
    pivots[t] = 1 / (4 - pivots[t - 1]);
    bends[t] = (y[t - 1][lane] - 2 * y[t][lane] + y[t + 1][lane] - bends[t - 1]) * pivots[t];
  }
  for (int t = last - 1; t > 0; t--)
    bends[t] -= pivots[t] * bends[t + 1];

  for (int t = 0; t <= last; t++) {
    double place = CLAMP(t + shift, 0, last);
    int left = MIN((int)place, last - 1);
    float b = (float)(place - left);
    float a = 1 - b;

    vol_batch_put(batch, t, lane,
                  y[left][lane] + b * (y[left + 1][lane] - y[left][lane]) +
                    (a * a * a - a) * bends[left] + (b * b * b - b) * bends[left + 1]);
  }
}

static void shift_batch(const void *state, const VolBatch *batch) {
  const Shifter *shifter = state;

  vol_batch_bridge_gaps(batch);
  for (int lane = 0; lane < batch->count; lane++) {
    int slice = (int)(batch->voxels[lane] / shifter->stride % shifter->slices);

    if (shifter->shifts[slice] == 0)
      continue;
    if (shifter->fft)
      shift_by_phase(shifter, slice, batch, lane);
    else
      shift_by_spline(shifter->shifts[slice], batch, lane);
  }
}

static bool run(VolCall *call, GError **error) {
  VolVolume *series = vol_call_get_input(call, NULL);
  VolJob *job = vol_call_get_job(call);
  int frames = (int)vol_volume_get_header(series)->shape[3];
  g_autoptr(VolSidecar) sidecar = vol_bids_load_sidecar(vol_data_get_origin(series), job, error);
  g_auto(Shifter) shifter = {0};
  double tr;

  if (!sidecar || !vol_require_series(series, error) || !vol_call_find_tr(call, series, &tr, error))
    return false;
  if (!plan_shifts(call, sidecar, tr, &shifter, error))
    return vol_blame_origin(series, error);
  if (vol_call_get_choice(call, "interp") == FOURIER && !plan_fourier(&shifter, frames, error))
    return false;

  VolSeriesWork work = {shift_batch, &shifter, frames,
                        2 * vol_fft_count_bytes(MAX(shifter.length, frames))};

  return vol_call_set_output(call, NULL, vol_series_map(series, NULL, &work, job, error));
}

const VolOp vol_op_slice_timing = {
  .name = "slice-timing",
  .summary = N_("Correct for the slices of a frame being taken one after another"),
  .description = N_("Each voxel's series is shifted to the reference time. Do it before anything "
                    "that resamples or reorients the run. If you choose that time, give `glm` the "
                    "same --reference-time."),
  .category = N_("fMRI"),
  .example = "vol slice-timing bold.nii.gz --slice-order interleaved -o timed.nii.gz",
  .citation = "Sladky et al. 2011, NeuroImage 58:588",
  .params = params,
  .outputs = outputs,
  .check = check,
  .run = run,
};
