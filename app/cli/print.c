/* Results on stdout. */
#include "cli.h"
#include "core/text.h"
#include "io/json.h"

#include <stdio.h>

enum { LINE_WIDTH = 100 };

static int width_of(const char *text) {
  return (int)g_utf8_strlen(text, -1);
}

char *cli_make_printable(char *text) {
  for (char *c = text; *c; c++)
    if (g_ascii_iscntrl(*c) && *c != '\n')
      *c = ' ';
  return text;
}

void cli_print_wrapped(const char *text, int column) {
  g_auto(GStrv) words = g_strsplit(text, " ", -1);
  int at = column;

  for (char **word = words; *word; word++) {
    if (at > column && at + 1 + width_of(*word) > LINE_WIDTH) {
      printf("\n%*s", column, "");
      at = column;
    }
    printf("%s%s", at > column ? " " : "", *word);
    at += (at > column) + width_of(*word);
  }
  putchar('\n');
}

static char *format_scalar(GVariant *value) {
  if (g_variant_is_of_type(value, G_VARIANT_TYPE_STRING))
    return cli_make_printable(g_variant_dup_string(value, NULL));
  if (g_variant_is_of_type(value, G_VARIANT_TYPE_DOUBLE))
    return g_strdup(vol_format_rounded(g_variant_get_double(value)).text);
  if (g_variant_is_of_type(value, G_VARIANT_TYPE_BOOLEAN))
    return g_strdup(g_variant_get_boolean(value) ? _("yes") : _("no"));
  return g_variant_print(value, false);
}

/* A list goes on one line; a list of lists takes a line for each, in columns. */
static char *format_value(GVariant *value, int item_width) {
  if (!g_variant_is_container(value))
    return format_scalar(value);

  GString *text = g_string_new(NULL);
  bool is_matrix = g_variant_is_of_type(value, G_VARIANT_TYPE("aa*"));

  for (size_t i = 0; i < g_variant_n_children(value); i++) {
    g_autoptr(GVariant) child = g_variant_get_child_value(value, i);
    g_autofree char *item = format_value(child, is_matrix ? 11 : 0);

    g_string_append_printf(text, "%s%*s", i == 0 ? "" : is_matrix ? "\n" : "  ", item_width, item);
  }
  return g_string_free(text, false);
}

static void print_field(const char *name, GVariant *value, int width) {
  if (g_str_equal(name, "notes") && g_variant_is_of_type(value, G_VARIANT_TYPE_STRING_ARRAY)) {
    g_auto(GStrv) notes = g_variant_dup_strv(value, NULL);

    for (char **note = notes; *note; note++) {
      printf("%-*s", width, "note");
      cli_print_wrapped(cli_make_printable(*note), width);
    }
    return;
  }

  g_autofree char *text = format_value(value, 0);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

  for (char **line = lines; *line; line++)
    printf("%-*s%s\n", width, line == lines ? name : "", *line);
}

static void print_record(const VolRecord *record) {
  g_autoptr(GVariant) fields = vol_record_dup_fields(record);
  GVariantIter iterator;
  const char *name;
  GVariant *value;
  int width = 0;

  g_variant_iter_init(&iterator, fields);
  while (g_variant_iter_loop(&iterator, "{&sv}", &name, &value))
    width = MAX(width, width_of(name) + 2);
  g_variant_iter_init(&iterator, fields);
  while (g_variant_iter_loop(&iterator, "{&sv}", &name, &value))
    print_field(name, value, width);
}

/* Row -1 is the heading. */
static char *format_cell(const VolTable *table, int64_t row, int column) {
  if (row < 0)
    return cli_make_printable(g_strdup(vol_table_get_name(table, column)));
  if (vol_table_get_type(table, column) == VOL_COLUMN_REAL)
    return g_strdup(vol_format_rounded(vol_table_get_real(table, row, column)).text);
  return cli_make_printable(vol_table_dup_text(table, row, column) ?: g_strdup(""));
}

static void print_table(const VolTable *table) {
  int columns = vol_table_count_columns(table);
  g_autofree int *widths = g_new0(int, columns);

  for (int64_t row = -1; row < vol_table_count_rows(table); row++)
    for (int column = 0; column < columns; column++) {
      g_autofree char *cell = format_cell(table, row, column);

      widths[column] = MAX(widths[column], width_of(cell));
    }

  for (int64_t row = -1; row < vol_table_count_rows(table); row++)
    for (int column = 0; column < columns; column++) {
      g_autofree char *cell = format_cell(table, row, column);
      int gap = widths[column] - width_of(cell);
      int before = vol_table_get_type(table, column) == VOL_COLUMN_TEXT ? 0 : gap;

      printf("%*s%s", before, "", cell);
      printf(column + 1 < columns ? "%*s" : "\n", gap - before + 2, "");
    }
}

void cli_print_json(GVariant *value) {
  g_autoptr(GVariant) owned = g_variant_ref_sink(value);
  g_autoptr(GString) json = g_string_new(NULL);

  vol_json_append(json, owned);
  puts(json->str);
}

void cli_print(void *data, bool as_json) {
  g_autoptr(GString) json = g_string_new(NULL);

  if (as_json) {
    vol_json_append_data(json, data);
    puts(json->str);
  } else if (vol_data_get_kind(data) == VOL_KIND_RECORD) {
    print_record(data);
  } else {
    print_table(data);
  }
}
