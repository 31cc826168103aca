#include "render/blocks/terrain.h"

#include "core/base.h"
#include "render/vantage.h"
#include "render/voxels/clearance.h"
#include "render/voxels/texels.h"
#include "world/box.h"
#include "world/snapshot.h"

/* Regions. The first batch after a change is small, so that an edit shows at once. */
enum { FIRST_BATCH = 32, LARGEST_BATCH = 256 };

typedef struct {
  int slots[VOL_REGION_CHUNKS];
  bool is_stale;
} Region;

typedef struct {
  int64_t origin[3];
  double distance;
} Missing;

VolTerrain *vol_terrain_new(void) {
  VolTerrain *terrain = g_new0(VolTerrain, 1);

  terrain->regions = vol_places_new(g_free);
  terrain->missing = g_array_new(false, false, sizeof(Missing));
  return terrain;
}

void vol_terrain_free(VolTerrain *terrain) {
  g_clear_pointer(&terrain->batch, vol_chunk_batch_free);
  vol_chunk_pool_clear(&terrain->pool);
  vol_gl_texture_clear(&terrain->table);
  vol_gl_texture_clear(&terrain->palette);
  g_hash_table_unref(terrain->regions);
  g_array_unref(terrain->missing);
  vol_unref(terrain->snapshot);
  g_free(terrain);
}

void vol_terrain_bind(const VolTerrain *terrain) {
  vol_gl_bind(0, GL_TEXTURE_3D, terrain->pool.texture);
  vol_gl_bind(1, GL_TEXTURE_3D, terrain->table);
  vol_gl_bind(2, GL_TEXTURE_2D, terrain->palette);
}

static void send_palette(VolTerrain *terrain, const VolBlockMaterial *materials) {
  uint8_t rows[2][256][4] = {0};

  for (int i = 0; i < 256; i++) {
    memcpy(rows[0][i], materials[i].colour, sizeof materials[i].colour);
    rows[1][i][0] = MIN(materials[i].emission, VOL_FULL_LIGHT) * UINT8_MAX / VOL_FULL_LIGHT;
    rows[1][i][1] = materials[i].reflectance;
  }
  vol_gl_texture_clear(&terrain->palette);
  terrain->palette = vol_gl_texture_new(GL_RGBA8, GL_NEAREST, 256, 2, 0);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 256, 2, GL_RGBA, GL_UNSIGNED_BYTE, rows);
}

static void send_table(VolTerrain *terrain) {
  static const VolTexels texels = {.channels = GL_RGBA_INTEGER, .type = GL_UNSIGNED_BYTE};
  const int64_t *low = terrain->window.low;
  int64_t shape[4] = {[3] = 1};
  GHashTableIter iterator;
  const int64_t *origin;
  const Region *region;
  VolTile cells;

  for (int axis = 0; axis < 3; axis++)
    shape[axis] = MAX(vol_blocks_side(&terrain->window, axis) / VOL_CHUNK, 1);

  g_autofree void *clearances = vol_clearances_new(shape, &cells);
  g_autofree uint8_t(*entries)[4] = g_malloc0_n(vol_tile_count_voxels(&cells), 4);
  VolTile table = vol_tile_make(entries, 4, cells.origin, shape);

  g_hash_table_iter_init(&iterator, terrain->regions);
  while (g_hash_table_iter_next(&iterator, (void **)&origin, (void **)&region))
    for (int i = 0; i < VOL_REGION_CHUNKS; i++) {
      int64_t x = (origin[0] - low[0]) / VOL_CHUNK + (i & 1);
      int64_t y = (origin[1] - low[1]) / VOL_CHUNK + (i >> 1 & 1);
      int64_t z = (origin[2] - low[2]) / VOL_CHUNK + (i >> 2);

      if (region->slots[i] != VOL_NO_SLOT) {
        vol_chunk_pool_locate(region->slots[i], vol_tile_at(&table, x, y, z, 0));
        *(uint8_t *)vol_tile_at(&cells, x, y, z, 0) = 0;
      }
    }

  vol_clearances_spread(&cells);
  for (int64_t row = 0; row < vol_tile_count_rows(&cells); row++)
    for (int64_t x = 0; x < shape[0]; x++)
      entries[row * shape[0] + x][3] = ((uint8_t *)vol_tile_nth_row(&cells, row))[x];

  vol_gl_texture_clear(&terrain->table);
  terrain->table = vol_gl_texture_new(GL_RGBA8UI, GL_NEAREST, shape[0], shape[1], shape[2]);
  vol_texels_upload(&texels, &table, table.origin);
}

static void empty_region(VolTerrain *terrain, const Region *region) {
  for (int i = 0; i < VOL_REGION_CHUNKS; i++)
    if (region->slots[i] != VOL_NO_SLOT)
      vol_chunk_pool_remove(&terrain->pool, region->slots[i]);
}

/* Of a region's middle from the centre. */
static double measure_distance(const VolTerrain *terrain, const int64_t origin[3]) {
  VolVector corner = {(double)origin[0], (double)origin[1], (double)origin[2]};
  VolVector middle = vol_vector_move(corner, (VolVector){1, 1, 1}, VOL_REGION_SIZE / 2.0);

  return vol_vector_length(vol_vector_subtract(middle, terrain->centre));
}

static gboolean drop_if_outside(void *origin, void *region, void *data) {
  VolTerrain *terrain = data;

  if (vol_blocks_hold(&terrain->window, origin))
    return false;
  empty_region(terrain, region);
  return true;
}

static void place_window(VolTerrain *terrain, const VolPass *pass) {
  const VolWorld *world = vol_volume_peek_world(terrain->snapshot);

  terrain->centre = vol_vantage_find_centre(pass->scene, world);
  terrain->reach = fmin(vol_vantage_find_reach(pass->scene, world), terrain->most_reach);

  VolBlockBox window = vol_vantage_find_regions(world, terrain->centre, terrain->reach);

  if (terrain->table && memcmp(&window, &terrain->window, sizeof window) == 0)
    return;
  terrain->window = window;
  terrain->is_listed = false;
  terrain->version = 0;
  g_hash_table_foreach_remove(terrain->regions, drop_if_outside, terrain);
}

static void mark_stale(void *origin, void *region, void *unused) {
  ((Region *)region)->is_stale = true;
}

static void take_snapshot(VolTerrain *terrain, VolVolume *snapshot) {
  const VolWorld *world = vol_volume_peek_world(snapshot);
  g_autoptr(VolVolume) before = terrain->snapshot;
  g_autoptr(GArray) changes =
    before ? vol_world_list_differences(vol_volume_peek_world(before), world, VOL_CHUNK_APRON, true)
           : NULL;

  g_clear_pointer(&terrain->batch, vol_chunk_batch_free);
  terrain->snapshot = vol_ref(snapshot);
  terrain->is_listed = terrain->has_failed = false;
  terrain->version = 0;
  send_palette(terrain, vol_world_get_palette(world));

  if (!changes) {
    g_hash_table_foreach(terrain->regions, mark_stale, NULL);
    terrain->most_reach = INFINITY;
  }
  for (guint i = 0; changes && i < changes->len; i++) {
    Region *region =
      g_hash_table_lookup(terrain->regions, g_array_index(changes, VolBlockBox, i).low);

    if (region)
      region->is_stale = true;
  }
}

static int compare_missing(const void *a, const void *b) {
  double difference = ((const Missing *)b)->distance - ((const Missing *)a)->distance;

  return (difference > 0) - (difference < 0);
}

static void list_missing(VolTerrain *terrain) {
  g_array_set_size(terrain->missing, 0);
  for (int64_t i = 0; i < vol_blocks_count_regions(&terrain->window); i++) {
    VolBlockBox box = vol_blocks_get_region(&terrain->window, i);
    const Region *region = g_hash_table_lookup(terrain->regions, box.low);
    Missing missing = {{box.low[0], box.low[1], box.low[2]}, measure_distance(terrain, box.low)};

    if (!region || region->is_stale)
      g_array_append_val(terrain->missing, missing);
  }
  g_array_sort(terrain->missing, compare_missing);
  terrain->is_listed = true;
  terrain->batch_size = FIRST_BATCH;
}

/* NULL if nothing is missing. */
static VolChunkBatch *plan_batch(VolTerrain *terrain) {
  GArray *missing = terrain->missing;

  if (!terrain->is_listed)
    list_missing(terrain);
  if (missing->len == 0)
    return NULL;

  VolChunkBatch *batch = vol_chunk_batch_new(terrain->snapshot);

  for (int i = 0; i < terrain->batch_size && missing->len > 0; i++) {
    vol_chunk_batch_add(batch, g_array_index(missing, Missing, missing->len - 1).origin);
    g_array_set_size(missing, missing->len - 1);
  }
  terrain->batch_size = MIN(2 * terrain->batch_size, LARGEST_BATCH);
  return batch;
}

static void take_set(VolTerrain *terrain, const VolChunkSet *set) {
  Region *region = g_hash_table_lookup(terrain->regions, set->origin);

  if (region) {
    empty_region(terrain, region);
  } else {
    region = g_new(Region, 1);
    vol_places_insert(terrain->regions, set->origin, region);
  }

  region->is_stale = false;
  for (int i = 0; i < VOL_REGION_CHUNKS; i++) {
    VolBlock middle = set->middles[i];

    region->slots[i] = set->chunks[i] ? vol_chunk_pool_add(&terrain->pool, set->chunks[i])
                       : middle.density >= VOL_SOLID
                         ? vol_chunk_pool_add_buried(&terrain->pool, middle.material)
                         : VOL_NO_SLOT;
  }
}

/* Draws the window in until there is room for a region, or the region is outside it. */
static bool make_room(VolTerrain *terrain, const VolPass *pass, const int64_t origin[3],
                      GError **error) {
  while (vol_chunk_pool_count_free(&terrain->pool) < VOL_REGION_CHUNKS &&
         vol_blocks_hold(&terrain->window, origin)) {
    terrain->most_reach = 0.9 * terrain->reach;
    if (terrain->most_reach < VOL_REGION_SIZE)
      return vol_fail(error, VOL_ERROR_GPU,
                      _("Not even the nearest blocks fit the GPU memory. Raise --gpu-memory"));
    place_window(terrain, pass);
  }
  return true;
}

static bool receive(VolTerrain *terrain, const VolPass *pass, GError **error) {
  g_autoptr(VolChunkBatch) batch = g_steal_pointer(&terrain->batch);

  if (!vol_errand_check(&batch->errand, error))
    return false;

  terrain->version = 0;
  for (guint i = 0; i < batch->sets->len; i++) {
    const VolChunkSet *set = &g_array_index(batch->sets, VolChunkSet, i);

    if (!make_room(terrain, pass, set->origin, error))
      return false;
    if (vol_blocks_hold(&terrain->window, set->origin))
      take_set(terrain, set);
  }
  return vol_gl_check(error);
}

/* Goes on until it is done, or has to wait for a thread. */
static bool load(VolTerrain *terrain, const VolPass *pass, GError **error) {
  while (!terrain->batch || vol_errand_is_done(&terrain->batch->errand)) {
    if (terrain->batch && !receive(terrain, pass, error))
      return false;

    terrain->batch = plan_batch(terrain);
    if (!terrain->batch)
      break;
    if (!pass->job) {
      vol_errand_start(&terrain->batch->errand, pass->renderer->wake, pass->renderer->wake_data);
      break;
    }
    vol_errand_run(&terrain->batch->errand, pass->job);
  }
  return true;
}

static void make_pool(VolTerrain *terrain, const VolRenderer *renderer) {
  uint64_t bytes = renderer->budget;

  vol_chunk_pool_init(&terrain->pool,
                      renderer->is_software ? MIN(bytes, VOL_LARGEST_SOFTWARE_TEXTURE) : bytes,
                      renderer->texture_limit);
}

bool vol_terrain_update(VolTerrain *terrain, const VolPass *pass, VolVolume *snapshot,
                        GError **error) {
  if (!terrain->pool.spare)
    make_pool(terrain, pass->renderer);
  if (snapshot != terrain->snapshot)
    take_snapshot(terrain, snapshot);
  place_window(terrain, pass);

  bool ok = terrain->has_failed || load(terrain, pass, error);

  terrain->has_failed = terrain->has_failed || !ok;
  if (terrain->version == 0) {
    send_table(terrain);
    terrain->version = ++pass->renderer->changes;
  }
  pass->status->loading = pass->status->loading || terrain->batch;
  if (terrain->reach == terrain->most_reach)
    pass->status->reach = terrain->reach;
  return ok;
}
