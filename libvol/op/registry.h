/* All known operations, formats and generators. The registry keeps its own copy of each descriptor,
 * at today's size and with the defaults filled in. */
#pragma once

#include <vol/format.h>
#include <vol/generator.h>

/* The struct sizes of a descriptor that was built with these headers. */
#define VOL_SIZES_OF(Descriptor)                                                                   \
  (&(VolPluginEntry){VOL_PLUGIN_ABI, sizeof(Descriptor), sizeof(VolParam), sizeof(VolPort), NULL})

/* These refuse a name that is taken, and a descriptor that is unsound. */
bool vol_registry_add_op(const void *descriptor, const VolPluginEntry *sizes, GError **error);
bool vol_registry_add_format(const void *descriptor, const VolPluginEntry *sizes, GError **error);
bool vol_registry_add_generator(const void *descriptor, const VolPluginEntry *sizes,
                                GError **error);

/* The registry's copies of all that was added since this was last called. */
GSList *vol_registry_take_recent(void);

/* Takes a descriptor off its list. It stays valid. */
void vol_registry_withdraw(void *descriptor);

/* Hold this while changing a registry that other threads may read. */
GRecMutexLocker *vol_registry_lock(void);

/* In order of name; NULL past the last. */
const VolFormat *vol_format_get(int index);
const VolGenerator *vol_generator_get(int index);

/* An option of any format, or NULL. */
const VolParam *vol_registry_find_format_option(const char *name);

/* A descriptor's text in the user's language; "" for NULL. */
const char *vol_translate(const char *text);
