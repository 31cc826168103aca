/* Chunks on the GPU: slots in one texture, which grows as they are needed. */
#pragma once

#include "render/blocks/chunk.h"
#include "render/draw/gl.h"

enum { VOL_NO_SLOT = -1 };

typedef struct {
  GLuint texture;
  int sheets;      /* of slots, that the texture has */
  int used;        /* slots that have ever been given out */
  int most;        /* that there may be */
  GArray *spare;   /* of int: those that have come back */
  int buried[256]; /* for each material, the slot that all its chunks without a surface share */
} VolChunkPool;

/* It will take no more than so many bytes, in a texture no deeper than `texture_limit`. */
void vol_chunk_pool_init(VolChunkPool *pool, uint64_t bytes, int texture_limit);
void vol_chunk_pool_clear(VolChunkPool *pool);

static inline int vol_chunk_pool_count_free(const VolChunkPool *pool) {
  return pool->most - pool->used + (int)pool->spare->len;
}

/* Each returns a slot. One must be free. */
int vol_chunk_pool_add(VolChunkPool *pool, const VolChunk *chunk);
int vol_chunk_pool_add_buried(VolChunkPool *pool, uint8_t material);

void vol_chunk_pool_remove(VolChunkPool *pool, int slot);

/* Where a slot lies in the texture, counted in slots. */
void vol_chunk_pool_locate(int slot, uint8_t place[3]);
