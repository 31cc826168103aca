/* Values are read as they are stored: no gamma is applied, and a palette gives its indices. */
#include "io/slices/png-slice.h"

#include "core/base.h"
#include "core/file.h"
#include "io/fields.h"
#include "io/voxels.h"
#include "model/header.h"

#include <png.h>
#include <vol/call.h>

enum { SIGNATURE_BYTES = 8, DEFLATE_RATIO = 1032, READ_AHEAD = 1 << 15 };

#define IDAT ('I' << 24 | 'D' << 16 | 'A' << 8 | 'T')

typedef struct {
  png_structp png;
  png_infop info;
  FILE *file;
  GError **error;
  uint64_t room; /* for the compressed bytes of the current row */
} Reading;

bool vol_png_has_signature(const uint8_t *head) {
  return png_sig_cmp(head, 0, SIGNATURE_BYTES) == 0;
}

static void give_up(png_structp png, const char *message) {
  vol_fail(((Reading *)png_get_error_ptr(png))->error, VOL_ERROR_FORMAT,
           _("The file is truncated or corrupt%s%s"), ": ", message);
  png_longjmp(png, 1);
}

static void ignore(png_structp png, const char *message) {
}

/* After the last row, libpng would inflate whatever is left, however much that is. */
static void read_bytes(png_structp png, png_bytep bytes, size_t length) {
  Reading *reading = png_get_io_ptr(png);
  bool is_pixels = png_get_io_chunk_type(png) == IDAT && png_get_io_state(png) & PNG_IO_CHUNK_DATA;

  if (is_pixels && length > reading->room)
    png_error(png, _("the pixels inflate to far more than the picture holds"));
  reading->room -= is_pixels ? length : 0;
  if (fread(bytes, 1, length, reading->file) != length)
    png_error(png, "Read Error");
}

/* Texts and colour profiles are not wanted, so they are not inflated. */
static void read_header(Reading *reading, VolPage *page) {
  png_structp png = reading->png;

  png_set_read_fn(png, reading, read_bytes);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(png, reading->info);
  png_set_packing(png);
  if (vol_needs_swap(true))
    png_set_swap(png);

  int channels = png_get_channels(png, reading->info);
  bool is_deep = png_get_bit_depth(png, reading->info) == 16;

  page->width = png_get_image_width(png, reading->info);
  page->height = png_get_image_height(png, reading->info);
  page->type = is_deep         ? VOL_UINT16
               : channels < 3  ? VOL_UINT8
               : channels == 3 ? VOL_RGB24
                               : VOL_RGBA32;
  page->samples = page->type >= VOL_RGB24 ? 1 : channels;
}

static void read_pixels(Reading *reading, const VolPage *page, uint8_t *pixels) {
  VolPage found = {0};

  read_header(reading, &found);
  if (!vol_page_matches(&found, page))
    png_error(reading->png, "changed while being read");

  int passes = png_set_interlace_handling(reading->png);
  uint64_t pitch = vol_page_count_bytes(page) / page->height;

  for (int64_t row = 0; row < passes * page->height; row++) {
    reading->room = 2 * pitch + READ_AHEAD;
    png_read_row(reading->png, pixels + row % page->height * pitch, NULL);
  }
  png_read_end(reading->png, NULL);
}

/* libpng fails by a jump to here. With `pixels` it decodes them; without, it fills in the page. */
static bool try_reading(Reading *reading, VolPage *page, void *pixels) {
  if (setjmp(png_jmpbuf(reading->png)))
    return false;
  if (pixels)
    read_pixels(reading, page, pixels);
  else
    read_header(reading, page);
  return true;
}

static bool read_file(FILE *file, VolPage *page, void *pixels, GError **error) {
  Reading reading = {.file = file, .error = error};

  reading.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reading, give_up, ignore);
  reading.info = png_create_info_struct(reading.png);

  bool ok = reading.info ? try_reading(&reading, page, pixels) : vol_fail_memory(error);

  png_destroy_read_struct(&reading.png, &reading.info, NULL);
  return ok;
}

static bool decode_page(const VolPage *page, void *pixels, GError **error) {
  g_autoptr(FILE) file = fopen(page->path, "rbe");
  VolPage copy = *page;

  return file ? read_file(file, &copy, pixels, error) : vol_fail_errno(error, _("Cannot open"));
}

/* The last chunk is looked for near the end, since some programs add a few bytes after it. */
static bool check_length(FILE *file, const VolPage *page, GError **error) {
  char tail[4096];

  fseeko(file, 0, SEEK_END);

  uint64_t size = ftello(file);
  size_t length = MIN(size, sizeof tail);

  if (!vol_file_read(fileno(file), size - length, tail, length, error))
    return false;
  if (!memmem(tail, length, "IEND\xAE\x42\x60\x82", 8))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated: it ends too early"));
  return vol_voxels_check_room(vol_page_count_bytes(page), 0, size * DEFLATE_RATIO * CHAR_BIT,
                               error);
}

VolPage *vol_png_scan(const char *path, VolJob *job, GError **error) {
  g_autoptr(FILE) file = vol_fields_open(path, job, error);
  g_autoptr(VolPage) page = vol_page_new(path, 0, 0, VOL_UINT8);

  page->decode = decode_page;
  if (!file || !read_file(file, page, NULL, error) || !check_length(file, page, error))
    return NULL;
  return g_steal_pointer(&page);
}

static void *read_png(const char *path, VolCall *call, GError **error) {
  VolPage *page = vol_png_scan(path, vol_call_get_job(call), error);

  if (!page)
    return NULL;

  g_autoptr(GPtrArray) pages = vol_pages_new();
  VolHeader header = vol_header_make(page->type, page->width, page->height, 1);

  g_ptr_array_add(pages, page);
  if (page->samples > 1)
    vol_header_set_frames(&header, VOL_AXIS_CHANNEL, page->samples);
  return vol_pages_load(&header, pages, vol_call_get_job(call), error);
}

static VolMatch probe_png(const VolProbe *probe, const VolCall *call) {
  return !probe->is_gzip && vol_png_has_signature(probe->head) ? VOL_MATCH_CERTAIN : VOL_MATCH_NO;
}

const VolFormat vol_format_png_slice = {
  .name = "png-slice",
  .summary = N_("A PNG picture, as a volume of one slice"),
  .extensions = ".png",
  .probe = probe_png,
  .read = read_png,
};
