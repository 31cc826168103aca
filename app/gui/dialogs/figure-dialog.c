#include "dialogs/figure-dialog.h"

#include "core/base.h"
#include "widgets/chooser.h"
#include "widgets/widget.h"

struct _VolscopeFigureDialog {
  AdwWindow parent;
  VolscopeSession *session;
  char *name;

  GtkSpinButton *width;
  GtkSpinButton *height;
  GtkSwitch *decorations;
  GtkSwitch *transparent;
};

G_DEFINE_FINAL_TYPE(VolscopeFigureDialog, volscope_figure_dialog, ADW_TYPE_WINDOW)

static void on_chosen(GtkWidget *widget, const char *path) {
  VolscopeFigureDialog *self = VOLSCOPE_FIGURE_DIALOG(widget);
  g_autoptr(VolScene) scene = vol_scene_copy(volscope_session_get_scene(self->session));

  scene->decorations = gtk_switch_get_active(self->decorations);
  if (gtk_switch_get_active(self->transparent))
    scene->background = (VolColour){0};
  volscope_session_save_figure(self->session, scene, volscope_spin_button_read(self->width),
                               volscope_spin_button_read(self->height), path);
  gtk_window_close(GTK_WINDOW(self));
}

static void on_export(VolscopeFigureDialog *self) {
  volscope_choose(GTK_WIDGET(self), VOLSCOPE_CHOOSE_SAVE, _("Save Figure"), VOL_KIND_IMAGE,
                  self->name, on_chosen);
}

static void finalize(GObject *object) {
  VolscopeFigureDialog *self = VOLSCOPE_FIGURE_DIALOG(object);

  g_object_unref(self->session);
  g_free(self->name);
  G_OBJECT_CLASS(volscope_figure_dialog_parent_class)->finalize(object);
}

static void volscope_figure_dialog_class_init(VolscopeFigureDialogClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/dialogs/figure-dialog.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeFigureDialog, width);
  gtk_widget_class_bind_template_child(widget_class, VolscopeFigureDialog, height);
  gtk_widget_class_bind_template_child(widget_class, VolscopeFigureDialog, decorations);
  gtk_widget_class_bind_template_child(widget_class, VolscopeFigureDialog, transparent);
  gtk_widget_class_bind_template_callback(widget_class, on_export);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void volscope_figure_dialog_init(VolscopeFigureDialog *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

void volscope_figure_dialog_present(GtkWindow *parent, VolscopeSession *session, GtkWidget *views,
                                    const char *name) {
  VolscopeFigureDialog *self =
    g_object_new(VOLSCOPE_TYPE_FIGURE_DIALOG, "transient-for", parent, NULL);

  self->session = g_object_ref(session);
  self->name = g_strdup(name);
  gtk_spin_button_set_value(self->width, 2 * gtk_widget_get_width(views));
  gtk_spin_button_set_value(self->height, 2 * gtk_widget_get_height(views));
  gtk_widget_grab_focus(GTK_WIDGET(self->width));
  gtk_window_present(GTK_WINDOW(self));
}
