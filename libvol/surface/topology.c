#include "surface/topology.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/mesh.h"
#include "surface/edit.h"

#include <stdatomic.h>

static void count_corners(int64_t first, int64_t end, void *data) {
  const VolTopology *topology = data;
  uint32_t *restrict starts = topology->starts;

  memset(starts + first, 0, (end - first) * sizeof *starts);
  for (int64_t i = 0, count = topology->triangle_count; i < count; i++)
    for (int corner = 0; corner < 3; corner++) {
      int64_t vertex = topology->corners[3 * i + corner];

      if (vertex >= first && vertex < end)
        starts[vertex] += !vol_topology_is_void(topology, i);
    }
}

/* Moves each start down from the end of its fan. */
static void file_corners(int64_t first, int64_t end, void *data) {
  const VolTopology *topology = data;
  uint32_t *restrict starts = topology->starts;
  uint32_t *restrict fans = topology->fans;

  for (int64_t i = topology->triangle_count - 1; i >= 0; i--)
    for (int corner = 0; corner < 3; corner++) {
      int64_t vertex = topology->corners[3 * i + corner];

      if (vertex >= first && vertex < end && !vol_topology_is_void(topology, i))
        fans[--starts[vertex]] = (uint32_t)(3 * i + corner);
    }
}

bool vol_topology_refresh(VolTopology *topology, VolJob *job, GError **error) {
  if (!vol_for_shares(topology->vertex_count + 1, count_corners, topology, job, error))
    return false;
  for (int64_t vertex = 0; vertex < topology->vertex_count; vertex++)
    topology->starts[vertex + 1] += topology->starts[vertex];
  return vol_for_shares(topology->vertex_count, file_corners, topology, job, error);
}

static inline uint64_t scramble(uint64_t vertex) {
  uint64_t product = vertex * UINT64_C(0x9e3779b97f4a7c15);

  return product * (product ^ product >> 32);
}

typedef struct {
  const VolTopology *topology;
  atomic_uint_fast64_t balance;
} Scales;

/* A side weighs the opposite of its reverse, so those of a closed surface cancel. */
static void weigh_sides(int64_t first, int64_t end, void *data) {
  Scales *scales = data;
  const uint32_t *corners = scales->topology->corners;
  uint64_t balance = 0;

  for (const uint32_t *at = corners + 3 * first; at < corners + 3 * end; at += 3)
    balance += scramble(at[0]) * ((int64_t)at[1] - at[2]) +
               scramble(at[1]) * ((int64_t)at[2] - at[0]) +
               scramble(at[2]) * ((int64_t)at[0] - at[1]);
  scales->balance += balance;
}

/* The grain is that of `info`. */
static bool weld(VolTopology *topology, const VolVertices *vertices, GError **error) {
  int64_t count = 3 * topology->triangle_count;
  vol_autofree uint32_t *twins =
    vol_vertices_find_twins(vertices, 1e-9 * vol_vertices_measure(vertices, NULL), error);
  bool is_changed = false;

  for (int64_t corner = 0; twins && corner < count; corner++)
    is_changed |= twins[topology->corners[corner]] != topology->corners[corner];
  if (!is_changed)
    return twins != NULL;

  uint32_t *corners = vol_alloc(count, sizeof *corners, error);

  if (!corners)
    return false;
  for (int64_t corner = 0; corner < count; corner++)
    corners[corner] = twins[topology->corners[corner]];
  topology->corners = corners;
  topology->twins = g_steal_pointer(&twins);
  return true;
}

bool vol_topology_init(VolTopology *topology, VolMesh *mesh, VolWelding welding, VolJob *job,
                       GError **error) {
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  Scales scales = {topology};

  if (triangles->count > 1 << 29)
    return vol_fail(error, VOL_ERROR_FAILED, _("Work on a mesh is limited to 2^29 triangles"));
  if (triangles->count == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("The mesh has no triangles"));
  if (!vol_vertices_check(vertices, error))
    return false;

  *topology = (VolTopology){vertices->count, triangles->count, (uint32_t *)triangles->corners};
  if (welding == VOL_WELD_IF_OPEN &&
      !vol_for_ranges(triangles->count, weigh_sides, &scales, job, error))
    return false;
  if ((welding == VOL_WELD_ALWAYS || scales.balance != 0) && !weld(topology, vertices, error))
    return false;

  topology->fans = vol_alloc(triangles->count, sizeof(uint32_t[3]), error);
  if (topology->fans)
    topology->starts = vol_alloc(vertices->count + 1, sizeof(uint32_t), error);
  return topology->starts && vol_topology_refresh(topology, job, error);
}

void vol_topology_clear(VolTopology *topology) {
  if (topology->twins)
    vol_free(topology->corners);
  vol_free(topology->twins);
  vol_free(topology->starts);
  vol_free(topology->fans);
  *topology = (VolTopology){0};
}

static VolMesh *gather_whole(VolMesh *mesh, const VolTopology *topology, VolJob *job,
                             GError **error) {
  vol_autofree uint32_t *sources = vol_alloc(topology->triangle_count, sizeof(uint32_t[4]), error);
  int64_t count = 0;

  if (!sources)
    return NULL;

  uint32_t(*corners)[3] = (void *)(sources + topology->triangle_count);

  for (int64_t triangle = 0; triangle < topology->triangle_count; triangle++)
    if (!vol_topology_is_void(topology, triangle)) {
      memcpy(corners[count], topology->corners + 3 * triangle, sizeof *corners);
      sources[count++] = (uint32_t)triangle;
    }
  if (count > 0)
    return vol_mesh_gather(mesh, sources, corners, count, job, error);
  vol_fail(error, VOL_ERROR_FAILED, _("The mesh has no triangle with three different corners"));
  return NULL;
}

VolMesh *vol_mesh_weld(VolMesh *mesh, VolJob *job, GError **error) {
  g_auto(VolTopology) topology = {0};
  VolMesh *welded = vol_topology_init(&topology, mesh, VOL_WELD_IF_OPEN, job, error)
                      ? gather_whole(mesh, &topology, job, error)
                      : NULL;

  /* Vertices are parted to keep edges sharp, which a shared normal would not. */
  if (welded && topology.twins)
    g_clear_pointer(&vol_mesh_get_vertices(welded)->normals, vol_free);
  return welded;
}

/* It looks through the smaller fan, so that one huge fan does not make a walk over all edges slow.
 */
VolEdgeUse vol_topology_find_edge(const VolTopology *topology, uint32_t one, uint32_t other) {
  VolFan fans[] = {vol_topology_get_fan(topology, one), vol_topology_get_fan(topology, other)};
  bool is_swapped = fans[1].count < fans[0].count;
  VolFan fan = fans[is_swapped];
  uint32_t far = is_swapped ? one : other;
  VolEdgeUse edge = {0};

  for (int64_t i = 0; i < fan.count; i++) {
    uint32_t previous = vol_corner_previous(fan.corners[i]);
    bool is_leaving = topology->corners[vol_corner_next(fan.corners[i])] == far;

    if (!is_leaving && topology->corners[previous] != far)
      continue;
    if (edge.count < 2)
      edge.sides[edge.count] = is_leaving ? fan.corners[i] : previous;
    edge.count++;
  }
  return edge;
}

/* Compares the neighbours after the vertex with those before it by a sum of their hashes. It also
 * lists the former, unless `after` is NULL. */
static inline bool weigh_fan(const VolTopology *topology, VolFan fan, uint32_t *after) {
  const uint32_t *corners = topology->corners;
  uint64_t balance = 0;

  for (int64_t i = 0; i < fan.count; i++) {
    uint32_t next = corners[vol_corner_next(fan.corners[i])];

    balance += scramble(next) - scramble(corners[vol_corner_previous(fan.corners[i])]);
    if (after)
      after[i] = next;
  }
  return balance == 0;
}

bool vol_topology_is_balanced(const VolTopology *topology, uint32_t vertex) {
  return weigh_fan(topology, vol_topology_get_fan(topology, vertex), NULL);
}

/* Puts the neighbours along creases first. */
static int64_t list_neighbours(const VolTopology *topology, VolFan fan, uint32_t *neighbours,
                               int64_t *creases) {
  int64_t count = 0;

  for (int64_t i = 0; i < 2 * fan.count; i++) {
    uint32_t corner = fan.corners[i / 2];
    uint32_t side = i % 2 ? vol_corner_previous(corner) : corner;
    uint32_t neighbour = topology->corners[i % 2 ? side : vol_corner_next(corner)];
    VolEdgeUse edge = vol_topology_find_side(topology, side);

    if (edge.sides[0] != side)
      continue;
    neighbours[count++] = neighbour;
    if (edge.count != 2) {
      neighbours[count - 1] = neighbours[*creases];
      neighbours[(*creases)++] = neighbour;
    }
  }
  return count;
}

int64_t vol_topology_find_guides(const VolTopology *topology, uint32_t vertex, uint32_t *neighbours,
                                 bool *is_on_crease) {
  VolFan fan = vol_topology_get_fan(topology, vertex);
  int64_t creases = 0;
  int64_t count = weigh_fan(topology, fan, neighbours)
                    ? fan.count
                    : list_neighbours(topology, fan, neighbours, &creases);

  *is_on_crease = creases >= 2;
  return *is_on_crease ? creases : count;
}
