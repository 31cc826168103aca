/* A TIFF file is its pixels, in one run as ImageJ needs, then a directory for each page. We write
 * those ourselves, so that the pixels go through the parallel writer of all formats. */
#include "core/base.h"
#include "core/job.h"
#include "core/text.h"
#include "io/extras.h"
#include "io/fit.h"
#include "io/output.h"
#include "io/tiff/tiff.h"
#include "io/voxels.h"
#include "model/views.h"
#include "model/volume.h"

#include <tiff.h>
#include <vol/call.h>

enum { HEADER_BYTES = 16, DIRECTORY_ROOM = 400 };

typedef struct {
  const VolHeader *header;
  bool compress;
  bool is_big;
  int64_t channels;
  int64_t pages;
  uint64_t *starts; /* of each page's pixels, then the end of the last */
  double unit;      /* of the resolution, in mm; 0 for none */
  char *description;

  GByteArray *tail;    /* all that follows the pixels */
  GByteArray *entries; /* of the directory being made */
} Writing;

static void clear_writing(Writing *writing) {
  g_free(writing->starts);
  g_free(writing->description);
  g_byte_array_unref(writing->tail);
  g_byte_array_unref(writing->entries);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writing, clear_writing)

static double get_spacing(const Writing *writing, int axis) {
  return vol_affine_spacing(&writing->header->affine, axis) / (writing->unit ?: 1);
}

/* Twelve digits hide what dividing by the unit added. */
static VolNumber format_spacing(const Writing *writing, int axis) {
  VolNumber number;

  g_ascii_formatd(number.text, sizeof number.text, "%.12g", get_spacing(writing, axis));
  return number;
}

static void describe_for_imagej(Writing *writing, const char *extras) {
  const VolHeader *header = writing->header;
  double size = vol_affine_spacing(&header->affine, 0);
  GString *text = g_string_new(NULL);

  if (header->units[0] == VOL_UNIT_MM)
    writing->unit = size < 1e-4 ? 1e-6 : size < 0.1 ? 1e-3 : 1;

  g_string_printf(text, "ImageJ=1.11a\nimages=%d\nchannels=%d\nslices=%d\nframes=%d\n%s",
                  (int)writing->pages, (int)writing->channels, (int)header->shape[2],
                  (int)(header->shape[3] / writing->channels),
                  header->shape[3] > 1 ? "hyperstack=true\n" : "");
  g_string_append_printf(text, "unit=%s\nspacing=%s\n",
                         writing->unit == 0      ? "pixel"
                         : writing->unit == 1    ? "mm"
                         : writing->unit == 1e-3 ? "micron"
                                                 : "nm",
                         format_spacing(writing, 2).text);
  if (header->time_step > 0)
    g_string_append_printf(text, "finterval=%s\n", vol_format_real(header->time_step).text);
  g_string_append_printf(text, VOL_TIFF_EXTRAS "%s\n", extras);
  writing->description = g_string_free(text, false);
}

static void describe_for_ome(Writing *writing, const char *extras) {
  const VolHeader *header = writing->header;
  bool is_colour = vol_type_is_colour(header->type);
  int samples = is_colour ? (int)vol_type_get_size(header->type) : 1;
  const char *type = header->type == VOL_FLOAT32 ? "float"
                     : header->type == VOL_FLOAT64
                       ? "double"
                       : vol_type_get_name(is_colour ? VOL_UINT8 : header->type);
  g_autofree char *escaped = g_markup_escape_text(extras, -1);
  GString *text = g_string_new(NULL);

  writing->unit = header->units[0] == VOL_UNIT_MM ? 1e-3 : 0;
  g_string_printf(text,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
                  "<OME xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\">"
                  "<Image ID=\"Image:0\"><Description>" VOL_TIFF_EXTRAS "%s</Description>"
                  "<Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\" Type=\"%s\" SizeX=\"%d\" "
                  "SizeY=\"%d\" SizeZ=\"%d\" SizeC=\"%d\" SizeT=\"%d\" Interleaved=\"%s\"",
                  escaped, type, (int)header->shape[0], (int)header->shape[1],
                  (int)header->shape[2], (int)writing->channels * samples,
                  (int)(header->shape[3] / writing->channels), is_colour ? "true" : "false");
  for (int axis = 0; writing->unit > 0 && axis < 3; axis++)
    g_string_append_printf(text, " PhysicalSize%c=\"%s\"", "XYZ"[axis],
                           format_spacing(writing, axis).text);
  if (header->time_step > 0)
    g_string_append_printf(text, " TimeIncrement=\"%s\"", vol_format_real(header->time_step).text);

  g_string_append_c(text, '>');
  for (int i = 0; i < writing->channels; i++)
    g_string_append_printf(text, "<Channel ID=\"Channel:0:%d\" SamplesPerPixel=\"%d\"/>", i,
                           samples);
  g_string_append_printf(text, "<TiffData IFD=\"0\" PlaneCount=\"%d\"/></Pixels></Image></OME>",
                         (int)writing->pages);
  writing->description = g_string_free(text, false);
}

/* Pages run through the channels first, then the slices. */
static bool write_page(Writing *writing, VolVolume *volume, int64_t page, VolOutput *output,
                       VolJob *job, GError **error) {
  const int64_t *shape = writing->header->shape;
  int64_t slice = page / writing->channels;
  int64_t origin[4] = {0, 0, slice % shape[2],
                       slice / shape[2] * writing->channels + page % writing->channels};
  g_autoptr(VolVolume) view = vol_view_box(volume, origin, (int64_t[]){shape[0], shape[1], 1, 1});

  vol_job_set_phase(job, (int)page, (int)writing->pages);
  return vol_voxels_save(
    output, view, &(VolPacking){.encoding = writing->compress ? VOL_ZLIB : VOL_RAW}, job, error);
}

static bool write_pixels(Writing *writing, VolVolume *volume, VolOutput *output, VolJob *job,
                         GError **error) {
  uint64_t page_bytes = vol_header_count_bytes(writing->header) / writing->pages;
  bool is_one_run = !writing->compress && writing->channels == 1;

  writing->starts = g_new(uint64_t, writing->pages + 1);
  writing->starts[0] = HEADER_BYTES;
  if (!vol_output_write(output, (char[HEADER_BYTES]){0}, HEADER_BYTES, error) ||
      (is_one_run && !vol_voxels_save(output, volume, &(VolPacking){0}, job, error)))
    return false;

  for (int64_t page = 0; page < writing->pages; page++) {
    if (!is_one_run && !write_page(writing, volume, page, output, job, error))
      return false;
    writing->starts[page + 1] =
      is_one_run ? writing->starts[page] + page_bytes : vol_output_get_length(output);
  }
  return true;
}

static void append_number(GByteArray *bytes, uint64_t value, size_t size) {
  uint64_t little = GUINT64_TO_LE(value);

  g_byte_array_append(bytes, (uint8_t *)&little, size);
}

static size_t get_word_size(const Writing *writing) {
  return writing->is_big ? 8 : 4;
}

/* Where the next thing in the tail will lie. All must start at an even offset. */
static uint64_t align_tail(Writing *writing) {
  append_number(writing->tail, 0, (writing->starts[writing->pages] + writing->tail->len) % 2);
  return writing->starts[writing->pages] + writing->tail->len;
}

static void add_entry(Writing *writing, int tag, TIFFDataType type, size_t count, const void *bytes,
                      size_t length) {
  size_t word = get_word_size(writing);

  append_number(writing->entries, tag, 2);
  append_number(writing->entries, type, 2);
  append_number(writing->entries, count, word);
  if (length > word)
    append_number(writing->entries, align_tail(writing), word);
  g_byte_array_append(length > word ? writing->tail : writing->entries, bytes, length);
  append_number(writing->entries, 0, length > word ? 0 : word - length);
}

static void add_shorts(Writing *writing, int tag, uint16_t value, size_t count) {
  uint16_t little = GUINT16_TO_LE(value);

  add_entry(writing, tag, TIFF_SHORT, count, (uint16_t[]){little, little, little, little},
            2 * count);
}

static void add_long(Writing *writing, int tag, uint64_t value) {
  uint64_t little = GUINT64_TO_LE(value);
  bool is_wide = value > UINT32_MAX;

  add_entry(writing, tag, is_wide ? TIFF_LONG8 : TIFF_LONG, 1, &little, is_wide ? 8 : 4);
}

/* A power of ten over the scaled spacing, which is exact for a short decimal. */
static void add_resolution(Writing *writing, int tag, double spacing) {
  double scale = 1e9;

  while (scale > 1 && spacing * scale > UINT32_MAX)
    scale /= 10;

  uint32_t pixels = (uint32_t)scale;
  uint32_t length = (uint32_t)CLAMP(round(spacing * scale), 1, UINT32_MAX);

  add_entry(writing, tag, TIFF_RATIONAL, 1,
            (uint32_t[]){GUINT32_TO_LE(pixels), GUINT32_TO_LE(length)}, 8);
}

static void add_entries(Writing *writing, int64_t page) {
  VolType type = writing->header->type;
  size_t samples = vol_type_is_colour(type) ? vol_type_get_size(type) : 1;
  size_t text_bytes = strlen(writing->description) + 1;
  int format = type == VOL_FLOAT32 || type == VOL_FLOAT64         ? SAMPLEFORMAT_IEEEFP
               : g_str_has_prefix(vol_type_get_name(type), "int") ? SAMPLEFORMAT_INT
                                                                  : SAMPLEFORMAT_UINT;

  add_long(writing, TIFFTAG_IMAGEWIDTH, writing->header->shape[0]);
  add_long(writing, TIFFTAG_IMAGELENGTH, writing->header->shape[1]);
  add_shorts(writing, TIFFTAG_BITSPERSAMPLE, 8 * vol_type_get_size(type) / samples, samples);
  add_shorts(writing, TIFFTAG_COMPRESSION,
             writing->compress ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE, 1);
  add_shorts(writing, TIFFTAG_PHOTOMETRIC, samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK,
             1);
  if (page == 0)
    add_entry(writing, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, text_bytes, writing->description,
              text_bytes);
  add_long(writing, TIFFTAG_STRIPOFFSETS, writing->starts[page]);
  add_shorts(writing, TIFFTAG_SAMPLESPERPIXEL, samples, 1);
  add_long(writing, TIFFTAG_ROWSPERSTRIP, writing->header->shape[1]);
  add_long(writing, TIFFTAG_STRIPBYTECOUNTS, writing->starts[page + 1] - writing->starts[page]);
  add_resolution(writing, TIFFTAG_XRESOLUTION, get_spacing(writing, 0));
  add_resolution(writing, TIFFTAG_YRESOLUTION, get_spacing(writing, 1));
  add_shorts(writing, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE, 1);
  if (type == VOL_RGBA32)
    add_shorts(writing, TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNASSALPHA, 1);
  add_shorts(writing, TIFFTAG_SAMPLEFORMAT, format, samples);
}

/* Returns the offset of the first. */
static uint64_t make_directories(Writing *writing) {
  size_t word = get_word_size(writing);
  uint64_t first = 0;
  size_t link = 0;

  for (int64_t page = 0; page < writing->pages; page++) {
    g_byte_array_set_size(writing->entries, 0);
    add_entries(writing, page);

    uint64_t offset = align_tail(writing);

    if (page == 0)
      first = offset;
    else
      memcpy(writing->tail->data + link, &(uint64_t){GUINT64_TO_LE(offset)}, word);
    append_number(writing->tail, writing->entries->len / (4 + 2 * word), writing->is_big ? 8 : 2);
    g_byte_array_append(writing->tail, writing->entries->data, writing->entries->len);
    link = writing->tail->len;
    append_number(writing->tail, 0, word);
  }
  return first;
}

static bool write_directories(Writing *writing, VolOutput *output, GError **error) {
  g_autoptr(GByteArray) start = g_byte_array_new();

  writing->is_big |= writing->starts[writing->pages] + writing->pages * DIRECTORY_ROOM +
                       strlen(writing->description) >
                     UINT32_MAX;
  g_byte_array_append(start, (const uint8_t *)"II", 2);
  append_number(start, writing->is_big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
  if (writing->is_big)
    append_number(start, get_word_size(writing), 4);
  append_number(start, make_directories(writing), get_word_size(writing));
  return vol_output_write(output, writing->tail->data, writing->tail->len, error) &&
         vol_output_write_at(output, 0, start->data, start->len, error);
}

bool vol_tiff_write(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const char *path = vol_output_get_path(output);
  bool is_ome = vol_has_extension(path, ".ome.tif") || vol_has_extension(path, ".ome.tiff");
  unsigned lacking = is_ome ? VOL_TYPE_BIT(VOL_INT64) | VOL_TYPE_BIT(VOL_UINT64) : 0;
  bool has_spacing = !is_ome || vol_volume_get_header(data)->units[0] == VOL_UNIT_MM;
  VolCapacity capacity = {is_ome ? "OME-TIFF" : "TIFF",
                          (VOL_SCALAR_TYPES | VOL_COLOUR_TYPES) & ~lacking,
                          (has_spacing ? VOL_HOLDS_SPACING : 0) | VOL_HOLDS_FRAMES |
                            VOL_HOLDS_TIME_STEP | VOL_HOLDS_CHANNELS};
  g_autoptr(VolVolume) volume = vol_fit(data, &capacity, job, error);

  if (!volume)
    return false;

  const VolHeader *header = vol_volume_get_header(volume);
  g_autofree char *extras = vol_extras_encode(volume, vol_output_take_history(output));
  g_auto(Writing) writing = {
    .header = header,
    .compress = vol_call_get_bool(call, "compress"),
    .is_big = vol_call_get_bool(call, "bigtiff"),
    .channels = header->axis > VOL_AXIS_TIME ? header->shape[3] : header->channels,
    .pages = header->shape[2] * header->shape[3],
    .tail = g_byte_array_new(),
    .entries = g_byte_array_new(),
  };

  if (writing.pages > VOL_MOST_PAGES)
    return vol_fail(error, VOL_ERROR_FAILED, _("TIFF readers take at most %d pages"),
                    VOL_MOST_PAGES);
  (is_ome ? describe_for_ome : describe_for_imagej)(&writing, extras);
  return write_pixels(&writing, volume, output, job, error) &&
         write_directories(&writing, output, error);
}
