#include "core/source.h"

#include "core/base.h"
#include "core/file.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <sys/stat.h>

/* Past WHOLE_BYTES, reading all of a source could take far longer than the work, which may need one
 * slice of it. */
enum { BLOCK = 1 << 16, WHOLE_BYTES = 1 << 29, SAMPLED_BYTES = 1 << 22 };

/* A smaller source is hashed about as soon as a thread would have started. */
enum { AHEAD_BYTES = 1 << 20, PATIENCE_MICROSECONDS = 20000 };

#define SAMPLED "sha256-sampled:"
#define UNKNOWN "unknown"

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Hidden files are left out, and links to folders are not followed. */
static void list_folder(const char *folder, GPtrArray *files) {
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);

    if (name[0] == '.')
      continue;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
      g_ptr_array_add(files, g_steal_pointer(&path));
    else if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
      list_folder(path, files);
  }
}

static char *finish(struct sha256_ctx *hash, const char *lead) {
  uint8_t digest[SHA256_DIGEST_SIZE];
  char digits[2 * SHA256_DIGEST_SIZE + 1] = {0};

  sha256_digest(hash, sizeof digest, digest);
  base16_encode_update(digits, sizeof digest, digest);
  return g_strconcat(lead, digits, NULL);
}

/* A program can set the time of modification back, but not that of change. */
static char *make_stamp(const GPtrArray *files, uint64_t *size) {
  struct sha256_ctx hash;

  sha256_init(&hash);
  *size = 0;
  for (guint i = 0; i < files->len; i++) {
    struct stat status = {0};
    int64_t found = stat(files->pdata[i], &status);
    int64_t facts[] = {found,
                       status.st_size,
                       status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec,
                       status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec};

    sha256_update(&hash, sizeof facts, (uint8_t *)facts);
    *size += status.st_size;
  }
  return finish(&hash, "");
}

static VolSource *allocate(const char *path) {
  VolSource *source = g_atomic_rc_box_new0(VolSource);
  g_autofree char *folder = g_path_is_absolute(path) ? NULL : g_get_current_dir();

  source->path = folder ? g_build_filename(folder, path, NULL) : g_strdup(path);
  source->files = g_ptr_array_new_with_free_func(g_free);
  g_mutex_init(&source->lock);
  g_cond_init(&source->hashed);
  return source;
}

VolSource *vol_source_new(const char *path) {
  VolSource *source = allocate(path);

  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    list_folder(source->path, source->files);
  else
    g_ptr_array_add(source->files, g_strdup(source->path));
  g_ptr_array_sort(source->files, compare_paths);
  source->stamp = make_stamp(source->files, &source->size);
  return source;
}

VolSource *vol_source_new_known(const char *path, const char *checksum) {
  VolSource *source = allocate(path);

  source->checksum = g_strdup(checksum);
  return source;
}

static void clear_source(void *data) {
  VolSource *source = data;

  if (source->hasher) {
    vol_job_cancel(source->hasher_job);
    g_thread_join(source->hasher);
  }
  g_clear_pointer(&source->hasher_job, vol_job_free);
  g_cond_clear(&source->hashed);
  g_free(source->path);
  g_free(source->stamp);
  g_free(source->checksum);
  g_ptr_array_unref(source->files);
  g_mutex_clear(&source->lock);
}

void vol_source_unref(void *source) {
  g_atomic_rc_box_release_full(source, clear_source);
}

/* Takes a block at every `stride` bytes. `name` and the size go first, unless `name` is NULL. */
static bool hash_file(struct sha256_ctx *hash, const char *path, const char *name, int64_t stride,
                      VolJob *job) {
  vol_autoclose int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  g_autofree uint8_t *block = g_malloc(BLOCK);
  struct stat status;

  if (file < 0 || fstat(file, &status) != 0)
    return false;
  if (name) {
    g_autofree char *line = g_strdup_printf("%s %" PRId64 "\n", name, (int64_t)status.st_size);

    sha256_update(hash, strlen(line), (uint8_t *)line);
  }

  for (int64_t offset = 0; offset < status.st_size; offset += stride) {
    size_t length = MIN(BLOCK, status.st_size - offset);

    if (!vol_job_check(job, NULL) || !vol_file_read(file, offset, block, length, NULL))
      return false;
    sha256_update(hash, length, block);
  }
  return true;
}

static char *make_checksum(const VolSource *source, VolJob *job) {
  bool is_sampled = source->size > WHOLE_BYTES && g_strcmp0(g_getenv("VOL_CHECKSUM"), "whole") != 0;
  bool is_file = source->files->len == 1 && g_str_equal(source->files->pdata[0], source->path);
  int64_t stride = BLOCK * (is_sampled ? vol_ceil_div((int64_t)source->size, SAMPLED_BYTES) : 1);
  struct sha256_ctx hash;

  sha256_init(&hash);
  for (guint i = 0; i < source->files->len; i++) {
    const char *path = source->files->pdata[i];
    const char *name = path + strlen(source->path);

    if (!hash_file(&hash, path, is_file && !is_sampled ? NULL : name + (*name == '/'), stride, job))
      return g_strdup(UNKNOWN);
  }

  g_autofree char *stamp = make_stamp(source->files, &(uint64_t){0});

  if (!g_str_equal(stamp, source->stamp))
    return g_strdup(UNKNOWN);
  return finish(&hash, is_sampled ? SAMPLED : is_file ? "sha256:" : "sha256-folder:");
}

static void *hash_ahead(void *data) {
  VolSource *source = data;
  char *checksum = make_checksum(source, source->hasher_job);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->lock);

  source->checksum = checksum;
  g_cond_broadcast(&source->hashed);
  return NULL;
}

/* If no thread can start, the work is only put off. */
void vol_source_hash_ahead(VolSource *source, VolJob *job) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->lock);

  if (!vol_job_expects_to_save(job) || vol_job_get_threads(job) == 1 ||
      source->size < AHEAD_BYTES || source->checksum || source->hasher_job)
    return;
  source->hasher_job = vol_job_new();
  source->hasher = g_thread_try_new("checksum", hash_ahead, source, NULL);
}

const char *vol_source_get_checksum(VolSource *source, VolJob *job, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->lock);

  while (source->hasher && !source->checksum) {
    if (!vol_job_check(job, error))
      return NULL;
    g_cond_wait_until(&source->hashed, &source->lock,
                      g_get_monotonic_time() + PATIENCE_MICROSECONDS);
  }

  g_autofree char *checksum = source->checksum ? NULL : make_checksum(source, job);

  if (checksum && vol_job_check(job, error))
    source->checksum = g_steal_pointer(&checksum);
  return source->checksum;
}

bool vol_checksum_is_whole(const char *checksum) {
  return !g_str_has_prefix(checksum, SAMPLED) && !g_str_equal(checksum, UNKNOWN);
}

GPtrArray *vol_sources_new(void) {
  return g_ptr_array_new_with_free_func(vol_source_unref);
}

void vol_sources_add(GPtrArray *sources, VolSource *source) {
  for (guint i = 0; i < sources->len; i++)
    if (g_str_equal(((VolSource *)sources->pdata[i])->path, source->path))
      return;
  g_ptr_array_add(sources, g_atomic_rc_box_acquire(source));
}

void vol_sources_merge(GPtrArray *sources, const GPtrArray *more) {
  for (guint i = 0; more && i < more->len; i++)
    vol_sources_add(sources, more->pdata[i]);
}
