#include "dcm/inputs.h"

#include "core/base.h"
#include "core/text.h"
#include "fmri/checks.h"

/* An instant is a pulse of unit area that lasts this part of a frame. */
static const double INSTANT = 1.0 / 16;

/* Seconds. What happened longer before the run has left no trace in it. */
static const double MEMORY = 600;

/* One input rises by `height`, or falls. */
typedef struct {
  double time;
  double height;
  int input;
} Edge;

GPtrArray *vol_table_list_names(const VolTable *table) {
  GPtrArray *names = g_ptr_array_new();

  for (int column = 0; column < vol_table_count_columns(table); column++)
    g_ptr_array_add(names, (char *)vol_table_get_name(table, column));
  return names;
}

bool vol_table_require_real(const VolTable *table, int row, int column, double *value,
                            GError **error) {
  const char *name = vol_table_get_name(table, column);

  *value = vol_table_get_real(table, row, column);
  if (isfinite(*value))
    return true;
  if (vol_table_get_type(table, column) == VOL_COLUMN_TEXT)
    vol_fail(error, VOL_ERROR_FORMAT, _("The column '%s' must hold numbers"), name);
  else
    vol_fail(error, VOL_ERROR_FORMAT, _("The column '%s' has no value in row %d"), name, row + 1);
  return vol_blame_origin(table, error);
}

bool vol_dcm_signals_find(VolDcmSignals *signals, const VolCall *call, GError **error) {
  signals->table = vol_call_get_input(call, "inputs");
  if (signals->table && vol_call_get_input(call, "events"))
    return vol_fail(error, VOL_ERROR_USAGE, _("Give either --events or --inputs, not both"));
  if (signals->table) {
    signals->names = vol_table_list_names(signals->table);
    return true;
  }

  signals->events = vol_call_find_events(call, 0, error);
  signals->names = signals->events ? g_ptr_array_ref(signals->events->conditions) : NULL;
  return signals->events != NULL;
}

void vol_dcm_signals_clear(VolDcmSignals *signals) {
  g_clear_pointer(&signals->names, g_ptr_array_unref);
  g_clear_pointer(&signals->events, vol_events_free);
}

static void add_edge(GArray *edges, int input, double time, double height) {
  Edge edge = {fmax(time, -MEMORY), height, input};

  if (height != 0)
    g_array_append_val(edges, edge);
}

static void add_condition(GArray *edges, int input, const VolEvents *events, int signal,
                          double tr) {
  for (guint i = 0; i < events->list->len; i++) {
    VolEvent event = g_array_index(events->list, VolEvent, i);
    double duration = event.duration > 0 ? event.duration : INSTANT * tr;
    double height = event.duration > 0 ? event.weight : event.weight / duration;

    if (event.condition == events->conditions->pdata[signal]) {
      add_edge(edges, input, event.onset, height);
      add_edge(edges, input, event.onset + duration, -height);
    }
  }
}

static bool add_column(GArray *edges, int input, const VolTable *table, int signal, double step,
                       GError **error) {
  double before = 0;

  for (int row = 0; row < vol_table_count_rows(table); row++) {
    double level;

    if (!vol_table_require_real(table, row, signal, &level, error))
      return false;
    add_edge(edges, input, row * step, level - before);
    before = level;
  }
  return true;
}

static bool find_step(const VolCall *call, const VolTable *table, int frames, double tr,
                      double *step, GError **error) {
  int64_t rows = vol_table_count_rows(table);
  bool is_given = vol_call_has(call, "input-step");

  *step = is_given ? vol_call_get_real(call, "input-step") : frames * tr / (double)MAX(rows, 1);
  if (!is_given && rows % frames != 0)
    vol_fail(error, VOL_ERROR_FAILED,
             _("The inputs have %d rows, which is no multiple of the %d frames. Give --input-step "
               "in seconds"),
             (int)rows, frames);
  else if ((double)rows * *step < (frames - 1) * tr)
    vol_fail(error, VOL_ERROR_FAILED,
             _("The inputs end at %s s, and the run at %s s. Check --input-step and the TR"),
             vol_format_rounded((double)rows * *step).text, vol_format_rounded(frames * tr).text);
  else
    return true;
  return vol_blame_origin(table, error);
}

static int compare_edges(const void *a, const void *b) {
  const Edge *one = a;
  const Edge *other = b;

  return (one->time > other->time) - (one->time < other->time);
}

static GArray *accumulate(GArray *edges) {
  GArray *changes = g_array_new(false, false, sizeof(VolDcmChange));
  VolDcmChange change = {0};

  g_array_sort(edges, compare_edges);
  for (guint i = 0; i < edges->len; i++) {
    const Edge *edge = &g_array_index(edges, Edge, i);

    change.time = edge->time;
    change.levels[edge->input] += edge->height;
    if (i + 1 == edges->len || edge[1].time > edge->time)
      g_array_append_val(changes, change);
  }
  return changes;
}

static bool check_edges(const GArray *edges, const VolDcmFamily *family, double end, VolJob *job,
                        GError **error) {
  bool acts[VOL_DCM_MOST_INPUTS] = {false};
  double latest = 0;

  for (guint i = 0; i < edges->len; i++) {
    Edge edge = g_array_index(edges, Edge, i);

    acts[edge.input] |= edge.time < end;
    latest = edge.height > 0 ? fmax(latest, edge.time) : latest;
  }
  for (guint input = 0; input < family->inputs->len; input++)
    if (!acts[input])
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The input '%s' is zero all through the run, which ends at %s s. Check "
                        "that its times and the TR are in seconds"),
                      (char *)family->inputs->pdata[input], vol_format_rounded(end).text);
  if (latest > end)
    vol_job_warn(job, _("The inputs go on until %s s, but the run ends at %s s. Check the TR"),
                 vol_format_rounded(latest).text, vol_format_rounded(end).text);
  return true;
}

bool vol_dcm_signals_schedule(const VolDcmSignals *signals, const VolDcmFamily *family,
                              const VolCall *call, int frames, VolDcmExperiment *experiment,
                              GError **error) {
  g_autoptr(GArray) edges = g_array_new(false, false, sizeof(Edge));
  double step = 0;

  if (signals->table && !find_step(call, signals->table, frames, experiment->tr, &step, error))
    return false;

  for (int input = 0; input < (int)family->inputs->len; input++)
    for (guint i = 0; i < family->sources[input]->len; i++) {
      int signal = g_array_index(family->sources[input], int, i);

      if (!signals->table)
        add_condition(edges, input, signals->events, signal, experiment->tr);
      else if (!add_column(edges, input, signals->table, signal, step, error))
        return false;
    }

  if (!check_edges(edges, family, frames * experiment->tr, vol_call_get_job(call), error))
    return false;
  experiment->changes = accumulate(edges);
  return true;
}
