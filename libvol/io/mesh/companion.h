/* The files that a mesh's file names: its materials, textures and buffers. */
#pragma once

#include <vol/format.h>

/* The path of a file that `owner` names: from the owner's folder, or else by the last part of the
 * name alone, in any letter case, since such files often hold their author's own paths. NULL if
 * there is none. */
char *vol_companion_find(const char *owner, const char *name);

/* All of a file, followed by a zero byte that is not counted. The error starts with the path. */
GBytes *vol_companion_read(const char *path, VolJob *job, GError **error);

/* The name of a file to write beside `output`: the output's own, less its extension if `is_stem`,
 * and then `ending`. Spaces and other marks that trip readers become plus signs. */
char *vol_companion_name(const VolOutput *output, bool is_stem, const char *ending);
VolOutput *vol_companion_open(VolOutput *output, const char *name, GError **error);
