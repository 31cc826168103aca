#include "measure/mesh-summary.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/header.h"
#include "model/points.h"
#include "model/skin.h"
#include "model/table.h"

#include <stdlib.h>

typedef struct {
  double low[3];
  double high[3];
  int64_t count;
} Extent;

typedef struct {
  int64_t edges;
  int64_t boundary_edges;
  int64_t nonmanifold_edges;
} Edges;

static void extend(Extent *extent, const float position[3]) {
  for (int axis = 0; axis < 3; axis++) {
    extent->low[axis] = extent->count ? MIN(extent->low[axis], position[axis]) : position[axis];
    extent->high[axis] = extent->count ? MAX(extent->high[axis], position[axis]) : position[axis];
  }
  extent->count++;
}

static void set_corners(const double low[3], const double high[3], VolRecord *record) {
  GVariant *corners[] = {
    g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, low, 3, sizeof(double)),
    g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, high, 3, sizeof(double)),
  };

  vol_record_set(record, "bounds", g_variant_new_array(NULL, corners, 2));
}

static void set_bounds(const VolVertices *vertices, Extent extent, VolRecord *record) {
  for (int axis = 0; axis < 3; axis++) {
    extent.low[axis] += vertices->origin[axis];
    extent.high[axis] += vertices->origin[axis];
  }
  set_corners(extent.low, extent.high, record);
}

void vol_describe_points(VolPoints *points, VolRecord *record) {
  const VolVertices *vertices = vol_points_get_vertices(points);
  double low[3];
  double high[3];
  double centroid[3] = {0};

  vol_record_set_int(record, "count", vertices->count);
  if (vertices->count == 0)
    return;

  vol_vertices_find_bounds(vertices, low, high);
  for (int64_t i = 0; i < vertices->count; i++) {
    double place[3];

    vol_vertices_get_place(vertices, i, place);
    for (int axis = 0; axis < 3; axis++)
      centroid[axis] += place[axis] - low[axis];
  }
  for (int axis = 0; axis < 3; axis++)
    centroid[axis] = low[axis] + centroid[axis] / (double)vertices->count;

  set_corners(low, high, record);
  vol_record_set_reals(record, "centroid", centroid, 3);
  vol_record_set(record, "normals", g_variant_new_boolean(vertices->normals != NULL));
  vol_record_set(record, "vertex_colors", g_variant_new_boolean(vertices->colours != NULL));
}

/* Over the distinct places that triangles use. */
static bool measure_extent(VolMesh *mesh, const uint32_t *twins, Extent *extent, GError **error) {
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  vol_autofree bool *seen = vol_alloc(vertices->count, sizeof *seen, error);

  for (int64_t corner = 0; seen && corner < 3 * triangles->count; corner++) {
    uint32_t vertex = twins[triangles->corners[corner / 3][corner % 3]];

    if (!seen[vertex])
      extend(extent, vertices->positions[vertex]);
    seen[vertex] = true;
  }
  return seen != NULL;
}

/* The volume is the flux of (x, 0, 0) through the surface. */
static void set_area_and_volume(VolMesh *mesh, VolRecord *record) {
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  double area = 0;
  double volume = 0;
  int64_t flat = 0;

  for (int64_t i = 0; i < triangles->count; i++) {
    double normal[3];

    vol_mesh_find_normal(mesh, i, normal);

    double twice = sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);

    area += twice / 2;
    for (int corner = 0; corner < 3; corner++)
      volume += vertices->positions[triangles->corners[i][corner]][0] * normal[0] / 6;
    flat += twice == 0;
  }
  vol_record_set_real(record, "area", area);
  vol_record_set_real(record, "volume", volume);
  vol_record_set_int(record, "zero_area_triangles", flat);
}

static int compare_numbers(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) -
         (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void count_uses(uint32_t *others, int64_t count, Edges *edges) {
  qsort(others, count, sizeof *others, compare_numbers);
  for (int64_t start = 0, end = 1; start < count; start = end++) {
    while (end < count && others[end] == others[start])
      end++;
    edges->edges++;
    edges->boundary_edges += end - start == 1;
    edges->nonmanifold_edges += end - start > 2;
  }
}

/* Each side of a triangle is filed under its lower vertex: the first round makes room for them. */
static bool count_edges(VolMesh *mesh, const uint32_t *twins, Edges *edges, GError **error) {
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  int64_t count = vol_mesh_get_vertices(mesh)->count;
  vol_autofree int64_t *starts = vol_alloc(count + 1, sizeof *starts, error);
  vol_autofree uint32_t *others = starts ? vol_alloc(triangles->count, 12, error) : NULL;

  for (int round = 0; others && round < 2; round++) {
    for (int64_t side = 0; side < 3 * triangles->count; side++) {
      uint32_t from = twins[triangles->corners[side / 3][side % 3]];
      uint32_t to = twins[triangles->corners[side / 3][(side + 1) % 3]];

      if (from != to && round == 0)
        starts[MIN(from, to)]++;
      else if (from != to)
        others[--starts[MIN(from, to)]] = MAX(from, to);
    }
    for (int64_t vertex = 0; round == 0 && vertex < count; vertex++)
      starts[vertex + 1] += starts[vertex];
  }
  for (int64_t vertex = 0; others && vertex < count; vertex++)
    count_uses(others + starts[vertex], starts[vertex + 1] - starts[vertex], edges);
  return others != NULL;
}

static uint32_t find_root(uint32_t *parents, uint32_t vertex) {
  while (parents[vertex] != vertex)
    vertex = parents[vertex] = parents[parents[vertex]];
  return vertex;
}

/* Joins the twins into components, and returns how many joins that took. */
static int64_t join_neighbours(const VolTriangles *triangles, uint32_t *twins) {
  int64_t joins = 0;

  for (int64_t i = 0; i < triangles->count; i++)
    for (int corner = 1; corner < 3; corner++) {
      uint32_t one = find_root(twins, triangles->corners[i][0]);
      uint32_t other = find_root(twins, triangles->corners[i][corner]);

      joins += one != other;
      twins[MAX(one, other)] = MIN(one, other);
    }
  return joins;
}

/* CAD programs leave rounding errors, such as 1e-16 for 0, between vertices that are meant as one.
 */
static bool set_topology(VolMesh *mesh, const Extent *whole, VolRecord *record, GError **error) {
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  double size = 0;
  Extent extent = {0};
  Edges edges = {0};

  for (int axis = 0; axis < 3; axis++)
    size = MAX(size, whole->high[axis] - whole->low[axis]);

  vol_autofree uint32_t *twins =
    vol_vertices_find_twins(vol_mesh_get_vertices(mesh), size * 1e-9, error);

  if (!twins || !measure_extent(mesh, twins, &extent, error) ||
      !count_edges(mesh, twins, &edges, error))
    return false;

  vol_record_set_int(record, "boundary_edges", edges.boundary_edges);
  vol_record_set_int(record, "nonmanifold_edges", edges.nonmanifold_edges);
  vol_record_set_int(record, "components", extent.count - join_neighbours(triangles, twins));
  vol_record_set_int(record, "euler_number", extent.count - edges.edges + triangles->count);
  return true;
}

static void describe_skin(VolMesh *mesh, VolRecord *record) {
  const VolSkin *skin = vol_mesh_get_skin(mesh);

  vol_record_set(record, "vertex_colors",
                 g_variant_new_boolean(vol_mesh_get_vertices(mesh)->colours != NULL));
  vol_record_set(record, "textured", g_variant_new_boolean(skin->uvs != NULL));
  vol_record_set_int(record, "materials", skin->count);
}

bool vol_describe_mesh(VolMesh *mesh, VolRecord *record, VolJob *job, GError **error) {
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);
  int64_t triangles = vol_mesh_get_triangles(mesh)->count;
  Extent extent = {0};

  if (!vol_memory_require(job, 24 * vertices->count + 12 * triangles, error))
    return false;

  vol_autofree uint32_t *twins = vol_vertices_find_twins(vertices, 0, error);

  if (!twins || !measure_extent(mesh, twins, &extent, error))
    return false;
  g_clear_pointer(&twins, vol_free);

  vol_record_set_int(record, "vertices", extent.count);
  vol_record_set_int(record, "triangles", triangles);
  vol_record_set_text(record, "space", vol_space_get_name(vertices->space));
  set_bounds(vertices, extent, record);
  describe_skin(mesh, record);
  set_area_and_volume(mesh, record);
  return vol_job_check(job, error) && set_topology(mesh, &extent, record, error);
}
