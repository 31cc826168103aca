#include "core/base.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "io/las/las.h"
#include "model/data.h"
#include "model/points.h"
#include "model/table.h"

#include <vol/call.h>

enum { BLOCK_BYTES = 1 << 20, MOST_NOTE_BYTES = 1 << 26, WAVEFORM_NOTE = 65535 };

/* LASzip sets these bits of the point format. */
enum { COMPRESSED = 0xc0 };

typedef struct {
  int file;
  uint64_t size;
  VolLasHeader header;
  int64_t block_records;
  VolVertices *vertices;
  VolSurvey *survey;
} Reader;

static bool has_sound_grid(const VolLasHeader *header) {
  for (int axis = 0; axis < 3; axis++)
    if (header->scale[axis] == 0 ||
        !isfinite((float)(fabs(header->scale[axis]) * INT32_MAX + fabs(header->offset[axis]))))
      return false;
  return true;
}

static bool check_header(const VolLasHeader *header, GError **error) {
  if (header->format & COMPRESSED)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The points are compressed (LAZ). Unpack them first, with laszip or PDAL"));
  if (header->major != 1 || header->minor > 5)
    return vol_fail(error, VOL_ERROR_FORMAT, _("This is LAS %d.%d; versions up to 1.5 are read"),
                    header->major, header->minor);
  if (header->format >= VOL_LAS_FORMATS ||
      header->record_size < vol_las_formats[header->format].size)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The header is wrong: no point format %d has %d bytes"), header->format,
                    header->record_size);
  if (header->header_size < vol_las_get_header_size(0) ||
      header->points_start < header->header_size || header->points_start > MOST_NOTE_BYTES)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The header is wrong: it has %d bytes, and the points start at byte %u"),
                    header->header_size, header->points_start);
  return has_sound_grid(header) ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The header's scale or offset is zero or not finite"));
}

/* The specification has the older count win, so that readers of all versions agree. A writer that
 * ran out of its 32 bits is past our limit anyway. */
static void settle_count(VolLasHeader *header, VolJob *job) {
  if (header->legacy_count == 0 || header->count > UINT32_MAX)
    return;
  if (header->count != 0 && header->count != header->legacy_count)
    vol_job_warn(job,
                 _("The header gives both %u and %u as its count of points; the first is used"),
                 header->legacy_count, (unsigned)header->count);
  header->count = header->legacy_count;
}

static bool read_header(Reader *reader, VolJob *job, GError **error) {
  char bytes[sizeof(VolLasHeader)];
  size_t length = MIN(reader->size, sizeof bytes);
  VolLasHeader *header = &reader->header;

  if (!vol_file_read(reader->file, 0, bytes, length, error))
    return false;
  *header = vol_las_get_header(bytes, length);
  if (length < CLAMP(header->header_size, vol_las_get_header_size(0), sizeof bytes))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short, inside its header"));
  if (!check_header(header, error))
    return false;

  uint64_t held = (reader->size - MIN(header->points_start, reader->size)) / header->record_size;

  settle_count(header, job);
  if (header->count == 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file holds no points"));
  if (held < header->count)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short: it holds %s of %s points"),
                    vol_format_int((int64_t)held).text,
                    vol_format_real((double)header->count).text);
  return true;
}

static bool append(const Reader *reader, uint64_t start, size_t length, GByteArray *bytes,
                   GError **error) {
  g_byte_array_set_size(bytes, bytes->len + length);
  return vol_file_read(reader->file, start, bytes->data + bytes->len - length, length, error);
}

/* Waveforms, which may be larger than all the points, are left behind. */
static bool read_tail(const Reader *reader, GByteArray *tail, GError **error) {
  uint64_t start = reader->header.tail_start;

  for (uint32_t i = 0; i < reader->header.tail_notes; i++) {
    VolLasTailNote note;
    bool has_note = start < reader->size && reader->size - start >= sizeof note;

    if (has_note && !vol_file_read(reader->file, start, &note, sizeof note, error))
      return false;
    if (!has_note || note.length > reader->size - start - sizeof note)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The file is cut short, in the records that follow its points"));

    bool is_waveform = vol_las_is_from(note.user, "LASF_Spec") && note.id == WAVEFORM_NOTE;

    if (!is_waveform && tail->len + note.length > MOST_NOTE_BYTES)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The records that follow the points are too large: the limit is %s"),
                      vol_format_bytes(MOST_NOTE_BYTES).text);
    if (!is_waveform && !append(reader, start, sizeof note + note.length, tail, error))
      return false;
    start += sizeof note + note.length;
  }
  return true;
}

static bool add_survey(const Reader *reader, VolPoints *points, VolJob *job, GError **error) {
  g_autoptr(GByteArray) head = g_byte_array_new();
  g_autoptr(GByteArray) tail = g_byte_array_new();

  if (!append(reader, 0, reader->header.points_start, head, error) ||
      !read_tail(reader, tail, error))
    return false;

  g_autoptr(GBytes) before = g_byte_array_free_to_bytes(g_steal_pointer(&head));
  g_autoptr(GBytes) after = g_byte_array_free_to_bytes(g_steal_pointer(&tail));
  VolSurvey survey = {before, after, NULL, reader->header.record_size - VOL_LAS_PLACE_BYTES, 257};

  return vol_points_add_survey(points, &survey, job, error);
}

static bool read_block(int64_t block, int worker, void *data, GError **error) {
  const Reader *reader = data;
  const VolLasHeader *header = &reader->header;
  size_t rest = reader->survey->record_size;
  int64_t first = block * reader->block_records;
  int64_t count = MIN(reader->block_records, reader->vertices->count - first);
  g_autofree uint8_t *bytes = g_malloc_n(count, header->record_size);

  if (!vol_file_read(reader->file, header->points_start + first * header->record_size, bytes,
                     count * header->record_size, error))
    return false;

  for (int64_t i = 0; i < count; i++) {
    const uint8_t *record = bytes + i * header->record_size;
    int32_t steps[3];

    memcpy(steps, record, sizeof steps);
    for (int axis = 0; axis < 3; axis++)
      reader->vertices->exact[first + i][axis] =
        steps[axis] * header->scale[axis] + header->offset[axis];
    memcpy(reader->survey->records + (first + i) * rest, record + sizeof steps, rest);
  }
  return true;
}

static void get_colour(const Reader *reader, int64_t index, uint16_t colour[3]) {
  int start = vol_las_formats[reader->header.format].colour - VOL_LAS_PLACE_BYTES;

  memcpy(colour, reader->survey->records + index * reader->survey->record_size + start,
         sizeof(uint16_t[3]));
}

/* Colours should fill 16 bits, but many files use 8, and some leave them all black. */
static void take_colours(const Reader *reader) {
  VolVertices *vertices = reader->vertices;
  uint16_t colour[3];
  unsigned bits = 0;

  for (int64_t i = 0; i < vertices->count; i++) {
    get_colour(reader, i, colour);
    bits |= colour[0] | colour[1] | colour[2];
  }
  if (bits == 0) {
    g_clear_pointer(&vertices->colours, vol_free);
    return;
  }

  reader->survey->colour_scale = bits > 255 ? 257 : 1;
  for (int64_t i = 0; i < vertices->count; i++) {
    get_colour(reader, i, colour);
    for (int band = 0; band < 3; band++)
      vertices->colours[i][band] = (uint8_t)(colour[band] >> (bits > 255 ? 8 : 0));
    vertices->colours[i][3] = 255;
  }
}

static void describe(const Reader *reader, VolPoints *points) {
  const VolLasHeader *header = &reader->header;
  VolRecord *details = vol_data_edit_details(points);
  g_autofree char *version = g_strdup_printf("%d.%d", header->major, header->minor);
  double grid[2][3];

  memcpy(grid, (const char *)header + offsetof(VolLasHeader, scale), sizeof grid);
  vol_record_set_text(details, "version", version);
  vol_record_set_int(details, "point_format", header->format);
  vol_record_set_reals(details, "scale", grid[0], 3);
  vol_record_set_reals(details, "offset", grid[1], 3);

  for (const VolLasNote *note = NULL; (note = vol_las_next_note(reader->survey->head, note));)
    if (vol_las_is_from(note->user, VOL_LAS_USER) && note->id == VOL_LAS_HISTORY) {
      g_autofree char *history = g_utf8_make_valid((const char *)(note + 1), note->length);

      vol_data_set_history(points, history);
    }
}

void *vol_las_read(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  Reader reader = {0};
  vol_autoclose int file = reader.file = vol_file_open(path, &reader.size, job, error);

  if (file < 0 || !read_header(&reader, job, error))
    return NULL;

  int64_t count = (int64_t)reader.header.count;
  bool has_colours = vol_las_formats[reader.header.format].colour > 0;
  g_autoptr(VolPoints) points =
    vol_points_new_exact(count, has_colours ? VOL_WITH_COLOURS : 0, job, error);

  if (!points || !add_survey(&reader, points, job, error))
    return NULL;

  reader.block_records = BLOCK_BYTES / reader.header.record_size;
  reader.vertices = vol_points_get_vertices(points);
  reader.survey = vol_points_get_survey(points);
  if (!vol_job_parallel(job, vol_ceil_div(count, reader.block_records), read_block, &reader, error))
    return NULL;

  if (has_colours)
    take_colours(&reader);
  describe(&reader, points);
  vol_points_settle(points);
  return g_steal_pointer(&points);
}
