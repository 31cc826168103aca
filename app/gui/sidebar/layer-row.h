/* A layer in the list: its eye, its name, and what it holds. */
#pragma once

#include "session/session.h"

#include <gtk/gtk.h>

#define VOLSCOPE_TYPE_LAYER_ROW (volscope_layer_row_get_type())
G_DECLARE_FINAL_TYPE(VolscopeLayerRow, volscope_layer_row, VOLSCOPE, LAYER_ROW, GtkListBoxRow)

GtkWidget *volscope_layer_row_new(VolscopeSession *session);
void volscope_layer_row_show(VolscopeLayerRow *self, const VolLayer *layer);
