/* Moving boxes. Each solid block near the way is tested exactly, as three pairs of planes. */
#include "core/base.h"
#include "world/box.h"
#include "world/physics/rays.h"

enum { LARGEST_BODY = 256, STRIDE = 8 };

/* A box that has come to rest may be inside a face by a rounding error. Up to this depth, in
 * blocks, it counts as touching. */
static const double skin = 1e-5;

typedef struct {
  const double *low;
  const double *high;
  const double *motion;
  VolWorldHit *hit;
  double entry;  /* of the hit so far: when the box would be deeper than the skin */
  double second; /* and when it came level with that block on the other axes */
} Sweep;

/* The fractions of the motion between which the box overlaps a layer of blocks. */
static void find_overlap(const Sweep *sweep, int axis, int64_t layer, double span[2]) {
  double motion = sweep->motion[axis];
  double below = (double)layer - sweep->high[axis] + skin;
  double above = (double)layer + 1 - sweep->low[axis] - skin;

  if (motion == 0) {
    span[0] = below < 0 && above > 0 ? -INFINITY : INFINITY;
    span[1] = INFINITY;
  } else {
    span[0] = (motion > 0 ? below : above) / motion;
    span[1] = (motion > 0 ? above : below) / motion;
  }
}

/* Of blocks that are met at once, the one met most squarely wins, so seams do not catch. */
static void meet(Sweep *sweep, const int64_t block[3], VolBlock contents) {
  double entry = -INFINITY;
  double second = -INFINITY;
  double leaving = INFINITY;
  int face = 0;

  for (int axis = 0; axis < 3; axis++) {
    double span[2];

    find_overlap(sweep, axis, block[axis], span);
    second = fmax(second, fmin(entry, span[0]));
    face = span[0] >= entry ? axis : face;
    entry = fmax(entry, span[0]);
    leaving = fmin(leaving, span[1]);
  }
  if (entry < 0 || entry >= leaving || entry > sweep->entry ||
      (entry == sweep->entry && second >= sweep->second))
    return;

  double fraction = fmax(entry - skin / fabs(sweep->motion[face]), 0);

  if (fraction >= 1)
    return;
  sweep->entry = entry;
  sweep->second = second;
  *sweep->hit = (VolWorldHit){true, fraction, {block[0], block[1], block[2]}, .contents = contents};
  sweep->hit->normal[face] = sweep->motion[face] > 0 ? -1 : 1;
}

/* Tests the blocks that the box passes between two fractions of its motion. */
static bool sweep_stretch(const VolWorld *world, Sweep *sweep, double start, double end,
                          GError **error) {
  VolBlockBox box;
  int64_t at[3];

  for (int axis = 0; axis < 3; axis++) {
    double shifts[2] = {start * sweep->motion[axis], end * sweep->motion[axis]};

    box.low[axis] = (int64_t)floor(sweep->low[axis] + fmin(shifts[0], shifts[1]) - skin);
    box.high[axis] = (int64_t)floor(sweep->high[axis] + fmax(shifts[0], shifts[1]) + skin) + 1;
  }

  g_autofree VolBlock *blocks = g_new(VolBlock, vol_blocks_count(&box));
  const VolBlock *block = blocks;

  if (!vol_world_read(world, &box, blocks, error))
    return false;
  for (at[2] = box.low[2]; at[2] < box.high[2]; at[2]++)
    for (at[1] = box.low[1]; at[1] < box.high[1]; at[1]++)
      for (at[0] = box.low[0]; at[0] < box.high[0]; at[0]++, block++)
        if (block->density >= VOL_SOLID)
          meet(sweep, at, *block);
  return true;
}

bool vol_world_sweep(const VolWorld *world, const double low[3], const double high[3],
                     const double motion[3], VolWorldHit *hit, GError **error) {
  Sweep sweep = {low, high, motion, hit, INFINITY, INFINITY};
  double stride = STRIDE / fmax(fmax(fabs(motion[0]), fabs(motion[1])), fmax(fabs(motion[2]), 1));
  double span[2];

  *hit = (VolWorldHit){.fraction = 1};
  for (int axis = 0; axis < 3; axis++)
    if (!(high[axis] - low[axis] > 2 * skin && high[axis] - low[axis] <= LARGEST_BODY))
      return vol_fail(error, VOL_ERROR_USAGE,
                      _("Each side of a moving box must be above 0, and at most %d blocks"),
                      LARGEST_BODY);
  if (!vol_world_clip(world, low, motion, LARGEST_BODY + 1, span, error))
    return false;

  for (int i = 0; span[0] + i * stride < fmin(span[1], sweep.entry); i++)
    if (!sweep_stretch(world, &sweep, span[0] + i * stride,
                       fmin(span[0] + (i + 1) * stride, span[1]), error))
      return false;
  return true;
}

/* Each hit ends the motion along one axis, so there are at most three. */
bool vol_world_slide(const VolWorld *world, const double low[3], const double high[3],
                     double motion[3], int contact[3], GError **error) {
  double done[3] = {0};
  double left[3] = {motion[0], motion[1], motion[2]};
  VolWorldHit hit = {.is_hit = true};

  memset(contact, 0, 3 * sizeof *contact);
  while (hit.is_hit) {
    double now_low[3] = {low[0] + done[0], low[1] + done[1], low[2] + done[2]};
    double now_high[3] = {high[0] + done[0], high[1] + done[1], high[2] + done[2]};

    if (!vol_world_sweep(world, now_low, now_high, left, &hit, error))
      return false;
    for (int axis = 0; axis < 3; axis++) {
      done[axis] += hit.fraction * left[axis];
      left[axis] *= hit.normal[axis] ? 0 : 1 - hit.fraction;
      contact[axis] += hit.normal[axis];
    }
  }
  memcpy(motion, done, sizeof done);
  return true;
}
