/* Wavefront OBJ. */
#pragma once

#include "io/mesh/soup.h"

void *vol_obj_read(const char *path, VolCall *call, GError **error);

/* An OBJ file's library. `names` maps each name to its material in the soup, plus 1; those in the
 * library that it lacks are passed over. */
bool vol_mtl_load(VolSoup *soup, const char *path, GHashTable *names, GError **error);

/* Words of at most 100 bytes that tell the materials apart. */
GStrv vol_mtl_make_names(const VolSkin *skin);

/* Writes the library and its textures beside `output`, and returns its name. */
char *vol_mtl_save(const VolSkin *skin, GStrv names, VolOutput *output, GError **error);
