/* Reading a file from start to end, through its compression. */
#pragma once

#include <vol/job.h>

typedef enum { VOL_RAW, VOL_GZIP, VOL_ZLIB, VOL_BZIP2 } VolEncoding;

typedef struct VolStream VolStream;

/* The encoded bytes start at `offset`. */
VolStream *vol_stream_open(const char *path, uint64_t offset, VolEncoding encoding, VolJob *job,
                           GError **error);

/* Inflates the file if it starts with gzip's signature, whatever its name. */
VolStream *vol_stream_open_any(const char *path, VolJob *job, GError **error);

void vol_stream_free(VolStream *stream);

VolEncoding vol_stream_get_encoding(const VolStream *stream);

/* The most that the stream could decode to, judged by the size of its file. */
uint64_t vol_stream_get_bound(const VolStream *stream);

/* The encoded bytes from its start to the end of its file, and those of them read so far. */
uint64_t vol_stream_count_stored(const VolStream *stream);
uint64_t vol_stream_count_consumed(const VolStream *stream);

/* Whether a gzip file's last bytes give this as its whole decoded size: a sign that it is uncut. */
bool vol_stream_declares_size(const VolStream *stream, uint64_t size);

/* Stops short only at the end. `*count` is set on failure too. */
bool vol_stream_read_some(VolStream *stream, void *bytes, size_t length, size_t *count,
                          GError **error);

/* Fails if the stream ends first. */
bool vol_stream_read(VolStream *stream, void *bytes, size_t length, GError **error);

/* These three pass over bytes that nobody wants, and refuse them if they inflate without end. The
 * first fails if the stream ends. The second reads on to the checksum, unless that is far off. The
 * third counts all that is left, of which `wanted` bytes are no surplus. */
bool vol_stream_skip(VolStream *stream, uint64_t length, GError **error);
bool vol_stream_verify(VolStream *stream, GError **error);
bool vol_stream_measure(VolStream *stream, uint64_t wanted, uint64_t *total, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolStream, vol_stream_free)
