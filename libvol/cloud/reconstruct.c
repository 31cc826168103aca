/* A surface from points: they are thinned to the grid, become patches, and shape a field. */
#include "cloud/cloud.h"
#include "cloud/field.h"
#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "model/table.h"
#include "model/volume.h"
#include "op/call.h"

enum { POISSON, DISTANCE };
enum { THIN, NORMALS, AREAS, SPLAT, SOLVE, EXTRACT, FINISH, PHASES };
enum { DEFAULT_SIZE = 256, PLANE_NEIGHBOURS = 16, AREA_NEIGHBOURS = 10, AREA_SAMPLES = 4096 };

/* A patch is spread over so many times the distance between points, and so many voxels at least. */
#define SPREAD 1.6
#define LEAST_RADIUS 1.75

/* A lone point must not stand for a wide patch: this is the most, over the median distance. */
#define WIDEST 4.0

/* Springs this stiff hold the field at the distances themselves. */
#define DISTANCE_SCREENING 1000

/* The room around the points in which an open scan closes, as a part of their extent. */
#define MARGIN 0.06

static const VolParam params[] = {
  {.name = "method",
   .type = VOL_PARAM_CHOICE,
   .choices = "poisson|distance",
   .fallback = "poisson",
   .help =
     N_("Poisson bridges gaps smoothly and bears noise; distance keeps closest to the points")},
  VOL_GRID_PARAMS(
    N_("The voxels along the longest side; by default up to 256, to suit the points")),
  {.name = "screening",
   .fallback = "10",
   .min = 0.5,
   .max = 100,
   .slider_min = 0.5,
   .slider_max = 30,
   .help = N_("Poisson: how strongly the surface is pulled to the points; less is smoother")},
  {.name = "trim",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .help = N_("Keep only the side that was scanned, to this distance from the points")},
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_MESH, .help = N_("The surface")},
  {"grid", VOL_KIND_VOLUME, VOL_PORT_OPTIONAL,
   N_("The volume whose level 0 is the surface; it is positive inside")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("The grid, and the size of the mesh")},
  {0},
};

typedef struct {
  VolCloudBounds bounds;
  double spacing;
  VolPoints *thinned;
  VolVertices *samples;
  VolPointTree *tree;
  VolPatch *patches;
  double gap; /* the median distance between samples */
  VolHeader header;
} Work;

static void clear_work(Work *work) {
  vol_unref(work->thinned);
  g_clear_pointer(&work->tree, vol_point_tree_free);
  vol_free(work->patches);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, clear_work)

/* Some files have room for normals, and leave it empty. */
static bool has_normals(const VolVertices *vertices) {
  for (int64_t i = 0; vertices->normals && i < vertices->count; i++)
    if (vol_vector_length(vol_vector_from_floats(vertices->normals[i])) > 0)
      return true;
  return false;
}

static bool take_samples(const VolCall *call, Work *work, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolPoints *points = vol_call_get_input(call, NULL);
  bool is_oriented = has_normals(vol_points_get_vertices(points));

  vol_job_set_phase(job, THIN, PHASES);
  work->bounds = vol_cloud_find_bounds(vol_call_get_vertices(call));
  if (!vol_cloud_get_spacing(call, &work->bounds, DEFAULT_SIZE, &work->spacing, error))
    return false;
  work->thinned = is_oriented ? vol_cloud_thin(points, work->spacing, job, error)
                              : vol_cloud_thin_to_sheet(points, work->spacing, job, error);
  if (!work->thinned)
    return false;

  VolVertices *samples = work->samples = vol_points_get_vertices(work->thinned);

  if (samples->count <= AREA_NEIGHBOURS)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The points fill only %d voxels of size %g. Give a smaller --spacing, or "
                      "remove outliers first"),
                    (int)samples->count, work->spacing);
  if (!vol_memory_require(job, vol_cloud_count_normals_bytes(samples->count), error))
    return false;
  if (is_oriented)
    return true;

  vol_job_set_phase(job, NORMALS, PHASES);
  vol_free(samples->normals);
  samples->normals =
    vol_cloud_find_normals(samples, PLANE_NEIGHBOURS, VOL_FACING_AUTO, NULL, job, error);
  return samples->normals != NULL;
}

/* For now the radius is the distance between points there, in world units. */
static void measure_gap(const VolNeighbourhood *around, void *data) {
  VolPatch *patches = data;

  patches[around->index].radius =
    sqrtf((float)G_PI * around->neighbours[around->count - 1].square / AREA_NEIGHBOURS);
}

static bool measure_gaps(Work *work, VolJob *job, GError **error) {
  int64_t count = work->samples->count;
  int64_t taken = MIN(count, AREA_SAMPLES);
  g_autofree double *gaps = g_new(double, taken);

  vol_job_set_phase(job, AREAS, PHASES);
  work->tree = vol_point_tree_new(work->samples, job, error);
  work->patches = work->tree ? vol_alloc(count, sizeof(VolPatch), error) : NULL;
  if (!work->patches || !vol_point_tree_visit(work->tree, AREA_NEIGHBOURS + 1, measure_gap,
                                              work->patches, job, error))
    return false;

  for (int64_t i = 0; i < taken; i++)
    gaps[i] = work->patches[i * count / taken].radius;
  work->gap = vol_cloud_find_quantile(gaps, taken, 0.5);
  return true;
}

static double find_radius(const Work *work, double gap) {
  return fmax(SPREAD * gap / work->spacing, LEAST_RADIUS);
}

static bool choose_grid(const VolCall *call, Work *work, GError **error) {
  double extents[3];
  double shape[3];

  if (!vol_call_has(call, "spacing") && !vol_call_has(call, "size"))
    work->spacing = fmax(work->spacing, work->gap * 0.8);
  for (int axis = 0; axis < 3; axis++)
    extents[axis] = (work->bounds.high[axis] - work->bounds.low[axis]) / work->spacing;

  double longest = fmax(fmax(extents[0], extents[1]), extents[2]);
  double margin = fmax(MARGIN * longest, 2 * find_radius(work, work->gap) + 1);

  for (int axis = 0; axis < 3; axis++)
    shape[axis] = VOL_FIELD_GRAIN * ceil((extents[axis] + 2 * margin) / VOL_FIELD_GRAIN) + 2;
  return vol_cloud_make_grid(&work->bounds, work->samples->space, work->spacing, shape,
                             &work->header, error);
}

static void place_patches(const Work *work) {
  for (int64_t i = 0; i < work->samples->count; i++) {
    VolPatch *patch = &work->patches[i];
    VolVector normal = vol_vector_from_floats(work->samples->normals[i]);
    double length = vol_vector_length(normal);
    double gap = fmin(patch->radius, WIDEST * work->gap);
    bool has_normal = length > 0 && isfinite(length);
    double place[3];

    vol_vertices_get_place(work->samples, i, place);
    for (int axis = 0; axis < 3; axis++)
      patch->at[axis] = (float)((place[axis] - work->header.affine.m[axis][3]) / work->spacing - 1);
    if (has_normal)
      vol_vector_to_floats(vol_vector_unit(normal), patch->normal);
    patch->area = has_normal ? (float)(gap * gap / (work->spacing * work->spacing)) : 0;
    patch->radius = (float)find_radius(work, gap);
  }
}

static VolVolume *make_field(const VolCall *call, Work *work, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const int64_t *whole = work->header.shape;
  int64_t shape[3] = {whole[0] - 2, whole[1] - 2, whole[2] - 2};
  VolSplat splat = {true, 0.5F, (float)vol_call_get_real(call, "screening")};
  g_auto(VolField) field = {0};

  if (vol_call_get_choice(call, "method") == DISTANCE)
    splat = (VolSplat){false, (float)find_radius(work, work->gap), DISTANCE_SCREENING};
  place_patches(work);

  vol_job_set_phase(job, SPLAT, PHASES);
  if (!vol_memory_require(job, vol_field_count_bytes(shape), error) ||
      !vol_field_allocate(&field, shape, error) ||
      !vol_field_splat(&field, work->patches, work->samples->count, &splat, job, error))
    return NULL;

  vol_job_set_phase(job, SOLVE, PHASES);
  if (!vol_field_solve(&field, job, error))
    return NULL;

  float scale = splat.is_poisson ? 1 : (float)work->spacing;

  for (int64_t i = 0; i < whole[2] * field.slice; i++)
    field.values[i] = (field.values[i] - splat.level) * scale;
  return vol_volume_new_take(&work->header, g_steal_pointer(&field.values));
}

static VolRecord *make_report(const Work *work, VolMesh *mesh) {
  VolRecord *report = vol_record_new();

  vol_record_set_real(report, "spacing", work->spacing);
  vol_record_set_ints(report, "shape", work->header.shape, 3);
  vol_record_set_int(report, "vertices", vol_mesh_get_vertices(mesh)->count);
  vol_record_set_int(report, "triangles", vol_mesh_get_triangles(mesh)->count);
  return report;
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_auto(Work) work = {0};

  if (!vol_cloud_require(vol_call_get_vertices(call), AREA_NEIGHBOURS + 1, error) ||
      !take_samples(call, &work, error) || !measure_gaps(&work, job, error) ||
      !choose_grid(call, &work, error) ||
      !vol_call_set_output(call, "grid", make_field(call, &work, error)))
    return false;

  vol_job_set_phase(job, EXTRACT, PHASES);

  g_autoptr(VolMesh) closed =
    vol_apply("isosurface", vol_call_get_output(call, "grid"), VOL_ARGS("level", "0"), job, error);
  double reach = vol_call_has(call, "trim") ? vol_call_get_real(call, "trim") : INFINITY;

  vol_job_set_phase(job, FINISH, PHASES);
  return closed &&
         vol_call_set_output(call, NULL,
                             vol_cloud_dress(closed, work.samples, work.tree, reach, job, error)) &&
         vol_call_set_output(call, "report", make_report(&work, vol_call_get_output(call, NULL)));
}

const VolOp vol_op_reconstruct = {
  .name = "reconstruct",
  .summary = N_("Make a closed surface from a point cloud"),
  .description = N_(
    "The points are thinned to one a voxel, and get normals if they have none. Poisson finds the "
    "solid whose surface has those normals. Distance makes a grid of signed distances to the "
    "points' planes, and continues it smoothly across gaps. The mesh is the isosurface of either "
    "grid: it is closed and manifold, and has the points' colours."),
  .category = N_("Points"),
  .example = "vol reconstruct scan.xyz --spacing 4 -o rebuilt.ply",
  .citation = "Kazhdan M, Hoppe H (2013). Screened Poisson surface reconstruction. ACM Trans Graph "
              "32(3); Davis J et al. (2002). Filling holes in complex surfaces using volumetric "
              "diffusion. 3DPVT.",
  .params = params,
  .inputs = vol_cloud_inputs,
  .outputs = outputs,
  .check = vol_cloud_check_grid,
  .run = run,
};
