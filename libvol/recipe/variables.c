#include "recipe/variables.h"

#include "core/base.h"
#include "core/text.h"
#include "io/formats.h"
#include "op/registry.h"

#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

/* A default may repeat the name above it, and so double in length with each line. */
enum { MOST_VARIABLES = 1000, LONGEST_FILLED_WORD = 1 << 17, LONGEST_FILLED_RECIPE = 1 << 25 };

static const char *const keywords[] = {"input", "set", "output", NULL}; /* by role */

static bool is_name(const char *text) {
  return g_ascii_isalpha(*text) && text[strspn(text, NAME_LETTERS)] == '\0';
}

bool vol_is_declaration(const char *word) {
  return g_strv_contains(keywords, word);
}

void vol_variable_free(void *data) {
  VolVariable *variable = data;

  g_free(variable->name);
  g_free(variable->fallback);
  g_free(variable);
}

static bool check_name(const VolRecipe *recipe, const char *name, GError **error) {
  if (!is_name(name) || g_strv_contains((const char *[]){"o", "output", "frame", NULL}, name))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("'%s' cannot be a name. Use letters, digits, - and _, and not o, output or "
                      "frame"),
                    name);
  if (vol_recipe_find_variable(recipe, name))
    return vol_fail(error, VOL_ERROR_USAGE, _("%s is declared twice"), name);
  return true;
}

/* An equals sign may stand between the name and its default. */
bool vol_recipe_declare(VolRecipe *recipe, const char *const *words, GError **error) {
  const char *equals = words[1] ? strchr(words[1], '=') : NULL;
  const char *const *rest = words[1] ? words + 2 : words + 1;
  g_autofree char *name = words[1] ? g_strndup(words[1], strcspn(words[1], "=")) : NULL;
  VolRole role = 0;

  rest += !equals && g_strcmp0(*rest, "=") == 0;

  const char *fallback = equals ? equals + 1 : *rest ? *rest++ : NULL;

  if (!name || *rest)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("%s takes a name, and a default if there is one. Put quotes around a default "
                      "that has spaces"),
                    words[0]);
  if (recipe->variables->len == MOST_VARIABLES)
    return vol_fail(error, VOL_ERROR_USAGE, _("A recipe declares at most %d names"),
                    MOST_VARIABLES);
  if (!check_name(recipe, name, error))
    return false;

  while (!g_str_equal(keywords[role], words[0]))
    role++;

  VolVariable variable = {role, g_steal_pointer(&name), g_strdup(fallback)};

  g_ptr_array_add(recipe->variables, g_memdup2(&variable, sizeof variable));
  return true;
}

const VolVariable *vol_recipe_find_variable(const VolRecipe *recipe, const char *name) {
  for (guint i = 0; i < recipe->variables->len; i++)
    if (g_ascii_strcasecmp(((VolVariable *)recipe->variables->pdata[i])->name, name) == 0)
      return recipe->variables->pdata[i];
  return NULL;
}

const VolVariable *vol_recipe_get_first_input(const VolRecipe *recipe) {
  for (guint i = 0; i < recipe->variables->len; i++)
    if (((VolVariable *)recipe->variables->pdata[i])->role == VOL_ROLE_INPUT)
      return recipe->variables->pdata[i];
  return NULL;
}

GHashTable *vol_names_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void vol_names_set(GHashTable *names, const char *name, const char *value) {
  g_hash_table_replace(names, g_ascii_strdown(name, -1), g_strdup(value));
}

char *vol_dup_stem(const char *path) {
  g_autofree char *whole = g_canonicalize_filename(path, NULL);
  char *name = g_path_get_basename(whole);
  size_t extension = 0;

  for (int i = 0; vol_format_get(i); i++)
    extension = MAX(extension, vol_format_match_extension(vol_format_get(i), name));
  name[strlen(name) - extension] = '\0';
  return name;
}

void vol_names_set_file(GHashTable *names, const char *path) {
  g_autofree char *whole = g_canonicalize_filename(path, NULL);
  g_autofree char *name = g_path_get_basename(whole);
  g_autofree char *stem = vol_dup_stem(whole);
  g_autofree char *above = g_path_get_dirname(whole);
  g_autofree char *parent = g_path_get_basename(above);
  g_autofree char *folder = g_str_has_suffix(path, name) ? g_path_get_dirname(path) : NULL;

  vol_names_set(names, "input", path);
  vol_names_set(names, "name", name);
  vol_names_set(names, "stem", stem);
  vol_names_set(names, "dir", folder ?: above);
  vol_names_set(names, "parent", parent);
}

static bool fail_unknown(GHashTable *names, const char *name, GError **error) {
  g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(names, NULL);
  g_autofree char *problem = g_strdup_printf(_("Nothing is called {%s}"), name);
  VolSuggestion suggestion = {.typed = name};

  for (const char **one = known; *one; one++)
    vol_suggestion_offer(&suggestion, *one);
  return vol_suggestion_fail(&suggestion, problem, "", _("see `vol help run`"), error);
}

/* {frame} belongs to `split`. */
char *vol_names_fill(GHashTable *names, const char *pattern, bool is_strict, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);

  for (const char *at = pattern; *at; at++) {
    const char *end = *at == '{' ? strpbrk(at + 1, "{}") : NULL;
    g_autofree char *name = end && *end == '}' ? g_ascii_strdown(at + 1, end - at - 1) : NULL;
    bool is_known = name && g_hash_table_contains(names, name);
    const char *value = is_known ? g_hash_table_lookup(names, name) : NULL;

    if (value && text->len + strlen(value) > LONGEST_FILLED_WORD) {
      vol_fail(error, VOL_ERROR_USAGE, _("With {%s} put in, a word has more than %d KiB"), name,
               LONGEST_FILLED_WORD >> 10);
      return NULL;
    }
    if (value) {
      g_string_append(text, value);
      at = end;
    } else if (is_known) {
      vol_fail(error, VOL_ERROR_USAGE, _("{%s} has no value"), name);
      return NULL;
    } else if (name && is_strict && is_name(name) && !g_str_equal(name, "frame")) {
      fail_unknown(names, name, error);
      return NULL;
    } else {
      g_string_append_c(text, *at);
    }
  }
  return g_string_free(g_steal_pointer(&text), false);
}

/* An input that no option gives takes the next of `files`. */
static bool settle(const VolRecipe *recipe, const VolVariable *variable,
                   const VolArguments *arguments, char ***files, GHashTable *names,
                   GError **error) {
  const char *given = vol_pairs_find(arguments->options, variable->name);

  if (!given && variable->role == VOL_ROLE_INPUT && **files)
    given = *(*files)++;
  if (!given && !variable->fallback && variable->role != VOL_ROLE_OUTPUT)
    return vol_fail(error, VOL_ERROR_USAGE, _("The recipe needs --%s"), variable->name);

  g_autofree char *value = given || !variable->fallback
                             ? g_strdup(given)
                             : vol_names_fill(names, variable->fallback, true, error);

  if (value && variable == vol_recipe_get_first_input(recipe))
    vol_names_set_file(names, value);
  vol_names_set(names, variable->name, value);
  return value || !variable->fallback;
}

/* An output that was declared and not named is not written. */
static void drop_unnamed(GPtrArray *outputs, GHashTable *names) {
  for (guint i = outputs->len; i > 0; i -= 2) {
    const char *path = outputs->pdata[i - 1];
    g_autofree char *name = *path == '{' && g_str_has_suffix(path, "}")
                              ? g_ascii_strdown(path + 1, (gssize)strlen(path) - 2)
                              : NULL;

    if (name && g_hash_table_contains(names, name) && !g_hash_table_lookup(names, name))
      g_ptr_array_remove_range(outputs, i - 2, 2);
  }
}

/* A history declares nothing, and may name a file that has braces. */
static bool fill_step(const VolRecipe *recipe, VolStep *step, GHashTable *names, size_t *length,
                      GError **error) {
  GPtrArray *lists[] = {step->inputs,  step->params,       step->named_inputs,
                        step->outputs, step->file_options, step->result};

  drop_unnamed(step->outputs, names);
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    for (char **word = (char **)lists[i]->pdata; *word; word++) {
      char *filled = vol_names_fill(names, *word, recipe->variables->len > 0, error);

      if (!filled)
        return vol_step_blame(step, error);
      g_free(*word);
      *word = filled;
      *length += strlen(filled);
      if (*length > LONGEST_FILLED_RECIPE)
        return vol_fail(error, VOL_ERROR_USAGE,
                        _("With its values put in, the recipe has more than %d MiB"),
                        LONGEST_FILLED_RECIPE >> 20);
    }
  return true;
}

static bool settle_all(const VolRecipe *recipe, const VolArguments *arguments, GHashTable *names,
                       GError **error) {
  char **files = (char **)arguments->files->pdata;
  bool declares_inputs = vol_recipe_get_first_input(recipe);

  if (*files && !declares_inputs)
    vol_names_set_file(names, *files);
  for (guint i = 0; i < recipe->variables->len; i++)
    if (!settle(recipe, recipe->variables->pdata[i], arguments, &files, names, error))
      return false;

  return !*files || !declares_inputs ||
         vol_fail(error, VOL_ERROR_USAGE,
                  _("The recipe has no input left for %s. If it declares one input, it must "
                    "declare them all"),
                  *files);
}

GPtrArray *vol_recipe_fill(VolRecipe *recipe, const VolArguments *arguments, GError **error) {
  const VolVariable *first = vol_recipe_get_first_input(recipe);
  g_autoptr(GHashTable) names = vol_names_new();
  size_t length = 0;

  if (!settle_all(recipe, arguments, names, error))
    return NULL;
  for (guint i = 0; i < recipe->steps->len; i++)
    if (!fill_step(recipe, vol_recipe_get_step(recipe, i), names, &length, error))
      return NULL;
  if (!first)
    return g_ptr_array_ref(arguments->files);

  g_autofree char *key = g_ascii_strdown(first->name, -1);
  GPtrArray *files = vol_strings_new();

  if (vol_step_lacks_file(vol_recipe_get_step(recipe, 0)))
    g_ptr_array_add(files, g_strdup(g_hash_table_lookup(names, key)));
  return files;
}
