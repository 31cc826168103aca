/* Numbers that change with anything that could change a look, so that what was made for an earlier
 * frame can be kept. */
#pragma once

#include "render/draw/pass.h"

uint64_t vol_hash(const void *bytes, size_t length, uint64_t seed);
uint64_t vol_layer_hash_look(const VolLayer *layer, uint64_t seed);

/* Of a 3D view. The slices' own settings count only if they are shown in it. */
uint64_t vol_pass_sign(const VolPass *pass);
