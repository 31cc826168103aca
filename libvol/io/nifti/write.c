#include "core/base.h"
#include "core/text.h"
#include "io/fit.h"
#include "io/nifti/nifti.h"
#include "io/output.h"
#include "io/voxels.h"
#include "model/views.h"
#include "model/volume.h"

#include <vol/call.h>

typedef enum { NIFTI_1, NIFTI_2, ANALYZE } Version; /* the choices of --nifti-version */

static void describe_shape(const VolHeader *header, nifti_2_header *nifti) {
  bool has_fifth = header->axis == VOL_AXIS_VECTOR || header->axis == VOL_AXIS_CHANNEL;
  int64_t channels = has_fifth ? header->shape[3] : header->channels;
  bool has_fourth = header->axis == VOL_AXIS_TIME || header->shape[3] > 1;

  nifti->dim[0] = channels > 1 ? 5 : has_fourth ? 4 : 3;
  for (int i = 1; i < 8; i++)
    nifti->dim[i] = i <= 3 ? header->shape[i - 1] : 1;
  nifti->dim[4] = header->shape[3] / channels;
  nifti->dim[5] = channels;
}

/* Other programs know a fifth dimension only as a vector, so the name has to say the rest. */
static void describe_intent(const VolHeader *header, nifti_2_header *nifti) {
  bool has_fifth = nifti->dim[5] > 1;
  bool has_labels = header->content != VOL_CONTENT_INTENSITY;

  nifti->intent_code = has_fifth ? NIFTI_INTENT_VECTOR : has_labels ? NIFTI_INTENT_LABEL : 0;
  g_snprintf(nifti->intent_name, sizeof nifti->intent_name, "%s %s",
             has_labels ? vol_content_get_name(header->content) : "",
             has_fifth && header->axis != VOL_AXIS_VECTOR ? VOL_NIFTI_CHANNELS : "");
  g_strstrip(nifti->intent_name);
}

static bool fits_version_1(const nifti_2_header *nifti) {
  for (int i = 1; i < 8; i++)
    if (nifti->dim[i] > INT16_MAX)
      return false;
  return true;
}

static bool check_version(Version version, const nifti_2_header *nifti, const VolHeader *header,
                          bool is_pair, VolJob *job, GError **error) {
  if (version != NIFTI_2 && !fits_version_1(nifti))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("An axis is longer than 32767, which only --nifti-version 2 can hold"));
  if (version != NIFTI_2 &&
      fabs((float)header->intercept - header->intercept) > fabs(header->slope) / 100)
    vol_job_warn(job, _("The intercept is rounded to float32, which shifts every value. "
                        "--nifti-version 2 keeps it"));
  if (version != ANALYZE)
    return true;

  if (!is_pair)
    return vol_fail(error, VOL_ERROR_USAGE, _("Analyze is a pair of files: name the output .hdr"));
  if (nifti->datatype > DT_RGB24)
    return vol_fail(error, VOL_ERROR_FAILED, _("Analyze cannot hold the type %s; NIfTI can"),
                    vol_type_get_name(header->type));
  if (vol_header_is_oriented(header))
    vol_job_warn(job, _("Analyze keeps no orientation or origin: left and right are lost"));
  return true;
}

static void append_version_1(GByteArray *bytes, const nifti_2_header *nifti, Version version,
                             bool is_pair, bool swap) {
  nifti_1_header old = {.sizeof_hdr = sizeof old, .regular = 'r'};

  VOL_NIFTI_COPY_FIELDS(&old, nifti);
  old.vox_offset = (float)nifti->vox_offset;
  if (version == ANALYZE) {
    size_t geometry = offsetof(nifti_1_header, qform_code);

    memset((char *)&old + geometry, 0, sizeof old - geometry);
    old.intent_code = 0;
    old.xyzt_units = 0;
  } else {
    memcpy(old.magic, is_pair ? "ni1" : "n+1", sizeof old.magic);
  }
  if (swap)
    nifti_swap_as_nifti1(&old);
  g_byte_array_append(bytes, (uint8_t *)&old, sizeof old);
}

static void append_version_2(GByteArray *bytes, nifti_2_header nifti, bool is_pair, bool swap) {
  nifti.sizeof_hdr = sizeof nifti;
  memcpy(nifti.magic, is_pair ? "ni2\0\r\n\032\n" : "n+2\0\r\n\032\n", sizeof nifti.magic);
  if (swap)
    nifti_swap_as_nifti2(&nifti);
  g_byte_array_append(bytes, (uint8_t *)&nifti, sizeof nifti);
}

/* The four bytes that follow a header, and the history as an extension if there is one. */
static GString *make_extension(const char *history, bool swap) {
  GString *bytes = g_string_new_len(*history ? "\1\0\0\0" : "\0\0\0\0", 4);
  int64_t size = vol_round_up((int64_t)(8 + strlen(VOL_NIFTI_HISTORY) + strlen(history) + 1), 16);
  uint32_t start[] = {size, NIFTI_ECODE_COMMENT};

  if (!*history)
    return bytes;

  if (swap)
    nifti_swap_4bytes(G_N_ELEMENTS(start), start);
  g_string_append_len(bytes, (char *)start, sizeof start);
  g_string_append_printf(bytes, "%s%s", VOL_NIFTI_HISTORY, history);
  while ((int64_t)bytes->len < 4 + size)
    g_string_append_c(bytes, '\0');
  return bytes;
}

static GByteArray *encode_header(VolVolume *volume, VolOutput *output, bool is_pair, bool swap,
                                 const VolCall *call, GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  nifti_2_header nifti = {
    .datatype = (int16_t)vol_nifti_encode_type(header->type),
    .bitpix = (int16_t)(8 * vol_type_get_size(header->type)),
    .scl_slope = header->slope,
    .scl_inter = header->intercept,
  };

  describe_shape(header, &nifti);
  describe_intent(header, &nifti);
  vol_nifti_write_geometry(header, &nifti, vol_call_get_job(call));

  Version version = fits_version_1(&nifti) ? NIFTI_1 : NIFTI_2;

  if (vol_call_has(call, "nifti-version"))
    version = vol_call_get_choice(call, "nifti-version");
  if (!check_version(version, &nifti, header, is_pair, vol_call_get_job(call), error))
    return NULL;

  g_autoptr(GString) extension =
    make_extension(version == ANALYZE ? "" : vol_output_take_history(output), swap);
  GByteArray *bytes = g_byte_array_new();
  size_t size = version == NIFTI_2 ? sizeof(nifti_2_header) : sizeof(nifti_1_header);

  nifti.vox_offset = is_pair ? 0 : (int64_t)(size + extension->len);
  if (version == NIFTI_2)
    append_version_2(bytes, nifti, is_pair, swap);
  else
    append_version_1(bytes, &nifti, version, is_pair, swap);
  if (version != ANALYZE)
    g_byte_array_append(bytes, (uint8_t *)extension->str, extension->len);
  return bytes;
}

static bool write_volume(VolVolume *volume, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const VolHeader *header = vol_volume_get_header(volume);
  const char *path = vol_output_get_path(output);
  g_autofree char *partner = vol_nifti_name_partner(path);
  VolPacking voxels = {
    .encoding = vol_has_extension(path, ".gz") ? VOL_GZIP : VOL_RAW,
    .big_endian = vol_call_get_choice(call, "nifti-byte-order") == 1,
  };
  g_autoptr(GByteArray) bytes =
    encode_header(volume, output, partner != NULL, vol_needs_swap(voxels.big_endian), call, error);
  g_autoptr(VolVolume) by_time =
    header->channels > 1 ? vol_view_interleaved(volume, header->shape[3] / header->channels)
                         : vol_ref(volume);

  if (!bytes)
    return false;

  VolPacking with_header = voxels;

  with_header.prefix = bytes->data;
  with_header.prefix_length = bytes->len;
  if (!partner)
    return vol_voxels_save(output, by_time, &with_header, job, error);

  VolOutput *sibling = vol_output_add_sibling(output, partner, error);
  bool is_header = vol_has_extension(path, ".hdr") || vol_has_extension(path, ".hdr.gz");

  return sibling && vol_voxels_save(is_header ? output : sibling, NULL, &with_header, job, error) &&
         vol_voxels_save(is_header ? sibling : output, by_time, &voxels, job, error);
}

/* A slope that is zero as a float32 would be read as no scaling, so it is applied instead. */
bool vol_nifti_write(void *data, VolOutput *output, VolCall *call, GError **error) {
  static const VolCapacity unscaled = {"NIfTI", VOL_SCALAR_TYPES | VOL_COLOUR_TYPES,
                                       VOL_HOLDS_ALL & ~VOL_HOLDS_SCALING};
  const VolHeader *header = vol_volume_get_header(data);
  bool holds_scaling = isnormal((float)header->slope) && isfinite((float)header->intercept);
  g_autoptr(VolVolume) volume =
    holds_scaling ? vol_ref(data) : vol_fit(data, &unscaled, vol_call_get_job(call), error);

  return volume && write_volume(volume, output, call, error);
}
