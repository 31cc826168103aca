/* Keeps a mesh that is being simplified close to what it was: every vertex of either stays within
 * reach of the other's surface. Quadrics alone bound only a mean distance to planes. */
#pragma once

#include "surface/simplify/collapse.h"

/* What one takes besides its hierarchy of boxes, for estimates. */
enum { VOL_TETHER_PER_VERTEX = 20, VOL_TETHER_PER_TRIANGLE = 4 };

/* Before the first collapse. */
VolTether *vol_tether_new(const VolShrinker *shrinker, double reach, VolJob *job, GError **error);
void vol_tether_free(VolTether *tether);

/* Whether the collapse stays within reach. */
bool vol_tether_allows(VolTether *tether, const VolShrinker *shrinker, const VolCollapse *collapse);

/* Just before the collapse that was last allowed is made. */
void vol_tether_follow(VolTether *tether, const VolShrinker *shrinker, const VolCollapse *collapse);
