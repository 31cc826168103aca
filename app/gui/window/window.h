/* The main window. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_WINDOW (volscope_window_get_type())
G_DECLARE_FINAL_TYPE(VolscopeWindow, volscope_window, VOLSCOPE, WINDOW, AdwApplicationWindow)

VolscopeWindow *volscope_window_new(GtkApplication *application, VolscopeSession *session);

VolscopeSession *volscope_window_get_session(VolscopeWindow *self);

/* Opens data as a layer, or a scene; that gets a new window unless this one is empty. */
void volscope_window_open(VolscopeWindow *self, const char *path);

/* Shows a bar if work was lost in a crash. */
void volscope_window_offer_recovery(VolscopeWindow *self);
