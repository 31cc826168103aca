#include "cloud/cloud.h"
#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "op/call.h"

enum { PHASES = 3 };

static const VolParam params[] = {
  VOL_NEIGHBOURS_PARAM(N_("The nearest points that each plane is fitted to; more for noisy scans")),
  {.name = "facing",
   .type = VOL_PARAM_CHOICE,
   .choices = "auto|outward|inward|up",
   .fallback = "auto",
   .help = N_("The side that they point to. Auto is outward for an object, and up for ground")},
  {.name = "viewpoint",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("Where the scanner stood: every normal then faces it")},
  {0},
};

typedef struct {
  const VolVertices *vertices;
  const double *viewpoint;
  float (*normals)[3];
  VolLinks *links; /* NULL with a viewpoint */
} Fitting;

static void fit_point(const VolNeighbourhood *around, void *data) {
  const Fitting *fitting = data;
  VolVector normal = vol_cloud_fit_plane(fitting->vertices, around->neighbours, around->count);

  if (fitting->viewpoint) {
    double place[3];

    vol_vertices_get_place(fitting->vertices, around->index, place);

    VolVector sight = vol_vector_subtract(vol_vector(fitting->viewpoint), vol_vector(place));

    normal = vol_vector_scale(normal, copysign(1, vol_vector_dot(normal, sight)));
  } else {
    VolLinks *links = &fitting->links[around->rank];

    links->point = around->index;
    for (int link = 0; link < VOL_LINKS; link++)
      links->others[link] = around->neighbours[(link + 1) * (around->count - 1) / VOL_LINKS].index;
  }
  vol_vector_to_floats(normal, fitting->normals[around->index]);
}

static bool fit_and_orient(Fitting *fitting, int neighbours, VolFacing facing, VolJob *job,
                           GError **error) {
  vol_job_set_phase(job, 0, PHASES);

  g_autoptr(VolPointTree) tree = vol_point_tree_new(fitting->vertices, job, error);

  vol_job_set_phase(job, 1, PHASES);
  if (!tree || !vol_point_tree_visit(tree, neighbours + 1, fit_point, fitting, job, error))
    return false;
  g_clear_pointer(&tree, vol_point_tree_free);

  vol_job_set_phase(job, 2, PHASES);
  return fitting->viewpoint ||
         vol_cloud_orient(fitting->vertices, fitting->normals, fitting->links, facing, job, error);
}

uint64_t vol_cloud_count_normals_bytes(int64_t count) {
  return vol_point_tree_count_bytes(count) + count * (sizeof(float[3]) + sizeof(VolLinks));
}

void *vol_cloud_find_normals(const VolVertices *vertices, int neighbours, VolFacing facing,
                             const double *viewpoint, VolJob *job, GError **error) {
  vol_autofree void *normals = vol_alloc(vertices->count, sizeof(float[3]), error);
  vol_autofree VolLinks *links =
    normals ? vol_alloc(viewpoint ? 0 : vertices->count, sizeof *links, error) : NULL;
  VolSpan outer = vol_job_enter(job);
  bool ok =
    links && vol_cloud_require(vertices, 3, error) &&
    fit_and_orient(&(Fitting){vertices, viewpoint, normals, links}, neighbours, facing, job, error);

  vol_job_leave(job, outer);
  return ok ? g_steal_pointer(&normals) : NULL;
}

static bool check(const VolCall *call, GError **error) {
  return !vol_call_has(call, "viewpoint") ||
         vol_call_get_choice(call, "facing") == VOL_FACING_AUTO ||
         vol_fail(error, VOL_ERROR_USAGE, _("Give --facing or --viewpoint, not both"));
}

static uint64_t estimate(const VolCall *call) {
  return vol_cloud_count_normals_bytes(vol_call_get_vertices(call)->count);
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const VolVertices *vertices = vol_call_get_vertices(call);
  vol_autofree void *normals = vol_cloud_find_normals(
    vertices, (int)vol_call_get_int(call, "neighbors"), vol_call_get_choice(call, "facing"),
    vol_call_get_list(call, "viewpoint", NULL), job, error);
  VolPoints *points =
    normals ? vol_points_select(vol_call_get_input(call, NULL), NULL, vertices->count, job, error)
            : NULL;

  if (points) {
    vol_free(vol_points_get_vertices(points)->normals);
    vol_points_get_vertices(points)->normals = g_steal_pointer(&normals);
  }
  return vol_call_set_output(call, NULL, points);
}

const VolOp vol_op_normals = {
  .name = "normals",
  .summary = N_("Give each point the direction that its surface faces"),
  .description =
    N_("A plane is fitted around each point. The normals are then made to agree from neighbour to "
       "neighbour, where the surface is flattest first, and each connected part is turned as a "
       "whole. Normals that the cloud had are replaced."),
  .category = N_("Points"),
  .example = "vol normals scan.xyz -o oriented.ply",
  .citation = "Hoppe H et al. (1992). Surface reconstruction from unorganized points. SIGGRAPH.",
  .params = params,
  .inputs = vol_cloud_inputs,
  .outputs = vol_cloud_outputs,
  .check = check,
  .estimate = estimate,
  .run = run,
};
