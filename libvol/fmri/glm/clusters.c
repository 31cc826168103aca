/* The table of a statistical map's clusters and their peaks. */
#include "core/base.h"
#include "core/memory.h"
#include "core/text.h"
#include "fmri/atlas.h"
#include "fmri/checks.h"
#include "fmri/choices.h"

#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"
#include "segment/components.h"

#include <vol/table.h>

static const VolParam params[] = {
  {.name = "threshold",
   .type = VOL_PARAM_REAL,
   .fallback = "3.09",
   .max = INFINITY,
   .slider_max = 8,
   .help = N_("Voxels must be further from zero than this; give 0 after `significance`")},
  VOL_TAIL_PARAM,
  {.name = "min-voxels",
   .type = VOL_PARAM_INT,
   .flags = VOL_PARAM_POSITIVE,
   .fallback = "2",
   .help = N_("Leave out clusters of fewer voxels")},
  {.name = "peaks",
   .type = VOL_PARAM_INT,
   .fallback = "4",
   .min = 1,
   .max = 1000,
   .slider_min = 1,
   .slider_max = 16,
   .help = N_("The most peaks to list for a cluster")},
  {.name = "peak-distance",
   .type = VOL_PARAM_REAL,
   .fallback = "8",
   .unit = VOL_WORLD_UNITS,
   .max = INFINITY,
   .slider_max = 30,
   .help = N_("The peaks of a cluster must be further apart than this")},
  VOL_CONNECTIVITY_PARAM,
  VOL_LOOKUP_PARAM,
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("A statistical map")},
  {"atlas", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("Labels in the same space, on any grid, to name the peaks by")},
  {0},
};

static const VolPort outputs[] = {{"output", VOL_KIND_TABLE, .help = N_("A row a peak")}, {0}};

typedef struct {
  int64_t component; /* doubled, and odd if negative */
  int64_t voxels;
  int64_t index[4];
  double world[3];
  float value;
  int64_t cluster; /* from 1, once it is chosen */
  int64_t rank;
} Peak;

typedef struct {
  const VolHeader *header;
  VolTile values;
  const VolComponents *components;
  int sign;
} Search;

static float get_height(const Search *search, const int64_t index[4]) {
  return (float)search->sign *
         *(const float *)vol_tile_at(&search->values, index[0], index[1], index[2], 0);
}

/* No neighbour in its own cluster is higher. */
static bool is_peak(const Search *search, const int64_t index[4], int64_t component) {
  for (int n = 0; n < 27; n++) {
    int64_t other[4] = {index[0] + n % 3 - 1, index[1] + n / 3 % 3 - 1, index[2] + n / 9 - 1};
    bool is_inside = true;

    for (int axis = 0; axis < 3; axis++)
      is_inside &= other[axis] >= 0 && other[axis] < search->header->shape[axis];
    if (is_inside && get_height(search, other) > get_height(search, index) &&
        vol_components_get_at(search->components, other) == component)
      return false;
  }
  return true;
}

static bool find_peaks(const VolCall *call, VolVolume *map, int sign, GArray *peaks,
                       GError **error) {
  const VolHeader *header = vol_volume_get_header(map);
  const int64_t *shape = header->shape;
  double least = nextafterf((float)vol_call_get_real(call, "threshold"), INFINITY);
  g_autoptr(VolComponents) components = vol_components_find(
    map, sign > 0 ? VOL_BETWEEN(least, INFINITY) : VOL_BETWEEN(-INFINITY, -least),
    vol_call_get_connectivity(call), vol_call_get_job(call), error);
  vol_autofree VolExtent *extents = components ? vol_components_measure(components, error) : NULL;
  VolTile values =
    vol_tile_make((void *)vol_volume_peek(map, VOL_FLOAT32), sizeof(float), (int64_t[4]){0}, shape);
  Search search = {header, values, components, sign};
  int64_t fewest = vol_call_get_int(call, "min-voxels");

  for (int64_t row = 0; extents && row < shape[1] * shape[2]; row++)
    for (int64_t at[4] = {0, row % shape[1], row / shape[1]}; at[0] < shape[0]; at[0]++) {
      float height = get_height(&search, at);
      int64_t component = height >= least ? vol_components_get_at(components, at) : -1;

      if (component < 0 || extents[component].voxels < fewest || !is_peak(&search, at, component))
        continue;

      Peak peak = {2 * component + (sign < 0),
                   extents[component].voxels,
                   {at[0], at[1], at[2]},
                   {(double)at[0], (double)at[1], (double)at[2]},
                   (float)sign * height};

      vol_affine_apply(&header->affine, peak.world, peak.world);
      g_array_append_val(peaks, peak);
    }
  return extents != NULL;
}

static int compare_heights(const void *a, const void *b) {
  float one = fabsf(((const Peak *)a)->value);
  float other = fabsf(((const Peak *)b)->value);

  return (one < other) - (one > other);
}

static bool stands_apart(const Peak *peak, const GPtrArray *others, double distance) {
  for (guint i = 0; i < others->len; i++) {
    const double *other = ((const Peak *)others->pdata[i])->world;

    if (hypot(hypot(peak->world[0] - other[0], peak->world[1] - other[1]),
              peak->world[2] - other[2]) <= distance)
      return false;
  }
  return true;
}

/* The rows of the table: clusters in the order of their highest peaks. */
static GPtrArray *choose_peaks(const VolCall *call, GArray *peaks) {
  g_autoptr(GHashTable) by_component = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GPtrArray) clusters = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  GPtrArray *rows = g_ptr_array_new();

  g_array_sort(peaks, compare_heights);
  for (guint i = 0; i < peaks->len; i++) {
    Peak *peak = &g_array_index(peaks, Peak, i);
    GPtrArray *chosen = g_hash_table_lookup(by_component, &peak->component);

    if (!chosen) {
      chosen = g_ptr_array_new();
      g_ptr_array_add(clusters, chosen);
      g_hash_table_insert(by_component, &peak->component, chosen);
    }
    if (chosen->len < vol_call_get_int(call, "peaks") &&
        stands_apart(peak, chosen, vol_call_get_real(call, "peak-distance"))) {
      peak->cluster = chosen->len > 0 ? ((Peak *)chosen->pdata[0])->cluster : clusters->len;
      peak->rank = chosen->len + 1;
      g_ptr_array_add(chosen, peak);
    }
  }
  for (guint i = 0; i < clusters->len; i++)
    g_ptr_array_extend(rows, clusters->pdata[i], NULL, NULL);
  return rows;
}

/* A value gets only the digits that its float32 has. */
static VolTable *tabulate(const GPtrArray *rows, const VolHeader *header) {
  VolTable *table = vol_table_new(rows->len);
  int64_t *clusters = vol_table_add_ints(table, "cluster");
  int64_t *ranks = vol_table_add_ints(table, "peak");
  double *world[3];

  for (int axis = 0; axis < 3; axis++)
    world[axis] = vol_table_add_reals(table, (char[]){"xyz"[axis], '\0'});

  double *values = vol_table_add_reals(table, "value");
  int64_t *voxels = vol_table_add_ints(table, "voxels");
  double *volumes = vol_table_add_reals(table, "volume");

  for (guint row = 0; row < rows->len; row++) {
    const Peak *peak = rows->pdata[row];

    clusters[row] = peak->cluster;
    ranks[row] = peak->rank;
    for (int axis = 0; axis < 3; axis++)
      world[axis][row] = peak->world[axis];
    values[row] = g_ascii_strtod(vol_format_float(peak->value).text, NULL);
    voxels[row] = peak->voxels;
    volumes[row] = (double)peak->voxels * fabs(vol_affine_determinant(&header->affine));
  }
  return table;
}

static bool add_regions(const VolCall *call, VolTable *table, const GPtrArray *rows,
                        GError **error) {
  const VolVolume *atlas = vol_call_get_input(call, "atlas");
  const VolHeader *header = vol_volume_get_header(atlas);
  g_autoptr(VolLookup) lookup = NULL;

  if (!vol_require_one_frame(atlas, error) || !vol_call_load_atlas_names(call, &lookup, error))
    return false;

  int64_t *labels = vol_table_add_ints(table, "label");
  char **regions = lookup ? vol_table_add_texts(table, "region") : NULL;

  if (vol_atlas_is_foreign(header, vol_call_get_header(call, NULL)))
    vol_job_warn(vol_call_get_job(call),
                 _("The map is in the scanner's space, and the atlas is not: the names are wrong "
                   "unless the map was registered to the atlas's template"));

  for (guint row = 0; row < rows->len; row++) {
    int64_t index[4] = {0};
    double label = 0;

    if (vol_header_locate(header, ((const Peak *)rows->pdata[row])->world, index) &&
        !vol_volume_read_value(atlas, index, &label, error))
      return false;
    labels[row] = fabs(label) < 0x1p62 ? llround(label) : 0;
    if (regions && labels[row] != 0)
      regions[row] = g_strdup(vol_lookup_get_name(lookup, labels[row]));
  }
  return true;
}

static bool run(VolCall *call, GError **error) {
  VolVolume *input = vol_call_get_input(call, NULL);
  VolTail tail = vol_call_get_choice(call, "tail");
  g_autoptr(GArray) peaks = g_array_new(false, false, sizeof(Peak));
  g_autoptr(VolVolume) map = vol_require_one_frame(input, error)
                               ? vol_engine_hold(input, VOL_FLOAT32, vol_call_get_job(call), error)
                               : NULL;

  if (!map || (tail != VOL_TAIL_NEGATIVE && !find_peaks(call, map, 1, peaks, error)) ||
      (tail != VOL_TAIL_POSITIVE && !find_peaks(call, map, -1, peaks, error)))
    return false;

  g_autoptr(GPtrArray) rows = choose_peaks(call, peaks);
  VolTable *table = tabulate(rows, vol_volume_get_header(map));

  vol_call_set_output(call, NULL, table);
  return !vol_call_get_input(call, "atlas") || add_regions(call, table, rows, error);
}

static uint64_t estimate(const VolCall *call) {
  const int64_t *shape = vol_call_get_header(call, NULL)->shape;

  return shape[0] * shape[1] * shape[2] * sizeof(float);
}

const VolOp vol_op_clusters = {
  .name = "clusters",
  .summary = N_("List the clusters of a statistical map, with their peaks"),
  .description =
    N_("Each sign forms clusters of its own, and the strongest come first. A peak is a "
       "voxel that none of its 26 neighbours in the cluster exceeds."),
  .category = N_("fMRI"),
  .example = "vol clusters t1.nii.gz --threshold 820 --atlas labels.nii.gz -o clusters.tsv",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
