/* All that libtiff does for us: it lists the directories, and decodes compressed pixels. */
#include "core/base.h"
#include "core/file.h"
#include "io/frames.h"
#include "io/tiff/tiff.h"
#include "io/unpacking.h"
#include "io/voxels.h"
#include "model/header.h"

#include <tiffio.h>

enum {
  BEST_RATIO = 1 << 16, /* more than any of TIFF's codecs shrinks anything */
  WORST_RATIO = 16,     /* more than any swells anything, */
  PADDING = 1 << 18,    /* with this much for its tables */
};

typedef struct {
  TIFF *tiff;
  uint64_t size;
  uint64_t blocks;     /* in the directories so far, */
  double unpacked;     /* and their bytes */
  char complaint[200]; /* libtiff's first */
} Handle;

/* The current directory. A block is a strip or a tile. */
typedef struct {
  uint32_t size[2];
  uint32_t block[2];
  uint32_t count; /* of blocks in a plane */
  uint16_t bits;
  uint16_t format;
  uint16_t samples; /* side by side */
  uint16_t planes;
  uint16_t compression;
  uint16_t photometric;
  uint64_t pitch; /* the bytes in a row of a block */
} Directory;

static int note_error(TIFF *tiff, void *data, const char *module, const char *format,
                      va_list arguments) {
  Handle *handle = data;

  if (!*handle->complaint)
    g_vsnprintf(handle->complaint, sizeof handle->complaint, format, arguments);
  return true;
}

/* libtiff only warns of a tag that is cut off, and of JPEG data that it had to make up. */
static int note_warning(TIFF *tiff, void *data, const char *module, const char *format,
                        va_list arguments) {
  bool is_loss = strstr(format, "IO error") || g_strcmp0(module, "JPEGLib") == 0;

  return !is_loss || note_error(tiff, data, module, format, arguments);
}

static bool fail_damaged(const Handle *handle, GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated or corrupt%s%s"),
                  *handle->complaint ? ": " : "", handle->complaint);
}

/* In `mode`, m is for no mapping, c for strips as they are, and h for reading no directory. */
static bool open_handle(Handle *handle, const char *path, const char *mode, GError **error) {
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc();

  if (!options)
    return vol_fail_memory(error);
  TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, handle);
  TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, handle);
  handle->tiff = TIFFOpenExt(path, mode, options);
  TIFFOpenOptionsFree(options);
  return handle->tiff || fail_damaged(handle, error);
}

static void close_handle(Handle *handle) {
  g_clear_pointer(&handle->tiff, TIFFClose);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Handle, close_handle)

static uint16_t get_short(TIFF *tiff, uint32_t tag, uint16_t fallback) {
  TIFFGetField(tiff, tag, &fallback);
  return fallback;
}

static uint32_t get_long(TIFF *tiff, uint32_t tag, uint32_t fallback) {
  TIFFGetField(tiff, tag, &fallback);
  return fallback;
}

static Directory read_directory(TIFF *tiff) {
  uint16_t samples = get_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
  bool is_planar = get_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
  uint32_t width = get_long(tiff, TIFFTAG_IMAGEWIDTH, 0);
  uint32_t height = get_long(tiff, TIFFTAG_IMAGELENGTH, 0);
  uint32_t rows = MIN(get_long(tiff, TIFFTAG_ROWSPERSTRIP, height), height);
  Directory self = {
    .size = {width, height},
    .block = {get_long(tiff, TIFFTAG_TILEWIDTH, width), get_long(tiff, TIFFTAG_TILELENGTH, rows)},
    .bits = get_short(tiff, TIFFTAG_BITSPERSAMPLE, 1),
    .format = get_short(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
    .samples = is_planar ? 1 : samples,
    .planes = is_planar ? samples : 1,
    .compression = get_short(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
    .photometric = get_short(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
  };

  if (self.compression == COMPRESSION_JPEG && self.photometric == PHOTOMETRIC_YCBCR && !is_planar) {
    TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    self.photometric = PHOTOMETRIC_RGB;
  }
  self.count =
    (TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)) / self.planes;
  self.pitch = ((uint64_t)self.block[0] * self.samples * self.bits + 7) / 8;
  return self;
}

/* VOL_STORED if we have none for it. */
static VolType find_type(const Directory *directory) {
  int bits = directory->bits;
  int doublings = bits <= 8 ? 0 : bits <= 16 ? 1 : bits <= 32 ? 2 : 3;
  bool is_whole = bits == 8 << doublings;

  if (directory->format == SAMPLEFORMAT_IEEEFP)
    return !is_whole || bits == 8 ? VOL_STORED : bits == 64 ? VOL_FLOAT64 : VOL_FLOAT32;
  if (directory->format == SAMPLEFORMAT_INT)
    return is_whole ? VOL_INT8 + 2 * doublings : VOL_STORED;
  if (directory->format != SAMPLEFORMAT_UINT && directory->format != SAMPLEFORMAT_VOID)
    return VOL_STORED;
  if (directory->photometric == PHOTOMETRIC_RGB && bits == 8 && directory->samples >= 3 &&
      directory->samples <= 4)
    return directory->samples == 3 ? VOL_RGB24 : VOL_RGBA32;
  return is_whole || bits < 16 ? VOL_UINT8 + 2 * doublings : VOL_STORED;
}

/* Whether each sample is stored as it is to be in memory, but for its byte order. */
static bool is_unpacked(const Directory *directory) {
  return directory->bits % 8 == 0 &&
         !(directory->bits == 16 && directory->format == SAMPLEFORMAT_IEEEFP);
}

static void unpack_row(const Directory *directory, const uint8_t *from, void *to, int64_t count) {
  int bits = directory->bits;

  if (is_unpacked(directory)) {
    memcpy(to, from, count * bits / 8);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    uint16_t value = 0;

    for (int64_t bit = i * bits; bits < 16 && bit < (i + 1) * bits; bit++)
      value = value << 1 | (from[bit / 8] >> (7 - bit % 8) & 1);
    if (bits == 16)
      ((float *)to)[i] = vol_float_from_half(((const uint16_t *)from)[i]);
    else if (bits > 8)
      ((uint16_t *)to)[i] = value;
    else
      ((uint8_t *)to)[i] = value;
  }
}

/* The last strip stops at the last row; a tile is always whole. */
static uint64_t count_block_bytes(TIFF *tiff, const Directory *directory, uint32_t index) {
  uint64_t left = directory->size[1] - (uint64_t)index * directory->block[1];

  return directory->pitch *
         (TIFFIsTiled(tiff) ? directory->block[1] : MIN(directory->block[1], left));
}

static bool decode_page(const VolPage *page, void *pixels, GError **error) {
  g_auto(Handle) handle = {0};

  if (!open_handle(&handle, page->path, "rmch", error))
    return false;
  if (!TIFFSetSubDirectory(handle.tiff, page->directory))
    return fail_damaged(&handle, error);

  Directory directory = read_directory(handle.tiff);
  int64_t across = vol_ceil_div(page->width, directory.block[0]);
  size_t pixel_size = page->samples * vol_type_get_size(page->type);

  if (directory.size[0] != page->width || directory.size[1] != page->height ||
      find_type(&directory) != page->type)
    return fail_damaged(&handle, error);

  g_autofree uint8_t *block = g_try_malloc_n(directory.block[1], directory.pitch);

  if (!block)
    return vol_fail_memory(error);
  for (uint32_t i = 0; i < directory.count; i++) {
    tmsize_t bytes = (tmsize_t)count_block_bytes(handle.tiff, &directory, i);
    int64_t left = i % across * directory.block[0];
    int64_t top = i / across * directory.block[1];

    *handle.complaint = '\0';
    if ((TIFFIsTiled(handle.tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
          handle.tiff, page->plane * directory.count + i, block, bytes) != bytes ||
        *handle.complaint)
      return fail_damaged(&handle, error);
    for (int64_t y = 0; y < MIN(directory.block[1], page->height - top); y++)
      unpack_row(&directory, block + y * directory.pitch,
                 (char *)pixels + ((top + y) * page->width + left) * pixel_size,
                 MIN(directory.block[0], page->width - left) * directory.samples);
  }
  return true;
}

/* Checks that the page's blocks are in the file, and gives it their offsets if it can use them. */
static bool place_blocks(Handle *handle, const Directory *directory, VolPage *page,
                         GError **error) {
  TIFF *tiff = handle->tiff;
  bool is_raw = directory->compression == COMPRESSION_NONE;
  g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint64_t));
  bool is_one_run = !TIFFIsTiled(tiff);
  uint64_t end = 0;

  for (uint32_t i = 0; i < directory->count; i++) {
    uint64_t offset = TIFFGetStrileOffset(tiff, page->plane * directory->count + i);
    uint64_t stored = TIFFGetStrileByteCount(tiff, page->plane * directory->count + i);
    uint64_t bytes = count_block_bytes(tiff, directory, i);

    if (!vol_voxels_check_room(is_raw ? bytes : stored, offset, handle->size, error))
      return false;
    if (offset == 0 || stored < (is_raw ? bytes : bytes / BEST_RATIO + 1))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("A strip or tile is missing, or too short for the size of the image"));
    if (!is_raw && stored > PADDING &&
        (stored - PADDING) / WORST_RATIO / directory->block[1] > directory->pitch)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("A strip or tile is far too long for the size of the image"));
    handle->unpacked += (double)bytes;
    is_one_run &= i == 0 || offset == end;
    end = offset + bytes;
    g_array_append_val(offsets, offset);
  }

  if (is_raw && is_unpacked(directory) && get_short(tiff, TIFFTAG_FILLORDER, 1) == 1) {
    page->block[0] = directory->block[0];
    page->block[1] = is_one_run ? page->height : directory->block[1];
    page->offsets = g_memdup2(offsets->data, (is_one_run ? 1 : offsets->len) * sizeof(uint64_t));
    page->big_endian = TIFFIsBigEndian(tiff);
  }
  return true;
}

static bool check_directory(Handle *handle, const Directory *directory, GError **error) {
  VolHeader header =
    vol_header_make(VOL_UINT8, MAX(directory->size[0], directory->block[0]),
                    MAX(directory->size[1], directory->block[1]), directory->samples);

  if (*handle->complaint || directory->count == 0)
    return fail_damaged(handle, error);
  if (find_type(directory) == VOL_STORED || directory->photometric == PHOTOMETRIC_YCBCR)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("Pixels of %d bits, sample format %d and photometric interpretation %d are "
                      "not supported"),
                    directory->bits, directory->format, directory->photometric);
  if (get_long(handle->tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
    return vol_fail(
      error, VOL_ERROR_FORMAT,
      _("Volumetric pages (ImageDepth) are not supported; save a page for each slice"));
  if (!TIFFIsCODECConfigured(directory->compression))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The compression scheme %d is not supported"),
                    directory->compression);
  return vol_header_check(&header, error);
}

/* Directories may share their blocks and their tables, and so claim far more than the file has. */
static bool check_totals(const Handle *handle, const GPtrArray *pages, GError **error) {
  if (pages->len > VOL_MOST_PAGES)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file has too many pages: the limit is %d"),
                    VOL_MOST_PAGES);
  return (handle->blocks <= handle->size || fail_damaged(handle, error)) &&
         vol_unpacking_check((uint64_t)fmin(handle->unpacked, 0x1p62), handle->size, error);
}

static bool add_pages(Handle *handle, const char *path, GPtrArray *pages, GError **error) {
  Directory directory = read_directory(handle->tiff);
  VolType type = find_type(&directory);

  if (!check_directory(handle, &directory, error))
    return false;

  for (int plane = 0; plane < directory.planes; plane++) {
    VolPage *page = vol_page_new(path, directory.size[0], directory.size[1], type);

    g_ptr_array_add(pages, page);
    page->samples = type >= VOL_RGB24 ? 1 : directory.samples;
    page->decode = decode_page;
    page->directory = TIFFCurrentDirOffset(handle->tiff);
    page->plane = plane;
    handle->blocks += directory.count;
    if (!place_blocks(handle, &directory, page, error) || !check_totals(handle, pages, error))
      return false;
  }
  return true;
}

static void read_first_tags(TIFF *file, VolTiff *tiff) {
  int unit = get_short(file, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  const char *description = "";

  TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &description);
  tiff->description = g_strdup(description);
  tiff->planes = (int)tiff->pages->len;
  tiff->unit = unit == RESUNIT_INCH ? 25.4 : unit == RESUNIT_CENTIMETER ? 10 : 0;
  for (int axis = 0; axis < 2; axis++) {
    float resolution = 0;

    TIFFGetField(file, TIFFTAG_XRESOLUTION + axis, &resolution);
    tiff->resolution[axis] = isfinite(resolution) && resolution > 0 ? resolution : 0;
  }
}

/* libtiff takes a directory whose link to the next is cut off for the last one. */
static bool check_last_link(const Handle *handle, GError **error) {
  bool is_big = TIFFIsBigTIFF(handle->tiff);
  uint64_t start = TIFFCurrentDirOffset(handle->tiff);
  uint64_t low_bytes = start + (is_big && TIFFIsBigEndian(handle->tiff) ? 6 : 0);
  uint16_t entries;

  if (!vol_file_read(TIFFFileno(handle->tiff), low_bytes, &entries, sizeof entries, error))
    return false;
  entries = TIFFIsByteSwapped(handle->tiff) ? GUINT16_SWAP_LE_BE(entries) : entries;
  return start + (is_big ? 16 + 20 * entries : 6 + 12 * entries) <= handle->size ||
         fail_damaged(handle, error);
}

/* Past 4 GiB ImageJ still writes 32-bit offsets, so only its first directory means anything. */
static bool is_oversized_imagej(const Handle *handle, const VolTiff *tiff) {
  return handle->size > UINT32_MAX && !TIFFIsBigTIFF(handle->tiff) && tiff->description &&
         g_str_has_prefix(tiff->description, "ImageJ=");
}

static bool scan(Handle *handle, const char *path, VolTiff *tiff, VolJob *job, GError **error) {
  for (;;) {
    bool is_thumbnail = get_long(handle->tiff, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE;
    bool is_last = TIFFLastDirectory(handle->tiff);

    if ((!is_thumbnail || (is_last && tiff->pages->len == 0)) &&
        !add_pages(handle, path, tiff->pages, error))
      return false;
    if (!tiff->description && tiff->pages->len > 0)
      read_first_tags(handle->tiff, tiff);
    if (is_last || is_oversized_imagej(handle, tiff))
      return check_last_link(handle, error);
    if (!vol_job_check(job, error))
      return false;
    if (!TIFFReadDirectory(handle->tiff))
      return fail_damaged(handle, error);
  }
}

VolTiff *vol_tiff_scan(const char *path, VolJob *job, GError **error) {
  g_autoptr(VolTiff) tiff = g_new0(VolTiff, 1);
  vol_autoclose int file = vol_file_open(path, &tiff->size, job, error);
  g_auto(Handle) handle = {.size = tiff->size};

  tiff->pages = vol_pages_new();
  if (file < 0 || !open_handle(&handle, path, "rmc", error) ||
      !scan(&handle, path, tiff, job, error))
    return NULL;
  return g_steal_pointer(&tiff);
}

void vol_tiff_free(VolTiff *tiff) {
  g_ptr_array_unref(tiff->pages);
  g_free(tiff->description);
  g_free(tiff);
}
