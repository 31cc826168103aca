#include "recipe/document/revision.h"

#include "core/base.h"
#include "render/settings.h"

static void clear_entry(void *data) {
  VolEntry *entry = data;

  vol_node_unref(entry->node);
  g_strfreev(entry->settings);
}

VolRevision *vol_revision_new(char *title, const VolRevision *from) {
  VolRevision *revision = g_new(VolRevision, 1);

  revision->title = title;
  revision->settings = from ? g_strdupv(from->settings) : NULL;
  revision->entries = g_array_new(false, false, sizeof(VolEntry));
  g_array_set_clear_func(revision->entries, clear_entry);

  for (guint i = 0; from && i < from->entries->len; i++) {
    const VolEntry *entry = vol_revision_get_entry(from, i);

    vol_revision_add(revision, entry->id, entry->node)->settings = g_strdupv(entry->settings);
  }
  return revision;
}

void vol_revision_free(VolRevision *revision) {
  g_array_unref(revision->entries);
  g_free(revision->title);
  g_strfreev(revision->settings);
  g_free(revision);
}

VolEntry *vol_revision_add(VolRevision *revision, uint64_t id, VolNode *node) {
  VolEntry entry = {id, vol_node_ref(node)};

  g_array_append_val(revision->entries, entry);
  return vol_revision_get_entry(revision, revision->entries->len - 1);
}

VolEntry *vol_revision_find(const VolRevision *revision, uint64_t id) {
  for (guint i = 0; i < revision->entries->len; i++)
    if (vol_revision_get_entry(revision, i)->id == id)
      return vol_revision_get_entry(revision, i);
  return NULL;
}

GPtrArray *vol_revision_list_nodes(const VolRevision *revision) {
  g_autofree VolNode **nodes = g_new(VolNode *, revision->entries->len);

  for (guint i = 0; i < revision->entries->len; i++)
    nodes[i] = vol_revision_get_entry(revision, i)->node;
  return vol_node_list_history(nodes, revision->entries->len);
}

void vol_entry_take_settings(VolEntry *entry, const VolLayer *layer) {
  g_autoptr(GStrvBuilder) texts = g_strv_builder_new();

  for (const VolSetting *setting = vol_layer_settings; setting->param.name; setting++) {
    g_autofree char *text = vol_layer_dup_setting(layer, setting->param.name);

    g_strv_builder_add(texts, text);
  }
  g_strfreev(entry->settings);
  entry->settings = g_strv_builder_end(texts);
}

bool vol_entry_give_settings(const VolEntry *entry, VolLayer *layer, GError **error) {
  bool ok = true;

  for (int i = 0; entry->settings && entry->settings[i]; i++) {
    const char *name = vol_layer_settings[i].param.name;
    g_autofree char *present = vol_layer_dup_setting(layer, name);

    if (!g_str_equal(present, entry->settings[i]))
      ok = vol_layer_set(layer, name, entry->settings[i], ok ? error : NULL) && ok;
  }
  return ok;
}

static bool is_viewpoint(const VolSetting *setting) {
  static const char *const names[] = {
    "view",    "cursor",    "frame",       "convention", "zoom", "pan", "oblique",
    "azimuth", "elevation", "camera-zoom", "camera-pan", "eye",  NULL,
  };

  return g_strv_contains(names, setting->param.name);
}

void vol_revision_take_settings(VolRevision *revision, const VolScene *scene) {
  GPtrArray *texts = g_ptr_array_new_null_terminated(32, NULL, true);

  for (const VolSetting *setting = vol_scene_settings; setting->param.name; setting++)
    g_ptr_array_add(texts, is_viewpoint(setting)
                             ? g_strdup("")
                             : vol_scene_dup_setting(scene, setting->param.name));
  g_strfreev(revision->settings);
  revision->settings = (char **)g_ptr_array_free(texts, false);
}

void vol_revision_give_settings(const VolRevision *revision, VolScene *scene) {
  for (int i = 0; revision->settings[i]; i++)
    if (!is_viewpoint(&vol_scene_settings[i]))
      vol_scene_set(scene, vol_scene_settings[i].param.name, revision->settings[i], NULL);
}
