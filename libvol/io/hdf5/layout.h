/* Volscope's own layout, which docs/formats/hdf5.md describes, and the module's entry points. */
#pragma once

#include "io/hdf5/library.h"

#include <vol/format.h>

#define H5_VERSION_ATTRIBUTE "volscope_version"
#define H5_VOXELS "data"
#define H5_PYRAMID "pyramid"
#define H5_ATTACHMENTS "attachments"

enum { H5_LAYOUT_VERSION = 1, H5_MOST_LEVELS = 32 };

/* All of a header but its shape and type, as attributes of a dataset. */
bool h5_write_header(hid_t dataset, const VolHeader *header, GError **error);
bool h5_read_header(hid_t dataset, VolHeader *header, GError **error);

/* What other programs' attributes say of the spacing and the scaling. */
void h5_read_conventions(hid_t dataset, VolHeader *header);

void *h5_read(const char *path, VolCall *call, GError **error);
void *h5_read_minc(const char *path, VolCall *call, GError **error);
bool h5_write(void *data, VolOutput *output, VolCall *call, GError **error);
