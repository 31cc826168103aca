#include "render/voxels/clearance.h"

#include "core/base.h"

enum { FARTHEST = UINT8_MAX - 1 };

void *vol_clearances_new(const int64_t shape[3], VolTile *cells) {
  int64_t padded[4] = {shape[0] + 2, shape[1] + 2, shape[2] + 2, 1};
  size_t count = padded[0] * padded[1] * padded[2];
  void *buffer = memset(g_malloc(count), FARTHEST, count);
  VolTile all = vol_tile_make(buffer, 1, (int64_t[]){-1, -1, -1, 0}, padded);

  *cells = vol_tile_crop(&all, (int64_t[4]){0}, (int64_t[]){shape[0], shape[1], shape[2], 1});
  return buffer;
}

static void relax(uint8_t *restrict row, const uint8_t *restrict beside, int64_t length) {
  for (int64_t x = 0; x < length; x++) {
    uint8_t nearest = MIN(beside[x], MIN(beside[x - 1], beside[x + 1]));

    row[x] = MIN(row[x], (uint8_t)(nearest + 1));
  }
}

/* One of the two passes of Rosenfeld and Pfaltz (1966), which are exact for this distance. The
 * tile has a border of one cell. */
static void sweep(const VolTile *cells, int sense) {
  int64_t length = cells->shape[0];
  int64_t rows = vol_tile_count_rows(cells);

  for (int64_t i = 0; i < rows; i++) {
    uint8_t *row = vol_tile_nth_row(cells, sense > 0 ? i : rows - 1 - i);

    relax(row, row - sense * cells->stride[1], length);
    for (int y = -1; y <= 1; y++)
      relax(row, row - sense * cells->stride[2] + y * cells->stride[1], length);
    for (int64_t n = 0, x = sense > 0 ? 0 : length - 1; n < length; n++, x += sense)
      row[x] = MIN(row[x], row[x - sense] + 1);
  }
}

void vol_clearances_spread(const VolTile *cells) {
  sweep(cells, 1);
  sweep(cells, -1);
}
