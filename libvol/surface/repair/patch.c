/* Of all the ways to span a rim, dynamic programming finds one with little area and gentle bends
 * (Barequet and Sharir 1995; Liepa 2003). That takes cubic time, so a long rim first loses ears. */
#include "surface/repair/patch.h"

#include "core/base.h"
#include "core/memory.h"

enum { LONGEST_SPANNED = 200 };

/* The best patch between two points of the rim. Faults count before cost. */
typedef struct {
  double cost;
  VolVector normal; /* of its triangle on the chord */
  int faults;
  int apex;
} Span;

typedef struct {
  const VolTopology *topology;
  VolRimPoint *rim;
  int64_t count;
  GArray *patch;
} Hole;

static VolVector find_normal(VolVector a, VolVector b, VolVector c, double *area) {
  VolVector normal = vol_triangle_normal(a, b, c);
  double longest = fmax(vol_vector_squared_distance(a, b), vol_vector_squared_distance(b, c));

  /* Points that were on a line before float32 rounded them give no area either. */
  *area = vol_vector_length(normal) > 1e-5 * longest ? vol_vector_length(normal) / 2 : 0;
  return vol_vector_scale(normal, *area > 0 ? 0.5 / *area : 0);
}

static bool is_edge(const Hole *hole, int64_t one, int64_t other) {
  return vol_topology_find_edge(hole->topology, hole->rim[one].vertex, hole->rim[other].vertex)
           .count > 0;
}

static void add_triangle(const Hole *hole, int64_t a, int64_t b, int64_t c) {
  const VolRimPoint *rim = hole->rim;
  VolPatchTriangle triangle = {{rim[a].vertex, rim[b].vertex, rim[c].vertex}, rim[a].triangle};

  g_array_append_val(hole->patch, triangle);
}

/* A fold costs as much as a square on its edge would; and long edges cost a little anyway. */
static double price_edge(VolVector from, VolVector to, VolVector normal, VolVector other) {
  double bend = (1 - vol_vector_dot(normal, other)) / 2;

  return (bend * bend + 0.01) * vol_vector_squared_distance(from, to);
}

static Span find_span(const Hole *hole, const Span *spans, int first, int last) {
  const VolRimPoint *rim = hole->rim;
  bool is_whole = last - first == hole->count - 1;
  Span best = {.faults = INT_MAX};

  for (int apex = first + 1; apex < last; apex++) {
    const Span *left = &spans[first * hole->count + apex];
    const Span *right = &spans[apex * hole->count + last];
    Span span = {.apex = apex};

    span.normal = find_normal(rim[first].place, rim[apex].place, rim[last].place, &span.cost);
    span.faults = left->faults + right->faults + (span.cost == 0);
    span.cost += left->cost + right->cost +
                 price_edge(rim[first].place, rim[apex].place, span.normal, left->normal) +
                 price_edge(rim[apex].place, rim[last].place, span.normal, right->normal);
    if (is_whole)
      span.cost += price_edge(rim[last].place, rim[first].place, span.normal, rim[last].normal);
    if (span.faults < best.faults || (span.faults == best.faults && span.cost < best.cost))
      best = span;
  }
  best.faults += !is_whole && is_edge(hole, first, last) ? LONGEST_SPANNED : 0;
  return best;
}

static void add_span(const Hole *hole, const Span *spans, int first, int last) {
  if (last - first < 2)
    return;

  int apex = spans[first * hole->count + last].apex;

  add_triangle(hole, first, apex, last);
  add_span(hole, spans, first, apex);
  add_span(hole, spans, apex, last);
}

static bool span_hole(const Hole *hole, GError **error) {
  int count = (int)hole->count;
  vol_autofree Span *spans = vol_alloc(hole->count * count, sizeof *spans, error);

  if (!spans)
    return false;

  for (int first = 0; first + 1 < count; first++)
    spans[first * count + first + 1].normal = hole->rim[first].normal;
  for (int length = 2; length < count; length++)
    for (int first = 0; first + length < count; first++)
      spans[first * count + first + length] = find_span(hole, spans, first, first + length);
  add_span(hole, spans, 0, count - 1);
  return true;
}

static int64_t step(const Hole *hole, int64_t point, int by) {
  return point + by < 0 ? hole->count - 1 : point + by == hole->count ? 0 : point + by;
}

/* Seen along `axis`, whether another point of the rim is in the ear or on its chord. */
static bool is_occupied(const Hole *hole, int64_t tip, VolVector axis) {
  int64_t ear[] = {step(hole, tip, -1), tip, step(hole, tip, 1)};
  VolVector inward[3];

  for (int i = 0; i < 3; i++)
    inward[i] = vol_vector_cross(
      axis, vol_vector_subtract(hole->rim[ear[(i + 1) % 3]].place, hole->rim[ear[i]].place));

  for (int64_t point = 0; point < hole->count; point++) {
    bool is_inside = point != ear[0] && point != ear[1] && point != ear[2];

    for (int i = 0; is_inside && i < 3; i++)
      is_inside = vol_vector_dot(inward[i], vol_vector_subtract(hole->rim[point].place,
                                                                hole->rim[ear[i]].place)) >= 0;
    if (is_inside)
      return true;
  }
  return false;
}

/* The length of its chord, squared; far more if it is no proper ear. */
static double price_ear(const Hole *hole, int64_t tip, VolVector axis) {
  VolVector from = hole->rim[step(hole, tip, -1)].place;
  VolVector to = hole->rim[step(hole, tip, 1)].place;
  double area;
  VolVector normal = find_normal(from, hole->rim[tip].place, to, &area);

  if (is_edge(hole, step(hole, tip, -1), step(hole, tip, 1)))
    return INFINITY;
  if (vol_vector_dot(normal, axis) <= 0 || is_occupied(hole, tip, axis))
    return (area > 0 ? 1e20 : 1e40) * vol_vector_squared_distance(from, to);
  return vol_vector_squared_distance(from, to);
}

static void clip_ear(Hole *hole, int64_t tip, VolVector axis, double *prices) {
  VolRimPoint *rim = hole->rim;
  int64_t before = step(hole, tip, -1);
  int64_t after = step(hole, tip, 1);

  add_triangle(hole, before, tip, after);
  rim[before].normal =
    find_normal(rim[before].place, rim[tip].place, rim[after].place, &(double){0});
  hole->count--;
  memmove(rim + tip, rim + tip + 1, (hole->count - tip) * sizeof *rim);
  memmove(prices + tip, prices + tip + 1, (hole->count - tip) * sizeof *prices);

  after = tip % hole->count;
  prices[after] = price_ear(hole, after, axis);
  prices[step(hole, after, -1)] = price_ear(hole, step(hole, after, -1), axis);
}

static bool shorten(Hole *hole, VolJob *job, GError **error) {
  vol_autofree double *prices = vol_alloc(hole->count, sizeof *prices, error);
  VolVector axis = {0};

  for (int64_t i = 2; i < hole->count; i++)
    axis = vol_vector_move(
      axis, vol_triangle_normal(hole->rim[0].place, hole->rim[i - 1].place, hole->rim[i].place), 1);
  for (int64_t i = 0; prices && i < hole->count; i++)
    prices[i] = price_ear(hole, i, axis);

  while (prices && hole->count > LONGEST_SPANNED && vol_job_check(job, error)) {
    int64_t cheapest = 0;

    for (int64_t i = 1; i < hole->count; i++)
      cheapest = prices[i] < prices[cheapest] ? i : cheapest;
    clip_ear(hole, cheapest, axis, prices);
  }
  return hole->count <= LONGEST_SPANNED;
}

bool vol_patch_hole(const VolTopology *topology, VolRimPoint *rim, int64_t count, GArray *patch,
                    VolJob *job, GError **error) {
  Hole hole = {topology, rim, count, patch};

  return vol_job_check(job, error) && (count <= LONGEST_SPANNED || shorten(&hole, job, error)) &&
         span_hole(&hole, error);
}
