/* Brushes, and the operation that draws with them. */
#include "core/base.h"
#include "op/call.h"
#include "world/ops/units.h"
#include "world/state.h"

enum {
  LARGEST_RADIUS = 256,
  FRINGE = 2, /* blocks from a surface to where the density is 0 or 255 */
  LONGEST_STROKE = 1 << 16,
};

/* The density of the brush itself at a block. */
static uint8_t cover(const VolBrush *brush, int64_t x, int64_t y, int64_t z) {
  double dx = fabs((double)x + 0.5 - brush->centre[0]);
  double dy = fabs((double)y + 0.5 - brush->centre[1]);
  double dz = fabs((double)z + 0.5 - brush->centre[2]);

  if (brush->shape == VOL_BRUSH_CUBE)
    return MAX(dx, MAX(dy, dz)) <= brush->radius ? UINT8_MAX : 0;
  return vol_density_from_depth(brush->radius - sqrt(dx * dx + dy * dy + dz * dz));
}

static VolBlock touch(const VolBrush *brush, VolBlock block, uint8_t covered) {
  bool is_inside = covered >= VOL_SOLID;

  switch (brush->mode) {
  case VOL_BRUSH_ADD:
    return (VolBlock){MAX(block.density, covered), is_inside ? brush->material : block.material};
  case VOL_BRUSH_DIG:
    return (VolBlock){MIN(block.density, UINT8_MAX - covered), is_inside ? 0 : block.material};
  default:
    return (VolBlock){block.density,
                      is_inside && block.density >= VOL_SOLID ? brush->material : block.material};
  }
}

static void stamp_brush(const VolBlockBox *part, VolBlock *blocks, const void *brush) {
  for (int64_t z = part->low[2]; z < part->high[2]; z++)
    for (int64_t y = part->low[1]; y < part->high[1]; y++)
      for (int64_t x = part->low[0]; x < part->high[0]; x++, blocks++)
        *blocks = touch(brush, *blocks, cover(brush, x, y, z));
}

bool vol_world_brush(VolWorld *world, const VolBrush *brush, GError **error) {
  double reach = brush->radius + (brush->shape == VOL_BRUSH_BALL ? FRINGE : 0);
  VolBlockBox box;

  if (!(brush->radius >= 0 && brush->radius <= LARGEST_RADIUS))
    return vol_fail(error, VOL_ERROR_USAGE, _("A brush has a radius of 0 to %d blocks"),
                    LARGEST_RADIUS);
  if (brush->mode != VOL_BRUSH_DIG && brush->material == 0)
    return vol_fail(error, VOL_ERROR_USAGE, _("Material 0 is air: dig instead"));

  for (int axis = 0; axis < 3; axis++) {
    /* This also takes NaN out of the world, where it is refused. */
    double centre = fmin(fmax(brush->centre[axis], INT32_MIN), INT32_MAX);

    box.low[axis] = (int64_t)ceil(centre - 0.5 - reach);
    box.high[axis] = (int64_t)floor(centre - 0.5 + reach) + 1;
  }
  return vol_world_stamp(world, &box, stamp_brush, brush, brush->continues, error);
}

static const VolParam params[] = {
  {.name = "brush",
   .type = VOL_PARAM_CHOICE,
   .choices = "add|dig|paint",
   .fallback = "dig",
   .help = N_("Add solid blocks, take them away, or change the material of those that are there")},
  {.name = "points",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_REQUIRED | VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .help = N_("The path of the brush, as X,Y,Z of one point after another")},
  {.name = "radius",
   .fallback = "4",
   .unit = VOL_WORLD_UNITS,
   .max = INFINITY,
   .slider_max = 32,
   .help = N_("The radius of the ball, or half the side of the cube")},
  {.name = "shape",
   .type = VOL_PARAM_CHOICE,
   .choices = "ball|cube",
   .fallback = "ball",
   .help = N_("The shape of the brush")},
  {.name = "material",
   .type = VOL_PARAM_TEXT,
   .fallback = "1",
   .help = N_("What to add or paint: a name such as brick or lamp, or a number from 1 to 255")},
  {0},
};

static bool check(const VolCall *call, GError **error) {
  int length;

  vol_call_get_list(call, "points", &length);
  return length % 3 == 0 ||
         vol_fail(error, VOL_ERROR_USAGE,
                  _("--points takes three numbers for each point, not %d in all"), length);
}

/* Moves the brush on to a point, in steps short enough to leave no gap and no ribs. */
static bool draw_to(VolWorld *world, VolBrush *brush, const double to[3], VolJob *job,
                    GError **error) {
  double from[3] = {brush->centre[0], brush->centre[1], brush->centre[2]};
  double length = hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);

  if (!(length <= LONGEST_STROKE))
    return vol_fail(error, VOL_ERROR_USAGE, _("Two points of a path are over %d blocks apart"),
                    LONGEST_STROKE);

  int steps = (int)ceil(length / fmax(0.25, sqrt(brush->radius) / 2));

  for (int step = 1; step <= steps; step++) {
    for (int axis = 0; axis < 3; axis++)
      brush->centre[axis] = from[axis] + (to[axis] - from[axis]) * step / steps;
    if (!vol_job_check(job, error) || !vol_world_brush(world, brush, error))
      return false;
  }
  return true;
}

static bool draw(VolWorld *world, const VolCall *call, GError **error) {
  int length;
  const double *points = vol_call_get_list(call, "points", &length);
  VolBrush brush = {
    .mode = vol_call_get_choice(call, "brush"),
    .shape = vol_call_get_choice(call, "shape"),
    .radius = vol_call_get_real(call, "radius") / vol_world_get_block_size(world),
  };

  vol_world_to_blocks(world, points, brush.centre);
  if (!vol_palette_find(vol_world_get_palette(world), vol_call_get_text(call, "material"),
                        &brush.material, error) ||
      !vol_world_brush(world, &brush, error))
    return false;

  for (int i = 3; i < length; i += 3) {
    double next[3];

    vol_world_to_blocks(world, points + i, next);
    if (!draw_to(world, &brush, next, vol_call_get_job(call), error))
      return false;
  }
  return true;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolWorld) world = vol_call_dup_world(call, error);

  return world && draw(world, call, error) &&
         vol_call_set_output(call, NULL, vol_world_snapshot(world, VOL_WORLD_DENSITY, NULL));
}

const VolOp vol_op_world_edit = {
  .name = "world-edit",
  .summary = N_("Dig, build or paint in a world along a stroke"),
  .description = N_("The brush takes the blocks whose centres it covers. A ball leaves a smooth "
                    "surface in the densities. The extent grows to hold what is built."),
  .category = N_("World"),
  .example = "vol world-edit world.volworld --brush dig --points 10,20,20,36,20,12 --radius 5 "
             "-o dug.volworld",
  .params = params,
  .inputs = (const VolPort[]){VOL_WORLD_PORT, {0}},
  .check = check,
  .run = run,
};
