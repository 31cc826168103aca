/* Recipes as text and as files. */
#include "core/base.h"
#include "core/file.h"
#include "core/paths.h"
#include "io/text-file.h"
#include "recipe/variables.h"

#include <stdio.h>

enum { LONGEST_RECIPE = 1 << 24, LONGEST_LINE = 1 << 22 };

static bool check_version(char **words, GError **error) {
  guint64 version;

  if (!words[1] || words[2] ||
      !g_ascii_string_to_unsigned(words[1], 10, 1, G_MAXINT, &version, NULL))
    return vol_fail(error, VOL_ERROR_USAGE, _("version takes a whole number, as in `version 1`"));
  if (version > VOL_RECIPE_VERSION)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("This recipe is in version %d of the format, and this Volscope reads up to "
                      "version %d. Update Volscope to run it"),
                    (int)version, VOL_RECIPE_VERSION);
  return true;
}

/* A line may be a pasted command, with `vol` or `then` before it. */
static bool add_line(VolRecipe *recipe, const char *line, int number, GError **error) {
  g_autoptr(GError) problem = NULL;
  g_auto(GStrv) words = NULL;
  guint first = recipe->steps->len;

  if (*line == '\0' || *line == '#')
    return true;
  if (!g_shell_parse_argv(line, NULL, &words, &problem))
    return vol_fail(error, VOL_ERROR_USAGE, "%s", problem->message);
  if (g_str_equal(words[0], "version"))
    return check_version(words, error);
  if (vol_is_declaration(words[0]))
    return vol_recipe_declare(recipe, (const char *const *)words, error);

  bool has_lead = words[1] && (g_str_equal(words[0], "vol") || g_str_equal(words[0], "then"));
  bool ok = vol_recipe_add_words(recipe, (const char *const *)words + has_lead, NULL, error);

  for (guint i = first; i < recipe->steps->len; i++)
    vol_recipe_get_step(recipe, i)->line = number;
  return ok;
}

/* Appends the line at `*text` without the space around it, and moves on to the next. */
static bool take_line(const char **text, GString *step, GError **error) {
  size_t length = strcspn(*text, "\n");

  if (step->len + length > LONGEST_LINE)
    return vol_fail(error, VOL_ERROR_FORMAT, _("A line has at most %d MiB"), LONGEST_LINE >> 20);

  g_autofree char *line = g_strndup(*text, length);

  g_string_append(step, g_strstrip(line));
  *text = (*text)[length] ? *text + length + 1 : NULL;
  return true;
}

static bool goes_on(const GString *step) {
  return *step->str != '#' && step->len >= 2 && g_str_equal(step->str + step->len - 2, " \\");
}

bool vol_recipe_add_text(VolRecipe *recipe, const char *text, GError **error) {
  g_autoptr(GString) step = g_string_new(NULL);

  text += g_str_has_prefix(text, "\ufeff") ? strlen("\ufeff") : 0;
  for (int number = 1; text; number++) {
    bool ok = take_line(&text, step, error);

    if (ok && text && goes_on(step)) {
      g_string_truncate(step, step->len - 1);
      continue;
    }
    if (!ok || !add_line(recipe, step->str, number, error)) {
      g_prefix_error(error, _("line %d: "), number);
      return false;
    }
    g_string_truncate(step, 0);
  }
  return true;
}

static char *read_pipe(const char *path, GError **error) {
  FILE *pipe = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");

  if (!pipe) {
    vol_fail_errno(error, _("Cannot open"));
    return NULL;
  }

  g_autofree char *text = g_malloc0(LONGEST_RECIPE + 1);
  size_t length = fread(text, 1, LONGEST_RECIPE, pipe);
  bool is_sound = feof(pipe) && g_utf8_validate_len(text, length, NULL);

  if (pipe != stdin)
    (void)fclose(pipe);
  if (!is_sound)
    vol_fail(error, VOL_ERROR_FORMAT, _("A recipe is UTF-8 text of at most 16 MiB"));
  return is_sound ? g_strdup(text) : NULL;
}

/* A bare name that is no file here may be that of a recipe which comes with Volscope. */
static char *locate(const char *path) {
  g_autofree char *shipped = g_strconcat(vol_paths_get_data(), "/recipes/", path,
                                         g_str_has_suffix(path, ".vol") ? "" : ".vol", NULL);
  bool is_shipped = !strchr(path, '/') && !g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                    g_file_test(shipped, G_FILE_TEST_IS_REGULAR);

  return g_strdup(is_shipped ? shipped : path);
}

/* With its own job, since the recipe may be the sidecar of the output, which is then renewed. */
char *vol_recipe_load_text(const char *path, GError **error) {
  g_autoptr(VolJob) job = vol_job_new();
  g_autofree char *found = locate(path);
  bool is_pipe =
    g_str_equal(path, "-") || g_str_equal(path, "/dev/stdin") || g_str_has_prefix(path, "/dev/fd/");
  char *text =
    is_pipe ? read_pipe(path, error) : vol_text_file_load(found, LONGEST_RECIPE, job, error);

  if (!text)
    vol_file_blame(path, error);
  return text;
}

bool vol_recipe_add_file(VolRecipe *recipe, const char *path, GError **error) {
  g_autofree char *text = vol_recipe_load_text(path, error);
  bool ok = text && vol_recipe_add_text(recipe, text, error);

  if (text && !ok)
    vol_file_blame(path, error);
  return ok;
}
