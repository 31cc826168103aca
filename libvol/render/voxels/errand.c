#include "render/voxels/errand.h"

#include "core/base.h"

void vol_errand_run(VolErrand *errand, VolJob *job) {
  vol_job_parallel(job, errand->items->len, errand->read, errand->data, &errand->error);
  g_atomic_int_set(&errand->is_done, true);
}

static void *run_and_wake(void *data) {
  VolErrand *errand = data;

  vol_errand_run(errand, errand->job);
  if (errand->wake)
    errand->wake(errand->wake_data);
  return NULL;
}

void vol_errand_start(VolErrand *errand, VolWake wake, void *data) {
  errand->job = vol_job_new();
  errand->wake = wake;
  errand->wake_data = data;
  errand->thread = g_thread_try_new("voxels", run_and_wake, errand, NULL);
  if (!errand->thread)
    run_and_wake(errand);
}

bool vol_errand_check(VolErrand *errand, GError **error) {
  if (!errand->error)
    return true;
  g_propagate_error(error, g_steal_pointer(&errand->error));
  return false;
}

void vol_errand_clear(VolErrand *errand) {
  if (errand->thread) {
    vol_job_cancel(errand->job);
    g_thread_join(errand->thread);
  }
  g_clear_pointer(&errand->job, vol_job_free);
  g_clear_error(&errand->error);
}
