/* Amanatides J, Woo A (1987). A fast voxel traversal algorithm for ray tracing. Eurographics. */
#include "world/physics/rays.h"

#include "core/base.h"
#include "world/state.h"

enum { LONGEST_WAY = 1 << 16, NEARBY = 8 };

/* The blocks around the one that was last asked for. */
typedef struct {
  VolBlockBox box;
  VolBlock blocks[NEARBY * NEARBY * NEARBY];
} Nearby;

bool vol_world_clip(const VolWorld *world, const double from[3], const double motion[3],
                    int64_t margin, double span[2], GError **error) {
  VolBlockBox land = vol_world_get_land(world);
  VolBlockBox box = vol_blocks_grow(&land, margin);
  double longest = 0;

  span[0] = 0;
  span[1] = 1;
  for (int axis = 0; axis < 3; axis++) {
    double low = (double)box.low[axis] - from[axis];
    double high = (double)box.high[axis] - from[axis];

    if (!(fabs(from[axis]) + fabs(motion[axis]) < 1e12))
      return vol_fail(error, VOL_ERROR_USAGE, _("A point is not a number, or is far too far away"));
    if (motion[axis] != 0) {
      span[0] = fmax(span[0], (motion[axis] > 0 ? low : high) / motion[axis]);
      span[1] = fmin(span[1], (motion[axis] > 0 ? high : low) / motion[axis]);
    } else if (low > 0 || high < 0) {
      span[1] = -1;
    }
    longest = fmax(longest, fabs(motion[axis]));
  }
  return (span[1] - span[0]) * longest <= LONGEST_WAY ||
         vol_fail(error, VOL_ERROR_USAGE, _("A line may cross at most %d blocks of land"),
                  LONGEST_WAY);
}

static bool look_up(const VolWorld *world, Nearby *nearby, const int64_t at[3], VolBlock *block,
                    GError **error) {
  if (!vol_blocks_hold(&nearby->box, at)) {
    nearby->box = vol_blocks_around(at, NEARBY);
    if (!vol_world_read(world, &nearby->box, nearby->blocks, error))
      return false;
  }
  *block = nearby->blocks[vol_blocks_index(&nearby->box, at[0], at[1], at[2])];
  return true;
}

/* Moves into the next block. Crossings are found afresh each time, so that no error builds up. */
static void advance(VolWorldHit *walk, const double from[3], const double motion[3]) {
  int next = 0;

  walk->fraction = INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    double face = (double)(walk->block[axis] + (motion[axis] > 0));
    double crossing = motion[axis] != 0 ? (face - from[axis]) / motion[axis] : INFINITY;

    walk->normal[axis] = 0;
    if (crossing < walk->fraction) {
      walk->fraction = crossing;
      next = axis;
    }
  }
  walk->normal[next] = motion[next] > 0 ? -1 : 1;
  walk->block[next] -= walk->normal[next];
}

bool vol_world_pick(const VolWorld *world, const double from[3], const double to[3],
                    VolWorldHit *hit, GError **error) {
  double motion[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
  Nearby nearby = {0};
  double span[2];

  *hit = (VolWorldHit){.fraction = 1};
  if (!vol_world_clip(world, from, motion, 1, span, error))
    return false;
  if (span[0] > span[1])
    return true;

  VolWorldHit walk = {.is_hit = true, .fraction = span[0]};

  for (int axis = 0; axis < 3; axis++)
    walk.block[axis] = (int64_t)floor(from[axis] + span[0] * motion[axis]);

  /* A line that only ends on a face has not entered the block behind it. */
  do {
    if (!look_up(world, &nearby, walk.block, &walk.contents, error))
      return false;
    if (walk.contents.density >= VOL_SOLID) {
      *hit = walk;
      break;
    }
    advance(&walk, from, motion);
  } while (walk.fraction < span[1]);
  return true;
}
