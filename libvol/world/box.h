/* Boxes of blocks, and the regions that they cross. */
#pragma once

#include <vol/world.h>

enum { VOL_REGION_BLOCKS = VOL_REGION_SIZE * VOL_REGION_SIZE * VOL_REGION_SIZE };

/* In a world as it is made, and in a volume of one. A file stores no air, so its length sets no
 * bound on these. */
#define VOL_MOST_BLOCKS (INT64_C(1) << 38)

static inline int64_t vol_blocks_side(const VolBlockBox *box, int axis) {
  return MAX(box->high[axis] - box->low[axis], 0);
}

static inline bool vol_blocks_are_none(const VolBlockBox *box) {
  return !vol_blocks_side(box, 0) || !vol_blocks_side(box, 1) || !vol_blocks_side(box, 2);
}

/* Saturates at INT64_MAX. */
int64_t vol_blocks_count(const VolBlockBox *box);

/* The place of a block in an array over the box. */
static inline int64_t vol_blocks_index(const VolBlockBox *box, int64_t x, int64_t y, int64_t z) {
  return ((z - box->low[2]) * vol_blocks_side(box, 1) + y - box->low[1]) * vol_blocks_side(box, 0) +
         x - box->low[0];
}

/* The cube of `side` blocks, a power of two, that holds a block. */
VolBlockBox vol_blocks_around(const int64_t block[3], int64_t side);

bool vol_blocks_hold(const VolBlockBox *box, const int64_t block[3]);
VolBlockBox vol_blocks_intersect(const VolBlockBox *a, const VolBlockBox *b);
bool vol_blocks_overlap(const VolBlockBox *a, const VolBlockBox *b);

/* An empty box adds nothing to a union, and stays empty when grown. */
VolBlockBox vol_blocks_unite(const VolBlockBox *a, const VolBlockBox *b);
VolBlockBox vol_blocks_grow(const VolBlockBox *box, int64_t margin);

/* The whole regions that a box crosses, x fastest. */
int64_t vol_blocks_count_regions(const VolBlockBox *box);
VolBlockBox vol_blocks_get_region(const VolBlockBox *box, int64_t index);

/* A tile over an array of the box. */
VolTile vol_blocks_as_tile(const VolBlockBox *box, const void *data, size_t voxel_size);
VolBlockBox vol_blocks_of_tile(const VolTile *tile);

/* All the places that a block may have. */
VolBlockBox vol_blocks_get_limits(void);

/* Fails unless the box lies within those. */
bool vol_blocks_check(const VolBlockBox *box, GError **error);

/* A table whose keys are the lowest corners of regions or zones, as int64_t[3]. */
GHashTable *vol_places_new(GDestroyNotify free_value);
void vol_places_insert(GHashTable *places, const int64_t place[3], void *value);

/* Adds, with no value, each region that the box crosses. */
void vol_places_add_regions(GHashTable *places, const VolBlockBox *box);

/* The cubes of `side` blocks at those corners, as VolBlockBox, in order of z, y and x. */
GArray *vol_places_list(GHashTable *places, int64_t side);
