#include "io/stream.h"

#include "core/base.h"
#include "core/file.h"
#include "core/text.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>

enum {
  BUFFER_BYTES = 1 << 18,
  FIRST_READ = 1 << 13, /* most streams are opened only for a header */
  LARGEST_STEP = 1 << 30,
  DEFLATE_RATIO = 1032,   /* the most that the format can shrink anything */
  MOST_SURPLUS = 1 << 24, /* of unwanted bytes, unless they shrank less than SURPLUS_RATIO */
  SURPLUS_RATIO = 100,
};

struct VolStream {
  VolJob *job;
  VolEncoding encoding;
  int file;
  uint64_t start;
  uint64_t offset; /* of the first byte that is not yet in the buffer */
  uint64_t size;
  bool member_ended;
  uint8_t *next;
  size_t available;
  bz_stream bzip2;
  struct inflate_state inflate;
  uint8_t buffer[BUFFER_BYTES];
};

static void begin_member(VolStream *stream) {
  stream->member_ended = false;
  if (stream->encoding == VOL_BZIP2) {
    BZ2_bzDecompressEnd(&stream->bzip2);
    BZ2_bzDecompressInit(&stream->bzip2, 0, 0);
  } else if (stream->encoding != VOL_RAW) {
    isal_inflate_init(&stream->inflate);
    stream->inflate.crc_flag = stream->encoding == VOL_GZIP ? ISAL_GZIP : ISAL_ZLIB;
  }
}

VolStream *vol_stream_open(const char *path, uint64_t offset, VolEncoding encoding, VolJob *job,
                           GError **error) {
  uint64_t size;
  int file = vol_file_open(path, &size, job, error);

  if (file < 0)
    return NULL;

  VolStream *stream = g_new0(VolStream, 1);

  stream->job = job;
  stream->encoding = encoding;
  stream->file = file;
  stream->size = size;
  stream->start = stream->offset = MIN(offset, size);
  stream->next = stream->buffer;
  begin_member(stream);
  return stream;
}

static bool is_gzip_signature(const uint8_t *bytes) {
  return bytes[0] == 0x1f && bytes[1] == 0x8b && bytes[2] == 8;
}

VolStream *vol_stream_open_any(const char *path, VolJob *job, GError **error) {
  VolStream *stream = vol_stream_open(path, 0, VOL_RAW, job, error);
  uint8_t signature[3];

  if (stream && vol_file_read(stream->file, 0, signature, sizeof signature, NULL) &&
      is_gzip_signature(signature)) {
    stream->encoding = VOL_GZIP;
    begin_member(stream);
  }
  return stream;
}

void vol_stream_free(VolStream *stream) {
  BZ2_bzDecompressEnd(&stream->bzip2);
  vol_file_close(stream->file);
  g_free(stream);
}

VolEncoding vol_stream_get_encoding(const VolStream *stream) {
  return stream->encoding;
}

uint64_t vol_stream_count_stored(const VolStream *stream) {
  return stream->size - stream->start;
}

uint64_t vol_stream_count_consumed(const VolStream *stream) {
  return stream->offset - stream->available - stream->start;
}

uint64_t vol_stream_get_bound(const VolStream *stream) {
  uint64_t bytes = vol_stream_count_stored(stream);

  if (stream->encoding == VOL_BZIP2)
    return UINT64_MAX;
  return stream->encoding == VOL_RAW ? bytes : bytes * DEFLATE_RATIO;
}

/* The size is only that of the last member, modulo 2^32, so the file must also be small enough. */
bool vol_stream_declares_size(const VolStream *stream, uint64_t size) {
  uint32_t declared;

  return stream->encoding == VOL_GZIP && stream->size >= sizeof declared &&
         vol_stream_count_stored(stream) <= size + size / 2 + FIRST_READ &&
         vol_file_read(stream->file, stream->size - sizeof declared, &declared, sizeof declared,
                       NULL) &&
         GUINT32_FROM_LE(declared) == (uint32_t)size;
}

/* Keeps enough in the buffer to see a signature. */
static bool refill(VolStream *stream, GError **error) {
  if (stream->available >= 3)
    return true;

  size_t room = stream->offset == stream->start ? FIRST_READ : BUFFER_BYTES - stream->available;
  size_t length = MIN(room, stream->size - stream->offset);

  stream->next = memmove(stream->buffer, stream->next, stream->available);
  if (!vol_file_read(stream->file, stream->offset, stream->next + stream->available, length, error))
    return false;
  stream->offset += length;
  stream->available += length;
  return true;
}

/* Parallel compressors write several members, one after another. */
static bool another_member_follows(const VolStream *stream) {
  if (stream->available < 3)
    return false;
  if (stream->encoding == VOL_BZIP2)
    return memcmp(stream->next, "BZh", 3) == 0;
  return stream->encoding == VOL_GZIP && is_gzip_signature(stream->next);
}

/* Each of these decodes what it can, lowers `*room`, and returns false if the data are damaged. */
static bool step_inflate(VolStream *stream, uint8_t *to, size_t *room) {
  struct inflate_state *state = &stream->inflate;

  state->next_in = stream->next;
  state->avail_in = stream->available;
  state->next_out = to;
  state->avail_out = *room;

  int status = isal_inflate(state);

  stream->next = state->next_in;
  stream->available = state->avail_in;
  stream->member_ended = state->block_state == ISAL_BLOCK_FINISH;
  *room = state->avail_out;
  return status == ISAL_DECOMP_OK;
}

static bool step_bzip2(VolStream *stream, uint8_t *to, size_t *room) {
  bz_stream *state = &stream->bzip2;

  state->next_in = (char *)stream->next;
  state->avail_in = stream->available;
  state->next_out = (char *)to;
  state->avail_out = *room;

  int status = BZ2_bzDecompress(state);

  stream->next = (uint8_t *)state->next_in;
  stream->available = state->avail_in;
  stream->member_ended = status == BZ_STREAM_END;
  *room = state->avail_out;
  return status >= BZ_OK;
}

static bool fail_truncated(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated: it ends too early"));
}

static bool decode(VolStream *stream, uint8_t *to, size_t length, size_t *count, GError **error) {
  while (*count < length) {
    if (!refill(stream, error))
      return false;
    if (stream->member_ended && !another_member_follows(stream))
      return true;
    if (stream->member_ended)
      begin_member(stream);

    size_t available = stream->available;
    size_t asked = MIN(length - *count, LARGEST_STEP);
    size_t room = asked;
    bool sound =
      (stream->encoding == VOL_BZIP2 ? step_bzip2 : step_inflate)(stream, to + *count, &room);

    *count += asked - room;
    if (!sound)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The compressed data are corrupt: they do not decode, or fail their "
                        "checksum"));
    if (room == asked && stream->available == available && !stream->member_ended)
      return fail_truncated(error);
  }
  return true;
}

bool vol_stream_read_some(VolStream *stream, void *bytes, size_t length, size_t *count,
                          GError **error) {
  *count = 0;
  if (stream->encoding != VOL_RAW)
    return decode(stream, bytes, length, count, error);

  length = MIN(length, stream->size - stream->offset);
  if (!vol_file_read(stream->file, stream->offset, bytes, length, error))
    return false;
  stream->offset += length;
  *count = length;
  return true;
}

bool vol_stream_read(VolStream *stream, void *bytes, size_t length, GError **error) {
  size_t count;

  return vol_stream_read_some(stream, bytes, length, &count, error) &&
         (count == length || fail_truncated(error));
}

/* Stops after `length` bytes, or at the end. */
static bool discard(VolStream *stream, uint64_t length, uint64_t wanted, uint64_t *total,
                    GError **error) {
  uint64_t start = vol_stream_count_consumed(stream);
  uint8_t unused[1 << 14];
  size_t count = sizeof unused;

  for (*total = 0; *total < length && count == sizeof unused;) {
    if (!vol_job_check(stream->job, error) ||
        !vol_stream_read_some(stream, unused, MIN(sizeof unused, length - *total), &count, error))
      return false;
    *total += count;

    uint64_t surplus = *total - MIN(*total, wanted);

    if (surplus > MOST_SURPLUS &&
        surplus / SURPLUS_RATIO > vol_stream_count_consumed(stream) - start)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The compressed data inflate to over %s more than the voxels take. The "
                        "header is wrong, or the file is damaged; if it is sound, unpack it first"),
                      vol_format_bytes(MOST_SURPLUS).text);
  }
  return true;
}

bool vol_stream_skip(VolStream *stream, uint64_t length, GError **error) {
  uint64_t total;

  return discard(stream, length, 0, &total, error) && (total == length || fail_truncated(error));
}

bool vol_stream_verify(VolStream *stream, GError **error) {
  return discard(stream, MOST_SURPLUS + 1, 0, &(uint64_t){0}, error);
}

bool vol_stream_measure(VolStream *stream, uint64_t wanted, uint64_t *total, GError **error) {
  return discard(stream, UINT64_MAX, wanted, total, error);
}
