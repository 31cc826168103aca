#include "model/volume.h"

#include "core/base.h"
#include "core/file.h"
#include "core/memory.h"
#include "model/data.h"

/* Stored voxels wait in a buffer of about this size to be converted. */
enum { STAGING_BYTES = 1 << 20 };

struct VolVolume {
  VolData base;
  VolHeader header;
  void *voxels;   /* if they are in memory; then they belong to `source` */
  VolReader read; /* otherwise */
  void *source;
  GDestroyNotify free_source;
  VolVolume *coarser;
  GHashTable *attachments;
};

static void finalize(void *data) {
  VolVolume *volume = data;

  if (volume->free_source)
    volume->free_source(volume->source);
  vol_unref(volume->coarser);
  g_clear_pointer(&volume->attachments, g_hash_table_unref);
}

VolVolume *vol_volume_new_from_reader(const VolHeader *header, VolReader read, void *source,
                                      GDestroyNotify free_source) {
  VolVolume *volume = vol_data_new(VOL_KIND_VOLUME, sizeof *volume, finalize);

  volume->header = *header;
  volume->read = read;
  volume->source = source;
  volume->free_source = free_source;
  return volume;
}

VolVolume *vol_volume_new_lent(const VolHeader *header, void *voxels, void *owner,
                               GDestroyNotify release) {
  VolVolume *volume = vol_volume_new_from_reader(header, NULL, owner, release);

  volume->voxels = voxels;
  return volume;
}

VolVolume *vol_volume_new_take(const VolHeader *header, void *voxels) {
  return vol_volume_new_lent(header, voxels, voxels, vol_free);
}

VolVolume *vol_volume_new(const VolHeader *header, void **voxels, VolJob *job, GError **error) {
  if (!vol_header_check(header, error) ||
      !vol_memory_require(job, vol_header_count_bytes(header), error))
    return NULL;

  *voxels = vol_alloc(vol_header_count_voxels(header), vol_type_get_size(header->type), error);
  return *voxels ? vol_volume_new_take(header, *voxels) : NULL;
}

static bool read_stored(void *source, const VolTile *into, GError **error) {
  return vol_volume_read(source, VOL_STORED, into, error);
}

VolVolume *vol_volume_with_header(VolVolume *volume, const VolHeader *header) {
  VolVolume *twin = vol_volume_new_from_reader(header, read_stored, vol_ref(volume), vol_unref);

  twin->voxels = volume->voxels;
  return twin;
}

const VolHeader *vol_volume_get_header(const VolVolume *volume) {
  return &volume->header;
}

static bool needs_conversion(const VolVolume *volume, VolType as) {
  return as != VOL_STORED && (as != volume->header.type || vol_header_is_scaled(&volume->header));
}

const void *vol_volume_peek(const VolVolume *volume, VolType as) {
  return needs_conversion(volume, as) ? NULL : volume->voxels;
}

void *vol_volume_peek_source(const VolVolume *volume, VolReader read) {
  return volume->read == read ? volume->source : NULL;
}

size_t vol_volume_get_voxel_size(const VolVolume *volume, VolType as) {
  return vol_type_get_size(as == VOL_STORED ? volume->header.type : as);
}

static VolTile in_memory(const VolVolume *volume, const VolTile *box) {
  VolTile all = vol_tile_make(volume->voxels, vol_type_get_size(volume->header.type),
                              (int64_t[4]){0}, volume->header.shape);

  return vol_tile_crop(&all, box->origin, box->shape);
}

static void convert(const VolHeader *header, const VolTile *stored, VolType as,
                    const VolTile *into) {
  for (int64_t z = 0; z < into->shape[2]; z++)
    for (int64_t y = 0; y < into->shape[1]; y++) {
      const void *from = vol_tile_row(stored, y, z);
      void *to = vol_tile_row(into, y, z);

      if (as == VOL_FLOAT32)
        VOL_DISPATCH(vol_row_to_floats)(header, from, to, into->shape[0]);
      else
        VOL_DISPATCH(vol_row_to_doubles)(header, from, to, into->shape[0]);
    }
}

static bool read_and_convert(const VolVolume *volume, VolType as, const VolTile *into,
                             GError **error) {
  size_t size = vol_type_get_size(volume->header.type);
  size_t slice_bytes = into->shape[0] * into->shape[1] * size;
  int64_t depth = CLAMP((int64_t)(STAGING_BYTES / slice_bytes), 1, into->shape[2]);
  g_autofree void *staging = g_try_malloc_n(depth, slice_bytes);

  if (!staging)
    return vol_fail_memory(error);

  for (int64_t z = 0; z < into->shape[2]; z += depth) {
    VolTile slab = vol_tile_slab(into, 2, z, depth);
    VolTile stored = vol_tile_make(staging, size, slab.origin, slab.shape);

    if (!volume->read(volume->source, &stored, error))
      return false;
    convert(&volume->header, &stored, as, &slab);
  }
  return true;
}

static bool read_frame(const VolVolume *volume, VolType as, const VolTile *into, GError **error) {
  if (volume->voxels) {
    VolTile stored = in_memory(volume, into);

    if (needs_conversion(volume, as))
      convert(&volume->header, &stored, as, into);
    else
      vol_tile_copy(&stored, into);
    return true;
  }

  if (needs_conversion(volume, as) ? read_and_convert(volume, as, into, error)
                                   : volume->read(volume->source, into, error))
    return true;
  return volume->base.path && vol_file_blame(volume->base.path, error);
}

static bool check_inside(const VolVolume *volume, const VolTile *tile, GError **error) {
  for (int axis = 0; axis < 4; axis++)
    if (tile->origin[axis] < 0 || tile->shape[axis] < 1 ||
        tile->shape[axis] > volume->header.shape[axis] - tile->origin[axis])
      return vol_fail(error, VOL_ERROR_FAILED, _("The region is empty or outside the volume"));
  return true;
}

bool vol_volume_read(const VolVolume *volume, VolType as, const VolTile *into, GError **error) {
  g_return_val_if_fail(as == VOL_STORED || as == VOL_FLOAT32 || as == VOL_FLOAT64, false);
  if (!check_inside(volume, into, error))
    return false;

  for (int64_t t = 0; t < into->shape[3]; t++) {
    VolTile frame = vol_tile_slab(into, 3, t, 1);

    if (!read_frame(volume, as, &frame, error))
      return false;
  }
  return true;
}

bool vol_volume_view(const VolVolume *volume, VolType as, VolTile *tile, void *buffer,
                     GError **error) {
  if (!check_inside(volume, tile, error))
    return false;
  if (vol_volume_peek(volume, as)) {
    *tile = in_memory(volume, tile);
    return true;
  }
  *tile = vol_tile_make(buffer, vol_volume_get_voxel_size(volume, as), tile->origin, tile->shape);
  return vol_volume_read(volume, as, tile, error);
}

bool vol_volume_read_value(const VolVolume *volume, const int64_t index[4], double *value,
                           GError **error) {
  VolTile voxel = vol_tile_make(value, sizeof *value, index, (int64_t[]){1, 1, 1, 1});

  return vol_volume_read(volume, VOL_FLOAT64, &voxel, error);
}

VolVolume *vol_volume_get_coarser(const VolVolume *volume) {
  return volume->coarser;
}

void vol_volume_set_coarser(VolVolume *volume, VolVolume *coarser) {
  vol_unref(volume->coarser);
  volume->coarser = vol_ref(coarser);
}

GBytes *vol_volume_get_attachment(const VolVolume *volume, const char *name) {
  return volume->attachments ? g_hash_table_lookup(volume->attachments, name) : NULL;
}

GList *vol_volume_list_attachments(const VolVolume *volume) {
  GList *names = volume->attachments ? g_hash_table_get_keys(volume->attachments) : NULL;

  return g_list_sort(names, (GCompareFunc)strcmp);
}

void vol_volume_attach(VolVolume *volume, const char *name, GBytes *bytes) {
  if (!volume->attachments)
    volume->attachments =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
  g_hash_table_insert(volume->attachments, g_strdup(name), g_bytes_ref(bytes));
}

static void inherit(void *name, void *bytes, void *volume) {
  if (!vol_volume_get_attachment(volume, name))
    vol_volume_attach(volume, name, bytes);
}

void vol_volume_inherit_attachments(VolVolume *volume, const VolVolume *from) {
  if (from->attachments)
    g_hash_table_foreach(from->attachments, inherit, volume);
}
