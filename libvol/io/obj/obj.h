/* Wavefront OBJ. */
#pragma once

#include <vol/format.h>

void *vol_obj_read(const char *path, VolCall *call, GError **error);
