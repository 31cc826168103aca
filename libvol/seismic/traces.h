/* Work on a cube trace by trace. Traces run along the third voxel axis, in time or depth. */
#pragma once

#include "core/base.h"
#include "filter/fft.h"

#include <vol/call.h>

#define VOL_SEISMIC_WINDOW(length)                                                                 \
  {                                                                                                \
    .name = "window-length", .type = VOL_PARAM_REAL, .flags = VOL_PARAM_POSITIVE,                  \
    .fallback = (length), .unit = "ms", .slider_max = 1000,                                        \
    .help = N_("Length of the window; a depth in a depth cube")                                    \
  }

typedef struct VolTraceFilter VolTraceFilter;

/* Changes one trace in place. Where it had NaN, it gets NaN again afterwards. */
typedef void (*VolTraceKernel)(const VolTraceFilter *filter, float *trace, void *scratch);

struct VolTraceFilter {
  VolTraceKernel apply;
  size_t scratch_bytes;
  int64_t length;  /* of a trace */
  double interval; /* between samples, in seconds; or in thousands of any other unit than ms */
  int64_t radius;  /* of a window, in samples */
  VolFft *fft;
  int64_t fft_length;
  float *gains; /* for each bin */
};

/* The distance between samples. Fails if time or depth runs along another axis of a survey. */
bool vol_traces_get_spacing(const VolHeader *header, double *spacing, GError **error);

/* The samples on each side of the centre within --window-length: no more than a trace has. */
bool vol_traces_get_radius(const VolCall *call, int64_t *radius, GError **error);

/* For `prepare`: makes the call's state, with its length and interval, for the caller to finish. */
VolTraceFilter *vol_traces_start(VolCall *call, VolTraceKernel kernel, GError **error);

/* Adds transforms of this length, and room in the scratch for their two lines. */
bool vol_traces_add_fft(VolTraceFilter *filter, int64_t length, GError **error);

void vol_traces_plan(const VolTraceFilter *filter, VolPlan *plan);

/* The `tile` of every such operation. */
void vol_traces_filter_tile(const VolCall *call, const VolTile *in, VolTile *out);

/* Transforms a trace, padded with zeros and with zero for NaN, in the scratch. */
VolComplex *vol_traces_to_spectrum(const VolTraceFilter *filter, const float *trace, void *scratch);

/* The way back, which multiplies by `fft_length`. */
const float *vol_traces_from_spectrum(const VolTraceFilter *filter, void *scratch);
