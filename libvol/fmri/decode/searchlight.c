#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "fmri/decode/svm.h"
#include "fmri/voxels.h"
#include "model/table.h"
#include "model/volume.h"
#include "op/call.h"

/* Past this many voxels, or half as many as there are samples to a pair, libsvm is quicker. */
enum { MOST_PRIMAL = 200 };

static const VolParam params[] = {
  {.name = "radius",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .fallback = "6",
   .unit = VOL_WORLD_UNITS,
   .slider_max = 15,
   .help = N_("Use the mask's voxels whose centres are this near")},
  VOL_PATTERN_PARAMS,
  {0},
};

static const VolPort inputs[] = {VOL_PATTERN_PORTS, {0}};

static const VolPort outputs[] = {
  {"output", .help = N_("The accuracy about each voxel, from 0 to 1; zero outside the mask")},
  {"report", VOL_KIND_RECORD, .help = N_("The best and the mean accuracy, and that of chance")},
  {0},
};

typedef struct {
  int64_t along[3];
} Offset;

typedef struct {
  const VolPatterns *patterns;
  const int64_t *shape;
  GArray *offsets;
  VolJob *job;
  double *accuracies;
} Search;

typedef struct {
  VolFeatures features;
  VolJob *job;
  VolGram *gram; /* made if it is needed */
} Sphere;

static GArray *list_offsets(const VolHeader *header, double radius) {
  GArray *offsets = g_array_new(false, false, sizeof(Offset));
  VolAffine turn = header->affine;
  VolAffine inverse;
  int64_t reach[3];

  /* Spacings are kept as float32, so a voxel at just the radius may seem a little past it. */
  radius *= 1 + 1e-6;
  vol_affine_invert(&turn, &inverse);
  for (int axis = 0; axis < 3; axis++) {
    const double *row = inverse.m[axis];

    reach[axis] =
      (int64_t)fmin(radius * hypot(hypot(row[0], row[1]), row[2]), (double)header->shape[axis] - 1);
    turn.m[axis][3] = 0;
  }

  for (int64_t z = -reach[2]; z <= reach[2]; z++)
    for (int64_t y = -reach[1]; y <= reach[1]; y++)
      for (int64_t x = -reach[0]; x <= reach[0]; x++) {
        double step[3] = {(double)x, (double)y, (double)z};
        Offset offset = {{x, y, z}};

        vol_affine_apply(&turn, step, step);
        if (hypot(hypot(step[0], step[1]), step[2]) <= radius)
          g_array_append_val(offsets, offset);
      }
  return offsets;
}

static bool decide_sphere(void *state, const int8_t *signs, double *decisions, GError **error) {
  Sphere *sphere = state;
  const VolPatterns *patterns = sphere->features.patterns;
  int most = MIN(MOST_PRIMAL, patterns->count / (int)patterns->classes->len);

  if (sphere->features.count <= most &&
      VOL_DISPATCH(vol_decide_primal)(&sphere->features, signs, decisions))
    return true;
  if (!sphere->gram)
    sphere->gram = vol_gram_new(&sphere->features, sphere->job, error);
  return sphere->gram && vol_gram_decide(sphere->gram, signs, decisions, error);
}

static bool search_voxel(int64_t centre, int worker, void *data, GError **error) {
  const Search *search = data;
  const VolPatterns *patterns = search->patterns;
  g_autofree const float **rows = g_new(const float *, search->offsets->len);
  Sphere sphere = {{patterns, 0, rows}, search->job};

  for (guint i = 0; i < search->offsets->len; i++) {
    int64_t voxel = vol_voxels_find_near(patterns->voxels, patterns->voxel_count, search->shape,
                                         centre, g_array_index(search->offsets, Offset, i).along);

    if (voxel >= 0)
      rows[sphere.features.count++] = patterns->values + voxel * patterns->count;
  }

  int correct =
    vol_patterns_classify(patterns, patterns->labels, decide_sphere, &sphere, NULL, error);

  g_clear_pointer(&sphere.gram, vol_gram_free);
  search->accuracies[centre] = (double)correct / patterns->count;
  return correct >= 0;
}

static VolRecord *summarise(const Search *search, const VolHeader *header) {
  const VolPatterns *patterns = search->patterns;
  VolRecord *report = vol_record_new();
  int64_t best = 0;
  double sum = 0;

  for (int64_t voxel = 0; voxel < patterns->voxel_count; voxel++) {
    sum += search->accuracies[voxel];
    best = search->accuracies[voxel] > search->accuracies[best] ? voxel : best;
  }

  int64_t row = patterns->voxels[best] / header->shape[0];
  int64_t index[3] = {patterns->voxels[best] % header->shape[0], row % header->shape[1],
                      row / header->shape[1]};
  double world[3] = {(double)index[0], (double)index[1], (double)index[2]};

  vol_affine_apply(&header->affine, world, world);
  vol_record_set_real(report, "best_accuracy", search->accuracies[best]);
  vol_record_set_ints(report, "best_index", index, 3);
  vol_record_set_reals(report, "best_world", world, 3);
  vol_record_set_real(report, "mean_accuracy", sum / (double)patterns->voxel_count);
  vol_record_set_real(report, "chance", 1.0 / patterns->classes->len);
  vol_record_set_int(report, "total", patterns->count);
  vol_record_set_int(report, "sphere_voxels", search->offsets->len);
  return report;
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const VolHeader *header = vol_call_get_header(call, NULL);
  g_autoptr(VolPatterns) patterns = vol_call_find_patterns(call, error);

  if (!patterns)
    return false;

  int64_t count = patterns->voxel_count;
  g_autoptr(GArray) offsets = list_offsets(header, vol_call_get_real(call, "radius"));
  vol_autofree double *accuracies = vol_alloc_spillable(count, sizeof(double), job, error);
  Search search = {patterns, header->shape, offsets, job, accuracies};

  if (offsets->len == 1)
    vol_job_warn(job, _("Each sphere holds only its own voxel. Give a larger --radius"));
  vol_job_set_phase(job, 0, 1);
  return accuracies && vol_job_parallel(job, count, search_voxel, &search, error) &&
         vol_call_set_output(call, "report", summarise(&search, header)) &&
         vol_call_set_output(
           call, NULL,
           vol_voxels_scatter(patterns->voxels, count, header, accuracies, 1, job, error));
}

const VolOp vol_op_searchlight = {
  .name = "searchlight",
  .summary = N_("Map where conditions can be told apart, by decoding in a sphere about each voxel"),
  .description = N_("Each voxel gets the accuracy that `decode` would give with the sphere about "
                    "it as the mask: a linear SVM, leaving one run out."),
  .category = N_("fMRI"),
  .example = "vol searchlight run-1_bold.nii.gz run-2_bold.nii.gz --classes face,house --radius 4 "
             "-o accuracy.nii.gz",
  .citation = "Kriegeskorte, Goebel and Bandettini 2006, PNAS 103:3863",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
