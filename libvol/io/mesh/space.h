/* The axes that a mesh's file uses, and the options that all mesh formats share. */
#pragma once

#include "core/vector.h"

#include <vol/call.h>
#include <vol/mesh.h>

/* In the order of the options' choices. In memory, the axes are always the first. */
typedef enum { VOL_AXES_RAS, VOL_AXES_LPS, VOL_AXES_Y_UP } VolAxes;

extern const VolParam vol_mesh_params[];

/* The mark that 3D Slicer looks for. Without it, Slicer takes a mesh as LPS and turns it round. */
const char *vol_mesh_name_space(VolSpace space, VolAxes axes);

/* False, with nothing changed, if the comment holds no such mark. */
bool vol_mesh_parse_space(const char *comment, VolSpace *space, VolAxes *axes);

/* From a file's axes to those in memory, or with `to_file` the other way. Both are rotations, so
 * triangles stay outward. Subtracting from zero makes no -0. */
static inline VolVector vol_axes_turn(VolAxes axes, VolVector vector, bool to_file) {
  if (axes == VOL_AXES_RAS)
    return vector;
  if (axes == VOL_AXES_LPS)
    return (VolVector){0 - vector.x, 0 - vector.y, vector.z};
  return to_file ? (VolVector){vector.x, vector.z, 0 - vector.y}
                 : (VolVector){vector.x, 0 - vector.z, vector.y};
}

/* From a file's axes to those in memory. */
void vol_vertices_turn(VolVertices *vertices, VolAxes axes);
