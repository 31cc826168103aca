/* Parameters that `vol fmri` shares with the operations that it passes them on to. */
#pragma once

/* clang-format off */
#define VOL_SLICE_ORDER_PARAM                                                                      \
  {.name = "slice-order", .type = VOL_PARAM_CHOICE,                                                \
   .choices = "ascending|descending|interleaved|interleaved-even|interleaved-descending",          \
   .help = N_("The order of evenly timed slices, as stored; by default, the sidecar's "            \
              "SliceTiming. Counted from 1, interleaved is 1, 3, … 2, 4, … and interleaved-even "  \
              "starts at 2")}

#define VOL_NOISE_PARAM                                                                            \
  {.name = "noise", .type = VOL_PARAM_CHOICE, .choices = "ols|ar1", .fallback = "ar1",             \
   .help = N_("White noise, or noise that each frame carries over from the last")}

#define VOL_HRF_PARAM                                                                              \
  {.name = "hrf", .type = VOL_PARAM_CHOICE, .choices = "canonical|derivative|dispersion",          \
   .fallback = "canonical",                                                                        \
   .help = N_("The response alone, with its derivative in time, or with that in width as well")}

#define VOL_DRIFT_PARAM                                                                            \
  {.name = "high-pass", .type = VOL_PARAM_REAL, .fallback = "128", .unit = "s", .max = INFINITY,   \
   .help = N_("Model drifts with a longer period than this; 0 for none")}

#define VOL_CORRECTION_PARAM                                                                       \
  {.name = "correction", .type = VOL_PARAM_CHOICE, .choices = "none|bonferroni|fdr",               \
   .fallback = "fdr",                                                                              \
   .help = N_("Hold alpha for each voxel, for any false voxel at all, or for the share of them")}
/* clang-format on */
