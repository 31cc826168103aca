/* The fuzz targets: each gives its input to one parser, or to a few that are related. */
#pragma once

#include <vol/error.h>

void targets_init(void);

/* The input is a bundle: see bundle.h. A parser's refusal sets the error; a fault aborts. */
void targets_run(const char *name, const uint8_t *bytes, size_t length, GError **error);
