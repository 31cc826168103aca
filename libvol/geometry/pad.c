#include "core/base.h"
#include "geometry/fill.h"
#include "geometry/rearrange.h"
#include "model/header.h"
#include "op/call.h"

static const VolParam params[] = {
  {.name = "voxels",
   .type = VOL_PARAM_INTS,
   .max = VOL_MAX_LENGTH,
   .slider_max = 32,
   .max_length = 6,
   .help = N_("Voxels to add on each side: one number, one for each axis, or six for before and "
              "after each")},
  {.name = "margin",
   .type = VOL_PARAM_REALS,
   .unit = VOL_WORLD_UNITS,
   .max = INFINITY,
   .slider_max = 32,
   .max_length = 3,
   .help = N_("A distance to add on each side, rounded up to whole voxels")},
  {.name = "size",
   .type = VOL_PARAM_INTS,
   .min = 1,
   .max = VOL_MAX_LENGTH,
   .max_length = 3,
   .help = N_("The shape to reach, with the input in the middle")},
  {.name = "boundary",
   .type = VOL_PARAM_CHOICE,
   .choices = "constant|nearest|reflect",
   .fallback = "constant",
   .help = N_("What to add: one value, the nearest voxel, or the volume mirrored at its faces")},
  {.name = "outside",
   .type = VOL_PARAM_TEXT,
   .fallback = "0",
   .alias = "value",
   .help = N_("The constant: a number, or nan")},
  {0},
};

static bool check(const VolCall *call, GError **error) {
  int ways =
    vol_call_has(call, "voxels") + vol_call_has(call, "margin") + vol_call_has(call, "size");
  int length;

  if (ways != 1)
    return vol_fail(error, VOL_ERROR_USAGE, _("pad needs one of --voxels, --margin and --size"));
  if (vol_call_get_list(call, "voxels", &length) && length != 1 && length % 3 != 0)
    return vol_fail(error, VOL_ERROR_USAGE, _("--voxels takes one, three or six numbers"));
  return vol_fill_parse(call, "outside", &(VolFill){0}, error);
}

/* The voxels to add before and after an axis. */
static bool measure_sides(const VolCall *call, int axis, double sides[2], GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  bool by_size = vol_call_has(call, "size");
  double given[3];
  int length;
  const double *voxels = vol_call_get_list(call, "voxels", &length);

  if (voxels) {
    sides[0] = voxels[length == 6 ? 2 * axis : axis % length];
    sides[1] = voxels[length == 6 ? 2 * axis + 1 : axis % length];
    return true;
  }
  if (!vol_call_get_per_axis(call, by_size ? "size" : "margin", given, error))
    return false;

  double added = by_size ? given[axis] - (double)header->shape[axis]
                         : 2 * (double)vol_header_count_steps(header, axis, given[axis]);

  sides[0] = floor(added / 2);
  sides[1] = added - sides[0];
  return added >= 0 ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The volume has %d voxels along %c, more than --size; crop it first"),
                  (int)header->shape[axis], "ijk"[axis]);
}

static bool run(VolCall *call, GError **error) {
  VolArrangement arrangement = vol_arrangement_make(vol_call_get_header(call, NULL));
  VolVolume *input = vol_call_get_input(call, NULL);
  VolFill fill = {0};

  for (int axis = 0; axis < 3; axis++) {
    double sides[2];

    if (!measure_sides(call, axis, sides, error))
      return false;
    arrangement.axes[axis].start -= (int64_t)sides[0];
    arrangement.axes[axis].length += (int64_t)(sides[0] + sides[1]);
  }
  arrangement.border = vol_call_get_choice(call, "boundary");
  if (!vol_fill_parse(call, "outside", &fill, error))
    return false;

  g_autoptr(VolVolume) source = arrangement.border == VOL_BORDER_CONSTANT
                                  ? vol_fill_admit(&fill, input, error)
                                  : vol_ref(input);

  arrangement.constant = fill.stored;
  return source &&
         vol_call_set_output(call, NULL,
                             vol_rearrange(source, &arrangement, vol_call_get_job(call), error));
}

const VolOp vol_op_pad = {
  .name = "pad",
  .summary = N_("Add voxels around a volume"),
  .description = N_("Each voxel stays at its place in the world. The type is kept, unless it "
                    "cannot hold the constant; the result is then floating point."),
  .category = N_("Geometry"),
  .example = "vol pad t1.nii.gz --voxels 4,4,20 --boundary reflect -o padded.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .check = check,
  .run = run,
};
