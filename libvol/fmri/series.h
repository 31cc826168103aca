/* The time series of a run's voxels, on all threads and under the memory budget. */
#pragma once

#include "fmri/checks.h"

enum { VOL_BATCH = 16 };

/* Some voxels side by side, so that a kernel can work on them as one vector. Lanes from `count` on
 * repeat the last voxel. A voxel's results must not depend on its lane or its neighbours. */
typedef struct {
  int count;
  int frames;
  int64_t voxels[VOL_BATCH];   /* x + nx (y + ny z) */
  float (*series)[VOL_BATCH];  /* [frame][lane] */
  float (*results)[VOL_BATCH]; /* [output][lane], for the kernel to fill */
  void *scratch;               /* 64-byte aligned */
} VolBatch;

typedef struct {
  void (*kernel)(const void *state, const VolBatch *batch);
  const void *state;
  int outputs; /* values for each voxel */
  size_t scratch;
  float outside; /* the outputs of voxels outside the mask */
} VolSeriesWork;

/* Fails unless the mask has one frame, on the run's grid. */
bool vol_series_check_mask(VolVolume *run, VolVolume *mask, GError **error);

/* A float32 volume with a frame for each output, and the run's time axis if it has as many. `mask`
 * may be NULL, for all voxels, but not empty. */
VolVolume *vol_series_map(VolVolume *run, VolVolume *mask, const VolSeriesWork *work, VolJob *job,
                          GError **error);

/* The series of the mask's voxels, one after another in the order of `voxels`. */
typedef struct {
  int64_t count;
  int frames;
  int64_t *voxels; /* as in a batch, rising */
  float *values;   /* [voxel][frame]; on disk if it does not fit */
} VolSeries;

VolSeries *vol_series_gather(VolVolume *run, VolVolume *mask, VolJob *job, GError **error);
void vol_series_free(VolSeries *series);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolSeries, vol_series_free)
