/* Spans a hole with triangles between the vertices of its rim. */
#pragma once

#include "core/vector.h"
#include "surface/topology.h"

/* A vertex of a rim, and the side from it to the next, the way that the patch will run. */
typedef struct {
  uint32_t vertex;
  uint32_t triangle; /* on the other side of that side */
  VolVector place;
  VolVector normal; /* of that triangle, turned to agree with the patch: unit length, or zero */
} VolRimPoint;

typedef struct {
  uint32_t corners[3];
  uint32_t source; /* a triangle of the mesh beside it */
} VolPatchTriangle;

/* Appends count - 2 VolPatchTriangle to `patch`, and spoils `rim`. It avoids edges that the mesh
 * has already, and triangles with no area, wherever it can. */
bool vol_patch_hole(const VolTopology *topology, VolRimPoint *rim, int64_t count, GArray *patch,
                    VolJob *job, GError **error);
