#include "render/draw/signature.h"

#include "render/blocks/terrain.h"
#include "render/voxels/store.h"

/* FNV-1a. */
uint64_t vol_hash(const void *bytes, size_t length, uint64_t seed) {
  for (size_t i = 0; i < length; i++)
    seed = (seed ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
  return seed;
}

uint64_t vol_layer_hash_look(const VolLayer *layer, uint64_t seed) {
  return vol_hash(&layer->visible, sizeof *layer - offsetof(VolLayer, visible),
                  seed + layer->serial);
}

uint64_t vol_pass_sign(const VolPass *pass) {
  const VolScene *scene = pass->scene;
  uint64_t hash = pass->pane->view;

  hash = vol_hash(&pass->camera, sizeof pass->camera, hash);
  hash = vol_hash(&pass->rect, sizeof pass->rect, hash);
  hash = vol_hash(&scene->background, sizeof scene->background, hash);
  hash = vol_hash(scene->clip, offsetof(VolScene, decorations) - offsetof(VolScene, clip), hash);
  if (pass->terrain)
    hash = vol_layer_hash_look(vol_scene_find_world(scene), hash + pass->terrain->version);
  for (VolView view = VOL_VIEW_AXIAL; vol_pass_has_planes(pass) && view <= VOL_VIEW_SAGITTAL;
       view++) {
    VolCamera slice = vol_camera_make(scene, &(VolPane){view, 1, 1});

    hash = vol_hash(slice.from_world.m[2], sizeof slice.from_world.m[2], hash);
  }

  for (guint i = 0; i < pass->items->len; i++) {
    const VolItem *item = vol_pass_get_item(pass, i);
    const VolStore *store = item->store;
    uint64_t voxels[] = {item->paged_level, store ? store->whole_version : 0,
                         item->paged_level >= 0 ? store->atlas_version : 0};

    hash = vol_layer_hash_look(item->layer, vol_hash(voxels, sizeof voxels, hash));
  }
  return hash;
}
