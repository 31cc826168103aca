#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "fmri/bayes/bayes.h"
#include "fmri/design/run-design.h"
#include "fmri/glm/maps.h"
#include "fmri/tails.h"
#include "fmri/voxels.h"
#include "model/table.h"
#include "model/views.h"
#include "model/volume.h"
#include "op/call.h"

enum { SPATIAL, SHRINKAGE, CONJUGATE };
enum { SAME, FLAT };

/* The frames of the maps. Until the last run is in, they hold sums of means and of variances. */
enum { MEAN, SD, PROBABILITY, MAPS };

static const VolParam params[] = {
  {.name = "contrast",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_REQUIRED,
   .help = N_("The effect to estimate, as 'face - house'")},
  {.name = "threshold",
   .type = VOL_PARAM_REAL,
   .fallback = "0",
   .slider_max = 2,
   .help = N_("Map the probability that the effect is larger than this")},
  {.name = "prior",
   .type = VOL_PARAM_CHOICE,
   .choices = "spatial|shrinkage|conjugate",
   .fallback = "spatial",
   .help = N_("Effects are like their neighbours', or near zero, by as much as the data show; or "
              "about the size of the noise")},
  {.name = "nuisance",
   .type = VOL_PARAM_CHOICE,
   .choices = "same|flat",
   .fallback = "flat",
   .help = N_("Give the constant, drifts and confounds the same spatial or shrinkage prior, as SPM "
              "does, or none, which makes truer intervals")},
  {.name = "noise",
   .type = VOL_PARAM_CHOICE,
   .choices = "ols|ar1",
   .help = N_("White noise, or noise that each frame carries over from the last; by default ar1, "
              "but ols for the conjugate prior")},
  VOL_PERCENT_PARAM,
  {.name = "iterations",
   .type = VOL_PARAM_INT,
   .fallback = "1000",
   .min = 1,
   .max = 1e6,
   .slider_max = 5000,
   .help = N_("Stop after this many rounds of variational Bayes, if it has not converged")},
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
  {"output", .help = N_("The posterior probability that the effect is over the threshold")},
  {"mean", .help = N_("The posterior mean of the effect")},
  {"sd", .help = N_("Its posterior standard deviation")},
  {"report", VOL_KIND_RECORD, .help = N_("Whether the fit converged, and how many voxels pass")},
  {0},
};

typedef struct {
  int64_t count;
  int64_t *voxels;
  double *maps; /* [map][voxel] */
  double df;    /* of the conjugate model */
  int rounds;   /* the most that a run needed */
  int unconverged;
} Total;

static void clear_total(Total *total) {
  vol_free(total->voxels);
  vol_free(total->maps);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Total, clear_total)

static bool is_conjugate(const VolCall *call) {
  return vol_call_get_choice(call, "prior") == CONJUGATE;
}

static bool is_ar1(const VolCall *call) {
  return !is_conjugate(call) && vol_call_get_choice(call, "noise") != VOL_NOISE_OLS;
}

static bool check(const VolCall *call, GError **error) {
  return !is_conjugate(call) || vol_call_get_choice(call, "noise") != VOL_NOISE_AR1 ||
         vol_fail(
           error, VOL_ERROR_USAGE,
           _("The conjugate prior is for white noise. Give --noise ols, or another --prior"));
}

/* Fails if the run's grid, its design or the contrast will not do. */
static VolMatrix *make_contrast(const VolCall *call, const VolVolume *bold, const VolDesign *design,
                                GError **error) {
  if (!vol_header_require_grid(vol_call_get_header(call, NULL), vol_volume_get_header(bold), error))
    return NULL;

  g_autoptr(VolMatrix) r = NULL;
  g_autoptr(VolMatrix) basis = vol_design_factor(design, &r, error);
  g_autoptr(VolMatrix) contrast =
    basis ? vol_design_parse_contrast(design, vol_call_get_text(call, "contrast"), error) : NULL;

  if (contrast && contrast->rows > 1) {
    vol_fail(error, VOL_ERROR_USAGE, _("Give one contrast, with no comma: this has %d"),
             contrast->rows);
    return NULL;
  }
  return g_steal_pointer(&contrast);
}

/* For each column, whether it goes without a prior. */
static bool *choose_flat(const VolCall *call, int run, const VolDesign *design) {
  const VolTable *confounds = vol_call_get_nth_input(call, "confounds", run);
  bool spares = is_conjugate(call) || vol_call_get_choice(call, "nuisance") == FLAT;
  bool *is_flat = g_new0(bool, design->names->len);

  for (guint i = 0; spares && i < design->names->len; i++) {
    const char *name = design->names->pdata[i];

    is_flat[i] = g_str_equal(name, "constant") || g_str_has_prefix(name, "drift_") ||
                 (confounds && vol_table_find_column(confounds, name) >= 0);
  }
  return is_flat;
}

static bool fit_conjugate(const VolBayes *bayes, const bool *is_flat, Total *total,
                          GError **error) {
  total->df += vol_bayes_fit_conjugate(bayes, is_flat);
  return !isnan(total->df) ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The confounds and drifts are too nearly alike. Leave some of them out"));
}

static bool fit_variational(const VolCall *call, const VolBayes *bayes, const bool *is_flat,
                            Total *total, GError **error) {
  bool is_spatial = vol_call_get_choice(call, "prior") == SPATIAL;
  VolVariational fit = {is_flat, is_spatial ? vol_call_get_header(call, NULL)->shape : NULL,
                        (int)vol_call_get_int(call, "iterations")};

  if (!vol_bayes_fit_variational(bayes, &fit, vol_call_get_job(call), error))
    return false;
  total->rounds = MAX(total->rounds, fit.rounds);
  total->unconverged += !fit.has_converged;
  return true;
}

static bool add_run(const VolCall *call, int run, const VolDesign *design,
                    const VolMatrix *contrast, Total *total, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autofree bool *is_flat = choose_flat(call, run, design);
  g_autoptr(VolSeries) series = vol_series_gather(vol_call_get_nth_input(call, NULL, run),
                                                  vol_call_get_input(call, "mask"), job, error);
  g_autoptr(VolBayes) bayes =
    series ? vol_bayes_new(design, contrast->values, series, is_ar1(call),
                           vol_call_get_choice(call, "scale") == VOL_EFFECT_PERCENT, job, error)
           : NULL;

  if (!bayes || !(is_conjugate(call) ? fit_conjugate(bayes, is_flat, total, error)
                                     : fit_variational(call, bayes, is_flat, total, error)))
    return false;

  if (!total->maps) {
    total->count = series->count;
    total->voxels = g_steal_pointer(&series->voxels);
    total->maps = vol_alloc_spillable(total->count, MAPS * sizeof(double), job, error);
  }
  for (int64_t voxel = 0; total->maps && voxel < total->count; voxel++) {
    total->maps[MEAN * total->count + voxel] += vol_bayes_get_voxel(bayes, voxel)->effect;
    total->maps[SD * total->count + voxel] += vol_bayes_get_voxel(bayes, voxel)->variance;
  }
  return total->maps != NULL;
}

/* Returns how many voxels have a probability over 0.95. */
static int64_t finish_maps(const Total *total, int runs, double threshold) {
  double *mean = total->maps + MEAN * total->count;
  double *sd = total->maps + SD * total->count;
  double *probability = total->maps + PROBABILITY * total->count;
  double df = total->df;
  int64_t likely = 0;

  for (int64_t voxel = 0; voxel < total->count; voxel++) {
    mean[voxel] /= runs;
    sd[voxel] = sqrt(sd[voxel]) / runs;
    if (sd[voxel] == 0)
      continue;

    double z = (threshold - mean[voxel]) / sd[voxel];

    probability[voxel] =
      exp(df > 0 ? vol_t_log_tail(z * sqrt(df / (df - 2)), df) : vol_normal_log_tail(z));
    likely += probability[voxel] > 0.95;
  }
  return likely;
}

static bool has_estimates(const Total *total) {
  for (int64_t voxel = 0; voxel < total->count; voxel++)
    if (total->maps[SD * total->count + voxel] > 0)
      return true;
  return false;
}

static bool set_outputs(VolCall *call, const Total *total, GError **error) {
  VolJob *job = vol_call_get_job(call);
  int runs = vol_call_count_inputs(call, NULL);
  int64_t likely = finish_maps(total, runs, vol_call_get_real(call, "threshold"));
  g_autoptr(VolVolume) maps = vol_voxels_scatter(
    total->voxels, total->count, vol_call_get_header(call, NULL), total->maps, MAPS, job, error);

  if (!maps)
    return false;
  if (!has_estimates(total))
    vol_warn_of_no_fit(job);
  if (total->unconverged > 0)
    vol_job_warn(job,
                 _("The fit did not converge in %d iterations, for %d of %d runs, so the maps are "
                   "not final. Give a --mask of the brain, or raise --iterations"),
                 total->rounds, total->unconverged, runs);

  VolRecord *report = vol_record_new();

  vol_call_set_output(call, NULL, vol_view_frames(maps, PROBABILITY, 1));
  vol_call_set_output(call, "mean", vol_view_frames(maps, MEAN, 1));
  vol_call_set_output(call, "sd", vol_view_frames(maps, SD, 1));
  vol_call_set_output(call, "report", report);

  vol_record_set_int(report, "runs", runs);
  vol_record_set_int(report, "voxels", total->count);
  vol_record_set_int(report, "voxels_over_95_percent", likely);
  if (is_conjugate(call)) {
    vol_record_set_real(report, "df", total->df);
  } else {
    vol_record_set_int(report, "iterations", total->rounds);
    vol_record_set(report, "converged", g_variant_new_boolean(total->unconverged == 0));
  }
  return true;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(GPtrArray) designs = g_ptr_array_new_with_free_func((GDestroyNotify)vol_design_free);
  g_autoptr(GPtrArray) contrasts = g_ptr_array_new_with_free_func(g_free);
  g_auto(Total) total = {0};
  int runs = vol_call_count_inputs(call, NULL);

  /* All are made before any is fitted, so that a mistake in the last run shows at once. */
  for (int run = 0; run < runs; run++) {
    const VolVolume *bold = vol_call_get_nth_input(call, NULL, run);
    VolDesign *design = vol_call_make_design(call, run, error);

    if (!design)
      return false;
    g_ptr_array_add(designs, design);
    g_ptr_array_add(contrasts, make_contrast(call, bold, design, error));
    if (!contrasts->pdata[run])
      return vol_blame_origin(bold, error);
  }

  for (int run = 0; run < runs; run++) {
    vol_job_set_phase(vol_call_get_job(call), run, runs);
    if (!add_run(call, run, designs->pdata[run], contrasts->pdata[run], &total, error))
      return false;
  }
  return set_outputs(call, &total, error);
}

const VolOp vol_op_bayes_glm = {
  .name = "bayes-glm",
  .summary = N_("Map the probability of a response to a task, with a Bayesian linear model"),
  .description =
    N_("The design is that of `glm`. The spatial and shrinkage priors learn their strength from "
       "the data, by variational Bayes run to convergence; the spatial one takes the place of "
       "smoothing. The conjugate prior has a closed form. Several runs are fitted apart, and the "
       "effect is their average."),
  .category = N_("fMRI"),
  .example = "vol bayes-glm run-1_bold.nii.gz --contrast 'face - house' --threshold 0.5 "
             "--mean mean.nii.gz --sd sd.nii.gz -o probability.nii.gz",
  .citation = "Penny, Kiebel and Friston 2003, NeuroImage 19:727; Penny, Trujillo-Barreto and "
              "Friston 2005, NeuroImage 24:350",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .check = check,
  .run = run,
};
