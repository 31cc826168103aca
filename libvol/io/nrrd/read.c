#include "core/base.h"
#include "io/data-files.h"
#include "io/extras.h"
#include "io/fields.h"
#include "io/frames.h"
#include "io/nrrd/nrrd.h"
#include "model/data.h"
#include "model/volume.h"

#include <vol/call.h>
#include <vol/table.h>

typedef struct {
  FILE *text;
  GHashTable *fields;
  GHashTable *pairs; /* key:=value */
  VolPayload payload;
} File;

static void clear_file(File *file) {
  g_clear_pointer(&file->text, fclose);
  g_hash_table_unref(file->fields);
  g_hash_table_unref(file->pairs);
  vol_payload_clear(&file->payload);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(File, clear_file)

static bool is_list(const char *data_file) {
  return data_file && g_str_has_prefix(data_file, "LIST") && strchr(" \t", data_file[4]);
}

/* The header ends at an empty line, or at a list of data files. */
static bool read_fields(File *file, GError **error) {
  g_autoptr(GString) line = g_string_new(NULL);

  for (int number = 1; vol_fields_read_line(file->text, line); number++) {
    const char *colon = strchr(line->str, ':');
    bool is_pair = strstr(line->str, ":=") && colon[1] != ' ';

    if (line->len == 0)
      return true;
    if (number == 1 || *line->str == '#' || strspn(line->str, " \t") == line->len)
      continue;
    if (!vol_fields_add(is_pair ? file->pairs : file->fields, line->str, is_pair ? ":=" : ":") &&
        !feof(file->text))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("Line %d of the header is not a field: the header is damaged, or the empty "
                        "line that ends it is missing"),
                      number);
    if (!vol_fields_check_count(is_pair ? file->pairs : file->fields, error))
      return false;
    if (is_list(g_hash_table_lookup(file->fields, "data file")))
      return true;
  }
  return g_hash_table_contains(file->fields, "data file") ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file is truncated: it ends in its header, and names no data file"));
}

static bool fail_value(const File *file, const char *name, GError **error) {
  const char *value = g_hash_table_lookup(file->fields, name);

  if (!value)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The header is truncated or incomplete: it has no field '%s'"), name);
  return vol_fail(error, VOL_ERROR_FORMAT, _("The %s '%.80s' is not supported"), name, value);
}

static bool find_type(const File *file, VolType *type, GError **error) {
  for (*type = VOL_UINT8; *type <= VOL_FLOAT64; ++*type)
    if (vol_is_one_of(g_hash_table_lookup(file->fields, "type"), vol_nrrd_get_type_names(*type)))
      return true;
  return fail_value(file, "type", error);
}

static bool find_encoding(File *file, VolType type, GError **error) {
  const char *encoding = g_hash_table_lookup(file->fields, "encoding");
  const char *endian = g_hash_table_lookup(file->fields, "endian");
  VolPayload *payload = &file->payload;

  if (vol_is_one_of(encoding, "gzip|gz"))
    payload->encoding = VOL_GZIP;
  else if (vol_is_one_of(encoding, "bzip2|bz2"))
    payload->encoding = VOL_BZIP2;
  else if (vol_is_one_of(encoding, "ascii|text|txt"))
    payload->notation = VOL_NOTATION_DECIMAL;
  else if (vol_is_one_of(encoding, "hex"))
    payload->notation = VOL_NOTATION_HEX;
  else if (!vol_is_one_of(encoding, "raw"))
    return fail_value(file, "encoding", error);

  payload->big_endian = vol_is_one_of(endian, "big");
  return vol_is_one_of(endian, "big|little") || vol_type_get_size(type) == 1 ||
         payload->notation == VOL_NOTATION_DECIMAL || fail_value(file, "endian", error);
}

/* Each file holds `rank` whole axes, or a slab of the last if that is all of them. */
static bool check_file_count(const File *file, const VolNrrdAxes *axes, int64_t rank,
                             GError **error) {
  int64_t count = file->payload.paths->len;
  int64_t needed = 1;

  for (int64_t i = CLAMP(rank, 0, axes->rank - 1); i < axes->rank; i++)
    needed = MIN(needed * axes->sizes[i], INT32_MAX);
  if (count == needed || (rank >= axes->rank && count > 0 && needed % count == 0))
    return true;
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("The header names %d data files, where its sizes need %d"), (int)count,
                  (int)needed);
}

static bool find_data_files(File *file, const VolNrrdAxes *axes, GError **error) {
  const char *name = g_hash_table_lookup(file->fields, "data file");
  g_auto(GStrv) words = vol_fields_split(name);
  g_auto(VolNumberedFiles) files = {0};

  if (!name) {
    file->payload.offset = ftello(file->text);
    return true;
  }
  if (is_list(name)) {
    vol_payload_add_listed(&file->payload, file->text);
    return check_file_count(file, axes,
                            words[1] ? g_ascii_strtoll(words[1], NULL, 10) : axes->rank - 1, error);
  }
  if (vol_numbered_files_parse(&files, name, 4) && files.count >= 3)
    return vol_payload_add_numbered(&file->payload, &files, error) &&
           check_file_count(file, axes, files.count == 4 ? files.numbers[3] : axes->rank - 1,
                            error);
  vol_payload_add_file(&file->payload, name);
  return true;
}

static bool find_skip(const File *file, const char *name, int64_t *skip, GError **error) {
  return !g_hash_table_contains(file->fields, name) ||
         vol_fields_get_ints(file->fields, name, skip, 1, error);
}

static VolVolume *load_voxels(const File *file, const VolNrrdAxes *axes, VolJob *job,
                              GError **error) {
  VolHeader woven;

  if (!vol_frames_weave(&axes->header, axes->woven, &woven, error))
    return NULL;

  VolHeader stored = woven;

  if (axes->folded_axis >= 0) {
    stored.shape[axes->folded_axis] *= stored.shape[3];
    stored.shape[3] = 1;
  }

  g_autoptr(VolVolume) volume = vol_payload_load(&file->payload, &stored, job, error);

  if (!volume)
    return NULL;

  g_autoptr(VolVolume) unfolded =
    axes->folded_axis >= 0 ? vol_frames_unfold(volume, &woven, axes->folded_axis) : vol_ref(volume);

  return vol_frames_unweave(unfolded, &axes->header, job, error);
}

/* Our extras refine the space only while the file's own fields agree with them. */
static void refine(const File *file, const char *extras, VolHeader *header) {
  VolHeader ours = *header;

  vol_extras_restore_world(extras, &ours);
  if (vol_header_is_oriented(&ours) == vol_header_is_oriented(header))
    *header = ours;
  if (g_hash_table_contains(file->pairs, "Segment0_ID")) { /* a segmentation from 3D Slicer */
    header->content = VOL_CONTENT_LABEL;
    if (header->shape[3] > 1)
      vol_header_set_frames(header, VOL_AXIS_CHANNEL, header->shape[3]);
  }
  vol_extras_restore(extras, header);
}

/* Lengths that we wrote in metres or feet stay so. */
static void keep_own_units(const File *file, const char *extras) {
  VolHeader ours = vol_header_make(VOL_UINT8, 1, 1, 1);

  vol_extras_restore_world(extras, &ours);
  if (ours.units[0] > VOL_UNIT_MM)
    g_hash_table_remove(file->fields, "space units");
}

void *vol_nrrd_read(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_auto(File) file = {vol_fields_open(path, job, error), vol_fields_new(), vol_fields_new(),
                       .payload.header_path = path};
  VolNrrdAxes axes;
  VolType type;

  if (!file.text || !read_fields(&file, error))
    return NULL;

  const char *extras = g_hash_table_lookup(file.pairs, VOL_NRRD_EXTRAS);

  keep_own_units(&file, extras);
  if (!find_type(&file, &type, error) || !find_encoding(&file, type, error) ||
      !vol_nrrd_read_axes(file.fields, type, &axes, error) ||
      !find_data_files(&file, &axes, error) ||
      !find_skip(&file, "line skip", &file.payload.line_skip, error) ||
      !find_skip(&file, "byte skip", &file.payload.byte_skip, error))
    return NULL;
  refine(&file, extras, &axes.header);

  VolVolume *volume = load_voxels(&file, &axes, job, error);

  if (volume) {
    vol_record_set_text(vol_data_edit_details(volume), "encoding",
                        g_hash_table_lookup(file.fields, "encoding"));
    vol_extras_restore_history(extras, volume);
  }
  return volume;
}
