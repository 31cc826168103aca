#include "recipe/document/document.h"

#include "core/base.h"
#include "core/memory.h"
#include "render/settings.h"

#include <sys/stat.h>

/* The pause, in microseconds, that ends a run of changes to one setting. */
enum { PAUSE = 1500000 };

VolDocument *vol_document_new(void) {
  VolDocument *document = g_new0(VolDocument, 1);

  document->scene = vol_scene_new();
  document->revisions = g_ptr_array_new_with_free_func((GDestroyNotify)vol_revision_free);
  g_ptr_array_add(document->revisions, vol_revision_new(NULL, NULL));
  vol_revision_take_settings(vol_document_get_present(document), document->scene);
  return document;
}

void vol_document_free(VolDocument *document) {
  vol_unref(document->scene);
  g_ptr_array_unref(document->revisions);
  g_free(document->path);
  g_free(document);
}

VolLayer *vol_document_find_layer(const VolDocument *document, uint64_t id) {
  for (guint i = 0; i < document->scene->layers->len; i++)
    if (vol_scene_get_layer(document->scene, i)->id == id)
      return vol_scene_get_layer(document->scene, i);
  return NULL;
}

VolNode *vol_document_get_node(const VolDocument *document, const VolLayer *layer) {
  return vol_revision_find(vol_document_get_present(document), layer->id)->node;
}

static VolRevision *capture(const VolDocument *document, char *title, const VolRevision *changed) {
  VolRevision *revision = vol_revision_new(title, NULL);

  for (guint i = 0; i < document->scene->layers->len; i++) {
    const VolLayer *layer = vol_scene_get_layer(document->scene, i);
    const VolEntry *entry = changed ? vol_revision_find(changed, layer->id) : NULL;
    VolNode *node = entry ? entry->node : vol_document_get_node(document, layer);

    vol_entry_take_settings(vol_revision_add(revision, layer->id, node), layer);
  }
  vol_revision_take_settings(revision, document->scene);
  return revision;
}

static void append(VolDocument *document, VolRevision *revision) {
  g_ptr_array_set_size(document->revisions, (int)++document->position);
  g_ptr_array_add(document->revisions, revision);
  document->version++;
  document->restyled_at = 0;
}

void vol_document_record(VolDocument *document, char *title, const VolRevision *changed) {
  append(document, capture(document, title, changed));
}

/* Names the first setting that differs between two revisions of the same layers. */
static char *describe_difference(const VolDocument *document, const VolRevision *before,
                                 const VolRevision *after) {
  for (guint i = 0; i < after->entries->len; i++) {
    char **old = vol_revision_get_entry(before, i)->settings;
    char **new = vol_revision_get_entry(after, i)->settings;

    for (int n = 0; new[n]; n++)
      if (!g_str_equal(old[n], new[n]))
        /* Translators: a setting, and the name of a layer. */
        return g_strdup_printf(_("%s of %s"), _(vol_layer_settings[n].label),
                               vol_scene_get_layer(document->scene, i)->name);
  }

  for (int n = 0; after->settings[n]; n++)
    if (!g_str_equal(before->settings[n], after->settings[n]))
      return g_strdup(_(vol_scene_settings[n].label));
  return NULL;
}

bool vol_document_record_settings(VolDocument *document) {
  const VolRevision *present = vol_document_get_present(document);
  g_autoptr(VolRevision) next = capture(document, NULL, NULL);
  gint64 now = g_get_monotonic_time();

  next->title = describe_difference(document, present, next);
  if (!next->title)
    return false;

  if (document->restyled_at && now - document->restyled_at < PAUSE &&
      g_str_equal(present->title, next->title))
    document->position--;
  append(document, g_steal_pointer(&next));
  document->restyled_at = now;
  return true;
}

void vol_document_remove_layer(VolDocument *document, VolLayer *layer) {
  char *title = g_strdup_printf(_("Remove %s"), layer->name);

  g_ptr_array_remove(document->scene->layers, layer);
  vol_document_record(document, title, NULL);
}

void vol_document_move_layer(VolDocument *document, VolLayer *layer, guint position) {
  GPtrArray *layers = document->scene->layers;
  guint from;

  if (!g_ptr_array_find(layers, layer, &from) || from == position || position >= layers->len)
    return;
  g_ptr_array_insert(layers, (int)position, g_ptr_array_steal_index(layers, from));
  vol_document_record(document, g_strdup_printf(_("Move %s"), layer->name), NULL);
}

bool vol_document_is_modified(const VolDocument *document) {
  const VolRevision *present = vol_document_get_present(document);

  if (document->path)
    return document->version != document->saved_version;

  for (guint i = 0; i < present->entries->len; i++) {
    const VolNode *node = vol_revision_get_entry(present, i)->node;

    if (document->is_recovered || (!vol_node_get_path(node) && !node->is_saved))
      return true;
  }
  return false;
}

/* Of all revisions, since any may come back. */
static GPtrArray *list_nodes(const VolDocument *document) {
  g_autoptr(GPtrArray) heads = g_ptr_array_new();

  for (guint position = 0; position < document->revisions->len; position++) {
    const VolRevision *revision = vol_document_get_revision(document, position);

    for (guint i = 0; i < revision->entries->len; i++)
      g_ptr_array_add(heads, vol_revision_get_entry(revision, i)->node);
  }
  return vol_node_list_history((VolNode **)heads->pdata, heads->len);
}

static bool is_among(const struct stat *file, const GPtrArray *names, guint stride) {
  struct stat other;

  for (guint i = stride - 1; i < names->len; i += stride)
    if (stat(names->pdata[i], &other) == 0 && other.st_dev == file->st_dev &&
        other.st_ino == file->st_ino)
      return true;
  return false;
}

static bool any_reads(const GPtrArray *nodes, const char *path) {
  struct stat file;

  if (stat(path, &file) != 0)
    return false;
  for (guint i = 0; i < nodes->len; i++) {
    const VolStep *step = vol_node_get_step(nodes->pdata[i]);

    if (is_among(&file, step->inputs, 1) || is_among(&file, step->named_inputs, 2))
      return true;
  }
  return false;
}

bool vol_document_layer_reads(const VolDocument *document, const VolLayer *layer,
                              const char *path) {
  VolNode *last = vol_document_get_node(document, layer);
  g_autoptr(GPtrArray) nodes = vol_node_list_history(&last, 1);

  return any_reads(nodes, path);
}

bool vol_document_ever_reads(const VolDocument *document, const char *path) {
  g_autoptr(GPtrArray) nodes = list_nodes(document);

  return any_reads(nodes, path);
}

void vol_document_forget(VolDocument *document) {
  g_ptr_array_set_size(document->revisions, (int)document->position + 1);
  g_ptr_array_remove_range(document->revisions, 0, document->position);
  document->position = 0;
  document->restyled_at = 0;
}

static bool is_shown(const VolDocument *document, const VolNode *node) {
  for (guint i = 0; i < document->scene->layers->len; i++)
    if (vol_scene_get_layer(document->scene, i)->data == node->result)
      return true;
  return false;
}

void vol_document_trim(VolDocument *document, uint64_t bytes) {
  if (vol_memory_get_used() <= bytes)
    return;

  g_autoptr(GPtrArray) nodes = list_nodes(document);

  for (guint i = 0; i < nodes->len && vol_memory_get_used() > bytes; i++) {
    VolNode *node = nodes->pdata[i];

    if (!is_shown(document, node))
      g_clear_pointer(&node->result, vol_unref);
  }
}
