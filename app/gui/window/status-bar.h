/* The crosshair's coordinates, which can be typed; every layer's value there; and progress. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_STATUS_BAR (volscope_status_bar_get_type())
G_DECLARE_FINAL_TYPE(VolscopeStatusBar, volscope_status_bar, VOLSCOPE, STATUS_BAR, AdwBin)

GtkWidget *volscope_status_bar_new(VolscopeSession *session);
