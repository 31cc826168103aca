/* Points that came from LAS keep their records and their notes; others get plain ones. */
#include "core/base.h"
#include "core/text.h"
#include "io/las/las.h"
#include "model/points.h"

#include <vol/call.h>

enum { BLOCK_BYTES = 1 << 20, EXTRA_BYTES_NOTE = 4, INDEX_NOTE = 30 };

/* Where the fields of a record start. The narrow formats are those before 6. */
enum { INTENSITY = 12, RETURNS = 14, NARROW_CLASS = 15, WIDE_CLASS = 16 };
enum { NARROW_ANGLE = 16, WIDE_ANGLE = 18, USER_DATA = 17, NARROW_SOURCE = 18, WIDE_SOURCE = 20 };

/* Bits of the header's encoding. */
enum {
  STANDARD_TIME = 1,
  WAVEFORMS = 3 << 1,
  SYNTHETIC = 1 << 3,
  WKT = 1 << 4,
  OFFSET_TIME = 1 << 6
};

/* The offset of the standard time, in millions of seconds. */
enum { STANDARD_OFFSET = 1000 };

/* The part of a step by which a coordinate may miss it, and still be on it. */
#define SLACK 0.01

typedef struct {
  const VolVertices *vertices;
  const VolSurvey *survey;
  VolLasHeader source; /* zero if there is no survey */
  VolLasHeader header;
  GByteArray *tail; /* the notes that follow the points */
} Writer;

static bool is_wide(const VolLasHeader *header) {
  return header->format >= VOL_LAS_FIRST_WIDE_FORMAT;
}

static bool keeps_format(const Writer *writer) {
  return writer->survey->head && writer->header.format == writer->source.format;
}

/* The bits of the encoding that a version has. Before 1.2 the field was reserved. */
static uint16_t get_known_bits(int minor) {
  return (minor >= 2 ? STANDARD_TIME : 0) | (minor >= 3 ? WAVEFORMS | SYNTHETIC : 0) |
         (minor >= 4 ? WKT : 0) | (minor >= 5 ? OFFSET_TIME : 0);
}

static void choose_format(Writer *writer, int version, VolJob *job) {
  static const int last_formats[] = {[2] = 3, [3] = 5, [4] = 10};
  const VolLasHeader *source = &writer->source;
  VolLasHeader *header = &writer->header;
  bool has_survey = writer->survey->head;
  bool has_colours = writer->vertices->colours;

  *header = *source;
  header->minor = version >= 0 ? 2 + version : has_survey ? CLAMP(source->minor, 2, 4) : 4;
  if (has_survey && is_wide(source) && version < 0)
    header->minor = 4;
  if (has_survey && source->format <= last_formats[header->minor] &&
      (vol_las_formats[source->format].colour || !has_colours))
    return;

  if (header->minor == 4 && (!has_survey || is_wide(source)))
    header->format = VOL_LAS_FIRST_WIDE_FORMAT + has_colours;
  else
    header->format = (vol_las_formats[source->format].time > 0) + 2 * has_colours;
  header->record_size = vol_las_formats[header->format].size;
  header->encoding |= is_wide(header) ? WKT : 0;
  if (has_survey)
    vol_job_warn(job, _("Point format %d becomes %d, and what that cannot hold is left out"),
                 source->format, header->format);
}

static double get_steps(const Writer *writer, int64_t index, int axis) {
  double place[3];

  vol_vertices_get_place(writer->vertices, index, place);
  return (place[axis] - writer->header.offset[axis]) / writer->header.scale[axis];
}

static bool fits(const VolLasHeader *header, int axis, double low, double high) {
  double reach = fmax(fabs(low - header->offset[axis]), fabs(high - header->offset[axis]));

  return reach < fabs(header->scale[axis]) * INT32_MAX;
}

static bool is_on_steps(const Writer *writer, int axis) {
  for (int64_t i = 0; i < writer->vertices->count; i++) {
    double steps = get_steps(writer, i, axis);

    if (fabs(steps - rint(steps)) > SLACK * fmin(1, 1e-7 / fabs(writer->header.scale[axis])))
      return false;
  }
  return true;
}

/* The survey's own steps if the points are still on them; else the coarsest power of ten that they
 * are on; else the finest that spans them. */
static bool choose_steps(Writer *writer, int axis, double low, double high, double given) {
  VolLasHeader *header = &writer->header;

  if (!given && writer->survey->head && fits(header, axis, low, high) && is_on_steps(writer, axis))
    return true;

  header->offset[axis] = rint((low + high) / 2);
  header->scale[axis] = given ?: 1;
  if (given)
    return fits(header, axis, low, high);

  for (int64_t divisor = 10; divisor <= INT64_C(1000000000000); divisor *= 10) {
    double coarser = header->scale[axis];

    header->scale[axis] = 1 / (double)divisor;
    if (!fits(header, axis, low, high)) {
      header->scale[axis] = coarser;
      break;
    }
    if (divisor >= 100 && is_on_steps(writer, axis))
      break;
  }
  return fits(header, axis, low, high);
}

static bool choose_grid(Writer *writer, double given, GError **error) {
  VolLasHeader *header = &writer->header;
  double ends[2][3];

  vol_vertices_find_bounds(writer->vertices, ends[1], ends[0]);
  for (int axis = 0; axis < 3; axis++) {
    if (!choose_steps(writer, axis, ends[1][axis], ends[0][axis], given))
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The points span %g, which is more than 2^32 steps of %g. Give a larger "
                        "--las-scale"),
                      ends[0][axis] - ends[1][axis], header->scale[axis]);

    for (int end = 0; end < 2; end++)
      header->bounds[axis][end] =
        rint((ends[end][axis] - header->offset[axis]) / header->scale[axis]) * header->scale[axis] +
        header->offset[axis];
  }
  return true;
}

/* `from` and `to` are whole records. Classes above 31 become 1, unclassified. */
static void narrow_fields(const uint8_t *from, uint8_t *to) {
  int16_t angle;

  memcpy(&angle, from + WIDE_ANGLE, sizeof angle);
  memcpy(to + INTENSITY, from + INTENSITY, sizeof(uint16_t));
  to[RETURNS] =
    MIN(from[RETURNS] & 15, 7) | MIN(from[RETURNS] >> 4, 7) << 3 | (from[RETURNS + 1] & 0xc0);
  to[NARROW_CLASS] = (from[WIDE_CLASS] < 32 ? from[WIDE_CLASS] : 1) | (from[RETURNS + 1] & 7) << 5;
  to[NARROW_ANGLE] = (uint8_t)(int8_t)CLAMP(lrint(0.006 * angle), -90, 90);
  to[USER_DATA] = from[USER_DATA];
  memcpy(to + NARROW_SOURCE, from + WIDE_SOURCE, sizeof(uint16_t));
}

/* All but the place and the colour. `to` starts as zero. */
static void put_fields(const Writer *writer, int64_t index, uint8_t *to) {
  const VolSurvey *survey = writer->survey;
  const VolLasFormat *before = &vol_las_formats[writer->source.format];
  const VolLasFormat *after = &vol_las_formats[writer->header.format];
  uint8_t from[WIDE_SOURCE + sizeof(uint16_t) + sizeof(double)] = {0};

  if (!survey->head) {
    to[RETURNS] = is_wide(&writer->header) ? 0x11 : 0x09; /* the first return of one */
    return;
  }

  const uint8_t *record = survey->records + index * survey->record_size;

  if (keeps_format(writer)) {
    memcpy(to + INTENSITY, record, survey->record_size);
    return;
  }
  memcpy(from + INTENSITY, record, MIN(survey->record_size, sizeof from - INTENSITY));
  if (is_wide(&writer->source) == is_wide(&writer->header))
    memcpy(to, from, is_wide(&writer->header) ? after->time : vol_las_formats[0].size);
  else
    narrow_fields(from, to);
  if (before->time && after->time)
    memcpy(to + after->time, from + before->time, sizeof(double));
}

/* Only LAS 1.5 can count time from a moment of its choosing. */
static void shift_time(const Writer *writer, uint8_t *record) {
  int start = vol_las_formats[writer->header.format].time;
  double time;

  if (!start || !(writer->source.encoding & OFFSET_TIME))
    return;
  memcpy(&time, record + start, sizeof time);
  time += 1e6 * (writer->source.time_offset - STANDARD_OFFSET);
  memcpy(record + start, &time, sizeof time);
}

/* A record's own colour stays if ours is only that with fewer bits. */
static void put_colour(const Writer *writer, int64_t index, uint8_t *to) {
  int scale = keeps_format(writer) ? writer->survey->colour_scale : 257;
  uint16_t colour[3];

  memcpy(colour, to, sizeof colour);
  for (int band = 0; band < 3; band++)
    if (colour[band] >> (scale > 1 ? 8 : 0) != writer->vertices->colours[index][band])
      colour[band] = (uint16_t)(scale * writer->vertices->colours[index][band]);
  memcpy(to, colour, sizeof colour);
}

static void count_returns(Writer *writer) {
  VolLasHeader *header = &writer->header;
  const VolSurvey *survey = writer->survey;
  uint64_t counts[16] = {[1] = survey->head ? 0 : writer->vertices->count};
  bool is_legacy = !is_wide(header);

  for (int64_t i = 0; survey->head && i < writer->vertices->count; i++)
    counts[survey->records[i * survey->record_size + RETURNS - INTENSITY] &
           (is_wide(&writer->source) ? 15 : 7)]++;

  header->count = writer->vertices->count;
  header->legacy_count = is_legacy ? (uint32_t)header->count : 0;
  for (int i = 0; i < 15; i++)
    header->returns[i] = counts[i + 1];
  for (int i = 0; i < 5; i++)
    header->legacy_returns[i] = is_legacy ? (uint32_t)counts[i + 1] : 0;
}

/* Those that tell of the old file's bytes, or of fields that are gone, would mislead. */
static bool is_stale(const Writer *writer, const char user[16], int id) {
  return vol_las_is_from(user, VOL_LAS_USER) || vol_las_is_from(user, "laszip encoded") ||
         vol_las_is_from(user, "copc") || (vol_las_is_from(user, "LAStools") && id == INDEX_NOTE) ||
         (vol_las_is_from(user, "LASF_Spec") && id == EXTRA_BYTES_NOTE && !keeps_format(writer));
}

/* LAS 1.0 had a signature where later versions want zero. */
static void add_note(Writer *writer, VolLasNote note, const void *body, GByteArray *notes) {
  note.reserved = 0;
  g_byte_array_append(notes, (const uint8_t *)&note, sizeof note);
  g_byte_array_append(notes, body, note.length);
  writer->header.notes++;
}

static void gather_notes(Writer *writer, const char *history, GByteArray *notes) {
  const VolLasNote *note = NULL;

  writer->header.notes = 0;
  for (uint32_t i = 0;
       i < writer->source.notes && (note = vol_las_next_note(writer->survey->head, note)); i++)
    if (!is_stale(writer, note->user, note->id))
      add_note(writer, *note, note + 1, notes);
  if (*history && strlen(history) <= UINT16_MAX)
    add_note(writer, (VolLasNote){0, VOL_LAS_USER, VOL_LAS_HISTORY, strlen(history), "History"},
             history, notes);
}

/* Before 1.4, nothing follows the points: what did goes ahead of them if it is short enough. */
static void gather_tail(Writer *writer, GByteArray *notes, VolJob *job) {
  size_t length = 0;
  const char *tail = writer->survey->tail ? g_bytes_get_data(writer->survey->tail, &length) : NULL;

  writer->header.tail_notes = 0;
  for (size_t start = 0; start < length;) {
    const VolLasTailNote *note = (const VolLasTailNote *)(tail + start);
    VolLasNote short_note = {.id = note->id, .length = (uint16_t)note->length};

    memcpy(short_note.user, note->user, sizeof note->user);
    memcpy(short_note.description, note->description, sizeof note->description);
    start += sizeof *note + note->length;
    if (is_stale(writer, note->user, note->id))
      continue;

    if (writer->header.minor == 4) {
      g_byte_array_append(writer->tail, (const uint8_t *)note, sizeof *note + note->length);
      writer->header.tail_notes++;
    } else if (note->length <= UINT16_MAX) {
      add_note(writer, short_note, note + 1, notes);
    } else {
      vol_job_warn(job, _("An extended record is left out: only LAS 1.4 can hold it"));
    }
  }
}

/* The date stays that of the survey, or unset, so that the same points give the same file. */
static bool write_head(Writer *writer, const char *history, VolOutput *output, VolJob *job,
                       GError **error) {
  VolLasHeader *header = &writer->header;
  g_autoptr(GByteArray) notes = g_byte_array_new();

  gather_notes(writer, history, notes);
  gather_tail(writer, notes, job);
  count_returns(writer);
  if (header->encoding & WAVEFORMS)
    vol_job_warn(job, _("The waveforms are left out"));
  if (header->minor < 4 && writer->source.encoding & WKT)
    vol_job_warn(job,
                 _("The map projection is stated as in LAS 1.4, which older programs do not read"));

  memcpy(header->signature, "LASF", sizeof header->signature);
  strncpy(header->software, "Volscope " VOL_VERSION, sizeof header->software);
  if (!writer->survey->head)
    strncpy(header->system, "OTHER", sizeof header->system);
  header->major = 1;
  header->encoding &= get_known_bits(header->minor) & ~WAVEFORMS;
  header->header_size = vol_las_get_header_size(header->minor);
  header->points_start = header->header_size + notes->len;
  header->waveform_start = 0;
  header->tail_start =
    header->tail_notes ? header->points_start + header->count * header->record_size : 0;

  g_byte_array_prepend(notes, (const uint8_t *)header, header->header_size);
  return vol_output_write(output, notes->data, notes->len, error);
}

static bool write_records(const Writer *writer, VolOutput *output, VolJob *job, GError **error) {
  size_t size = writer->header.record_size;
  int64_t block = BLOCK_BYTES / size;

  for (int64_t first = 0; first < writer->vertices->count; first += block) {
    int64_t count = MIN(block, writer->vertices->count - first);
    g_autofree uint8_t *bytes = g_malloc0_n(count, size);

    for (int64_t i = first; i < first + count; i++) {
      uint8_t *record = bytes + (i - first) * size;
      int32_t steps[3];

      put_fields(writer, i, record);
      shift_time(writer, record);
      for (int axis = 0; axis < 3; axis++)
        steps[axis] = (int32_t)lrint(get_steps(writer, i, axis));
      memcpy(record, steps, sizeof steps);
      if (writer->vertices->colours)
        put_colour(writer, i, record + vol_las_formats[writer->header.format].colour);
    }
    vol_job_report(job, (double)(first + count) / (double)writer->vertices->count);
    if (!vol_job_check(job, error) || !vol_output_write(output, bytes, count * size, error))
      return false;
  }
  return true;
}

bool vol_las_write(void *points, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const VolSurvey *survey = vol_points_get_survey(points);
  g_autoptr(GByteArray) tail = g_byte_array_new();
  Writer writer = {vol_points_get_vertices(points), survey, .tail = tail};
  double scale = vol_call_has(call, "las-scale") ? vol_call_get_real(call, "las-scale") : 0;

  if (writer.vertices->count == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("There are no points"));
  if (writer.vertices->normals)
    vol_job_warn(job, _("LAS holds no normals. PLY keeps them"));
  if (survey->head)
    writer.source =
      vol_las_get_header(g_bytes_get_data(survey->head, NULL), g_bytes_get_size(survey->head));
  writer.source.encoding &= get_known_bits(writer.source.minor);

  choose_format(&writer, vol_call_get_choice(call, "las-version"), job);
  return choose_grid(&writer, scale, error) &&
         write_head(&writer, vol_data_get_history(points), output, job, error) &&
         write_records(&writer, output, job, error) &&
         (tail->len == 0 || vol_output_write(output, tail->data, tail->len, error));
}
