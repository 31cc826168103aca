#include "surface/simplify/collapse.h"

#include "core/base.h"
#include "core/memory.h"
#include "surface/crossings.h"
#include "surface/edit.h"
#include "surface/simplify/tether.h"

/* How much more a seam resists moving sideways than a triangle resists leaving its plane. */
#define SEAM_WEIGHT 4

/* The squared cosine of the most that one collapse may turn a triangle: 75°. */
#define LEAST_AGREEMENT 0.067

static float *get_uv(const VolShrinker *shrinker, uint32_t corner) {
  return shrinker->skin->uvs[shrinker->sources[corner / 3]][corner % 3];
}

/* The corner of a side that is at one of its two vertices. */
static uint32_t find_end(const VolShrinker *shrinker, uint32_t side, uint32_t vertex) {
  return shrinker->topology.corners[side] == vertex ? side : vol_corner_next(side);
}

static bool is_same_uv(const float one[2], const float other[2]) {
  return one[0] == other[0] && one[1] == other[1];
}

bool vol_shrinker_is_seam(const VolShrinker *shrinker, VolEdgeUse edge) {
  const VolSkin *skin = shrinker->skin;

  if (edge.count != 2)
    return true;
  if (skin->choices && skin->choices[shrinker->sources[edge.sides[0] / 3]] !=
                         skin->choices[shrinker->sources[edge.sides[1] / 3]])
    return true;

  for (int end = 0; skin->uvs && end < 2; end++) {
    uint32_t corner = end ? vol_corner_next(edge.sides[0]) : edge.sides[0];
    uint32_t facing = find_end(shrinker, edge.sides[1], shrinker->topology.corners[corner]);

    if (!is_same_uv(get_uv(shrinker, corner), get_uv(shrinker, facing)))
      return true;
  }
  return false;
}

static void add_plane(VolQuadric *sum, VolVector normal, VolVector place, double weight) {
  double squared = vol_vector_dot(normal, normal);
  VolQuadric plane = vol_quadric_from_plane(normal, place, squared > 0 ? weight / squared : 0);

  *sum = vol_quadric_add(sum, &plane);
}

/* If the side is on a seam, adds the plane that stands on it, and counts the seam once. */
static int hold_side(const VolShrinker *shrinker, uint32_t side, VolVector normal,
                     VolQuadric *sum) {
  VolEdgeUse edge = vol_topology_find_side(&shrinker->topology, side);

  if (!vol_shrinker_is_seam(shrinker, edge))
    return 0;

  const uint32_t *corners = shrinker->topology.corners;
  VolVector start = vol_get_position(shrinker->vertices, corners[side]);
  VolVector along = vol_vector_subtract(
    vol_get_position(shrinker->vertices, corners[vol_corner_next(side)]), start);

  add_plane(sum, vol_vector_cross(along, normal), start,
            SEAM_WEIGHT * vol_vector_dot(along, along) / (double)edge.count);
  return edge.sides[0] == side;
}

static void survey_range(int64_t first, int64_t end, void *data) {
  const VolShrinker *shrinker = data;
  const VolTopology *topology = &shrinker->topology;
  bool is_bare = !shrinker->skin->uvs && !shrinker->skin->choices;

  for (uint32_t vertex = first; vertex < end; vertex++) {
    VolFan fan = vol_topology_get_fan(topology, vertex);
    bool has_no_seam = is_bare && vol_topology_is_balanced(topology, vertex);
    VolQuadric sum = {0};
    int seams = 0;

    for (const uint32_t *corner = fan.corners; corner < fan.corners + fan.count; corner++) {
      VolVector normal = vol_find_normal(shrinker->vertices, topology->corners + *corner / 3 * 3);

      add_plane(&sum, normal, vol_get_position(shrinker->vertices, vertex),
                vol_vector_length(normal));
      if (!has_no_seam)
        seams += hold_side(shrinker, *corner, normal, &sum) +
                 hold_side(shrinker, vol_corner_previous(*corner), normal, &sum);
    }
    shrinker->quadrics[vertex] = sum;
    shrinker->states[vertex].bond = seams == 0 ? VOL_FREE : seams == 2 ? VOL_ON_SEAM : VOL_FIXED;
  }
}

bool vol_shrinker_init(VolShrinker *shrinker, VolMesh *mesh, VolJob *job, GError **error) {
  shrinker->mesh = vol_mesh_weld(mesh, job, error);
  if (!shrinker->mesh ||
      !vol_topology_init(&shrinker->topology, shrinker->mesh, VOL_WELD_NEVER, job, error))
    return false;

  int64_t count = shrinker->topology.vertex_count;

  shrinker->vertices = vol_mesh_get_vertices(shrinker->mesh);
  shrinker->skin = vol_mesh_get_skin(shrinker->mesh);
  shrinker->remaining = shrinker->topology.triangle_count;
  shrinker->sources = vol_alloc(shrinker->remaining, sizeof(uint32_t), error);
  shrinker->quadrics = shrinker->sources ? vol_alloc(count, sizeof(VolQuadric), error) : NULL;
  shrinker->states = shrinker->quadrics ? vol_alloc(count, sizeof(VolVertexState), error) : NULL;
  shrinker->marks = shrinker->states ? vol_alloc(count, 1, error) : NULL;
  if (!shrinker->marks)
    return false;

  for (uint32_t triangle = 0; triangle < shrinker->remaining; triangle++)
    shrinker->sources[triangle] = triangle;
  return vol_for_ranges(count, survey_range, shrinker, job, error);
}

void vol_shrinker_clear(VolShrinker *shrinker) {
  g_clear_pointer(&shrinker->tether, vol_tether_free);
  g_clear_pointer(&shrinker->bvh, vol_bvh_free);
  vol_unref(shrinker->mesh);
  vol_topology_clear(&shrinker->topology);
  vol_free(shrinker->sources);
  vol_free(shrinker->quadrics);
  vol_free(shrinker->states);
  vol_free(shrinker->marks);
}

enum { BESIDE_FROM = 1, BESIDE_TO = 2, BESIDE_BOTH = 3, AT_TIP = 4 };

/* The link condition (Dey, Edelsbrunner, Guha and Nekhayev 1999): the ends have no neighbour in
 * common but the tips of the triangles on the edge, and no rim. */
static bool keeps_topology(const VolShrinker *shrinker, const VolCollapse *collapse,
                           const VolStar *star) {
  uint8_t *marks = shrinker->marks;
  unsigned shared_rims = 0;
  bool is_pinched = false;
  uint32_t rim[2];

  for (int64_t i = 0; i < star->count; i++) {
    bool lives = vol_shrinker_find_rim(shrinker, collapse, vol_star_get_corner(star, i), rim);
    int mark = lives ? BESIDE_FROM << (i >= star->fans[0].count) : AT_TIP * (rim[0] != rim[1]);

    marks[rim[0]] |= mark;
    marks[rim[1]] |= mark;
  }
  for (int64_t i = 0; i < star->count; i++) {
    bool lives = vol_shrinker_find_rim(shrinker, collapse, vol_star_get_corner(star, i), rim);

    is_pinched |= (marks[rim[0]] == BESIDE_BOTH) | (marks[rim[1]] == BESIDE_BOTH);
    shared_rims |= (lives & (marks[rim[0]] >= AT_TIP) & (marks[rim[1]] >= AT_TIP))
                   << (i >= star->fans[0].count);
  }
  for (int64_t i = 0; i < star->count; i++) {
    vol_shrinker_find_rim(shrinker, collapse, vol_star_get_corner(star, i), rim);
    marks[rim[0]] = marks[rim[1]] = 0;
  }
  return !is_pinched && shared_rims != BESIDE_BOTH;
}

/* A triangle with seams on all three sides would vanish, and take a part or a patch with it. */
static VolVerdict judge_seams(const VolShrinker *shrinker, const VolCollapse *collapse,
                              VolFan fan) {
  const VolTopology *topology = &shrinker->topology;
  uint32_t rim[2];

  for (int64_t i = 0; i < fan.count; i++) {
    if (vol_shrinker_find_rim(shrinker, collapse, fan.corners[i], rim) || rim[0] == rim[1])
      continue;

    uint32_t tip = rim[rim[0] == collapse->to];

    if (shrinker->states[tip].is_merged)
      return VOL_POSTPONED;
    if (vol_shrinker_is_seam(shrinker, vol_topology_find_edge(topology, tip, collapse->from)) &&
        vol_shrinker_is_seam(shrinker, vol_topology_find_edge(topology, tip, collapse->to)))
      return VOL_REFUSED;
  }
  return VOL_COLLAPSED;
}

static bool keeps_facing(const VolShrinker *shrinker, const VolCollapse *collapse,
                         const VolStar *star) {
  const VolVertices *vertices = shrinker->vertices;
  bool is_kept = true;
  uint32_t rim[2];

  for (int64_t i = 0; i < star->count; i++) {
    uint32_t corner = vol_star_get_corner(star, i);
    bool lives = vol_shrinker_find_rim(shrinker, collapse, corner, rim);
    VolVector apex = vol_get_position(vertices, shrinker->topology.corners[corner]);
    VolVector left = vol_get_position(vertices, rim[0]);
    VolVector right = vol_get_position(vertices, rim[1]);
    VolVector before = vol_triangle_normal(left, right, apex);
    VolVector after = vol_triangle_normal(left, right, collapse->place);
    double agreement = vol_vector_dot(before, after);
    double old_size = vol_vector_dot(before, before);

    is_kept &=
      !lives | (old_size == 0) |
      (agreement * fabs(agreement) > LEAST_AGREEMENT * old_size * vol_vector_dot(after, after));
  }
  return is_kept;
}

/* How far along the edge the new place is, from 0 to 1. */
static double find_share(const VolShrinker *shrinker, const VolCollapse *collapse) {
  VolVector start = vol_get_position(shrinker->vertices, collapse->from);
  VolVector edge = vol_vector_subtract(vol_get_position(shrinker->vertices, collapse->to), start);
  double along = vol_vector_dot(vol_vector_subtract(collapse->place, start), edge);

  return along >= vol_vector_dot(edge, edge) ? 1 : MAX(along, 0) / vol_vector_dot(edge, edge);
}

/* Each side of the edge has its own stretch of texture, and moves the corners that share it. */
static void blend_uvs(const VolShrinker *shrinker, const VolCollapse *collapse,
                      const VolStar *star) {
  VolEdgeUse edge = vol_topology_find_edge(&shrinker->topology, collapse->from, collapse->to);
  double share = find_share(shrinker, collapse);
  float ends[2][2][2];
  int sides = (int)MIN(edge.count, 2);

  for (int i = 0; i < 2 * sides; i++) {
    uint32_t corner = find_end(shrinker, edge.sides[i / 2], i % 2 ? collapse->to : collapse->from);

    memcpy(ends[i / 2][i % 2], get_uv(shrinker, corner), sizeof(float[2]));
  }
  for (int64_t i = 0; i < star->count; i++) {
    float *uv = get_uv(shrinker, vol_star_get_corner(star, i));
    int side = 0;

    while (side < sides && !is_same_uv(uv, ends[side][i >= star->fans[0].count]))
      side++;
    for (int axis = 0; side < sides && axis < 2; axis++)
      uv[axis] = (float)((1 - share) * ends[side][0][axis] + share * ends[side][1][axis]);
  }
}

static void blend_colours(const VolShrinker *shrinker, const VolCollapse *collapse) {
  const uint8_t *from = shrinker->vertices->colours[collapse->from];
  uint8_t *to = shrinker->vertices->colours[collapse->to];
  double share = find_share(shrinker, collapse);

  for (int channel = 0; channel < 4; channel++)
    to[channel] = (uint8_t)((1 - share) * from[channel] + share * to[channel] + 0.5);
}

static void merge(VolShrinker *shrinker, const VolCollapse *collapse, const VolStar *star) {
  uint32_t *corners = shrinker->topology.corners;
  VolQuadric *quadrics = shrinker->quadrics;
  uint32_t rim[2];

  for (int64_t i = 0; i < star->count; i++) {
    uint32_t corner = vol_star_get_corner(star, i);
    bool lives = vol_shrinker_find_rim(shrinker, collapse, corner, rim);

    shrinker->states[rim[0]].is_settled = shrinker->states[rim[1]].is_settled = false;
    if (lives) {
      corners[corner] = collapse->to;
    } else if (rim[0] != rim[1]) {
      corners[vol_corner_next(corner)] = corners[vol_corner_previous(corner)] = corners[corner];
      shrinker->remaining--;
    }
  }
  vol_vector_to_floats(collapse->place, shrinker->vertices->positions[collapse->to]);
  quadrics[collapse->to] = vol_quadric_add(&quadrics[collapse->from], &quadrics[collapse->to]);
  for (int end = 0; end < 2; end++) {
    VolVertexState *state = &shrinker->states[end ? collapse->to : collapse->from];

    *state = (VolVertexState){state->bond, .is_merged = true};
  }
}

VolVerdict vol_shrinker_collapse(VolShrinker *shrinker, const VolCollapse *collapse) {
  VolStar star = vol_shrinker_get_star(shrinker, collapse);
  VolVerdict verdict = shrinker->states[collapse->from].bond == VOL_FREE
                         ? VOL_COLLAPSED
                         : judge_seams(shrinker, collapse, star.fans[0]);

  if (verdict != VOL_COLLAPSED)
    return verdict;
  if (!keeps_facing(shrinker, collapse, &star) || !keeps_topology(shrinker, collapse, &star) ||
      (shrinker->tether && !vol_tether_allows(shrinker->tether, shrinker, collapse)) ||
      (shrinker->bvh && vol_collapse_crosses(shrinker, collapse)))
    return VOL_REFUSED;

  if (shrinker->tether)
    vol_tether_follow(shrinker->tether, shrinker, collapse);
  if (shrinker->skin->uvs)
    blend_uvs(shrinker, collapse, &star);
  if (shrinker->vertices->colours)
    blend_colours(shrinker, collapse);
  merge(shrinker, collapse, &star);
  return VOL_COLLAPSED;
}

bool vol_shrinker_end_round(VolShrinker *shrinker, VolJob *job, GError **error) {
  VolTopology *topology = &shrinker->topology;
  int64_t kept = 0;

  for (int64_t i = 0; i < topology->triangle_count; i++) {
    bool is_void = vol_topology_is_void(topology, i);

    memmove(topology->corners + 3 * kept, topology->corners + 3 * i, sizeof(uint32_t[3]));
    shrinker->sources[kept] = shrinker->sources[i];
    kept += !is_void;
  }
  topology->triangle_count = kept;
  g_clear_pointer(&shrinker->bvh, vol_bvh_free);
  for (int64_t vertex = 0; vertex < topology->vertex_count; vertex++)
    shrinker->states[vertex].is_merged = false;
  return vol_topology_refresh(topology, job, error);
}
