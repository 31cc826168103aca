/* One brick of 32³ voxels, and the cache that decides which bricks stay in memory.
 * A brick's voxels never change, so that stores can share it. Only bricks.c uses this. */
#pragma once

#include "model/bricks.h"

typedef struct VolBrick VolBrick;

/* What the bricks of a store and of its snapshots share: a loader, and a file to spill to. */
typedef struct VolShelf VolShelf;

VolShelf *vol_shelf_new(size_t voxel_size, uint64_t cache_limit, VolReader load, void *source,
                        GDestroyNotify free_source);
VolShelf *vol_shelf_ref(VolShelf *shelf);
void vol_shelf_unref(VolShelf *shelf);

/* A buffer for one brick, for vol_brick_new() to take or vol_brick_buffer_free() to drop. */
void *vol_brick_buffer_new(const VolShelf *shelf, GError **error);
void vol_brick_buffer_free(void *buffer);

/* With a NULL buffer, the shelf's loader gives the voxels when they are first read. */
VolBrick *vol_brick_new(VolShelf *shelf, const int64_t origin[4], void *buffer);
VolBrick *vol_brick_ref(VolBrick *brick);
void vol_brick_unref(VolBrick *brick);

/* The index of its first voxel. */
const int64_t *vol_brick_get_origin(const VolBrick *brick);

/* False if its voxels are the loader's. */
bool vol_brick_is_written(const VolBrick *brick);

bool vol_brick_borrow(const VolBrick *brick, VolLoan *loan);

/* Fills `into`, which lies inside the brick. */
bool vol_brick_read(VolBrick *brick, const VolTile *into, GError **error);

/* Moves the least recently used bricks out of memory until the shelf's limit is met. */
bool vol_shelf_make_room(const VolShelf *shelf, GError **error);
