/* Words into the steps of a recipe. */
#include "core/base.h"
#include "core/text.h"
#include "io/formats.h"
#include "op/param.h"
#include "op/registry.h"
#include "recipe/variables.h"

enum { MOST_STEPS = 50000, MOST_OPTIONS = 10000 };

/* Where the value of a flag goes. */
typedef struct {
  GPtrArray *list;
  const char *name;
  bool is_switch;
  bool is_text;   /* so that any word may be its value */
  bool is_single; /* a later value replaces an earlier one */
} Target;

/* Where a flag may go. */
typedef struct {
  const VolRecipe *recipe;
  guint first; /* of the steps */
  const VolExtraOptions *extra;
  GPtrArray *held_back; /* if set, takes what would go to the recipe */
} Scope;

static void free_step(void *data) {
  VolStep *step = data;

  g_ptr_array_unref(step->inputs);
  g_ptr_array_unref(step->params);
  g_ptr_array_unref(step->named_inputs);
  g_ptr_array_unref(step->outputs);
  g_ptr_array_unref(step->file_options);
  g_ptr_array_unref(step->result);
  g_free(step);
}

VolRecipe *vol_recipe_new(void) {
  VolRecipe *recipe = g_new0(VolRecipe, 1);

  recipe->steps = g_ptr_array_new_with_free_func(free_step);
  recipe->variables = g_ptr_array_new_with_free_func(vol_variable_free);
  return recipe;
}

void vol_recipe_free(VolRecipe *recipe) {
  g_ptr_array_unref(recipe->steps);
  g_ptr_array_unref(recipe->variables);
  g_free(recipe);
}

static Target for_param(GPtrArray *list, const VolParam *param) {
  return (Target){list, param->name, param->type == VOL_PARAM_BOOL, param->type == VOL_PARAM_TEXT};
}

static Target find_in_step(const VolStep *step, const char *name) {
  const VolParam *param = vol_param_find(step->op->params, name);
  const VolPort *input = vol_port_find(step->op->inputs, name);
  const VolPort *output = vol_port_find(step->op->outputs, name);
  const VolParam *option = vol_registry_find_format_option(name);

  if (param)
    return for_param(step->params, param);
  if (input && (input->flags & VOL_PORT_NAMED))
    return (Target){step->named_inputs, input->name, .is_single = !(input->flags & VOL_PORT_MANY)};
  if (output)
    return (Target){step->outputs, output->name};
  if (g_str_equal(name, "result"))
    return (Target){step->result, "result", .is_single = true};
  return option ? for_param(step->file_options, option) : (Target){0};
}

/* Where in its list the target has been given a value; -1 if it has not. */
static int find_given(Target target) {
  for (guint i = 0; target.list && i < target.list->len; i += 2)
    if (g_str_equal(target.list->pdata[i], target.name))
      return (int)i;
  return -1;
}

static bool is_output(const char *name) {
  return g_str_equal(name, "o") || g_str_equal(name, "output");
}

static Target for_output(const VolStep *step) {
  const VolParam *folder = vol_param_find_flagged(step->op->params, VOL_PARAM_OUTPUT);

  return folder ? for_param(step->params, folder)
                : (Target){step->outputs, step->op->outputs[0].name};
}

/* Of the steps, one that has been given the option wins over one that only takes it. */
static Target find_target(const Scope *scope, const char *name) {
  const VolRecipe *recipe = scope->recipe;
  const VolParam *own = scope->extra ? vol_param_find(scope->extra->params, name) : NULL;
  const VolVariable *variable = scope->held_back ? vol_recipe_find_variable(recipe, name) : NULL;
  Target target = {0};

  if (is_output(name) && scope->held_back)
    return (Target){scope->held_back, "o"};
  if (is_output(name))
    return for_output(vol_recipe_get_step(recipe, recipe->steps->len - 1));
  if (own)
    return for_param(scope->extra->found, own);
  if (variable)
    return (Target){scope->held_back, variable->name};

  for (guint i = scope->first; find_given(target) < 0 && i < recipe->steps->len; i++) {
    Target found = find_in_step(vol_recipe_get_step(recipe, i), name);

    if (!target.list || find_given(found) >= 0)
      target = found;
  }
  if (target.list && scope->held_back)
    target.list = scope->held_back;
  return target;
}

static void give(Target target, const char *value) {
  if (target.is_single && find_given(target) >= 0)
    g_ptr_array_remove_range(target.list, find_given(target), 2);
  vol_pairs_add(target.list, target.name, value);
}

static void offer_params(VolSuggestion *suggestion, const VolParam *params) {
  for (const VolParam *param = params; param && param->name; param++)
    vol_suggestion_offer(suggestion, param->name);
}

static bool fail_unknown(const Scope *scope, const char *word, const char *name, GError **error) {
  const VolOp *op = vol_recipe_get_step(scope->recipe, scope->first)->op;
  VolSuggestion suggestion = {.typed = name};
  g_autofree char *problem = g_strdup_printf(_("%s has no option %s"), op->name, word);
  g_autofree char *hint = g_strdup_printf(_("see `vol help %s`"), op->name);

  offer_params(&suggestion, op->params);
  for (const VolPort *port = op->inputs; port->name; port++)
    if (port->flags & VOL_PORT_NAMED)
      vol_suggestion_offer(&suggestion, port->name);
  for (const VolPort *port = op->outputs; port->name; port++)
    vol_suggestion_offer(&suggestion, port->name);
  for (guint i = 0; scope->held_back && i < scope->recipe->variables->len; i++)
    vol_suggestion_offer(&suggestion, ((VolVariable *)scope->recipe->variables->pdata[i])->name);
  offer_params(&suggestion, scope->extra ? scope->extra->params : NULL);
  for (int i = 0; vol_format_get(i); i++)
    offer_params(&suggestion, vol_format_get(i)->params);
  return vol_suggestion_fail(&suggestion, problem, "--", hint, error);
}

/* As opposed to a value that starts with a minus sign. */
static bool is_option(const char *word) {
  return word && (g_str_has_prefix(word, "--") || g_str_equal(word, "-o"));
}

/* Takes the flag at `*cursor`, and leaves the cursor on its last word. */
static bool take_flag(const Scope *scope, const char *const **cursor, GError **error) {
  const char *word = **cursor;
  const char *start = word + (word[1] == '-' ? 2 : 1);
  const char *equals = strchr(start, '=');
  const char *value = equals ? equals + 1 : NULL;
  g_autofree char *name = g_strndup(start, strcspn(start, "="));
  Target target = find_target(scope, name);

  if (!target.list && !value && g_str_has_prefix(name, "no-")) {
    target = find_target(scope, name + strlen("no-"));
    target.list = target.is_switch ? target.list : NULL;
    value = "false";
  }
  if (!target.list)
    return fail_unknown(scope, word, name, error);

  if (!value && target.is_switch)
    value = "true";
  if (!value && (target.is_text || !is_option((*cursor)[1])))
    value = *++*cursor;
  if (!value)
    return vol_fail(error, VOL_ERROR_USAGE, _("%s needs a value after it"), word);
  if (target.list->len / 2 >= MOST_OPTIONS)
    return vol_fail(error, VOL_ERROR_USAGE, _("A step has at most %d options"), MOST_OPTIONS);

  give(target, value);
  return true;
}

static bool is_flag(const char *word) {
  return word[0] == '-' && word[1] != '\0';
}

/* A second folder is left among the files, where it is one input too many. */
static void add_input(VolStep *step, int position, const char *path) {
  const VolParam *folder = vol_param_find_flagged(step->op->params, VOL_PARAM_INPUT);

  if (folder && !vol_pairs_find(step->params, folder->name))
    vol_pairs_add(step->params, folder->name, path);
  else
    g_ptr_array_insert(step->inputs, MIN(position, (int)step->inputs->len), g_strdup(path));
}

static bool begin_step(VolRecipe *recipe, const char *name, GError **error) {
  if (!name)
    return vol_fail(error, VOL_ERROR_USAGE, _("`then` must be followed by an operation"));
  if (recipe->steps->len == MOST_STEPS)
    return vol_fail(error, VOL_ERROR_USAGE, _("A recipe has at most %d steps"), MOST_STEPS);

  const VolOp *op = vol_op_find(name, error);

  if (op) {
    VolStep step = {op,
                    vol_strings_new(),
                    vol_strings_new(),
                    vol_strings_new(),
                    vol_strings_new(),
                    vol_strings_new(),
                    vol_strings_new()};

    g_ptr_array_add(recipe->steps, g_memdup2(&step, sizeof step));
  }
  return op != NULL;
}

bool vol_recipe_add_words(VolRecipe *recipe, const char *const *words, VolExtraOptions *extra,
                          GError **error) {
  bool ok = begin_step(recipe, words[0], error);

  for (const char *const *word = words; ok && *++word;) {
    guint last = recipe->steps->len - 1;

    if (g_str_equal(*word, "then"))
      ok = begin_step(recipe, *++word, error);
    else if (is_flag(*word))
      ok = take_flag(&(Scope){recipe, last, extra}, &word, error);
    else
      add_input(vol_recipe_get_step(recipe, last), G_MAXINT, *word);
  }
  return ok;
}

static bool check_variables(const VolRecipe *recipe, const VolExtraOptions *extra, GError **error) {
  for (const VolParam *own = extra ? extra->params : NULL; own && own->name; own++)
    if (vol_recipe_find_variable(recipe, own->name))
      return vol_fail(error, VOL_ERROR_USAGE,
                      _("The recipe declares %s, which is an option of the command; rename it"),
                      own->name);
  return recipe->steps->len > 0 || vol_fail(error, VOL_ERROR_USAGE, _("The recipe has no steps"));
}

bool vol_recipe_sort_words(const VolRecipe *recipe, const char *const *words,
                           VolExtraOptions *extra, VolArguments *arguments, GError **error) {
  if (!check_variables(recipe, extra, error))
    return false;

  Scope scope = {recipe, 0, extra, arguments->options};

  for (const char *const *word = words; *word; word++)
    if (!is_flag(*word))
      g_ptr_array_add(arguments->files, g_strdup(*word));
    else if (!take_flag(&scope, &word, error))
      return false;
  return true;
}

/* After `smooth` and `stats`, -o x.nii can only mean the smoothed volume. */
static const VolStep *find_saved_step(const VolRecipe *recipe, const char *path) {
  for (guint i = recipe->steps->len; i-- > 0;) {
    const VolStep *step = vol_recipe_get_step(recipe, i);
    const VolPort *result = vol_step_find_result(step);

    if (result && vol_format_for_writing(path, result->kinds, NULL))
      return step;
    if (!result || (result->kinds & ~(VOL_KIND_RECORD | VOL_KIND_TABLE)) ||
        vol_param_find_flagged(step->op->params, VOL_PARAM_OUTPUT))
      break;
  }
  return vol_recipe_get_step(recipe, recipe->steps->len - 1);
}

static bool give_files(VolStep *step, const GPtrArray *files, GError **error) {
  guint named = step->inputs->len;

  if (files->len > 1 && named > 0 && files->len != named + 1)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("The recipe names all its inputs but the first. Give that one, or all %u"),
                    named + 1);
  if (files->len > 1)
    g_ptr_array_set_size(step->inputs, 0);
  for (guint i = 0; i < files->len; i++)
    add_input(step, (int)i, files->pdata[i]);
  return true;
}

bool vol_recipe_bind(VolRecipe *recipe, const VolArguments *arguments, GError **error) {
  g_autoptr(GPtrArray) files = vol_recipe_fill(recipe, arguments, error);

  for (const char *const *pair = vol_strings(arguments->options); files && *pair; pair += 2) {
    if (vol_recipe_find_variable(recipe, pair[0]))
      continue;

    Target target = is_output(pair[0]) ? for_output(find_saved_step(recipe, pair[1]))
                                       : find_target(&(Scope){recipe}, pair[0]);

    if (!target.list)
      return fail_unknown(&(Scope){recipe}, pair[0], pair[0], error);
    give(target, pair[1]);
  }
  return files && give_files(vol_recipe_get_step(recipe, 0), files, error);
}
