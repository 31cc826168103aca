/* Asks for the size of a figure of the views, then for its file. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_FIGURE_DIALOG (volscope_figure_dialog_get_type())
G_DECLARE_FINAL_TYPE(VolscopeFigureDialog, volscope_figure_dialog, VOLSCOPE, FIGURE_DIALOG,
                     AdwWindow)

/* The size of `views` is the first offer. */
void volscope_figure_dialog_present(GtkWindow *parent, VolscopeSession *session, GtkWidget *views,
                                    const char *name);
