/* A copy of a file with plain pixels. dcm2niix takes only one run-length encoded frame, and turns
 * every colour JPEG from YCbCr, also one that is not. */
#include "core/base.h"
#include "core/file.h"
#include "io/dicom/dicom.h"
#include "io/fields.h"

#include <fcntl.h>

#define EXPLICIT_LITTLE_ENDIAN "1.2.840.10008.1.2.1"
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

bool vol_dicom_needs_unpacking(const VolDicomFile *file) {
  return g_str_equal(file->syntax, RLE) ||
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

static bool unpack_frames(Unpacking *self, size_t frame_bytes, VolJob *job, GError **error) {
  g_autoptr(GString) bytes = g_string_new(NULL);
  g_autofree uint8_t *pixels = g_try_malloc(frame_bytes);
  Item offsets = {0};

  if (!pixels)
    return vol_fail(error, VOL_ERROR_MEMORY, _("Out of memory"));
  if (!peek(self, &offsets))
    return fail_corrupt(error);
  self->read_at += ITEM_BYTES + offsets.length;

  for (int frame = 0; frame < self->file->frames; frame++, self->write_at += frame_bytes)
    if (!vol_job_check(job, error) || !take_frame(self, bytes, error) ||
        !(self->is_jpeg ? vol_dicom_decode_jpeg : vol_dicom_decode_rle)(
          self->file, (uint8_t *)bytes->str, bytes->len, pixels, error) ||
        !vol_file_write(self->to, self->write_at, pixels, frame_bytes, error))
      return false;
  return true;
}

/* The new value is never the longer one, unless the old is nonsense. */
static void overwrite(uint8_t *header, VolDicomSpan span, const char *value, char padding) {
  memset(header + span.start, padding, span.length);
  memcpy(header + span.start, value, MIN(strlen(value), span.length));
}

/* The header keeps its length, and says what the pixels now are. */
static bool copy_header(const Unpacking *self, uint32_t pixel_bytes, GError **error) {
  const VolDicomFile *file = self->file;
  g_autofree uint8_t *header = g_malloc(self->write_at);
  uint32_t length = GUINT32_TO_LE(pixel_bytes);

  if (!vol_file_read(self->from, 0, header, self->write_at, error))
    return false;
  overwrite(header, file->syntax_span, EXPLICIT_LITTLE_ENDIAN, '\0');
  overwrite(header, file->planar_span, "", '\0');
  if (self->is_jpeg && file->samples == 3)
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
  Unpacking self = {file, !g_str_equal(file->syntax, RLE), from, to, start, start};

  if (to < 0)
    return vol_fail_errno(error, _("Cannot create"));
  if (!file->is_encapsulated || file->bits % 8 != 0 || bytes == 0 || bytes >= UINT32_MAX)
    return fail_corrupt(error);
  return copy_header(&self, (uint32_t)bytes, error) &&
         unpack_frames(&self, bytes / file->frames, job, error);
}
