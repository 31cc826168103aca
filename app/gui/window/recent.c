/* Recent files, kept in the desktop's list. */
#include "window/private.h"

enum { MOST_SHOWN = 10 };

static const char application_name[] = "Volscope";

static void on_used(VolscopeWindow *self, const char *path) {
  g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
  GtkRecentData data = {
    .mime_type = "application/octet-stream",
    .app_name = (char *)application_name,
    .app_exec = "volscope %f",
  };

  if (uri && !volscope_recovery_owns(path))
    gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
}

static int compare_newest_first(const void *a, const void *b) {
  return g_date_time_compare(gtk_recent_info_get_modified((GtkRecentInfo *)b),
                             gtk_recent_info_get_modified((GtkRecentInfo *)a));
}

/* With its folder, since data sets tend to give the files of all subjects one name. */
static void add_item(GMenu *menu, const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *folder_name = g_filename_display_basename(folder);
  g_autofree char *name = g_filename_display_basename(path);
  g_autoptr(GString) label = g_string_new(NULL);

  g_string_printf(label, "%s (%s)", name, folder_name);
  g_string_replace(label, "_", "__", 0);

  g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);

  g_menu_item_set_action_and_target_value(item, "win.open-path", g_variant_new_bytestring(path));
  g_menu_append_item(menu, item);
}

static void fill_menu(GMenu *menu) {
  GList *all = g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()),
                           compare_newest_first);

  g_menu_remove_all(menu);
  for (GList *link = all; link && g_menu_model_get_n_items(G_MENU_MODEL(menu)) < MOST_SHOWN;
       link = link->next) {
    g_autofree char *path = g_filename_from_uri(gtk_recent_info_get_uri(link->data), NULL, NULL);

    if (path && gtk_recent_info_has_application(link->data, application_name))
      add_item(menu, path);
  }
  g_list_free_full(all, (GDestroyNotify)gtk_recent_info_unref);
}

void volscope_window_track_recent(VolscopeWindow *self) {
  g_signal_connect_object(self->session, "used", G_CALLBACK(on_used), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(adw_split_button_get_popover(self->open_button), "show",
                          G_CALLBACK(fill_menu), self->recent_menu, G_CONNECT_SWAPPED);
}
