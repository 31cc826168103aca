/* The `dcm` operation: fits the models of a model file to regional series, and compares them. */
#include "core/base.h"
#include "core/job.h"
#include "core/text.h"
#include "dcm/inputs.h"
#include "dcm/results.h"
#include "fmri/design/run-design.h"

enum { MOST_FRAMES = 10000 };

/* The data are scaled down to this range, in percent, which the priors expect. */
static const double WIDEST_RANGE = 4;
static const VolGaussian NOISE_PRIOR = {6, 1.0 / 128};

/* The part of a TR at which a frame is sampled: the start of the eighth of sixteen bins. */
static const double USUAL_START = 7.0 / 16;

static const VolParam params[] = {
  {.name = "models",
   .type = VOL_PARAM_PATH,
   .flags = VOL_PARAM_REQUIRED,
   .help = N_("A text file with one model, or with several to compare")},
  VOL_TR_PARAM,
  {.name = "only", .type = VOL_PARAM_TEXT, .help = N_("Fit just the model of this name")},
  {.name = "input-step",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .unit = "s",
   .help = N_("The time between rows of the sampled inputs; by default, they span the run")},
  {.name = "reference-time",
   .type = VOL_PARAM_REAL,
   .unit = "s",
   .min = -3600,
   .max = 3600,
   .help = N_("The time of the first frame on the inputs' clock; by default, 7/16 of the TR")},
  {.name = "echo-time",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .fallback = "0.04",
   .unit = "s",
   .max = 0.2,
   .help = N_("The echo time in the BOLD equation")},
  {.name = "hemodynamics",
   .type = VOL_PARAM_CHOICE,
   .choices = "linearized|nonlinear",
   .fallback = "linearized",
   .help = N_("The balloon model to first order about rest, as in SPM, or in full")},
  VOL_DRIFT_PARAM,
  VOL_CONFOUNDS_PARAM,
  {.name = "iterations",
   .type = VOL_PARAM_INT,
   .fallback = "256",
   .min = 1,
   .max = 100000,
   .slider_min = 1,
   .slider_max = 1000,
   .help = N_("The most steps to take for each model")},
  {0},
};

static const VolPort inputs[] = {
  {"series", VOL_KIND_TABLE, .help = N_("A column for each region, and a row for each frame")},
  VOL_EVENTS_PORT,
  {"inputs", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   N_("In place of events: a column for each input, sampled evenly from time 0")},
  {"confounds", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   N_("Signals of no interest, such as motion, with a row for each frame")},
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_TABLE, .help = N_("The posterior of each parameter of each model")},
  {"fitted", VOL_KIND_TABLE, .help = N_("The series that the best model predicts")},
  {"fit-picture", VOL_KIND_IMAGE, .help = N_("Those series, drawn over the data")},
  {"model-picture", VOL_KIND_IMAGE, .help = N_("The best model, drawn with its estimates")},
  {"report", VOL_KIND_RECORD, .help = N_("The best model, and how well it fits")},
  {"comparison", VOL_KIND_TABLE, .help = N_("The free energy and probability of each model")},
  {0},
};

typedef struct {
  const VolDcmModel *model;
  const VolDcmExperiment *experiment;
} Generator;

static bool find_experiment(const VolCall *call, VolDcmExperiment *experiment, GError **error) {
  if (!vol_call_find_tr(call, vol_call_get_input(call, NULL), &experiment->tr, error) ||
      !vol_require_seconds(experiment->tr, error))
    return false;
  experiment->start = vol_call_has(call, "reference-time")
                        ? vol_call_get_real(call, "reference-time")
                        : USUAL_START * experiment->tr;
  experiment->echo_time = vol_call_get_real(call, "echo-time");
  experiment->is_nonlinear = vol_call_get_choice(call, "hemodynamics") == 1;
  return true;
}

static bool keep_only(VolDcmFamily *family, const char *name, GError **error) {
  g_autoptr(GPtrArray) names = vol_dcm_family_list_models(family);
  int place = vol_names_find(names, name);

  if (place < 0)
    return vol_names_fail(names, _("The file has no model"), name, error);
  g_ptr_array_set_size(family->models, place + 1);
  g_ptr_array_remove_range(family->models, 0, place);
  return true;
}

static VolDcmFamily *load_family(const VolCall *call, const VolDcmSignals *signals,
                                 GError **error) {
  const char *only = vol_call_get_text(call, "only");
  g_autoptr(GPtrArray) columns = vol_table_list_names(vol_call_get_input(call, NULL));
  g_autoptr(VolDcmFamily) family = vol_dcm_family_load(
    vol_call_get_text(call, "models"), columns, signals->names, vol_call_get_job(call), error);

  return family && (!only || keep_only(family, only, error)) ? g_steal_pointer(&family) : NULL;
}

/* A row for each confound, orthonormal. */
static VolMatrix *make_confounds(const VolCall *call, double tr, GError **error) {
  int64_t frames = vol_table_count_rows(vol_call_get_input(call, NULL));

  if (frames > MOST_FRAMES) {
    vol_fail(error, VOL_ERROR_FAILED, _("The series are too long: the limit is %d frames"),
             MOST_FRAMES);
    return NULL;
  }

  g_autoptr(VolDesign) design = vol_design_new((int)frames);

  vol_design_add_constant(design);
  if (!vol_design_add_cosines(design, tr, vol_call_get_real(call, "high-pass"), "high-pass",
                              error) ||
      !vol_call_add_confounds(call, 0, design, error))
    return NULL;

  g_autoptr(VolMatrix) basis = vol_design_factor(design, NULL, error);

  return basis ? vol_matrix_transpose(basis) : NULL;
}

static bool read_centred(const VolTable *series, int column, double *values, GError **error) {
  int frames = (int)vol_table_count_rows(series);
  bool varies = false;
  double mean = 0;

  for (int frame = 0; frame < frames; frame++) {
    if (!vol_table_require_real(series, frame, column, &values[frame], error))
      return false;
    mean += values[frame] / frames;
    varies |= values[frame] != values[0];
  }
  for (int frame = 0; frame < frames; frame++)
    values[frame] -= mean;
  return varies || vol_fail(error, VOL_ERROR_FAILED,
                            _("The series '%s' is constant. Check that its region is in the brain"),
                            vol_table_get_name(series, column));
}

/* A row for each region. */
static VolMatrix *read_data(const VolTable *series, const VolDcmFamily *family, double *scale,
                            GError **error) {
  g_autoptr(VolMatrix) data =
    vol_matrix_new((int)family->regions->len, (int)vol_table_count_rows(series));
  double least = 0;
  double most = 0;

  for (int region = 0; region < data->rows; region++)
    if (!read_centred(series, family->columns[region], &VOL_AT(data, region, 0), error))
      return NULL;

  for (int i = 0; i < data->rows * data->columns; i++) {
    least = fmin(least, data->values[i]);
    most = fmax(most, data->values[i]);
  }
  *scale = WIDEST_RANGE / fmax(most - least, WIDEST_RANGE);
  for (int i = 0; i < data->rows * data->columns; i++)
    data->values[i] *= *scale;
  return g_steal_pointer(&data);
}

static void predict(const void *state, const double *parameters, VolMatrix *prediction) {
  const Generator *generator = state;

  vol_dcm_predict(generator->model, parameters, generator->experiment, prediction);
}

static VolPosterior *fit_model(const VolCall *call, const Generator *generator,
                               const VolMatrix *data, const VolMatrix *confounds, GError **error) {
  guint count = generator->model->terms->len;
  g_autofree VolGaussian *priors = g_new(VolGaussian, count);
  VolLaplace problem = {
    .data = data,
    .confounds = confounds,
    .noise = NOISE_PRIOR,
    .priors = priors,
    .count = (int)count,
    .most_iterations = (int)vol_call_get_int(call, "iterations"),
    .predict = predict,
    .state = generator,
  };

  for (guint i = 0; i < count; i++)
    priors[i] = vol_dcm_get_prior(vol_dcm_model_get(generator->model, i).role);
  return vol_laplace_fit(&problem, vol_call_get_job(call), error);
}

static bool fit_family(VolCall *call, const VolDcmFamily *family,
                       const VolDcmExperiment *experiment, const VolMatrix *confounds,
                       GError **error) {
  g_autoptr(GPtrArray) posteriors = g_ptr_array_new_with_free_func(vol_posterior_free);
  VolDcmResults results = {family, experiment, posteriors};
  g_autoptr(VolMatrix) data =
    read_data(vol_call_get_input(call, NULL), family, &results.data_scale, error);

  for (guint i = 0; data && i < family->models->len; i++) {
    vol_job_set_phase(vol_call_get_job(call), (int)i, (int)family->models->len);

    VolPosterior *posterior =
      fit_model(call, &(Generator){family->models->pdata[i], experiment}, data, confounds, error);

    if (!posterior)
      return false;
    g_ptr_array_add(posteriors, posterior);
  }
  return data && vol_dcm_set_outputs(call, &results, error);
}

static bool run(VolCall *call, GError **error) {
  g_auto(VolDcmSignals) signals = {0};
  VolDcmExperiment experiment = {0};

  if (!find_experiment(call, &experiment, error) || !vol_dcm_signals_find(&signals, call, error))
    return false;

  g_autoptr(VolDcmFamily) family = load_family(call, &signals, error);
  g_autoptr(VolMatrix) confounds = family ? make_confounds(call, experiment.tr, error) : NULL;

  if (!confounds ||
      !vol_dcm_signals_schedule(&signals, family, call, confounds->columns, &experiment, error))
    return false;

  bool ok = fit_family(call, family, &experiment, confounds, error);

  g_array_unref(experiment.changes);
  return ok;
}

const VolOp vol_op_dcm = {
  .name = "dcm",
  .summary = N_("Fit and compare dynamic causal models of effective connectivity"),
  .description =
    N_("Bilinear, deterministic models with the haemodynamic model, fitted by variational "
       "Laplace. A model file has the lines 'version 1', 'regions V1, V5', 'V1 <-> V5', 'stimulus "
       "drives V1' and 'motion modulates V1 -> V5'. Each line 'model NAME' starts a rival model, "
       "which adds to the lines above the first. Regions are columns of the series; inputs are "
       "conditions of the events, or columns of the sampled inputs."),
  .category = N_("Connectivity"),
  .example =
    "vol dcm early-late.tsv --models models.txt --events events.tsv --tr 2 -o posterior.tsv "
    "--comparison comparison.tsv --fitted fitted.tsv",
  .citation = "Friston, Harrison and Penny 2003, NeuroImage 19:1273; Friston et al. 2007, "
              "NeuroImage 34:220",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
