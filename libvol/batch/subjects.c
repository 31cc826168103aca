/* Files, globs or the rows of a table become subjects, each with its own words for the recipe. */
#include "batch/parts.h"
#include "batch/roster.h"
#include "core/text.h"
#include "io/history.h"
#include "recipe/variables.h"

#include <glob.h>

enum { MOST_SUBJECTS = 1000000 };

typedef struct {
  const VolRecipe *recipe;
  const VolArguments *patterns;
  VolSubject *subject;
  GHashTable *names;
} Filler;

static void set_subject(GHashTable *names, const char *name) {
  g_autofree char *flat = g_strdelimit(g_strdup(name), "/", '_');

  vol_names_set(names, "subject", flat);
}

/* With a table, the subject's own cell goes before a value that is given for all. */
static bool fill_variable(Filler *filler, const VolVariable *variable, GError **error) {
  GPtrArray *options = filler->subject->arguments.options;
  const char *pattern = vol_pairs_find(filler->patterns->options, variable->name);
  const char *own = vol_pairs_find(options, variable->name);
  g_autofree char *value = own       ? g_strdup(own)
                           : pattern ? vol_names_fill(filler->names, pattern, true, error)
                                     : NULL;

  if (!value && !pattern && variable->fallback &&
      variable != vol_recipe_get_first_input(filler->recipe))
    value = vol_names_fill(filler->names, variable->fallback, true, NULL);
  if (value && !own && pattern)
    vol_pairs_add(options, variable->name, value);
  if (value && variable == vol_recipe_get_first_input(filler->recipe))
    vol_names_set_file(filler->names, value);
  if (value)
    vol_names_set(filler->names, variable->name, value);
  return value || !pattern;
}

static bool fill_options(Filler *filler, GError **error) {
  for (guint i = 0; i < filler->recipe->variables->len; i++)
    if (!fill_variable(filler, filler->recipe->variables->pdata[i], error))
      return false;

  for (const char *const *pair = vol_strings(filler->patterns->options); *pair; pair += 2) {
    if (vol_recipe_find_variable(filler->recipe, pair[0]))
      continue;

    g_autofree char *value = vol_names_fill(filler->names, pair[1], true, error);

    if (!value)
      return false;
    vol_pairs_add(filler->subject->arguments.options, pair[0], value);
  }
  return true;
}

/* A name that starts with a minus sign must not pass for an option when it is shown. */
static void add_file(Filler *filler, const char *path) {
  const VolVariable *first = vol_recipe_get_first_input(filler->recipe);
  GPtrArray *files = filler->subject->arguments.files;

  g_ptr_array_add(files, g_strconcat(*path == '-' ? "./" : "", path, NULL));
  if (files->len == 1)
    vol_names_set_file(filler->names, files->pdata[0]);
  if (files->len == 1 && first)
    vol_names_set(filler->names, first->name, files->pdata[0]);
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The order is that of the bytes, in any locale. */
static bool expand(const char *word, GPtrArray *paths, GError **error) {
  glob_t found = {0};

  if (!strpbrk(word, "*?[") || g_file_test(word, G_FILE_TEST_EXISTS)) {
    g_ptr_array_add(paths, g_strdup(word));
    return true;
  }

  bool ok = glob(word, GLOB_NOSORT, NULL, &found) == 0;

  if (ok)
    qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
  for (size_t i = 0; ok && i < found.gl_pathc; i++)
    g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
  globfree(&found);
  return ok || vol_fail(error, VOL_ERROR_FAILED, _("No file matches %s"), word);
}

/* Drops sidecars, and files that are named again. Returns whether the stems tell the rest apart. */
static bool sift(const GPtrArray *paths, GPtrArray *kept) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

  for (const char *const *path = vol_strings(paths); *path; path++)
    if (!vol_history_is_sidecar(*path) &&
        g_hash_table_add(seen, g_canonicalize_filename(*path, NULL))) {
      g_ptr_array_add(kept, (char *)*path);
      g_hash_table_add(stems, vol_dup_stem(*path));
    }
  return g_hash_table_size(stems) == kept->len;
}

/* The length of the folders that all the paths start with. */
static size_t measure_common_folder(const GPtrArray *paths) {
  const char *first = paths->len > 0 ? paths->pdata[0] : "";
  size_t length = strlen(first);

  for (guint i = 0; i < paths->len; i++)
    while (length > 0 && (first[length - 1] != '/' || strlen(paths->pdata[i]) <= length ||
                          strncmp(first, paths->pdata[i], length) != 0))
      length--;
  return length;
}

static bool check_count(int64_t count, GError **error) {
  return count <= MOST_SUBJECTS ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("There are too many subjects: the limit is %d. Split the batch"),
                  MOST_SUBJECTS);
}

static bool add_files(VolCohort *cohort, const VolRecipe *recipe, const VolArguments *patterns,
                      GError **error) {
  g_autoptr(GPtrArray) paths = vol_strings_new();
  g_autoptr(GPtrArray) kept = g_ptr_array_new();

  for (const char *const *word = vol_strings(patterns->files); *word; word++)
    if (!expand(*word, paths, error) || !check_count(paths->len, error))
      return false;

  bool has_own_stems = sift(paths, kept);
  size_t common = measure_common_folder(kept);

  for (guint i = 0; i < kept->len; i++) {
    g_autofree char *stem = vol_dup_stem(kept->pdata[i]);
    g_autoptr(GHashTable) names = vol_names_new();
    g_autoptr(GError) flaw = NULL;
    const char *name = has_own_stems ? stem : (char *)kept->pdata[i] + common;
    Filler filler = {recipe, patterns, vol_cohort_add_subject(cohort, name), names};

    set_subject(names, name);
    add_file(&filler, kept->pdata[i]);
    if (!fill_options(&filler, &flaw))
      filler.subject->flaw = g_strdup(flaw->message);
  }
  return true;
}

static void take_cells(Filler *filler, const VolRoster *roster, int64_t row) {
  for (int column = 0; column < vol_table_count_columns(roster->table); column++) {
    const char *name = vol_table_get_name(roster->table, column);
    const VolVariable *variable = vol_recipe_find_variable(filler->recipe, name);
    bool is_path = column == roster->file_column || (variable && variable->role == VOL_ROLE_INPUT);
    g_autofree char *cell =
      is_path ? vol_roster_dup_path(roster, row, column) : vol_roster_dup_cell(roster, row, column);

    vol_names_set(filler->names, name, cell);
    if (cell && variable && column != roster->file_column)
      vol_pairs_add(filler->subject->arguments.options, variable->name, cell);
  }
}

static bool fill_row(Filler *filler, const VolRoster *roster, int64_t row, GError **error) {
  if (roster->file_column >= 0) {
    g_autofree char *path = vol_roster_dup_path(roster, row, roster->file_column);

    if (!path)
      return vol_fail(error, VOL_ERROR_USAGE, _("Its cell under %s is empty"),
                      vol_table_get_name(roster->table, roster->file_column));
    add_file(filler, path);
  }

  take_cells(filler, roster, row);
  set_subject(filler->names, filler->subject->name);
  for (const char *const *pattern = vol_strings(filler->patterns->files); *pattern; pattern++) {
    g_autofree char *path = vol_names_fill(filler->names, *pattern, true, error);

    if (!path)
      return false;
    add_file(filler, path);
  }
  return fill_options(filler, error);
}

static bool add_rows(VolCohort *cohort, const VolRecipe *recipe, const VolArguments *patterns,
                     VolJob *job, GError **error) {
  g_auto(VolRoster) roster = {0};

  if (!vol_roster_load(&roster, vol_call_get_text(cohort->options, "subjects"), recipe, patterns,
                       job, error) ||
      !check_count(vol_table_count_rows(roster.table), error))
    return false;

  for (int64_t row = 0; row < vol_table_count_rows(roster.table); row++) {
    g_autofree char *name = vol_roster_dup_name(&roster, row);
    g_autoptr(GHashTable) names = vol_names_new();
    g_autoptr(GError) flaw = NULL;
    Filler filler = {recipe, patterns, vol_cohort_add_subject(cohort, name), names};

    if (!fill_row(&filler, &roster, row, &flaw))
      filler.subject->flaw = g_strdup(flaw->message);
  }
  cohort->columns = vol_roster_dup_columns(&roster);
  return true;
}

/* A lone table lists the subjects, unless the recipe is one for tables. */
static bool names_roster(const VolRecipe *recipe, const GPtrArray *files) {
  const VolPort *port = vol_step_find_input(vol_recipe_get_step(recipe, 0), 0);
  const char *path = files->len == 1 ? files->pdata[0] : "";

  return (vol_has_extension(path, ".csv") || vol_has_extension(path, ".tsv")) &&
         !(port && port->kinds != VOL_KIND_ANY && (port->kinds & VOL_KIND_TABLE));
}

bool vol_cohort_find_subjects(VolCohort *cohort, const VolRecipe *recipe,
                              const VolArguments *arguments, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) none = vol_strings_new();
  VolArguments patterns = *arguments;

  if (!vol_call_has(cohort->options, "subjects") && names_roster(recipe, arguments->files)) {
    vol_call_set(cohort->options, "subjects", arguments->files->pdata[0], NULL);
    patterns.files = none;
  }
  if (vol_call_has(cohort->options, "subjects") ? !add_rows(cohort, recipe, &patterns, job, error)
                                                : !add_files(cohort, recipe, &patterns, error))
    return false;
  return cohort->subjects->len > 0 ||
         vol_fail(error, VOL_ERROR_USAGE,
                  _("There are no subjects. Give files, a glob, or --subjects with a table"));
}
