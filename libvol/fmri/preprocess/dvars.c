#include "core/base.h"
#include "fmri/checks.h"
#include "model/volume.h"
#include "op/call.h"

#include <vol/table.h>

enum { TILE_VALUES = 1 << 14 };

static const VolPort inputs[] = {
  {"input", .help = N_("The time series")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL, .help = N_("The voxels to count")},
  {0},
};

static const VolPort outputs[] = {{"output", VOL_KIND_TABLE, .help = N_("A row a frame")}, {0}};

/* Of one frame. */
typedef struct {
  double signal;
  int64_t voxels;
  double squares; /* of the changes since the frame before */
  int64_t changes;
} Sum;

static bool prepare(VolCall *call, VolPlan *plan, GError **error) {
  const int64_t *shape = vol_call_get_header(call, NULL)->shape;
  const VolVolume *mask = vol_call_get_input(call, "mask");

  plan->whole[3] = true;
  plan->preferred[1] = MAX(TILE_VALUES / (shape[0] * shape[3]), 8);
  plan->preferred[2] = 1;
  plan->sum_size = shape[3] * sizeof(Sum);
  return vol_require_series(vol_call_get_input(call, NULL), error) &&
         (!mask || vol_require_one_frame(mask, error));
}

static void add_row(Sum *sum, const float *now, const float *before, const float *mask,
                    int64_t length) {
  for (int64_t x = 0; x < length; x++) {
    if (isnan(now[x]) || (mask && !(fabsf(mask[x]) > 0)))
      continue;
    sum->signal += now[x];
    sum->voxels++;
    if (!before || isnan(before[x]))
      continue;
    sum->squares += ((double)now[x] - before[x]) * ((double)now[x] - before[x]);
    sum->changes++;
  }
}

static void accumulate(const VolCall *call, const VolTile *in, void *sums) {
  for (int64_t frame = 0; frame < in->shape[3]; frame++)
    for (int64_t z = 0; z < in->shape[2]; z++)
      for (int64_t y = 0; y < in->shape[1]; y++)
        add_row((Sum *)sums + frame, vol_tile_at(in, 0, y, z, frame),
                frame > 0 ? vol_tile_at(in, 0, y, z, frame - 1) : NULL,
                in[1].data ? vol_tile_row(&in[1], y, z) : NULL, in->shape[0]);
}

static void merge(const VolCall *call, void *totals, const void *sums) {
  Sum *total = totals;
  const Sum *sum = sums;

  for (int64_t left = vol_call_get_header(call, NULL)->shape[3]; left > 0; left--, total++, sum++)
    *total = (Sum){total->signal + sum->signal, total->voxels + sum->voxels,
                   total->squares + sum->squares, total->changes + sum->changes};
}

static bool finish(VolCall *call, const void *totals, GError **error) {
  const Sum *sums = totals;
  int64_t count = vol_call_get_header(call, NULL)->shape[3];
  g_autoptr(VolTable) table = vol_table_new(count);
  int64_t *frames = vol_table_add_ints(table, "frame");
  double *changes = vol_table_add_reals(table, "dvars");
  double *percents = vol_table_add_reals(table, "dvars_percent");
  double *signals = vol_table_add_reals(table, "global_signal");
  Sum all = {0};

  for (int64_t frame = 0; frame < count; frame++) {
    all.signal += sums[frame].signal;
    all.voxels += sums[frame].voxels;
  }
  if (all.voxels == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("The mask is empty, or holds only NaN"));

  for (int64_t frame = 0; frame < count; frame++) {
    frames[frame] = frame;
    changes[frame] = sqrt(sums[frame].squares / (double)sums[frame].changes);
    percents[frame] = 100 * changes[frame] / fabs(all.signal / (double)all.voxels);
    signals[frame] = sums[frame].signal / (double)sums[frame].voxels;
  }
  return vol_call_set_output(call, NULL, g_steal_pointer(&table));
}

const VolOp vol_op_dvars = {
  .name = "dvars",
  .summary = N_("Measure how much each frame differs from the one before"),
  .description = N_("DVARS is the root mean square of the voxels' changes, in the data's units and "
                    "in percent of the run's mean. The first frame has none. The global signal is "
                    "each frame's mean."),
  .category = N_("fMRI"),
  .example = "vol dvars bold.nii.gz -o dvars.tsv",
  .citation = "Power et al. 2012, NeuroImage 59:2142",
  .inputs = inputs,
  .outputs = outputs,
  .prepare = prepare,
  .accumulate = accumulate,
  .merge = merge,
  .finish = finish,
};
