/* Saving in any format. */
#include "core/file.h"
#include "core/job.h"
#include "io/formats.h"
#include "io/history.h"

static bool save(void *data, const char *steps, const char *path, const char *const *options,
                 VolJob *job, GError **error) {
  const VolFormat *format = vol_format_for_writing(path, vol_data_get_kind(data), error);
  g_auto(VolFormatOptions) values = {0};

  if (!format || !vol_format_options_set(&values, format, options, job, error))
    return false;

  g_autoptr(VolOutput) output = vol_output_open(path, job, error);
  char *history = output ? vol_history_compose(data, steps, job, error) : NULL;

  if (!history)
    return false;
  vol_output_offer_history(output, history);
  return format->write(data, output, values.call, error) && vol_history_commit(output, job, error);
}

bool vol_save_with_steps(void *data, const char *steps, const char *path,
                         const char *const *options, VolJob *job, GError **error) {
  vol_job_set_subject(job, path);
  bool ok = save(data, steps, path, options, job, error);
  vol_job_set_subject(job, NULL);

  return ok || vol_file_blame(path, error);
}

bool vol_save(void *data, const char *path, const char *const *options, VolJob *job,
              GError **error) {
  return vol_save_with_steps(data, vol_data_get_history(data), path, options, job, error);
}
