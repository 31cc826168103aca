/* Runs the session's work off the main thread, one piece at a time. */
#include "core/base.h"
#include "session/private.h"

static void start_next(VolscopeSession *self);

static void free_work(VolscopeWork *work) {
  g_free(work->title);
  g_free(work->path);
  g_strfreev(work->words);
  g_free(work->text);
  vol_unref(work->data);
  vol_node_unref(work->node);
  g_clear_pointer(&work->change, vol_change_free);
  g_clear_pointer(&work->document, vol_document_free);
  vol_job_free(work->job);
  g_ptr_array_unref(work->warnings);
  g_free(work);
}

static void on_progress(const char *stage, double fraction, void *data) {
  VolscopeWork *work = data;

  g_atomic_int_set(&work->permille, (int)(1000 * fraction));
}

static void on_warning(const char *message, void *warnings) {
  g_ptr_array_add(warnings, g_strdup(message));
}

static void run_in_thread(GTask *task, void *session, void *data, GCancellable *cancellable) {
  VolscopeWork *work = data;
  GError *error = NULL;

  if (work->run(work, &error))
    g_task_return_boolean(task, true);
  else
    g_task_return_error(task, error);
}

static void on_done(GObject *source, GAsyncResult *result, void *data) {
  VolscopeSession *self = VOLSCOPE_SESSION(source);
  VolscopeWork *work = data;
  g_autoptr(GError) error = NULL;

  g_task_propagate_boolean(G_TASK(result), &error);
  if (work->finish)
    work->finish(work, error);
  else if (error)
    volscope_session_report(self, error);

  for (guint i = 0; !error && i < work->warnings->len; i++)
    volscope_session_warn(self, "%s", (char *)work->warnings->pdata[i]);

  g_debug("%s: %s", error ? "failed" : "done", work->title);
  free_work(g_queue_pop_head(&self->queue));
  if (g_queue_is_empty(&self->queue))
    volscope_session_set_preview(self, NULL, NULL, VOLSCOPE_REPLACE_LAYER);
  else
    start_next(self);
  volscope_session_notify(self, VOLSCOPE_CHANGE_BUSY);
  g_application_release(g_application_get_default());
}

static void start_next(VolscopeSession *self) {
  VolscopeWork *work = g_queue_peek_head(&self->queue);
  g_autoptr(GTask) task = g_task_new(self, NULL, on_done, work);
  GError *error = NULL;

  /* Old results may fill a quarter of the budget; the rest is for the work. */
  vol_document_trim(self->document, vol_job_get_memory(work->job) / 4);

  g_application_hold(g_application_get_default());
  g_task_set_task_data(task, work, NULL);
  if (work->begin && !work->begin(work, &error))
    g_task_return_error(task, error);
  else
    g_task_run_in_thread(task, run_in_thread);
}

void volscope_session_enqueue(VolscopeSession *self, const VolscopeWork *template) {
  VolscopeWork *work = g_memdup2(template, sizeof *template);

  work->session = self;
  work->job = vol_job_new();
  work->warnings = g_ptr_array_new_with_free_func(g_free);
  vol_job_on_progress(work->job, on_progress, work);
  vol_job_on_warning(work->job, on_warning, work->warnings);

  g_queue_push_tail(&self->queue, work);
  if (self->queue.length == 1)
    start_next(self);
  volscope_session_notify(self, VOLSCOPE_CHANGE_BUSY);
}

bool volscope_session_is_busy(VolscopeSession *self) {
  return !g_queue_is_empty(&self->queue);
}

bool volscope_session_is_writing(VolscopeSession *self) {
  for (GList *link = self->queue.head; link; link = link->next)
    if (((VolscopeWork *)link->data)->writes)
      return true;
  return false;
}

const char *volscope_session_get_progress(VolscopeSession *self, double *fraction) {
  VolscopeWork *work = g_queue_peek_head(&self->queue);

  *fraction = work ? g_atomic_int_get(&work->permille) / 1000.0 : 0;
  return work ? work->title : NULL;
}

void volscope_session_cancel(VolscopeSession *self) {
  while (self->queue.length > 1)
    free_work(g_queue_pop_tail(&self->queue));
  if (self->queue.head)
    vol_job_cancel(((VolscopeWork *)self->queue.head->data)->job);
}
