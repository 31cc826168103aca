/* Finds what is wrong with a recipe before any of it runs. */
#include "core/base.h"
#include "core/file.h"
#include "core/job.h"
#include "io/formats.h"
#include "io/output.h"
#include "model/data.h"
#include "op/call.h"
#include "op/registry.h"
#include "recipe/recipe.h"

#include <unistd.h>

/* Other programs take the output's name last, with no flag before it. */
static bool fail_surplus(const VolStep *step, GError **error) {
  const char *last = step->inputs->len ? vol_strings(step->inputs)[step->inputs->len - 1] : "then";

  if (step->outputs->len == 0 && vol_format_for_writing(last, step->op->outputs[0].kinds, NULL))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("%s has one input too many: %s. To save the result there, put -o before it"),
                    step->op->name, last);
  return vol_fail(error, VOL_ERROR_USAGE, _("%s has one input too many: %s"), step->op->name, last);
}

/* `fed` is what the step before may give, or 0 for none. */
static bool check_inputs(const VolStep *step, VolKind fed, GError **error) {
  const VolOp *op = step->op;
  guint count = step->inputs->len + (fed != 0);
  guint position = 0;

  if ((count > 0 && !vol_step_find_input(step, count - 1)) ||
      (vol_step_is_read(step) && step->inputs->len > 1))
    return fail_surplus(step, error);
  if (fed && !(vol_step_find_input(step, 0)->kinds & fed)) {
    g_autofree char *wanted = vol_kinds_describe(vol_step_find_input(step, 0)->kinds);
    g_autofree char *given = vol_kinds_describe(fed);

    return vol_fail(error, VOL_ERROR_USAGE, _("%s needs %s, but the step before it gives %s"),
                    op->name, wanted, given);
  }

  for (const VolPort *port = op->inputs; port->name; port++) {
    bool is_named = port->flags & VOL_PORT_NAMED;
    bool is_there =
      is_named ? !!vol_pairs_find(step->named_inputs, port->name) : position++ < count;

    if (!is_there && !(port->flags & VOL_PORT_OPTIONAL))
      return vol_fail(error, VOL_ERROR_USAGE,
                      is_named ? _("%s needs --%s") : _("%s needs a file as its %s"), op->name,
                      port->name);
  }
  return true;
}

static bool check_options(const VolStep *step, GError **error) {
  for (const char *const *pair = vol_strings(step->file_options); *pair; pair += 2) {
    VolValue value = {0};

    if (!vol_value_parse(&value, vol_registry_find_format_option(pair[0]), pair[1], error))
      return false;
    vol_value_clear(&value);
  }

  g_autoptr(VolCall) call = vol_step_make_call(step, error);

  return call &&
         (vol_step_find_result(step) || vol_fail(error, VOL_ERROR_USAGE, _("%s has no output '%s'"),
                                                 step->op->name, vol_strings(step->result)[1]));
}

/* In `smooth a.stl -o b.ply`, the fault is the input's. Names are all there is to go by. */
static bool blame_output(const VolStep *step, const char *path, GError **error) {
  const VolPort *port = vol_step_find_input(step, 0);
  const char *input = step->inputs->len == 1 ? step->inputs->pdata[0] : "";
  const VolFormat *format = vol_format_for_writing(input, VOL_KIND_MESH, NULL);

  if (!format || vol_step_find_input(step, 1) || (format->kinds & port->kinds))
    return vol_file_blame(path, error);

  g_autofree char *wanted = vol_kinds_describe(port->kinds);
  g_autofree char *given = vol_kinds_describe(format->kinds);

  g_clear_error(error);
  return vol_fail(error, VOL_ERROR_USAGE, _("%s needs %s, but %s holds %s"), step->op->name, wanted,
                  input, given);
}

static bool check_outputs(const VolStep *step, GHashTable *written, GError **error) {
  for (const char *const *pair = vol_strings(step->outputs); *pair; pair += 2) {
    const VolPort *port = vol_port_find(step->op->outputs, pair[0]);
    VolKind kinds = (port == step->op->outputs ? vol_step_find_result(step) : port)->kinds;

    if (!vol_format_for_writing(pair[1], kinds, error))
      return blame_output(step, pair[1], error);
    if (!g_hash_table_add(written, g_canonicalize_filename(pair[1], NULL)))
      return vol_fail(error, VOL_ERROR_USAGE, _("Two outputs have the name %s"), pair[1]);
  }
  return true;
}

bool vol_recipe_check(const VolRecipe *recipe, VolKind fed, GError **error) {
  g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

  if (recipe->steps->len == 0)
    return vol_fail(error, VOL_ERROR_USAGE, _("The recipe has no steps"));

  for (guint i = 0; i < recipe->steps->len; i++) {
    const VolStep *step = vol_recipe_get_step(recipe, i);

    if (!check_inputs(step, fed, error) || !check_options(step, error) ||
        !check_outputs(step, written, error))
      return vol_step_blame(step, error);
    fed = vol_step_find_result(step)->kinds;
  }
  return true;
}

/* Some operations name their own files, in a folder or after a pattern. */
static const char *find_open_output(const VolStep *step) {
  for (const char *const *pair = vol_strings(step->params); *pair; pair += 2) {
    const VolParam *param = vol_param_find(step->op->params, pair[0]);

    if ((param->flags & VOL_PARAM_OUTPUT) ||
        (param->type == VOL_PARAM_PATH && strstr(pair[1], "{frame}")))
      return pair[1];
  }
  return NULL;
}

/* What an earlier step writes is no input of the recipe, even if an earlier run left it there. */
static void add_input(const VolRecipe *recipe, VolRecipeFiles *files, GHashTable *written,
                      const char *path) {
  g_autofree char *whole = g_canonicalize_filename(path, NULL);

  if (recipe->held && g_hash_table_contains(recipe->held, path))
    return;
  if (!g_hash_table_contains(written, whole) &&
      (files->open_outputs->len == 0 || g_file_test(path, G_FILE_TEST_EXISTS)))
    g_ptr_array_add(files->inputs, (char *)path);
}

VolRecipeFiles vol_recipe_list_files(const VolRecipe *recipe) {
  VolRecipeFiles files = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
  g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < recipe->steps->len; i++) {
    const VolStep *step = vol_recipe_get_step(recipe, i);

    for (const char *const *path = vol_strings(step->inputs); *path; path++)
      add_input(recipe, &files, written, *path);
    for (const char *const *pair = vol_strings(step->named_inputs); *pair; pair += 2)
      add_input(recipe, &files, written, pair[1]);
    for (const char *const *pair = vol_strings(step->outputs); *pair; pair += 2) {
      g_ptr_array_add(files.outputs, (char *)pair[1]);
      g_hash_table_add(written, g_canonicalize_filename(pair[1], NULL));
    }
    if (find_open_output(step))
      g_ptr_array_add(files.open_outputs, (char *)find_open_output(step));
  }
  return files;
}

void vol_recipe_files_clear(VolRecipeFiles *files) {
  g_ptr_array_unref(files->inputs);
  g_ptr_array_unref(files->outputs);
  g_ptr_array_unref(files->open_outputs);
}

bool vol_recipe_files_find_inputs(const VolRecipeFiles *files, GError **error) {
  for (guint i = 0; i < files->inputs->len; i++)
    if (access(files->inputs->pdata[i], F_OK) != 0)
      return vol_fail_errno(error, _("Cannot open")) ||
             vol_file_blame(files->inputs->pdata[i], error);
  return true;
}

bool vol_recipe_check_files(const VolRecipe *recipe, VolJob *job, GError **error) {
  g_auto(VolRecipeFiles) files = vol_recipe_list_files(recipe);

  for (guint i = 0; i < files.inputs->len; i++) {
    struct stat status;

    if (stat(files.inputs->pdata[i], &status) == 0)
      vol_job_protect(job, &status);
  }
  for (guint i = 0; i < files.outputs->len; i++)
    if (!vol_output_check(files.outputs->pdata[i], job, error))
      return vol_file_blame(files.outputs->pdata[i], error);
  return vol_recipe_files_find_inputs(&files, error);
}
