#include "settings/setting-list.h"

struct _VolscopeSettingList {
  AdwBin parent;
  VolscopeSession *session;
  const VolscopeSettingSpec *specs;
  GtkListBox *list;
};

G_DEFINE_FINAL_TYPE(VolscopeSettingList, volscope_setting_list, ADW_TYPE_BIN)

static void refresh(VolscopeSettingList *self) {
  bool has_any = false;

  if (!gtk_widget_get_mapped(GTK_WIDGET(self)))
    return;

  for (int i = 0; self->specs[i].name; i++) {
    if (!gtk_list_box_get_row_at_index(self->list, i))
      gtk_list_box_append(self->list, volscope_setting_row_new(self->session, &self->specs[i]));
    has_any |= volscope_setting_row_refresh(
      VOLSCOPE_SETTING_ROW(gtk_list_box_get_row_at_index(self->list, i)));
  }
  gtk_widget_set_visible(GTK_WIDGET(self->list), has_any);
}

static void on_changed(VolscopeSettingList *self, VolscopeChange what) {
  if (what & (VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_STYLE | VOLSCOPE_CHANGE_SCENE |
              VOLSCOPE_CHANGE_CAMERA))
    refresh(self);
}

static void volscope_setting_list_class_init(VolscopeSettingListClass *class) {
}

static void volscope_setting_list_init(VolscopeSettingList *self) {
  self->list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                            (const char *[]){"boxed-list", "settings", NULL}, NULL);
  adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->list));
}

void volscope_setting_list_fill(VolscopeSettingList *self, VolscopeSession *session,
                                const VolscopeSettingSpec *specs) {
  self->session = session;
  self->specs = specs;
  g_signal_connect(self, "map", G_CALLBACK(refresh), NULL);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
}
