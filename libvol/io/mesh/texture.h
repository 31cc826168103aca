/* Textures as PNG and JPEG. */
#pragma once

#include "model/texture.h"

#include <vol/format.h>

/* "image/png" or "image/jpeg"; NULL for anything else. */
const char *vol_texture_find_type(GBytes *file);

/* The textures of one mesh. They are counted together, since a small file can name many. */
typedef struct {
  VolJob *job;
  GHashTable *named; /* by the path that was asked for; NULL for one that is left out */
  int count;
  uint64_t bytes;
} VolTextureStore;

VolTextureStore vol_texture_store_make(VolJob *job);
void vol_texture_store_clear(VolTextureStore *store);

/* Gives a reference. A file of another type gets a warning and leaves `*texture` NULL; a damaged
 * one is an error. */
bool vol_texture_decode(VolTextureStore *store, GBytes *file, const char *name,
                        VolTexture **texture, GError **error);

/* The same for the file that `owner` calls `name`. One that is missing also gets a warning. */
bool vol_texture_load(VolTextureStore *store, const char *owner, const char *name,
                      VolTexture **texture, GError **error);

/* The file that it came from, or else a PNG. */
GBytes *vol_texture_encode(const VolTexture *texture, GError **error);

/* Writes the `number`th texture of `output` beside it, and returns its name there. */
char *vol_texture_save(const VolTexture *texture, int number, VolOutput *output, GError **error);
