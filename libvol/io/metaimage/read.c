#include "core/base.h"
#include "core/text.h"
#include "io/data-files.h"
#include "io/extras.h"
#include "io/fields.h"
#include "io/frames.h"
#include "io/metaimage/metaimage.h"
#include "io/units.h"
#include "model/data.h"
#include "model/volume.h"

#include <vol/call.h>

enum { MOST_AXES = 10 };

typedef struct {
  FILE *text;
  GHashTable *fields;
  int64_t rank;
  int64_t sizes[MOST_AXES];
  int64_t woven; /* frames that stand side by side in each voxel */
  VolPayload payload;
} File;

static void clear_file(File *file) {
  g_clear_pointer(&file->text, fclose);
  g_hash_table_unref(file->fields);
  vol_payload_clear(&file->payload);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(File, clear_file)

static const char *get(const File *file, const char *name) {
  return g_hash_table_lookup(file->fields, name);
}

static bool is_true(const File *file, const char *name) {
  return vol_is_one_of(get(file, name), "true|t|1");
}

/* ElementDataFile is always the last field. */
static bool read_fields(File *file, GError **error) {
  g_autoptr(GString) line = g_string_new(NULL);

  while (!get(file, "ElementDataFile")) {
    if (!vol_fields_read_line(file->text, line) || strlen(line->str) < line->len)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The header is truncated or incomplete: it has no field '%s'"),
                      "ElementDataFile");
    vol_fields_add(file->fields, line->str + (g_str_has_prefix(line->str, "\uFEFF") ? 3 : 0), "=");
    if (!vol_fields_check_count(file->fields, error))
      return false;
  }
  if (get(file, "ObjectType") && !vol_is_one_of(get(file, "ObjectType"), "Image"))
    return vol_fail(error, VOL_ERROR_FORMAT, _("It holds a MetaIO %.40s, not an image"),
                    get(file, "ObjectType"));
  return true;
}

static bool describe_type(File *file, VolHeader *header, GError **error) {
  g_autofree char *name = g_strdup(get(file, "ElementType") ?: "");

  if (g_str_has_suffix(name, "_ARRAY"))
    name[strlen(name) - strlen("_ARRAY")] = '\0';
  while (header->type <= VOL_FLOAT64 &&
         !vol_is_one_of(name, vol_metaimage_get_type_names(header->type)))
    header->type++;
  if (header->type > VOL_FLOAT64)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The %s '%.80s' is not supported"), "ElementType",
                    name);

  if (get(file, "ElementNumberOfChannels") &&
      !vol_fields_get_ints(file->fields, "ElementNumberOfChannels", &file->woven, 1, error))
    return false;
  if (header->type == VOL_UINT8 && (file->woven == 3 || file->woven == 4)) {
    header->type = file->woven == 3 ? VOL_RGB24 : VOL_RGBA32;
    file->woven = 1;
  }
  return true;
}

static bool describe_shape(File *file, VolHeader *header, GError **error) {
  int64_t frames = CLAMP(file->woven, 0, VOL_MAX_LENGTH + 1);

  if (!vol_fields_get_ints(file->fields, "NDims", &file->rank, 1, error))
    return false;
  if (file->rank < 1 || file->rank > MOST_AXES)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The header gives %s dimensions, not 1 to %d"),
                    vol_format_int(file->rank).text, MOST_AXES);
  if (!vol_fields_get_ints(file->fields, "DimSize", file->sizes, (int)file->rank, error))
    return false;

  memcpy(header->shape, file->sizes, MIN(file->rank, 3) * sizeof *file->sizes);
  for (int axis = 3; axis < file->rank; axis++)
    frames = MIN(frames * CLAMP(file->sizes[axis], 0, VOL_MAX_LENGTH + 1), VOL_MAX_LENGTH + 1);
  if (file->rank > 3) {
    vol_header_set_frames(header, VOL_AXIS_TIME, frames);
    header->channels = file->woven;
  } else if (frames != 1) {
    vol_header_set_frames(header, VOL_AXIS_VECTOR, frames);
  }
  return vol_header_check(header, error);
}

/* Several fields have synonyms, of which the first wins. `values` stay as they are if none is
 * there. */
static bool get_any(const File *file, const char *const *names, double *values, int64_t count,
                    GError **error) {
  while (*names && !get(file, *names))
    names++;
  return !*names || vol_fields_get_reals(file->fields, *names, values, (int)count, error);
}

/* MetaIO reads a number for each axis and no further, so a picture may give three. */
static void drop_surplus_numbers(const File *file, const char *const *names) {
  for (; *names; names++) {
    char *text = g_hash_table_lookup(file->fields, *names);

    if (!text || strchr(text, ','))
      continue;
    for (int axis = 0; axis < file->rank; axis++) {
      text += strspn(text, " \t");
      text += strcspn(text, " \t");
    }
    *text = '\0';
  }
}

static bool describe_geometry(const File *file, VolHeader *header, GError **error) {
  static const char *const spacings[] = {"ElementSpacing", "ElementSize", NULL};
  static const char *const origins[] = {"ImagePosition", "Origin", "Offset", "Position", NULL};
  static const char *const matrices[] = {"TransformMatrix", "Rotation", "Orientation", NULL};
  int64_t rank = file->rank;
  double scale = vol_unit_to_millimetres(get(file, "DistanceUnits")) ?: 1;
  double spacing[MOST_AXES] = {1, 1, 1};
  double origin[MOST_AXES] = {0};
  double matrix[MOST_AXES * MOST_AXES] = {0};

  for (int axis = 0; axis < rank; axis++)
    matrix[axis * rank + axis] = 1;
  drop_surplus_numbers(file, spacings);
  drop_surplus_numbers(file, origins);
  if (!get_any(file, spacings, spacing, rank, error) ||
      !get_any(file, origins, origin, rank, error) ||
      !get_any(file, matrices, matrix, rank * rank, error))
    return false;

  for (int row = 0; row < 3; row++) {
    double factor = row < 2 && vol_header_is_oriented(header) ? -scale : scale;

    for (int axis = 0; axis < 3; axis++) {
      double cosine = row < rank && axis < rank ? matrix[axis * rank + row] : row == axis;

      header->affine.m[row][axis] = factor * cosine * spacing[axis] + 0.0;
    }
    header->affine.m[row][3] = factor * origin[row] + 0.0;
  }
  if (header->axis == VOL_AXIS_TIME && spacing[3] > 0 && isfinite(spacing[3]))
    header->time_step = spacing[3];
  return true;
}

/* A name that has a % may still be that of one file, and one that is gone may have been zipped. */
static bool find_one_file(File *file, const char *name) {
  VolPayload *payload = &file->payload;

  vol_payload_add_file(payload, name);
  if (payload->paths->len == 0 || g_file_test(payload->paths->pdata[0], G_FILE_TEST_EXISTS))
    return true;

  g_autofree char *zipped = g_strconcat(payload->paths->pdata[0], ".gz", NULL);

  if (g_file_test(zipped, G_FILE_TEST_EXISTS)) {
    g_ptr_array_set_size(payload->paths, 0);
    g_ptr_array_add(payload->paths, g_steal_pointer(&zipped));
    payload->encoding = VOL_GZIP;
    return true;
  }
  if (strchr(name, '%'))
    g_ptr_array_set_size(payload->paths, 0);
  return payload->paths->len > 0;
}

/* The first number, the last and the step may each be left out. */
static bool add_numbered_files(File *file, const char *name, GError **error) {
  g_auto(VolNumberedFiles) files = {0};
  int64_t *range = files.numbers;

  vol_numbered_files_parse(&files, name, 3);
  if (files.count < 1)
    range[0] = 1;
  if (files.count < 2)
    range[1] = range[0] + file->sizes[file->rank - 1] - 1;
  if (files.count < 3)
    range[2] = 1;
  return vol_payload_add_numbered(&file->payload, &files, error);
}

/* "LIST", "LIST 2D" or "slice%03d.raw 1 40 1": each file holds all axes but the last. */
static bool find_data_files(File *file, GError **error) {
  const char *name = get(file, "ElementDataFile");
  g_auto(GStrv) words = vol_fields_split(name);
  int64_t file_rank = file->rank - 1;
  int64_t needed = 1;

  if (vol_is_one_of(name, "LOCAL")) {
    file->payload.offset = ftello(file->text);
    return true;
  }
  if (vol_is_one_of(*words, "LIST")) {
    int64_t stated = words[1] ? g_ascii_strtoll(words[1], NULL, 10) : 0;

    file_rank = stated >= 1 && stated <= file->rank ? stated : file_rank;
    vol_payload_add_listed(&file->payload, file->text);
  } else if (find_one_file(file, name)) {
    return true;
  } else if (!add_numbered_files(file, name, error)) {
    return false;
  }

  for (int64_t axis = file_rank; axis < file->rank; axis++)
    needed *= file->sizes[axis];
  return file->payload.paths->len == needed ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("The header names %d data files, where its sizes need %d"),
                  (int)file->payload.paths->len, (int)needed);
}

/* CompressedDataSize is passed over: some files get it wrong, and the stream knows its own end. */
static bool describe_payload(File *file, GError **error) {
  VolPayload *payload = &file->payload;
  int64_t skip = 0;

  if (!find_data_files(file, error) ||
      (get(file, "HeaderSize") &&
       !vol_fields_get_ints(file->fields, "HeaderSize", &skip, 1, error)))
    return false;

  if (skip > 0 && payload->encoding == VOL_RAW)
    payload->offset = skip;
  else
    payload->byte_skip = skip;
  payload->big_endian = is_true(file, get(file, "BinaryDataByteOrderMSB") ? "BinaryDataByteOrderMSB"
                                                                          : "ElementByteOrderMSB");
  if (is_true(file, "CompressedData"))
    payload->encoding = VOL_ZLIB;
  else if (get(file, "BinaryData") && !is_true(file, "BinaryData"))
    payload->notation = VOL_NOTATION_DECIMAL;
  return true;
}

static char *join_extras(const File *file) {
  GString *extras = g_string_new(NULL);

  for (int number = 1;; number++) {
    g_autofree char *name = g_strdup_printf(VOL_METAIMAGE_EXTRAS, number);

    if (!get(file, name))
      return g_string_free(extras, false);
    g_string_append(extras, get(file, name));
  }
}

/* MetaIO's letters say where each axis comes from, so they are the opposites of ours. Many writers
 * put RAI whatever the matrix is. */
static bool contradicts(const char *letters, const VolHeader *header) {
  char ours[4];

  vol_header_get_orientation(header, ours);
  for (char *letter = ours; *letter; letter++)
    *letter = "LPIRAS"[strcspn("RASLPI", (char[]){*letter, '\0'})];
  return letters && !vol_is_one_of(letters, "RAI|???") && !vol_is_one_of(letters, ours);
}

static void annotate(const File *file, VolVolume *volume, VolJob *job) {
  const char *letters = get(file, "AnatomicalOrientation");

  if (!get(file, "TransformMatrix") && !get(file, "Rotation") && !get(file, "Orientation"))
    vol_data_add_note(volume,
                      _("The header gives no TransformMatrix, so its axes are taken as LPS, "
                        "as ITK takes them. Check left and right against a known landmark"));
  if (file->rank >= 3 && contradicts(letters, vol_volume_get_header(volume))) {
    g_autofree char *doubt = g_strdup_printf(
      _("AnatomicalOrientation (%.8s) disagrees with the axes, and is ignored, as ITK ignores it. "
        "Check left and right against a known landmark"),
      letters);

    vol_job_warn(job, "%s", doubt);
    vol_data_add_note(volume, "%s", doubt);
  }
  if (vol_fields_get_real(file->fields, "ElementToIntensityFunctionSlope", 1) != 1 ||
      vol_fields_get_real(file->fields, "ElementToIntensityFunctionOffset", 0) != 0)
    vol_data_add_note(volume, _("ElementToIntensityFunctionSlope and its offset are not applied, "
                                "as ITK does not apply them"));
}

void *vol_metaimage_read(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_auto(File) file = {vol_fields_open(path, job, error), vol_fields_new(), .woven = 1,
                       .payload.header_path = path};
  VolHeader header = vol_header_make(VOL_UINT8, 1, 1, 1);
  VolHeader woven;

  if (!file.text || !read_fields(&file, error))
    return NULL;

  g_autofree char *extras = join_extras(&file);

  header.space = VOL_SPACE_SCANNER;
  header.units[0] = header.units[1] = header.units[2] = VOL_UNIT_MM;
  vol_extras_restore_world(extras, &header);
  if (!describe_type(&file, &header, error) || !describe_shape(&file, &header, error) ||
      !describe_geometry(&file, &header, error) || !describe_payload(&file, error))
    return NULL;
  vol_extras_restore(extras, &header);
  if (!vol_frames_weave(&header, file.woven, &woven, error))
    return NULL;

  g_autoptr(VolVolume) stored = vol_payload_load(&file.payload, &woven, job, error);
  VolVolume *volume = stored ? vol_frames_unweave(stored, &header, job, error) : NULL;

  if (volume) {
    annotate(&file, volume, job);
    vol_extras_restore_history(extras, volume);
  }
  return volume;
}
