#include "fmri/bayes/bayes.h"

#include "core/base.h"
#include "core/memory.h"

enum { CHUNK = 256 };

/* The shape and the scale of the conjugate model's inverse Gamma prior on the noise's variance. */
static const double vague = 0.001;

typedef struct {
  const VolBayes *bayes;
  VolMatrix *filters; /* a row for each frame: y's weights in Xᵀ y, term after term */
} Summing;

/* AR(1) noise is taken as given its first frame. */
static VolMatrix *make_filters(const VolMatrix *x, bool is_ar1) {
  VolMatrix *filters = vol_matrix_new(x->rows, VOL_TERMS * x->columns);

  for (int t = is_ar1; t < x->rows; t++)
    for (int i = 0; i < x->columns; i++) {
      VOL_AT(filters, t, i) = VOL_AT(x, t, i);
      if (is_ar1) {
        VOL_AT(filters, t, x->columns + i) += VOL_AT(x, t - 1, i);
        VOL_AT(filters, t - 1, x->columns + i) += VOL_AT(x, t, i);
        VOL_AT(filters, t - 1, 2 * x->columns + i) = VOL_AT(x, t - 1, i);
      }
    }
  return filters;
}

static void sum_series(const Summing *summing, const float *series, VolBayesVoxel *voxel) {
  const VolBayes *bayes = summing->bayes;
  int frames = summing->filters->rows;
  double mean = 0;
  double variance = 0;

  for (int t = 0; t < frames; t++)
    mean += series[t];
  mean /= frames;
  for (int t = 0; t < frames; t++)
    variance += (series[t] - mean) * (series[t] - mean) / frames;
  if (!(variance > 0)) {
    voxel->effect = voxel->variance = variance;
    return;
  }

  /* As in `glm`, the deviation stands in for a mean that is lost in the noise. */
  double gain = bayes->in_percent ? 100 / fmax(fabs(mean), sqrt(variance)) : 1;
  double previous = 0;

  voxel->is_fitted = true;
  for (int t = 0; t < frames; t++) {
    const double *filter = &VOL_AT(summing->filters, t, 0);
    double y = gain * (series[t] - (bayes->in_percent ? mean : 0));

    for (int i = 0; i < summing->filters->columns; i++)
      voxel->lists[i] += y * filter[i];
    if (t > 0 || !bayes->is_ar1)
      voxel->squares[0] += y * y;
    voxel->squares[1] += 2 * y * previous;
    voxel->squares[2] += previous * previous;
    previous = bayes->is_ar1 ? y : 0;
  }
}

static bool sum_chunk(int64_t chunk, int worker, void *data, GError **error) {
  const Summing *summing = data;
  const VolSeries *series = summing->bayes->series;

  for (int64_t voxel = chunk * CHUNK; voxel < MIN((chunk + 1) * CHUNK, series->count); voxel++)
    sum_series(summing, series->values + voxel * series->frames,
               vol_bayes_get_voxel(summing->bayes, voxel));
  return true;
}

VolBayes *vol_bayes_new(const VolDesign *design, const double *contrast, const VolSeries *series,
                        bool is_ar1, bool in_percent, VolJob *job, GError **error) {
  g_autoptr(VolBayes) bayes = g_new(VolBayes, 1);
  g_autoptr(VolMatrix) x = vol_design_dup_matrix(design);
  g_autoptr(VolMatrix) filters = make_filters(x, is_ar1);
  g_autoptr(VolMatrix) normals = vol_matrix_cross(filters, x);
  size_t size = (size_t)x->columns * x->columns;

  *bayes = (VolBayes){is_ar1,           in_percent,           x->columns,
                      x->rows - is_ar1, .contrast = contrast, .series = series};
  for (int term = 0; term < VOL_TERMS; term++) {
    bayes->normal[term] = vol_matrix_new(x->columns, x->columns);
    memcpy(bayes->normal[term]->values, normals->values + term * size, size * sizeof(double));
  }

  bayes->posteriors =
    vol_alloc_spillable(series->count, vol_bayes_get_stride(bayes) * sizeof(double), job, error);
  if (!bayes->posteriors || !vol_job_parallel(job, vol_ceil_div(series->count, CHUNK), sum_chunk,
                                              &(Summing){bayes, filters}, error))
    return NULL;
  return g_steal_pointer(&bayes);
}

void vol_bayes_free(VolBayes *bayes) {
  for (int term = 0; term < VOL_TERMS; term++)
    g_free(bayes->normal[term]);
  vol_free(bayes->posteriors);
  g_free(bayes);
}

/* aᵀ M b. */
static double multiply_through(const double *a, const VolMatrix *matrix, const double *b) {
  double sum = 0;

  for (int row = 0; row < matrix->rows; row++) {
    double product = 0;

    for (int column = 0; column < matrix->columns; column++)
      product += VOL_AT(matrix, row, column) * b[column];
    sum += a[row] * product;
  }
  return sum;
}

double vol_bayes_fit_conjugate(const VolBayes *bayes, const bool *is_flat) {
  g_autoptr(VolMatrix) precision = vol_matrix_copy(bayes->normal[0]);
  double df = bayes->rows + 2 * vague;

  for (int i = 0; i < bayes->columns; i++) {
    VOL_AT(precision, i, i) += !is_flat[i];
    df -= is_flat[i];
  }

  g_autoptr(VolMatrix) covariance = vol_matrix_invert(precision, NULL);

  if (!covariance)
    return NAN;

  double spread = multiply_through(bayes->contrast, covariance, bayes->contrast);

  for (int64_t place = 0; place < bayes->series->count; place++) {
    VolBayesVoxel *voxel = vol_bayes_get_voxel(bayes, place);

    if (!voxel->is_fitted)
      continue;

    double rest = voxel->squares[0] - multiply_through(voxel->lists, covariance, voxel->lists);

    voxel->effect = multiply_through(bayes->contrast, covariance, voxel->lists);
    voxel->variance = spread * (2 * vague + fmax(rest, 0)) / (df - 2);
  }
  return df;
}
