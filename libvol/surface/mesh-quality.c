#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "measure/mesh-summary.h"
#include "surface/crossings.h"
#include "surface/deviation.h"
#include "surface/edit.h"

#include <stdatomic.h>

static const VolPort inputs[] = {
  {"input", VOL_KIND_MESH, .help = N_("A mesh")},
  {"reference", VOL_KIND_MESH | VOL_KIND_POINTS, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   N_("A mesh or a point cloud to measure the distance to")},
  {0},
};

static const VolPort outputs[] = {{"output", VOL_KIND_RECORD, .help = N_("The report")}, {0}};

typedef struct {
  const VolTopology *topology;
  const VolBvh *bvh;
  uint32_t *parents; /* of the corners, which join into fans around each vertex */
  atomic_int_fast64_t open_edges;
  atomic_int_fast64_t crossed_edges;
  atomic_int_fast64_t pinched_vertices;
  atomic_int_fast64_t intersections;
} Inspection;

/* Joins the two corners that an edge has at the vertex. Its lower vertex counts its faults. */
static void inspect_edge(Inspection *inspection, uint32_t vertex, uint32_t corner, uint32_t side) {
  const uint32_t *corners = inspection->topology->corners;
  VolEdgeUse edge = vol_topology_find_side(inspection->topology, side);
  uint32_t first = edge.sides[0];

  vol_join_sets(inspection->parents, corner,
                corners[first] == vertex ? first : vol_corner_next(first));
  if (side != first || vertex != MIN(corners[side], corners[vol_corner_next(side)]))
    return;
  if (edge.count % 2)
    inspection->open_edges++;
  if (edge.count == 2 && corners[first] == corners[edge.sides[1]])
    inspection->crossed_edges++;
}

static void inspect_vertices(int64_t first, int64_t end, void *data) {
  Inspection *inspection = data;

  for (uint32_t vertex = first; vertex < end; vertex++) {
    VolFan fan = vol_topology_get_fan(inspection->topology, vertex);
    int64_t sets = 0;

    for (int64_t i = 0; i < fan.count; i++)
      inspection->parents[fan.corners[i]] = fan.corners[i];
    for (int64_t i = 0; i < fan.count; i++) {
      inspect_edge(inspection, vertex, fan.corners[i], fan.corners[i]);
      inspect_edge(inspection, vertex, fan.corners[i], vol_corner_previous(fan.corners[i]));
    }
    for (int64_t i = 0; i < fan.count; i++)
      sets += inspection->parents[fan.corners[i]] == fan.corners[i];
    if (sets > 1)
      inspection->pinched_vertices++;
  }
}

static void inspect_triangles(int64_t first, int64_t end, void *data) {
  Inspection *inspection = data;

  for (uint32_t triangle = first; triangle < end; triangle++)
    if (vol_find_crossing(inspection->bvh, triangle, &(uint32_t){0}))
      inspection->intersections++;
}

static void set_flag(VolRecord *record, const char *name, bool value) {
  vol_record_set(record, name, g_variant_new_boolean(value));
}

static void set_verdicts(const Inspection *inspection, VolRecord *record) {
  bool has_branches = vol_record_get_real(record, "nonmanifold_edges") > 0;

  set_flag(record, "watertight", inspection->open_edges == 0);
  set_flag(record, "manifold", !has_branches && inspection->pinched_vertices == 0);
  set_flag(record, "oriented", inspection->crossed_edges == 0);
  vol_record_set_int(record, "self_intersections", inspection->intersections);
  vol_record_set_int(record, "nonmanifold_vertices", inspection->pinched_vertices);
}

static bool inspect(const VolCall *call, const VolTopology *topology, VolRecord *record,
                    GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolMesh *mesh = vol_call_get_input(call, NULL);
  void *reference = vol_call_get_input(call, "reference");
  int64_t count = topology->triangle_count;
  g_autoptr(VolBvh) bvh = vol_topology_make_bvh(topology, vol_mesh_get_vertices(mesh), job, error);
  vol_autofree uint32_t *parents = bvh ? vol_alloc(count, sizeof(uint32_t[3]), error) : NULL;
  Inspection inspection = {topology, bvh, parents};

  vol_job_set_phase(job, 0, 3);
  if (!parents ||
      !vol_for_ranges(topology->vertex_count, inspect_vertices, &inspection, job, error))
    return false;

  vol_job_set_phase(job, 1, 3);
  if (!vol_for_ranges(count, inspect_triangles, &inspection, job, error))
    return false;
  set_verdicts(&inspection, record);

  vol_job_set_phase(job, 2, 3);
  return !reference || vol_describe_deviation(mesh, bvh, reference, record, job, error);
}

static uint64_t estimate(const VolCall *call) {
  VolMesh *mesh = vol_call_get_input(call, NULL);
  void *reference = vol_call_get_input(call, "reference");

  return vol_call_count_mesh_bytes(call, VOL_TOPOLOGY_PER_VERTEX, VOL_TOPOLOGY_PER_TRIANGLE + 12) +
         vol_bvh_estimate(vol_mesh_get_triangles(mesh)->count) +
         (reference ? vol_deviation_estimate(mesh, reference) : 0);
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolMesh *mesh = vol_call_get_input(call, NULL);
  g_autoptr(VolRecord) record = vol_record_new();
  g_auto(VolTopology) topology = {0};

  /* The verdicts come first in the report. */
  set_verdicts(&(Inspection){0}, record);
  return vol_vertices_check(vol_mesh_get_vertices(mesh), error) &&
         vol_describe_mesh(mesh, record, job, error) &&
         vol_topology_init(&topology, mesh, VOL_WELD_ALWAYS, job, error) &&
         inspect(call, &topology, record, error) &&
         vol_call_set_output(call, NULL, g_steal_pointer(&record));
}

const VolOp vol_op_mesh_quality = {
  .name = "mesh-quality",
  .summary = N_("Check whether a mesh is watertight, manifold and free of self-intersections"),
  .description =
    N_("Also gives the area and volume and, with a reference, the distances to it and from it. "
       "Vertices at one place count as one. Self-intersections are counted as the triangles that "
       "cut or touch another, other than at a shared corner or side."),
  .category = N_("Surface"),
  .example = "vol isosurface t1.nii.gz --level 700 then mesh-quality --reference surface.ply",
  .inputs = inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
