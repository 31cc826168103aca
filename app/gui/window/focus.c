/* When the widget with the keyboard goes out of sight, the views get it at once. GTK would wait for
 * the next frame, and 4.8 leaks the widget if one around it is hidden in the meantime. */
#include "window/private.h"

static void on_focus_unmapped(VolscopeWindow *self, GtkWidget *focus) {
  if (!gtk_widget_get_mapped(GTK_WIDGET(self)) || gtk_widget_get_native(focus) != GTK_NATIVE(self))
    return;

  gtk_window_set_focus(GTK_WINDOW(self), NULL);
  if (gtk_widget_get_mapped(GTK_WIDGET(self->views)))
    volscope_views_focus(self->views);
}

static void on_focus_moved(GtkWindow *window, GParamSpec *property, GSignalGroup *signals) {
  g_signal_group_set_target(signals, gtk_window_get_focus(window));
}

void volscope_window_track_focus(VolscopeWindow *self) {
  GSignalGroup *signals = g_signal_group_new(GTK_TYPE_WIDGET);

  g_signal_group_connect_swapped(signals, "unmap", G_CALLBACK(on_focus_unmapped), self);
  g_signal_connect_data(self, "notify::focus-widget", G_CALLBACK(on_focus_moved), signals,
                        (GClosureNotify)(GCallback)g_object_unref, 0);
}
