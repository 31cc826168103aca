/* The tool bar. */
#include "window/private.h"

#include "core/base.h"

typedef struct {
  VolscopeTool *tool;
  GtkWidget *options;
} Entry;

static void choose_tool(GSimpleAction *action, GVariant *name, void *data) {
  VolscopeWindow *self = data;
  const Entry *entry = g_hash_table_lookup(self->tools, g_variant_get_string(name, NULL));
  GtkWidget *row = GTK_WIDGET(self->tool_options);

  if (!entry)
    return;
  g_simple_action_set_state(action, name);
  volscope_views_set_tool(self->views, entry->tool);

  for (GtkWidget *child = gtk_widget_get_first_child(row); child;
       child = gtk_widget_get_next_sibling(child))
    gtk_widget_set_visible(child, child == entry->options);
  gtk_widget_set_visible(row, entry->options != NULL);
  g_debug("tool: %s", g_variant_get_string(name, NULL));
}

static void escape(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;
  g_autoptr(GVariant) name = g_action_group_get_action_state(data, "tool");

  g_action_group_change_action_state(data, "tool", name);
  volscope_banner_hide(self->banner);
  volscope_views_focus(self->views);
}

void volscope_window_add_tool(VolscopeWindow *self, VolscopeTool *tool,
                              const VolscopeToolInfo *info) {
  GtkWidget *button = gtk_toggle_button_new();
  g_autofree char *key = g_ascii_strup(info->key, -1);
  g_autofree char *tip = g_strdup_printf("%s (%s)", info->label, key);
  Entry entry = {tool, info->options};

  g_hash_table_insert(self->tools, g_strdup(info->name), g_memdup2(&entry, sizeof entry));
  if (tool)
    volscope_views_add_tool(self->views, tool);
  if (info->options && !gtk_widget_get_parent(info->options))
    gtk_box_append(self->tool_options, info->options);

  gtk_button_set_icon_name(GTK_BUTTON(button), info->icon);
  gtk_widget_set_tooltip_text(button, tip);
  gtk_widget_set_focus_on_click(button, false);
  gtk_accessible_update_property(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_PROPERTY_LABEL, info->label,
                                 -1);
  gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "win.tool");
  gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "s", info->name);
  gtk_box_append(self->tool_bar, button);
  volscope_window_bind_key(self, info->key, "win.tool", info->name);
}

void volscope_window_init_tools(VolscopeWindow *self) {
  static const GActionEntry actions[] = {
    {"tool", NULL, "s", "'crosshair'", choose_tool},
    {"escape", escape},
  };

  self->tools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
  volscope_window_bind_key(self, "Escape", "win.escape", NULL);
  volscope_window_add_tool(
    self, NULL,
    &(VolscopeToolInfo){"crosshair", _("Crosshair"), "volscope-crosshair-symbolic", "c"});
}
