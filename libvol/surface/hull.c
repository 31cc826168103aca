#include "surface/hull.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/mesh.h"
#include "surface/edit.h"

#include <libqhull_r/qhull_ra.h>

const VolPort vol_hull_inputs[] = {
  {"input", VOL_KIND_MESH | VOL_KIND_POINTS, .help = N_("A mesh or a point cloud")}, {0}};

double (*vol_hull_list_places(void *data, int64_t *count, GError **error))[3] {
  const VolVertices *vertices = vol_data_get_vertices(data);
  const VolTriangles *triangles =
    vol_data_get_kind(data) == VOL_KIND_MESH ? vol_mesh_get_triangles(data) : NULL;
  vol_autofree bool *is_used =
    vol_vertices_check(vertices, error) ? vol_alloc(vertices->count, sizeof *is_used, error) : NULL;
  double(*places)[3] = is_used ? vol_alloc(vertices->count, sizeof *places, error) : NULL;

  if (!places)
    return NULL;

  for (int64_t corner = 0; triangles && corner < 3 * triangles->count; corner++)
    is_used[triangles->corners[corner / 3][corner % 3]] = true;
  *count = 0;
  for (int64_t vertex = 0; vertex < vertices->count; vertex++)
    if (is_used[vertex] || !triangles)
      vol_vector_store(vol_vector_from_floats(vertices->positions[vertex]), places[(*count)++]);
  return places;
}

/* Qhull's own triangles may overlap where it has merged faces, so each face is cut into a fan. */
static void add_face(qhT *qh, facetT *facet, VolTriangles *triangles) {
  setT *ring = qh_facet3vertex(qh, facet);

  for (int i = 2; i < qh_setsize(qh, ring); i++, triangles->count++)
    for (int corner = 0; corner < 3; corner++)
      triangles->corners[triangles->count][corner] =
        SETelemt_(ring, (corner == 0 ? 0 : i + 1 - corner), vertexT)->visitid;
  qh_settempfree(qh, &ring);
}

static VolMesh *copy_hull(qhT *qh, const VolVertices *like, VolJob *job, GError **error) {
  int64_t sides = 0;
  uint32_t count = 0;
  facetT *facet;
  vertexT *vertex;

  FORALLfacets {
    sides += qh_setsize(qh, facet->vertices);
  }

  VolMesh *mesh = vol_mesh_new(qh->num_vertices, sides - 2 * qh->num_facets, 0, job, error);

  if (!mesh)
    return NULL;

  VolVertices *vertices = vol_mesh_get_vertices(mesh);

  memcpy(vertices->origin, like->origin, sizeof like->origin);
  vertices->space = like->space;
  FORALLvertices {
    vertex->visitid = count;
    vol_vector_to_floats(vol_vector(vertex->point), vertices->positions[count++]);
  }

  vol_mesh_get_triangles(mesh)->count = 0;
  FORALLfacets {
    add_face(qh, facet, vol_mesh_get_triangles(mesh));
  }
  return mesh;
}

VolMesh *vol_hull_new(double (*places)[3], int64_t count, const VolVertices *like, VolJob *job,
                      GError **error) {
  if (count > INT_MAX / 3) {
    vol_fail(error, VOL_ERROR_FAILED, _("A hull is limited to 700 million points"));
    return NULL;
  }

  g_autofree qhT *qh = g_new0(qhT, 1);
  char complaint[200] = "";
  FILE *log = fmemopen(complaint, sizeof complaint - 1, "w");
  VolMesh *mesh = NULL;

  qh_zero(qh, log);

  int status = count < 4 ? qh_ERRsingular
                         : qh_new_qhull(qh, 3, (int)count, *places, false, "qhull Pp", NULL, log);

  if (status == qh_ERRnone && vol_job_check(job, error))
    mesh = copy_hull(qh, like, job, error);
  qh_freeqhull(qh, !qh_ALL);
  qh_memfreeshort(qh, &(int){0}, &(int){0});
  if (log)
    fclose(log);

  /* Points with one x are wrong input to Qhull, and those in any other plane are singular. */
  if (status == qh_ERRsingular || status == qh_ERRinput)
    vol_fail(error, VOL_ERROR_FAILED, _("The points lie in one plane, so they enclose no volume"));
  else if (status != qh_ERRnone)
    vol_fail(error, VOL_ERROR_FAILED, _("Qhull found no hull: %s"), g_strstrip(complaint));
  return mesh;
}

/* Qhull's own memory grows with the hull, which is not known beforehand. */
static uint64_t estimate(const VolCall *call) {
  return vol_data_get_vertices(vol_call_get_input(call, NULL))->count * (sizeof(double[3]) + 17);
}

static bool run(VolCall *call, GError **error) {
  void *input = vol_call_get_input(call, NULL);
  int64_t count;
  vol_autofree double(*places)[3] = vol_hull_list_places(input, &count, error);

  return places && vol_call_set_output(call, NULL,
                                       vol_hull_new(places, count, vol_data_get_vertices(input),
                                                    vol_call_get_job(call), error));
}

const VolOp vol_op_convex_hull = {
  .name = "convex-hull",
  .summary = N_("Wrap a mesh or a point cloud in its convex hull"),
  .description = N_("The smallest convex solid that holds every point, as a closed mesh."),
  .category = N_("Surface"),
  .example = "vol convex-hull surface.ply -o hull.stl",
  .citation = "Barber CB, Dobkin DP, Huhdanpaa H (1996). The Quickhull algorithm for convex hulls. "
              "ACM Transactions on Mathematical Software 22(4).",
  .inputs = vol_hull_inputs,
  .outputs = vol_mesh_outputs,
  .estimate = estimate,
  .run = run,
};
