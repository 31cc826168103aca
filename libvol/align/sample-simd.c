/* The fast samplers. A batch of points first becomes offsets and fractions, in loops that the
 * compiler vectorises; then voxels are fetched. Neighbours along x come in one load, which on most
 * processors is much faster than a gather of each. */
#include "align/sample.h"
#include "core/simd.h"
#include "model/tile.h"

typedef float Quad __attribute__((vector_size(16)));
typedef double Pairs __attribute__((vector_size(4 * VOL_LANES)));

/* Half 0 or 1 of each pair, from two vectors in turn, without leaving a group of four lanes. */
#define GROUP(first) (first), (first) + 2, VOL_LANES + (first), VOL_LANES + (first) + 2
#if VOL_LANES == 16
#define HALVES(half) GROUP(half), GROUP(half + 4), GROUP(half + 8), GROUP(half + 12)
#elif VOL_LANES == 8
#define HALVES(half) GROUP(half), GROUP(half + 4)
#else
#define HALVES(half) GROUP(half)
#endif

/* A turned row crosses rows and slices of the source, which the processor does not foresee. So a
 * tile is worked in bands of rows, whose source stays in the cache from one slice to the next, and
 * every few points ask for what lies AHEAD rows and slices further on. */
enum { BAND = 32, AHEAD = 2, POINTS_PER_PREFETCH = 4 };

typedef struct {
  _Alignas(64) int32_t offsets[VOL_SAMPLE_BATCH]; /* in voxels, from the window's start */
  int32_t is_outside[VOL_SAMPLE_BATCH];
  float fractions[3][VOL_SAMPLE_BATCH];
  int32_t steps[3]; /* in voxels, to the neighbour along each axis */
} Cells;

static int32_t get_step(const VolSampler *sampler, int axis) {
  const VolTile *window = &sampler->window;

  return window->shape[axis] > 1 ? (int32_t)(window->stride[axis] / window->stride[0]) : 0;
}

/* Finds the voxel at or below each point, which for linear sampling has another after it. Points
 * are first moved into the window: that changes only those outside the volume or on its rim. */
static void find_cells(const VolSampler *sampler, const VolSamplePoints *restrict points,
                       Cells *restrict cells) {
  const VolTile *window = &sampler->window;
  uint32_t rounds = sampler->interpolation == VOL_NEAREST;
  int count = (int)vol_round_up(points->count, 16);
  int32_t firsts[3];
  int32_t lasts[3];
  int32_t lengths[3];
  int32_t steps[3] = {1, get_step(sampler, 1), get_step(sampler, 2)};

  for (int axis = 0; axis < 3; axis++) {
    firsts[axis] = (int32_t)window->origin[axis];
    lasts[axis] = (int32_t)MAX(window->shape[axis] - 1 - (sampler->interpolation == VOL_LINEAR), 0);
    lengths[axis] = (int32_t)sampler->shape[axis];
  }

  for (int n = 0; n < count; n++) {
    int32_t offset = 0;
    int32_t room = 0; /* to the nearest face; negative outside */

    for (int axis = 0; axis < 3; axis++) {
      uint32_t fraction = points->fractions[axis][n];
      uint32_t nearest = points->cells[axis][n] + (fraction >> 31);
      int32_t wanted = (int32_t)(points->cells[axis][n] + (fraction >> 31 & rounds) - firsts[axis]);
      int32_t cell = MIN(MAX(wanted, 0), lasts[axis]);
      float rest = (float)(int32_t)(fraction >> 1) * 0x1p-31F + (float)(wanted - cell);

      rest = rest > 0 ? rest : 0;
      cells->fractions[axis][n] = rest < 1 ? rest : 1;
      room |= (int32_t)(nearest | (lengths[axis] - 1 - nearest));
      offset += cell * steps[axis];
    }
    cells->offsets[n] = offset;
    cells->is_outside[n] = room >> 31;
  }
  memcpy(cells->steps, steps, sizeof steps);
}

static inline void copy_nearest(const VolSampler *sampler, const VolSamplePoints *points,
                                const Cells *cells, char *samples, size_t size) {
  const char *voxels = sampler->window.data;
  uint64_t outside = sampler->outside;
  ptrdiff_t ahead = points->ahead;

  for (int n = 0, count = points->count; n < count; n++) {
    const char *voxel = voxels + cells->offsets[n] * size;

    vol_prefetch(voxel, ahead);
    memcpy(samples + n * size, cells->is_outside[n] ? (const char *)&outside : voxel, size);
  }
}

/* With a constant size, each copy is one move. */
static void sample_nearest(const VolSampler *sampler, const VolSamplePoints *points,
                           const Cells *cells, void *samples) {
  size_t size = sampler->window.stride[0];

  if (size == 1)
    copy_nearest(sampler, points, cells, samples, 1);
  else if (size == 2)
    copy_nearest(sampler, points, cells, samples, 2);
  else if (size == 4)
    copy_nearest(sampler, points, cells, samples, 4);
  else
    copy_nearest(sampler, points, cells, samples, size);
}

static double sample_carefully(const VolSampler *sampler, const VolSamplePoints *points, int n) {
  double point[3];

  for (int axis = 0; axis < 3; axis++)
    point[axis] = points->cells[axis][n] + points->fractions[axis][n] * 0x1p-32;
  return vol_sample_point(sampler, point);
}

/* Exact at both ends, and between equal values. */
static inline VolFloats mix(VolFloats from, VolFloats to, VolFloats fraction) {
  return vol_select(fraction == 1, to, from + fraction * (to - from));
}

/* From points 0, 1, 4, 5 and so on. */
static inline VolFloats load_pairs(const float *row, const int32_t *offsets) {
  Pairs pairs = {0};

  for (int n = 0; n < VOL_LANES / 2; n++) {
    double pair;

    memcpy(&pair, row + offsets[n / 2 * 4 + n % 2], sizeof pair);
    pairs[n] = pair;
  }
  return (VolFloats)pairs;
}

static inline VolFloats mix_along_x(const float *row, const int32_t *offsets, VolFloats fraction) {
  VolFloats one = load_pairs(row, offsets);
  VolFloats other = load_pairs(row, offsets + 2);

  return mix(__builtin_shufflevector(one, other, HALVES(0)),
             __builtin_shufflevector(one, other, HALVES(1)), fraction);
}

static inline VolFloats mix_in_slice(const float *slice, int32_t up, const int32_t *offsets,
                                     VolFloats x, VolFloats y) {
  return mix(mix_along_x(slice, offsets, x), mix_along_x(slice + up, offsets, x), y);
}

static inline VolFloats interpolate_linear(const VolSampler *sampler, const Cells *cells, int n,
                                           ptrdiff_t ahead) {
  const float *near = sampler->window.data;
  const float *far = near + cells->steps[2];
  const int32_t *offsets = cells->offsets + n;
  int32_t up = cells->steps[1];
  VolFloats x = vol_load_floats(cells->fractions[0] + n);
  VolFloats y = vol_load_floats(cells->fractions[1] + n);
  VolFloats z = vol_load_floats(cells->fractions[2] + n);
  VolFloats value = mix_in_slice(near, up, offsets, x, y);

  for (int lane = 0; lane < VOL_LANES; lane += POINTS_PER_PREFETCH)
    vol_prefetch(near + offsets[lane], ahead);

  /* Where slices keep their places, half of the loads can go. */
  if (!vol_lane_bits(z != 0))
    return value;
  return vol_select(z != 0, mix(value, mix_in_slice(far, up, offsets, x, y), z), value);
}

static void sample_linear(const VolSampler *sampler, const VolSamplePoints *points,
                          const Cells *cells, float *samples) {
  float outside;

  memcpy(&outside, &sampler->outside, sizeof outside);
  for (int n = 0; n < points->count; n += VOL_LANES) {
    VolFloats value = vol_splat(outside);
    VolInts is_outside;

    memcpy(&is_outside, cells->is_outside + n, sizeof is_outside);
    if (vol_lane_bits(~is_outside))
      value = vol_select(is_outside, value, interpolate_linear(sampler, cells, n, points->ahead));
    vol_store_some(samples + n, value, points->count - n);

    for (unsigned lanes = vol_lane_bits(~is_outside & (value * 0 != 0)); lanes; lanes &= lanes - 1)
      if (n + __builtin_ctz(lanes) < points->count)
        samples[n + __builtin_ctz(lanes)] =
          (float)sample_carefully(sampler, points, n + __builtin_ctz(lanes));
  }
}

/* The four neighbours along x travel as one vector until the last step. */
static float interpolate_cubic(const float *corner, const int32_t steps[3],
                               float weights[3][4][VOL_SAMPLE_BATCH], int n) {
  Quad sum = {0};

  for (int k = 0; k < 4; k++) {
    Quad plane = {0};

    for (int j = 0; j < 4; j++) {
      Quad row;

      memcpy(&row, corner + j * steps[1] + k * steps[2], sizeof row);
      plane += row * weights[1][j][n];
    }
    sum += plane * weights[2][k][n];
  }
  sum *= (Quad){weights[0][0][n], weights[0][1][n], weights[0][2][n], weights[0][3][n]};
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* The same where some neighbours lie past a face, and the voxels at the face stand for them. */
static float interpolate_rim(const VolSampler *sampler, const VolSamplePoints *points,
                             const float *cell, const int32_t steps[3],
                             float weights[3][4][VOL_SAMPLE_BATCH], int n) {
  int32_t offsets[3][4];
  Quad block[4][4];

  for (int axis = 0; axis < 3; axis++) {
    int32_t last = (int32_t)sampler->shape[axis] - 1;
    int32_t index = CLAMP(points->cells[axis][n], 0, last);

    for (int tap = 0; tap < 4; tap++) {
      offsets[axis][tap] = (CLAMP(index + tap - 1, 0, last) - index) * steps[axis];
      if (index == last)
        weights[axis][tap][n] = tap == 1;
    }
  }

  for (int k = 0; k < 4; k++)
    for (int j = 0; j < 4; j++) {
      const float *row = cell + offsets[1][j] + offsets[2][k];

      block[k][j] = (Quad){row[offsets[0][0]], row[0], row[offsets[0][2]], row[offsets[0][3]]};
    }
  return interpolate_cubic((const float *)block, (int32_t[]){1, 4, 16}, weights, n);
}

static void sample_cubic(const VolSampler *sampler, const VolSamplePoints *points,
                         const Cells *cells, float *samples) {
  const int32_t *steps = cells->steps;
  float weights[3][4][VOL_SAMPLE_BATCH];
  int32_t is_on_rim[VOL_SAMPLE_BATCH] = {0};

  for (int axis = 0; axis < 3; axis++) {
    int32_t end = (int32_t)sampler->shape[axis] - 2;

    for (int n = 0; n < points->count; n++) {
      float four[] = VOL_CUBIC_WEIGHTS(cells->fractions[axis][n]);

      for (int tap = 0; tap < 4; tap++)
        weights[axis][tap][n] = four[tap];
    }
    for (int n = 0; (axis == 0 || end >= 0) && n < points->count; n++)
      is_on_rim[n] |= (points->cells[axis][n] < 1) | (points->cells[axis][n] >= end);
  }

  for (int n = 0; n < points->count; n++) {
    const float *cell = (const float *)sampler->window.data + cells->offsets[n];

    if (cells->is_outside[n]) {
      memcpy(&samples[n], &sampler->outside, sizeof *samples);
      continue;
    }
    vol_prefetch(cell + 2 * steps[2], points->ahead);
    samples[n] = is_on_rim[n]
                   ? interpolate_rim(sampler, points, cell, steps, weights, n)
                   : interpolate_cubic(cell - 1 - steps[1] - steps[2], steps, weights, n);
    if (!isfinite(samples[n]))
      samples[n] = (float)sample_carefully(sampler, points, n);
  }
}

static void sample_slowly(const VolSampler *sampler, const VolSamplePoints *points,
                          const Cells *cells, void *samples) {
  size_t size = sampler->window.stride[0];

  for (int n = 0; n < points->count; n++)
    if (cells->is_outside[n])
      memcpy((char *)samples + n * size, &sampler->outside, size);
    else if (size == sizeof(float))
      ((float *)samples)[n] = (float)sample_carefully(sampler, points, n);
    else
      ((double *)samples)[n] = sample_carefully(sampler, points, n);
}

void VOL_KERNEL(vol_sample)(const VolSampler *sampler, const VolSamplePoints *points,
                            void *samples) {
  Cells cells;

  find_cells(sampler, points, &cells);
  if (sampler->interpolation == VOL_NEAREST)
    sample_nearest(sampler, points, &cells, samples);
  else if (sampler->window.stride[0] != sizeof(float) || sampler->shape[0] == 1)
    sample_slowly(sampler, points, &cells, samples);
  else if (sampler->interpolation == VOL_LINEAR)
    sample_linear(sampler, points, &cells, samples);
  else
    sample_cubic(sampler, points, &cells, samples);
}

/* Rounding up sends every point that should be half-way between two voxels to the higher. */
static uint64_t to_fixed_point(double index) {
  return (uint64_t)(int64_t)ceil(CLAMP(index, -0x1p30, 0x1p30) * 0x1p32);
}

/* Adds 64-bit numbers in 32-bit halves, which fill twice the lanes. */
static void shift_points(const VolSamplePoints *restrict run, const uint64_t start[3],
                         VolSamplePoints *restrict points) {
  for (int axis = 0; axis < 3; axis++) {
    uint32_t cell = start[axis] >> 32;
    uint32_t fraction = start[axis];

    for (int n = 0; n < vol_round_up(points->count, 16); n++) {
      uint32_t sum = fraction + run->fractions[axis][n];

      points->fractions[axis][n] = sum;
      points->cells[axis][n] = (int32_t)(cell + run->cells[axis][n] + (sum < fraction));
    }
  }
}

/* A row's points, as offsets from its first: integer steps land on the same points, wherever a tile
 * starts. */
typedef struct {
  VolSamplePoints run;
  uint64_t steps[3];
} Walk;

static void sample_row(const VolSampler *sampler, const VolAffine *to_source, const Walk *walk,
                       const VolTile *out, int64_t y, int64_t z) {
  double row[] = {0, (double)(out->origin[1] + y), (double)(out->origin[2] + z)};
  VolSamplePoints points;

  vol_affine_apply(to_source, row, row);
  points.ahead = walk->run.ahead;
  for (int64_t x = 0; x < out->shape[0]; x += VOL_SAMPLE_BATCH) {
    uint64_t start[3];

    for (int axis = 0; axis < 3; axis++)
      start[axis] = to_fixed_point(row[axis]) + (out->origin[0] + x) * walk->steps[axis];
    points.count = (int)MIN(VOL_SAMPLE_BATCH, out->shape[0] - x);
    shift_points(&walk->run, start, &points);
    VOL_KERNEL(vol_sample)(sampler, &points, vol_tile_at(out, x, y, z, 0));
  }
}

void VOL_KERNEL(vol_sample_affine)(const VolSampler *sampler, const VolAffine *to_source,
                                   const VolTile *out) {
  Walk walk = {0};

  for (int axis = 0; axis < 3; axis++) {
    const double *row = to_source->m[axis];

    walk.steps[axis] = to_fixed_point(row[0]);
    walk.run.ahead += lrint(fmod(AHEAD * (row[1] + row[2]), 1024)) * sampler->window.stride[axis];
    for (int n = 0; n < VOL_SAMPLE_BATCH; n++) {
      walk.run.cells[axis][n] = (int32_t)(n * walk.steps[axis] >> 32);
      walk.run.fractions[axis][n] = n * walk.steps[axis];
    }
  }

  for (int64_t band = 0; band < out->shape[1]; band += BAND)
    for (int64_t z = 0; z < out->shape[2]; z++)
      for (int64_t y = band; y < MIN(band + BAND, out->shape[1]); y++)
        sample_row(sampler, to_source, &walk, out, y, z);
}
