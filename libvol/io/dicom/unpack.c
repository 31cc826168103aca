/* A copy of a file with plain pixels, and any colours as RGB. dcm2niix takes only one run-length
 * encoded frame, turns every colour JPEG from YCbCr, and no other pixels. */
#include "core/base.h"
#include "core/file.h"
#include "io/dicom/dicom.h"
#include "io/fields.h"

#include <fcntl.h>

#define EXPLICIT_LITTLE_ENDIAN "1.2.840.10008.1.2.1"
#define LITTLE_ENDIAN_SYNTAXES "1.2.840.10008.1.2|" EXPLICIT_LITTLE_ENDIAN
#define RLE "1.2.840.10008.1.2.5"
#define LOSSY_JPEG "1.2.840.10008.1.2.4.50|1.2.840.10008.1.2.4.51"

enum { ITEM_BYTES = 8 };

typedef struct {
  const VolDicomFile *file;
  bool is_jpeg;
  int from;
  int to;
  uint64_t read_at;
  uint64_t write_at;
} Unpacking;

/* The start of an item. The scan has checked its length against the file. */
typedef struct {
  uint8_t tag[4];
  uint32_t length;
  uint8_t first[3];
} Item;

static bool is_ycbcr(const VolDicomFile *file) {
  return g_str_equal(file->photometric, "YBR_FULL") && file->samples == 3 && file->bits == 8;
}

bool vol_dicom_needs_unpacking(const VolDicomFile *file) {
  return g_str_equal(file->syntax, RLE) ||
         (vol_is_one_of(file->syntax, LITTLE_ENDIAN_SYNTAXES) && is_ycbcr(file)) ||
         (vol_is_one_of(file->syntax, LOSSY_JPEG) && file->bits == 8);
}

static bool fail_corrupt(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("Its compressed pixels are corrupt"));
}

static bool peek(const Unpacking *self, Item *item) {
  bool is_read =
    vol_file_read(self->from, self->read_at, item, ITEM_BYTES + sizeof item->first, NULL);

  item->length = GUINT32_FROM_LE(item->length);
  return is_read && memcmp(item->tag, "\xFE\xFF\x00\xE0", 4) == 0 && item->length != UINT32_MAX;
}

/* A JPEG frame may run on through several items, up to the next start of an image. */
static bool take_frame(Unpacking *self, GString *bytes, GError **error) {
  Item item = {0};

  g_string_truncate(bytes, 0);
  if (!peek(self, &item))
    return fail_corrupt(error);
  do {
    size_t start = bytes->len;

    g_string_set_size(bytes, start + item.length);
    if (!vol_file_read(self->from, self->read_at + ITEM_BYTES, bytes->str + start, item.length,
                       error))
      return false;
    self->read_at += ITEM_BYTES + item.length;
  } while (self->is_jpeg && peek(self, &item) && memcmp(item.first, "\xFF\xD8\xFF", 3) != 0);
  return true;
}

static bool read_plain(Unpacking *self, GString *bytes, uint8_t *pixels, size_t length,
                       GError **error) {
  size_t count = length / 3;

  g_string_set_size(bytes, length);
  if (!vol_file_read(self->from, self->read_at, bytes->str, length, error))
    return false;
  self->read_at += length;
  for (size_t i = 0; i < length; i++)
    pixels[i] = bytes->str[self->file->is_planar ? i % 3 * count + i / 3 : i];
  return true;
}

/* PS3.3 section C.7.6.3.1.2, which has the weights of ITU-R BT.601. */
static void turn_to_rgb(uint8_t *pixels, size_t length) {
  for (uint8_t *pixel = pixels; pixel < pixels + length; pixel += 3) {
    double red = pixel[0] + 1.402 * (pixel[2] - 128);
    double blue = pixel[0] + 1.772 * (pixel[1] - 128);
    double rgb[3] = {red, (pixel[0] - 0.299 * red - 0.114 * blue) / 0.587, blue};

    for (int i = 0; i < 3; i++)
      pixel[i] = (uint8_t)CLAMP(rgb[i] + 0.5, 0, UINT8_MAX);
  }
}

static bool decode_frame(Unpacking *self, GString *bytes, uint8_t *pixels, size_t length,
                         GError **error) {
  if (!self->file->is_encapsulated)
    return read_plain(self, bytes, pixels, length, error);
  return take_frame(self, bytes, error) &&
         (self->is_jpeg ? vol_dicom_decode_jpeg : vol_dicom_decode_rle)(
           self->file, (uint8_t *)bytes->str, bytes->len, pixels, error);
}

static bool unpack_frames(Unpacking *self, size_t length, VolJob *job, GError **error) {
  g_autoptr(GString) bytes = g_string_new(NULL);
  g_autofree uint8_t *pixels = g_try_malloc(length);
  Item offsets = {0};

  if (!pixels)
    return vol_fail_memory(error);
  if (self->file->is_encapsulated && peek(self, &offsets))
    self->read_at += ITEM_BYTES + offsets.length;

  for (int frame = 0; frame < self->file->frames; frame++, self->write_at += length) {
    if (!vol_job_check(job, error) || !decode_frame(self, bytes, pixels, length, error))
      return false;
    if (!self->is_jpeg && is_ycbcr(self->file))
      turn_to_rgb(pixels, length);
    if (!vol_file_write(self->to, self->write_at, pixels, length, error))
      return false;
  }
  return true;
}

/* The new value is never the longer one, unless the old is nonsense. */
static void overwrite(uint8_t *header, VolDicomSpan span, const char *value, char padding) {
  for (size_t i = 0; i < span.length; i++)
    header[span.start + i] = *value ? *value++ : padding;
}

/* The header keeps its length, and says what the pixels now are. */
static bool copy_header(const Unpacking *self, uint32_t pixel_bytes, GError **error) {
  const VolDicomFile *file = self->file;
  g_autofree uint8_t *header = g_malloc(self->write_at);
  uint32_t length = GUINT32_TO_LE(pixel_bytes);

  if (!vol_file_read(self->from, 0, header, self->write_at, error))
    return false;
  if (file->is_encapsulated)
    overwrite(header, file->syntax_span, EXPLICIT_LITTLE_ENDIAN, '\0');
  overwrite(header, file->planar_span, "", '\0');
  if (file->samples == 3)
    overwrite(header, file->photometric_span, "RGB", ' ');
  if (file->has_pixel_type)
    header[file->pixels_start - 7] = 'W';
  memcpy(header + file->pixels_start - sizeof length, &length, sizeof length);
  return vol_file_write(self->to, 0, header, self->write_at, error);
}

bool vol_dicom_unpack(const VolDicomFile *file, const char *path, VolJob *job, GError **error) {
  vol_autoclose int from = vol_file_open(file->path, NULL, job, error);

  if (from < 0)
    return false;

  vol_autoclose int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  uint64_t start = file->pixels_start;
  uint64_t bytes = vol_dicom_count_bytes(file);
  Unpacking self = {file, vol_is_one_of(file->syntax, LOSSY_JPEG), from, to, start, start};

  if (to < 0)
    return vol_fail_errno(error, _("Cannot create"));
  if (file->is_encapsulated == vol_is_one_of(file->syntax, LITTLE_ENDIAN_SYNTAXES) ||
      file->bits % 8 != 0 || bytes == 0 || bytes >= UINT32_MAX)
    return fail_corrupt(error);
  return copy_header(&self, (uint32_t)bytes, error) &&
         unpack_frames(&self, bytes / file->frames, job, error);
}
