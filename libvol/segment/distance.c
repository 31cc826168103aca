/* The sites are first packed along z, in 3 bits a voxel. From those, any slice can be finished on
 * its own and in the cache, so the only whole volume that is written is the result. */
#include "segment/distance.h"

#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "core/text.h"
#include "model/bricks.h"
#include "model/volume.h"
#include "op/call.h"
#include "segment/envelope.h"
#include "segment/slices.h"

typedef struct {
  const VolVolume *sites;
  const int64_t *shape;
  int64_t layers; /* in a frame */
  int64_t strips; /* in a slice */
  VolColumn *columns;
  double weights[3];
  int64_t pitch; /* of a slice of squares */
  double limit;  /* for a threshold */
  bool near;
} Transform;

static int64_t find_column(const Transform *transform, int64_t y, int64_t layer, int64_t frame) {
  return ((frame * transform->layers + layer) * transform->shape[1] + y) * transform->shape[0];
}

static void trim(const Transform *transform, const VolColumn *columns, int64_t count) {
  vol_trim(transform->columns, (columns - transform->columns) * sizeof *columns,
           count * sizeof *columns);
}

static void add_slice(uint32_t *restrict bits, const uint8_t *restrict sites, int64_t count,
                      int slice) {
  for (int64_t i = 0; i < count; i++)
    bits[i] |= (uint32_t)sites[i] << slice;
}

/* Packs a strip of one layer. `steps` carries the way down to a site from layer to layer. */
static bool pack_layer(const Transform *transform, VolTile strip, int64_t layer, uint32_t *bits,
                       float *steps, GError **error) {
  int64_t count = vol_tile_count_voxels(&strip);
  int64_t first = layer * VOL_LAYER_DEPTH;
  VolColumn *columns =
    transform->columns + find_column(transform, strip.origin[1], layer, strip.origin[3]);

  memset(bits, 0, count * sizeof *bits);
  for (int slice = 0; slice < MIN(VOL_LAYER_DEPTH, transform->shape[2] - first); slice++) {
    strip.origin[2] = first + slice;
    if (!vol_volume_read(transform->sites, VOL_STORED, &strip, error))
      return false;
    add_slice(bits, strip.data, count, slice);
  }

  for (int64_t i = 0; i < count; i++) {
    columns[i] = (VolColumn){bits[i], .below = layer > 0 ? steps[i] : INFINITY};
    steps[i] = bits[i] ? (float)(__builtin_clz(bits[i]) + 1) : columns[i].below + VOL_LAYER_DEPTH;
  }
  trim(transform, columns, count);
  return true;
}

static void look_upward(const Transform *transform, const VolTile *strip, float *steps) {
  int64_t count = vol_tile_count_voxels(strip);

  for (int64_t layer = transform->layers - 1; layer >= 0; layer--) {
    VolColumn *columns =
      transform->columns + find_column(transform, strip->origin[1], layer, strip->origin[3]);

    for (int64_t i = 0; i < count; i++) {
      columns[i].above = layer < transform->layers - 1 ? steps[i] + VOL_LAYER_DEPTH : INFINITY;
      steps[i] = columns[i].sites ? (float)__builtin_ctz(columns[i].sites) : columns[i].above;
    }
    trim(transform, columns, count);
  }
}

static bool pack_strip(int64_t index, int worker, void *data, GError **error) {
  const Transform *transform = data;
  int64_t origin[4] = {0, index % transform->strips * VOL_BRICK, 0, index / transform->strips};
  int64_t shape[4] = {transform->shape[0], MIN(VOL_BRICK, transform->shape[1] - origin[1]), 1, 1};
  int64_t count = shape[0] * shape[1];
  vol_autofree uint32_t *bits = vol_alloc(count, sizeof(uint32_t) + sizeof(float) + 1, error);

  if (!bits)
    return false;

  float *steps = (float *)(bits + count);
  VolTile strip = vol_tile_make(steps + count, 1, origin, shape);

  for (int64_t layer = 0; layer < transform->layers; layer++)
    if (!pack_layer(transform, strip, layer, bits, steps, error))
      return false;
  look_upward(transform, &strip, steps);
  return true;
}

static void *get_line_scratch(const Transform *transform, const VolTile *out) {
  return (double *)out->scratch + transform->pitch * transform->shape[1];
}

/* Leaves the squared distances within each plane of x and z at the start of the scratch. */
static void measure_rows(const Transform *transform, const VolTile *out) {
  int64_t width = out->shape[0];
  int slice = (int)(out->origin[2] % VOL_LAYER_DEPTH);
  const VolColumn *columns =
    transform->columns +
    find_column(transform, 0, out->origin[2] / VOL_LAYER_DEPTH, out->origin[3]);
  void *scratch = get_line_scratch(transform, out);

  for (int64_t y = 0; y < out->shape[1]; y++) {
    double *row = (double *)out->scratch + y * transform->pitch;

    VOL_DISPATCH(vol_columns_measure)
    (columns + y * width, width, slice, transform->weights[2], row);
    VOL_DISPATCH(vol_envelope_row)(row, width, transform->weights[0], scratch);
    if (y % VOL_BRICK == VOL_BRICK - 1 || y == out->shape[1] - 1)
      trim(transform, columns, (y + 1) * width);
  }
}

static bool make_distances(const void *state, const VolTile *out, GError **error) {
  const Transform *transform = state;
  double *squares = out->scratch;
  void *scratch = get_line_scratch(transform, out);
  int64_t pitch = transform->pitch;

  measure_rows(transform, out);
  for (double *block = squares; block < squares + out->shape[0]; block += VOL_SEARCH_BLOCK)
    VOL_DISPATCH(vol_envelope_columns)(block, pitch, out->shape[1], transform->weights[1], scratch);
  VOL_DISPATCH(vol_squares_to_distances)(squares, pitch, out);
  return true;
}

static bool make_mask(const void *state, const VolTile *out, GError **error) {
  const Transform *transform = state;

  measure_rows(transform, out);
  VOL_DISPATCH(vol_squares_to_mask)
  (out->scratch, transform->pitch, transform->weights[1], transform->limit, transform->near, out);
  return true;
}

static VolVolume *run_transform(Transform *transform, VolVolume *volume, VolSelection selection,
                                const VolHeader *output, VolSliceKernel kernel, VolJob *job,
                                GError **error) {
  g_autoptr(VolVolume) sites = vol_view_selection(volume, selection);
  const int64_t *shape = output->shape;

  transform->sites = sites;
  transform->shape = shape;
  transform->layers = vol_ceil_div(shape[2], VOL_LAYER_DEPTH);
  transform->strips = vol_ceil_div(shape[1], VOL_BRICK);
  for (int axis = 0; axis < 3; axis++)
    transform->weights[axis] = pow(vol_affine_spacing(&output->affine, axis), 2);

  /* An odd number of cache lines, so that the rows of a column fall in different cache sets. */
  transform->pitch = vol_round_up(shape[0], VOL_SEARCH_BLOCK) + 8;

  size_t scratch = transform->pitch * shape[1] * sizeof(double) +
                   vol_envelope_count_scratch(MAX(shape[0], shape[1]));

  if (!vol_memory_require(job, scratch, error))
    return NULL;

  vol_autofree VolColumn *columns = transform->columns =
    vol_alloc_spillable(find_column(transform, 0, 0, shape[3]), sizeof *columns, job, error);
  VolSpan outer = vol_job_enter(job);

  vol_job_set_phase(job, 0, 2);

  bool ok =
    columns && vol_job_parallel(job, transform->strips * shape[3], pack_strip, transform, error);

  vol_job_set_phase(job, 1, 2);

  VolVolume *result = ok ? vol_map_slices(output, scratch, kernel, transform, job, error) : NULL;

  vol_job_leave(job, outer);
  return result;
}

VolVolume *vol_distance_map(VolVolume *volume, VolSelection sites, VolJob *job, GError **error) {
  VolHeader output =
    vol_header_retype(vol_volume_get_header(volume), VOL_FLOAT32, VOL_CONTENT_INTENSITY);

  return run_transform(&(Transform){0}, volume, sites, &output, make_distances, job, error);
}

VolVolume *vol_distance_threshold(VolVolume *volume, VolSelection sites, double radius, bool near,
                                  VolJob *job, GError **error) {
  VolHeader output = vol_header_retype(vol_volume_get_header(volume), VOL_UINT8, VOL_CONTENT_MASK);
  Transform transform = {.limit = fmin(radius * radius * (1 + VOL_SQUARE_TOLERANCE), G_MAXFLOAT),
                         .near = near};

  return run_transform(&transform, volume, sites, &output, make_mask, job, error);
}

void vol_distance_check_grid(const VolHeader *header, VolJob *job) {
  const VolAffine *affine = &header->affine;
  double worst = 0;

  for (int axis = 0; axis < 3; axis++) {
    int next = (axis + 1) % 3;
    double product = 0;

    for (int row = 0; row < 3; row++)
      product += affine->m[row][axis] * affine->m[row][next];
    worst = fmax(worst, fabs(product) / vol_affine_spacing(affine, axis) /
                          vol_affine_spacing(affine, next));
  }
  if (header->units[2] != header->units[0])
    vol_job_warn(job, _("Distances mix the units of the axes: 1 %s counts as 1 %s"),
                 vol_unit_get_name(header->units[2]), vol_unit_get_name(header->units[0]));
  if (worst > 1e-3)
    vol_job_warn(job,
                 _("The grid is sheared by %s°, and distances are measured as if its axes were at "
                   "right angles, so they may be off by about %s%%. For true distances, first "
                   "resample onto a grid with no shear"),
                 vol_format_rounded(round(asin(worst) * 1800 / G_PI) / 10).text,
                 vol_format_rounded(ceil(100 / sqrt(1 - worst) - 100)).text);
}

static bool warn_if_infinite(const VolVolume *distances, VolJob *job, GError **error) {
  double corner = 0;

  for (int64_t frame = 0; frame < vol_volume_get_header(distances)->shape[3] && !isinf(corner);
       frame++)
    if (!vol_volume_read_value(distances, (int64_t[]){0, 0, 0, frame}, &corner, error))
      return false;
  if (isinf(corner))
    vol_job_warn(job, _("There is no voxel to measure to, so the distance is infinite"));
  return true;
}

static const VolParam params[] = {
  {.name = "invert",
   .type = VOL_PARAM_BOOL,
   .fallback = "false",
   .help = N_("Measure from the background to the mask instead")},
  {0},
};

static bool run(VolCall *call, GError **error) {
  VolVolume *input = vol_call_get_input(call, NULL);
  VolJob *job = vol_call_get_job(call);
  VolSelection sites = vol_call_get_bool(call, "invert") ? VOL_FOREGROUND : VOL_BACKGROUND;

  vol_distance_check_grid(vol_volume_get_header(input), job);
  return vol_call_set_output(call, NULL, vol_distance_map(input, sites, job, error)) &&
         warn_if_infinite(vol_call_get_output(call, NULL), job, error);
}

const VolOp vol_op_distance = {
  .name = "distance",
  .summary = N_("Give each voxel of a mask its distance to the background"),
  .description =
    N_("The exact Euclidean distance, in world units, from the centre of each non-zero "
       "voxel to that of the nearest zero or NaN one. What lies past the edge of the "
       "volume is not background. A sheared grid is measured as if its axes were at "
       "right angles, with a warning. The result is float32."),
  .category = N_("Segment"),
  .example = "vol distance mask.nii.gz -o depth.nii.gz",
  .citation = "Felzenszwalb and Huttenlocher (2012). Distance transforms of sampled functions. "
              "Theory of Computing 8, 415–428.",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .run = run,
};
