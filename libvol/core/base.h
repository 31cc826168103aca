/* What every source file of the project uses: errors, gettext and the C basics. */
#pragma once

#include "config.h"

#include <glib/gi18n-lib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <vol/error.h>

/* Sets a VOL_ERROR_IO that ends with the system's words for `errno`, and returns false. */
bool vol_fail_errno(GError **error, const char *action);

/* Sets a VOL_ERROR_MEMORY for an allocation that the system refused, and returns false. */
bool vol_fail_memory(GError **error);

/* Data for a program to act on, carried by an error of our domain. Takes a floating reference. */
void vol_error_attach(GError *error, GVariant *attachment);
GVariant *vol_error_get_attachment(const GError *error);

static inline int64_t vol_ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

static inline int64_t vol_round_up(int64_t value, int64_t multiple) {
  return vol_ceil_div(value, multiple) * multiple;
}
