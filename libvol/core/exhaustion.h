/* Large buffers can be refused, and that is an error like any other. But GLib and FFTW abort when
 * they cannot have a small one, as Pango does for a thread, and some libraries use the null
 * pointer. */
#pragma once

/* For a program: makes such a crash a message on stderr, and exit status 1. Files that were being
 * written are left as after a kill. Call it once the locale is set. */
void vol_exit_on_exhaustion(const char *program);
