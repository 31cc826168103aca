#include "surface/voxelize/nearest.h"

#include "core/base.h"
#include "surface/triangle.h"

/* Of a radius: room for rounding. */
#define SLACK 1e-6

enum { LONGEST_LIST = 1 << 16 };

typedef struct {
  double distance;
  VolVector offset; /* from the triangle's nearest point to the centre */
} Sighting;

typedef struct {
  const VolNearestSearch *search;
  const VolTile *block;
  void *data;
  double diagonal;   /* the longest of a voxel */
  GArray *triangles; /* a stack of lists, one for each part that is being halved */
  GArray *sightings; /* of the topmost list */
} Descent;

/* A cube of `side` voxels, counted from the block's origin. It may reach out of the block. */
typedef struct {
  int corner[3];
  int side;
} Part;

static double measure_diagonal(const VolAffine *affine) {
  double longest = 0;

  for (int i = 0; i < 4; i++) {
    VolVector steps = {1, i & 1 ? -1 : 1, i & 2 ? -1 : 1};

    longest = fmax(longest, vol_vector_length(vol_affine_map_direction(affine, steps)));
  }
  return longest;
}

static VolVector find_centre(const Descent *descent, Part part) {
  double index[3];

  for (int axis = 0; axis < 3; axis++)
    index[axis] = (double)descent->block->origin[axis] + part.corner[axis] + (part.side - 1) / 2.0;
  return vol_affine_map(&descent->search->to_mesh, vol_vector(index));
}

static double find_radius(const Descent *descent, Part part) {
  return descent->diagonal * (part.side - 1) / 2 * (1 + SLACK);
}

static bool is_wanted(const Descent *descent, Part part) {
  const int64_t *shape = descent->block->shape;
  const int *low = part.corner;

  for (int z = low[2]; z < MIN(low[2] + part.side, shape[2]); z++)
    for (int y = low[1]; y < MIN(low[1] + part.side, shape[1]); y++)
      for (int x = low[0]; x < MIN(low[0] + part.side, shape[0]); x++)
        if (!descent->search->is_masked || ((uint8_t *)vol_tile_row(descent->block, y, z))[x])
          return true;
  return false;
}

/* Sights each triangle of a list from the centre, and gives the nearest. */
static VolNearest sight(Descent *descent, VolVector centre, guint first, guint end) {
  Sighting *sightings = (Sighting *)descent->sightings->data;
  VolNearest best = {.distance = INFINITY};

  for (guint i = first; i < end; i++) {
    VolNearest own = {g_array_index(descent->triangles, uint32_t, i)};
    VolVector corners[3];

    vol_bvh_get_corners(descent->search->bvh, own.triangle, corners);
    own.point = vol_triangle_find_nearest(corners, centre, own.weights);
    sightings[i - first].offset = vol_vector_subtract(centre, own.point);
    sightings[i - first].distance = own.distance = vol_vector_length(sightings[i - first].offset);
    if (own.distance < best.distance)
      best = own;
  }
  return best;
}

/* The distance to a triangle is convex, so it never falls below its tangent at the centre; that to
 * the best point rises above its own tangent by at most radius² / (2 × distance). */
static bool may_overtake(Sighting one, Sighting best, double radius) {
  double lead = one.distance - best.distance;
  double bend = radius * radius / (2 * best.distance);

  if (lead > 2 * radius)
    return false;
  if (lead <= bend)
    return true;

  VolVector parting = vol_vector_move(vol_vector_scale(one.offset, 1 / one.distance), best.offset,
                                      -1 / best.distance);

  return lead <= bend + radius * vol_vector_length(parting);
}

static void report(const Descent *descent, const int voxel[3], const VolNearest *nearest) {
  const int64_t *shape = descent->block->shape;

  descent->search->visit((voxel[2] * shape[1] + voxel[1]) * shape[0] + voxel[0], nearest,
                         descent->data);
}

/* The point that was nearest to the voxel before bounds each search. */
static void search_each(const Descent *descent, Part part, VolNearest nearest) {
  const VolNearestSearch *search = descent->search;

  for (int i = 0; i < part.side * part.side * part.side; i++) {
    Part voxel = {{part.corner[0] + i % part.side, part.corner[1] + i / part.side % part.side,
                   part.corner[2] + i / part.side / part.side},
                  1};
    VolVector centre = find_centre(descent, voxel);
    VolNearest found;

    if (!is_wanted(descent, voxel))
      continue;
    nearest.distance = vol_vector_length(vol_vector_subtract(centre, nearest.point));
    if (vol_bvh_find_nearest(search->bvh, centre, fmin(nearest.distance, search->reach), &found))
      nearest = found;
    report(descent, voxel.corner, &nearest);
  }
}

/* Where triangles are smaller than voxels, lists stay long, and the tree is quicker. */
static bool is_crowded(Part part, guint triangles) {
  return triangles > (guint)(8 * part.side * part.side + 48);
}

static void descend(Descent *descent, Part part, guint first, guint end) {
  if (first == end || !is_wanted(descent, part))
    return;

  VolVector centre = find_centre(descent, part);
  VolNearest nearest = sight(descent, centre, first, end);
  Sighting best = {nearest.distance, vol_vector_subtract(centre, nearest.point)};
  double radius = find_radius(descent, part);

  if (part.side == 1) {
    report(descent, part.corner, &nearest);
    return;
  }

  guint kept = end;
  uint32_t *triangles = (uint32_t *)g_array_set_size(descent->triangles, 2 * end - first)->data;

  for (guint i = first; i < end; i++) {
    Sighting one = g_array_index(descent->sightings, Sighting, i - first);

    if (one.distance - radius <= descent->search->reach && may_overtake(one, best, radius))
      triangles[kept++] = triangles[i];
  }
  if (is_crowded(part, kept - end)) {
    search_each(descent, part, nearest);
    return;
  }

  for (int i = 0, half = part.side / 2; i < 8; i++) {
    Part child = {{part.corner[0] + half * (i & 1), part.corner[1] + half * (i >> 1 & 1),
                   part.corner[2] + half * (i >> 2)},
                  half};

    descend(descent, child, end, kept);
  }
}

static bool collect(uint32_t triangle, void *triangles) {
  return g_array_append_val(triangles, triangle)->len < LONGEST_LIST;
}

void vol_nearest_visit_block(const VolNearestSearch *search, const VolTile *block, void *data) {
  g_autoptr(GArray) triangles = g_array_new(false, false, sizeof(uint32_t));
  g_autoptr(GArray) sightings = g_array_new(false, false, sizeof(Sighting));
  Descent descent = {search, block, data, measure_diagonal(&search->to_mesh), triangles, sightings};
  Part whole = {.side = VOL_NEAREST_BLOCK};
  VolVector centre = find_centre(&descent, whole);
  double radius = find_radius(&descent, whole);
  VolNearest nearest;
  float box[2][3];

  if (!is_wanted(&descent, whole) ||
      !vol_bvh_find_nearest(search->bvh, centre, search->reach + radius, &nearest))
    return;

  double range = fmin(nearest.distance + radius, search->reach) + radius + descent.diagonal;

  vol_vector_to_floats(vol_vector_move(centre, (VolVector){1, 1, 1}, -range), box[0]);
  vol_vector_to_floats(vol_vector_move(centre, (VolVector){1, 1, 1}, range), box[1]);
  if (vol_bvh_visit_box(search->bvh, box[0], box[1], collect, triangles)) {
    g_array_set_size(sightings, triangles->len);
    descend(&descent, whole, 0, triangles->len);
  } else {
    search_each(&descent, whole, nearest);
  }
}
