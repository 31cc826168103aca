#include "world/changes.h"

#include "core/base.h"
#include "world/box.h"

struct VolWorldChange {
  gatomicrefcount references;
  VolWorldChange *before;
  uint64_t revision;
  VolWorldDelta changed;
};

VolWorldChange *vol_world_change_new(VolWorldChange *before, const VolWorldDelta *changed) {
  VolWorldChange *change = g_new(VolWorldChange, 1);

  g_atomic_ref_count_init(&change->references);
  change->before = before;
  change->revision = vol_world_change_get_revision(before) + 1;
  change->changed = *changed;
  change->changed.boxes = g_memdup2(changed->boxes, changed->count * sizeof *changed->boxes);
  return change;
}

VolWorldChange *vol_world_change_ref(VolWorldChange *change) {
  if (change)
    g_atomic_ref_count_inc(&change->references);
  return change;
}

void vol_world_change_unref(VolWorldChange *change) {
  while (change && g_atomic_ref_count_dec(&change->references)) {
    VolWorldChange *before = change->before;

    g_free((void *)change->changed.boxes);
    g_free(change);
    change = before;
  }
}

uint64_t vol_world_change_get_revision(const VolWorldChange *change) {
  return change ? change->revision : 0;
}

const VolWorldChange *vol_world_change_find_revision(const VolWorldChange *change,
                                                     uint64_t revision) {
  while (change && change->revision > revision)
    change = change->before;
  return change;
}

static void add_regions(GHashTable *regions, const VolBlockBox *box, int margin) {
  VolBlockBox near = vol_blocks_grow(box, margin);

  vol_places_add_regions(regions, &near);
}

GArray *vol_world_change_list_regions(const VolWorldChange *one, const VolWorldChange *other,
                                      int margin, bool with_light, bool *shows_anywhere) {
  g_autoptr(GHashTable) regions = vol_places_new(NULL);

  *shows_anywhere = false;
  while (one != other) {
    const VolWorldChange **later =
      !other || (one && one->revision > other->revision) ? &one : &other;
    const VolWorldDelta *changed = &(*later)->changed;

    *shows_anywhere |= changed->shows_anywhere;
    for (guint i = 0; i < changed->count; i++)
      add_regions(regions, &changed->boxes[i], margin);
    if (with_light)
      add_regions(regions, &changed->lit, margin);
    *later = (*later)->before;
  }
  return vol_places_list(regions, VOL_REGION_SIZE);
}
