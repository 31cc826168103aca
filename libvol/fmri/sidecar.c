#include "fmri/sidecar.h"

#include "core/base.h"
#include "core/file.h"
#include "fmri/bids.h"
#include "io/text-file.h"

#include <cjson/cJSON.h>

enum { LARGEST_SIDECAR = 4 << 20 };

/* Some programs write null or an empty list for what they do not know. */
static const cJSON *find_field(const cJSON *root, const char *key) {
  const cJSON *field = cJSON_GetObjectItemCaseSensitive(root, key);

  return cJSON_IsNull(field) || (cJSON_IsArray(field) && !field->child) ? NULL : field;
}

static bool read_time(const cJSON *root, const char *key, double *time, GError **error) {
  const cJSON *field = find_field(root, key);

  if (!field)
    return true;
  *time = cJSON_GetNumberValue(field);
  return isfinite(*time) || vol_fail(error, VOL_ERROR_FORMAT,
                                     _("%s must be a number of seconds, with no quotes"), key);
}

static bool read_times(const cJSON *root, const char *key, GArray **times, GError **error) {
  const cJSON *field = find_field(root, key);
  bool ok = cJSON_IsArray(field);

  if (!field)
    return true;
  g_clear_pointer(times, g_array_unref);
  *times = g_array_new(false, false, sizeof(double));
  for (const cJSON *item = field->child; ok && item; item = item->next) {
    double time = cJSON_GetNumberValue(item);

    g_array_append_val(*times, time);
    ok = isfinite(time);
  }
  return ok || vol_fail(error, VOL_ERROR_FORMAT,
                        _("%s must be a list of seconds, such as [0, 1.5], with no quotes"), key);
}

static bool read_direction(const cJSON *root, char **direction, GError **error) {
  const cJSON *field = find_field(root, "SliceEncodingDirection");

  if (!field)
    return true;
  g_free(*direction);
  *direction = g_strdup(cJSON_GetStringValue(field) ?: "");
  return g_regex_match_simple("^[ijk]-?\\z", *direction, 0, 0) ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("SliceEncodingDirection is '%s', and must be i, j or k"), *direction);
}

static bool read_fields(VolSidecar *sidecar, const cJSON *root, GError **error) {
  const cJSON *corrected = find_field(root, "SliceTimingCorrected");

  if (corrected)
    sidecar->is_slice_timed = cJSON_IsTrue(corrected);
  return read_time(root, "RepetitionTime", &sidecar->tr, error) &&
         read_time(root, "StartTime", &sidecar->start, error) &&
         read_times(root, "VolumeTiming", &sidecar->frame_times, error) &&
         read_times(root, "SliceTiming", &sidecar->slice_times, error) &&
         read_direction(root, &sidecar->slice_direction, error);
}

static bool fail_syntax(const char *text, const char *stop, GError **error) {
  int line = 1;

  for (; text < stop && *text; text++)
    line += *text == '\n';
  return vol_fail(error, VOL_ERROR_FORMAT, _("This is not a JSON object: see line %d"), line);
}

static bool read_file(VolSidecar *sidecar, const char *path, VolJob *job, GError **error) {
  g_autofree char *text = vol_text_file_load(path, LARGEST_SIDECAR, job, error);
  const char *stop = text;

  if (!text)
    return false;

  cJSON *root = cJSON_ParseWithOpts(text, &stop, true);
  bool ok = cJSON_IsObject(root) ? read_fields(sidecar, root, error)
                                 : fail_syntax(text, root ? text : stop, error);

  cJSON_Delete(root);
  return ok;
}

VolSidecar *vol_bids_load_sidecar(const char *path, VolJob *job, GError **error) {
  g_autoptr(VolSidecar) sidecar = g_new(VolSidecar, 1);
  g_autoptr(GPtrArray) files = vol_bids_list_sidecars(path);

  *sidecar = (VolSidecar){.tr = NAN, .start = NAN};
  for (guint i = 0; i < files->len; i++)
    if (!read_file(sidecar, files->pdata[i], job, error)) {
      vol_file_blame(files->pdata[i], error);
      return NULL;
    }
  return g_steal_pointer(&sidecar);
}

void vol_sidecar_free(VolSidecar *sidecar) {
  g_clear_pointer(&sidecar->frame_times, g_array_unref);
  g_clear_pointer(&sidecar->slice_times, g_array_unref);
  g_free(sidecar->slice_direction);
  g_free(sidecar);
}

/* Corrected data state their StartTime. Otherwise, a frame is placed halfway through the taking of
 * its slices: the last starts at `latest`, and lasts as long as the first did. */
double vol_sidecar_find_start(const VolSidecar *sidecar, double tr) {
  double latest = 0;
  double second = INFINITY;

  if (!isnan(sidecar->start))
    return sidecar->start;
  for (guint i = 0; sidecar->slice_times && i < sidecar->slice_times->len; i++) {
    double time = g_array_index(sidecar->slice_times, double, i);

    latest = fmax(latest, time);
    second = time > 0 ? fmin(second, time) : second;
  }
  return latest > 0 ? fmin(latest + second, tr) / 2 : 0;
}
