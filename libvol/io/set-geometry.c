#include "core/base.h"
#include "io/fields.h"
#include "io/units.h"
#include "model/volume.h"
#include "op/call.h"

static const VolParam params[] = {
  {.name = "spacing",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .max_length = 3,
   .help = N_("The voxel size: one number, or one for each axis")},
  {.name = "origin",
   .type = VOL_PARAM_REALS,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The place of the first voxel's centre, as X,Y,Z")},
  {.name = "unit",
   .type = VOL_PARAM_CHOICE,
   .choices = "nm|um|mm|cm|m",
   .help = N_("The unit of the spacing and the origin, if not the volume's own")},
  {.name = "orientation",
   .type = VOL_PARAM_TEXT,
   .help = N_("Where the three voxel axes point to, as RAS or LPI; or none")},
  {.name = "tr",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .unit = "s",
   .help = N_("The time between frames")},
  {0},
};

static const VolPort inputs[] = {
  {"input", VOL_KIND_VOLUME, .help = N_("The volume")},
  {"like", VOL_KIND_VOLUME, VOL_PORT_OPTIONAL | VOL_PORT_NAMED,
   N_("A volume of the same shape, whose geometry is taken first")},
  {0},
};

/* False unless there is one letter for each axis of the world. */
static bool parse_orientation(const char *letters, int world_axis[3], int sense[3]) {
  static const char directions[] = "RASLPI";
  int seen = 0;

  for (int axis = 0; axis < 3 && strlen(letters) == 3; axis++) {
    const char *found = strchr(directions, g_ascii_toupper(letters[axis]));

    if (!found)
      return false;
    world_axis[axis] = (int)(found - directions) % 3;
    sense[axis] = found - directions < 3 ? 1 : -1;
    seen |= 1 << world_axis[axis];
  }
  return seen == 7;
}

static bool check(const VolCall *call, GError **error) {
  const char *letters = vol_call_get_text(call, "orientation");
  double spacing[3];
  int unused[3];

  if (letters && !vol_is_one_of(letters, "none") &&
      !parse_orientation(letters, unused, (int[3]){0}))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("--orientation takes one each of R or L, A or P, and S or I, such as RAS; or "
                      "none. '%s' is neither"),
                    letters);
  if (vol_call_has(call, "unit") && !vol_call_has(call, "spacing") && !vol_call_has(call, "origin"))
    return vol_fail(error, VOL_ERROR_USAGE, _("--unit goes with --spacing or --origin"));
  return !vol_call_has(call, "spacing") || vol_call_get_per_axis(call, "spacing", spacing, error);
}

static bool copy_geometry(const VolHeader *like, VolHeader *header, GError **error) {
  if (memcmp(like->shape, header->shape, 3 * sizeof *like->shape) != 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("--like needs a volume of the same shape. To put a volume on another grid, "
                      "use `vol resample`"));
  header->affine = like->affine;
  header->space = like->space;
  memcpy(header->units, like->units, sizeof header->units);
  memcpy(header->first_line, like->first_line, sizeof header->first_line);
  memcpy(header->line_step, like->line_step, sizeof header->line_step);
  return true;
}

/* A volume that was counted in voxels is now measured. */
static void calibrate(VolHeader *header) {
  for (int axis = 0; axis < 3; axis++)
    header->units[axis] = header->units[axis] ?: VOL_UNIT_MM;
}

static void set_orientation(const char *letters, VolHeader *header) {
  int world_axis[3] = {0, 1, 2};
  int sense[3] = {1, 1, 1};
  bool is_known = parse_orientation(letters, world_axis, sense);

  for (int axis = 0; is_known && axis < 3; axis++) {
    double spacing = vol_affine_spacing(&header->affine, axis);

    for (int row = 0; row < 3; row++)
      header->affine.m[row][axis] = row == world_axis[axis] ? sense[axis] * spacing : 0;
  }
  header->space = is_known ? VOL_SPACE_SCANNER : VOL_SPACE_NONE;
  if (is_known)
    calibrate(header);
}

/* What a typed length along a world axis is multiplied by. Time stays as it is typed. */
static double find_scale(const VolCall *call, VolUnit unit) {
  double typed = vol_unit_to_millimetres(vol_call_get_text(call, "unit"));
  double own = unit == VOL_UNIT_VOXEL ? 1 : vol_unit_to_millimetres(vol_unit_get_name(unit));

  return typed > 0 && own > 0 ? typed / own : 1;
}

static void set_lengths(const VolCall *call, VolHeader *header) {
  const double *origin = vol_call_get_list(call, "origin", NULL);
  double spacing[3];

  for (int row = 0; origin && row < 3; row++)
    header->affine.m[row][3] = origin[row] * find_scale(call, header->units[row]);
  if (!vol_call_has(call, "spacing") || !vol_call_get_per_axis(call, "spacing", spacing, NULL))
    return;

  calibrate(header);
  for (int axis = 0; axis < 3; axis++) {
    double before = vol_affine_spacing(&header->affine, axis);
    double after = spacing[axis] * find_scale(call, header->units[axis]);

    for (int row = 0; row < 3; row++)
      header->affine.m[row][axis] = header->affine.m[row][axis] / before * after;
  }
}

static bool set_time_step(double step, VolHeader *header, GError **error) {
  if (header->shape[3] == 1 && header->axis != VOL_AXIS_TIME)
    return vol_fail(error, VOL_ERROR_FAILED, _("The volume has one frame, so it has no TR"));
  header->axis = VOL_AXIS_TIME;
  header->time_step = step;
  return true;
}

static bool run(VolCall *call, GError **error) {
  VolHeader header = *vol_call_get_header(call, NULL);
  const VolVolume *like = vol_call_get_input(call, "like");
  const char *letters = vol_call_get_text(call, "orientation");

  if (!like && !letters && !vol_call_has(call, "spacing") && !vol_call_has(call, "origin") &&
      !vol_call_has(call, "tr"))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("Give --spacing, --origin, --orientation, --tr or --like"));
  if (like && !copy_geometry(vol_volume_get_header(like), &header, error))
    return false;
  if (letters && header.space == VOL_SPACE_SURVEY)
    return vol_fail(error, VOL_ERROR_FAILED, _("A seismic survey has no anatomical orientation"));

  if (letters)
    set_orientation(letters, &header);
  set_lengths(call, &header);
  if (vol_call_has(call, "tr") && !set_time_step(vol_call_get_real(call, "tr"), &header, error))
    return false;
  return vol_header_check(&header, error) &&
         vol_call_set_output(call, NULL,
                             vol_volume_with_header(vol_call_get_input(call, NULL), &header));
}

const VolOp vol_op_set_geometry = {
  .name = "set-geometry",
  .summary = N_("Set the spacing, origin, orientation or TR, without touching the voxels"),
  .description =
    N_("This mends a header that is wrong or incomplete; what is not given stays. An "
       "orientation names where each axis points to, so RAS has its first axis running "
       "to the subject's right, and it replaces any tilt. A volume that had no unit is "
       "in millimetres once it has a spacing."),
  .category = N_("Geometry"),
  .example =
    "vol set-geometry bold.nii.gz --spacing 2,2,3 --orientation LAS --tr 1.5 -o mended.nii",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .inputs = inputs,
  .check = check,
  .run = run,
};
