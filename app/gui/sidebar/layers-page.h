/* The sidebar's list of layers, with the settings of the selected one. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_LAYERS_PAGE (volscope_layers_page_get_type())
G_DECLARE_FINAL_TYPE(VolscopeLayersPage, volscope_layers_page, VOLSCOPE, LAYERS_PAGE, AdwBin)

GtkWidget *volscope_layers_page_new(VolscopeSession *session);
