/* A weighted sum of squared distances to planes, as a function of place: pᵀA p + 2 bᵀp + c. */
#pragma once

#include "core/vector.h"

typedef struct {
  double xx, yy, zz, xy, yz, zx; /* A */
  VolVector b;
  double c;
} VolQuadric;

/* The plane through `place`. The squared length of `normal`, times `scale`, is its weight. */
static inline VolQuadric vol_quadric_from_plane(VolVector normal, VolVector place, double scale) {
  VolVector scaled = vol_vector_scale(normal, scale);
  double offset = -vol_vector_dot(normal, place);

  return (VolQuadric){
    scaled.x * normal.x,
    scaled.y * normal.y,
    scaled.z * normal.z,
    scaled.x * normal.y,
    scaled.y * normal.z,
    scaled.z * normal.x,
    vol_vector_scale(scaled, offset),
    scale * offset * offset,
  };
}

static inline VolQuadric vol_quadric_add(const VolQuadric *p, const VolQuadric *q) {
  return (VolQuadric){
    p->xx + q->xx,
    p->yy + q->yy,
    p->zz + q->zz,
    p->xy + q->xy,
    p->yz + q->yz,
    p->zx + q->zx,
    vol_vector_move(p->b, q->b, 1),
    p->c + q->c,
  };
}

static inline double vol_quadric_get_weight(const VolQuadric *q) {
  return q->xx + q->yy + q->zz;
}

/* A p + b, which is half the gradient. */
static inline VolVector vol_quadric_find_slope(const VolQuadric *q, VolVector p) {
  return (VolVector){q->xx * p.x + q->xy * p.y + q->zx * p.z + q->b.x,
                     q->xy * p.x + q->yy * p.y + q->yz * p.z + q->b.y,
                     q->zx * p.x + q->yz * p.y + q->zz * p.z + q->b.z};
}

static inline double vol_quadric_evaluate(const VolQuadric *q, VolVector p) {
  return vol_vector_dot(vol_vector_move(vol_quadric_find_slope(q, p), q->b, 1), p) + q->c;
}

/* The lowest place, when a spring of this share of the weight also pulls it to `anchor`. The spring
 * settles what planes that are parallel leave open; a second round frees true corners from it. */
static inline VolVector vol_quadric_minimise(const VolQuadric *q, VolVector anchor, double spring) {
  double pull = spring * vol_quadric_get_weight(q);
  VolVector x = {q->xx + pull, q->xy, q->zx};
  VolVector y = {q->xy, q->yy + pull, q->yz};
  VolVector z = {q->zx, q->yz, q->zz + pull};
  VolVector inverse[] = {vol_vector_cross(y, z), vol_vector_cross(z, x), vol_vector_cross(x, y)};
  double determinant = vol_vector_dot(x, inverse[0]);
  double scale = determinant > 0 ? -1 / determinant : 0;

  for (int round = 0; round < 2; round++) {
    VolVector slope = vol_quadric_find_slope(q, anchor);
    VolVector step = {vol_vector_dot(inverse[0], slope), vol_vector_dot(inverse[1], slope),
                      vol_vector_dot(inverse[2], slope)};

    anchor = vol_vector_move(anchor, step, scale);
  }
  return anchor;
}
