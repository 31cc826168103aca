/* The names that a recipe declares, and the {placeholders} that stand for them. A placeholder is
 * filled after its line has been cut into words, so a value stays one value whatever it holds. */
#pragma once

#include "recipe/recipe.h"

/* Of the format. A recipe that has no line `version N` is in the first. */
enum { VOL_RECIPE_VERSION = 1 };

typedef enum { VOL_ROLE_INPUT, VOL_ROLE_VALUE, VOL_ROLE_OUTPUT } VolRole;

typedef struct {
  VolRole role;
  char *name;
  char *fallback; /* may hold placeholders; or NULL */
} VolVariable;

/* Whether a line that starts with this word declares a name. */
bool vol_is_declaration(const char *word);
bool vol_recipe_declare(VolRecipe *recipe, const char *const *words, GError **error);
void vol_variable_free(void *data);

/* NULL if there is none. */
const VolVariable *vol_recipe_find_variable(const VolRecipe *recipe, const char *name);
const VolVariable *vol_recipe_get_first_input(const VolRecipe *recipe);

/* Gives the declared names their values, from `arguments` or else their defaults, and fills every
 * placeholder. Returns the files that are left for the first step. */
GPtrArray *vol_recipe_fill(VolRecipe *recipe, const VolArguments *arguments, GError **error);

/* Values by name, whatever its letter case. A value may be NULL. */
GHashTable *vol_names_new(void);
void vol_names_set(GHashTable *names, const char *name, const char *value);

/* A file's name without its folder, and without an extension that some format has. */
char *vol_dup_stem(const char *path);

/* Sets {input}, {name}, {stem}, {dir} and {parent}. */
void vol_names_set_file(GHashTable *names, const char *path);

/* A name that is not there is an error if `is_strict`, and is otherwise left as it stands. */
char *vol_names_fill(GHashTable *names, const char *pattern, bool is_strict, GError **error);
