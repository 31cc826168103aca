/* The general linear model of one run, or of one group, with a contrast to estimate. */
#pragma once

#include "fmri/design/design.h"

typedef struct {
  int df;
  VolMatrix *basis;    /* orthonormal rows that span the design's columns */
  VolMatrix *contrast; /* independent rows of weights on the basis */
} VolModel;

/* Fails if the design or the contrast will not do. */
VolModel *vol_model_new(const VolDesign *design, const char *contrast, GError **error);
void vol_model_free(VolModel *model);

typedef struct {
  bool is_ar1;
  bool in_percent; /* of each voxel's mean */
  bool keeps_fit;
} VolFitOptions;

/* Where the estimates of a contrast of `rows` rows are kept: first the effects, then the lower
 * triangle of their covariance. */
static inline int vol_covariance_frame(int rows, int row, int column) {
  return rows + row * (row + 1) / 2 + column;
}

static inline int vol_count_estimates(int rows) {
  return vol_covariance_frame(rows, rows, 0);
}

typedef struct {
  VolVolume *estimates; /* a frame for each; zero outside the mask */
  VolVolume *weights;   /* if kept: the fit is their sum over the rows of `shapes` */
  VolMatrix *shapes;
} VolFitted;

bool vol_model_fit(const VolModel *model, VolVolume *data, VolVolume *mask, VolFitOptions options,
                   VolFitted *fit, VolJob *job, GError **error);
void vol_fitted_clear(VolFitted *fit);

/* The fitted series of an array of VolFitted, one run after another, worked out as they are read.
 */
VolVolume *vol_view_fitted(GArray *fits, const VolHeader *first_run);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolModel, vol_model_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolFitted, vol_fitted_clear)
