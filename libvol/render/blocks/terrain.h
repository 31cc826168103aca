/* What the GPU holds of a world: the regions about the viewer, nearest first, as chunks behind a
 * table. It follows the viewer and the world's edits, and shows the old blocks until the new have
 * arrived. */
#pragma once

#include "render/blocks/chunk-pool.h"
#include "render/draw/pass.h"

typedef struct VolTerrain {
  VolVolume *snapshot;
  VolChunkPool pool;
  GLuint table;
  GLuint palette;
  uint64_t version; /* changes whenever the textures do; 0 while the table is behind */
  bool has_failed;

  VolVector centre;   /* in blocks */
  double reach;       /* from there, of the regions that are wanted */
  double most_reach;  /* that has been found to fit the budget */
  VolBlockBox window; /* what the table covers: whole regions */

  GHashTable *regions; /* that have arrived, by origin */
  GArray *missing;     /* the nearest last */
  bool is_listed;      /* whether `missing` is up to date */
  int batch_size;
  VolChunkBatch *batch;
} VolTerrain;

VolTerrain *vol_terrain_new(void);
void vol_terrain_free(VolTerrain *terrain);

/* Takes in what has been read, and asks for what the pass needs next; for a figure, it waits. It
 * fills in the pass's status. A terrain fails once, and then reads no more of that snapshot. */
bool vol_terrain_update(VolTerrain *terrain, const VolPass *pass, VolVolume *snapshot,
                        GError **error);

/* Binds the textures that blocks.glsl and world.comp declare. */
void vol_terrain_bind(const VolTerrain *terrain);
