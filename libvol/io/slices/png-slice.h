/* A PNG file as one slice of a volume. */
#pragma once

#include "io/pages.h"

bool vol_png_has_signature(const uint8_t *head);

/* Reads the header, and refuses a file that is cut. */
VolPage *vol_png_scan(const char *path, VolJob *job, GError **error);
