/* Edits and their undo. An edit leaves patches of the blocks that it replaced; applying those is an
 * edit too, whose patches are the redo. */
#include "core/base.h"
#include "model/tile.h"
#include "world/light.h"
#include "world/pack.h"

typedef struct {
  GArray *boxes; /* in the order of their changing */
  GPtrArray *packed;
  VolBlockBox extent; /* before */
  size_t bytes;
} Patches;

static Patches *patches_new(const VolWorld *world) {
  Patches *patches = g_new0(Patches, 1);

  patches->boxes = g_array_new(false, false, sizeof(VolBlockBox));
  patches->packed = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  patches->extent = world->settings.extent;
  return patches;
}

static void patches_free(void *data) {
  Patches *patches = data;

  g_array_unref(patches->boxes);
  g_ptr_array_unref(patches->packed);
  g_free(patches);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patches, patches_free)

static void add_patch(Patches *patches, const VolBlockBox *box, GBytes *packed) {
  g_array_append_vals(patches->boxes, box, 1);
  g_ptr_array_add(patches->packed, packed);
  patches->bytes += sizeof *box + g_bytes_get_size(packed);
}

static void copy_blocks(const VolBlockBox *from_box, const VolBlock *from, const VolBlockBox *box,
                        VolBlock *blocks) {
  VolTile source = vol_blocks_as_tile(from_box, from, sizeof *from);
  VolTile target = vol_blocks_as_tile(box, blocks, sizeof *blocks);

  vol_tile_copy(&source, &target);
}

static VolBlockBox enclose_differences(const VolBlockBox *box, const VolBlock *a,
                                       const VolBlock *b) {
  int64_t width = vol_blocks_side(box, 0);
  VolBlockBox all = {0};

  for (int64_t z = box->low[2]; z < box->high[2]; z++)
    for (int64_t y = box->low[1]; y < box->high[1]; y++, a += width, b += width) {
      int64_t first = 0;
      int64_t end = width;

      if (memcmp(a, b, width * sizeof *a) == 0)
        continue;
      while (memcmp(a + first, b + first, sizeof *a) == 0)
        first++;
      while (memcmp(a + end - 1, b + end - 1, sizeof *a) == 0)
        end--;
      all = vol_blocks_unite(
        &all, &(VolBlockBox){{box->low[0] + first, y, z}, {box->low[0] + end, y + 1, z + 1}});
    }
  return all;
}

/* The sky is read first, since the light to update lies between the old ground and the new. */
static bool stamp_part(VolWorld *world, const VolBlockBox *part, VolStamp stamp, const void *data,
                       Patches *patches, GError **error) {
  int64_t count = vol_blocks_count(part);
  g_autofree VolBlock *before = g_new(VolBlock, 3 * count);
  VolBlock *after = before + count;
  VolBlock *replaced = after + count;
  int16_t tops[VOL_REGION_SIZE * VOL_REGION_SIZE];

  if (!vol_world_read(world, part, before, error) || !vol_sky_read(world, part, tops, error))
    return false;
  stamp(part, memcpy(after, before, count * sizeof *after), data);

  VolBlockBox changed = enclose_differences(part, before, after);

  if (vol_blocks_are_none(&changed))
    return true;
  copy_blocks(part, before, &changed, replaced);

  GBytes *packed = vol_blocks_pack(replaced, vol_blocks_count(&changed), error);

  if (!packed)
    return false;
  add_patch(patches, &changed, packed);
  world->settings.extent = vol_blocks_unite(&world->settings.extent, &changed);
  return vol_world_put(world, part, after, error);
}

/* A store that cannot spill still takes the blocks, so this needs no room that it lacks. */
static void revert(VolWorld *world, const Patches *patches) {
  g_autofree VolBlock *blocks = g_new(VolBlock, VOL_REGION_BLOCKS);

  for (guint i = patches->boxes->len; i-- > 0;) {
    const VolBlockBox *box = &g_array_index(patches->boxes, VolBlockBox, i);

    if (vol_blocks_unpack(patches->packed->pdata[i], blocks, vol_blocks_count(box), NULL))
      vol_world_put(world, box, blocks, NULL);
  }
  world->settings.extent = patches->extent;
}

static void announce(VolWorld *world, const Patches *patches) {
  VolWorldDelta changed = {(VolBlockBox *)patches->boxes->data, patches->boxes->len};

  changed.lit = vol_light_update(world, changed.boxes, changed.count);
  world->change = vol_world_change_new(world->change, &changed);
}

static void drop_oldest(VolWorld *world, GQueue *history) {
  g_autoptr(Patches) oldest = g_queue_pop_tail(history);

  world->undo_bytes -= oldest->bytes;
}

/* Takes the patches. The latest edit can always be undone, however large. */
static void remember(VolWorld *world, Patches *patches, bool continues) {
  Patches *latest = continues ? g_queue_peek_head(&world->undo) : NULL;

  world->undo_bytes += patches->bytes;
  if (latest) {
    for (guint i = 0; i < patches->boxes->len; i++)
      add_patch(latest, &g_array_index(patches->boxes, VolBlockBox, i),
                g_bytes_ref(patches->packed->pdata[i]));
    patches_free(patches);
  } else {
    g_queue_push_head(&world->undo, patches);
  }

  while (world->redo.length > 0)
    drop_oldest(world, &world->redo);
  while (world->undo_bytes > world->undo_limit && world->undo.length > 1)
    drop_oldest(world, &world->undo);
}

bool vol_world_stamp(VolWorld *world, const VolBlockBox *box, VolStamp stamp, const void *data,
                     bool continues, GError **error) {
  g_autoptr(Patches) patches = patches_new(world);

  if (!vol_blocks_check(box, error))
    return false;
  for (int64_t i = 0; i < vol_blocks_count_regions(box); i++) {
    VolBlockBox region = vol_blocks_get_region(box, i);
    VolBlockBox part = vol_blocks_intersect(&region, box);

    if (!stamp_part(world, &part, stamp, data, patches, error)) {
      revert(world, patches);
      return false;
    }
  }

  /* A stroke whose first dab changed nothing must not join the edit before it. */
  world->is_editing = continues && world->is_editing;
  if (patches->boxes->len > 0) {
    announce(world, patches);
    remember(world, g_steal_pointer(&patches), world->is_editing);
    world->is_editing = true;
  }
  return true;
}

typedef struct {
  const VolBlockBox *box;
  const VolBlock *blocks;
} Array;

static void stamp_array(const VolBlockBox *part, VolBlock *blocks, const void *data) {
  const Array *array = data;

  copy_blocks(array->box, array->blocks, part, blocks);
}

bool vol_world_write(VolWorld *world, const VolBlockBox *box, const VolBlock *blocks,
                     GError **error) {
  return vol_world_stamp(world, box, stamp_array, &(Array){box, blocks}, false, error);
}

static bool step(VolWorld *world, GQueue *from, GQueue *to, GError **error) {
  const Patches *patches = g_queue_peek_head(from);
  g_autoptr(Patches) inverse = patches_new(world);

  if (!patches)
    return true;

  g_autofree VolBlock *blocks = g_new(VolBlock, VOL_REGION_BLOCKS);

  for (guint i = patches->boxes->len; i-- > 0;) {
    const VolBlockBox *box = &g_array_index(patches->boxes, VolBlockBox, i);

    if (!vol_blocks_unpack(patches->packed->pdata[i], blocks, vol_blocks_count(box), error) ||
        !stamp_part(world, box, stamp_array, &(Array){box, blocks}, inverse, error)) {
      revert(world, inverse);
      return false;
    }
  }

  world->settings.extent = patches->extent;
  announce(world, inverse);
  world->is_editing = false;
  world->undo_bytes += inverse->bytes - patches->bytes;
  g_queue_push_head(to, g_steal_pointer(&inverse));
  patches_free(g_queue_pop_head(from));
  return true;
}

bool vol_world_undo(VolWorld *world, GError **error) {
  return step(world, &world->undo, &world->redo, error);
}

bool vol_world_redo(VolWorld *world, GError **error) {
  return step(world, &world->redo, &world->undo, error);
}

bool vol_world_can_undo(const VolWorld *world) {
  return world->undo.length > 0;
}

bool vol_world_can_redo(const VolWorld *world) {
  return world->redo.length > 0;
}

void vol_world_clear_history(VolWorld *world) {
  g_queue_clear_full(&world->undo, patches_free);
  g_queue_clear_full(&world->redo, patches_free);
}
