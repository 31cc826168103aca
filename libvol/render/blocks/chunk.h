/* A world's blocks in the form that its shader reads, and reading them off the main thread.
 *
 * Rays step through cells. A cell is a block, or for the smooth look the cube whose corners are the
 * centres of that block and of those before it along each axis. It is occupied if any of those
 * eight is solid, so one distance field serves every look. */
#pragma once

#include "render/voxels/errand.h"

#include <vol/world.h>

/* As in blocks.glsl. A chunk holds 16³ cells, with two blocks before them and one after. */
enum { VOL_CHUNK = 16, VOL_CHUNK_APRON = 2, VOL_CHUNK_SIDE = VOL_CHUNK + 3, VOL_REGION_CHUNKS = 8 };

typedef struct {
  VolBlock block;
  uint8_t light;
  uint8_t clearance; /* within the chunk */
} VolChunkTexel;

typedef struct {
  VolChunkTexel texels[VOL_CHUNK_SIDE][VOL_CHUNK_SIDE][VOL_CHUNK_SIDE];
} VolChunk;

/* The chunks of a region, x fastest. Only those that hold a surface are made. */
typedef struct {
  int64_t origin[3];
  VolChunk *chunks[VOL_REGION_CHUNKS];
  VolBlock middles[VOL_REGION_CHUNKS]; /* the others are all as solid or as open as this block */
} VolChunkSet;

/* Regions to read. */
typedef struct {
  VolVolume *snapshot;
  GArray *sets;
  VolErrand errand;
} VolChunkBatch;

VolChunkBatch *vol_chunk_batch_new(VolVolume *snapshot);

/* Stops the reading, if it goes on. */
void vol_chunk_batch_free(VolChunkBatch *batch);

void vol_chunk_batch_add(VolChunkBatch *batch, const int64_t origin[3]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolChunkBatch, vol_chunk_batch_free)
