#include "core/base.h"
#include "core/file.h"
#include "core/job.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/text.h"
#include "io/unpacking.h"
#include "io/voxels.h"
#include "model/volume.h"

#include <sys/statvfs.h>

enum {
  CHUNK_BYTES = 1 << 22,
  PAGE_BYTES = 4096,
  SPAN_BYTES = 1 << 18,
  TRAILER_BYTES = 1 << 20,
  WIDEST_GAP = 4096, /* reading past this much between rows costs what a system call does */
};

typedef struct {
  int file;
  uint64_t offset;
  VolHeader header;
  bool swap;
} FileSource;

typedef struct {
  VolStream *stream;
  uint64_t bytes;
  VolSpool spool;
  char *chunk;  /* on its way to the spool's file */
  VolType swap; /* the type to swap as, or VOL_STORED for none */
} Decoding;

static void free_file_source(void *data) {
  vol_file_close(((FileSource *)data)->file);
  g_free(data);
}

/* Rows that are apart in the file or in memory are read many at a time, through `span`. */
static bool read_rows(const FileSource *source, const VolTile *slice, char **span, GError **error) {
  const int64_t *shape = source->header.shape;
  const int64_t *origin = slice->origin;
  int64_t pitch = shape[0] * slice->stride[0];
  int64_t length = slice->shape[0] * slice->stride[0];
  int64_t row = (origin[3] * shape[2] + origin[2]) * shape[1] + origin[1];
  uint64_t start = source->offset + row * pitch + origin[0] * slice->stride[0];
  int64_t batch = pitch - length > WIDEST_GAP ? 1 : MAX(SPAN_BYTES / pitch, 1);

  if (length == pitch && slice->stride[1] == pitch)
    return vol_file_read(source->file, start, slice->data, pitch * slice->shape[1], error);
  if (batch > 1 && !*span)
    *span = g_malloc(SPAN_BYTES);

  for (int64_t y = 0; y < slice->shape[1]; y += batch) {
    int64_t rows = MIN(batch, slice->shape[1] - y);
    void *to = rows > 1 ? *span : vol_tile_row(slice, y, 0);

    if (!vol_file_read(source->file, start + y * pitch, to, (rows - 1) * pitch + length, error))
      return false;
    for (int64_t i = 0; rows > 1 && i < rows; i++)
      memcpy(vol_tile_row(slice, y + i, 0), *span + i * pitch, length);
  }
  return true;
}

static bool read_file(void *data, const VolTile *into, GError **error) {
  const FileSource *source = data;
  g_autofree char *span = NULL;

  for (int64_t z = 0; z < into->shape[2]; z++) {
    VolTile slice = vol_tile_slab(into, 2, z, 1);

    if (!read_rows(source, &slice, &span, error))
      return false;
    for (int64_t y = 0; source->swap && y < slice.shape[1]; y++)
      VOL_DISPATCH(vol_row_swap)(source->header.type, vol_tile_row(&slice, y, 0), slice.shape[0]);
  }
  return true;
}

bool vol_voxels_read(const VolHeader *header, int file, uint64_t offset, bool big_endian,
                     const VolTile *into, GError **error) {
  return read_file(&(FileSource){file, offset, *header, vol_needs_swap(big_endian)}, into, error);
}

static VolVolume *new_in_file(const VolHeader *header, int file, uint64_t offset, bool swap) {
  FileSource source = {file, offset, *header, swap};

  return vol_volume_new_from_reader(header, read_file, g_memdup2(&source, sizeof source),
                                    free_file_source);
}

VolVolume *vol_voxels_take_file(const VolHeader *header, int file) {
  return new_in_file(header, file, 0, false);
}

bool vol_voxels_check_room(uint64_t bytes, uint64_t skip, uint64_t room, GError **error) {
  if (skip <= room && bytes <= room - skip)
    return true;
  return vol_fail(
    error, VOL_ERROR_FORMAT,
    _("The file is truncated, or its header is wrong: it describes %s bytes of voxels "
      "(%s), and the file has room for at most %s"),
    vol_format_int((int64_t)bytes).text, vol_format_bytes(bytes).text,
    vol_format_int((int64_t)(room - MIN(skip, room))).text);
}

VolVolume *vol_volume_new_from_file(const VolHeader *header, const char *path, uint64_t offset,
                                    bool big_endian, VolJob *job, GError **error) {
  uint64_t size;
  int file = vol_header_check(header, error) ? vol_file_open(path, &size, job, error) : -1;

  if (file >= 0 && vol_voxels_check_room(vol_header_count_bytes(header), offset, size, error))
    return new_in_file(header, file, offset, vol_needs_swap(big_endian));
  vol_file_close(file);
  return NULL;
}

/* It is better to refuse now than to fill the disk first. Some file systems give no size. */
static bool set_length(int file, uint64_t bytes, GError **error) {
  struct statvfs disk;

  if (fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 && bytes > disk.f_bavail * disk.f_frsize)
    vol_fail(error, VOL_ERROR_IO, _("The unpacked voxels need %s, and only %s are free"),
             vol_format_bytes(bytes).text, vol_format_bytes(disk.f_bavail * disk.f_frsize).text);
  else if (ftruncate(file, (off_t)bytes) != 0)
    vol_fail_errno(error, _("Cannot write"));
  else
    return true;
  vol_file_blame_temporary(error);
  return false;
}

VolVolume *vol_spool_open(VolSpool *spool, const VolHeader *header, VolJob *job, GError **error) {
  *spool = (VolSpool){.file = -1};
  if (vol_memory_fits(job, vol_header_count_bytes(header)))
    return vol_volume_new(header, (void **)&spool->memory, job, error);

  spool->file = vol_file_open_temporary(error);
  if (spool->file >= 0 && set_length(spool->file, vol_header_count_bytes(header), error))
    return vol_voxels_take_file(header, spool->file);
  vol_file_close(spool->file);
  return NULL;
}

static bool is_blank(const char *bytes, size_t length) {
  return length > 0 && bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* Zeros are left as a hole in the file, which takes no room. */
bool vol_spool_write(const VolSpool *spool, uint64_t offset, const void *bytes, size_t length,
                     GError **error) {
  if (spool->memory) {
    memcpy(spool->memory + offset, bytes, length);
    return true;
  }
  if (is_blank(bytes, length) || vol_file_write(spool->file, offset, bytes, length, error))
    return true;
  vol_file_blame_temporary(error);
  return false;
}

static size_t chunk_length(const Decoding *decoding, int64_t index) {
  return MIN(CHUNK_BYTES, decoding->bytes - index * CHUNK_BYTES);
}

/* Decoding is serial, but a second thread can take the page faults of the next chunk. */
static bool touch_chunk(int64_t index, int worker, void *data, GError **error) {
  Decoding *decoding = data;

  for (size_t at = 0; !decoding->chunk && at < chunk_length(decoding, index); at += PAGE_BYTES)
    decoding->spool.memory[index * CHUNK_BYTES + at] = 0;
  return true;
}

static bool decode_chunk(int64_t index, int worker, void *data, GError **error) {
  Decoding *decoding = data;
  size_t length = chunk_length(decoding, index);
  char *chunk = decoding->chunk ?: decoding->spool.memory + index * CHUNK_BYTES;

  if (!vol_stream_read(decoding->stream, chunk, length, error))
    return false;
  if (decoding->swap) {
    int64_t count = (int64_t)(length / vol_type_get_size(decoding->swap));

    VOL_DISPATCH(vol_row_swap)(decoding->swap, chunk, count);
  }
  return !decoding->chunk ||
         vol_spool_write(&decoding->spool, index * CHUNK_BYTES, chunk, length, error);
}

static VolVolume *decode(const VolHeader *header, VolStream *stream, bool swap, VolJob *job,
                         GError **error) {
  Decoding decoding = {stream, vol_header_count_bytes(header),
                       .swap = swap ? header->type : VOL_STORED};
  VolLoop loop = {vol_ceil_div((int64_t)decoding.bytes, CHUNK_BYTES), 2, touch_chunk, decode_chunk,
                  &decoding};
  g_autoptr(VolVolume) volume = vol_spool_open(&decoding.spool, header, job, error);
  vol_autofree void *chunk = NULL;

  if (volume && !decoding.spool.memory)
    decoding.chunk = chunk = vol_alloc(chunk_length(&decoding, 0), 1, error);
  if (!(decoding.spool.memory || chunk) || !vol_parallel_run(job, &loop, error))
    return NULL;
  return g_steal_pointer(&volume);
}

static bool refuse_to_read(void *source, const VolTile *into, GError **error) {
  return vol_fail(error, VOL_ERROR_FAILED, _("Only the header was loaded"));
}

VolVolume *vol_voxels_new_unread(const VolHeader *header) {
  return vol_volume_new_from_reader(header, refuse_to_read, NULL, NULL);
}

static bool read_trailer(VolStream *stream, GByteArray *trailer, GError **error) {
  size_t count;

  g_byte_array_set_size(trailer, TRAILER_BYTES);
  if (!vol_stream_read_some(stream, trailer->data, trailer->len, &count, error))
    return false;
  g_byte_array_set_size(trailer, count);
  return true;
}

static VolVolume *load_in_place(const VolHeader *header, const char *path, const VolLayout *layout,
                                VolJob *job, GError **error) {
  uint64_t start = layout->offset + layout->skip;
  g_autoptr(VolVolume) volume =
    vol_volume_new_from_file(header, path, start, layout->big_endian, job, error);

  if (!volume || !layout->trailer)
    return g_steal_pointer(&volume);

  g_autoptr(VolStream) rest =
    vol_stream_open(path, start + vol_header_count_bytes(header), VOL_RAW, job, error);

  return rest && read_trailer(rest, layout->trailer, error) ? g_steal_pointer(&volume) : NULL;
}

VolVolume *vol_voxels_load(const VolHeader *header, const char *path, const VolLayout *layout,
                           VolJob *job, GError **error) {
  if (layout->encoding == VOL_RAW)
    return load_in_place(header, path, layout, job, error);
  if (!vol_header_check(header, error))
    return NULL;

  g_autoptr(VolStream) stream = vol_stream_open(path, layout->offset, layout->encoding, job, error);
  uint64_t bytes = vol_header_count_bytes(header);

  if (!stream || !vol_voxels_check_room(bytes, layout->skip, vol_stream_get_bound(stream), error) ||
      !vol_unpacking_check(bytes, vol_stream_count_stored(stream), error))
    return NULL;
  if (vol_job_is_header_only(job) && vol_stream_declares_size(stream, layout->skip + bytes))
    return vol_voxels_new_unread(header);
  if (!vol_stream_skip(stream, layout->skip, error))
    return NULL;

  g_autoptr(VolVolume) volume =
    decode(header, stream, vol_needs_swap(layout->big_endian), job, error);

  if (!volume || (layout->trailer && !read_trailer(stream, layout->trailer, error)) ||
      !vol_stream_verify(stream, error))
    return NULL;
  return g_steal_pointer(&volume);
}
