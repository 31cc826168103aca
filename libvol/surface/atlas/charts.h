/* Cuts a mesh into pieces that each lie flat without overlap, by projection. */
#pragma once

#include <vol/mesh.h>

typedef struct {
  int64_t first; /* among the ordered triangles */
  int64_t end;
  float size[2]; /* in world units */
  int corner[2]; /* for the caller: where it goes */
} VolChart;

/* Fills the mesh's UVs with places in each triangle's own chart, in world units, and `order` with
 * the triangles, chart by chart. No length shrinks to less than half, and parts of a chart that are
 * apart on the mesh stay `gap` apart. Gives an array of VolChart. */
GArray *vol_mesh_cut_charts(VolMesh *mesh, double gap, uint32_t *order, VolJob *job,
                            GError **error);
