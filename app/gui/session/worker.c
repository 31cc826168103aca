#include "session/worker.h"

#include <gio/gio.h>

enum { PATIENCE_MS = 250 };

struct VolscopeWorker {
  void *owner;
  VolscopeTaskType type;
  void *running;
  VolJob *job; /* of the running task */
  void *waiting;
  guint patience;
};

VolscopeWorker *volscope_worker_new(void *owner, const VolscopeTaskType *type) {
  VolscopeWorker worker = {owner, *type};

  return g_rc_box_dup(sizeof worker, &worker);
}

static bool run_call(void *call, VolJob *job, GError **error) {
  return vol_call_run(call, job, error);
}

VolscopeWorker *volscope_worker_new_for_calls(void *owner,
                                              void (*done)(void *, void *, const GError *)) {
  return volscope_worker_new(owner,
                             &(VolscopeTaskType){run_call, done, (GDestroyNotify)vol_call_free});
}

void volscope_worker_free(VolscopeWorker *worker) {
  volscope_worker_cancel(worker);
  g_rc_box_release(worker);
}

static void run_in_thread(GTask *thread, void *source, void *data, GCancellable *cancellable) {
  VolscopeWorker *worker = data;
  GError *error = NULL;

  if (worker->type.run(worker->running, worker->job, &error))
    g_task_return_boolean(thread, true);
  else
    g_task_return_error(thread, error);
}

static void on_finished(GObject *source, GAsyncResult *result, void *data);

static void ignore_warning(const char *message, void *data) {
}

static void start(VolscopeWorker *worker) {
  g_autoptr(GTask) thread = g_task_new(NULL, NULL, on_finished, g_rc_box_acquire(worker));

  worker->running = g_steal_pointer(&worker->waiting);
  worker->job = vol_job_new();
  vol_job_on_warning(worker->job, ignore_warning, NULL);
  g_task_set_task_data(thread, worker, NULL);
  g_task_run_in_thread(thread, run_in_thread);
}

static void on_finished(GObject *source, GAsyncResult *result, void *data) {
  VolscopeWorker *worker = data;
  g_autoptr(VolJob) job = g_steal_pointer(&worker->job);
  g_autoptr(GError) error = NULL;
  void *task = g_steal_pointer(&worker->running);

  g_task_propagate_boolean(G_TASK(result), &error);
  g_clear_handle_id(&worker->patience, g_source_remove);
  if (worker->waiting)
    start(worker);
  if (vol_job_check(job, NULL))
    worker->type.done(worker->owner, task, error);
  worker->type.free_task(task);
  g_rc_box_release(worker);
}

static void lose_patience(void *data) {
  VolscopeWorker *worker = data;

  worker->patience = 0;
  vol_job_cancel(worker->job);
}

void volscope_worker_submit(VolscopeWorker *worker, void *task) {
  g_clear_pointer(&worker->waiting, worker->type.free_task);
  worker->waiting = task;
  if (!worker->running)
    start(worker);
  else if (!worker->patience)
    worker->patience = g_timeout_add_once(PATIENCE_MS, lose_patience, worker);
}

void volscope_worker_cancel(VolscopeWorker *worker) {
  g_clear_pointer(&worker->waiting, worker->type.free_task);
  g_clear_handle_id(&worker->patience, g_source_remove);
  if (worker->job)
    vol_job_cancel(worker->job);
}

bool volscope_worker_is_busy(const VolscopeWorker *worker) {
  return worker->waiting || (worker->job && vol_job_check(worker->job, NULL));
}

VolCall *volscope_call_new(const char *name, void *input, const char *const *arguments) {
  VolCall *call = vol_call_new(vol_op_find(name, NULL));

  vol_call_add_input(call, NULL, input, NULL);
  for (; *arguments; arguments += 2)
    vol_call_set(call, arguments[0], arguments[1], NULL);
  return call;
}
