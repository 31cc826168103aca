#include "core/memory.h"
#include "io/chunks.h"
#include "io/hdf5/dataset.h"
#include "io/hdf5/filters.h"
#include "io/shuffle.h"
#include "io/unpacking.h"
#include "io/voxels.h"
#include "model/bricks.h"
#include "model/volume.h"

#include <sys/stat.h>

enum {
  CHUNK_COST = 8192,    /* visiting a chunk takes as long as reading this many bytes */
  WHOLE_SLACK = 1 << 16 /* what deflate may add to the chunks of a small dataset */
};

typedef struct {
  H5Handle dataset;
  H5Handle memory_type;
  int file; /* the library's descriptor */
  uint64_t file_size;
  H5Axes axes;
  VolType type;
  int64_t channels;
  hsize_t chunk[H5_MAX_RANK];
  size_t chunk_bytes;
  H5Filters filters;

  /* The library decodes on one thread at a time, so the usual filters are undone here. */
  bool is_direct;
  bool is_swapped;
  uint64_t fill;
} Source;

typedef enum { FETCH_FAILED, FETCH_DONE, FETCH_EMPTY, FETCH_UNUSUAL } Fetch;

static bool assign_roles(H5Axes *axes, const char *roles) {
  int next_in_space = 0;

  memset(axes->dimension, -1, sizeof axes->dimension);
  for (int i = axes->rank - 1; i >= 0; i--) {
    bool in_space = roles[i] != 't' && roles[i] != 'c';
    int axis = in_space ? next_in_space++ : roles[i] == 't' ? H5_TIME : H5_CHANNEL;

    if (next_in_space > 3 || axes->dimension[axis] >= 0)
      return false;
    axes->dimension[axis] = i;
  }
  return next_in_space > 0;
}

/* Of a dataset's shape or a chunk's. It is cut short only so that products cannot overflow. */
static int64_t length_along(const H5Axes *axes, const hsize_t *shape, int axis) {
  return axes->dimension[axis] < 0 ? 1 : (int64_t)MIN(shape[axes->dimension[axis]], INT32_MAX);
}

bool h5_describe_dataset(hid_t dataset, const char *roles, H5Axes *axes, VolHeader *header,
                         GError **error) {
  g_auto(H5Handle) space = H5Dget_space(dataset);
  g_auto(H5Handle) type = H5Dget_type(dataset);

  *header = vol_header_make(h5_decode_type(type), 1, 1, 1);
  axes->rank = H5Sget_simple_extent_ndims(space);
  if (header->type == VOL_STORED || axes->rank < 2 || axes->rank > H5_MAX_RANK)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The dataset is not an array of plain numbers in 2 to 5 dimensions"));

  H5Sget_simple_extent_dims(space, axes->shape, NULL);
  if (!roles || strlen(roles) != (size_t)axes->rank || !assign_roles(axes, roles))
    assign_roles(axes, (const char *[]){"yx", "zyx", "tzyx", "tczyx"}[axes->rank - 2]);

  for (int axis = 0; axis < 3; axis++)
    header->shape[axis] = length_along(axes, axes->shape, axis);
  if (axes->dimension[H5_TIME] >= 0) {
    header->axis = VOL_AXIS_TIME;
  } else if (axes->dimension[H5_CHANNEL] >= 0) {
    header->axis = VOL_AXIS_CHANNEL;
    axes->dimension[H5_TIME] = axes->dimension[H5_CHANNEL];
    axes->dimension[H5_CHANNEL] = -1;
  }
  header->channels = length_along(axes, axes->shape, H5_CHANNEL);
  header->shape[3] = length_along(axes, axes->shape, H5_TIME) * header->channels;
  return vol_header_check(header, error);
}

static void free_source(void *data) {
  g_autoptr(GRecMutexLocker) locker = h5_lock();
  Source *source = data;

  h5_close(source->dataset);
  h5_close(source->memory_type);
  g_free(source);
}

/* Reads the chunk's stored bytes, if they fit in `*length`. */
static Fetch fetch(const Source *source, const hsize_t *start, void *bytes, hsize_t *length,
                   GError **error) {
  g_autoptr(GRecMutexLocker) locker = h5_lock();
  hsize_t room = *length;
  uint32_t skipped_filters = 0;

  if (H5Dget_chunk_storage_size(source->dataset, start, length) < 0)
    return h5_failed_with("not allocated") ? FETCH_EMPTY : FETCH_UNUSUAL;
  if (*length == 0)
    return FETCH_EMPTY;
  if (*length > room)
    return FETCH_UNUSUAL;
  if (H5Dread_chunk(source->dataset, H5P_DEFAULT, start, &skipped_filters, bytes) < 0) {
    h5_fail_reading(error);
    return FETCH_FAILED;
  }
  return skipped_filters ? FETCH_UNUSUAL : FETCH_DONE;
}

/* The library gives zeros for what lies past the end of a file that has shrunk. */
static bool check_length(const Source *source, GError **error) {
  struct stat status;

  return fstat(source->file, &status) != 0 || (uint64_t)status.st_size >= source->file_size ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated: it ends too early"));
}

static bool read_through_library(const Source *source, const hsize_t *start, void *voxels,
                                 GError **error) {
  g_autoptr(GRecMutexLocker) locker = h5_lock();
  g_auto(H5Handle) in_file = H5Dget_space(source->dataset);
  g_auto(H5Handle) in_memory = H5Screate_simple(source->axes.rank, source->chunk, NULL);
  size_t values = source->chunk_bytes / vol_type_get_size(source->type);
  hsize_t count[H5_MAX_RANK];

  if (source->filters.is_deflated &&
      !h5_check_chunk(source->dataset, start, &source->filters, values, error))
    return false;

  /* It leaves them alone if the chunk was never written and the dataset has no fill value. */
  memset(voxels, 0, source->chunk_bytes);
  for (int i = 0; i < source->axes.rank; i++)
    count[i] = MIN(source->chunk[i], source->axes.shape[i] - start[i]);
  H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL);
  H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, (hsize_t[H5_MAX_RANK]){0}, NULL, count, NULL);
  if (H5Dread(source->dataset, source->memory_type, in_memory, in_file, H5P_DEFAULT, voxels) < 0)
    return h5_fail_reading(error);
  return check_length(source, error);
}

/* `voxels` has room for the chunk twice over. One that was never written leaves them alone. */
static Fetch read_chunk(const Source *source, const hsize_t *start, uint8_t *voxels,
                        GError **error) {
  size_t size = vol_type_get_size(source->type);
  size_t count = source->chunk_bytes / size;
  uint8_t *stored = source->filters.is_shuffled ? voxels : voxels + source->chunk_bytes;
  uint8_t *inflated = source->filters.is_shuffled ? voxels + source->chunk_bytes : voxels;
  hsize_t length = source->chunk_bytes;
  Fetch found = source->is_direct ? fetch(source, start, stored, &length, error) : FETCH_UNUSUAL;

  if (found == FETCH_UNUSUAL)
    return read_through_library(source, start, voxels, error) ? FETCH_DONE : FETCH_FAILED;
  if (found != FETCH_DONE)
    return found;
  if (!h5_inflate(stored, length, inflated, source->chunk_bytes, error))
    return FETCH_FAILED;

  if (source->filters.is_shuffled)
    VOL_DISPATCH(vol_unshuffle)(inflated, voxels, size, count);
  if (source->is_swapped)
    VOL_DISPATCH(vol_row_swap)(source->type, voxels, (int64_t)count);
  return FETCH_DONE;
}

/* The bytes between neighbours along an axis, in a chunk. */
static ptrdiff_t stride_along(const Source *source, int axis) {
  ptrdiff_t stride = (ptrdiff_t)vol_type_get_size(source->type);

  for (int i = source->axes.rank - 1; i > source->axes.dimension[axis]; i--)
    stride *= (ptrdiff_t)source->chunk[i];
  return stride;
}

static void copy_frame(const Source *source, uint8_t *voxels, const VolTile *frame) {
  VolTile from = *frame;
  size_t size = frame->stride[0];

  from.data = voxels;
  for (int axis = 0; axis < 3; axis++)
    from.stride[axis] = stride_along(source, axis);
  if (from.stride[0] == frame->stride[0]) {
    vol_tile_copy(&from, frame);
    return;
  }
  for (int64_t z = 0; z < frame->shape[2]; z++)
    for (int64_t y = 0; y < frame->shape[1]; y++)
      for (int64_t x = 0; x < frame->shape[0]; x++)
        memcpy(vol_tile_at(frame, x, y, z, 0), vol_tile_at(&from, x, y, z, 0), size);
}

/* Fills the frames of `into` that the chunk starting at this channel holds. */
static bool decode_channels(const Source *source, int64_t first, uint8_t *voxels,
                            const VolTile *into, GError **error) {
  const int64_t *origin = into->origin;
  int64_t place[] = {origin[0], origin[1], origin[2], origin[3] / source->channels, first};
  int64_t count = length_along(&source->axes, source->chunk, H5_CHANNEL);
  hsize_t start[H5_MAX_RANK];

  for (int axis = 0; axis <= H5_CHANNEL; axis++)
    if (source->axes.dimension[axis] >= 0)
      start[source->axes.dimension[axis]] = place[axis];

  Fetch found = read_chunk(source, start, voxels, error);

  for (int64_t t = 0; found != FETCH_FAILED && t < into->shape[3] / source->channels; t++)
    for (int64_t c = 0; c < MIN(count, source->channels - first); c++) {
      VolTile frame = vol_tile_slab(into, 3, t * source->channels + first + c, 1);
      ptrdiff_t offset = t * stride_along(source, H5_TIME) + c * stride_along(source, H5_CHANNEL);

      if (found == FETCH_EMPTY)
        vol_tile_fill(&frame, &source->fill);
      else
        copy_frame(source, voxels + offset, &frame);
    }
  return found != FETCH_FAILED;
}

static bool decode(void *data, const VolTile *into, GError **error) {
  const Source *source = data;
  int64_t step = length_along(&source->axes, source->chunk, H5_CHANNEL);
  g_autofree uint8_t *voxels = g_try_malloc_n(2, source->chunk_bytes);

  if (!voxels)
    return vol_fail_memory(error);
  for (int64_t channel = 0; channel < source->channels; channel += step)
    if (!decode_channels(source, channel, voxels, into, error))
      return false;
  return true;
}

/* Whether the file's bytes are those of the voxel type, in one byte order or the other. */
static bool match_type(Source *source) {
  g_auto(H5Handle) stored = H5Dget_type(source->dataset);
  g_auto(H5Handle) swapped = H5Tcopy(source->memory_type);

  if (H5Tequal(stored, source->memory_type) > 0)
    return true;
  H5Tset_order(swapped, H5Tget_order(swapped) == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE);
  source->is_swapped = H5Tequal(stored, swapped) > 0;
  return source->is_swapped;
}

/* A dataset that has no chunks is read in pieces of a size that suits the tile engine. */
static void find_chunk(Source *source, hid_t settings, int64_t chunk[4]) {
  const H5Axes *axes = &source->axes;
  const hsize_t piece[] = {VOL_MAX_LENGTH, VOL_BRICK, 8, 1, VOL_MAX_LENGTH};
  bool is_chunked = H5Pget_chunk(settings, axes->rank, source->chunk) == axes->rank;
  double bytes = (double)vol_type_get_size(source->type);

  for (int axis = 0; axis <= H5_CHANNEL; axis++) {
    int i = axes->dimension[axis];

    if (i >= 0 && !is_chunked)
      source->chunk[i] = MIN(piece[axis], axes->shape[i]);
    if (axis < H5_CHANNEL)
      chunk[axis] = length_along(axes, source->chunk, axis);
    bytes *= i >= 0 ? (double)source->chunk[i] : 1;
  }
  chunk[3] *= source->channels;
  source->chunk_bytes = (size_t)MIN(bytes, 0x1p60);
}

static void find_file(Source *source) {
  g_auto(H5Handle) file = H5Iget_file_id(source->dataset);
  struct stat status;
  int *descriptor;

  source->file = H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&descriptor) >= 0 ? *descriptor : -1;
  source->file_size = fstat(source->file, &status) == 0 ? status.st_size : 0;
}

/* Chunks that were never written take no room, so a file of any size can claim any shape. */
static bool check_size(const Source *source, GError **error) {
  double bytes = (double)MAX(source->chunk_bytes, CHUNK_COST);

  for (int i = 0; i < source->axes.rank; i++)
    bytes *= ceil((double)source->axes.shape[i] / (double)source->chunk[i]);
  return vol_unpacking_check_sparse((uint64_t)fmin(bytes, 0x1p62), source->file_size, error);
}

static bool is_in_volume_order(const H5Axes *axes) {
  int next = axes->rank - 1;

  for (int i = 0; i <= H5_CHANNEL; i++) {
    int dimension = axes->dimension[(int[]){0, 1, 2, H5_CHANNEL, H5_TIME}[i]];

    if (dimension >= 0 && dimension != next--)
      return false;
  }
  return true;
}

static VolVolume *read_in_place(hid_t dataset, const VolHeader *header, bool is_swapped,
                                VolJob *job, GError **error) {
  char path[PATH_MAX] = "";

  H5Fget_name(dataset, path, sizeof path);
  return vol_volume_new_from_file(header, path, H5Dget_offset(dataset),
                                  is_swapped != (G_BYTE_ORDER == G_BIG_ENDIAN), job, error);
}

VolVolume *h5_read_dataset(hid_t dataset, const H5Axes *axes, const VolHeader *header, VolJob *job,
                           GError **error) {
  g_auto(H5Handle) settings = H5Dget_create_plist(dataset);
  g_auto(H5Handle) memory_type = h5_encode_type(header->type);
  Source source = {dataset, memory_type, .axes = *axes, .type = header->type};
  int64_t chunk[4];

  source.channels = length_along(axes, axes->shape, H5_CHANNEL);
  source.is_direct = match_type(&source);
  if (source.is_direct && is_in_volume_order(axes) && H5Dget_offset(dataset) != HADDR_UNDEF &&
      H5Dget_storage_size(dataset) > 0)
    return read_in_place(dataset, header, source.is_swapped, job, error);

  find_chunk(&source, settings, chunk);
  find_file(&source);
  if (!vol_header_check(header, error) || !h5_find_filters(dataset, &source.filters, error) ||
      !check_size(&source, error) || !vol_memory_require(job, 3 * source.chunk_bytes, error))
    return NULL;

  source.is_direct &=
    source.filters.is_usual && H5Pget_fill_value(settings, memory_type, &source.fill) >= 0;
  H5Iinc_ref(dataset);
  H5Iinc_ref(memory_type);
  return vol_volume_new_from_chunks(header, chunk, decode, g_memdup2(&source, sizeof source),
                                    free_source, job);
}

void *h5_read_whole(hid_t location, const char *name, hid_t type, int64_t most, int64_t *count) {
  g_auto(H5Handle) dataset = h5_open_dataset(location, name, NULL);
  g_auto(H5Handle) space = H5Dget_space(dataset);
  H5Filters filters;

  *count = H5Sget_simple_extent_npoints(space);
  if (*count < 0 || *count > most || !h5_find_filters(dataset, &filters, NULL) ||
      (filters.is_deflated &&
       H5Dget_storage_size(dataset) > 2 * *count * H5Tget_size(type) + WHOLE_SLACK))
    return NULL;

  vol_autofree void *values = vol_alloc(*count, H5Tget_size(type), NULL);

  if (!values || H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
    return NULL;
  return g_steal_pointer(&values);
}
