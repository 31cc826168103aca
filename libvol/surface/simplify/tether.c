/* Each original vertex has a home: a present triangle that is within reach of it. */
#include "surface/simplify/tether.h"

#include "core/base.h"
#include "core/memory.h"
#include "surface/bvh.h"
#include "surface/edit.h"
#include "surface/triangle.h"

#define NOBODY UINT32_MAX

typedef struct {
  float place[3];
  uint32_t next; /* in the same home */
  uint32_t destination;
} Lodger;

struct VolTether {
  double reach;
  VolMesh *original;
  VolBvh *bvh;
  Lodger *lodgers;
  uint32_t *firsts; /* of each triangle's lodgers, by its original number */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolTether, vol_tether_free)

static void move_in(VolTether *tether, uint32_t lodger) {
  uint32_t *first = &tether->firsts[tether->lodgers[lodger].destination];

  tether->lodgers[lodger].next = *first;
  *first = lodger;
}

VolTether *vol_tether_new(const VolShrinker *shrinker, double reach, VolJob *job, GError **error) {
  const VolTopology *topology = &shrinker->topology;
  g_autoptr(VolTether) tether = g_new(VolTether, 1);

  *tether = (VolTether){reach, vol_mesh_copy(shrinker->mesh, job, error)};
  if (tether->original)
    tether->bvh = vol_bvh_new(vol_mesh_get_vertices(tether->original),
                              vol_mesh_get_triangles(tether->original), job, error);
  tether->lodgers = tether->bvh ? vol_alloc(topology->vertex_count, sizeof(Lodger), error) : NULL;
  if (tether->lodgers)
    tether->firsts = vol_alloc(topology->triangle_count, sizeof(uint32_t), error);
  if (!tether->firsts)
    return NULL;

  memset(tether->firsts, 0xff, topology->triangle_count * sizeof(uint32_t));
  for (uint32_t vertex = 0; vertex < topology->vertex_count; vertex++) {
    memcpy(tether->lodgers[vertex].place, shrinker->vertices->positions[vertex], sizeof(float[3]));
    tether->lodgers[vertex].destination = vol_topology_get_fan(topology, vertex).corners[0] / 3;
    move_in(tether, vertex);
  }
  return g_steal_pointer(&tether);
}

void vol_tether_free(VolTether *tether) {
  g_clear_pointer(&tether->bvh, vol_bvh_free);
  vol_unref(tether->original);
  vol_free(tether->lodgers);
  vol_free(tether->firsts);
  g_free(tether);
}

/* Tries the triangles that will be left, starting with the one at `start` in the star. */
static bool find_home(const VolTether *tether, const VolShrinker *shrinker,
                      const VolCollapse *collapse, int64_t start, Lodger *lodger) {
  VolStar star = vol_shrinker_get_star(shrinker, collapse);
  VolVector place = vol_vector_from_floats(lodger->place);

  for (int64_t i = start; i < start + star.count; i++) {
    uint32_t corner = vol_star_get_corner(&star, i < star.count ? i : i - star.count);
    uint32_t rim[2];

    if (!vol_shrinker_find_rim(shrinker, collapse, corner, rim))
      continue;

    VolVector corners[] = {collapse->place, vol_get_position(shrinker->vertices, rim[0]),
                           vol_get_position(shrinker->vertices, rim[1])};
    VolVector nearest = vol_triangle_find_nearest(corners, place, (double[3]){0});

    lodger->destination = shrinker->sources[corner / 3];
    if (vol_vector_squared_distance(nearest, place) <= tether->reach * tether->reach)
      return true;
  }
  return false;
}

static uint32_t *get_first(const VolTether *tether, const VolShrinker *shrinker,
                           const VolStar *star, int64_t index) {
  return &tether->firsts[shrinker->sources[vol_star_get_corner(star, index) / 3]];
}

bool vol_tether_allows(VolTether *tether, const VolShrinker *shrinker,
                       const VolCollapse *collapse) {
  VolStar star = vol_shrinker_get_star(shrinker, collapse);
  Lodger *lodgers = tether->lodgers;
  VolNearest nearest;

  for (int64_t i = 0; i < star.count; i++)
    for (uint32_t at = *get_first(tether, shrinker, &star, i); at != NOBODY; at = lodgers[at].next)
      if (!find_home(tether, shrinker, collapse, i, &lodgers[at]))
        return false;
  return vol_bvh_find_nearest(tether->bvh, collapse->place, tether->reach, &nearest);
}

/* A lodger that moves to a later triangle of the star is met again, and stays there. */
void vol_tether_follow(VolTether *tether, const VolShrinker *shrinker,
                       const VolCollapse *collapse) {
  VolStar star = vol_shrinker_get_star(shrinker, collapse);

  for (int64_t i = 0; i < star.count; i++) {
    uint32_t at = *get_first(tether, shrinker, &star, i);

    *get_first(tether, shrinker, &star, i) = NOBODY;
    while (at != NOBODY) {
      uint32_t next = tether->lodgers[at].next;

      move_in(tether, at);
      at = next;
    }
  }
}
