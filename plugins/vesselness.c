/* Frangi's vesselness: a worked example of a local operation that looks at its input before it
 * starts, works in world units, and can be cancelled. See docs/plugins.md to build it. */
#define GETTEXT_PACKAGE "volscope"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>
#include <vol/plugin.h>

enum { MOST_SCALES = 16, LARGEST_RADIUS = 128, SAMPLED_ROWS = 1 << 14, CHUNK = 1024 };

/* The paper's α and β: how strictly sheets and blobs are told from tubes. */
#define ALPHA 0.5
#define BETA 0.5

/* The host checks each value against its declaration, and makes the help and the form from it. */
static const VolParam params[] = {
  {.name = "sigma",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .max_length = MOST_SCALES,
   .slider_max = 5,
   .help = N_("Scales to try, each about a vessel's radius; by default, 1 and 2 voxels")},
  {.name = "dark",
   .type = VOL_PARAM_BOOL,
   .fallback = "false",
   .help = N_("Find dark tubes on a bright ground")},
  {.name = "min-contrast",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .help = N_("Structure fainter than this counts for little; by default, a tenth of the range of "
              "intensity")},
  {0},
};

typedef struct {
  double sigma;
  int radius[3];
  float weights[3][LARGEST_RADIUS + 1]; /* from the centre outward */
} Scale;

/* Made once by prepare(), and then only read, by every thread. */
typedef struct {
  Scale scales[MOST_SCALES];
  int count;
  int64_t halo[3];
  VolAffine inverse;
  double sign;
  double contrast;
} Vessels;

/* From evenly spread rows, so that a huge volume takes no longer than a small one. */
static bool find_range(const VolVolume *volume, double *range, GError **error) {
  const int64_t *shape = vol_volume_get_header(volume)->shape;
  int64_t rows = shape[1] * shape[2] * shape[3];
  g_autofree float *row = g_new(float, shape[0]);
  float least = INFINITY;
  float most = -INFINITY;

  for (int64_t i = 0; i < rows; i += rows / SAMPLED_ROWS + 1) {
    int64_t origin[4] = {0, i % shape[1], i / shape[1] % shape[2], i / shape[1] / shape[2]};
    VolTile tile = vol_tile_make(row, sizeof *row, origin, (int64_t[]){shape[0], 1, 1, 1});

    if (!vol_volume_read(volume, VOL_FLOAT32, &tile, error))
      return false;
    for (int64_t x = 0; x < shape[0]; x++)
      if (isfinite(row[x])) {
        least = MIN(least, row[x]);
        most = MAX(most, row[x]);
      }
  }
  *range = most > least ? (double)most - least : 1;
  return true;
}

static bool add_scale(Vessels *vessels, double sigma, const VolAffine *affine, GError **error) {
  Scale *scale = &vessels->scales[vessels->count++];

  scale->sigma = sigma;
  for (int axis = 0; axis < 3; axis++) {
    double voxels = sigma / vol_affine_spacing(affine, axis);

    if (4 * voxels > LARGEST_RADIUS)
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("--sigma is over %d voxels. Resample the input to larger voxels"),
                      LARGEST_RADIUS / 4);

    /* The Gaussian reaches 4σ, and the second differences one voxel more. */
    scale->radius[axis] = (int)(4 * voxels + 0.5);
    vessels->halo[axis] = MAX(vessels->halo[axis], scale->radius[axis] + 1);
    for (int i = 0; i <= scale->radius[axis]; i++)
      scale->weights[axis][i] = (float)exp(-pow(i / voxels, 2) / 2);
  }
  return true;
}

static bool prepare(VolCall *call, VolPlan *plan, GError **error) {
  const VolHeader *header = &plan->output;
  Vessels *vessels = g_new0(Vessels, 1);
  double voxel = cbrt(fabs(vol_affine_determinant(&header->affine)));
  double usual[] = {voxel, 2 * voxel};
  int count = G_N_ELEMENTS(usual);
  const double *sigmas =
    vol_call_has(call, "sigma") ? vol_call_get_list(call, "sigma", &count) : usual;

  vol_call_set_state(call, vessels, g_free);
  for (int i = 0; i < count; i++)
    if (!add_scale(vessels, sigmas[i], &header->affine, error))
      return false;

  if (vol_call_has(call, "min-contrast"))
    vessels->contrast = vol_call_get_real(call, "min-contrast");
  else if (find_range(vol_call_get_input(call, NULL), &vessels->contrast, error))
    vessels->contrast /= 10;
  else
    return false;

  if (header->shape[0] == 1 || header->shape[1] == 1 || header->shape[2] == 1)
    vol_job_warn(vol_call_get_job(call), _("In a single slice, tubes are sought across it"));
  vessels->sign = vol_call_get_bool(call, "dark") ? -1 : 1;
  vol_affine_invert(&header->affine, &vessels->inverse);

  /* The host will give each tile this halo, with NaN outside the volume, and this much scratch. */
  memcpy(plan->halo, vessels->halo, sizeof plan->halo);
  plan->edge = VOL_EDGE_NAN;
  plan->scratch_per_voxel = 3 * sizeof(float);
  return true;
}

/* Along one axis of a packed box. What wraps round lands in the halo, and is never used. */
static void blur_axis(const Scale *scale, int axis, const VolTile *box, const float *from,
                      float *restrict to) {
  ptrdiff_t step = box->stride[axis] / box->stride[0];
  int64_t margin = scale->radius[axis] * step;
  int64_t end = box->stride[3] / box->stride[0] - margin;

  for (int64_t start = margin; start < end; start += CHUNK) {
    int64_t stop = MIN(start + CHUNK, end);

    memcpy(to + start, from + start, (stop - start) * sizeof *to);
    for (int tap = 1; tap <= scale->radius[axis]; tap++)
      for (int64_t i = start; i < stop; i++)
        to[i] += scale->weights[axis][tap] * (from[i - tap * step] + from[i + tap * step]);
  }
}

/* Blurs the voxels with NaN as 0, or, to divide that by, 1 for each voxel that is not NaN. */
static void blur(const Scale *scale, const VolTile *padded, bool counts, const VolTile *box,
                 float *result, float *spare) {
  float *to = spare;

  for (int64_t z = 0; z < box->shape[2]; z++)
    for (int64_t y = 0; y < box->shape[1]; y++, to += box->shape[0]) {
      const float *row = vol_tile_row(padded, y, z);

      for (int64_t x = 0; x < box->shape[0]; x++)
        to[x] = isnan(row[x]) ? 0 : counts ? 1 : row[x];
    }
  blur_axis(scale, 0, box, spare, result);
  blur_axis(scale, 1, box, result, spare);
  blur_axis(scale, 2, box, spare, result);
}

/* By index. A gap that the blur could not bridge gives no curvature. */
static void find_differences(const float *at, const ptrdiff_t step[3], double result[3][3]) {
  for (int a = 0; a < 3; a++)
    for (int b = 0; b <= a; b++) {
      ptrdiff_t sum = step[a] + step[b];
      ptrdiff_t gap = step[a] - step[b];
      double second = a == b ? (double)at[step[a]] + at[-step[a]] - 2.0 * at[0]
                             : ((double)at[sum] + at[-sum] - at[gap] - at[-gap]) / 4;

      result[a][b] = result[b][a] = isfinite(second) ? second : 0;
    }
}

/* The chain rule takes second derivatives from the voxel axes to the world, shear and all. */
static void turn_to_world(const VolAffine *inverse, double factor, double h[3][3]) {
  const double(*m)[4] = inverse->m;
  double half[3][3];

  for (int a = 0; a < 3; a++)
    for (int j = 0; j < 3; j++)
      half[a][j] = factor * (h[a][0] * m[0][j] + h[a][1] * m[1][j] + h[a][2] * m[2][j]);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      h[i][j] = m[0][i] * half[0][j] + m[1][i] * half[1][j] + m[2][i] * half[2][j];
}

/* Of a symmetric matrix, ascending. Smith (1961), Eigenvalues of a symmetric 3 × 3 matrix. */
static void find_eigenvalues(double h[3][3], double values[3]) {
  double mean = (h[0][0] + h[1][1] + h[2][2]) / 3;
  double a = h[0][0] - mean;
  double b = h[1][1] - mean;
  double c = h[2][2] - mean;
  double d = h[1][2];
  double e = h[0][2];
  double f = h[0][1];
  double spread = sqrt((a * a + b * b + c * c + 2 * (d * d + e * e + f * f)) / 6);
  double determinant = a * b * c + 2 * d * e * f - a * d * d - b * e * e - c * f * f;
  double cosine = spread > 0 ? determinant / (2 * spread * spread * spread) : 0;
  double angle = acos(CLAMP(cosine, -1, 1)) / 3;

  values[0] = mean + 2 * spread * cos(angle + 2 * G_PI / 3);
  values[2] = mean + 2 * spread * cos(angle);
  values[1] = 3 * mean - values[0] - values[2];
}

/* A bright tube curves down strongly in two directions, and hardly at all in the third. */
static float measure(double hessian[3][3], double contrast) {
  double values[3];

  if (hessian[0][0] + hessian[1][1] + hessian[2][2] >= 0)
    return 0;
  find_eigenvalues(hessian, values);
  if (values[1] >= -fabs(values[2]))
    return 0;

  double roundness = pow(values[1] / values[0], 2);
  double blobness = values[2] * values[2] / (values[0] * values[1]);
  double strength = values[0] * values[0] + values[1] * values[1] + values[2] * values[2];

  return (float)((1 - exp(-roundness / (2 * ALPHA * ALPHA))) * exp(-blobness / (2 * BETA * BETA)) *
                 (1 - exp(-strength / (2 * contrast * contrast))));
}

static void keep_best(const Vessels *vessels, const Scale *scale, const VolTile *box,
                      const VolTile *out) {
  const int64_t *halo = vessels->halo;
  const ptrdiff_t step[3] = {1, box->shape[0], box->shape[0] * box->shape[1]};

  for (int64_t z = 0; z < out->shape[2]; z++)
    for (int64_t y = 0; y < out->shape[1]; y++) {
      const float *smooth = (float *)vol_tile_row(box, y + halo[1], z + halo[2]) + halo[0];
      float *best = vol_tile_row(out, y, z);

      for (int64_t x = 0; x < out->shape[0]; x++) {
        double hessian[3][3];

        find_differences(smooth + x, step, hessian);
        turn_to_world(&vessels->inverse, vessels->sign * scale->sigma * scale->sigma, hessian);

        float score = measure(hessian, vessels->contrast);

        best[x] = score > best[x] ? score : best[x];
      }
    }
}

/* Nothing here depends on where the tile starts or ends, so neither does any voxel of the result.
 */
static void filter_tile(const VolCall *call, const VolTile *in, VolTile *out) {
  const Vessels *vessels = vol_call_get_state(call);
  VolTile padded = *in;

  for (int axis = 0; axis < 3; axis++) {
    padded.data = (char *)padded.data - vessels->halo[axis] * in->stride[axis];
    padded.shape[axis] += 2 * vessels->halo[axis];
  }
  for (int64_t z = 0; z < out->shape[2]; z++)
    for (int64_t y = 0; y < out->shape[1]; y++)
      for (int64_t x = 0; x < out->shape[0]; x++)
        ((float *)vol_tile_row(out, y, z))[x] =
          isnan(((float *)vol_tile_row(in, y, z))[x]) ? NAN : 0;

  VolTile box = vol_tile_make(out->scratch, sizeof(float), padded.origin, padded.shape);
  int64_t count = box.shape[0] * box.shape[1] * box.shape[2];
  float *smooth = box.data;
  float *counts = smooth + count;

  for (int i = 0; i < vessels->count && vol_job_check(vol_call_get_job(call), NULL); i++) {
    blur(&vessels->scales[i], &padded, false, &box, smooth, counts + count);
    blur(&vessels->scales[i], &padded, true, &box, counts, counts + count);
    for (int64_t voxel = 0; voxel < count; voxel++)
      smooth[voxel] /= counts[voxel];
    keep_best(vessels, &vessels->scales[i], &box, out);
  }
}

static const VolOp op = {
  .name = "vesselness",
  .summary = N_("Bring out tubes, such as vessels and fibres (Frangi)"),
  .description = N_("Scores from 0 to 1 how much the curvature of the blurred volume is that of a "
                    "tube, and keeps the best score over the scales. NaN is skipped and kept."),
  .category = N_("Filter"),
  .example = "vol vesselness t2.nii.gz --sigma 3,5 -o vessels.nii.gz",
  .citation =
    "Frangi et al. (1998). Multiscale vessel enhancement filtering. MICCAI, Lecture Notes "
    "in Computer Science 1496, 130-137.",
  .alias = "frangi",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .prepare = prepare,
  .tile = filter_tile,
};

VOL_PLUGIN(&op)
