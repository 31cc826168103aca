/* dice and hausdorff: how two segmentations agree, label by label. */
#include "core/base.h"
#include "core/job.h"
#include "measure/distribution.h"
#include "model/views.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"
#include "segment/distance.h"
#include "segment/labels.h"
#include "segment/tally.h"

#include <vol/table.h>

/* Its bounds hold the label in both volumes. */
typedef struct {
  VolTally tally;
  int64_t voxels[2];
  int64_t shared;
} Overlap;

typedef struct {
  VolVolume *volumes[2];
  GPtrArray *overlaps;
  VolTable *table;
} Comparison;

static void clear_comparison(Comparison *comparison) {
  vol_unref(comparison->volumes[0]);
  vol_unref(comparison->volumes[1]);
  g_clear_pointer(&comparison->overlaps, g_ptr_array_unref);
  vol_unref(comparison->table);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, clear_comparison)

static bool count_row(const VolTile *in, int64_t y, int64_t z, VolTallies *tallies,
                      GError **error) {
  const double *rows[] = {vol_tile_row(&in[0], y, z), vol_tile_row(&in[1], y, z)};
  int64_t width = in->shape[0];

  for (int64_t start = 0, end = 0; start < width; start = end) {
    double labels[] = {rows[0][start], rows[1][start]};

    for (end = start + 1; end < width && rows[0][end] == labels[0] && rows[1][end] == labels[1];)
      end++;

    for (int side = 0; side < 2; side++) {
      if (!(fabs(labels[side]) > 0))
        continue;

      Overlap *overlap = vol_tallies_add_run(tallies, labels[side], in, (int64_t[]){start, y, z},
                                             end - start, error);

      if (!overlap)
        return false;
      overlap->voxels[side] += end - start;
      overlap->shared += side == 0 && labels[0] == labels[1] ? end - start : 0;
    }
  }
  return true;
}

static bool count_overlaps(const void *state, const VolTile *in, VolTallies *tallies,
                           GError **error) {
  for (int64_t z = 0; z < in->shape[2]; z++)
    for (int64_t y = 0; y < in->shape[1]; y++)
      if (!count_row(in, y, z, tallies, error))
        return false;
  return true;
}

static void merge_overlaps(void *into, const void *from) {
  Overlap *total = into;
  const Overlap *part = from;

  total->voxels[0] += part->voxels[0];
  total->voxels[1] += part->voxels[1];
  total->shared += part->shared;
}

/* Two masks are alike whether they were saved with 1 or with 255. */
static bool are_masks(const VolCall *call, VolVolume *const volumes[2], bool *result,
                      GError **error) {
  *result = true;
  for (int side = 0; side < 2 && *result && !vol_call_get_bool(call, "binary"); side++)
    if (!vol_volume_is_mask(volumes[side], result, vol_call_get_job(call), error))
      return false;
  return true;
}

static bool compare(const VolCall *call, Comparison *comparison, GError **error) {
  VolVolume *volumes[] = {vol_call_get_input(call, "a"), vol_call_get_input(call, "b")};
  VolVolume *mask = vol_call_get_input(call, "mask");
  VolTallier tallier = {sizeof(Overlap), count_overlaps, merge_overlaps};
  bool has_frames = false;
  bool binary;

  if (!are_masks(call, volumes, &binary, error))
    return false;

  for (int side = 0; side < 2; side++) {
    g_autoptr(VolVolume) visible =
      mask ? vol_view_masked(volumes[side], mask, error) : vol_ref(volumes[side]);

    if (!visible)
      return false;
    comparison->volumes[side] =
      binary ? vol_view_selection(visible, VOL_FOREGROUND) : vol_ref(visible);
    has_frames |= vol_volume_get_header(visible)->shape[3] > 1;
  }

  comparison->overlaps = vol_tally(comparison->volumes, 0, &tallier, vol_call_get_job(call), error);
  if (comparison->overlaps)
    comparison->table = vol_tally_make_table(comparison->overlaps, has_frames);
  return comparison->table != NULL;
}

static bool run_dice(VolCall *call, GError **error) {
  g_auto(Comparison) comparison = {0};

  if (!compare(call, &comparison, error))
    return false;

  double *dice = vol_table_add_reals(comparison.table, "dice");
  double *jaccard = vol_table_add_reals(comparison.table, "jaccard");
  int64_t *in_a = vol_table_add_ints(comparison.table, "voxels_a");
  int64_t *in_b = vol_table_add_ints(comparison.table, "voxels_b");
  int64_t *in_both = vol_table_add_ints(comparison.table, "voxels_both");

  for (guint row = 0; row < comparison.overlaps->len; row++) {
    const Overlap *overlap = comparison.overlaps->pdata[row];

    in_a[row] = overlap->voxels[0];
    in_b[row] = overlap->voxels[1];
    in_both[row] = overlap->shared;
    dice[row] = (double)(2 * in_both[row]) / (double)(in_a[row] + in_b[row]);
    jaccard[row] = (double)in_both[row] / (double)(in_a[row] + in_b[row] - in_both[row]);
  }
  return vol_call_set_output(call, NULL, g_steal_pointer(&comparison.table));
}

/* A single slice has an outline, not two faces. */
static bool find_surface(const void *shape, const VolTile *in, VolTile *out, GError **error) {
  ptrdiff_t steps[3];

  for (int axis = 0; axis < 3; axis++)
    steps[axis] = ((const int64_t *)shape)[axis] > 1 ? in->stride[axis] : 0;

  for (int64_t row = 0, width = out->shape[0]; row < vol_tile_count_rows(out); row++) {
    const uint8_t *mask = vol_tile_nth_row(in, row);
    uint8_t *restrict surface = vol_tile_nth_row(out, row);

    for (int64_t x = 0; x < width; x++)
      surface[x] = mask[x] & ~(mask[x - steps[0]] & mask[x + steps[0]] & mask[x - steps[1]] &
                               mask[x + steps[1]] & mask[x - steps[2]] & mask[x + steps[2]]);
  }
  return true;
}

/* The voxels to measure between: a label, or its surface, cropped to the bounds. */
static VolVolume *pick(VolVolume *volume, const VolTally *tally, bool surface, VolJob *job,
                       GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  int64_t origin[4] = {[3] = MIN(tally->frame, header->shape[3] - 1)};
  int64_t shape[4] = {[3] = 1};

  for (int axis = 0; axis < 3; axis++) {
    origin[axis] = tally->min[axis];
    shape[axis] = tally->max[axis] - tally->min[axis] + 1;
  }

  g_autoptr(VolVolume) box = vol_view_box(volume, origin, shape);
  g_autoptr(VolVolume) mask =
    vol_view_selection(box, VOL_BETWEEN((double)tally->label, (double)tally->label));
  VolPlan plan = {*vol_volume_get_header(mask), .edge = VOL_EDGE_ZERO, .halo = {1, 1, 1}};

  return surface ? vol_engine_map(&mask, 1, &plan, find_surface, header->shape, job, error)
                 : vol_engine_store(mask, VOL_STORED, job, error);
}

/* From one side to the other. */
typedef struct {
  VolSummary summary;
  double percentile; /* the 95th, between surfaces */
} Gap;

static bool measure_gaps(const Comparison *comparison, const VolTally *tally, bool surface,
                         Gap gaps[2], VolJob *job, GError **error) {
  g_autoptr(VolVolume) a = pick(comparison->volumes[0], tally, surface, job, error);
  g_autoptr(VolVolume) b = a ? pick(comparison->volumes[1], tally, surface, job, error) : NULL;

  for (int side = 0; b && side < 2; side++) {
    VolVolume *from = side == 0 ? a : b;
    g_autoptr(VolVolume) distances =
      vol_distance_map(side == 0 ? b : a, VOL_FOREGROUND, job, error);

    if (!distances || !vol_measure_summary(distances, from, &gaps[side].summary, job, error) ||
        (surface && !vol_measure_percentiles(distances, from, (double[]){95}, 1,
                                             &gaps[side].percentile, job, error)))
      return false;
  }
  return b != NULL;
}

static bool run_hausdorff(VolCall *call, GError **error) {
  static const char *const names[] = {"hausdorff", "a_to_b", "b_to_a", "hausdorff_95",
                                      "mean_distance"};
  g_auto(Comparison) comparison = {0};
  VolJob *job = vol_call_get_job(call);
  bool surface = vol_call_get_bool(call, "surface");
  int column_count = surface ? 5 : 3;
  double *columns[5];

  if (!compare(call, &comparison, error))
    return false;
  vol_distance_check_grid(vol_call_get_header(call, NULL), job);
  for (int column = 0; column < column_count; column++)
    columns[column] = vol_table_add_reals(comparison.table, names[column]);

  for (guint row = 0; row < comparison.overlaps->len; row++) {
    const Overlap *overlap = comparison.overlaps->pdata[row];
    bool is_in_both = overlap->voxels[0] > 0 && overlap->voxels[1] > 0;
    Gap gaps[2] = {0};

    vol_job_set_phase(job, (int)row, (int)comparison.overlaps->len);
    if (is_in_both && !measure_gaps(&comparison, &overlap->tally, surface, gaps, job, error))
      return false;

    VolSummary a = gaps[0].summary;
    VolSummary b = gaps[1].summary;
    double cells[] = {
      fmax(a.max, b.max), a.max, b.max, fmax(gaps[0].percentile, gaps[1].percentile),
      (a.mean * (double)a.count + b.mean * (double)b.count) / (double)(a.count + b.count)};

    for (int column = 0; column < column_count; column++)
      columns[column][row] = is_in_both ? cells[column] : NAN;
  }
  return vol_call_set_output(call, NULL, g_steal_pointer(&comparison.table));
}

#define BINARY_PARAM                                                                               \
  {                                                                                                \
    .name = "binary", .type = VOL_PARAM_BOOL, .fallback = "false",                                 \
    .help = N_("Take all that is not zero as one label, as is done for two masks")                 \
  }

static const VolParam dice_params[] = {BINARY_PARAM, {0}};

static const VolParam hausdorff_params[] = {
  {.name = "surface",
   .type = VOL_PARAM_BOOL,
   .fallback = "false",
   .help = N_("Measure between surface voxels, and add the 95th percentile and the mean")},
  BINARY_PARAM,
  {0},
};

static const VolPort inputs[] = {
  {"a", .help = N_("A mask or a label map")},
  {"b", .help = N_("Another, on the same grid")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL, .help = N_("Compare only inside this")},
  {0},
};

static const VolPort outputs[] = {{"output", VOL_KIND_TABLE, .help = N_("A row for each label")},
                                  {0}};

const VolOp vol_op_dice = {
  .name = "dice",
  .summary = N_("Measure how far two segmentations overlap"),
  .description = N_("Gives the Dice and Jaccard coefficients of each label that is in either."),
  .category = N_("Measure"),
  .example = "vol dice labels.nii.gz mask.nii.gz -o overlap.csv",
  .params = dice_params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run_dice,
};

const VolOp vol_op_hausdorff = {
  .name = "hausdorff",
  .summary = N_("Measure how far two segmentations lie apart"),
  .description =
    N_("For each label, the greatest distance from one of its voxels in either volume "
       "to the nearest in the other, in world units. A label that one volume lacks has "
       "no distance."),
  .category = N_("Measure"),
  .example = "vol hausdorff labels.nii.gz mask.nii.gz --binary --surface -o distances.csv",
  .params = hausdorff_params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run_hausdorff,
};
