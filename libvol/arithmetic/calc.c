#include "arithmetic/names.h"
#include "core/base.h"
#include "model/data.h"
#include "model/volume.h"
#include "op/call.h"

static const VolParam params[] = {
  {.name = "expression",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_REQUIRED,
   .alias = "e",
   .help = N_("The formula for each voxel, such as '(a - b) / b * (m > 0)'")},
  {.name = "names",
   .type = VOL_PARAM_TEXT,
   .help = N_("A name for each input, parted by commas, in place of a, b, c")},
  {.name = "type",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_SCALAR_TYPE_NAMES,
   .help = N_("The type of the result; by default, it follows from the expression")},
  {0},
};

static const VolPort inputs[] = {
  {"input", .flags = VOL_PORT_MANY, .help = N_("Volumes on one grid: a, b, c and so on")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("The result is 0 where this is 0 or NaN")},
  {0},
};

static bool check(const VolCall *call, GError **error) {
  g_auto(VolProgram) program = {0};

  return vol_program_parse(&program, vol_call_get_text(call, "expression"), error);
}

static bool split_names(const VolCall *call, GStrv *names, GError **error) {
  int count = vol_call_count_inputs(call, NULL);

  if (!vol_call_has(call, "names"))
    return true;

  *names = g_strsplit(vol_call_get_text(call, "names"), ",", -1);
  for (char **name = *names; *name; name++)
    g_strstrip(*name);
  return (int)g_strv_length(*names) == count ||
         vol_fail(error, VOL_ERROR_USAGE, _("--names needs one name for each of the %d inputs"),
                  count);
}

/* Makes the program into where(mask, program, 0). */
static void add_mask(VolProgram *program, int mask) {
  int count = program->count;
  VolInstruction *steps = g_new(VolInstruction, count + 3);

  steps[0] = (VolInstruction){VOL_CODE_INPUT, .which = mask};
  memcpy(steps + 1, program->instructions, count * sizeof *steps);
  steps[count + 1] = (VolInstruction){VOL_CODE_NUMBER};
  steps[count + 2] = (VolInstruction){VOL_CODE_WHERE, .operands = 3};
  vol_program_clear(program);
  program->instructions = steps;
  program->count += 3;
}

/* The first grid, with the frames of the input that has most. */
static bool find_grid(VolVolume *const *volumes, int count, VolHeader *grid, GError **error) {
  *grid = *vol_volume_get_header(volumes[0]);

  for (int i = 1; i < count; i++) {
    const VolHeader *other = vol_volume_get_header(volumes[i]);

    if (!vol_header_require_grid(grid, other, error)) {
      if (vol_data_get_path(volumes[i]))
        g_prefix_error(error, "%s: ", vol_data_get_path(volumes[i]));
      return false;
    }
    if (grid->shape[3] == 1 && other->shape[3] > 1) {
      vol_header_set_frames(grid, other->axis, other->shape[3]);
      grid->time_step = other->time_step;
      grid->channels = other->channels;
    }
  }
  return true;
}

static bool compile(VolCall *call, VolVolume *const *volumes, VolProgram *program, GError **error) {
  int count = vol_call_count_inputs(call, NULL);
  g_autofree bool *is_used = g_new0(bool, count + 1);
  g_auto(GStrv) given = NULL;

  if (!split_names(call, &given, error) ||
      !vol_program_parse(program, vol_call_get_text(call, "expression"), error) ||
      !vol_program_bind(program, &(VolNames){volumes, count, volumes[count], given}, is_used,
                        error))
    return false;

  for (int i = 1; i < count; i++)
    if (!is_used[i])
      vol_job_warn(vol_call_get_job(call), _("The expression does not use input %d"), i + 1);
  return true;
}

static bool run(VolCall *call, GError **error) {
  int count = vol_call_count_inputs(call, NULL);
  g_autofree VolVolume **volumes = g_new(VolVolume *, count + 1);
  VolVolume *mask = vol_call_get_input(call, "mask");
  g_auto(VolProgram) program = {0};
  VolHeader output;

  for (int i = 0; i <= count; i++)
    volumes[i] = i < count ? vol_call_get_nth_input(call, NULL, i) : mask;
  if (!compile(call, volumes, &program, error) ||
      !find_grid(volumes, count + (mask != NULL), &output, error))
    return false;

  output = vol_program_infer(&program, volumes, &output);
  if (vol_call_has(call, "type"))
    output.type = VOL_UINT8 + vol_call_get_choice(call, "type");
  if (mask)
    add_mask(&program, count++);
  return vol_call_set_output(
    call, NULL,
    vol_program_run(&program, volumes, count, &output, false, vol_call_get_job(call), error));
}

const VolOp vol_op_calc = {
  .name = "calc",
  .summary = N_("Work out an expression at each voxel of one or more volumes"),
  .description = N_(
    "The inputs are a, b, c and so on, and each also goes by its file's name without extensions. "
    "m is the mask: that of --mask, or else the last input. x, y and z are the voxel's place in "
    "the world, i, j and k its index, and t its frame; pi, nan and inf are constants. "
    "Operators: + - * / % ^, < <= > >= == !=, && || !, and TEST ? YES : NO. "
    "Functions: abs, sign, min, max, where, floor, ceil, trunc, round, rint, mod, pow, square, "
    "sqrt, exp, log, log2, log10, sin, cos, tan, asin, acos, atan, atan2, tanh, atanh, isnan, "
    "isfinite. NaN fails every comparison, and otherwise spreads. A test gives a mask, whole "
    "arithmetic on labels or on 32 and 64-bit integers stays exact, and the rest gives floating "
    "point. A volume with one frame serves every frame of the others."),
  .category = N_("Arithmetic"),
  .example = "vol calc t1.nii.gz t2.nii.gz mask.nii.gz --expression '(a - b) / b * (m > 0)' "
             "-o change.nii.gz",
  .params = params,
  .inputs = inputs,
  .check = check,
  .run = run,
};
