#include "fmri/preprocess/cleaner.h"

#include "core/base.h"
#include "fmri/preprocess/gaps.h"
#include "fmri/project.h"

/* What is left of a series that the nuisance explains whole, as a share of its variance. */
#define ROUNDING 1e-20

/* Both have orthonormal rows, and the nuisance lies within the band. */
struct VolCleaner {
  VolMatrix *band; /* NULL if every frequency passes */
  VolMatrix *nuisance;
  VolScale scale;
  int df;
};

static void add_polynomials(VolDesign *design, int degree) {
  for (int order = 1; order <= degree; order++) {
    double *column = vol_design_add(design, "trend");

    for (int row = 0; row < design->rows; row++)
      column[row] = cos(order * acos((2.0 * row + 1) / design->rows - 1));
  }
}

static VolMatrix *list_nuisance(int frames, const VolCleaning *cleaning, GError **error) {
  g_autoptr(VolDesign) design = vol_design_new(frames);

  vol_design_add_constant(design);
  add_polynomials(design, cleaning->detrend);
  if (!vol_design_add_cosines(design, cleaning->tr, cleaning->high_pass, "high-pass", error))
    return NULL;
  for (guint i = 0; cleaning->confounds && i < cleaning->confounds->columns->len; i++)
    memcpy(vol_design_add(design, "confound"), cleaning->confounds->columns->pdata[i],
           frames * sizeof(double));
  return vol_design_dup_matrix(design);
}

static VolMatrix *list_band(int frames, const VolCleaning *cleaning, GError **error) {
  g_autoptr(VolDesign) design = vol_design_new(frames);
  double *constant = vol_design_add(design, "constant");

  for (int row = 0; row < frames; row++)
    constant[row] = sqrt(1.0 / frames);
  if (!vol_design_add_cosines(design, cleaning->tr, cleaning->low_pass, "low-pass", error))
    return NULL;
  if (cleaning->high_pass == 0 || cleaning->low_pass < cleaning->high_pass)
    return vol_design_dup_matrix(design);

  vol_fail(error, VOL_ERROR_USAGE,
           _("Nothing would pass: both are periods, so --low-pass must be shorter than "
             "--high-pass"));
  return NULL;
}

VolCleaner *vol_cleaner_new(int frames, const VolCleaning *cleaning, GError **error) {
  bool has_band = cleaning->low_pass > 0;
  g_autoptr(VolMatrix) nuisance =
    vol_require_frames(frames, error) ? list_nuisance(frames, cleaning, error) : NULL;
  g_autoptr(VolMatrix) band = nuisance && has_band ? list_band(frames, cleaning, error) : NULL;

  if (!nuisance || (has_band && !band))
    return NULL;

  g_autoptr(VolCleaner) cleaner = g_new0(VolCleaner, 1);
  g_autoptr(VolMatrix) in_band = band ? vol_matrix_cross(band, nuisance) : NULL;
  g_autoptr(VolMatrix) filtered = band ? vol_matrix_multiply(band, in_band) : NULL;
  g_autoptr(VolMatrix) upper = NULL;
  g_autoptr(VolMatrix) basis = vol_matrix_qr(filtered ?: nuisance, &upper);

  cleaner->band = band ? vol_matrix_transpose(band) : NULL;
  cleaner->nuisance = vol_matrix_transpose(basis);
  cleaner->scale = cleaning->scale;
  cleaner->df = band ? band->columns : frames;
  for (int column = 0; column < basis->columns; column++)
    cleaner->df -= VOL_AT(upper, column, column) != 0;
  if (cleaner->df > 0)
    return g_steal_pointer(&cleaner);

  vol_fail(error, VOL_ERROR_FAILED,
           _("Nothing would be left of %d frames. Widen the band, or use fewer confounds"), frames);
  return NULL;
}

void vol_cleaner_free(VolCleaner *cleaner) {
  g_free(cleaner->band);
  g_free(cleaner->nuisance);
  g_free(cleaner);
}

int vol_cleaner_get_df(const VolCleaner *cleaner) {
  return cleaner->df;
}

const VolMatrix *vol_cleaner_get_nuisance(const VolCleaner *cleaner) {
  return cleaner->nuisance;
}

static int count_vectors(const VolCleaner *cleaner) {
  return MAX(cleaner->nuisance->rows, cleaner->band ? cleaner->band->rows : 0);
}

/* `weights` is room for a row for each vector. */
static void project(const VolCleaner *cleaner, VolLanes *y, VolLanes *weights) {
  const VolMatrix *band = cleaner->band;
  const VolMatrix *nuisance = cleaner->nuisance;
  int frames = nuisance->columns;

  if (band) {
    VOL_DISPATCH(vol_project)(band->values, band->rows, frames, y, weights);
    memset(y, 0, frames * sizeof *y);
    VOL_DISPATCH(vol_combine)(band->values, band->rows, frames, weights, 1, y);
  }
  VOL_DISPATCH(vol_project)(nuisance->values, nuisance->rows, frames, y, weights);
  VOL_DISPATCH(vol_combine)(nuisance->values, nuisance->rows, frames, weights, -1, y);
}

static double find_gain(VolScale scale, double mean, double before, double after) {
  switch (scale) {
  case VOL_SCALE_PERCENT:
    return mean != 0 ? 100 / fabs(mean) : 0;
  case VOL_SCALE_ZSCORE:
    return after > ROUNDING * before ? 1 / sqrt(after) : 0;
  default:
    return 1;
  }
}

/* `y` comes centred. */
static void clean_lanes(const VolCleaner *cleaner, VolLanes *y, const VolMoments *moments) {
  int frames = cleaner->nuisance->columns;
  VolLanes squares = {0};
  VolLanes gains;
  VolLanes offsets;

  project(cleaner, y, y + frames);
  for (int frame = 0; frame < frames; frame++)
    for (int lane = 0; lane < VOL_BATCH; lane++)
      squares[lane] += y[frame][lane] * y[frame][lane];

  for (int lane = 0; lane < VOL_BATCH; lane++) {
    gains[lane] = find_gain(cleaner->scale, moments->mean[lane], moments->variance[lane],
                            squares[lane] / frames);
    offsets[lane] = cleaner->scale == VOL_SCALE_NONE ? moments->mean[lane] : 0;
  }
  for (int frame = 0; frame < frames; frame++)
    for (int lane = 0; lane < VOL_BATCH; lane++)
      y[frame][lane] = y[frame][lane] * gains[lane] + offsets[lane];
}

static void clean_batch(const void *cleaner, const VolBatch *batch) {
  VolLanes *y = batch->scratch;
  VolMoments moments;

  vol_batch_bridge_gaps(batch);
  VOL_DISPATCH(vol_widen_batch)(batch, true, y, &moments);
  clean_lanes(cleaner, y, &moments);
  for (int frame = 0; frame < batch->frames; frame++)
    for (int lane = 0; lane < VOL_BATCH; lane++)
      vol_batch_put(batch, frame, lane, (float)y[frame][lane]);
}

VolVolume *vol_cleaner_map(const VolCleaner *cleaner, VolVolume *run, VolVolume *mask, VolJob *job,
                           GError **error) {
  int frames = cleaner->nuisance->columns;
  VolSeriesWork work = {clean_batch, cleaner, frames,
                        (frames + count_vectors(cleaner)) * sizeof(VolLanes)};

  return vol_series_map(run, mask, &work, job, error);
}

void vol_cleaner_apply(const VolCleaner *cleaner, double *series) {
  int frames = cleaner->nuisance->columns;
  g_autofree VolLanes *y = g_new0(VolLanes, frames + count_vectors(cleaner));
  VolMoments moments = {0};

  for (int frame = 0; frame < frames; frame++)
    moments.mean[0] += series[frame];
  moments.mean[0] /= frames;
  for (int frame = 0; frame < frames; frame++) {
    y[frame][0] = series[frame] - moments.mean[0];
    moments.variance[0] += y[frame][0] * y[frame][0] / frames;
  }

  clean_lanes(cleaner, y, &moments);
  for (int frame = 0; frame < frames; frame++)
    series[frame] = y[frame][0];
}
