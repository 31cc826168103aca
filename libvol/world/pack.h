/* Blocks as files and the undo history hold them: the two bytes of one block if all are alike, or
 * else a zlib stream of all the densities and then all the materials. */
#pragma once

#include <vol/world.h>

GBytes *vol_blocks_pack(const VolBlock *blocks, size_t count, GError **error);
bool vol_blocks_unpack(GBytes *packed, VolBlock *blocks, size_t count, GError **error);
