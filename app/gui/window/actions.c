/* The actions on views, layers and the history. */
#include "window/private.h"

#include "core/base.h"
#include "recipe/document/script.h"
#include "render/settings.h"
#include "widgets/wording.h"

static VolScene *get_scene(VolscopeWindow *self) {
  return volscope_session_get_scene(self->session);
}

static void undo(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_session_travel(volscope_window_get_session(self), -1);
}

static void redo(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_session_travel(volscope_window_get_session(self), 1);
}

static void cancel(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_session_cancel(volscope_window_get_session(self));
}

/* For the actions that are named after settings of the scene. */
static void change_setting(GSimpleAction *action, GVariant *value, void *data) {
  VolscopeWindow *self = data;

  vol_scene_set(get_scene(self), g_action_get_name(G_ACTION(action)),
                g_variant_get_string(value, NULL), NULL);
  volscope_session_notify(self->session, VOLSCOPE_CHANGE_SCENE);
}

static void reset(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;

  vol_scene_reset_cameras(get_scene(self));
  volscope_session_notify(self->session, VOLSCOPE_CHANGE_CAMERA);
}

static void show_page(GSimpleAction *action, GVariant *name, void *data) {
  VolscopeWindow *self = data;

  gtk_widget_set_visible(self->sidebar, true);
  adw_view_stack_set_visible_child_name(self->pages, g_variant_get_string(name, NULL));

  GtkWidget *page = adw_view_stack_get_visible_child(self->pages);

  if (!gtk_widget_grab_focus(page))
    gtk_widget_child_focus(page, GTK_DIR_TAB_FORWARD);
}

static void go_to(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;

  gtk_widget_grab_focus(adw_bin_get_child(self->status_bin));
}

static guint find_selected(VolscopeWindow *self) {
  guint position = 0;

  g_ptr_array_find(get_scene(self)->layers, volscope_session_get_selected(self->session),
                   &position);
  return position;
}

static void move_layer(VolscopeWindow *self, int by) {
  volscope_session_move(self->session, volscope_session_get_selected(self->session),
                        find_selected(self) + by);
}

static void raise_layer(GSimpleAction *action, GVariant *unused, void *self) {
  move_layer(self, 1);
}

static void lower_layer(GSimpleAction *action, GVariant *unused, void *self) {
  move_layer(self, -1);
}

static void select_layer(GSimpleAction *action, GVariant *direction, void *data) {
  VolscopeWindow *self = data;
  bool is_up = g_str_equal(g_variant_get_string(direction, NULL), "above");
  guint position = find_selected(self) + (is_up ? 1 : -1);

  if (position < get_scene(self)->layers->len)
    volscope_session_select(self->session, vol_scene_get_layer(get_scene(self), position));
}

static void remove_layer(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;

  volscope_session_remove(self->session, volscope_session_get_selected(self->session));
}

static void toggle_layer(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;
  VolLayer *layer = volscope_session_get_selected(self->session);

  layer->visible = !layer->visible;
  volscope_session_notify(self->session, VOLSCOPE_CHANGE_STYLE);
}

static void copy_command(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;
  const VolLayer *layer = volscope_session_get_selected(self->session);
  VolNode *node = vol_document_get_node(volscope_session_get_document(self->session), layer);
  g_autofree char *output = g_strconcat("result", volscope_suggest_extension(layer->data), NULL);
  g_autofree char *command = vol_script_make_command(node, output);

  g_debug("copied: %s", command);
  gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self)), command);
  volscope_session_note(self->session, _("Copied the command"));
}

static void show_shortcuts(GSimpleAction *action, GVariant *unused, void *self) {
  g_autoptr(GtkBuilder) builder =
    gtk_builder_new_from_resource("/org/volscope/Volscope/window/shortcuts.ui");
  GtkWindow *window = GTK_WINDOW(gtk_builder_get_object(builder, "shortcuts"));

  gtk_window_set_transient_for(window, self);
  gtk_window_present(window);
}

GSimpleAction *volscope_window_get_action(VolscopeWindow *self, const char *name) {
  return G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), name));
}

static void enable(VolscopeWindow *self, const char *name, bool is_enabled) {
  g_simple_action_set_enabled(volscope_window_get_action(self, name), is_enabled);
}

/* The menu has one layout for all the views that are 3D. */
static void show_setting(VolscopeWindow *self, const char *name) {
  g_autofree char *value = vol_scene_dup_setting(get_scene(self), name);
  bool is_3d = g_str_equal(name, "view") && vol_view_is_3d(get_scene(self)->view);

  g_simple_action_set_state(volscope_window_get_action(self, name),
                            g_variant_new_string(is_3d ? "volume" : value));
}

void volscope_window_update_actions(VolscopeWindow *self) {
  static const char *const need_layers[] = {
    "save",        "save-as", "save-and-close", "export-layer", "export-figure",
    "save-recipe", "go-to",   "copy-command",   "remove-layer", "toggle-layer",
    "view",        "mode",    "reset",
  };
  const VolDocument *document = volscope_session_get_document(self->session);
  const VolScene *scene = document->scene;

  for (size_t i = 0; i < G_N_ELEMENTS(need_layers); i++)
    enable(self, need_layers[i], scene->layers->len > 0);
  enable(self, "undo", document->position > 0);
  enable(self, "redo", document->position + 1 < document->revisions->len);
  enable(self, "raise-layer", find_selected(self) + 1 < scene->layers->len);
  enable(self, "lower-layer", find_selected(self) > 0);

  show_setting(self, "view");
  show_setting(self, "mode");
  show_setting(self, "convention");
}

void volscope_window_bind_key(VolscopeWindow *self, const char *key, const char *action,
                              const char *target) {
  GtkShortcut *shortcut =
    gtk_shortcut_new(gtk_shortcut_trigger_parse_string(key), gtk_named_action_new(action));

  if (target)
    gtk_shortcut_set_arguments(shortcut, g_variant_new_string(target));
  gtk_shortcut_controller_add_shortcut(self->keys, shortcut);
}

void volscope_window_add_actions(VolscopeWindow *self) {
  static const GActionEntry actions[] = {
    {"undo", undo},
    {"redo", redo},
    {"cancel", cancel},
    {"view", NULL, "s", "''", change_setting},
    {"mode", NULL, "s", "''", change_setting},
    {"convention", NULL, "s", "''", change_setting},
    {"reset", reset},
    {"page", show_page, "s"},
    {"go-to", go_to},
    {"raise-layer", raise_layer},
    {"lower-layer", lower_layer},
    {"select-layer", select_layer, "s"},
    {"remove-layer", remove_layer},
    {"toggle-layer", toggle_layer},
    {"copy-command", copy_command},
    {"shortcuts", show_shortcuts},
  };
  g_autoptr(GPropertyAction) sidebar = g_property_action_new("sidebar", self->sidebar, "visible");

  g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
  g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(sidebar));

  self->keys = GTK_SHORTCUT_CONTROLLER(gtk_shortcut_controller_new());
  gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(self->keys));
  volscope_window_bind_key(self, "r", "win.reset", NULL);
  volscope_window_bind_key(self, "v", "win.toggle-layer", NULL);
  volscope_window_bind_key(self, "<Control>Delete", "win.remove-layer", NULL);
}
