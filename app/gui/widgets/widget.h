/* What GTK takes several lines to do. */
#pragma once

#include <gtk/gtk.h>

void volscope_set_accessible_label(void *widget, const char *label);

/* The widget takes it. */
void *volscope_add_controller(void *widget, void *controller);

/* Both handlers get `owner`, two doubles, and the gesture. */
void volscope_add_drag(GtkWidget *widget, void *owner, GCallback begin, GCallback update);

/* With whatever is still being typed. */
int volscope_spin_button_read(GtkSpinButton *button);

/* Says where in the window a widget was drawn, for whoever drives the app from its debug log. */
void volscope_log_drawing(void *widget, const char *format, ...) G_GNUC_PRINTF(2, 3);
