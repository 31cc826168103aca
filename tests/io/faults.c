/* faults OLD NEW NAME[,OPTION,VALUE...]...
 *
 * Saves the result of the command NEW over that of OLD, under each name, and makes a fault strike
 * at one system call after another. The functions below stand in for the C library's, in every
 * library. A name of no format is saved as plain bytes, as scenes, recipes and reports are. */
#include "core/base.h"
#include "io/formats.h"
#include "io/output.h"
#include "recipe/recipe.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER "out"

typedef enum { NO_FAULT, FULL_DISK, CANCEL, KILL } Fault;

static struct {
  Fault fault;
  int calls_left; /* negative once it has struck */
  VolJob *job;
  GHashTable *unsynced; /* inodes */
  int writes;
} trap;

/* Whether the call may go ahead. */
static bool pass(bool needs_room) {
  if (trap.fault == NO_FAULT || (trap.fault == FULL_DISK && !needs_room) || trap.calls_left-- > 0)
    return true;
  if (trap.fault == KILL)
    (void)raise(SIGKILL);
  if (trap.fault == CANCEL)
    vol_job_cancel(trap.job);
  else
    errno = ENOSPC;
  return trap.fault == CANCEL;
}

static void mark(int file, bool is_synced) {
  struct stat status;

  if (!trap.unsynced || fstat(file, &status) != 0)
    return;
  if (is_synced)
    g_hash_table_remove(trap.unsynced, GSIZE_TO_POINTER(status.st_ino));
  else
    g_hash_table_add(trap.unsynced, GSIZE_TO_POINTER(status.st_ino));
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite(int file, const void *bytes, size_t length, off_t offset) {
  /* Each write has its own way to fail, but to a kill or a cancel they are much alike. */
  bool is_spared = trap.fault != FULL_DISK && ++trap.writes > 2;

  mark(file, false);
  return is_spared || pass(true) ? syscall(SYS_pwrite64, file, bytes, length, offset) : -1;
}

int fallocate(int file, int mode, off_t offset, off_t length) {
  return pass(true) ? (int)syscall(SYS_fallocate, file, mode, offset, length) : -1;
}

/* Waiting for the disk would prove nothing. */
int fsync(int file) {
  mark(file, true);
  return pass(true) ? 0 : -1;
}

int mkdir(const char *path, mode_t mode) {
  return pass(true) ? mkdirat(AT_FDCWD, path, mode) : -1;
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
  g_assert_true(!trap.unsynced || g_hash_table_size(trap.unsynced) == 0);
  return pass(false) ? renameat2(from_folder, from, to_folder, to, 0) : -1;
}

int rename(const char *from, const char *to) {
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int rmdir(const char *path) {
  return pass(false) ? unlinkat(AT_FDCWD, path, AT_REMOVEDIR) : -1;
}

/* With 64-bit offsets the pwrite above is named pwrite64. Some libraries call the other. */
ssize_t plain_pwrite(int file, const void *bytes, size_t length, off_t offset) __asm__("pwrite");

ssize_t plain_pwrite(int file, const void *bytes, size_t length, off_t offset) {
  return pwrite(file, bytes, length, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

typedef struct {
  void *old;
  void *new;
  const char *path;
  const char *const *options;
  char *old_files; /* as describe_files() gives them */
  char *new_files;
} Trial;

/* A line for each file, with its checksum. */
static char *describe_files(bool with_hidden) {
  g_autoptr(GDir) folder = g_dir_open(FOLDER, 0, NULL);
  g_autoptr(GString) text = g_string_new(NULL);
  GList *names = NULL;

  for (const char *name; (name = g_dir_read_name(folder));)
    if (with_hidden || *name != '.')
      names =
        g_list_insert_sorted(names, g_build_filename(FOLDER, name, NULL), (GCompareFunc)strcmp);
  for (const GList *link = names; link; link = link->next) {
    g_autofree char *bytes = NULL;
    size_t length = 0;

    g_file_get_contents(link->data, &bytes, &length, NULL);

    g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_MD5, (uint8_t *)bytes, length);

    g_string_append_printf(text, "%s %s\n", (char *)link->data, sum);
  }
  g_list_free_full(names, g_free);
  return g_strdup(text->str);
}

static void expect_files(const char *expected, bool with_hidden) {
  g_autofree char *found = describe_files(with_hidden);

  g_assert_cmpstr(found, ==, expected);
}

static void ignore(const char *message, void *data) {
}

static bool save(const Trial *trial, void *data, Fault fault, int calls, GError **error) {
  g_autoptr(VolJob) job = vol_job_new();
  const char *text = data == trial->old ? "old" : "new";

  vol_job_set_threads(job, 1);
  vol_job_on_warning(job, ignore, NULL);
  trap = (typeof(trap)){fault, calls, job, g_hash_table_new(NULL, NULL)};

  bool ok = vol_format_for_writing(trial->path, vol_data_get_kind(data), NULL)
              ? vol_save(data, trial->path, trial->options, job, error)
              : vol_save_bytes(text, strlen(text), trial->path, job, error);

  trap.fault = NO_FAULT;
  g_clear_pointer(&trap.unsynced, g_hash_table_unref);
  return ok;
}

static void save_safely(const Trial *trial, void *data) {
  g_autoptr(GError) error = NULL;

  save(trial, data, NO_FAULT, 0, &error);
  g_assert_no_error(error);
}

static void expect_refusal(const Trial *trial, const GError *error, const char *pattern) {
  g_assert_nonnull(error);
  if (!g_str_has_prefix(error->message, trial->path) ||
      !g_regex_match_simple(pattern, error->message, 0, 0))
    g_error("The message lacks the file or the cause: %s", error->message);
  expect_files(trial->old_files, true);
}

/* Each of these three starts and ends with the old files, and says whether the fault struck. */
static bool fill_disk(const Trial *trial, int calls) {
  g_autoptr(GError) error = NULL;

  save(trial, trial->new, FULL_DISK, calls, &error);
  if (trap.calls_left >= 0) {
    save_safely(trial, trial->old);
    return false;
  }
  expect_refusal(trial, error, "No space left|disk is full");
  return true;
}

static bool cancel(const Trial *trial, int calls) {
  g_autoptr(GError) error = NULL;

  if (!save(trial, trial->new, CANCEL, calls, &error)) {
    g_assert_error(error, VOL_ERROR, VOL_ERROR_CANCELLED);
    expect_files(trial->old_files, true);
    return true;
  }

  bool has_struck = trap.calls_left < 0;

  expect_files(trial->new_files, true);
  save_safely(trial, trial->old);
  return has_struck;
}

static int wait_for(pid_t child) {
  int status = -1;

  waitpid(child, &status, 0);
  return status;
}

/* A kill among the renames of several files leaves the rest to the next reader, or writer. */
G_GNUC_UNUSED static bool kill_writer(const Trial *trial, int calls) {
  pid_t child = fork();

  if (child == 0)
    _exit(!save(trial, trial->new, KILL, calls, NULL));

  int status = wait_for(child);
  g_autofree char *found = describe_files(false);

  g_assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  if (!g_str_equal(found, trial->old_files)) {
    g_autoptr(VolJob) job = vol_job_new();

    vol_job_on_warning(job, ignore, NULL);
    vol_unref(vol_load(trial->path, VOL_KIND_ANY, trial->options, job, NULL));
    expect_files(trial->new_files, true);
  }
  save_safely(trial, trial->old);
  expect_files(trial->old_files, true);
  return status != 0;
}

/* Without its capabilities, root too is bound by a folder's permissions. */
static void forbid_writing(const Trial *trial) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
  g_autoptr(GError) error = NULL;

  chmod(FOLDER, 0555);

  pid_t child = fork();

  if (child == 0) {
    syscall(SYS_capset, &header, none);
    save(trial, trial->new, NO_FAULT, 0, &error);
    expect_refusal(trial, error, "Permission denied");
    _exit(0);
  }

  int status = wait_for(child);

  chmod(FOLDER, 0755);
  g_assert_cmpint(status, ==, 0);
}

static int strike_everywhere(const Trial *trial, bool (*strike)(const Trial *trial, int calls)) {
  int calls = 0;

  while (strike(trial, calls))
    calls++;
  return calls;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  return remove(path);
}

static void try_name(void *old, void *new, const char *argument) {
  g_auto(GStrv) words = g_strsplit(argument, ",", -1);
  g_autofree char *path = g_build_filename(FOLDER, words[0], NULL);
  Trial trial = {old, new, path, (const char *const *)words + 1};

  g_printerr("%s\n", argument);
  mkdir(FOLDER, 0755);
  save_safely(&trial, new);
  trial.new_files = describe_files(false);
  save_safely(&trial, old);
  trial.old_files = describe_files(false);
  g_assert_cmpstr(trial.old_files, !=, trial.new_files);

  /* At the least there are a write, a sync and a rename. */
  g_assert_cmpint(strike_everywhere(&trial, fill_disk), >=, 2);
  g_assert_cmpint(strike_everywhere(&trial, cancel), >=, 3);
#ifndef __SANITIZE_ADDRESS__ /* under which each fork is slow */
  g_assert_cmpint(strike_everywhere(&trial, kill_writer), >=, 3);
#endif
  forbid_writing(&trial);

  nftw(FOLDER, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
  g_free(trial.old_files);
  g_free(trial.new_files);
}

static void *run_command(const char *command) {
  g_auto(GStrv) words = g_strsplit(command, " ", -1);
  g_autoptr(VolRecipe) recipe = vol_recipe_new();
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GError) error = NULL;

  vol_job_set_threads(job, 1);
  vol_recipe_add_words(recipe, (const char *const *)words, NULL, &error);
  g_assert_no_error(error);

  g_autoptr(VolCall) call = vol_recipe_run(recipe, NULL, NULL, NULL, job, &error);

  g_assert_no_error(error);
  return vol_ref(vol_call_get_output(call, NULL));
}

int main(int argc, char **argv) {
  vol_init();

  g_autoptr(VolData) old = run_command(argv[1]);
  g_autoptr(VolData) new = run_command(argv[2]);

  for (int i = 3; i < argc; i++)
    try_name(old, new, argv[i]);
  return 0;
}
