/* The level of noise, from which the denoising filters take their strength. */
#pragma once

#include "core/base.h"

#include <vol/call.h>

#define VOL_NOISE_PARAM                                                                            \
  {                                                                                                \
    .name = "noise-sd", .type = VOL_PARAM_REAL, .flags = VOL_PARAM_POSITIVE,                       \
    .help = N_("Standard deviation of the noise; more smooths more. By default it is estimated")   \
  }

/* The result, and a report of the noise. */
extern const VolPort vol_noise_outputs[];

/* The call's --noise-sd, or else an estimate from its input, which may be 0. Sets the report. */
bool vol_noise_find(VolCall *call, double *noise, GError **error);
