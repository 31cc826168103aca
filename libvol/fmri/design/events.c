#include "fmri/design/events.h"

#include "core/base.h"
#include "fmri/bids.h"
#include "fmri/checks.h"
#include "model/data.h"

#include <vol/format.h>
#include <vol/table.h>

enum { MOST_EVENTS = 100000, MOST_CONDITIONS = 2000 };

/* Each is a column of a table, or -1. */
typedef struct {
  int onset;
  int duration;
  int weight;
  int condition;
} Columns;

/* Takes "Trial type" for trial_type, and "Onset (s)" for onset. */
static int find_column(const VolTable *table, const char *name) {
  for (int column = 0; column < vol_table_count_columns(table); column++) {
    g_autofree char *title = g_strdup(vol_table_get_name(table, column));
    char *unit = strstr(title, "(s)");

    if (unit)
      *unit = '\0';
    if (g_ascii_strcasecmp(g_strdelimit(g_strstrip(title), " -", '_'), name) == 0)
      return column;
  }
  return -1;
}

static Columns find_columns(const VolTable *table) {
  int condition = find_column(table, "trial_type");

  if (find_column(table, "column1") == 0 && vol_table_count_columns(table) == 3)
    return (Columns){0, 1, 2, -1};
  return (Columns){find_column(table, "onset"), find_column(table, "duration"),
                   find_column(table, "modulation"),
                   condition >= 0 ? condition : find_column(table, "condition")};
}

static bool check_columns(const VolTable *table, const Columns *columns, GError **error) {
  const int numeric[] = {columns->onset, columns->duration, columns->weight};

  if (columns->onset < 0 || columns->duration < 0)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The events have no column '%s'. They need onset and duration, in seconds, "
                      "and trial_type; or FSL's three columns of numbers"),
                    columns->onset < 0 ? "onset" : "duration");
  for (size_t i = 0; i < G_N_ELEMENTS(numeric); i++)
    if (numeric[i] >= 0 && vol_table_get_type(table, numeric[i]) == VOL_COLUMN_TEXT)
      return vol_fail(error, VOL_ERROR_FORMAT, _("The column '%s' must hold only numbers or n/a"),
                      vol_table_get_name(table, numeric[i]));
  return true;
}

/* The file's name, without what only tells whose run it is: sub-1_run2_face.txt gives "face". */
static char *name_after_file(const VolTable *table) {
  g_autofree char *name = g_filename_display_basename(vol_data_get_origin(table) ?: "events");
  g_autoptr(GRegex) noise =
    g_regex_new("(^|[_-])((sub|ses|task|acq)-[^_.]+|run[_-]?\\d+|events(?=\\.))|\\.\\w+(\\.gz)?$",
                G_REGEX_CASELESS, 0, NULL);
  g_autofree char *rest = g_regex_replace_literal(noise, name, -1, 0, "", 0, NULL);
  const char *start = rest + strspn(rest, "_-");

  return g_strdup(*start ? start : "event");
}

/* Without what a slip of the hand or a word processor changes. "CS+" and "CS-" stay apart. */
static char *simplify(const char *name) {
  g_autofree char *valid = g_utf8_make_valid(name, -1);
  g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL);
  char *key = g_strstrip(g_utf8_casefold(plain, -1));

  if (g_str_has_suffix(key, "."))
    key[strlen(key) - 1] = '\0';
  return key;
}

static void warn_of_lookalikes(const GPtrArray *names, VolJob *job) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < names->len; i++) {
    char *key = simplify(names->pdata[i]);
    const char *other = g_hash_table_lookup(seen, key);

    if (other)
      vol_job_warn(job, _("'%s' and '%s' are spelled almost alike, and count as two conditions"),
                   other, (char *)names->pdata[i]);
    g_hash_table_insert(seen, key, names->pdata[i]);
  }
}

static const char *intern(GPtrArray *names, const char *name) {
  guint place = 0;

  while (place < names->len && strcmp(names->pdata[place], name) < 0)
    place++;
  if (place == names->len || !g_str_equal(names->pdata[place], name))
    g_ptr_array_insert(names, (int)place, g_strdup(name));
  return names->pdata[place];
}

static bool add_table(VolEvents *events, const VolTable *table, VolJob *job, GError **error) {
  Columns columns = find_columns(table);
  g_autofree char *sole = columns.condition < 0 ? name_after_file(table) : NULL;
  int unplaced = 0;
  int instant = 0;

  if (events->list->len + vol_table_count_rows(table) > MOST_EVENTS)
    return vol_fail(error, VOL_ERROR_FORMAT, _("There are too many events: the limit is %d a run"),
                    MOST_EVENTS);
  if (!check_columns(table, &columns, error))
    return false;

  for (int row = 0; row < vol_table_count_rows(table); row++) {
    g_autofree char *name =
      sole ? g_strdup(sole) : vol_table_dup_text(table, row, columns.condition);
    VolEvent event = {vol_table_get_real(table, row, columns.onset),
                      vol_table_get_real(table, row, columns.duration),
                      columns.weight < 0 ? 1 : vol_table_get_real(table, row, columns.weight)};

    if (!name || !isfinite(event.onset) || !isfinite(event.weight)) {
      unplaced++;
      continue;
    }
    if (event.duration < 0)
      return vol_fail(error, VOL_ERROR_FORMAT, _("Event %d has a negative duration"), row + 1);
    instant += isnan(event.duration);
    event.duration = fmax(event.duration, 0);

    /* FSL marks a condition that never occurs with one row of zeros. */
    if (event.weight != 0) {
      event.condition = intern(events->conditions, name);
      g_array_append_val(events->list, event);
    }
    if (events->conditions->len > MOST_CONDITIONS)
      return vol_fail(error, VOL_ERROR_FORMAT, _("There are too many conditions: the limit is %d"),
                      MOST_CONDITIONS);
  }

  if (unplaced > 0)
    vol_job_warn(job, _("Events with n/a for an onset, a condition or a weight are left out: %d"),
                 unplaced);
  if (instant > 0)
    vol_job_warn(job, _("Events with n/a for a duration are taken to be instants: %d"), instant);
  return true;
}

static bool add_sidecar(VolEvents *events, const VolVolume *run, VolJob *job, GError **error) {
  const char *scan = vol_data_get_origin(run);
  g_autofree char *path = vol_bids_find(scan, "events.tsv") ?: vol_bids_find(scan, "events.csv");

  if (!path) {
    vol_fail(error, VOL_ERROR_FAILED, _("No BIDS events file goes with this run. Give --events"));
    return vol_blame_origin(run, error);
  }

  g_autoptr(VolTable) table = vol_load(path, VOL_KIND_TABLE, NULL, job, error);

  return table && (add_table(events, table, job, error) || vol_blame_origin(table, error));
}

/* Files of one condition each are shared out in order: those of the first run come first. */
static bool add_given(VolEvents *events, const VolCall *call, int run, GError **error) {
  int runs = vol_call_count_inputs(call, NULL);
  int tables = vol_call_count_inputs(call, "events");
  int each = find_columns(vol_call_get_input(call, "events")).condition < 0 ? tables / runs : 1;

  if (each * runs != tables)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The number of events files, %d, does not match the number of runs, %d. "
                      "Give --events once for each run, or for each condition of each run"),
                    tables, runs);

  for (int i = run * each; i < (run + 1) * each; i++) {
    const VolTable *table = vol_call_get_nth_input(call, "events", i);

    if (!add_table(events, table, vol_call_get_job(call), error))
      return vol_blame_origin(table, error);
  }
  return true;
}

VolEvents *vol_call_find_events(const VolCall *call, int run, GError **error) {
  g_autoptr(VolEvents) events = g_new(VolEvents, 1);

  events->list = g_array_new(false, false, sizeof(VolEvent));
  events->conditions = g_ptr_array_new_with_free_func(g_free);

  bool ok =
    vol_call_get_input(call, "events")
      ? add_given(events, call, run, error)
      : add_sidecar(events, vol_call_get_nth_input(call, NULL, run), vol_call_get_job(call), error);

  if (!ok)
    return NULL;
  warn_of_lookalikes(events->conditions, vol_call_get_job(call));
  return g_steal_pointer(&events);
}

void vol_events_free(VolEvents *events) {
  g_array_unref(events->list);
  g_ptr_array_unref(events->conditions);
  g_free(events);
}
