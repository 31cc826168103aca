#include "render/blocks/chunk.h"

#include "core/base.h"
#include "render/voxels/clearance.h"
#include "world/box.h"
#include "world/snapshot.h"

enum { SIDE = VOL_REGION_SIZE + VOL_CHUNK_SIDE - VOL_CHUNK, MIDDLE = VOL_CHUNK_SIDE / 2 };

/* A region, with the aprons of its chunks. */
typedef struct {
  VolBlock blocks[SIDE][SIDE][SIDE];
  uint8_t light[SIDE][SIDE][SIDE];
  uint64_t solids[SIDE][SIDE]; /* a bit for each block of a row */
} Surroundings;

typedef struct {
  int x;
  int y;
  int z;
} Corner;

static void mark_solids(Surroundings *near) {
  for (int z = 0; z < SIDE; z++)
    for (int y = 0; y < SIDE; y++) {
      uint64_t row = 0;

      for (int x = 0; x < SIDE; x++)
        row |= (uint64_t)(near->blocks[z][y][x].density >= VOL_SOLID) << x;
      near->solids[z][y] = row;
    }
}

/* Whether all the blocks that touch the chunk's cells are solid; or if not `solid`, none. */
static bool is_all(const Surroundings *near, Corner corner, bool solid) {
  uint64_t mask = ((UINT64_C(1) << (VOL_CHUNK_SIDE - 1)) - 1) << (corner.x + 1);

  for (int z = 1; z < VOL_CHUNK_SIDE; z++)
    for (int y = 1; y < VOL_CHUNK_SIDE; y++)
      if ((near->solids[corner.z + z][corner.y + y] & mask) != (solid ? mask : 0))
        return false;
  return true;
}

static void find_clearances(const Surroundings *near, Corner corner, const VolTile *cells) {
  for (int z = 0; z < VOL_CHUNK; z++)
    for (int y = 0; y < VOL_CHUNK; y++) {
      const uint64_t *below = &near->solids[corner.z + z + 1][corner.y + y + 1];
      const uint64_t *above = &near->solids[corner.z + z + 2][corner.y + y + 1];
      uint64_t solids = (below[0] | below[1] | above[0] | above[1]) >> (corner.x + 1);
      uint8_t *row = vol_tile_row(cells, y, z);

      for (int x = 0; x < VOL_CHUNK; x++)
        row[x] = solids >> x & 3 ? 0 : row[x];
    }
  vol_clearances_spread(cells);
}

static VolChunk *make_chunk(const Surroundings *near, Corner corner) {
  VolChunk *chunk = g_new(VolChunk, 1);
  VolTile cells;
  g_autofree void *buffer =
    vol_clearances_new((int64_t[]){VOL_CHUNK, VOL_CHUNK, VOL_CHUNK}, &cells);

  for (int z = 0; z < VOL_CHUNK_SIDE; z++)
    for (int y = 0; y < VOL_CHUNK_SIDE; y++)
      for (int x = 0; x < VOL_CHUNK_SIDE; x++)
        chunk->texels[z][y][x] =
          (VolChunkTexel){near->blocks[corner.z + z][corner.y + y][corner.x + x],
                          near->light[corner.z + z][corner.y + y][corner.x + x]};

  find_clearances(near, corner, &cells);
  for (int z = 0; z < VOL_CHUNK; z++)
    for (int y = 0; y < VOL_CHUNK; y++)
      for (int x = 0; x < VOL_CHUNK; x++)
        chunk->texels[z + VOL_CHUNK_APRON][y + VOL_CHUNK_APRON][x + VOL_CHUNK_APRON].clearance =
          *(uint8_t *)vol_tile_at(&cells, x, y, z, 0);
  return chunk;
}

static bool read_set(int64_t index, int worker, void *data, GError **error) {
  const VolChunkBatch *batch = data;
  const VolWorld *world = vol_volume_peek_world(batch->snapshot);
  VolChunkSet *set = &g_array_index(batch->sets, VolChunkSet, index);
  g_autofree Surroundings *near = g_new(Surroundings, 1);
  bool has_light = false;
  VolBlockBox box;

  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = set->origin[axis] - VOL_CHUNK_APRON;
    box.high[axis] = box.low[axis] + SIDE;
  }
  if (!vol_world_read(world, &box, (VolBlock *)near->blocks, error))
    return false;
  mark_solids(near);

  for (int i = 0; i < VOL_REGION_CHUNKS; i++) {
    Corner corner = {(i & 1) * VOL_CHUNK, (i >> 1 & 1) * VOL_CHUNK, (i >> 2) * VOL_CHUNK};

    set->middles[i] = near->blocks[corner.z + MIDDLE][corner.y + MIDDLE][corner.x + MIDDLE];
    if (is_all(near, corner, set->middles[i].density >= VOL_SOLID))
      continue;
    if (!has_light && !vol_world_read_light(world, &box, (uint8_t *)near->light, error))
      return false;
    has_light = true;
    set->chunks[i] = make_chunk(near, corner);
  }
  return true;
}

static void clear_set(void *data) {
  VolChunkSet *set = data;

  for (int i = 0; i < VOL_REGION_CHUNKS; i++)
    g_free(set->chunks[i]);
}

VolChunkBatch *vol_chunk_batch_new(VolVolume *snapshot) {
  VolChunkBatch *batch = g_new0(VolChunkBatch, 1);

  batch->snapshot = vol_ref(snapshot);
  batch->sets = g_array_new(false, false, sizeof(VolChunkSet));
  g_array_set_clear_func(batch->sets, clear_set);
  batch->errand = (VolErrand){read_set, batch, batch->sets};
  return batch;
}

void vol_chunk_batch_free(VolChunkBatch *batch) {
  vol_errand_clear(&batch->errand);
  g_array_unref(batch->sets);
  vol_unref(batch->snapshot);
  g_free(batch);
}

void vol_chunk_batch_add(VolChunkBatch *batch, const int64_t origin[3]) {
  VolChunkSet set = {{origin[0], origin[1], origin[2]}};

  g_array_append_val(batch->sets, set);
}
