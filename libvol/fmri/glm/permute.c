/* Freedman and Lane's method, as in Winkler et al. 2014, NeuroImage 92:381: what the rest of the
 * design leaves unexplained is shuffled, and the whole model is fitted to that. Here the design's
 * basis is shuffled instead, which is the same, and is done once for all voxels.
 *
 * Residuals are correlated, and flipping their signs as they stand finds too much: 5.9% for 5%,
 * with 20 subjects and 3 covariates. So they are flipped along axes of the space that the rest of
 * the design leaves, where they are independent (Huh and Jhun's method, in the same paper). */
#include "fmri/glm/permute.h"

#include "core/base.h"
#include "core/job.h"
#include "fmri/project.h"
#include "fmri/tails.h"

#include <float.h>
#include <stdlib.h>

enum { ROUND_VALUES = 1 << 16 }; /* of shuffled bases: what a core's second cache holds */

/* Shuffles that are the same but for the order of a sum must tie. */
static const double ROUNDING = 1e-9;

typedef struct {
  const VolPermutation *test;
  VolMatrix *basis; /* the first rows span what is tested, and the others the rest */
  int tested;
  VolMatrix *mirrors; /* normals of the reflections that take the rest to the first axes */
  VolMatrix *round;   /* several shuffled bases, one under another */
  int first;          /* the number of the first of those */
  double *maxima;     /* for each shuffle */
  GMutex *lock;
} Shuffler;

static VolMatrix *split_basis(const VolModel *model) {
  int columns = model->basis->rows;
  int tested = model->contrast->rows;
  g_autoptr(VolMatrix) candidates = vol_matrix_new(columns, tested + columns);
  g_autoptr(VolMatrix) rotation = vol_matrix_new(columns, columns);
  g_autoptr(VolMatrix) r = NULL;

  for (int i = 0; i < columns; i++) {
    for (int row = 0; row < tested; row++)
      VOL_AT(candidates, i, row) = VOL_AT(model->contrast, row, i);
    VOL_AT(candidates, i, tested + i) = 1;
  }

  g_autoptr(VolMatrix) q = vol_matrix_qr(candidates, &r);

  for (int column = 0, kept = 0; kept < columns; column++) {
    for (int i = 0; i < columns; i++)
      VOL_AT(rotation, kept, i) = VOL_AT(q, i, column);
    kept += VOL_AT(r, column, column) != 0;
  }
  return vol_matrix_multiply(rotation, model->basis);
}

/* No reordering changes a mean, so unless the rest of the design explains it, signs are flipped. */
static bool tests_mean(const VolMatrix *basis, int tested) {
  double explained = 0;

  for (int row = tested; row < basis->rows; row++) {
    double sum = 0;

    for (int i = 0; i < basis->columns; i++)
      sum += VOL_AT(basis, row, i);
    explained += sum * sum;
  }
  return explained < (1 - ROUNDING) * basis->columns;
}

static void reflect(double *vector, const VolMatrix *mirrors, int mirror) {
  double along = 0;

  for (int i = 0; i < mirrors->columns; i++)
    along += vector[i] * VOL_AT(mirrors, mirror, i);
  for (int i = 0; i < mirrors->columns; i++)
    vector[i] -= 2 * along * VOL_AT(mirrors, mirror, i);
}

/* Householder's. */
static VolMatrix *find_mirrors(const VolMatrix *basis, int tested) {
  VolMatrix *mirrors = vol_matrix_new(basis->rows - tested, basis->columns);

  for (int mirror = 0; mirror < mirrors->rows; mirror++) {
    double *normal = &VOL_AT(mirrors, mirror, 0);

    memcpy(normal, &VOL_AT(basis, tested + mirror, 0), basis->columns * sizeof *normal);
    for (int earlier = 0; earlier < mirror; earlier++)
      reflect(normal, mirrors, earlier);

    double length = sqrt(2 + 2 * fabs(normal[mirror]));

    normal[mirror] += copysign(1, normal[mirror]);
    for (int i = 0; i < basis->columns; i++)
      normal[i] /= length;
  }
  return mirrors;
}

/* Without `random`, the bits of `number` are the signs. */
static void flip_signs(const Shuffler *shuffler, double *rows, int number, GRand *random) {
  int length = shuffler->basis->columns;
  g_autofree double *signs = g_new(double, length);

  for (int i = 0; i < length; i++)
    signs[i] = (random ? g_rand_boolean(random) : number >> i & 1) ? -1 : 1;

  for (int row = 0; row < shuffler->tested; row++, rows += length) {
    for (int mirror = 0; mirror < shuffler->mirrors->rows; mirror++)
      reflect(rows, shuffler->mirrors, mirror);
    for (int i = 0; i < length; i++)
      rows[i] *= signs[i];
    for (int mirror = shuffler->mirrors->rows - 1; mirror >= 0; mirror--)
      reflect(rows, shuffler->mirrors, mirror);
  }
}

static void reorder(const VolMatrix *basis, double *rows, GRand *random) {
  for (int i = 1; i < basis->columns; i++) {
    int place = g_rand_int_range(random, 0, i + 1);
    double *values = rows;

    for (int row = 0; row < basis->rows; row++, values += basis->columns) {
      values[i] = values[place];
      values[place] = VOL_AT(basis, row, i);
    }
  }
}

/* Shuffle 0 changes nothing. */
static void shuffle(const Shuffler *shuffler, int number, GRand *random) {
  const VolMatrix *basis = shuffler->basis;
  double *rows = &VOL_AT(shuffler->round, (number - shuffler->first) * basis->rows, 0);

  memcpy(rows, basis->values, sizeof *rows * basis->rows * basis->columns);
  if (number > 0 && shuffler->test->flips_signs)
    flip_signs(shuffler, rows, number, random);
  else if (number > 0)
    reorder(basis, rows, random);
}

/* Leaves in `y` what the rest of the design does not explain, and gives its sum of squares: NaN for
 * a voxel that has nothing to test. */
static void remove_rest(const Shuffler *shuffler, const VolBatch *batch, VolLanes *y,
                        VolLanes squares) {
  const VolMatrix *basis = shuffler->basis;
  VolLanes *products = y + batch->frames;
  VolMoments moments;

  VOL_DISPATCH(vol_widen_batch)(batch, false, y, &moments);
  VOL_DISPATCH(vol_project)(basis->values, basis->rows, batch->frames, y, products);
  for (int lane = 0; lane < VOL_BATCH; lane++)
    squares[lane] = moments.variance[lane] > 0 ? 0 : NAN;

  for (int i = 0; i < batch->frames; i++) {
    for (int row = shuffler->tested; row < basis->rows; row++)
      for (int lane = 0; lane < VOL_BATCH; lane++)
        y[i][lane] -= VOL_AT(basis, row, i) * products[row][lane];
    for (int lane = 0; lane < VOL_BATCH; lane++)
      squares[lane] += y[i][lane] * y[i][lane];
  }
}

/* The tested sum of squares over the residual one, which rises with t and with F. */
static void score(const Shuffler *shuffler, VolLanes *products, const VolLanes squares,
                  VolLanes scores) {
  VolTail tail = shuffler->tested > 1 ? VOL_TAIL_BOTH : shuffler->test->tail;
  VolLanes sums[2] = {0};

  for (int row = 0; row < shuffler->basis->rows; row++)
    for (int lane = 0; lane < VOL_BATCH; lane++)
      sums[row >= shuffler->tested][lane] += products[row][lane] * products[row][lane];
  for (int lane = 0; lane < VOL_BATCH; lane++)
    scores[lane] = sums[0][lane] / (fabs(squares[lane] - sums[0][lane] - sums[1][lane]) + DBL_MIN);
  for (int lane = 0; tail != VOL_TAIL_BOTH && lane < VOL_BATCH; lane++)
    scores[lane] = vol_tail_fold(tail, copysign(scores[lane], products[0][lane]));
}

static void find_maxima(const void *state, const VolBatch *batch) {
  const Shuffler *shuffler = state;
  const VolMatrix *round = shuffler->round;
  int count = round->rows / shuffler->basis->rows;
  VolLanes *y = batch->scratch;
  VolLanes *products = y + batch->frames;
  double *maxima = products[round->rows];
  VolLanes squares;
  VolLanes scores;

  remove_rest(shuffler, batch, y, squares);
  VOL_DISPATCH(vol_project)(round->values, round->rows, batch->frames, y, products);
  for (int i = 0; i < count; i++) {
    double largest = -INFINITY;

    score(shuffler, products + (ptrdiff_t)i * shuffler->basis->rows, squares, scores);
    for (int lane = 0; lane < VOL_BATCH; lane++)
      largest = MAX(scores[lane], largest);
    maxima[i] = largest;
  }

  g_mutex_lock(shuffler->lock);
  for (int i = 0; i < count; i++)
    shuffler->maxima[shuffler->first + i] = MAX(maxima[i], shuffler->maxima[shuffler->first + i]);
  g_mutex_unlock(shuffler->lock);
}

/* The maxima are sorted by now, the largest first. */
static int count_reaching(const Shuffler *shuffler, double value) {
  int low = 0;

  for (int high = shuffler->test->count; low < high;) {
    int middle = (low + high) / 2;

    if (shuffler->maxima[middle] < value * (1 - copysign(ROUNDING, value)))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static void find_p(const void *state, const VolBatch *batch) {
  const Shuffler *shuffler = state;
  VolLanes *y = batch->scratch;
  VolLanes *products = y + batch->frames;
  VolLanes squares;
  VolLanes scores;

  remove_rest(shuffler, batch, y, squares);
  VOL_DISPATCH(vol_project)
  (shuffler->basis->values, shuffler->basis->rows, batch->frames, y, products);
  score(shuffler, products, squares, scores);
  for (int lane = 0; lane < batch->count; lane++)
    batch->results[0][lane] =
      (float)((double)count_reaching(shuffler, scores[lane]) / shuffler->test->count);
}

static bool run_rounds(Shuffler *shuffler, GRand *random, VolVolume *data, VolVolume *mask,
                       VolJob *job, GError **error) {
  const VolMatrix *basis = shuffler->basis;
  int total = shuffler->test->count;
  int each = CLAMP(ROUND_VALUES / basis->rows / basis->columns, 1, MIN(total, 256));
  g_autoptr(VolMatrix) round = vol_matrix_new(each * basis->rows, basis->columns);
  VolSeriesWork work = {find_maxima, shuffler, 0,
                        sizeof(VolLanes) * (basis->columns + round->rows + each)};

  shuffler->round = round;
  for (shuffler->first = 0; shuffler->first < total; shuffler->first += each) {
    int count = MIN(each, total - shuffler->first);

    round->rows = count * basis->rows;
    for (int i = 0; i < count; i++)
      shuffle(shuffler, shuffler->first + i, random);
    vol_job_set_phase(job, shuffler->first / each, (int)vol_ceil_div(total, each));

    g_autoptr(VolVolume) walked = vol_series_map(data, mask, &work, job, error);

    if (!walked)
      return false;
  }
  return true;
}

static int compare_falling(const void *a, const void *b) {
  return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static double find_threshold(const Shuffler *shuffler, int df) {
  const VolPermutation *test = shuffler->test;
  int allowed = (int)(test->alpha * test->count * (1 + ROUNDING));
  double f = shuffler->maxima[MIN(allowed, test->count - 1)] * df / shuffler->tested;

  return shuffler->tested > 1 ? vol_f_to_z(f, shuffler->tested, df)
                              : vol_t_to_z(copysign(sqrt(fabs(f)), f), df);
}

VolVolume *vol_model_permute(const VolModel *model, VolVolume *data, VolVolume *mask,
                             VolPermutation *test, VolJob *job, GError **error) {
  g_autoptr(VolMatrix) basis = split_basis(model);
  g_autoptr(VolMatrix) mirrors = find_mirrors(basis, model->contrast->rows);
  g_autoptr(GRand) random = g_rand_new_with_seed(test->seed);
  g_autofree double *maxima = g_new(double, test->count);
  g_auto(GMutex) lock;
  Shuffler shuffler = {test,         basis, model->contrast->rows, mirrors, .maxima = maxima,
                       .lock = &lock};

  g_mutex_init(&lock);
  test->flips_signs = tests_mean(basis, shuffler.tested);

  bool tries_all = test->flips_signs && exp2(basis->columns) <= test->count;

  if (tries_all)
    test->count = 1 << basis->columns;
  for (int i = 0; i < test->count; i++)
    maxima[i] = -INFINITY;
  if (!run_rounds(&shuffler, tries_all ? NULL : random, data, mask, job, error))
    return NULL;

  VolSeriesWork work = {find_p, &shuffler, 1, sizeof(VolLanes) * (basis->columns + basis->rows), 1};

  qsort(maxima, test->count, sizeof *maxima, compare_falling);
  test->threshold = find_threshold(&shuffler, model->df);
  return vol_series_map(data, mask, &work, job, error);
}
