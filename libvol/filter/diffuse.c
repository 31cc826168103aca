#include "core/job.h"
#include "filter/neighbours.h"
#include "filter/noise.h"
#include "op/call.h"
#include "op/engine.h"

/* With three iterations, this gave the least error on a T1 scan with added noise. */
#define RANGE_PER_NOISE 2

static const VolParam params[] = {
  {.name = "iterations",
   .type = VOL_PARAM_INT,
   .fallback = "3",
   .min = 1,
   .max = 1000,
   .slider_min = 1,
   .slider_max = 30,
   .help = N_("Steps of diffusion; more flatten the regions between edges further")},
  VOL_NOISE_PARAM,
  {0},
};

/* The longest time step that leaves a voxel as much weight as any neighbour, and so never rings. */
static void scale_by_time_step(VolNeighbours *stencil) {
  double total = 0;
  double largest = 0;

  for (int i = 0; i < stencil->count; i++) {
    total += stencil->list[i].weight;
    largest = fmax(largest, stencil->list[i].weight);
  }
  for (int i = 0; i < stencil->count; i++)
    stencil->list[i].weight = (float)(stencil->list[i].weight / (total + largest));
}

static bool step_tile(const void *call, const VolTile *in, VolTile *out, GError **error) {
  const VolJob *job = vol_call_get_job(call);

  VOL_DISPATCH(vol_neighbours_filter)(vol_call_get_state(call), in, out, job);
  return vol_job_check(job, error);
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolVolume) volume = vol_ref(vol_call_get_input(call, NULL));
  VolPlan plan = vol_plan_make(vol_volume_get_header(volume));
  VolNeighbours *stencil = vol_neighbours_new_laplacian(&plan.output, error);
  int iterations = (int)vol_call_get_int(call, "iterations");
  double noise;

  if (!stencil)
    return false;
  vol_call_set_state(call, stencil, vol_neighbours_free);
  if (!vol_noise_find(call, &noise, error))
    return false;

  stencil->use = VOL_NEIGHBOURS_FLOW;
  scale_by_time_step(stencil);
  vol_neighbours_set_range(stencil, RANGE_PER_NOISE * noise);
  vol_neighbours_plan(stencil, &plan);

  for (int i = 0; volume && i < iterations; i++) {
    g_autoptr(VolVolume) before = volume;

    vol_job_set_phase(call->job, i, iterations);
    volume = vol_engine_map(&before, 1, &plan, step_tile, call, call->job, error);
  }
  return vol_call_set_output(call, NULL, g_steal_pointer(&volume));
}

const VolOp vol_op_diffuse = {
  .name = "diffuse",
  .summary = N_("Denoise by anisotropic diffusion"),
  .description =
    N_("Intensity flows between neighbours, alike in every direction of the world, but hardly "
       "across a step well above the noise. The mean is kept, and nothing flows into NaN or out of "
       "the volume. The result is float32."),
  .category = N_("Filter"),
  .example = "vol diffuse t1.nii.gz --iterations 4 -o clean.nii.gz",
  .citation = "Perona and Malik (1990). Scale-space and edge detection using anisotropic "
              "diffusion. IEEE Transactions on Pattern Analysis and Machine Intelligence 12(7), "
              "629-639.",
  .alias = "anisotropic-diffusion",
  .flags = VOL_OP_MASK_KEEPS,
  .params = params,
  .outputs = vol_noise_outputs,
  .run = run,
};
