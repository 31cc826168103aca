/* Parameters that several operations share. */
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

#define VOL_TAIL_PARAM                                                                             \
  {.name = "tail", .type = VOL_PARAM_CHOICE, .choices = "both|positive|negative",                  \
   .fallback = "both", .help = N_("The signs that count")}

#define VOL_ALPHA_PARAM                                                                            \
  {.name = "alpha", .type = VOL_PARAM_REAL, .flags = VOL_PARAM_POSITIVE, .fallback = "0.05",       \
   .max = 1, .slider_max = 0.1, .help = N_("The error rate to allow")}

#define VOL_PERCENT_PARAM                                                                          \
  {.name = "scale", .type = VOL_PARAM_CHOICE, .choices = "percent|none", .fallback = "percent",    \
   .help = N_("Give effects in percent of each voxel's mean in each run, or in the data's units")}
/* clang-format on */

typedef enum { VOL_NOISE_OLS, VOL_NOISE_AR1 } VolNoise;
typedef enum { VOL_EFFECT_PERCENT, VOL_EFFECT_UNSCALED } VolEffectScale;
typedef enum { VOL_TAIL_BOTH, VOL_TAIL_POSITIVE, VOL_TAIL_NEGATIVE } VolTail;

/* A value turned so that larger is more significant. */
static inline double vol_tail_fold(VolTail tail, double value) {
  return tail == VOL_TAIL_NEGATIVE || (tail == VOL_TAIL_BOTH && value < 0) ? -value : value;
}
