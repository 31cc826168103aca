#include "seismic/traces.h"

#include "model/volume.h"
#include "op/call.h"

bool vol_traces_get_spacing(const VolHeader *header, double *spacing, GError **error) {
  *spacing = vol_affine_spacing(&header->affine, 2);
  if (header->space == VOL_SPACE_SURVEY && fabs(header->affine.m[2][2]) < *spacing / 2)
    return vol_fail(
      error, VOL_ERROR_FAILED,
      _("Time or depth must be the third axis. Put it there with `vol reorder-axes`"));
  return true;
}

bool vol_traces_get_radius(const VolCall *call, int64_t *radius, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  double spacing;

  if (!vol_traces_get_spacing(header, &spacing, error))
    return false;

  /* The margin keeps a window of a whole number of samples from losing two to rounding. */
  double samples = vol_call_get_real(call, "window-length") / 2 / spacing + 1e-6;

  *radius = (int64_t)MIN(samples, (double)header->shape[2]);
  if (*radius == 0)
    vol_job_warn(vol_call_get_job(call), _("The window holds only one sample: they are %g apart"),
                 spacing);
  return true;
}

static void free_filter(void *state) {
  VolTraceFilter *filter = state;

  g_clear_pointer(&filter->fft, vol_fft_free);
  g_free(filter->gains);
  g_free(filter);
}

VolTraceFilter *vol_traces_start(VolCall *call, VolTraceKernel kernel, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  double spacing;

  if (!vol_traces_get_spacing(header, &spacing, error))
    return NULL;

  VolTraceFilter *filter = g_new(VolTraceFilter, 1);

  *filter = (VolTraceFilter){kernel, .length = header->shape[2], .interval = spacing / 1000};
  vol_call_set_state(call, filter, free_filter);
  return filter;
}

bool vol_traces_add_fft(VolTraceFilter *filter, int64_t length, GError **error) {
  filter->fft = vol_fft_new(length, error);
  filter->fft_length = length;
  filter->scratch_bytes = 2 * vol_fft_count_bytes(length);
  return filter->fft;
}

/* A tile's scratch holds the filter's, then a strip of traces, then a copy of one. */
void vol_traces_plan(const VolTraceFilter *filter, VolPlan *plan) {
  plan->whole[2] = true;
  plan->preferred[0] = VOL_TURN;
  plan->preferred[1] = CLAMP((1 << 17) / (VOL_TURN * filter->length), 1, 32);
  plan->scratch_fixed = filter->scratch_bytes + (VOL_TURN + 1) * filter->length * sizeof(float);
}

static void filter_trace(const VolTraceFilter *filter, float *trace, float *copy, void *scratch) {
  memcpy(copy, trace, filter->length * sizeof *trace);
  filter->apply(filter, trace, scratch);
  for (int64_t z = 0; z < filter->length; z++)
    trace[z] = isnan(copy[z]) ? NAN : trace[z];
}

void vol_traces_filter_tile(const VolCall *call, const VolTile *in, VolTile *out) {
  const VolTraceFilter *filter = vol_call_get_state(call);
  float *traces = (float *)((char *)out->scratch + filter->scratch_bytes);

  for (int64_t x = 0; x < out->shape[0]; x += VOL_TURN) {
    VolTile from = vol_tile_slab(in, 0, x, VOL_TURN);
    VolTile to = vol_tile_slab(out, 0, x, VOL_TURN);

    for (int64_t y = 0; y < out->shape[1]; y++) {
      vol_tile_turn(traces, vol_tile_slab(&from, 1, y, 1), false);
      for (int64_t i = 0; i < to.shape[0]; i++)
        filter_trace(filter, traces + i * filter->length, traces + VOL_TURN * filter->length,
                     out->scratch);
      vol_tile_turn(traces, vol_tile_slab(&to, 1, y, 1), true);
    }
  }
}

static VolComplex *get_bins(const VolTraceFilter *filter, void *scratch) {
  return (VolComplex *)((char *)scratch + vol_fft_count_bytes(filter->fft_length));
}

VolComplex *vol_traces_to_spectrum(const VolTraceFilter *filter, const float *trace,
                                   void *scratch) {
  float *samples = scratch;

  for (int64_t z = 0; z < filter->length; z++)
    samples[z] = isfinite(trace[z]) ? trace[z] : 0;
  memset(samples + filter->length, 0, (filter->fft_length - filter->length) * sizeof *samples);
  vol_fft_forward(filter->fft, samples, get_bins(filter, scratch));
  return get_bins(filter, scratch);
}

const float *vol_traces_from_spectrum(const VolTraceFilter *filter, void *scratch) {
  vol_fft_inverse(filter->fft, get_bins(filter, scratch), scratch);
  return scratch;
}
