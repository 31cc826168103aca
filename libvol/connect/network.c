/* A graph as a coloured mesh of balls and tubes. */
#include "connect/graph.h"
#include "core/base.h"
#include "model/mesh.h"
#include "model/table.h"
#include "render/colour.h"

enum { BALL_SIDES = 24, BALL_RINGS = 13, TUBE_SIDES = 10, MOST_TUBES = 100000 };

enum { GREY = 0xb4b4b4, BLUE = 0x2040ff };

/* How wide a graph with no places is drawn: about as a brain is, in millimetres. */
static const double SPAN = 160;

/* The rings of a shape that is turned about an axis. */
typedef struct {
  double centre[3];
  double radius;
  double tilt; /* the sine of the normals' angle toward the axis */
} Ring;

static const VolParam params[] = {
  VOL_GRAPH_PARAMS,
  {.name = "radius",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .slider_max = 15,
   .help = N_("Of the largest ball; by default, it follows the graph's size")},
  {0},
};

static const VolPort inputs[] = {VOL_GRAPH_PORTS, {0}};
static const VolPort outputs[] = {{"output", VOL_KIND_MESH, .help = N_("Balls and tubes")}, {0}};

/* `axes` are orthonormal and right-handed, and the rings follow one another along the third. */
static void add_shape(VolMesh *mesh, const Ring *rings, int count, int sides, double axes[3][3],
                      VolColour colour) {
  VolVertices *vertices = vol_mesh_get_vertices(mesh);
  VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  uint32_t bytes = GUINT32_TO_BE(vol_colour_pack(colour));

  for (const Ring *ring = rings; ring < rings + count; ring++)
    for (int side = 0; side < sides; side++) {
      double angle = 2 * M_PI * side / sides;
      uint32_t here = (uint32_t)vertices->count++;
      uint32_t next = here - side + (side + 1) % sides;

      for (int i = 0; i < 3; i++) {
        double outward = cos(angle) * axes[0][i] + sin(angle) * axes[1][i];
        double normal = sqrt(1 - ring->tilt * ring->tilt) * outward + ring->tilt * axes[2][i];

        vertices->normals[here][i] = (float)normal;
        vertices->positions[here][i] = (float)(ring->centre[i] + ring->radius * normal);
      }
      memcpy(vertices->colours[here], &bytes, sizeof bytes);

      /* At a ball's poles, one triangle of each pair would have no area. */
      if (ring > rings && ring[-1].tilt > -1)
        memcpy(triangles->corners[triangles->count++],
               (uint32_t[]){here - sides, next - sides, next}, sizeof *triangles->corners);
      if (ring > rings && ring->tilt < 1)
        memcpy(triangles->corners[triangles->count++], (uint32_t[]){here - sides, next, here},
               sizeof *triangles->corners);
    }
}

static void add_ball(VolMesh *mesh, const double centre[3], double radius, VolColour colour) {
  Ring rings[BALL_RINGS];

  for (int i = 0; i < BALL_RINGS; i++)
    rings[i] = (Ring){{centre[0], centre[1], centre[2]}, radius, -cos(M_PI * i / (BALL_RINGS - 1))};
  add_shape(mesh, rings, BALL_RINGS, BALL_SIDES, (double[3][3]){{1}, {0, 1}, {0, 0, 1}}, colour);
}

static void add_tube(VolMesh *mesh, const double from[3], const double to[3], double radius,
                     VolColour colour) {
  Ring rings[] = {{{from[0], from[1], from[2]}, radius}, {{to[0], to[1], to[2]}, radius}};
  double length = hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);

  if (length == 0)
    return;

  /* Duff et al. 2017, Building an orthonormal basis, revisited. */
  double x = (to[0] - from[0]) / length;
  double y = (to[1] - from[1]) / length;
  double z = (to[2] - from[2]) / length;
  double sign = copysign(1, z);
  double a = -1 / (sign + z);
  double axes[3][3] = {{1 + sign * x * x * a, sign * x * y * a, -sign * x},
                       {x * y * a, sign + y * y * a, -y},
                       {x, y, z}};

  add_shape(mesh, rings, 2, TUBE_SIDES, axes, colour);
}

static double measure_span(const VolGraph *graph) {
  double span = 0;

  for (int axis = 0; axis < 3; axis++) {
    double low = INFINITY;
    double high = -INFINITY;

    for (int node = 0; node < graph->nodes; node++) {
      low = fmin(low, graph->places[node][axis]);
      high = fmax(high, graph->places[node][axis]);
    }
    span = fmax(span, high - low);
  }
  return span ?: SPAN;
}

static int64_t get_count(const VolTable *nodes, const char *name, int node) {
  return (int64_t)vol_table_get_real(nodes, node, vol_table_find_column(nodes, name));
}

static void add_balls(VolMesh *mesh, const VolGraph *graph, const VolTable *nodes, double radius) {
  double most = 1;

  for (int node = 0; node < graph->nodes; node++)
    most = fmax(most, (double)get_count(nodes, "degree", node));
  for (int node = 0; node < graph->nodes; node++) {
    double share = (double)get_count(nodes, "degree", node) / most;

    add_ball(mesh, graph->places[node], radius * (0.4 + 0.6 * share),
             share > 0 ? vol_colour_for_label(get_count(nodes, "community", node))
                       : vol_colour_from_hex(GREY));
  }
}

static void add_tubes(VolMesh *mesh, const VolGraph *graph, const VolTable *nodes, double radius) {
  double most = 0;

  for (guint i = 0; i < graph->links->len; i++)
    most = fmax(most, fabs(g_array_index(graph->links, VolLink, i).value));
  for (guint i = 0; i < graph->links->len; i++) {
    const VolLink *link = &g_array_index(graph->links, VolLink, i);
    int64_t community = get_count(nodes, "community", link->ends[0]);
    VolColour colour = vol_colour_from_hex(link->value < 0 ? BLUE : GREY);

    if (link->value > 0 && community == get_count(nodes, "community", link->ends[1]))
      colour = vol_colour_mix(colour, vol_colour_for_label(community), 0.6);
    add_tube(mesh, graph->places[link->ends[0]], graph->places[link->ends[1]],
             radius * (0.04 + 0.18 * fabs(link->value) / most), colour);
  }
}

static VolMesh *draw(const VolCall *call, const VolGraph *graph, const VolTable *nodes,
                     GError **error) {
  int64_t vertices =
    (int64_t)graph->nodes * BALL_RINGS * BALL_SIDES + (int64_t)graph->links->len * 2 * TUBE_SIDES;
  double radius = vol_call_has(call, "radius")
                    ? vol_call_get_real(call, "radius")
                    : measure_span(graph) * fmin(0.13 / cbrt(graph->nodes), 0.07);
  VolMesh *mesh = vol_mesh_new(vertices, 2 * vertices, VOL_WITH_NORMALS | VOL_WITH_COLOURS,
                               vol_call_get_job(call), error);

  if (!mesh)
    return NULL;
  vol_mesh_get_vertices(mesh)->count = vol_mesh_get_triangles(mesh)->count = 0;
  vol_mesh_get_vertices(mesh)->space =
    vol_call_get_input(call, "regions") ? VOL_SPACE_ALIGNED : VOL_SPACE_NONE;
  add_balls(mesh, graph, nodes, radius);
  add_tubes(mesh, graph, nodes, radius);
  return mesh;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolGraph) graph = vol_graph_new(call, error);

  if (!graph)
    return false;
  if (graph->links->len > MOST_TUBES)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("%u edges are too many to draw: the limit is %d. Raise --threshold, or lower "
                      "--density"),
                    graph->links->len, MOST_TUBES);

  g_autoptr(VolTable) nodes = vol_table_new(graph->nodes);
  g_autoptr(VolRecord) report = vol_record_new();
  VolGraphRequest request = {0};

  if (!graph->places)
    request.layout = graph->places = g_malloc_n(graph->nodes, sizeof *graph->places);
  if (!vol_graph_analyse(call, graph, &request, nodes, report, error))
    return false;

  double scale = request.layout ? SPAN / measure_span(graph) : 1;

  for (int i = 0; i < 3 * graph->nodes; i++)
    graph->places[i / 3][i % 3] *= scale;
  return vol_call_set_output(call, NULL, draw(call, graph, nodes, error));
}

const VolOp vol_op_network = {
  .name = "network",
  .summary = N_("Draw the graph of a connectivity matrix in 3D"),
  .description = N_("A ball's size shows its degree, and its colour its community. A tube's width "
                    "shows its weight; it is grey between communities, and blue if negative. "
                    "Without --regions, the nodes are laid out so that neighbours are near."),
  .category = N_("Connectivity"),
  .example = "vol network matrix.tsv --density 0.4 -o network.ply",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .check = vol_graph_check_call,
  .run = run,
};
