#include "connect/nuisance.h"

#include "core/base.h"
#include "op/call.h"

/* With fewer, every correlation is ±1. */
enum { LEAST_FREEDOM = 2 };

/* The part of a series' sum of squares that rounding to ten digits can leave. */
static const double NOTHING = 1e-18;

static double get_period(const VolCall *call, const char *name) {
  return vol_param_find(call->op->params, name) && vol_call_has(call, name)
           ? vol_call_get_real(call, name)
           : 0;
}

static bool add_confounds(const VolCall *call, const VolTable *confounds, VolDesign *design,
                          GError **error) {
  const char *patterns = vol_call_get_text(call, "confound-columns");

  if (design->rows <= LEAST_FREEDOM) {
    vol_fail(error, VOL_ERROR_FAILED, _("A series in time needs at least %d frames, not %d"),
             LEAST_FREEDOM + 1, design->rows);
    return vol_blame_origin(vol_call_get_input(call, NULL), error);
  }
  if (confounds)
    return vol_design_add_table(design, confounds, patterns, error);
  return !patterns || vol_fail(error, VOL_ERROR_USAGE, _("--confound-columns needs --confounds"));
}

VolCleaner *vol_nuisance_make(const VolCall *call, int frames, const VolTable *confounds,
                              GError **error) {
  g_autoptr(VolDesign) design = vol_design_new(frames);
  VolCleaning cleaning = {
    .detrend = vol_call_has(call, "detrend") ? (int)vol_call_get_int(call, "detrend") : !!confounds,
    .high_pass = get_period(call, "high-pass"),
    .low_pass = get_period(call, "low-pass"),
    .confounds = design,
    .scale = VOL_SCALE_CENTRE,
  };

  if (!add_confounds(call, confounds, design, error) ||
      (cleaning.high_pass + cleaning.low_pass > 0 &&
       !vol_call_find_tr(call, vol_call_get_input(call, NULL), &cleaning.tr, error)))
    return NULL;

  g_autoptr(VolCleaner) cleaner = vol_cleaner_new(frames, &cleaning, error);

  if (cleaner && vol_cleaner_get_df(cleaner) < LEAST_FREEDOM) {
    vol_fail(error, VOL_ERROR_FAILED,
             _("Too little would be left of %d frames. Widen the band, or use fewer confounds"),
             frames);
    return NULL;
  }
  return g_steal_pointer(&cleaner);
}

void vol_nuisance_remove(const VolCleaner *cleaner, VolMatrix *series) {
  g_autofree double *values = g_new(double, series->rows);

  for (int column = 0; column < series->columns; column++) {
    double before = 0;
    double after = 0;

    for (int row = 0; row < series->rows; row++) {
      values[row] = VOL_AT(series, row, column);
      before += values[row] * values[row];
    }
    vol_cleaner_apply(cleaner, values);
    for (int row = 0; row < series->rows; row++)
      after += values[row] * values[row];
    for (int row = 0; row < series->rows; row++)
      VOL_AT(series, row, column) = after <= NOTHING * before ? 0 : values[row];
  }
}

double vol_fisher_z(double r) {
  return atanh(CLAMP(r, -1 + 1e-7, 1 - 1e-7));
}
