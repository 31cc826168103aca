/* The first level: a model for each run, and fixed effects across them. */
#include "core/base.h"
#include "core/job.h"
#include "fmri/design/run-design.h"
#include "fmri/glm/maps.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"

static const VolParam params[] = {
  {.name = "contrast",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_REQUIRED,
   .help = N_("What to test, as 'face - house'; several, between commas, make an F test")},
  VOL_NOISE_PARAM,
  VOL_PERCENT_PARAM,
  VOL_DESIGN_PARAMS,
  {0},
};

static const VolPort inputs[] = {
  {"bold", .flags = VOL_PORT_MANY, .help = N_("The runs, on one grid")},
  VOL_GLM_MASK_PORT,
  VOL_DESIGN_PORTS,
  {0},
};

static const VolPort outputs[] = {
  VOL_GLM_MAP_OUTPUTS,
  {"fitted", .help = N_("The series that the model gives, in the data's units, run after run")},
  VOL_GLM_SUMMARY_OUTPUTS,
  {0},
};

/* All are made before any is fitted, so that a mistake in the last run shows at once. */
static bool make_models(const VolCall *call, GPtrArray *designs, GPtrArray *models,
                        GError **error) {
  for (int run = 0; run < vol_call_count_inputs(call, NULL); run++) {
    const VolVolume *bold = vol_call_get_nth_input(call, NULL, run);

    if (!vol_header_require_grid(vol_call_get_header(call, NULL), vol_volume_get_header(bold),
                                 error))
      return vol_blame_origin(bold, error);

    VolDesign *design = vol_call_make_design(call, run, error);

    if (!design)
      return false;
    g_ptr_array_add(designs, design);

    VolModel *model = vol_model_new(design, vol_call_get_text(call, "contrast"), error);

    if (!model)
      return vol_blame_origin(bold, error);
    g_ptr_array_add(models, model);
  }
  return true;
}

/* The runs one under another. A column that a run lacks is zero there. */
static VolTable *stack_designs(const GPtrArray *designs) {
  int rows = 0;

  for (guint run = 0; run < designs->len; run++)
    rows += ((VolDesign *)designs->pdata[run])->rows;

  g_autoptr(VolDesign) stack = vol_design_new(rows);

  for (guint run = 0, first = 0; run < designs->len; run++) {
    const VolDesign *design = designs->pdata[run];

    for (guint i = 0; i < design->names->len; i++) {
      const char *name = design->names->pdata[i];
      guint place;
      double *column = g_ptr_array_find_with_equal_func(stack->names, name, g_str_equal, &place)
                         ? stack->columns->pdata[place]
                         : vol_design_add(stack, name);

      memcpy(column + first, design->columns->pdata[i], design->rows * sizeof *column);
    }
    first += design->rows;
  }
  return vol_design_dup_table(stack);
}

static bool add_tiles(const void *state, const VolTile *in, VolTile *out, GError **error) {
  for (int64_t row = 0; row < vol_tile_count_rows(out); row++) {
    const float *one = vol_tile_nth_row(&in[0], row);
    const float *other = vol_tile_nth_row(&in[1], row);
    float *sum = vol_tile_nth_row(out, row);

    for (int64_t x = 0; x < out->shape[0]; x++)
      sum[x] = one[x] + other[x];
  }
  return true;
}

/* Leaves the sum of all the runs so far in `fit`, and takes it from the run before. */
static bool carry_sum(VolFitted *fit, VolFitted *before, VolJob *job, GError **error) {
  g_autoptr(VolVolume) own = g_steal_pointer(&fit->estimates);
  g_autoptr(VolVolume) earlier = g_steal_pointer(&before->estimates);
  VolPlan plan = vol_plan_make(vol_volume_get_header(earlier));

  fit->estimates =
    vol_engine_map((VolVolume *[]){earlier, own}, 2, &plan, add_tiles, NULL, job, error);
  return fit->estimates != NULL;
}

static bool fit_runs(VolCall *call, const GPtrArray *models, GArray *fits, VolEvidence *evidence,
                     GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolFitOptions options = {
    .is_ar1 = vol_call_get_choice(call, "noise") == VOL_NOISE_AR1,
    .in_percent = vol_call_get_choice(call, "scale") == VOL_EFFECT_PERCENT,
    .keeps_fit = vol_call_wants(call, "fitted"),
  };

  g_array_set_size(fits, models->len);
  for (int run = 0; run < (int)models->len; run++) {
    const VolModel *model = models->pdata[run];
    VolFitted *fit = &g_array_index(fits, VolFitted, run);

    vol_job_set_phase(job, run, (int)models->len);
    if (!vol_model_fit(model, vol_call_get_nth_input(call, NULL, run),
                       vol_call_get_input(call, "mask"), options, fit, job, error) ||
        (run > 0 && !carry_sum(fit, fit - 1, job, error)))
      return false;
    *evidence =
      (VolEvidence){fit->estimates, model->contrast->rows, run + 1, evidence->df + model->df};
  }

  if (options.keeps_fit)
    vol_call_set_output(call, "fitted", vol_view_fitted(fits, vol_call_get_header(call, NULL)));
  return true;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(GPtrArray) designs = g_ptr_array_new_with_free_func((GDestroyNotify)vol_design_free);
  g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func((GDestroyNotify)vol_model_free);
  g_autoptr(GArray) fits = g_array_new(false, true, sizeof(VolFitted));
  VolEvidence evidence = {0};

  g_array_set_clear_func(fits, (GDestroyNotify)vol_fitted_clear);
  if (!make_models(call, designs, models, error) || !fit_runs(call, models, fits, &evidence, error))
    return false;

  VolRecord *report = vol_call_set_maps(call, &evidence, stack_designs(designs), error);

  if (report)
    vol_record_set_int(report, "runs", evidence.runs);
  return report != NULL;
}

const VolOp vol_op_glm = {
  .name = "glm",
  .summary = N_("Map the response to a task, with the general linear model"),
  .description =
    N_("The design has a column for each condition, convolved with the canonical response, then "
       "the confounds, slow drifts and a constant. Events and the TR come from the BIDS sidecars "
       "unless they are given. Several runs are fitted apart and combined as fixed effects."),
  .category = N_("fMRI"),
  .example = "vol glm bold.nii.gz --events events.tsv --contrast 'face - house' --fitted fit.nii "
             "-o z.nii.gz",
  .citation = "Friston et al. 1994, Human Brain Mapping 2:189",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
