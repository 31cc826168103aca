#include "core/base.h"
#include "model/volume.h"
#include "world/box.h"
#include "world/ops/units.h"

static const VolParam params[] = {
  {.name = "channel",
   .type = VOL_PARAM_CHOICE,
   .choices = "density|material|sunlight|lamplight",
   .fallback = "density",
   .help = N_("What to take of each block")},
  VOL_WORLD_BOX_PARAMS,
  {0},
};

static const VolPort inputs[] = {VOL_WORLD_PORT, {0}};

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolWorld) world = vol_call_dup_world(call, error);

  if (!world)
    return false;

  VolBlockBox box = vol_call_get_world_box(call, world);

  if (vol_blocks_count(&box) > VOL_MOST_BLOCKS)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("At most 2^38 blocks can be taken at once; give a smaller --size"));

  g_autoptr(VolVolume) part = vol_world_snapshot(world, vol_call_get_choice(call, "channel"), &box);
  const VolHeader *header = vol_volume_get_header(part);

  /* Under a header of its own, the result no longer stands for the whole world. */
  return vol_blocks_check(&box, error) && vol_header_check(header, error) &&
         vol_call_set_output(call, NULL, vol_volume_with_header(part, header));
}

const VolOp vol_op_world_extract = {
  .name = "world-extract",
  .summary = N_("Take the density, materials or light of a world as a plain volume"),
  .description = N_("Materials are labels, with 0 where nothing is solid. Light runs from 0 to 15. "
                    "The box may lie anywhere: an endless world is generated there."),
  .category = N_("World"),
  .example = "vol world-extract world.volworld --channel sunlight -o sunlight.nrrd",
  .params = params,
  .inputs = inputs,
  .run = run,
};
