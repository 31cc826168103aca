/* The transfer function of the volume that is ray cast, as points over its histogram. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_TRANSFER_EDITOR (volscope_transfer_editor_get_type())
G_DECLARE_FINAL_TYPE(VolscopeTransferEditor, volscope_transfer_editor, VOLSCOPE, TRANSFER_EDITOR,
                     GtkBox)

GtkWidget *volscope_transfer_editor_new(VolscopeSession *session);
