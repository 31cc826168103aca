#include "world/new-dialog.h"

#include "core/base.h"
#include "core/text.h"
#include "op/call.h"
#include "op/registry.h"
#include "widgets/widget.h"

#include <vol/generator.h>

struct _VolscopeNewWorldDialog {
  AdwWindow parent;
  AdwComboRow *preset;
  GtkSpinButton *seed;
  GtkSpinButton *width;
  GtkSpinButton *height;
};

G_DEFINE_FINAL_TYPE(VolscopeNewWorldDialog, volscope_new_world_dialog, ADW_TYPE_WINDOW)

static VolNumber read_number(GtkSpinButton *button) {
  return vol_format_int(volscope_spin_button_read(button));
}

static void on_preset(VolscopeNewWorldDialog *self) {
  const VolGenerator *generator = vol_generator_get((int)adw_combo_row_get_selected(self->preset));
  g_autofree char *markup = g_markup_escape_text(generator ? _(generator->summary) : "", -1);

  adw_action_row_set_subtitle(ADW_ACTION_ROW(self->preset), markup);
}

static void on_create(VolscopeNewWorldDialog *self) {
  const char *preset = gtk_string_object_get_string(adw_combo_row_get_selected_item(self->preset));
  VolNumber width = read_number(self->width);
  g_autofree char *size =
    g_strjoin(",", width.text, width.text, read_number(self->height).text, NULL);
  GVariant *words = g_variant_new_strv(VOL_ARGS("world-generate", "--preset", preset, "--seed",
                                                read_number(self->seed).text, "--size", size),
                                       -1);

  g_action_group_activate_action(G_ACTION_GROUP(gtk_window_get_transient_for(GTK_WINDOW(self))),
                                 "generate-world", words);
  gtk_window_close(GTK_WINDOW(self));
}

static void volscope_new_world_dialog_class_init(VolscopeNewWorldDialogClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/world/new-dialog.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeNewWorldDialog, preset);
  gtk_widget_class_bind_template_child(widget_class, VolscopeNewWorldDialog, seed);
  gtk_widget_class_bind_template_child(widget_class, VolscopeNewWorldDialog, width);
  gtk_widget_class_bind_template_child(widget_class, VolscopeNewWorldDialog, height);
  gtk_widget_class_bind_template_callback(widget_class, on_preset);
  gtk_widget_class_bind_template_callback(widget_class, on_create);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void volscope_new_world_dialog_init(VolscopeNewWorldDialog *self) {
  g_autoptr(GtkStringList) names = gtk_string_list_new(NULL);
  int island = 0;

  gtk_widget_init_template(GTK_WIDGET(self));
  for (int i = 0; vol_generator_get(i); i++) {
    gtk_string_list_append(names, vol_generator_get(i)->name);
    island = g_str_equal(vol_generator_get(i)->name, "island") ? i : island;
  }
  adw_combo_row_set_model(self->preset, G_LIST_MODEL(names));
  adw_combo_row_set_selected(self->preset, island);
  on_preset(self);
}

void volscope_new_world_dialog_present(GtkWindow *parent) {
  gtk_window_present(g_object_new(VOLSCOPE_TYPE_NEW_WORLD_DIALOG, "transient-for", parent, NULL));
}
