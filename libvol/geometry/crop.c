#include "core/base.h"
#include "core/memory.h"
#include "core/text.h"
#include "geometry/fill.h"
#include "geometry/region.h"
#include "model/views.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"

static const VolParam params[] = {
  {.name = "index-from",
   .type = VOL_PARAM_INTS,
   .max = INFINITY,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The first voxel to keep, as I,J,K counted from 0")},
  {.name = "index-to",
   .type = VOL_PARAM_INTS,
   .max = INFINITY,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The last voxel to keep")},
  {.name = "world-from",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("A corner of a box in the world, as X,Y,Z")},
  {.name = "world-to",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The opposite corner")},
  {.name = "inlines",
   .type = VOL_PARAM_INTS,
   .min_length = 2,
   .max_length = 2,
   .help = N_("The first and last inline of a survey to keep")},
  {.name = "crosslines",
   .type = VOL_PARAM_INTS,
   .min_length = 2,
   .max_length = 2,
   .help = N_("The first and last crossline")},
  {.name = "radius",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .help = N_("Keep a cylinder of this radius")},
  {.name = "center",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("A point on the cylinder's axis; by default, the middle of the volume")},
  {.name = "axis",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_AXIS_NAMES,
   .fallback = "k",
   .help = N_("The cylinder's voxel axis (i, j, k), or the one nearest a world axis (x, y, z)")},
  {.name = "margin",
   .type = VOL_PARAM_REAL,
   .fallback = "0",
   .unit = VOL_WORLD_UNITS,
   .max = INFINITY,
   .slider_max = 20,
   .help = N_("Room to keep around the mask")},
  {.name = "outside",
   .type = VOL_PARAM_TEXT,
   .help = N_("A number, or nan, for the voxels outside the cylinder or the mask")},
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("The volume")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("Keep the least box that holds this")},
  {0},
};

static const VolPort outputs[] = {
  {"output", .help = N_("The part that is kept")},
  {"save-mask", .flags = VOL_PORT_OPTIONAL, .help = N_("The cylinder, as a mask on the new grid")},
  {0},
};

static bool check(const VolCall *call, GError **error) {
  if (vol_call_has(call, "world-from") != vol_call_has(call, "world-to"))
    return vol_fail(error, VOL_ERROR_USAGE, _("--world-from and --world-to go together"));
  if (!vol_call_has(call, "radius") &&
      (vol_call_has(call, "center") || vol_call_is_given(call, "axis")))
    return vol_fail(error, VOL_ERROR_USAGE, _("A cylinder needs --radius"));
  return vol_fill_parse(call, "outside", &(VolFill){0}, error);
}

static bool check_request(const VolCall *call, GError **error) {
  static const char *const ways[] = {"index-from", "index-to",   "world-to",
                                     "inlines",    "crosslines", "radius"};

  for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
    if (vol_call_has(call, ways[i]))
      return true;
  return vol_call_get_input(call, "mask") ||
         vol_fail(
           error, VOL_ERROR_USAGE,
           _("crop needs a box (--index-from and --index-to), a cylinder (--radius) or a --mask"));
}

static bool limit_to_indices(const VolCall *call, VolBox *box, GError **error) {
  const int64_t *shape = vol_call_get_header(call, NULL)->shape;
  const double *from = vol_call_get_list(call, "index-from", NULL);
  const double *to = vol_call_get_list(call, "index-to", NULL);

  for (int axis = 0; axis < 3; axis++) {
    double first = from ? from[axis] : 0;
    double last = to ? to[axis] : (double)shape[axis] - 1;

    if (fmax(first, last) >= (double)shape[axis])
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The index %s is outside the volume: %c runs from 0 to %d"),
                      vol_format_real(fmax(first, last)).text, "IJK"[axis], (int)shape[axis] - 1);
    if (first > last)
      return vol_fail(error, VOL_ERROR_USAGE, _("--index-from is past --index-to along %c"),
                      "IJK"[axis]);
    vol_box_limit(box, axis, first, last);
  }
  return true;
}

static bool limit_to_lines(const VolCall *call, VolBox *box, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);

  for (int axis = 0; axis < 2; axis++) {
    const double *lines = vol_call_get_list(call, axis == 0 ? "inlines" : "crosslines", NULL);
    double first = (double)header->first_line[axis];
    double step = (double)header->line_step[axis];

    if (lines && step == 0)
      return vol_fail(
        error, VOL_ERROR_FAILED,
        _("The volume has no line numbers; give --index-from and --index-to instead"));
    if (lines)
      vol_box_limit(box, axis, (lines[0] - first) / step, (lines[1] - first) / step);
  }
  return true;
}

static bool limit_to_mask(const VolCall *call, VolBox *box, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  VolVolume *mask = vol_call_get_input(call, "mask");
  VolBox held;

  if (!mask)
    return true;
  if (!vol_header_require_grid(header, vol_volume_get_header(mask), error) ||
      !vol_box_find_in_mask(&held, mask, vol_call_get_job(call), error))
    return false;

  for (int axis = 0; axis < 3; axis++) {
    int64_t margin = vol_header_count_steps(header, axis, vol_call_get_real(call, "margin"));

    vol_box_limit(box, axis, (double)(held.first[axis] - margin),
                  (double)(held.last[axis] + margin));
  }
  return true;
}

static VolCylinder get_cylinder(const VolCall *call) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  const double *centre = vol_call_get_list(call, "center", NULL);
  VolCylinder cylinder = {
    .radius = vol_call_get_real(call, "radius"),
    .axis = vol_header_find_axis(header, vol_call_get_choice(call, "axis")),
  };

  for (int axis = 0; axis < 3; axis++)
    cylinder.centre[axis] = centre ? centre[axis] : (double)(header->shape[axis] - 1) / 2;
  if (!centre)
    vol_affine_apply(&header->affine, cylinder.centre, cylinder.centre);
  return cylinder;
}

static bool find_box(const VolCall *call, VolBox *box, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  VolCylinder cylinder = get_cylinder(call);

  *box = vol_box_make(header);
  if (!check_request(call, error) || !limit_to_indices(call, box, error) ||
      !limit_to_lines(call, box, error) || !limit_to_mask(call, box, error))
    return false;
  if (vol_call_has(call, "world-to"))
    vol_box_limit_to_corners(box, header, vol_call_get_list(call, "world-from", NULL),
                             vol_call_get_list(call, "world-to", NULL));
  if (vol_call_has(call, "radius"))
    vol_box_limit_to_cylinder(box, header, &cylinder);

  for (int axis = 0; axis < 3; axis++)
    if (box->first[axis] > box->last[axis])
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("No voxel lies in that region; `vol info` shows where the volume is"));
  return true;
}

static VolVolume *view_box(VolVolume *volume, const VolBox *box) {
  int64_t origin[4] = {0};
  int64_t shape[4] = {[3] = vol_volume_get_header(volume)->shape[3]};

  for (int axis = 0; axis < 3; axis++) {
    origin[axis] = box->first[axis];
    shape[axis] = box->last[axis] - box->first[axis] + 1;
  }
  return vol_view_box(volume, origin, shape);
}

/* Replaces `*part` by a volume that has the fill outside the mask. That is NaN where it can be,
 * since a zero outside a core would count as pore. */
static bool blank(const VolCall *call, VolVolume **part, VolVolume *mask, GError **error) {
  g_autoptr(VolVolume) whole = g_steal_pointer(part);
  const VolHeader *header = vol_volume_get_header(whole);
  VolFill fill = {vol_header_suggests_labels(header) || vol_type_is_colour(header->type) ? 0 : NAN};

  if (vol_fill_parse(call, "outside", &fill, error))
    *part = vol_fill_outside(&fill, whole, mask, vol_call_get_job(call), error);
  return *part != NULL;
}

static bool run(VolCall *call, GError **error) {
  VolVolume *mask = vol_call_get_input(call, "mask");
  VolCylinder cylinder = get_cylinder(call);
  VolBox box;

  if (!find_box(call, &box, error))
    return false;

  g_autoptr(VolVolume) part = view_box(vol_call_get_input(call, NULL), &box);
  bool blanks_by_mask = mask && vol_call_has(call, "outside");
  g_autoptr(VolVolume) inside = blanks_by_mask ? view_box(mask, &box) : NULL;

  if (inside && !blank(call, &part, inside, error))
    return false;
  if (vol_call_has(call, "radius")) {
    vol_call_set_output(call, "save-mask",
                        vol_cylinder_make_mask(&cylinder, vol_volume_get_header(part)));
    if (!blank(call, &part, vol_call_get_output(call, "save-mask"), error))
      return false;
  }

  /* What does not fit is better read from where it is than from a copy on disk. */
  VolJob *job = vol_call_get_job(call);
  bool fits = vol_memory_fits(job, vol_header_count_bytes(vol_volume_get_header(part)));

  return vol_call_set_output(call, NULL,
                             fits ? vol_engine_store(part, VOL_STORED, job, error) : vol_ref(part));
}

const VolOp vol_op_crop = {
  .name = "crop",
  .summary = N_("Keep a box, a cylinder, or the surroundings of a mask"),
  .description =
    N_("Bounds are inclusive, and several may be given at once. Each voxel keeps its place in the "
       "world and its line numbers. Outside a cylinder, intensities become NaN, in floating point, "
       "and labels, masks and integers of 32 bits or more become 0. Outside a mask, voxels change "
       "only if --outside is given."),
  .category = N_("Geometry"),
  .example = "vol crop t1.nii.gz --mask mask.nii.gz --margin 6 --radius 50 -o core.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .check = check,
  .run = run,
};
