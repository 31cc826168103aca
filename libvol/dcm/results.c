#include "dcm/results.h"

#include "core/base.h"
#include "core/text.h"
#include "fmri/tails.h"
#include "model/table.h"
#include "op/call.h"
#include "render/module.h"

enum { POOR_PERCENT = 10 };

static const VolPosterior *get_posterior(const VolDcmResults *results, guint model) {
  return results->posteriors->pdata[model];
}

static const VolDcmModel *get_model(const VolDcmResults *results, guint model) {
  return results->family->models->pdata[model];
}

static int find_best(const VolDcmResults *results) {
  guint best = 0;

  for (guint i = 1; i < results->posteriors->len; i++)
    if (get_posterior(results, i)->free_energy > get_posterior(results, best)->free_energy)
      best = i;
  return (int)best;
}

/* All the models are equally likely beforehand. */
static double find_probability(const VolDcmResults *results, guint model) {
  double sum = 0;

  for (guint i = 0; i < results->posteriors->len; i++)
    sum += exp(get_posterior(results, i)->free_energy - get_posterior(results, model)->free_energy);
  return 1 / sum;
}

static double find_percent_explained(const VolPosterior *posterior) {
  double predicted = 0;
  double left = 0;

  for (int i = 0; i < posterior->residuals->rows * posterior->residuals->columns; i++) {
    predicted += pow(posterior->prediction->values[i], 2);
    left += pow(posterior->residuals->values[i], 2);
  }
  return 100 * predicted / (predicted + left);
}

double vol_gaussian_find_confidence(VolGaussian posterior) {
  return 1 - exp(vol_normal_log_tail(fabs(posterior.mean) / sqrt(posterior.variance)));
}

static VolTable *make_posteriors(const VolDcmResults *results) {
  int rows = 0;

  for (guint model = 0; model < results->posteriors->len; model++)
    rows += (int)get_model(results, model)->terms->len;

  VolTable *table = vol_table_new(rows);
  char **names = vol_table_add_texts(table, "parameter");
  double *means = vol_table_add_reals(table, "posterior_mean");
  double *deviations = vol_table_add_reals(table, "posterior_sd");
  double *probabilities = vol_table_add_reals(table, "probability");
  char **models = vol_table_add_texts(table, "model");
  double *prior_means = vol_table_add_reals(table, "prior_mean");
  double *prior_variances = vol_table_add_reals(table, "prior_variance");

  for (guint model = 0, row = 0; model < results->posteriors->len; model++)
    for (guint i = 0; i < get_model(results, model)->terms->len; i++, row++) {
      VolDcmTerm term = vol_dcm_model_get(get_model(results, model), i);
      VolGaussian posterior = get_posterior(results, model)->parameters[i];

      models[row] = g_strdup(get_model(results, model)->name);
      names[row] = vol_dcm_term_dup_name(term, results->family);
      prior_means[row] = vol_dcm_get_prior(term.role).mean;
      prior_variances[row] = vol_dcm_get_prior(term.role).variance;
      means[row] = posterior.mean;
      deviations[row] = sqrt(posterior.variance);
      probabilities[row] = vol_gaussian_find_confidence(posterior);
    }
  return table;
}

static VolTable *make_comparison(const VolDcmResults *results, int best) {
  VolTable *table = vol_table_new(results->posteriors->len);
  char **names = vol_table_add_texts(table, "model");
  double *probabilities = vol_table_add_reals(table, "probability");
  double *energies = vol_table_add_reals(table, "free_energy");
  double *factors = vol_table_add_reals(table, "log_bayes_factor");
  double *percents = vol_table_add_reals(table, "variance_explained_percent");
  int64_t *iterations = vol_table_add_ints(table, "iterations");
  int64_t *converged = vol_table_add_ints(table, "converged");

  for (guint model = 0; model < results->posteriors->len; model++) {
    const VolPosterior *posterior = get_posterior(results, model);

    names[model] = g_strdup(get_model(results, model)->name);
    probabilities[model] = find_probability(results, model);
    energies[model] = posterior->free_energy;
    factors[model] = posterior->free_energy - get_posterior(results, best)->free_energy;
    percents[model] = find_percent_explained(posterior);
    iterations[model] = posterior->iterations;
    converged[model] = posterior->has_converged;
  }
  return table;
}

static VolTable *make_fitted(const VolDcmResults *results, int model) {
  const VolMatrix *prediction = get_posterior(results, model)->prediction;
  VolTable *table = vol_table_new(prediction->columns);

  for (int region = 0; region < prediction->rows; region++)
    memcpy(vol_table_add_reals(table, results->family->regions->pdata[region]),
           &VOL_AT(prediction, region, 0), prediction->columns * sizeof(double));
  return table;
}

static VolRecord *make_report(const VolDcmResults *results, int best) {
  const VolPosterior *posterior = get_posterior(results, best);
  VolRecord *report = vol_record_new();

  vol_record_set_text(report, "model", get_model(results, best)->name);
  vol_record_set_int(report, "models_compared", results->posteriors->len);
  vol_record_set_real(report, "probability", find_probability(results, best));
  vol_record_set_real(report, "free_energy", posterior->free_energy);
  vol_record_set_real(report, "variance_explained_percent", find_percent_explained(posterior));
  vol_record_set_reals(report, "noise_log_precision", posterior->log_precisions,
                       posterior->prediction->rows);
  vol_record_set_real(report, "data_scale", results->data_scale);
  vol_record_set_int(report, "iterations", posterior->iterations);
  vol_record_set(report, "converged", g_variant_new_boolean(posterior->has_converged));
  return report;
}

static void warn_of_poor_fits(const VolDcmResults *results, int best, VolJob *job) {
  double percent = find_percent_explained(get_posterior(results, best));

  for (guint model = 0; model < results->posteriors->len; model++)
    if (!get_posterior(results, model)->has_converged)
      vol_job_warn(job,
                   _("The model '%s' did not converge in %d iterations, so its estimates and free "
                     "energy cannot be trusted. Raise --iterations, or simplify the model"),
                   get_model(results, model)->name, get_posterior(results, model)->iterations);
  if (percent < POOR_PERCENT)
    vol_job_warn(job,
                 _("The model '%s' explains only %d%% of the variance. Check the TR, the inputs "
                   "and the regions"),
                 get_model(results, best)->name, (int)percent);
}

static bool set_picture(VolCall *call, const char *port, const char *function,
                        const VolDcmResults *results, int model, GError **error) {
  if (!vol_call_wants(call, port))
    return true;

  __auto_type draw = (__typeof__(&vol_dcm_draw_model))vol_draw_find(function, error);

  return draw &&
         vol_call_set_output(call, port, draw(results, model, vol_call_get_job(call), error));
}

bool vol_dcm_set_outputs(VolCall *call, const VolDcmResults *results, GError **error) {
  int best = find_best(results);

  warn_of_poor_fits(results, best, vol_call_get_job(call));
  vol_call_set_output(call, NULL, make_posteriors(results));
  vol_call_set_output(call, "comparison", make_comparison(results, best));
  vol_call_set_output(call, "fitted", make_fitted(results, best));
  vol_call_set_output(call, "report", make_report(results, best));
  return set_picture(call, "fit-picture", "vol_dcm_draw_fit", results, best, error) &&
         set_picture(call, "model-picture", "vol_dcm_draw_model", results, best, error);
}
