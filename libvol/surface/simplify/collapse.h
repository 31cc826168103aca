/* A mesh that is being simplified, and the collapse of one of its edges.
 *
 * Work goes in rounds. The fans are those from the start of the round, so they may list triangles
 * that have become void, and a vertex takes part in at most one collapse. */
#pragma once

#include "model/skin.h"
#include "surface/simplify/quadric.h"
#include "surface/topology.h"

/* A seam is a border, a line where walls meet, or an edge across which the material or the place on
 * the texture jumps. A vertex merges only into one that is at least as bound as itself. */
typedef enum { VOL_FREE, VOL_ON_SEAM, VOL_FIXED } VolBond;

typedef struct {
  uint8_t bond;
  bool is_merged;  /* in this round */
  bool is_settled; /* nothing around it has changed since this was last set */
} VolVertexState;

typedef struct VolTether VolTether;

typedef struct {
  VolMesh *mesh; /* a private copy, whose vertices, corners and UVs change */
  VolVertices *vertices;
  VolSkin *skin;
  VolTopology topology;
  uint32_t *sources; /* for each triangle, its number in `mesh` */
  int64_t remaining; /* triangles that are not void */
  VolQuadric *quadrics;
  VolVertexState *states;
  uint8_t *marks;    /* for each vertex; zero between collapses */
  VolTether *tether; /* or NULL if any error will do */
  VolBvh *bvh;       /* of this round's triangles; or NULL if they may cross */
} VolShrinker;

/* Vertex `from` merges into `to`, which moves to `place`. */
typedef struct {
  uint32_t from;
  uint32_t to;
  VolVector place;
} VolCollapse;

typedef enum { VOL_COLLAPSED, VOL_POSTPONED, VOL_REFUSED } VolVerdict;

/* `shrinker` starts as zero, and must be cleared even if this fails. */
bool vol_shrinker_init(VolShrinker *shrinker, VolMesh *mesh, VolJob *job, GError **error);
void vol_shrinker_clear(VolShrinker *shrinker);

bool vol_shrinker_is_seam(const VolShrinker *shrinker, VolEdgeUse edge);

/* Refuses what would change the topology, turn a triangle over, make triangles cross or strain the
 * tether. */
VolVerdict vol_shrinker_collapse(VolShrinker *shrinker, const VolCollapse *collapse);

/* Drops the void triangles, and makes the fans anew. */
bool vol_shrinker_end_round(VolShrinker *shrinker, VolJob *job, GError **error);

/* The triangles at both ends of a collapse, as corners: first those of `from`, then those of `to`.
 */
typedef struct {
  VolFan fans[2];
  int64_t count;
} VolStar;

static inline VolStar vol_shrinker_get_star(const VolShrinker *shrinker,
                                            const VolCollapse *collapse) {
  VolFan from = vol_topology_get_fan(&shrinker->topology, collapse->from);
  VolFan to = vol_topology_get_fan(&shrinker->topology, collapse->to);

  return (VolStar){{from, to}, from.count + to.count};
}

static inline uint32_t vol_star_get_corner(const VolStar *star, int64_t index) {
  int64_t first = star->fans[0].count;

  return *(index < first ? star->fans[0].corners + index : star->fans[1].corners + (index - first));
}

/* Whether a corner's triangle outlives the collapse; if so, gives its other two vertices. */
static inline bool vol_shrinker_find_rim(const VolShrinker *shrinker, const VolCollapse *collapse,
                                         uint32_t corner, uint32_t rim[2]) {
  rim[0] = shrinker->topology.corners[vol_corner_next(corner)];
  rim[1] = shrinker->topology.corners[vol_corner_previous(corner)];
  return (rim[0] != rim[1]) & (rim[0] != collapse->from) & (rim[0] != collapse->to) &
         (rim[1] != collapse->from) & (rim[1] != collapse->to);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolShrinker, vol_shrinker_clear)
