#include "op/pyramid.h"

#include "core/base.h"
#include "model/bricks.h"
#include "model/volume.h"
#include "op/engine.h"

VolHeader vol_pyramid_halve(const VolHeader *header) {
  VolHeader half = *header;
  VolAffine to_fine = vol_affine_identity();

  for (int axis = 0; axis < 3; axis++) {
    half.shape[axis] = vol_ceil_div(header->shape[axis], 2);
    to_fine.m[axis][axis] = 2;
    to_fine.m[axis][3] = 0.5;
  }
  half.affine = vol_affine_multiply(&header->affine, &to_fine);
  half.line_step[0] *= 2;
  half.line_step[1] *= 2;
  return half;
}

/* A block that overhangs an edge repeats its last layer, which changes neither mean nor vote. */
static void reduce_row(const VolHeader *header, const VolTile *fine, int64_t y, int64_t z,
                       char *to) {
  int64_t pairs = fine->shape[0] / 2;
  size_t size = fine->stride[0];
  const void *rows[4];
  uint64_t ends[4][2];

  for (int i = 0; i < 4; i++)
    rows[i] = vol_tile_row(fine, MIN(2 * y + i % 2, fine->shape[1] - 1),
                           MIN(2 * z + i / 2, fine->shape[2] - 1));
  VOL_DISPATCH(vol_pyramid_reduce_rows)(header, rows, to, pairs);
  if (fine->shape[0] % 2 == 0)
    return;

  for (int i = 0; i < 4; i++) {
    const char *last = (const char *)rows[i] + 2 * pairs * size;

    memcpy(ends[i], last, size);
    memcpy((char *)ends[i] + size, last, size);
    rows[i] = ends[i];
  }
  VOL_DISPATCH(vol_pyramid_reduce_rows)(header, rows, to + pairs * size, 1);
}

void vol_pyramid_reduce(const VolHeader *header, const VolTile *fine, const VolTile *coarse) {
  for (int64_t z = 0; z < coarse->shape[2]; z++)
    for (int64_t y = 0; y < coarse->shape[1]; y++)
      reduce_row(header, fine, y, z, vol_tile_row(coarse, y, z));
}

static bool read_block(const VolVolume *volume, const VolTile *into, GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  g_autofree void *buffer = NULL;
  VolTile fine = *into;

  for (int axis = 0; axis < 3; axis++) {
    fine.origin[axis] *= 2;
    fine.shape[axis] = MIN(2 * into->shape[axis], header->shape[axis] - fine.origin[axis]);
  }
  if (!vol_volume_peek(volume, VOL_STORED)) {
    buffer = g_try_malloc_n(vol_tile_count_voxels(&fine), into->stride[0]);
    if (!buffer)
      return vol_fail_memory(error);
  }
  if (!vol_volume_view(volume, VOL_STORED, &fine, buffer, error))
    return false;
  vol_pyramid_reduce(header, &fine, into);
  return true;
}

/* Works through the region by rows of bricks, so that it holds little at once. */
static bool read_reduced(void *volume, const VolTile *into, GError **error) {
  for (int64_t z = 0; z < into->shape[2]; z += VOL_BRICK / 2) {
    VolTile slab = vol_tile_slab(into, 2, z, VOL_BRICK / 2);

    for (int64_t y = 0; y < into->shape[1]; y += VOL_BRICK / 2) {
      VolTile block = vol_tile_slab(&slab, 1, y, VOL_BRICK / 2);

      if (!read_block(volume, &block, error))
        return false;
    }
  }
  return true;
}

VolVolume *vol_pyramid_view(VolVolume *volume) {
  VolHeader half = vol_pyramid_halve(vol_volume_get_header(volume));

  if (vol_volume_get_coarser(volume))
    return vol_ref(vol_volume_get_coarser(volume));
  return vol_volume_new_from_reader(&half, read_reduced, vol_ref(volume), vol_unref);
}

VolVolume *vol_pyramid_next(VolVolume *volume, VolJob *job, GError **error) {
  g_autoptr(VolVolume) view = vol_pyramid_view(volume);

  if (vol_volume_get_coarser(volume))
    return g_steal_pointer(&view);
  return vol_engine_store(view, VOL_STORED, job, error);
}
