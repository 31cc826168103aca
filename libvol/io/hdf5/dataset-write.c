#include "core/job.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "io/hdf5/dataset.h"
#include "io/shuffle.h"
#include "model/bricks.h"
#include "model/volume.h"
#include "op/feed.h"
#include "op/pyramid.h"

#include <isa-l/igzip_lib.h>

enum {
  LEVEL = 1,
  BLOCK_BYTES = 1 << 21,
  LARGEST_CHUNK = VOL_BRICK * VOL_BRICK * VOL_BRICK / 4 * 8,
  MOST_CHUNKS = 256, /* in a block */
  TRIM_BLOCKS = 16,
  OVERHEAD = 1024, /* the most that deflate adds to a chunk */
};

/* A quarter of a brick, so that one slice costs a small part of the whole in any direction. */
static const int64_t chunk_shape[4] = {VOL_BRICK, VOL_BRICK, VOL_BRICK / 4, 1};

/* A worker compresses a block of chunks into `bytes`, and writes them when its turn comes. */
typedef struct {
  struct isal_zstream stream;
  _Alignas(64) uint8_t tables[ISAL_DEF_LVL1_SMALL];
  _Alignas(64) uint8_t voxels[LARGEST_CHUNK];
  _Alignas(64) uint8_t shuffled[LARGEST_CHUNK];
  int count;
  hsize_t starts[MOST_CHUNKS][4]; /* t, z, y, x */
  size_t lengths[MOST_CHUNKS];
  uint8_t bytes[];
} Block;

typedef struct {
  hid_t dataset;
  const VolHeader *header;
  VolFeed *feed;
  int64_t chunk[4];
  size_t chunk_bytes;
  VolTile coarser;   /* with no data if it is not wanted */
  const void *finer; /* the voxels being written, if the pass before made them */
} Writing;

static int count_dimensions(const VolHeader *header) {
  return header->shape[3] > 1 || header->axis != VOL_AXIS_NONE ? 4 : 3;
}

H5Handle h5_create_dataset(hid_t file, const char *name, const VolHeader *header, GError **error) {
  int rank = count_dimensions(header);
  hsize_t shape[4];
  hsize_t chunk[4];

  for (int axis = 0; axis < rank; axis++) {
    shape[rank - 1 - axis] = header->shape[axis];
    chunk[rank - 1 - axis] = MIN(chunk_shape[axis], header->shape[axis]);
  }

  g_auto(H5Handle) type = h5_encode_type(header->type);
  g_auto(H5Handle) space = H5Screate_simple(rank, shape, NULL);
  g_auto(H5Handle) links = H5Pcreate(H5P_LINK_CREATE);
  g_auto(H5Handle) settings = H5Pcreate(H5P_DATASET_CREATE);

  H5Pset_create_intermediate_group(links, true);
  H5Pset_char_encoding(links, H5T_CSET_UTF8);
  H5Pset_obj_track_times(settings, false);
  H5Pset_chunk(settings, rank, chunk);
  if (vol_type_get_size(header->type) > 1)
    H5Pset_shuffle(settings);
  H5Pset_deflate(settings, LEVEL);

  H5Handle dataset = H5Dcreate2(file, name, type, space, links, settings, H5P_DEFAULT);

  if (dataset < 0)
    h5_fail_writing(error);
  return dataset;
}

static size_t deflate_chunk(Block *block, uint8_t *plain, size_t length, uint8_t *to) {
  struct isal_zstream *stream = &block->stream;

  isal_deflate_stateless_init(stream);
  stream->level = LEVEL;
  stream->level_buf = block->tables;
  stream->level_buf_size = sizeof block->tables;
  stream->gzip_flag = IGZIP_ZLIB;
  stream->end_of_stream = true;
  stream->next_in = plain;
  stream->avail_in = length;
  stream->next_out = to;
  stream->avail_out = length + OVERHEAD;
  if (isal_deflate_stateless(stream) != COMP_OK)
    g_error("ISA-L needed more room than deflate ever should");
  return stream->total_out;
}

/* Returns the compressed length. A chunk of zeros is left out: HDF5 reads it as the fill value. */
static size_t pack_chunk(const Writing *writing, Block *block, const VolTile *part, uint8_t *to) {
  size_t size = part->stride[0];
  size_t length = writing->chunk_bytes;
  VolTile whole = vol_tile_make(block->voxels, size, part->origin, writing->chunk);

  if (vol_tile_count_voxels(part) < vol_tile_count_voxels(&whole))
    memset(block->voxels, 0, length);
  vol_tile_copy(part, &whole);
  if (block->voxels[0] == 0 && memcmp(block->voxels, block->voxels + 1, length - 1) == 0)
    return 0;

  if (size > 1)
    VOL_DISPATCH(vol_shuffle)(block->voxels, block->shuffled, size, length / size);
  return deflate_chunk(block, size > 1 ? block->shuffled : block->voxels, length, to);
}

static void reduce_block(const Writing *writing, const VolTile *in) {
  VolTile half = *in;

  for (int axis = 0; axis < 3; axis++) {
    half.origin[axis] /= 2;
    half.shape[axis] = vol_ceil_div(in->shape[axis], 2);
  }
  half = vol_tile_crop(&writing->coarser, half.origin, half.shape);
  vol_pyramid_reduce(writing->header, in, &half);
}

static bool pack_block(int64_t index, int worker, void *data, GError **error) {
  Writing *writing = data;
  VolTile box = vol_feed_get_box(writing->feed, index);
  VolMeal meal;

  if (!vol_feed_serve(writing->feed, worker, &box, &meal, error))
    return false;

  Block *block = meal.extra;
  uint8_t *to = block->bytes;

  block->count = 0;
  for (int64_t z = 0; z < box.shape[2]; z += writing->chunk[2])
    for (int64_t x = 0; x < box.shape[0]; x += writing->chunk[0]) {
      int64_t at[4] = {box.origin[0] + x, box.origin[1], box.origin[2] + z, box.origin[3]};
      VolTile part = vol_tile_crop(meal.in, at, writing->chunk);
      size_t length = pack_chunk(writing, block, &part, to);

      memcpy(block->starts[block->count], (hsize_t[]){at[3], at[2], at[1], at[0]}, sizeof at);
      block->lengths[block->count] = length;
      block->count += length > 0;
      to += length;
    }

  if (writing->coarser.data)
    reduce_block(writing, meal.in);
  return true;
}

static bool write_block(int64_t index, int worker, void *data, GError **error) {
  Writing *writing = data;
  VolMeal meal;

  if (!vol_feed_seat(writing->feed, worker, &meal, error))
    return false;

  g_autoptr(GRecMutexLocker) locker = h5_lock();
  const Block *block = meal.extra;
  const uint8_t *bytes = block->bytes;

  for (int i = 0; i < block->count; bytes += block->lengths[i++]) {
    const hsize_t *start = block->starts[i] + 4 - count_dimensions(writing->header);

    if (H5Dwrite_chunk(writing->dataset, H5P_DEFAULT, 0, start, block->lengths[i], bytes) < 0)
      return h5_fail_writing(error);
  }

  /* Levels that did not fit in memory are mapped from disk, and must not pile up there. */
  if (index % TRIM_BLOCKS == 0) {
    vol_trim(writing->coarser.data, 0, vol_header_count_bytes(writing->header));
    vol_trim(writing->finer, 0, vol_header_count_bytes(writing->header));
  }
  return true;
}

/* One row of chunks, since most files are read by row; but a seismic cube is read by trace. */
static VolPlan plan_blocks(Writing *writing) {
  size_t size = vol_type_get_size(writing->header->type);
  int64_t count = BLOCK_BYTES / (chunk_shape[0] * chunk_shape[1] * chunk_shape[2] * (int64_t)size);
  VolPlan plan = {.read_as = VOL_STORED};

  writing->chunk_bytes = size;
  for (int axis = 0; axis < 4; axis++) {
    writing->chunk[axis] = MIN(chunk_shape[axis], writing->header->shape[axis]);
    writing->chunk_bytes *= writing->chunk[axis];
  }
  memcpy(plan.preferred, chunk_shape, sizeof plan.preferred);
  plan.preferred[writing->header->space == VOL_SPACE_SURVEY ? 2 : 0] *= count;
  writing->feed->extra_fixed = sizeof(Block) + count * (writing->chunk_bytes + OVERHEAD);
  return plan;
}

static VolVolume *start_coarser(Writing *writing, VolJob *job, GError **error) {
  VolHeader half = vol_pyramid_halve(writing->header);
  size_t size = vol_type_get_size(half.type);
  void *voxels = vol_alloc_spillable(vol_header_count_voxels(&half), size, job, error);

  writing->coarser = vol_tile_make(voxels, size, (int64_t[4]){0}, half.shape);
  return voxels ? vol_volume_new_take(&half, voxels) : NULL;
}

static bool write_level(Writing writing, VolVolume *volume, VolJob *job, GError **error) {
  VolPlan plan;
  g_auto(VolFeed) feed = {&volume, 1, &plan, .shape = writing.header->shape};

  writing.feed = &feed;
  plan = plan_blocks(&writing);
  if (!vol_feed_check(&feed, error) || !vol_feed_start(&feed, job, error))
    return false;

  VolLoop loop = {vol_feed_count_tiles(&feed), feed.workers, pack_block, write_block, &writing};

  return vol_parallel_run(job, &loop, error);
}

bool h5_write_levels(const H5Handle *datasets, int count, VolVolume *volume, VolJob *job,
                     GError **error) {
  g_autoptr(VolVolume) level = vol_ref(volume);

  for (int i = 0; i < count; i++) {
    Writing writing = {datasets[i], vol_volume_get_header(level),
                       .finer = i > 0 ? vol_volume_peek(level, VOL_STORED) : NULL};
    g_autoptr(VolVolume) coarser = NULL;

    if (i + 1 < count && !(coarser = start_coarser(&writing, job, error)))
      return false;

    /* Each level takes seven eighths of what is left, so only the first needs a progress bar. */
    if (i > 0)
      vol_job_set_phase(job, 999, 1000);
    if (!write_level(writing, level, job, error))
      return false;
    vol_unref(level);
    level = g_steal_pointer(&coarser);
  }
  return true;
}
