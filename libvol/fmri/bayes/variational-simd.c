/* The updates of Penny, Kiebel and Friston (2003) for AR(1) noise, with a voxel in each lane. */
#include "fmri/bayes/bayes.h"
#include "fmri/doubles.h"

/* Noise is kept stationary. At 1, it could not be told from the constant. */
static const double most_carry = 0.99;

/* A VolBayesVoxel, with a vector for each number. */
typedef struct {
  VolDoubles effect;
  VolDoubles variance;
  VolDoubles is_fitted;
  VolDoubles squares[VOL_TERMS];
  VolDoubles precision;
  VolDoubles carry;
  VolDoubles carry_squared;
  VolDoubles degree;
  VolDoubles move;
  VolDoubles lists[];
} Voxels;

G_STATIC_ASSERT(sizeof(Voxels) == VOL_DOUBLES * sizeof(VolBayesVoxel));

/* Leaves the weights' precision matrix in `factors`, and its product with their mean in `pull`. */
static void weigh_evidence(const VolBayes *bayes, const VolSweep *sweep, const Voxels *voxels,
                           VolDoubles *factors, VolDoubles *pull) {
  size_t size = bayes->columns;
  const VolDoubles shares[VOL_TERMS] = {voxels->precision, -voxels->precision * voxels->carry,
                                        voxels->precision * voxels->carry_squared};

  for (size_t row = 0; row < size; row++) {
    pull[row] = sweep->alphas[row] * voxels->lists[VOL_LIST_NEAR * size + row];
    for (int term = 0; term < VOL_TERMS; term++)
      pull[row] += shares[term] * voxels->lists[term * size + row];

    for (size_t cell = row * size; cell <= row * size + row; cell++)
      factors[cell] = shares[0] * bayes->normal[0]->values[cell] +
                      shares[1] * bayes->normal[1]->values[cell] +
                      shares[2] * bayes->normal[2]->values[cell];
    factors[row * size + row] += sweep->alphas[row] * voxels->degree;
  }
}

/* Walks the weights' covariance a column at a time. Gives the expected terms of the residuals' sum
 * of squares, and the variances of the weights and of the contrast. */
static void sum_residuals(const VolBayes *bayes, Voxels *voxels, const VolDoubles *factors,
                          VolDoubles *column, VolDoubles rests[VOL_TERMS]) {
  int size = bayes->columns;
  const VolDoubles *mean = voxels->lists + (size_t)VOL_LIST_MEAN * size;
  VolDoubles zero = {0};

  voxels->effect = voxels->variance = zero;
  memcpy(rests, voxels->squares, sizeof voxels->squares);
  for (int j = 0; j < size; j++) {
    VolDoubles sums[VOL_TERMS];

    for (int i = j; i < size; i++)
      column[i] = zero + (double)(i == j);
    vol_doubles_solve(factors, size, size, j, column);
    voxels->lists[VOL_LIST_SPREAD * size + j] = column[j];
    voxels->effect += bayes->contrast[j] * mean[j];

    for (int term = 0; term < VOL_TERMS; term++)
      sums[term] = -mean[j] * voxels->lists[term * size + j];
    for (int i = j; i < size; i++) {
      VolDoubles moment = (i == j ? 0.5 : 1) * (column[i] + mean[i] * mean[j]);

      for (int term = 0; term < VOL_TERMS; term++)
        sums[term] += moment * VOL_AT(bayes->normal[term], j, i);
    }
    for (int term = 0; term < VOL_TERMS; term++)
      rests[term] += 2 * sums[term];
    for (int i = j; bayes->contrast[j] != 0 && i < size; i++)
      voxels->variance += (i == j ? 1 : 2) * bayes->contrast[i] * bayes->contrast[j] * column[i];
  }
}

static void update_noise(const VolBayes *bayes, Voxels *voxels, const VolDoubles rests[VOL_TERMS]) {
  if (bayes->is_ar1) {
    VolDoubles carry = rests[1] / (2 * rests[2]);
    VolDoubles limit = vol_doubles_splat(most_carry);

    carry = vol_doubles_select(carry > limit, limit, carry);
    voxels->carry = vol_doubles_select(carry < -limit, -limit, carry);
    voxels->carry_squared = voxels->carry * voxels->carry + 1 / (voxels->precision * rests[2]);
  }

  VolDoubles squares = rests[0] - voxels->carry * rests[1] + voxels->carry_squared * rests[2];

  voxels->precision = (VOL_PRIOR_SHAPE + bayes->rows / 2.0) / (VOL_PRIOR_RATE + squares / 2);
}

static void update(const VolBayes *bayes, const VolSweep *sweep, Voxels *voxels,
                   VolDoubles *scratch) {
  size_t size = bayes->columns;
  VolDoubles *mean = voxels->lists + VOL_LIST_MEAN * size;
  VolDoubles *change = scratch + size;
  VolDoubles *factors = change + size;
  VolDoubles rests[VOL_TERMS];

  weigh_evidence(bayes, sweep, voxels, factors, change);
  vol_doubles_factor(factors, bayes->columns, size);
  vol_doubles_solve(factors, bayes->columns, size, 0, change);
  for (size_t i = 0; i < size; i++) {
    change[i] = sweep->relaxation * (change[i] - mean[i]);
    mean[i] += change[i];
  }

  sum_residuals(bayes, voxels, factors, scratch, rests);
  update_noise(bayes, voxels, rests);

  voxels->move = (VolDoubles){0};
  for (size_t i = 0; i < size; i++) {
    VolDoubles move = change[i] * change[i] / voxels->lists[VOL_LIST_SPREAD * size + i];

    voxels->move = vol_doubles_select(move < voxels->move, voxels->move, move);
  }
}

void VOL_KERNEL(vol_bayes_update)(const VolBayes *bayes, const VolSweep *sweep,
                                  const int64_t *voxels, int count) {
  size_t stride = vol_bayes_get_stride(bayes);
  VolDoubles *numbers = vol_doubles_new(stride + (2 + (size_t)bayes->columns) * bayes->columns);

  for (int first = 0; first < count; first += VOL_DOUBLES) {
    double *own[VOL_DOUBLES];

    for (int lane = 0; lane < VOL_DOUBLES; lane++)
      own[lane] = bayes->posteriors + voxels[MIN(first + lane, count - 1)] * stride;
    for (size_t i = 0; i < stride; i++)
      for (int lane = 0; lane < VOL_DOUBLES; lane++)
        numbers[i][lane] = own[lane][i];

    update(bayes, sweep, (Voxels *)numbers, numbers + stride);
    for (size_t i = 0; i < stride; i++)
      for (int lane = 0; lane < VOL_DOUBLES; lane++)
        own[lane][i] = numbers[i][lane];
  }
  g_aligned_free(numbers);
}
