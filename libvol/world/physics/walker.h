/* A body that walks, jumps, swims and flies among blocks. */
#pragma once

#include <vol/world.h>

/* In blocks. */
#define VOL_WALKER_EYE_HEIGHT 1.6

typedef struct {
  double feet[3];
  double rise; /* blocks a second */
  bool is_flying;
  bool is_grounded;
  bool is_afloat; /* and has come to rest at the surface */
} VolWalker;

/* Lets time pass. `wish` is the velocity that the body tries for, in blocks a second. Unless it
 * flies, any wish to go up is a jump or a stroke. It floats, and hops up single steps; one that
 * falls out of the world comes back at the spawn. */
bool vol_walker_advance(VolWalker *walker, const VolWorld *world, const double wish[3],
                        double seconds, GError **error);

/* Stands it in the lowest place with room, from where it is upward. */
bool vol_walker_find_room(VolWalker *walker, const VolWorld *world, GError **error);

/* Whether the body reaches into the cube about a place. */
bool vol_walker_is_within(const VolWalker *walker, const double centre[3], double radius);
