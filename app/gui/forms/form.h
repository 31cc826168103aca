/* The form that any operation's descriptor gives, with a live preview in the slice views.
 * It sends "finished" when the user leaves it, or has applied a step that changes what is shown. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_FORM (volscope_form_get_type())
G_DECLARE_FINAL_TYPE(VolscopeForm, volscope_form, VOLSCOPE, FORM, GtkBox)

GtkWidget *volscope_form_new(VolscopeSession *session, const VolOp *op);

/* A form that changes the parameters of an earlier step. */
GtkWidget *volscope_form_new_for_step(VolscopeSession *session, VolNode *node);
