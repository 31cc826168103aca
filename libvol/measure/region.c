#include "measure/region.h"

#include "core/base.h"
#include "core/vector.h"
#include "model/bricks.h"
#include "model/volume.h"
#include "op/call.h"

/* In voxels. A point on the face between two voxels belongs to the upper one, rounding or not. */
#define NUDGE 1e-6

/* Farther points, in voxels, would lose the precision that places the path within a voxel. */
#define FARTHEST 1e9

/* One straight part of the path. */
typedef struct {
  const double *start;
  double step[3];   /* to its end, in voxels */
  double travel[3]; /* the same in the world */
  double length_squared;
} Leg;

bool vol_call_get_frame(const VolCall *call, int64_t *frame, GError **error) {
  int64_t frames = vol_call_get_header(call, NULL)->shape[3];

  *frame = vol_call_get_int(call, "frame");
  return *frame < frames ||
         vol_fail(error, VOL_ERROR_FAILED, _("There is no frame %s: they run from 0 to %d"),
                  vol_call_get_text(call, "frame"), (int)frames - 1);
}

bool vol_call_locate(const VolCall *call, const char *name, int64_t index[3], GError **error) {
  const double *point = vol_call_get_list(call, name, NULL);

  return vol_header_locate(vol_call_get_header(call, NULL), point, index) ||
         vol_fail(error, VOL_ERROR_FAILED, _("The place %s is outside the volume"),
                  vol_call_get_text(call, name));
}

static void to_index(const VolAffine *inverse, const double world[3], double index[3]) {
  vol_affine_apply(inverse, world, index);
  for (int axis = 0; axis < 3; axis++)
    index[axis] += NUDGE;
}

bool vol_sheet_init(VolSheet *sheet, const VolCall *call, const double point[3], GError **error) {
  const VolAffine *affine = &vol_call_get_header(call, NULL)->affine;
  const double *normal = vol_call_get_list(call, "normal", NULL);
  double length = normal ? hypot(hypot(normal[0], normal[1]), normal[2]) : 0;
  double *slope = sheet->slope;
  VolAffine inverse;
  double index[3];
  int steepest = 0;

  *sheet = (VolSheet){0};
  if (!normal)
    return true;
  if (!isnormal(length))
    return vol_fail(error, VOL_ERROR_USAGE, _("--normal must point somewhere, as 0,0,1 does"));

  for (int axis = 0; axis < 3; axis++)
    sheet->normal[axis] = normal[axis] / length;
  for (int axis = 0; axis < 3; axis++) {
    slope[axis] = vol_dot(sheet->normal,
                          (double[]){affine->m[0][axis], affine->m[1][axis], affine->m[2][axis]});
    steepest = fabs(slope[axis]) > fabs(slope[steepest]) ? axis : steepest;
  }

  double thickness = copysign(fabs(slope[0]) + fabs(slope[1]) + fabs(slope[2]), slope[steepest]);

  for (int axis = 0; axis < 3; axis++)
    slope[axis] /= thickness;
  vol_affine_invert(affine, &inverse);
  to_index(&inverse, point, index);
  sheet->level = vol_dot(slope, index);
  return true;
}

static void flatten(const VolSheet *sheet, double offset[3]) {
  double height = vol_dot(offset, sheet->normal);

  for (int axis = 0; axis < 3; axis++)
    offset[axis] -= height * sheet->normal[axis];
}

/* A step in voxels as one in the world, along the plane if there is one. */
static void to_world(const VolRegion *region, const double step[3], double travel[3]) {
  for (int axis = 0; axis < 3; axis++)
    travel[axis] = vol_dot(region->affine.m[axis], step);
  flatten(&region->sheet, travel);
}

/* Narrows `box` to what is within reach of some points of the path. */
static bool narrow(const VolRegion *region, int first, int count, VolTile *box) {
  for (int axis = 0; axis < 3; axis++) {
    double low = INFINITY;
    double high = -INFINITY;

    for (int i = first; i < first + count; i++) {
      low = fmin(low, region->path[i][axis] - region->reach[axis]);
      high = fmax(high, region->path[i][axis] + region->reach[axis]);
    }
    low = fmax(ceil(low), box->origin[axis]);
    high = fmin(floor(high), box->origin[axis] + box->shape[axis] - 1);
    box->origin[axis] = low <= high ? (int64_t)low : 0;
    box->shape[axis] = low <= high ? (int64_t)(high - low) + 1 : 0;
  }
  return vol_tile_count_voxels(box) > 0;
}

/* More than the longest diagonal of a voxel. */
static double measure_edges(const VolAffine *affine) {
  return vol_affine_spacing(affine, 0) + vol_affine_spacing(affine, 1) +
         vol_affine_spacing(affine, 2);
}

/* Puts the points in the plane of the first, and then in voxels. */
static bool place_path(VolRegion *region, const double *points, GError **error) {
  VolAffine inverse;

  vol_affine_invert(&region->affine, &inverse);
  for (int i = 0; i < region->count; i++) {
    double *point = region->path[i];

    for (int axis = 0; axis < 3; axis++)
      point[axis] = points[3 * i + axis] - points[axis];
    flatten(&region->sheet, point);
    for (int axis = 0; axis < 3; axis++)
      point[axis] += points[axis];
    to_index(&inverse, point, point);
    if (!(sqrt(vol_dot(point, point)) < FARTHEST))
      return vol_fail(error, VOL_ERROR_FAILED, _("Point %d is absurdly far from the volume"),
                      i + 1);
  }

  /* A voxel that the plane cuts may have its centre off the plane, by half its diagonal at most. */
  double off_plane = measure_edges(&region->affine) / 2;

  for (int axis = 0; axis < 3; axis++) {
    double *row = inverse.m[axis];
    double rise = fabs(vol_dot(row, region->sheet.normal));

    flatten(&region->sheet, row);
    region->reach[axis] = region->radius * sqrt(vol_dot(row, row)) + off_plane * rise + 1;
  }
  return true;
}

bool vol_region_init(VolRegion *region, const VolCall *call, const char *path, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  int length;
  const double *points = vol_call_get_list(call, path, &length);

  *region = (VolRegion){
    .affine = header->affine,
    .radius = vol_call_get_real(call, "radius"),
    .count = length / 3,
    .path = g_malloc_n(length, sizeof(double)),
    .box.shape = {header->shape[0], header->shape[1], header->shape[2], 1},
  };
  if (!vol_call_get_frame(call, &region->box.origin[3], error) ||
      !vol_sheet_init(&region->sheet, call, points, error) || !place_path(region, points, error))
    return false;
  narrow(region, 0, region->count, &region->box);
  return true;
}

void vol_region_clear(VolRegion *region) {
  g_free(region->path);
}

static int64_t count_bricks(const VolTile *box, int axis) {
  return vol_ceil_div(box->origin[axis] % VOL_BRICK + box->shape[axis], VOL_BRICK);
}

int64_t vol_region_count_parts(const VolRegion *region) {
  const VolTile *box = &region->box;

  return count_bricks(box, 0) * count_bricks(box, 1) * count_bricks(box, 2);
}

/* The world distance from the leg to a place that is `offset` voxels from its start, squared. */
static double distance_squared(const VolRegion *region, const Leg *leg, const double offset[3]) {
  double away[3];

  to_world(region, offset, away);

  double along = leg->length_squared > 0 ? vol_dot(away, leg->travel) / leg->length_squared : 0;

  for (int axis = 0; axis < 3; axis++)
    away[axis] -= CLAMP(along, 0, 1) * leg->travel[axis];
  return vol_dot(away, away);
}

/* Whether the leg passes through the box of this half width around `offset`. */
static bool crosses(const Leg *leg, const double offset[3], const double half[3]) {
  double enter = 0;
  double leave = 1;

  for (int axis = 0; axis < 3 && enter <= leave; axis++) {
    double one = (offset[axis] - half[axis]) / leg->step[axis];
    double other = (offset[axis] + half[axis]) / leg->step[axis];

    enter = MAX(enter, MIN(one, other));
    leave = MIN(leave, MAX(one, other));
  }
  return enter <= leave;
}

/* Saves a long, slanting leg from visiting every voxel of the box around it. */
static bool comes_near(const VolRegion *region, const Leg *leg, const VolTile *box) {
  double offset[3];
  double half[3];

  for (int axis = 0; axis < 3; axis++) {
    offset[axis] = box->origin[axis] + (box->shape[axis] - 1) / 2.0 - leg->start[axis];
    half[axis] = box->shape[axis] / 2.0 + region->reach[axis];
  }
  return crosses(leg, offset, half);
}

static bool mark_leg(const VolRegion *region, int first, const VolTile *part, VolBitBox inside) {
  static const double half_voxel[3] = {0.5, 0.5, 0.5};
  int count = MIN(2, region->count);
  Leg leg = {.start = region->path[first]};
  VolTile box = *part;
  bool any = false;

  for (int axis = 0; axis < 3; axis++)
    leg.step[axis] = region->path[first + count - 1][axis] - leg.start[axis];
  if (!narrow(region, first, count, &box) || !comes_near(region, &leg, &box))
    return false;
  to_world(region, leg.step, leg.travel);
  leg.length_squared = vol_dot(leg.travel, leg.travel);

  /* The margin outweighs the nudge, so that a voxel at just the radius is in, on every side. */
  double limit = pow(region->radius + NUDGE * measure_edges(&region->affine), 2);

  for (int64_t z = box.origin[2]; z < box.origin[2] + box.shape[2]; z++)
    for (int64_t y = box.origin[1]; y < box.origin[1] + box.shape[1]; y++)
      for (int64_t x = box.origin[0]; x < box.origin[0] + box.shape[0]; x++) {
        double offset[3] = {x - leg.start[0], y - leg.start[1], z - leg.start[2]};

        if (vol_sheet_cuts(&region->sheet, x, y, z) &&
            (distance_squared(region, &leg, offset) <= limit ||
             crosses(&leg, offset, half_voxel))) {
          inside[z - part->origin[2]][y - part->origin[1]] |= 1u << (x - part->origin[0]);
          any = true;
        }
      }
  return any;
}

bool vol_region_get_part(const VolRegion *region, int64_t index, VolTile *part, VolBitBox inside) {
  const VolTile *box = &region->box;
  bool any = false;

  *part = *box;
  for (int axis = 0; axis < 3; axis++) {
    int64_t start = (box->origin[axis] / VOL_BRICK + index % count_bricks(box, axis)) * VOL_BRICK;

    part->origin[axis] = MAX(start, box->origin[axis]);
    part->shape[axis] =
      MIN(start + VOL_BRICK, box->origin[axis] + box->shape[axis]) - part->origin[axis];
    index /= count_bricks(box, axis);
  }

  memset(inside, 0, sizeof(VolBitBox));
  for (int first = 0; first < MAX(region->count - 1, 1); first++)
    any |= mark_leg(region, first, part, inside);
  return any;
}
