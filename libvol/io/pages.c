#include "io/pages.h"

#include "core/base.h"
#include "core/file.h"
#include "core/job.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "io/frames.h"
#include "io/unpacking.h"
#include "io/voxels.h"
#include "model/volume.h"

#include <fcntl.h>

typedef struct {
  GPtrArray *pages;
  int64_t slices;
  int file; /* if they are all in one; many files are opened only while they are read */
} Stack;

typedef struct {
  const Stack *stack;
  VolSpool spool;
  char *buffers; /* a page for each worker, if the spool is a file */
} Decoding;

VolPage *vol_page_new(const char *path, int64_t width, int64_t height, VolType type) {
  VolPage page = {g_strdup(path), width, height, type, .samples = 1};

  return g_atomic_rc_box_dup(sizeof page, &page);
}

VolPage *vol_page_ref(VolPage *page) {
  return g_atomic_rc_box_acquire(page);
}

static void clear_page(void *data) {
  VolPage *page = data;

  g_free(page->path);
  g_free(page->offsets);
}

void vol_page_unref(VolPage *page) {
  if (page)
    g_atomic_rc_box_release_full(page, clear_page);
}

GPtrArray *vol_pages_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)vol_page_unref);
}

void vol_page_place(VolPage *page, uint64_t offset, bool big_endian) {
  g_free(page->offsets);
  page->offsets = g_memdup2(&offset, sizeof offset);
  page->block[0] = page->width;
  page->block[1] = page->height;
  page->big_endian = big_endian;
}

uint64_t vol_page_count_bytes(const VolPage *page) {
  return page->width * page->height * page->samples * vol_type_get_size(page->type);
}

bool vol_page_matches(const VolPage *page, const VolPage *other) {
  return page->width == other->width && page->height == other->height &&
         page->type == other->type && page->samples == other->samples;
}

char *vol_page_describe(const VolPage *page) {
  const char *type = vol_type_get_name(page->type);

  if (page->samples == 1)
    return g_strdup_printf("%d×%d %s", (int)page->width, (int)page->height, type);
  return g_strdup_printf(_("%d×%d %s with %d channels"), (int)page->width, (int)page->height, type,
                         page->samples);
}

/* `slice` counts each sample as a voxel along x. */
static bool read_blocks(const VolPage *page, int file, const VolTile *slice, GError **error) {
  VolHeader block = vol_header_make(page->type, page->block[0] * page->samples, page->block[1], 1);
  int64_t across = vol_ceil_div(page->width, page->block[0]);
  int64_t right = vol_ceil_div(slice->origin[0] + slice->shape[0], block.shape[0]);
  int64_t bottom = vol_ceil_div(slice->origin[1] + slice->shape[1], block.shape[1]);

  for (int64_t row = slice->origin[1] / block.shape[1]; row < bottom; row++) {
    for (int64_t column = slice->origin[0] / block.shape[0]; column < right; column++) {
      int64_t corner[4] = {column * block.shape[0], row * block.shape[1], slice->origin[2],
                           slice->origin[3]};
      VolTile part = vol_tile_crop(slice, corner, block.shape);

      for (int axis = 0; axis < 4; axis++)
        part.origin[axis] -= corner[axis];
      if (!vol_voxels_read(&block, file, page->offsets[row * across + column], page->big_endian,
                           &part, error))
        return false;
    }
  }
  return true;
}

static bool blame(const Stack *stack, const VolPage *page, GError **error) {
  g_autofree char *name = g_path_get_basename(page->path);

  return stack->file < 0 && vol_file_blame(name, error);
}

static bool read_page(const Stack *stack, const VolPage *page, const VolTile *slice,
                      GError **error) {
  if (stack->file >= 0)
    return read_blocks(page, stack->file, slice, error);

  vol_autoclose int file = open(page->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

  return file >= 0 ? read_blocks(page, file, slice, error)
                   : vol_fail_errno(error, _("Cannot open"));
}

static bool read_stack(void *source, const VolTile *into, GError **error) {
  const Stack *stack = source;

  for (int64_t z = 0; z < into->shape[2]; z++) {
    VolTile slice = vol_tile_slab(into, 2, z, 1);
    const VolPage *page = stack->pages->pdata[slice.origin[3] * stack->slices + slice.origin[2]];

    if (!read_page(stack, page, &slice, error))
      return blame(stack, page, error);
  }
  return true;
}

static void free_stack(Stack *stack) {
  g_ptr_array_unref(stack->pages);
  vol_file_close(stack->file);
  g_free(stack);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stack, free_stack)

static bool decode_page(int64_t index, int worker, void *data, GError **error) {
  const Decoding *decoding = data;
  const VolPage *page = decoding->stack->pages->pdata[index];
  uint64_t bytes = vol_page_count_bytes(page);
  char *pixels =
    decoding->buffers ? decoding->buffers + worker * bytes : decoding->spool.memory + index * bytes;
  VolTile whole = vol_tile_make(pixels, vol_type_get_size(page->type), (int64_t[4]){0},
                                (int64_t[]){page->width * page->samples, page->height, 1, 1});

  if (!(page->offsets ? read_page(decoding->stack, page, &whole, error)
                      : page->decode(page, pixels, error)))
    return blame(decoding->stack, page, error);
  return !decoding->buffers ||
         vol_spool_write(&decoding->spool, index * bytes, pixels, bytes, error);
}

static VolVolume *decode(const VolHeader *header, const Stack *stack, VolJob *job, GError **error) {
  uint64_t bytes = vol_page_count_bytes(stack->pages->pdata[0]);
  Decoding decoding = {.stack = stack};
  VolLoop loop = {.count = stack->pages->len, .task = decode_page, .data = &decoding};
  g_autoptr(VolVolume) volume = vol_spool_open(&decoding.spool, header, job, error);
  vol_autofree char *buffers = NULL;

  if (volume && !decoding.spool.memory) {
    loop.workers = vol_memory_count_workers(job, 2 * bytes); /* the decoder has its own copy */
    decoding.buffers = buffers = vol_alloc_spillable(loop.workers, bytes, job, error);
  }
  if (!(decoding.spool.memory || buffers) || !vol_parallel_run(job, &loop, error))
    return NULL;
  return g_steal_pointer(&volume);
}

static VolVolume *load_stored(const VolHeader *header, GPtrArray *pages, VolJob *job,
                              GError **error) {
  const VolPage *first = pages->pdata[0];
  Stack fields = {g_ptr_array_ref(pages), header->shape[2], .file = -1};
  g_autoptr(Stack) stack = g_memdup2(&fields, sizeof fields);
  g_autoptr(GPtrArray) paths = g_ptr_array_sized_new(pages->len);
  bool in_one_file = true;
  bool in_place = true;

  for (guint i = 0; i < pages->len; i++) {
    const VolPage *page = pages->pdata[i];

    in_one_file &= g_str_equal(page->path, first->path);
    in_place &= page->offsets != NULL;
    g_ptr_array_add(paths, page->path);
  }
  if (!vol_unpacking_check_files(vol_header_count_bytes(header), paths, error))
    return NULL;
  if (in_one_file)
    stack->file = vol_file_open(first->path, NULL, job, error);
  if (in_one_file && stack->file < 0)
    return NULL;

  if (in_place)
    return vol_volume_new_from_reader(header, read_stack, g_steal_pointer(&stack),
                                      (GDestroyNotify)free_stack);
  return vol_job_is_header_only(job) ? vol_voxels_new_unread(header)
                                     : decode(header, stack, job, error);
}

VolVolume *vol_pages_load(const VolHeader *header, GPtrArray *pages, VolJob *job, GError **error) {
  int samples = ((VolPage *)pages->pdata[0])->samples;
  VolHeader stored;

  if (!vol_frames_weave(header, samples, &stored, error))
    return NULL;

  g_autoptr(VolVolume) volume = load_stored(&stored, pages, job, error);

  return volume ? vol_frames_unweave(volume, header, job, error) : NULL;
}
