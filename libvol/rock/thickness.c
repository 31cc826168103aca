#include "rock/thickness.h"

#include "core/base.h"
#include "core/job.h"
#include "measure/distribution.h"
#include "model/volume.h"
#include "op/engine.h"
#include "rock/balls.h"
#include "segment/distance.h"

enum { MOST_BINS = 1 << 16 };

static double measure_square(const VolBalls *balls, const int64_t offset[3], int step) {
  double square = 0;

  for (int axis = 0; axis < 3; axis++) {
    int64_t steps = offset[axis] + (step >> axis & 1);

    square += balls->weights[axis] * (double)(steps * steps);
  }
  return square;
}

static bool tabulate_covers(VolBalls *balls, int64_t bins, const VolJob *job, GError **error) {
  int64_t offset[3];

  for (offset[2] = 0; offset[2] <= balls->reach[2]; offset[2]++) {
    if (!vol_job_check(job, error))
      return false;
    for (offset[1] = 0; offset[1] <= balls->reach[1]; offset[1]++)
      for (offset[0] = 0; offset[0] <= balls->reach[0]; offset[0]++) {
        /* The tolerance keeps whole multiples of the width in their own bins. */
        int64_t bin = (int64_t)(measure_square(balls, offset, 0) / balls->bin_width * (1 + 1e-12));

        for (int step = 1; bin < bins && step < 8; step++)
          balls->covers[bin][step] =
            MAX(balls->covers[bin][step], measure_square(balls, offset, step));
      }
  }

  for (int64_t bin = 1; bin < bins; bin++)
    for (int step = 1; step < 8; step++)
      balls->covers[bin][step] = MAX(balls->covers[bin][step], balls->covers[bin - 1][step]);
  return true;
}

/* The radii of the balls that are needed, and 0 elsewhere. */
static VolVolume *find_balls(VolVolume *volume, VolSelection walls, VolBalls *balls, VolJob *job,
                             GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  g_autoptr(VolVolume) radii = vol_distance_map(volume, walls, job, error);
  VolSummary summary;

  if (!radii || !vol_measure_summary(radii, NULL, &summary, job, error))
    return NULL;
  if (isinf(summary.max)) {
    vol_fail(error, VOL_ERROR_FAILED,
             _("Every voxel is pore, so there is no wall to measure to. Check --pore"));
    return NULL;
  }

  double finest = INFINITY;

  for (int axis = 0; axis < 3; axis++) {
    double spacing = vol_affine_spacing(&header->affine, axis);

    balls->weights[axis] = spacing * spacing;
    balls->reach[axis] = (int64_t)fmin(summary.max / spacing, (double)header->shape[axis] - 1);
    finest = fmin(finest, balls->weights[axis]);
  }
  balls->bin_width = fmax(finest, summary.max * summary.max / MOST_BINS);

  int64_t bins = (int64_t)(summary.max * summary.max / balls->bin_width) + 1;
  g_autofree void *covers = balls->covers = g_malloc0_n(bins, sizeof *balls->covers);
  VolPlan plan = {*vol_volume_get_header(radii), VOL_FLOAT32, VOL_EDGE_ZERO, .halo = {1, 1, 1}};

  vol_job_set_phase(job, 1, 3);
  return tabulate_covers(balls, bins, job, error)
           ? vol_engine_map(&radii, 1, &plan, VOL_DISPATCH(vol_balls_thin), balls, job, error)
           : NULL;
}

VolVolume *vol_measure_thickness(VolVolume *volume, VolSelection walls, VolJob *job,
                                 GError **error) {
  VolBalls balls = {vol_volume_get_header(volume), job};

  vol_job_set_phase(job, 0, 3);

  g_autoptr(VolVolume) radii = find_balls(volume, walls, &balls, job, error);

  if (!radii)
    return NULL;

  VolPlan plan = {*vol_volume_get_header(radii), VOL_FLOAT32, VOL_EDGE_NONE,
                  .preferred = {0, 64, 64}};

  memcpy(plan.halo, balls.reach, sizeof plan.halo);
  vol_job_set_phase(job, 2, 3);
  return vol_engine_map(&radii, 1, &plan, VOL_DISPATCH(vol_balls_paint), &balls, job, error);
}
