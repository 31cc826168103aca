/* Edges collapse in rounds, and not from one queue: each vertex offers its cheapest edge, on all
 * threads, and the cheapest of the offers are taken in an order that is kind to the cache. */
#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "core/text.h"
#include "op/call.h"
#include "surface/crossings.h"
#include "surface/edit.h"
#include "surface/simplify/tether.h"

static const VolParam params[] = {
  {.name = "triangles",
   .type = VOL_PARAM_INT,
   .min = 1,
   .max = INFINITY,
   .help = N_("Stop at this many triangles")},
  {.name = "fraction",
   .flags = VOL_PARAM_POSITIVE,
   .max = 1,
   .help = N_("Stop at this share of the triangles")},
  {.name = "error",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .help = N_("Keep each vertex, old or new, this close to the other surface")},
  VOL_AVOID_INTERSECTIONS_PARAM,
  {0},
};

/* A price is the top bits of a double, so each is about a fifth above the last. */
enum { PRICE_SHIFT = 50, PRICES = 1 << (63 - PRICE_SHIFT), NO_OFFER = 0 };

/* A round takes at most one offer in so many. Fewer come closer to the order of one queue. */
enum { OFFERS_FOR_EACH_TAKEN = 4 };

enum { PHASES = 100 };

/* As a share of a quadric's weight. Where the surface is flat, it also makes short edges go first.
 */
#define SPRING 1e-4

typedef struct {
  uint32_t partner;
  uint32_t refused; /* a bit for each edge of the fan that was tried, since it last changed */
  uint16_t price;
  uint8_t bit; /* this edge's */
} Offer;

typedef struct {
  VolShrinker *shrinker;
  Offer *offers;
  uint32_t *queue;
  int64_t target;
  double reach;
  bool avoids_crossings;
} Market;

static bool check(const VolCall *call, GError **error) {
  int counts = vol_call_has(call, "triangles") + vol_call_has(call, "fraction");

  if (counts == 2)
    return vol_call_require_either(call, "triangles", "fraction", error);
  return counts == 1 || vol_call_has(call, "error") ||
         vol_fail(error, VOL_ERROR_USAGE, _("simplify needs --triangles, --fraction or --error"));
}

/* Sets the place, and returns what the collapse costs: infinity if it is surely out of reach. */
static inline double appraise(const Market *market, VolCollapse *collapse) {
  const VolShrinker *shrinker = market->shrinker;
  VolQuadric sum =
    vol_quadric_add(&shrinker->quadrics[collapse->from], &shrinker->quadrics[collapse->to]);
  VolVector start = vol_get_position(shrinker->vertices, collapse->from);
  VolVector end = vol_get_position(shrinker->vertices, collapse->to);
  VolVector middle = vol_vector_scale(vol_vector_move(start, end, 1), 0.5);
  bool may_move = shrinker->states[collapse->from].bond == shrinker->states[collapse->to].bond;
  double weight = vol_quadric_get_weight(&sum);

  collapse->place = may_move ? vol_quadric_minimise(&sum, middle, SPRING) : end;

  double cost = fabs(vol_quadric_evaluate(&sum, collapse->place));

  if (cost > weight * market->reach * market->reach)
    return INFINITY;
  return cost + SPRING * SPRING * weight * vol_vector_squared_distance(start, end);
}

/* An edge between equals is offered by its lower vertex. */
static bool may_offer(const VolShrinker *shrinker, uint32_t from, uint32_t to) {
  VolBond own = shrinker->states[from].bond;
  VolBond other = shrinker->states[to].bond;

  if (own > other || (own == other && from > to))
    return false;
  return own == VOL_FREE ||
         vol_shrinker_is_seam(shrinker, vol_topology_find_edge(&shrinker->topology, from, to));
}

static uint16_t find_price(double cost) {
  uint64_t bits;

  memcpy(&bits, &cost, sizeof bits);
  return cost < INFINITY ? MAX(bits >> PRICE_SHIFT, 1) : NO_OFFER;
}

/* A free vertex meets each neighbour once by looking ahead; one on a border must also look back. */
static void make_offer(const Market *market, uint32_t vertex, Offer *offer) {
  const VolShrinker *shrinker = market->shrinker;
  VolFan fan = vol_topology_get_fan(&shrinker->topology, vertex);
  int64_t looks = (int64_t[]){1, 2, 0}[shrinker->states[vertex].bond] * fan.count;
  double least = INFINITY;

  for (int64_t i = 0; i < looks; i++) {
    uint32_t corner = i < fan.count ? vol_corner_next(fan.corners[i])
                                    : vol_corner_previous(fan.corners[i - fan.count]);
    VolCollapse collapse = {vertex, shrinker->topology.corners[corner]};

    if (offer->refused >> i % 32 & 1 || !may_offer(shrinker, vertex, collapse.to))
      continue;

    double cost = appraise(market, &collapse);

    if (cost < least) {
      least = cost;
      offer->partner = collapse.to;
      offer->bit = i % 32;
    }
  }
  offer->price = find_price(least);
}

static void renew_offers(int64_t first, int64_t end, void *data) {
  const Market *market = data;

  for (uint32_t vertex = first; vertex < end; vertex++) {
    VolVertexState *state = &market->shrinker->states[vertex];
    Offer *offer = &market->offers[vertex];

    if (!state->is_settled)
      offer->refused = 0;
    if (!state->is_settled || (offer->price != NO_OFFER && offer->refused >> offer->bit & 1))
      make_offer(market, vertex, offer);
    state->is_settled = true;
  }
}

/* Sorts the cheapest offers by price and then by vertex. Returns how many are in the queue. */
static int64_t queue_offers(const Market *market) {
  int64_t count = market->shrinker->topology.vertex_count;
  int64_t starts[PRICES] = {0};
  int64_t queued = 0;
  int limit = NO_OFFER + 1;

  for (int64_t vertex = 0; vertex < count; vertex++)
    starts[market->offers[vertex].price]++;

  int64_t offered = count - starts[NO_OFFER];
  int64_t needed = market->shrinker->remaining - market->target;
  int64_t wanted = CLAMP(needed, offered / 64 + 1, offered / OFFERS_FOR_EACH_TAKEN + 1);

  for (; limit < PRICES && queued < wanted; limit++) {
    queued += starts[limit];
    starts[limit] = queued - starts[limit];
  }
  for (uint32_t vertex = 0; vertex < count; vertex++) {
    int price = market->offers[vertex].price;

    if (price != NO_OFFER && price < limit)
      market->queue[starts[price]++] = vertex;
  }
  return queued;
}

/* Quadrics alone shave a little off every bulge. This moves the place along the mean normal, half
 * of the way to where the volume is as it was (Lindstrom and Turk 1998): all the way overshoots at
 * peaks. It moves less where the normals disagree. */
static VolVector restore_volume(const VolShrinker *shrinker, const VolCollapse *collapse) {
  VolStar star = vol_shrinker_get_star(shrinker, collapse);
  VolVector sum = {0};
  double lost = 0;
  double squares = 0;

  for (int64_t i = 0; i < star.count; i++) {
    uint32_t corner = vol_star_get_corner(&star, i);
    uint32_t rim[2];
    bool lives = vol_shrinker_find_rim(shrinker, collapse, corner, rim);
    VolVector apex = vol_get_position(shrinker->vertices, shrinker->topology.corners[corner]);
    VolVector normal = vol_triangle_normal(apex, vol_get_position(shrinker->vertices, rim[0]),
                                           vol_get_position(shrinker->vertices, rim[1]));

    /* A triangle on the edge is met from both its ends. */
    normal = vol_vector_scale(normal, lives ? 1 : 0.5);
    sum = vol_vector_move(sum, normal, 1);
    lost += vol_vector_dot(normal, vol_vector_subtract(apex, collapse->place));
    squares += vol_vector_dot(normal, normal);
  }

  double stiffness = fmax(vol_vector_dot(sum, sum), (double)star.count * squares / 3);

  return vol_vector_move(collapse->place, sum, stiffness > 0 ? lost / stiffness / 2 : 0);
}

static void take_offer(const Market *market, uint32_t vertex) {
  VolShrinker *shrinker = market->shrinker;
  Offer *offer = &market->offers[vertex];
  VolCollapse collapse = {vertex, offer->partner};
  float stored[3];

  if (shrinker->states[collapse.from].is_merged || shrinker->states[collapse.to].is_merged)
    return;

  appraise(market, &collapse);
  if (shrinker->states[collapse.to].bond == VOL_FREE)
    collapse.place = restore_volume(shrinker, &collapse);
  vol_vector_to_floats(collapse.place, stored);
  collapse.place = vol_vector_from_floats(stored);
  if (vol_shrinker_collapse(shrinker, &collapse) == VOL_REFUSED)
    offer->refused |= 1U << offer->bit;
}

static bool take_offers(const Market *market, int64_t count, VolJob *job, GError **error) {
  VolShrinker *shrinker = market->shrinker;

  if (market->avoids_crossings) {
    shrinker->bvh = vol_topology_make_bvh(&shrinker->topology, shrinker->vertices, job, error);
    if (!shrinker->bvh)
      return false;
  }
  for (int64_t i = 0; i < count && shrinker->remaining > market->target; i++) {
    if (!vol_job_check(job, error))
      return false;
    take_offer(market, market->queue[i]);
  }
  return vol_shrinker_end_round(shrinker, job, error);
}

static bool trade(Market *market, VolJob *job, GError **error) {
  VolShrinker *shrinker = market->shrinker;
  int64_t total = shrinker->remaining;

  for (int64_t queued = 1; queued > 0 && shrinker->remaining > market->target;) {
    int64_t done = PHASES * (total - shrinker->remaining) / (total - market->target);

    vol_job_set_phase(job, (int)done, PHASES);
    if (!vol_for_ranges(shrinker->topology.vertex_count, renew_offers, market, job, error))
      return false;

    queued = queue_offers(market);
    if (!take_offers(market, queued, job, error))
      return false;
  }
  return true;
}

static int64_t find_target(const VolCall *call) {
  double count = (double)vol_mesh_get_triangles(vol_call_get_input(call, NULL))->count;

  if (vol_call_has(call, "fraction"))
    return llround(count * vol_call_get_real(call, "fraction"));
  return vol_call_has(call, "triangles") ? vol_call_get_int(call, "triangles") : 0;
}

static bool shrink(const VolCall *call, VolShrinker *shrinker, GError **error) {
  VolJob *job = vol_call_get_job(call);
  int64_t count = shrinker->topology.vertex_count;
  vol_autofree Offer *offers = vol_alloc(count, sizeof *offers, error);
  vol_autofree uint32_t *queue = offers ? vol_alloc(count, sizeof *queue, error) : NULL;
  Market market = {shrinker,          offers,   queue,
                   find_target(call), INFINITY, vol_call_get_bool(call, "avoid-intersections")};

  if (queue && vol_call_has(call, "error")) {
    market.reach = vol_call_get_real(call, "error");
    shrinker->tether = vol_tether_new(shrinker, market.reach, job, error);
    return shrinker->tether && trade(&market, job, error);
  }
  if (!queue || !trade(&market, job, error))
    return false;
  if (shrinker->remaining > market.target)
    vol_job_warn(job,
                 _("%s triangles are left: with fewer, the mesh would fold, or lose a part, a "
                   "hole or a seam"),
                 vol_format_int(shrinker->remaining).text);
  return true;
}

static uint64_t estimate(const VolCall *call) {
  enum { PER_VERTEX = sizeof(VolQuadric) + sizeof(Offer) + 8 + VOL_TOPOLOGY_PER_VERTEX };
  int64_t triangles = vol_mesh_get_triangles(vol_call_get_input(call, NULL))->count;
  uint64_t tether = vol_bvh_estimate(triangles) +
                    vol_call_count_mesh_bytes(call, VOL_TETHER_PER_VERTEX, VOL_TETHER_PER_TRIANGLE);

  return vol_call_count_mesh_bytes(call, PER_VERTEX, VOL_TOPOLOGY_PER_TRIANGLE + 4) +
         (vol_call_has(call, "error") ? tether : 0) +
         (vol_call_get_bool(call, "avoid-intersections") ? vol_bvh_estimate(triangles) : 0);
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_auto(VolShrinker) shrinker = {0};

  vol_job_set_phase(job, 0, PHASES);
  if (!vol_shrinker_init(&shrinker, vol_call_get_input(call, NULL), job, error) ||
      !shrink(call, &shrinker, error))
    return false;

  VolMesh *mesh =
    vol_mesh_gather(shrinker.mesh, shrinker.sources, (void *)shrinker.topology.corners,
                    shrinker.remaining, job, error);

  if (mesh)
    vol_mesh_renew_normals(mesh);
  return vol_call_set_output(call, NULL, mesh);
}

const VolOp vol_op_simplify = {
  .name = "simplify",
  .summary = N_("Reduce the triangles of a mesh, to a count or within an error"),
  .description =
    N_("Edges collapse where that changes the shape least. Parts, holes and handles are kept, so a "
       "closed manifold stays one; so are borders, the walls between labels, colours and textures. "
       "With both a count and an error, it stops at whichever comes first."),
  .category = N_("Surface"),
  .example = "vol simplify surface.ply --fraction 0.1 -o coarse.ply",
  .citation = "Garland M, Heckbert PS (1997). Surface simplification using quadric error metrics. "
              "SIGGRAPH.",
  .alias = "decimate",
  .params = params,
  .inputs = vol_mesh_inputs,
  .outputs = vol_mesh_outputs,
  .check = check,
  .estimate = estimate,
  .run = run,
};
