/* What `decode` and `searchlight` share: labelled frames, and their classification by vote. */
#pragma once

#include "fmri/design/run-design.h"

/* clang-format off */
#define VOL_PATTERN_PARAMS                                                                         \
  {.name = "classes", .type = VOL_PARAM_TEXT,                                                      \
   .help = N_("The conditions to tell apart, as face,house; by default, all")},                    \
  {.name = "delay", .type = VOL_PARAM_REAL, .fallback = "0", .unit = "s", .slider_max = 10,        \
   .help = N_("How long the response lags the events; 4 to 6 s, unless the onsets allow for it")}, \
  {.name = "cost", .type = VOL_PARAM_REAL, .flags = VOL_PARAM_POSITIVE, .fallback = "1",           \
   .max = 1e6, .slider_max = 10, .help = N_("The SVM's C: the price of a frame in the margin")},   \
  VOL_TR_PARAM,                                                                                    \
  VOL_CONFOUNDS_PARAM

#define VOL_PATTERN_PORTS                                                                          \
  {"bold", .flags = VOL_PORT_MANY, .help = N_("Two runs or more, on one grid")},                   \
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,                                            \
   .help = N_("The voxels to use; by default, all")},                                              \
  VOL_EVENTS_PORT,                                                                                 \
  VOL_CONFOUNDS_PORT
/* clang-format on */

/* A sample is a frame that falls in an event of one of the classes. They are in order of time. */
typedef struct {
  GPtrArray *classes; /* their names */
  double cost;
  int run_count;
  int count;
  int *labels; /* for each sample: its class, */
  int *runs;   /* its run, */
  int *frames; /* and its frame in that run */

  int64_t voxel_count;
  int64_t *voxels; /* x + nx (y + ny z), rising */
  float *values;   /* [voxel][sample]; each run is detrended and standardised on its own */
} VolPatterns;

VolPatterns *vol_call_find_patterns(const VolCall *call, GError **error);
void vol_patterns_free(VolPatterns *patterns);

/* For each sample, 1 or -1 if it has one of these two classes, and else 0. Needs g_free(). */
int8_t *vol_patterns_dup_signs(const VolPatterns *patterns, const int *labels, int one, int other);

/* Gives every sample the decision value of a classifier trained on the signs of the other runs. */
typedef bool (*VolDecider)(void *state, const int8_t *signs, double *decisions, GError **error);

/* One against one. A tied vote goes to the name that sorts first. Fills `predicted` unless it is
 * NULL, and returns the number of right answers, or -1. */
int vol_patterns_classify(const VolPatterns *patterns, const int *labels, VolDecider decide,
                          void *state, int *predicted, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolPatterns, vol_patterns_free)
