/* The family-wise error rate, from the largest statistic under random relabellings. */
#pragma once

#include "fmri/choices.h"
#include "fmri/glm/model.h"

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
