/* The window that lists plugins: what each adds, where it comes from, and why any was skipped. */
#pragma once

#include "forms/palette.h"
#include "window/window.h"

#define VOLSCOPE_TYPE_PLUGIN_LIST (volscope_plugin_list_get_type())
G_DECLARE_FINAL_TYPE(VolscopePluginList, volscope_plugin_list, VOLSCOPE, PLUGIN_LIST, AdwWindow)

/* Adds the action win.plugins, and keeps the window and its palette abreast of the plugins. */
void volscope_plugin_list_install(VolscopeWindow *window, VolscopePalette *palette);
