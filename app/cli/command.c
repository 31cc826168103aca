/* Runs the operations of a command line, and shows the result. */
#include "cli.h"
#include "core/source.h"
#include "op/call.h"
#include "recipe/recipe.h"

static bool parse(const char *const *words, VolRecipe *recipe, GPtrArray *found, GError **error) {
  VolExtraOptions extra = {cli_common_params, found};
  g_auto(VolArguments) arguments = vol_arguments_make();

  if (!g_str_equal(words[0], "run"))
    return vol_recipe_add_words(recipe, words, &extra, error);
  if (!words[1] || (words[1][0] == '-' && words[1][1]))
    return vol_fail(error, VOL_ERROR_USAGE, _("run needs a recipe file first"));
  return vol_recipe_add_file(recipe, words[1], error) &&
         vol_recipe_sort_words(recipe, words + 2, &extra, &arguments, error) &&
         vol_recipe_bind(recipe, &arguments, error);
}

static bool saves_anything(const VolRecipe *recipe) {
  return recipe->steps->len > 0 &&
         vol_recipe_get_step(recipe, recipe->steps->len - 1)->outputs->len > 0;
}

/* A mesh that was streamed to its file may be too large for `info`, and that is no failure. */
static VolRecord *describe(void *result, VolJob *job, GError **error) {
  g_autoptr(GError) problem = NULL;
  VolRecord *record = vol_apply("info", result, NULL, job, &problem);

  if (g_error_matches(problem, VOL_ERROR, VOL_ERROR_MEMORY) &&
      vol_data_get_kind(result) == VOL_KIND_MESH) {
    record = vol_record_new();
    vol_record_set_text(record, "kind", "mesh");
    vol_record_set_int(record, "vertices", vol_mesh_get_vertices(result)->count);
    vol_record_set_int(record, "triangles", vol_mesh_get_triangles(result)->count);
  } else if (problem) {
    g_propagate_error(error, g_steal_pointer(&problem));
  }
  return record;
}

/* Figures are printed. Of other results, the operation's report is, or else a description. */
static bool show_result(const VolCall *call, bool is_saved, bool as_json, VolJob *job,
                        GError **error) {
  void *result = vol_call_get_output(call, NULL);
  void *report =
    vol_port_find(call->op->outputs, "report") ? vol_call_get_output(call, "report") : NULL;
  VolKind kind = vol_data_get_kind(result);

  if (kind == VOL_KIND_RECORD || (kind == VOL_KIND_TABLE && (as_json || !is_saved))) {
    cli_print(result, as_json);
    return true;
  }
  if (!is_saved)
    vol_job_warn(job, _("The result was not saved; add -o FILE to keep it"));
  if (!report && is_saved && !as_json)
    return true;

  g_autoptr(VolRecord) record = report ? vol_ref(report) : describe(result, job, error);

  if (record)
    cli_print(record, as_json);
  return record != NULL;
}

bool cli_run_command(const char *const *words, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) found = vol_strings_new();
  g_autoptr(VolRecipe) recipe = vol_recipe_new();
  g_autoptr(VolCall) options =
    parse(words, recipe, found, error) ? cli_apply_options(found, job, error) : NULL;

  if (!options)
    return false;
  vol_job_expect_to_save(job, saves_anything(recipe));

  g_autoptr(GString) steps = g_string_new(NULL);
  CliTiming timing = {steps, g_get_monotonic_time()};
  g_autoptr(VolCall) call = vol_recipe_run(recipe, NULL, cli_time_step, &timing, job, error);

  cli_progress_attach(job, false);
  if (!call ||
      !show_result(call, saves_anything(recipe), vol_call_get_bool(options, "json"), job, error))
    return false;
  cli_print_timing(&timing, options, job);
  return true;
}
