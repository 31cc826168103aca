#include "fmri/decode/patterns.h"

#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "core/text.h"
#include "fmri/preprocess/cleaner.h"
#include "model/data.h"
#include "model/volume.h"
#include "op/call.h"

enum { MOST_CLASSES = 200 };
enum { REST = -1, AMBIGUOUS = -2 };

/* In seconds: a frame that rounding puts just before an onset still counts as at it. */
static const double slack = 1e-3;

static int count_frames(const VolCall *call, int run) {
  return (int)vol_volume_get_header(vol_call_get_nth_input(call, NULL, run))->shape[3];
}

static int find_name(GPtrArray *names, const char *name) {
  guint place;

  return g_ptr_array_find_with_equal_func(names, name, g_str_equal, &place) ? (int)place : -1;
}

static bool check_runs(const VolCall *call, GError **error) {
  int runs = vol_call_count_inputs(call, NULL);

  if (runs < 2)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("Leaving one run out needs two runs or more, and there is only one. "
                      "Give each run as an input of its own"));

  for (int run = 0; run < runs; run++) {
    const VolVolume *bold = vol_call_get_nth_input(call, NULL, run);
    const char *path = vol_data_get_path(bold);

    if (!vol_require_series(bold, error))
      return false;

    bool ok =
      vol_header_require_grid(vol_call_get_header(call, NULL), vol_volume_get_header(bold), error);

    for (int before = 0; ok && path && before < run; before++)
      if (g_strcmp0(path, vol_data_get_path(vol_call_get_nth_input(call, NULL, before))) == 0)
        ok = vol_fail(error, VOL_ERROR_FAILED,
                      _("This run is given twice, so it would be tested on itself. Give it once"));
    if (!ok)
      return vol_blame_origin(bold, error);
  }
  return true;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_conditions(const GPtrArray *all_events) {
  GPtrArray *names = g_ptr_array_new();

  for (guint run = 0; run < all_events->len; run++) {
    const GPtrArray *own = ((VolEvents *)all_events->pdata[run])->conditions;

    for (guint i = 0; i < own->len; i++)
      if (find_name(names, own->pdata[i]) < 0)
        g_ptr_array_add(names, own->pdata[i]);
  }
  g_ptr_array_sort(names, compare_names);
  return names;
}

static bool fail_unknown(const char *name, const GPtrArray *conditions, GError **error) {
  VolSuggestion suggestion = {name};
  g_autoptr(GString) known = g_string_new(NULL);

  for (guint i = 0; i < conditions->len; i++) {
    vol_suggestion_offer(&suggestion, conditions->pdata[i]);
    g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", (char *)conditions->pdata[i]);
  }

  g_autofree char *problem = g_strdup_printf(_("No event has the class '%s'"), name);
  g_autofree char *hint = g_strdup_printf(_("The conditions are: %s"), known->str);

  return vol_suggestion_fail(&suggestion, problem, "", hint, error);
}

static bool choose_classes(GPtrArray *classes, const char *typed, const GPtrArray *all_events,
                           GError **error) {
  g_autoptr(GPtrArray) conditions = list_conditions(all_events);
  g_auto(GStrv) names = typed ? g_strsplit(typed, ",", -1) : NULL;

  for (guint i = 0; i < (typed ? g_strv_length(names) : conditions->len); i++) {
    const char *name = typed ? g_strstrip(names[i]) : conditions->pdata[i];

    if (find_name(conditions, name) < 0)
      return fail_unknown(name, conditions, error);
    if (find_name(classes, name) >= 0)
      return vol_fail(error, VOL_ERROR_USAGE, _("--classes names '%s' twice"), name);
    g_ptr_array_add(classes, g_strdup(name));
  }

  return (classes->len >= 2 && classes->len <= MOST_CLASSES) ||
         vol_fail(error, typed ? VOL_ERROR_USAGE : VOL_ERROR_FAILED,
                  _("Decoding needs from 2 to %d classes, and has %u. Name them with --classes, "
                    "as face,house"),
                  MOST_CLASSES, classes->len);
}

/* Returns how many of the classes' events cover no frame. */
static int label_frames(GPtrArray *classes, const VolEvents *events, double tr, double delay,
                        int *labels, int frames) {
  int missed = 0;

  for (int frame = 0; frame < frames; frame++)
    labels[frame] = REST;

  for (guint i = 0; i < events->list->len; i++) {
    const VolEvent *event = &g_array_index(events->list, VolEvent, i);
    int label = find_name(classes, event->condition);
    double start = event->onset + delay - slack;
    int first = (int)CLAMP(ceil(start / tr), 0, frames);
    int end = (int)CLAMP(ceil((start + event->duration) / tr), 0, frames);

    for (int frame = first; label >= 0 && frame < end; frame++)
      labels[frame] = labels[frame] == REST || labels[frame] == label ? label : AMBIGUOUS;
    missed += label >= 0 && first == end;
  }
  return missed;
}

static bool list_samples(VolPatterns *patterns, const VolCall *call, const GPtrArray *all_events,
                         GError **error) {
  VolJob *job = vol_call_get_job(call);
  int missed = 0;
  int ambiguous = 0;

  for (int run = 0; run < patterns->run_count; run++) {
    int frames = count_frames(call, run);
    g_autofree int *labels = g_new(int, frames);
    double tr;

    if (!vol_call_find_tr(call, vol_call_get_nth_input(call, NULL, run), &tr, error))
      return false;
    missed += label_frames(patterns->classes, all_events->pdata[run], tr,
                           vol_call_get_real(call, "delay"), labels, frames);

    patterns->labels = g_renew(int, patterns->labels, patterns->count + frames);
    patterns->runs = g_renew(int, patterns->runs, patterns->count + frames);
    patterns->frames = g_renew(int, patterns->frames, patterns->count + frames);
    for (int frame = 0; frame < frames; frame++) {
      patterns->labels[patterns->count] = labels[frame];
      patterns->runs[patterns->count] = run;
      patterns->frames[patterns->count] = frame;
      patterns->count += labels[frame] >= 0;
      ambiguous += labels[frame] == AMBIGUOUS;
    }
  }

  if (missed > 0)
    vol_job_warn(job,
                 _("Events that cover the start of no frame are left out: %d. "
                   "Check their durations and the TR"),
                 missed);
  if (ambiguous > 0)
    vol_job_warn(job, _("Frames that fall in events of two classes are left out: %d"), ambiguous);
  return true;
}

static bool check_spread(const VolPatterns *patterns, GError **error) {
  for (int label = 0; label < (int)patterns->classes->len; label++) {
    int runs = 0;

    for (int sample = 0, last = -1; sample < patterns->count; sample++)
      if (patterns->labels[sample] == label && patterns->runs[sample] != last) {
        last = patterns->runs[sample];
        runs++;
      }
    if (runs < 2)
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The class '%s' has frames in %d of the runs, and needs them in two or "
                        "more. Add runs, or leave it out of --classes"),
                      (char *)patterns->classes->pdata[label], runs);
  }
  return true;
}

static VolSeries *standardise(const VolCall *call, int run, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolVolume *bold = vol_call_get_nth_input(call, NULL, run);
  VolVolume *mask = vol_call_get_input(call, "mask");
  g_autoptr(VolDesign) confounds = vol_design_new(count_frames(call, run));
  VolCleaning cleaning = {.detrend = 1, .confounds = confounds, .scale = VOL_SCALE_ZSCORE};

  if (!vol_call_add_confounds(call, run, confounds, error))
    return NULL;

  g_autoptr(VolCleaner) cleaner = vol_cleaner_new(confounds->rows, &cleaning, error);
  g_autoptr(VolVolume) clean = cleaner ? vol_cleaner_map(cleaner, bold, mask, job, error) : NULL;

  return clean ? vol_series_gather(clean, mask, job, error) : NULL;
}

/* A missing value becomes the run's mean. Returns whether any value is not that. */
static bool copy_samples(const VolPatterns *patterns, int run, const VolSeries *series) {
  int first = 0;
  int end = 0;
  bool varies = false;

  for (; end < patterns->count && patterns->runs[end] <= run; end++)
    first += patterns->runs[end] < run;

  for (int64_t voxel = 0; voxel < series->count; voxel++)
    for (int sample = first; sample < end; sample++) {
      float value = series->values[voxel * series->frames + patterns->frames[sample]];

      if (isnormal(value)) {
        patterns->values[voxel * patterns->count + sample] = value;
        varies = true;
      }
    }
  return varies || first == end;
}

static bool add_run(VolPatterns *patterns, const VolCall *call, int run, GError **error) {
  g_autoptr(VolSeries) series = standardise(call, run, error);

  if (series && !patterns->values) {
    patterns->voxel_count = series->count;
    patterns->voxels = g_steal_pointer(&series->voxels);
    patterns->values = vol_alloc_spillable(series->count, patterns->count * sizeof(float),
                                           vol_call_get_job(call), error);
  }
  if (!series || !patterns->values)
    return false;
  if (copy_samples(patterns, run, series))
    return true;

  vol_fail(error, VOL_ERROR_FAILED, _("No voxel in the mask varies in time. Check the mask"));
  return vol_blame_origin(vol_call_get_nth_input(call, NULL, run), error);
}

VolPatterns *vol_call_find_patterns(const VolCall *call, GError **error) {
  g_autoptr(VolPatterns) patterns = g_new0(VolPatterns, 1);
  g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)vol_events_free);

  patterns->classes = g_ptr_array_new_with_free_func(g_free);
  patterns->cost = vol_call_get_real(call, "cost");
  patterns->run_count = vol_call_count_inputs(call, NULL);
  if (!check_runs(call, error))
    return NULL;

  for (int run = 0; run < patterns->run_count; run++) {
    VolEvents *own = vol_call_find_events(call, run, error);

    if (!own)
      return NULL;
    g_ptr_array_add(events, own);
  }
  if (!choose_classes(patterns->classes, vol_call_get_text(call, "classes"), events, error) ||
      !list_samples(patterns, call, events, error) || !check_spread(patterns, error))
    return NULL;

  for (int run = 0; run < patterns->run_count; run++) {
    vol_job_set_phase(vol_call_get_job(call), run, 2 * patterns->run_count);
    if (!add_run(patterns, call, run, error))
      return NULL;
  }
  vol_job_set_phase(vol_call_get_job(call), 1, 2);
  return g_steal_pointer(&patterns);
}

void vol_patterns_free(VolPatterns *patterns) {
  g_ptr_array_unref(patterns->classes);
  g_free(patterns->labels);
  g_free(patterns->runs);
  g_free(patterns->frames);
  vol_free(patterns->voxels);
  vol_free(patterns->values);
  g_free(patterns);
}
