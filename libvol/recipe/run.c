/* Runs a recipe. */
#include "core/base.h"
#include "core/job.h"
#include "io/formats.h"
#include "model/data.h"
#include "op/call.h"
#include "op/registry.h"
#include "recipe/recipe.h"

typedef struct {
  const VolRecipe *recipe;
  VolJob *job;
  VolStepObserver observer;
  void *observer_data;
  GPtrArray *file_options; /* of all the steps, so that it does not matter where they were typed */
  GHashTable *used;        /* the names of the options that some file had a use for */
} Runner;

/* `read` keeps its reading options to itself, so one recipe can read files in different ways. */
static bool has_own_options(const VolStep *step) {
  return vol_step_is_read(step) && step->file_options->len > 0;
}

static void share_options(const VolStep *step, const Runner *runner) {
  for (const char *const *pair = vol_strings(step->file_options); *pair; pair += 2)
    if (!has_own_options(step) ||
        (vol_registry_find_format_option(pair[0])->flags & VOL_PARAM_WRITING)) {
      g_ptr_array_add(runner->file_options, (char *)pair[0]);
      g_ptr_array_add(runner->file_options, (char *)pair[1]);
    }
}

static bool observe(const Runner *runner, const char *name, bool ok) {
  if (ok && runner->observer)
    runner->observer(name, runner->observer_data);
  return ok;
}

static bool load_input(const Runner *runner, const VolStep *step, VolCall *call,
                       const VolPort *port, const char *path, GError **error) {
  const GPtrArray *options = has_own_options(step) ? step->file_options : runner->file_options;
  void *held = runner->recipe->held ? g_hash_table_lookup(runner->recipe->held, path) : NULL;

  if (held)
    return vol_call_add_input(call, port->name, held, error);

  vol_job_begin_stage(runner->job, _("Reading"));
  vol_job_set_header_only(runner->job, call->op->flags & VOL_OP_HEADER_ONLY);

  VolKind kinds = g_str_equal(step->op->name, "convert") && step->outputs->len > 0
                    ? vol_kinds_for_converting(path, vol_strings(step->outputs)[1],
                                               vol_strings(options), runner->job)
                    : port->kinds;
  g_autoptr(VolData) data = vol_load(path, kinds, vol_strings(options), runner->job, error);

  vol_job_set_header_only(runner->job, false);
  for (char **pair = data ? data->options : NULL; pair && *pair; pair += 2)
    g_hash_table_add(runner->used, g_strdup(*pair));
  return observe(runner, "load", data && vol_call_add_input(call, port->name, data, error));
}

static bool load_inputs(const Runner *runner, const VolStep *step, VolCall *call, void *fed,
                        GError **error) {
  guint position = fed != NULL;

  if (fed && !vol_call_add_input(call, NULL, fed, error))
    return false;
  for (const char *const *path = vol_strings(step->inputs); *path; path++)
    if (!load_input(runner, step, call, vol_step_find_input(step, position++), *path, error))
      return false;
  for (const char *const *pair = vol_strings(step->named_inputs); *pair; pair += 2)
    if (!load_input(runner, step, call, vol_port_find(step->op->inputs, pair[0]), pair[1], error))
      return false;
  return true;
}

static void mark_writing_options(const Runner *runner, const char *path, const void *data) {
  const VolFormat *format = vol_format_for_writing(path, vol_data_get_kind(data), NULL);

  for (const VolParam *param = format->params; param->name; param++)
    if (!(param->flags & VOL_PARAM_READING))
      g_hash_table_add(runner->used, g_strdup(param->name));
}

static void *require_output(const VolCall *call, const char *port, GError **error) {
  void *data = vol_call_get_output(call, port);

  if (!data)
    vol_fail(error, VOL_ERROR_USAGE, _("With these options, %s gives nothing for --%s"),
             call->op->name, port);
  return data;
}

static bool save_outputs(const Runner *runner, const VolStep *step, const VolCall *call,
                         GError **error) {
  for (const char *const *pair = vol_strings(step->outputs); *pair; pair += 2) {
    void *data = require_output(call, pair[0], error);

    if (!data)
      return false;
    vol_job_begin_stage(runner->job, _("Writing"));
    if (!observe(runner, "save",
                 vol_save(data, pair[1], vol_strings(runner->file_options), runner->job, error)))
      return false;
    mark_writing_options(runner, pair[1], data);
  }
  return true;
}

static void mark_unsaved(const VolStep *step, VolCall *call) {
  for (int i = 1; i < 64 && step->op->outputs[i].name; i++)
    if (!vol_pairs_find(step->outputs, step->op->outputs[i].name) &&
        &step->op->outputs[i] != vol_step_find_result(step))
      call->unwanted |= UINT64_C(1) << i;
}

static bool run_step(const Runner *runner, const VolStep *step, VolCall *call, void *fed,
                     GError **error) {
  if (!load_inputs(runner, step, call, fed, error))
    return false;

  vol_job_begin_stage(runner->job, step->op->name);
  if (!observe(runner, step->op->name, vol_call_run(call, runner->job, error)))
    return false;
  if (step->result->len > 0 &&
      !vol_call_set_output(call, NULL,
                           vol_ref(require_output(call, vol_step_find_result(step)->name, error))))
    return false;
  if (runner->recipe->inspect)
    runner->recipe->inspect(call, runner->recipe->inspect_data);

  /* The inputs are done with, and saving may want their memory or their room on disk. */
  for (int i = 0; step->op->inputs[i].name; i++)
    g_ptr_array_set_size(call->inputs[i], 0);
  return true;
}

static void warn_of_unused_options(const Runner *runner) {
  for (guint i = 0; i < runner->file_options->len; i += 2) {
    const char *name = runner->file_options->pdata[i];

    if (g_hash_table_add(runner->used, g_strdup(name)))
      vol_job_warn(runner->job,
                   _("--%s did nothing for these files; `vol formats` shows what it is for"), name);
  }
}

VolCall *vol_recipe_run(const VolRecipe *recipe, void *input, VolStepObserver observer,
                        void *observer_data, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) file_options = g_ptr_array_new_null_terminated(2, NULL, true);
  g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Runner runner = {recipe, job, observer, observer_data, file_options, used};
  g_autoptr(VolCall) call = NULL;

  if (!vol_recipe_check(recipe, input ? vol_data_get_kind(input) : 0, error) ||
      !vol_recipe_check_files(recipe, job, error))
    return NULL;
  for (guint i = 0; i < recipe->steps->len; i++)
    share_options(vol_recipe_get_step(recipe, i), &runner);

  for (guint i = 0; i < recipe->steps->len; i++) {
    const VolStep *step = vol_recipe_get_step(recipe, i);
    g_autoptr(VolData) fed = vol_ref(call ? vol_call_get_output(call, NULL) : input);

    g_clear_pointer(&call, vol_call_free);
    call = vol_step_make_call(step, error);
    if (call && !recipe->shows_outputs)
      mark_unsaved(step, call);
    if (!call || !run_step(&runner, step, call, fed, error))
      return NULL;
    g_clear_pointer(&fed, vol_unref);
    if (!save_outputs(&runner, step, call, error))
      return NULL;
  }
  warn_of_unused_options(&runner);
  return g_steal_pointer(&call);
}
