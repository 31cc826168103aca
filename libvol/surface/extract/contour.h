/* The kernels of `isosurface`: flying edges (Schroeder, Maynard and Geveci 2015) on rows of bits.
 *
 * The grid is ringed by voxels that are outside, which closes the surface. A row of voxels owns the
 * edges that leave it upward along x, y and z, and the cells above it. One pass counts what each
 * row makes; sums of the counts then give each row its own place in the mesh, for a second pass. */
#pragma once

#include "core/cpu.h"
#include "surface/extract/cases.h"

#include <vol/mesh.h>

/* First how many a row makes, then where they start. */
typedef struct {
  uint32_t vertices[3]; /* on edges along each axis */
  uint32_t triangles;
} VolRowShare;

typedef struct {
  int64_t shape[3];
  float level;
  VolAffine to_mesh;  /* from index to position */
  VolAffine to_index; /* its inverse, whose rows turn a gradient into the world */
  const VolCase *cases;
  VolRowShare *rows;
  VolVertices *vertices;
  VolTriangles *triangles;
} VolContour;

/* Voxels that a tile needs around it: one for its cells, and one more for their normals. */
enum { VOL_CONTOUR_HALO = 2 };

/* For y and z from -1 to the shape. */
static inline VolRowShare *vol_contour_get_row(const VolContour *contour, int64_t y, int64_t z) {
  return &contour->rows[(z + 1) * (contour->shape[1] + 2) + y + 1];
}

/* Voxel x is bit x + 8 of a row, and words are read from it at any byte. */
static inline int64_t vol_contour_count_row_bytes(int64_t width) {
  return width / 8 + 16;
}

/* Counts if there is no mesh yet, and else fills it. The tile holds float32 and spans x. Its
 * scratch is for the bits of two slices, each two rows higher than the tile. */
VOL_KERNEL_DECLARE(void, vol_contour_tile, (const VolContour *contour, const VolTile *tile));
