/* The selected layer's window, as two handles over its histogram and colours. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_CONTRAST (volscope_contrast_get_type())
G_DECLARE_FINAL_TYPE(VolscopeContrast, volscope_contrast, VOLSCOPE, CONTRAST, AdwBin)

GtkWidget *volscope_contrast_new(VolscopeSession *session);
