/* GLib locks and counts with futexes and atomics that ThreadSanitizer cannot see, so it would
 * report all that they guard. Preloaded, this library tells it of each. Other programs are
 * unaffected. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#pragma weak __tsan_acquire
#pragma weak __tsan_release

/* GLib's own function. */
#define REAL(name)                                                                                 \
  ({                                                                                               \
    static _Thread_local void *address;                                                            \
    (typeof(&(name)))(address ?: (address = dlsym(RTLD_NEXT, #name)));                             \
  })

static void acquire(void *object) {
  if (__tsan_acquire)
    __tsan_acquire(object);
}

static void release(void *object) {
  if (__tsan_release)
    __tsan_release(object);
}

void g_mutex_lock(GMutex *mutex) {
  REAL(g_mutex_lock)(mutex);
  acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex) {
  gboolean is_ours = REAL(g_mutex_trylock)(mutex);

  if (is_ours)
    acquire(mutex);
  return is_ours;
}

void g_mutex_unlock(GMutex *mutex) {
  release(mutex);
  REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex) {
  release(mutex);
  REAL(g_cond_wait)(cond, mutex);
  acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time) {
  release(mutex);

  gboolean is_signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);

  acquire(mutex);
  return is_signalled;
}

/* The macros g_once() and g_once_init_enter() load these two addresses in the caller's code. */
typedef struct {
  GOnce *once;
  GThreadFunc func;
  gpointer arg;
} Once;

static gpointer run_once(gpointer data) {
  const Once *call = data;
  gpointer result = call->func(call->arg);

  release((void *)&call->once->status);
  return result;
}

gpointer g_once_impl(GOnce *once, GThreadFunc func, gpointer arg) {
  gpointer result = REAL(g_once_impl)(once, run_once, &(Once){once, func, arg});

  acquire((void *)&once->status);
  return result;
}

gboolean(g_once_init_enter)(volatile void *location) {
  gboolean is_first = REAL(g_once_init_enter)(location);

  acquire((void *)location);
  return is_first;
}

void(g_once_init_leave)(volatile void *location, gsize result) {
  release((void *)location);
  REAL(g_once_init_leave)(location, result);
}

/* Whoever drops the last reference must see what the other holders did. */
gboolean g_atomic_ref_count_dec(gatomicrefcount *arc) {
  release(arc);

  gboolean is_last = REAL(g_atomic_ref_count_dec)(arc);

  if (is_last)
    acquire(arc);
  return is_last;
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(gpointer box) {
  acquire(box);
  if (clear_box)
    clear_box(box);
}

void g_atomic_rc_box_release_full(gpointer mem_block, GDestroyNotify clear_func) {
  release(mem_block);
  clear_box = clear_func;
  REAL(g_atomic_rc_box_release_full)(mem_block, acquire_and_clear);
}

void g_atomic_rc_box_release(gpointer mem_block) {
  g_atomic_rc_box_release_full(mem_block, NULL);
}
