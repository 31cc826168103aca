/* porosity, porosity-profile and connected-porosity. */
#include "core/base.h"
#include "core/memory.h"
#include "model/header.h"
#include "op/call.h"
#include "rock/rock.h"
#include "segment/components.h"

static bool run_porosity(VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  g_autofree VolPhaseCount *counts = vol_rock_count(call, VOL_WHOLE_FRAME, error);

  if (!counts)
    return false;

  double voxel_volume = fabs(vol_affine_determinant(&header->affine));
  VolTable *figures = vol_rock_make_figures(call);
  double *porosity = vol_table_add_reals(figures, "porosity");
  int64_t *pore_voxels = vol_table_add_ints(figures, "pore_voxels");
  int64_t *voxels = vol_table_add_ints(figures, "voxels");
  double *pore_volume = vol_table_add_reals(figures, "pore_volume");
  double *volume = vol_table_add_reals(figures, "volume");

  for (int64_t frame = 0; frame < header->shape[3]; frame++) {
    porosity[frame] = vol_rock_get_fraction(counts[frame].pore, counts[frame]);
    pore_voxels[frame] = counts[frame].pore;
    voxels[frame] = counts[frame].known;
    pore_volume[frame] = (double)counts[frame].pore * voxel_volume;
    volume[frame] = (double)counts[frame].known * voxel_volume;
  }
  vol_rock_add_unit(call, figures);
  return vol_rock_give_figures(call, figures);
}

static const VolParam porosity_params[] = {VOL_PORE_PARAM, {0}};

const VolOp vol_op_porosity = {
  .name = "porosity",
  .summary = N_("Measure the fraction of a segmented rock that is pore"),
  .description =
    N_("Pore is 0 unless --pore says otherwise. NaN and what is outside the mask count "
       "as neither pore nor solid: give a round core a mask, or its corners will count "
       "as pore."),
  .category = N_("Rock"),
  .example = "vol porosity rock.nii.gz --pore 0",
  .flags = VOL_OP_MASK_CLEARS,
  .params = porosity_params,
  .outputs = vol_rock_figure_ports,
  .run = run_porosity,
};

static bool run_profile(VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  int axis = vol_header_find_axis(header, vol_call_get_choice(call, "axis"));
  g_autofree VolPhaseCount *counts = vol_rock_count(call, axis, error);

  if (!counts)
    return false;

  int64_t length = header->shape[axis];
  VolTable *table = vol_table_new(length * header->shape[3]);
  double *distance = vol_table_add_reals(table, "distance");
  double *porosity = vol_table_add_reals(table, "porosity");
  int64_t *slices = vol_table_add_ints(table, "slice");
  int64_t *frames = header->shape[3] > 1 ? vol_table_add_ints(table, "frame") : NULL;
  double *centres[3];

  for (int i = 0; i < 3; i++)
    centres[i] = vol_table_add_reals(table, (const char *[]){"x", "y", "z"}[i]);

  for (int64_t row = 0; row < vol_table_count_rows(table); row++) {
    double centre[3];

    slices[row] = row % length;
    distance[row] = (double)slices[row] * vol_affine_spacing(&header->affine, axis);
    porosity[row] = vol_rock_get_fraction(counts[row].pore, counts[row]);
    if (frames)
      frames[row] = row / length;

    for (int i = 0; i < 3; i++)
      centre[i] = i == axis ? (double)slices[row] : (double)(header->shape[i] - 1) / 2;
    vol_affine_apply(&header->affine, centre, centre);
    for (int i = 0; i < 3; i++)
      centres[i][row] = centre[i];
  }
  return vol_call_set_output(call, NULL, table);
}

static const VolParam profile_params[] = {
  VOL_PORE_PARAM,
  {.name = "axis",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_AXIS_NAMES,
   .fallback = "z",
   .help = N_("A voxel axis (i, j, k), or the one nearest a world axis (x, y, z)")},
  {0},
};

static const VolPort profile_outputs[] = {
  {"output", VOL_KIND_TABLE, .help = N_("A row for each slice")},
  {0},
};

const VolOp vol_op_porosity_profile = {
  .name = "porosity-profile",
  .summary = N_("Tabulate the porosity of each slice"),
  .description =
    N_("`distance` is from the first slice, in world units; x, y and z are the slice's "
       "centre in the world."),
  .category = N_("Rock"),
  .example = "vol porosity-profile rock.nii.gz --axis z -o profile.csv",
  .flags = VOL_OP_MASK_CLEARS,
  .params = profile_params,
  .outputs = profile_outputs,
  .run = run_profile,
};

static bool spans(VolExtent extent, int axis) {
  return (extent.faces & VOL_FACES(axis)) == VOL_FACES(axis);
}

static VolTable *tabulate_connections(const VolCall *call, const VolPhaseCount *counts,
                                      const VolComponents *components, const VolExtent *extents) {
  static const char *const names[] = {"porosity", "connected_x", "connected_y", "connected_z",
                                      "closed"};
  VolTable *figures = vol_rock_make_figures(call);
  double *columns[5];
  int axes[3];

  for (int world = 0; world < 3; world++)
    axes[world] = vol_header_find_axis(vol_call_get_header(call, NULL), 3 + world);
  for (int column = 0; column < 5; column++)
    columns[column] = vol_table_add_reals(figures, names[column]);

  int64_t *pieces = vol_table_add_ints(figures, "components");

  for (int64_t frame = 0; frame < vol_table_count_rows(figures); frame++) {
    int64_t first = vol_components_get_first(components, frame);
    int64_t voxels[5] = {counts[frame].pore};

    pieces[frame] = vol_components_get_first(components, frame + 1) - first;
    for (int64_t i = first; i < first + pieces[frame]; i++) {
      for (int world = 0; world < 3; world++)
        voxels[1 + world] += spans(extents[i], axes[world]) ? extents[i].voxels : 0;
      voxels[4] += extents[i].faces == 0 ? extents[i].voxels : 0;
    }
    for (int column = 0; column < 5; column++)
      columns[column][frame] = vol_rock_get_fraction(voxels[column], counts[frame]);
  }
  return figures;
}

typedef struct {
  const VolExtent *extents;
  int axis;
} Passage;

static uint32_t is_passage(int64_t component, int64_t frame, const void *data) {
  const Passage *passage = data;

  return spans(passage->extents[component], passage->axis);
}

static bool run_connected(VolCall *call, GError **error) {
  g_autofree VolPhaseCount *counts = vol_rock_count(call, VOL_WHOLE_FRAME, error);
  g_autoptr(VolComponents) components =
    counts ? vol_components_find(vol_call_get_input(call, NULL), vol_rock_select_pores(call),
                                 vol_call_get_connectivity(call), vol_call_get_job(call), error)
           : NULL;
  vol_autofree VolExtent *extents = components ? vol_components_measure(components, error) : NULL;

  if (!extents)
    return false;
  vol_rock_give_figures(call, tabulate_connections(call, counts, components, extents));
  if (!vol_call_has(call, "axis"))
    return true;

  Passage passage = {extents, vol_header_find_axis(vol_call_get_header(call, NULL),
                                                   vol_call_get_choice(call, "axis"))};

  return vol_call_set_output(
    call, "connected", vol_components_paint_mask(components, is_passage, &passage, false, error));
}

static const VolParam connected_params[] = {
  VOL_PORE_PARAM,
  VOL_CONNECTIVITY_PARAM,
  {.name = "axis",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_AXIS_NAMES,
   .help = N_("Also make a mask of the pores that run through along this axis")},
  {0},
};

static const VolPort connected_outputs[] = {
  {"output", VOL_KIND_RECORD | VOL_KIND_TABLE,
   .help = N_("The figures; for 4D data, a table with a row for each frame")},
  {"connected", .flags = VOL_PORT_OPTIONAL, .help = N_("The mask that --axis asks for")},
  {0},
};

const VolOp vol_op_connected_porosity = {
  .name = "connected-porosity",
  .summary = N_("Measure the porosity that runs through a rock, along each axis"),
  .description = N_("A pore is connected along an axis if it touches both faces of the volume "
                    "across that axis, and closed if it touches no face. All are fractions of the "
                    "whole rock."),
  .category = N_("Rock"),
  .example = "vol connected-porosity rock.nii.gz --pore 0",
  .flags = VOL_OP_MASK_CLEARS,
  .params = connected_params,
  .outputs = connected_outputs,
  .run = run_connected,
};
