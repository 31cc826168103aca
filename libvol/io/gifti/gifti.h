/* GIfTI: brain surfaces, as arrays in XML. */
#pragma once

#include <vol/format.h>

/* The attributes of a DataArray, by name, and the text of its Data. */
typedef struct {
  GHashTable *attributes;
  GString *text;
} VolGiftiArray;

/* The numbers in rows of `columns`, whatever their type, order and encoding. Needs vol_free(). */
double *vol_gifti_array_decode(const VolGiftiArray *array, int columns, int64_t *rows,
                               const char *path, VolJob *job, GError **error);

/* "NIFTI_XFORM_MNI_152". */
const char *vol_gifti_name_space(VolSpace space);

void *vol_gifti_read(const char *path, VolCall *call, GError **error);
bool vol_gifti_write(void *mesh, VolOutput *output, VolCall *call, GError **error);
