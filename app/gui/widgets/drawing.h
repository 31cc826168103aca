/* What the panels that draw themselves have in common. */
#pragma once

#include "model/image.h"
#include "render/colour.h"

#include <gtk/gtk.h>

/* Makes the widget's text colour the source, so that light and dark both suit. */
void volscope_use_ink(GtkWidget *widget, cairo_t *cairo, double alpha);

/* Small and dim, centred on `y`. `anchor` is the part of its width that is left of `x`. */
void volscope_draw_text(GtkWidget *widget, cairo_t *cairo, const char *text, double x, double y,
                        double anchor);

/* A dot that shows on any background. */
void volscope_draw_handle(cairo_t *cairo, const double centre[2], VolColour colour, double radius);

/* The first frame. */
GdkTexture *volscope_texture_new(VolImage *image);
