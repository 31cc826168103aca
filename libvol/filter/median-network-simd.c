/* The 3×3×3 median. Why this is fast: it has no branches, only minima and maxima of vectors along
 * x, and neighbours share most of them. Each 3×3 plane is sorted once for the three windows that
 * hold it. Two windows that follow each other in z have two planes in common, merged once. */
#include "core/simd.h"
#include "filter/median.h"

enum {
  ROW = VOL_MEDIAN_WIDTH + 16, /* keys from row to row */
  SLICE = ROW * (VOL_MEDIAN_SIDE + 2),
  FLOAT_INFINITY = 0x7f800000,
};

typedef struct {
  VolInts keys[9];
} Plane;

/* As integers, negative floats run backwards. This mends that, and is its own inverse. */
VOL_INLINE int32_t order_float(int32_t bits) {
  return bits ^ (bits >> 31 & INT32_MAX);
}

#define CONVERT(To, From, expression)                                                              \
  for (int64_t x = 0; x < count; x++) {                                                            \
    From value = ((const From *)from)[x];                                                          \
                                                                                                   \
    ((To *)to)[x] = (To)(expression);                                                              \
  }

VOL_INLINE void make_keys(VolType type, const void *restrict from, int32_t *restrict to,
                          int64_t count) {
  switch (type) {
  case VOL_UINT8:
    CONVERT(int32_t, uint8_t, value);
    break;
  case VOL_INT8:
    CONVERT(int32_t, int8_t, value);
    break;
  case VOL_UINT16:
    CONVERT(int32_t, uint16_t, value);
    break;
  case VOL_INT16:
    CONVERT(int32_t, int16_t, value);
    break;
  case VOL_UINT32:
    CONVERT(int32_t, int32_t, value ^ INT32_MIN);
    break;
  case VOL_INT32:
    CONVERT(int32_t, int32_t, value);
    break;
  default:
    CONVERT(int32_t, int32_t, order_float(value));
  }
}

VOL_INLINE void make_voxels(VolType type, const int32_t *restrict from, void *restrict to,
                            int64_t count) {
  switch (type) {
  case VOL_UINT8:
  case VOL_INT8:
    CONVERT(uint8_t, int32_t, value);
    break;
  case VOL_UINT16:
  case VOL_INT16:
    CONVERT(uint16_t, int32_t, value);
    break;
  default:
    make_keys(type, from, to, count);
  }
}

VOL_INLINE bool has_nan(const int32_t *floats, int64_t count) {
  int32_t largest = 0;

  for (int64_t x = 0; x < count; x++)
    largest = MAX(largest, floats[x] & INT32_MAX);
  return largest > FLOAT_INFINITY;
}

VOL_INLINE void exchange(VolInts *low, VolInts *high) {
  VolInts lower = vol_min_ints(*low, *high);

  *high = vol_max_ints(*low, *high);
  *low = lower;
}

VOL_INLINE Plane sort_plane(const int32_t *corner) {
  static const int pairs[25][2] = {
    {0, 1}, {1, 2}, {0, 1}, {3, 4}, {4, 5}, {3, 4}, {6, 7}, {7, 8}, {6, 7}, /* rows */
    {0, 3}, {3, 6}, {0, 3}, {1, 4}, {4, 7}, {1, 4}, {2, 5}, {5, 8}, {2, 5}, /* columns */
    {1, 3}, {5, 7}, {2, 6}, {4, 6}, {2, 4}, {2, 3}, {5, 6},
  };
  Plane plane;

#pragma GCC unroll 9
  for (int i = 0; i < 9; i++)
    memcpy(&plane.keys[i], corner + i / 3 * ROW + i % 3, sizeof(VolInts));
#pragma GCC unroll 25
  for (int i = 0; i < 25; i++)
    exchange(&plane.keys[pairs[i][0]], &plane.keys[pairs[i][1]]);
  return plane;
}

/* Batcher's odd-even merge of 16 and 16, in which these 18 stand from the eighth place on. */
VOL_INLINE void merge(const Plane *a, const Plane *b, VolInts merged[18]) {
#pragma GCC unroll 18
  for (int i = 0; i < 18; i++)
    merged[i] = i < 9 ? a->keys[i] : b->keys[i - 9];
#pragma GCC unroll 5
  for (int power = 4; power >= 0; power--)
#pragma GCC unroll 18
    for (int i = 0; i < 18; i++)
      if (i + (1 << power) < 18 && (power == 4 || ((i + 7) >> power & 1)))
        exchange(&merged[i], &merged[i + (1 << power)]);
}

/* The 14th of 27 is the least that the largest can be, when 14 are taken from the two fronts. */
VOL_INLINE void store_median(const VolInts merged[18], const Plane *plane, int32_t *to) {
  VolInts median = merged[13];

#pragma GCC unroll 9
  for (int i = 0; i < 9; i++)
    median = vol_min_ints(median, vol_max_ints(plane->keys[i], merged[12 - i]));
  memcpy(to, &median, sizeof median);
}

/* One vector's width of a row, through all the slices. An odd depth gives a spare result. */
static void filter_column(const int32_t *keys, int64_t depth, int32_t (*results)[VOL_MEDIAN_WIDTH],
                          int64_t x) {
  Plane before = sort_plane(keys + x);
  Plane first = sort_plane(keys + x + SLICE);

  for (int64_t z = 0; z < depth; z += 2) {
    Plane second = sort_plane(keys + x + (z + 2) * SLICE);
    VolInts merged[18];

    merge(&first, &second, merged);
    store_median(merged, &before, results[z] + x);
    before = second;
    first = sort_plane(keys + x + (z + 3) * SLICE);
    store_median(merged, &first, results[z + 1] + x);
  }
}

bool VOL_KERNEL(vol_median_by_network)(VolType type, const VolTile *in, const VolTile *out) {
  int32_t results[VOL_MEDIAN_SIDE][VOL_MEDIAN_WIDTH];
  int32_t *keys = out->scratch;
  const int64_t *shape = out->shape;

  for (int64_t z = 0; z < shape[2] + 2; z++)
    for (int64_t y = 0; y < shape[1] + 2; y++) {
      const void *row = (char *)vol_tile_row(in, y - 1, z - 1) - in->stride[0];

      if (type == VOL_FLOAT32 && has_nan(row, shape[0] + 2))
        return false;
      make_keys(type, row, keys + z * SLICE + y * ROW, shape[0] + 2);
    }

  for (int64_t y = 0; y < shape[1]; y++) {
    for (int64_t x = 0; x < shape[0]; x += VOL_LANES)
      filter_column(keys + y * ROW, shape[2], results, x);
    for (int64_t z = 0; z < shape[2]; z++)
      make_voxels(type, results[z], vol_tile_row(out, y, z), shape[0]);
  }
  return true;
}
