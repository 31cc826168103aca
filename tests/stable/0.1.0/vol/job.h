/* A job carries the limits, progress, warnings and cancellation of one piece of work. */
#pragma once

#include <vol/error.h>

G_BEGIN_DECLS

typedef struct VolJob VolJob;

/* Called on the thread that runs the job. `fraction` restarts from 0 with each stage. */
typedef void (*VolProgressHandler)(const char *stage, double fraction, void *data);

/* Called on any thread, one call at a time. */
typedef void (*VolWarningHandler)(const char *message, void *data);

/* One item of a parallel loop. No two items run at once with the same `worker`, which is below
 * vol_job_get_threads(). */
typedef bool (*VolTask)(int64_t index, int worker, void *data, GError **error);

/* The limits start from the CPU affinity and from the memory of the cgroup or the machine. */
VolJob *vol_job_new(void);
void vol_job_free(VolJob *job);

int vol_job_get_threads(const VolJob *job);
void vol_job_set_threads(VolJob *job, int threads);

/* The budget, in bytes, for all the data that the process holds while this job runs. */
uint64_t vol_job_get_memory(const VolJob *job);
void vol_job_set_memory(VolJob *job, uint64_t bytes);

/* Safe from any thread and from a signal handler. */
void vol_job_cancel(VolJob *job);

/* False, with VOL_ERROR_CANCELLED, once the job is cancelled. */
bool vol_job_check(const VolJob *job, GError **error);

void vol_job_on_progress(VolJob *job, VolProgressHandler handler, void *data);
void vol_job_report(VolJob *job, double fraction);

/* Without a handler, warnings go to stderr. */
void vol_job_on_warning(VolJob *job, VolWarningHandler handler, void *data);
void vol_job_warn(VolJob *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Runs `task` for 0 <= index < count on the job's threads, with progress. It stops at the first
 * error or on cancellation. A loop inside a task runs on that task's thread, as worker 0. */
bool vol_job_parallel(VolJob *job, int64_t count, VolTask task, void *data, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolJob, vol_job_free)

G_END_DECLS
