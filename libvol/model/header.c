#include "model/header.h"

#include "core/base.h"
#include "core/text.h"
#include "model/type.h"

static const struct {
  const char *name;
  size_t size;
} types[] = {
  [VOL_STORED] = {"stored", 0},   [VOL_UINT8] = {"uint8", 1},     [VOL_INT8] = {"int8", 1},
  [VOL_UINT16] = {"uint16", 2},   [VOL_INT16] = {"int16", 2},     [VOL_UINT32] = {"uint32", 4},
  [VOL_INT32] = {"int32", 4},     [VOL_UINT64] = {"uint64", 8},   [VOL_INT64] = {"int64", 8},
  [VOL_FLOAT32] = {"float32", 4}, [VOL_FLOAT64] = {"float64", 8}, [VOL_RGB24] = {"rgb24", 3},
  [VOL_RGBA32] = {"rgba32", 4},
};

size_t vol_type_get_size(VolType type) {
  return types[type].size;
}

const char *vol_type_get_name(VolType type) {
  return types[type].name;
}

void vol_type_get_limits(VolType type, long double *low, long double *high) {
  long double span = vol_type_is_integer(type) ? ldexpl(1, 8 * (int)types[type].size) : INFINITY;
  bool is_unsigned = types[type].name[0] == 'u';

  *low = is_unsigned ? 0 : -span / 2;
  *high = (is_unsigned ? span : span / 2) - 1;
}

VolType vol_type_find_integer(long double low, long double high) {
  for (VolType type = VOL_UINT8; type <= VOL_INT32; type++) {
    long double lowest;
    long double highest;

    vol_type_get_limits(type, &lowest, &highest);
    if (lowest <= low && high <= highest)
      return type;
  }
  return low >= 0 && high > INT64_MAX ? VOL_UINT64 : VOL_INT64;
}

const char *vol_unit_get_name(VolUnit unit) {
  return (const char *[]){"voxel", "mm", "m", "ft", "ms"}[unit];
}

const char *vol_space_get_name(VolSpace space) {
  return (const char *[]){
    "none", "scanner", "aligned", "talairach", "mni", "template", "survey"}[space];
}

const char *vol_axis_get_name(VolAxis axis) {
  return (const char *[]){"none", "time", "channel", "vector"}[axis];
}

const char *vol_content_get_name(VolContent content) {
  return (const char *[]){"intensity", "label", "mask"}[content];
}

VolHeader vol_header_make(VolType type, int64_t nx, int64_t ny, int64_t nz) {
  return (VolHeader){
    .shape = {nx, ny, nz, 1},
    .type = type,
    .slope = 1,
    .affine = vol_affine_identity(),
    .channels = 1,
  };
}

static bool has_known_kinds(const VolHeader *header) {
  for (int axis = 0; axis < 3; axis++)
    if (header->units[axis] > VOL_UNIT_MS)
      return false;
  return header->content <= VOL_CONTENT_MASK && header->space <= VOL_SPACE_SURVEY &&
         header->axis <= VOL_AXIS_VECTOR;
}

bool vol_header_check(const VolHeader *header, GError **error) {
  const int64_t *shape = header->shape;
  double voxels = 1;
  VolAffine inverse;

  for (int axis = 0; axis < 4; axis++) {
    if (shape[axis] < 1 || shape[axis] > VOL_MAX_LENGTH)
      return vol_fail(error, VOL_ERROR_FORMAT, _("Axis %d has the impossible length %s"), axis + 1,
                      vol_format_int(shape[axis]).text);
    voxels *= (double)shape[axis];
  }
  if (voxels > (double)VOL_MAX_VOXELS)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The size of %d×%d×%d×%d voxels is too large: the limit is 2^46 in all"),
                    (int)shape[0], (int)shape[1], (int)shape[2], (int)shape[3]);
  if (header->type < VOL_UINT8 || header->type > VOL_RGBA32)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The voxel type is unknown"));
  if (!has_known_kinds(header))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The content, space, unit or fourth axis is unknown"));
  if (header->channels < 1 || shape[3] % header->channels != 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The channels do not divide the frames"));
  if (!isfinite(header->slope) || !isfinite(header->intercept))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The slope or the intercept is not a number"));
  if (!vol_affine_invert(&header->affine, &inverse))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The geometry is singular: a spacing is zero or not a number, or two axes "
                      "point the same way"));
  return true;
}

int64_t vol_header_count_voxels(const VolHeader *header) {
  return header->shape[0] * header->shape[1] * header->shape[2] * header->shape[3];
}

uint64_t vol_header_count_bytes(const VolHeader *header) {
  return vol_header_count_voxels(header) * vol_type_get_size(header->type);
}

bool vol_header_is_scaled(const VolHeader *header) {
  return header->slope != 1 || header->intercept != 0;
}

bool vol_header_is_whole(const VolHeader *header) {
  return vol_type_is_integer(header->type) && !vol_header_is_scaled(header);
}

bool vol_header_suggests_labels(const VolHeader *header) {
  return header->content != VOL_CONTENT_INTENSITY ||
         (vol_header_is_whole(header) && vol_type_is_wide(header->type) &&
          header->space != VOL_SPACE_SURVEY);
}

bool vol_header_is_oriented(const VolHeader *header) {
  return header->space != VOL_SPACE_NONE && header->space != VOL_SPACE_SURVEY;
}

VolType vol_header_get_exact_type(const VolHeader *header) {
  return vol_type_is_wide(header->type) ? VOL_FLOAT64 : VOL_FLOAT32;
}

VolHeader vol_header_retype(const VolHeader *header, VolType type, VolContent content) {
  VolHeader result = *header;

  result.type = type;
  result.content = content;
  result.slope = 1;
  result.intercept = 0;
  return result;
}

void vol_header_set_frames(VolHeader *header, VolAxis axis, int64_t frames) {
  header->shape[3] = frames;
  header->axis = axis;
  header->channels = 1;
  if (axis != VOL_AXIS_TIME)
    header->time_step = 0;
}

bool vol_header_same_grid(const VolHeader *a, const VolHeader *b) {
  VolAffine to_a;

  if (memcmp(a->shape, b->shape, 3 * sizeof *a->shape) != 0 ||
      !vol_affine_invert(&a->affine, &to_a))
    return false;

  VolAffine b_to_a = vol_affine_multiply(&to_a, &b->affine);

  for (int row = 0; row < 3; row++) {
    double drift = fabs(b_to_a.m[row][3]);

    for (int axis = 0; axis < 3; axis++)
      drift += fabs(b_to_a.m[row][axis] - (row == axis)) * (double)(a->shape[axis] - 1);
    if (drift > 0.01)
      return false;
  }
  return true;
}

bool vol_header_require_grid(const VolHeader *reference, const VolHeader *other, GError **error) {
  const int64_t *a = reference->shape;
  const int64_t *b = other->shape;

  if (vol_header_same_grid(reference, other))
    return true;
  if (memcmp(a, b, 3 * sizeof *a) == 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The volumes are on different grids: their shape is the same, but not their "
                      "place, spacing or orientation. Put one on the other's grid with "
                      "`vol resample FILE --like REFERENCE`"));
  return vol_fail(error, VOL_ERROR_FAILED,
                  _("The volumes are on different grids, of %d×%d×%d and %d×%d×%d voxels. Put one "
                    "on the other's grid with `vol resample FILE --like REFERENCE`"),
                  (int)a[0], (int)a[1], (int)a[2], (int)b[0], (int)b[1], (int)b[2]);
}

bool vol_header_locate(const VolHeader *header, const double world[3], int64_t index[3]) {
  VolAffine inverse;
  double place[3];

  if (!vol_affine_invert(&header->affine, &inverse))
    return false;
  vol_affine_apply(&inverse, world, place);

  for (int axis = 0; axis < 3; axis++) {
    double nearest = floor(place[axis] + 0.5);

    if (!(nearest >= 0 && nearest < (double)header->shape[axis]))
      return false;
    index[axis] = (int64_t)nearest;
  }
  return true;
}

/* The spacing in a file has seven digits, which must not cost another step. */
int64_t vol_header_count_steps(const VolHeader *header, int axis, double distance) {
  double steps = ceil(distance / vol_affine_spacing(&header->affine, axis) - 1e-4);

  return (int64_t)fmin(steps, (double)VOL_MAX_LENGTH);
}

void vol_header_match_axes(const VolHeader *header, int world_axis[3], int sense[3]) {
  static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                   {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
  const VolAffine *affine = &header->affine;
  double best_fit = -1;
  int best = 0;

  for (int order = 0; order < 6; order++) {
    double fit = 0;

    for (int axis = 0; axis < 3; axis++)
      fit += fabs(affine->m[orders[order][axis]][axis]) / vol_affine_spacing(affine, axis);
    if (fit > best_fit) {
      best_fit = fit;
      best = order;
    }
  }
  for (int axis = 0; axis < 3; axis++) {
    world_axis[axis] = orders[best][axis];
    sense[axis] = affine->m[world_axis[axis]][axis] < 0 ? -1 : 1;
  }
}

int vol_header_find_axis(const VolHeader *header, int choice) {
  int world_axis[3];
  int sense[3];

  vol_header_match_axes(header, world_axis, sense);
  for (int axis = 0; axis < 3; axis++)
    if (world_axis[axis] == choice - 3)
      return axis;
  return choice;
}

void vol_header_get_orientation(const VolHeader *header, char letters[4]) {
  int world_axis[3];
  int sense[3];

  memset(letters, 0, 4);
  if (!vol_header_is_oriented(header))
    return;
  vol_header_match_axes(header, world_axis, sense);
  for (int axis = 0; axis < 3; axis++)
    letters[axis] = (sense[axis] > 0 ? "RAS" : "LPI")[world_axis[axis]];
}
