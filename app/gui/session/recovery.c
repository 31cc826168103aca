/* Each piece of kept work is a folder, which its owner holds a lock on. The system releases the
 * lock however the process ends. */
#include "session/recovery.h"

#include "core/base.h"
#include "core/file.h"
#include "io/output.h"
#include "recipe/document/scene-file.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { DELAY = 1000 }; /* milliseconds from a change to its being kept */

typedef struct {
  char *folder;
  char *file;
  int lock;
} Store;

struct _VolscopeRecovery {
  GObject parent;
  VolscopeSession *session;
  Store *store;
  Store *resumed; /* that is being loaded */
  guint timer;
  bool is_writing;
  bool has_complained;
};

G_DEFINE_FINAL_TYPE(VolscopeRecovery, volscope_recovery, G_TYPE_OBJECT)

static char *dup_home(void) {
  return g_build_filename(g_get_user_state_dir(), "volscope", "recovery", NULL);
}

static void release(Store *store) {
  vol_file_close(store->lock);
  g_free(store->folder);
  g_free(store->file);
  g_free(store);
}

static void erase(Store *store) {
  g_autoptr(GDir) folder = g_dir_open(store->folder, 0, NULL);

  /* A write that was cut short leaves a file too. */
  for (const char *name; folder && (name = g_dir_read_name(folder));)
    unlinkat(store->lock, name, 0);
  g_rmdir(store->folder);
  release(store);
}

/* NULL if another has it. */
static Store *acquire(const char *home, const char *name) {
  Store *store = g_new(Store, 1);

  store->folder = g_build_filename(home, name, NULL);
  store->file = g_build_filename(store->folder, "unsaved" VOL_SCENE_EXTENSION, NULL);
  store->lock = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (store->lock < 0 || flock(store->lock, LOCK_EX | LOCK_NB) != 0)
    g_clear_pointer(&store, release);
  return store;
}

static Store *acquire_abandoned(void) {
  g_autofree char *home = dup_home();
  g_autoptr(GDir) folder = g_dir_open(home, 0, NULL);

  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    Store *store = acquire(home, name);

    if (store && g_file_test(store->file, G_FILE_TEST_EXISTS))
      return store;
    g_clear_pointer(&store, release);
  }
  return NULL;
}

static Store *acquire_new(GError **error) {
  g_autofree char *home = dup_home();
  g_autofree char *name = g_uuid_string_random();
  g_autofree char *folder = g_build_filename(home, name, NULL);
  Store *store = g_mkdir_with_parents(folder, 0700) == 0 ? acquire(home, name) : NULL;

  if (!store)
    vol_fail_errno(error, home);
  return store;
}

static void complain(VolscopeRecovery *self, const GError *error) {
  if (!self->has_complained)
    volscope_session_warn(self->session,
                          _("Work could not be kept for recovery, so save it often: %s"),
                          error->message);
  self->has_complained = true;
}

static void write_in_thread(GTask *task, void *source, void *text, GCancellable *cancellable) {
  VolscopeRecovery *self = source;
  g_autoptr(VolJob) job = vol_job_new();
  GError *error = NULL;

  if (vol_save_bytes(text, strlen(text), self->store->file, job, &error))
    g_task_return_boolean(task, true);
  else
    g_task_return_error(task, error);
}

static void on_written(GObject *source, GAsyncResult *result, void *unused) {
  VolscopeRecovery *self = VOLSCOPE_RECOVERY(source);
  g_autoptr(GError) error = NULL;

  self->is_writing = false;
  if (g_task_propagate_boolean(G_TASK(result), &error))
    g_debug("kept for recovery");
  else
    complain(self, error);
  g_application_release(g_application_get_default());
}

static bool start_writing(VolscopeRecovery *self, const VolDocument *document, GError **error) {
  if (!self->store && !(self->store = acquire_new(error)))
    return false;

  char *text = vol_scene_file_format(document, NULL, error);

  if (!text)
    return false;

  g_autoptr(GTask) task = g_task_new(self, NULL, on_written, NULL);

  self->is_writing = true;
  g_application_hold(g_application_get_default());
  g_task_set_task_data(task, text, g_free);
  g_task_run_in_thread(task, write_in_thread);
  return true;
}

static gboolean keep(void *data) {
  VolscopeRecovery *self = data;
  const VolDocument *document = volscope_session_get_document(self->session);
  g_autoptr(GError) error = NULL;

  if (self->is_writing)
    return G_SOURCE_CONTINUE;

  self->timer = 0;
  if (!vol_document_is_modified(document))
    g_clear_pointer(&self->store, erase);
  else if (!start_writing(self, document, &error))
    complain(self, error);
  return G_SOURCE_REMOVE;
}

static void on_changed(VolscopeRecovery *self, VolscopeChange what) {
  if ((what & VOLSCOPE_CHANGE_HISTORY) && !self->timer)
    self->timer = g_timeout_add(DELAY, keep, self);
  if (self->resumed && !volscope_session_is_busy(self->session))
    g_clear_pointer(&self->resumed, release);
}

static void on_used(VolscopeRecovery *self, const char *path) {
  if (!self->resumed || !g_str_equal(path, self->resumed->file) || self->is_writing)
    return;
  g_clear_pointer(&self->store, erase);
  self->store = g_steal_pointer(&self->resumed);
}

static void finalize(GObject *object) {
  VolscopeRecovery *self = VOLSCOPE_RECOVERY(object);

  g_clear_handle_id(&self->timer, g_source_remove);
  g_clear_pointer(&self->store, erase);
  g_clear_pointer(&self->resumed, release);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_recovery_parent_class)->finalize(object);
}

static void volscope_recovery_class_init(VolscopeRecoveryClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void volscope_recovery_init(VolscopeRecovery *self) {
}

VolscopeRecovery *volscope_recovery_new(VolscopeSession *session) {
  VolscopeRecovery *self = g_object_new(VOLSCOPE_TYPE_RECOVERY, NULL);

  self->session = g_object_ref(session);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(session, "used", G_CALLBACK(on_used), self, G_CONNECT_SWAPPED);
  return self;
}

bool volscope_recovery_is_available(void) {
  Store *store = acquire_abandoned();

  if (!store)
    return false;
  release(store);
  return true;
}

bool volscope_recovery_resume(VolscopeRecovery *self) {
  Store *store = acquire_abandoned();

  if (!store)
    return false;
  volscope_session_load_scene(self->session, store->file, true);
  self->resumed = store;
  return true;
}

void volscope_recovery_discard(void) {
  g_autoptr(GPtrArray) stores = g_ptr_array_new_with_free_func((GDestroyNotify)erase);

  for (Store *store; (store = acquire_abandoned());)
    g_ptr_array_add(stores, store);
}

bool volscope_recovery_owns(const char *path) {
  g_autofree char *home = dup_home();

  return g_str_has_prefix(path, home);
}
