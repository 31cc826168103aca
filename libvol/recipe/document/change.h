/* A change to a document that takes time. The document's thread plans it, any thread prepares it,
 * and the document's thread commits it. One change is under way at a time; meanwhile, layers may
 * still be restyled, moved and removed. */
#pragma once

#include "recipe/document/document.h"

typedef struct VolChange VolChange;

/* Runs a step on a layer, or on nothing if `layer` is NULL. Among the words, a node's name stands
 * for its result. The result takes the layer's place if `in_place` and it is of the same kind;
 * `read` then starts the layer's history afresh. */
VolChange *vol_change_new_step(VolDocument *document, const VolLayer *layer,
                               const char *const *words, bool in_place, GError **error);

/* Gives an earlier step other words, and recomputes all that follows from it. */
VolChange *vol_change_new_words(VolDocument *document, int number, const char *const *words,
                                GError **error);

/* Undoes or redoes, up to a revision. */
VolChange *vol_change_new_position(VolDocument *document, guint position);

void vol_change_free(VolChange *change);

bool vol_change_prepare(VolChange *change, VolJob *job, GError **error);

/* Returns the layer that the change was about, if there is one. */
VolLayer *vol_change_commit(VolChange *change, VolDocument *document, VolJob *job);

/* The call of a prepared step, whose outputs may be more than a layer; NULL for other changes. */
VolCall *vol_change_get_call(const VolChange *change);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolChange, vol_change_free)
