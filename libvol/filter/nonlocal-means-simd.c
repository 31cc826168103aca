/* Why this is fast: for one step to a neighbour, the distances of all patches are a box filter of
 * one image of squared differences, so each difference is found once and not 27 times. Darbon et
 * al. (2008), Fast nonlocal filtering applied to electron cryomicroscopy. */
#include "filter/fade.h"
#include "filter/nonlocal-means.h"
#include "model/tile.h"

/* The mean squared difference of two patches that differ only by noise, in its variances. */
#define EXPECTED 2.0F

enum { ROW = VOL_NONLOCAL_ROW, SLICE = VOL_NONLOCAL_SLICE };

typedef struct {
  float squares[SLICE];            /* of one slice, from the corner of the first patch */
  float planes[VOL_NONLOCAL_GRID]; /* their sums over x and y */
  float sums[VOL_NONLOCAL_GRID];
  float totals[VOL_NONLOCAL_GRID];
} Scratch;

VOL_INLINE VolFloats subtract(const float *from, ptrdiff_t offset, int64_t left) {
  return vol_load_some(from + offset, left) - vol_load_some(from, left);
}

VOL_INLINE VolFloats add_three(const float *from, ptrdiff_t step) {
  return vol_load_floats(from) + vol_load_floats(from + step) + vol_load_floats(from + 2 * step);
}

/* A gap in a patch speaks neither for nor against it. */
static void square_slice(const VolNonlocal *nonlocal, const VolTile *in, ptrdiff_t offset,
                         int64_t z, float *to) {
  const int *patch = nonlocal->patch;
  int64_t width = in->shape[0] + 2 * patch[0];
  float per_noise = nonlocal->per_noise;

  for (int64_t y = 0; y < in->shape[1] + 2 * patch[1]; y++) {
    const float *from = vol_tile_at(in, -patch[0], y - patch[1], z - patch[2], 0);

    for (int64_t x = 0; x < width; x += VOL_LANES) {
      VolFloats scaled = subtract(from + x, offset, width - x) * per_noise;

      vol_store_floats(to + y * ROW + x,
                       vol_select(vol_is_nan(scaled), vol_splat(EXPECTED), scaled * scaled));
    }
  }
}

static void sum_slice(const int patch[3], const int64_t shape[3], const float *from, float *to) {
  for (int64_t x = 0; x < shape[0]; x += VOL_LANES) {
    VolFloats first = add_three(from + x, patch[0]);
    VolFloats second = add_three(from + patch[1] * ROW + x, patch[0]);

    for (int64_t y = 0; y < shape[1]; y++) {
      VolFloats third = add_three(from + (y + 2 * patch[1]) * ROW + x, patch[0]);

      vol_store_floats(to + y * ROW + x, patch[1] ? first + second + third : 3 * third);
      first = second;
      second = third;
    }
  }
}

static void weigh_slice(const VolNonlocal *nonlocal, const VolTile *in, ptrdiff_t offset, int64_t z,
                        Scratch *scratch) {
  float steepness = nonlocal->steepness;
  ptrdiff_t step = nonlocal->patch[2] * SLICE;
  int64_t width = in->shape[0];

  for (int64_t y = 0; y < in->shape[1]; y++) {
    const float *from = vol_tile_row(in, y, z);

    for (int64_t x = 0, i = z * SLICE + y * ROW; x < width; x += VOL_LANES, i += VOL_LANES) {
      VolFloats difference = subtract(from + x, offset, width - x);
      VolFloats excess = (add_three(scratch->planes + i, step) - 27 * EXPECTED) * (steepness / 27);
      VolInts counts = (excess < VOL_FADED) & ~vol_is_nan(difference);
      VolFloats weight = vol_fade(vol_zero_unless(counts & (excess > 0), excess));

      vol_store_floats(scratch->sums + i, vol_load_floats(scratch->sums + i) +
                                            vol_zero_unless(counts, weight * difference));
      vol_store_floats(scratch->totals + i,
                       vol_load_floats(scratch->totals + i) + vol_zero_unless(counts, weight));
    }
  }
}

static void add_neighbour(const VolNonlocal *nonlocal, const VolTile *in, const int step[3],
                          Scratch *scratch) {
  ptrdiff_t offset = (float *)vol_tile_at(in, step[0], step[1], step[2], 0) - (float *)in->data;
  int lag = 2 * nonlocal->patch[2];

  for (int64_t z = 0; z < in->shape[2] + lag; z++) {
    square_slice(nonlocal, in, offset, z, scratch->squares);
    sum_slice(nonlocal->patch, in->shape, scratch->squares, scratch->planes + z * SLICE);
    if (z >= lag)
      weigh_slice(nonlocal, in, offset, z - lag, scratch);
  }
}

void VOL_KERNEL(vol_nonlocal_filter)(const VolNonlocal *nonlocal, const VolTile *in,
                                     const VolTile *out, const VolJob *job) {
  Scratch *scratch = out->scratch;

  memset(scratch->sums, 0, sizeof scratch->sums);
  memset(scratch->totals, 0, sizeof scratch->totals);
  for (int i = 0; i < nonlocal->search->count && vol_job_check(job, NULL); i++)
    add_neighbour(nonlocal, in, nonlocal->search->list[i].step, scratch);

  for (int64_t z = 0; z < out->shape[2]; z++)
    for (int64_t y = 0; y < out->shape[1]; y++) {
      const float *from = vol_tile_row(in, y, z);
      float *to = vol_tile_row(out, y, z);

      for (int64_t x = 0, i = z * SLICE + y * ROW; x < out->shape[0]; x++, i++)
        to[x] = from[x] + scratch->sums[i] / (1 + scratch->totals[i]);
    }
}
