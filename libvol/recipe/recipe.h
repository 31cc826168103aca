/* A recipe is a list of steps, each an operation with its arguments as words. It is the same thing
 * on the command line, where `then` parts the steps, and in a .vol file, where lines do. */
#pragma once

#include <vol/call.h>

/* The arrays hold strings; all but `inputs` hold names and values in turn. */
typedef struct {
  const VolOp *op;
  GPtrArray *inputs; /* files, by position; the step before gives the first input */
  GPtrArray *params;
  GPtrArray *named_inputs; /* port and file */
  GPtrArray *outputs;      /* port and file */
  GPtrArray *file_options; /* for the formats that read and write this step's files */
  GPtrArray *result;       /* "result" and the port that stands in for the first output; or empty */
  int line;                /* in the recipe's text; or 0 */
} VolStep;

typedef struct {
  GPtrArray *steps;
  GHashTable *held;     /* data in memory, by the names that stand for them among inputs; or NULL */
  bool shows_outputs;   /* those that are not saved are wanted too */
  GPtrArray *variables; /* see variables.h */

  /* Optional. Shown each call when it has run, while it still has its inputs. */
  void (*inspect)(const VolCall *call, void *data);
  void *inspect_data;
} VolRecipe;

/* Options that are the caller's own, and may stand anywhere among the words. */
typedef struct {
  const VolParam *params;
  GPtrArray *found; /* names and values in turn */
} VolExtraOptions;

/* What follows the recipe's name in `vol run`. */
typedef struct {
  GPtrArray *files;
  GPtrArray *options; /* names and values in turn */
} VolArguments;

/* These borrow their paths from the recipe. */
typedef struct {
  GPtrArray *inputs; /* that no earlier step writes */
  GPtrArray *outputs;
  GPtrArray *open_outputs; /* folders and patterns, where an operation names its own files */
} VolRecipeFiles;

/* Told after each load, operation and save. */
typedef void (*VolStepObserver)(const char *name, void *data);

static inline GPtrArray *vol_strings_new(void) {
  return g_ptr_array_new_null_terminated(2, g_free, true);
}

static inline const char *const *vol_strings(const GPtrArray *array) {
  return (const char *const *)array->pdata;
}

/* The last value under this name, or NULL. */
const char *vol_pairs_find(const GPtrArray *pairs, const char *name);
void vol_pairs_add(GPtrArray *pairs, const char *name, const char *value);

VolArguments vol_arguments_make(void);
void vol_arguments_clear(VolArguments *arguments);

/* Appends them as words for a shell. */
void vol_arguments_spell(const VolArguments *arguments, GString *line);

VolRecipe *vol_recipe_new(void);
void vol_recipe_free(VolRecipe *recipe);

static inline VolStep *vol_recipe_get_step(const VolRecipe *recipe, guint index) {
  return recipe->steps->pdata[index];
}

/* Each appends steps. `extra` may be NULL. */
bool vol_recipe_add_words(VolRecipe *recipe, const char *const *words, VolExtraOptions *extra,
                          GError **error);
bool vol_recipe_add_text(VolRecipe *recipe, const char *text, GError **error);
bool vol_recipe_add_file(VolRecipe *recipe, const char *path, GError **error);

/* The path may be "-", for standard input, or the name of a recipe in data/recipes. */
char *vol_recipe_load_text(const char *path, GError **error);

/* Tells the files among the words from the options and their values. */
bool vol_recipe_sort_words(const VolRecipe *recipe, const char *const *words,
                           VolExtraOptions *extra, VolArguments *arguments, GError **error);

/* Files go to the declared inputs. If there are none, one file goes before the first step's inputs,
 * and several replace them. An option goes to the name that it declares; or to the first step that
 * sets it, or else that takes it. -o goes to the last step, passing over those that measure if the
 * format is not for figures. */
bool vol_recipe_bind(VolRecipe *recipe, const VolArguments *arguments, GError **error);

/* A call with the step's parameters set and checked, and no inputs yet. */
VolCall *vol_step_make_call(const VolStep *step, GError **error);

/* The port that takes the input at this position, or NULL. */
const VolPort *vol_step_find_input(const VolStep *step, guint position);

/* The output that is passed on, and that -o saves; NULL if --result names none. */
const VolPort *vol_step_find_result(const VolStep *step);
bool vol_step_is_read(const VolStep *step);

/* Whether it takes a file or a folder by position, and names none. */
bool vol_step_lacks_file(const VolStep *step);

/* Gives the new name of a file or a node. */
typedef char *(*VolRenamer)(const char *name, const void *data);

/* The words of a step, with every input and path renamed. */
GPtrArray *vol_step_spell(const VolStep *step, VolRenamer rename, const void *data);

/* Puts the step's line before an error, and returns false. */
bool vol_step_blame(const VolStep *step, GError **error);

/* Checks the words alone. `fed` is the kind of data that the first step is handed, or 0. */
bool vol_recipe_check(const VolRecipe *recipe, VolKind fed, GError **error);

/* That the inputs are there, and that the outputs can be written and are no inputs. */
bool vol_recipe_check_files(const VolRecipe *recipe, VolJob *job, GError **error);

VolRecipeFiles vol_recipe_list_files(const VolRecipe *recipe);
void vol_recipe_files_clear(VolRecipeFiles *files);

/* Fails if one is missing. */
bool vol_recipe_files_find_inputs(const VolRecipeFiles *files, GError **error);

/* Checks every step before it starts any, then runs them and saves what they name. `input`, which
 * may be NULL, is the first step's first input. Returns the last call, with its outputs. */
VolCall *vol_recipe_run(const VolRecipe *recipe, void *input, VolStepObserver observer,
                        void *observer_data, VolJob *job, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolRecipe, vol_recipe_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolArguments, vol_arguments_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolRecipeFiles, vol_recipe_files_clear)
