#include "core/base.h"
#include "core/job.h"
#include "filter/blur.h"
#include "geometry/rearrange.h"
#include "model/volume.h"
#include "op/call.h"

enum { RENORMALIZE, REFLECT };
enum { WIDEST_REFLECTION = 512 };

static const VolParam params[] = {
  {.name = "fwhm",
   .type = VOL_PARAM_REALS,
   .unit = VOL_WORLD_UNITS,
   .max = INFINITY,
   .slider_max = 12,
   .max_length = 3,
   .help = N_("Full width at half maximum: one for all voxel axes, or three")},
  {.name = "sigma",
   .type = VOL_PARAM_REALS,
   .unit = VOL_WORLD_UNITS,
   .max = INFINITY,
   .slider_max = 5,
   .max_length = 3,
   .help = N_("Standard deviation, in place of the FWHM")},
  {.name = "boundary",
   .type = VOL_PARAM_CHOICE,
   .choices = "renormalize|reflect",
   .fallback = "renormalize",
   .help = N_("Leave out what lies past the volume, or mirror the volume there as nilearn does")},
  {0},
};

static bool get_sigma(const VolCall *call, double sigma[3], GError **error) {
  bool by_fwhm = vol_call_has(call, "fwhm");

  if (!vol_call_get_per_axis(call, by_fwhm ? "fwhm" : "sigma", sigma, error))
    return false;
  for (int axis = 0; by_fwhm && axis < 3; axis++)
    sigma[axis] /= sqrt(8 * M_LN2);
  return true;
}

static bool check(const VolCall *call, GError **error) {
  return vol_call_require_either(call, "fwhm", "sigma", error) &&
         get_sigma(call, (double[3]){0}, error);
}

static VolVolume *blur_reflected(VolVolume *input, const double sigma[3], VolJob *job,
                                 GError **error) {
  const VolHeader *header = vol_volume_get_header(input);
  VolArrangement grow = vol_arrangement_make(header);
  VolArrangement shrink = grow;

  grow.border = VOL_BORDER_MIRROR;
  for (int axis = 0; axis < 3; axis++) {
    double reach = ceil(4 * sigma[axis] / vol_affine_spacing(&header->affine, axis));

    if (reach > WIDEST_REFLECTION) {
      vol_fail(error, VOL_ERROR_FAILED, _("To reflect the edges, σ must be at most %d voxels"),
               WIDEST_REFLECTION / 4);
      return NULL;
    }
    shrink.axes[axis].start = (int64_t)reach;
    grow.axes[axis].start = -(int64_t)reach;
    grow.axes[axis].length += 2 * (int64_t)reach;
  }

  vol_job_set_phase(job, 0, 3);
  g_autoptr(VolVolume) grown = vol_rearrange(input, &grow, job, error);

  vol_job_set_phase(job, 1, 3);
  g_autoptr(VolVolume) blurred = grown ? vol_blur_volume(grown, sigma, job, error) : NULL;

  g_clear_pointer(&grown, vol_unref);
  vol_job_set_phase(job, 2, 3);
  g_autoptr(VolVolume) result = blurred ? vol_rearrange(blurred, &shrink, job, error) : NULL;
  VolHeader exact = vol_header_retype(header, VOL_FLOAT32, VOL_CONTENT_INTENSITY);

  return result ? vol_volume_with_header(result, &exact) : NULL;
}

static bool run(VolCall *call, GError **error) {
  VolVolume *input = vol_call_get_input(call, NULL);
  VolJob *job = vol_call_get_job(call);
  const VolHeader *header = vol_volume_get_header(input);
  double sigma[3];
  int length;

  vol_call_get_list(call, vol_call_has(call, "fwhm") ? "fwhm" : "sigma", &length);
  if (length == 1 && header->units[2] != header->units[0])
    vol_job_warn(
      job, _("The axes are in %s and %s, and one width serves both. Give three to set them apart"),
      vol_unit_get_name(header->units[0]), vol_unit_get_name(header->units[2]));
  if (header->content == VOL_CONTENT_LABEL)
    vol_job_warn(job, _("The input holds labels, and a mean of label numbers is no label"));
  if (!get_sigma(call, sigma, error))
    return false;
  return vol_call_set_output(call, NULL,
                             vol_call_get_choice(call, "boundary") == REFLECT
                               ? blur_reflected(input, sigma, job, error)
                               : vol_blur_volume(input, sigma, job, error));
}

const VolOp vol_op_smooth = {
  .name = "smooth",
  .summary = N_("Blur with a Gaussian"),
  .description =
    N_("The kernel reaches 4σ. Its weights are renormalised over the voxels that are "
       "inside the volume and not NaN, so edges do not darken and NaN does not spread. "
       "Each frame is smoothed on its own. The result is float32."),
  .category = N_("Filter"),
  .example = "vol smooth t1.nii.gz --fwhm 4 -o smooth.nii.gz",
  .alias = "gaussian",
  .flags = VOL_OP_MASK_KEEPS,
  .params = params,
  .check = check,
  .run = run,
};
