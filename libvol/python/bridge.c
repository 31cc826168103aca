#include "python/bridge.h"

#include "core/base.h"
#include "model/image.h"
#include "model/tile.h"
#include "model/volume.h"
#include "op/call.h"

/* Where x is not the array's fastest axis, so many voxels of each row are taken at a time. */
enum { STRIP = 32 };

typedef struct {
  const char *voxels;
  ptrdiff_t strides[4];
  void *owner;
  GDestroyNotify release;
} Array;

static inline void gather(char *to, const char *from, ptrdiff_t stride, int64_t count,
                          size_t size) {
  for (int64_t x = 0; x < count; x++)
    memcpy(to + x * size, from + x * stride, size);
}

/* A constant size turns each memcpy into one move. */
static void gather_row(char *to, const char *from, ptrdiff_t stride, int64_t count, size_t size) {
  if (size == 1)
    gather(to, from, stride, count, 1);
  else if (size == 2)
    gather(to, from, stride, count, 2);
  else if (size == 4)
    gather(to, from, stride, count, 4);
  else if (size == 8)
    gather(to, from, stride, count, 8);
  else
    gather(to, from, stride, count, size);
}

/* With z innermost, an array in C order is read from a few cache lines at a time. */
static bool read_array(void *source, const VolTile *into, GError **error) {
  const Array *array = source;
  const ptrdiff_t *strides = array->strides;
  const char *corner = array->voxels;

  for (int axis = 0; axis < 4; axis++)
    corner += into->origin[axis] * strides[axis];

  for (int64_t y = 0; y < into->shape[1]; y++)
    for (int64_t x = 0; x < into->shape[0]; x += STRIP)
      for (int64_t z = 0; z < into->shape[2]; z++)
        gather_row(vol_tile_at(into, x, y, z, 0),
                   corner + x * strides[0] + y * strides[1] + z * strides[2], strides[0],
                   MIN(STRIP, into->shape[0] - x), into->stride[0]);
  return true;
}

static void free_array(void *data) {
  Array *array = data;

  array->release(array->owner);
  g_free(array);
}

static bool is_packed(const VolHeader *header, const void *voxels, const ptrdiff_t strides[4]) {
  ptrdiff_t step = (ptrdiff_t)vol_type_get_size(header->type);

  if (header->type != VOL_RGB24 && (uintptr_t)voxels % step != 0)
    return false;
  for (int axis = 0; axis < 4; step *= header->shape[axis++])
    if (header->shape[axis] > 1 && strides[axis] != step)
      return false;
  return true;
}

VolVolume *vol_python_lend(const VolHeader *header, void *voxels, const ptrdiff_t strides[4],
                           void *owner, GDestroyNotify release) {
  if (is_packed(header, voxels, strides))
    return vol_volume_new_lent(header, voxels, owner, release);

  Array array = {voxels, {strides[0], strides[1], strides[2], strides[3]}, owner, release};

  return vol_volume_new_from_reader(header, read_array, g_memdup2(&array, sizeof array),
                                    free_array);
}

void vol_python_want(VolCall *call, uint64_t outputs) {
  call->unwanted = ~outputs;
}

const uint32_t *vol_python_get_pixels(const VolImage *image, int shape[3]) {
  shape[0] = image->frames;
  shape[1] = image->height;
  shape[2] = image->width;
  return image->pixels;
}
