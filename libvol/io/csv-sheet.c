/* Cuts text into rows and cells, through libcsv. */
#include "core/base.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/text-file.h"

#include <csv.h>

enum {
  TRIAL_ROWS = 200,
  TRIAL_BYTES = 1 << 20,
  MOST_COLUMNS = 1 << 16,
  MOST_LINES = 5000000,
  LONGEST_LINE = 4 << 20
};

typedef struct {
  VolSheet *sheet;
  VolSheetRow row;
  bool is_open; /* a quoted cell runs on past the end of the line */
} Cutter;

static void take_cell(void *text, size_t length, void *data) {
  Cutter *cutter = data;
  VolSheet *sheet = cutter->sheet;

  if (++cutter->row.length > MOST_COLUMNS)
    return;
  g_ptr_array_add(sheet->cells,
                  length ? g_string_chunk_insert_len(sheet->texts, text, (gssize)length) : "");
  if (length > 0)
    cutter->row.extent = cutter->row.length;
}

static void take_row(int terminator, void *data) {
  Cutter *cutter = data;

  if (cutter->row.extent > 0)
    g_array_append_val(cutter->sheet->rows, cutter->row);
  else
    g_ptr_array_set_size(cutter->sheet->cells, (int)cutter->row.first);
  cutter->is_open = false;
}

/* "# " starts a comment, while "#" alone may name a column; "sep=;" is a hint for Excel. */
static bool is_comment(const char *line) {
  return g_str_has_prefix(line, "# ") || g_str_has_prefix(line, "sep=");
}

static bool cut(VolSheet *sheet, const char *text, char separator, guint most_rows,
                GError **error) {
  Cutter cutter = {sheet};
  struct csv_parser parser;
  bool ok = true;

  *sheet = (VolSheet){separator, g_array_new(false, false, sizeof(VolSheetRow)), g_ptr_array_new(),
                      g_string_chunk_new(1 << 16)};
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, separator);

  for (int line = 1; ok && *text && sheet->rows->len < most_rows; line++) {
    size_t length = strcspn(text, "\n");

    if (!cutter.is_open)
      cutter.row = (VolSheetRow){line, sheet->cells->len};
    if (cutter.is_open || !is_comment(text)) {
      cutter.is_open = true;
      ok = csv_parse(&parser, text, length, take_cell, take_row, &cutter) == length &&
           csv_parse(&parser, "\n", 1, take_cell, take_row, &cutter) == 1 &&
           cutter.row.length <= MOST_COLUMNS;
    }
    text += length + (text[length] != '\0');
  }
  csv_free(&parser);

  if (!ok)
    return vol_fail(error, VOL_ERROR_FORMAT, _("Line %d is too long: the limit is %d columns"),
                    cutter.row.line, MOST_COLUMNS);
  if (cutter.is_open)
    return vol_fail(error, VOL_ERROR_FORMAT, _("A quotation mark on line %d is never closed"),
                    cutter.row.line);
  return true;
}

/* The commonest length or extent, the larger of two that tie, and how many rows have it. */
static int find_commonest(const VolSheet *sheet, bool by_extent, int *votes) {
  g_autofree int *counts = g_new0(int, MOST_COLUMNS + 1);
  int best = 0;

  for (guint i = 0; i < MIN(sheet->rows->len, TRIAL_ROWS); i++) {
    const VolSheetRow *row = vol_sheet_get_row(sheet, i);
    int width = MIN(by_extent ? row->extent : row->length, MOST_COLUMNS);

    if (++counts[width] + (width > best) > counts[best])
      best = width;
  }
  *votes = counts[best];
  return best;
}

int vol_sheet_measure_width(const VolSheet *sheet) {
  return find_commonest(sheet, true, &(int){0});
}

/* The first lines alone, so that a quote that is never closed costs no more than they do. */
static char *dup_start(const char *text) {
  size_t length = strnlen(text, TRIAL_BYTES);

  return g_strndup(text, length + strcspn(text + length, "\n"));
}

/* The one that cuts most rows alike, or 0. Commas come late, since they may be decimal marks. */
static char find_separator(const char *text) {
  g_autofree char *start = dup_start(text);
  char best = '\0';
  int most_votes = 0;

  for (const char *separator = "\t;,|"; *separator; separator++) {
    g_auto(VolSheet) trial = {0};
    int votes;

    cut(&trial, start, *separator, TRIAL_ROWS, NULL);
    if (find_commonest(&trial, false, &votes) > 1 && votes > most_votes) {
      most_votes = votes;
      best = *separator;
    }
  }

  /* R puts names in quotes, with one space between cells. */
  return !best && *text == '"' && strstr(start, "\" \"") ? ' ' : best;
}

/* As FSL and SPM write: a cell starts with two numbers, perhaps after a name, yet is not one such
 * as "1 234". */
static bool is_spaced(const char *cell) {
  return strchr(cell, ' ') &&
         g_regex_match_simple("^(\\S+ +)?([-+]?[.,]?\\d[-+.,\\deE]*( +|$)){2}", cell, 0, 0) &&
         !vol_text_parse_number(cell, '.', &(double){0}) &&
         !vol_text_parse_number(cell, ',', &(double){0});
}

/* Beside tabs, spaces part cells only in a file that has no words. */
static bool needs_spaces(const VolSheet *sheet, const char *text, char found) {
  if (sheet->rows->len == 0 || (found && text[strspn(text, G_CSET_DIGITS "+-.eE \t\n")] != '\0'))
    return false;

  guint last = sheet->rows->len - 1;

  for (int column = 0; column < vol_sheet_get_row(sheet, last)->length; column++)
    if (is_spaced(vol_sheet_get_cell(sheet, last, column)))
      return true;
  return false;
}

static char *turn_spaces_to_tabs(const char *text) {
  GString *result = g_string_new(NULL);

  for (const char *next = text; *next; next++) {
    bool starts_line = next == text || next[-1] == '\n';

    if (starts_line && is_comment(next))
      next += strcspn(next, "\n") - 1;
    else if (*next != ' ' && *next != '\t')
      g_string_append_c(result, *next);
    else if (!starts_line && !g_ascii_isspace(next[-1]))
      g_string_append_c(result, '\t');
  }
  return g_string_free(result, false);
}

static bool check_lines(const char *text, GError **error) {
  for (int line = 1; *text; line++) {
    const char *end = strchrnul(text, '\n');

    if (line > MOST_LINES)
      return vol_fail(error, VOL_ERROR_FORMAT, _("The table is too long: the limit is %d lines"),
                      MOST_LINES);
    if (end - text > LONGEST_LINE)
      return vol_fail(error, VOL_ERROR_FORMAT, _("Line %d is too long: the limit is %s"), line,
                      vol_format_bytes(LONGEST_LINE).text);
    text = end + (*end != '\0');
  }
  return true;
}

bool vol_sheet_check_cells(int64_t count, GError **error) {
  enum { MOST_CELLS = 20000000 };

  return count <= MOST_CELLS ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The table is too large: the limit is %d cells"),
                  MOST_CELLS);
}

/* The cells are counted before any memory is spent on them. */
static bool cut_all(VolSheet *sheet, const char *text, char separator, GError **error) {
  size_t length = strlen(text);
  int64_t cells = 0;

  for (size_t i = 0; i < length; i++)
    cells += (text[i] == separator) | (text[i] == '\n');
  return vol_sheet_check_cells(cells, error) && cut(sheet, text, separator, G_MAXUINT, error);
}

bool vol_sheet_parse(VolSheet *sheet, const char *text, char separator, GError **error) {
  if (!check_lines(text, error))
    return false;

  char found = separator ?: find_separator(text);

  if (!cut_all(sheet, text, found ?: ',', error))
    return false;
  if (separator || !needs_spaces(sheet, text, found))
    return true;

  vol_sheet_clear(sheet);

  g_autofree char *tabbed = turn_spaces_to_tabs(text);

  return cut_all(sheet, tabbed, '\t', error);
}

void vol_sheet_clear(VolSheet *sheet) {
  g_clear_pointer(&sheet->rows, g_array_unref);
  g_clear_pointer(&sheet->cells, g_ptr_array_unref);
  g_clear_pointer(&sheet->texts, g_string_chunk_free);
}

const char *vol_sheet_get_cell(const VolSheet *sheet, guint row, int column) {
  const VolSheetRow *found = vol_sheet_get_row(sheet, row);

  return column < found->length ? sheet->cells->pdata[found->first + column] : "";
}
