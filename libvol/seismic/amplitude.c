/* The root mean square in a window that slides down each trace, and the gain that evens it out. */
#include "seismic/traces.h"

static int64_t count_padded(const VolTraceFilter *filter) {
  return filter->length + 2 * filter->radius;
}

/* Sums every run of `width` values, in place. A run is the end of one block of that width and the
 * start of the next: nothing is subtracted, so a spike leaves no rounding error behind it. */
static void sum_windows(double *values, double *heads, int64_t count, int64_t width) {
  for (int64_t start = 0; start < count; start += width) {
    int64_t end = MIN(start + width, count);
    double sum = 0;

    for (int64_t i = start; i < end; i++) {
      sum += values[i];
      heads[i] = i + 1 < start + width ? sum : 0;
    }
    for (int64_t i = end - 2; i >= start; i--)
      values[i] += values[i + 1];
  }
  for (int64_t i = 0; i + width <= count; i++)
    values[i] += heads[i + width - 1];
}

/* Over the samples of each window that are in the trace and not NaN. */
static const double *find_rms(const VolTraceFilter *filter, const float *trace, double *scratch) {
  int64_t padded = count_padded(filter);
  double *squares = scratch;
  double *counts = scratch + padded;

  memset(scratch, 0, 2 * padded * sizeof *scratch);
  for (int64_t z = 0; z < filter->length; z++) {
    squares[filter->radius + z] = isnan(trace[z]) ? 0 : (double)trace[z] * trace[z];
    counts[filter->radius + z] = !isnan(trace[z]);
  }
  sum_windows(squares, counts + padded, padded, 2 * filter->radius + 1);
  sum_windows(counts, counts + padded, padded, 2 * filter->radius + 1);
  for (int64_t z = 0; z < filter->length; z++)
    squares[z] = sqrt(squares[z] / counts[z]);
  return squares;
}

static void take_rms(const VolTraceFilter *filter, float *trace, void *scratch) {
  const double *rms = find_rms(filter, trace, scratch);

  for (int64_t z = 0; z < filter->length; z++)
    trace[z] = (float)rms[z];
}

static void divide_by_rms(const VolTraceFilter *filter, float *trace, void *scratch) {
  const double *rms = find_rms(filter, trace, scratch);

  for (int64_t z = 0; z < filter->length; z++)
    trace[z] = rms[z] > 0 ? (float)(trace[z] / rms[z]) : 0;
}

static bool prepare(VolCall *call, VolPlan *plan, VolTraceKernel kernel, GError **error) {
  VolTraceFilter *filter = vol_traces_start(call, kernel, error);

  if (!filter || !vol_traces_get_radius(call, &filter->radius, error))
    return false;
  filter->scratch_bytes = 3 * count_padded(filter) * sizeof(double);
  vol_traces_plan(filter, plan);
  return true;
}

static bool prepare_rms(VolCall *call, VolPlan *plan, GError **error) {
  return prepare(call, plan, take_rms, error);
}

static bool prepare_agc(VolCall *call, VolPlan *plan, GError **error) {
  return prepare(call, plan, divide_by_rms, error);
}

const VolOp vol_op_rms_amplitude = {
  .name = "rms-amplitude",
  .summary = N_("Root-mean-square amplitude in a window down each trace"),
  .description = N_("The window is centred on each sample. It shrinks at the ends of a trace, and "
                    "skips NaN."),
  .category = N_("Seismic"),
  .example = "vol rms-amplitude cube.sgy --window-length 40 -o rms.sgy",
  .flags = VOL_OP_MASK_CLEARS,
  .params = (const VolParam[]){VOL_SEISMIC_WINDOW("40"), {0}},
  .prepare = prepare_rms,
  .tile = vol_traces_filter_tile,
};

const VolOp vol_op_agc = {
  .name = "agc",
  .summary = N_("Even out amplitudes down each trace (automatic gain control)"),
  .description = N_("Each sample is divided by the RMS amplitude in the window around it, so weak "
                    "deep events show as well as strong shallow ones. True amplitudes are lost. A "
                    "silent window stays zero."),
  .category = N_("Seismic"),
  .example = "vol agc cube.sgy --window-length 100 -o balanced.sgy",
  .flags = VOL_OP_MASK_KEEPS,
  .params = (const VolParam[]){VOL_SEISMIC_WINDOW("500"), {0}},
  .prepare = prepare_agc,
  .tile = vol_traces_filter_tile,
};
