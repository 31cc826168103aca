/* A mask as a rising list of voxels, each x + nx (y + ny z), as vol_series_gather() makes. */
#pragma once

#include <vol/volume.h>

/* The place of a voxel in the list; -1 if it is not there. */
int64_t vol_voxels_find(const int64_t *voxels, int64_t count, int64_t wanted);

/* The same, for the voxel at an offset from the one at `place`. */
int64_t vol_voxels_find_near(const int64_t *voxels, int64_t count, const int64_t shape[3],
                             int64_t place, const int64_t offset[3]);

/* A float32 volume on a grid, zero but at the listed voxels. `values` is [frame][place]. */
VolVolume *vol_voxels_scatter(const int64_t *voxels, int64_t count, const VolHeader *grid,
                              const double *values, int frames, VolJob *job, GError **error);
