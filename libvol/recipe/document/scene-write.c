#include "core/base.h"
#include "recipe/document/scene-file.h"
#include "render/settings.h"

#include <stdlib.h>

char *vol_scene_file_dup_folder(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  char resolved[PATH_MAX];

  return g_canonicalize_filename(realpath(folder, resolved) ?: folder, NULL);
}

static char *make_relative(const char *name, const void *folder) {
  if (!folder || !g_path_is_absolute(name))
    return g_strdup(name);

  g_autofree char *parent = vol_scene_file_dup_folder(name);
  g_autofree char *base = g_path_get_basename(name);
  g_auto(GStrv) from = g_strsplit((const char *)folder + 1, "/", -1);
  g_auto(GStrv) to = g_strsplit(parent + 1, "/", -1);
  GString *path = g_string_new(NULL);
  int shared = 0;

  while (from[shared] && to[shared] && g_str_equal(from[shared], to[shared]))
    shared++;
  for (int i = shared; from[i]; i++)
    g_string_append(path, "../");

  /* A bare name could be taken for a flag, a step's name or `then`. */
  if (path->len == 0)
    g_string_append(path, "./");
  for (int i = shared; to[i]; i++)
    g_string_append_printf(path, "%s/", to[i]);
  return g_string_free(g_string_append(path, base), false);
}

static void write_step(GKeyFile *file, const VolNode *node, const char *folder) {
  g_autofree char *group = g_strdup_printf("step %d", node->number);
  g_autoptr(GPtrArray) words = vol_step_spell(vol_node_get_step(node), make_relative, folder);
  g_autoptr(GString) line = g_string_new(NULL);

  for (guint i = 0; i < words->len; i++)
    vol_append_word(line, words->pdata[i]);
  if (node->source)
    g_key_file_set_string(file, group, "input", node->source->name);
  g_key_file_set_string(file, group, "run", line->str);
}

static void write_layer(GKeyFile *file, const VolDocument *document, guint index,
                        const char *folder) {
  const VolLayer *layer = vol_scene_get_layer(document->scene, index);
  g_autofree char *group = g_strdup_printf("layer %u", index + 1);

  g_key_file_set_string(file, group, "data", vol_document_get_node(document, layer)->name);
  for (const VolSetting *setting = vol_layer_settings; setting->param.name; setting++) {
    g_autofree char *text = vol_layer_dup_setting(layer, setting->param.name);
    g_autofree char *value =
      make_relative(text, setting->param.type == VOL_PARAM_PATH ? folder : NULL);

    if (vol_setting_suits(setting, layer))
      g_key_file_set_string(file, group, setting->param.name, value);
  }
}

char *vol_scene_file_format(const VolDocument *document, const char *folder, GError **error) {
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autoptr(GPtrArray) nodes = vol_revision_list_nodes(vol_document_get_present(document));

  g_key_file_set_integer(file, "volscene", "version", VOL_SCENE_VERSION);
  for (guint i = 0; i < nodes->len; i++)
    write_step(file, nodes->pdata[i], folder);
  for (guint i = 0; i < document->scene->layers->len; i++)
    write_layer(file, document, i, folder);
  for (const VolSetting *setting = vol_scene_settings; setting->param.name; setting++) {
    g_autofree char *text = vol_scene_dup_setting(document->scene, setting->param.name);

    g_key_file_set_string(file, "scene", setting->param.name, text);
  }

  g_autofree char *text = g_key_file_to_data(file, NULL, NULL);

  if (g_utf8_validate(text, -1, NULL))
    return g_steal_pointer(&text);
  vol_fail(error, VOL_ERROR_FAILED,
           _("A scene cannot refer to a file whose name is not UTF-8: rename the file"));
  return NULL;
}
