#include "recipe/document/node.h"

#include "core/base.h"
#include "op/call.h"

VolNode *vol_node_ref(VolNode *node) {
  return node ? g_atomic_rc_box_acquire(node) : NULL;
}

static void clear_node(void *data) {
  VolNode *node = data;

  g_strfreev(node->words);
  vol_recipe_free(node->recipe);
  vol_node_unref(node->source);
  g_ptr_array_unref(node->others);
  vol_unref(node->result);
  vol_unref(node->fitted);
}

void vol_node_unref(void *node) {
  if (node)
    g_atomic_rc_box_release_full(node, clear_node);
}

static int compare_numbers(const void *a, const void *b) {
  return (*(VolNode *const *)a)->number - (*(VolNode *const *)b)->number;
}

VolNode *vol_node_find(const GPtrArray *nodes, const char *name) {
  guint64 number;

  if (nodes->len == 0 || name[0] != '@' ||
      !g_ascii_string_to_unsigned(name + 1, 10, 0, G_MAXINT, &number, NULL))
    return NULL;

  VolNode *key = &(VolNode){.number = (int)number};
  VolNode **found = bsearch(&key, nodes->pdata, nodes->len, sizeof key, compare_numbers);

  return found && g_str_equal((*found)->name, name) ? *found : NULL;
}

/* Takes every `stride`th name, ending with the last. */
static bool link_inputs(VolNode *node, const GPtrArray *names, guint stride, const GPtrArray *known,
                        GError **error) {
  for (guint i = stride - 1; i < names->len; i += stride) {
    const char *name = names->pdata[i];

    if (name[0] != '@')
      continue;

    VolNode *other = vol_node_find(known, name);

    if (!other || other->number >= node->number)
      return vol_fail(error, VOL_ERROR_USAGE,
                      _("A step can use only the results of earlier steps, and %s is not one"),
                      name);
    g_ptr_array_add(node->others, vol_node_ref(other));
  }
  return true;
}

VolNode *vol_node_new(int number, VolNode *source, const char *const *words, const GPtrArray *known,
                      GError **error) {
  g_autoptr(VolNode) node = g_atomic_rc_box_new0(VolNode);

  node->number = number;
  g_snprintf(node->name, sizeof node->name, "@%d", number);
  node->words = g_strdupv((char **)words);
  node->recipe = vol_recipe_new();
  node->source = vol_node_ref(source);
  node->others = g_ptr_array_new_with_free_func(vol_node_unref);
  if (!vol_recipe_add_words(node->recipe, words, NULL, error))
    return NULL;

  const VolStep *step = vol_node_get_step(node);

  if (node->recipe->steps->len > 1 || step->outputs->len > 0) {
    vol_fail(error, VOL_ERROR_USAGE, _("A step of a history is one operation, and writes no file"));
    return NULL;
  }

  g_autoptr(VolCall) call = vol_step_make_call(step, error);
  bool ok = call && link_inputs(node, step->inputs, 1, known, error) &&
            link_inputs(node, step->named_inputs, 2, known, error);

  return ok ? g_steal_pointer(&node) : NULL;
}

const char *vol_node_get_path(const VolNode *node) {
  const VolStep *step = vol_node_get_step(node);
  bool reads = vol_step_is_read(step) && step->inputs->len == 1;

  return reads && !node->source && node->others->len == 0 ? step->inputs->pdata[0] : NULL;
}

char *vol_node_dup_title(const VolNode *node) {
  if (vol_node_get_path(node)) {
    g_autofree char *name = g_filename_display_basename(vol_node_get_path(node));

    return g_strdup_printf(_("Open %s"), name);
  }

  char *title = g_strdelimit(g_strdup(vol_node_get_step(node)->op->name), "-", ' ');

  title[0] = g_ascii_toupper(title[0]);
  return title;
}

static void visit(GPtrArray *list, GHashTable *seen, VolNode *node) {
  if (node && g_hash_table_add(seen, node))
    g_ptr_array_add(list, vol_node_ref(node));
}

static GPtrArray *list_history(VolNode *const *nodes, guint count, bool stop_at_results) {
  GPtrArray *list = g_ptr_array_new_with_free_func(vol_node_unref);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

  for (guint i = 0; i < count; i++)
    visit(list, seen, nodes[i]);
  for (guint i = 0; i < list->len; i++) {
    const VolNode *node = list->pdata[i];

    if (stop_at_results && node->result)
      continue;
    visit(list, seen, node->source);
    for (guint n = 0; n < node->others->len; n++)
      visit(list, seen, node->others->pdata[n]);
  }
  g_ptr_array_sort(list, compare_numbers);
  return list;
}

GPtrArray *vol_node_list_history(VolNode *const *nodes, guint count) {
  return list_history(nodes, count, false);
}

static VolCall *run(VolNode *node, VolJob *job, GError **error) {
  g_autoptr(GHashTable) held = g_hash_table_new(g_str_hash, g_str_equal);
  VolRecipe recipe = {.steps = node->recipe->steps, .held = held, .shows_outputs = true};

  for (guint i = 0; i < node->others->len; i++) {
    VolNode *other = node->others->pdata[i];

    g_hash_table_insert(held, other->name, other->result);
  }

  VolCall *call =
    vol_recipe_run(&recipe, node->source ? node->source->result : NULL, NULL, NULL, job, error);

  if (call)
    node->result = vol_ref(vol_call_get_output(call, NULL));
  if (call && !node->fitted && node->source && vol_port_find(call->op->outputs, "fitted") &&
      vol_port_find(call->op->outputs, "fitted")->kinds == VOL_KIND_VOLUME)
    node->fitted = vol_ref(vol_call_get_output(call, "fitted"));
  return call;
}

bool vol_node_evaluate(VolNode *node, VolCall **call, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) needed = list_history(&node, 1, true);

  for (guint i = 0; i < needed->len; i++) {
    VolNode *next = needed->pdata[i];

    if (next->result)
      continue;

    g_autoptr(VolCall) finished = run(next, job, error);

    if (!finished)
      return false;
    if (next == node && call)
      *call = g_steal_pointer(&finished);
  }
  return true;
}
