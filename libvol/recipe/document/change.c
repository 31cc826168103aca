#include "recipe/document/change.h"

#include "core/base.h"
#include "model/bricks.h"
#include "op/param.h"
#include "world/snapshot.h"

typedef enum { ADD_STEP, CHANGE_WORDS, GO_TO_REVISION } Kind;

/* What one entry of the target needs before it can be shown. */
typedef struct {
  void *before;    /* what its layer held when the change was planned; NULL for a new layer */
  VolLayer *fresh; /* over the new data; NULL if they are the same, or are only touched up */
  bool is_touched_up;
  VolBox touched;
} Arrival;

struct VolChange {
  Kind kind;
  VolRevision *target; /* the layers that change, or all of them for GO_TO_REVISION */
  Arrival *arrivals;
  guint position;
  uint64_t version; /* of the document, when the change was planned */
  char *name;       /* for a new layer; NULL takes it from the data */
  VolCall *call;
};

static VolChange *new_change(Kind kind, const VolDocument *document, VolRevision *target) {
  VolChange *change = g_new(VolChange, 1);

  *change =
    (VolChange){kind, target, g_new0(Arrival, target->entries->len), .version = document->version};
  for (guint i = 0; i < target->entries->len; i++) {
    VolLayer *layer = vol_document_find_layer(document, vol_revision_get_entry(target, i)->id);

    change->arrivals[i].before = layer ? vol_ref(layer->data) : NULL;
  }
  return change;
}

void vol_change_free(VolChange *change) {
  for (guint i = 0; i < change->target->entries->len; i++) {
    vol_unref(change->arrivals[i].before);
    g_clear_pointer(&change->arrivals[i].fresh, vol_layer_free);
  }
  g_free(change->arrivals);
  vol_revision_free(change->target);
  g_free(change->name);
  g_clear_pointer(&change->call, vol_call_free);
  g_free(change);
}

VolChange *vol_change_new_step(VolDocument *document, const VolLayer *layer,
                               const char *const *words, bool in_place, GError **error) {
  g_autoptr(GPtrArray) known = vol_revision_list_nodes(vol_document_get_present(document));
  VolNode *source =
    layer && !g_str_equal(words[0], "read") ? vol_document_get_node(document, layer) : NULL;
  g_autoptr(VolNode) node = vol_node_new(++document->last_number, source, words, known, error);

  if (!node)
    return NULL;

  VolRevision *target = vol_revision_new(vol_node_dup_title(node), NULL);

  vol_revision_add(target, layer && in_place ? layer->id : 0, node);

  VolChange *change = new_change(ADD_STEP, document, target);

  if (layer)
    change->name = g_strdup_printf("%s %s", layer->name, words[0]);
  return change;
}

static bool has_stale_input(const VolNode *node, const GPtrArray *nodes) {
  for (guint i = 0; i < node->others->len; i++)
    if (!g_ptr_array_find((GPtrArray *)nodes, node->others->pdata[i], NULL))
      return true;
  return node->source && vol_node_find(nodes, node->source->name) != node->source;
}

/* Replaces the numbered node in the list, and then all that come from it. Numbers are kept. */
static bool rebuild(GPtrArray *nodes, int number, const char *const *words, GError **error) {
  for (guint i = 0; i < nodes->len; i++) {
    VolNode *old = nodes->pdata[i];

    if (old->number != number && !has_stale_input(old, nodes))
      continue;

    VolNode *source = old->source ? vol_node_find(nodes, old->source->name) : NULL;
    const char *const *own = old->number == number ? words : (const char *const *)old->words;
    VolNode *node = vol_node_new(old->number, source, own, nodes, error);

    if (!node)
      return false;
    nodes->pdata[i] = node;
    vol_node_unref(old);
  }
  return true;
}

VolChange *vol_change_new_words(VolDocument *document, int number, const char *const *words,
                                GError **error) {
  const VolRevision *present = vol_document_get_present(document);
  g_autoptr(GPtrArray) nodes = vol_revision_list_nodes(present);

  if (!rebuild(nodes, number, words, error))
    return NULL;

  VolRevision *target = vol_revision_new(g_strdup_printf(_("Change %s"), words[0]), NULL);

  for (guint i = 0; i < present->entries->len; i++) {
    const VolEntry *entry = vol_revision_get_entry(present, i);
    VolNode *node = vol_node_find(nodes, entry->node->name);

    if (node != entry->node)
      vol_revision_add(target, entry->id, node);
  }
  return new_change(CHANGE_WORDS, document, target);
}

VolChange *vol_change_new_position(VolDocument *document, guint position) {
  const VolRevision *revision = vol_document_get_revision(document, position);
  VolChange *change =
    new_change(GO_TO_REVISION, document, vol_revision_new(g_strdup(revision->title), revision));

  change->position = position;
  return change;
}

/* Notices a stroke, so that the layer keeps its look and little goes to the GPU. */
static bool find_touched(Arrival *arrival, void *data) {
  arrival->is_touched_up =
    arrival->before && vol_data_get_kind(data) == VOL_KIND_VOLUME &&
    vol_data_get_kind(arrival->before) == VOL_KIND_VOLUME &&
    (vol_volume_find_changes(arrival->before, data, arrival->touched.low, arrival->touched.high) ||
     vol_snapshot_find_changes(arrival->before, data, arrival->touched.low, arrival->touched.high));
  return arrival->is_touched_up;
}

static bool prepare_arrival(Arrival *arrival, void *data, VolJob *job, GError **error) {
  if (data == arrival->before || find_touched(arrival, data))
    return true;
  arrival->fresh = vol_layer_new(data, job, error);
  return arrival->fresh != NULL;
}

static bool is_layer_data(const void *data) {
  return data && (vol_data_get_kind(data) & VOL_LAYER_KINDS);
}

bool vol_change_prepare(VolChange *change, VolJob *job, GError **error) {
  for (guint i = 0; i < change->target->entries->len; i++) {
    VolNode *node = vol_revision_get_entry(change->target, i)->node;

    if (!vol_node_evaluate(node, change->kind == ADD_STEP ? &change->call : NULL, job, error))
      return false;
    if (change->kind == ADD_STEP && !is_layer_data(node->result))
      return true;
    if (!is_layer_data(node->result))
      return vol_fail(error, VOL_ERROR_FAILED, _("With these options, %s gives nothing to show"),
                      node->words[0]);
    if (!prepare_arrival(&change->arrivals[i], node->result, job, error))
      return false;
  }
  return true;
}

static void update_layer(VolLayer *layer, const Arrival *arrival, void *data) {
  if (arrival->is_touched_up) {
    vol_layer_set_data(layer, data, &arrival->touched);
  } else if (arrival->fresh) {
    char *name = g_strdup(layer->name);

    vol_layer_adopt(layer, arrival->fresh);
    g_free(layer->name);
    layer->name = name;
  }
}

static VolLayer *commit_step(VolChange *change, VolDocument *document) {
  VolEntry *entry = vol_revision_get_entry(change->target, 0);
  VolLayer *layer = vol_document_find_layer(document, entry->id);
  Arrival *arrival = &change->arrivals[0];
  void *data = entry->node->result;

  if (!is_layer_data(data))
    return NULL;

  if (layer && vol_data_get_kind(layer->data) == vol_data_get_kind(data)) {
    update_layer(layer, arrival, data);
  } else if ((layer = g_steal_pointer(&arrival->fresh))) {
    if (change->name) {
      g_free(layer->name);
      layer->name = g_steal_pointer(&change->name);
    }
    entry->id = layer->id;
    vol_scene_add(document->scene, layer);
  }

  if (layer)
    vol_document_record(document, g_strdup(change->target->title), change->target);
  return layer;
}

static void commit_words(const VolChange *change, VolDocument *document) {
  for (guint i = 0; i < change->target->entries->len; i++) {
    const VolEntry *entry = vol_revision_get_entry(change->target, i);
    VolLayer *layer = vol_document_find_layer(document, entry->id);

    if (layer)
      update_layer(layer, &change->arrivals[i], entry->node->result);
  }
  vol_document_record(document, g_strdup(change->target->title), change->target);
}

/* Puts the layer of an entry on top, whether it is in the scene or is coming back. */
static VolLayer *restore_layer(VolChange *change, guint index, VolDocument *document) {
  const VolEntry *entry = vol_revision_get_entry(change->target, index);
  VolLayer *layer = vol_document_find_layer(document, entry->id);
  GPtrArray *layers = document->scene->layers;
  guint position;

  if (g_ptr_array_find(layers, layer, &position)) {
    g_ptr_array_steal_index(layers, position);
    update_layer(layer, &change->arrivals[index], entry->node->result);
  } else {
    layer = g_steal_pointer(&change->arrivals[index].fresh);
    layer->id = entry->id;
  }
  g_ptr_array_add(layers, layer);
  return layer;
}

static void commit_position(VolChange *change, VolDocument *document, VolJob *job) {
  GPtrArray *layers = document->scene->layers;
  guint count = change->target->entries->len;

  if (document->version != change->version) {
    vol_job_warn(job, _("Nothing was undone, because a layer was changed in the meantime"));
    return;
  }

  for (guint i = 0; i < count; i++) {
    g_autoptr(GError) error = NULL;
    VolLayer *layer = restore_layer(change, i, document);

    if (!vol_entry_give_settings(vol_revision_get_entry(change->target, i), layer, &error))
      vol_job_warn(job, "%s", error->message);
  }
  g_ptr_array_remove_range(layers, 0, layers->len - count);
  vol_revision_give_settings(change->target, document->scene);
  document->position = change->position;
  document->version++;
  document->restyled_at = 0;
}

VolLayer *vol_change_commit(VolChange *change, VolDocument *document, VolJob *job) {
  if (change->kind == ADD_STEP)
    return commit_step(change, document);

  if (change->kind == CHANGE_WORDS)
    commit_words(change, document);
  else
    commit_position(change, document, job);
  return NULL;
}

VolCall *vol_change_get_call(const VolChange *change) {
  return change->call;
}
