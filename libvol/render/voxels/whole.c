#include "render/voxels/whole.h"

#include "core/base.h"
#include "core/vector.h"
#include "model/volume.h"
#include "render/voxels/clearance.h"

enum {
  SMALLEST_CELL = 4,
  MOST_CELLS = 1 << 20,
  PIECE_ROWS = 64, /* these two are multiples of a brick */
  PIECE_SLICES = 32,
  BATCH_BYTES = 48 << 20, /* which reach the GPU within about a frame */
};

VolAffine vol_levels_relate(const VolVolume *from, const VolVolume *to) {
  VolAffine inverse = vol_affine_inverse(&vol_volume_get_header(to)->affine);

  return vol_affine_multiply(&inverse, &vol_volume_get_header(from)->affine);
}

VolWhole *vol_whole_new(VolVolume *level, const VolTexels *texels) {
  const int64_t *shape = vol_volume_get_header(level)->shape;
  VolWhole *whole = g_new0(VolWhole, 1);
  int64_t cells[4] = {[3] = 1};
  int64_t count = INT64_MAX;

  for (whole->cell = SMALLEST_CELL / 2; count > MOST_CELLS;) {
    whole->cell *= 2;
    for (int axis = 0; axis < 3; axis++)
      cells[axis] = vol_ceil_div(shape[axis], whole->cell);
    count = cells[0] * cells[1] * cells[2];
  }

  whole->level = vol_ref(level);
  whole->texture = vol_gl_texture_new(texels->format, GL_LINEAR, shape[0], shape[1], shape[2]);
  whole->ranges = vol_tile_make(g_new(float, 2 * count), sizeof(float[2]), (int64_t[4]){0}, cells);
  vol_tile_fill(&whole->ranges, (float[]){INFINITY, -INFINITY});
  return whole;
}

void vol_whole_free(VolWhole *whole) {
  vol_gl_texture_clear(&whole->texture);
  vol_gl_texture_clear(&whole->clearances);
  vol_unref(whole->level);
  g_free(whole->ranges.data);
  g_free(whole);
}

VolBatch *vol_whole_plan(VolWhole *whole, const VolLayer *layer, const VolTexels *texels,
                         int64_t frame) {
  const int64_t *shape = vol_volume_get_header(whole->level)->shape;
  int64_t across = vol_ceil_div(shape[1], PIECE_ROWS);
  int64_t count = across * vol_ceil_div(shape[2], PIECE_SLICES);

  if (whole->next_piece == count)
    return NULL;

  VolBatch *batch = vol_batch_new(layer, whole->level, texels, whole->cell);

  for (; whole->next_piece < count && batch->bytes < BATCH_BYTES; whole->next_piece++) {
    int64_t y = whole->next_piece % across * PIECE_ROWS;
    int64_t z = whole->next_piece / across * PIECE_SLICES;

    vol_batch_add(batch, &(VolBox){{0, y, z}, {shape[0], y + PIECE_ROWS, z + PIECE_SLICES}}, frame);
  }
  return batch;
}

static void merge(float range[2], const float other[2]) {
  range[0] = MIN(range[0], other[0]);
  range[1] = MAX(range[1], other[1]);
}

static void merge_ranges(const VolTile *from, const VolTile *all) {
  VolTile to = vol_tile_crop(all, from->origin, from->shape);

  for (int64_t row = 0; row < vol_tile_count_rows(from); row++) {
    const float(*found)[2] = vol_tile_nth_row(from, row);
    float(*ranges)[2] = vol_tile_nth_row(&to, row);

    for (int64_t x = 0; x < from->shape[0]; x++)
      merge(ranges[x], found[x]);
  }
}

void vol_whole_receive(VolWhole *whole, const VolBatch *batch) {
  vol_gl_bind(0, GL_TEXTURE_3D, whole->texture);
  for (guint i = 0; i < batch->pieces->len; i++) {
    const VolPiece *piece = vol_batch_get_piece(batch, i);

    vol_texels_upload(&batch->texels, &piece->tile, piece->tile.origin);
    merge_ranges(&piece->ranges, &whole->ranges);
  }
  whole->clearances_for = 0;
}

/* The cells that hold any of a finer level's cell. */
static VolTile find_cells(const VolWhole *whole, const VolAffine *from_fine, int fine_cell,
                          const int64_t index[3]) {
  int64_t origin[4] = {0};
  int64_t shape[4] = {[3] = 1};

  for (int axis = 0; axis < 3; axis++) {
    double length = from_fine->m[axis][axis] * fine_cell;
    double start = (double)index[axis] * length + from_fine->m[axis][3];
    double last = (double)whole->ranges.shape[axis] - 1;

    origin[axis] = (int64_t)CLAMP(start / whole->cell, 0, last);
    shape[axis] = (int64_t)CLAMP((start + length) / whole->cell, 0, last) + 1 - origin[axis];
  }
  return vol_tile_crop(&whole->ranges, origin, shape);
}

static void widen(const VolTile *cells, const float range[2]) {
  for (int64_t row = 0; row < vol_tile_count_rows(cells); row++) {
    float(*ranges)[2] = vol_tile_nth_row(cells, row);

    for (int64_t x = 0; x < cells->shape[0]; x++)
      merge(ranges[x], range);
  }
}

void vol_whole_note_detail(VolWhole *whole, const VolBatch *batch) {
  VolAffine from_fine = vol_levels_relate(batch->level, whole->level);

  for (guint i = 0; i < batch->pieces->len; i++) {
    const VolTile *fine = &vol_batch_get_piece(batch, i)->ranges;

    for (int64_t z = 0; z < fine->shape[2]; z++)
      for (int64_t y = 0; y < fine->shape[1]; y++)
        for (int64_t x = 0; x < fine->shape[0]; x++) {
          int64_t index[3] = {fine->origin[0] + x, fine->origin[1] + y, fine->origin[2] + z};
          VolTile cells = find_cells(whole, &from_fine, batch->cell, index);

          widen(&cells, vol_tile_at(fine, x, y, z, 0));
        }
  }
  whole->clearances_for = 0;
}

void vol_whole_find_clearances(VolWhole *whole, uint64_t purpose, VolRangeTest test,
                               const void *data) {
  static const VolTexels bytes = {.channels = GL_RED_INTEGER, .type = GL_UNSIGNED_BYTE};
  const int64_t *shape = whole->ranges.shape;
  VolTile cells;

  if (whole->clearances_for == purpose)
    return;

  g_autofree void *buffer = vol_clearances_new(shape, &cells);

  for (int64_t row = 0; row < vol_tile_count_rows(&cells); row++) {
    const float(*ranges)[2] = vol_tile_nth_row(&whole->ranges, row);
    uint8_t *distances = vol_tile_nth_row(&cells, row);

    for (int64_t x = 0; x < shape[0]; x++)
      if (ranges[x][0] <= ranges[x][1] && test(ranges[x][0], ranges[x][1], data))
        distances[x] = 0;
  }
  vol_clearances_spread(&cells);

  if (!whole->clearances)
    whole->clearances = vol_gl_texture_new(GL_R8UI, GL_NEAREST, shape[0], shape[1], shape[2]);
  vol_gl_bind(0, GL_TEXTURE_3D, whole->clearances);
  vol_texels_upload(&bytes, &cells, cells.origin);
  whole->clearances_for = purpose;
}
