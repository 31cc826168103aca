/* Operations take places and lengths in the units of a world's volumes; the world counts blocks. */
#pragma once

#include <vol/call.h>
#include <vol/world.h>

#define VOL_WORLD_PORT                                                                             \
  { "input", .help = N_("The world, or any volume to make one of") }

#define VOL_WORLD_BOX_PARAMS                                                                       \
  {.name = "corner",                                                                               \
   .type = VOL_PARAM_INTS,                                                                         \
   .min = -VOL_WORLD_REACH,                                                                        \
   .max = VOL_WORLD_REACH,                                                                         \
   .min_length = 3,                                                                                \
   .max_length = 3,                                                                                \
   .help = N_("The lowest block to take; by default, that of the extent")},                        \
  {                                                                                                \
    .name = "size", .type = VOL_PARAM_INTS, .min = 1, .max = VOL_WORLD_REACH, .min_length = 3,     \
    .max_length = 3,                                                                               \
    .help = N_("How many blocks to take along each axis; by default, as many as the extent has")   \
  }

/* The box that those two parameters give. */
VolBlockBox vol_call_get_world_box(const VolCall *call, const VolWorld *world);

/* A copy of the world that is the first input. */
VolWorld *vol_call_dup_world(const VolCall *call, GError **error);

void vol_world_to_blocks(const VolWorld *world, const double point[3], double position[3]);
double vol_world_get_block_size(const VolWorld *world);
