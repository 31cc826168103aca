/* erode, dilate, open, close and peaks. */
#include "segment/morphology.h"

#include "core/base.h"
#include "core/job.h"
#include "model/content.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"
#include "segment/distance.h"
#include "segment/labels.h"

typedef enum { AS_AUTO, AS_MASK, AS_LABELS, AS_INTENSITIES } Reading;

#define RADIUS_PARAM(text)                                                                         \
  {                                                                                                \
    .name = "radius", .type = VOL_PARAM_REAL, .flags = VOL_PARAM_REQUIRED,                         \
    .unit = VOL_WORLD_UNITS, .max = INFINITY, .slider_max = 20, .help = (text)                     \
  }

static const VolParam params[] = {
  RADIUS_PARAM(N_("The radius of the ball; for intensities, half the side of the box")),
  {.name = "content",
   .type = VOL_PARAM_CHOICE,
   .choices = "auto|mask|label|intensity",
   .fallback = "auto",
   .help =
     N_("What the values are. By default, a volume with one value besides zero is a mask, and "
        "labels are known by their header or by their flat regions")},
  {0},
};

VolVolume *vol_morph_mask(VolVolume *volume, VolMorph morph, double radius, VolJob *job,
                          GError **error) {
  bool dilates = morph == VOL_DILATE;

  return vol_distance_threshold(volume, dilates ? VOL_FOREGROUND : VOL_BACKGROUND, radius, dilates,
                                job, error);
}

static bool choose_reading(const VolCall *call, Reading *reading, GError **error) {
  VolVolume *input = vol_call_get_input(call, NULL);
  bool is_mask;

  *reading = vol_call_get_choice(call, "content");
  if (*reading == AS_AUTO && vol_volume_get_header(input)->content == VOL_CONTENT_LABEL)
    *reading = AS_LABELS;
  if (*reading != AS_AUTO)
    return true;

  if (!vol_volume_is_mask(input, &is_mask, vol_call_get_job(call), error))
    return false;
  *reading = is_mask ? AS_MASK : AS_INTENSITIES;

  if (!is_mask && vol_volume_looks_like_labels(input, vol_call_get_job(call))) {
    vol_job_warn(
      vol_call_get_job(call),
      _("The input is taken for labels. If it holds intensities, give --content intensity"));
    *reading = AS_LABELS;
  }
  return true;
}

static void warn_of_geometry(const VolCall *call) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  double radius = vol_call_get_real(call, "radius");
  bool reaches = radius == 0;

  for (int axis = 0; axis < 3; axis++)
    reaches |= radius * sqrt(1 + VOL_SQUARE_TOLERANCE) >= vol_affine_spacing(&header->affine, axis);
  if (!reaches)
    vol_job_warn(vol_call_get_job(call),
                 _("The radius reaches no other voxel: it is in world units, not in voxels"));
  vol_distance_check_grid(header, vol_call_get_job(call));
}

static bool restore_tile(const void *type, const VolTile *in, VolTile *out, GError **error) {
  double *labels = out->scratch;

  for (int64_t row = 0; row < vol_tile_count_rows(out); row++) {
    const double *closed = vol_tile_nth_row(&in[0], row);
    const double *original = vol_tile_nth_row(&in[1], row);

    for (int64_t x = 0; x < out->shape[0]; x++)
      labels[x] = original[x] > 0 ? original[x] : closed[x];
    VOL_DISPATCH(vol_row_from_doubles)
    (labels, *(const VolType *)type, vol_tile_nth_row(out, row), out->shape[0]);
  }
  return true;
}

/* Labels that touch erode each other, but closing takes nothing away. */
static VolVolume *restore_labels(VolVolume *closed, VolVolume *original, VolJob *job,
                                 GError **error) {
  VolPlan plan = {*vol_volume_get_header(closed), VOL_FLOAT64};

  plan.scratch_fixed = plan.output.shape[0] * sizeof(double);
  return vol_engine_map((VolVolume *[]){closed, original}, 2, &plan, restore_tile,
                        &plan.output.type, job, error);
}

static bool run_steps(VolCall *call, const VolMorph *steps, int count, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolVolume *input = vol_call_get_input(call, NULL);
  g_autoptr(VolVolume) result = vol_ref(input);
  Reading reading;

  if (!choose_reading(call, &reading, error))
    return false;
  warn_of_geometry(call);

  for (int i = 0; result && i < count; i++) {
    g_autoptr(VolVolume) before = result;
    __auto_type morph = reading == AS_MASK     ? vol_morph_mask
                        : reading == AS_LABELS ? vol_morph_labels
                                               : vol_morph_intensities;

    vol_job_set_phase(job, i, count);
    result = morph(before, steps[i], vol_call_get_real(call, "radius"), job, error);
  }

  if (result && reading == AS_LABELS && count == 2 && steps[0] == VOL_DILATE)
    return vol_call_set_output(call, NULL, restore_labels(result, input, job, error));
  return vol_call_set_output(call, NULL, g_steal_pointer(&result));
}

static bool run_erode(VolCall *call, GError **error) {
  return run_steps(call, (VolMorph[]){VOL_ERODE}, 1, error);
}

static bool run_dilate(VolCall *call, GError **error) {
  return run_steps(call, (VolMorph[]){VOL_DILATE}, 1, error);
}

static bool run_open(VolCall *call, GError **error) {
  return run_steps(call, (VolMorph[]){VOL_ERODE, VOL_DILATE}, 2, error);
}

static bool run_close(VolCall *call, GError **error) {
  return run_steps(call, (VolMorph[]){VOL_DILATE, VOL_ERODE}, 2, error);
}

const VolOp vol_op_erode = {
  .name = "erode",
  .summary = N_("Shrink a mask or labels by a radius"),
  .description =
    N_("A voxel stays if the whole ball around it is in the mask, or has its label. The "
       "edge of the volume does not erode. Intensities take the least value in a box."),
  .category = N_("Segment"),
  .example = "vol erode mask.nii.gz --radius 6 -o eroded.nii.gz",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .run = run_erode,
};

const VolOp vol_op_dilate = {
  .name = "dilate",
  .summary = N_("Grow a mask or labels by a radius"),
  .description = N_("Background within the radius joins the mask, or takes the nearest label. "
                    "Intensities take the greatest value in a box."),
  .category = N_("Segment"),
  .example = "vol dilate labels.nii.gz --radius 6 --content label -o dilated.nii.gz",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .run = run_dilate,
};

const VolOp vol_op_open = {
  .name = "open",
  .summary = N_("Remove specks and bridges: erode, then dilate"),
  .description = N_("What is left is all that a ball of the radius can reach from inside."),
  .category = N_("Segment"),
  .example = "vol open t2.nii.gz --radius 6 -o opened.nii.gz",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .run = run_open,
};

const VolOp vol_op_close = {
  .name = "close",
  .summary = N_("Fill gaps and dents: dilate, then erode"),
  .description = N_("Nothing is taken away. Gaps within a label are filled, but not those between "
                    "two labels."),
  .category = N_("Segment"),
  .example = "vol close labels.nii.gz --radius 6 --content label -o closed.nii.gz",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .run = run_close,
};

static const VolParam peak_params[] = {
  RADIUS_PARAM(N_("Half the side of the box in which a peak is the highest")),
  {.name = "threshold",
   .type = VOL_PARAM_REAL,
   .fallback = "0",
   .help = N_("Peaks must be higher than this")},
  {0},
};

static bool mark_peaks(const void *floor, const VolTile *in, VolTile *out, GError **error) {
  for (int64_t row = 0; row < vol_tile_count_rows(out); row++) {
    const double *values = vol_tile_nth_row(&in[0], row);
    const double *highest = vol_tile_nth_row(&in[1], row);
    uint8_t *peaks = vol_tile_nth_row(out, row);

    /* Scaled values were rounded to be stored as `highest`. */
    for (int64_t x = 0; x < out->shape[0]; x++)
      peaks[x] = values[x] > *(const double *)floor && (float)values[x] == (float)highest[x];
  }
  return true;
}

static bool run_peaks(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolVolume *input = vol_call_get_input(call, NULL);
  VolPlan plan = {vol_header_retype(vol_volume_get_header(input), VOL_UINT8, VOL_CONTENT_MASK),
                  VOL_FLOAT64};
  double above = vol_call_get_real(call, "threshold");

  warn_of_geometry(call);

  g_autoptr(VolVolume) highest =
    vol_morph_intensities(input, VOL_DILATE, vol_call_get_real(call, "radius"), job, error);

  return highest && vol_call_set_output(call, NULL,
                                        vol_engine_map((VolVolume *[]){input, highest}, 2, &plan,
                                                       mark_peaks, &above, job, error));
}

const VolOp vol_op_peaks = {
  .name = "peaks",
  .summary = N_("Mark the local maxima"),
  .description =
    N_("The result is a mask of the voxels that have no higher one near. The peaks of a "
       "distance map make markers for `watershed`."),
  .category = N_("Segment"),
  .example = "vol peaks t1.nii.gz --radius 9 --threshold 500 -o peaks.nii.gz",
  .flags = VOL_OP_MASK_CLEARS,
  .params = peak_params,
  .run = run_peaks,
};
