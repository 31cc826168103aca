/* NRRD, as defined at teem.sourceforge.net/nrrd/format.html: the descriptor, and writing. */
#include "io/nrrd/nrrd.h"

#include "core/base.h"
#include "core/text.h"
#include "io/extras.h"
#include "io/fit.h"
#include "io/output.h"
#include "io/payload.h"
#include "model/volume.h"

#include <vol/call.h>

static const VolParam params[] = {VOL_PARAM_COMPRESS, {0}};

static const VolCapacity capacity = {"NRRD", VOL_SCALAR_TYPES | VOL_COLOUR_TYPES,
                                     VOL_HOLDS_ALL & ~VOL_HOLDS_SCALING};

const char *vol_nrrd_get_type_names(VolType type) {
  static const char *const names[] = {
    [VOL_UINT8] = "uint8|uchar|unsigned char|uint8_t",
    [VOL_INT8] = "int8|signed char|int8_t|char",
    [VOL_UINT16] = "uint16|ushort|unsigned short|unsigned short int|uint16_t",
    [VOL_INT16] = "int16|short|short int|signed short|signed short int|int16_t",
    [VOL_UINT32] = "uint32|uint|unsigned int|uint32_t",
    [VOL_INT32] = "int32|int|signed int|int32_t",
    [VOL_UINT64] = "uint64|ulonglong|unsigned long long|unsigned long long int|uint64_t",
    [VOL_INT64] =
      "int64|longlong|long long|long long int|signed long long|signed long long int|int64_t",
    [VOL_FLOAT32] = "float",
    [VOL_FLOAT64] = "double",
  };

  return names[type];
}

static void append_column(GString *text, const VolHeader *header, int column) {
  for (int row = 0; row < 3; row++) {
    double sign = row < 2 && vol_header_is_oriented(header) ? -1 : 1;

    g_string_append_printf(text, "%s%s", row == 0 ? " (" : ",",
                           vol_format_real(sign * header->affine.m[row][column] + 0.0).text);
  }
  g_string_append_c(text, ')');
}

/* Frames are a `list`, even in time: ITK takes the kind `time` for a fourth axis of space. */
static void append_axes(GString *text, const VolHeader *header) {
  bool is_colour = vol_type_is_colour(header->type);
  bool has_frames = header->shape[3] > 1;
  const char *colour_kind = header->type == VOL_RGB24 ? " RGB-color" : " RGBA-color";
  const char *frame_kind = header->axis == VOL_AXIS_VECTOR ? " vector" : " list";

  g_string_append_printf(text, "dimension: %d\n%s\nsizes:", 3 + is_colour + has_frames,
                         vol_header_is_oriented(header) ? "space: left-posterior-superior"
                                                        : "space dimension: 3");
  if (is_colour)
    g_string_append_printf(text, " %zu", vol_type_get_size(header->type));
  for (int axis = 0; axis < 3 + has_frames; axis++)
    g_string_append_printf(text, " %d", (int)header->shape[axis]);

  g_string_append_printf(text, "\nkinds:%s domain domain domain%s\nspace directions:%s",
                         is_colour ? colour_kind : "", has_frames ? frame_kind : "",
                         is_colour ? " none" : "");
  for (int axis = 0; axis < 3; axis++)
    append_column(text, header, axis);
  g_string_append_printf(text, "%s\nspace origin:", has_frames ? " none" : "");
  append_column(text, header, 3);
  g_string_append_c(text, '\n');

  if (header->units[0] != VOL_UNIT_VOXEL)
    g_string_append_printf(text, "space units: \"%s\" \"%s\" \"%s\"\n",
                           vol_unit_get_name(header->units[0]), vol_unit_get_name(header->units[1]),
                           vol_unit_get_name(header->units[2]));
  if (has_frames && header->time_step > 0 && !is_colour)
    g_string_append_printf(text, "spacings: nan nan nan %s\nunits: \"\" \"\" \"\" \"s\"\n",
                           vol_format_real(header->time_step).text);
}

static GString *encode_header(VolVolume *volume, const char *history, VolEncoding encoding,
                              const char *data_file) {
  const VolHeader *header = vol_volume_get_header(volume);
  const char *type =
    vol_nrrd_get_type_names(vol_type_is_colour(header->type) ? VOL_UINT8 : header->type);
  g_autofree char *extras = vol_extras_encode(volume, history);
  GString *text = g_string_new("NRRD0004\n");

  g_string_append_printf(text, "type: %.*s\n", (int)strcspn(type, "|"), type);
  append_axes(text, header);
  g_string_append_printf(text, "endian: little\nencoding: %s\n" VOL_NRRD_EXTRAS ":=%s\n",
                         encoding == VOL_RAW ? "raw" : "gzip", extras);
  if (data_file)
    g_string_append_printf(text, "data file: %s%s", g_str_has_prefix(data_file, "LIST") ? "./" : "",
                           data_file);
  return g_string_append_c(text, '\n');
}

static bool write_nrrd(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolPacking packing = {.encoding = vol_call_get_bool(call, "compress") ? VOL_GZIP : VOL_RAW};
  g_autoptr(VolVolume) volume = vol_fit(data, &capacity, job, error);
  g_autofree char *data_file = NULL;
  VolOutput *voxels = output;

  if (volume && vol_has_extension(vol_output_get_path(output), ".nhdr"))
    voxels = vol_payload_add_output(output, packing.encoding == VOL_RAW ? ".raw" : ".raw.gz",
                                    &data_file, error);
  if (!volume || !voxels)
    return false;

  g_autoptr(GString) text =
    encode_header(volume, vol_output_take_history(output), packing.encoding, data_file);

  return vol_output_write(output, text->str, text->len, error) &&
         vol_voxels_save(voxels, volume, &packing, job, error);
}

/* A text editor may have put a byte-order mark before a detached header. */
static VolMatch probe_nrrd(const VolProbe *probe, const VolCall *call) {
  const char *head = (const char *)probe->head;
  bool has_magic = g_str_has_prefix(head, "NRRD00") || g_str_has_prefix(head, "\uFEFFNRRD00");

  return has_magic && !probe->is_gzip ? VOL_MATCH_CERTAIN : VOL_MATCH_NO;
}

const VolFormat vol_format_nrrd = {
  .name = "nrrd",
  .summary = N_("NRRD, with an attached or a detached header"),
  .extensions = ".nrrd|.nhdr",
  .params = params,
  .probe = probe_nrrd,
  .read = vol_nrrd_read,
  .write = write_nrrd,
};
