/* The design of a run, from a call that takes the runs at its first port and lists these. */
#pragma once

#include "fmri/choices.h"
#include "fmri/design/design.h"

#define VOL_CONFOUNDS_PORT                                                                         \
  {                                                                                                \
    "confounds", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL | VOL_PORT_MANY,               \
      N_(                                                                                          \
        "Signals of no interest, such as motion: a table for each run, with a row for each frame") \
  }

#define VOL_CONFOUNDS_PARAM                                                                        \
  {                                                                                                \
    .name = "confound-columns", .type = VOL_PARAM_TEXT,                                            \
    .help = N_("The confounds to use, as trans_*,rot_*,csf; by default, all")                      \
  }

/* clang-format off */
#define VOL_DESIGN_PORTS                                                                           \
  VOL_EVENTS_PORT,                                                                                 \
  VOL_CONFOUNDS_PORT,                                                                              \
  {"design", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL | VOL_PORT_MANY,                   \
   N_("A whole design matrix for each run, in place of the events, drifts and constant")}

#define VOL_DESIGN_PARAMS                                                                          \
  VOL_TR_PARAM,                                                                                    \
  VOL_HRF_PARAM,                                                                                   \
  VOL_DRIFT_PARAM,                                                                                 \
  {.name = "reference-time", .type = VOL_PARAM_REAL, .unit = "s",                                  \
   .help = N_("The time of the first frame on the events' clock; by default, the middle of the "   \
              "sidecar's slice times, or else 0")},                                                \
  VOL_CONFOUNDS_PARAM
/* clang-format on */

/* Conditions, confounds, drifts and a constant; or the supplied matrix, and confounds. */
VolDesign *vol_call_make_design(const VolCall *call, int run, GError **error);

/* Needs only VOL_CONFOUNDS_PORT and VOL_CONFOUNDS_PARAM. Adds nothing if none were given. */
bool vol_call_add_confounds(const VolCall *call, int run, VolDesign *design, GError **error);
