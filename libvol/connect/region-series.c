#include "connect/grid.h"
#include "connect/nuisance.h"
#include "connect/parcels.h"
#include "connect/places.h"
#include "core/base.h"
#include "fmri/atlas.h"
#include "op/call.h"

static const VolParam params[] = {
  VOL_LOOKUP_PARAM,
  {.name = "radius",
   .type = VOL_PARAM_REAL,
   .fallback = "6",
   .unit = VOL_WORLD_UNITS,
   .max = INFINITY,
   .slider_max = 20,
   .help = N_("Of the spheres that give none of their own")},
  VOL_NUISANCE_PARAMS,
  VOL_LOW_PASS_PARAM,
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("A run")},
  {"atlas", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("Labels in the run's space, on any grid")},
  {"spheres", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   N_("A table with the columns x, y and z, and perhaps name and radius")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL, .help = N_("Use only these voxels")},
  VOL_NUISANCE_PORT,
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_TABLE, .help = N_("A column for each region, and a row for each frame")},
  {"regions", VOL_KIND_TABLE, .help = N_("Each region's name, label, voxels and centre")},
  {0},
};

static bool add_atlas(const VolCall *call, VolParcels *parcels, GError **error) {
  g_autoptr(VolLookup) names = NULL;

  return vol_call_load_atlas_names(call, &names, error) &&
         vol_parcels_add_atlas(parcels, vol_call_get_input(call, "atlas"), names, false,
                               vol_call_get_job(call), error);
}

static bool add_spheres(const VolCall *call, VolParcels *parcels, GError **error) {
  g_autoptr(GArray) places = vol_places_read(vol_call_get_input(call, "spheres"), error);

  for (guint i = 0; places && i < places->len; i++) {
    const VolPlace *place = &g_array_index(places, VolPlace, i);

    vol_parcels_add_sphere(parcels, place->name, place->world,
                           isnan(place->radius) ? vol_call_get_real(call, "radius")
                                                : place->radius);
  }
  return places != NULL;
}

static bool find_parcels(const VolCall *call, VolParcels *parcels, GError **error) {
  bool has_atlas = vol_call_get_input(call, "atlas");

  if (has_atlas == (vol_call_get_input(call, "spheres") != NULL))
    return vol_fail(error, VOL_ERROR_USAGE, _("Give either --atlas or --spheres"));
  return (has_atlas ? add_atlas : add_spheres)(call, parcels, error) &&
         vol_parcels_restrict(parcels, vol_call_get_input(call, "mask"), vol_call_get_job(call),
                              error);
}

static bool check_coverage(const VolGrid *series, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) empty = g_ptr_array_new();

  for (int column = 0; column < series->values->columns; column++) {
    double sum = 0;

    for (int row = 0; row < series->values->rows; row++)
      sum += VOL_AT(series->values, row, column);
    if (isnan(sum))
      g_ptr_array_add(empty, series->columns[column]);
  }

  g_autofree char *names = vol_names_summarise(empty);

  if ((int)empty->len == series->values->columns)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("Every region is empty: the run has no data in %s. Check that both are in "
                      "the same space, and any mask"),
                    names);
  if (empty->len > 0)
    vol_job_warn(job, _("Empty regions, where the run has no data, have missing values: %s"),
                 names);
  return true;
}

static VolTable *tabulate(const GArray *parcels) {
  VolTable *table = vol_table_new(parcels->len);
  char **names = vol_table_add_texts(table, "region");
  int64_t *labels = vol_table_add_ints(table, "label");
  int64_t *voxels = vol_table_add_ints(table, "voxels");
  double *centres[3];

  for (int axis = 0; axis < 3; axis++)
    centres[axis] = vol_table_add_reals(table, (const char *[]){"x", "y", "z"}[axis]);
  for (guint row = 0; row < parcels->len; row++) {
    const VolParcel *parcel = &g_array_index(parcels, VolParcel, row);

    names[row] = g_strdup(parcel->name);
    labels[row] = parcel->label;
    voxels[row] = parcel->voxels;
    for (int axis = 0; axis < 3; axis++)
      centres[axis][row] = parcel->centre[axis];
  }
  return table;
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolParcels) parcels = vol_parcels_new(vol_call_get_input(call, NULL));
  g_autoptr(VolGrid) series = g_new0(VolGrid, 1);
  g_autoptr(VolCleaner) cleaner =
    vol_nuisance_make(call, (int)vol_call_get_header(call, NULL)->shape[3],
                      vol_call_get_input(call, "confounds"), error);

  if (!cleaner || !find_parcels(call, parcels, error))
    return false;

  series->columns = g_new0(char *, parcels->list->len + 1);
  for (guint i = 0; i < parcels->list->len; i++)
    series->columns[i] = g_strdup(g_array_index(parcels->list, VolParcel, i).name);
  series->values = vol_parcels_average(parcels, job, error);
  if (!series->values || !check_coverage(series, job, error))
    return false;

  if (vol_cleaner_get_df(cleaner) < series->values->rows - 1)
    vol_nuisance_remove(cleaner, series->values);
  vol_call_set_output(call, "regions", tabulate(parcels->list));
  return vol_call_set_output(call, NULL, vol_grid_dup_table(series));
}

const VolOp vol_op_region_series = {
  .name = "region-series",
  .summary = N_("Average a run over the regions of an atlas, or over spheres"),
  .description = N_("Each voxel takes the label nearest to its centre. A sphere holds the voxels "
                    "whose centres are in it, and always the nearest. Confounds, trend and drifts "
                    "are removed in one regression, and the mean goes with them."),
  .category = N_("Connectivity"),
  .example = "vol region-series bold.nii.gz --atlas labels.nii.gz --detrend 1 -o regional.tsv",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
