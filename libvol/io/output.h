/* Atomic writing: a file is written under another name, synced, and renamed. See io/staging.h. */
#pragma once

#include <vol/format.h>

/* Whether `path` may be written: for refusing before long work. */
bool vol_output_check(const char *path, VolJob *job, GError **error);

VolOutput *vol_output_open(const char *path, VolJob *job, GError **error);

/* Another file of the same result and in the same folder, such as the voxels of a detached header.
 * It belongs to `output`, and is committed with it. */
VolOutput *vol_output_add_sibling(VolOutput *output, const char *path, GError **error);

/* For a library that opens the file by name. It must write in place, and close before commit. */
const char *vol_output_get_temporary_path(const VolOutput *output);

/* Takes a descriptor, such as one that locks the file being replaced, and closes it last. */
void vol_output_hold(VolOutput *output, int file);

uint64_t vol_output_get_length(const VolOutput *output);

/* Adds room at the end, or fails at once if the disk lacks it. Threads then fill it with
 * vol_output_write_at(). */
bool vol_output_reserve(VolOutput *output, uint64_t length, uint64_t *offset, GError **error);
bool vol_output_write_at(VolOutput *output, uint64_t offset, const void *bytes, size_t length,
                         GError **error);

/* The text of io/history.h, which the output owns once it is offered. A writer takes it to put it
 * in the file, and gets "" if there is none. To peek gives NULL once it is taken. */
void vol_output_offer_history(VolOutput *output, char *history);
const char *vol_output_take_history(VolOutput *output);
const char *vol_output_peek_history(const VolOutput *output);

bool vol_output_commit(VolOutput *output, GError **error);

/* Removes the temporary files, unless they were committed. */
void vol_output_free(VolOutput *output);

/* All of the above for bytes that are at hand. An error names the file. */
bool vol_save_bytes(const void *bytes, size_t length, const char *path, VolJob *job,
                    GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolOutput, vol_output_free)
