/* Point-to-plane ICP (Chen and Medioni 1992). A few points try several starts, and more then refine
 * the best. Pairs that hang over the target's edge are rejected. The others count less the farther
 * apart they are, by Tukey's weight, up to a limit. */
#include "cloud/icp.h"
#include "core/base.h"
#include "core/matrix.h"
#include "core/memory.h"

enum { TRIAL_SAMPLES = 400, TRIAL_ITERATIONS = 40, QUANTILE_SAMPLES = 1000, BLOCK = 512 };

/* The limit, over the typical distance of a pair. */
#define LIMIT 4.0

/* A wide limit shrinks by this each iteration. */
#define NARROWING 0.7

/* Keeps a motion that the shape leaves free from following the noise. */
#define DAMPING 1e-4

/* A fit has settled once a step moves it by this part of the typical distance. */
#define TRIAL_TOLERANCE 0.1
#define TOLERANCE 0.01

/* In radians: the equations hold only for small turns. */
#define LONGEST_TURN 0.25

/* Another trial must score this much more than one that trusts the start more. */
#define CLEARLY_BETTER 1.1

/* A pair this far from its plane, over the reach of the points around, is not on the surface. */
#define ON_SURFACE 0.3

typedef struct {
  bool is_wide;    /* far pairs are let in at first */
  bool is_centred; /* it starts with the centroids matched */
  bool is_greedy;  /* while it is wide, it takes pairs that hang over the edge too */
} Strategy;

static const Strategy strategies[] = {
  {false, false, false}, {true, false, false}, {true, true, false}, {true, true, true}};

enum { TRIALS = G_N_ELEMENTS(strategies), NEAR_TRIALS = 2 };

typedef struct {
  const VolIcpTarget *target;
  const VolIcpOptions *options;
  VolJob *job;
  VolIcpPair *pairs;
  int64_t count;
  VolAffine pose;
  Strategy strategy;
  int64_t covered; /* the pairs that are not rejected for hanging over the edge */
  double limit;
  double typical;
  double firmness; /* of the freest motion, from 0 to about 1/3 */
  int iterations;
  bool has_settled;
} Fit;

/* The normal equations of a small turn about `centre`, times `radius`, and a shift. */
typedef struct {
  VolVector centre;
  double radius;
  double weight;
  double matrix[6][6];
  double vector[6];
} System;

/* One from each of `count` equal runs, at a place in it that a scanner's rows will not match. */
static void take_samples(const VolVertices *moving, VolIcpPair *pairs, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    int64_t first = i * moving->count / count;
    int64_t length = (i + 1) * moving->count / count - first;
    int64_t index = first + (length * (uint32_t)(i * 2654435761) >> 32);

    pairs[i] = (VolIcpPair){moving->exact ? vol_vector_subtract(vol_vector(moving->exact[index]),
                                                                vol_vector(moving->origin))
                                          : vol_vector_from_floats(moving->positions[index])};
  }
}

static bool match_block(int64_t block, int worker, void *data, GError **error) {
  const Fit *fit = data;

  for (int64_t i = block * BLOCK; i < MIN((block + 1) * BLOCK, fit->count); i++) {
    fit->pairs[i].moved = vol_affine_map(&fit->pose, fit->pairs[i].source);
    vol_icp_match(fit->target, &fit->pairs[i]);
  }
  return true;
}

static bool is_covered(const Fit *fit, const VolIcpPair *pair) {
  return !pair->overhangs || (fit->strategy.is_wide && fit->strategy.is_greedy);
}

/* Among the covered pairs, from a sample of them. */
static double find_distance(const Fit *fit, double share) {
  int64_t stride = fit->covered / QUANTILE_SAMPLES + 1;
  double distances[QUANTILE_SAMPLES];
  int64_t count = 0;

  for (int64_t i = 0, seen = 0; i < fit->count; i++)
    if (is_covered(fit, &fit->pairs[i]) && seen++ % stride == 0)
      distances[count++] = fit->pairs[i].distance;
  return count > 0 ? vol_cloud_find_quantile(distances, count, share) : INFINITY;
}

static double count_overlap(const Fit *fit) {
  return fit->options->overlap * (double)fit->count;
}

static bool match(Fit *fit, GError **error) {
  if (!vol_job_parallel(fit->job, vol_ceil_div(fit->count, BLOCK), match_block, fit, error))
    return false;

  fit->covered = 0;
  for (int64_t i = 0; i < fit->count; i++)
    fit->covered += is_covered(fit, &fit->pairs[i]);

  double wide = !fit->strategy.is_wide ? 0
                : fit->iterations == 0 ? LIMIT * find_distance(fit, 0.95)
                                       : NARROWING * fit->limit;

  fit->typical = find_distance(fit, fmin(count_overlap(fit) / (double)fit->covered, 0.5));
  fit->strategy.is_wide = wide > LIMIT * fit->typical;
  fit->limit = fmin(fmax(LIMIT * fit->typical, wide), fit->options->max_distance);
  return true;
}

static double weigh_by_tukey(double distance, double limit) {
  double part = distance > 0 ? distance / limit : 0;

  return part < 1 ? (1 - part * part) * (1 - part * part) : 0;
}

static double weigh(const Fit *fit, const VolIcpPair *pair) {
  return is_covered(fit, pair) ? weigh_by_tukey(pair->distance, fit->limit) : 0;
}

static void find_frame(const Fit *fit, System *system) {
  VolVector sum = {0};
  double squares = 0;

  for (const VolIcpPair *pair = fit->pairs; pair < fit->pairs + fit->count; pair++) {
    system->weight += weigh(fit, pair);
    sum = vol_vector_move(sum, pair->moved, weigh(fit, pair));
  }
  system->centre = vol_vector_scale(sum, 1 / system->weight);

  for (const VolIcpPair *pair = fit->pairs; pair < fit->pairs + fit->count; pair++) {
    VolVector arm = vol_vector_subtract(pair->moved, system->centre);

    squares += weigh(fit, pair) * vol_vector_dot(arm, arm);
  }
  system->radius = sqrt(squares / system->weight);
}

static void add_pair(const VolIcpPair *pair, double weight, System *system) {
  VolVector arm = vol_vector_subtract(pair->moved, system->centre);
  double row[6];

  vol_vector_store(vol_vector_scale(vol_vector_cross(arm, pair->normal), 1 / system->radius), row);
  vol_vector_store(pair->normal, row + 3);
  for (int i = 0; i < 6; i++) {
    system->vector[i] += weight * row[i] * pair->gap;
    for (int j = 0; j < 6; j++)
      system->matrix[i][j] += weight * row[i] * row[j];
  }
}

/* Returns the least eigenvalue. */
static double solve(const System *system, double motion[6]) {
  g_autoptr(VolMatrix) matrix = vol_matrix_new(6, 6);
  double values[6];

  memcpy(matrix->values, system->matrix, sizeof system->matrix);

  g_autoptr(VolMatrix) vectors = vol_matrix_eigen(matrix, values);

  for (int mode = 0; mode < 6; mode++) {
    double pull = 0;

    for (int i = 0; i < 6; i++)
      pull += VOL_AT(vectors, i, mode) * system->vector[i];
    for (int i = 0; i < 6; i++)
      motion[i] += VOL_AT(vectors, i, mode) * pull / (values[mode] + DAMPING);
  }
  return values[5];
}

/* Cayley's form is a true rotation for any `turn`, and is that many radians when it is small. */
static VolAffine make_motion(VolVector turn, VolVector centre, VolVector shift) {
  VolVector half = vol_vector_scale(turn, 0.5);
  VolVector columns[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

  for (int axis = 0; axis < 3; axis++) {
    VolVector once = vol_vector_cross(half, columns[axis]);

    columns[axis] =
      vol_vector_move(columns[axis], vol_vector_move(once, vol_vector_cross(half, once), 1),
                      2 / (1 + vol_vector_dot(half, half)));
  }

  VolAffine rotation = vol_affine_from_columns(columns[0], columns[1], columns[2], (VolVector){0});
  VolVector stay = vol_vector_subtract(centre, vol_affine_map(&rotation, centre));

  return vol_affine_from_columns(columns[0], columns[1], columns[2],
                                 vol_vector_move(stay, shift, 1));
}

/* False if no pairs are near enough to say how to move. */
static bool step(Fit *fit, double tolerance) {
  System system = {0};
  double motion[6] = {0};

  find_frame(fit, &system);
  if (!(system.radius > 0))
    return false;
  for (const VolIcpPair *pair = fit->pairs; pair < fit->pairs + fit->count; pair++)
    add_pair(pair, weigh(fit, pair) / system.weight, &system);
  fit->firmness = solve(&system, motion);

  double part = fmin(LONGEST_TURN * system.radius / vol_vector_length(vol_vector(motion)), 1);
  VolVector turn = vol_vector_scale(vol_vector(motion), part);
  VolVector shift = vol_vector_scale(vol_vector(motion + 3), part);
  VolAffine change = make_motion(vol_vector_scale(turn, 1 / system.radius), system.centre, shift);
  double travel = vol_vector_length(turn) + vol_vector_length(shift);

  fit->pose = vol_affine_multiply(&change, &fit->pose);
  fit->has_settled =
    !fit->strategy.is_wide && travel <= tolerance * fit->typical + 1e-7 * system.radius;
  fit->iterations++;
  return true;
}

/* Ends with the pairs matched at the last pose. */
static bool iterate(Fit *fit, int most, double tolerance, GError **error) {
  while (match(fit, error))
    if (fit->has_settled || fit->iterations == most || !step(fit, tolerance))
      return true;
  return false;
}

static VolVector find_centroid(const VolVertices *vertices) {
  int64_t count = MIN(vertices->count, QUANTILE_SAMPLES);
  g_autofree VolIcpPair *pairs = g_new(VolIcpPair, count);
  VolVector centroid = {0};

  take_samples(vertices, pairs, count);
  for (int64_t i = 0; i < count; i++)
    centroid = vol_vector_move(centroid, pairs[i].source, 1 / (double)count);
  return centroid;
}

static bool run_trial(int64_t trial, int worker, void *data, GError **error) {
  return iterate((Fit *)data + trial, TRIAL_ITERATIONS, TRIAL_TOLERANCE, error);
}

/* The typical distance from the planes, in a trial that has enough overlap. */
static double measure_noise(const Fit *fit) {
  double gaps[TRIAL_SAMPLES];
  int64_t count = 0;

  for (int64_t i = 0; i < fit->count; i++)
    gaps[count++] = fit->pairs[i].overhangs ? INFINITY : fabs(fit->pairs[i].gap);
  return vol_cloud_find_quantile(gaps, count, fit->options->overlap / 2);
}

/* The share of the covered pairs that lie within `limit` of their planes. More overlap is no merit,
 * or two tiles of flat ground would be laid on top of each other; but too little is a fault. */
static double score(const Fit *fit, double limit) {
  double sum = 0;

  for (const VolIcpPair *pair = fit->pairs; pair < fit->pairs + fit->count; pair++)
    sum += pair->overhangs ? 0 : weigh_by_tukey(fabs(pair->gap), limit);
  return sum / fmax((double)fit->covered, count_overlap(fit));
}

static const Fit *choose_best(const Fit *trials, int count) {
  const Fit *best = trials;
  double limit = INFINITY;

  for (int i = 0; i < count; i++)
    limit = fmin(limit, LIMIT * LIMIT * measure_noise(&trials[i]) + 0.1 * trials[i].typical);
  for (int i = 1; i < count; i++)
    if (score(&trials[i], limit) > CLEARLY_BETTER * score(best, limit))
      best = &trials[i];
  return best;
}

/* With a limit on the distance, the user vouches for the start. */
static bool find_start(const VolVertices *moving, Fit *fit, GError **error) {
  int64_t count = MIN(fit->count, TRIAL_SAMPLES);
  int trial_count = isfinite(fit->options->max_distance) ? NEAR_TRIALS : TRIALS;
  g_autofree VolIcpPair *pairs = g_new(VolIcpPair, TRIALS * count);
  VolVector shift = vol_vector_subtract(find_centroid(fit->target->vertices),
                                        vol_affine_map(&fit->pose, find_centroid(moving)));
  VolAffine centring = make_motion((VolVector){0}, (VolVector){0}, shift);
  Fit trials[TRIALS];

  for (int i = 0; i < TRIALS; i++) {
    VolAffine pose =
      strategies[i].is_centred ? vol_affine_multiply(&centring, &fit->pose) : fit->pose;

    trials[i] =
      (Fit){fit->target, fit->options, fit->job, pairs + i * count, count, pose, strategies[i]};
    take_samples(moving, trials[i].pairs, count);
  }
  if (!vol_job_parallel(fit->job, trial_count, run_trial, trials, error))
    return false;

  fit->pose = choose_best(trials, trial_count)->pose;
  return true;
}

static void sum_up(const Fit *fit, VolIcpResult *result) {
  g_autofree double *distances = g_new(double, fit->count);
  double kept = 0;
  double near = 0;
  double squares = 0;

  for (int64_t i = 0; i < fit->count; i++) {
    const VolIcpPair *pair = &fit->pairs[i];
    bool is_kept = weigh(fit, pair) > 0;

    distances[i] = pair->distance;
    kept += is_kept;
    squares += is_kept ? pair->distance * pair->distance : 0;
    near += is_kept && fabs(pair->gap) <= ON_SURFACE * pair->reach;
  }
  *result = (VolIcpResult){
    .pose = fit->pose,
    .iterations = fit->iterations,
    .has_settled = fit->has_settled,
    .median_distance = vol_cloud_find_quantile(distances, fit->count, 0.5),
    .rms = sqrt(squares / kept),
    .inliers = kept / (double)fit->count,
    .is_apart = near < 0.7 * fmax(kept, count_overlap(fit)),
    .can_slide = fit->firmness < 5 * DAMPING,
  };
}

bool vol_icp_fit(const VolVertices *moving, const VolIcpTarget *target,
                 const VolIcpOptions *options, VolIcpResult *result, VolJob *job, GError **error) {
  int64_t count = MIN(moving->count, options->samples);
  vol_autofree VolIcpPair *pairs = vol_alloc(count, sizeof *pairs, error);
  Fit fit = {target, options, job, pairs, count, result->pose};

  if (!pairs || !find_start(moving, &fit, error))
    return false;

  take_samples(moving, pairs, count);
  if (!iterate(&fit, options->iterations, TOLERANCE, error))
    return false;
  if (fit.iterations == 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("Too few distinct points can be paired. Give a better --start, or a larger "
                      "--max-distance"));
  sum_up(&fit, result);
  return true;
}
