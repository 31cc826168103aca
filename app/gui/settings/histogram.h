/* An area that knows the histogram of a layer, for editors to draw over. It counts a sample of the
 * voxels off the main thread, and only while it is on show. */
#pragma once

#include "render/layer.h"

#include <gtk/gtk.h>

#define VOLSCOPE_TYPE_HISTOGRAM (volscope_histogram_get_type())
G_DECLARE_FINAL_TYPE(VolscopeHistogram, volscope_histogram, VOLSCOPE, HISTOGRAM, GtkDrawingArea)

/* The part of the area that the bars fill. */
typedef struct {
  double left;
  double right;
  double top;
  double bottom;
} VolscopeFrame;

/* A volume's layer, or NULL. Costs nothing if its data are the same as before. */
void volscope_histogram_set_layer(VolscopeHistogram *self, const VolLayer *layer);

VolscopeFrame volscope_histogram_get_frame(VolscopeHistogram *self);

/* Each keeps within the frame. Values are rounded to about a pixel's worth. */
double volscope_histogram_to_x(VolscopeHistogram *self, double value);
double volscope_histogram_to_value(VolscopeHistogram *self, double x);

/* The span of values that one pixel covers. */
double volscope_histogram_get_step(VolscopeHistogram *self);

/* The bars, and the values at both ends. */
void volscope_histogram_draw(VolscopeHistogram *self, cairo_t *cairo);
