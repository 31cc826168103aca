/* A worker's task that reads a file with some options, to show what opening it would give. */
#pragma once

#include "model/image.h"

#include <vol/format.h>

typedef struct {
  char *path;
  char **options; /* as for vol_load() */
  int side;       /* of the picture, in pixels */

  const VolFormat *format; /* set even if reading fails; raw for a file of no known format */
  GString *summary;        /* of what was read, with a line for each warning */
  VolImage *picture;       /* or NULL, and then the summary says why */
} VolscopeGlimpse;

/* Takes `options`. */
VolscopeGlimpse *volscope_glimpse_new(const char *path, char **options, int side);
void volscope_glimpse_free(void *task);

bool volscope_glimpse_run(void *task, VolJob *job, GError **error);
