/* The materials of a mesh of labels: one for each pair of labels that touch. */
#pragma once

#include "model/skin.h"
#include "surface/extract/net.h"

/* A square faces away from this label of its two: the lower, unless that is the background. */
static inline bool vol_label_is_inner(uint32_t label, uint32_t other) {
  return label - 1 < other - 1;
}

/* Gives a mesh with two triangles for each square of the net its materials, in order of label. */
bool vol_mesh_add_walls(VolMesh *mesh, const VolNet *net, VolJob *job, GError **error);

/* For the triangles that have `label` behind them, and `outer_label` or 0 in front. */
VolMaterial vol_material_for_wall(int64_t label, int64_t outer_label);
