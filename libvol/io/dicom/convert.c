/* Running dcm2niix on one series, in a private folder that holds links to its files. */
#include "core/base.h"
#include "core/file.h"
#include "io/dicom/dicom.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define FOLDER_PREFIX "vol-dicom-"
#define STEM "volume"

enum { POLL_MILLISECONDS = 20, LONGEST_LOG = 1 << 20, SURELY_LOCKED_SECONDS = 60 };

/* It is locked while in use, so that one which a killed process left can be told and removed. */
typedef struct {
  char *path;
  int lock;
} Folder;

static void remove_folder(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *file = g_build_filename(path, name, NULL);

    unlink(file);
  }
  rmdir(path);
}

static int lock_folder(const char *path) {
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

  if (folder < 0 || flock(folder, LOCK_EX | LOCK_NB) == 0)
    return folder;
  close(folder);
  return -1;
}

static void remove_abandoned_folders(void) {
  g_autoptr(GDir) parent = g_dir_open(vol_file_get_temporary_folder(), 0, NULL);

  for (const char *name; parent && (name = g_dir_read_name(parent));) {
    g_autofree char *path = g_build_filename(vol_file_get_temporary_folder(), name, NULL);
    struct stat status;
    bool is_ours = g_str_has_prefix(name, FOLDER_PREFIX) &&
                   strlen(name) == strlen(FOLDER_PREFIX "XXXXXX") && lstat(path, &status) == 0 &&
                   status.st_uid == geteuid() &&
                   time(NULL) - status.st_mtime > SURELY_LOCKED_SECONDS;
    vol_autoclose int lock = is_ours ? lock_folder(path) : -1;

    if (lock >= 0)
      remove_folder(path);
  }
}

static bool make_folder(Folder *folder, GError **error) {
  g_autofree char *path =
    g_build_filename(vol_file_get_temporary_folder(), FOLDER_PREFIX "XXXXXX", NULL);

  remove_abandoned_folders();
  if (!g_mkdtemp(path)) {
    vol_fail_errno(error, _("Cannot create"));
    vol_file_blame_temporary(error);
    return false;
  }
  folder->lock = lock_folder(path);
  folder->path = g_steal_pointer(&path);
  return true;
}

static void clear_folder(Folder *folder) {
  if (folder->path)
    remove_folder(folder->path);
  vol_file_close(folder->lock);
  g_free(folder->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folder, clear_folder)

static bool stage(const GPtrArray *files, const char *folder, VolJob *job, GError **error) {
  for (guint i = 0; i < files->len; i++) {
    const VolDicomFile *file = files->pdata[i];
    g_autofree char *path = g_strdup_printf("%s/%08u.dcm", folder, i);
    g_autofree char *target = realpath(file->path, NULL);

    if (vol_dicom_needs_unpacking(file)) {
      if (!vol_dicom_unpack(file, path, job, error))
        return false;
    } else if (!target || symlink(target, path) != 0) {
      vol_fail_errno(error, _("Cannot create"));
      vol_file_blame_temporary(error);
      return false;
    }
  }
  return true;
}

static void die_with_parent(void *data) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Until the child closes its output, or the job is cancelled. */
static void collect(int pipe, GString *log, VolJob *job) {
  char text[4096];

  while (vol_job_check(job, NULL)) {
    if (poll(&(struct pollfd){pipe, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0)
      continue;

    ssize_t length = read(pipe, text, sizeof text);

    if (length == 0 || (length < 0 && errno != EINTR))
      return;
    if (length > 0 && log->len < LONGEST_LOG)
      g_string_append_len(log, text, length);
  }
}

/* Options: no saved defaults, sidecar or compression; rows and 3D acquisitions as they are stored;
 * and the standard rescaling for Philips too. */
static bool run(const char *folder, GString *log, int *status, VolJob *job, GError **error) {
  g_autofree char *found = g_find_program_in_path("dcm2niix");
  g_autofree char *program = found ? g_canonicalize_filename(found, NULL) : NULL;
  const char *arguments[] = {program, "-g", "i", "-b", "n",  "-z", "n", "-y", "n", "-x",
                             "i",     "-p", "n", "-f", STEM, "-o", ".", ".",  NULL};
  g_autoptr(GError) problem = NULL;
  int ends[2];
  GPid child;

  if (!program)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("Reading DICOM needs the program dcm2niix, which is not on the PATH. Install "
                      "it: on Debian, `apt install dcm2niix`"));
  if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
    return vol_fail_errno(error, _("Cannot run dcm2niix"));

  vol_autoclose int pipe = ends[0];
  bool started =
    g_spawn_async_with_fds(folder, (char **)arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                           die_with_parent, NULL, &child, -1, ends[1], ends[1], &problem);

  close(ends[1]);
  if (!started)
    return vol_fail(error, VOL_ERROR_IO, "%s: %s", _("Cannot run dcm2niix"), problem->message);

  collect(pipe, log, job);
  if (!vol_job_check(job, NULL))
    kill(child, SIGKILL);
  while (waitpid(child, status, 0) < 0 && errno == EINTR)
    continue;
  return vol_job_check(job, error);
}

static int compare_names(const void *one, const void *other) {
  return strcmp(*(char *const *)one, *(char *const *)other);
}

/* Beside a volume, dcm2niix may write resampled or trimmed copies of it, and overlays. */
static GPtrArray *list_outputs(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

  for (const char *name; folder && (name = g_dir_read_name(folder));)
    if (g_str_has_prefix(name, STEM) && g_str_has_suffix(name, ".nii") &&
        !g_regex_match_simple("_(Tilt|Eq|ADC|ROI)", name, G_REGEX_RAW, 0))
      g_ptr_array_add(names, g_strdup(name));
  g_ptr_array_sort(names, compare_names);
  return names;
}

static void ignore_warning(const char *message, void *data) {
}

/* Doubts about dcm2niix's own header would mean nothing to the user. */
static bool load_outputs(const char *folder, VolDicomResult *result, GError **error) {
  g_autoptr(GPtrArray) names = list_outputs(folder);
  g_autoptr(VolJob) quiet = vol_job_new();

  vol_job_on_warning(quiet, ignore_warning, NULL);
  for (guint i = 0; i < names->len; i++) {
    const char *suffix = (char *)names->pdata[i] + strlen(STEM);
    g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
    VolVolume *volume = vol_load(path, VOL_KIND_VOLUME, NULL, quiet, error);

    if (!volume)
      return false;
    suffix += *suffix == '_';
    g_ptr_array_add(result->volumes, volume);
    g_ptr_array_add(result->suffixes, g_strndup(suffix, strlen(suffix) - strlen(".nii")));
  }
  return true;
}

static bool fail_with_log(const GString *log, GError **error) {
  g_autofree char *text = g_strstrip(g_utf8_make_valid(log->str, -1));
  const char *cause = strstr(text, "Error") ?: strstr(text, "Unsupported") ?: strrchr(text, '\n') ?: text;

  cause += *cause == '\n';
  return vol_fail(error, VOL_ERROR_FORMAT, _("dcm2niix cannot convert it: %.*s"),
                  (int)strcspn(cause, "\n"), cause);
}

bool vol_dicom_convert(const GPtrArray *files, VolDicomResult *result, VolJob *job,
                       GError **error) {
  g_auto(Folder) folder = {.lock = -1};
  int status = -1;

  *result = (VolDicomResult){g_ptr_array_new_with_free_func(vol_unref),
                             g_ptr_array_new_with_free_func(g_free), g_string_new(NULL)};
  if (!make_folder(&folder, error) || !stage(files, folder.path, job, error) ||
      !run(folder.path, result->log, &status, job, error))
    return false;

  /* It also counts it a failure when it cannot make the resampled copy, which we do not want. */
  if (status != 0 && !(WIFEXITED(status) && strstr(result->log->str, "Only able to")))
    return fail_with_log(result->log, error);
  return load_outputs(folder.path, result, error) &&
         (result->volumes->len > 0 || fail_with_log(result->log, error));
}

void vol_dicom_result_clear(VolDicomResult *result) {
  g_clear_pointer(&result->volumes, g_ptr_array_unref);
  g_clear_pointer(&result->suffixes, g_ptr_array_unref);
  if (result->log)
    g_string_free(g_steal_pointer(&result->log), true);
}
