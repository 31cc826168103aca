#include "core/base.h"
#include "core/memory.h"
#include "model/skin.h"
#include "surface/bvh.h"
#include "surface/edit.h"
#include "surface/topology.h"

#include <vol/table.h>

static const VolPort outputs[] = {
  {"output", VOL_KIND_MESH, .help = N_("The surface")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("How many triangles were turned")},
  {0},
};

/* The triangles that can be reached from each other across edges that have just two. */
typedef struct {
  uint32_t first; /* in the orienter's `order` */
  uint32_t end;
  bool is_open;
  bool is_turned; /* as a whole, besides each triangle's own turn */
} Sheet;

typedef struct {
  VolTopology topology;
  const VolVertices *vertices;
  uint32_t *order;   /* the triangles, sheet after sheet */
  uint32_t *numbers; /* of each triangle's sheet, from 1 */
  bool *turns;       /* for each triangle: whether it runs against the first of its sheet */
  Sheet *sheets;
  uint32_t count;
  uint32_t closed;
  bool is_one_sided;
  VolBvh *bvh;
} Orienter;

static void clear_orienter(Orienter *orienter) {
  vol_topology_clear(&orienter->topology);
  vol_free(orienter->order);
  vol_free(orienter->numbers);
  vol_free(orienter->turns);
  vol_free(orienter->sheets);
  g_clear_pointer(&orienter->bvh, vol_bvh_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Orienter, clear_orienter)

static void cross_side(Orienter *orienter, Sheet *sheet, uint32_t side) {
  const uint32_t *corners = orienter->topology.corners;
  VolEdgeUse edge = vol_topology_find_side(&orienter->topology, side);

  sheet->is_open |= edge.count % 2;
  if (edge.count != 2)
    return;

  uint32_t facing = edge.sides[edge.sides[0] == side];
  bool turn = orienter->turns[side / 3] != (corners[facing] == corners[side]);

  if (orienter->numbers[facing / 3] == 0) {
    orienter->numbers[facing / 3] = orienter->count;
    orienter->turns[facing / 3] = turn;
    orienter->order[sheet->end++] = facing / 3;
  }
  orienter->is_one_sided |= orienter->turns[facing / 3] != turn;
}

static void find_sheets(Orienter *orienter) {
  uint32_t reached = 0;

  for (uint32_t seed = 0; seed < orienter->topology.triangle_count; seed++) {
    if (orienter->numbers[seed] != 0 || vol_topology_is_void(&orienter->topology, seed))
      continue;

    Sheet *sheet = &orienter->sheets[orienter->count++];

    *sheet = (Sheet){reached, reached + 1};
    orienter->order[reached] = seed;
    orienter->numbers[seed] = orienter->count;
    for (; reached < sheet->end; reached++)
      for (int side = 0; side < 3; side++)
        cross_side(orienter, sheet, 3 * orienter->order[reached] + side);
    orienter->closed += !sheet->is_open;
  }
}

static const uint32_t *get_corners(const Orienter *orienter, uint32_t position) {
  return orienter->topology.corners + 3 * (size_t)orienter->order[position];
}

/* By the sign of its volume, seen from its middle. One that is nearly flat has no inside, and goes
 * with most of its triangles. */
static bool faces_inward(const Orienter *orienter, const Sheet *sheet) {
  VolVector middle = {0};
  double volume = 0;
  double area = 0;
  double vote = 0;

  for (uint32_t i = sheet->first; i < sheet->end; i++)
    middle =
      vol_vector_move(middle, vol_get_position(orienter->vertices, get_corners(orienter, i)[0]),
                      1.0 / (sheet->end - sheet->first));
  for (uint32_t i = sheet->first; i < sheet->end; i++) {
    double sign = orienter->turns[orienter->order[i]] ? -1 : 1;
    VolVector normal = vol_find_normal(orienter->vertices, get_corners(orienter, i));
    VolVector corner = vol_get_position(orienter->vertices, get_corners(orienter, i)[0]);

    volume += sign * vol_vector_dot(normal, vol_vector_subtract(corner, middle)) / 6;
    area += vol_vector_length(normal) / 2;
    vote += sign;
  }
  return sheet->is_open && fabs(volume) < 0.02 * area * sqrt(area) ? vote < 0 : volume < 0;
}

/* The corner that is furthest in a direction. */
static VolVector find_extreme(const Orienter *orienter, const Sheet *sheet, VolVector direction) {
  VolVector extreme = vol_get_position(orienter->vertices, get_corners(orienter, sheet->first)[0]);

  for (uint32_t i = sheet->first; i < sheet->end; i++)
    for (int corner = 0; corner < 3; corner++) {
      VolVector place = vol_get_position(orienter->vertices, get_corners(orienter, i)[corner]);

      if (vol_vector_dot(vol_vector_subtract(place, extreme), direction) > 0)
        extreme = place;
    }
  return extreme;
}

typedef struct {
  const Orienter *orienter;
  const Sheet *own;
  bool is_inside;
} Probe;

static void count_crossing(uint32_t triangle, double along, void *data) {
  Probe *probe = data;
  uint32_t number = probe->orienter->numbers[triangle];
  const Sheet *sheet = number ? &probe->orienter->sheets[number - 1] : probe->own;

  probe->is_inside ^= sheet != probe->own && !sheet->is_open;
}

/* A body that only pokes into another is no cavity, so all six of its extremes must be inside. The
 * rays are askew, to miss the edges of meshes that follow a grid. */
static bool is_cavity(const Orienter *orienter, const Sheet *sheet) {
  for (int ray = 0; ray < 6; ray++) {
    double askew[] = {0.0137035999, 0.0271828182, 0.0314159265};
    Probe probe = {orienter, sheet};

    askew[ray / 2] = ray % 2 ? 1 : -1;
    vol_bvh_visit_ray(orienter->bvh, find_extreme(orienter, sheet, vol_vector(askew)),
                      vol_vector(askew), count_crossing, &probe);
    if (!probe.is_inside)
      return false;
  }
  return true;
}

static bool decide(int64_t index, int worker, void *data, GError **error) {
  const Orienter *orienter = data;
  Sheet *sheet = &orienter->sheets[index];

  sheet->is_turned = faces_inward(orienter, sheet) !=
                     (orienter->bvh && !sheet->is_open && is_cavity(orienter, sheet));
  return true;
}

static bool survey(Orienter *orienter, VolMesh *mesh, VolJob *job, GError **error) {
  int64_t count = vol_mesh_get_triangles(mesh)->count;

  orienter->vertices = vol_mesh_get_vertices(mesh);
  orienter->order = vol_alloc(count, sizeof(uint32_t), error);
  orienter->numbers = orienter->order ? vol_alloc(count, sizeof(uint32_t), error) : NULL;
  orienter->turns = orienter->numbers ? vol_alloc(count, sizeof(bool), error) : NULL;
  orienter->sheets = orienter->turns ? vol_alloc(count, sizeof(Sheet), error) : NULL;
  if (!orienter->sheets ||
      !vol_topology_init(&orienter->topology, mesh, VOL_WELD_IF_OPEN, job, error))
    return false;

  find_sheets(orienter);
  if (orienter->is_one_sided)
    vol_job_warn(job, _("A part has only one side, as a Möbius strip has, so some of its triangles "
                        "still disagree"));
  if (orienter->closed > 1)
    orienter->bvh = vol_bvh_new(orienter->vertices, vol_mesh_get_triangles(mesh), job, error);
  return (orienter->closed <= 1 || orienter->bvh) &&
         vol_job_parallel(job, orienter->count, decide, orienter, error);
}

static bool has_walls(const VolSkin *skin) {
  for (int i = 0; i < skin->count; i++)
    if (skin->materials[i].outer_label != 0)
      return true;
  return false;
}

static uint64_t estimate(const VolCall *call) {
  return vol_bvh_estimate(vol_mesh_get_triangles(vol_call_get_input(call, NULL))->count) +
         vol_call_count_mesh_bytes(call, VOL_TOPOLOGY_PER_VERTEX,
                                   VOL_TOPOLOGY_PER_TRIANGLE + sizeof(Sheet) + 9);
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolMesh *input = vol_call_get_input(call, NULL);
  g_autoptr(VolMesh) mesh = vol_mesh_copy(input, job, error);
  g_auto(Orienter) orienter = {0};
  int64_t turned = 0;

  if (mesh && has_walls(vol_mesh_get_skin(mesh)))
    vol_job_warn(job, _("Nothing is turned: the way that a wall faces tells its two labels apart"));
  else if (!mesh || !survey(&orienter, input, job, error))
    return false;

  for (int64_t i = 0; i < orienter.topology.triangle_count; i++)
    if (orienter.numbers[i] &&
        orienter.turns[i] != orienter.sheets[orienter.numbers[i] - 1].is_turned) {
      vol_mesh_flip_triangle(mesh, i);
      turned++;
    }
  if (turned > 0)
    vol_mesh_renew_normals(mesh);

  VolRecord *report = vol_record_new();

  vol_record_set_int(report, "triangles_turned", turned);
  return vol_call_set_output(call, "report", report) &&
         vol_call_set_output(call, NULL, g_steal_pointer(&mesh));
}

const VolOp vol_op_orient_mesh = {
  .name = "orient-mesh",
  .summary = N_("Turn all the triangles of a mesh to face outward"),
  .description = N_("Neighbours are made to agree, and each part then faces away from what it "
                    "encloses. A closed part inside another is a cavity, and faces into itself. A "
                    "flat sheet goes with most of its triangles."),
  .category = N_("Surface"),
  .example = "vol orient-mesh surface.ply -o outward.ply",
  .inputs = vol_mesh_inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
