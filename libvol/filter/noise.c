/* A voxel's difference from the mean of its neighbours is mostly noise, and the median of those
 * differences ignores the edges. Gasser, Sroka and Jennen-Steinmetz (1986), Residual variance and
 * residual pattern in nonlinear regression. */
#include "filter/noise.h"

#include "core/job.h"
#include "core/memory.h"
#include "model/volume.h"
#include "op/call.h"

#include <vol/table.h>

/* The sample is a lattice of patches, so that a huge volume takes no longer than a small one. */
enum { LATTICE = 8, PATCH = 12, PATCH_VOXELS = PATCH * PATCH * PATCH };

#define MEDIAN_OF_HALF_NORMAL 0.6744897502

const VolPort vol_noise_outputs[] = {
  {.name = "output"},
  {.name = "report", .kinds = VOL_KIND_RECORD, .help = N_("The noise that was assumed")},
  {0},
};

typedef struct {
  float value;
  float residual; /* 0 with a value of 0, where there is no sample */
} Sample;

typedef struct {
  const VolVolume *volume;
  int64_t patches[3];
  bool uses[3]; /* the axes whose neighbours are close enough to be alike */
  Sample *samples;
} Survey;

static Sample take_sample(const Survey *survey, const VolTile *patch, const int64_t at[3]) {
  const char *voxel = vol_tile_at(patch, at[0], at[1], at[2], 0);
  float value = *(const float *)voxel;
  double sum = 0;
  int count = 0;

  for (int axis = 0; axis < 3; axis++) {
    if (!survey->uses[axis])
      continue;
    if (at[axis] == 0 || at[axis] == patch->shape[axis] - 1)
      return (Sample){0};
    sum += *(const float *)(voxel - patch->stride[axis]);
    sum += *(const float *)(voxel + patch->stride[axis]);
    count += 2;
  }

  float residual = (float)(fabs(value - sum / count) * sqrt(count / (count + 1.0)));

  return isfinite(residual) ? (Sample){value, residual} : (Sample){0};
}

static bool survey_patch(int64_t index, int worker, void *data, GError **error) {
  const Survey *survey = data;
  const int64_t *shape = vol_volume_get_header(survey->volume)->shape;
  int64_t origin[4] = {[3] = index % shape[3]};
  int64_t size[4] = {[3] = 1};
  int64_t rest = index;
  float voxels[PATCH_VOXELS];

  for (int axis = 0; axis < 3; axis++) {
    int64_t patches = survey->patches[axis];

    size[axis] = MIN(PATCH, shape[axis]);
    origin[axis] = (shape[axis] - size[axis]) * (2 * (rest % patches) + 1) / (2 * patches);
    rest /= patches;
  }

  VolTile patch = vol_tile_make(voxels, sizeof *voxels, origin, size);

  if (!vol_volume_read(survey->volume, VOL_FLOAT32, &patch, error))
    return false;
  for (int64_t i = 0; i < vol_tile_count_voxels(&patch); i++)
    survey->samples[index * PATCH_VOXELS + i] = take_sample(
      survey, &patch, (int64_t[]){i % size[0], i / size[0] % size[1], i / size[0] / size[1]});
  return true;
}

static int compare_residuals(const void *a, const void *b) {
  float first = ((const Sample *)a)->residual;
  float second = ((const Sample *)b)->residual;

  return (first > second) - (first < second);
}

/* From sorted residuals. Those over three deviations are edges, and are dropped from the top. */
static double find_deviation(const Sample *samples, int64_t count) {
  while (samples[count - 1].residual > 3 * (samples[count / 2].residual / MEDIAN_OF_HALF_NORMAL))
    count--;
  return samples[count / 2].residual / MEDIAN_OF_HALF_NORMAL;
}

/* Only the brighter voxels count: air is often zeroed, and in MR its noise is weaker. */
static double summarise(Sample *samples, int64_t count) {
  double sum = 0;
  int64_t taken = 0;
  int64_t bright = 0;

  for (int64_t i = 0; i < count; i++)
    if (samples[i].value != 0 || samples[i].residual != 0) {
      sum += samples[i].value;
      samples[taken++] = samples[i];
    }
  for (int64_t i = 0; i < taken; i++)
    if (samples[i].value >= sum / (double)taken)
      samples[bright++] = samples[i];

  qsort(samples, bright, sizeof *samples, compare_residuals);
  return bright > 0 ? find_deviation(samples, bright) : 0;
}

static bool estimate(const VolVolume *volume, double *noise, VolJob *job, GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  Survey survey = {volume};
  double finest = INFINITY;
  int64_t count = 1;

  for (int axis = 0; axis < 3; axis++)
    if (header->shape[axis] > 2)
      finest = fmin(finest, vol_affine_spacing(&header->affine, axis));
  for (int axis = 0; axis < 3; axis++) {
    survey.uses[axis] =
      header->shape[axis] > 2 && vol_affine_spacing(&header->affine, axis) < 1.5 * finest;
    survey.patches[axis] = MIN(vol_ceil_div(header->shape[axis], PATCH), LATTICE);
    count *= survey.patches[axis];
  }

  vol_autofree Sample *samples = vol_alloc(count * PATCH_VOXELS, sizeof *samples, error);

  survey.samples = samples;
  if (!samples || !vol_job_parallel(job, count, survey_patch, &survey, error))
    return false;
  *noise = summarise(samples, count * PATCH_VOXELS);
  return true;
}

bool vol_noise_find(VolCall *call, double *noise, GError **error) {
  VolSpan outer = vol_job_enter(call->job);
  bool ok = true;

  /* Too brief to take any of the progress. */
  vol_job_set_phase(call->job, 0, INT_MAX);
  if (vol_call_has(call, "noise-sd"))
    *noise = vol_call_get_real(call, "noise-sd");
  else
    ok = estimate(vol_call_get_input(call, NULL), noise, call->job, error);
  vol_job_leave(call->job, outer);
  if (!ok)
    return false;

  if (vol_call_get_header(call, NULL)->content == VOL_CONTENT_LABEL)
    vol_job_warn(call->job, _("The input holds labels, and a mean of label numbers is no label"));
  if (*noise == 0)
    vol_job_warn(call->job,
                 _("No noise was found, so nothing is smoothed. Give --noise-sd to set it"));

  VolRecord *report = vol_record_new();

  vol_record_set_real(report, "noise_sd", *noise);
  return vol_call_set_output(call, "report", report);
}
