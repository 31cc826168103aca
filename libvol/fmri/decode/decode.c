#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "fmri/decode/svm.h"
#include "fmri/voxels.h"
#include "model/table.h"
#include "op/call.h"

static const VolParam params[] = {
  VOL_PATTERN_PARAMS,
  {.name = "permutations",
   .type = VOL_PARAM_INT,
   .fallback = "0",
   .max = 1e6,
   .slider_max = 5000,
   .help = N_("For a p value, decode this often with the labels shuffled within each run")},
  {.name = "seed",
   .type = VOL_PARAM_INT,
   .fallback = "1",
   .max = UINT32_MAX,
   .slider_max = 100,
   .help = N_("The seed of the shuffles")},
  {0},
};

static const VolPort inputs[] = {VOL_PATTERN_PORTS, {0}};

static const VolPort outputs[] = {
  {"output", VOL_KIND_RECORD, .help = N_("How many frames were classed rightly")},
  {"weights", .help = N_("The weights of a fit to all runs, with a frame for each pair of "
                         "classes; positive for the first of the pair")},
  {"confusion", VOL_KIND_TABLE,
   .help = N_("Counts, with a row for each true class and a column for each answer")},
  {"confusion-picture", VOL_KIND_IMAGE, .help = N_("The confusion matrix as a picture")},
  {0},
};

typedef struct {
  VolCall *call;
  const VolPatterns *patterns;
  VolGram *gram;
  int *predicted;
  int correct;
  int as_good; /* shuffles that did as well */
} Decoding;

/* Whether the sample carries on a stretch of frames of one class. */
static bool continues_block(const VolPatterns *patterns, int sample) {
  return sample > 0 && patterns->runs[sample] == patterns->runs[sample - 1] &&
         patterns->labels[sample] == patterns->labels[sample - 1] &&
         patterns->frames[sample] == patterns->frames[sample - 1] + 1;
}

/* Neighbouring frames are alike with or without an effect, so a block keeps one label: to shuffle
 * single frames would make the p value too small. */
static int *shuffle_labels(const VolPatterns *patterns, GRand *random) {
  int *labels = g_memdup2(patterns->labels, patterns->count * sizeof *labels);
  g_autofree int *starts = g_new(int, patterns->count); /* of the run's blocks so far */
  int blocks = 0;

  for (int sample = 0; sample < patterns->count; sample++) {
    if (continues_block(patterns, sample))
      continue;
    if (sample > 0 && patterns->runs[sample] != patterns->runs[sample - 1])
      blocks = 0;
    starts[blocks++] = sample;

    int other = starts[g_rand_int_range(random, 0, blocks)];

    labels[sample] = labels[other];
    labels[other] = patterns->labels[sample];
  }
  for (int sample = 1; sample < patterns->count; sample++)
    if (continues_block(patterns, sample))
      labels[sample] = labels[sample - 1];
  return labels;
}

static bool try_shuffle(int64_t index, int worker, void *data, GError **error) {
  Decoding *decoding = data;
  const guint32 seeds[] = {(guint32)vol_call_get_int(decoding->call, "seed"), (guint32)index};
  g_autoptr(GRand) random = g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds));
  g_autofree int *labels = shuffle_labels(decoding->patterns, random);
  int correct =
    vol_patterns_classify(decoding->patterns, labels, vol_gram_decide, decoding->gram, NULL, error);

  if (correct >= decoding->correct)
    g_atomic_int_inc(&decoding->as_good);
  return correct >= 0;
}

static VolRecord *summarise(const Decoding *decoding, int64_t shuffles) {
  const VolPatterns *patterns = decoding->patterns;
  g_autofree int64_t *per_run = g_new0(int64_t, patterns->run_count);
  VolRecord *report = vol_record_new();

  for (int sample = 0; sample < patterns->count; sample++)
    per_run[patterns->runs[sample]] += decoding->predicted[sample] == patterns->labels[sample];

  vol_record_set_int(report, "correct", decoding->correct);
  vol_record_set_int(report, "total", patterns->count);
  vol_record_set_real(report, "accuracy", (double)decoding->correct / patterns->count);
  vol_record_set_real(report, "chance", 1.0 / patterns->classes->len);
  if (shuffles > 0) {
    vol_record_set_real(report, "p", (decoding->as_good + 1.0) / (double)(shuffles + 1));
    vol_record_set_int(report, "permutations", shuffles);
  }
  vol_record_set_ints(report, "correct_per_run", per_run, patterns->run_count);
  vol_record_set(
    report, "classes",
    g_variant_new_strv((const char *const *)patterns->classes->pdata, patterns->classes->len));
  vol_record_set_int(report, "voxels", patterns->voxel_count);
  return report;
}

static bool set_confusion(const Decoding *decoding, GError **error) {
  const VolPatterns *patterns = decoding->patterns;
  VolTable *table = vol_table_new(patterns->classes->len);
  char **names = vol_table_add_texts(table, "true");

  for (int answer = 0; answer < (int)patterns->classes->len; answer++) {
    int64_t *counts = vol_table_add_ints(table, patterns->classes->pdata[answer]);

    names[answer] = g_strdup(patterns->classes->pdata[answer]);
    for (int sample = 0; sample < patterns->count; sample++)
      counts[patterns->labels[sample]] += decoding->predicted[sample] == answer;
  }

  vol_call_set_output(decoding->call, "confusion", table);
  return !vol_call_wants(decoding->call, "confusion-picture") ||
         vol_call_set_output(decoding->call, "confusion-picture",
                             vol_apply("plot-matrix", table,
                                       VOL_ARGS("numbers", "true", "title",
                                                _("True classes (rows) and answers (columns)")),
                                       vol_call_get_job(decoding->call), error));
}

static void weigh_pair(const Decoding *decoding, int one, int other, double *weights) {
  const VolPatterns *patterns = decoding->patterns;
  g_autofree int8_t *signs = vol_patterns_dup_signs(patterns, patterns->labels, one, other);
  g_autofree double *coefficients = g_new(double, patterns->count);

  vol_gram_train(decoding->gram, signs, -1, coefficients);
  for (int64_t voxel = 0; voxel < patterns->voxel_count; voxel++)
    for (int sample = 0; sample < patterns->count; sample++)
      if (coefficients[sample] != 0)
        weights[voxel] += coefficients[sample] * patterns->values[voxel * patterns->count + sample];
}

static VolVolume *map_weights(const Decoding *decoding, GError **error) {
  VolJob *job = vol_call_get_job(decoding->call);
  int64_t count = decoding->patterns->voxel_count;
  int classes = (int)decoding->patterns->classes->len;
  int pairs = classes * (classes - 1) / 2;
  vol_autofree double *weights = vol_alloc_spillable(count, pairs * sizeof(double), job, error);

  if (!weights)
    return NULL;
  for (int one = 0, pair = 0; one < classes; one++)
    for (int other = one + 1; other < classes; other++) {
      if (!vol_job_check(job, error))
        return NULL;
      weigh_pair(decoding, one, other, weights + count * pair++);
    }
  return vol_voxels_scatter(decoding->patterns->voxels, count,
                            vol_call_get_header(decoding->call, NULL), weights, pairs, job, error);
}

static VolGram *multiply_all(const VolPatterns *patterns, VolJob *job, GError **error) {
  g_autofree const float **rows = g_new(const float *, patterns->voxel_count);

  for (int64_t voxel = 0; voxel < patterns->voxel_count; voxel++)
    rows[voxel] = patterns->values + voxel * patterns->count;
  return vol_gram_new(&(VolFeatures){patterns, patterns->voxel_count, rows}, job, error);
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  int64_t shuffles = vol_call_get_int(call, "permutations");
  g_autoptr(VolPatterns) patterns = vol_call_find_patterns(call, error);
  g_autoptr(VolGram) gram = patterns ? multiply_all(patterns, job, error) : NULL;

  if (!gram)
    return false;

  g_autofree int *predicted = g_new(int, patterns->count);
  Decoding decoding = {call, patterns, gram, predicted};

  decoding.correct =
    vol_patterns_classify(patterns, patterns->labels, vol_gram_decide, gram, predicted, error);
  vol_job_set_phase(job, 0, 1);
  return decoding.correct >= 0 && set_confusion(&decoding, error) &&
         vol_job_parallel(job, shuffles, try_shuffle, &decoding, error) &&
         vol_call_set_output(call, NULL, summarise(&decoding, shuffles)) &&
         (!vol_call_wants(call, "weights") ||
          vol_call_set_output(call, "weights", map_weights(&decoding, error)));
}

const VolOp vol_op_decode = {
  .name = "decode",
  .summary = N_("Tell conditions apart by their patterns of activity, leaving one run out"),
  .description =
    N_("A frame takes the class of the event that it falls in, and the rest are dropped. Each run "
       "is detrended and standardised on its own, so nothing passes between runs. A linear SVM for "
       "each pair of classes learns from all runs but one, and votes on the frames of that one. "
       "Events and the TR come from the BIDS sidecars unless they are given."),
  .category = N_("fMRI"),
  .example = "vol decode run-1_bold.nii.gz run-2_bold.nii.gz --classes face,house "
             "--permutations 20 --confusion confusion.tsv --weights weights.nii.gz",
  .citation = "Haxby et al. 2001, Science 293:2425; Chang and Lin 2011, ACM TIST 2:27",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
