/* The nearest point of a surface for every voxel of a block, exactly.
 *
 * The block is halved down to single voxels, and each part keeps only the triangles that can be
 * nearest somewhere in it. Far from the surface that is many times quicker than a search for each.
 */
#pragma once

#include "surface/bvh.h"

#include <vol/volume.h>

enum { VOL_NEAREST_BLOCK = 32 };

/* `offset` counts the block's voxels, x fastest. */
typedef void (*VolNearestVisitor)(int64_t offset, const VolNearest *nearest, void *data);

typedef struct {
  const VolBvh *bvh;
  VolAffine to_mesh; /* from a voxel's index to the stored positions */
  double reach;      /* voxels that are farther off may be passed over */
  bool is_masked;    /* so are those that are zero in the block */
  VolNearestVisitor visit;
} VolNearestSearch;

/* `block` is packed bytes, at most VOL_NEAREST_BLOCK along each side. */
void vol_nearest_visit_block(const VolNearestSearch *search, const VolTile *block, void *data);
