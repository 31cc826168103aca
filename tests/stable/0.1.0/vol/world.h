/* Worlds: endless, editable blocks on the brick store, with light, picking and collision.
 *
 * z is up, and block (x, y, z) fills the cube from there to (x + 1, y + 1, z + 1). Blocks load by
 * region when they are first read, from the world's file or its generator, and stay within the
 * memory budget. Any number of threads may call the functions that take a const world. The others
 * need it to themselves: give a thread that must read meanwhile a copy. Call vol_init() first. */
#pragma once

#include <vol/volume.h>

G_BEGIN_DECLS

typedef struct VolWorld VolWorld;

enum {
  VOL_REGION_SIZE = 32,       /* blocks along a region, which is one brick */
  VOL_ZONE_SIZE = 256,        /* blocks along x and y of a zone, which spans all heights */
  VOL_WORLD_REACH = 1 << 30,  /* x and y lie within plus and minus this */
  VOL_WORLD_HEIGHT = 1 << 13, /* and z within this */
  VOL_SOLID = 128,            /* the least density that stops light, rays and bodies */
  VOL_FULL_LIGHT = 15,
};

typedef struct {
  uint8_t density;
  uint8_t material; /* an index into the palette; 0 is air */
} VolBlock;

/* From `low` up to, but not including, `high`. Arrays over a box have x fastest. */
typedef struct {
  int64_t low[3];
  int64_t high[3];
} VolBlockBox;

typedef struct {
  char name[24];
  uint8_t colour[4];   /* sRGB and opacity */
  uint8_t emission;    /* the lamp light that a solid block gives, up to VOL_FULL_LIGHT */
  uint8_t reflectance; /* 255 is a mirror */
  uint8_t reserved[10];
} VolBlockMaterial;

typedef struct {
  double water_table; /* open blocks below this height are under water; -INFINITY if dry */
  bool is_kept;       /* stays loaded wherever the viewer goes */
  int64_t reserved[4];
} VolZone;

/* The density of a block whose centre lies `depth` blocks inside a surface; negative is outside. */
static inline uint8_t vol_density_from_depth(double depth) {
  double density = VOL_SOLID + 64 * depth;

  return density >= 255 ? 255 : density > 0 ? (uint8_t)density : 0;
}

/* Making, opening and saving. A job lends its limits, and need not outlive the call. */

/* All air, with a palette of named building materials. */
VolWorld *vol_world_new(VolJob *job);

/* `options` is NULL, or the generator's parameters as names and values in turn, ended by NULL. An
 * endless generator also fills the land beside `size`. */
VolWorld *vol_world_generate(const char *generator, uint64_t seed, const int64_t size[3],
                             const char *const *options, VolJob *job, GError **error);

/* A volume that came from a world gives that world back, as a copy. Any other is turned into one as
 * the operation `world-import` does by default. */
VolWorld *vol_world_new_from_volume(VolVolume *volume, VolJob *job, GError **error);

typedef enum {
  VOL_WORLD_READ,     /* edits stay in memory */
  VOL_WORLD_WRITE,    /* refused while there is another writer */
  VOL_WORLD_AUTOSAVE, /* the same, and saved whenever the viewer leaves a changed region behind */
} VolWorldAccess;

VolWorld *vol_world_open(const char *path, VolWorldAccess access, VolJob *job, GError **error);

/* With a NULL `path`, or that of the world's own file, stores the changed regions in one
 * transaction. With any other, writes a whole .volworld atomically, which becomes its own. Either
 * way, the world is then that file's writer. */
bool vol_world_save(VolWorld *world, const char *path, VolJob *job, GError **error);

/* Whether there is something to save. */
bool vol_world_is_modified(const VolWorld *world);

/* Shares all the blocks; later edits of either do not show in the other. It has no undo history,
 * and is no file's writer. */
VolWorld *vol_world_copy(const VolWorld *world);

void vol_world_free(VolWorld *world);

/* Reading. */

/* The size that the world was made with, grown to hold every edit. */
VolBlockBox vol_world_get_extent(const VolWorld *world);

/* Whether there is land beside the extent. There is never any above or below it. */
bool vol_world_is_endless(const VolWorld *world);

/* A place for a viewer's feet. */
void vol_world_get_spawn(const VolWorld *world, double position[3]);

/* 256 materials. */
const VolBlockMaterial *vol_world_get_palette(const VolWorld *world);

/* The zone that holds the blocks at x and y. */
VolZone vol_world_get_zone(const VolWorld *world, int64_t x, int64_t y);

bool vol_world_read(const VolWorld *world, const VolBlockBox *box, VolBlock *blocks,
                    GError **error);

/* Each byte is 16 × sunlight + lamp light. Sunlight is full under the open sky; both lose one level
 * with each step to an open neighbour. A solid block has only its own emission. */
bool vol_world_read_light(const VolWorld *world, const VolBlockBox *box, uint8_t *light,
                          GError **error);

typedef enum {
  VOL_WORLD_DENSITY,
  VOL_WORLD_MATERIAL, /* labels, with 0 where nothing is solid */
  VOL_WORLD_SUNLIGHT,
  VOL_WORLD_LAMPLIGHT,
} VolWorldChannel;

/* The world as it is now, as a uint8 volume over `box`, or over the extent if that is NULL. */
VolVolume *vol_world_snapshot(const VolWorld *world, VolWorldChannel channel,
                              const VolBlockBox *box);

/* Loads the regions within `radius` blocks of a viewer along each axis, and lets go of all others
 * but those of kept zones. Call it as the viewer moves; it is quick within one region. */
bool vol_world_visit(VolWorld *world, const double position[3], double radius, VolJob *job,
                     GError **error);

/* Editing. An edit that fails changes nothing. */

typedef enum { VOL_BRUSH_ADD, VOL_BRUSH_DIG, VOL_BRUSH_PAINT } VolBrushMode;
typedef enum { VOL_BRUSH_BALL, VOL_BRUSH_CUBE } VolBrushShape;

/* Covers the blocks whose centres are within `radius` of `centre`. A ball leaves a smooth surface
 * in the densities; a cube of radius 0.5 at a block's centre sets that block alone. */
typedef struct {
  VolBrushMode mode;
  VolBrushShape shape;
  double centre[3];
  double radius;
  uint8_t material; /* to add or paint */
  bool continues;   /* a part of the edit before, and undone with it */
  int64_t reserved[4];
} VolBrush;

bool vol_world_brush(VolWorld *world, const VolBrush *brush, GError **error);
bool vol_world_write(VolWorld *world, const VolBlockBox *box, const VolBlock *blocks,
                     GError **error);

/* Of brushes and writes. Both do nothing if there is nothing to take back, or to do again. */
bool vol_world_undo(VolWorld *world, GError **error);
bool vol_world_redo(VolWorld *world, GError **error);
bool vol_world_can_undo(const VolWorld *world);
bool vol_world_can_redo(const VolWorld *world);

void vol_world_set_material(VolWorld *world, uint8_t index, const VolBlockMaterial *material);
void vol_world_set_zone(VolWorld *world, int64_t x, int64_t y, const VolZone *zone);
void vol_world_set_spawn(VolWorld *world, const double position[3]);

/* Counts the changes of blocks, materials and zones. */
uint64_t vol_world_get_revision(const VolWorld *world);

/* The regions, as VolBlockBox, within `margin` blocks of a block that changed after revision
 * `since`, or `with_light` of one whose light may have. NULL if a material or a zone changed, which
 * may show anywhere. */
GArray *vol_world_list_changes(const VolWorld *world, uint64_t since, int margin, bool with_light);

/* Rays and bodies. */

typedef struct {
  bool is_hit;
  double fraction;   /* of the way that is free: 1 without a hit */
  int64_t block[3];  /* the solid block; add `normal` for the open one before it */
  int normal[3];     /* of the face that was met; zero if a ray starts in a solid block */
  VolBlock contents; /* of `block` */
  int64_t reserved[4];
} VolWorldHit;

/* The first solid block on the line. Without a hit, the two ends are in sight of each other. */
bool vol_world_pick(const VolWorld *world, const double from[3], const double to[3],
                    VolWorldHit *hit, GError **error);

/* The first solid block that a box meets as it moves by `motion`, however fast. Blocks that it
 * overlaps at the start, or only brushes against, do not stop it. */
bool vol_world_sweep(const VolWorld *world, const double low[3], const double high[3],
                     const double motion[3], VolWorldHit *hit, GError **error);

/* Shortens `motion` to what the box can do by sliding along all that it meets. `contact` gets the
 * sum of the normals that were met: contact[2] is 1 on the ground. */
bool vol_world_slide(const VolWorld *world, const double low[3], const double high[3],
                     double motion[3], int contact[3], GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolWorld, vol_world_free)

G_END_DECLS
