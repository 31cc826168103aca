#include "widgets/widget.h"

void volscope_set_accessible_label(void *widget, const char *label) {
  gtk_accessible_update_property(widget, GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

void *volscope_add_controller(void *widget, void *controller) {
  gtk_widget_add_controller(widget, controller);
  return controller;
}

void volscope_add_drag(GtkWidget *widget, void *owner, GCallback begin, GCallback update) {
  GtkGesture *drag = volscope_add_controller(widget, gtk_gesture_drag_new());

  g_signal_connect_swapped(drag, "drag-begin", begin, owner);
  g_signal_connect_swapped(drag, "drag-update", update, owner);
}

int volscope_spin_button_read(GtkSpinButton *button) {
  gtk_spin_button_update(button);
  return gtk_spin_button_get_value_as_int(button);
}

void volscope_log_drawing(void *widget, const char *format, ...) {
  GtkNative *window = gtk_widget_get_native(widget);
  graphene_rect_t box;
  double shadow[2];
  va_list arguments;

  va_start(arguments, format);
  g_autofree char *what = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  gtk_native_get_surface_transform(window, &shadow[0], &shadow[1]);
  if (gtk_widget_compute_bounds(widget, GTK_WIDGET(window), &box))
    g_debug("drew view=%s at=%.0f,%.0f,%.0f,%.0f", what, box.origin.x + shadow[0],
            box.origin.y + shadow[1], box.size.width, box.size.height);
}
