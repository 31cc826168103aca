#include "cloud/icp.h"

#include "core/base.h"
#include "core/job.h"
#include "model/transform.h"

#include <vol/table.h>

enum { FEWEST_POINTS = 4, PHASES = 3 };

static const VolParam params[] = {
  {.name = "overlap",
   .fallback = "0.3",
   .min = 0.05,
   .max = 1,
   .help = N_("The least share of the moving points that the fixed ones cover too")},
  {.name = "max-distance",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .help = N_("Never pair points that are farther apart than this")},
  {.name = "samples",
   .type = VOL_PARAM_INT,
   .fallback = "10000",
   .min = FEWEST_POINTS,
   .max = 1e7,
   .slider_min = 1000,
   .slider_max = 100000,
   .help = N_("How many of the moving points are paired")},
  {.name = "iterations",
   .type = VOL_PARAM_INT,
   .fallback = "50",
   .min = 1,
   .max = 10000,
   .slider_min = 1,
   .slider_max = 200,
   .help = N_("The most steps to take")},
  {0},
};

static const VolPort inputs[] = {
  {"moving", VOL_KIND_POINTS | VOL_KIND_MESH, .help = N_("The cloud or mesh to move")},
  {"to", VOL_KIND_POINTS | VOL_KIND_MESH, VOL_PORT_NAMED, N_("The fixed cloud or mesh")},
  {"start", VOL_KIND_TRANSFORM, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   N_("An affine transform to start from")},
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_POINTS | VOL_KIND_MESH, .help = N_("The moving one, in its new place")},
  {"save-transform", VOL_KIND_TRANSFORM, VOL_PORT_OPTIONAL,
   N_("The transform, from the moving one to the fixed one")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("How well they fit")},
  {0},
};

/* With a `sense` of 1, a map between worlds becomes one between positions; with -1, the reverse. */
static VolAffine change_origins(VolAffine map, const VolVertices *from, const VolVertices *to,
                                double sense) {
  VolVector shift = vol_vector_subtract(vol_affine_map_direction(&map, vol_vector(from->origin)),
                                        vol_vector(to->origin));

  map.m[0][3] += sense * shift.x;
  map.m[1][3] += sense * shift.y;
  map.m[2][3] += sense * shift.z;
  return map;
}

static bool align(const VolCall *call, VolIcpResult *result, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const VolVertices *moving = vol_call_get_vertices(call);
  const VolVertices *fixed = vol_data_get_vertices(vol_call_get_input(call, "to"));
  const VolTransform *start = vol_call_get_input(call, "start");
  g_auto(VolIcpTarget) target = {0};
  VolIcpOptions options = {
    vol_call_get_int(call, "samples"),
    (int)vol_call_get_int(call, "iterations"),
    vol_call_get_real(call, "overlap"),
    vol_call_has(call, "max-distance") ? vol_call_get_real(call, "max-distance") : INFINITY,
  };

  if (start && vol_transform_count_warps(start) > 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("--start must be affine, and this holds a warp"));

  vol_job_set_phase(job, 0, PHASES);
  if (!vol_cloud_require(moving, FEWEST_POINTS, error) ||
      !vol_cloud_require(fixed, FEWEST_POINTS, error) ||
      !vol_icp_target_init(&target, vol_call_get_input(call, "to"), job, error))
    return false;

  vol_job_set_phase(job, 1, PHASES);
  result->pose = change_origins(start ? *vol_transform_get_affine(start) : vol_affine_identity(),
                                moving, fixed, 1);
  if (!vol_icp_fit(moving, &target, &options, result, job, error))
    return false;
  result->pose = change_origins(result->pose, moving, fixed, -1);
  return true;
}

static VolRecord *report_fit(const VolIcpResult *result, VolJob *job) {
  VolRecord *report = vol_record_new();
  const double(*m)[4] = result->pose.m;
  VolVector axis = {m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1]};
  double angle = atan2(vol_vector_length(axis), m[0][0] + m[1][1] + m[2][2] - 1);

  vol_record_set_real(report, "median_distance", result->median_distance);
  vol_record_set_real(report, "inliers", result->inliers);
  vol_record_set_real(report, "inlier_rms", result->rms);
  vol_record_set_real(report, "rotation_degrees", angle * 180 / G_PI);
  vol_record_set_int(report, "iterations", result->iterations);

  if (result->is_apart)
    vol_job_warn(job, _("The fit is poor. Give a --start within about 45 degrees, or a lower "
                        "--overlap if they have little in common"));
  else if (result->can_slide)
    vol_job_warn(job, _("The shapes can slide along each other, so the transform is uncertain"));
  else if (!result->has_settled)
    vol_job_warn(job, _("The fit had not settled after %d iterations"), result->iterations);
  return report;
}

static void *move(const VolCall *call, VolTransform *transform, GError **error) {
  g_autoptr(VolCall) mover = vol_call_new(vol_op_find("apply-transform", NULL));
  bool ok = vol_call_add_input(mover, NULL, vol_call_get_input(call, NULL), error) &&
            vol_call_add_input(mover, "transform", transform, error) &&
            vol_call_run(mover, vol_call_get_job(call), error);

  return ok ? vol_ref(vol_call_get_output(mover, NULL)) : NULL;
}

static uint64_t estimate(const VolCall *call) {
  void *fixed = vol_call_get_input(call, "to");
  int64_t samples = MIN(vol_call_get_int(call, "samples"), vol_call_get_vertices(call)->count);

  return samples * (sizeof(VolIcpPair) + sizeof(double)) +
         (vol_data_get_kind(fixed) == VOL_KIND_MESH
            ? vol_bvh_estimate(vol_mesh_get_triangles(fixed)->count)
            : vol_point_tree_count_bytes(vol_data_get_vertices(fixed)->count));
}

static bool run(VolCall *call, GError **error) {
  VolIcpResult result = {0};

  if (!align(call, &result, error) ||
      !vol_call_set_output(call, "save-transform", vol_transform_new_affine(&result.pose, error)))
    return false;

  vol_job_set_phase(vol_call_get_job(call), 2, PHASES);
  return vol_call_set_output(call, "report", report_fit(&result, vol_call_get_job(call))) &&
         vol_call_set_output(call, NULL,
                             move(call, vol_call_get_output(call, "save-transform"), error));
}

const VolOp vol_op_icp = {
  .name = "icp",
  .summary = N_("Align a point cloud or a mesh to another"),
  .description = N_(
    "Iterative closest points, rigid and point to plane. Pairs that are far apart are rejected, so "
    "stray points and parts that only one scan shows do not pull the fit. The two may be far "
    "apart, "
    "but should be turned alike to within about 45 degrees. A poor fit gives a warning."),
  .category = N_("Points"),
  .example =
    "vol icp other-scan.xyz --to scan.xyz --save-transform other-to-scan.txt -o aligned.ply",
  .citation =
    "Chen Y, Medioni G (1992). Object modelling by registration of multiple range images. "
    "Image and Vision Computing 10:145.",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
