#include "batch/roster.h"

#include "batch/parts.h"
#include "io/text-file.h"
#include "model/table.h"
#include "op/call.h"
#include "recipe/variables.h"

enum { LARGEST_FILE = 1 << 26 };

void vol_roster_clear(VolRoster *roster) {
  vol_sheet_clear(&roster->sheet);
  vol_unref(roster->table);
  g_free(roster->folder);
}

char *vol_roster_dup_cell(const VolRoster *roster, int64_t row, int column) {
  return vol_table_dup_text(roster->table, row, column);
}

/* As it was typed, even if it looks like a number: 1.10 is not the subject 1.1. */
static char *dup_word(const VolRoster *roster, int64_t row, int column) {
  if (vol_table_get_type(roster->table, column) == VOL_COLUMN_TEXT)
    return vol_roster_dup_cell(roster, row, column);

  int64_t above = roster->sheet.rows->len - vol_table_count_rows(roster->table);
  const char *cell = vol_sheet_get_cell(&roster->sheet, above + row, column);

  return *cell ? g_strdup(cell) : NULL;
}

char *vol_roster_dup_path(const VolRoster *roster, int64_t row, int column) {
  g_autofree char *cell = dup_word(roster, row, column);

  if (!cell || g_path_is_absolute(cell) || g_str_equal(roster->folder, "."))
    return g_steal_pointer(&cell);
  return g_build_filename(roster->folder, cell, NULL);
}

char *vol_roster_dup_name(const VolRoster *roster, int64_t row) {
  char *name = roster->name_column >= 0 ? dup_word(roster, row, roster->name_column) : NULL;
  g_autofree char *path =
    roster->file_column >= 0 ? dup_word(roster, row, roster->file_column) : NULL;

  return name ?: path ? vol_dup_stem(path) : g_strdup_printf("row-%" PRId64, row + 1);
}

VolTable *vol_roster_dup_columns(const VolRoster *roster) {
  g_autoptr(GVariant) all = g_variant_ref_sink(vol_table_to_variant(roster->table));
  GVariantBuilder kept = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);

  for (int column = 0; column < vol_table_count_columns(roster->table); column++) {
    g_autoptr(GVariant) cells = g_variant_get_child_value(all, column);

    if (column != roster->name_column)
      g_variant_builder_add_value(&kept, cells);
  }

  g_autoptr(GVariant) columns = g_variant_ref_sink(g_variant_builder_end(&kept));

  return vol_table_from_variant(columns);
}

static int find_column(const VolTable *table, const char *const *names) {
  for (const char *const *name = names; *name; name++)
    if (vol_table_find_column(table, *name) >= 0)
      return vol_table_find_column(table, *name);
  return -1;
}

static bool check_header(const VolRoster *roster, GError **error) {
  const VolTable *table = roster->table;
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

  for (int column = 0; column < vol_table_count_columns(table); column++)
    if (!g_hash_table_add(seen, g_ascii_strdown(vol_table_get_name(table, column), -1)))
      return vol_fail(error, VOL_ERROR_FORMAT, _("Two columns are called %s"),
                      vol_table_get_name(table, column));
  return true;
}

static bool find_files(VolRoster *roster, const VolRecipe *recipe, const VolArguments *patterns,
                       GError **error) {
  const VolVariable *first = vol_recipe_get_first_input(recipe);
  const char *name = first ? first->name : "input";
  bool is_given = patterns->files->len > 0 || (first && vol_pairs_find(patterns->options, name));

  roster->file_column =
    is_given ? -1 : find_column(roster->table, VOL_ARGS(name, "input", "file", "path"));
  if (roster->file_column >= 0 || is_given ||
      (first ? !!first->fallback : !vol_step_lacks_file(vol_recipe_get_step(recipe, 0))))
    return true;
  return vol_fail(error, VOL_ERROR_USAGE,
                  _("The table has no column '%s'. Call the column of files so, or give a pattern "
                    "such as 'scans/{subject}.nii.gz' after the recipe"),
                  name);
}

static bool parse(VolRoster *roster, const char *path, const GPtrArray *options, VolJob *job,
                  GError **error) {
  const char *decimal = vol_pairs_find(options, "table-decimal");
  char mark = !decimal ? '\0' : g_str_equal(decimal, "comma") ? ',' : '.';
  g_autofree char *text = vol_text_file_load(path, LARGEST_FILE, job, error);

  if (!text || !vol_sheet_parse(&roster->sheet, text, 0, error))
    return false;
  roster->sheet.names_rows = true;
  roster->table = vol_sheet_make_table(&roster->sheet, mark, job, error);
  return roster->table != NULL;
}

bool vol_roster_load(VolRoster *roster, const char *path, const VolRecipe *recipe,
                     const VolArguments *patterns, VolJob *job, GError **error) {
  roster->folder = g_path_get_dirname(path);
  if (!parse(roster, path, patterns->options, job, error) || !check_header(roster, error) ||
      !find_files(roster, recipe, patterns, error)) {
    g_prefix_error(error, "%s: ", path);
    return false;
  }
  roster->name_column =
    find_column(roster->table, VOL_ARGS("subject", "participant_id", "subject_id", "id", "name"));
  return true;
}
