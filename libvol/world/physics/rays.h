/* Lines through a world. */
#pragma once

#include <vol/world.h>

/* Narrows the fractions 0 to 1 of a motion to those at which it is within `margin` blocks of the
 * land; `span[0]` is then above `span[1]` if there are none. Fails if what is left is too long. */
bool vol_world_clip(const VolWorld *world, const double from[3], const double motion[3],
                    int64_t margin, double span[2], GError **error);
