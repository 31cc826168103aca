/* The voxels of a dataset, in and out. */
#pragma once

#include "io/hdf5/library.h"

enum { H5_TIME = 3, H5_CHANNEL = 4, H5_MAX_RANK = 5 };

/* Which dimension of a dataset stands for each of x, y, z, time and channel; -1 for none. */
typedef struct {
  int rank;
  hsize_t shape[H5_MAX_RANK];
  int dimension[5];
} H5Axes;

/* Gives the axes, and a header with the type and shape. `roles` has a letter for each dimension: t
 * for time, c for channel, any other for space. Of those in space the last is x, whatever its name.
 * If `roles` is NULL or does not fit, the order is the end of t, c, z, y, x, with t for a fourth.
 */
bool h5_describe_dataset(hid_t dataset, const char *roles, H5Axes *axes, VolHeader *header,
                         GError **error);

/* A volume that reads the dataset by region, and keeps the file open. */
VolVolume *h5_read_dataset(hid_t dataset, const H5Axes *axes, const VolHeader *header, VolJob *job,
                           GError **error);

/* All the values of a small dataset as `type`, for vol_free(). NULL if it is absent, unreadable, or
 * has more than `most` of them. */
void *h5_read_whole(hid_t location, const char *name, hid_t type, int64_t most, int64_t *count);

/* An empty dataset for such a volume, in compressed chunks, with the groups that lead to it. */
H5Handle h5_create_dataset(hid_t file, const char *name, const VolHeader *header, GError **error);

/* Fills the first dataset from the volume, and each other with the next level of its pyramid. The
 * volume is read once, on all threads: call this one without the lock. */
bool h5_write_levels(const H5Handle *datasets, int count, VolVolume *volume, VolJob *job,
                     GError **error);
