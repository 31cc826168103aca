/* The tile engine for work that looks at values alone, and not at where they are. It hands them
 * over in batches, scaled, as doubles that are still in the first cache. */
#pragma once

#include <vol/volume.h>

/* Batches are padded with NaN to a multiple of this, so that a kernel need not treat their ends. */
enum { VOL_VALUES_PADDING = 16 };

typedef struct {
  /* `values` has NaN outside the mask, and `inside` of its `count` are in it. */
  void (*accumulate)(const void *state, const double *values, int64_t count, int64_t inside,
                     void *sum);
  void (*merge)(const void *state, void *total, const void *sum);
  const void *state;
  size_t sum_size;
  bool any_order; /* as in VolPlan */
} VolValueReduction;

/* `mask` may be NULL. The caller zeroes `total`. */
bool vol_values_reduce(VolVolume *volume, VolVolume *mask, const VolValueReduction *reduction,
                       void *total, VolJob *job, GError **error);

/* Fills `to` with `count` voxels of the result's type. */
typedef void (*VolValueKernel)(const void *state, const double *values, void *to, int64_t count);

VolVolume *vol_values_map(VolVolume *volume, VolType type, VolContent content,
                          VolValueKernel kernel, const void *state, VolJob *job, GError **error);
