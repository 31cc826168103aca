/* What the GPU holds of one frame of a volume: all of one level, and for a volume that is too large
 * for that to be the finest, the bricks of finer levels that are being looked at. */
#pragma once

#include "render/draw/pass.h"
#include "render/voxels/atlas.h"
#include "render/voxels/whole.h"

typedef struct VolStore {
  VolRenderer *renderer;
  VolLayer *layer; /* a copy, as of the last patch that was taken in */
  int64_t frame;
  VolTexels texels;
  GPtrArray *levels;      /* of the pyramid, the finest first */
  uint64_t whole_version; /* these two change whenever the textures do */
  uint64_t atlas_version;
  bool has_failed;

  int goal;        /* the level to hold whole; -1 while an overview will do */
  VolWhole *whole; /* NULL until the first has arrived */
  VolWhole *coming;
  VolBatch *pieces; /* of `coming` */

  VolAtlas *atlas;
  VolBatch *bricks;
  int bricks_level;
  bool knows_bricks; /* whether the cells of `whole` have taken note of all that the atlas holds */
} VolStore;

/* A reference to the renderer's store for the layer, which is made if need be. */
VolStore *vol_store_obtain(VolRenderer *renderer, const VolLayer *layer, int64_t frame);
void vol_store_unref(VolStore *store);

/* Whether it holds the layer's data in the form that the layer needs, in whatever frame. */
bool vol_store_serves(const VolStore *store, const VolLayer *layer);

/* Takes in what has been read, and asks for what the pass needs next; for a figure, it waits. It
 * fills in the item's pages and the pass's status. If memory runs out, it lowers the renderer's
 * budget and starts again. A store fails once, and then reads no more. */
bool vol_store_update(VolStore *store, const VolPass *pass, VolItem *item, GError **error);

/* The width of a level's voxels in those of the finest. */
double vol_store_get_reduction(const VolStore *store, const VolVolume *level);
