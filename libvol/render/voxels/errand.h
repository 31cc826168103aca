/* Reading a list of things for the GPU: at once for a figure, and on a thread for a window. */
#pragma once

#include "render/renderer.h"

/* Fill in the first three, and leave the rest zero. */
typedef struct {
  VolTask read;
  void *data;
  const GArray *items;

  GThread *thread;
  VolJob *job;
  VolWake wake;
  void *wake_data;
  GError *error;
  int is_done;
} VolErrand;

/* Either reads now, or starts a thread that calls `wake` when it is done. */
void vol_errand_run(VolErrand *errand, VolJob *job);
void vol_errand_start(VolErrand *errand, VolWake wake, void *data);

static inline bool vol_errand_is_done(const VolErrand *errand) {
  return g_atomic_int_get(&errand->is_done);
}

/* Once it is done: whether all was read. */
bool vol_errand_check(VolErrand *errand, GError **error);

/* Stops the reading, if it goes on. */
void vol_errand_clear(VolErrand *errand);
