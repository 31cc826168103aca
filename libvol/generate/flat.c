#include "core/base.h"

#include <vol/generator.h>

enum { SOIL_DEPTH = 4 };

static const VolParam params[] = {
  {.name = "ground",
   .type = VOL_PARAM_INT,
   .min = 1,
   .max = VOL_WORLD_HEIGHT,
   .help = N_("The height of the ground; by default, half that of the world")},
  {0},
};

static void fill(const VolCall *call, const VolLand *land, const int64_t origin[3],
                 VolBlock *blocks) {
  int64_t ground =
    vol_call_has(call, "ground") ? vol_call_get_int(call, "ground") : land->size[2] / 2;

  for (int64_t z = origin[2]; z < origin[2] + VOL_REGION_SIZE; z++) {
    int64_t depth = ground - z;
    VolBlock block = {
      .density = vol_density_from_depth((double)depth - 0.5),
      .material = depth > SOIL_DEPTH ? VOL_BLOCK_STONE
                  : depth > 1        ? VOL_BLOCK_DIRT
                  : depth == 1       ? VOL_BLOCK_GRASS
                                     : VOL_BLOCK_AIR,
    };

    for (int i = 0; i < VOL_REGION_SIZE * VOL_REGION_SIZE; i++)
      *blocks++ = block;
  }
}

const VolGenerator vol_generator_flat = {
  .name = "flat",
  .summary = N_("An endless meadow to build on"),
  .flags = VOL_GENERATOR_ENDLESS,
  .params = params,
  .fill = fill,
};
