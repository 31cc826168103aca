/* specific-surface and euler-number. */
#include "core/base.h"
#include "op/call.h"
#include "op/engine.h"
#include "rock/kernels.h"
#include "rock/rock.h"
#include "segment/components.h"
#include "segment/crofton.h"

typedef struct {
  VolCrofton crofton;
  int64_t (*crossings)[VOL_DIRECTIONS]; /* for each frame */
} Surface;

typedef struct {
  int connectivity;
  int64_t *numbers; /* for each frame */
} Topology;

static bool visit(VolVolume *bytes, VolEdge edge, const VolReduction *reduction, VolJob *job,
                  GError **error) {
  VolPlan plan = {.edge = edge, .halo = {1, 1, 1}, .preferred = {0, 0, 16}};

  return vol_engine_reduce(&bytes, 1, &plan, reduction, NULL, job, error);
}

/* Both ways along each line, so that opposite faces of the volume count alike. */
static bool count_crossings(const void *state, const VolTile *in, void *sum, GError **error) {
  const Surface *surface = state;

  for (int direction = 0; direction < VOL_DIRECTIONS; direction++) {
    ptrdiff_t offset = vol_crofton_get_offset(&surface->crofton, direction, in);
    int64_t count = VOL_DISPATCH(vol_count_crossings)(in, offset) +
                    VOL_DISPATCH(vol_count_crossings)(in, -offset);

    __atomic_fetch_add(&surface->crossings[in->origin[3]][direction], count, __ATOMIC_RELAXED);
  }
  return true;
}

static bool run_surface(VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  g_autoptr(VolVolume) phases = vol_rock_view_phases(call);
  g_autofree VolPhaseCount *counts = vol_rock_count(call, VOL_WHOLE_FRAME, error);
  g_autofree void *crossings = g_new0(int64_t, VOL_DIRECTIONS * header->shape[3]);
  Surface surface = {vol_crofton_make(&header->affine), crossings};

  if (!counts ||
      !visit(phases, VOL_EDGE_REPEAT, &(VolReduction){count_crossings, .state = &surface},
             vol_call_get_job(call), error))
    return false;

  double voxel_volume = fabs(vol_affine_determinant(&header->affine));
  VolTable *figures = vol_rock_make_figures(call);
  double *per_volume = vol_table_add_reals(figures, "specific_surface");
  double *per_pore = vol_table_add_reals(figures, "per_pore_volume");
  double *per_solid = vol_table_add_reals(figures, "per_solid_volume");
  double *areas = vol_table_add_reals(figures, "area");

  for (int64_t frame = 0; frame < header->shape[3]; frame++) {
    VolPhaseCount count = counts[frame];

    for (int i = 0; i < VOL_DIRECTIONS; i++)
      areas[frame] += (double)surface.crossings[frame][i] * surface.crofton.areas[i] / 2;
    per_volume[frame] = areas[frame] / ((double)count.known * voxel_volume);
    per_pore[frame] = areas[frame] / ((double)count.pore * voxel_volume);
    per_solid[frame] = areas[frame] / ((double)(count.known - count.pore) * voxel_volume);
  }
  vol_rock_add_unit(call, figures);
  return vol_rock_give_figures(call, figures);
}

static const VolParam surface_params[] = {VOL_PORE_PARAM, {0}};

const VolOp vol_op_specific_surface = {
  .name = "specific-surface",
  .summary = N_("Measure the area of the pore walls for each volume of rock"),
  .description =
    N_("The area between pore and solid, in world units, estimated without the steps of "
       "the voxels. The cut faces of the sample are no part of it."),
  .category = N_("Rock"),
  .example = "vol specific-surface rock.nii.gz --pore 0",
  .flags = VOL_OP_MASK_CLEARS,
  .params = surface_params,
  .outputs = vol_rock_figure_ports,
  .run = run_surface,
};

static bool count_euler(const void *state, const VolTile *in, void *sum, GError **error) {
  const Topology *topology = state;

  __atomic_fetch_add(&topology->numbers[in->origin[3]],
                     VOL_DISPATCH(vol_count_euler)(in, topology->connectivity), __ATOMIC_RELAXED);
  return true;
}

static bool run_euler(VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  g_autoptr(VolVolume) pores =
    vol_view_selection(vol_call_get_input(call, NULL), vol_rock_select_pores(call));
  g_autofree VolPhaseCount *counts = vol_rock_count(call, VOL_WHOLE_FRAME, error);
  g_autoptr(VolTable) figures = vol_rock_make_figures(call);
  Topology topology = {vol_call_get_connectivity(call),
                       vol_table_add_ints(figures, "euler_number")};
  double *densities = vol_table_add_reals(figures, "per_volume");

  if (!counts || !visit(pores, VOL_EDGE_ZERO, &(VolReduction){count_euler, .state = &topology},
                        vol_call_get_job(call), error))
    return false;

  for (int64_t frame = 0; frame < header->shape[3]; frame++)
    densities[frame] = vol_rock_get_fraction(topology.numbers[frame], counts[frame]) /
                       fabs(vol_affine_determinant(&header->affine));
  vol_rock_add_unit(call, figures);
  return vol_rock_give_figures(call, g_steal_pointer(&figures));
}

static const VolParam euler_params[] = {
  VOL_PORE_PARAM,
  {.name = "connectivity",
   .type = VOL_PARAM_CHOICE,
   .choices = "6|26",
   .fallback = "6",
   .help = N_("Pore voxels are joined if they share a face (6) or a corner (26)")},
  {0},
};

const VolOp vol_op_euler_number = {
  .name = "euler-number",
  .summary = N_("Count the pores, less their loops, plus their cavities"),
  .description =
    N_("The Euler number of the pore space: the more negative, the better connected it "
       "is. What is outside the volume or the mask counts as solid."),
  .category = N_("Rock"),
  .example = "vol euler-number rock.nii.gz --connectivity 26",
  .flags = VOL_OP_MASK_CLEARS,
  .params = euler_params,
  .outputs = vol_rock_figure_ports,
  .run = run_euler,
};
