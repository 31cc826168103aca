/* Bricks of a volume's finer levels, paged into one texture. Those least recently drawn make room.
 */
#pragma once

#include "render/voxels/texels.h"

/* Bricks overlap by one voxel, so that each can be interpolated by itself. */
enum { VOL_PAGE = 32, VOL_PAGE_STRIDE = VOL_PAGE - 1 };

typedef struct {
  int32_t level;
  int32_t brick[3];
} VolPage;

/* The bricks of one level that a pane shows. */
typedef struct {
  int level;
  VolBox box; /* in bricks */
  GArray *pages;
} VolPageList;

typedef struct {
  GLuint texture;
  GLuint table; /* for the list that was last mapped */
  int capacity;
  struct VolSlot *slots;
  GHashTable *held; /* from a page to its slot */
  GQueue by_use;
} VolAtlas;

/* The most bricks, up to `wanted` or a little more, that an atlas can hold in so many bytes. */
int vol_atlas_fit(int wanted, uint64_t bytes, const VolTexels *texels);

VolAtlas *vol_atlas_new(int capacity, const VolTexels *texels);
void vol_atlas_free(VolAtlas *atlas);

/* Makes the page table, and returns how many bricks are missing. Some of those are added to
 * `missing`, unless it is NULL. */
int vol_atlas_map(VolAtlas *atlas, const VolPageList *list, VolBatch *missing, int64_t frame);

/* Adds to the batch those bricks of a level that are held and touch a box of its voxels. */
void vol_atlas_list_held(const VolAtlas *atlas, int level, const VolBox *box, VolBatch *batch,
                         int64_t frame);

void vol_atlas_receive(VolAtlas *atlas, int level, const VolBatch *batch);
