#include "surface/edit.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/skin.h"

/* Areas and squared distances are summed in float32. */
#define FARTHEST 1e15F

const VolPort vol_mesh_inputs[] = {{"input", VOL_KIND_MESH, .help = N_("A mesh")}, {0}};
const VolPort vol_mesh_outputs[] = {{"output", VOL_KIND_MESH, .help = N_("The surface")}, {0}};

bool vol_vertices_check(const VolVertices *vertices, GError **error) {
  for (int64_t i = 0; i < vertices->count; i++) {
    const float *at = vertices->positions[i];

    if (!(fabsf(at[0]) + fabsf(at[1]) + fabsf(at[2]) < FARTHEST))
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("Vertex %u is not at a finite position, or lies more than 10^15 away"),
                      (unsigned)i + 1);
  }
  return vertices->count > 0 || vol_fail(error, VOL_ERROR_FAILED, _("There are no points"));
}

uint64_t vol_call_count_mesh_bytes(const VolCall *call, int per_vertex, int per_triangle) {
  VolMesh *mesh = vol_call_get_input(call, NULL);

  return per_vertex * vol_mesh_get_vertices(mesh)->count +
         per_triangle * vol_mesh_get_triangles(mesh)->count;
}

static VolMesh *make_like(VolMesh *from, int64_t vertices, int64_t triangles,
                          const uint32_t *sources, VolJob *job, GError **error) {
  const VolVertices *old = vol_mesh_get_vertices(from);
  VolAttributes attributes =
    (old->normals ? VOL_WITH_NORMALS : 0) | (old->colours ? VOL_WITH_COLOURS : 0);
  g_autoptr(VolMesh) mesh = vol_mesh_new(vertices, triangles, attributes, job, error);

  if (!mesh || !vol_mesh_copy_skin(mesh, from, sources, job, error))
    return NULL;
  memcpy(vol_mesh_get_vertices(mesh)->origin, old->origin, sizeof old->origin);
  vol_mesh_get_vertices(mesh)->space = old->space;
  return g_steal_pointer(&mesh);
}

static inline void copy_vertices(VolVertices *to, int64_t start, const VolVertices *from,
                                 int64_t first, int64_t count) {
  memcpy(to->positions + start, from->positions + first, count * sizeof *to->positions);
  if (to->normals)
    memcpy(to->normals + start, from->normals + first, count * sizeof *to->normals);
  if (to->colours)
    memcpy(to->colours + start, from->colours + first, count * sizeof *to->colours);
}

VolMesh *vol_mesh_derive(VolMesh *from, int64_t vertices, int64_t triangles,
                         const uint32_t *sources, VolJob *job, GError **error) {
  const VolVertices *old = vol_mesh_get_vertices(from);
  VolMesh *mesh = make_like(from, vertices, triangles, sources, job, error);

  if (mesh)
    copy_vertices(vol_mesh_get_vertices(mesh), 0, old, 0, MIN(vertices, old->count));
  return mesh;
}

static bool copy_part(int64_t part, int worker, void *data, GError **error) {
  VolMesh **meshes = data;
  const VolVertices *vertices = vol_mesh_get_vertices(meshes[0]);
  const VolTriangles *triangles = vol_mesh_get_triangles(meshes[0]);

  if (part == 0)
    copy_vertices(vol_mesh_get_vertices(meshes[1]), 0, vertices, 0, vertices->count);
  else
    memcpy(vol_mesh_get_triangles(meshes[1])->corners, triangles->corners,
           triangles->count * sizeof *triangles->corners);
  return true;
}

VolMesh *vol_mesh_copy(VolMesh *from, VolJob *job, GError **error) {
  g_autoptr(VolMesh) mesh = make_like(from, vol_mesh_get_vertices(from)->count,
                                      vol_mesh_get_triangles(from)->count, NULL, job, error);

  if (!mesh || !vol_job_parallel(job, 2, copy_part, (VolMesh *[]){from, mesh}, error))
    return NULL;
  return g_steal_pointer(&mesh);
}

VolMesh *vol_mesh_gather(VolMesh *from, const uint32_t *sources, uint32_t (*corners)[3],
                         int64_t count, VolJob *job, GError **error) {
  const VolVertices *old = vol_mesh_get_vertices(from);
  uint32_t(*own)[3] = vol_mesh_get_triangles(from)->corners;
  vol_autofree uint32_t *numbers = vol_alloc(old->count + 1, sizeof *numbers, error);

  if (!numbers)
    return NULL;
  for (int64_t i = 0; i < count; i++)
    for (int corner = 0; corner < 3; corner++)
      numbers[(corners ? corners[i] : own[sources[i]])[corner] + 1] = 1;
  for (int64_t vertex = 0; vertex < old->count; vertex++)
    numbers[vertex + 1] += numbers[vertex];

  VolMesh *mesh = make_like(from, numbers[old->count], count, sources, job, error);

  if (!mesh)
    return NULL;

  VolVertices *vertices = vol_mesh_get_vertices(mesh);
  VolTriangles *triangles = vol_mesh_get_triangles(mesh);

  for (int64_t vertex = 0; vertex < old->count; vertex++)
    if (numbers[vertex + 1] > numbers[vertex])
      copy_vertices(vertices, numbers[vertex], old, vertex, 1);
  for (int64_t i = 0; i < count; i++)
    for (int corner = 0; corner < 3; corner++)
      triangles->corners[i][corner] = numbers[(corners ? corners[i] : own[sources[i]])[corner]];
  return mesh;
}

typedef struct {
  int64_t count;
  int64_t length;
  VolRangeTask task;
  void *data;
} Ranges;

static bool run_range(int64_t index, int worker, void *data, GError **error) {
  const Ranges *ranges = data;

  ranges->task(index * ranges->length, MIN((index + 1) * ranges->length, ranges->count),
               ranges->data);
  return true;
}

bool vol_for_ranges(int64_t count, VolRangeTask task, void *data, VolJob *job, GError **error) {
  return vol_job_parallel(job, vol_ceil_div(count, VOL_RANGE), run_range,
                          &(Ranges){count, VOL_RANGE, task, data}, error);
}

bool vol_for_shares(int64_t count, VolRangeTask task, void *data, VolJob *job, GError **error) {
  enum { MOST_SHARES = 8 };
  int64_t length = MAX(vol_ceil_div(count, MIN(vol_job_get_threads(job), MOST_SHARES)), 1024);

  return vol_job_parallel(job, vol_ceil_div(count, length), run_range,
                          &(Ranges){count, length, task, data}, error);
}

double vol_vertices_measure(const VolVertices *vertices, VolVector *middle) {
  double low[3] = {0};
  double high[3] = {0};

  for (int64_t i = 0; i < vertices->count; i++)
    for (int axis = 0; axis < 3; axis++) {
      double at = vertices->positions[i][axis];

      low[axis] = i == 0 ? at : MIN(low[axis], at);
      high[axis] = i == 0 ? at : MAX(high[axis], at);
    }
  if (middle)
    *middle = vol_vector_scale(vol_vector_move(vol_vector(low), vol_vector(high), 1), 0.5);
  return fmax(high[0] - low[0], fmax(high[1] - low[1], high[2] - low[2]));
}
