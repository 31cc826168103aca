/* All of one level of a volume as a texture, with what the ray caster needs to skip empty space. */
#pragma once

#include "render/voxels/texels.h"

typedef struct {
  VolVolume *level;
  GLuint texture;
  int64_t next_piece; /* to be read */
  int cell;           /* voxels along a cell */
  VolTile ranges;     /* of float[2]: the least and the greatest value in each cell */
  GLuint clearances;
  uint64_t clearances_for; /* what they were made for; 0 if they are out of date */
} VolWhole;

/* Whether a value between `low` and `high` may show. */
typedef bool (*VolRangeTest)(float low, float high, const void *data);

/* From the voxel index of one level to that of another. */
VolAffine vol_levels_relate(const VolVolume *from, const VolVolume *to);

VolWhole *vol_whole_new(VolVolume *level, const VolTexels *texels);
void vol_whole_free(VolWhole *whole);

/* The next pieces to read; NULL if there are no more. */
VolBatch *vol_whole_plan(VolWhole *whole, const VolLayer *layer, const VolTexels *texels,
                         int64_t frame);

/* Takes in pieces that have been read. */
void vol_whole_receive(VolWhole *whole, const VolBatch *batch);

/* Widens the cells' ranges by those of pieces of a finer level, so that skipping spares the detail
 * that only they show. */
void vol_whole_note_detail(VolWhole *whole, const VolBatch *batch);

/* Makes the texture `clearances`, unless it was made for the same `purpose`: for each cell, how
 * many cells away the nearest is that passes the test. */
void vol_whole_find_clearances(VolWhole *whole, uint64_t purpose, VolRangeTest test,
                               const void *data);
