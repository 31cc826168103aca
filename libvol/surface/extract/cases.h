/* The 256 cases of marching cubes.
 *
 * Bit x + 2y + 4z of a case is set if that corner of the cell is inside. Edge 4a + u + 2v runs
 * along axis a, at u on the first of the other two axes and v on the second. */
#pragma once

#include <stdint.h>

enum { VOL_CASE_WIDTH = 16 };

/* Vertices are numbered along each row of edges, so a walk along a row of cells needs only a
 * counter for each edge. */
typedef struct {
  uint8_t edges[VOL_CASE_WIDTH]; /* three to a triangle, anticlockwise from outside */
  uint8_t ahead[VOL_CASE_WIDTH]; /* for each edge: how far its vertex is past the counter */
  uint8_t step[VOL_CASE_WIDTH];  /* for each edge: how far the counter moves with this cell */
  int triangles;
} VolCase;

/* `mirrored` turns each triangle over, for a left-handed grid. */
const VolCase *vol_cases_get(int mirrored);
