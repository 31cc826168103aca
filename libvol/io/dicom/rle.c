/* DICOM's run-length encoding, PS3.5 annex G. A frame holds a segment for each byte of a pixel,
 * most significant first. */
#include "core/base.h"
#include "io/dicom/dicom.h"

enum { TABLE_BYTES = 64, MOST_SEGMENTS = 15 };

static size_t get_entry(const uint8_t *table, int index) {
  uint32_t entry;

  memcpy(&entry, table + index * sizeof entry, sizeof entry);
  return GUINT32_FROM_LE(entry);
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

static bool decode_segments(const VolDicomFile *file, const uint8_t *bytes, size_t length,
                            uint8_t *pixels) {
  int size = file->bits / 8;
  int count = file->samples * size;

  if (length < TABLE_BYTES || count > MOST_SEGMENTS || get_entry(bytes, 0) != (size_t)count)
    return false;
  for (int i = 0; i < count; i++) {
    size_t start = get_entry(bytes, i + 1);
    size_t end = i + 1 < count ? get_entry(bytes, i + 2) : length;
    int place = i / size * size + (size - 1 - i % size);

    if (start > end || end > length ||
        !decode_segment(bytes + start, bytes + end, pixels + place, count,
                        (size_t)file->size[0] * file->size[1]))
      return false;
  }
  return true;
}

bool vol_dicom_decode_rle(const VolDicomFile *file, const uint8_t *bytes, size_t length,
                          uint8_t *pixels, GError **error) {
  return decode_segments(file, bytes, length, pixels) ||
         vol_fail(error, VOL_ERROR_FORMAT, _("Its run-length encoded pixels are corrupt"));
}
