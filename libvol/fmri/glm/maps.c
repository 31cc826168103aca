#include "fmri/glm/maps.h"

#include "core/base.h"
#include "fmri/series.h"
#include "fmri/tails.h"
#include "model/views.h"
#include "op/call.h"

/* The frames of the maps; the effects and then their variances follow. */
enum { Z, STATISTIC, EFFECTS };

typedef struct {
  const VolEvidence *evidence;
  int *has_values;
} Test;

/* eᵀ V⁻¹ e / rows. */
static double find_f(const VolBatch *batch, int lane, int rows) {
  g_autoptr(VolMatrix) effects = vol_matrix_new(rows, 1);
  g_autoptr(VolMatrix) covariance = vol_matrix_new(rows, rows);
  double sum = 0;

  for (int row = 0; row < rows; row++) {
    effects->values[row] = batch->series[row][lane];
    for (int column = 0; column <= row; column++)
      VOL_AT(covariance, row, column) =
        batch->series[vol_covariance_frame(rows, row, column)][lane];
  }

  g_autoptr(VolMatrix) lower = vol_matrix_cholesky(covariance);
  g_autoptr(VolMatrix) white = lower ? vol_matrix_solve_lower(lower, effects) : NULL;

  for (int row = 0; white && row < rows; row++)
    sum += white->values[row] * white->values[row];
  return white ? sum / rows : NAN;
}

static void test_batch(const void *state, const VolBatch *batch) {
  const Test *test = state;
  const VolEvidence *evidence = test->evidence;
  int rows = evidence->rows;
  float runs = (float)evidence->runs;

  for (int lane = 0; lane < batch->count; lane++) {
    double variance = batch->series[rows][lane];
    double statistic = 0;
    double z = 0;

    if (variance != 0) {
      statistic = rows == 1 ? batch->series[0][lane] / sqrt(variance) : find_f(batch, lane, rows);
      z =
        rows == 1 ? vol_t_to_z(statistic, evidence->df) : vol_f_to_z(statistic, rows, evidence->df);
    }
    if (variance > 0 && !g_atomic_int_get(test->has_values))
      g_atomic_int_set(test->has_values, true);
    batch->results[Z][lane] = (float)z;
    batch->results[STATISTIC][lane] = (float)statistic;
    for (int row = 0; row < rows; row++) {
      batch->results[EFFECTS + row][lane] = batch->series[row][lane] / runs;
      batch->results[EFFECTS + rows + row][lane] =
        batch->series[vol_covariance_frame(rows, row, row)][lane] / (runs * runs);
    }
  }
}

static bool set_design(VolCall *call, VolTable *design, GError **error) {
  vol_call_set_output(call, "save-design", design);
  return !vol_call_wants(call, "design-picture") ||
         vol_call_set_output(call, "design-picture",
                             vol_apply("plot-design", design, NULL, vol_call_get_job(call), error));
}

void vol_warn_of_no_fit(VolJob *job) {
  vol_job_warn(job, _("The maps are empty: every voxel is constant, or is NaN in some frame. Check "
                      "the mask, and leave out frames that have no data"));
}

VolRecord *vol_call_set_maps(VolCall *call, const VolEvidence *evidence, VolTable *design,
                             GError **error) {
  int rows = evidence->rows;
  Test test = {evidence, &(int){false}};
  VolSeriesWork work = {test_batch, &test, EFFECTS + 2 * rows};
  g_autoptr(VolVolume) maps =
    set_design(call, design, error)
      ? vol_series_map(evidence->sums, NULL, &work, vol_call_get_job(call), error)
      : NULL;

  if (!maps)
    return NULL;
  if (!*test.has_values)
    vol_warn_of_no_fit(vol_call_get_job(call));

  VolRecord *report = vol_record_new();

  vol_call_set_output(call, NULL, vol_view_frames(maps, Z, 1));
  vol_call_set_output(call, "statistic", vol_view_frames(maps, STATISTIC, 1));
  vol_call_set_output(call, "effect", vol_view_frames(maps, EFFECTS, rows));
  vol_call_set_output(call, "variance", vol_view_frames(maps, EFFECTS + rows, rows));
  vol_call_set_output(call, "report", report);

  vol_record_set_text(report, "test", rows == 1 ? "t" : "F");
  vol_record_set_int(report, "contrast_rows", rows);
  vol_record_set_int(report, "df", evidence->df);
  return report;
}
