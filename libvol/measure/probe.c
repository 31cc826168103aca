#include "core/base.h"
#include "core/text.h"
#include "model/table.h"
#include "model/volume.h"
#include "op/call.h"

static const VolParam params[] = {
  {.name = "index",
   .type = VOL_PARAM_INTS,
   .min_length = 3,
   .max_length = 4,
   .help = N_("The voxel, as I,J,K or I,J,K,T, counted from 0")},
  {.name = "world",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("A place, as X,Y,Z, in place of the index")},
  {.name = "frame",
   .type = VOL_PARAM_INT,
   .fallback = "0",
   .max = INFINITY,
   .help = N_("The frame of 4D data")},
  {0},
};

static const VolPort outputs[] = {{"output", VOL_KIND_RECORD, .help = N_("The voxel")}, {0}};

static bool check(const VolCall *call, GError **error) {
  int length;

  if (vol_call_get_list(call, "index", &length) && length == 4 && vol_call_is_given(call, "frame"))
    return vol_fail(error, VOL_ERROR_USAGE, _("Give the frame in --index or in --frame, not both"));
  return vol_call_require_either(call, "index", "world", error);
}

static bool find_voxel(const VolCall *call, const VolHeader *header, int64_t index[4],
                       GError **error) {
  int length;
  const double *given = vol_call_get_list(call, "index", &length);
  const double *world = vol_call_get_list(call, "world", NULL);

  index[3] = vol_call_get_int(call, "frame");
  for (int axis = 0; axis < length; axis++)
    index[axis] = (int64_t)given[axis];
  if (world && !vol_header_locate(header, world, index))
    return vol_fail(error, VOL_ERROR_FAILED, _("The place %s is outside the volume"),
                    vol_call_get_text(call, "world"));

  for (int axis = 0; axis < 4; axis++)
    if (index[axis] < 0 || index[axis] >= header->shape[axis])
      return vol_fail(
        error, VOL_ERROR_FAILED, _("The index %s is outside the volume: %c runs from 0 to %d"),
        vol_format_int(index[axis]).text, "IJKT"[axis], (int)header -> shape[axis] - 1);
  return true;
}

/* Colours are lists, and 64-bit labels do not pass through a double. */
static bool set_value(VolRecord *record, const VolVolume *volume, const int64_t index[4],
                      GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  int size = (int)vol_type_get_size(header->type);
  bool is_exact = !vol_header_is_scaled(header);
  union {
    uint8_t colour[4];
    uint64_t natural;
    int64_t integer;
  } stored = {0};
  VolTile voxel = vol_tile_make(&stored, size, index, (int64_t[]){1, 1, 1, 1});
  const uint8_t *colour = stored.colour;
  double value;

  if (!vol_volume_read(volume, VOL_STORED, &voxel, error) ||
      !vol_volume_read_value(volume, index, &value, error))
    return false;

  if (vol_type_is_colour(header->type))
    vol_record_set_ints(record, "value", (int64_t[]){colour[0], colour[1], colour[2], colour[3]},
                        size);
  else if (header->type == VOL_UINT64 && is_exact)
    vol_record_set(record, "value", g_variant_new_uint64(stored.natural));
  else if (header->type == VOL_INT64 && is_exact)
    vol_record_set_int(record, "value", stored.integer);
  else
    vol_record_set_real(record, "value", value);
  return true;
}

static bool run(VolCall *call, GError **error) {
  const VolVolume *volume = vol_call_get_input(call, NULL);
  const VolHeader *header = vol_volume_get_header(volume);
  g_autoptr(VolRecord) record = vol_record_new();
  int64_t index[4];
  double world[3];

  if (!find_voxel(call, header, index, error))
    return false;

  for (int axis = 0; axis < 3; axis++)
    world[axis] = (double)index[axis];
  vol_affine_apply(&header->affine, world, world);
  vol_record_set_ints(record, "index", index, header->axis == VOL_AXIS_NONE ? 3 : 4);
  vol_record_set_reals(record, "world", world, 3);
  for (int axis = 0; axis < 2 && header->line_step[axis] != 0; axis++)
    vol_record_set_int(record, axis == 0 ? "inline" : "crossline",
                       header->first_line[axis] + index[axis] * header->line_step[axis]);
  return set_value(record, volume, index, error) &&
         vol_call_set_output(call, NULL, g_steal_pointer(&record));
}

const VolOp vol_op_probe = {
  .name = "probe",
  .summary = N_("Give the index, place and value of one voxel"),
  .category = N_("Measure"),
  .example = "vol probe t1.nii.gz --world -4,10,6",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .outputs = outputs,
  .check = check,
  .run = run,
};
