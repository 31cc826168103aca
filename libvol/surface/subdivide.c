#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "model/skin.h"
#include "op/call.h"
#include "surface/edit.h"
#include "surface/topology.h"

static const VolParam params[] = {
  {.name = "iterations",
   .type = VOL_PARAM_INT,
   .fallback = "1",
   .min = 1,
   .max = 12,
   .slider_min = 1,
   .slider_max = 4,
   .help = N_("How many times each triangle is cut into four")},
  {0},
};

typedef struct {
  const VolTopology *topology;
  const VolVertices *old;
  VolVertices *new;
  uint32_t *middles; /* the new vertex on each side */
} Division;

/* At first a side's middle is the first side of its edge. */
static void find_first_sides(int64_t first, int64_t end, void *data) {
  const Division *division = data;

  for (uint32_t side = first; side < end; side++)
    division->middles[side] = vol_topology_find_side(division->topology, side).sides[0];
}

/* Returns the new count of vertices. */
static int64_t number_middles(const Division *division) {
  int64_t count = division->old->count;
  uint32_t *middles = division->middles;

  for (uint32_t side = 0; side < 3 * division->topology->triangle_count; side++)
    middles[side] = middles[side] == side ? (uint32_t)count++ : middles[middles[side]];
  return count;
}

/* The share that a vertex gives to its neighbours. On a crease it is that of a cubic B-spline, and
 * where creases branch there is none. */
static double weigh_neighbours(int64_t count, bool is_on_crease) {
  if (is_on_crease)
    return count == 2 ? 0.25 : 0;

  double root = 0.375 + 0.25 * cos(2 * G_PI / (double)count);

  return 0.625 - root * root;
}

static void move_old_vertices(int64_t first, int64_t end, void *data) {
  const Division *division = data;
  g_autoptr(GArray) neighbours = g_array_new(false, false, sizeof(uint32_t));

  for (uint32_t vertex = first; vertex < end; vertex++) {
    int64_t fan = vol_topology_get_fan(division->topology, vertex).count;
    uint32_t *guides = (void *)g_array_set_size(neighbours, 2 * fan)->data;
    bool is_on_crease;
    int64_t count = vol_topology_find_guides(division->topology, vertex, guides, &is_on_crease);
    double share = weigh_neighbours(count, is_on_crease);
    VolVector sum = vol_vector_scale(vol_get_position(division->old, vertex), 1 - share);

    for (int64_t i = 0; i < count; i++)
      sum = vol_vector_move(sum, vol_get_position(division->old, guides[i]), share / (double)count);
    vol_vector_to_floats(sum, division->new->positions[vertex]);
  }
}

static void place_middle(const Division *division, VolEdgeUse edge) {
  const uint32_t *corners = division->topology->corners;
  uint32_t ends[] = {corners[edge.sides[0]], corners[vol_corner_next(edge.sides[0])]};
  uint32_t middle = division->middles[edge.sides[0]];
  uint8_t(*colours)[4] = division->old->colours;
  VolVector sum = {0};

  for (int i = 0; i < 2; i++) {
    uint32_t tip = edge.count == 2 ? corners[vol_corner_previous(edge.sides[i])] : ends[i];

    sum = vol_vector_move(sum, vol_get_position(division->old, ends[i]), 0.375);
    sum = vol_vector_move(sum, vol_get_position(division->old, tip), 0.125);
  }
  vol_vector_to_floats(sum, division->new->positions[middle]);

  for (int channel = 0; colours && channel < 4; channel++)
    division->new->colours[middle][channel] =
      (colours[ends[0]][channel] + colours[ends[1]][channel] + 1) / 2;
}

static void place_middles(int64_t first, int64_t end, void *data) {
  const Division *division = data;

  for (uint32_t side = first; side < end; side++) {
    VolEdgeUse edge = vol_topology_find_side(division->topology, side);

    if (edge.sides[0] == side)
      place_middle(division, edge);
  }
}

/* Each corner of each quarter is halfway between two corners of the whole. */
static void cut_triangles(const Division *division, VolMesh *mesh) {
  static const int between[4][3][2] = {{{0, 0}, {0, 1}, {2, 0}},
                                       {{0, 1}, {1, 1}, {1, 2}},
                                       {{2, 0}, {1, 2}, {2, 2}},
                                       {{0, 1}, {1, 2}, {2, 0}}};
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  float(*uvs)[3][2] = vol_mesh_get_skin(mesh)->uvs;

  for (int64_t i = 0; i < triangles->count; i++) {
    float whole[3][2];

    if (uvs)
      memcpy(whole, uvs[i], sizeof whole);
    for (int corner = 0; corner < 3; corner++) {
      const int *ends = between[i % 4][corner];
      const uint32_t *from = ends[0] == ends[1] ? division->topology->corners : division->middles;

      triangles->corners[i][corner] = from[i / 4 * 3 + ends[0]];
      for (int axis = 0; uvs && axis < 2; axis++)
        uvs[i][corner][axis] = (whole[ends[0]][axis] + whole[ends[1]][axis]) / 2;
    }
  }
}

static VolMesh *make_room(VolMesh *coarse, int64_t vertices, VolJob *job, GError **error) {
  int64_t count = 4 * vol_mesh_get_triangles(coarse)->count;
  vol_autofree uint32_t *sources = vol_alloc(count, sizeof *sources, error);

  for (int64_t i = 0; sources && i < count; i++)
    sources[i] = (uint32_t)(i / 4);
  return sources ? vol_mesh_derive(coarse, vertices, count, sources, job, error) : NULL;
}

static VolMesh *divide(VolMesh *coarse, VolJob *job, GError **error) {
  int64_t sides = 3 * vol_mesh_get_triangles(coarse)->count;
  g_auto(VolTopology) topology = {0};
  vol_autofree uint32_t *middles = vol_alloc(sides, sizeof *middles, error);
  Division division = {&topology, vol_mesh_get_vertices(coarse), .middles = middles};

  if (!middles || !vol_topology_init(&topology, coarse, VOL_WELD_NEVER, job, error) ||
      !vol_for_ranges(sides, find_first_sides, &division, job, error))
    return NULL;

  g_autoptr(VolMesh) mesh = make_room(coarse, number_middles(&division), job, error);

  division.new = mesh ? vol_mesh_get_vertices(mesh) : NULL;
  if (!mesh || !vol_for_ranges(topology.vertex_count, move_old_vertices, &division, job, error) ||
      !vol_for_ranges(sides, place_middles, &division, job, error))
    return NULL;
  cut_triangles(&division, mesh);
  return g_steal_pointer(&mesh);
}

/* The result is counted too, so that one of absurd size is refused and does not fill the disk. */
static uint64_t estimate(const VolCall *call) {
  bool has_uvs = vol_mesh_get_skin(vol_call_get_input(call, NULL))->uvs;

  return vol_call_count_mesh_bytes(call, 0, has_uvs ? 84 : 54)
         << 2 * vol_call_get_int(call, "iterations");
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  int rounds = (int)vol_call_get_int(call, "iterations");
  VolMesh *mesh = vol_mesh_weld(vol_call_get_input(call, NULL), job, error);

  for (int round = 0; mesh && round < rounds; round++) {
    g_autoptr(VolMesh) coarse = mesh;

    vol_job_set_phase(job, round, rounds);
    mesh = divide(coarse, job, error);
  }
  if (mesh)
    vol_mesh_renew_normals(mesh);
  return vol_call_set_output(call, NULL, mesh);
}

const VolOp vol_op_subdivide = {
  .name = "subdivide",
  .summary = N_("Refine a mesh by Loop subdivision"),
  .description = N_("Each round cuts every triangle into four and rounds the surface. A border, or "
                    "a line where the walls between labels meet, becomes a smooth curve. Colours, "
                    "labels and textures are kept."),
  .category = N_("Surface"),
  .example = "vol subdivide surface.ply -o fine.ply",
  .citation = "Loop C (1987). Smooth subdivision surfaces based on triangles. Master's thesis, "
              "University of Utah.",
  .params = params,
  .inputs = vol_mesh_inputs,
  .outputs = vol_mesh_outputs,
  .estimate = estimate,
  .run = run,
};
