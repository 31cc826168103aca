#include "render/voxels/texels.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/volume.h"

/* A GPU interpolates small integers in steps of about one. With fewer levels than this, a wider
 * type keeps surfaces smooth. */
enum { FEW_LEVELS = 100 };

/* It stands for infinity, which interpolation would turn into NaN, with room for arithmetic. */
#define LARGEST_FLOAT (FLT_MAX / 16)

static VolTexels make_scalar(VolHeader numbers) {
  if (numbers.type == VOL_UINT8)
    return (VolTexels){VOL_TEXELS_SCALAR,        numbers, 1, GL_R8, GL_RED, GL_UNSIGNED_BYTE,
                       numbers.slope * UINT8_MAX};
  if (numbers.type == VOL_UINT16)
    return (VolTexels){VOL_TEXELS_SCALAR,         numbers, 2, GL_R16, GL_RED, GL_UNSIGNED_SHORT,
                       numbers.slope * UINT16_MAX};
  return (VolTexels){VOL_TEXELS_SCALAR, numbers, 4, GL_R32F, GL_RED, GL_FLOAT, 1};
}

VolTexels vol_texels_choose(const VolLayer *layer) {
  const VolHeader *header = vol_layer_get_header(layer);
  bool is_colour = vol_type_is_colour(header->type);
  bool has_few = layer->range[1] - layer->range[0] < FEW_LEVELS * fabs(header->slope);
  VolHeader numbers = *header;

  if (is_colour || layer->colormap == VOL_COLORMAP_LABELS)
    return (VolTexels){is_colour ? VOL_TEXELS_COLOUR : VOL_TEXELS_LABELS,
                       vol_header_make(VOL_UINT8, 1, 1, 1),
                       4,
                       GL_RGBA8,
                       GL_RGBA,
                       GL_UNSIGNED_BYTE,
                       UINT8_MAX};

  if (header->type == VOL_UINT8 && has_few) {
    numbers.type = VOL_UINT16;
    numbers.slope /= 256;
  } else if (header->type == VOL_INT16 && !has_few) {
    numbers.type = VOL_UINT16;
    numbers.intercept += INT16_MIN * numbers.slope;
  } else if (header->type != VOL_UINT8 && (header->type != VOL_UINT16 || has_few)) {
    numbers = vol_header_make(VOL_FLOAT32, 1, 1, 1);
  }
  return make_scalar(numbers);
}

static void colour_label(const VolLayer *layer, int64_t label, uint8_t texel[4]) {
  uint32_t colour = label ? vol_colour_pack(vol_layer_get_label_colour(layer, label)) : 0;

  colour = GUINT32_TO_BE(colour);
  memcpy(texel, &colour, sizeof colour);
  texel[3] = label ? 255 - (uint64_t)label % 31 : 0;
}

static void convert_labels(const VolBatch *batch, const void *from, uint8_t (*to)[4], int64_t count,
                           double *values) {
  const VolHeader *header = vol_volume_get_header(batch->level);
  bool is_wide = vol_header_has_wide_labels(header);
  uint8_t texel[4] = {0};
  int64_t last = 0;

  VOL_DISPATCH(vol_row_to_doubles)(header, from, values, count);
  for (int64_t x = 0; x < count; x++) {
    int64_t label = is_wide                    ? ((const int64_t *)from)[x]
                    : fabs(values[x]) < 0x1p62 ? (int64_t)(values[x] + copysign(0.5, values[x]))
                                               : 0;

    if (label != last)
      colour_label(batch->layer, label, texel);
    last = label;
    memcpy(to[x], texel, sizeof texel);
  }
}

/* A mask in colour is as solid where it is dark as where it is bright. */
static void convert_colours(const VolHeader *header, const uint8_t *from, uint8_t (*to)[4],
                            int64_t count) {
  size_t size = vol_type_get_size(header->type);
  bool is_mask = header->type == VOL_RGBA32 && header->content == VOL_CONTENT_MASK;

  for (int64_t x = 0; x < count; x++, from += size) {
    memcpy(to[x], from, 3);
    to[x][3] = is_mask ? from[3] : MAX(from[0], MAX(from[1], from[2]));
  }
}

static void convert_row(const VolBatch *batch, const void *from, void *to, int64_t count,
                        double *scratch) {
  const VolHeader *header = vol_volume_get_header(batch->level);

  if (batch->texels.kind == VOL_TEXELS_LABELS)
    convert_labels(batch, from, to, count, scratch);
  else if (batch->texels.kind == VOL_TEXELS_COLOUR)
    convert_colours(header, from, to, count);
  else if (batch->texels.numbers.type == VOL_FLOAT32)
    VOL_DISPATCH(vol_row_to_floats)(header, from, to, count);
  else if (header->type == VOL_INT16)
    for (int64_t x = 0; x < count; x++)
      ((uint16_t *)to)[x] = ((const int16_t *)from)[x] - INT16_MIN;
  else
    for (int64_t x = 0; x < count; x++)
      ((uint16_t *)to)[x] = ((const uint8_t *)from)[x] << 8;
}

static bool read_texels(const VolBatch *batch, VolPiece *piece, GError **error) {
  const VolHeader *header = vol_volume_get_header(batch->level);
  const VolHeader *numbers = &batch->texels.numbers;
  int64_t count = vol_tile_count_voxels(&piece->tile);
  VolTile stored = piece->tile;
  vol_autofree void *staging = NULL;

  if (!vol_volume_peek(batch->level, VOL_STORED)) {
    staging = vol_alloc(count, vol_type_get_size(header->type), error);
    if (!staging)
      return false;
  }
  if (!vol_volume_view(batch->level, VOL_STORED, &stored, staging, error))
    return false;

  if (batch->texels.kind == VOL_TEXELS_SCALAR && numbers->type == header->type &&
      numbers->slope == header->slope && numbers->intercept == header->intercept) {
    piece->tile = stored;
    piece->buffer = g_steal_pointer(&staging);
    return true;
  }

  g_autofree double *scratch = g_new(double, stored.shape[0]);

  piece->buffer = vol_alloc(count, batch->texels.size, error);
  piece->tile = vol_tile_make(piece->buffer, batch->texels.size, stored.origin, stored.shape);
  for (int64_t row = 0; piece->buffer && row < vol_tile_count_rows(&stored); row++)
    convert_row(batch, vol_tile_nth_row(&stored, row), vol_tile_nth_row(&piece->tile, row),
                stored.shape[0], scratch);
  return piece->buffer != NULL;
}

/* Widens `low` and `high` to hold a row's values. NaN widens neither. */
static void widen(const VolTexels *texels, const uint8_t *row, int64_t count,
                  float *restrict values, float *restrict low, float *restrict high) {
  if (texels->kind == VOL_TEXELS_SCALAR)
    VOL_DISPATCH(vol_row_to_floats)(&texels->numbers, row, values, count);
  else
    for (int64_t x = 0; x < count; x++)
      values[x] = row[4 * x + 3];

  for (int64_t x = 0; x < count; x++) {
    low[x] = values[x] < low[x] ? values[x] : low[x];
    high[x] = values[x] > high[x] ? values[x] : high[x];
  }
}

/* A cell takes in the first voxel of the next, since samples between the two depend on it. */
static void find_cell_span(const VolPiece *piece, int axis, int64_t index, int cell,
                           int64_t span[2]) {
  int64_t start = (piece->ranges.origin[axis] + index) * cell - piece->tile.origin[axis];

  span[0] = MAX(start, 0);
  span[1] = MIN(start + cell + 1, piece->tile.shape[axis]);
}

static void measure_cell_row(const VolBatch *batch, VolPiece *piece, int64_t y, int64_t z,
                             float *scratch) {
  int64_t length = piece->tile.shape[0];
  float *low = scratch + length;
  float *high = low + length;
  float(*ranges)[2] = vol_tile_row(&piece->ranges, y, z);
  int64_t spans[3][2];

  for (int64_t x = 0; x < length; x++) {
    low[x] = INFINITY;
    high[x] = -INFINITY;
  }
  find_cell_span(piece, 1, y, batch->cell, spans[1]);
  find_cell_span(piece, 2, z, batch->cell, spans[2]);
  for (int64_t slice = spans[2][0]; slice < spans[2][1]; slice++)
    for (int64_t row = spans[1][0]; row < spans[1][1]; row++)
      widen(&batch->texels, vol_tile_row(&piece->tile, row, slice), length, scratch, low, high);

  for (int64_t cell = 0; cell < piece->ranges.shape[0]; cell++) {
    float range[2] = {INFINITY, -INFINITY};

    find_cell_span(piece, 0, cell, batch->cell, spans[0]);
    for (int64_t x = spans[0][0]; x < spans[0][1]; x++) {
      range[0] = MIN(range[0], low[x]);
      range[1] = MAX(range[1], high[x]);
    }
    memcpy(ranges[cell], range, sizeof range);
  }
}

static void measure_cells(const VolBatch *batch, VolPiece *piece) {
  g_autofree float *scratch = g_new(float, 3 * piece->tile.shape[0]);
  int64_t origin[4] = {0};
  int64_t shape[4] = {[3] = 1};

  for (int axis = 0; axis < 3; axis++) {
    int64_t last = piece->tile.origin[axis] + piece->tile.shape[axis] - 1;

    origin[axis] = MAX(piece->tile.origin[axis] - 1, 0) / batch->cell;
    shape[axis] = last / batch->cell + 1 - origin[axis];
  }
  piece->ranges = vol_tile_make(g_new(float, 2 * shape[0] * shape[1] * shape[2]), sizeof(float[2]),
                                origin, shape);

  for (int64_t z = 0; z < shape[2]; z++)
    for (int64_t y = 0; y < shape[1]; y++)
      measure_cell_row(batch, piece, y, z, scratch);
}

static bool has_huge_values(const VolPiece *piece) {
  const float(*ranges)[2] = piece->ranges.data;

  for (int64_t i = 0; i < vol_tile_count_voxels(&piece->ranges); i++)
    if (ranges[i][0] < -LARGEST_FLOAT || ranges[i][1] > LARGEST_FLOAT)
      return true;
  return false;
}

/* In a copy, since the tile may be the volume's own memory. NaN stays. */
static bool limit_floats(VolPiece *piece, GError **error) {
  VolTile from = piece->tile;
  vol_autofree void *before = piece->buffer;

  piece->buffer = vol_alloc(vol_tile_count_voxels(&from), sizeof(float), error);
  piece->tile = vol_tile_make(piece->buffer, sizeof(float), from.origin, from.shape);
  for (int64_t row = 0; piece->buffer && row < vol_tile_count_rows(&from); row++) {
    const float *values = vol_tile_nth_row(&from, row);
    float *limited = vol_tile_nth_row(&piece->tile, row);

    for (int64_t x = 0; x < from.shape[0]; x++)
      limited[x] = CLAMP(values[x], -LARGEST_FLOAT, LARGEST_FLOAT);
  }
  return piece->buffer != NULL;
}

static bool read_piece(int64_t index, int worker, void *data, GError **error) {
  const VolBatch *batch = data;
  VolPiece *piece = vol_batch_get_piece(batch, index);

  if (!read_texels(batch, piece, error))
    return false;
  measure_cells(batch, piece);
  return batch->texels.type != GL_FLOAT || !has_huge_values(piece) || limit_floats(piece, error);
}

static void clear_piece(void *data) {
  VolPiece *piece = data;

  vol_free(piece->buffer);
  g_free(piece->ranges.data);
}

VolBatch *vol_batch_new(const VolLayer *layer, VolVolume *level, const VolTexels *texels,
                        int cell) {
  VolBatch *batch = g_new(VolBatch, 1);
  GArray *pieces = g_array_new(false, false, sizeof(VolPiece));

  g_array_set_clear_func(pieces, clear_piece);
  *batch = (VolBatch){vol_layer_copy(layer),
                      vol_ref(level),
                      *texels,
                      cell,
                      pieces,
                      .errand = {read_piece, batch, pieces}};
  return batch;
}

void vol_batch_free(VolBatch *batch) {
  vol_errand_clear(&batch->errand);
  g_array_unref(batch->pieces);
  vol_unref(batch->level);
  vol_layer_free(batch->layer);
  g_free(batch);
}

void vol_batch_add(VolBatch *batch, const VolBox *box, int64_t frame) {
  const int64_t *shape = vol_volume_get_header(batch->level)->shape;
  VolPiece piece = {.tile = {.origin = {[3] = frame}, .shape = {[3] = 1}}};

  for (int axis = 0; axis < 3; axis++) {
    piece.tile.origin[axis] = MAX(box->low[axis], 0);
    piece.tile.shape[axis] = MIN(box->high[axis], shape[axis]) - piece.tile.origin[axis];
    if (piece.tile.shape[axis] <= 0)
      return;
  }
  batch->bytes += vol_tile_count_voxels(&piece.tile) * batch->texels.size;
  g_array_append_val(batch->pieces, piece);
}

void vol_texels_upload(const VolTexels *texels, const VolTile *tile, const int64_t place[3]) {
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, (GLint)(tile->stride[1] / tile->stride[0]));
  glPixelStorei(GL_UNPACK_IMAGE_HEIGHT, (GLint)(tile->stride[2] / tile->stride[1]));
  glTexSubImage3D(GL_TEXTURE_3D, 0, (GLint)place[0], (GLint)place[1], (GLint)place[2],
                  (GLsizei)tile->shape[0], (GLsizei)tile->shape[1], (GLsizei)tile->shape[2],
                  texels->channels, texels->type, tile->data);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 4);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
  glPixelStorei(GL_UNPACK_IMAGE_HEIGHT, 0);
}
