#include "model/brick.h"

#include "core/base.h"
#include "core/file.h"
#include "model/tile.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

struct VolShelf {
  size_t voxel_size;
  uint64_t cache_limit;
  VolReader load;
  void *source;
  GDestroyNotify free_source;

  int file;  /* -1 until a brick spills */
  int forks; /* the cache's, when the file was made */
  GArray *free_slots;
};

/* A brick is one value, or is in memory, or in a slot of the file, or still with the loader. */
struct VolBrick {
  int64_t origin[4];
  VolShelf *shelf;
  int references;
  bool is_written;
  bool is_uniform;
  bool is_loading;
  uint8_t loads; /* up to 2 */
  uint8_t value[8];
  void *buffer;
  int64_t slot; /* or -1 */
  GList link;   /* its `data` is set while the brick is in the cache's queue */
};

/* One cache serves all stores. Its lock guards every changing field above, but no copying. */
static struct {
  GMutex lock;
  GCond loaded;
  GQueue bricks; /* the most recently used first */
  uint64_t bytes;
  int forks;
} cache;

static void before_fork(void) {
  g_mutex_lock(&cache.lock);
  cache.forks++;
}

static void after_fork(void) {
  g_mutex_unlock(&cache.lock);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(before_fork, after_fork, after_fork);
}

static const int64_t brick_shape[4] = {VOL_BRICK, VOL_BRICK, VOL_BRICK, 1};

static size_t brick_bytes(const VolShelf *shelf) {
  return shelf->voxel_size * VOL_BRICK * VOL_BRICK * VOL_BRICK;
}

VolShelf *vol_shelf_new(size_t voxel_size, uint64_t cache_limit, VolReader load, void *source,
                        GDestroyNotify free_source) {
  VolShelf *shelf = g_atomic_rc_box_new0(VolShelf);

  *shelf = (VolShelf){voxel_size, cache_limit, load, source, free_source, .file = -1};
  shelf->free_slots = g_array_new(false, false, sizeof(int64_t));
  return shelf;
}

VolShelf *vol_shelf_ref(VolShelf *shelf) {
  return g_atomic_rc_box_acquire(shelf);
}

static void clear_shelf(void *data) {
  VolShelf *shelf = data;

  if (shelf->free_source)
    shelf->free_source(shelf->source);
  vol_file_close(shelf->file);
  g_array_unref(shelf->free_slots);
}

void vol_shelf_unref(VolShelf *shelf) {
  g_atomic_rc_box_release_full(shelf, clear_shelf);
}

/* Stands before a brick's voxels, so that a reader can finish copying from one that is evicted. */
typedef struct {
  _Alignas(max_align_t) gatomicrefcount references;
} Counter;

void *vol_brick_buffer_new(const VolShelf *shelf, GError **error) {
  Counter *counter = g_try_malloc(sizeof *counter + brick_bytes(shelf));

  if (!counter) {
    vol_fail_memory(error);
    return NULL;
  }
  g_atomic_ref_count_init(&counter->references);
  return counter + 1;
}

static void *share_buffer(void *buffer) {
  if (buffer)
    g_atomic_ref_count_inc(&((Counter *)buffer - 1)->references);
  return buffer;
}

void vol_brick_buffer_free(void *buffer) {
  if (buffer && g_atomic_ref_count_dec(&((Counter *)buffer - 1)->references))
    g_free((Counter *)buffer - 1);
}

static void enqueue(VolBrick *brick) {
  brick->link.data = brick;
  g_queue_push_head_link(&cache.bricks, &brick->link);
  cache.bytes += brick_bytes(brick->shelf);
}

static void dequeue(VolBrick *brick) {
  g_queue_unlink(&cache.bricks, &brick->link);
  brick->link.data = NULL;
  cache.bytes -= brick_bytes(brick->shelf);
}

/* Takes the buffer. Call it without the lock. */
static void install(VolBrick *brick, char *buffer) {
  size_t size = brick->shelf->voxel_size;
  bool is_uniform = memcmp(buffer, buffer + size, brick_bytes(brick->shelf) - size) == 0;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache.lock);

  if (is_uniform) {
    memcpy(brick->value, buffer, size);
    brick->is_uniform = true;
    vol_brick_buffer_free(buffer);
  } else {
    brick->buffer = buffer;
    enqueue(brick);
  }
}

VolBrick *vol_brick_new(VolShelf *shelf, const int64_t origin[4], void *buffer) {
  VolBrick *brick = g_new0(VolBrick, 1);

  memcpy(brick->origin, origin, sizeof brick->origin);
  brick->shelf = vol_shelf_ref(shelf);
  brick->references = 1;
  brick->slot = -1;
  brick->is_written = buffer != NULL;
  if (buffer)
    install(brick, buffer);
  return brick;
}

VolBrick *vol_brick_ref(VolBrick *brick) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache.lock);

  brick->references++;
  return brick;
}

void vol_brick_unref(VolBrick *brick) {
  g_mutex_lock(&cache.lock);

  bool is_last = --brick->references == 0;

  if (is_last && brick->link.data)
    dequeue(brick);
  if (is_last && brick->slot >= 0)
    g_array_append_val(brick->shelf->free_slots, brick->slot);
  g_mutex_unlock(&cache.lock);

  if (is_last) {
    g_clear_pointer(&brick->buffer, vol_brick_buffer_free);
    vol_shelf_unref(brick->shelf);
    g_free(brick);
  }
}

const int64_t *vol_brick_get_origin(const VolBrick *brick) {
  return brick->origin;
}

bool vol_brick_is_written(const VolBrick *brick) {
  return brick->is_written;
}

bool vol_brick_borrow(const VolBrick *brick, VolLoan *loan) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache.lock);

  loan->voxels = share_buffer(brick->buffer);
  memcpy(loan->value, brick->value, sizeof loan->value);
  return loan->voxels || brick->is_uniform;
}

void vol_loan_return(VolLoan *loan) {
  g_clear_pointer(&loan->voxels, vol_brick_buffer_free);
}

/* After a fork, two processes share the file. So its offset, which they also share, counts the
 * slots; and neither reuses one, since the other may still need it. */
static int64_t take_slot(VolShelf *shelf) {
  GArray *spare = shelf->free_slots;

  if (spare->len == 0 || shelf->forks != cache.forks)
    return lseek(shelf->file, 1, SEEK_CUR) - 1;

  int64_t slot = g_array_index(spare, int64_t, spare->len - 1);

  g_array_set_size(spare, spare->len - 1);
  return slot;
}

/* Called with the lock, which it gives up while it writes. */
static bool spill(VolBrick *brick, GError **error) {
  VolShelf *shelf = brick->shelf;

  if (shelf->file < 0) {
    shelf->file = vol_file_open_temporary(error);
    shelf->forks = cache.forks;
  }
  if (shelf->file < 0)
    return false;

  int64_t slot = take_slot(shelf);
  size_t bytes = brick_bytes(shelf);

  g_mutex_unlock(&cache.lock);
  bool ok = vol_file_write(shelf->file, slot * bytes, brick->buffer, bytes, error);
  g_mutex_lock(&cache.lock);

  if (ok)
    brick->slot = slot;
  else
    vol_file_blame_temporary(error);
  return ok;
}

bool vol_shelf_make_room(const VolShelf *shelf, GError **error) {
  bool ok = true;

  g_mutex_lock(&cache.lock);
  while (ok && cache.bytes > shelf->cache_limit) {
    VolBrick *brick = g_queue_peek_tail(&cache.bricks);

    dequeue(brick);
    brick->references++;

    /* A brick that was loaded once is dropped. One that had to be loaded again is being read in an
     * order that the cache cannot serve, and reads from the file cost less than loading. */
    ok = brick->loads == 1 || spill(brick, error);
    if (ok)
      g_clear_pointer(&brick->buffer, vol_brick_buffer_free);
    else
      enqueue(brick);

    g_mutex_unlock(&cache.lock);
    vol_brick_unref(brick);
    g_mutex_lock(&cache.lock);
  }
  g_mutex_unlock(&cache.lock);
  return ok;
}

/* Reads only the rows that are wanted, and keeps nothing: the system's page cache does that. */
static bool read_spilled(const VolBrick *brick, const VolTile *into, GError **error) {
  const VolShelf *shelf = brick->shelf;
  g_autofree char *buffer = g_try_malloc(brick_bytes(shelf));

  if (!buffer)
    return vol_fail_memory(error);

  VolTile whole = vol_tile_make(buffer, shelf->voxel_size, brick->origin, brick_shape);
  VolTile part = vol_tile_crop(&whole, into->origin, into->shape);
  char *start = part.data;
  char *end = vol_tile_at(&part, part.shape[0], part.shape[1] - 1, part.shape[2] - 1, 0);
  off_t offset = (off_t)(brick->slot * brick_bytes(shelf));

  /* Whoever reads the first slice is likely to come back for the rest. */
  if (part.origin[2] == brick->origin[2] && part.shape[2] < VOL_BRICK)
    posix_fadvise(shelf->file, offset, (off_t)brick_bytes(shelf), POSIX_FADV_WILLNEED);
  if (!vol_file_read(shelf->file, offset + (start - buffer), start, end - start, error))
    return false;
  vol_tile_copy(&part, into);
  return true;
}

static bool load(VolBrick *brick, const VolTile *into, GError **error) {
  VolShelf *shelf = brick->shelf;
  void *buffer = vol_brick_buffer_new(shelf, error);
  VolTile whole = vol_tile_make(buffer, shelf->voxel_size, brick->origin, brick_shape);

  if (buffer)
    memset(buffer, 0, brick_bytes(shelf));

  bool ok = buffer && shelf->load(shelf->source, &whole, error);

  if (ok) {
    vol_tile_copy(&whole, into);
    install(brick, buffer);
  } else {
    vol_brick_buffer_free(buffer);
  }

  g_mutex_lock(&cache.lock);
  brick->is_loading = false;
  g_cond_broadcast(&cache.loaded);
  g_mutex_unlock(&cache.lock);
  return ok && vol_shelf_make_room(shelf, error);
}

bool vol_brick_read(VolBrick *brick, const VolTile *into, GError **error) {
  g_mutex_lock(&cache.lock);
  while (brick->is_loading)
    g_cond_wait(&cache.loaded, &cache.lock);

  void *buffer = share_buffer(brick->buffer);
  bool must_load = !buffer && !brick->is_uniform && brick->slot < 0;

  if (brick->link.data) {
    dequeue(brick);
    enqueue(brick);
  }
  if (must_load) {
    brick->is_loading = true;
    brick->loads = MIN(brick->loads + 1, 2);
  }
  g_mutex_unlock(&cache.lock);

  if (must_load)
    return load(brick, into, error);
  if (brick->is_uniform) {
    vol_tile_fill(into, brick->value);
    return true;
  }
  if (!buffer)
    return read_spilled(brick, into, error);

  VolTile whole = vol_tile_make(buffer, brick->shelf->voxel_size, brick->origin, brick_shape);

  vol_tile_copy(&whole, into);
  vol_brick_buffer_free(buffer);
  return true;
}
