#include "dialogs/plugin-list.h"

#include "core/base.h"
#include "dialogs/plugin-watch.h"
#include "op/plugins.h"

struct _VolscopePluginList {
  AdwWindow parent;
  GtkBox *groups;
};

G_DEFINE_FINAL_TYPE(VolscopePluginList, volscope_plugin_list, ADW_TYPE_WINDOW)

static const char *const origin_titles[] = {
  [VOL_ORIGIN_SHIPPED] = N_("Installed with Volscope"),
  [VOL_ORIGIN_USER] = N_("Your Own"),
  [VOL_ORIGIN_PATH] = N_("From VOL_PLUGIN_PATH"),
};

static GtkWidget *new_row(const VolPlugin *plugin) {
  g_autofree char *file = g_filename_display_basename(plugin->path);
  g_autofree char *names = vol_plugin_dup_names(plugin);
  g_autofree char *title = g_markup_escape_text(file, -1);
  g_autofree char *subtitle = plugin->problem
                                ? g_markup_printf_escaped(_("Skipped: %s"), plugin->problem)
                                : g_markup_printf_escaped(_("Adds %s"), names);
  GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle, NULL);
  GtkWidget *icon = gtk_image_new_from_icon_name(plugin->problem ? "dialog-error-symbolic"
                                                                 : "object-select-symbolic");

  g_debug("plugin: %s: %s", plugin->path, subtitle);
  gtk_widget_add_css_class(icon, plugin->problem ? "error" : "success");
  adw_action_row_add_prefix(ADW_ACTION_ROW(row), icon);
  return row;
}

static GtkWidget *new_group(const char *folder, VolPluginOrigin origin) {
  g_autofree char *name = g_filename_display_name(folder);
  g_autofree char *place = g_markup_escape_text(name, -1);
  AdwPreferencesGroup *group = g_object_new(ADW_TYPE_PREFERENCES_GROUP, "title",
                                            _(origin_titles[origin]), "description", place, NULL);
  bool is_empty = true;

  for (int i = 0; vol_plugin_get(i); i++) {
    const VolPlugin *plugin = vol_plugin_get(i);
    g_autofree char *path = g_build_filename(folder, strrchr(plugin->path, '/'), NULL);

    if (!g_str_equal(path, plugin->path))
      continue;
    adw_preferences_group_add(group, new_row(plugin));
    is_empty = false;
  }
  if (is_empty)
    adw_preferences_group_add(group, g_object_new(ADW_TYPE_ACTION_ROW, "title",
                                                  _("No plugins in this folder"), "sensitive",
                                                  false, NULL));
  return GTK_WIDGET(group);
}

static void fill(VolscopePluginList *self) {
  g_auto(GStrv) folders = vol_plugins_list_folders();

  for (GtkWidget *old; (old = gtk_widget_get_first_child(GTK_WIDGET(self->groups)));)
    gtk_box_remove(self->groups, old);

  /* The last is on top: that is where a plugin is being worked on. */
  for (int i = 0; folders[i]; i++)
    gtk_box_prepend(self->groups, new_group(folders[i], MIN(i, VOL_ORIGIN_PATH)));
}

static void on_reload(VolscopePluginList *self) {
  volscope_plugin_watch_look(volscope_plugin_watch_get());
}

static void volscope_plugin_list_class_init(VolscopePluginListClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget,
                                              "/org/volscope/Volscope/dialogs/plugin-list.ui");
  gtk_widget_class_bind_template_child(widget, VolscopePluginList, groups);
  gtk_widget_class_bind_template_callback(widget, on_reload);
  gtk_widget_class_add_binding_action(widget, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void volscope_plugin_list_init(VolscopePluginList *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  fill(self);
  g_signal_connect_object(volscope_plugin_watch_get(), "changed", G_CALLBACK(fill), self,
                          G_CONNECT_SWAPPED);
}

static void show_list(VolscopeWindow *window) {
  gtk_window_present(g_object_new(VOLSCOPE_TYPE_PLUGIN_LIST, "transient-for", window, NULL));
}

static void warn_of_skipped(VolscopeWindow *window) {
  for (int i = 0; vol_plugin_get(i); i++) {
    const VolPlugin *plugin = vol_plugin_get(i);

    if (!plugin->problem)
      continue;

    g_autofree char *file = g_filename_display_basename(plugin->path);

    volscope_session_warn(volscope_window_get_session(window), _("Skipped the plugin %s: %s"), file,
                          plugin->problem);
  }
}

static void on_changed(VolscopePalette *palette) {
  VolscopeWindow *window = VOLSCOPE_WINDOW(gtk_widget_get_root(GTK_WIDGET(palette)));

  if (!window)
    return;
  volscope_palette_refresh(palette);
  volscope_session_note(volscope_window_get_session(window), _("Plugins reloaded"));
  warn_of_skipped(window);
  g_debug("plugins reloaded");
}

void volscope_plugin_list_install(VolscopeWindow *window, VolscopePalette *palette) {
  g_autoptr(GSimpleAction) action = g_simple_action_new("plugins", NULL);

  g_signal_connect_swapped(action, "activate", G_CALLBACK(show_list), window);
  g_action_map_add_action(G_ACTION_MAP(window), G_ACTION(action));
  g_signal_connect_object(volscope_plugin_watch_get(), "changed", G_CALLBACK(on_changed), palette,
                          G_CONNECT_SWAPPED);
  g_signal_connect(window, "map", G_CALLBACK(warn_of_skipped), NULL);
}
