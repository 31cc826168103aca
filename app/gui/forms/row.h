/* A row of a form: a title with a control beside it, perhaps more under them, and a line of help.
 * It sends "changed" when its value does. */
#pragma once

#include <adwaita.h>

#define VOLSCOPE_TYPE_ROW (volscope_row_get_type())
G_DECLARE_DERIVABLE_TYPE(VolscopeRow, volscope_row, VOLSCOPE, ROW, GtkListBoxRow)

struct _VolscopeRowClass {
  GtkListBoxRowClass parent;
};

/* `name` and `help` are a descriptor's. */
void volscope_row_describe(VolscopeRow *self, const char *name, const char *help);

/* Both label the control with the row's title and help. */
void volscope_row_add_beside(VolscopeRow *self, GtkWidget *control);
void volscope_row_add_under(VolscopeRow *self, GtkWidget *control);

void volscope_row_set_unit(VolscopeRow *self, const char *unit);
void volscope_row_send_changed(VolscopeRow *self);
