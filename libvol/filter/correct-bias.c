/* Bias-field correction. The field is found from a sparse grid of samples and is kept as a spline,
 * so the volume itself streams. */
#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "filter/n4.h"
#include "model/views.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"

enum { USUAL_SAMPLES = 1 << 18 };

static const VolParam params[] = {
  {.name = "levels",
   .type = VOL_PARAM_INT,
   .fallback = "4",
   .min = 1,
   .max = 6,
   .help =
     N_("Fineness of the field. At level 1 one cubic spans the volume; each level halves it")},
  {.name = "iterations",
   .type = VOL_PARAM_INT,
   .fallback = "50",
   .min = 1,
   .max = 1000,
   .slider_min = 1,
   .slider_max = 200,
   .help = N_("The most iterations at each level")},
  {.name = "shrink",
   .type = VOL_PARAM_INT,
   .min = 1,
   .max = 1024,
   .slider_min = 1,
   .slider_max = 8,
   .help = N_("Estimate from every Nth voxel along each axis; by default, from about 64³ in all")},
  {0},
};

static const VolPort inputs[] = {
  {.name = "input"},
  {.name = "mask",
   .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("Where to estimate the field; by default, wherever is brighter than the background")},
  {0},
};

static const VolPort outputs[] = {
  {.name = "output", .help = N_("The input divided by the field")},
  {.name = "field", .flags = VOL_PORT_OPTIONAL, .help = N_("The field, as a factor near 1")},
  {0},
};

/* The voxels that are sampled, centred in the volume. */
typedef struct {
  int64_t first[3];
  int64_t step[3];
  int64_t shape[3];
  int64_t count;
  const VolVolume *volume;
  float *values;
} Samples;

static void space_samples(Samples *samples, const int64_t shape[3]) {
  samples->count = 1;
  for (int axis = 0; axis < 3; axis++) {
    samples->first[axis] = (shape[axis] - 1) % samples->step[axis] / 2;
    samples->shape[axis] = vol_ceil_div(shape[axis], samples->step[axis]);
    samples->count *= samples->shape[axis];
  }
}

/* Unless told, thins the axis whose samples are closest in the world until few enough are left. */
static Samples choose_samples(const VolCall *call) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  bool told = vol_call_has(call, "shrink");
  int64_t step = told ? vol_call_get_int(call, "shrink") : 1;
  Samples samples = {.step = {step, step, step}};

  space_samples(&samples, header->shape);
  while (!told && samples.count > USUAL_SAMPLES) {
    double least = INFINITY;
    int closest = 0;

    for (int axis = 0; axis < 3; axis++) {
      double gap = (double)samples.step[axis] * vol_affine_spacing(&header->affine, axis);

      if (samples.shape[axis] > 1 && gap < least) {
        least = gap;
        closest = axis;
      }
    }
    samples.step[closest]++;
    space_samples(&samples, header->shape);
  }
  return samples;
}

static uint64_t estimate(const VolCall *call) {
  return choose_samples(call).count * 4 * sizeof(float);
}

/* The mean over the frames. */
static bool sample_row(int64_t index, int worker, void *data, GError **error) {
  const Samples *samples = data;
  const int64_t *shape = vol_volume_get_header(samples->volume)->shape;
  int64_t origin[4] = {0, samples->first[1] + index % samples->shape[1] * samples->step[1],
                       samples->first[2] + index / samples->shape[1] * samples->step[2]};
  vol_autofree float *row = vol_alloc(shape[0], sizeof *row, error);
  VolTile tile = vol_tile_make(row, sizeof *row, origin, (int64_t[]){shape[0], 1, 1, 1});
  float *means = samples->values + index * samples->shape[0];

  for (; row && tile.origin[3] < shape[3]; tile.origin[3]++) {
    if (!vol_volume_read(samples->volume, VOL_FLOAT32, &tile, error))
      return false;
    for (int64_t x = 0; x < samples->shape[0]; x++)
      means[x] += row[samples->first[0] + x * samples->step[0]] / (float)shape[3];
  }
  return row != NULL;
}

/* Half of Ridler and Calvard's threshold, which lies midway between the means on its two sides.
 * Half, so that tissue stays above it where the field is weak. */
static double find_background_limit(const Samples *samples) {
  double threshold = 0;

  for (int round = 0; round < 4; round++) {
    double sums[2] = {0};
    double counts[2] = {0};

    for (int64_t i = 0; i < samples->count; i++)
      if (isfinite(samples->values[i])) {
        sums[samples->values[i] > threshold] += fmaxf(samples->values[i], 0);
        counts[samples->values[i] > threshold]++;
      }
    threshold = (sums[0] / fmax(counts[0], 1) + sums[1] / fmax(counts[1], 1)) / 2;
  }
  return threshold / 2;
}

static bool take_logs(const Samples *samples, double above, GError **error) {
  bool any = false;

  for (float *value = samples->values; value < samples->values + samples->count; value++) {
    *value = *value > above && isfinite(*value) ? logf(*value) : NAN;
    any |= !isnan(*value);
  }
  return any || vol_fail(error, VOL_ERROR_FAILED,
                         _("No sampled voxel is above zero, so there is no field to find. If the "
                           "mask or the object is small, try --shrink 1"));
}

/* The longest side of the volume covers the spline, and the others lie about its middle. */
static void place_axes(const VolHeader *header, const Samples *samples, VolSplineAxis axes[3]) {
  double longest = 0;

  for (int axis = 0; axis < 3; axis++)
    longest =
      fmax(longest, (double)header->shape[axis] * vol_affine_spacing(&header->affine, axis));

  for (int axis = 0; axis < 3; axis++) {
    double voxel = vol_affine_spacing(&header->affine, axis) / longest;
    double from_middle = (double)samples->first[axis] - (double)(header->shape[axis] - 1) / 2;

    axes[axis] = (VolSplineAxis){samples->shape[axis], 0.5 + from_middle * voxel,
                                 (double)samples->step[axis] * voxel};
  }
}

static VolSpline *find_log_field(const VolCall *call, GError **error) {
  VolVolume *input = vol_call_get_input(call, NULL);
  VolVolume *mask = vol_call_get_input(call, "mask");
  g_autoptr(VolVolume) source = mask ? vol_view_masked(input, mask, error) : vol_ref(input);
  Samples samples = choose_samples(call);
  vol_autofree float *values = source ? vol_alloc(samples.count, sizeof *values, error) : NULL;
  VolN4 n4 = {
    .logs = values,
    .levels = (int)vol_call_get_int(call, "levels"),
    .iterations = (int)vol_call_get_int(call, "iterations"),
  };

  samples.volume = source;
  samples.values = values;
  vol_job_set_phase(call->job, 0, 3);
  if (!values ||
      !vol_job_parallel(call->job, samples.shape[1] * samples.shape[2], sample_row, &samples,
                        error) ||
      !take_logs(&samples, mask ? 0 : find_background_limit(&samples), error))
    return NULL;

  vol_job_set_phase(call->job, 1, 3);
  place_axes(vol_volume_get_header(input), &samples, n4.axes);
  return vol_n4_estimate(&n4, call->job, error);
}

static bool read_field(void *spline, const VolTile *into, GError **error) {
  for (int64_t z = 0; z < into->shape[2]; z++)
    for (int64_t y = 0; y < into->shape[1]; y++) {
      float *row = vol_tile_row(into, y, z);

      vol_spline_evaluate(spline, into->origin[0], into->origin[1] + y, into->origin[2] + z,
                          into->shape[0], row);
      for (int64_t x = 0; x < into->shape[0]; x++)
        row[x] = expf(row[x]);
    }
  return true;
}

/* Takes the spline. Voxels are worked out as they are read. */
static VolVolume *make_field(const VolHeader *input, VolSpline *spline) {
  VolHeader header = vol_header_retype(input, VOL_FLOAT32, VOL_CONTENT_INTENSITY);
  Samples all = {.step = {1, 1, 1}};
  VolSplineAxis axes[3];

  space_samples(&all, header.shape);
  place_axes(&header, &all, axes);
  vol_spline_set_axes(spline, axes);
  vol_header_set_frames(&header, VOL_AXIS_NONE, 1);
  return vol_volume_new_from_reader(&header, read_field, spline, vol_spline_free);
}

static bool divide(const void *state, const VolTile *in, VolTile *out, GError **error) {
  for (int64_t row = 0; row < vol_tile_count_rows(out); row++) {
    const float *values = vol_tile_nth_row(&in[0], row);
    const float *field = vol_tile_nth_row(&in[1], row);
    float *to = vol_tile_nth_row(out, row);

    for (int64_t x = 0; x < out->shape[0]; x++)
      to[x] = values[x] / field[x];
  }
  return true;
}

static bool run(VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  VolSpline *spline = find_log_field(call, error);

  if (!spline)
    return false;

  VolVolume *volumes[] = {vol_call_get_input(call, NULL), make_field(header, spline)};
  VolPlan plan = vol_plan_make(header);

  vol_call_set_output(call, "field", volumes[1]);
  vol_job_set_phase(call->job, 2, 3);
  return vol_call_set_output(call, NULL,
                             vol_engine_map(volumes, 2, &plan, divide, NULL, call->job, error));
}

const VolOp vol_op_correct_bias = {
  .name = "correct-bias",
  .summary = N_("Remove the smooth shading of an MR scan (N4)"),
  .description =
    N_("Finds the smooth field that makes the histogram sharpest when the scan is divided by it. "
       "The field has a geometric mean of 1 where it was estimated, and is applied everywhere, "
       "also outside a mask. All frames share one field, found from their mean. The result is "
       "float32."),
  .category = N_("Filter"),
  .example = "vol correct-bias t1.nii.gz --field field.nii.gz -o corrected.nii.gz",
  .citation = "Tustison et al. (2010). N4ITK: improved N3 bias correction. IEEE Transactions on "
              "Medical Imaging 29(6), 1310-1320.",
  .alias = "n4",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
