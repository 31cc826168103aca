/* What is removed from time series before they are compared. */
#pragma once

#include "fmri/preprocess/cleaner.h"

/* clang-format off */
#define VOL_NUISANCE_PORT                                                                          \
  {"confounds", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,                                \
   N_("Signals to remove, such as motion, with a row for each frame")}

#define VOL_NUISANCE_PARAMS                                                                        \
  VOL_CONFOUNDS_PARAM,                                                                             \
  {.name = "detrend", .type = VOL_PARAM_INT, .max = 20,                                            \
   .help = N_("The degree of the trend to remove; by default, 1 with confounds and else 0")},      \
  VOL_TR_PARAM,                                                                                    \
  {.name = "high-pass", .type = VOL_PARAM_REAL, .unit = "s", .max = INFINITY,                      \
   .help = N_("Remove waves with a longer period than this: 100 for 0.01 Hz")}

/* An operation may leave this one out. */
#define VOL_LOW_PASS_PARAM                                                                         \
  {.name = "low-pass", .type = VOL_PARAM_REAL, .unit = "s", .max = INFINITY,                       \
   .help = N_("Remove waves with a shorter period than this: 10 for 0.1 Hz")}

#define VOL_FISHER_PARAM                                                                           \
  {.name = "fisher", .type = VOL_PARAM_BOOL, .help = N_("Give Fisher's z, artanh(r), for r")}
/* clang-format on */

/* Removes the mean, and all that the call asks. `confounds` may be NULL. */
VolCleaner *vol_nuisance_make(const VolCall *call, int frames, const VolTable *confounds,
                              GError **error);

/* Cleans each column of `series`. One with nothing left but rounding becomes 0. */
void vol_nuisance_remove(const VolCleaner *cleaner, VolMatrix *series);

/* Finite: r is kept 10⁻⁷ from ±1. */
double vol_fisher_z(double r);
