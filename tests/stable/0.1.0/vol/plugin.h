/* A plugin is a shared object that ends with VOL_PLUGIN(&op, ...), VOL_PLUGIN_FORMATS(&format, ...)
 * or both. The entry records the sizes that it was built with, so later hosts can load it. */
#pragma once

#include <vol/vol.h>

enum { VOL_PLUGIN_ABI = 1 };

typedef struct {
  int abi;
  size_t descriptor_size;
  size_t param_size;
  size_t port_size;
  const void *const *descriptors; /* ends with NULL */
} VolPluginEntry;

#ifdef __cplusplus
#define VOL_PLUGIN_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define VOL_PLUGIN_EXPORT __attribute__((visibility("default")))
#endif

#define VOL_PLUGIN_ENTRY(symbol, Descriptor, ...)                                                  \
  static const void *const symbol##_list[] = {__VA_ARGS__, NULL};                                  \
  VOL_PLUGIN_EXPORT const VolPluginEntry symbol = {                                                \
    VOL_PLUGIN_ABI, sizeof(Descriptor), sizeof(VolParam), sizeof(VolPort), symbol##_list};

#define VOL_PLUGIN(...) VOL_PLUGIN_ENTRY(vol_plugin_ops, VolOp, __VA_ARGS__)
#define VOL_PLUGIN_FORMATS(...) VOL_PLUGIN_ENTRY(vol_plugin_formats, VolFormat, __VA_ARGS__)
