/* What the brush, the eraser and the fill share: the label, the radius, and the layer to paint. */
#pragma once

#include "session/session.h"

#include <gtk/gtk.h>

#define VOLSCOPE_TYPE_EASEL (volscope_easel_get_type())
G_DECLARE_FINAL_TYPE(VolscopeEasel, volscope_easel, VOLSCOPE, EASEL, GObject)

typedef enum { VOLSCOPE_PAINT, VOLSCOPE_ERASE, VOLSCOPE_FILL } VolscopeTouch;

typedef struct {
  int64_t label;
  double radius; /* in world units */
  bool is_3d;
} VolscopePaint;

/* The same as models, which the rows of all three tools edit. */
typedef struct {
  GtkAdjustment *label;
  GtkAdjustment *radius;
  GSimpleAction *is_3d;
} VolscopeKnobs;

VolscopeEasel *volscope_easel_new(VolscopeSession *session);

VolscopeSession *volscope_easel_get_session(VolscopeEasel *self);
const VolscopeKnobs *volscope_easel_get_knobs(VolscopeEasel *self);
VolscopePaint volscope_easel_get_paint(VolscopeEasel *self);
VolColour volscope_easel_get_colour(VolscopeEasel *self);

/* The selected layer if it shows labels, else the one last painted; or NULL. */
VolLayer *volscope_easel_get_target(VolscopeEasel *self);

/* Runs a step on the target, in the present frame. With no target, it first makes one. */
void volscope_easel_apply(VolscopeEasel *self, GStrvBuilder *words);

/* Makes empty labels on the grid of the selected volume, or of the base. */
void volscope_easel_add_layer(VolscopeEasel *self);
