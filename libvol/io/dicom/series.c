/* From what dcm2niix made of a series to the volume: the part that is wanted, with its geometry and
 * its values mended. */
#include "core/base.h"
#include "core/text.h"
#include "io/choices.h"
#include "io/dicom/dicom.h"
#include "io/unpacking.h"
#include "model/data.h"
#include "model/volume.h"

#include <vol/table.h>

typedef struct {
  VolVolume *stored;
  int precision;
} Narrow;

/* dcm2niix parts a series by echo, phase and the like. These go by 3_e2, 3_ph and so on. */
static VolVolume *choose_part(const VolDicomResult *result, const char *series, const char *wanted,
                              GError **error) {
  g_autoptr(VolChoices) choices = vol_choices_new("series");

  for (guint i = 0; i < result->volumes->len; i++) {
    const int64_t *shape = vol_volume_get_header(result->volumes->pdata[i])->shape;
    const char *suffix = result->suffixes->pdata[i];
    g_autofree char *value = g_strconcat(series, "_", *suffix ? suffix : "main", NULL);

    vol_choices_add(choices, value, "%d×%d×%d×%d", (int)shape[0], (int)shape[1], (int)shape[2],
                    (int)shape[3]);
  }

  int index =
    vol_choices_pick_series(choices, wanted && strchr(wanted, '_') ? wanted : NULL, error);

  return index >= 0 ? result->volumes->pdata[index] : NULL;
}

/* dcm2niix's affine is wrong under a tilted gantry, but its origin does lie in the plane of the
 * slice that it put first. */
static bool adopt_stack(const VolDicomStack *stack, VolHeader *header) {
  double(*m)[4] = header->affine.m;
  double origin[3] = {m[0][3], m[1][3], m[2][3]};
  double last = (double)(stack->count - 1);
  VolAffine inverse;

  if (stack->count != header->shape[2] || !vol_affine_invert(&stack->affine, &inverse))
    return false;

  vol_affine_apply(&inverse, origin, origin);
  header->affine = stack->affine;
  for (int row = 0; origin[2] > last / 2 && row < 3; row++) {
    m[row][3] += last * m[row][2];
    m[row][2] = -m[row][2];
  }
  return true;
}

static bool mend_header(const VolDicomFile *file, const VolDicomStack *stack, const char *log,
                        VolHeader *header, GError **error) {
  if (!adopt_stack(stack, header) && header->shape[2] > 1 &&
      (strstr(log, "Interslice distance varies") || strstr(log, "have gantry tilt")))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The slices are tilted or unevenly spaced, and their headers do not place "
                      "them all. Some may be missing"));

  if (file->samples > 1 && !vol_type_is_colour(header->type))
    return vol_fail(error, VOL_ERROR_FORMAT, _("Colours of %d bits are not supported"), file->bits);

  if (g_regex_match_simple("^(YBR_(FULL|PART)|HSV|CMYK)", file->photometric, G_REGEX_RAW, 0) &&
      !vol_dicom_needs_unpacking(file))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("Its colours are not RGB, and cannot be turned to it in this transfer "
                      "syntax. Convert it with `gdcmconv --raw`"));

  /* dcm2niix calls unsigned values signed, and makes up a spacing. */
  if (!file->is_signed && header->type == VOL_INT16 && file->bits == 16)
    header->type = VOL_UINT16;
  if (!file->is_signed && header->type == VOL_INT32)
    header->type = VOL_UINT32;
  if (header->space == VOL_SPACE_NONE && file->spacing[0] == 0) {
    header->affine = vol_affine_identity();
    header->units[0] = header->units[1] = header->units[2] = VOL_UNIT_VOXEL;
  }
  return vol_header_check(header, error);
}

static void annotate(VolVolume *volume, const VolDicomFile *file, const char *series,
                     const char *log) {
  g_autofree char *description = g_utf8_make_valid(file->description, -1);
  g_autofree char *modality = g_utf8_make_valid(file->modality, -1);
  VolRecord *details = vol_data_edit_details(volume);
  g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

  vol_record_set_text(details, "modality", modality);
  vol_record_set_text(details, "series", series);
  if (*description)
    vol_record_set_text(details, "description", description);
  for (char **line = lines; *line; line++)
    if (g_str_has_prefix(*line, "Warning: ") && g_hash_table_add(seen, *line) &&
        !g_regex_match_simple("protocol name|manufacturer|Interslice|instance number|Bogus", *line,
                              G_REGEX_RAW, 0))
      vol_data_add_note(volume, "dcm2niix: %s", *line + strlen("Warning: "));
}

static void count_images(const GPtrArray *files, const VolDicomResult *result, VolJob *job) {
  int64_t given = 0;
  int64_t used = 0;

  for (guint i = 0; i < files->len; i++)
    given += ((VolDicomFile *)files->pdata[i])->frames;
  for (guint i = 0; i < result->volumes->len; i++) {
    const int64_t *shape = vol_volume_get_header(result->volumes->pdata[i])->shape;

    used += shape[2] * shape[3];
  }
  if (used < given)
    vol_job_warn(job, _("dcm2niix used only %s of the %s images in the series"),
                 vol_format_int(used).text, vol_format_int(given).text);
}

static bool read_narrow(void *source, const VolTile *into, GError **error) {
  const Narrow *narrow = source;
  int sign = 1 << (narrow->precision - 1);

  if (!vol_volume_read(narrow->stored, VOL_STORED, into, error))
    return false;
  for (int64_t row = 0; row < vol_tile_count_rows(into); row++) {
    int16_t *values = vol_tile_nth_row(into, row);

    for (int64_t x = 0; x < into->shape[0]; x++)
      values[x] = (int16_t)((values[x] & (sign - 1)) - (values[x] & sign));
  }
  return true;
}

static void free_narrow(void *source) {
  vol_unref(((Narrow *)source)->stored);
  g_free(source);
}

/* JPEG of under 16 bits may hold signed values as unsigned ones, and dcm2niix leaves them so. */
static VolVolume *restore_sign(const VolDicomFile *file, VolVolume *part, const VolHeader *header,
                               VolJob *job) {
  bool may_lack_sign =
    file->is_signed && file->bits == 16 && file->precision > 0 && file->precision < 16;

  if (may_lack_sign && header->type == VOL_INT16)
    return vol_volume_new_from_reader(
      header, read_narrow, g_memdup2(&(Narrow){vol_ref(part), file->precision}, sizeof(Narrow)),
      free_narrow);
  if (may_lack_sign)
    vol_job_warn(
      job,
      _("dcm2niix has rescaled signed JPEG pixels of %d bits, so negative values may be wrong"),
      file->precision);
  return vol_volume_with_header(part, header);
}

static bool check_size(const GPtrArray *files, GError **error) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new();
  uint64_t bytes = 0;

  for (guint i = 0; i < files->len; i++) {
    const VolDicomFile *file = files->pdata[i];

    bytes = MIN(bytes + vol_dicom_count_bytes(file), INT64_MAX);
    g_ptr_array_add(paths, file->path);
  }
  return vol_unpacking_check_files(bytes, paths, error);
}

VolVolume *vol_dicom_load_series(const GPtrArray *files, const char *series, const char *wanted,
                                 VolJob *job, GError **error) {
  g_auto(VolDicomResult) result = {0};
  VolDicomStack stack;

  if (!check_size(files, error) || !vol_dicom_measure(files, &stack, error) ||
      !vol_dicom_convert(files, &result, job, error))
    return NULL;

  VolVolume *part = choose_part(&result, series, wanted, error);
  VolHeader header = part ? *vol_volume_get_header(part) : (VolHeader){0};

  if (!part || !mend_header(files->pdata[0], &stack, result.log->str, &header, error))
    return NULL;

  VolVolume *volume = restore_sign(files->pdata[0], part, &header, job);

  count_images(files, &result, job);
  annotate(volume, files->pdata[0], series, result.log->str);
  return volume;
}
