#include "connect/grid.h"

#include "core/base.h"
#include "core/text.h"
#include "fmri/checks.h"
#include "io/text-file.h"

enum { NAMES_SHOWN = 6 };

/* Of the largest value: well above the rounding of float32. */
static const double ASYMMETRY = 1e-6;

void vol_grid_free(VolGrid *grid) {
  g_free(grid->values);
  g_strfreev(grid->rows);
  g_strfreev(grid->columns);
  g_free(grid);
}

char *vol_names_summarise(const GPtrArray *names) {
  g_autoptr(GString) list = g_string_new(NULL);

  for (guint i = 0; i < MIN(names->len, NAMES_SHOWN); i++)
    g_string_append_printf(list, "%s'%s'", i ? ", " : "", (char *)names->pdata[i]);
  if (names->len <= NAMES_SHOWN)
    return g_strdup(list->str);
  return g_strdup_printf(_("%s and %u more"), list->str, names->len - NAMES_SHOWN);
}

static bool parse_cell(const char *text, double *value) {
  return vol_text_parse_number(text, '.', value) || vol_text_parse_number(text, ',', value);
}

/* A file's reader takes a first line that starts with a name for a header, and calls a column that
 * has no name "column1" and so on. So a header may be a row of values, with gaps. */
static bool is_unnamed(const VolTable *table, int column) {
  g_autofree char *stand_in = g_strdup_printf("column%d", column + 1);

  return g_str_equal(vol_table_get_name(table, column), stand_in);
}

static bool has_values_in_header(const VolTable *table) {
  int numbers = 0;

  for (int column = 1; column < vol_table_count_columns(table); column++) {
    const char *name = vol_table_get_name(table, column);

    if (parse_cell(name, &(double){0}))
      numbers++;
    else if (!is_unnamed(table, column) && g_ascii_strcasecmp(name, "n/a") != 0 &&
             g_ascii_strcasecmp(name, "nan") != 0)
      return false;
  }
  return numbers > 0;
}

static char **dup_row_names(const VolTable *table, int skipped) {
  int rows = (int)vol_table_count_rows(table) + skipped;
  char **names = g_new0(char *, rows + 1);

  for (int row = 0; row < rows; row++)
    names[row] = row < skipped ? g_strdup(vol_table_get_name(table, 0))
                               : vol_table_dup_text(table, row - skipped, 0)
                                   ?: g_strdup(vol_format_int(row + 1).text);
  return names;
}

static char **dup_column_names(const VolTable *table, int first) {
  int columns = vol_table_count_columns(table);

  if (is_unnamed(table, columns - 1))
    return NULL;

  char **names = g_new0(char *, columns - first + 1);

  for (int column = first; column < columns; column++)
    names[column - first] = g_strdup(vol_table_get_name(table, column));
  return names;
}

/* As opposed to values, one of which is mistyped. Whole numbers may well be names. */
static bool starts_with_names(const VolTable *table) {
  if (vol_table_get_type(table, 0) != VOL_COLUMN_TEXT)
    return false;

  int64_t values = 0;

  for (int64_t row = 0; row < vol_table_count_rows(table); row++) {
    g_autofree char *cell = vol_table_dup_text(table, row, 0);
    double value;

    values += cell && parse_cell(cell, &value) && value != floor(value);
  }
  return 2 * values <= vol_table_count_rows(table);
}

VolGrid *vol_grid_read(const VolTable *table, GError **error) {
  int columns = vol_table_count_columns(table);
  int left = columns > 0 && starts_with_names(table);
  int top = left && has_values_in_header(table);
  int rows = (int)vol_table_count_rows(table) + top;

  if (rows == 0 || columns == left) {
    vol_fail(error, VOL_ERROR_FORMAT, _("The table has no numbers"));
    return NULL;
  }
  for (int column = left; column < columns; column++)
    if (vol_table_get_type(table, column) == VOL_COLUMN_TEXT) {
      vol_fail(error, VOL_ERROR_FORMAT,
               _("The column '%s' holds text. Mend or remove it; only a first column of names may"),
               vol_table_get_name(table, column));
      return NULL;
    }

  VolGrid grid = {vol_matrix_new(rows, columns - left), left ? dup_row_names(table, top) : NULL,
                  top ? NULL : dup_column_names(table, left)};

  for (int column = left; column < columns; column++) {
    double *first = &VOL_AT(grid.values, 0, column - left);

    if (top && !parse_cell(vol_table_get_name(table, column), first))
      *first = NAN;
    for (int row = top; row < rows; row++)
      VOL_AT(grid.values, row, column - left) = vol_table_get_real(table, row - top, column);
  }
  return g_memdup2(&grid, sizeof grid);
}

static void transpose(VolGrid *grid) {
  g_autoptr(VolMatrix) values = grid->values;

  *grid = (VolGrid){vol_matrix_transpose(values), grid->columns, grid->rows};
}

/* Makes the first row of numbers the names of the columns. */
static void take_header(VolGrid *grid) {
  VolMatrix *values = grid->values;

  g_strfreev(grid->columns);
  grid->columns = g_new0(char *, values->columns + 1);
  for (int column = 0; column < values->columns; column++)
    grid->columns[column] = g_strdup(vol_format_real(values->values[column]).text);

  values->rows--;
  memmove(values->values, values->values + values->columns,
          sizeof(double) * values->rows * values->columns);
  if (grid->rows) {
    g_free(grid->rows[0]);
    memmove(grid->rows, grid->rows + 1, (values->rows + 1) * sizeof *grid->rows);
  }
}

static void take_first_column(VolGrid *grid) {
  transpose(grid);
  take_header(grid);
  transpose(grid);
}

static bool are_whole(const double *values, int count, int stride) {
  for (int i = 0; i < count; i++)
    if (values[(size_t)i * stride] != floor(values[(size_t)i * stride]))
      return false;
  return true;
}

/* Whether they rise, and if `evenly`, by steps that differ by no more than rounding. */
static bool rise(const double *values, int count, int stride, bool evenly) {
  for (int i = 1; i < count; i++) {
    double step = values[(size_t)i * stride] - values[(size_t)(i - 1) * stride];

    if (!(step > 0) || (evenly && fabs(step - (values[stride] - values[0])) > 0.01 * step))
      return false;
  }
  return count > 1;
}

static bool are_labels(const double *values, int count, int stride) {
  return are_whole(values, count, stride) && rise(values, count, stride, false);
}

static char **count_names(int count) {
  char **names = g_new0(char *, count + 1);

  for (int i = 0; i < count; i++)
    names[i] = g_strdup(vol_format_int(i + 1).text);
  return names;
}

void vol_grid_complete_names(VolGrid *grid) {
  const VolMatrix *found = grid->values;

  if (!grid->columns && found->rows == found->columns + 1 &&
      are_labels(found->values, found->columns, 1))
    take_header(grid);
  else if (!grid->rows && found->columns == found->rows + 1 &&
           are_labels(found->values, found->rows, found->columns))
    take_first_column(grid);

  bool is_square = grid->values->rows == grid->values->columns;

  if (!grid->rows)
    grid->rows =
      is_square && grid->columns ? g_strdupv(grid->columns) : count_names(grid->values->rows);
  if (!grid->columns)
    grid->columns = is_square ? g_strdupv(grid->rows) : count_names(grid->values->columns);
}

static bool check_size(int regions, GError **error) {
  return (regions >= 2 && regions <= VOL_MOST_REGIONS) ||
         vol_fail(error, VOL_ERROR_FAILED, _("There must be from 2 to %d regions, not %d"),
                  VOL_MOST_REGIONS, regions);
}

/* The two sides may spell a name differently, but must not hold the same names in another order. */
static bool check_names(VolGrid *grid, GError **error) {
  bool rows_are_counted = true;

  for (int i = 0; grid->rows[i]; i++) {
    if (!g_str_equal(grid->rows[i], grid->columns[i]) &&
        g_strv_contains((const char *const *)grid->columns, grid->rows[i]) &&
        g_strv_contains((const char *const *)grid->rows, grid->columns[i]))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("Row %d is '%s', but column %d is '%s'. Put both in the same order"), i + 1,
                      grid->rows[i], i + 1, grid->columns[i]);
    rows_are_counted = rows_are_counted && parse_cell(grid->rows[i], &(double){0});
  }
  if (rows_are_counted) {
    g_strfreev(grid->rows);
    grid->rows = g_strdupv(grid->columns);
  }
  return true;
}

static bool is_blank_below(const VolMatrix *matrix) {
  for (int row = 0; row < matrix->rows; row++)
    for (int column = 0; column < row; column++)
      if (fabs(VOL_AT(matrix, row, column)) > 0)
        return false;
  return true;
}

static void mirror_triangle(VolGrid *grid, VolJob *job) {
  g_autoptr(VolMatrix) turned = vol_matrix_transpose(grid->values);
  bool is_upper = is_blank_below(grid->values);

  if (is_upper == is_blank_below(turned))
    return;

  vol_job_warn(job, _("The matrix is not symmetric: only one triangle is filled, and it is taken "
                      "for both"));
  for (int row = 0; row < turned->rows; row++)
    for (int column = 0; column < turned->rows; column++)
      if ((column < row) == is_upper)
        VOL_AT(grid->values, row, column) = VOL_AT(turned, row, column);
}

static bool check_symmetry(const VolGrid *grid, GError **error) {
  const VolMatrix *matrix = grid->values;
  double largest = 0;

  for (int i = 0; i < matrix->rows * matrix->rows; i++)
    largest = isfinite(matrix->values[i]) ? fmax(largest, fabs(matrix->values[i])) : largest;

  for (int row = 0; row < matrix->rows; row++)
    for (int column = row + 1; column < matrix->rows; column++) {
      double there = VOL_AT(matrix, row, column);
      double back = VOL_AT(matrix, column, row);

      if (isinf(there) || isinf(back))
        return vol_fail(error, VOL_ERROR_FAILED, _("The value for '%s' and '%s' is infinite"),
                        grid->rows[row], grid->rows[column]);
      if (!isnan(there) != !isnan(back) || fabs(there - back) > ASYMMETRY * largest)
        return vol_fail(error, VOL_ERROR_FAILED,
                        _("The matrix is not symmetric: '%s' to '%s' is %s, and the reverse is %s. "
                          "Edges have no direction, so average it with its transpose"),
                        grid->rows[row], grid->rows[column], vol_format_rounded(there).text,
                        vol_format_rounded(back).text);
    }
  return true;
}

static bool make_matrix(VolGrid *grid, VolJob *job, GError **error) {
  vol_grid_complete_names(grid);
  if (grid->values->rows != grid->values->columns)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The matrix must be square, but has %d rows and %d columns of numbers. To "
                      "make one from time series, run connectivity"),
                    grid->values->rows, grid->values->columns);
  if (!check_size(grid->values->rows, error) || !check_names(grid, error))
    return false;
  mirror_triangle(grid, job);
  return check_symmetry(grid, error);
}

VolGrid *vol_grid_read_matrix(const VolTable *table, VolJob *job, GError **error) {
  g_autoptr(VolGrid) grid = vol_grid_read(table, error);

  if (grid && make_matrix(grid, job, error))
    return g_steal_pointer(&grid);
  vol_blame_origin(table, error);
  return NULL;
}

/* Whole numbers that rise, above a row with fractions, are an atlas's labels. */
static bool starts_with_labels(const VolMatrix *values) {
  return values->rows > 1 && are_labels(values->values, values->columns, 1) &&
         !are_whole(values->values + values->columns, values->columns, 1);
}

static bool make_series(VolGrid *grid, bool in_rows, VolJob *job, GError **error) {
  if (!grid->columns && starts_with_labels(grid->values))
    take_header(grid);
  if (!in_rows && grid->rows && grid->values->columns > grid->values->rows) {
    vol_job_warn(job, _("The table is wide, and its rows have names: each is taken for a region"));
    in_rows = true;
  }
  if (in_rows)
    transpose(grid);

  if (grid->values->rows > 3 &&
      rise(grid->values->values, grid->values->rows, grid->values->columns, true)) {
    vol_job_warn(job, _("The first series rises in even steps: it is taken for a clock or an "
                        "index, and left out"));
    take_first_column(grid);
  }
  g_clear_pointer(&grid->rows, g_strfreev);
  if (!grid->columns)
    grid->columns = count_names(grid->values->columns);
  return check_size(grid->values->columns, error);
}

VolGrid *vol_grid_read_series(const VolTable *table, bool in_rows, VolJob *job, GError **error) {
  g_autoptr(VolGrid) grid = vol_grid_read(table, error);

  if (grid && make_series(grid, in_rows, job, error))
    return g_steal_pointer(&grid);
  vol_blame_origin(table, error);
  return NULL;
}

VolTable *vol_grid_dup_table(const VolGrid *grid) {
  VolTable *table = vol_table_new(grid->values->rows);
  char **names = grid->rows ? vol_table_add_texts(table, "region") : NULL;

  for (int row = 0; names && row < grid->values->rows; row++)
    names[row] = g_strdup(grid->rows[row]);
  for (int column = 0; column < grid->values->columns; column++) {
    double *cells = vol_table_add_reals(table, grid->columns[column]);

    for (int row = 0; row < grid->values->rows; row++)
      cells[row] = VOL_AT(grid->values, row, column);
  }
  return table;
}
