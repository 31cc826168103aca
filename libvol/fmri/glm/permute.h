/* The family-wise error rate, from the largest statistic under random relabellings. */
#pragma once

#include "fmri/glm/model.h"

typedef enum { VOL_TAIL_BOTH, VOL_TAIL_POSITIVE, VOL_TAIL_NEGATIVE } VolTail;

/* clang-format off */
#define VOL_TAIL_PARAM                                                                             \
  {.name = "tail", .type = VOL_PARAM_CHOICE, .choices = "both|positive|negative",                  \
   .fallback = "both", .help = N_("The signs that count")}

#define VOL_ALPHA_PARAM                                                                            \
  {.name = "alpha", .type = VOL_PARAM_REAL, .flags = VOL_PARAM_POSITIVE, .fallback = "0.05",       \
   .max = 1, .slider_max = 0.1, .help = N_("The error rate to allow")}
/* clang-format on */

/* A value turned so that larger is more significant. */
static inline double vol_tail_fold(VolTail tail, double value) {
  return tail == VOL_TAIL_NEGATIVE || (tail == VOL_TAIL_BOTH && value < 0) ? -value : value;
}

typedef struct {
  int count; /* lowered if there are fewer relabellings than this */
  uint32_t seed;
  VolTail tail; /* not for an F test */
  double alpha;

  /* Results. */
  bool flips_signs;
  double threshold; /* the z that a voxel must pass for its p to be at most alpha */
} VolPermutation;

/* The corrected p of each voxel; 1 outside the mask. */
VolVolume *vol_model_permute(const VolModel *model, VolVolume *data, VolVolume *mask,
                             VolPermutation *test, VolJob *job, GError **error);
