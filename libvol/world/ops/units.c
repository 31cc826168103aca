#include "world/ops/units.h"

#include "core/base.h"
#include "world/state.h"

VolBlockBox vol_call_get_world_box(const VolCall *call, const VolWorld *world) {
  const double *corner = vol_call_get_list(call, "corner", NULL);
  const double *size = vol_call_get_list(call, "size", NULL);
  VolBlockBox extent = vol_world_get_extent(world);
  VolBlockBox box;

  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = corner ? (int64_t)corner[axis] : extent.low[axis];
    box.high[axis] =
      box.low[axis] + (size ? (int64_t)size[axis] : MAX(vol_blocks_side(&extent, axis), 1));
  }
  return box;
}

VolWorld *vol_call_dup_world(const VolCall *call, GError **error) {
  return vol_world_new_from_volume(vol_call_get_input(call, NULL), vol_call_get_job(call), error);
}

void vol_world_to_blocks(const VolWorld *world, const double point[3], double position[3]) {
  VolAffine inverse;

  vol_affine_invert(&world->settings.placement, &inverse);
  vol_affine_apply(&inverse, point, position);
}

double vol_world_get_block_size(const VolWorld *world) {
  return vol_affine_spacing(&world->settings.placement, 0);
}
