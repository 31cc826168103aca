/* The parts of a volume that only the library and its two programs use. */
#pragma once

#include "model/header.h"
#include "model/tile.h"
#include "model/type.h"

/* Takes a buffer from vol_alloc(). */
VolVolume *vol_volume_new_take(const VolHeader *header, void *voxels);

/* Over packed voxels that belong to someone else, and do not count against the budget. They must
 * last until `release` is called with `owner`. */
VolVolume *vol_volume_new_lent(const VolHeader *header, void *voxels, void *owner,
                               GDestroyNotify release);

/* The same stored voxels under another header of the same shape and voxel size. */
VolVolume *vol_volume_with_header(VolVolume *volume, const VolHeader *header);

/* All the voxels, packed, if they are in memory as `as` asks (see vol_volume_read()); else NULL. */
const void *vol_volume_peek(const VolVolume *volume, VolType as);

/* The volume's source if `read` is its reader; else NULL. */
void *vol_volume_peek_source(const VolVolume *volume, VolReader read);

/* The size of a voxel that is read as `as`. */
size_t vol_volume_get_voxel_size(const VolVolume *volume, VolType as);

/* Gives `tile`, whose origin and shape are set, its voxels: in place if vol_volume_peek() finds
 * them, otherwise read into `buffer`. */
bool vol_volume_view(const VolVolume *volume, VolType as, VolTile *tile, void *buffer,
                     GError **error);

/* One scaled value. */
bool vol_volume_read_value(const VolVolume *volume, const int64_t index[4], double *value,
                           GError **error);

/* The next level of the resolution pyramid, with its own affine, or NULL. Borrowed. */
VolVolume *vol_volume_get_coarser(const VolVolume *volume);

/* Attachments belong to the grid, as SEG-Y trace headers do, and pass to results on that grid. */
GBytes *vol_volume_get_attachment(const VolVolume *volume, const char *name);

/* Their names, sorted. The names are borrowed. */
GList *vol_volume_list_attachments(const VolVolume *volume);

/* These are only for the volume's creator. Each takes a reference of its own. */
void vol_volume_set_coarser(VolVolume *volume, VolVolume *coarser);
void vol_volume_attach(VolVolume *volume, const char *name, GBytes *bytes);
void vol_volume_inherit_attachments(VolVolume *volume, const VolVolume *from);
