#include "core/base.h"
#include "model/volume.h"
#include "world/state.h"

typedef struct {
  VolWorld *world;
  VolWorldChannel channel;
  VolBlockBox box;
} Snapshot;

static void free_snapshot(void *data) {
  Snapshot *snapshot = data;

  vol_world_free(snapshot->world);
  g_free(snapshot);
}

static bool read_channel(const Snapshot *snapshot, const VolBlockBox *box, uint8_t *restrict values,
                         VolBlock *restrict blocks, GError **error) {
  int64_t count = vol_blocks_count(box);
  VolWorldChannel channel = snapshot->channel;

  if (channel == VOL_WORLD_SUNLIGHT || channel == VOL_WORLD_LAMPLIGHT) {
    if (!vol_world_read_light(snapshot->world, box, values, error))
      return false;
    for (int64_t i = 0; i < count; i++)
      values[i] = channel == VOL_WORLD_SUNLIGHT ? values[i] >> 4 : values[i] & VOL_FULL_LIGHT;
    return true;
  }

  if (!vol_world_read(snapshot->world, box, blocks, error))
    return false;
  for (int64_t i = 0; i < count; i++) {
    VolBlock block = blocks[i];
    uint8_t material = block.density >= VOL_SOLID ? block.material : 0;

    values[i] = channel == VOL_WORLD_DENSITY ? block.density : material;
  }
  return true;
}

static bool read_snapshot(void *data, const VolTile *into, GError **error) {
  const Snapshot *snapshot = data;
  g_autofree VolBlock *blocks = g_new(VolBlock, VOL_REGION_BLOCKS);
  g_autofree uint8_t *values = g_malloc(VOL_REGION_BLOCKS);
  VolTile target = *into;

  for (int axis = 0; axis < 3; axis++)
    target.origin[axis] += snapshot->box.low[axis];

  VolBlockBox box = vol_blocks_of_tile(&target);

  for (int64_t i = 0; i < vol_blocks_count_regions(&box); i++) {
    VolBlockBox region = vol_blocks_get_region(&box, i);
    VolBlockBox part = vol_blocks_intersect(&region, &box);
    VolTile tile = vol_blocks_as_tile(&part, values, 1);

    if (!read_channel(snapshot, &part, values, blocks, error))
      return false;
    vol_tile_copy(&tile, &target);
  }
  return true;
}

/* Edits far apart can make an extent larger than any volume. */
static VolBlockBox choose_box(const VolWorldSettings *settings) {
  const VolBlockBox *choices[] = {&settings->extent, &settings->home};

  for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
    if (!vol_blocks_are_none(choices[i]) && vol_blocks_count(choices[i]) <= VOL_MOST_BLOCKS &&
        MAX(vol_blocks_side(choices[i], 0), vol_blocks_side(choices[i], 1)) <= VOL_MAX_LENGTH)
      return *choices[i];
  return (VolBlockBox){.high = {1, 1, 1}};
}

static VolHeader make_header(const VolWorldSettings *settings, const VolBlockBox *box) {
  VolHeader header = vol_header_make(VOL_UINT8, vol_blocks_side(box, 0), vol_blocks_side(box, 1),
                                     vol_blocks_side(box, 2));
  VolAffine to_blocks = vol_affine_identity();

  for (int axis = 0; axis < 3; axis++) {
    to_blocks.m[axis][3] = (double)box->low[axis] + 0.5;
    header.units[axis] = settings->units[axis];
  }
  header.affine = vol_affine_multiply(&settings->placement, &to_blocks);
  header.space = settings->space;
  return header;
}

VolVolume *vol_world_snapshot(const VolWorld *world, VolWorldChannel channel,
                              const VolBlockBox *box) {
  g_return_val_if_fail(!box || !vol_blocks_are_none(box), NULL);

  Snapshot *snapshot = g_new(Snapshot, 1);

  *snapshot = (Snapshot){vol_world_copy(world), channel, box ? *box : choose_box(&world->settings)};

  VolHeader header = make_header(&world->settings, &snapshot->box);

  header.content = channel == VOL_WORLD_MATERIAL ? VOL_CONTENT_LABEL : VOL_CONTENT_INTENSITY;
  return vol_volume_new_from_reader(&header, read_snapshot, snapshot, free_snapshot);
}

const VolWorld *vol_volume_peek_world(const VolVolume *volume) {
  const Snapshot *snapshot = vol_volume_peek_source(volume, read_snapshot);

  return snapshot ? snapshot->world : NULL;
}

bool vol_snapshot_find_changes(const VolVolume *one, const VolVolume *other, int64_t low[3],
                               int64_t high[3]) {
  const Snapshot *a = vol_volume_peek_source(one, read_snapshot);
  const Snapshot *b = vol_volume_peek_source(other, read_snapshot);

  if (!a || !b || a->channel != b->channel || memcmp(&a->box, &b->box, sizeof a->box) != 0)
    return false;

  g_autoptr(GArray) regions =
    vol_world_list_differences(a->world, b->world, 0, a->channel >= VOL_WORLD_SUNLIGHT);
  VolBlockBox changed = {0};

  for (guint i = 0; regions && i < regions->len; i++)
    changed = vol_blocks_unite(&changed, &g_array_index(regions, VolBlockBox, i));
  for (int axis = 0; axis < 3; axis++) {
    low[axis] = CLAMP(changed.low[axis] - a->box.low[axis], 0, vol_blocks_side(&a->box, axis));
    high[axis] = CLAMP(changed.high[axis] - a->box.low[axis], 0, vol_blocks_side(&a->box, axis));
  }
  return regions != NULL;
}
