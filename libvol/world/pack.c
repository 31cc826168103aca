#include "world/pack.h"

#include "core/base.h"

#include <libdeflate.h>

enum { LEVEL = 2 };

GBytes *vol_blocks_pack(const VolBlock *blocks, size_t count, GError **error) {
  if (memcmp(blocks, blocks + 1, (count - 1) * sizeof *blocks) == 0)
    return g_bytes_new(blocks, sizeof *blocks);

  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);

  if (!compressor) {
    vol_fail_memory(error);
    return NULL;
  }

  size_t room = libdeflate_zlib_compress_bound(compressor, 2 * count);
  g_autofree uint8_t *planes = g_malloc(2 * count + room);
  uint8_t *stream = planes + 2 * count;

  for (size_t i = 0; i < count; i++) {
    planes[i] = blocks[i].density;
    planes[count + i] = blocks[i].material;
  }

  size_t length = libdeflate_zlib_compress(compressor, planes, 2 * count, stream, room);

  libdeflate_free_compressor(compressor);
  return g_bytes_new(stream, length);
}

static bool inflate_all(const void *stream, size_t length, void *bytes, size_t count,
                        GError **error) {
  struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();

  if (!decompressor)
    return vol_fail_memory(error);

  int result = length > 0
                 ? libdeflate_zlib_decompress(decompressor, stream, length, bytes, count, NULL)
                 : LIBDEFLATE_BAD_DATA;

  libdeflate_free_decompressor(decompressor);
  return result == LIBDEFLATE_SUCCESS ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The file is corrupt: a region does not decode"));
}

bool vol_blocks_unpack(GBytes *packed, VolBlock *blocks, size_t count, GError **error) {
  size_t length;
  const void *stream = g_bytes_get_data(packed, &length);

  if (length == sizeof *blocks) {
    VolBlock block = *(const VolBlock *)stream;

    for (size_t i = 0; i < count; i++)
      blocks[i] = block;
    return true;
  }

  g_autofree uint8_t *planes = g_malloc(2 * count);

  if (!inflate_all(stream, length, planes, 2 * count, error))
    return false;
  for (size_t i = 0; i < count; i++)
    blocks[i] = (VolBlock){planes[i], planes[count + i]};
  return true;
}
