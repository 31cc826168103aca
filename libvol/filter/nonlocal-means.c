#include "filter/nonlocal-means.h"

#include "filter/noise.h"
#include "model/tile.h"
#include "op/call.h"

#include <float.h>

/* The paper's h, as a multiple of the noise. */
#define FILTERING 0.8

static const VolParam params[] = {
  {.name = "radius",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .slider_max = 6,
   .help = N_("How far to look for similar patches; by default, three voxels")},
  VOL_NOISE_PARAM,
  {0},
};

static void free_nonlocal(void *nonlocal) {
  vol_neighbours_free(((VolNonlocal *)nonlocal)->search);
  g_free(nonlocal);
}

static bool prepare(VolCall *call, VolPlan *plan, GError **error) {
  const VolHeader *header = &plan->output;
  double voxel = vol_neighbours_get_voxel_size(header);
  double radius = vol_call_has(call, "radius") ? vol_call_get_real(call, "radius") : 3 * voxel;
  g_autoptr(VolNeighbours) search = vol_neighbours_new_ball(header, radius, INFINITY, error);
  double noise;

  if (!search || !vol_noise_find(call, &noise, error))
    return false;

  VolNonlocal *nonlocal = g_new(VolNonlocal, 1);

  vol_call_set_state(call, nonlocal, free_nonlocal);
  nonlocal->search = g_steal_pointer(&search);
  nonlocal->per_noise = (float)fmin(1 / noise, FLT_MAX);
  nonlocal->steepness = (float)(M_LOG2E / (FILTERING * FILTERING));
  for (int axis = 0; axis < 3; axis++) {
    nonlocal->patch[axis] =
      header->shape[axis] > 1 && vol_affine_spacing(&header->affine, axis) < 2 * voxel;
    plan->halo[axis] = nonlocal->search->reach[axis] + nonlocal->patch[axis];
  }
  plan->edge = VOL_EDGE_NAN;
  plan->preferred[1] = plan->preferred[2] = 2 * VOL_NONLOCAL_SIDE;
  plan->scratch_fixed = VOL_NONLOCAL_SCRATCH;
  return true;
}

static void filter_tile(const VolCall *call, const VolTile *in, VolTile *out) {
  const int64_t shape[3] = {VOL_NONLOCAL_WIDTH, VOL_NONLOCAL_SIDE, VOL_NONLOCAL_SIDE};
  VolTile block;

  for (int64_t i = 0; vol_tile_get_block(out, shape, i, &block); i++) {
    VolTile part = vol_tile_crop(in, block.origin, block.shape);

    VOL_DISPATCH(vol_nonlocal_filter)(vol_call_get_state(call), &part, &block, call->job);
  }
}

const VolOp vol_op_nonlocal_means = {
  .name = "nonlocal-means",
  .summary = N_("Denoise by averaging voxels whose surroundings are alike"),
  .description =
    N_("Keeps fine structure better than the other denoising filters, and takes longer. Each voxel "
       "becomes a mean of those near it, weighted by how well their 3×3×3 patches match its own; "
       "patches are flat in thick slices. NaN is skipped and kept. The result is float32."),
  .category = N_("Filter"),
  .example = "vol nonlocal-means t1.nii.gz -o clean.nii.gz",
  .citation = "Buades, Coll and Morel (2011). Non-local means denoising. Image Processing On Line "
              "1, 208-212.",
  .alias = "non-local-means",
  .flags = VOL_OP_MASK_KEEPS,
  .params = params,
  .outputs = vol_noise_outputs,
  .prepare = prepare,
  .tile = filter_tile,
};
