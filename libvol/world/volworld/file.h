/* A .volworld: an SQLite database of settings and packed regions. */
#pragma once

#include "world/changes.h"

#include <vol/format.h>

/* Counted, and safe on any thread. It reads as it was when opened, whatever is saved through it. */
typedef struct VolWorldFile VolWorldFile;

typedef struct {
  VolBlockBox region;
  GBytes *packed;
} VolRegionRow;

bool vol_world_file_has_signature(const uint8_t *head);

/* `state` is the last change that the file holds. */
VolWorldFile *vol_world_file_open(const char *path, VolWorldChange *state, GError **error);
VolWorldFile *vol_world_file_ref(VolWorldFile *file);
void vol_world_file_unref(VolWorldFile *file);

const char *vol_world_file_get_path(const VolWorldFile *file);
const char *vol_world_file_get_settings(const VolWorldFile *file);
VolWorldChange *vol_world_file_dup_state(VolWorldFile *file);
bool vol_world_file_is_at(const VolWorldFile *file, const char *path);

/* Sets `*packed` to NULL if the region is not stored. */
bool vol_world_file_fetch(VolWorldFile *file, const int64_t corner[3], GBytes **packed,
                          GError **error);

/* Puts the corners of the stored regions into `places`, which is empty. */
bool vol_world_file_list(VolWorldFile *file, GHashTable *places, GError **error);

/* A descriptor that makes its holder the only writer until it is closed; -1 on failure. */
int vol_world_file_claim(const char *path, GError **error);

/* One transaction, for the holder of the claim. */
bool vol_world_file_update(VolWorldFile *file, const char *settings, const VolRegionRow *rows,
                           size_t count, VolWorldChange *state, GError **error);

/* A new file. It claims the one that it is to replace. */
typedef struct VolWorldDraft VolWorldDraft;

VolWorldDraft *vol_world_draft_new(VolOutput *output, GError **error);
bool vol_world_draft_add(VolWorldDraft *draft, const VolRegionRow *row, GError **error);
bool vol_world_draft_finish(VolWorldDraft *draft, const char *settings, GError **error);
void vol_world_draft_free(VolWorldDraft *draft);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolWorldFile, vol_world_file_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolWorldDraft, vol_world_draft_free)
