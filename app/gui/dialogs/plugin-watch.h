/* Watches the folders of plugins, and loads those that are new or rebuilt. It then sends "changed".
 */
#pragma once

#include <gtk/gtk.h>

#define VOLSCOPE_TYPE_PLUGIN_WATCH (volscope_plugin_watch_get_type())
G_DECLARE_FINAL_TYPE(VolscopePluginWatch, volscope_plugin_watch, VOLSCOPE, PLUGIN_WATCH, GObject)

/* The application's one watch. */
VolscopePluginWatch *volscope_plugin_watch_get(void);

/* Looks soon, as after a change. Network file systems do not tell of theirs. */
void volscope_plugin_watch_look(VolscopePluginWatch *self);
