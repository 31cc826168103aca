/* FLIRT's matrices. They go from moving to fixed, but between coordinates that each volume has of
 * its own: voxel indices times the spacing, with the first axis reversed if the grid is
 * right-handed. So neither reading nor writing can do without the two volumes. */
#include "core/base.h"
#include "core/job.h"
#include "core/text.h"
#include "io/transform/affine.h"
#include "model/header.h"
#include "model/transform.h"

#include <vol/call.h>

static const VolParam params[] = {
  {.name = "fsl-moving",
   .type = VOL_PARAM_PATH,
   .help = N_("The volume that an FSL matrix moves: FLIRT's -in")},
  {.name = "fsl-fixed",
   .type = VOL_PARAM_PATH,
   .help = N_("The volume that an FSL matrix moves it to: FLIRT's -ref")},
  {0},
};

static VolVolume *load_header(const char *path, VolJob *job, GError **error) {
  bool was_header_only = vol_job_is_header_only(job);

  vol_job_set_header_only(job, true);
  VolVolume *volume = vol_load(path, VOL_KIND_VOLUME, NULL, job, error);
  vol_job_set_header_only(job, was_header_only);
  return volume;
}

/* The map from a volume's FSL coordinates to its world. */
static bool find_frame(const VolCall *call, const char *option, VolAffine *to_world,
                       GError **error) {
  if (!vol_call_has(call, option))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("An FSL matrix has a meaning only between two volumes: name them with "
                      "--fsl-moving and --fsl-fixed"));

  g_autoptr(VolVolume) volume =
    load_header(vol_call_get_text(call, option), vol_call_get_job(call), error);
  VolAffine to_index = {0};

  if (!volume)
    return false;

  const VolHeader *header = vol_volume_get_header(volume);

  for (int axis = 0; axis < 3; axis++)
    to_index.m[axis][axis] = 1 / vol_affine_spacing(&header->affine, axis);
  if (vol_header_is_oriented(header) && vol_affine_determinant(&header->affine) > 0) {
    to_index.m[0][0] *= -1;
    to_index.m[0][3] = (double)header->shape[0] - 1;
  }
  *to_world = vol_affine_multiply(&header->affine, &to_index);
  return true;
}

/* Between FSL's coordinates and the world, in either direction. */
static bool convert(const VolCall *call, bool to_world, VolAffine *matrix, GError **error) {
  VolAffine moving = {0};
  VolAffine fixed = {0};

  if (!find_frame(call, "fsl-moving", &moving, error) ||
      !find_frame(call, "fsl-fixed", &fixed, error))
    return false;

  VolAffine *backward = to_world ? &moving : &fixed;

  vol_affine_invert(backward, backward);
  *matrix = vol_affine_multiply(matrix, &moving);
  *matrix = vol_affine_multiply(&fixed, matrix);
  return true;
}

static void *read_fsl(const char *path, VolCall *call, GError **error) {
  VolAffine matrix;

  if (!vol_affine_text_load(path, &matrix, vol_call_get_job(call), error) ||
      !convert(call, true, &matrix, error))
    return NULL;
  return vol_transform_new_affine(&matrix, error);
}

static bool write_fsl(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolAffine matrix = *vol_transform_get_affine(data);
  g_autoptr(GString) text = g_string_new(NULL);

  if (!vol_transform_require_affine(data, error) || !convert(call, false, &matrix, error))
    return false;
  vol_affine_text_append(text, &matrix);
  g_string_append(text, "0 0 0 1\n");
  return vol_output_write(output, text->str, text->len, error);
}

/* Nothing but the name sets it apart from a matrix in world units. */
static VolMatch probe_fsl(const VolProbe *probe, const VolCall *call) {
  bool is_text = !probe->is_folder && strlen((const char *)probe->head) == probe->length;

  return is_text && vol_has_extension(probe->path, ".mat") ? VOL_MATCH_LIKELY : VOL_MATCH_NO;
}

const VolFormat vol_format_fsl_affine = {
  .name = "fsl-affine",
  .summary = N_("An affine transform as FSL's FLIRT has it"),
  .extensions = ".mat",
  .kinds = VOL_KIND_TRANSFORM,
  .params = params,
  .probe = probe_fsl,
  .read = read_fsl,
  .write = write_fsl,
};
