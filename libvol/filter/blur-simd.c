/* Why this is fast: the three passes are fused, so that each voxel comes from memory about once and
 * goes back once. A strip of each slice is filtered in y and x into a ring that stays in the second
 * cache. Slices leave the ring in batches, row by row, so the z pass reads from the first cache.
 * Four rows are made at a time: that hides the latency of the additions, and in y and z each vector
 * that is loaded serves all four. Each pass prefetches rows that a later one needs. */
#include "core/simd.h"
#include "filter/blur.h"
#include "model/tile.h"

enum { GROUP = VOL_BLUR_GROUP };

typedef struct {
  const VolBlur *blur;
  VolBlurSource source;
  const VolTile *in;
  const VolTile *out;
  VolBlurLayout layout;
  char *scratch;
  int64_t left; /* the x range that is read, from the strip's origin */
  int64_t right;
} Strip;

/* Neighbouring rows of a pass's result. */
typedef struct {
  const float *const *rows; /* the first one's centre; the others' and the taps are about it */
  const float *weights;
  int radius;
  int count;           /* at most GROUP, though the rows of all GROUP are read */
  const float *scales; /* one for each step along the pass's axis */
  float *to[GROUP];
  const void *ahead[GROUP]; /* rows to prefetch */
} Group;

/* Returns which lanes have a NaN. */
VOL_INLINE VolInts weigh_across(const Group *group, int64_t x, int64_t lanes) {
  VolFloats before[GROUP];
  VolFloats after[GROUP];
  VolFloats sums[GROUP];
  VolInts nan = {0};

  for (int i = 0; i < GROUP; i++) {
    before[i] = after[i] = vol_load_some(group->rows[i] + x, lanes);
    sums[i] = before[i] * group->weights[0];
  }

  for (int tap = 1; tap <= group->radius; tap++) {
    for (int i = 1; i < GROUP; i++) {
      before[GROUP - i] = before[GROUP - i - 1];
      after[i - 1] = after[i];
    }
    before[0] = vol_load_some(group->rows[-tap] + x, lanes);
    after[GROUP - 1] = vol_load_some(group->rows[GROUP - 1 + tap] + x, lanes);
    for (int i = 0; i < GROUP; i++)
      sums[i] += (before[i] + after[i]) * group->weights[tap];
  }

  for (int i = 0; i < GROUP && i < group->count; i++) {
    sums[i] *= group->scales[i];
    nan |= vol_is_nan(sums[i]);
    vol_store_some(group->to[i] + x, sums[i], lanes);
    vol_prefetch(group->ahead[i], 4 * x);
  }
  return nan;
}

/* Returns whether a result is NaN. */
static bool convolve_across(Group group, int64_t length) {
  VolInts nan = {0};
  int64_t x = 0;

  for (; x + VOL_LANES <= length; x += VOL_LANES)
    nan |= weigh_across(&group, x, VOL_LANES);
  if (x < length)
    nan |= weigh_across(&group, x, length - x);
  return vol_lane_bits(nan) != 0;
}

/* Rows of the scratch are padded to whole vectors, so only the scales need care at the end. */
static void convolve_along(Group group, int64_t length) {
  const float *weights = group.weights;

  for (int64_t x = 0; x < length; x += VOL_LANES) {
    VolFloats scale = vol_load_some(group.scales + x, length - x);
    VolFloats sums[GROUP];

    for (int i = 0; i < GROUP; i++)
      sums[i] = vol_load_floats(group.rows[i] + x) * weights[0];
    for (int tap = 1; tap <= group.radius; tap++)
      for (int i = 0; i < GROUP; i++)
        sums[i] +=
          (vol_load_floats(group.rows[i] + x - tap) + vol_load_floats(group.rows[i] + x + tap)) *
          weights[tap];
    for (int i = 0; i < GROUP && i < group.count; i++) {
      vol_store_floats(group.to[i] + x, sums[i] * scale);
      vol_prefetch(group.ahead[i], 4 * x);
    }
  }
}

static float *ring_row(const Strip *strip, int64_t y, int64_t z) {
  const VolBlurLayout *layout = &strip->layout;

  return (float *)(strip->scratch + layout->ring) +
         (y * layout->ring_slices + z % layout->ring_slices) * layout->pitch;
}

static const float *replace_nan(const Strip *strip, const float *from, int64_t index) {
  int64_t width = strip->right - strip->left;
  float *to = (float *)(strip->scratch + strip->layout.slice) + index * width;

  if (strip->source == VOL_BLUR_KNOWN)
    for (int64_t x = 0; x < width; x++)
      to[x] = isnan(from[x]) ? 0 : 1;
  else
    for (int64_t x = 0; x < width; x++)
      to[x] = isnan(from[x]) ? 0 : from[x];
  return to;
}

static const float *get_zeros(const Strip *strip) {
  return (const float *)(strip->scratch + strip->layout.zeros);
}

/* Lists a slice's rows of the strip and its halo, and zeros to fill the last group. */
static void list_rows(const Strip *strip, int64_t z, const float **rows) {
  const VolTile *in = strip->in;
  int radius = strip->blur->radius[1];
  int64_t count = strip->out->shape[1] + 2 * radius;

  for (int64_t i = 0; i < count + GROUP; i++) {
    int64_t y = strip->out->origin[1] + i - radius;

    if (i >= count || y < 0 || y >= strip->blur->shape[1]) {
      rows[i] = get_zeros(strip);
      continue;
    }
    rows[i] = vol_tile_at(in, strip->left, y - in->origin[1], z - in->origin[2], 0);
    if (strip->source != VOL_BLUR_VALUES)
      rows[i] = replace_nan(strip, rows[i], i);
  }
}

static void filter_slice(const Strip *strip, int64_t z) {
  const VolBlur *blur = strip->blur;
  const VolTile *out = strip->out;
  const VolTile *in = strip->in;
  const VolBlurLayout *layout = &strip->layout;
  const float **rows = (const float **)strip->scratch;
  int radius = blur->radius[1];

  list_rows(strip, z, rows);
  for (int64_t y = 0; y < out->shape[1]; y += GROUP) {
    const float *between[GROUP];
    Group in_y = {rows + y + radius, blur->weights[1], radius, (int)MIN(GROUP, out->shape[1] - y),
                  blur->scale[1] + out->origin[1] + y};
    Group in_x = {between, blur->weights[0], blur->radius[0], in_y.count,
                  blur->scale[0] + out->origin[0]};

    for (int i = 0; i < GROUP; i++) {
      float *row =
        (float *)(strip->scratch + layout->rows + i * layout->row_bytes) + layout->margin;
      const char *next = vol_tile_at(in, strip->left, out->origin[1] - in->origin[1] + y + i,
                                     z + 1 - in->origin[2], 0);

      between[i] = row;
      in_y.to[i] = row + strip->left;
      in_y.ahead[i] = next + radius * in->stride[1];
      in_x.to[i] = ring_row(strip, y + i, z);
      in_x.ahead[i] = next - radius * in->stride[1];
    }
    convolve_across(in_y, strip->right - strip->left);
    convolve_along(in_x, out->shape[0]);
  }
}

static bool emit_slices(const Strip *strip, int64_t first, int64_t count) {
  const VolBlur *blur = strip->blur;
  const VolTile *out = strip->out;
  const float **rows = (const float **)strip->scratch;
  const float *zeros = get_zeros(strip);
  int radius = blur->radius[2];
  int64_t end = MIN(first + count + radius, blur->shape[2]);
  int64_t listed = count + 2 * radius + GROUP;
  bool has_nan = false;

  for (int64_t i = 0, z = first - radius; i < listed; i++, z++)
    rows[i] = z < 0 || z >= end ? zeros : ring_row(strip, 0, z);

  for (int64_t y = 0; y < out->shape[1]; y++) {
    for (int64_t z = 0; z < count; z += GROUP) {
      Group in_z = {rows + z + radius, blur->weights[2], radius, (int)MIN(GROUP, count - z),
                    blur->scale[2] + first + z};

      for (int i = 0; i < GROUP; i++) {
        in_z.to[i] = vol_tile_row(out, y, first + z + i - out->origin[2]);
        in_z.ahead[i] = (char *)in_z.to[i] + out->stride[1];
      }
      has_nan |= convolve_across(in_z, out->shape[0]);
    }
    for (int64_t i = 0; i < listed; i++)
      rows[i] += rows[i] == zeros ? 0 : strip->layout.ring_slices * strip->layout.pitch;
  }
  return has_nan;
}

bool VOL_KERNEL(vol_blur_strip)(const VolBlur *blur, VolBlurSource source, const VolTile *in,
                                const VolTile *out, void *scratch) {
  Strip strip = {blur, source, in, out, vol_blur_lay_out(blur, out->shape[0]), scratch};
  int64_t end = out->origin[2] + out->shape[2];
  int64_t next = MAX(out->origin[2] - blur->radius[2], 0);
  bool has_nan = false;

  strip.left = -MIN(blur->radius[0], out->origin[0]);
  strip.right = MIN(out->shape[0] + blur->radius[0], blur->shape[0] - out->origin[0]);
  memset(strip.scratch + strip.layout.zeros, 0, strip.layout.slice - strip.layout.zeros);

  for (int64_t z = out->origin[2]; z < end; z += VOL_BLUR_BATCH) {
    int64_t count = MIN(VOL_BLUR_BATCH, end - z);

    for (; next < MIN(z + count + blur->radius[2], blur->shape[2]); next++)
      filter_slice(&strip, next);
    has_nan |= emit_slices(&strip, z, count);
  }
  return has_nan;
}
