/* What the operations that make a mesh from a volume have in common. */
#pragma once

#include <vol/call.h>
#include <vol/mesh.h>

#define VOL_FRAME_PARAM                                                                            \
  {                                                                                                \
    .name = "frame", .type = VOL_PARAM_INT, .fallback = "0", .max = INFINITY,                      \
    .help = N_("The frame of a 4D volume, counted from 0")                                         \
  }

/* The frame of the first input that this parameter names. */
VolVolume *vol_call_dup_frame(const VolCall *call, GError **error);

/* Gives the vertices the grid's space and an origin, and returns the map from index to position. */
VolAffine vol_vertices_place_on_grid(VolVertices *vertices, const VolHeader *header);
