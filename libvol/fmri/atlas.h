/* What the operations that take an --atlas share. */
#pragma once

#include "render/lookup.h"

#include <vol/call.h>

#define VOL_LOOKUP_PARAM                                                                           \
  {                                                                                                \
    .name = "lookup", .type = VOL_PARAM_PATH,                                                      \
    .help = N_("The names of the atlas's labels; by default, the lookup file beside it")           \
  }

/* Leaves `names` NULL if there is no lookup file. */
bool vol_call_load_atlas_names(const VolCall *call, VolLookup **names, GError **error);

/* Whether the headers say that the data lie as the head lay in the scanner, and the atlas on a
 * template. "Aligned" says nothing: many programs write it for any space. */
static inline bool vol_atlas_is_foreign(const VolHeader *atlas, const VolHeader *data) {
  return data->space == VOL_SPACE_SCANNER && atlas->space >= VOL_SPACE_TALAIRACH;
}
