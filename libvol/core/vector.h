/* Vectors in three dimensions, passed by value. */
#pragma once

#include <math.h>
#include <vol/affine.h>

typedef struct {
  double x;
  double y;
  double z;
} VolVector;

static inline VolVector vol_vector(const double parts[3]) {
  return (VolVector){parts[0], parts[1], parts[2]};
}

static inline VolVector vol_vector_from_floats(const float parts[3]) {
  return (VolVector){parts[0], parts[1], parts[2]};
}

static inline void vol_vector_to_floats(VolVector vector, float parts[3]) {
  parts[0] = (float)vector.x;
  parts[1] = (float)vector.y;
  parts[2] = (float)vector.z;
}

static inline void vol_vector_store(VolVector vector, double parts[3]) {
  parts[0] = vector.x;
  parts[1] = vector.y;
  parts[2] = vector.z;
}

static inline VolVector vol_vector_scale(VolVector vector, double factor) {
  return (VolVector){vector.x * factor, vector.y * factor, vector.z * factor};
}

/* `start`, moved by so many times `step`. */
static inline VolVector vol_vector_move(VolVector start, VolVector step, double times) {
  return (VolVector){start.x + step.x * times, start.y + step.y * times, start.z + step.z * times};
}

static inline VolVector vol_vector_subtract(VolVector a, VolVector b) {
  return vol_vector_move(a, b, -1);
}

static inline double vol_vector_dot(VolVector a, VolVector b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* The same for arrays. */
static inline double vol_dot(const double a[3], const double b[3]) {
  return vol_vector_dot(vol_vector(a), vol_vector(b));
}

static inline VolVector vol_vector_cross(VolVector a, VolVector b) {
  return (VolVector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vol_vector_length(VolVector vector) {
  return sqrt(vol_vector_dot(vector, vector));
}

static inline VolVector vol_vector_unit(VolVector vector) {
  return vol_vector_scale(vector, 1 / vol_vector_length(vector));
}

static inline double vol_vector_squared_distance(VolVector a, VolVector b) {
  return vol_vector_dot(vol_vector_subtract(a, b), vol_vector_subtract(a, b));
}

/* On the side from which the corners run anticlockwise, with twice the area as its length. */
static inline VolVector vol_triangle_normal(VolVector a, VolVector b, VolVector c) {
  return vol_vector_cross(vol_vector_subtract(b, a), vol_vector_subtract(c, a));
}

/* Column 3 is where the origin goes. */
static inline VolVector vol_affine_get_column(const VolAffine *affine, int column) {
  return (VolVector){affine->m[0][column], affine->m[1][column], affine->m[2][column]};
}

static inline VolAffine vol_affine_from_columns(VolVector x, VolVector y, VolVector z,
                                                VolVector origin) {
  return (VolAffine){
    {{x.x, y.x, z.x, origin.x}, {x.y, y.y, z.y, origin.y}, {x.z, y.z, z.z, origin.z}}};
}

static inline VolVector vol_affine_map_direction(const VolAffine *affine, VolVector direction) {
  return (VolVector){vol_vector_dot(vol_vector(affine->m[0]), direction),
                     vol_vector_dot(vol_vector(affine->m[1]), direction),
                     vol_vector_dot(vol_vector(affine->m[2]), direction)};
}

static inline VolVector vol_affine_map(const VolAffine *affine, VolVector point) {
  return vol_vector_move(vol_affine_map_direction(affine, point), vol_affine_get_column(affine, 3),
                         1);
}

/* For a map that is known to be sound. */
static inline VolAffine vol_affine_inverse(const VolAffine *affine) {
  VolAffine inverse = vol_affine_identity();

  vol_affine_invert(affine, &inverse);
  return inverse;
}
