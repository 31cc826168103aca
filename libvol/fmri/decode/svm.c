/* libsvm, on a precomputed kernel. It is loaded on first use, because it brings in the C++ library,
 * which would slow the start of every command. */
#include "fmri/decode/svm.h"

#include "core/base.h"
#include "core/memory.h"

#include <dlfcn.h>
#include <libsvm/svm.h>

enum { BAND = 16, CACHE_MB = 32 };

static struct {
  __typeof__(&svm_train) train;
  __typeof__(&svm_free_and_destroy_model) destroy;
} libsvm;

struct VolGram {
  const VolPatterns *patterns;
  VolJob *job;
  struct svm_node *nodes; /* a row for each sample: its number from 1, then its products */
};

static void say_nothing(const char *text) {
}

static void *open_library(void *unused) {
  void *library = dlopen("libsvm.so.3", RTLD_LAZY);

  if (library) {
    __typeof__(&svm_set_print_string_function) redirect =
      dlsym(library, "svm_set_print_string_function");

    redirect(say_nothing);
    libsvm.train = dlsym(library, "svm_train");
    libsvm.destroy = dlsym(library, "svm_free_and_destroy_model");
  }
  return library;
}

static struct svm_node *get_row(const VolGram *gram, int sample) {
  return gram->nodes + (size_t)sample * (gram->patterns->count + 1);
}

typedef struct {
  const VolFeatures *features;
  VolGram *gram;
} Filling;

static bool fill_band(int64_t band, int worker, void *data, GError **error) {
  const Filling *filling = data;
  int first = (int)band * BAND;
  int end = MIN(first + BAND, filling->gram->patterns->count);
  g_autoptr(VolMatrix) products = vol_matrix_new(end - first, end);

  VOL_DISPATCH(vol_multiply_samples)(filling->features, first, end - first, products);
  for (int i = first; i < end; i++) {
    get_row(filling->gram, i)->value = i + 1;
    for (int j = 0; j <= i; j++)
      get_row(filling->gram, i)[1 + j].value = get_row(filling->gram, j)[1 + i].value =
        VOL_AT(products, i - first, j);
  }
  return true;
}

VolGram *vol_gram_new(const VolFeatures *features, VolJob *job, GError **error) {
  static GOnce opening = G_ONCE_INIT;
  int count = features->patterns->count;

  if (!g_once(&opening, open_library, NULL)) {
    vol_fail(error, VOL_ERROR_FAILED, _("Cannot load libsvm.so.3. Install the package libsvm3"));
    return NULL;
  }

  g_autoptr(VolGram) gram = g_new(VolGram, 1);

  *gram = (VolGram){features->patterns, job,
                    vol_alloc_spillable(count, (count + 1) * sizeof *gram->nodes, job, error)};
  if (!gram->nodes || !vol_job_parallel(job, vol_ceil_div(count, BAND), fill_band,
                                        &(Filling){features, gram}, error))
    return NULL;
  return g_steal_pointer(&gram);
}

void vol_gram_free(VolGram *gram) {
  vol_free(gram->nodes);
  g_free(gram);
}

double vol_gram_train(const VolGram *gram, const int8_t *signs, int left_out,
                      double *coefficients) {
  const VolPatterns *patterns = gram->patterns;
  g_autofree double *targets = g_new(double, patterns->count);
  g_autofree struct svm_node **rows = g_new(struct svm_node *, patterns->count);
  struct svm_problem problem = {0, targets, rows};
  struct svm_parameter settings = {.svm_type = C_SVC,
                                   .kernel_type = PRECOMPUTED,
                                   .cache_size = CACHE_MB,
                                   .eps = 1e-3,
                                   .C = patterns->cost,
                                   .shrinking = true};

  for (int sample = 0; sample < patterns->count; sample++) {
    coefficients[sample] = 0;
    if (signs[sample] != 0 && patterns->runs[sample] != left_out) {
      targets[problem.l] = signs[sample];
      rows[problem.l++] = get_row(gram, sample);
    }
  }

  /* Its decision values are positive for its first label. */
  struct svm_model *model = libsvm.train(&problem, &settings);
  double bias = -model->rho[0] * model->label[0];

  for (int i = 0; i < model->l; i++)
    coefficients[(int)model->SV[i]->value - 1] = model->sv_coef[0][i] * model->label[0];
  libsvm.destroy(&model);
  return bias;
}

typedef struct {
  const VolGram *gram;
  const int8_t *signs;
  double *decisions;
} Folds;

static bool decide_run(int64_t run, int worker, void *data, GError **error) {
  const Folds *folds = data;
  const VolPatterns *patterns = folds->gram->patterns;
  g_autofree double *coefficients = g_new(double, patterns->count);
  double bias = vol_gram_train(folds->gram, folds->signs, (int)run, coefficients);

  for (int sample = 0; sample < patterns->count; sample++)
    if (patterns->runs[sample] == run) {
      const struct svm_node *products = get_row(folds->gram, sample) + 1;
      double sum = bias;

      for (int other = 0; other < patterns->count; other++)
        sum += coefficients[other] * products[other].value;
      folds->decisions[sample] = sum;
    }
  return true;
}

bool vol_gram_decide(void *gram, const int8_t *signs, double *decisions, GError **error) {
  Folds folds = {gram, signs, decisions};

  return vol_job_parallel(folds.gram->job, folds.gram->patterns->run_count, decide_run, &folds,
                          error);
}
