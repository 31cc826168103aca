/* Reads a text cloud in two passes: one counts its lines, and the other parses them. */
#include "core/base.h"
#include "core/text.h"
#include "io/mesh/space.h"
#include "io/mesh/words.h"
#include "io/xyz/xyz.h"
#include "model/points.h"

#include <vol/call.h>

enum { BLOCK = 1 << 18, SHORTEST_POINT = sizeof "0 0 0" - 1 };

typedef struct Reader Reader;

typedef bool (*LineTaker)(Reader *reader, const char *line, size_t length, GError **error);

struct Reader {
  const char *path;
  VolJob *job;
  char **first_lines;
  VolXyzLayout layout;
  VolVertices *vertices;
  int64_t line; /* from 1 */
  bool is_unended;
  int64_t room;
  int64_t count;
  int64_t declared; /* by the lone numbers in a .pts file */
  int64_t unplaced;
  int64_t short_line; /* the first with fewer columns than usual, or 0 */
  int last_width;
};

static bool fail_not_text(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file is damaged, or is not text in the UTF-8 encoding. Save it again as "
                    "UTF-8 (in a spreadsheet, \"CSV UTF-8\")"));
}

/* Takes the lines of `text`, which ends with a zero byte, and returns the start of an unended one.
 */
static char *take_lines(Reader *reader, char *text, const char *end, bool is_last, LineTaker take,
                        GError **error) {
  while (text < end) {
    char *stop = text + strcspn(text, "\r\n");
    char *next = MIN(stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1), (char *)end);

    if (!*stop && stop < end) {
      fail_not_text(error);
      return NULL;
    }
    if (!is_last && (stop == end || (*stop == '\r' && stop + 1 == end)))
      break;

    reader->line++;
    reader->is_unended = stop == end;
    *stop = '\0';
    if (!take(reader, text, stop - text, error))
      return NULL;
    text = next;
  }
  return text;
}

static bool pass(Reader *reader, LineTaker take, GError **error) {
  g_autoptr(VolStream) stream = vol_stream_open_any(reader->path, reader->job, error);
  g_autofree char *buffer = g_malloc(BLOCK + 1);
  size_t held = 0;
  uint64_t total = 0;

  reader->line = 0;
  for (bool is_last = false; !is_last;) {
    size_t count;

    if (!stream || !vol_job_check(reader->job, error) ||
        !vol_stream_read_some(stream, buffer + held, BLOCK - held, &count, error) ||
        !vol_text_check_growth(stream, total += count, error))
      return false;

    char *end = buffer + held + count;

    *end = '\0';
    is_last = held + count < BLOCK;
    if (!reader->first_lines)
      reader->first_lines = vol_xyz_split_lines(buffer, count, is_last);

    bool has_mark = reader->line == 0 && g_str_has_prefix(buffer, "\ufeff");
    char *rest = take_lines(reader, buffer + (has_mark ? 3 : 0), end, is_last, take, error);

    if (!rest)
      return false;
    held = end - rest;
    if (held > BLOCK / 2)
      return vol_fail(error, VOL_ERROR_FORMAT, _("Line %s is too long: the limit is %s"),
                      vol_format_int(reader->line + 1).text, vol_format_bytes(BLOCK / 2).text);
    memmove(buffer, rest, held);
    vol_job_report(reader->job, (double)reader->count / (double)MAX(reader->room, 1));
  }
  return true;
}

static bool count_line(Reader *reader, const char *line, size_t length, GError **error) {
  reader->room += length >= SHORTEST_POINT;
  return true;
}

/* Returns how many of the three are numbers. */
static int get_triple(const Reader *reader, const VolXyzRow *row, const int columns[3],
                      double values[3]) {
  int count = 0;

  for (int part = 0; part < 3; part++)
    count += vol_xyz_get_number(row, columns[part], reader->layout.dialect.mark, &values[part]);
  return count;
}

static bool fail_line(const Reader *reader, const int columns[3], GError **error) {
  if (reader->is_unended)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is cut short, or its last line (%s) is not a point"),
                    vol_format_int(reader->line).text);
  return vol_fail(
    error, VOL_ERROR_FORMAT, _("Line %s should have numbers in columns %d, %d and %d"),
    vol_format_int(reader->line).text, columns[0] + 1, columns[1] + 1, columns[2] + 1);
}

/* A normal or a colour that a line lacks stays zero. */
static void add_extras(const Reader *reader, const VolXyzRow *row) {
  const VolVertices *vertices = reader->vertices;
  double values[3];

  if (vertices->normals && get_triple(reader, row, reader->layout.normals, values) == 3) {
    double length = sqrt(values[0] * values[0] + values[1] * values[1] + values[2] * values[2]);

    for (int axis = 0; length > 0 && isfinite(length) && axis < 3; axis++)
      vertices->normals[reader->count][axis] = (float)(values[axis] / length);
  }
  if (!vertices->colours)
    return;

  vertices->colours[reader->count][3] = 255;
  if (get_triple(reader, row, reader->layout.colours, values) == 3)
    for (int band = 0; band < 3; band++)
      vertices->colours[reader->count][band] =
        (uint8_t)(fmin(fmax(values[band] * reader->layout.colour_scale, 0), 255) + 0.5);
}

/* A text file does not say how long it is. A last line with no end, and less in it than the others,
 * is the only sign of a cut. */
static bool check_last_line(const Reader *reader, const VolXyzRow *row, GError **error) {
  if (row->count < MIN(reader->last_width, reader->layout.width))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is cut short: its last line (%s) has %d columns, not %d"),
                    vol_format_int(reader->line).text, row->count, reader->last_width);
  if (vol_xyz_count_decimals(&row->cells[row->count - 1], reader->layout.dialect.mark) <
      reader->layout.decimals)
    vol_job_warn(reader->job,
                 _("The file may be cut short: its last number has fewer digits than the others"));
  return true;
}

/* Files that were joined repeat their header, and a .pts file gives the count before each scan. */
static bool take_other_line(Reader *reader, const char *line, const VolXyzRow *row, int numbers,
                            GError **error) {
  int header = reader->layout.header;
  double count;

  if (row->count == 1 && vol_has_extension(reader->path, ".pts") &&
      vol_xyz_get_number(row, 0, '.', &count) && count == rint(count) && fabs(count) < 0x1p32) {
    reader->declared += (int64_t)count;
    return true;
  }

  bool is_title = reader->count == 0 && (numbers < 2 || reader->line <= header + 1);

  return is_title || (header >= 0 && g_str_equal(line, reader->first_lines[header])) ||
         fail_line(reader, reader->layout.places, error);
}

/* A table that has no names is saved by pandas with the numbers of its columns. */
static bool numbers_columns(const Reader *reader, const char *line) {
  return reader->line == 1 && (g_str_has_prefix(line, ",0,1,2") || g_str_equal(line, "0,1,2")) &&
         reader->first_lines[1] && strchr(reader->first_lines[1], '.');
}

static bool parse_line(Reader *reader, const char *line, size_t length, GError **error) {
  VolXyzRow row;
  double place[3];

  vol_xyz_cut_row(line, reader->layout.dialect.separator, &row);
  if (row.count == 0 || vol_xyz_is_comment(line))
    return true;
  if (numbers_columns(reader, line)) {
    vol_job_warn(reader->job, _("Line 1 is taken to number the columns, and left out"));
    return true;
  }

  int numbers = get_triple(reader, &row, reader->layout.places, place);

  if (numbers < 3)
    return take_other_line(reader, line, &row, numbers, error);
  if (reader->is_unended && !check_last_line(reader, &row, error))
    return false;
  if (row.count < reader->layout.width && !reader->short_line)
    reader->short_line = reader->line;
  reader->last_width = row.count;

  if (!isfinite((float)place[0]) || !isfinite((float)place[1]) || !isfinite((float)place[2])) {
    reader->unplaced++;
    return true;
  }
  if (reader->count == reader->room)
    return vol_fail(error, VOL_ERROR_IO, _("The file grew while it was read"));
  vol_vertices_set_place(reader->vertices, reader->count, place);
  add_extras(reader, &row);
  reader->count++;
  return true;
}

static bool fail_empty(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file holds no points: a line should have three numbers, x, y and z"));
}

static bool find_layout(Reader *reader, const VolCall *call, GError **error) {
  VolXyzDialect given = {"\0,;\t|"[vol_call_get_choice(call, "table-separator") + 1],
                         "\0.,"[vol_call_get_choice(call, "table-decimal") + 1]};
  bool is_doubtful;
  VolXyzDialect dialect = vol_xyz_find_dialect(reader->first_lines, given, &is_doubtful);
  const double *columns = vol_call_get_list(call, "point-columns", NULL);

  reader->layout = vol_xyz_find_layout(reader->first_lines, dialect, columns);
  if (reader->layout.width == 0)
    return fail_empty(error);
  if (columns && fmax(fmax(columns[0], columns[1]), columns[2]) > reader->layout.width)
    return vol_fail(error, VOL_ERROR_USAGE, _("--point-columns: the file has only %d columns"),
                    reader->layout.width);

  if (is_doubtful)
    vol_job_warn(reader->job, _("Commas are taken as decimal marks. If they set thousands apart, "
                                "give --table-decimal point"));
  if (reader->layout.is_numbered)
    vol_job_warn(reader->job, _("The first column is taken to number the points. If it is x, give "
                                "--point-columns 1,2,3"));
  return true;
}

static bool check_count(const Reader *reader, GError **error) {
  if (reader->count + reader->unplaced < reader->declared)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short: it holds %s of %s points"),
                    vol_format_int(reader->count).text, vol_format_int(reader->declared).text);
  if (reader->short_line && reader->layout.dialect.separator == ' ')
    vol_job_warn(reader->job, _("Line %s has fewer columns than the others"),
                 vol_format_int(reader->short_line).text);
  if (reader->unplaced > 0)
    vol_job_warn(reader->job, _("Points that are not at a finite place are left out: %s"),
                 vol_format_int(reader->unplaced).text);
  return reader->count > 0 || fail_empty(error);
}

/* A comment may say that the points are anatomical, as it does in a mesh for 3D Slicer. */
static void take_space(const Reader *reader) {
  VolAxes axes = VOL_AXES_RAS;

  for (char **line = reader->first_lines; *line; line++)
    if (vol_xyz_is_comment(*line))
      vol_mesh_parse_space(*line, &reader->vertices->space, &axes);
  vol_vertices_turn(reader->vertices, axes);
}

static VolPoints *read_points(Reader *reader, const VolCall *call, GError **error) {
  if (!pass(reader, count_line, error) || !find_layout(reader, call, error))
    return NULL;

  VolAttributes attributes = (reader->layout.normals[0] >= 0 ? VOL_WITH_NORMALS : 0) |
                             (reader->layout.colours[0] >= 0 ? VOL_WITH_COLOURS : 0);
  g_autoptr(VolPoints) points = vol_points_new_exact(reader->room, attributes, reader->job, error);

  if (!points)
    return NULL;
  reader->vertices = vol_points_get_vertices(points);
  if (!pass(reader, parse_line, error) || !check_count(reader, error))
    return NULL;

  reader->vertices->count = reader->count;
  take_space(reader);
  vol_points_settle(points);
  return g_steal_pointer(&points);
}

void *vol_xyz_read(const char *path, VolCall *call, GError **error) {
  Reader reader = {path, vol_call_get_job(call)};
  VolPoints *points = read_points(&reader, call, error);

  g_strfreev(reader.first_lines);
  return points;
}
