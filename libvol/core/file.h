/* File descriptors. Files are read with pread(), never mapped, so one that shrinks is an error. */
#pragma once

#include <vol/job.h>

/* Opens a regular file to read, and keeps the job from writing over it. -1 on failure. */
int vol_file_open(const char *path, uint64_t *size, VolJob *job, GError **error);

/* Puts a file's name before an error, unless that is a cancellation, and returns false. */
bool vol_file_blame(const char *path, GError **error);

/* A file with no name, which vanishes when closed, however the process ends. It lies in VOL_TMPDIR,
 * TMPDIR or /var/tmp; /tmp is often memory. */
int vol_file_open_temporary(GError **error);
const char *vol_file_get_temporary_folder(void);

/* Adds to an error where temporary files go, and how to move them. */
void vol_file_blame_temporary(GError **error);

/* Both move all the bytes or fail. */
bool vol_file_read(int file, uint64_t offset, void *bytes, size_t length, GError **error);
bool vol_file_write(int file, uint64_t offset, const void *bytes, size_t length, GError **error);

/* The seconds that all threads together have spent in those two and in vol_file_sync(). */
double vol_file_get_seconds(void);

bool vol_file_sync(int file, GError **error);
void vol_file_close(int file);

static inline void vol_close_indirect(const int *file) {
  vol_file_close(*file);
}

#define vol_autoclose __attribute__((cleanup(vol_close_indirect)))
