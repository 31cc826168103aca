/* NIfTI-1, NIfTI-2 and Analyze 7.5: the descriptor. nifticlib lends its structs, byte swapping and
 * quaternions. Its own reader and writer change NaN and hide failures, so they are not used. */
#include "io/nifti/nifti.h"

#include "core/base.h"
#include "core/text.h"

static const int codes[] = {
  [VOL_UINT8] = DT_UINT8,     [VOL_INT8] = DT_INT8,     [VOL_UINT16] = DT_UINT16,
  [VOL_INT16] = DT_INT16,     [VOL_UINT32] = DT_UINT32, [VOL_INT32] = DT_INT32,
  [VOL_UINT64] = DT_UINT64,   [VOL_INT64] = DT_INT64,   [VOL_FLOAT32] = DT_FLOAT32,
  [VOL_FLOAT64] = DT_FLOAT64, [VOL_RGB24] = DT_RGB24,   [VOL_RGBA32] = DT_RGBA32,
};

static const VolParam params[] = {
  {.name = "nifti-version",
   .type = VOL_PARAM_CHOICE,
   .flags = VOL_PARAM_WRITING,
   .choices = "1|2|analyze",
   .help = N_("Header to write; by default 1, or 2 if the volume needs it")},
  {.name = "nifti-byte-order",
   .type = VOL_PARAM_CHOICE,
   .flags = VOL_PARAM_WRITING,
   .choices = "little|big",
   .fallback = "little",
   .help = N_("Byte order to write")},
  {0},
};

int vol_nifti_encode_type(VolType type) {
  return codes[type];
}

VolType vol_nifti_decode_type(int code) {
  for (VolType type = VOL_UINT8; type <= VOL_RGBA32; type++)
    if (codes[type] == code)
      return type;
  return VOL_STORED;
}

char *vol_nifti_name_partner(const char *path) {
  bool gzip = vol_has_extension(path, ".gz");
  bool is_header = vol_has_extension(path, gzip ? ".hdr.gz" : ".hdr");

  if (!is_header && !vol_has_extension(path, gzip ? ".img.gz" : ".img"))
    return NULL;

  char *partner = g_strdup(path);
  char *letters = partner + strlen(partner) - (gzip ? 6 : 3);

  for (int i = 0; i < 3; i++) {
    char letter = (is_header ? "img" : "hdr")[i];

    letters[i] = g_ascii_isupper(letters[i]) ? g_ascii_toupper(letter) : letter;
  }
  return partner;
}

static bool starts_with_size(const VolProbe *probe, uint32_t size) {
  uint32_t first;

  memcpy(&first, probe->head, sizeof first);
  return first == size || first == GUINT32_SWAP_LE_BE(size);
}

static bool is_magic(const uint8_t *bytes, uint8_t version) {
  return bytes[0] == 'n' && (bytes[1] == '+' || bytes[1] == 'i') && bytes[2] == version;
}

static VolMatch probe_nifti(const VolProbe *probe, const VolCall *call) {
  g_autofree char *partner = vol_nifti_name_partner(probe->path);

  if (probe->is_folder)
    return VOL_MATCH_NO;
  if (is_magic(probe->head + offsetof(nifti_1_header, magic), '1') ||
      is_magic(probe->head + offsetof(nifti_2_header, magic), '2'))
    return VOL_MATCH_CERTAIN;
  if (starts_with_size(probe, sizeof(nifti_1_header)) ||
      starts_with_size(probe, sizeof(nifti_2_header)) ||
      (partner && g_file_test(partner, G_FILE_TEST_EXISTS)))
    return VOL_MATCH_LIKELY;
  return partner || vol_has_extension(probe->path, ".nii") ||
             vol_has_extension(probe->path, ".nii.gz")
           ? VOL_MATCH_NAME
           : VOL_MATCH_NO;
}

const VolFormat vol_format_nifti = {
  .name = "nifti",
  .summary = N_("NIfTI-1, NIfTI-2 and Analyze 7.5"),
  .extensions = ".nii|.nii.gz|.hdr|.img|.hdr.gz|.img.gz",
  .params = params,
  .probe = probe_nifti,
  .read = vol_nifti_read,
  .write = vol_nifti_write,
};
