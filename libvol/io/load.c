/* Loading a file of any format. */
#include "core/base.h"
#include "core/file.h"
#include "core/job.h"
#include "core/source.h"
#include "io/formats.h"
#include "io/staging.h"
#include "model/data.h"
#include "op/call.h"

#include <vol/table.h>

static bool check_kind(const void *data, VolKind kinds, GError **error) {
  if (vol_data_get_kind(data) & kinds)
    return true;

  g_autofree char *found = vol_kinds_describe(vol_data_get_kind(data));
  g_autofree char *wanted = vol_kinds_describe(kinds);

  return vol_fail(error, VOL_ERROR_FAILED, _("It holds %s, where %s is needed"), found, wanted);
}

/* Options decide which voxels a file gives, so they start a history. */
static void record_options(VolData *data, const VolCall *call) {
  g_autoptr(GStrvBuilder) given = g_strv_builder_new();
  g_autoptr(GString) step = g_string_new("read");

  for (const VolParam *param = call->op->params; param->name; param++)
    if (!(param->flags & VOL_PARAM_WRITING) && vol_call_is_given(call, param->name))
      g_strv_builder_add_many(given, param->name, vol_call_get_text(call, param->name), NULL);
  g_strfreev(data->options);
  data->options = g_strv_builder_end(given);

  if (*data->options && !*vol_data_get_history(data)) {
    vol_data_append_options(data, step);
    vol_data_set_history(data, g_string_append_c(step, '\n')->str);
  }
}

/* A header may have its voxels in other files. A folder counts as one source. */
static void record_sources(VolData *data, VolSource *named, guint opened, VolJob *job) {
  g_autoptr(GPtrArray) sources = vol_sources_new();

  vol_sources_add(sources, named);
  if (!g_file_test(named->path, G_FILE_TEST_IS_DIR))
    vol_job_list_files(job, opened, sources);
  if (sources->len == 2)
    vol_source_hash_ahead(sources->pdata[1], job);
  vol_data_set_sources(data, sources);
}

static void *load(const char *path, VolKind kinds, const char *const *options, VolJob *job,
                  GError **error) {
  if (!vol_staging_recover(path, error))
    return NULL;

  const VolFormat *format = vol_format_for_reading(path, kinds, options, job, error);
  g_auto(VolFormatOptions) values = {0};

  if (!format || !vol_format_options_set(&values, format, options, job, error))
    return NULL;

  g_autoptr(VolSource) named = vol_source_new(path);
  guint opened = vol_job_count_files(job);

  vol_source_hash_ahead(named, job);

  g_autoptr(VolData) data = format->read(path, values.call, error);

  if (!data || !check_kind(data, kinds, error))
    return NULL;

  g_free(data->path);
  data->path = g_strdup(path);
  vol_record_set_text(vol_data_edit_details(data), "format", format->name);
  record_options(data, values.call);
  record_sources(data, named, opened, job);
  return g_steal_pointer(&data);
}

void *vol_load(const char *path, VolKind kinds, const char *const *options, VolJob *job,
               GError **error) {
  vol_job_set_subject(job, path);
  void *data = load(path, kinds, options, job, error);
  vol_job_set_subject(job, NULL);

  if (!data)
    vol_file_blame(path, error);
  return data;
}
