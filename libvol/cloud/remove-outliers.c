#include "cloud/cloud.h"
#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"

#include <vol/table.h>

static const VolParam params[] = {
  VOL_NEIGHBOURS_PARAM(N_("The nearest points that each is measured to")),
  {.name = "deviations",
   .fallback = "2",
   .max = INFINITY,
   .slider_max = 5,
   .help = N_("How many standard deviations above the mean that distance may be")},
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_POINTS, .help = N_("The points that stay")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("How many went, and the limit")},
  {0},
};

static void measure_point(const VolNeighbourhood *around, void *data) {
  float *distances = data;
  double sum = 0;

  for (int i = 1; i < around->count; i++)
    sum += sqrtf(around->neighbours[i].square);
  distances[around->index] = (float)(sum / (around->count - 1));
}

static bool measure(const VolCall *call, float *distances, GError **error) {
  VolJob *job = vol_call_get_job(call);
  int wanted = (int)vol_call_get_int(call, "neighbors") + 1;

  vol_job_set_phase(job, 0, 2);

  g_autoptr(VolPointTree) tree = vol_point_tree_new(vol_call_get_vertices(call), job, error);

  vol_job_set_phase(job, 1, 2);
  return tree && vol_point_tree_visit(tree, wanted, measure_point, distances, job, error);
}

/* The least allowance is for an even grid, whose distances differ by rounding alone. */
static double find_limit(const float *distances, int64_t count, double deviations) {
  double mean = 0;
  double squares = 0;

  for (int64_t i = 0; i < count; i++)
    mean += distances[i];
  mean /= (double)count;
  for (int64_t i = 0; i < count; i++)
    squares += (distances[i] - mean) * (distances[i] - mean);
  return mean + fmax(deviations * sqrt(squares / (double)(count - 1)), 1e-5 * mean);
}

static uint64_t estimate(const VolCall *call) {
  int64_t count = vol_call_get_vertices(call)->count;

  return vol_point_tree_count_bytes(count) + count * (sizeof(float) + sizeof(uint32_t));
}

static bool run(VolCall *call, GError **error) {
  int64_t count = vol_call_get_vertices(call)->count;
  vol_autofree float *distances = vol_alloc(count, sizeof *distances, error);
  vol_autofree uint32_t *indices = distances ? vol_alloc(count, sizeof *indices, error) : NULL;

  if (!indices || !vol_cloud_require(vol_call_get_vertices(call), 2, error) ||
      !measure(call, distances, error))
    return false;

  double limit = find_limit(distances, count, vol_call_get_real(call, "deviations"));
  VolRecord *report = vol_record_new();
  int64_t kept = 0;

  for (int64_t i = 0; i < count; i++)
    if (!(distances[i] > limit))
      indices[kept++] = (uint32_t)i;

  vol_record_set_int(report, "count", kept);
  vol_record_set_int(report, "removed", count - kept);
  vol_record_set_real(report, "limit", limit);
  return vol_call_set_output(call, "report", report) &&
         vol_call_set_output(call, NULL,
                             vol_points_select(vol_call_get_input(call, NULL), indices, kept,
                                               vol_call_get_job(call), error));
}

const VolOp vol_op_remove_outliers = {
  .name = "remove-outliers",
  .summary = N_("Drop the points that lie far from all others"),
  .description =
    N_("Each point's mean distance to its nearest neighbours is compared with the mean "
       "and the standard deviation of that distance over the whole cloud."),
  .category = N_("Points"),
  .example = "vol remove-outliers scan.xyz --deviations 3 -o clean.las",
  .citation = "Rusu RB et al. (2008). Towards 3D point cloud based object maps for household "
              "environments. Robotics and Autonomous Systems 56:927.",
  .params = params,
  .inputs = vol_cloud_inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
