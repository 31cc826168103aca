#include "world/physics/walker.h"

#include "core/base.h"

/* In blocks and seconds. A jump clears one block, with some to spare. */
#define HALF_WIDTH 0.3
#define HEIGHT 1.8
#define GRAVITY 30.0
#define JUMP_SPEED 8.8
#define FASTEST_FALL 80.0
#define SWIM_SPEED 4.0
#define DRAUGHT 1.1 /* of a body that floats */
#define STEP_HEIGHT 1.05
#define DEEPEST_FALL 64.0
#define LONGEST_MOMENT (1 / 120.0)

static bool slide(const VolWorld *world, const double feet[3], double motion[3], int contact[3],
                  GError **error) {
  double low[3] = {feet[0] - HALF_WIDTH, feet[1] - HALF_WIDTH, feet[2]};
  double high[3] = {feet[0] + HALF_WIDTH, feet[1] + HALF_WIDTH, feet[2] + HEIGHT};

  return vol_world_slide(world, low, high, motion, contact, error);
}

/* Of the feet under the water; negative above it. */
static double find_depth(const VolWalker *walker, const VolWorld *world) {
  VolZone zone =
    vol_world_get_zone(world, (int64_t)floor(walker->feet[0]), (int64_t)floor(walker->feet[1]));

  return zone.water_table - walker->feet[2];
}

static double find_rise(const VolWalker *walker, double depth, double wish, double seconds) {
  if (walker->is_flying)
    return wish;
  if (depth > HEIGHT / 2) {
    double goal = wish != 0 ? copysign(SWIM_SPEED, wish) : fmin(depth - DRAUGHT, SWIM_SPEED / 2);

    return goal + (walker->rise - goal) * exp(-4 * seconds);
  }
  if (walker->is_grounded && wish > 0)
    return JUMP_SPEED;
  return fmax(walker->rise - GRAVITY * seconds, -FASTEST_FALL);
}

/* Jumps if a wall that was met is only one block high. */
static bool hop(VolWalker *walker, const VolWorld *world, const int wall[3], GError **error) {
  double raised[3] = {walker->feet[0], walker->feet[1], walker->feet[2] + STEP_HEIGHT};
  double motion[3] = {-wall[0] * HALF_WIDTH, -wall[1] * HALF_WIDTH, 0};
  int contact[3];

  if (!slide(world, raised, motion, contact, error))
    return false;
  if (hypot(motion[0], motion[1]) > HALF_WIDTH / 2) {
    walker->rise = JUMP_SPEED;
    walker->is_grounded = false;
  }
  return true;
}

static bool pass_moment(VolWalker *walker, const VolWorld *world, const double wish[3],
                        double seconds, GError **error) {
  double depth = find_depth(walker, world);
  bool is_swimming = !walker->is_flying && depth > HEIGHT / 2;
  double pace = is_swimming ? seconds / 2 : seconds;
  int contact[3];

  walker->rise = find_rise(walker, depth, wish[2], seconds);

  double motion[3] = {wish[0] * pace, wish[1] * pace, walker->rise * seconds};

  if (!slide(world, walker->feet, motion, contact, error))
    return false;
  for (int axis = 0; axis < 3; axis++)
    walker->feet[axis] += motion[axis];
  walker->is_grounded = contact[2] > 0;
  walker->is_afloat = is_swimming && fabs(depth - DRAUGHT) + fabs(walker->rise) < 0.1;
  walker->rise = contact[2] ? 0 : walker->rise;

  bool can_hop = !walker->is_flying && (walker->is_grounded || is_swimming);

  return !can_hop || (!contact[0] && !contact[1]) || hop(walker, world, contact, error);
}

bool vol_walker_advance(VolWalker *walker, const VolWorld *world, const double wish[3],
                        double seconds, GError **error) {
  int moments = (int)ceil(seconds / LONGEST_MOMENT);

  for (int i = 0; i < moments; i++)
    if (!pass_moment(walker, world, wish, seconds / moments, error))
      return false;

  if (walker->is_flying ||
      walker->feet[2] > (double)vol_world_get_extent(world).low[2] - DEEPEST_FALL)
    return true;
  vol_world_get_spawn(world, walker->feet);
  return vol_walker_find_room(walker, world, error);
}

bool vol_walker_find_room(VolWalker *walker, const VolWorld *world, GError **error) {
  VolBlockBox box;
  VolBlock blocks[2];

  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = (int64_t)floor(CLAMP(walker->feet[axis], -VOL_WORLD_REACH, VOL_WORLD_REACH));
    box.high[axis] = box.low[axis] + (axis < 2 ? 1 : 2);
  }

  for (;; box.low[2]++, box.high[2]++) {
    if (!vol_world_read(world, &box, blocks, error))
      return false;
    if (blocks[0].density < VOL_SOLID && blocks[1].density < VOL_SOLID)
      break;
  }
  *walker = (VolWalker){{(double)box.low[0] + 0.5, (double)box.low[1] + 0.5, (double)box.low[2]},
                        .is_flying = walker->is_flying};
  return true;
}

bool vol_walker_is_within(const VolWalker *walker, const double centre[3], double radius) {
  const double *feet = walker->feet;

  return fabs(feet[0] - centre[0]) < radius + HALF_WIDTH - 1e-6 &&
         fabs(feet[1] - centre[1]) < radius + HALF_WIDTH - 1e-6 &&
         fabs(feet[2] + HEIGHT / 2 - centre[2]) < radius + HEIGHT / 2 - 1e-6;
}
