/* What is drawn over a pane: letters, crosshair, scale bar, colour bars, axes and notes. */
#pragma once

#include "render/renderer.h"

#include <cairo.h>

/* One unit of `cairo` must be one pixel of the pane. `status` may be NULL. */
void vol_decorations_draw(cairo_t *cairo, const VolScene *scene, const VolPane *pane,
                          const VolDrawStatus *status);
