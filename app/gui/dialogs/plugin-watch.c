#include "dialogs/plugin-watch.h"

#include "op/plugins.h"
#include "window/window.h"

enum { QUIET_TIME = 300 }; /* milliseconds without a change, for a linker to finish */

struct _VolscopePluginWatch {
  GObject parent;
  GPtrArray *monitors;
  guint timer;
};

G_DEFINE_FINAL_TYPE(VolscopePluginWatch, volscope_plugin_watch, G_TYPE_OBJECT)

static bool is_any_busy(void) {
  GtkApplication *application = GTK_APPLICATION(g_application_get_default());

  for (GList *link = gtk_application_get_windows(application); link; link = link->next)
    if (VOLSCOPE_IS_WINDOW(link->data) &&
        volscope_session_is_busy(volscope_window_get_session(link->data)))
      return true;
  return false;
}

/* Work in progress is left to finish with the plugins that it began with. */
static gboolean reload(void *data) {
  VolscopePluginWatch *self = data;

  if (is_any_busy())
    return G_SOURCE_CONTINUE;

  self->timer = 0;
  if (vol_plugins_load())
    g_signal_emit_by_name(self, "changed");
  return G_SOURCE_REMOVE;
}

void volscope_plugin_watch_look(VolscopePluginWatch *self) {
  g_clear_handle_id(&self->timer, g_source_remove);
  self->timer = g_timeout_add(QUIET_TIME, reload, self);
}

static void watch_folder(VolscopePluginWatch *self, const char *path) {
  g_autoptr(GFile) folder = g_file_new_for_path(path);
  GFileMonitor *monitor = g_file_monitor_directory(folder, G_FILE_MONITOR_NONE, NULL, NULL);

  if (!monitor)
    return;
  g_signal_connect_swapped(monitor, "changed", G_CALLBACK(volscope_plugin_watch_look), self);
  g_ptr_array_add(self->monitors, monitor);
}

static void volscope_plugin_watch_class_init(VolscopePluginWatchClass *class) {
  g_signal_new("changed", VOLSCOPE_TYPE_PLUGIN_WATCH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
}

static void volscope_plugin_watch_init(VolscopePluginWatch *self) {
  g_auto(GStrv) folders = vol_plugins_list_folders();

  /* GIO would poll for a folder that is missing. */
  g_mkdir_with_parents(folders[VOL_ORIGIN_USER], 0700);
  self->monitors = g_ptr_array_new();
  for (char **folder = folders; *folder; folder++)
    watch_folder(self, *folder);
}

VolscopePluginWatch *volscope_plugin_watch_get(void) {
  static VolscopePluginWatch *watch;

  if (!watch)
    watch = g_object_new(VOLSCOPE_TYPE_PLUGIN_WATCH, NULL);
  return watch;
}
