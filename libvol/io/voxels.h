/* The run of voxels, x fastest, that most volume formats have after their header. */
#pragma once

#include "io/stream.h"

#include <vol/format.h>

typedef struct {
  uint64_t offset; /* where the encoded bytes start in the file */
  VolEncoding encoding;
  uint64_t skip; /* decoded bytes before the first voxel */
  bool big_endian;
  GByteArray *trailer; /* if given, it gets the first decoded bytes after the voxels */
} VolLayout;

/* Raw voxels are read in place. Others are decoded now, into memory or a temporary file. */
VolVolume *vol_voxels_load(const VolHeader *header, const char *path, const VolLayout *layout,
                           VolJob *job, GError **error);

/* A volume over an open file that holds just its voxels, in the machine's byte order. */
VolVolume *vol_voxels_take_file(const VolHeader *header, int file);

/* Reads a box from a run of voxels of the header's shape and type, at `offset` in an open file. */
bool vol_voxels_read(const VolHeader *header, int file, uint64_t offset, bool big_endian,
                     const VolTile *into, GError **error);

/* Fails, calling the file truncated, unless `bytes` of voxels fit in `room` after `skip`. */
bool vol_voxels_check_room(uint64_t bytes, uint64_t skip, uint64_t room, GError **error);

/* What a reader may return while vol_job_is_header_only(). */
VolVolume *vol_voxels_new_unread(const VolHeader *header);

/* Where a reader puts the voxels that it decodes, in any order and from any thread. */
typedef struct {
  char *memory; /* all of them, if they fit the budget */
  int file;     /* or else a temporary file, which the volume owns */
} VolSpool;

/* The volume that will hold them. Write each voxel once before sharing it. */
VolVolume *vol_spool_open(VolSpool *spool, const VolHeader *header, VolJob *job, GError **error);
bool vol_spool_write(const VolSpool *spool, uint64_t offset, const void *bytes, size_t length,
                     GError **error);

typedef struct {
  VolEncoding encoding; /* not VOL_BZIP2 */
  bool big_endian;
  const void *prefix; /* bytes before and after the voxels, inside the encoding */
  size_t prefix_length;
  const void *suffix;
  size_t suffix_length;
} VolPacking;

/* Appends the stored voxels. Compression runs on all threads and gives one stream, whose bytes do
 * not depend on their number. With no volume, it writes the prefix and the suffix alone. */
bool vol_voxels_save(VolOutput *output, const VolVolume *volume, const VolPacking *packing,
                     VolJob *job, GError **error);

/* The option of the formats whose name does not say whether to compress. */
#define VOL_PARAM_COMPRESS                                                                         \
  {                                                                                                \
    .name = "compress", .type = VOL_PARAM_BOOL, .flags = VOL_PARAM_WRITING, .fallback = "false",   \
    .help = N_("Compress the voxels that are written")                                             \
  }

static inline bool vol_needs_swap(bool big_endian) {
  return big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
}
