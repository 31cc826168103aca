/* Floods a brick at a time, with a row of 32 voxels in each machine word. */
#include "core/base.h"
#include "edit/painter.h"
#include "model/volume.h"

enum { LAST = VOL_BRICK - 1 };

/* A brick that the flood has come to, and the voxels where it enters. */
typedef struct {
  int64_t key;
  VolTile part;
  VolBitBox wet;
} Front;

typedef struct {
  const VolPainter *painter;
  VolSheet sheet;
  VolInk old;
  GQueue waiting;
  GHashTable *fronts; /* the same, by key */
} Flood;

static const VolParam params[] = {
  VOL_PARAM_PLACE("world", N_("Where to start, as X,Y,Z")),
  VOL_PARAM_VALUE,
  VOL_PARAM_NORMAL,
  VOL_PARAM_FRAME,
  {0},
};

/* The waiting front of the brick that holds a voxel; NULL outside the volume. */
static Front *find_front(Flood *flood, const int64_t voxel[4]) {
  const int64_t *shape = flood->painter->header.shape;
  VolTile part = {.origin[3] = voxel[3], .shape[3] = 1};
  int64_t key = 0;

  for (int axis = 0; axis < 3; axis++) {
    if (voxel[axis] < 0 || voxel[axis] >= shape[axis])
      return NULL;
    part.origin[axis] = voxel[axis] & -VOL_BRICK;
    part.shape[axis] = MIN(VOL_BRICK, shape[axis] - part.origin[axis]);
    key = key * vol_ceil_div(shape[axis], VOL_BRICK) + voxel[axis] / VOL_BRICK;
  }

  Front *front = g_hash_table_lookup(flood->fronts, &key);

  if (!front) {
    front = g_memdup2(&(Front){key, part}, sizeof *front);
    g_hash_table_add(flood->fronts, front);
    g_queue_push_tail(&flood->waiting, front);
  }
  return front;
}

/* Spreads the wet bits through their runs of open ones, doubling the distance each round. */
static uint32_t flood_row(uint32_t wet, uint32_t open) {
  uint32_t up = open;
  uint32_t down = open;

  wet &= open;
  for (int shift = 1; shift < VOL_BRICK; shift *= 2) {
    wet |= (up & wet << shift) | (down & wet >> shift);
    up &= up << shift;
    down &= down >> shift;
  }
  return wet;
}

/* Sweeps forward and back until nothing changes. Returns whether any voxel is wet. */
static bool flood_brick(VolBitBox wet, VolBitBox open) {
  uint32_t any = 0;
  bool changed = true;

  for (int z = 0; z < VOL_BRICK; z++)
    for (int y = 0; y < VOL_BRICK; y++)
      any |= wet[z][y] = flood_row(wet[z][y], open[z][y]);

  for (int flip = 0; any && changed; flip ^= LAST) {
    changed = false;
    for (int row = 0; row < VOL_BRICK * VOL_BRICK; row++) {
      int z = (row / VOL_BRICK) ^ flip;
      int y = (row % VOL_BRICK) ^ flip;
      uint32_t around = wet[MAX(z - 1, 0)][y] | wet[MIN(z + 1, LAST)][y] | wet[z][MAX(y - 1, 0)] |
                        wet[z][MIN(y + 1, LAST)];

      if (around & open[z][y] & ~wet[z][y]) {
        wet[z][y] |= flood_row(around, open[z][y]);
        changed = true;
      }
    }
  }
  return any != 0;
}

/* Passes the wet voxels of one face, at `side` 0 or LAST of an axis, to the brick behind it. */
static void spill(Flood *flood, const Front *front, int axis, int side) {
  int64_t behind[4];
  Front *next = NULL;

  memcpy(behind, front->part.origin, sizeof behind);
  behind[axis] += side == 0 ? -1 : VOL_BRICK;

  for (int z = 0; z < VOL_BRICK; z++)
    for (int y = 0; y < VOL_BRICK; y++) {
      uint32_t wet = front->wet[z][y];

      if (axis == 0)
        wet = (wet >> side & 1) << (LAST - side);
      if (wet == 0 || (axis == 1 && y != side) || (axis == 2 && z != side))
        continue;
      next = next ?: find_front(flood, behind);
      if (!next)
        return;
      next->wet[axis == 2 ? LAST - z : z][axis == 1 ? LAST - y : y] |= wet;
    }
}

static void keep_in_sheet(const VolSheet *sheet, const VolTile *part, VolBitBox open) {
  const int64_t *origin = part->origin;

  for (int z = 0; z < VOL_BRICK; z++)
    for (int y = 0; y < VOL_BRICK; y++)
      for (int x = 0; x < VOL_BRICK; x++)
        if (!vol_sheet_cuts(sheet, origin[0] + x, origin[1] + y, origin[2] + z))
          open[z][y] &= ~(1u << x);
}

/* A painted voxel no longer has the old value, so the flood never returns to it. */
static bool advance(Flood *flood, bool is_flat, GError **error) {
  g_autofree Front *front = g_queue_pop_head(&flood->waiting);
  bool ok = vol_painter_read(flood->painter, &front->part, error);
  g_autofree void *voxels = front->part.data;
  VolBitBox open;

  g_hash_table_remove(flood->fronts, front);
  if (!ok)
    return false;

  vol_painter_match(&front->part, &flood->old, open);
  if (is_flat)
    keep_in_sheet(&flood->sheet, &front->part, open);
  if (!flood_brick(front->wet, open))
    return true;

  for (int face = 0; face < 6; face++)
    spill(flood, front, face / 2, face % 2 * LAST);
  return vol_painter_stamp(flood->painter, &front->part, front->wet, error);
}

static bool flood_from(Flood *flood, const int64_t seed[4], const VolCall *call, GError **error) {
  const int64_t *shape = flood->painter->header.shape;
  double most_visits = 2.0 * shape[0] * shape[1] * shape[2] / pow(VOL_BRICK, 3);
  VolJob *job = vol_call_get_job(call);
  bool ok = true;

  flood->fronts = g_hash_table_new(g_int64_hash, g_int64_equal);
  find_front(flood, seed)->wet[seed[2] & LAST][seed[1] & LAST] = 1u << (seed[0] & LAST);
  for (int64_t visits = 0; ok && flood->waiting.length > 0; visits++) {
    vol_job_report(job, fmin(visits / most_visits, 1));
    ok = vol_job_check(job, error) && advance(flood, vol_call_has(call, "normal"), error);
  }
  g_queue_clear_full(&flood->waiting, g_free);
  g_hash_table_unref(flood->fronts);
  return ok;
}

static bool run(VolCall *call, GError **error) {
  g_auto(VolPainter) painter = {0};
  Flood flood = {.painter = &painter};
  int64_t seed[4];

  if (!vol_painter_init(&painter, call, error) || !vol_call_get_frame(call, &seed[3], error) ||
      !vol_call_locate(call, "world", seed, error) ||
      !vol_sheet_init(&flood.sheet, call, vol_call_get_list(call, "world", NULL), error))
    return false;

  VolTile voxel = vol_tile_make(&flood.old, painter.voxel_size, seed, (int64_t[]){1, 1, 1, 1});

  if (!vol_bricks_read(painter.bricks, &voxel, error))
    return false;
  vol_ink_spread(&flood.old, painter.voxel_size);

  bool is_done = memcmp(&flood.old, &painter.ink, painter.voxel_size) == 0;

  return (is_done || flood_from(&flood, seed, call, error)) &&
         vol_call_set_output(call, NULL, vol_painter_finish(&painter));
}

const VolOp vol_op_flood_fill = {
  .name = "flood-fill",
  .summary = N_("Give a connected patch of one label another"),
  .description = N_("The flood takes the voxels that have the seed's value and join it face to "
                    "face. With a normal it stays in one slice, where it fills an outline."),
  .category = N_("Edit"),
  .example = "vol flood-fill labels.nii.gz --world 0,0,0 --value 9 -o filled.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .run = run,
};
