/* The tool bar. */
#include "window/private.h"

#include "core/base.h"
#include "tools/brush.h"
#include "tools/easel-row.h"
#include "tools/gauge.h"
#include "widgets/widget.h"

typedef struct {
  VolscopeTool *tool;
  GtkWidget *options;
} Entry;

typedef struct {
  const char *name; /* the target of the action win.tool */
  const char *label;
  const char *icon;
  const char *key;
} Info;

static const Info crosshair = {"crosshair", N_("Crosshair"), "volscope-crosshair-symbolic", "c"};

/* In the order of VolscopeGaugeKind, and of VolscopeTouch. */
static const Info gauges[] = {
  {"ruler", N_("Ruler"), "volscope-ruler-symbolic", "m"},
  {"angle", N_("Angle"), "volscope-angle-symbolic", "a"},
  {"profile", N_("Line Profile"), "volscope-profile-symbolic", "l"},
  {"region", N_("Region Statistics"), "volscope-region-symbolic", "s"},
};

static const Info brushes[] = {
  {"brush", N_("Brush"), "volscope-brush-symbolic", "b"},
  {"eraser", N_("Eraser"), "volscope-eraser-symbolic", "e"},
  {"fill", N_("Flood Fill"), "volscope-fill-symbolic", "f"},
};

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

/* Takes the tool. Its options are shown above the views while it is chosen. */
static void add_tool(VolscopeWindow *self, const Info *info, VolscopeTool *tool,
                     GtkWidget *options) {
  GtkWidget *button = gtk_toggle_button_new();
  g_autofree char *key = g_ascii_strup(info->key, -1);
  g_autofree char *tip = g_strdup_printf("%s (%s)", _(info->label), key);
  Entry entry = {tool, options};

  g_hash_table_insert(self->tools, g_strdup(info->name), g_memdup2(&entry, sizeof entry));
  if (tool)
    volscope_views_add_tool(self->views, tool);
  if (options)
    gtk_box_append(self->tool_options, options);

  gtk_button_set_icon_name(GTK_BUTTON(button), info->icon);
  gtk_widget_set_tooltip_text(button, tip);
  gtk_widget_set_focus_on_click(button, false);
  volscope_set_accessible_label(button, _(info->label));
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
  g_autoptr(VolscopeEasel) easel = volscope_easel_new(self->session);

  self->tools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
  volscope_window_bind_key(self, "Escape", "win.escape", NULL);

  add_tool(self, &crosshair, NULL, NULL);
  for (VolscopeGaugeKind kind = 0; kind < G_N_ELEMENTS(gauges); kind++) {
    GtkWidget *options;
    VolscopeTool *gauge = volscope_gauge_new(self->session, kind, &options);

    add_tool(self, &gauges[kind], gauge, options);
  }
  for (VolscopeTouch touch = 0; touch < G_N_ELEMENTS(brushes); touch++)
    add_tool(self, &brushes[touch], volscope_brush_new(easel, touch),
             volscope_easel_row_new(easel, touch));
}
