/* Does one widget's work off the main thread, where only the latest request matters: a preview, a
 * histogram. Such work is no step of the history, and does not wait for those that are. */
#pragma once

#include <vol/call.h>

typedef struct VolscopeWorker VolscopeWorker;

/* A task holds what is asked and, once `run` has been called on another thread, the answer. */
typedef struct {
  bool (*run)(void *task, VolJob *job, GError **error);
  void (*done)(void *owner, void *task, const GError *error); /* not called if cancelled */
  GDestroyNotify free_task;
} VolscopeTaskType;

VolscopeWorker *volscope_worker_new(void *owner, const VolscopeTaskType *type);

/* One whose tasks are calls. */
VolscopeWorker *volscope_worker_new_for_calls(void *owner,
                                              void (*done)(void *, void *, const GError *));

/* The owner is not called again. */
void volscope_worker_free(VolscopeWorker *worker);

/* Takes the task. One that is running gets a moment to finish, so that a drag sees results. */
void volscope_worker_submit(VolscopeWorker *worker, void *task);

/* No earlier task will be answered. */
void volscope_worker_cancel(VolscopeWorker *worker);

bool volscope_worker_is_busy(const VolscopeWorker *worker);

/* A call of a built-in operation; `arguments` are valid names and values in turn. */
VolCall *volscope_call_new(const char *name, void *input, const char *const *arguments);
