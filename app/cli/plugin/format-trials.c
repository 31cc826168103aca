/* What must hold for every file format. It is tried on the files that it writes itself. */
#include "core/base.h"
#include "io/formats.h"
#include "samples.h"
#include "trials.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* Returns the file's path. */
static char *write_sample(const VolFormat *format, const char *folder, GError **error) {
  if (!format->write) {
    vol_fail(error, VOL_ERROR_AMBIGUOUS, _("It writes no file to try"));
    return NULL;
  }

  g_autoptr(VolJob) job = cli_trial_new_job(2);
  g_autofree char *path = g_strdup_printf(
    "%s/sample%.*s", folder, (int)strcspn(format->extensions, "|"), format->extensions);
  g_autoptr(VolData) sample = format->kinds & VOL_KIND_VOLUME
                                ? (void *)cli_sample_new_volume(SAMPLE_HEAD)
                                : cli_sample_new_other(format->kinds, job, error);

  return sample && vol_save(sample, path, NULL, job, error) ? g_steal_pointer(&path) : NULL;
}

/* Returns a digest of all that the file holds. */
static char *read_all(const VolFormat *format, const char *path, int threads, GError **error) {
  g_autoptr(VolJob) job = cli_trial_new_job(threads);
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
  g_autoptr(VolData) data = vol_load(path, format->kinds, NULL, job, error);

  return data && cli_digest(sum, data, error) ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

static char *write_to_read(const VolFormat *format, const char *folder, GError **error) {
  if (format->read)
    return write_sample(format, folder, error);
  vol_fail(error, VOL_ERROR_AMBIGUOUS, _("It reads no files"));
  return NULL;
}

static bool is_described(const void *descriptor, const char *folder, GError **error) {
  const VolFormat *format = descriptor;

  return cli_trial_check_words(format->summary, format->params, error);
}

static bool writes(const void *format, const char *folder, GError **error) {
  g_autofree char *path = write_sample(format, folder, error);

  return path != NULL;
}

static bool reads_back(const void *format, const char *folder, GError **error) {
  g_autoptr(VolJob) job = cli_trial_new_job(1);
  g_autofree char *path = write_to_read(format, folder, error);
  g_autofree char *plain = path ? read_all(format, path, 1, error) : NULL;
  g_autofree char *other = plain ? read_all(format, path, 5, error) : NULL;

  if (!other)
    return false;
  if (vol_format_for_reading(path, ((const VolFormat *)format)->kinds, NULL, job, NULL) != format)
    return vol_fail(error, VOL_ERROR_FAILED, _("Another format claims its file"));
  return g_str_equal(plain, other) ||
         vol_fail(error, VOL_ERROR_FAILED, _("The same file reads differently each time"));
}

static bool bears_cut_files(const void *format, const char *folder, GError **error) {
  g_autofree char *path = write_to_read(format, folder, error);
  GStatBuf file;

  if (!path || g_stat(path, &file) != 0)
    return false;

  for (off_t length = file.st_size - 1; length > 0; length = length * 2 / 3) {
    g_autoptr(GError) refusal = NULL;

    if (truncate(path, length) != 0)
      return vol_fail_errno(error, _("Cannot write"));

    g_autofree char *digest = read_all(format, path, 2, &refusal);

    if (!digest && !refusal)
      return false;
  }
  return true;
}

const Trial cli_format_trials[] = {
  {N_("has a summary and help"), is_described},
  {N_("writes a sample"), writes},
  {N_("reads it back"), reads_back},
  {N_("bears files that are cut short"), bears_cut_files},
  {0},
};
