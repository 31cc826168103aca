/* For work along time that needs every sample: NaN is bridged first, and put back afterward. */
#pragma once

#include "fmri/series.h"

/* Copies the series to the results, which need as many frames. In the series, a straight line then
 * takes the place of each run of NaN. */
void vol_batch_bridge_gaps(const VolBatch *batch);

/* Sets a result, unless the sample there was NaN. */
static inline void vol_batch_put(const VolBatch *batch, int frame, int lane, float value) {
  float *result = &batch->results[frame][lane];

  *result = __builtin_isnan(*result) ? *result : value;
}
