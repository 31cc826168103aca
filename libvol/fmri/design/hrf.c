/* Events convolved with the canonical haemodynamic response (Friston et al. 1998). */
#include "core/base.h"
#include "fmri/design/design.h"
#include "fmri/tails.h"

enum { OVERSAMPLING = 50, RESPONSE_SECONDS = 32, MOST_STEPS = 1 << 20 };

/* Derivatives are differences over these changes of the delay, in seconds, and the dispersion. */
static const double DELAY_STEP = 0.1;
static const double DISPERSION_STEP = 0.01;

typedef struct {
  const double *times; /* of the frames, from `start` */
  double start;
  double step; /* seconds */
  int length;  /* of the response, in steps */
} Clock;

static double gamma_density(double time, double shape, double scale) {
  if (time <= 0)
    return 0;
  return exp((shape - 1) * log(time / scale) - time / scale - vol_log_gamma(shape)) / scale;
}

/* The response to a stimulus that starts and stays on, which ends at 1. */
static double *make_rise(const Clock *clock, double delay, double dispersion) {
  double *rise = g_new(double, clock->length);
  double sum = 0;

  for (int i = 0; i < clock->length; i++) {
    double time = (i - 1) * clock->step - delay;

    sum += gamma_density(time, 6 / dispersion, dispersion) - gamma_density(time, 16, 1) / 6;
    rise[i] = sum;
  }
  for (int i = 0; i < clock->length; i++)
    rise[i] /= sum;
  return rise;
}

static double *make_basis(const Clock *clock, VolHrf kind) {
  double *rise = make_rise(clock, 0, 1);

  if (kind == VOL_HRF_CANONICAL)
    return rise;

  bool is_delay = kind == VOL_HRF_DERIVATIVE;
  g_autofree double *changed =
    is_delay ? make_rise(clock, DELAY_STEP, 1) : make_rise(clock, 0, 1 + DISPERSION_STEP);

  for (int i = 0; i < clock->length; i++)
    rise[i] = (rise[i] - changed[i]) / (is_delay ? DELAY_STEP : DISPERSION_STEP);
  return rise;
}

static double read_rise(const Clock *clock, const double *rise, double seconds) {
  double steps = seconds / clock->step;

  if (steps <= 0 || steps >= clock->length - 1)
    return rise[steps <= 0 ? 0 : clock->length - 1];

  int before = (int)steps;

  return rise[before] + (steps - before) * (rise[before + 1] - rise[before]);
}

/* An instant lasts one step. */
static void add_event(double *column, int rows, const VolEvent *event, const Clock *clock,
                      const double *rise) {
  double duration = fmax(event->duration, clock->step);

  for (int row = 0; row < rows; row++) {
    double since = clock->start + clock->times[row] - event->onset;

    column[row] +=
      event->weight * (read_rise(clock, rise, since) - read_rise(clock, rise, since - duration));
  }
}

/* Derivatives keep only what the columns before them lack, so that the first has the amplitude. */
static void remove_shared(double *column, const double *earlier, int rows) {
  double shared = 0;
  double square = 0;

  for (int row = 0; row < rows; row++) {
    shared += column[row] * earlier[row];
    square += earlier[row] * earlier[row];
  }
  for (int row = 0; square > 0 && row < rows; row++)
    column[row] -= shared / square * earlier[row];
}

static bool is_zero(const double *column, int rows) {
  for (int row = 0; row < rows; row++)
    if (column[row] != 0)
      return false;
  return true;
}

/* False if the run holds no trace of it. */
static bool add_condition(VolDesign *design, const VolEvents *events, const char *condition,
                          const Clock *clock, const GPtrArray *bases) {
  static const char *const suffixes[] = {"", "_derivative", "_dispersion"};
  guint first = design->columns->len;

  for (guint kind = 0; kind < bases->len; kind++) {
    g_autofree char *name = g_strconcat(condition, suffixes[kind], NULL);
    double *column = vol_design_add(design, name);

    for (guint n = 0; n < events->list->len; n++)
      if (g_array_index(events->list, VolEvent, n).condition == condition)
        add_event(column, design->rows, &g_array_index(events->list, VolEvent, n), clock,
                  bases->pdata[kind]);
    for (guint earlier = first; earlier < first + kind; earlier++)
      remove_shared(column, design->columns->pdata[earlier], design->rows);
  }

  if (!is_zero(design->columns->pdata[first], design->rows))
    return true;
  g_ptr_array_set_size(design->names, (int)first);
  g_ptr_array_set_size(design->columns, (int)first);
  return false;
}

bool vol_design_add_events(VolDesign *design, const VolEvents *events, VolHrf hrf,
                           const VolTiming *timing, double start, VolJob *job, GError **error) {
  double step = CLAMP(timing->tr / OVERSAMPLING, (double)RESPONSE_SECONDS / MOST_STEPS, 0.5);
  Clock clock = {timing->times, start, step, (int)round(RESPONSE_SECONDS / step)};
  g_autoptr(GPtrArray) bases = g_ptr_array_new_with_free_func(g_free);

  if (!vol_design_has_room(design, (int64_t)events->conditions->len * (hrf + 1), error))
    return false;
  for (VolHrf kind = 0; kind <= hrf; kind++)
    g_ptr_array_add(bases, make_basis(&clock, kind));

  for (guint i = 0; i < events->conditions->len && vol_job_check(job, NULL); i++)
    if (!add_condition(design, events, events->conditions->pdata[i], &clock, bases))
      vol_job_warn(job,
                   _("The condition '%s' has no response within the run, and is left out. Check "
                     "that its onsets are in seconds"),
                   (char *)events->conditions->pdata[i]);
  return vol_job_check(job, error);
}
