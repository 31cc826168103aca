#include "fmri/voxels.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/volume.h"

#include <stdlib.h>

static int compare_voxels(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

int64_t vol_voxels_find(const int64_t *voxels, int64_t count, int64_t wanted) {
  const int64_t *found = bsearch(&wanted, voxels, count, sizeof *voxels, compare_voxels);

  return found ? found - voxels : -1;
}

int64_t vol_voxels_find_near(const int64_t *voxels, int64_t count, const int64_t shape[3],
                             int64_t place, const int64_t offset[3]) {
  int64_t wanted = voxels[place];
  int64_t stride = 1;

  for (int axis = 0; axis < 3; stride *= shape[axis++]) {
    int64_t index = voxels[place] / stride % shape[axis] + offset[axis];

    if (index < 0 || index >= shape[axis])
      return -1;
    wanted += offset[axis] * stride;
  }
  return vol_voxels_find(voxels, count, wanted);
}

VolVolume *vol_voxels_scatter(const int64_t *voxels, int64_t count, const VolHeader *grid,
                              const double *values, int frames, VolJob *job, GError **error) {
  VolHeader header = vol_header_retype(grid, VOL_FLOAT32, VOL_CONTENT_INTENSITY);
  int64_t size = grid->shape[0] * grid->shape[1] * grid->shape[2];
  float *map = vol_alloc_spillable(size, frames * sizeof *map, job, error);

  if (!map)
    return NULL;
  for (int frame = 0; frame < frames; frame++)
    for (int64_t place = 0; place < count; place++)
      map[frame * size + voxels[place]] = (float)values[frame * count + place];
  vol_header_set_frames(&header, frames > 1 ? VOL_AXIS_CHANNEL : VOL_AXIS_NONE, frames);
  return vol_volume_new_take(&header, map);
}
