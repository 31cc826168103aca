#include "core/simd.h"
#include "surface/extract/net.h"

bool VOL_KERNEL(vol_net_narrow)(const double *values, uint32_t *labels, int64_t count) {
  int64_t faults = 0;

  for (int64_t i = 0; i < count; i++) {
    double positive = values[i] > 0 ? values[i] : 0;
    int32_t label = (int32_t)(positive < INT32_MAX ? positive : INT32_MAX);

    labels[i] = label;
    faults |= (values[i] < label) | (values[i] > label);
  }
  return !faults;
}

static inline VolInts load(const uint32_t *labels) {
  return (VolInts)vol_load_floats((const float *)labels);
}

int64_t VOL_KERNEL(vol_net_find_nodes)(uint32_t *const slices[2], int64_t stride, int64_t count,
                                       uint32_t *places) {
  const uint32_t *rows[] = {slices[0], slices[0] + stride, slices[1], slices[1] + stride};
  int64_t found = 0;

  for (int64_t at = 0; at < count; at += VOL_LANES) {
    VolInts first = load(rows[0] + at);
    VolInts changes = {0};

    for (int i = 1; i < 8; i++)
      changes |= first ^ load(rows[i / 2] + at + i % 2);
    for (unsigned bits = vol_lane_bits(changes != 0); bits != 0; bits &= bits - 1) {
      places[found] = (uint32_t)(at + __builtin_ctz(bits));
      found += places[found] < count;
    }
  }
  return found;
}
