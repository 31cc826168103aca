/* A thin cover over libhdf5: its lock, errors, handles, types and attributes. */
#pragma once

#include "core/base.h"

#include <hdf5.h>
#include <vol/volume.h>

/* Not every build of the library is safe for threads, so every call needs this lock. */
GRecMutexLocker *h5_lock(void);

/* Any identifier; negative if there is none. Declare it with g_auto(), after the lock. */
typedef hid_t H5Handle;

void h5_close(H5Handle handle);

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(H5Handle, h5_close, H5I_INVALID_HID)

/* These set an error from the call that has just failed, and return false. */
bool h5_fail_reading(GError **error);
bool h5_fail_writing(GError **error);

/* Whether that call's deepest complaint holds these words. */
bool h5_failed_with(const char *words);

H5Handle h5_open(const char *path, VolJob *job, GError **error);

/* Nothing is read from other files, which might be pipes or devices. Give this as the access list
 * of every call that takes a path: it makes a link to another file fail. */
hid_t h5_get_access(void);
bool h5_failed_at_link(void);

/* False for virtual datasets and external storage. Ask it first: their very shape opens files. */
bool h5_is_self_contained(hid_t dataset);

/* Refuses those too. */
H5Handle h5_open_dataset(hid_t location, const char *name, GError **error);

/* A new handle for a voxel type in the machine's byte order. A colour is an array of bytes. */
H5Handle h5_encode_type(VolType type);

/* The narrowest voxel type that holds the values; VOL_STORED if they are not plain numbers. */
VolType h5_decode_type(hid_t type);

/* Leaves `values` alone, and returns false, unless the attribute has just `count` numbers. */
bool h5_get_numbers(hid_t object, const char *name, double *values, int count);

/* Several strings are joined by commas. NULL if there is no such text. */
char *h5_dup_text(hid_t object, const char *name);

/* With a `rank` of 0, one value. */
bool h5_set_attribute(hid_t object, const char *name, hid_t type, int rank, const hsize_t *shape,
                      const void *values, GError **error);
bool h5_set_text(hid_t object, const char *name, const char *text, GError **error);
