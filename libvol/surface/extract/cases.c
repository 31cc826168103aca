/* The table is worked out, not typed in. On each face of a cell the contour cuts off every run of
 * inside corners on its own, so neighbours agree and the surface is closed. The contours join into
 * loops, and no loop is filled with a diagonal that lies in a face, so it is manifold too. */
#include "surface/extract/cases.h"

#include "core/base.h"

enum { EDGES = 12, CASES = 256 };

static int find_edge(int corner, int other) {
  int axis = __builtin_ctz(corner ^ other);
  int u = corner >> (axis == 0 ? 1 : 0) & 1;
  int v = corner >> (axis == 2 ? 1 : 2) & 1;

  return 4 * axis + u + 2 * v;
}

/* The middle of an edge, in half cells. */
static void locate_edge(int edge, int place[3]) {
  int axis = edge / 4;

  place[axis] = 1;
  place[axis == 0 ? 1 : 0] = 2 * (edge & 1);
  place[axis == 2 ? 1 : 2] = edge & 2;
}

static double price_diagonal(int edge, int other) {
  int from[3];
  int to[3];
  double squared = 0;

  locate_edge(edge, from);
  locate_edge(other, to);
  for (int axis = 0; axis < 3; axis++) {
    if (from[axis] == to[axis] && from[axis] != 1)
      return INFINITY;
    squared += (from[axis] - to[axis]) * (from[axis] - to[axis]);
  }
  return sqrt(squared);
}

/* Goes round a face anticlockwise, and leads each edge that enters the inside to where it ends. */
static void link_face(int inside, int axis, int side, int next[EDGES]) {
  int u = 1 << (axis + (side ? 1 : 2)) % 3;
  int v = 1 << (axis + (side ? 2 : 1)) % 3;
  int base = side << axis;
  int ring[4] = {base, base + u, base + u + v, base + v};

  for (int i = 0; i < 4; i++) {
    int end = i + 1;

    if (inside >> ring[i] & 1)
      continue;
    while (inside >> ring[end % 4] & 1)
      end++;
    if (end > i + 1)
      next[find_edge(ring[i], ring[(i + 1) % 4])] = find_edge(ring[(end - 1) % 4], ring[end % 4]);
  }
}

/* The least length of diagonals that fills loop[first..last]. With `into`, adds those triangles. */
static double fill_loop(const int *loop, int first, int last, VolCase *into) {
  double least = INFINITY;
  int apex = 0;

  if (last - first < 2)
    return 0;

  for (int middle = first + 1; middle < last; middle++) {
    double price = fill_loop(loop, first, middle, NULL) + fill_loop(loop, middle, last, NULL);

    price += middle - first > 1 ? price_diagonal(loop[first], loop[middle]) : 0;
    price += last - middle > 1 ? price_diagonal(loop[middle], loop[last]) : 0;
    if (price < least - 1e-9) {
      least = price;
      apex = middle;
    }
  }

  if (into) {
    g_assert(apex > 0 && 3 * (into->triangles + 1) <= VOL_CASE_WIDTH);
    memcpy(&into->edges[(size_t)3 * into->triangles++],
           (uint8_t[]){loop[first], loop[apex], loop[last]}, 3);
    fill_loop(loop, first, apex, into);
    fill_loop(loop, apex, last, into);
  }
  return least;
}

static VolCase work_out(int inside) {
  VolCase result = {0};
  int next[EDGES];

  memset(next, -1, sizeof next);
  for (int face = 0; face < 6; face++)
    link_face(inside, face / 2, face % 2, next);

  /* The far edges along y and z are the near ones of the next cell, and share their counters. */
  for (int edge = 0; edge < EDGES; edge++) {
    int near = edge < 4 ? edge : edge & ~1;

    result.step[edge] = next[near] >= 0;
    result.ahead[edge] = edge != near && next[near] >= 0;
  }

  for (int start = 0; start < EDGES; start++) {
    int loop[EDGES];
    int length = 0;

    for (int edge = start; next[edge] >= 0; next[loop[length++]] = -1) {
      loop[length] = edge;
      edge = next[edge];
    }
    fill_loop(loop, 0, length - 1, &result);
  }
  return result;
}

const VolCase *vol_cases_get(int mirrored) {
  static VolCase cases[2][CASES];
  static gsize ready;

  if (g_once_init_enter(&ready)) {
    for (int inside = 0; inside < CASES; inside++) {
      cases[1][inside] = cases[0][inside] = work_out(inside);
      for (int corner = 1; corner + 1 < VOL_CASE_WIDTH; corner += 3) {
        cases[1][inside].edges[corner] = cases[0][inside].edges[corner + 1];
        cases[1][inside].edges[corner + 1] = cases[0][inside].edges[corner];
      }
    }
    g_once_init_leave(&ready, 1);
  }
  return cases[mirrored];
}
