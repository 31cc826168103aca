#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "measure/distribution.h"
#include "model/bricks.h"
#include "model/mesh.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"
#include "op/values.h"
#include "surface/extract/contour.h"
#include "surface/extract/from-volume.h"

static const VolParam params[] = {
  {.name = "level",
   .flags = VOL_PARAM_REQUIRED,
   .help = N_("Voxels of this value or more are inside")},
  VOL_FRAME_PARAM,
  {0},
};
static const VolPort outputs[] = {{"output", VOL_KIND_MESH, .help = N_("The surface")}, {0}};

static bool visit_tile(const void *state, const VolTile *tile, void *sum, GError **error) {
  const VolContour *contour = state;
  const VolRowShare *first = vol_contour_get_row(contour, -1, tile->origin[2] - 1);
  const VolRowShare *end = vol_contour_get_row(contour, -1, tile->origin[2] + tile->shape[2]);

  VOL_DISPATCH(vol_contour_tile)(contour, tile);
  if (contour->vertices) {
    vol_vertices_trim(contour->vertices, first->vertices[0], end->vertices[0]);
    vol_triangles_trim(contour->triangles, first->triangles, end->triangles);
  }
  return true;
}

static bool sweep(VolVolume *volume, const VolContour *contour, VolJob *job, GError **error) {
  enum { ROWS = VOL_BRICK };
  int64_t halo = contour->vertices ? VOL_CONTOUR_HALO : 1;
  VolPlan plan = {
    .read_as = VOL_FLOAT32,
    .edge = VOL_EDGE_NONE,
    .halo = {0, halo, halo},
    .whole = {true},
    .preferred = {0, ROWS, VOL_BRICK},
    .scratch_fixed = vol_contour_count_row_bytes(contour->shape[0]) * 2 * (ROWS + 2),
  };

  return vol_engine_reduce(&volume, 1, &plan, &(VolReduction){visit_tile, .state = contour}, NULL,
                           job, error);
}

/* Turns each row's counts into its starts, and makes a mesh of their totals. */
static VolMesh *lay_out(const VolContour *contour, int64_t rows, VolJob *job, GError **error) {
  int64_t vertices = 0;
  int64_t triangles = 0;

  for (VolRowShare *row = contour->rows; row < contour->rows + rows; row++) {
    VolRowShare counts = *row;

    for (int axis = 0; axis < 3; vertices += counts.vertices[axis++])
      row->vertices[axis] = (uint32_t)vertices;
    row->triangles = (uint32_t)triangles;
    triangles += counts.triangles;
  }
  return vol_mesh_new(vertices, triangles, VOL_WITH_NORMALS, job, error);
}

static VolMesh *extract(VolVolume *volume, float level, VolJob *job, GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  int64_t count = (header->shape[1] + 2) * (header->shape[2] + 2);
  vol_autofree VolRowShare *rows = vol_alloc_spillable(count, sizeof *rows, job, error);
  VolContour contour = {
    .shape = {header->shape[0], header->shape[1], header->shape[2]},
    .level = level,
    .cases = vol_cases_get(vol_affine_determinant(&header->affine) < 0),
    .rows = rows,
  };

  vol_job_set_phase(job, 0, 2);
  if (!rows || !sweep(volume, &contour, job, error))
    return NULL;

  g_autoptr(VolMesh) mesh = lay_out(&contour, count, job, error);

  if (!mesh)
    return NULL;
  contour.vertices = vol_mesh_get_vertices(mesh);
  contour.triangles = vol_mesh_get_triangles(mesh);
  contour.to_mesh = vol_vertices_place_on_grid(contour.vertices, header);
  vol_affine_invert(&contour.to_mesh, &contour.to_index);

  vol_job_set_phase(job, 1, 2);
  return sweep(volume, &contour, job, error) ? g_steal_pointer(&mesh) : NULL;
}

static void subtract_level(const void *level, const double *values, void *to, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    ((float *)to)[i] = (float)(values[i] - *(const double *)level);
}

/* Values that float32 would round are measured from the level first. */
static VolMesh *extract_exactly(VolVolume *volume, double level, VolJob *job, GError **error) {
  if (!vol_type_is_wide(vol_volume_get_header(volume)->type))
    return extract(volume, (float)level, job, error);

  g_autoptr(VolVolume) heights =
    vol_values_map(volume, VOL_FLOAT32, VOL_CONTENT_INTENSITY, subtract_level, &level, job, error);

  return heights ? extract(heights, 0, job, error) : NULL;
}

static bool explain_absence(VolVolume *volume, double level, VolJob *job, GError **error) {
  VolSummary summary;

  return vol_measure_finite(volume, NULL, &summary, job, error) &&
         vol_fail(error, VOL_ERROR_FAILED,
                  _("There is no surface at level %g: the values run from %g to %g"), level,
                  summary.min, summary.max);
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  double level = vol_call_get_real(call, "level");
  g_autoptr(VolVolume) volume = vol_call_dup_frame(call, error);
  g_autoptr(VolMesh) mesh = volume ? extract_exactly(volume, level, job, error) : NULL;

  if (mesh && vol_mesh_get_triangles(mesh)->count == 0)
    return explain_absence(volume, level, job, error);
  return vol_call_set_output(call, NULL, g_steal_pointer(&mesh));
}

const VolOp vol_op_isosurface = {
  .name = "isosurface",
  .summary = N_("Extract the surface at one value, as a mesh"),
  .description =
    N_("The mesh is in world coordinates, with shared vertices and normals. It is "
       "closed and manifold and faces outward: it is capped at the outer faces of the "
       "edge voxels, and beside NaN. Voxels that touch only at an edge or a corner are "
       "kept apart."),
  .category = N_("Surface"),
  .example = "vol isosurface t1.nii.gz --level 300 -o head.ply",
  .citation = "Schroeder W, Maynard R, Geveci B (2015). Flying edges: a high-performance scalable "
              "isocontouring algorithm. IEEE Symposium on Large Data Analysis and Visualization.",
  .params = params,
  .outputs = outputs,
  .run = run,
};
