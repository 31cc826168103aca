/* Thresholds a z map at an error rate. */
#include "core/base.h"
#include "fmri/choices.h"
#include "fmri/series.h"
#include "fmri/tails.h"

#include <stdlib.h>
#include <vol/call.h>
#include <vol/table.h>

enum { UNCORRECTED, BONFERRONI, FDR };

static const VolParam params[] = {
  VOL_CORRECTION_PARAM,
  VOL_ALPHA_PARAM,
  VOL_TAIL_PARAM,
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("A z map")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("The voxels that were tested; by default, those that are not zero")},
  {0},
};

static const VolPort outputs[] = {
  {"output", .help = N_("The map, with zero where it is not significant")},
  {"report", VOL_KIND_RECORD, .help = N_("The threshold, and the voxels that pass it")},
  {0},
};

typedef struct {
  VolTail tail;
  double threshold; /* inclusive */
} Cut;

static int compare_falling(const void *a, const void *b) {
  return (*(const float *)a < *(const float *)b) - (*(const float *)a > *(const float *)b);
}

/* Benjamini and Hochberg: the weakest value whose p is within its rank's share of the rate. */
static double find_fdr(const float *values, int64_t count, VolTail tail, double log_rate) {
  g_autofree float *strong = g_new(float, count);
  double least = vol_log_tail_to_z(log_rate);
  int64_t ranks = 0;

  for (int64_t i = 0; i < count; i++)
    if (vol_tail_fold(tail, values[i]) >= least)
      strong[ranks++] = (float)vol_tail_fold(tail, values[i]);
  qsort(strong, ranks, sizeof *strong, compare_falling);

  for (; ranks > 0; ranks--)
    if (vol_normal_log_tail(strong[ranks - 1]) <= log_rate + log((double)ranks / (double)count))
      return strong[ranks - 1];
  return INFINITY;
}

static Cut find_cut(const VolCall *call, const float *values, int64_t count) {
  VolTail tail = vol_call_get_choice(call, "tail");
  double log_rate = log(vol_call_get_real(call, "alpha") / (tail == VOL_TAIL_BOTH ? 2 : 1));

  switch (vol_call_get_choice(call, "correction")) {
  case UNCORRECTED:
    return (Cut){tail, vol_log_tail_to_z(log_rate)};
  case BONFERRONI:
    return (Cut){tail, vol_log_tail_to_z(log_rate - log((double)count))};
  default:
    return (Cut){tail, find_fdr(values, count, tail, log_rate)};
  }
}

static float apply_cut(const Cut *cut, float value) {
  return vol_tail_fold(cut->tail, value) >= cut->threshold ? value : 0;
}

static void cut_batch(const void *cut, const VolBatch *batch) {
  for (int lane = 0; lane < VOL_BATCH; lane++)
    batch->results[0][lane] = apply_cut(cut, batch->series[0][lane]);
}

static VolRecord *make_report(const Cut *cut, const float *values, int64_t count) {
  VolRecord *report = vol_record_new();
  int64_t positive = 0;
  int64_t negative = 0;

  for (int64_t i = 0; i < count; i++) {
    positive += apply_cut(cut, values[i]) > 0;
    negative += apply_cut(cut, values[i]) < 0;
  }
  vol_record_set_real(report, "threshold", cut->threshold);
  vol_record_set_int(report, "tests", count);
  vol_record_set_int(report, "positive", positive);
  vol_record_set_int(report, "negative", negative);
  return report;
}

static bool run(VolCall *call, GError **error) {
  VolVolume *map = vol_call_get_input(call, NULL);
  VolVolume *mask = vol_call_get_input(call, "mask");
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolSeries) tested =
    vol_require_one_frame(map, error) ? vol_series_gather(map, mask, job, error) : NULL;
  int64_t count = 0;

  if (!tested)
    return false;
  for (int64_t i = 0; i < tested->count; i++)
    if (!isnan(tested->values[i]) && (mask || tested->values[i] != 0))
      tested->values[count++] = tested->values[i];
  if (count == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("The map has no values to test"));

  Cut cut = find_cut(call, tested->values, count);

  vol_call_set_output(call, "report", make_report(&cut, tested->values, count));
  return vol_call_set_output(
    call, NULL, vol_series_map(map, mask, &(VolSeriesWork){cut_batch, &cut, 1}, job, error));
}

const VolOp vol_op_significance = {
  .name = "significance",
  .summary = N_("Keep the significant voxels of a z map"),
  .description = N_("The false discovery rate is Benjamini and Hochberg's. For the z of an F test, "
                    "give --tail positive. For a test by permutation, see group-glm."),
  .category = N_("fMRI"),
  .example = "vol normalize t1.nii.gz --method zscore then significance --correction none -o s.nii",
  .citation = "Genovese et al. 2002, NeuroImage 15:870",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
