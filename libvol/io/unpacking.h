/* The limit that keeps a small file from taking hours or filling the disk. A file may unpack to
 * 500 times its size or to an allowance, whichever is more. VOL_UNPACK_LIMIT sets the allowance. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* For what is decoded on opening. The allowance is 4 GiB, or up to 16 GiB for a file as large as
 * deflate makes a blank volume.
 */
bool vol_unpacking_check(uint64_t unpacked, uint64_t stored, GError **error);

/* The same for data in many files. One that is named twice, by any names, counts once. */
bool vol_unpacking_check_files(uint64_t unpacked, const GPtrArray *paths, GError **error);

/* For a file that leaves its blank parts out and is read by region. The allowance is 64 GiB. */
bool vol_unpacking_check_sparse(uint64_t unpacked, uint64_t stored, GError **error);
