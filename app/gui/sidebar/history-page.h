/* The sidebar's lists of the selected layer's steps, and of all that can be undone. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_HISTORY_PAGE (volscope_history_page_get_type())
G_DECLARE_FINAL_TYPE(VolscopeHistoryPage, volscope_history_page, VOLSCOPE, HISTORY_PAGE, AdwBin)

GtkWidget *volscope_history_page_new(VolscopeSession *session);
