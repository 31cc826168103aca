#include "op/values.h"

#include "core/base.h"
#include "model/volume.h"
#include "op/engine.h"
#include "op/rows.h"

/* Few enough to stay in the first cache, and to keep the memory busy while a kernel computes. */
enum { BATCH = 256 };

typedef struct {
  const VolHeader *header;
  const VolHeader *mask_header;
  const VolValueReduction *reduction;
  VolValueKernel kernel;
  const void *state;
} Pass;

/* A place in a tile, which moves through its voxels in order. */
typedef struct {
  VolTile tile;
  int64_t row;
  int64_t x;
} Cursor;

static Cursor start_cursor(const VolTile *tile) {
  return (Cursor){vol_tile_can_join_rows(tile) ? vol_tile_join_rows(tile) : *tile};
}

/* Runs on over the ends of rows, so that a batch does not depend on how a tile lies in memory. */
static void widen(const VolHeader *header, Cursor *cursor, int64_t count, double *values) {
  const VolTile *tile = &cursor->tile;

  for (int64_t length; count > 0; count -= length, values += length) {
    const char *from = (char *)vol_tile_nth_row(tile, cursor->row) + cursor->x * tile->stride[0];

    length = MIN(count, tile->shape[0] - cursor->x);
    VOL_DISPATCH(vol_row_to_doubles)(header, from, values, length);
    cursor->x += length;
    if (cursor->x == tile->shape[0])
      *cursor = (Cursor){*tile, cursor->row + 1};
  }
}

static int64_t hide_outside(double *values, const double *mask, int64_t count) {
  int64_t inside = 0;

  for (int64_t i = 0; i < count; i++) {
    inside += fabs(mask[i]) > 0;
    values[i] = fabs(mask[i]) > 0 ? values[i] : NAN;
  }
  return inside;
}

static bool accumulate_tile(const void *state, const VolTile *in, void *sum, GError **error) {
  const Pass *pass = state;
  _Alignas(64) double values[BATCH];
  _Alignas(64) double mask[BATCH];
  Cursor in_values = start_cursor(&in[0]);
  Cursor in_mask = pass->mask_header ? start_cursor(&in[1]) : in_values;

  for (int64_t left = vol_tile_count_voxels(in); left > 0; left -= BATCH) {
    int64_t count = MIN(BATCH, left);
    int64_t inside = count;

    widen(pass->header, &in_values, count, values);
    if (pass->mask_header) {
      widen(pass->mask_header, &in_mask, count, mask);
      inside = hide_outside(values, mask, count);
    }
    for (int64_t i = count; i % VOL_VALUES_PADDING != 0; i++)
      values[i] = NAN;
    if (inside > 0)
      pass->reduction->accumulate(pass->reduction->state, values, count, inside, sum);
  }
  return true;
}

static void merge_sums(const void *state, void *total, const void *sum) {
  const Pass *pass = state;

  pass->reduction->merge(pass->reduction->state, total, sum);
}

bool vol_values_reduce(VolVolume *volume, VolVolume *mask, const VolValueReduction *reduction,
                       void *total, VolJob *job, GError **error) {
  Pass pass = {vol_volume_get_header(volume), mask ? vol_volume_get_header(mask) : NULL, reduction};
  VolPlan plan = {.sum_size = reduction->sum_size, .any_order = reduction->any_order};

  return vol_engine_reduce((VolVolume *[]){volume, mask}, 2, &plan,
                           &(VolReduction){accumulate_tile, merge_sums, &pass, .can_wait = true},
                           total, job, error);
}

static bool map_tile(const void *state, const VolTile *in, VolTile *out, GError **error) {
  const Pass *pass = state;
  _Alignas(64) double values[BATCH];
  Cursor from = start_cursor(in);
  VolTile to = start_cursor(out).tile;

  for (int64_t row = 0; row < vol_tile_count_rows(&to); row++)
    for (int64_t x = 0; x < to.shape[0]; x += BATCH) {
      int64_t count = MIN(BATCH, to.shape[0] - x);

      widen(pass->header, &from, count, values);
      pass->kernel(pass->state, values, (char *)vol_tile_nth_row(&to, row) + x * to.stride[0],
                   count);
    }
  return true;
}

VolVolume *vol_values_map(VolVolume *volume, VolType type, VolContent content,
                          VolValueKernel kernel, const void *state, VolJob *job, GError **error) {
  Pass pass = {vol_volume_get_header(volume), .kernel = kernel, .state = state};
  VolPlan plan = {.output = vol_header_retype(pass.header, type, content)};

  return vol_engine_map(&volume, 1, &plan, map_tile, &pass, job, error);
}
