/* A searchlight's SVM has many samples and few voxels, where libsvm needs thousands of steps. An
 * interior-point method needs about ten, each a system with a row for each voxel (Ferris and Munson
 * 2002, SIAM J Optim 13:783), with Mehrotra's predictor and corrector. Each lane leaves out a run.
 *
 * With u the weights and bias, and z a sample's voxels and a 1, times its sign: minimise
 * |weights|² / 2 + C Σ loss, where z·u + loss - surplus = 1. The duals of surplus and loss are
 * alpha and room = C - alpha. */
#include "fmri/decode/svm.h"
#include "fmri/doubles.h"

enum { BLOCK = 4, MOST_STEPS = 60 };

static const double tolerance = 1e-5; /* of the duality gap, as a share of the objective */
static const double caution = 0.995;  /* a step goes this share of the way to a bound */

typedef struct {
  VolDoubles alpha;
  VolDoubles room;
  VolDoubles surplus;
  VolDoubles loss;
} Point;

typedef struct {
  VolDoubles is_used; /* 1, or 0 where its run is left out */
  Point at;
  Point inverse;
  Point step;
  VolDoubles weight; /* in the normal matrix */
  VolDoubles aim;    /* the change in z·u that would leave alpha as it is */
} Sample;

typedef struct {
  int count;
  int size;   /* of u */
  int stride; /* that, rounded up to blocks */
  double *z;  /* [sample][stride] */
  Sample *samples;
  VolDoubles *column; /* a value for each sample */
  VolDoubles *u;
  VolDoubles *step;
  VolDoubles *normal;
} Problem;

/* Two rows and a block of columns of Σ weight z zᵀ. */
static void sum_block(const Problem *problem, int row, int column) {
  VolDoubles sums[2][BLOCK] = {0};
  const double *z = problem->z;

  for (int i = 0; i < problem->count; i++, z += problem->stride) {
    VolDoubles upper = problem->column[i] * z[row];
    VolDoubles lower = problem->column[i] * z[row + 1];

    for (int j = 0; j < BLOCK; j++) {
      sums[0][j] += upper * z[column + j];
      sums[1][j] += lower * z[column + j];
    }
  }
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < BLOCK; j++)
      problem->normal[(row + i) * problem->stride + column + j] = sums[i][j];
}

static void factor_normal(const Problem *problem) {
  for (int i = 0; i < problem->count; i++) {
    Sample *sample = &problem->samples[i];
    Point at = sample->at;
    VolDoubles duals = 1 / (at.alpha * at.room);
    VolDoubles primals = 1 / (at.surplus * at.loss);

    sample->inverse =
      (Point){duals * at.room, duals * at.alpha, primals * at.loss, primals * at.surplus};
    sample->weight =
      sample->is_used / (at.loss * sample->inverse.room + at.surplus * sample->inverse.alpha);
    sample->step = (Point){0};
    problem->column[i] = sample->weight;
  }

  for (int row = 0; row < problem->size; row += 2)
    for (int column = 0; column <= row; column += BLOCK)
      sum_block(problem, row, column);
  for (int row = 0; row < problem->size - 1; row++)
    problem->normal[row * problem->stride + row] += 1;
  vol_doubles_factor(problem->normal, problem->size, problem->stride);
}

/* Solves for the step in u, given in `column` the duals that it must balance. */
static void solve_normal(const Problem *problem) {
  for (int first = 0; first < problem->size; first += BLOCK) {
    VolDoubles sums[BLOCK] = {0};

    for (int i = 0; i < problem->count; i++)
      for (int j = 0; j < BLOCK; j++)
        sums[j] += problem->column[i] * problem->z[(size_t)i * problem->stride + first + j];
    for (int j = 0; j < BLOCK; j++)
      problem->step[first + j] = sums[j];
  }
  for (int j = 0; j < problem->size - 1; j++)
    problem->step[j] -= problem->u[j];
  vol_doubles_solve(problem->normal, problem->size, problem->stride, 0, problem->step);
}

static VolDoubles project_step(const Problem *problem, int sample) {
  const double *z = problem->z + (size_t)sample * problem->stride;
  VolDoubles sums[BLOCK] = {0};

  for (int first = 0; first < problem->size; first += BLOCK)
    for (int j = 0; j < BLOCK; j++)
      sums[j] += problem->step[first + j] * z[first + j];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static VolDoubles least(VolDoubles a, VolDoubles b) {
  return vol_doubles_select(a < b, a, b);
}

/* Newton's step to where each product of a variable and its dual is `target`, allowing for the
 * products of the last step found. Returns the share of it that can be taken. */
static VolDoubles find_step(const Problem *problem, VolDoubles target) {
  VolDoubles steepest = vol_doubles_splat(-caution);

  for (int i = 0; i < problem->count; i++) {
    Sample *sample = &problem->samples[i];
    Point *step = &sample->step;

    step->surplus =
      (target - step->alpha * step->surplus) * sample->inverse.alpha - sample->at.surplus;
    step->loss = (target - step->room * step->loss) * sample->inverse.room - sample->at.loss;
    sample->aim = step->surplus - step->loss;
    problem->column[i] = sample->is_used * sample->at.alpha + sample->weight * sample->aim;
  }
  solve_normal(problem);

  for (int i = 0; i < problem->count; i++) {
    Sample *sample = &problem->samples[i];
    const Point *inverse = &sample->inverse;
    VolDoubles change = sample->weight * (sample->aim - project_step(problem, i));
    Point step = {change, -change,
                  sample->is_used *
                    (sample->step.surplus - change * sample->at.surplus * inverse->alpha),
                  sample->is_used * (sample->step.loss + change * sample->at.loss * inverse->room)};

    sample->step = step;
    steepest =
      least(steepest, least(least(step.alpha * inverse->alpha, step.room * inverse->room),
                            least(step.surplus * inverse->surplus, step.loss * inverse->loss)));
  }
  return -caution / steepest;
}

static Point look_ahead(const Sample *sample, VolDoubles share) {
  return (Point){
    sample->at.alpha + share * sample->step.alpha, sample->at.room + share * sample->step.room,
    sample->at.surplus + share * sample->step.surplus, sample->at.loss + share * sample->step.loss};
}

static VolDoubles find_gap(const Problem *problem, VolDoubles share) {
  VolDoubles gap = {0};

  for (int i = 0; i < problem->count; i++) {
    Point point = look_ahead(&problem->samples[i], share);

    gap += problem->samples[i].is_used * (point.alpha * point.surplus + point.room * point.loss);
  }
  return gap;
}

/* Returns the sum of the alphas, which ends between the objective and twice that. */
static VolDoubles take_step(const Problem *problem, VolDoubles share, VolLongs is_done) {
  VolDoubles sum = {0};

  for (int i = 0; i < problem->count; i++) {
    Sample *sample = &problem->samples[i];

    sample->at = look_ahead(sample, share);
    sum += sample->is_used * sample->at.alpha;
  }
  for (int j = 0; j < problem->size; j++)
    problem->u[j] += vol_doubles_select(is_done, (VolDoubles){0}, share * problem->step[j]);
  return sum;
}

/* A lane's u stays as it is once it is done, so that the other lanes do not matter to it. */
static bool optimise(const Problem *problem) {
  VolDoubles zero = {0};
  VolDoubles gap = find_gap(problem, zero);
  VolDoubles imbalance = zero + 1; /* what is left of that of the start */
  VolLongs is_done = {0};

  for (int round = 0; round < MOST_STEPS; round++) {
    factor_normal(problem);

    VolDoubles fall = find_gap(problem, find_step(problem, zero)) / gap;
    VolDoubles share = find_step(problem, fall * fall * fall * gap / (2.0 * problem->count));
    int done = 0;

    gap = find_gap(problem, share);
    imbalance *= 1 - share;
    is_done |= (gap < tolerance * take_step(problem, share, is_done)) & (imbalance < tolerance);
    for (int lane = 0; lane < VOL_DOUBLES; lane++)
      done += is_done[lane] != 0;
    if (done == VOL_DOUBLES)
      return true;
  }
  return false;
}

static void start(const Problem *problem, const VolPatterns *patterns, const int8_t *signs,
                  int first_run) {
  VolDoubles one = vol_doubles_splat(1);
  Sample *sample = problem->samples;

  memset(problem->u, 0, problem->size * sizeof *problem->u);
  for (int i = 0; i < patterns->count; i++) {
    if (signs[i] == 0)
      continue;
    sample->step = (Point){0};
    sample->at = (Point){one * patterns->cost / 2, one * patterns->cost / 2, one, 2 * one};
    for (int lane = 0; lane < VOL_DOUBLES; lane++)
      sample->is_used[lane] = patterns->runs[i] != MIN(first_run + lane, patterns->run_count - 1);
    sample++;
  }
}

static void decide(const Problem *problem, const VolFeatures *features, int first_run,
                   double *decisions) {
  for (int i = 0; i < features->patterns->count; i++) {
    int lane = features->patterns->runs[i] - first_run;

    if (lane < 0 || lane >= VOL_DOUBLES)
      continue;
    decisions[i] = problem->u[features->count][lane];
    for (int j = 0; j < features->count; j++)
      decisions[i] += problem->u[j][lane] * features->rows[j][i];
  }
}

bool VOL_KERNEL(vol_decide_primal)(const VolFeatures *features, const int8_t *signs,
                                   double *decisions) {
  const VolPatterns *patterns = features->patterns;
  size_t stride = vol_round_up(features->count + 1, BLOCK);
  g_autofree double *z = g_new0(double, patterns->count *stride);
  Problem problem = {0, (int)features->count + 1, (int)stride, z};
  bool ok = true;

  for (int i = 0; i < patterns->count; i++) {
    for (int j = 0; signs[i] != 0 && j < problem.size; j++)
      z[problem.count * stride + j] = (j < features->count ? features->rows[j][i] : 1.0) * signs[i];
    problem.count += signs[i] != 0;
  }
  problem.samples = g_aligned_alloc0(problem.count, sizeof(Sample), sizeof(VolDoubles));
  problem.column = vol_doubles_new(problem.count + (2 + stride) * stride);
  problem.u = problem.column + problem.count;
  problem.step = problem.u + stride;
  problem.normal = problem.step + stride;

  for (int run = 0; ok && run < patterns->run_count; run += VOL_DOUBLES) {
    start(&problem, patterns, signs, run);
    ok = optimise(&problem);
    decide(&problem, features, run, decisions);
  }
  g_aligned_free(problem.samples);
  g_aligned_free(problem.column);
  return ok;
}

void VOL_KERNEL(vol_multiply_samples)(const VolFeatures *features, int first, int count,
                                      VolMatrix *products) {
  g_autofree double *wide = g_new(double, first + count);

  for (int64_t voxel = 0; voxel < features->count; voxel++) {
    for (int j = 0; j < first + count; j++)
      wide[j] = features->rows[voxel][j];
    for (int row = 0; row < count; row++) {
      double *sums = &VOL_AT(products, row, 0);
      double value = wide[first + row];

      for (int j = 0; j < first + count; j++)
        sums[j] += value * wide[j];
    }
  }
}
