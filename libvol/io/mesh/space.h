/* The axes that a mesh's file uses, and the options that all mesh formats share. */
#pragma once

#include <vol/call.h>
#include <vol/mesh.h>

/* In the order of the options' choices. In memory, the axes are always the first. */
typedef enum { VOL_AXES_RAS, VOL_AXES_LPS, VOL_AXES_Y_UP } VolAxes;

extern const VolParam vol_mesh_params[];

/* The mark that 3D Slicer looks for. Without it, Slicer takes a mesh as LPS and turns it round. */
const char *vol_mesh_name_space(VolSpace space, VolAxes axes);

/* False, with nothing changed, if the comment holds no such mark. */
bool vol_mesh_parse_space(const char *comment, VolSpace *space, VolAxes *axes);

/* From the file's axes to those in memory, or with `to_file` the other way. */
void vol_vertices_turn(VolVertices *vertices, VolAxes axes, bool to_file);

/* For a writer: a reference to the data as --mesh-space wants them, and those axes. */
void *vol_mesh_dup_for_file(void *data, const VolCall *call, VolAxes *axes, GError **error);
