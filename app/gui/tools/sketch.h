/* What the tools share: places in a slice, and drawing that shows on any image. */
#pragma once

#include "session/session.h"
#include "tools/tool.h"

/* Of unit length, in the world. */
void volscope_plane_get_normal(const VolscopePlane *plane, double normal[3]);

/* The same as the text of a parameter. */
char *volscope_plane_dup_normal(const VolscopePlane *plane);

/* Gives the pixel in `pixel`, and returns the distance from the slice in world units. */
double volscope_plane_project(const VolscopePlane *plane, const double world[3], double pixel[2]);

/* Makes cairo's units those of the world, which an exaggerated view stretches. */
void volscope_plane_scale(const VolscopePlane *plane, const double pixel[2], cairo_t *cairo);

/* Adds a circle of a radius in world units to the path. */
void volscope_sketch_circle(cairo_t *cairo, const VolscopePlane *plane, const double centre[3],
                            double radius);

/* Strokes the path, with a dark edge. */
void volscope_sketch_stroke(cairo_t *cairo, VolColour colour);

/* On a dark plate beside a pixel, and inside the view. */
void volscope_sketch_label(cairo_t *cairo, const double pixel[2], const char *text);
