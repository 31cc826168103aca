#include "filter/blur.h"

#include "core/base.h"
#include "model/tile.h"
#include "op/engine.h"

enum { ALIGNMENT = 16, LARGEST_RADIUS = 4096, TILE_WIDTH = 4096 };

static void make_axis(VolBlur *blur, int axis, double sigma) {
  int64_t length = blur->shape[axis];
  int radius = (int)fmin(floor(4 * sigma + 0.5), (double)length - 1);
  g_autofree double *tails = g_new0(double, radius + 2); /* the weight from each distance outward */

  for (int i = radius; i > 0; i--)
    tails[i] = tails[i + 1] + exp(-0.5 * i * i / (sigma * sigma));

  double total = 1 + 2 * tails[1];

  blur->radius[axis] = radius;
  blur->weights[axis] = g_new(float, radius + 1);
  for (int i = 0; i <= radius; i++)
    blur->weights[axis][i] = (float)((i == 0 ? 1 : exp(-0.5 * i * i / (sigma * sigma))) / total);

  blur->scale[axis] = g_new(float, length);
  for (int64_t i = 0; i < length; i++) {
    double outside = tails[MIN(i + 1, radius + 1)] + tails[MIN(length - i, radius + 1)];

    blur->scale[axis][i] = (float)(total / (total - outside));
  }
}

VolBlur *vol_blur_new(const int64_t shape[3], const double sigma[3], GError **error) {
  for (int axis = 0; axis < 3; axis++)
    if (fmin(4 * sigma[axis], (double)shape[axis]) > LARGEST_RADIUS) {
      vol_fail(error, VOL_ERROR_FAILED, _("The Gaussian is too wide: σ is over %d voxels"),
               LARGEST_RADIUS / 4);
      return NULL;
    }

  VolBlur *blur = g_new0(VolBlur, 1);

  memcpy(blur->shape, shape, sizeof blur->shape);
  for (int axis = 0; axis < 3; axis++)
    make_axis(blur, axis, sigma[axis]);
  return blur;
}

void vol_blur_free(void *blur) {
  for (int axis = 0; axis < 3; axis++) {
    g_free(((VolBlur *)blur)->weights[axis]);
    g_free(((VolBlur *)blur)->scale[axis]);
  }
  g_free(blur);
}

VolBlurLayout vol_blur_lay_out(const VolBlur *blur, int64_t width) {
  VolBlurLayout layout = {
    .pitch = vol_round_up(width, ALIGNMENT),
    .margin = vol_round_up(blur->radius[0], ALIGNMENT),
    .ring_slices = 2 * blur->radius[2] + VOL_BLUR_BATCH,
  };
  int64_t halo_rows = 2 * blur->radius[1] + VOL_BLUR_STRIP;
  int64_t pointers = MAX(halo_rows, layout.ring_slices) + VOL_BLUR_GROUP;

  /* An odd number of cache lines, so that the rows of a column fall in different cache sets. */
  layout.pitch |= ALIGNMENT;
  layout.row_bytes = (layout.pitch + 2 * layout.margin) * sizeof(float);
  layout.zeros = vol_round_up(pointers, ALIGNMENT) * sizeof(float *);
  layout.rows = layout.zeros + layout.row_bytes;
  layout.slice = layout.rows + VOL_BLUR_GROUP * layout.row_bytes;
  layout.ring = layout.slice + halo_rows * layout.row_bytes;
  layout.bytes = layout.ring + layout.ring_slices * layout.pitch * VOL_BLUR_STRIP * sizeof(float);
  return layout;
}

static void plan_tiles(const VolBlur *blur, VolPlan *plan) {
  for (int axis = 0; axis < 3; axis++)
    plan->halo[axis] = blur->radius[axis];
  plan->edge = VOL_EDGE_NONE;

  /* Deep tiles, because only the halo in z is filtered twice. */
  plan->preferred[0] = TILE_WIDTH;
  plan->preferred[1] = vol_round_up(4 * blur->radius[1] + 1, 32);
  plan->preferred[2] = vol_round_up(16 * blur->radius[2] + 32, 32);
  plan->scratch_fixed = vol_blur_lay_out(blur, MIN(blur->shape[0], TILE_WIDTH)).bytes;
  plan->scratch_per_voxel = 2 * sizeof(float); /* touched only where there is NaN */
}

/* Voxels with no NaN near keep the plain result, so that no voxel depends on how tiles are cut. */
static void mend_near_nan(const VolBlur *blur, const VolTile *in, const VolTile *strip) {
  char *spare = (char *)strip->scratch + vol_blur_lay_out(blur, strip->shape[0]).bytes;
  VolTile sums = vol_tile_make(spare, sizeof(float), strip->origin, strip->shape);
  VolTile weights = sums;
  VolTile centres = vol_tile_crop(in, strip->origin, strip->shape);

  weights.data = (float *)sums.data + vol_tile_count_voxels(&sums);
  VOL_DISPATCH(vol_blur_strip)(blur, VOL_BLUR_KNOWN_VALUES, in, &sums, strip->scratch);
  VOL_DISPATCH(vol_blur_strip)(blur, VOL_BLUR_KNOWN, in, &weights, strip->scratch);

  for (int64_t row = 0; row < vol_tile_count_rows(strip); row++) {
    const float *centre = vol_tile_nth_row(&centres, row);
    const float *sum = vol_tile_nth_row(&sums, row);
    const float *weight = vol_tile_nth_row(&weights, row);
    float *result = vol_tile_nth_row(strip, row);

    for (int64_t x = 0; x < strip->shape[0]; x++) {
      float mended = isnan(result[x]) ? sum[x] / weight[x] : result[x];

      result[x] = isnan(centre[x]) || isnan(mended) ? NAN : mended;
    }
  }
}

static bool blur_tile(const void *blur, const VolTile *in, VolTile *out, GError **error) {
  for (int64_t y = 0; y < out->shape[1]; y += VOL_BLUR_STRIP) {
    VolTile strip = vol_tile_slab(out, 1, y, VOL_BLUR_STRIP);

    if (VOL_DISPATCH(vol_blur_strip)(blur, VOL_BLUR_VALUES, in, &strip, out->scratch))
      mend_near_nan(blur, in, &strip);
  }
  return true;
}

VolVolume *vol_blur_volume(VolVolume *volume, const double sigma[3], VolJob *job, GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  VolPlan plan = vol_plan_make(header);
  double in_voxels[3];

  for (int axis = 0; axis < 3; axis++)
    in_voxels[axis] = sigma[axis] / vol_affine_spacing(&header->affine, axis);

  VolBlur *blur = vol_blur_new(header->shape, in_voxels, error);

  if (!blur)
    return NULL;
  plan_tiles(blur, &plan);

  VolVolume *result = vol_engine_map(&volume, 1, &plan, blur_tile, blur, job, error);

  vol_blur_free(blur);
  return result;
}
