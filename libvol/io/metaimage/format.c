/* MetaImage, ITK's own format: the descriptor, and writing. Its world is LPS millimetres. */
#include "io/metaimage/metaimage.h"

#include "core/base.h"
#include "core/text.h"
#include "io/extras.h"
#include "io/fit.h"
#include "io/output.h"
#include "io/payload.h"
#include "model/views.h"
#include "model/volume.h"

#include <vol/call.h>

enum { EXTRAS_PER_FIELD = 240, SIZE_DIGITS = 20 };

static const VolParam params[] = {VOL_PARAM_COMPRESS, {0}};

static const VolCapacity capacity = {"MetaImage", VOL_SCALAR_TYPES | VOL_COLOUR_TYPES,
                                     VOL_HOLDS_ALL & ~VOL_HOLDS_SCALING};

const char *vol_metaimage_get_type_names(VolType type) {
  static const char *const names[] = {
    [VOL_UINT8] = "MET_UCHAR",           [VOL_INT8] = "MET_CHAR",
    [VOL_UINT16] = "MET_USHORT",         [VOL_INT16] = "MET_SHORT",
    [VOL_UINT32] = "MET_UINT|MET_ULONG", [VOL_INT32] = "MET_INT|MET_LONG",
    [VOL_UINT64] = "MET_ULONG_LONG",     [VOL_INT64] = "MET_LONG_LONG",
    [VOL_FLOAT32] = "MET_FLOAT",         [VOL_FLOAT64] = "MET_DOUBLE",
  };

  return names[type];
}

static void append_reals(GString *text, const char *name, const double *values, int count) {
  g_string_append_printf(text, "%s =", name);
  for (int i = 0; i < count; i++)
    g_string_append_printf(text, " %s", vol_format_real(values[i] + 0.0).text);
  g_string_append_c(text, '\n');
}

/* ITK keeps a vector's components together. As bytes, they would be read back as a colour. */
static bool is_woven(const VolHeader *header) {
  return header->axis == VOL_AXIS_VECTOR && header->shape[3] > 1 && header->type != VOL_UINT8 &&
         !vol_type_is_colour(header->type) && header->shape[0] * header->shape[3] <= VOL_MAX_LENGTH;
}

static void append_geometry(GString *text, const VolHeader *header) {
  int rank = header->shape[3] > 1 && !is_woven(header) ? 4 : 3;
  double matrix[16] = {[15] = 1};
  double origin[4] = {0};
  double spacing[4] = {[3] = header->time_step ?: 1};

  for (int axis = 0; axis < 3; axis++)
    spacing[axis] = vol_affine_spacing(&header->affine, axis);
  for (int row = 0; row < 3; row++) {
    double sign = row < 2 && vol_header_is_oriented(header) ? -1 : 1;

    origin[row] = sign * header->affine.m[row][3];
    for (int axis = 0; axis < 3; axis++)
      matrix[axis * rank + row] = sign * header->affine.m[row][axis] / spacing[axis];
  }

  g_string_append_printf(text, "NDims = %d\n", rank);
  append_reals(text, "TransformMatrix", matrix, rank * rank);
  append_reals(text, "Offset", origin, rank);
  append_reals(text, "ElementSpacing", spacing, rank);
  g_string_append(text, "DimSize =");
  for (int axis = 0; axis < rank; axis++)
    g_string_append_printf(text, " %d", (int)header->shape[axis]);
  g_string_append_c(text, '\n');
}

static void append_extras(GString *text, VolVolume *volume, const char *history) {
  g_autofree char *extras = vol_extras_encode(volume, history);
  size_t length = strlen(extras);

  for (size_t at = 0; at < length; at += EXTRAS_PER_FIELD)
    g_string_append_printf(text, VOL_METAIMAGE_EXTRAS " = %.*s\n", (int)(at / EXTRAS_PER_FIELD + 1),
                           EXTRAS_PER_FIELD, extras + at);
}

/* Its length does not depend on `compressed_size`, so that it can be written over afterwards. */
static GString *encode_header(VolVolume *volume, const char *history, bool compress,
                              uint64_t compressed_size, const char *data_file) {
  const VolHeader *header = vol_volume_get_header(volume);
  bool is_colour = vol_type_is_colour(header->type);
  const char *type = vol_metaimage_get_type_names(is_colour ? VOL_UINT8 : header->type);
  GString *text = g_string_new("ObjectType = Image\n");

  append_geometry(text, header);
  g_string_append_printf(text,
                         "BinaryData = True\nBinaryDataByteOrderMSB = False\n"
                         "CompressedData = %s\n",
                         compress ? "True" : "False");
  if (compress)
    g_string_append_printf(text, "CompressedDataSize = %*" PRIu64 "\n", SIZE_DIGITS,
                           compressed_size);
  append_extras(text, volume, history);
  if (is_colour || is_woven(header))
    g_string_append_printf(text, "ElementNumberOfChannels = %zu\n",
                           is_colour ? vol_type_get_size(header->type) : (size_t)header->shape[3]);
  g_string_append_printf(text, "ElementType = %.*s\nElementDataFile = %s%s\n",
                         (int)strcspn(type, "|"), type,
                         g_str_has_prefix(data_file, "LIST") ? "./" : "", data_file);
  return text;
}

static bool write_metaimage(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  bool compress = vol_call_get_bool(call, "compress");
  g_autoptr(VolVolume) volume = vol_fit(data, &capacity, job, error);
  g_autofree char *data_file = NULL;
  VolOutput *voxels = output;

  if (volume && vol_has_extension(vol_output_get_path(output), ".mhd"))
    voxels = vol_payload_add_output(output, compress ? ".zraw" : ".raw", &data_file, error);
  if (!volume || !voxels)
    return false;
  vol_fit_warn_unoriented(vol_volume_get_header(volume), &capacity, job);

  g_autoptr(GString) draft =
    encode_header(volume, vol_output_take_history(output), compress, 0, data_file ?: "LOCAL");
  g_autoptr(VolVolume) stored =
    is_woven(vol_volume_get_header(volume)) ? vol_view_woven(volume) : vol_ref(volume);

  if (!vol_output_write(output, draft->str, draft->len, error) ||
      !vol_voxels_save(voxels, stored, &(VolPacking){.encoding = compress ? VOL_ZLIB : VOL_RAW},
                       job, error))
    return false;

  uint64_t size = vol_output_get_length(voxels) - (data_file ? 0 : draft->len);
  g_autoptr(GString) text =
    encode_header(volume, vol_output_take_history(output), compress, size, data_file ?: "LOCAL");

  return vol_output_write_at(output, 0, text->str, text->len, error);
}

static VolMatch probe_metaimage(const VolProbe *probe, const VolCall *call) {
  if (probe->is_folder || probe->is_gzip)
    return VOL_MATCH_NO;
  if (g_regex_match_simple(
        "^(\xEF\xBB\xBF)?[ \t]*(NDims|DimSize)[ \t]*=", (const char *)probe->head,
        G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0))
    return VOL_MATCH_CERTAIN;
  return vol_has_extension(probe->path, ".mha") || vol_has_extension(probe->path, ".mhd")
           ? VOL_MATCH_NAME
           : VOL_MATCH_NO;
}

const VolFormat vol_format_metaimage = {
  .name = "metaimage",
  .summary = N_("MetaImage, the format of ITK and elastix"),
  .extensions = ".mha|.mhd",
  .params = params,
  .probe = probe_metaimage,
  .read = vol_metaimage_read,
  .write = write_metaimage,
};
