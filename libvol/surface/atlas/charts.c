#include "surface/atlas/charts.h"

#include "core/base.h"
#include "core/memory.h"
#include "core/vector.h"
#include "model/mesh.h"
#include "model/skin.h"
#include "surface/topology.h"

#include <stdlib.h>

/* Small charts are quick to search for overlaps, and pack well. */
enum { MOST_TRIANGLES = 2048, TURNS = 8 };

/* The cosine of the most that a triangle may lean from its chart's plane. */
#define STEEPEST 0.5

typedef struct {
  float low[2];
  float high[2];
  float depths[2]; /* the least and the greatest, along the chart's normal */
  int rank;        /* in the order of growth */
} Box;

typedef struct {
  VolMesh *mesh;
  float (*uvs)[3][2];
  VolTopology *topology;
  bool *is_taken;
  uint32_t *members; /* of the chart that is growing */
  int count;
  float gap;
  Box boxes[MOST_TRIANGLES];
} Cutter;

static VolVector find_normal(VolMesh *mesh, uint32_t triangle) {
  double normal[3];

  vol_mesh_find_normal(mesh, triangle, normal);
  return vol_vector(normal);
}

static void take(Cutter *cutter, uint32_t triangle) {
  cutter->is_taken[triangle] = true;
  cutter->members[cutter->count++] = triangle;
}

static void grow(Cutter *cutter, VolVector facing) {
  const VolTopology *topology = cutter->topology;

  for (int i = 0; i < 3 * cutter->count && cutter->count < MOST_TRIANGLES; i++) {
    VolFan fan =
      vol_topology_get_fan(topology, topology->corners[3 * cutter->members[i / 3] + i % 3]);

    for (int64_t j = 0; j < fan.count && cutter->count < MOST_TRIANGLES; j++) {
      uint32_t other = fan.corners[j] / 3;

      if (cutter->is_taken[other])
        continue;

      VolVector normal = find_normal(cutter->mesh, other);

      if (vol_vector_dot(normal, facing) >= STEEPEST * vol_vector_length(normal))
        take(cutter, other);
    }
  }
}

static Box make_box(int rank) {
  return (Box){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}, {INFINITY, -INFINITY}, rank};
}

static void widen(Box *box, const float place[2]) {
  for (int axis = 0; axis < 2; axis++) {
    box->low[axis] = MIN(box->low[axis], place[axis]);
    box->high[axis] = MAX(box->high[axis], place[axis]);
  }
}

/* Gives the box around them all. */
static Box project(Cutter *cutter, VolVector facing, VolVector right) {
  float(*positions)[3] = vol_mesh_get_vertices(cutter->mesh)->positions;
  uint32_t(*corners)[3] = vol_mesh_get_triangles(cutter->mesh)->corners;
  const float *start = positions[corners[cutter->members[0]][0]];
  VolVector up = vol_vector_cross(facing, right);
  Box all = make_box(0);

  for (int i = 0; i < 3 * cutter->count; i++) {
    const float *at = positions[corners[cutter->members[i / 3]][i % 3]];
    VolVector offset = {at[0] - start[0], at[1] - start[1], at[2] - start[2]};
    float *uv = cutter->uvs[cutter->members[i / 3]][i % 3];

    uv[0] = (float)vol_vector_dot(offset, right);
    uv[1] = (float)vol_vector_dot(offset, up);
    widen(&all, uv);
  }
  return all;
}

/* Of a few directions, the one that makes the chart lowest. */
static Box lay_flat(Cutter *cutter, VolVector facing) {
  VolVector hint = fabs(facing.x) < 0.7 ? (VolVector){1, 0, 0} : (VolVector){0, 1, 0};
  VolVector up = vol_vector_unit(vol_vector_cross(facing, hint));
  VolVector best = up;
  double lowest = INFINITY;

  for (int turn = 0; turn < TURNS; turn++) {
    double angle = G_PI * turn / TURNS;
    VolVector right =
      vol_vector_move(vol_vector_scale(up, cos(angle)), vol_vector_cross(facing, up), sin(angle));
    Box box = project(cutter, facing, right);

    if (box.high[1] - box.low[1] < lowest) {
      lowest = box.high[1] - box.low[1];
      best = right;
    }
  }
  return project(cutter, facing, best);
}

/* Whether a side of one triangle has all of the other on its outside, by at least `gap`. */
static bool has_parting_side(float one[3][2], float other[3][2], double gap) {
  for (int side = 0; side < 3; side++) {
    double x = (double)one[(side + 1) % 3][0] - one[side][0];
    double y = (double)one[(side + 1) % 3][1] - one[side][1];
    double length = sqrt(x * x + y * y);
    bool parts = true;

    for (int corner = 0; corner < 3; corner++)
      parts &= x * ((double)other[corner][1] - one[side][1]) -
                 y * ((double)other[corner][0] - one[side][0]) <=
               (1e-5 * length - gap) * length;
    if (parts)
      return true;
  }
  return false;
}

/* Triangles on different floors must keep a gap, or their texels would blend. */
static bool collide(const Cutter *cutter, const Box *a, const Box *b) {
  float rise = MAX(a->depths[0] - b->depths[1], b->depths[0] - a->depths[1]);
  float gap = rise > cutter->gap / STEEPEST ? cutter->gap : 0;
  float(*one)[2] = cutter->uvs[cutter->members[a->rank]];
  float(*other)[2] = cutter->uvs[cutter->members[b->rank]];

  return b->low[1] < a->high[1] + gap && a->low[1] < b->high[1] + gap &&
         !has_parting_side(one, other, gap) && !has_parting_side(other, one, gap);
}

static Box measure_member(const Cutter *cutter, VolVector facing, int rank) {
  const uint32_t *corners = vol_mesh_get_triangles(cutter->mesh)->corners[cutter->members[rank]];
  Box box = make_box(rank);

  for (int corner = 0; corner < 3; corner++) {
    const float *at = vol_mesh_get_vertices(cutter->mesh)->positions[corners[corner]];
    float depth = (float)vol_vector_dot((VolVector){at[0], at[1], at[2]}, facing);

    widen(&box, cutter->uvs[cutter->members[rank]][corner]);
    box.depths[0] = MIN(box.depths[0], depth);
    box.depths[1] = MAX(box.depths[1], depth);
  }
  return box;
}

static int compare_boxes(const void *one, const void *other) {
  const Box *a = one;
  const Box *b = other;

  return (a->low[0] > b->low[0]) - (a->low[0] < b->low[0]) ?: a->rank - b->rank;
}

/* A chart that winds like a stair comes to lie over itself. The later triangle is then let go. */
static void drop_overlaps(Cutter *cutter, VolVector facing) {
  Box *boxes = cutter->boxes;
  const Box *end = boxes + cutter->count;

  for (int i = 0; i < cutter->count; i++)
    boxes[i] = measure_member(cutter, facing, i);
  qsort(boxes, cutter->count, sizeof *boxes, compare_boxes);

  for (const Box *a = boxes; a < end; a++)
    for (const Box *b = a + 1; b < end && b->low[0] < a->high[0] + cutter->gap; b++)
      if (cutter->is_taken[cutter->members[MIN(a->rank, b->rank)]] && collide(cutter, a, b))
        cutter->is_taken[cutter->members[MAX(a->rank, b->rank)]] = false;
}

static VolChart cut_chart(Cutter *cutter, uint32_t seed, int64_t first) {
  VolVector normal = find_normal(cutter->mesh, seed);
  VolVector facing = vol_vector_length(normal) > 0 ? vol_vector_unit(normal) : (VolVector){0, 0, 1};
  int kept = 0;

  cutter->count = 0;
  take(cutter, seed);
  grow(cutter, facing);

  Box box = lay_flat(cutter, facing);

  drop_overlaps(cutter, facing);
  for (int i = 0; i < cutter->count; i++) {
    for (int j = 0; j < 6; j++)
      cutter->uvs[cutter->members[i]][j / 2][j % 2] -= box.low[j % 2];
    if (cutter->is_taken[cutter->members[i]])
      cutter->members[kept++] = cutter->members[i];
  }
  cutter->members += kept;
  return (VolChart){first, first + kept, {box.high[0] - box.low[0], box.high[1] - box.low[1]}};
}

GArray *vol_mesh_cut_charts(VolMesh *mesh, double gap, uint32_t *order, VolJob *job,
                            GError **error) {
  int64_t count = vol_mesh_get_triangles(mesh)->count;
  g_auto(VolTopology) topology = {0};
  g_autoptr(GArray) charts = g_array_new(false, false, sizeof(VolChart));
  vol_autofree bool *is_taken = vol_alloc(count, sizeof *is_taken, error);
  Cutter cutter = {
    mesh, vol_mesh_get_skin(mesh)->uvs, &topology, is_taken, order, .gap = (float)gap};

  if (!is_taken || !vol_topology_init(&topology, mesh, VOL_WELD_IF_OPEN, job, error))
    return NULL;

  for (uint32_t seed = 0; seed < count; seed++) {
    if (is_taken[seed])
      continue;
    if (!vol_job_check(job, error))
      return NULL;

    VolChart chart = cut_chart(&cutter, seed, cutter.members - order);

    g_array_append_val(charts, chart);
  }
  return g_steal_pointer(&charts);
}
