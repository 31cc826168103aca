/* What reading and writing MetaImage share. */
#pragma once

#include <vol/format.h>

/* Our extras (io/extras.h) are cut into fields of this name, numbered from 1: MetaIO fails on a
 * value of 500 bytes. */
#define VOL_METAIMAGE_EXTRAS "Volscope_%d"

/* The spellings of a scalar type, as "first|second". We write the first. */
const char *vol_metaimage_get_type_names(VolType type);

void *vol_metaimage_read(const char *path, VolCall *call, GError **error);
