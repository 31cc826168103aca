#include "core/base.h"
#include "core/text.h"
#include "io/extras.h"
#include "io/fit.h"
#include "io/mrc/mrc.h"
#include "io/output.h"
#include "io/voxels.h"
#include "model/volume.h"
#include "op/engine.h"

#include <vol/call.h>

enum { VERSION = 20140 };

/* Of the finite values. */
typedef struct {
  double count;
  double lowest;
  double highest;
  double sum;
  double squares;
} Summary;

static void merge(const void *state, void *total, const void *sum) {
  Summary *all = total;
  const Summary *part = sum;

  if (part->count == 0)
    return;
  all->lowest = all->count > 0 ? fmin(all->lowest, part->lowest) : part->lowest;
  all->highest = all->count > 0 ? fmax(all->highest, part->highest) : part->highest;
  all->count += part->count;
  all->sum += part->sum;
  all->squares += part->squares;
}

static bool summarise_tile(const void *state, const VolTile *in, void *sum, GError **error) {
  Summary part = {.lowest = INFINITY, .highest = -INFINITY};

  for (int64_t row = 0; row < vol_tile_count_rows(in); row++) {
    const float *values = vol_tile_nth_row(in, row);

    for (int64_t x = 0; x < in->shape[0]; x++) {
      double value = values[x];

      if (isfinite(value))
        part = (Summary){part.count + 1, MIN(part.lowest, value), MAX(part.highest, value),
                         part.sum + value, part.squares + value * value};
    }
  }
  merge(state, sum, &part);
  return true;
}

/* Viewers set their contrast and their first contour from these. */
static bool encode_statistics(VolVolume *volume, VolMrcHeader *mrc, VolJob *job, GError **error) {
  VolPlan plan = vol_plan_make(vol_volume_get_header(volume));
  Summary all = {0};

  plan.sum_size = sizeof all;
  if (!vol_engine_reduce(&volume, 1, &plan, &(VolReduction){summarise_tile, merge, NULL}, &all, job,
                         error))
    return false;

  double mean = all.sum / fmax(all.count, 1);

  mrc->lowest = (float)all.lowest;
  mrc->highest = (float)all.highest;
  mrc->mean = (float)mean;
  mrc->deviation = (float)sqrt(fmax(all.squares / fmax(all.count, 1) - mean * mean, 0));
  return true;
}

static float find_angle(const VolAffine *affine, int one, int other) {
  double product = 0;

  for (int row = 0; row < 3; row++)
    product += affine->m[row][one] * affine->m[row][other];
  product /= vol_affine_spacing(affine, one) * vol_affine_spacing(affine, other);
  return (float)(acos(product) * 180 / G_PI);
}

static bool is_calibrated(const VolHeader *header) {
  for (int axis = 0; axis < 3; axis++)
    if (header->units[axis] != VOL_UNIT_VOXEL || vol_affine_spacing(&header->affine, axis) != 1)
      return true;
  return false;
}

/* `edge_of` gives the edge of the cell that each voxel axis runs along. */
static void encode_cell(const VolHeader *header, const int edge_of[3], VolMrcHeader *mrc) {
  double unit = header->units[0] == VOL_UNIT_MM ? VOL_MRC_ANGSTROM : 1;

  for (int axis = 0; axis < 3; axis++) {
    int edge = edge_of[axis];
    double length = vol_affine_spacing(&header->affine, axis) * (double)header->shape[axis];

    mrc->edge[axis] = edge + 1;
    mrc->grid[edge] = (int32_t)header->shape[axis];
    mrc->cell[edge] = is_calibrated(header) ? (float)(length / unit) : 0;
    mrc->angles[edge] = find_angle(&header->affine, (axis + 1) % 3, (axis + 2) % 3);
    mrc->origin[axis] = (float)(header->affine.m[axis][3] / unit);
  }
}

/* A cell holds shear and an order of axes, but no flip or turn. Returns whether that was enough. */
static bool encode_geometry(const VolHeader *header, VolMrcHeader *mrc) {
  VolHeader read_back = *header;
  int edge_of[3];
  int sense[3];

  vol_header_match_axes(header, edge_of, sense);
  encode_cell(header, edge_of, mrc);
  vol_mrc_decode_geometry(mrc, &read_back);

  bool is_exact = header->shape[3] == 1 || edge_of[2] == 2; /* a stack counts sections along Z */

  for (int axis = 0; axis < 3; axis++)
    for (int row = 0; row < 3; row++)
      is_exact &=
        fabs(header->affine.m[row][axis] / vol_affine_spacing(&header->affine, axis) -
             read_back.affine.m[row][axis] / vol_affine_spacing(&read_back.affine, axis)) < 1e-5;
  if (is_exact)
    return true;

  encode_cell(header, (int[]){0, 1, 2}, mrc);
  mrc->angles[0] = mrc->angles[1] = mrc->angles[2] = 90;
  return false;
}

/* A history that is too long for the labels is left for a sidecar. */
static void encode_labels(VolVolume *volume, VolMrcHeader *mrc, VolOutput *output) {
  g_autofree char *extras = vol_extras_encode(volume, vol_output_peek_history(output) ?: "");
  g_autofree char *text = g_strconcat(VOL_MRC_EXTRAS, extras, NULL);
  size_t length = strlen(text);

  if (length > sizeof mrc->labels)
    length = strstr(text, "&history=") - text;
  else
    vol_output_take_history(output);
  mrc->label_count = (int32_t)vol_ceil_div((int64_t)length, VOL_MRC_LABEL_BYTES);
  memset(mrc->labels, ' ', (size_t)mrc->label_count * VOL_MRC_LABEL_BYTES);
  memcpy(mrc->labels, text, length);
}

static bool encode_shape(const VolHeader *header, VolMrcHeader *mrc, GError **error) {
  int64_t sections = header->shape[2] * header->shape[3];

  if (sections > INT32_MAX)
    return vol_fail(error, VOL_ERROR_FAILED, _("MRC cannot hold so many slices and frames"));
  mrc->shape[0] = (int32_t)header->shape[0];
  mrc->shape[1] = (int32_t)header->shape[1];
  mrc->shape[2] = (int32_t)sections;
  mrc->space_group = header->shape[3] > 1 ? VOL_MRC_STACK_OF_VOLUMES : 1;
  while (vol_mrc_decode_mode(mrc->mode) != header->type)
    mrc->mode++;
  return true;
}

bool vol_mrc_write(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  bool big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
  uint8_t stamp = big_endian ? 0x11 : 0x44;
  VolMrcHeader mrc = {.version = VERSION, .magic = "MAP ", .machine_stamp = {stamp, stamp}};
  VolCapacity capacity = {
    "MRC",
    VOL_TYPE_BIT(VOL_INT8) | VOL_TYPE_BIT(VOL_INT16) | VOL_TYPE_BIT(VOL_UINT16) |
      VOL_TYPE_BIT(VOL_FLOAT32) | VOL_TYPE_BIT(VOL_RGB24),
    VOL_HOLDS_SPACING | VOL_HOLDS_ORIGIN | VOL_HOLDS_FRAMES | VOL_HOLDS_TIME_STEP |
      VOL_HOLDS_CHANNELS,
  };

  if (encode_geometry(vol_volume_get_header(data), &mrc))
    capacity.holds |= VOL_HOLDS_AXES;

  g_autoptr(VolVolume) volume = vol_fit(data, &capacity, job, error);
  VolPacking packing = {vol_has_extension(vol_output_get_path(output), ".gz") ? VOL_GZIP : VOL_RAW,
                        big_endian, &mrc, .prefix_length = sizeof mrc};

  if (!volume || !encode_shape(vol_volume_get_header(volume), &mrc, error) ||
      !encode_statistics(volume, &mrc, job, error))
    return false;
  encode_labels(volume, &mrc, output);
  return vol_voxels_save(output, volume, &packing, job, error);
}
