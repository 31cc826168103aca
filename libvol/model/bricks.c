#include "model/bricks.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/brick.h"
#include "model/volume.h"

struct VolBricks {
  size_t voxel_size;
  bool has_loader;
  VolShelf *shelf;
  GMutex lock;
  GHashTable *bricks; /* from a brick's origin to the brick */
};

typedef bool (*Visit)(VolBricks *bricks, const int64_t origin[4], const VolTile *part,
                      GError **error);

static const int64_t brick_shape[4] = {VOL_BRICK, VOL_BRICK, VOL_BRICK, 1};

static guint hash_origin(const void *key) {
  const int64_t *origin = key;
  uint64_t hash = 0;

  for (int axis = 0; axis < 4; axis++)
    hash = (hash + (uint64_t)origin[axis]) * UINT64_C(0x9e3779b97f4a7c15);
  return hash >> 32;
}

static gboolean equal_origins(const void *a, const void *b) {
  return memcmp(a, b, 4 * sizeof(int64_t)) == 0;
}

static VolBricks *new_on_shelf(VolShelf *shelf, size_t voxel_size, bool has_loader) {
  VolBricks *bricks = g_new0(VolBricks, 1);

  *bricks = (VolBricks){.voxel_size = voxel_size, .has_loader = has_loader, .shelf = shelf};
  g_mutex_init(&bricks->lock);
  bricks->bricks =
    g_hash_table_new_full(hash_origin, equal_origins, NULL, (GDestroyNotify)vol_brick_unref);
  return bricks;
}

VolBricks *vol_bricks_new_with_loader(size_t voxel_size, VolReader load, void *source,
                                      GDestroyNotify free_source, VolJob *job) {
  uint64_t limit = vol_memory_get_share(job);

  return new_on_shelf(vol_shelf_new(voxel_size, limit, load, source, free_source), voxel_size,
                      load != NULL);
}

VolBricks *vol_bricks_new(size_t voxel_size, VolJob *job) {
  return vol_bricks_new_with_loader(voxel_size, NULL, NULL, NULL, job);
}

static bool load_from_volume(void *volume, const VolTile *into, GError **error) {
  VolTile inside = vol_tile_crop(into, (int64_t[4]){0}, vol_volume_get_header(volume)->shape);

  return vol_tile_count_voxels(&inside) == 0 || vol_volume_read(volume, VOL_STORED, &inside, error);
}

VolBricks *vol_bricks_new_over(VolVolume *volume, VolJob *job) {
  return vol_bricks_new_with_loader(vol_volume_get_voxel_size(volume, VOL_STORED), load_from_volume,
                                    vol_ref(volume), vol_unref, job);
}

/* Takes the reference. Call it with the lock. */
static void put(VolBricks *bricks, VolBrick *brick) {
  g_hash_table_replace(bricks->bricks, (void *)vol_brick_get_origin(brick), brick);
}

static void share(void *origin, void *brick, void *copy) {
  put(copy, vol_brick_ref(brick));
}

VolBricks *vol_bricks_snapshot(VolBricks *bricks) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bricks->lock);
  VolBricks *copy =
    new_on_shelf(vol_shelf_ref(bricks->shelf), bricks->voxel_size, bricks->has_loader);

  g_hash_table_foreach(bricks->bricks, share, copy);
  return copy;
}

void vol_bricks_free(VolBricks *bricks) {
  g_hash_table_unref(bricks->bricks);
  vol_shelf_unref(bricks->shelf);
  g_mutex_clear(&bricks->lock);
  g_free(bricks);
}

/* Gives `visit` each brick's part of the tile. */
static bool for_each_brick(VolBricks *bricks, const VolTile *tile, Visit visit, GError **error) {
  int64_t first[4];
  int64_t end[4];
  int64_t at[4];

  for (int axis = 0; axis < 4; axis++) {
    first[axis] = tile->origin[axis] & -brick_shape[axis];
    end[axis] = tile->origin[axis] + tile->shape[axis];
  }
  for (at[3] = first[3]; at[3] < end[3]; at[3]++)
    for (at[2] = first[2]; at[2] < end[2]; at[2] += VOL_BRICK)
      for (at[1] = first[1]; at[1] < end[1]; at[1] += VOL_BRICK)
        for (at[0] = first[0]; at[0] < end[0]; at[0] += VOL_BRICK) {
          VolTile part = vol_tile_crop(tile, at, brick_shape);

          if (!visit(bricks, at, &part, error))
            return false;
        }
  return true;
}

static VolBrick *find(VolBricks *bricks, const int64_t origin[4]) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bricks->lock);
  VolBrick *brick = g_hash_table_lookup(bricks->bricks, origin);

  if (!brick && bricks->has_loader) {
    brick = vol_brick_new(bricks->shelf, origin, NULL);
    put(bricks, brick);
  }
  return brick ? vol_brick_ref(brick) : NULL;
}

static bool read_part(VolBricks *bricks, const int64_t origin[4], const VolTile *part,
                      GError **error) {
  VolBrick *brick = find(bricks, origin);

  if (!brick) {
    vol_tile_fill(part, &(uint64_t){0});
    return true;
  }

  bool ok = vol_brick_read(brick, part, error);

  vol_brick_unref(brick);
  return ok;
}

static bool write_part(VolBricks *bricks, const int64_t origin[4], const VolTile *part,
                       GError **error) {
  void *buffer = vol_brick_buffer_new(bricks->shelf, error);

  if (!buffer)
    return false;

  VolTile whole = vol_tile_make(buffer, bricks->voxel_size, origin, brick_shape);

  if (vol_tile_count_voxels(part) < vol_tile_count_voxels(&whole) &&
      !read_part(bricks, origin, &whole, error)) {
    vol_brick_buffer_free(buffer);
    return false;
  }
  vol_tile_copy(part, &whole);

  VolBrick *brick = vol_brick_new(bricks->shelf, origin, buffer);

  g_mutex_lock(&bricks->lock);
  put(bricks, brick);
  g_mutex_unlock(&bricks->lock);
  return vol_shelf_make_room(bricks->shelf, error);
}

bool vol_bricks_read(VolBricks *bricks, const VolTile *into, GError **error) {
  return for_each_brick(bricks, into, read_part, error);
}

bool vol_bricks_write(VolBricks *bricks, const VolTile *from, GError **error) {
  return for_each_brick(bricks, from, write_part, error);
}

bool vol_bricks_holds(VolBricks *bricks, const int64_t origin[4]) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bricks->lock);

  return g_hash_table_contains(bricks->bricks, origin);
}

bool vol_bricks_borrow(VolBricks *bricks, const int64_t origin[4], VolLoan *loan) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bricks->lock);
  const VolBrick *brick = g_hash_table_lookup(bricks->bricks, origin);

  return brick && vol_brick_borrow(brick, loan);
}

void vol_bricks_filter(VolBricks *bricks, VolBrickFilter keeps, void *data) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bricks->lock);
  GHashTableIter iterator;
  const int64_t *origin;
  void *brick;

  g_hash_table_iter_init(&iterator, bricks->bricks);
  while (g_hash_table_iter_next(&iterator, (void **)&origin, &brick))
    if (!keeps(origin, vol_brick_is_written(brick), data))
      g_hash_table_iter_remove(&iterator);
}

static bool read_volume(void *bricks, const VolTile *into, GError **error) {
  return vol_bricks_read(bricks, into, error);
}

VolVolume *vol_volume_new_from_bricks(const VolHeader *header, VolBricks *bricks) {
  return vol_volume_new_from_reader(header, read_volume, bricks, (GDestroyNotify)vol_bricks_free);
}

VolBricks *vol_bricks_new_for_editing(VolVolume *volume, VolJob *job) {
  VolBricks *own = vol_volume_peek_source(volume, read_volume);

  return own ? vol_bricks_snapshot(own) : vol_bricks_new_over(volume, job);
}

/* Widens the box to hold the bricks that were written to `bricks` and that `other` lacks. */
static void enclose_changes(VolBricks *bricks, VolBricks *other, int64_t low[3], int64_t high[3]) {
  GHashTableIter iterator;
  const int64_t *origin;
  void *brick;

  g_hash_table_iter_init(&iterator, bricks->bricks);
  while (g_hash_table_iter_next(&iterator, (void **)&origin, &brick)) {
    if (!vol_brick_is_written(brick) || g_hash_table_lookup(other->bricks, origin) == brick)
      continue;
    for (int axis = 0; axis < 3; axis++) {
      low[axis] = MIN(low[axis], origin[axis]);
      high[axis] = MAX(high[axis], origin[axis] + VOL_BRICK);
    }
  }
}

bool vol_volume_find_changes(const VolVolume *one, const VolVolume *other, int64_t low[3],
                             int64_t high[3]) {
  const VolHeader *header = vol_volume_get_header(one);
  VolBricks *a = vol_volume_peek_source(one, read_volume);
  VolBricks *b = vol_volume_peek_source(other, read_volume);

  if (!a || !b || a == b || a->shelf != b->shelf ||
      !vol_header_same_grid(header, vol_volume_get_header(other)))
    return false;

  /* In order of address, so that two callers cannot wait for each other. */
  g_autoptr(GMutexLocker) first = g_mutex_locker_new(&MIN(a, b)->lock);
  g_autoptr(GMutexLocker) second = g_mutex_locker_new(&MAX(a, b)->lock);

  memcpy(low, header->shape, 3 * sizeof *low);
  memset(high, 0, 3 * sizeof *high);
  enclose_changes(a, b, low, high);
  enclose_changes(b, a, low, high);
  for (int axis = 0; axis < 3; axis++) {
    high[axis] = MIN(high[axis], header->shape[axis]);
    low[axis] = CLAMP(low[axis], 0, high[axis]);
  }
  return true;
}
