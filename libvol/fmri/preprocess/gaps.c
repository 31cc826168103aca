#include "fmri/preprocess/gaps.h"

#include "core/base.h"

/* A gap at either end takes the nearest value. */
static void bridge_lane(const VolBatch *batch, int lane) {
  int before = -1;

  for (int after = 0; after <= batch->frames; after++) {
    if (after < batch->frames && isnan(batch->series[after][lane]))
      continue;

    float end = batch->series[after < batch->frames ? after : MAX(before, 0)][lane];
    float start = before >= 0 ? batch->series[before][lane] : end;

    for (int frame = before + 1; frame < after; frame++)
      batch->series[frame][lane] =
        start + (end - start) * (float)(frame - before) / (float)(after - before);
    before = after;
  }
}

void vol_batch_bridge_gaps(const VolBatch *batch) {
  float sums[VOL_BATCH] = {0};

  memcpy(batch->results, batch->series, batch->frames * sizeof *batch->series);
  for (int frame = 0; frame < batch->frames; frame++)
    for (int lane = 0; lane < VOL_BATCH; lane++)
      sums[lane] += batch->series[frame][lane];
  for (int lane = 0; lane < VOL_BATCH; lane++)
    if (isnan(sums[lane]))
      bridge_lane(batch, lane);
}
