#include "core/base.h"
#include "model/table.h"
#include "world/ops/units.h"

static const VolParam params[] = {
  {.name = "from",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_REQUIRED | VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("Where the line starts")},
  {.name = "to",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_REQUIRED | VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("Where it ends")},
  {.name = "box",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The sides of a box whose centre moves along the line, in place of a ray")},
  {0},
};

static const VolPort inputs[] = {VOL_WORLD_PORT, {0}};
static const VolPort outputs[] = {{"output", VOL_KIND_RECORD, .help = N_("What was met")}, {0}};

static bool trace(const VolWorld *world, const VolCall *call, VolWorldHit *hit, GError **error) {
  const double *sides = vol_call_get_list(call, "box", NULL);
  double from[3];
  double to[3];
  double low[3];
  double high[3];
  double motion[3];

  vol_world_to_blocks(world, vol_call_get_list(call, "from", NULL), from);
  vol_world_to_blocks(world, vol_call_get_list(call, "to", NULL), to);
  if (!sides)
    return vol_world_pick(world, from, to, hit, error);

  for (int axis = 0; axis < 3; axis++) {
    double half = sides[axis] / vol_world_get_block_size(world) / 2;

    low[axis] = from[axis] - half;
    high[axis] = from[axis] + half;
    motion[axis] = to[axis] - from[axis];
  }
  return vol_world_sweep(world, low, high, motion, hit, error);
}

static VolRecord *describe(const VolWorld *world, const VolCall *call, const VolWorldHit *hit) {
  const double *from = vol_call_get_list(call, "from", NULL);
  const double *to = vol_call_get_list(call, "to", NULL);
  VolRecord *record = vol_record_new();
  double end[3];

  for (int axis = 0; axis < 3; axis++)
    end[axis] = from[axis] + hit->fraction * (to[axis] - from[axis]);
  vol_record_set(record, "hit", g_variant_new_boolean(hit->is_hit));
  vol_record_set_real(record, "distance",
                      hypot(hypot(end[0] - from[0], end[1] - from[1]), end[2] - from[2]));
  vol_record_set_reals(record, "world", end, 3);
  if (!hit->is_hit)
    return record;

  const VolBlockMaterial *material = &vol_world_get_palette(world)[hit->contents.material];
  const uint8_t *rgba = material->colour;

  vol_record_set_ints(record, "block", hit->block, 3);
  vol_record_set_ints(record, "normal", (int64_t[]){hit->normal[0], hit->normal[1], hit->normal[2]},
                      3);
  vol_record_set_int(record, "material", hit->contents.material);
  vol_record_set_text(record, "name", material->name);
  vol_record_set_ints(record, "rgba", (int64_t[]){rgba[0], rgba[1], rgba[2], rgba[3]}, 4);
  return record;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolWorld) world = vol_call_dup_world(call, error);
  VolWorldHit hit;

  return world && trace(world, call, &hit, error) &&
         vol_call_set_output(call, NULL, describe(world, call, &hit));
}

const VolOp vol_op_world_pick = {
  .name = "world-pick",
  .summary = N_("Find the first block that a ray or a moving box meets"),
  .description = N_("If there is no hit, the two ends are in sight of each other, or the box gets "
                    "through. The normal is that of the face that was met."),
  .category = N_("World"),
  .example = "vol world-pick world.volworld --from 5.5,5.5,35 --to 30,20,0",
  .citation = "Amanatides J, Woo A (1987). Eurographics '87, 3–10.",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
