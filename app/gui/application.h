/* The application. Each launch is a process of its own. */
#pragma once

#include "window/window.h"

#define VOLSCOPE_TYPE_APPLICATION (volscope_application_get_type())
G_DECLARE_FINAL_TYPE(VolscopeApplication, volscope_application, VOLSCOPE, APPLICATION,
                     AdwApplication)

VolscopeApplication *volscope_application_new(void);

VolscopeWindow *volscope_application_add_window(GtkApplication *self, VolscopeSession *session);
