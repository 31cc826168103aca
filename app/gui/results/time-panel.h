/* The panel under the views for 4D data: scrubbing and playing, the series under the crosshair, and
 * the histogram over time. It shows itself when a layer has frames. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_TIME_PANEL (volscope_time_panel_get_type())
G_DECLARE_FINAL_TYPE(VolscopeTimePanel, volscope_time_panel, VOLSCOPE, TIME_PANEL, GtkBox)

GtkWidget *volscope_time_panel_new(VolscopeSession *session);
