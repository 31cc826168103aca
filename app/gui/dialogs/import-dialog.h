/* Asks how to read a file, such as which series or with what layout, and shows what that gives. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_IMPORT_DIALOG (volscope_import_dialog_get_type())
G_DECLARE_FINAL_TYPE(VolscopeImportDialog, volscope_import_dialog, VOLSCOPE, IMPORT_DIALOG,
                     AdwWindow)

void volscope_import_dialog_show(GtkWindow *parent, VolscopeSession *session, const char *path);
