#include "fmri/design/design.h"

#include "core/base.h"
#include "core/text.h"

enum { MOST_COLUMNS = 4096, MOST_VALUES = 1 << 24 };

VolDesign *vol_design_new(int rows) {
  VolDesign design = {rows, g_ptr_array_new_with_free_func(g_free),
                      g_ptr_array_new_with_free_func(g_free)};

  return g_memdup2(&design, sizeof design);
}

void vol_design_free(VolDesign *design) {
  g_ptr_array_unref(design->names);
  g_ptr_array_unref(design->columns);
  g_free(design);
}

double *vol_design_add(VolDesign *design, const char *name) {
  double *column = g_new0(double, design->rows);

  g_ptr_array_add(design->names, g_strdup(name));
  g_ptr_array_add(design->columns, column);
  return column;
}

bool vol_design_has_room(const VolDesign *design, int64_t columns, GError **error) {
  int most = MIN(MOST_COLUMNS, MOST_VALUES / MAX(design->rows, 1));

  return design->columns->len + columns <= most ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The design is too large: with %d rows, the limit is %d columns. Use fewer "
                    "conditions or confounds, or filter with longer periods"),
                  design->rows, most);
}

static bool check_period(double period, double tr, const char *option, GError **error) {
  return period == 0 || period >= 2 * tr ||
         vol_fail(error, VOL_ERROR_USAGE,
                  _("--%s is a period in seconds, and %s is under twice the TR of %s s. For %s Hz, "
                    "give %s"),
                  option, vol_format_rounded(period).text, vol_format_rounded(tr).text,
                  vol_format_rounded(period).text, vol_format_rounded(1 / period).text);
}

bool vol_design_add_cosines(VolDesign *design, double tr, double cutoff, const char *option,
                            GError **error) {
  int rows = design->rows;
  int count = cutoff > 0 ? (int)fmin(2 * rows * tr / cutoff, rows - 1) : 0;

  if (!check_period(cutoff, tr, option, error) || !vol_design_has_room(design, count, error))
    return false;
  for (int order = 1; order <= count; order++) {
    g_autofree char *name = g_strdup_printf("drift_%d", order);
    double *column = vol_design_add(design, name);

    for (int row = 0; row < rows; row++)
      column[row] = sqrt(2.0 / rows) * cos(M_PI * order * (row + 0.5) / rows);
  }
  return true;
}

void vol_design_add_constant(VolDesign *design) {
  double *column = vol_design_add(design, "constant");

  for (int row = 0; row < design->rows; row++)
    column[row] = 1;
}

/* Words alone, as opposed to numbers with a slip among them. */
static bool is_remark(const VolTable *table, int column) {
  if (vol_table_get_type(table, column) != VOL_COLUMN_TEXT)
    return false;

  for (int64_t row = 0; row < vol_table_count_rows(table); row++) {
    g_autofree char *cell = vol_table_dup_text(table, row, column);

    if (cell && !g_unichar_isalpha(g_utf8_get_char(cell)))
      return false;
  }
  return true;
}

static bool add_table_column(VolDesign *design, const VolTable *table, int index, GError **error) {
  const char *name = vol_table_get_name(table, index);
  double *column = vol_design_add(design, name);

  if (vol_table_get_type(table, index) == VOL_COLUMN_TEXT)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The column '%s' must hold only numbers"), name);

  for (int row = isnan(vol_table_get_real(table, 0, index)) ? 1 : 0; row < design->rows; row++) {
    column[row] = vol_table_get_real(table, row, index);
    if (!isfinite(column[row]))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The column '%s' has no value in row %d. Fill it in, or leave the column "
                        "out"),
                      name, row + 1);
  }
  return true;
}

static bool choose_matches(const VolTable *table, const char *pattern, bool *is_chosen,
                           GError **error) {
  g_autofree char *folded = g_utf8_casefold(pattern, -1);
  VolSuggestion suggestion = {pattern};
  bool is_found = false;

  for (int column = 0; column < vol_table_count_columns(table); column++) {
    g_autofree char *name = g_utf8_casefold(vol_table_get_name(table, column), -1);

    vol_suggestion_offer(&suggestion, vol_table_get_name(table, column));
    if (g_pattern_match_simple(folded, name))
      is_found = is_chosen[column] = true;
  }

  g_autofree char *problem = g_strdup_printf(_("The table has no column '%s'"), pattern);

  return is_found || vol_suggestion_fail(&suggestion, problem, "",
                                         _("Part names with commas; * matches any letters"), error);
}

bool *vol_table_choose_columns(const VolTable *table, const char *patterns, GError **error) {
  g_auto(GStrv) list = g_strsplit(patterns ?: "*", ",", -1);
  g_autofree bool *is_chosen = g_new0(bool, vol_table_count_columns(table));

  for (char **pattern = list; *pattern; pattern++)
    if (!choose_matches(table, g_strstrip(*pattern), is_chosen, error))
      return NULL;
  return g_steal_pointer(&is_chosen);
}

bool vol_design_add_table(VolDesign *design, const VolTable *table, const char *patterns,
                          GError **error) {
  g_autofree bool *is_chosen = vol_table_choose_columns(table, patterns, error);
  guint before = design->columns->len;
  bool ok = is_chosen != NULL;

  if (ok && vol_table_count_rows(table) != design->rows)
    ok = vol_fail(error, VOL_ERROR_FAILED,
                  _("The table has %d rows, and the data have %d frames. It needs a row for each"),
                  (int)vol_table_count_rows(table), design->rows);
  for (int column = 0; ok && column < vol_table_count_columns(table); column++)
    if (is_chosen[column] && (patterns || !is_remark(table, column)))
      ok = vol_design_has_room(design, 1, error) && add_table_column(design, table, column, error);
  if (ok && design->columns->len == before)
    ok = vol_fail(error, VOL_ERROR_FORMAT, _("The table has no column of numbers"));
  return ok || vol_blame_origin(table, error);
}

VolMatrix *vol_design_dup_matrix(const VolDesign *design) {
  VolMatrix *matrix = vol_matrix_new(design->rows, (int)design->columns->len);

  for (int column = 0; column < matrix->columns; column++)
    for (int row = 0; row < matrix->rows; row++)
      VOL_AT(matrix, row, column) = ((double *)design->columns->pdata[column])[row];
  return matrix;
}

VolTable *vol_design_dup_table(const VolDesign *design) {
  VolTable *table = vol_table_new(design->rows);

  for (guint column = 0; column < design->columns->len; column++)
    memcpy(vol_table_add_reals(table, design->names->pdata[column]), design->columns->pdata[column],
           design->rows * sizeof(double));
  return table;
}

/* Names the earlier columns that make up the first dependent one. */
static bool fail_rank(const VolDesign *design, const VolMatrix *r, int dependent, GError **error) {
  g_autoptr(VolMatrix) shared = vol_matrix_new(dependent, 1);
  g_autoptr(GString) others = g_string_new(NULL);
  const char *name = design->names->pdata[dependent];
  double length = 0;

  for (int row = 0; row < dependent; row++) {
    shared->values[row] = VOL_AT(r, row, dependent);
    length = hypot(length, shared->values[row]);
  }
  if (length == 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The design is rank deficient: the column '%s' is all zero. Leave it out"),
                    name);

  g_autoptr(VolMatrix) weights = vol_matrix_solve_upper(r, shared);

  for (int row = 0; row < dependent; row++)
    if (fabs(weights->values[row]) * VOL_AT(r, row, row) > 1e-6 * length)
      g_string_append_printf(others, "%s'%s'", others->len ? ", " : "",
                             (char *)design->names->pdata[row]);
  return vol_fail(error, VOL_ERROR_FAILED,
                  _("The design is rank deficient: the column '%s' can be made from %s. Leave one "
                    "of them out"),
                  name, others->str);
}

VolMatrix *vol_design_factor(const VolDesign *design, VolMatrix **r, GError **error) {
  int columns = (int)design->columns->len;

  if (columns >= design->rows) {
    vol_fail(error, VOL_ERROR_FAILED,
             _("The design has %d columns and only %d rows, which leaves no degrees of freedom. It "
               "needs more data or fewer columns"),
             columns, design->rows);
    return NULL;
  }

  g_autoptr(VolMatrix) matrix = vol_design_dup_matrix(design);
  g_autoptr(VolMatrix) upper = NULL;
  g_autoptr(VolMatrix) basis = vol_matrix_qr(matrix, &upper);

  for (int column = 0; column < columns; column++)
    if (VOL_AT(upper, column, column) == 0) {
      fail_rank(design, upper, column, error);
      return NULL;
    }
  if (r)
    *r = g_steal_pointer(&upper);
  return g_steal_pointer(&basis);
}
