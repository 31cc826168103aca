/* It is fast because a voxel costs one vector comparison: after that, 56 cells at a time are passed
 * over with a few operations on words, and only those that the surface crosses are visited. */
#include "core/simd.h"
#include "surface/extract/contour.h"

typedef float Vector __attribute__((vector_size(16)));
typedef uint8_t EdgeBytes __attribute__((vector_size(VOL_CASE_WIDTH), aligned(1), may_alias));
typedef uint32_t EdgeNumbers __attribute__((vector_size(4 * VOL_CASE_WIDTH)));

enum { STEP_BYTES = 7, LEFT_MARGIN = 8 };

#define STEP_MASK ((UINT64_C(1) << 8 * STEP_BYTES) - 1)

/* A vertex keeps this part of an edge away from its ends, so that no triangle has zero area. */
#define MARGIN (1.0F / 512)

/* A row of cells. */
typedef struct {
  const VolContour *contour;
  const VolTile *tile;
  int64_t y;
  int64_t z;
  const uint8_t *bits[4]; /* of the voxels at y + (i & 1) and z + (i >> 1) */
  int64_t bytes;          /* that hold cells */
  Vector steps[3];        /* in the world, along each axis */
  Vector turn[3];         /* from a gradient to the world */
} Row;

static inline uint64_t load_word(const uint8_t *bytes) {
  uint64_t word;

  memcpy(&word, bytes, sizeof word);
  return word;
}

static inline const float *find_voxel(const VolTile *tile, int64_t x, int64_t y, int64_t z) {
  return (const float *)vol_tile_row(tile, y - tile->origin[1], z - tile->origin[2]) + x;
}

/* Also fetches the row of the next slice, which normals need before it is classified. */
static void classify_row(const float *values, int64_t count, ptrdiff_t slice_bytes, float level,
                         uint8_t *bytes) {
  VolFloats levels = vol_splat(level);

  for (int64_t x = 0; x < count; x += 16, bytes += 2) {
    uint16_t bits = 0;

    vol_prefetch(values + x, slice_bytes);
    if (x + 16 <= count)
      for (int lane = 0; lane < 16; lane += VOL_LANES)
        bits |= vol_lane_bits(vol_load_floats(values + x + lane) >= levels) << lane;
    else
      for (int lane = 0; x + lane < count; lane++)
        bits |= (values[x + lane] >= level) << lane;
    memcpy(bytes, &bits, sizeof bits);
  }
}

/* Rows from one before the tile to one after it. */
static void classify_slice(const VolContour *contour, const VolTile *tile, int64_t z,
                           uint8_t *bits) {
  const int64_t *shape = contour->shape;
  int64_t stride = vol_contour_count_row_bytes(shape[0]);
  int64_t first = tile->origin[1];

  memset(bits, 0, (tile->shape[1] + 2) * stride);
  for (int64_t y = first; z >= 0 && z < shape[2] && y <= first + tile->shape[1] && y < shape[1];
       y++)
    classify_row(find_voxel(tile, 0, y, z), shape[0], tile->stride[2], contour->level,
                 bits + (y - first + 1) * stride + LEFT_MARGIN / 8);
}

static inline uint64_t find_crossed_edges(const Row *row, int axis, int64_t byte) {
  uint64_t here = load_word(row->bits[0] + byte);

  return (here ^ (axis == 0 ? here >> 1 : load_word(row->bits[axis] + byte))) & STEP_MASK;
}

static inline uint64_t find_crossed_cells(const Row *row, int64_t byte, uint64_t words[4]) {
  uint64_t any = 0;
  uint64_t all = UINT64_MAX;

  for (int i = 0; i < 4; i++) {
    words[i] = load_word(row->bits[i] + byte);
    any |= words[i];
    all &= words[i];
  }
  return (any | any >> 1) & ~(all & all >> 1) & STEP_MASK;
}

static inline const VolCase *find_case(const Row *row, const uint64_t words[4], uint64_t cells) {
  int bit = __builtin_ctzll(cells);

  return &row->contour->cases[(words[0] >> bit & 3) | (words[1] >> bit & 3) << 2 |
                              (words[2] >> bit & 3) << 4 | (words[3] >> bit & 3) << 6];
}

static VolRowShare count_row(const Row *row) {
  VolRowShare counts = {0};
  uint64_t words[4];

  for (int64_t byte = 0; byte < row->bytes; byte += STEP_BYTES) {
    uint64_t cells = find_crossed_cells(row, byte, words);

    for (int axis = 0; cells && axis < 3; axis++)
      counts.vertices[axis] += __builtin_popcountll(find_crossed_edges(row, axis, byte));
    for (; cells; cells &= cells - 1)
      counts.triangles += find_case(row, words, cells)->triangles;
  }
  return counts;
}

static void make_triangles(const Row *row) {
  const VolRowShare *here = vol_contour_get_row(row->contour, row->y, row->z);
  const VolRowShare *above = vol_contour_get_row(row->contour, row->y, row->z + 1);
  uint32_t(*corners)[3] = row->contour->triangles->corners + here->triangles;
  uint32_t(*end)[3] = row->contour->triangles->corners + here[1].triangles;
  uint64_t words[4];
  EdgeNumbers counters = {
    here->vertices[0], here[1].vertices[0], above->vertices[0],  above[1].vertices[0],
    here->vertices[1], here->vertices[1],   above->vertices[1],  above->vertices[1],
    here->vertices[2], here->vertices[2],   here[1].vertices[2], here[1].vertices[2],
  };

  for (int64_t byte = 0; byte < row->bytes; byte += STEP_BYTES)
    for (uint64_t cells = find_crossed_cells(row, byte, words); cells; cells &= cells - 1) {
      const VolCase *cell = find_case(row, words, cells);
      EdgeNumbers numbers =
        counters + __builtin_convertvector(*(EdgeBytes *)cell->ahead, EdgeNumbers);

#if VOL_LANES == 16
      numbers = (EdgeNumbers)_mm512_permutexvar_epi32(
        _mm512_cvtepu8_epi32(_mm_loadu_epi8(cell->edges)), (__m512i)numbers);
      _mm512_mask_storeu_epi32(corners, (1 << 3 * cell->triangles) - 1, (__m512i)numbers);
#else
      for (int corner = 0; corner < 3 * cell->triangles; corner++)
        ((uint32_t *)corners)[corner] = numbers[cell->edges[corner]];
#endif
      corners += cell->triangles;
      counters += __builtin_convertvector(*(EdgeBytes *)cell->step, EdgeNumbers);
    }
  g_assert(corners == end);
}

/* An edge's two ends: their values, and the central differences there. */
typedef struct {
  float values[2];
  Vector slopes[2];
} Ends;

static inline Ends read_inner_ends(const float *voxel, const ptrdiff_t strides[3], int axis) {
  Ends ends;

  for (int end = 0; end < 2; end++, voxel += strides[axis]) {
    ends.values[end] = *voxel;
    ends.slopes[end] = (Vector){voxel[1], voxel[strides[1]], voxel[strides[2]]} -
                       (Vector){voxel[-1], voxel[-strides[1]], voxel[-strides[2]]};
  }
  return ends;
}

static float read_or_nan(const Row *row, const int64_t from[3], int axis, int step) {
  int64_t at[3] = {from[0], from[1], from[2]};

  at[axis] += step;
  for (int i = 0; i < 3; i++)
    if (at[i] < 0 || at[i] >= row->contour->shape[i])
      return NAN;
  return *find_voxel(row->tile, at[0], at[1], at[2]);
}

/* Beside NaN or the volume's edge, differences are one-sided. */
static Ends read_outer_ends(const Row *row, int64_t x, int axis) {
  int64_t at[3] = {x, row->y, row->z};
  Ends ends = {0};

  for (int end = 0; end < 2; end++, at[axis]++) {
    float value = ends.values[end] = read_or_nan(row, at, 0, 0);

    for (int i = 0; i < 3; i++) {
      float before = read_or_nan(row, at, i, -1);
      float after = read_or_nan(row, at, i, 1);
      float one_sided = isnan(after) ? value - before : after - value;

      ends.slopes[end][i] = isnan(after - before) ? 2 * one_sided : after - before;
      if (isnan(ends.slopes[end][i]))
        ends.slopes[end][i] = 0;
    }
  }
  return ends;
}

static inline Vector to_vector(const double *first, ptrdiff_t stride) {
  return (Vector){(float)first[0], (float)first[stride], (float)first[2 * stride]};
}

static inline float add_lanes(Vector vector) {
  return vector[0] + vector[1] + vector[2];
}

/* Where the surface crosses the edge, from 0 to 1, and its outward direction there in the world. A
 * cap, where one end has no value, lies halfway and faces along the edge. */
static inline float cross_edge(const Ends *ends, float level, int axis, const Vector turn[3],
                               Vector *normal) {
  float rise = ends->values[1] - ends->values[0];
  float part = (level - ends->values[0]) / rise;

  part = isfinite(rise) ? CLAMP(part, MARGIN, 1 - MARGIN) : 0.5F;

  Vector slope = ends->slopes[0] + (ends->slopes[1] - ends->slopes[0]) * part;

  *normal = turn[0] * slope[0] + turn[1] * slope[1] + turn[2] * slope[2];

  float squared = add_lanes(*normal * *normal);

  if (G_UNLIKELY(!isnormal(squared) || !isfinite(rise))) {
    *normal = ends->values[0] >= level ? -turn[axis] : turn[axis];
    squared = add_lanes(*normal * *normal);
  }
  *normal *= -1 / sqrtf(squared);
  return part;
}

VOL_INLINE void make_vertices(const Row *row, Vector start, int axis) {
  const VolContour *contour = row->contour;
  const int64_t *shape = contour->shape;
  const ptrdiff_t strides[3] = {1, row->tile->stride[1] / 4, row->tile->stride[2] / 4};
  bool is_inner = row->y >= 1 && row->y + 2 < shape[1] && row->z >= 1 && row->z + 2 < shape[2];
  const float *voxels = is_inner ? find_voxel(row->tile, 0, row->y, row->z) : NULL;
  uint32_t vertex = vol_contour_get_row(contour, row->y, row->z)->vertices[axis];

  for (int64_t byte = 0; byte < row->bytes; byte += STEP_BYTES)
    for (uint64_t edges = find_crossed_edges(row, axis, byte); edges; edges &= edges - 1) {
      int64_t x = 8 * byte + __builtin_ctzll(edges) - LEFT_MARGIN;
      Ends ends = {.slopes[0] = {NAN}};
      Vector normal;

      if (voxels && x >= 1 && x + 2 < shape[0])
        ends = read_inner_ends(voxels + x, strides, axis);
      if (G_UNLIKELY(isnan(add_lanes(ends.slopes[0] + ends.slopes[1]))))
        ends = read_outer_ends(row, x, axis);

      float part = cross_edge(&ends, contour->level, axis, row->turn, &normal);
      Vector position = start + row->steps[0] * (float)x + row->steps[axis] * part;

      memcpy(contour->vertices->positions[vertex], &position, sizeof(float[3]));
      memcpy(contour->vertices->normals[vertex++], &normal, sizeof(float[3]));
    }
}

static void visit_row(const Row *row) {
  VolRowShare *share = vol_contour_get_row(row->contour, row->y, row->z);

  if (!row->contour->vertices) {
    *share = count_row(row);
  } else if (share[1].triangles > share->triangles) {
    double start[3] = {0, (double)row->y, (double)row->z};

    vol_affine_apply(&row->contour->to_mesh, start, start);
    make_vertices(row, to_vector(start, 1), 0);
    make_vertices(row, to_vector(start, 1), 1);
    make_vertices(row, to_vector(start, 1), 2);
    make_triangles(row);
  }
}

void VOL_KERNEL(vol_contour_tile)(const VolContour *contour, const VolTile *tile) {
  const int64_t *origin = tile->origin;
  int64_t stride = vol_contour_count_row_bytes(contour->shape[0]);
  uint8_t *lower = tile->scratch;
  uint8_t *upper = lower + (tile->shape[1] + 2) * stride;
  Row row = {contour, tile, .z = origin[2] > 0 ? origin[2] : -1,
             .bytes = vol_ceil_div(contour->shape[0] + LEFT_MARGIN, 8)};

  for (int i = 0; i < 3; i++) {
    row.steps[i] = to_vector(&contour->to_mesh.m[0][0] + i, 4);
    row.turn[i] = to_vector(contour->to_index.m[i], 1);
  }

  classify_slice(contour, tile, row.z, upper);
  for (; row.z < origin[2] + tile->shape[2]; row.z++) {
    uint8_t *spare = lower;

    lower = upper;
    upper = spare;
    classify_slice(contour, tile, row.z + 1, upper);

    for (row.y = origin[1] > 0 ? origin[1] : -1; row.y < origin[1] + tile->shape[1]; row.y++) {
      for (int i = 0; i < 4; i++)
        row.bits[i] = (i < 2 ? lower : upper) + (row.y - origin[1] + 1 + i % 2) * stride;
      visit_row(&row);
    }
  }
}
