#include "widgets/drop-down.h"

#include <stdbool.h>

struct _VolscopeDropDown {
  AdwBin parent;
  GtkDropDown *button;
  GtkStringList *texts;
  bool is_quiet;
};

G_DEFINE_FINAL_TYPE(VolscopeDropDown, volscope_drop_down, ADW_TYPE_BIN)

VolscopeDropDown *volscope_drop_down_new(void) {
  return g_object_new(VOLSCOPE_TYPE_DROP_DOWN, NULL);
}

static int count(VolscopeDropDown *self) {
  return (int)g_list_model_get_n_items(G_LIST_MODEL(self->texts));
}

static void splice(VolscopeDropDown *self, int position, int removals, const char *addition) {
  /* If the item with the focus went, GTK would hand the focus to some far-off widget. */
  if (removals > 0 && gtk_widget_get_focus_child(GTK_WIDGET(self)))
    gtk_widget_grab_focus(GTK_WIDGET(self->button));

  self->is_quiet = true;
  gtk_string_list_splice(self->texts, position, removals, (const char *[]){addition, NULL});
  self->is_quiet = false;
}

void volscope_drop_down_append(VolscopeDropDown *self, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);

  splice(self, count(self), 0, valid);
}

void volscope_drop_down_remove(VolscopeDropDown *self, int position) {
  splice(self, position, 1, NULL);
}

void volscope_drop_down_clear(VolscopeDropDown *self) {
  splice(self, 0, count(self), NULL);
}

int volscope_drop_down_get_position(VolscopeDropDown *self) {
  return (int)gtk_drop_down_get_selected(self->button);
}

void volscope_drop_down_show_position(VolscopeDropDown *self, int position) {
  self->is_quiet = true;
  gtk_drop_down_set_selected(self->button, position);
  self->is_quiet = false;
}

static void on_selected(VolscopeDropDown *self) {
  if (!self->is_quiet)
    g_signal_emit_by_name(self, "changed");
}

void volscope_drop_down_set_position(VolscopeDropDown *self, int position) {
  volscope_drop_down_show_position(self, position);
  on_selected(self);
}

static void set_up_item(GtkListItemFactory *factory, GtkListItem *item, void *most_characters) {
  gtk_list_item_set_child(item, g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize",
                                             PANGO_ELLIPSIZE_END, "max-width-chars",
                                             GPOINTER_TO_INT(most_characters), NULL));
}

static void bind_item(GtkListItemFactory *factory, GtkListItem *item) {
  gtk_label_set_text(GTK_LABEL(gtk_list_item_get_child(item)),
                     gtk_string_object_get_string(gtk_list_item_get_item(item)));
}

static GtkListItemFactory *new_factory(int most_characters) {
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new();

  g_signal_connect(factory, "setup", G_CALLBACK(set_up_item), GINT_TO_POINTER(most_characters));
  g_signal_connect(factory, "bind", G_CALLBACK(bind_item), NULL);
  return factory;
}

static void volscope_drop_down_class_init(VolscopeDropDownClass *class) {
  g_signal_new("changed", VOLSCOPE_TYPE_DROP_DOWN, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
}

static void volscope_drop_down_init(VolscopeDropDown *self) {
  g_autoptr(GtkListItemFactory) on_button = new_factory(32);
  g_autoptr(GtkListItemFactory) in_list = new_factory(60);

  self->texts = gtk_string_list_new(NULL);
  self->button = GTK_DROP_DOWN(gtk_drop_down_new(G_LIST_MODEL(self->texts), NULL));
  g_object_set(self->button, "factory", on_button, "list-factory", in_list, NULL);
  gtk_accessible_update_relation(GTK_ACCESSIBLE(self->button), GTK_ACCESSIBLE_RELATION_LABELLED_BY,
                                 self, NULL, -1);
  g_signal_connect_swapped(self->button, "notify::selected", G_CALLBACK(on_selected), self);
  adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->button));
}
