#include "model/table.h"

#include "core/base.h"
#include "core/text.h"
#include "model/data.h"

typedef struct {
  char *name;
  VolColumnType type;
  void *cells;
} Column;

struct VolTable {
  VolData base;
  int64_t rows;
  GArray *columns;
};

static const Column *column_at(const VolTable *table, int column) {
  return &g_array_index(table->columns, Column, column);
}

static void finalize(void *data) {
  VolTable *table = data;

  for (int i = 0; i < vol_table_count_columns(table); i++) {
    const Column *column = column_at(table, i);

    for (int64_t row = 0; column->type == VOL_COLUMN_TEXT && row < table->rows; row++)
      g_free(((char **)column->cells)[row]);
    g_free(column->cells);
    g_free(column->name);
  }
  g_array_unref(table->columns);
}

VolTable *vol_table_new(int64_t rows) {
  VolTable *table = vol_data_new(VOL_KIND_TABLE, sizeof *table, finalize);

  table->rows = rows;
  table->columns = g_array_new(false, false, sizeof(Column));
  return table;
}

static void *add_column(VolTable *table, const char *name, VolColumnType type, size_t cell_size) {
  Column column = {g_strdup(name), type, g_malloc0_n(table->rows + 1, cell_size)};

  g_array_append_val(table->columns, column);
  return column.cells;
}

double *vol_table_add_reals(VolTable *table, const char *name) {
  return add_column(table, name, VOL_COLUMN_REAL, sizeof(double));
}

int64_t *vol_table_add_ints(VolTable *table, const char *name) {
  return add_column(table, name, VOL_COLUMN_INT, sizeof(int64_t));
}

char **vol_table_add_texts(VolTable *table, const char *name) {
  return add_column(table, name, VOL_COLUMN_TEXT, sizeof(char *));
}

int64_t vol_table_count_rows(const VolTable *table) {
  return table->rows;
}

int vol_table_count_columns(const VolTable *table) {
  return (int)table->columns->len;
}

int vol_table_find_column(const VolTable *table, const char *name) {
  for (int column = 0; column < vol_table_count_columns(table); column++)
    if (g_ascii_strcasecmp(vol_table_get_name(table, column), name) == 0)
      return column;
  return -1;
}

const char *vol_table_get_name(const VolTable *table, int column) {
  return column_at(table, column)->name;
}

VolColumnType vol_table_get_type(const VolTable *table, int column) {
  return column_at(table, column)->type;
}

double vol_table_get_real(const VolTable *table, int64_t row, int column) {
  const Column *found = column_at(table, column);

  if (found->type == VOL_COLUMN_INT)
    return (double)((int64_t *)found->cells)[row];
  return found->type == VOL_COLUMN_REAL ? ((double *)found->cells)[row] : NAN;
}

char *vol_table_dup_text(const VolTable *table, int64_t row, int column) {
  const Column *found = column_at(table, column);
  double value = vol_table_get_real(table, row, column);

  if (found->type == VOL_COLUMN_TEXT)
    return g_strdup(((char **)found->cells)[row]);
  if (found->type == VOL_COLUMN_INT)
    return g_strdup(vol_format_int(((int64_t *)found->cells)[row]).text);
  return isnan(value) ? NULL : g_strdup(vol_format_real(value).text);
}
