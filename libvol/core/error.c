#include "core/base.h"

#include <errno.h>

typedef struct {
  GVariant *attachment;
} VolErrorPrivate;

static void vol_error_private_init(VolErrorPrivate *extra) {
  extra->attachment = NULL;
}

static void vol_error_private_copy(const VolErrorPrivate *from, VolErrorPrivate *to) {
  to->attachment = from->attachment ? g_variant_ref(from->attachment) : NULL;
}

static void vol_error_private_clear(VolErrorPrivate *extra) {
  g_clear_pointer(&extra->attachment, g_variant_unref);
}

G_DEFINE_EXTENDED_ERROR(VolError, vol_error)

void vol_error_attach(GError *error, GVariant *attachment) {
  vol_error_private_clear(vol_error_get_private(error));
  vol_error_get_private(error)->attachment = g_variant_ref_sink(attachment);
}

GVariant *vol_error_get_attachment(const GError *error) {
  return vol_error_get_private(error)->attachment;
}

bool vol_fail(GError **error, VolError code, const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  g_propagate_error(error, g_error_new_valist(VOL_ERROR, code, format, arguments));
  va_end(arguments);
  return false;
}

bool vol_fail_errno(GError **error, const char *action) {
  return vol_fail(error, VOL_ERROR_IO, "%s: %s", action, g_strerror(errno));
}

bool vol_fail_memory(GError **error) {
  return vol_fail(error, VOL_ERROR_MEMORY, _("Out of memory"));
}
