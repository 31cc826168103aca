#include "core/exhaustion.h"

#include "core/base.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Composed in advance, since there will be no memory to do it with. */
static char farewell[512];

/* Several threads may run out at once. One speaks, and the others wait for the end. */
static void leave(void) {
  static atomic_flag is_leaving = ATOMIC_FLAG_INIT;

  while (atomic_flag_test_and_set(&is_leaving))
    pause();
  while (write(STDERR_FILENO, farewell, strlen(farewell)) < 0 && errno == EINTR)
    continue;
  _exit(EXIT_FAILURE);
}

static void on_fatal_message(const char *domain, GLogLevelFlags level, const char *message,
                             void *data) {
  if (strstr(message, "failed to allocate") || strstr(message, "Error creating thread"))
    leave();
  g_log_default_handler(domain, level, message, NULL);
}

/* Any other crash goes on when this returns. */
static void on_crash(int number) {
  if (errno == ENOMEM)
    leave();
  (void)raise(number);
}

/* A sanitizer's handler is left in place. */
static void watch(int number) {
  struct sigaction before;

  if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
    sigaction(number, &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_RESETHAND}, NULL);
}

void vol_exit_on_exhaustion(const char *program) {
  g_snprintf(farewell, sizeof farewell, "%s: %s\n", program,
             _("Out of memory or of threads. A lower --memory and fewer --threads need less"));
  g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_message, NULL);
  watch(SIGABRT);
  watch(SIGSEGV);
}
