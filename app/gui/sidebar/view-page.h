/* The sidebar's settings of the slices and the 3D view. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_VIEW_PAGE (volscope_view_page_get_type())
G_DECLARE_FINAL_TYPE(VolscopeViewPage, volscope_view_page, VOLSCOPE, VIEW_PAGE, AdwBin)

GtkWidget *volscope_view_page_new(VolscopeSession *session);
