/* MRC and CCP4 maps: the descriptor, and reading. */
#include "io/mrc/mrc.h"

#include "core/base.h"
#include "io/extras.h"
#include "io/formats.h"
#include "io/frames.h"
#include "io/voxels.h"
#include "model/data.h"
#include "model/table.h"
#include "model/volume.h"

#include <vol/call.h>

enum {
  MODE_COMPLEX_INT16 = 3,
  MODE_COMPLEX_FLOAT = 4,
  MODE_HALF = 12,
  LAST_STACK_GROUP = 630,
  IMOD_STAMP = 1146047817,
  IMOD_SIGNED_BYTES = 1,
};

extern const VolFormat vol_format_mrc;

VolType vol_mrc_decode_mode(int32_t mode) {
  static const VolType types[] = {
    [0] = VOL_INT8,
    [1] = VOL_INT16,
    [2] = VOL_FLOAT32,
    [MODE_COMPLEX_INT16] = VOL_INT16,
    [MODE_COMPLEX_FLOAT] = VOL_FLOAT32,
    [6] = VOL_UINT16,
    [MODE_HALF] = VOL_UINT16,
    [16] = VOL_RGB24,
  };

  return (uint32_t)mode < G_N_ELEMENTS(types) ? types[mode] : VOL_STORED;
}

static bool has_edges(const VolMrcHeader *mrc) {
  int seen = 0;

  for (int axis = 0; axis < 3; axis++)
    seen |= mrc->edge[axis] >= 1 && mrc->edge[axis] <= 3 ? 1 << mrc->edge[axis] : 0;
  return seen == 0xe;
}

static double cosine(float degrees) {
  return degrees > 0 && degrees < 180 && degrees != 90 ? cos(degrees * G_PI / 180) : 0;
}

/* Unit vectors along the cell's edges, as crystallographers lay them: X along x, Y in the plane. */
static void lay_out_cell(const float angles[3], double edges[3][3]) {
  double alpha = cosine(angles[0]);
  double beta = cosine(angles[1]);
  double gamma = cosine(angles[2]);
  double height = sqrt(1 - gamma * gamma);
  double lean = (alpha - beta * gamma) / height;
  double laid[3][3] = {
    {1, 0, 0}, {gamma, height, 0}, {beta, lean, sqrt(1 - beta * beta - lean * lean)}};

  memcpy(edges, laid, sizeof laid);
}

/* ORIGIN places the first voxel. Maps that leave it zero, as CCP4's do, count from the starts. */
void vol_mrc_decode_geometry(const VolMrcHeader *mrc, VolHeader *header) {
  bool is_calibrated = mrc->cell[0] > 0 && mrc->grid[0] > 0;
  double unit = is_calibrated ? VOL_MRC_ANGSTROM : 1;
  double first = is_calibrated ? (double)mrc->cell[0] / mrc->grid[0] : 1;
  double shift = fabsf(mrc->origin[0]) + fabsf(mrc->origin[1]) + fabsf(mrc->origin[2]);
  bool has_origin = shift > 0 && isfinite(shift);
  double edges[3][3];

  lay_out_cell(mrc->angles, edges);
  for (int row = 0; row < 3; row++) {
    header->affine.m[row][3] = has_origin ? mrc->origin[row] * unit : 0;
    header->units[row] = is_calibrated ? VOL_UNIT_MM : VOL_UNIT_VOXEL;
  }

  for (int axis = 0; axis < 3; axis++) {
    int edge = has_edges(mrc) ? mrc->edge[axis] - 1 : axis;
    bool has_size = is_calibrated && mrc->cell[edge] > 0 && mrc->grid[edge] > 0;
    double spacing = unit * (has_size ? (double)mrc->cell[edge] / mrc->grid[edge] : first);

    for (int row = 0; row < 3; row++) {
      header->affine.m[row][axis] = edges[edge][row] * spacing;
      header->affine.m[row][3] += has_origin ? 0 : mrc->start[axis] * header->affine.m[row][axis];
    }
  }
}

static void swap_header(VolMrcHeader *mrc) {
  VOL_DISPATCH(vol_row_swap)(VOL_UINT32, mrc, offsetof(VolMrcHeader, magic) / sizeof(int32_t));
  mrc->label_count = (int32_t)GUINT32_SWAP_LE_BE(mrc->label_count);
}

/* The machine stamp is often absent or wrong, but small numbers are small in only one order. */
static bool settle_byte_order(VolMrcHeader *mrc) {
  uint32_t small = mrc->mode | mrc->edge[0];
  bool swap = small ? small > UINT16_MAX : (uint32_t)mrc->shape[0] > UINT16_MAX;

  if (swap)
    swap_header(mrc);
  return vol_needs_swap(false) != swap;
}

static bool describe(const VolMrcHeader *mrc, int parts, VolHeader *header, GError **error) {
  int32_t depth = mrc->grid[2];

  *header =
    vol_header_make(vol_mrc_decode_mode(mrc->mode), mrc->shape[0], mrc->shape[1], mrc->shape[2]);
  if (header->type == VOL_STORED)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The data mode %d is not supported"), mrc->mode);
  if (mrc->extended_bytes < 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The extended header has a negative length"));
  if (mrc->mode == 0 && mrc->imod_stamp == IMOD_STAMP && !(mrc->imod_flags & IMOD_SIGNED_BYTES))
    header->type = VOL_UINT8;

  if (parts > 1)
    vol_header_set_frames(header, VOL_AXIS_VECTOR, parts);
  if (mrc->space_group >= VOL_MRC_STACK_OF_VOLUMES && mrc->space_group <= LAST_STACK_GROUP) {
    if (depth < 1 || mrc->shape[2] % depth != 0)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The %d sections are no whole number of volumes of %d"), mrc->shape[2],
                      depth);
    header->shape[2] = depth;
    vol_header_set_frames(header, VOL_AXIS_TIME, (int64_t)mrc->shape[2] / depth * parts);
    header->channels = parts;
  }
  vol_mrc_decode_geometry(mrc, header);
  return true;
}

static char *find_extras(const VolMrcHeader *mrc) {
  g_autofree char *labels = g_strndup(mrc->labels, sizeof mrc->labels);
  const char *start = labels + strlen(VOL_MRC_EXTRAS);

  return g_str_has_prefix(labels, VOL_MRC_EXTRAS) ? g_strndup(start, strcspn(start, " ")) : NULL;
}

static void annotate(VolVolume *volume, const VolMrcHeader *mrc, const char *extras) {
  const VolHeader *header = vol_volume_get_header(volume);
  double spacing[3];

  for (int axis = 0; axis < 3; axis++)
    spacing[axis] = vol_affine_spacing(&header->affine, axis) / VOL_MRC_ANGSTROM;
  if (header->units[0] == VOL_UNIT_MM)
    vol_record_set_reals(vol_data_edit_details(volume), "spacing_angstrom", spacing, 3);
  if (!has_edges(mrc))
    vol_data_add_note(volume, _("The header gives no valid order of axes; X, Y, Z is assumed"));
  vol_extras_restore_history(extras, volume);
}

static void *read_mrc(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolStream) stream = vol_stream_open_any(path, job, error);
  VolMrcHeader mrc;
  VolHeader header;
  VolHeader woven;

  if (!stream || !vol_stream_read(stream, &mrc, sizeof mrc, error))
    return NULL;

  bool big_endian = settle_byte_order(&mrc);
  int parts = mrc.mode == MODE_COMPLEX_INT16 || mrc.mode == MODE_COMPLEX_FLOAT ? 2 : 1;
  g_autofree char *extras = find_extras(&mrc);

  if (!describe(&mrc, parts, &header, error))
    return NULL;
  vol_extras_restore(extras, &header);
  if (!vol_frames_weave(&header, parts, &woven, error))
    return NULL;

  VolLayout layout = {0, vol_stream_get_encoding(stream), sizeof mrc + mrc.extended_bytes,
                      big_endian, NULL};
  g_autoptr(VolVolume) stored = vol_voxels_load(&woven, path, &layout, job, error);

  if (!stored)
    return NULL;

  VolVolume *volume = mrc.mode == MODE_HALF ? vol_view_halves(stored)
                                            : vol_frames_unweave(stored, &header, job, error);

  if (volume)
    annotate(volume, &mrc, extras);
  return volume;
}

/* Files from before the year 2000 have no magic. */
static VolMatch probe_mrc(const VolProbe *probe, const VolCall *call) {
  VolMrcHeader mrc;

  memcpy(&mrc, probe->head, sizeof mrc);
  settle_byte_order(&mrc);
  if (memcmp(mrc.magic, "MAP", 3) == 0 && (uint32_t)mrc.mode <= UINT8_MAX)
    return VOL_MATCH_CERTAIN;
  if (has_edges(&mrc) && vol_mrc_decode_mode(mrc.mode) != VOL_STORED && mrc.shape[0] > 0)
    return VOL_MATCH_LIKELY;
  return !probe->is_folder && vol_format_match_extension(&vol_format_mrc, probe->path)
           ? VOL_MATCH_NAME
           : VOL_MATCH_NO;
}

const VolFormat vol_format_mrc = {
  .name = "mrc",
  .summary = N_("MRC and CCP4 maps, from electron microscopy and crystallography"),
  .extensions = ".mrc|.map|.ccp4|.mrcs|.rec|.mrc.gz|.map.gz",
  .probe = probe_mrc,
  .read = read_mrc,
  .write = vol_mrc_write,
};
