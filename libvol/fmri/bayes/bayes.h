/* The Bayesian linear model of one run. */
#pragma once

#include "core/cpu.h"
#include "fmri/design/design.h"
#include "fmri/series.h"

/* AR(1) noise, e(t) - a e(t - 1), has the sum of squares S₀ - a S₁ + a² S₂. Every product of series
 * is therefore kept as those three terms; with white noise, the last two are zero. */
enum { VOL_TERMS = 3 };

/* All that the fits need to know of a voxel's series y, and what they find. */
typedef struct {
  double effect; /* the posterior of the contrast: 0 if y is constant, and NaN if it has a NaN */
  double variance;
  double is_fitted;
  double squares[VOL_TERMS]; /* yᵀ y */

  /* Variational Bayes. */
  double precision; /* of the noise */
  double carry;     /* the mean of a, and that of a² */
  double carry_squared;
  double degree; /* the diagonal of the prior's matrix */
  double move;   /* the largest last change in a mean, squared and over its variance */

  double lists[]; /* each of those below has a value for every column */
} VolBayesVoxel;

enum {
  VOL_LIST_PRODUCTS,         /* Xᵀ y, for each term */
  VOL_LIST_MEAN = VOL_TERMS, /* of the weights */
  VOL_LIST_SPREAD,           /* their variances */
  VOL_LIST_NEAR,             /* the sum of the neighbours' means */
  VOL_LISTS,
};

typedef struct {
  bool is_ar1;
  bool in_percent; /* of each voxel's mean */
  int columns;
  int rows;                     /* the frames that have a likelihood */
  VolMatrix *normal[VOL_TERMS]; /* Xᵀ X */
  const double *contrast;
  const VolSeries *series;
  double *posteriors; /* a VolBayesVoxel for each of its voxels */
} VolBayes;

static inline size_t vol_bayes_get_stride(const VolBayes *bayes) {
  return sizeof(VolBayesVoxel) / sizeof(double) + (size_t)VOL_LISTS * bayes->columns;
}

static inline VolBayesVoxel *vol_bayes_get_voxel(const VolBayes *bayes, int64_t voxel) {
  return (VolBayesVoxel *)(bayes->posteriors + voxel * vol_bayes_get_stride(bayes));
}

static inline double *vol_bayes_get_list(const VolBayes *bayes, int64_t voxel, int list) {
  return vol_bayes_get_voxel(bayes, voxel)->lists + (size_t)list * bayes->columns;
}

/* Borrows the contrast and the series. */
VolBayes *vol_bayes_new(const VolDesign *design, const double *contrast, const VolSeries *series,
                        bool is_ar1, bool in_percent, VolJob *job, GError **error);
void vol_bayes_free(VolBayes *bayes);

/* For white noise. Each weight's prior has the noise's variance, unless `is_flat`.
 * Returns the degrees of freedom of the posterior, which is Student's t. */
double vol_bayes_fit_conjugate(const VolBayes *bayes, const bool *is_flat);

typedef struct {
  const bool *is_flat;  /* for each column: whether it goes without a prior */
  const int64_t *shape; /* of the grid, for the spatial prior; NULL for shrinkage */
  int most_rounds;

  /* Results. */
  int rounds;
  bool has_converged;
} VolVariational;

bool vol_bayes_fit_variational(const VolBayes *bayes, VolVariational *result, VolJob *job,
                               GError **error);

/* The Gamma prior of every precision. */
#define VOL_PRIOR_SHAPE 0.1
#define VOL_PRIOR_RATE 0.1

typedef struct {
  const double *alphas; /* the prior precision of each column */
  double relaxation;    /* a mean goes this many times the way to its update */
} VolSweep;

/* Updates the weights of some voxels, then their noise. None may be a neighbour of another. */
VOL_KERNEL_DECLARE(void, vol_bayes_update,
                   (const VolBayes *bayes, const VolSweep *sweep, const int64_t *voxels,
                    int count));

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolBayes, vol_bayes_free)
