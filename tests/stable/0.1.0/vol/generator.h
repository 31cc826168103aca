/* Generators fill worlds from a seed. A plugin ends with VOL_PLUGIN_GENERATORS(&generator, ...).
 * These structs only ever grow at the end, and a zero field means the default. */
#pragma once

#include <vol/plugin.h>
#include <vol/world.h>

G_BEGIN_DECLS

/* What a generator is told of a world, and what it says about it. The host fills in defaults. */
typedef struct {
  uint64_t seed;
  int64_t size[3];           /* the world runs from 0 up to this */
  VolBlockMaterial *palette; /* 256 to change; default: that of vol_world_new() */
  double water_table;        /* of every zone; default: dry */
  double spawn[3];           /* default: NaN, for on top of the middle */
} VolLand;

/* The materials that a palette starts with. The rest are unnamed colours. */
typedef enum {
  VOL_BLOCK_AIR,
  VOL_BLOCK_STONE,
  VOL_BLOCK_DIRT,
  VOL_BLOCK_GRASS,
  VOL_BLOCK_SAND,
  VOL_BLOCK_SNOW,
  VOL_BLOCK_WOOD,
  VOL_BLOCK_LEAVES,
  VOL_BLOCK_BRICK,
  VOL_BLOCK_METAL,
  VOL_BLOCK_LAMP,
} VolBlockName;

typedef enum {
  VOL_GENERATOR_ENDLESS = 1 << 0, /* fills regions at any x and y, between 0 and size[2] */
} VolGeneratorFlags;

typedef struct {
  const char *name;
  const char *summary; /* a phrase, with no full stop */
  VolGeneratorFlags flags;
  const VolParam *params; /* ends with {0} */

  /* Optional; runs once. `call` holds the job and the values of `params`. What is worked out here
   * is kept with vol_call_set_state(), until the world is freed. */
  bool (*prepare)(VolCall *call, VolLand *land, GError **error);

  /* Fills the region at `origin`: VOL_REGION_SIZE³ blocks, x fastest, that start as air. It runs on
   * any thread, in any order, with no job, and must always give the same blocks. The host clears
   * those that lie outside the world. */
  void (*fill)(const VolCall *call, const VolLand *land, const int64_t origin[3], VolBlock *blocks);
} VolGenerator;

#define VOL_PLUGIN_GENERATORS(...)                                                                 \
  VOL_PLUGIN_ENTRY(vol_plugin_generators, VolGenerator, __VA_ARGS__)

G_END_DECLS
