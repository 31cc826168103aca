#include "core/base.h"
#include "model/data.h"
#include "model/views.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"

static const VolParam params[] = {
  {.name = "fourth-axis",
   .type = VOL_PARAM_CHOICE,
   .choices = "time|channel|vector",
   .help = N_("What the frames are; by default, as in the first input, or else time points")},
  {.name = "tr",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .unit = "s",
   .help = N_("The time between frames; by default, that of the inputs")},
  {0},
};

static const VolPort inputs[] = {
  {"input", .flags = VOL_PORT_MANY, .help = N_("Volumes on one grid, in order")},
  {0},
};

/* Makes `joined` hold the values of `other` too. */
static bool widen(VolHeader *joined, const VolHeader *other, GError **error) {
  long double low[2];
  long double high[2];

  if (joined->content != other->content)
    joined->content = joined->content && other->content ? VOL_CONTENT_LABEL : VOL_CONTENT_INTENSITY;
  if (joined->type == other->type && joined->slope == other->slope &&
      joined->intercept == other->intercept)
    return true;

  vol_type_get_limits(joined->type, &low[0], &high[0]);
  vol_type_get_limits(other->type, &low[1], &high[1]);

  VolType type = vol_header_is_whole(joined) && vol_header_is_whole(other)
                   ? vol_type_find_integer(fminl(low[0], low[1]), fmaxl(high[0], high[1]))
                   : MAX(vol_header_get_exact_type(joined), vol_header_get_exact_type(other));

  if (vol_type_is_colour(MAX(joined->type, other->type)) ||
      (type == VOL_INT64 && MAX(high[0], high[1]) > INT64_MAX))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("No type holds both %s and %s; give them one with `vol cast`"),
                    vol_type_get_name(joined->type), vol_type_get_name(other->type));
  *joined = vol_header_retype(joined, type, joined->content);
  return true;
}

static bool append(VolHeader *joined, const VolHeader *other, bool *steps_differ, GError **error) {
  if (!vol_header_require_grid(joined, other, error) || !widen(joined, other, error))
    return false;
  if (joined->channels != other->channels)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The volumes have different numbers of channels: %d and %d"),
                    (int)joined->channels, (int)other->channels);

  joined->shape[3] += other->shape[3];
  if (joined->time_step == 0)
    joined->time_step = other->time_step;
  if (other->time_step > 0 && fabs(other->time_step / joined->time_step - 1) > 1e-4)
    *steps_differ = true;
  return true;
}

static bool make_header(const VolCall *call, VolHeader *joined, GError **error) {
  int as = vol_call_get_choice(call, "fourth-axis");
  bool steps_differ = false;

  *joined = *vol_call_get_header(call, NULL);
  for (int i = 1; i < vol_call_count_inputs(call, NULL); i++) {
    VolVolume *input = vol_call_get_nth_input(call, NULL, i);

    if (!append(joined, vol_volume_get_header(input), &steps_differ, error)) {
      if (vol_data_get_path(input))
        g_prefix_error(error, "%s: ", vol_data_get_path(input));
      return false;
    }
  }

  VolAxis axis = as >= 0 ? (VolAxis)(VOL_AXIS_TIME + as) : joined->axis ?: VOL_AXIS_TIME;

  if (axis != joined->axis)
    vol_header_set_frames(joined, axis, joined->shape[3]);
  if (axis == VOL_AXIS_TIME && (steps_differ || vol_call_has(call, "tr")))
    joined->time_step = vol_call_get_real(call, "tr");
  if (axis == VOL_AXIS_TIME && steps_differ && joined->time_step == 0)
    vol_job_warn(vol_call_get_job(call),
                 _("The inputs' time steps differ, so the result has none; --tr gives it one"));
  return true;
}

static bool copy_tile(const void *state, const VolTile *in, VolTile *out, GError **error) {
  VolVolume *const *part = state;
  VolTile into = *out;

  while (into.origin[3] >= vol_volume_get_header(*part)->shape[3])
    into.origin[3] -= vol_volume_get_header(*part++)->shape[3];
  return vol_volume_read(*part, VOL_STORED, &into, error);
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(vol_unref);
  VolPlan plan = {0};

  if (!make_header(call, &plan.output, error))
    return false;

  for (int i = 0; i < vol_call_count_inputs(call, NULL); i++) {
    VolVolume *input = vol_call_get_nth_input(call, NULL, i);

    g_ptr_array_add(parts, vol_header_is_scaled(&plan.output)
                             ? vol_ref(input)
                             : vol_view_as_type(input, plan.output.type));
  }
  return vol_call_set_output(
    call, NULL,
    vol_engine_map(NULL, 0, &plan, copy_tile, parts->pdata, vol_call_get_job(call), error));
}

const VolOp vol_op_join = {
  .name = "join",
  .summary = N_("Put the frames of several volumes one after another"),
  .description = N_("If the types or scalings differ, the result has one that holds them all."),
  .category = N_("Geometry"),
  .example = "vol join t1.nii.gz t2.nii.gz --fourth-axis channel -o both.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .inputs = inputs,
  .run = run,
};
