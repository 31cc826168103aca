#include "render/blocks/beyond.h"

#include "core/base.h"
#include "world/box.h"
#include "world/snapshot.h"

enum { MOST_BLOCKS = 1 << 24 };

void vol_beyond_clear(VolBeyond *beyond) {
  g_clear_pointer(&beyond->source, vol_unref);
  g_clear_pointer(&beyond->layer, vol_layer_free);
}

/* The whole regions that the pane shows, within the world's heights. */
static VolBlockBox find_shown(const VolCamera *camera, const VolWorld *world) {
  VolAffine placement = vol_world_get_placement(world);
  VolAffine from_world = vol_affine_inverse(&placement);
  VolAffine to_blocks = vol_affine_multiply(&from_world, &camera->to_world);
  VolBlockBox land = vol_blocks_get_limits();
  VolBlockBox shown = {0};

  for (int corner = 0; corner < 4; corner++) {
    VolVector pixel =
      vol_camera_unproject(camera, corner & 1 ? camera->width : 0, corner & 2 ? camera->height : 0);
    double place[3];
    int64_t block[3];

    vol_vector_store(vol_affine_map(&to_blocks, pixel), place);
    for (int axis = 0; axis < 3; axis++)
      block[axis] = (int64_t)floor(CLAMP(place[axis], -VOL_WORLD_REACH, VOL_WORLD_REACH));

    VolBlockBox region = vol_blocks_around(block, VOL_REGION_SIZE);

    shown = vol_blocks_unite(&shown, &region);
  }
  land.low[2] = vol_world_get_extent(world).low[2];
  land.high[2] = vol_world_get_extent(world).high[2];
  return vol_blocks_intersect(&shown, &land);
}

const VolLayer *vol_beyond_update(VolBeyond *beyond, const VolPass *pass) {
  const VolLayer *layer = vol_scene_find_world(pass->scene);
  const VolWorld *world = layer ? vol_volume_peek_world(layer->data) : NULL;

  if (!world || !vol_world_is_endless(world) || !vol_scene_has_eye(pass->scene))
    return NULL;

  VolBlockBox box = find_shown(&pass->camera, world);

  if (vol_blocks_are_none(&box) || vol_blocks_count(&box) > MOST_BLOCKS)
    return NULL;

  bool is_current = beyond->source == layer->data && memcmp(&box, &beyond->box, sizeof box) == 0;
  g_autoptr(VolVolume) land =
    is_current ? vol_ref(beyond->layer->data) : vol_world_snapshot(world, VOL_WORLD_DENSITY, &box);

  vol_beyond_clear(beyond);
  *beyond = (VolBeyond){vol_ref(layer->data), box, vol_layer_copy(layer)};
  vol_layer_set_data(beyond->layer, land, NULL);
  return beyond->layer;
}
