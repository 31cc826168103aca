#include "support/test.h"

#include "fmri/glm/permute.h"
#include "model/volume.h"

enum { SUBJECTS = 20, VOXELS = 32, STUDIES = 1000, SHUFFLES = 100 };

static double draw_normal(GRand *random) {
  return sqrt(-2 * log1p(-g_rand_double(random))) * cos(2 * M_PI * g_rand_double(random));
}

/* The voxels are correlated, and all follow `site`, which is in the design but never tested. */
static VolVolume *make_null_study(const double *site, GRand *random, VolJob *job) {
  VolHeader header = vol_header_make(VOL_FLOAT32, VOXELS, 1, 1);
  float *values;

  vol_header_set_frames(&header, VOL_AXIS_NONE, SUBJECTS);

  VolVolume *maps = vol_volume_new(&header, (void **)&values, job, NULL);

  for (int subject = 0; subject < SUBJECTS; subject++) {
    double shared = draw_normal(random) + 5 * site[subject];

    for (int voxel = 0; voxel < VOXELS; voxel++)
      *values++ = (float)(shared + draw_normal(random));
  }
  return maps;
}

static void assert_error_rate(const char *contrast) {
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(VolDesign) design = vol_design_new(SUBJECTS);
  double *site = vol_design_add(design, "site");
  double *dose = vol_design_add(design, "dose");
  double *age = vol_design_add(design, "age");
  int errors = 0;

  vol_design_add_constant(design);
  for (int subject = 0; subject < SUBJECTS; subject++) {
    site[subject] = draw_normal(random);
    dose[subject] = draw_normal(random) + site[subject];
    age[subject] = draw_normal(random);
  }

  g_autoptr(VolModel) model = vol_model_new(design, contrast, NULL);

  for (int study = 0; study < STUDIES; study++) {
    VolPermutation test = {SHUFFLES, study, VOL_TAIL_BOTH, 0.05};
    g_autoptr(VolVolume) maps = make_null_study(site, random, job);
    g_autoptr(VolVolume) corrected = vol_model_permute(model, maps, NULL, &test, job, NULL);
    const float *p = vol_volume_peek(corrected, VOL_FLOAT32);
    bool has_error = false;

    for (int voxel = 0; voxel < VOXELS; voxel++)
      has_error |= p[voxel] <= (float)test.alpha;
    errors += has_error;
  }

  /* Three standard deviations of the binomial. */
  ck_assert_double_eq_tol(errors, 0.05 * STUDIES, 3 * sqrt(0.05 * 0.95 * STUDIES));
}

TEST(the_family_wise_error_rate_holds_for_a_mean) {
  assert_error_rate("constant");
}
END_TEST

TEST(the_family_wise_error_rate_holds_for_a_covariate) {
  assert_error_rate("dose");
}
END_TEST

TEST(the_family_wise_error_rate_holds_for_an_f_test) {
  assert_error_rate("dose, age");
}
END_TEST
