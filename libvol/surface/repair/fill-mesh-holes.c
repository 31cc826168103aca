#include "core/base.h"
#include "core/memory.h"
#include "core/text.h"
#include "model/skin.h"
#include "surface/edit.h"
#include "surface/repair/patch.h"

#include <vol/table.h>

static const VolParam params[] = {
  {.name = "perimeter",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .help = N_("Leave holes open whose rim is longer than this")},
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_MESH, .help = N_("The surface")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL,
   N_("The holes that were filled, and those left open")},
  {0},
};

#define NO_SIDE UINT32_MAX

typedef struct {
  VolTopology topology;
  const VolVertices *vertices;
  double longest;
  bool *is_open;     /* for each side: on a border, and not walked yet */
  uint32_t *visits;  /* for each vertex: its position on the path, plus 1; or 0 */
  GArray *path;      /* of VolRimPoint */
  GArray *patch;     /* of VolPatchTriangle */
  int64_t dead_ends; /* sides that belong to no loop */
  int64_t filled;
  int64_t left_open;
  VolJob *job;
} Filler;

static void clear_filler(Filler *filler) {
  vol_topology_clear(&filler->topology);
  vol_free(filler->is_open);
  vol_free(filler->visits);
  g_array_unref(filler->path);
  g_array_unref(filler->patch);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filler, clear_filler)

/* Simplifying in other programs leaves flaps of two triangles back to back, whose tips cancel. */
static bool is_border(const VolTopology *topology, uint32_t side) {
  const uint32_t *corners = topology->corners;
  int64_t count = vol_topology_find_side(topology, side).count;
  VolFan fan = vol_topology_get_fan(topology, corners[side]);
  uint32_t end = corners[vol_corner_next(side)];
  uint32_t tips = corners[vol_corner_previous(side)];

  for (int64_t i = 0; count == 3 && i < fan.count; i++) {
    uint32_t after = corners[vol_corner_next(fan.corners[i])];
    uint32_t before = corners[vol_corner_previous(fan.corners[i])];

    tips ^= after == end ? before : before == end ? after : 0;
  }
  return count == 1 || (count == 3 && tips == 0);
}

static void find_borders(int64_t first, int64_t end, void *data) {
  const Filler *filler = data;

  for (uint32_t side = first; side < end; side++)
    filler->is_open[side] =
      !vol_topology_is_void(&filler->topology, side / 3) && is_border(&filler->topology, side);
}

/* A patch runs against the sides around it, so one that arrives at the vertex is preferred. */
static uint32_t find_way(const Filler *filler, uint32_t vertex) {
  VolFan fan = vol_topology_get_fan(&filler->topology, vertex);
  uint32_t way = NO_SIDE;

  for (int64_t i = 0; i < fan.count; i++) {
    if (filler->is_open[vol_corner_previous(fan.corners[i])])
      return vol_corner_previous(fan.corners[i]);
    way = filler->is_open[fan.corners[i]] ? fan.corners[i] : way;
  }
  return way;
}

/* Adds the vertex to the path, and returns the other end of the side. */
static uint32_t advance(Filler *filler, uint32_t vertex, uint32_t side) {
  const uint32_t *corners = filler->topology.corners;
  VolVector normal = vol_find_normal(filler->vertices, corners + side / 3 * 3);
  double length = vol_vector_length(normal) * (corners[side] == vertex ? -1 : 1);
  VolRimPoint point = {vertex, side / 3, vol_get_position(filler->vertices, vertex),
                       vol_vector_scale(normal, length != 0 ? 1 / length : 0)};

  g_array_append_val(filler->path, point);
  filler->visits[vertex] = filler->path->len;
  filler->is_open[side] = false;
  return corners[side] == vertex ? corners[vol_corner_next(side)] : corners[side];
}

/* Takes the end of the path off it, from position `start`. A lone triangle is no hole. */
static bool close_loop(Filler *filler, guint start, GError **error) {
  VolRimPoint *rim = &g_array_index(filler->path, VolRimPoint, start);
  int64_t count = filler->path->len - start;
  double perimeter = 0;

  for (int64_t i = 0; i < count; i++) {
    perimeter += sqrt(vol_vector_squared_distance(rim[i].place, rim[(i + 1) % count].place));
    filler->visits[rim[i].vertex] = 0;
  }

  bool is_hole = count >= (rim[0].triangle == rim[1].triangle ? 4 : 3);
  bool is_wanted = is_hole && perimeter <= filler->longest;
  bool ok =
    !is_wanted || vol_patch_hole(&filler->topology, rim, count, filler->patch, filler->job, error);

  filler->filled += is_wanted;
  filler->left_open += is_hole && !is_wanted;
  g_array_set_size(filler->path, start);
  return ok;
}

/* A loop closes whenever the path meets itself, so holes that touch at a vertex are parted. */
static bool walk(Filler *filler, uint32_t vertex, GError **error) {
  for (;;) {
    uint32_t side = find_way(filler, vertex);

    if (side == NO_SIDE && filler->path->len == 0)
      return true;
    if (side == NO_SIDE) {
      vertex = g_array_index(filler->path, VolRimPoint, filler->path->len - 1).vertex;
      g_array_set_size(filler->path, filler->path->len - 1);
      filler->visits[vertex] = 0;
      filler->dead_ends++;
      continue;
    }
    vertex = advance(filler, vertex, side);
    if (filler->visits[vertex] && !close_loop(filler, filler->visits[vertex] - 1, error))
      return false;
  }
}

static bool find_patches(Filler *filler, VolMesh *mesh, GError **error) {
  int64_t sides = 3 * vol_mesh_get_triangles(mesh)->count;

  filler->is_open = vol_alloc(sides, sizeof(bool), error);
  if (filler->is_open)
    filler->visits = vol_alloc(filler->vertices->count, sizeof(uint32_t), error);
  if (!filler->visits ||
      !vol_topology_init(&filler->topology, mesh, VOL_WELD_IF_OPEN, filler->job, error) ||
      !vol_for_ranges(sides, find_borders, filler, filler->job, error))
    return false;

  for (uint32_t side = 0; side < sides; side++)
    if (filler->is_open[side] && !walk(filler, filler->topology.corners[side], error))
      return false;
  if (filler->dead_ends > 0)
    vol_job_warn(filler->job,
                 _("%s edges stay open, since they form no loop: the mesh is not manifold there"),
                 vol_format_int(filler->dead_ends).text);
  return true;
}

/* A patch has the material of its rim, and each of its triangles one spot of the texture. */
static VolMesh *add_patches(VolMesh *input, const GArray *patch, VolJob *job, GError **error) {
  const VolPatchTriangle *added = (void *)patch->data;
  const VolTriangles *old = vol_mesh_get_triangles(input);
  int64_t count = old->count + patch->len;
  vol_autofree uint32_t *sources = vol_alloc(count, sizeof *sources, error);

  for (int64_t i = 0; sources && i < count; i++)
    sources[i] = i < old->count ? (uint32_t)i : added[i - old->count].source;

  VolMesh *mesh = sources ? vol_mesh_derive(input, vol_mesh_get_vertices(input)->count, count,
                                            sources, job, error)
                          : NULL;

  if (!mesh)
    return NULL;

  uint32_t(*corners)[3] = vol_mesh_get_triangles(mesh)->corners;
  float(*uvs)[3][2] = vol_mesh_get_skin(mesh)->uvs;

  memcpy(corners, old->corners, old->count * sizeof *corners);
  for (int64_t i = old->count; i < count; i++) {
    memcpy(corners[i], added[i - old->count].corners, sizeof *corners);
    for (int corner = 1; uvs && corner < 3; corner++)
      memcpy(uvs[i][corner], uvs[i][0], sizeof **uvs);
  }
  if (patch->len > 0)
    vol_mesh_renew_normals(mesh);
  return mesh;
}

static VolRecord *make_report(const Filler *filler) {
  VolRecord *report = vol_record_new();

  vol_record_set_int(report, "holes_filled", filler->filled);
  vol_record_set_int(report, "holes_left", filler->left_open);
  vol_record_set_int(report, "triangles_added", filler->patch->len);
  return report;
}

static uint64_t estimate(const VolCall *call) {
  return vol_call_count_mesh_bytes(call, VOL_TOPOLOGY_PER_VERTEX, VOL_TOPOLOGY_PER_TRIANGLE + 7);
}

static bool run(VolCall *call, GError **error) {
  VolMesh *input = vol_call_get_input(call, NULL);
  g_auto(Filler) filler = {
    .vertices = vol_mesh_get_vertices(input),
    .longest = vol_call_has(call, "perimeter") ? vol_call_get_real(call, "perimeter") : INFINITY,
    .path = g_array_new(false, false, sizeof(VolRimPoint)),
    .patch = g_array_new(false, false, sizeof(VolPatchTriangle)),
    .job = vol_call_get_job(call),
  };

  return find_patches(&filler, input, error) &&
         vol_call_set_output(call, "report", make_report(&filler)) &&
         vol_call_set_output(call, NULL, add_patches(input, filler.patch, filler.job, error));
}

const VolOp vol_op_fill_mesh_holes = {
  .name = "fill-mesh-holes",
  .summary = N_("Close the holes of a mesh"),
  .description = N_("Each loop of open edges is spanned by triangles between its own vertices, "
                    "with little area and gentle bends. The old triangles stay as they are."),
  .category = N_("Surface"),
  .example = "vol fill-mesh-holes open.obj -o closed.stl",
  .citation = "Liepa P (2003). Filling holes in meshes. Symposium on Geometry Processing.",
  .params = params,
  .inputs = vol_mesh_inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
