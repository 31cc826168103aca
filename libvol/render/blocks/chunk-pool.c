#include "render/blocks/chunk-pool.h"

#include "core/base.h"
#include "model/tile.h"
#include "render/voxels/texels.h"

enum { COLUMNS = 32, ROWS = 16, SHEET = COLUMNS * ROWS, MOST_SHEETS = UINT8_MAX };

void vol_chunk_pool_init(VolChunkPool *pool, uint64_t bytes, int texture_limit) {
  int sheets = MIN(texture_limit / VOL_CHUNK_SIDE, MOST_SHEETS);

  *pool = (VolChunkPool){.most = (int)CLAMP(bytes / sizeof(VolChunk), 1, (uint64_t)sheets * SHEET),
                         .spare = g_array_new(false, false, sizeof(int))};
  for (size_t i = 0; i < G_N_ELEMENTS(pool->buried); i++)
    pool->buried[i] = VOL_NO_SLOT;
}

void vol_chunk_pool_clear(VolChunkPool *pool) {
  vol_gl_texture_clear(&pool->texture);
  g_clear_pointer(&pool->spare, g_array_unref);
}

void vol_chunk_pool_locate(int slot, uint8_t place[3]) {
  place[0] = slot % COLUMNS;
  place[1] = slot / COLUMNS % ROWS;
  place[2] = slot / SHEET;
}

static void grow(VolChunkPool *pool) {
  enum { WIDTH = COLUMNS * VOL_CHUNK_SIDE, HEIGHT = ROWS * VOL_CHUNK_SIDE };
  int sheets = (int)MIN(pool->sheets * 3 / 2 + 1, vol_ceil_div(pool->most, SHEET));
  GLuint larger =
    vol_gl_texture_new(GL_RGBA8, GL_LINEAR, WIDTH, HEIGHT, (int64_t)sheets * VOL_CHUNK_SIDE);

  if (pool->texture)
    glCopyImageSubData(pool->texture, GL_TEXTURE_3D, 0, 0, 0, 0, larger, GL_TEXTURE_3D, 0, 0, 0, 0,
                       WIDTH, HEIGHT, pool->sheets * VOL_CHUNK_SIDE);
  vol_gl_texture_clear(&pool->texture);
  pool->texture = larger;
  pool->sheets = sheets;
}

static int take_slot(VolChunkPool *pool) {
  if (pool->spare->len == 0)
    return pool->used++;

  int slot = g_array_index(pool->spare, int, pool->spare->len - 1);

  g_array_set_size(pool->spare, pool->spare->len - 1);
  return slot;
}

int vol_chunk_pool_add(VolChunkPool *pool, const VolChunk *chunk) {
  static const VolTexels texels = {.channels = GL_RGBA, .type = GL_UNSIGNED_BYTE};
  const int64_t side = VOL_CHUNK_SIDE;
  VolTile tile = vol_tile_make((void *)chunk, sizeof(VolChunkTexel), (int64_t[4]){0},
                               (int64_t[]){side, side, side, 1});
  int slot = take_slot(pool);
  uint8_t place[3];

  if (slot >= pool->sheets * SHEET)
    grow(pool);
  vol_chunk_pool_locate(slot, place);
  vol_gl_bind(0, GL_TEXTURE_3D, pool->texture);
  vol_texels_upload(&texels, &tile, (int64_t[]){place[0] * side, place[1] * side, place[2] * side});
  return slot;
}

int vol_chunk_pool_add_buried(VolChunkPool *pool, uint8_t material) {
  if (pool->buried[material] != VOL_NO_SLOT)
    return pool->buried[material];

  g_autofree VolChunk *chunk = g_new(VolChunk, 1);
  VolChunkTexel *texels = (VolChunkTexel *)chunk;

  for (size_t i = 0; i < sizeof *chunk / sizeof *texels; i++)
    texels[i] = (VolChunkTexel){{UINT8_MAX, material}};
  pool->buried[material] = vol_chunk_pool_add(pool, chunk);
  return pool->buried[material];
}

void vol_chunk_pool_remove(VolChunkPool *pool, int slot) {
  for (size_t i = 0; i < G_N_ELEMENTS(pool->buried); i++)
    if (pool->buried[i] == slot)
      return;
  g_array_append_val(pool->spare, slot);
}
