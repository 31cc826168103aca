/* A revision is the state of all the layers at one time. It holds recipes and settings but no
 * voxels, so a document can keep any number. */
#pragma once

#include "recipe/document/node.h"
#include "render/scene.h"

typedef struct {
  uint64_t id; /* of the layer */
  VolNode *node;
  char **settings; /* a text for each of vol_layer_settings; NULL leaves them to the data */
} VolEntry;

typedef struct {
  char *title;     /* what led to it, for people */
  GArray *entries; /* of VolEntry; the first is at the bottom */
  char **settings; /* a text for each of vol_scene_settings */
} VolRevision;

/* Takes `title`. `from` may be NULL. */
VolRevision *vol_revision_new(char *title, const VolRevision *from);
void vol_revision_free(VolRevision *revision);

static inline VolEntry *vol_revision_get_entry(const VolRevision *revision, guint index) {
  return &g_array_index(revision->entries, VolEntry, index);
}

/* Takes a reference to `node`. */
VolEntry *vol_revision_add(VolRevision *revision, uint64_t id, VolNode *node);

/* NULL if there is no such layer. */
VolEntry *vol_revision_find(const VolRevision *revision, uint64_t id);

/* Every step that the layers come from, in order. */
GPtrArray *vol_revision_list_nodes(const VolRevision *revision);

void vol_entry_take_settings(VolEntry *entry, const VolLayer *layer);

/* Applies all that it can, and fails if any was refused. */
bool vol_entry_give_settings(const VolEntry *entry, VolLayer *layer, GError **error);

/* Both leave out where the user is looking from: the layout, the cursor and the cameras. */
void vol_revision_take_settings(VolRevision *revision, const VolScene *scene);
void vol_revision_give_settings(const VolRevision *revision, VolScene *scene);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolRevision, vol_revision_free)
