/* What happened to a world, as a chain from the latest change back. Copies of a world share the
 * links that they have in common. NULL is the chain of no changes. */
#pragma once

#include <vol/world.h>

typedef struct VolWorldChange VolWorldChange;

typedef struct {
  const VolBlockBox *boxes; /* of the blocks that changed, none across regions */
  guint count;
  VolBlockBox lit; /* outside this, the light stayed */
  bool shows_anywhere;
} VolWorldDelta;

/* Takes the reference to `before`. */
VolWorldChange *vol_world_change_new(VolWorldChange *before, const VolWorldDelta *changed);
VolWorldChange *vol_world_change_ref(VolWorldChange *change);
void vol_world_change_unref(VolWorldChange *change);

uint64_t vol_world_change_get_revision(const VolWorldChange *change);
const VolWorldChange *vol_world_change_find_revision(const VolWorldChange *change,
                                                     uint64_t revision);

/* The regions that the changes of one chain and not the other come within `margin` of. */
GArray *vol_world_change_list_regions(const VolWorldChange *one, const VolWorldChange *other,
                                      int margin, bool with_light, bool *shows_anywhere);
