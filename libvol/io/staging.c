#include "io/staging.h"

#include "core/base.h"
#include "core/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_STEM = 240 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolStaging, vol_staging_clear)

static char *name_beside(const char *path, const char *extension) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *name = g_path_get_basename(path);
  g_autofree char *digest =
    strlen(name) > LONGEST_STEM ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, name, -1) : NULL;

  return g_strconcat(folder, "/.", digest ?: name, extension, NULL);
}

static VolStaging make_staging(const char *path) {
  char *target = realpath(path, NULL) ?: g_strdup(path);

  return (VolStaging){
    .target = target,
    .temporary = name_beside(target, ".part"),
    .folder = name_beside(path, ".parts"),
    .ready = name_beside(path, ".ready"),
    .file = -1,
    .is_settled = true,
  };
}

/* Moves a folder's files up, or else deletes them and the folder. It follows no link, since the
 * folder may have come with files from elsewhere. */
static bool dissolve(const char *path, bool keeps_files) {
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  g_autoptr(DIR) entries = folder >= 0 ? fdopendir(folder) : NULL;

  if (!entries) {
    vol_file_close(folder);
    return false;
  }
  for (const struct dirent *entry; (entry = readdir(entries));) {
    const char *name = entry->d_name;
    g_autofree char *above = g_strconcat("../", name, NULL);

    if (g_str_equal(name, ".") || g_str_equal(name, ".."))
      continue;
    if (keeps_files ? renameat(folder, name, folder, above) != 0 : unlinkat(folder, name, 0) != 0)
      return false;
  }
  return keeps_files || rmdir(path) == 0;
}

/* The lock belongs to the open file, so it also parts two writers in one process. A file system
 * without locks is let through. */
static bool lock_temporary(const VolStaging *staging, GError **error) {
  struct flock lock = {.l_type = F_WRLCK};
  struct stat opened;
  struct stat named;
  bool is_taken =
    fcntl(staging->file, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES);

  /* The writer before may have renamed it between our open and our lock. */
  if (is_taken || fstat(staging->file, &opened) != 0 || lstat(staging->temporary, &named) != 0 ||
      opened.st_ino != named.st_ino)
    return vol_fail(error, VOL_ERROR_IO, _("Another process is writing this file"));
  return true;
}

/* The emptied folder goes last: while it is there, the files may not belong together. */
static bool move_into_place(const VolStaging *staging) {
  if (!dissolve(staging->ready, true) || rename(staging->temporary, staging->target) != 0)
    return false;
  rmdir(staging->ready);
  return true;
}

static bool fail_to_recover(GError **error) {
  return vol_fail_errno(error,
                        _("The last write of this file was cut off, and cannot be finished"));
}

bool vol_staging_recover(const char *path, GError **error) {
  g_auto(VolStaging) staging = make_staging(path);
  struct stat ready;

  if (lstat(staging.ready, &ready) != 0)
    return true;

  staging.file = open(staging.temporary, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  if (staging.file < 0 && errno == ENOENT) {
    dissolve(staging.ready, false);
    return true;
  }
  if (staging.file < 0)
    return fail_to_recover(error);
  if (!lock_temporary(&staging, error))
    return false;

  /* In a folder that all may write to, another user could replace our files this way. */
  errno = EPERM;
  return (ready.st_uid == geteuid() && move_into_place(&staging)) || fail_to_recover(error);
}

static void copy_permissions(const char *from, int file) {
  struct stat old;

  if (stat(from, &old) == 0)
    fchmod(file, (old.st_mode & 0777) | S_IWUSR);
}

bool vol_staging_open(VolStaging *staging, const char *path, GError **error) {
  *staging = make_staging(path);
  if (!vol_staging_recover(path, error))
    return false;

  staging->file = open(staging->temporary, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (staging->file < 0)
    return vol_fail_errno(error, _("Cannot write"));
  if (!lock_temporary(staging, error))
    return false;

  staging->is_settled = false;
  dissolve(staging->folder, false);
  copy_permissions(staging->target, staging->file);
  return ftruncate(staging->file, 0) == 0 || vol_fail_errno(error, _("Cannot write"));
}

int vol_staging_add(VolStaging *staging, const char *path, GError **error) {
  g_autofree char *name = g_path_get_basename(path);
  g_autofree char *temporary = g_build_filename(staging->folder, name, NULL);

  staging->has_folder = staging->has_folder || mkdir(staging->folder, 0777) == 0;

  int file =
    staging->has_folder ? open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;

  if (file < 0)
    vol_fail_errno(error, _("Cannot write"));
  else
    copy_permissions(path, file);
  return file;
}

bool vol_staging_commit(VolStaging *staging, GError **error) {
  staging->is_settled = staging->has_folder ? rename(staging->folder, staging->ready) == 0
                                            : rename(staging->temporary, staging->target) == 0;
  return (staging->is_settled && (!staging->has_folder || move_into_place(staging))) ||
         vol_fail_errno(error, _("Cannot write"));
}

void vol_staging_clear(VolStaging *staging) {
  if (!staging->is_settled) {
    dissolve(staging->folder, false);
    unlink(staging->temporary);
  }
  vol_file_close(staging->file);
  g_free(staging->target);
  g_free(staging->temporary);
  g_free(staging->folder);
  g_free(staging->ready);
}
