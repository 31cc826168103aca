/* Tables as text. A file is cut into a sheet of cells, and the sheet then becomes a table. */
#pragma once

#include <vol/format.h>
#include <vol/table.h>

/* The options for reading a table, or a cloud that is saved as one. */
#define VOL_TABLE_PARAMS                                                                           \
  {.name = "table-separator",                                                                      \
   .type = VOL_PARAM_CHOICE,                                                                       \
   .choices = "comma|semicolon|tab|bar",                                                           \
   .help = N_("What parts the cells of a table that is read; by default, found from the file")},   \
  {                                                                                                \
    .name = "table-decimal", .type = VOL_PARAM_CHOICE, .choices = "point|comma",                   \
    .help = N_("The decimal mark, for numbers such as 1,234 that read both ways")                  \
  }

typedef struct {
  int line;    /* in the file, from 1 */
  guint first; /* among the sheet's cells */
  int length;
  int extent; /* up to the last cell that is not empty */
} VolSheetRow;

/* Empty rows and comments are left out. */
typedef struct {
  char separator;
  GArray *rows;
  GPtrArray *cells;
  GStringChunk *texts;
  bool names_rows; /* set by the caller: a row that has a first cell is no row of units */
} VolSheet;

/* A `separator` of 0 is found from the text. */
bool vol_sheet_parse(VolSheet *sheet, const char *text, char separator, GError **error);
void vol_sheet_clear(VolSheet *sheet);

/* Fails if a table may not have so many. */
bool vol_sheet_check_cells(int64_t count, GError **error);

static inline const VolSheetRow *vol_sheet_get_row(const VolSheet *sheet, guint row) {
  return &g_array_index(sheet->rows, VolSheetRow, row);
}

/* "" past the end of the row. */
const char *vol_sheet_get_cell(const VolSheet *sheet, guint row, int column);

/* The extent that most rows have. */
int vol_sheet_measure_width(const VolSheet *sheet);

/* `mark` is the decimal mark, or 0 to find it from the numbers. */
VolTable *vol_sheet_make_table(const VolSheet *sheet, char mark, VolJob *job, GError **error);

/* One row, with a column for each figure. Lists stand in their cells as JSON. */
VolTable *vol_record_tabulate(const VolRecord *record);

/* Whether a spreadsheet would take the text, or what follows its apostrophes, for a formula. Such
 * text is written with one more apostrophe before it, and read with one fewer. */
bool vol_cell_is_formula(const char *text);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolSheet, vol_sheet_clear)
