/* An OpenGL context with no display, through EGL. */
#pragma once

#include <vol/error.h>

typedef struct VolHeadless VolHeadless;

/* On a GPU if there is one, and else in software. It stands in for the thread's context until it is
 * freed, and has a framebuffer of this size bound. */
VolHeadless *vol_headless_new(int width, int height, GError **error);
void vol_headless_free(VolHeadless *headless);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolHeadless, vol_headless_free)
