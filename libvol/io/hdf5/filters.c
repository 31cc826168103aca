#include "io/hdf5/filters.h"

#include "io/shuffle.h"

#include <libdeflate.h>
#include <lzf.h>

enum { LZF_FILTER = 32000, OVERHEAD = 1024 /* the most that filters add to a small chunk */ };

/* Its third setting is the size of a chunk. */
static size_t decode_lzf(unsigned flags, size_t count, const unsigned settings[], size_t length,
                         size_t *capacity, void **buffer) {
  void *plain = count > 2 ? H5allocate_memory(settings[2], false) : NULL;
  size_t plain_length = plain ? lzf_decompress(*buffer, length, plain, settings[2]) : 0;

  H5free_memory(plain_length > 0 ? *buffer : plain);
  if (plain_length > 0) {
    *buffer = plain;
    *capacity = settings[2];
  }
  return plain_length;
}

void h5_set_up_filters(void) {
  const char *folders = g_getenv("HDF5_PLUGIN_PATH") ?: "";

  /* In Python, h5py may have given the same library its own, which also encodes. */
  if (H5Zget_filter_info(LZF_FILTER, &(unsigned){0}) < 0)
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, LZF_FILTER, .decoder_present = true,
                                .name = "lzf", .filter = decode_lzf});
  if (!g_regex_match_simple("^:*(/[^:]*+:*+)++$", folders, G_REGEX_RAW, 0))
    H5PLset_loading_state(0);
}

bool h5_find_filters(hid_t dataset, H5Filters *filters, GError **error) {
  g_auto(H5Handle) settings = H5Dget_create_plist(dataset);
  int count = H5Pget_nfilters(settings);
  bool is_compressed = false;
  unsigned options = 0;

  *filters = (H5Filters){0};
  for (int i = 0; i < count; i++) {
    char name[32] = "";
    H5Z_filter_t filter = H5Pget_filter2(settings, i, NULL, NULL, NULL, sizeof name, name, NULL);

    if (H5Zfilter_avail(filter) <= 0)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The dataset needs the HDF5 filter %d (%s), which is not installed. Name "
                        "its folder in HDF5_PLUGIN_PATH, or save the data with gzip"),
                      filter, g_str_is_ascii(name) ? name : "?");
    filters->is_shuffled_last = is_compressed && filter == H5Z_FILTER_SHUFFLE && i == count - 1;
    if (is_compressed && filter != H5Z_FILTER_FLETCHER32 && !filters->is_shuffled_last)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The dataset is filtered again after its compression, so there is no "
                        "telling how far it inflates. Rewrite it with `h5repack -f GZIP=4`"));

    filters->is_deflated |= filter == H5Z_FILTER_DEFLATE;
    filters->is_shuffled |= filter == H5Z_FILTER_SHUFFLE;
    filters->packs |= filter == H5Z_FILTER_NBIT || filter == H5Z_FILTER_SCALEOFFSET ||
                      filter >= H5Z_FILTER_RESERVED;
    is_compressed |=
      filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_SZIP || filter == LZF_FILTER;
  }

  H5Pget_chunk_opts(settings, &options);
  filters->is_usual = filters->is_deflated && count == 1 + filters->is_shuffled &&
                      !filters->is_shuffled_last && options == 0;
  return true;
}

/* Other bytes, such as a checksum, may follow the stream. */
static bool inflate_within(const void *bytes, size_t length, void *plain, size_t *room,
                           enum libdeflate_result *result, GError **error) {
  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

  if (!inflater)
    return vol_fail_memory(error);
  *result = libdeflate_zlib_decompress_ex(inflater, bytes, length, plain, *room, &length, room);
  libdeflate_free_decompressor(inflater);
  return true;
}

static bool fail_size(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file is damaged: a compressed chunk does not inflate to its size"));
}

bool h5_inflate(const void *bytes, size_t length, void *plain, size_t plain_length,
                GError **error) {
  size_t found = plain_length;
  enum libdeflate_result result = LIBDEFLATE_BAD_DATA;

  if (!inflate_within(bytes, length, plain, &found, &result, error))
    return false;
  if (result == LIBDEFLATE_BAD_DATA)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is damaged: a compressed chunk does not match its checksum"));
  return (result == LIBDEFLATE_SUCCESS && found == plain_length) || fail_size(error);
}

/* Bytes that are not deflate's are left to the library: the filter may have been passed over. */
bool h5_check_chunk(hid_t dataset, const hsize_t *start, const H5Filters *filters, size_t count,
                    GError **error) {
  g_auto(H5Handle) type = H5Dget_type(dataset);
  size_t size = H5Tget_size(type);
  size_t plain_length = count * size;
  size_t room = 2 * plain_length + OVERHEAD;
  hsize_t length = 0;

  if (H5Dget_chunk_storage_size(dataset, start, &length) < 0 || length == 0)
    return true;
  if (length > room)
    return fail_size(error);

  g_autofree uint8_t *bytes = g_try_malloc(length + room);

  if (!bytes)
    return vol_fail_memory(error);
  if (H5Dread_chunk(dataset, H5P_DEFAULT, start, &(uint32_t){0}, bytes) < 0)
    return h5_fail_reading(error);
  if (filters->is_shuffled_last)
    VOL_DISPATCH(vol_unshuffle)(memcpy(bytes + length, bytes, length), bytes, size, length / size);

  enum libdeflate_result result = LIBDEFLATE_BAD_DATA;

  if (!inflate_within(bytes, length, bytes + length, &room, &result, error))
    return false;
  return result == LIBDEFLATE_BAD_DATA ||
         (result == LIBDEFLATE_SUCCESS && (room >= plain_length || filters->packs)) ||
         fail_size(error);
}
