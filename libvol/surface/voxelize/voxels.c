#include "surface/voxelize/voxels.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/header.h"
#include "model/skin.h"
#include "op/sink.h"
#include "segment/slices.h"
#include "surface/voxelize/nearest.h"
#include "surface/voxelize/raster.h"
#include "surface/voxelize/shell.h"

/* In voxels. */
#define WIDEST_CRACK 0.125

typedef struct {
  VolVoxelising settings;
  VolMesh *mesh;
  VolJob *job;
  VolAffine to_mesh; /* from a voxel's index to the stored positions */
  VolShell shell;
  VolVertices vertices; /* the shell's, or for a surface the mesh's */
  VolTriangles triangles;
  VolRaster raster;
  GHashTable *labels;
  VolVolume *mask; /* or labels */
  VolBvh *bvh;
  VolSink *sink;
} Work;

enum { BLOCK = VOL_NEAREST_BLOCK };

typedef struct {
  const Work *work;
  uint8_t mask[BLOCK * BLOCK * BLOCK];
  union {
    float distance;
    uint8_t colour[4];
  } voxels[BLOCK * BLOCK * BLOCK];
} Block;

static void clear_work(Work *work) {
  vol_unref(work->mask);
  g_clear_pointer(&work->sink, vol_sink_free);
  g_clear_pointer(&work->bvh, vol_bvh_free);
  g_clear_pointer(&work->labels, g_hash_table_unref);
  vol_raster_clear(&work->raster);
  vol_shell_clear(&work->shell);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, clear_work)

/* Where walls have been pushed through each other, a sum may be no label at all. */
static uint32_t interpret(const Work *work, uint32_t sum, uint32_t before) {
  if (!work->labels)
    return work->shell.is_unoriented ? sum % 2 : sum != 0;
  return sum == 0 || g_hash_table_contains(work->labels, GUINT_TO_POINTER(sum)) ? sum : before;
}

static void fill_run(void *row, size_t size, int64_t first, int64_t end, uint32_t value) {
  if (size == 1)
    memset((uint8_t *)row + first, (int)value, end - first);
  for (int64_t x = first; size == 2 && x < end; x++)
    ((uint16_t *)row)[x] = (uint16_t)value;
  for (int64_t x = first; size == 4 && x < end; x++)
    ((uint32_t *)row)[x] = value;
}

static int64_t find_change(const uint32_t *changes, int64_t x, int64_t width) {
  static const uint32_t none[8];

  while (x + 8 <= width && memcmp(changes + x, none, sizeof none) == 0)
    x += 8;
  while (x < width && changes[x] == 0)
    x++;
  return x;
}

static void fill_row(const Work *work, const uint32_t *changes, int64_t width, void *row,
                     size_t size) {
  uint32_t sum = 0;
  uint32_t value = 0;

  for (int64_t x = 0, end; x < width; x = end) {
    end = find_change(changes, x + 1, width);
    sum += changes[x];
    value = interpret(work, sum, value);
    fill_run(row, size, x, end, value);
  }
}

/* A mask or labels. The scratch has room for the changes. */
static bool draw_slice(const void *state, const VolTile *out, GError **error) {
  const Work *work = state;
  int64_t width = out->shape[0];
  uint32_t *changes = out->scratch;

  if (work->settings.mode == VOL_AS_SURFACE) {
    vol_raster_mark(&work->raster, out->origin[2], memset(out->data, 0, width * out->shape[1]));
    return true;
  }

  memset(changes, 0, width * out->shape[1] * sizeof *changes);
  vol_raster_cross(&work->raster, out->origin[2], (uint32_t *)work->shell.steps->data, changes);
  for (int64_t y = 0; y < out->shape[1]; y++)
    fill_row(work, changes + y * width, width, vol_tile_row(out, y, 0), out->stride[0]);
  return true;
}

static void take_colour(int64_t offset, const VolNearest *nearest, void *data) {
  Block *block = data;
  uint8_t *colour = block->voxels[offset].colour;

  vol_mesh_find_colour(block->work->mesh, nearest->triangle, nearest->weights, colour);
  colour[3] = 255;
}

static void take_distance(int64_t offset, const VolNearest *nearest, void *data) {
  Block *block = data;
  float *distance = &block->voxels[offset].distance;

  *distance = copysignf(MIN((float)nearest->distance, fabsf(*distance)), *distance);
}

static bool refine_block(int64_t index, int worker, void *data, GError **error) {
  const Work *work = data;
  bool has_colour = work->settings.has_colour;
  VolNearestSearch search = {work->bvh, work->to_mesh, work->settings.reach, has_colour,
                             has_colour ? take_colour : take_distance};
  vol_autofree Block *block = vol_alloc(1, sizeof *block, error);
  int64_t origin[4] = {0};
  int64_t shape[4] = {[3] = 1};

  for (int axis = 0; axis < 3; index /= vol_ceil_div(work->raster.shape[axis++], BLOCK)) {
    origin[axis] = index % vol_ceil_div(work->raster.shape[axis], BLOCK) * BLOCK;
    shape[axis] = MIN(BLOCK, work->raster.shape[axis] - origin[axis]);
  }
  if (!block)
    return false;

  VolTile mask = vol_tile_make(block->mask, 1, origin, shape);
  VolTile result = vol_tile_make(block->voxels, sizeof *block->voxels, origin, shape);

  if (!vol_volume_read(work->mask, VOL_STORED, &mask, error))
    return false;
  block->work = work;
  for (size_t i = 0; !has_colour && i < sizeof block->mask; i++)
    block->voxels[i].distance = (float)(block->mask[i] ? search.reach : -search.reach);
  vol_nearest_visit_block(&search, &mask, block);
  return vol_sink_write(work->sink, &result, error);
}

/* Gives the type that holds them all, or VOL_STORED after a failure. */
static VolType gather_labels(Work *work, GError **error) {
  const VolSkin *skin = vol_mesh_get_skin(work->mesh);
  uint64_t highest = 0;

  work->labels = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < 2 * skin->count; i++) {
    int64_t label = i % 2 ? skin->materials[i / 2].outer_label : skin->materials[i / 2].label;

    highest = MAX(highest, (uint64_t)label);
    g_hash_table_add(work->labels, GUINT_TO_POINTER((uint32_t)label));
  }
  if (highest > 0 && highest <= UINT32_MAX)
    return highest <= UINT8_MAX ? VOL_UINT8 : highest <= UINT16_MAX ? VOL_UINT16 : VOL_UINT32;
  vol_fail(error, VOL_ERROR_FAILED,
           _("--mode labels needs a mesh with labels from 1 to 2^32 - 1, as label-surfaces makes"));
  return VOL_STORED;
}

static bool choose_header(Work *work, const VolHeader *grid, VolHeader *header, GError **error) {
  if (work->settings.mode == VOL_AS_LABELS)
    *header = vol_header_retype(grid, gather_labels(work, error), VOL_CONTENT_LABEL);
  else
    *header = vol_header_retype(grid, VOL_UINT8, VOL_CONTENT_MASK);
  vol_header_set_frames(header, VOL_AXIS_NONE, 1);
  return header->type != VOL_STORED && vol_header_check(header, error);
}

static bool close_mesh(Work *work, GError **error) {
  VolShell *shell = &work->shell;
  double voxel = cbrt(fabs(vol_affine_determinant(&work->to_mesh)));

  if (!vol_shell_make(shell, work->mesh, work->labels, voxel * WIDEST_CRACK, work->job, error))
    return false;
  if (shell->visible == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("The mesh has no outer surface"));
  if (shell->holes > 0)
    vol_job_warn(work->job,
                 g_dngettext(GETTEXT_PACKAGE, "The mesh is open: %u hole was closed with a lid",
                             "The mesh is open: %u holes were closed with lids", shell->holes),
                 (unsigned)shell->holes);
  if (shell->is_unoriented)
    vol_job_warn(work->job, _("The triangles face both ways, so parts that overlap come out "
                              "hollow; `vol orient-mesh` mends that"));

  work->vertices =
    (VolVertices){shell->positions->len, .positions = (void *)shell->positions->data};
  work->triangles = (VolTriangles){shell->corners->len, (void *)shell->corners->data};
  return true;
}

/* From the mask to colours or distances. These are to the lids too, so as to pass through zero. */
static VolVolume *refine(Work *work, GError **error) {
  const VolHeader *grid = vol_volume_get_header(work->mask);
  VolHeader header = work->settings.has_colour
                       ? vol_header_retype(grid, VOL_RGBA32, VOL_CONTENT_MASK)
                       : vol_header_retype(grid, VOL_FLOAT32, VOL_CONTENT_INTENSITY);
  int64_t blocks = 1;

  if (work->settings.has_colour) {
    work->vertices = *vol_mesh_get_vertices(work->mesh);
    work->triangles = *vol_mesh_get_triangles(work->mesh);
  } else {
    work->triangles.count = work->shell.visible;
  }
  for (int axis = 0; axis < 3; axis++)
    blocks *= vol_ceil_div(header.shape[axis], BLOCK);

  work->bvh = vol_bvh_new(&work->vertices, &work->triangles, work->job, error);
  work->sink = work->bvh ? vol_sink_new(&header, work->job, error) : NULL;
  return work->sink && vol_job_parallel(work->job, blocks, refine_block, work, error)
           ? vol_sink_dup_volume(work->sink)
           : NULL;
}

VolVolume *vol_mesh_voxelise(VolMesh *mesh, const VolHeader *grid, VolVoxelising settings,
                             VolJob *job, GError **error) {
  g_auto(Work) work = {settings,
                       mesh,
                       job,
                       grid->affine,
                       .vertices = *vol_mesh_get_vertices(mesh),
                       .triangles = *vol_mesh_get_triangles(mesh)};
  bool is_refined = settings.has_colour || settings.mode == VOL_AS_DISTANCE;
  VolHeader header;

  for (int axis = 0; axis < 3; axis++)
    work.to_mesh.m[axis][3] -= work.vertices.origin[axis];

  VolAffine to_index = vol_affine_inverse(&work.to_mesh);

  if (!choose_header(&work, grid, &header, error) ||
      (settings.mode != VOL_AS_SURFACE && !close_mesh(&work, error)) ||
      !vol_raster_make(&work.raster, &work.vertices, &work.triangles, &to_index, header.shape, job,
                       error))
    return NULL;

  work.mask = vol_map_slices(&header, header.shape[0] * header.shape[1] * sizeof(uint32_t),
                             draw_slice, &work, job, error);
  return work.mask && is_refined ? refine(&work, error) : vol_ref(work.mask);
}
