#include "io/output.h"

#include "core/base.h"
#include "core/file.h"
#include "core/job.h"
#include "io/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { WRITEBACK_BYTES = 1 << 22 };

struct VolOutput {
  VolJob *job;
  char *path;
  VolStaging *staging; /* NULL for a sibling that waits in that of its output */
  int file;
  int held; /* or -1 */
  uint64_t length;
  uint64_t written_back;
  GPtrArray *siblings;
  char *history;
  bool holds_history;
};

bool vol_output_check(const char *path, VolJob *job, GError **error) {
  g_autofree char *folder = g_path_get_dirname(path);
  struct stat status;

  if (vol_job_protects(job, path))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("The output is also an input; write it under another name"));
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return vol_fail(error, VOL_ERROR_IO, _("Cannot write: it is a folder or a device, not a file"));
  if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
    return vol_fail(error, VOL_ERROR_IO, _("Cannot write: the folder %s does not exist"), folder);
  if (access(folder, W_OK) != 0 || (access(path, W_OK) != 0 && errno != ENOENT))
    return vol_fail_errno(error, _("Cannot write"));
  return true;
}

static VolOutput *new_output(const char *path, VolJob *job) {
  VolOutput *output = g_new0(VolOutput, 1);

  output->job = job;
  output->path = g_strdup(path);
  output->file = output->held = -1;
  output->siblings = g_ptr_array_new_with_free_func((GDestroyNotify)vol_output_free);
  return output;
}

VolOutput *vol_output_open(const char *path, VolJob *job, GError **error) {
  if (!vol_output_check(path, job, error))
    return NULL;

  g_autoptr(VolOutput) output = new_output(path, job);

  output->staging = g_new(VolStaging, 1);
  if (!vol_staging_open(output->staging, path, error))
    return NULL;
  output->file = output->staging->file;
  return g_steal_pointer(&output);
}

void vol_output_free(VolOutput *output) {
  g_ptr_array_unref(output->siblings);
  if (output->staging)
    vol_staging_clear(output->staging);
  else
    vol_file_close(output->file);
  vol_file_close(output->held);
  g_free(output->staging);
  g_free(output->history);
  g_free(output->path);
  g_free(output);
}

static VolOutput *open_staged(VolOutput *output, const char *path, GError **error) {
  g_autoptr(VolOutput) sibling = new_output(path, output->job);

  if (vol_output_check(path, output->job, error))
    sibling->file = vol_staging_add(output->staging, path, error);
  return sibling->file >= 0 ? g_steal_pointer(&sibling) : NULL;
}

/* A link may lead to another disk, so its file must wait over there. */
VolOutput *vol_output_add_sibling(VolOutput *output, const char *path, GError **error) {
  VolOutput *sibling = g_file_test(path, G_FILE_TEST_IS_SYMLINK)
                         ? vol_output_open(path, output->job, error)
                         : open_staged(output, path, error);

  if (sibling)
    g_ptr_array_add(output->siblings, sibling);
  else
    vol_file_blame(path, error);
  return sibling;
}

const char *vol_output_get_path(const VolOutput *output) {
  return output->path;
}

const char *vol_output_get_temporary_path(const VolOutput *output) {
  return output->staging->temporary;
}

void vol_output_hold(VolOutput *output, int file) {
  output->held = file;
}

uint64_t vol_output_get_length(const VolOutput *output) {
  return output->length;
}

/* The disk then works while we do, and the final sync has little left to wait for. */
static void start_writeback(const VolOutput *output, uint64_t offset, uint64_t length) {
  sync_file_range(output->file, (off_t)offset, (off_t)length, SYNC_FILE_RANGE_WRITE);
}

bool vol_output_write(VolOutput *output, const void *bytes, size_t length, GError **error) {
  if (!vol_file_write(output->file, output->length, bytes, length, error))
    return false;

  output->length += length;
  if (output->length - output->written_back >= 2 * (uint64_t)WRITEBACK_BYTES) {
    uint64_t end = output->length / WRITEBACK_BYTES * WRITEBACK_BYTES;

    start_writeback(output, output->written_back, end - output->written_back);
    output->written_back = end;
  }
  return true;
}

bool vol_output_reserve(VolOutput *output, uint64_t length, uint64_t *offset, GError **error) {
  *offset = output->length;
  output->length += length;
  if (length > 0 && fallocate(output->file, 0, (off_t)*offset, (off_t)length) != 0 &&
      (errno == ENOSPC || errno == EFBIG || errno == EDQUOT))
    return vol_fail_errno(error, _("Cannot write"));
  return true;
}

bool vol_output_write_at(VolOutput *output, uint64_t offset, const void *bytes, size_t length,
                         GError **error) {
  return vol_file_write(output->file, offset, bytes, length, error);
}

void vol_output_offer_history(VolOutput *output, char *history) {
  output->history = history;
}

const char *vol_output_take_history(VolOutput *output) {
  output->holds_history = true;
  return output->history ?: "";
}

const char *vol_output_peek_history(const VolOutput *output) {
  return output->holds_history ? NULL : output->history;
}

bool vol_output_commit(VolOutput *output, GError **error) {
  VolOutput **siblings = (VolOutput **)output->siblings->pdata;

  for (guint i = 0; i < output->siblings->len; i++)
    if (!vol_file_sync(siblings[i]->file, error))
      return false;
  if (!vol_file_sync(output->file, error) || !vol_job_check(output->job, error))
    return false;

  for (guint i = 0; i < output->siblings->len; i++)
    if (siblings[i]->staging && !vol_staging_commit(siblings[i]->staging, error))
      return false;
  return vol_staging_commit(output->staging, error);
}

bool vol_save_bytes(const void *bytes, size_t length, const char *path, VolJob *job,
                    GError **error) {
  g_autoptr(VolOutput) output = vol_output_open(path, job, error);

  return (output && vol_output_write(output, bytes, length, error) &&
          vol_output_commit(output, error)) ||
         vol_file_blame(path, error);
}
