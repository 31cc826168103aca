/* The inside of a world, for the files that make it up. */
#pragma once

#include "model/bricks.h"
#include "world/box.h"
#include "world/changes.h"
#include "world/snapshot.h"
#include "world/source.h"

G_STATIC_ASSERT((int)VOL_REGION_SIZE == (int)VOL_BRICK);

/* For each region's footprint that was asked about, how far down the sun shines. */
typedef struct {
  GMutex lock;
  GHashTable *tops;
} VolSky;

struct VolWorld {
  VolWorldSettings settings;
  VolWorldSource *source; /* belongs to `blocks` */
  VolBricks *blocks;
  VolWorldChange *change;

  /* These two follow from the blocks, so any part of them may be dropped. */
  VolBricks *light;
  VolSky *sky;

  GQueue undo; /* the latest first */
  GQueue redo;
  bool is_editing; /* the latest undo may be continued */
  size_t undo_bytes;
  size_t undo_limit;

  VolWorldFile *file; /* where it saves; or NULL */
  int claim;          /* on that file; or -1 */
  bool autosaves;
  VolBlockBox view; /* the regions of the last visit */
};

/* Fails unless a world can be made with this box. */
bool vol_world_check_size(const VolBlockBox *home, GError **error);

/* A box outside which all is air. */
VolBlockBox vol_world_get_land(const VolWorld *world);

/* As vol_world_read(), with air in place of all that is outside `bounds`. */
bool vol_world_read_within(const VolWorld *world, const VolBlockBox *box, const VolBlockBox *bounds,
                           VolBlock *blocks, GError **error);

/* For whoever makes a world, before anything reads its light: no undo, and no record of a change.
 * Threads may put blocks into different regions at once. */
bool vol_world_put(VolWorld *world, const VolBlockBox *box, const VolBlock *blocks, GError **error);

/* Sets the spawn on the ground in the middle of the extent, or level with its top. */
bool vol_world_spawn_on_top(VolWorld *world, GError **error);

bool vol_store_holds(VolBricks *store, const VolBlockBox *region);

/* Changes the blocks of `part`, which lies within one region. */
typedef void (*VolStamp)(const VolBlockBox *part, VolBlock *blocks, const void *data);

/* One edit, with its light, its record and its undo. */
bool vol_world_stamp(VolWorld *world, const VolBlockBox *box, VolStamp stamp, const void *data,
                     bool continues, GError **error);
void vol_world_clear_history(VolWorld *world);

/* The volume's whole numbers as materials, block for voxel. */
VolWorld *vol_world_from_labels(VolVolume *labels, VolJob *job, GError **error);
