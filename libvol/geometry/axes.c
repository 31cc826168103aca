/* flip, reorder-axes and reorient: the order in which voxels are stored. */
#include "core/base.h"
#include "geometry/rearrange.h"
#include "model/header.h"
#include "op/call.h"

static bool finish(VolCall *call, const VolArrangement *arrangement, GError **error) {
  return vol_call_set_output(
    call, NULL,
    vol_rearrange(vol_call_get_input(call, NULL), arrangement, vol_call_get_job(call), error));
}

static const VolParam flip_params[] = {
  {.name = "axis",
   .type = VOL_PARAM_CHOICE,
   .flags = VOL_PARAM_REQUIRED,
   .choices = VOL_AXIS_NAMES,
   .help = N_("A voxel axis (i, j, k), or the one nearest a world axis (x, y, z)")},
  {.name = "mirror",
   .type = VOL_PARAM_BOOL,
   .help = N_("Keep the geometry as it is, so that the result is a mirror image")},
  {0},
};

static bool flip(VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  VolArrangement arrangement = vol_arrangement_make(header);
  int axis = vol_header_find_axis(header, vol_call_get_choice(call, "axis"));

  arrangement.axes[axis] = vol_axis_map_make(header, axis, -1);
  arrangement.keeps_header = vol_call_get_bool(call, "mirror");
  if (arrangement.keeps_header && vol_header_is_oriented(header))
    vol_job_warn(vol_call_get_job(call),
                 _("The result is a mirror image: the subject's left and right are exchanged"));
  else if (arrangement.keeps_header)
    vol_job_warn(vol_call_get_job(call),
                 _("The result is a mirror image: voxels are no longer at their true places"));
  return finish(call, &arrangement, error);
}

const VolOp vol_op_flip = {
  .name = "flip",
  .summary = N_("Reverse the order of the voxels along an axis"),
  .description = N_("The geometry is reversed too, so each voxel stays at its place in the world "
                    "and a viewer shows no change. With --mirror the data are mirrored about the "
                    "middle of the volume instead."),
  .category = N_("Geometry"),
  .example = "vol flip t1.nii.gz --axis x -o flipped.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = flip_params,
  .run = flip,
};

/* Reads three letters, which may have commas between, as their places in `alphabet`. That holds two
 * runs of a letter for each axis. False unless each axis is named once. */
static bool read_letters(const char *text, const char *alphabet, int places[3]) {
  unsigned seen = 0;
  int count = 0;

  for (; *text; text++) {
    const char *found = strchr(alphabet, g_ascii_tolower(*text));

    if (*text == ',' || *text == ' ' || *text == '+')
      continue;
    if (!found || count == 3)
      return false;
    places[count] = (int)(found - alphabet);
    seen |= 1U << places[count++] % 3;
  }
  return seen == 7;
}

static const VolParam reorder_params[] = {
  {.name = "axes",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_REQUIRED,
   .help = N_("The input's axes in their new order, fastest first, such as kij or zyx")},
  {0},
};

static bool read_order(const VolCall *call, int choices[3], GError **error) {
  const char *text = vol_call_get_text(call, "axes");

  if (read_letters(text, "ijkxyz", choices) && choices[0] / 3 == choices[1] / 3 &&
      choices[0] / 3 == choices[2] / 3)
    return true;
  return vol_fail(error, VOL_ERROR_USAGE,
                  _("--axes takes each of i, j and k once, or each of x, y and z, not '%s'"), text);
}

static bool check_order(const VolCall *call, GError **error) {
  return read_order(call, (int[3]){0}, error);
}

static bool reorder(VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  VolArrangement arrangement = {0};
  int choices[3];

  if (!read_order(call, choices, error))
    return false;
  for (int axis = 0; axis < 3; axis++)
    arrangement.axes[axis] =
      vol_axis_map_make(header, vol_header_find_axis(header, choices[axis]), 1);
  return finish(call, &arrangement, error);
}

const VolOp vol_op_reorder_axes = {
  .name = "reorder-axes",
  .summary = N_("Store the voxel axes in another order"),
  .description = N_("Each voxel stays at its place in the world. i, j and k are the voxel axes, "
                    "and x, y and z those that run nearest to the world's."),
  .category = N_("Geometry"),
  .example = "vol reorder-axes t1.nii.gz --axes kij -o reordered.nii.gz",
  .alias = "transpose",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = reorder_params,
  .check = check_order,
  .run = reorder,
};

static const VolParam reorient_params[] = {
  {.name = "orientation",
   .type = VOL_PARAM_TEXT,
   .fallback = "RAS",
   .alias = "to",
   .help = N_("Where each voxel axis is to point: R or L, A or P, S or I, in any order")},
  {0},
};

static bool read_orientation(const VolCall *call, int directions[3], GError **error) {
  const char *text = vol_call_get_text(call, "orientation");

  return read_letters(text, "raslpi", directions) ||
         vol_fail(error, VOL_ERROR_USAGE,
                  _("--orientation takes one each of R or L, A or P, and S or I, not '%s'"), text);
}

static bool check_orientation(const VolCall *call, GError **error) {
  return read_orientation(call, (int[3]){0}, error);
}

static bool reorient(VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  VolArrangement arrangement = {0};
  int directions[3] = {0};
  int world_axis[3];
  int sense[3];

  if (!read_orientation(call, directions, error))
    return false;
  if (!vol_header_is_oriented(header))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The volume has no anatomical orientation. State it with `vol set-geometry "
                      "--orientation`, or use flip and reorder-axes"));

  vol_header_match_axes(header, world_axis, sense);
  for (int axis = 0; axis < 3; axis++) {
    int source = vol_header_find_axis(header, 3 + directions[axis] % 3);

    arrangement.axes[axis] =
      vol_axis_map_make(header, source, directions[axis] < 3 ? sense[source] : -sense[source]);
  }
  return finish(call, &arrangement, error);
}

const VolOp vol_op_reorient = {
  .name = "reorient",
  .summary = N_("Store the voxels in an anatomical order, such as RAS"),
  .description = N_("The axes are flipped and reordered to point as nearly as they can that way. "
                    "Nothing is interpolated, an oblique scan stays oblique, and each voxel stays "
                    "at its place in the world."),
  .category = N_("Geometry"),
  .example = "vol reorient t1.nii.gz --orientation PIL -o sagittal.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = reorient_params,
  .check = check_orientation,
  .run = reorient,
};
