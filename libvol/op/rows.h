/* For work that need not know where a voxel is: in longer rows, the ends cost less. */
#pragma once

#include <vol/volume.h>

static inline bool vol_tile_can_join_rows(const VolTile *tile) {
  return tile->stride[1] == tile->shape[0] * tile->stride[0];
}

/* The same memory, with each slice as one row. */
static inline VolTile vol_tile_join_rows(const VolTile *tile) {
  VolTile joined = *tile;

  joined.shape[0] *= tile->shape[1];
  joined.shape[1] = 1;
  return joined;
}
