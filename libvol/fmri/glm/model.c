/* Least squares for every voxel, with white or AR(1) noise.
 *
 * Whitening, x(t) - ρ x(t - 1), has the normal matrix I - ρ S + ρ² (I - e eᵀ), where S adds each
 * frame's two neighbours and e marks the last frame. In an orthonormal basis Q of the design in
 * which Qᵀ S Q is diagonal, that is a diagonal matrix less one of rank one. So a voxel needs only
 * Qᵀ y and (S Q)ᵀ y, and its refit, whatever its ρ, takes no matrix work. */
#include "fmri/glm/model.h"

#include "core/base.h"
#include "fmri/project.h"
#include "model/views.h"

enum { RHO_STEPS = 100 };

typedef struct {
  VolFitOptions options;
  int columns;
  int df;
  VolMatrix *vectors;  /* the rows of Qᵀ, then those of (S Q)ᵀ */
  VolMatrix *contrast; /* on Q */
  double *smoothness;  /* the diagonal of Qᵀ S Q */
  double *last;        /* Qᵀ e */
} Solver;

/* The inverse of the normal matrix is diag(gains) + tilt tiltᵀ. Each array has a value a column. */
typedef struct {
  double *weights;
  double *gains;
  double *tilt;
  double *pull;
  double squares; /* of the residuals */
} Voxel;

static VolMatrix *drop_dependent_rows(const VolMatrix *matrix) {
  g_autoptr(VolMatrix) columns = vol_matrix_transpose(matrix);
  g_autoptr(VolMatrix) r = NULL;
  VolMatrix *kept = vol_matrix_copy(matrix);

  g_free(vol_matrix_qr(columns, &r));
  kept->rows = 0;
  for (int row = 0; row < matrix->rows; row++)
    if (VOL_AT(r, row, row) != 0)
      memcpy(&VOL_AT(kept, kept->rows++, 0), &VOL_AT(matrix, row, 0),
             matrix->columns * sizeof(double));
  return kept;
}

VolModel *vol_model_new(const VolDesign *design, const char *contrast, GError **error) {
  g_autoptr(VolMatrix) r = NULL;
  g_autoptr(VolMatrix) asked = vol_design_parse_contrast(design, contrast, error);
  g_autoptr(VolMatrix) q = asked ? vol_design_factor(design, &r, error) : NULL;

  if (!q)
    return NULL;

  g_autoptr(VolMatrix) rows = drop_dependent_rows(asked);
  g_autoptr(VolMatrix) identity = vol_matrix_new_identity(r->rows);
  g_autoptr(VolMatrix) inverse = vol_matrix_solve_upper(r, identity);
  VolModel model = {q->rows - q->columns, vol_matrix_transpose(q),
                    vol_matrix_multiply(rows, inverse)};

  return g_memdup2(&model, sizeof model);
}

void vol_model_free(VolModel *model) {
  g_free(model->basis);
  g_free(model->contrast);
  g_free(model);
}

/* The rows, and under them the sums of their neighbours in time. */
static VolMatrix *stack_neighbours(const VolMatrix *basis) {
  VolMatrix *stack = vol_matrix_new(2 * basis->rows, basis->columns);

  memcpy(stack->values, basis->values, sizeof(double) * basis->rows * basis->columns);
  for (int row = 0; row < basis->rows; row++)
    for (int t = 1; t < basis->columns; t++) {
      VOL_AT(stack, basis->rows + row, t) += VOL_AT(basis, row, t - 1);
      VOL_AT(stack, basis->rows + row, t - 1) += VOL_AT(basis, row, t);
    }
  return stack;
}

static VolMatrix *find_rotation(const VolMatrix *basis, double *smoothness) {
  g_autoptr(VolMatrix) stack = stack_neighbours(basis);
  g_autoptr(VolMatrix) columns = vol_matrix_transpose(basis);
  g_autoptr(VolMatrix) products = vol_matrix_multiply(stack, columns);
  g_autoptr(VolMatrix) lagged = vol_matrix_new(basis->rows, basis->rows);

  memcpy(lagged->values, &VOL_AT(products, basis->rows, 0),
         sizeof(double) * basis->rows * basis->rows);
  return vol_matrix_eigen(lagged, smoothness);
}

static Solver make_solver(const VolModel *model, VolFitOptions options) {
  int columns = model->basis->rows;
  Solver solver = {options, columns, model->df, .smoothness = g_new0(double, columns),
                   .last = g_new(double, columns)};
  g_autoptr(VolMatrix) rotation = options.is_ar1 ? find_rotation(model->basis, solver.smoothness)
                                                 : vol_matrix_new_identity(columns);
  g_autoptr(VolMatrix) basis = vol_matrix_cross(rotation, model->basis);

  solver.vectors = options.is_ar1 ? stack_neighbours(basis) : vol_matrix_copy(basis);
  solver.contrast = vol_matrix_multiply(model->contrast, rotation);
  for (int i = 0; i < columns; i++)
    solver.last[i] = VOL_AT(basis, i, basis->columns - 1);
  return solver;
}

static void clear_solver(Solver *solver) {
  g_free(solver->vectors);
  g_free(solver->contrast);
  g_free(solver->smoothness);
  g_free(solver->last);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solver, clear_solver)

static double dot(const double *one, const double *other, int count) {
  double sum = 0;

  for (int i = 0; i < count; i++)
    sum += one[i] * other[i];
  return sum;
}

/* From the ordinary fit to the whitened one. On entry `pull` is (S Q)ᵀ y, and `lagged` and `final`
 * are the lagged sum and the last value of y; they soon become those of the residuals. */
static void whiten(const Solver *solver, Voxel *voxel, double lagged, double final) {
  int frames = solver->vectors->columns;

  for (int i = 0; i < solver->columns; i++) {
    double fitted = solver->smoothness[i] * voxel->weights[i];

    lagged -= voxel->weights[i] * (voxel->pull[i] - fitted / 2);
    final -= voxel->weights[i] * solver->last[i];
    voxel->pull[i] -= fitted;
  }

  double estimate = lagged / (frames - 1) / (voxel->squares / frames);
  double rho = fmin(fmax(trunc(estimate * RHO_STEPS), 1 - RHO_STEPS), RHO_STEPS - 1) / RHO_STEPS;

  for (int i = 0; i < solver->columns; i++) {
    voxel->gains[i] = 1 / (1 + rho * (rho - solver->smoothness[i]));
    voxel->tilt[i] = rho * solver->last[i] * voxel->gains[i];
    voxel->pull[i] = -rho * (voxel->pull[i] + rho * final * solver->last[i]);
  }

  double stretch = 1 / sqrt(1 - rho * dot(voxel->tilt, solver->last, solver->columns));
  double along = stretch * dot(voxel->tilt, voxel->pull, solver->columns);

  voxel->squares += rho * (rho * (voxel->squares - final * final) - 2 * lagged);
  for (int i = 0; i < solver->columns; i++) {
    voxel->tilt[i] *= stretch;

    double change = voxel->gains[i] * voxel->pull[i] + along * voxel->tilt[i];

    voxel->weights[i] += change;
    voxel->squares -= change * voxel->pull[i];
  }
}

static void store_estimates(const Solver *solver, const Voxel *voxel, double unit,
                            const VolBatch *batch, int lane) {
  int rows = solver->contrast->rows;
  int columns = solver->columns;
  double noise = (voxel->squares < 0 ? 0 : voxel->squares) / solver->df / (unit * unit);

  for (int row = 0; row < rows; row++) {
    const double *one = &VOL_AT(solver->contrast, row, 0);

    batch->results[row][lane] = (float)(dot(one, voxel->weights, columns) / unit);
    for (int column = 0; column <= row; column++) {
      const double *other = &VOL_AT(solver->contrast, column, 0);
      double spread = dot(one, voxel->tilt, columns) * dot(other, voxel->tilt, columns);

      for (int i = 0; i < columns; i++)
        spread += one[i] * voxel->gains[i] * other[i];
      batch->results[vol_covariance_frame(rows, row, column)][lane] = (float)(noise * spread);
    }
  }
}

static void store_weights(const Solver *solver, const Voxel *voxel, double mean,
                          const VolBatch *batch, int lane) {
  int first = vol_count_estimates(solver->contrast->rows);

  for (int i = 0; i < solver->columns; i++)
    batch->results[first + i][lane] = (float)voxel->weights[i];
  batch->results[first + solver->columns][lane] = solver->options.in_percent ? (float)mean : 0;
}

/* A percentage of a mean that is lost in the noise means nothing; the deviation then stands in. */
static double find_percent(const VolMoments *moments, int lane) {
  return fmax(fabs(moments->mean[lane]), sqrt(moments->variance[lane])) / 100 ?: 1;
}

static void fit_batch(const void *state, const VolBatch *batch) {
  const Solver *solver = state;
  ptrdiff_t columns = solver->columns;
  VolLanes *y = batch->scratch;
  VolLanes *products = y + batch->frames;
  double *room = products[solver->vectors->rows];
  Voxel voxel = {room, room + columns, room + 2 * columns, room + 3 * columns};
  VolMoments moments;

  VOL_DISPATCH(vol_widen_batch)(batch, solver->options.in_percent, y, &moments);
  VOL_DISPATCH(vol_project)
  (solver->vectors->values, solver->vectors->rows, batch->frames, y, products);

  for (int lane = 0; lane < batch->count; lane++) {
    for (int i = 0; i < columns; i++) {
      voxel.weights[i] = products[i][lane];
      voxel.pull[i] = solver->options.is_ar1 ? products[columns + i][lane] : 0;
      voxel.gains[i] = 1;
      voxel.tilt[i] = 0;
    }
    voxel.squares = moments.squares[lane] - dot(voxel.weights, voxel.weights, solver->columns);

    if (moments.variance[lane] == 0)
      voxel.squares = 0;
    else if (solver->options.is_ar1 && voxel.squares > 0)
      whiten(solver, &voxel, moments.lagged[lane], y[batch->frames - 1][lane]);

    store_estimates(solver, &voxel, solver->options.in_percent ? find_percent(&moments, lane) : 1,
                    batch, lane);
    if (solver->options.keeps_fit)
      store_weights(solver, &voxel, moments.mean[lane], batch, lane);
  }
}

/* The basis, and a row of ones for the mean. */
static VolMatrix *list_shapes(const Solver *solver) {
  int frames = solver->vectors->columns;
  VolMatrix *shapes = vol_matrix_new(solver->columns + 1, frames);

  memcpy(shapes->values, solver->vectors->values, sizeof(double) * solver->columns * frames);
  for (int t = 0; t < frames; t++)
    VOL_AT(shapes, solver->columns, t) = 1;
  return shapes;
}

bool vol_model_fit(const VolModel *model, VolVolume *data, VolVolume *mask, VolFitOptions options,
                   VolFitted *fit, VolJob *job, GError **error) {
  g_auto(Solver) solver = make_solver(model, options);
  int estimates = vol_count_estimates(model->contrast->rows);
  int weights = options.keeps_fit ? solver.columns + 1 : 0;
  VolSeriesWork work = {fit_batch, &solver, estimates + weights,
                        sizeof(VolLanes) * (model->basis->columns + 3 * solver.columns)};
  g_autoptr(VolVolume) all = vol_series_map(data, mask, &work, job, error);

  if (!all)
    return false;

  fit->estimates = options.keeps_fit ? vol_view_frames(all, 0, estimates) : vol_ref(all);
  fit->weights = options.keeps_fit ? vol_view_frames(all, estimates, weights) : NULL;
  fit->shapes = options.keeps_fit ? list_shapes(&solver) : NULL;
  return true;
}

void vol_fitted_clear(VolFitted *fit) {
  vol_unref(fit->estimates);
  vol_unref(fit->weights);
  g_free(fit->shapes);
}
