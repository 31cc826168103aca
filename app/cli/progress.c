#include "cli.h"

#include <stdio.h>

enum { BAR_WIDTH = 30, FIRST_DELAY = 400000, REDRAW_DELAY = 80000 }; /* delays in microseconds */

static struct {
  GMutex lock;
  int64_t next_draw;
  bool is_wanted;
  bool is_shown;
} bar;

static void erase(void) {
  if (bar.is_shown)
    (void)fputs("\r\033[K", stderr);
  bar.is_shown = false;
}

bool cli_progress_is_due(void) {
  return bar.is_wanted && g_get_monotonic_time() >= bar.next_draw;
}

void cli_progress_draw(const char *stage, double fraction, void *unused) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bar.lock);
  int64_t now = g_get_monotonic_time();
  char cells[BAR_WIDTH + 1] = {0};

  if (now < bar.next_draw)
    return;

  for (int i = 0; i < BAR_WIDTH; i++)
    cells[i] = i + 1 <= fraction * BAR_WIDTH ? '#' : '-';
  (void)fprintf(stderr, "\r%-14s [%s] %3d%%\033[K", stage, cells, (int)(100 * fraction));
  bar.next_draw = now + REDRAW_DELAY;
  bar.is_shown = true;
}

static void warn(const char *message, void *unused) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bar.lock);
  g_autofree char *text = cli_make_printable(g_strdup(message));

  erase();
  (void)fprintf(stderr, _("vol: warning: %s\n"), text);
}

void cli_progress_attach(VolJob *job, bool with_bar) {
  cli_progress_clear();
  bar.is_wanted = with_bar;
  bar.next_draw = g_get_monotonic_time() + FIRST_DELAY;
  vol_job_on_progress(job, with_bar ? cli_progress_draw : NULL, NULL);
  vol_job_on_warning(job, warn, NULL);
}

void cli_progress_clear(void) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&bar.lock);

  erase();
}
