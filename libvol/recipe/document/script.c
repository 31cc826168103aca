#include "recipe/document/script.h"

#include "core/base.h"
#include "core/file.h"
#include "core/text.h"
#include "io/history.h"
#include "recipe/variables.h"

typedef struct {
  GPtrArray *known;  /* in order of number */
  GPtrArray *nodes;  /* the same, in the order that they run */
  VolNode *root;     /* the file that the history starts from; or NULL */
  GPtrArray *steps;  /* each an array of words */
  GHashTable *saved; /* the nodes whose results a later step reads from a file */
} Script;

static void clear_script(Script *script) {
  g_ptr_array_unref(script->known);
  g_ptr_array_unref(script->nodes);
  g_ptr_array_unref(script->steps);
  g_hash_table_unref(script->saved);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Script, clear_script)

/* Other files than the root are read where they are needed, unless they need reading options. */
static bool is_plain_file(const Script *script, const VolNode *node) {
  return node != script->root && vol_node_get_path(node) &&
         vol_node_get_step(node)->file_options->len == 0;
}

static char *name_file(const char *name, const void *data) {
  const Script *script = data;
  const VolNode *node = vol_node_find(script->known, name);

  if (!node)
    return g_strdup(name);
  if (is_plain_file(script, node))
    return g_strdup(vol_node_get_path(node));

  bool is_volume = node->result ? vol_data_get_kind(node->result) == VOL_KIND_VOLUME
                                : vol_node_get_step(node)->op->outputs[0].kinds & VOL_KIND_VOLUME;

  return g_strdup_printf("step-%d.%s", node->number, is_volume ? "h5" : "ply");
}

static void add_read(Script *script, char *path) {
  GPtrArray *words = g_ptr_array_new_null_terminated(2, g_free, true);

  g_ptr_array_add(words, g_strdup("read"));
  g_ptr_array_add(words, path);
  g_ptr_array_add(script->steps, words);
}

static void add_step(Script *script, const VolNode *node, const VolNode *previous) {
  const VolStep *step = vol_node_get_step(node);
  GPtrArray *words = vol_step_spell(step, name_file, script);

  if (node->source && node->source != previous)
    add_read(script, name_file(node->source->name, script));
  else if (!node->source && previous && step->inputs->len > 0 && !vol_node_get_path(node))
    add_read(script, g_ptr_array_steal_index(words, 1));

  if (g_hash_table_contains(script->saved, node)) {
    g_ptr_array_add(words, g_strdup("-o"));
    g_ptr_array_add(words, name_file(node->name, script));
  }
  g_ptr_array_add(script->steps, words);
}

static void find_saved(Script *script) {
  const VolNode *previous = NULL;

  for (guint i = 0; i < script->nodes->len; i++) {
    const VolNode *node = script->nodes->pdata[i];

    if (is_plain_file(script, node))
      continue;
    if (node->source && node->source != previous)
      g_hash_table_add(script->saved, node->source);
    for (guint n = 0; n < node->others->len; n++)
      g_hash_table_add(script->saved, node->others->pdata[n]);
    previous = node;
  }
}

static Script make_script(VolNode *last) {
  Script script = {
    .known = vol_node_list_history(&last, 1),
    .nodes = g_ptr_array_new(),
    .root = last,
    .steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
    .saved = g_hash_table_new(NULL, NULL),
  };
  const VolNode *previous = NULL;

  while (script.root->source)
    script.root = script.root->source;
  if (vol_node_get_path(script.root))
    g_ptr_array_add(script.nodes, script.root);
  else
    script.root = NULL;
  for (guint i = 0; i < script.known->len; i++)
    if (script.known->pdata[i] != script.root)
      g_ptr_array_add(script.nodes, script.known->pdata[i]);

  find_saved(&script);
  for (guint i = 0; i < script.nodes->len; i++)
    if (!is_plain_file(&script, script.nodes->pdata[i])) {
      add_step(&script, script.nodes->pdata[i], previous);
      previous = script.nodes->pdata[i];
    }
  return script;
}

/* `read FILE then smooth` is `smooth FILE`. The root's path is then the second word of all. */
static void fold_first_step(Script *script) {
  GPtrArray *first = script->steps->pdata[0];

  if (!script->root || first->len != 2 || script->steps->len < 2)
    return;
  g_ptr_array_insert(script->steps->pdata[1], 1, g_strdup(first->pdata[1]));
  g_ptr_array_remove_index(script->steps, 0);
}

static void append_words(GString *text, const GPtrArray *words) {
  for (guint i = 0; i < words->len; i++)
    vol_append_word(text, words->pdata[i]);
}

char *vol_script_make_command(VolNode *node, const char *output) {
  g_auto(Script) script = make_script(node);
  GString *text = g_string_new(NULL);

  fold_first_step(&script);
  for (guint i = 0; i < script.steps->len; i++) {
    vol_append_word(text, i == 0 ? "vol" : "then");
    append_words(text, script.steps->pdata[i]);
  }
  vol_append_word(text, "-o");
  vol_append_word(text, output);
  return g_string_free(text, false);
}

static bool append_line(GString *text, const char *start, const GPtrArray *words, GError **error) {
  size_t length = text->len;

  g_string_append(text, start);
  append_words(text, words);
  if (strchr(text->str + length, '\n') || !g_utf8_validate(text->str + length, -1, NULL))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("A recipe cannot hold a name that has a line break or is not UTF-8"));
  g_string_append_c(text, '\n');
  return true;
}

/* The first input is left out of the steps. If `tells_input`, a comment names it. */
static bool append_recipe(GString *text, VolNode *node, bool tells_input, GError **error) {
  g_auto(Script) script = make_script(node);
  g_autoptr(GPtrArray) input = g_ptr_array_new_with_free_func(g_free);

  fold_first_step(&script);
  if (script.root)
    g_ptr_array_add(input, g_ptr_array_steal_index(script.steps->pdata[0], 1));
  if (tells_input && !append_line(text, "# vol run RECIPE -o OUTPUT", input, error))
    return false;
  for (guint i = 0; i < script.steps->len; i++)
    if (!append_line(text, "", script.steps->pdata[i], error))
      return false;
  return true;
}

bool vol_script_save_recipe(VolNode *node, const char *path, VolJob *job, GError **error) {
  g_autoptr(GString) text = g_string_new("# Volscope " VOL_VERSION "\n");

  g_string_append_printf(text, "version %d\n", VOL_RECIPE_VERSION);
  return (append_recipe(text, node, true, error) || vol_file_blame(path, error)) &&
         vol_save_bytes(text->str, text->len, path, job, error);
}

bool vol_script_save_result(VolNode *node, void *data, const char *path, VolJob *job,
                            GError **error) {
  g_autoptr(GString) steps = g_string_new(NULL);

  if (node && strstr(vol_data_get_history(data), "(unsaved)") &&
      append_recipe(steps, node, false, NULL))
    return vol_save_with_steps(data, steps->str, path, NULL, job, error);
  return vol_save(data, path, NULL, job, error);
}
