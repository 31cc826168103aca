/* A document is a scene together with the history of its layers. One thread owns it; whatever
 * needs voxels to be read or computed is a change (change.h), which another thread prepares. */
#pragma once

#include "recipe/document/revision.h"

typedef struct {
  VolScene *scene;
  GPtrArray *revisions; /* the first is where undoing ends */
  guint position;       /* of the revision that the scene shows */
  int last_number;      /* that any node has had */
  char *path;           /* of its scene file; or NULL */
  uint64_t version;     /* counts what has been done, undone and redone */
  uint64_t saved_version;
  bool is_recovered;  /* it comes from a crash, so all of it is unsaved */
  gint64 restyled_at; /* while the last revision only changed settings: when */
} VolDocument;

VolDocument *vol_document_new(void);
void vol_document_free(VolDocument *document);

static inline VolRevision *vol_document_get_revision(const VolDocument *document, guint position) {
  return document->revisions->pdata[position];
}

static inline VolRevision *vol_document_get_present(const VolDocument *document) {
  return vol_document_get_revision(document, document->position);
}

/* NULL if it is gone. */
VolLayer *vol_document_find_layer(const VolDocument *document, uint64_t id);

/* The step that gave a layer what it holds. */
VolNode *vol_document_get_node(const VolDocument *document, const VolLayer *layer);

/* Makes the scene as it stands the next revision, and forgets what could be redone. `changed` has
 * the nodes of layers that hold something new, and may be NULL. Takes `title`. */
void vol_document_record(VolDocument *document, char *title, const VolRevision *changed);

/* Records any change of settings. A run of changes to one setting is one revision. */
bool vol_document_record_settings(VolDocument *document);

void vol_document_remove_layer(VolDocument *document, VolLayer *layer);
void vol_document_move_layer(VolDocument *document, VolLayer *layer, guint position);

/* Whether closing would lose work: a result that is in no file, or any change to a saved scene. */
bool vol_document_is_modified(const VolDocument *document);

/* Whether a layer comes from the file. */
bool vol_document_layer_reads(const VolDocument *document, const VolLayer *layer, const char *path);

/* Whether a layer of any revision does. If the file changes, those cannot be made again. */
bool vol_document_ever_reads(const VolDocument *document, const char *path);

/* Makes the present revision the only one. */
void vol_document_forget(VolDocument *document);

/* While data take more than `bytes`, drops the oldest results that no layer shows. They are made
 * again when needed. No change may be in preparation. */
void vol_document_trim(VolDocument *document, uint64_t bytes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolDocument, vol_document_free)
