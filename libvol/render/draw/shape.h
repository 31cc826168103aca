/* What the GPU holds of a mesh or a point cloud, and drawing it. */
#pragma once

#include "render/draw/pass.h"

typedef struct VolShape VolShape;

/* A reference to the renderer's shape for the data, which is made if need be. */
VolShape *vol_shape_obtain(VolRenderer *renderer, void *data);
void vol_shape_unref(VolShape *shape);

/* As 0xrrggbb, for a cloud that has none: each in a scene differs from the one below it. */
uint32_t vol_shape_choose_point_colour(const VolScene *scene, const VolLayer *layer);

/* From the stored positions. */
VolAffine vol_shape_get_to_camera(const VolPass *pass, const VolVertices *vertices);

/* In 3D. `shrink` is how many of the pane's pixels one of the target's spans. */
bool vol_shape_draw(const VolPass *pass, const VolItem *item, const double shift[2], double shrink,
                    GError **error);

/* On a slice: where a mesh crosses it, or the points that lie in it. */
bool vol_shape_draw_section(const VolPass *pass, const VolLayer *layer, GError **error);
