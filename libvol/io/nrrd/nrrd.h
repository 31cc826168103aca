/* What reading and writing NRRD share. */
#pragma once

#include <vol/format.h>

/* The key of our key/value pair: see io/extras.h. */
#define VOL_NRRD_EXTRAS "Volscope"

/* The spellings of a scalar type, as "first|second". We write the first. */
const char *vol_nrrd_get_type_names(VolType type);

/* How the axes in the file become those of a volume. */
typedef struct {
  VolHeader header;
  int64_t rank;
  int64_t sizes[16];
  int64_t woven;   /* frames that stand side by side in each voxel */
  int folded_axis; /* the spatial axis that the other frames follow in the file; -1 after all */
} VolNrrdAxes;

bool vol_nrrd_read_axes(GHashTable *fields, VolType type, VolNrrdAxes *axes, GError **error);

void *vol_nrrd_read(const char *path, VolCall *call, GError **error);
