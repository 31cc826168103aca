#include "core/file.h"

#include "core/base.h"
#include "core/job.h"
#include "core/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int_fast64_t microseconds;

int vol_file_open(const char *path, uint64_t *size, VolJob *job, GError **error) {
  /* O_NONBLOCK, or opening a named pipe would wait for ever. */
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status;

  if (file < 0 || fstat(file, &status) != 0) {
    vol_fail_errno(error, _("Cannot open"));
  } else if (!S_ISREG(status.st_mode)) {
    vol_fail(error, VOL_ERROR_IO, _("Cannot open: not a regular file"));
  } else {
    vol_job_protect(job, &status);
    vol_job_note_file(job, path);
    if (size)
      *size = status.st_size;
    return file;
  }
  vol_file_close(file);
  return -1;
}

bool vol_file_blame(const char *path, GError **error) {
  g_autofree char *name = g_filename_display_name(path);

  if (error && !g_error_matches(*error, VOL_ERROR, VOL_ERROR_CANCELLED))
    g_prefix_error(error, "%s: ", name);
  return false;
}

const char *vol_file_get_temporary_folder(void) {
  return g_getenv("VOL_TMPDIR") ?: g_getenv("TMPDIR") ?: "/var/tmp";
}

void vol_file_blame_temporary(GError **error) {
  g_prefix_error(error, _("Temporary file in %s (VOL_TMPDIR names another folder): "),
                 vol_file_get_temporary_folder());
}

/* For a file system that cannot make a file without a name. */
static int open_and_unlink(const char *folder) {
  g_autofree char *path = g_build_filename(folder, "vol-XXXXXX", NULL);
  int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

  if (file >= 0)
    unlink(path);
  return file;
}

int vol_file_open_temporary(GError **error) {
  int file = open(vol_file_get_temporary_folder(), O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);

  if (file < 0)
    file = open_and_unlink(vol_file_get_temporary_folder());
  if (file < 0) {
    vol_fail_errno(error, _("Cannot create"));
    vol_file_blame_temporary(error);
  }
  return file;
}

bool vol_file_read(int file, uint64_t offset, void *bytes, size_t length, GError **error) {
  int64_t start = g_get_monotonic_time();

  for (size_t done = 0; done < length;) {
    ssize_t count = pread(file, (char *)bytes + done, length - done, (off_t)(offset + done));

    if (count == 0)
      return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated: it ends too early"));
    if (count < 0 && errno != EINTR)
      return vol_fail_errno(error, _("Cannot read"));
    done += MAX(count, 0);
  }
  microseconds += g_get_monotonic_time() - start;
  return true;
}

bool vol_file_write(int file, uint64_t offset, const void *bytes, size_t length, GError **error) {
  int64_t start = g_get_monotonic_time();

  for (size_t done = 0; done < length;) {
    ssize_t count = pwrite(file, (const char *)bytes + done, length - done, (off_t)(offset + done));

    if (count < 0 && errno != EINTR)
      return vol_fail_errno(error, _("Cannot write"));
    done += MAX(count, 0);
  }
  microseconds += g_get_monotonic_time() - start;
  return true;
}

bool vol_file_sync(int file, GError **error) {
  int64_t start = g_get_monotonic_time();

  if (fsync(file) != 0)
    return vol_fail_errno(error, _("Cannot write"));
  microseconds += g_get_monotonic_time() - start;
  return true;
}

double vol_file_get_seconds(void) {
  return (double)microseconds / G_USEC_PER_SEC;
}

void vol_file_close(int file) {
  if (file >= 0)
    close(file);
}
