/* DICOM's run-length encoding, PS3.5 annex G. Each frame is an item that holds a segment for each
 * byte of a pixel, most significant first. */
#include "core/base.h"
#include "core/file.h"
#include "io/dicom/dicom.h"

#include <fcntl.h>

enum { ITEM_BYTES = 8, ELEMENT_BYTES = 12, TABLE_BYTES = 64, MOST_SEGMENTS = 15, BEST_RATIO = 64 };

typedef struct {
  const VolDicomFile *file;
  int from;
  int to;
  uint64_t read_at;
  uint64_t write_at;
  size_t pixels; /* in a frame */
  int segments;
} Unpacking;

static uint32_t get_long(const uint8_t *bytes) {
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static bool fail_corrupt(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("Its run-length encoded pixels are corrupt"));
}

static bool decode_segment(const uint8_t *from, const uint8_t *end, uint8_t *to, size_t step,
                           size_t count) {
  for (size_t done = 0; done < count;) {
    if (end - from < 2)
      return false;

    int code = *from++;
    int length = code < 128 ? code + 1 : code > 128 ? 257 - code : 0;
    int used = code < 128 ? length : code > 128;

    if (used > end - from)
      return false;
    for (int i = 0; i < length && done < count; i++)
      to[step * done++] = from[code < 128 ? i : 0];
    from += used;
  }
  return true;
}

static bool decode_frame(const Unpacking *self, const uint8_t *item, size_t length,
                         uint8_t *frame) {
  size_t size = self->file->bits / 8;
  size_t sample_step = self->file->is_planar ? size * self->pixels : size;
  size_t pixel_step = self->file->is_planar ? size : (size_t)self->segments;

  if ((int)get_long(item) != self->segments)
    return false;
  for (int i = 0; i < self->segments; i++) {
    size_t start = get_long(item + sizeof(uint32_t) * (i + 1));
    size_t end = i + 1 < self->segments ? get_long(item + sizeof(uint32_t) * (i + 2)) : length;

    if (start > end || end > length ||
        !decode_segment(item + start, item + end,
                        frame + i / size * sample_step + (size - 1 - i % size), pixel_step,
                        self->pixels))
      return false;
  }
  return true;
}

/* Moves past the next item, whose length the scan has checked against the file. */
static bool pass_item(Unpacking *self, size_t *length, GError **error) {
  uint8_t start[ITEM_BYTES];

  if (!vol_file_read(self->from, self->read_at, start, sizeof start, error))
    return false;
  *length = get_long(start + 4);
  self->read_at += sizeof start + *length;
  return (get_long(start) == 0xE000FFFE && *length != UINT32_MAX) || fail_corrupt(error);
}

static bool unpack_frame(Unpacking *self, GError **error) {
  size_t bytes = self->pixels * self->segments;
  size_t length;

  if (!pass_item(self, &length, error))
    return false;
  if (length < TABLE_BYTES + bytes / BEST_RATIO)
    return fail_corrupt(error);

  g_autofree uint8_t *item = g_malloc(length);
  g_autofree uint8_t *frame = g_malloc(bytes);

  if (!vol_file_read(self->from, self->read_at - length, item, length, error))
    return false;
  if (!decode_frame(self, item, length, frame))
    return fail_corrupt(error);
  self->write_at += bytes;
  return vol_file_write(self->to, self->write_at - bytes, frame, bytes, error);
}

/* The header stays, but for the last digit of its syntax and the type and length of its pixels. */
static bool copy_header(const Unpacking *self, uint32_t pixel_bytes, GError **error) {
  const VolDicomFile *file = self->file;
  g_autofree uint8_t *header = g_malloc(self->write_at);
  uint32_t length = GUINT32_TO_LE(pixel_bytes);

  if (!vol_file_read(self->from, 0, header, self->write_at, error))
    return false;
  header[file->syntax_start + strlen(VOL_DICOM_RLE) - 1] = '1';
  header[file->pixels_start + 5] = 'W';
  memcpy(header + file->pixels_start + 8, &length, sizeof length);
  return vol_file_write(self->to, 0, header, self->write_at, error);
}

bool vol_dicom_unpack(const VolDicomFile *file, const char *path, VolJob *job, GError **error) {
  vol_autoclose int from = vol_file_open(file->path, NULL, job, error);

  if (from < 0)
    return false;

  vol_autoclose int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  uint64_t start = file->pixels_start + ELEMENT_BYTES;
  Unpacking self = {file,
                    from,
                    to,
                    start,
                    start,
                    (size_t)file->size[0] * file->size[1],
                    MIN(file->samples, UINT8_MAX) * (file->bits / 8)};
  double bytes = (double)self.pixels * self.segments * file->frames;
  size_t table_length;

  if (to < 0)
    return vol_fail_errno(error, _("Cannot create"));
  if (file->bits % 8 != 0 || self.segments < 1 || self.segments > MOST_SEGMENTS ||
      bytes >= UINT32_MAX)
    return fail_corrupt(error);
  if (!copy_header(&self, (uint32_t)bytes, error) || !pass_item(&self, &table_length, error))
    return false;

  for (int frame = 0; frame < file->frames; frame++)
    if (!vol_job_check(job, error) || !unpack_frame(&self, error))
      return false;
  return true;
}
