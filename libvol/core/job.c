#include "core/job.h"

#include "core/base.h"
#include "core/machine.h"
#include "core/parallel.h"
#include "core/source.h"

#include <stdatomic.h>

struct VolJob {
  int threads;
  uint64_t memory;
  atomic_bool cancelled;
  bool header_only;
  bool will_save;

  VolProgressHandler progress_handler;
  void *progress_data;
  char *stage;
  VolSpan span;  /* the part of the stage that phases divide */
  VolSpan phase; /* the part of the stage that reports fill */

  GMutex lock; /* for all below */
  VolWarningHandler warning_handler;
  void *warning_data;
  char *subject;
  const char *topic;
  GPtrArray *log;
  GArray *inputs;    /* of FileId */
  GPtrArray *opened; /* paths */
};

typedef struct {
  dev_t device;
  ino_t inode;
} FileId;

VolJob *vol_job_new(void) {
  VolJob *job = g_new0(VolJob, 1);

  vol_job_set_threads(job, vol_machine_get_threads());
  job->memory = vol_machine_get_budget();
  job->inputs = g_array_new(false, false, sizeof(FileId));
  job->opened = g_ptr_array_new_with_free_func(g_free);
  g_mutex_init(&job->lock);
  vol_job_begin_stage(job, "");
  return job;
}

void vol_job_free(VolJob *job) {
  g_mutex_clear(&job->lock);
  g_array_unref(job->inputs);
  g_ptr_array_unref(job->opened);
  g_free(job->stage);
  g_free(job->subject);
  g_free(job);
}

int vol_job_get_threads(const VolJob *job) {
  return job->threads;
}

void vol_job_set_threads(VolJob *job, int threads) {
  job->threads = CLAMP(threads, 1, VOL_MAX_THREADS);
}

uint64_t vol_job_get_memory(const VolJob *job) {
  return job->memory;
}

void vol_job_set_memory(VolJob *job, uint64_t bytes) {
  job->memory = bytes;
}

void vol_job_cancel(VolJob *job) {
  job->cancelled = true;
}

bool vol_job_check(const VolJob *job, GError **error) {
  return !job->cancelled || vol_fail(error, VOL_ERROR_CANCELLED, _("Cancelled"));
}

void vol_job_on_progress(VolJob *job, VolProgressHandler handler, void *data) {
  job->progress_handler = handler;
  job->progress_data = data;
}

void vol_job_begin_stage(VolJob *job, const char *stage) {
  g_free(job->stage);
  job->stage = g_strdup(stage);
  job->span = job->phase = (VolSpan){0, 1};
  vol_job_report(job, 0);
}

void vol_job_set_phase(VolJob *job, int phase, int count) {
  double width = job->span.width / count;

  if (!vol_parallel_is_nested())
    job->phase = (VolSpan){job->span.start + phase * width, width};
}

VolSpan vol_job_enter(VolJob *job) {
  VolSpan outer = job->span;

  if (!vol_parallel_is_nested())
    job->span = job->phase;
  return outer;
}

void vol_job_leave(VolJob *job, VolSpan outer) {
  if (vol_parallel_is_nested())
    return;
  job->phase = job->span;
  job->span = outer;
}

void vol_job_report(VolJob *job, double fraction) {
  if (job->progress_handler && !vol_parallel_is_nested())
    job->progress_handler(job->stage, job->phase.start + fraction * job->phase.width,
                          job->progress_data);
}

void vol_job_on_warning(VolJob *job, VolWarningHandler handler, void *data) {
  job->warning_handler = handler;
  job->warning_data = data;
}

void vol_job_set_subject(VolJob *job, const char *subject) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

  g_free(job->subject);
  job->subject = subject ? g_filename_display_name(subject) : NULL;
}

void vol_job_set_log(VolJob *job, const char *topic, GPtrArray *log) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

  job->topic = topic;
  job->log = log;
}

void vol_job_warn(VolJob *job, const char *format, ...) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
  g_autoptr(GString) message = g_string_new(NULL);
  va_list arguments;

  if (job->log)
    g_string_printf(message, "%s: ", job->topic);
  if (job->subject)
    g_string_append_printf(message, "%s: ", job->subject);
  va_start(arguments, format);
  g_string_append_vprintf(message, format, arguments);
  va_end(arguments);

  if (job->log && g_ptr_array_find_with_equal_func(job->log, message->str, g_str_equal, NULL))
    return;
  if (job->log)
    g_ptr_array_add(job->log, g_strdup(message->str));
  if (job->warning_handler)
    job->warning_handler(message->str, job->warning_data);
  else
    g_printerr(_("warning: %s\n"), message->str);
}

void vol_job_protect(VolJob *job, const struct stat *file) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
  FileId id = {file->st_dev, file->st_ino};

  g_array_append_val(job->inputs, id);
}

bool vol_job_protects(VolJob *job, const char *path) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
  struct stat file;

  if (stat(path, &file) != 0)
    return false;
  for (guint i = 0; i < job->inputs->len; i++) {
    FileId id = g_array_index(job->inputs, FileId, i);

    if (id.device == file.st_dev && id.inode == file.st_ino)
      return true;
  }
  return false;
}

void vol_job_note_file(VolJob *job, const char *path) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

  g_ptr_array_add(job->opened, g_strdup(path));
}

guint vol_job_count_files(VolJob *job) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

  return job->opened->len;
}

void vol_job_list_files(VolJob *job, guint since, GPtrArray *sources) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

  for (guint i = since; i < job->opened->len; i++) {
    g_autoptr(VolSource) source = vol_source_new(job->opened->pdata[i]);

    vol_sources_add(sources, source);
  }
}

void vol_job_set_header_only(VolJob *job, bool header_only) {
  job->header_only = header_only;
}

bool vol_job_is_header_only(const VolJob *job) {
  return job->header_only;
}

void vol_job_expect_to_save(VolJob *job, bool will_save) {
  job->will_save = will_save;
}

bool vol_job_expects_to_save(const VolJob *job) {
  return job->will_save;
}
