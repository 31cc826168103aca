#include "core/base.h"
#include "io/text-file.h"
#include "recipe/document/scene-file.h"
#include "render/settings.h"

#include <vol/call.h>
#include <vol/format.h>

enum { LONGEST_FILE = 1 << 24, LONGEST_STEP = 1 << 22, MOST_STEPS = 20000, MOST_LAYERS = 1000 };

typedef struct {
  GKeyFile *file;
  const char *folder;
  GPtrArray *nodes;
  VolJob *job;
} Reader;

static char *make_absolute(const char *name, const void *folder) {
  return name[0] == '@' || name[0] == '\0' ? g_strdup(name) : g_canonicalize_filename(name, folder);
}

static bool parse_file(GKeyFile *file, const char *path, VolJob *job, GError **error) {
  g_autofree char *text = vol_text_file_load(path, LONGEST_FILE, job, error);
  g_autoptr(GError) problem = NULL;

  if (!text)
    return false;
  if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, &problem))
    return vol_fail(error, VOL_ERROR_FORMAT, _("This is not a scene file: %s"), problem->message);

  int version = g_key_file_get_integer(file, "volscene", "version", NULL);

  if (version > VOL_SCENE_VERSION)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("A newer Volscope saved this scene, in version %d of the format; this one "
                      "reads up to version %d. Update Volscope to open it"),
                    version, VOL_SCENE_VERSION);
  if (version < 1)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("This is not a scene file: it has no [volscene] section with a version"));
  if (!g_key_file_has_group(file, "scene"))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut: it has no [scene] section"));
  return true;
}

static VolNode *find_node(const Reader *reader, const char *group, const char *key,
                          GError **error) {
  g_autofree char *name = g_key_file_get_string(reader->file, group, key, NULL);
  VolNode *node = name ? vol_node_find(reader->nodes, g_strstrip(name)) : NULL;

  if (!node)
    vol_fail(error, VOL_ERROR_FORMAT, _("'%s' must name an earlier step, as in %s=@1"), key, key);
  return node;
}

static bool check_files(const GPtrArray *names, guint stride, GError **error) {
  for (guint i = stride - 1; i < names->len; i += stride) {
    const char *name = names->pdata[i];

    if (name[0] != '@' && !g_file_test(name, G_FILE_TEST_EXISTS))
      return vol_fail(error, VOL_ERROR_IO,
                      _("The scene needs %s, which is missing. Put the file back, or correct its "
                        "path in the scene file, which is plain text"),
                      name);
  }
  return true;
}

/* Some operations name their own files, and need no -o to write them. */
static bool check_writes_nothing(const VolNode *node, GError **error) {
  g_auto(VolRecipeFiles) files = vol_recipe_list_files(node->recipe);

  return files.open_outputs->len == 0 ||
         vol_fail(error, VOL_ERROR_USAGE, _("%s writes files, and a step of a scene writes none"),
                  node->words[0]);
}

static GPtrArray *read_words(const Reader *reader, const char *group, GError **error) {
  g_autofree char *line = g_key_file_get_string(reader->file, group, "run", NULL);
  g_auto(GStrv) words = NULL;

  if (!line || strlen(line) > LONGEST_STEP || !g_shell_parse_argv(line, NULL, &words, NULL)) {
    vol_fail(error, VOL_ERROR_FORMAT, _("'run' must be a line of a recipe"));
    return NULL;
  }

  g_autoptr(VolNode) as_written =
    vol_node_new(G_MAXINT, NULL, (const char *const *)words, reader->nodes, error);

  return as_written ? vol_step_spell(vol_node_get_step(as_written), make_absolute, reader->folder)
                    : NULL;
}

static bool read_step(const Reader *reader, const char *group, GError **error) {
  guint count = reader->nodes->len;
  int least = count > 0 ? ((VolNode *)reader->nodes->pdata[count - 1])->number + 1 : 1;
  VolNode *source = NULL;
  gint64 number;

  if (count == MOST_STEPS)
    return vol_fail(error, VOL_ERROR_FORMAT, _("A scene has at most %d steps"), MOST_STEPS);
  if (!g_ascii_string_to_signed(group + strlen("step "), 10, least, G_MAXINT / 2, &number, NULL))
    return vol_fail(error, VOL_ERROR_FORMAT, _("Steps must have rising numbers"));
  if (g_key_file_has_key(reader->file, group, "input", NULL) &&
      !(source = find_node(reader, group, "input", error)))
    return false;

  g_autoptr(GPtrArray) words = read_words(reader, group, error);
  VolNode *node = words ? vol_node_new((int)number, source, (const char *const *)words->pdata,
                                       reader->nodes, error)
                        : NULL;

  if (!node)
    return false;
  g_ptr_array_add(reader->nodes, node);
  return check_writes_nothing(node, error) &&
         check_files(vol_node_get_step(node)->inputs, 1, error) &&
         check_files(vol_node_get_step(node)->named_inputs, 2, error);
}

static void warn_of_unknown_keys(const Reader *reader, const char *group,
                                 const VolSetting *settings) {
  g_auto(GStrv) keys = g_key_file_get_keys(reader->file, group, NULL, NULL);

  for (char **key = keys; *key; key++)
    if (!vol_setting_find(settings, *key) && !g_str_equal(*key, "data"))
      vol_job_warn(reader->job, _("[%s]: there is no setting '%s'"), group, *key);
}

/* Of `layer`, or of `scene` if that is NULL. */
static bool read_settings(const Reader *reader, const char *group, VolScene *scene, VolLayer *layer,
                          GError **error) {
  const VolSetting *settings = layer ? vol_layer_settings : vol_scene_settings;

  warn_of_unknown_keys(reader, group, settings);
  for (const VolSetting *setting = settings; setting->param.name; setting++) {
    const char *name = setting->param.name;
    g_autofree char *text = g_key_file_get_string(reader->file, group, name, NULL);

    if (!text)
      continue;

    g_autofree char *value =
      setting->param.type == VOL_PARAM_PATH ? make_absolute(text, reader->folder) : g_strdup(text);

    if (!(layer ? vol_layer_set(layer, name, value, error)
                : vol_scene_set(scene, name, value, error)))
      return false;
  }
  return true;
}

static bool read_layer(const Reader *reader, const char *group, VolDocument *document,
                       GError **error) {
  VolNode *node = find_node(reader, group, "data", error);

  if (!node || !vol_node_evaluate(node, NULL, reader->job, error))
    return false;
  if (!node->result || !(vol_data_get_kind(node->result) & VOL_LAYER_KINDS))
    return vol_fail(error, VOL_ERROR_FORMAT, _("A layer must be a volume, a mesh or points"));

  VolLayer *layer = vol_layer_new(node->result, reader->job, error);

  if (!layer)
    return false;
  vol_scene_add(document->scene, layer);
  if (!read_settings(reader, group, NULL, layer, error))
    return false;
  vol_entry_take_settings(vol_revision_add(vol_document_get_present(document), layer->id, node),
                          layer);
  return true;
}

static bool blame(const char *group, GError **error) {
  if (error && !g_error_matches(*error, VOL_ERROR, VOL_ERROR_CANCELLED))
    g_prefix_error(error, "[%s]: ", group);
  return false;
}

/* All steps are checked before any runs. */
static bool read_groups(const Reader *reader, VolDocument *document, GError **error) {
  g_auto(GStrv) groups = g_key_file_get_groups(reader->file, NULL);
  int layers = 0;

  for (char **group = groups; *group; group++)
    if (g_str_has_prefix(*group, "layer ") && ++layers > MOST_LAYERS)
      return vol_fail(error, VOL_ERROR_FORMAT, _("A scene has at most %d layers"), MOST_LAYERS);
  for (char **group = groups; *group; group++)
    if (g_str_has_prefix(*group, "step ") && !read_step(reader, *group, error))
      return blame(*group, error);
  for (char **group = groups; *group; group++)
    if (g_str_has_prefix(*group, "layer ") && !read_layer(reader, *group, document, error))
      return blame(*group, error);

  if (reader->nodes->len > 0)
    document->last_number = ((VolNode *)reader->nodes->pdata[reader->nodes->len - 1])->number;
  if (!read_settings(reader, "scene", document->scene, NULL, error))
    return blame("scene", error);
  vol_revision_take_settings(vol_document_get_present(document), document->scene);
  return true;
}

VolDocument *vol_scene_file_load(const char *path, VolJob *job, GError **error) {
  static _Thread_local bool is_loading;

  if (is_loading) {
    vol_fail(error, VOL_ERROR_FORMAT, _("A scene cannot be a part of another"));
    return NULL;
  }

  g_autoptr(VolDocument) document = vol_document_new();
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autofree char *folder = vol_scene_file_dup_folder(path);
  g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(vol_node_unref);
  Reader reader = {file, folder, nodes, job};

  is_loading = true;
  bool ok = parse_file(file, path, job, error) && read_groups(&reader, document, error);
  is_loading = false;

  document->path = g_canonicalize_filename(path, NULL);
  return ok ? g_steal_pointer(&document) : NULL;
}

static VolMatch probe(const VolProbe *file, const VolCall *call) {
  if (!file->is_gzip && strstr((const char *)file->head, "[volscene]"))
    return VOL_MATCH_LIKELY;
  return vol_has_extension(file->path, VOL_SCENE_EXTENSION) ? VOL_MATCH_NAME : VOL_MATCH_NO;
}

static void *read_scene(const char *path, VolCall *call, GError **error) {
  g_autoptr(VolDocument) document = vol_scene_file_load(path, vol_call_get_job(call), error);

  return document ? vol_ref(document->scene) : NULL;
}

const VolFormat vol_format_volscene = {
  .name = "volscene",
  .summary = N_("A scene that the app has saved"),
  .extensions = VOL_SCENE_EXTENSION,
  .kinds = VOL_KIND_SCENE,
  .probe = probe,
  .read = read_scene,
};
