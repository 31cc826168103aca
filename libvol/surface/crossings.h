/* Finding the triangles of a mesh that run into each other, and keeping them apart. */
#pragma once

#include "surface/bvh.h"
#include "surface/simplify/collapse.h"

#define VOL_AVOID_INTERSECTIONS_PARAM                                                              \
  {                                                                                                \
    .name = "avoid-intersections", .type = VOL_PARAM_BOOL, .fallback = "false",                    \
    .help = N_("Push no triangle through another, as a print needs; this takes much longer")       \
  }

/* Whether another triangle cuts or touches this one, as in vol_triangles_meet(); if so, which. */
bool vol_find_crossing(const VolBvh *bvh, uint32_t triangle, uint32_t *other);

/* Whether a triangle that the collapse leaves would cross another. */
bool vol_collapse_crosses(const VolShrinker *shrinker, const VolCollapse *collapse);

/* Puts the corners of triangles that cross back where they were, until only old crossings are left.
 */
bool vol_undo_crossings(const VolTopology *topology, const VolVertices *old, VolVertices *moved,
                        VolJob *job, GError **error);
