/* Finds the header of a sheet, the type of each column and the decimal mark. */
#include "core/base.h"
#include "core/memory.h"
#include "io/csv.h"
#include "io/text-file.h"

/* The decimal marks with which cells read as numbers. */
typedef enum { NEITHER, POINT, COMMA, EITHER } Marks;

typedef struct {
  const VolSheet *sheet;
  int header; /* a row, or -1 */
  guint first;
  int columns;
  int unnamed; /* columns at the start that have no cell in the header */
} Body;

typedef struct {
  Marks marks;
  bool is_whole;
  int doubtful; /* a row whose value depends on the mark, or -1 */
} Column;

static bool is_dash(const char *cell) {
  return g_strv_contains((const char *[]){"-", "–", "—", NULL}, cell);
}

static bool is_missing(const char *cell) {
  static const char *const words[] = {"", "n/a", "na", "nan", "#n/a", "null", "none"};

  for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
    if (g_ascii_strcasecmp(cell, words[i]) == 0)
      return true;
  return is_dash(cell);
}

static Marks find_marks(const char *cell, bool *is_doubtful) {
  double by_point;
  double by_comma;
  Marks marks = (vol_text_parse_number(cell, '.', &by_point) ? POINT : NEITHER) |
                (vol_text_parse_number(cell, ',', &by_comma) ? COMMA : NEITHER);

  *is_doubtful = marks == EITHER && by_point != by_comma;
  return marks;
}

static bool is_number(const VolSheet *sheet, guint row, int column) {
  const char *cell = vol_sheet_get_cell(sheet, row, column);

  return !is_missing(cell) && find_marks(cell, &(bool){0}) != NEITHER;
}

static int count_numbers(const VolSheet *sheet, guint row, bool or_missing) {
  int count = 0;

  for (int column = 0; column < vol_sheet_get_row(sheet, row)->extent; column++) {
    const char *cell = vol_sheet_get_cell(sheet, row, column);

    count += is_number(sheet, row, column) || (or_missing && *cell && is_missing(cell));
  }
  return count;
}

static bool fail_width(const VolSheet *sheet, guint row, guint header, GError **error) {
  const VolSheetRow *found = vol_sheet_get_row(sheet, row);
  const VolSheetRow *names = vol_sheet_get_row(sheet, header);

  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("Line %d has %d cells, and line %d has only %d. Name every column, put quotes "
                    "around cells that hold the separator, or give --table-separator"),
                  found->line, found->extent, names->line, names->extent);
}

/* Units under the names: a row with no number, though it has text where the next two have them. Or
 * a row of dashes, which stand for pure numbers. */
static bool holds_units(const VolSheet *sheet, guint row) {
  if (row + 2 >= sheet->rows->len || count_numbers(sheet, row, false) > 0 ||
      (sheet->names_rows && !is_missing(vol_sheet_get_cell(sheet, row, 0))))
    return false;

  int texts = 0;
  int dashes = 0;
  int width = vol_sheet_get_row(sheet, row)->length;

  for (int column = 0; column < width; column++) {
    const char *cell = vol_sheet_get_cell(sheet, row, column);

    texts +=
      !is_missing(cell) && is_number(sheet, row + 1, column) && is_number(sheet, row + 2, column);
    dashes += is_dash(cell) || !*cell;
  }
  return texts > 0 || (dashes == width && width > 1);
}

/* R gives the column of row names no cell in the header. */
static bool has_row_names(const VolSheet *sheet, guint row, int columns) {
  return row > 0 && columns > 2 && vol_sheet_get_row(sheet, row - 1)->length == columns - 1 &&
         count_numbers(sheet, row - 1, false) == 0 && !is_number(sheet, row, 0) &&
         count_numbers(sheet, row, true) == columns - 1;
}

/* The header is the first row of full width. What is narrower above it is a title, and a table that
 * starts with numbers alone has no header. */
static bool find_body(const VolSheet *sheet, Body *body, VolJob *job, GError **error) {
  int width = vol_sheet_measure_width(sheet);
  guint top = 0;
  int short_line = 0;

  if (sheet->rows->len == 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The table has no rows"));
  while (vol_sheet_get_row(sheet, top)->extent < width)
    top++;

  int numbers = count_numbers(sheet, top, false);
  int columns = vol_sheet_get_row(sheet, top)->extent;
  bool has_header = numbers == 0 || count_numbers(sheet, top, true) < columns;

  if (has_row_names(sheet, top, columns))
    *body = (Body){sheet, (int)top - 1, top, columns, .unnamed = 1};
  else if (top > 0 && numbers > 0)
    return fail_width(sheet, top, top - 1, error);
  else
    *body = (Body){sheet, has_header ? (int)top : -1, top + has_header, columns};
  if (has_header && holds_units(sheet, body->first))
    vol_job_warn(job, _("Line %d has no numbers; it is taken to give units, and left out"),
                 vol_sheet_get_row(sheet, body->first++)->line);

  for (guint row = body->first; row < sheet->rows->len; row++) {
    if (vol_sheet_get_row(sheet, row)->extent > columns)
      return fail_width(sheet, row, top, error);
    if (!short_line && vol_sheet_get_row(sheet, row)->length < columns)
      short_line = vol_sheet_get_row(sheet, row)->line;
  }
  if (!vol_sheet_check_cells((int64_t)sheet->rows->len * columns, error))
    return false;
  if (short_line)
    vol_job_warn(job, _("Line %d has fewer than %d cells; the rest count as missing"), short_line,
                 columns);
  return true;
}

static bool parse_whole(const char *cell, int64_t *value) {
  return g_ascii_string_to_signed(cell, 10, INT64_MIN, INT64_MAX, value, NULL);
}

/* Such as "007": a name, which would lose its zeros as a number. */
static bool is_code(const char *cell) {
  return cell[0] == '0' && cell[1] != '\0' && cell[strspn(cell, G_CSET_DIGITS)] == '\0';
}

static Column survey_column(const Body *body, int index) {
  Column column = {EITHER, true, -1};

  for (guint row = body->first; column.marks && row < body->sheet->rows->len; row++) {
    const char *cell = vol_sheet_get_cell(body->sheet, row, index);
    bool is_doubtful = false;

    column.is_whole = column.is_whole && parse_whole(cell, &(int64_t){0});
    if (!is_missing(cell))
      column.marks &= is_code(cell) ? NEITHER : find_marks(cell, &is_doubtful);
    if (is_doubtful && column.doubtful < 0)
      column.doubtful = (int)row;
  }
  return column;
}

/* "1,234" takes the mark that other columns show. Failing that, only a file with semicolons gives
 * cause to doubt "1.234". */
static bool settle_mark(const Body *body, int index, Column *column, Marks shown, GError **error) {
  if (column->marks != EITHER || column->doubtful < 0)
    return true;

  const char *cell = vol_sheet_get_cell(body->sheet, column->doubtful, index);

  if (shown == POINT || shown == COMMA)
    column->marks = shown;
  else if (strchr(cell, ',') || body->sheet->separator == ';')
    return vol_fail(error, VOL_ERROR_AMBIGUOUS,
                    _("'%s' on line %d may hold a decimal mark or a thousands separator. Give "
                      "--table-decimal point or --table-decimal comma"),
                    cell, vol_sheet_get_row(body->sheet, column->doubtful)->line);
  return true;
}

static void warn_of_stray_text(const Body *body, int index, VolJob *job) {
  const VolSheet *sheet = body->sheet;
  int64_t lead = 0; /* of numbers over texts */
  int stray = -1;

  for (guint row = body->first; row < sheet->rows->len; row++) {
    if (is_number(sheet, row, index)) {
      lead++;
    } else if (!is_missing(vol_sheet_get_cell(sheet, row, index))) {
      lead--;
      stray = stray < 0 ? (int)row : stray;
    }
  }
  if (lead > 0 && stray >= 0)
    vol_job_warn(job, _("'%s' on line %d is not a number, so column %d is read as text"),
                 vol_sheet_get_cell(sheet, stray, index), vol_sheet_get_row(sheet, stray)->line,
                 index + 1);
}

static char *dup_text(const char *cell) {
  return g_strdup(cell + (*cell == '\'' && vol_cell_is_formula(cell)));
}

static void add_column(VolTable *table, const Body *body, int index, const Column *column) {
  const char *title = body->header < 0 || index < body->unnamed
                        ? ""
                        : vol_sheet_get_cell(body->sheet, body->header, index - body->unnamed);
  g_autofree char *name = *title ? dup_text(title) : g_strdup_printf("column%d", index + 1);
  char **texts = column->marks ? NULL : vol_table_add_texts(table, name);
  int64_t *ints = !texts && column->is_whole ? vol_table_add_ints(table, name) : NULL;
  double *reals = !texts && !ints ? vol_table_add_reals(table, name) : NULL;

  for (int64_t row = 0; row < vol_table_count_rows(table); row++) {
    const char *cell = vol_sheet_get_cell(body->sheet, body->first + row, index);

    if (texts)
      texts[row] = *cell && g_ascii_strcasecmp(cell, "n/a") != 0 ? dup_text(cell) : NULL;
    else if (ints)
      parse_whole(cell, &ints[row]);
    else if (!vol_text_parse_number(cell, column->marks & POINT ? '.' : ',', &reals[row]))
      reals[row] = NAN;
  }
}

/* A small table is read whatever the budget. */
static bool check_room(const Body *body, const Column *columns, VolJob *job, GError **error) {
  enum { NUMBER_BYTES = 8, TEXT_BYTES = 40, SMALL = 64 << 20 };
  uint64_t bytes = 0;

  for (int i = 0; i < body->columns; i++)
    bytes += (uint64_t)body->sheet->rows->len * (columns[i].marks ? NUMBER_BYTES : TEXT_BYTES);
  return bytes <= SMALL || vol_memory_require(job, bytes, error);
}

VolTable *vol_sheet_make_table(const VolSheet *sheet, char mark, VolJob *job, GError **error) {
  Marks shown = NEITHER;
  Body body = {0};

  if (!find_body(sheet, &body, job, error))
    return NULL;

  g_autoptr(VolTable) table = vol_table_new(sheet->rows->len - body.first);
  g_autofree Column *columns = g_new(Column, body.columns);

  for (int i = 0; i < body.columns; i++) {
    if (!vol_job_check(job, error))
      return NULL;
    columns[i] = survey_column(&body, i);
    shown |= columns[i].marks == EITHER ? NEITHER : columns[i].marks;
  }
  if (mark)
    shown = mark == '.' ? POINT : COMMA;
  if (!check_room(&body, columns, job, error))
    return NULL;

  for (int i = 0; i < body.columns; i++) {
    if (!vol_job_check(job, error) || !settle_mark(&body, i, &columns[i], shown, error))
      return NULL;
    if (columns[i].marks == NEITHER)
      warn_of_stray_text(&body, i, job);
    add_column(table, &body, i, &columns[i]);
  }
  return g_steal_pointer(&table);
}
