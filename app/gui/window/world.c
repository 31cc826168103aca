/* The actions that make, enter and save worlds. */
#include "window/private.h"

#include "core/base.h"
#include "core/text.h"
#include "widgets/chooser.h"
#include "widgets/wording.h"
#include "world/bar.h"
#include "world/new-dialog.h"

/* In the order of VolscopeGait. */
static const char *const gaits[] = {"orbit", "walk", "fly"};

static VolscopeExplorer *get_explorer(VolscopeWindow *self) {
  return volscope_views_get_explorer(self->views);
}

static VolLayer *find_world(VolscopeWindow *self) {
  return vol_scene_find_world(volscope_session_get_scene(self->session));
}

static void new_world(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_new_world_dialog_present(self);
}

static void generate_world(GSimpleAction *action, GVariant *value, void *self) {
  VolscopeWindow *window = volscope_window_find_empty(self);
  g_autofree const char **words = g_variant_get_strv(value, NULL);

  volscope_session_run(window->session, NULL, words, VOLSCOPE_NEW_LAYER);
  volscope_explorer_await_world(get_explorer(window));
}

static void change_gait(GSimpleAction *action, GVariant *name, void *self) {
  for (VolscopeGait gait = 0; gait < G_N_ELEMENTS(gaits); gait++)
    if (g_str_equal(gaits[gait], g_variant_get_string(name, NULL)))
      volscope_explorer_set_gait(get_explorer(self), gait);
}

static void walk(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_explorer_set_gait(get_explorer(self), VOLSCOPE_GAIT_WALK);
}

static void go_to_crosshair(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_explorer_go_to_cursor(get_explorer(self));
  volscope_views_focus_3d(VOLSCOPE_WINDOW(self)->views);
}

static void on_chosen(GtkWidget *window, const char *path) {
  VolscopeWindow *self = VOLSCOPE_WINDOW(window);
  g_autofree char *whole = volscope_window_complete_name(window, path, VOLSCOPE_WORLD_EXTENSION);

  if (whole && find_world(self)) {
    g_free(self->world_path);
    self->world_path = g_strdup(whole);
    self->world_layer = find_world(self)->id;
    volscope_session_save_data(self->session, find_world(self)->data, whole);
  }
}

/* The file that the layer was last saved to, or else the world that its steps start from. */
static const char *find_world_path(VolscopeWindow *self, const VolLayer *layer) {
  const VolNode *node = vol_document_get_node(volscope_session_get_document(self->session), layer);

  if (layer->id == self->world_layer)
    return self->world_path;
  while (g_str_equal(node->words[0], "world-edit") && node->source)
    node = node->source;

  const char *path = vol_node_get_path(node);

  return path && vol_has_extension(path, VOLSCOPE_WORLD_EXTENSION) ? path : NULL;
}

static void save_world(GSimpleAction *action, GVariant *unused, void *self) {
  const VolLayer *layer = find_world(self);
  const char *path = layer ? find_world_path(self, layer) : NULL;

  if (path)
    on_chosen(self, path);
  else if (layer)
    volscope_choose(self, VOLSCOPE_CHOOSE_SAVE, _("Save World"), 0,
                    "world" VOLSCOPE_WORLD_EXTENSION, on_chosen);
}

static void on_changed(VolscopeWindow *self) {
  g_simple_action_set_state(
    volscope_window_get_action(self, "gait"),
    g_variant_new_string(gaits[volscope_explorer_get_gait(get_explorer(self))]));
  g_simple_action_set_enabled(volscope_window_get_action(self, "walk"),
                              vol_scene_get_base(volscope_session_get_scene(self->session)) !=
                                NULL);
}

void volscope_window_add_world_actions(VolscopeWindow *self) {
  static const GActionEntry actions[] = {
    {"new-world", new_world},
    {"generate-world", generate_world, "as"},
    {"gait", NULL, "s", "'orbit'", change_gait},
    {"walk", walk},
    {"go-to-crosshair", go_to_crosshair},
    {"save-world", save_world},
  };

  g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
  volscope_window_bind_key(self, "g", "win.go-to-crosshair", NULL);
  gtk_box_append(self->bottom, volscope_world_bar_new(self->session, get_explorer(self)));
  g_signal_connect_object(self->session, "changed", G_CALLBACK(on_changed), self,
                          G_CONNECT_SWAPPED);
  on_changed(self);
}
