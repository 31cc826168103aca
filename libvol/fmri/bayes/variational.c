/* Variational Bayes, after Penny, Trujillo-Barreto and Friston (2005). The map of each column's
 * weights has the prior N(0, (α D)⁻¹), with its own α, learnt from all the voxels. D is the
 * identity, or the Laplacian of the graph of voxels that share a face.
 *
 * Voxels are coloured as a chessboard, so that all of one colour can be updated at once. */
#include "core/base.h"
#include "core/memory.h"
#include "fmri/bayes/bayes.h"
#include "fmri/voxels.h"

enum { CHUNK = 256, FACES = 6, COLOURS = 2, PLAIN_ROUNDS = 16 };

/* A fit has converged when a round moves no mean by this many of its SDs, and no α by this share.
 */
static const double tolerance = 1e-4;

/* Smoothing spreads a voxel a round; to overshoot gets to the same place in fewer. */
static const double overshoot = 1.7;

/* The rows of a tally, which has a value for each column. */
enum { ROUGHNESS, SPREAD, MOVE, TALLIES };

typedef struct {
  const VolBayes *bayes;
  const bool *is_flat;
  bool is_spatial;
  VolSweep sweep;
  int64_t (*near)[FACES]; /* for each voxel, its `degree` neighbours */
  int64_t *order;         /* the fitted voxels, colour after colour */
  int64_t starts[COLOURS + 1];
  int64_t constrained; /* how many have a prior, which one with no neighbour lacks */
  int colour;
  double *tallies; /* for each chunk of that colour */
} Fit;

static void find_neighbours(Fit *fit, const int64_t *shape, int64_t place) {
  const VolSeries *series = fit->bayes->series;
  int degree = 0;

  for (int face = 0; face < FACES; face++) {
    int64_t offset[3] = {0};

    offset[face / 2] = face % 2 ? 1 : -1;

    int64_t other = vol_voxels_find_near(series->voxels, series->count, shape, place, offset);

    if (other >= 0 && vol_bayes_get_voxel(fit->bayes, other)->is_fitted)
      fit->near[place][degree++] = other;
  }
  vol_bayes_get_voxel(fit->bayes, place)->degree = degree;
}

static int find_colour(int64_t voxel, const int64_t *shape) {
  return shape
           ? (int)((voxel % shape[0] + voxel / shape[0] % shape[1] + voxel / shape[0] / shape[1]) %
                   COLOURS)
           : COLOURS - 1;
}

static void arrange(Fit *fit, const int64_t *shape) {
  const VolSeries *series = fit->bayes->series;
  int64_t count = 0;

  for (int colour = 0; colour < COLOURS; colour++) {
    for (int64_t place = 0; place < series->count; place++) {
      VolBayesVoxel *voxel = vol_bayes_get_voxel(fit->bayes, place);

      if (!voxel->is_fitted || find_colour(series->voxels[place], shape) != colour)
        continue;
      voxel->precision = fit->bayes->rows / (voxel->squares[0] + 2 * VOL_PRIOR_RATE);
      voxel->degree = 1;
      if (shape)
        find_neighbours(fit, shape, place);
      fit->constrained += voxel->degree > 0;
      fit->order[count++] = place;
    }
    fit->starts[colour + 1] = count;
  }
}

static void sum_neighbours(const Fit *fit, int64_t place) {
  const VolBayes *bayes = fit->bayes;
  double *sums = vol_bayes_get_list(bayes, place, VOL_LIST_NEAR);
  int degree = (int)vol_bayes_get_voxel(bayes, place)->degree;

  memset(sums, 0, bayes->columns * sizeof *sums);
  for (int face = 0; face < degree; face++) {
    const double *mean = vol_bayes_get_list(bayes, fit->near[place][face], VOL_LIST_MEAN);

    for (int i = 0; i < bayes->columns; i++)
      sums[i] += mean[i];
  }
}

/* Adds the voxel's part of mᵀ D m and of tr(Σ D). Every edge has one end of the last colour. */
static void tally_voxel(const Fit *fit, int64_t place, double *tally) {
  const VolBayes *bayes = fit->bayes;
  const VolBayesVoxel *voxel = vol_bayes_get_voxel(bayes, place);
  const double *mean = vol_bayes_get_list(bayes, place, VOL_LIST_MEAN);
  const double *spread = vol_bayes_get_list(bayes, place, VOL_LIST_SPREAD);
  size_t size = bayes->columns;

  for (int face = 0; fit->colour == COLOURS - 1 && face < (int)voxel->degree; face++) {
    /* Shrinkage is as one neighbour that stays at zero. */
    const double *other = fit->is_spatial
                            ? vol_bayes_get_list(bayes, fit->near[place][face], VOL_LIST_MEAN)
                            : vol_bayes_get_list(bayes, place, VOL_LIST_NEAR);

    for (size_t i = 0; i < size; i++)
      tally[ROUGHNESS * size + i] += (mean[i] - other[i]) * (mean[i] - other[i]);
  }
  for (size_t i = 0; i < size; i++)
    tally[SPREAD * size + i] += voxel->degree * spread[i];
  tally[MOVE * size] = MAX(tally[MOVE * size], voxel->move);
}

static bool update_chunk(int64_t chunk, int worker, void *data, GError **error) {
  const Fit *fit = data;
  int64_t first = fit->starts[fit->colour] + chunk * CHUNK;
  int count = (int)MIN(CHUNK, fit->starts[fit->colour + 1] - first);
  const int64_t *places = fit->order + first;
  size_t size = (size_t)TALLIES * fit->bayes->columns;

  for (int i = 0; fit->is_spatial && i < count; i++)
    sum_neighbours(fit, places[i]);
  VOL_DISPATCH(vol_bayes_update)(fit->bayes, &fit->sweep, places, count);

  memset(fit->tallies + chunk * size, 0, size * sizeof(double));
  for (int i = 0; i < count; i++)
    tally_voxel(fit, places[i], fit->tallies + chunk * size);
  return true;
}

static bool sweep_voxels(Fit *fit, VolMatrix *total, VolJob *job, GError **error) {
  size_t size = fit->bayes->columns;

  for (fit->colour = 0; fit->colour < COLOURS; fit->colour++) {
    int64_t chunks = vol_ceil_div(fit->starts[fit->colour + 1] - fit->starts[fit->colour], CHUNK);

    if (!vol_job_parallel(job, chunks, update_chunk, fit, error))
      return false;
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
      const double *tally = fit->tallies + chunk * TALLIES * size;

      for (size_t i = 0; i < MOVE * size; i++)
        total->values[i] += tally[i];
      VOL_AT(total, MOVE, 0) = MAX(VOL_AT(total, MOVE, 0), tally[MOVE * size]);
    }
  }
  return true;
}

/* MacKay's form of the update has the paper's fixed point, and gets there sooner. Returns the
 * largest relative change. */
static double update_alphas(const Fit *fit, const VolMatrix *total, bool hurries, double *alphas) {
  double largest = 0;

  for (int i = 0; i < fit->bayes->columns; i++) {
    if (fit->is_flat[i])
      continue;

    double shape = VOL_PRIOR_SHAPE + (double)fit->constrained / 2;
    double rate = VOL_PRIOR_RATE + VOL_AT(total, ROUGHNESS, i) / 2;
    double spread = VOL_AT(total, SPREAD, i) / 2;
    double alpha = hurries ? (shape - alphas[i] * spread) / rate : shape / (rate + spread);

    largest = fmax(largest, fabs(1 - alphas[i] / alpha));
    alphas[i] = alpha;
  }
  return largest;
}

/* A voxel that drifts much has two optima: the drifts explain it, or noise that carries over does.
 * The first rounds decide, so they are the usual ones: least squares, then the paper's own updates
 * from the mean of α's prior, if the data are percentages, which that prior is meant for. */
static bool iterate(Fit *fit, VolVariational *result, VolJob *job, GError **error) {
  g_autofree double *alphas = g_new0(double, fit->bayes->columns);

  for (int round = 0; round < result->most_rounds && !result->has_converged; round++) {
    g_autoptr(VolMatrix) total = vol_matrix_new(TALLIES, fit->bayes->columns);
    bool hurries = round > PLAIN_ROUNDS;

    for (int i = 0; round == 1 && fit->bayes->in_percent && i < fit->bayes->columns; i++)
      alphas[i] = fit->is_flat[i] ? 0 : VOL_PRIOR_SHAPE / VOL_PRIOR_RATE;
    fit->sweep = (VolSweep){alphas, hurries && fit->is_spatial ? overshoot : 1};
    if (!sweep_voxels(fit, total, job, error))
      return false;
    if (!isfinite(VOL_AT(total, SPREAD, 0)))
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The fit broke down. Check for columns of the design that are nearly "
                        "alike, and for voxels with no noise"));

    double change = update_alphas(fit, total, hurries, alphas);

    result->has_converged = change < tolerance && sqrt(VOL_AT(total, MOVE, 0)) < tolerance;
    result->rounds = round + 1;
  }
  return true;
}

bool vol_bayes_fit_variational(const VolBayes *bayes, VolVariational *result, VolJob *job,
                               GError **error) {
  int64_t count = bayes->series->count;
  vol_autofree int64_t *places =
    vol_alloc_spillable(count, (1 + FACES) * sizeof *places, job, error);
  g_autofree double *tallies = g_new(double, vol_ceil_div(count, CHUNK) * TALLIES * bayes->columns);

  if (!places)
    return false;

  Fit fit = {bayes,
             result->is_flat,
             result->shape != NULL,
             .near = (int64_t(*)[FACES])(places + count),
             .order = places,
             .tallies = tallies};

  arrange(&fit, result->shape);
  return iterate(&fit, result, job, error);
}
