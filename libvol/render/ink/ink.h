/* Text and lines over a picture, in points. Both have a halo, so that they read on any colour. */
#pragma once

#include "render/camera.h"

#include <pango/pangocairo.h>

typedef struct {
  cairo_t *cairo;
  PangoLayout *layout;
  VolColour colour; /* white, or black on a light background */
  double scale;     /* pixels to a point */
  double width;     /* of the part that is being decorated, in points */
  double height;
} VolInk;

enum { VOL_INK_MARGIN = 8 };

typedef enum { VOL_TEXT_SMALL, VOL_TEXT_LETTER } VolTextStyle;

/* Until vol_ink_clear(), cairo is clipped to the part, and counts points from its corner. */
VolInk vol_ink_begin(cairo_t *cairo, const VolScene *scene, const VolPane *part);
void vol_ink_clear(VolInk *ink);

/* Puts the point of the text that is `across` and `down` its box, from 0 to 1, at x and y. */
void vol_ink_write(const VolInk *ink, VolTextStyle style, const char *text, double x, double y,
                   double across, double down);

/* Strokes the current path. */
void vol_ink_stroke(const VolInk *ink, VolColour colour, double width);

/* The nearest place at which a line one point wide is sharp. */
double vol_ink_snap(const VolInk *ink, double place);

/* In points. */
VolVector vol_ink_project(const VolInk *ink, const VolCamera *camera, VolVector world);

/* The largest of 1, 2 or 5 times a power of ten that is no more than `most`. */
double vol_round_down_nicely(double most);

/* Line numbers and times around a slice of a survey, or along the edges of its box in 3D. */
void vol_ink_draw_survey(const VolInk *ink, const VolScene *scene, const VolPane *part,
                         const VolCamera *camera);

/* A bar for each layer whose colours stand for values, down from the top right corner. */
void vol_ink_draw_colour_bars(const VolInk *ink, const VolScene *scene, VolView view);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolInk, vol_ink_clear)
