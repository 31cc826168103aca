#include "core/base.h"
#include "fmri/preprocess/cleaner.h"
#include "op/call.h"

static const VolParam params[] = {
  {.name = "detrend",
   .type = VOL_PARAM_INT,
   .fallback = "1",
   .max = 20,
   .slider_max = 5,
   .help = N_("The degree of the polynomial trend to take out; 0 for none")},
  {.name = "high-pass",
   .type = VOL_PARAM_REAL,
   .unit = "s",
   .max = INFINITY,
   .help = N_("Take out waves with a longer period than this: 100 for 0.01 Hz")},
  {.name = "low-pass",
   .type = VOL_PARAM_REAL,
   .unit = "s",
   .max = INFINITY,
   .help = N_("Take out waves with a shorter period than this: 10 for 0.1 Hz")},
  VOL_CONFOUNDS_PARAM,
  {.name = "scale",
   .type = VOL_PARAM_CHOICE,
   .choices = "none|center|percent|zscore",
   .fallback = "none",
   .help =
     N_("Keep each voxel's mean; or take it out, and then perhaps divide by it or by the SD")},
  VOL_TR_PARAM,
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("The time series")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("The voxels to clean; the result is zero elsewhere")},
  VOL_CONFOUNDS_PORT,
  {0},
};

static const VolPort outputs[] = {
  {"output", .help = N_("The cleaned series")},
  {"report", VOL_KIND_RECORD, .help = N_("The degrees of freedom that are left")},
  {0},
};

static double get_period(const VolCall *call, const char *name) {
  return vol_call_has(call, name) ? vol_call_get_real(call, name) : 0;
}

static bool run(VolCall *call, GError **error) {
  VolVolume *series = vol_call_get_input(call, NULL);
  g_autoptr(VolDesign) confounds = vol_design_new((int)vol_call_get_header(call, NULL)->shape[3]);
  VolCleaning cleaning = {
    .detrend = (int)vol_call_get_int(call, "detrend"),
    .high_pass = get_period(call, "high-pass"),
    .low_pass = get_period(call, "low-pass"),
    .confounds = confounds,
    .scale = vol_call_get_choice(call, "scale"),
  };
  bool filters = cleaning.high_pass > 0 || cleaning.low_pass > 0;

  if (!vol_require_series(series, error) || !vol_call_add_confounds(call, 0, confounds, error) ||
      (filters && !vol_call_find_tr(call, series, &cleaning.tr, error)))
    return false;

  g_autoptr(VolCleaner) cleaner = vol_cleaner_new(confounds->rows, &cleaning, error);

  if (!cleaner)
    return false;

  VolRecord *report = vol_record_new();

  vol_record_set_int(report, "df", vol_cleaner_get_df(cleaner));
  vol_call_set_output(call, "report", report);
  return vol_call_set_output(call, NULL,
                             vol_cleaner_map(cleaner, series, vol_call_get_input(call, "mask"),
                                             vol_call_get_job(call), error));
}

const VolOp vol_op_clean = {
  .name = "clean",
  .alias = "detrend",
  .summary = N_("Detrend a time series, filter it, and regress out confounds"),
  .description = N_("All are done in one least-squares step, so none brings back what another took "
                    "out. The filters keep or drop whole cosines. A frame with NaN stays NaN, and "
                    "counts as lying on a line between its neighbours."),
  .category = N_("fMRI"),
  .example = "vol clean bold.nii.gz --high-pass 40 --low-pass 6 --scale zscore -o clean.nii.gz",
  .citation = "Lindquist et al. 2019, Human Brain Mapping 40:2358",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
