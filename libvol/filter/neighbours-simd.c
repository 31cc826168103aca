/* Why this is fast: a vector of voxels keeps its sums in registers while its neighbours pass. */
#include "filter/fade.h"
#include "filter/neighbours.h"

VOL_INLINE VolFloats filter_vector(const VolNeighbours *neighbours, VolNeighboursUse use,
                                   const ptrdiff_t *offsets, const float *from, int64_t lanes) {
  VolFloats centre = vol_load_some(from, lanes);
  VolFloats sum = {0};
  VolFloats total = vol_splat(1);

  for (int i = 0; i < neighbours->count; i++) {
    VolFloats difference = vol_load_some(from + offsets[i], lanes) - centre;
    VolFloats weight = vol_splat(neighbours->list[i].weight);
    VolInts counts = ~vol_is_nan(difference);

    if (use != VOL_NEIGHBOURS_SUM) {
      VolFloats scaled = difference * neighbours->sharpness;

      counts = scaled * scaled < VOL_FADED;
      weight *= vol_fade(vol_zero_unless(counts, scaled * scaled));
    }
    sum += vol_zero_unless(counts, weight * difference);
    total += vol_zero_unless(counts, weight);
  }

  if (use != VOL_NEIGHBOURS_SUM)
    sum = centre + (use == VOL_NEIGHBOURS_MEAN ? sum / total : sum);
  return vol_select(vol_is_nan(centre), centre, sum);
}

VOL_INLINE void filter_row(const VolNeighbours *neighbours, VolNeighboursUse use,
                           const ptrdiff_t *offsets, const float *from, float *to, int64_t length) {
  int64_t x = 0;

  for (; x + VOL_LANES <= length; x += VOL_LANES)
    vol_store_floats(to + x, filter_vector(neighbours, use, offsets, from + x, VOL_LANES));
  if (x < length)
    vol_store_some(to + x, filter_vector(neighbours, use, offsets, from + x, length - x),
                   length - x);
}

void VOL_KERNEL(vol_neighbours_filter)(const VolNeighbours *neighbours, const VolTile *in,
                                       const VolTile *out, const VolJob *job) {
  ptrdiff_t *offsets = out->scratch;

  for (int i = 0; i < neighbours->count; i++) {
    const int *step = neighbours->list[i].step;

    offsets[i] = (float *)vol_tile_row(in, step[1], step[2]) + step[0] - (float *)in->data;
  }

  for (int64_t z = 0; z < out->shape[2]; z++)
    for (int64_t y = 0; y < out->shape[1] && vol_job_check(job, NULL); y++) {
      const float *from = vol_tile_row(in, y, z);
      float *to = vol_tile_row(out, y, z);

      if (neighbours->use == VOL_NEIGHBOURS_SUM)
        filter_row(neighbours, VOL_NEIGHBOURS_SUM, offsets, from, to, out->shape[0]);
      else if (neighbours->use == VOL_NEIGHBOURS_FLOW)
        filter_row(neighbours, VOL_NEIGHBOURS_FLOW, offsets, from, to, out->shape[0]);
      else
        filter_row(neighbours, VOL_NEIGHBOURS_MEAN, offsets, from, to, out->shape[0]);
    }
}
