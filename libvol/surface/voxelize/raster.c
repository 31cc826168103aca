#include "surface/voxelize/raster.h"

#include "core/base.h"
#include "core/memory.h"

/* A triangle, and a corner more for each of four cuts; doubled, in case rounding dents it. */
enum { MOST_CORNERS = 16 };

typedef struct {
  int count;
  double places[MOST_CORNERS][3];
} Polygon;

/* The voxels from `first` up to, but not including, `end`. */
typedef struct {
  int64_t first;
  int64_t end;
} Span;

static int64_t round_down(double index, int64_t length) {
  return index > 0 ? (int64_t)MIN(index, (double)length) : 0;
}

static int64_t round_up(double index, int64_t length) {
  int64_t below = round_down(index, length);

  return below + (below < length && (double)below < index);
}

static Span find_span(double low, double high, int64_t length) {
  return (Span){round_down(low + 0.5, length), round_down(high + 1.5, length)};
}

static Span find_slices(const VolRaster *raster, int64_t triangle) {
  const uint32_t *corners = raster->corners[triangle];
  double a = raster->places[corners[0]][2];
  double b = raster->places[corners[1]][2];
  double c = raster->places[corners[2]][2];

  return find_span(MIN(a, MIN(b, c)), MAX(a, MAX(b, c)), raster->shape[2]);
}

static bool file_triangles(VolRaster *raster, int64_t count, VolJob *job, GError **error) {
  int64_t depth = raster->shape[2];

  for (int64_t i = 0; i < count; i++)
    for (Span span = find_slices(raster, i); span.first < span.end; span.first++)
      raster->starts[span.first]++;
  for (int64_t z = 0; z < depth; z++)
    raster->starts[z + 1] += raster->starts[z];

  raster->members = vol_alloc_spillable(raster->starts[depth], sizeof(uint32_t), job, error);
  for (int64_t i = count - 1; raster->members && i >= 0; i--)
    for (Span span = find_slices(raster, i); span.first < span.end; span.first++)
      raster->members[--raster->starts[span.first]] = (uint32_t)i;
  return raster->members != NULL;
}

bool vol_raster_make(VolRaster *raster, const VolVertices *vertices, const VolTriangles *triangles,
                     const VolAffine *to_index, const int64_t shape[3], VolJob *job,
                     GError **error) {
  *raster = (VolRaster){{shape[0], shape[1], shape[2]},
                        vol_alloc_spillable(vertices->count, sizeof(double[3]), job, error),
                        triangles->corners,
                        vol_affine_determinant(to_index) < 0};
  if (!raster->places)
    return false;

  for (int64_t i = 0; i < vertices->count; i++) {
    const float *position = vertices->positions[i];

    vol_affine_apply(to_index, (double[]){position[0], position[1], position[2]},
                     raster->places[i]);
  }
  raster->starts = vol_alloc_spillable(shape[2] + 1, sizeof *raster->starts, job, error);
  return raster->starts && file_triangles(raster, triangles->count, job, error);
}

void vol_raster_clear(VolRaster *raster) {
  vol_free(raster->places);
  vol_free(raster->starts);
  vol_free(raster->members);
}

static void interpolate(const double *from, const double *to, int axis, double level,
                        double place[3]) {
  double share = (level - from[axis]) / (to[axis] - from[axis]);

  for (int i = 0; i < 3; i++)
    place[i] = from[i] + share * (to[i] - from[i]);
}

/* Keeps what is above the level if `sense` is 1, and what is below if it is -1. */
static void cut(const Polygon *polygon, int axis, double level, double sense, Polygon *rest) {
  rest->count = 0;
  for (int i = 0; i < polygon->count; i++) {
    const double *from = polygon->places[i];
    const double *to = polygon->places[(i + 1) % polygon->count];
    bool is_kept = (from[axis] - level) * sense >= 0;

    if (is_kept)
      memcpy(rest->places[rest->count++], from, sizeof(double[3]));
    if (is_kept != ((to[axis] - level) * sense >= 0))
      interpolate(from, to, axis, level, rest->places[rest->count++]);
  }
}

/* Keeps the part in one layer of voxels, and gives its span along the axis before. */
static Span cut_layer(const VolRaster *raster, const Polygon *polygon, int axis, int64_t index,
                      Polygon *layer) {
  Polygon half;
  double low = INFINITY;
  double high = -INFINITY;

  cut(polygon, axis, (double)index - 0.5, 1, &half);
  cut(&half, axis, (double)index + 0.5, -1, layer);
  for (int i = 0; i < layer->count; i++) {
    low = MIN(low, layer->places[i][axis - 1]);
    high = MAX(high, layer->places[i][axis - 1]);
  }
  return find_span(low, high, raster->shape[axis - 1]);
}

void vol_raster_mark(const VolRaster *raster, int64_t z, uint8_t *voxels) {
  Polygon whole = {3};
  Polygon slice;
  Polygon row;

  for (int64_t i = raster->starts[z]; i < raster->starts[z + 1]; i++) {
    for (int corner = 0; corner < 3; corner++)
      memcpy(whole.places[corner], raster->places[raster->corners[raster->members[i]][corner]],
             sizeof(double[3]));

    for (Span rows = cut_layer(raster, &whole, 2, z, &slice); rows.first < rows.end; rows.first++)
      for (Span run = cut_layer(raster, &slice, 1, rows.first, &row); run.first < run.end;)
        voxels[rows.first * raster->shape[0] + run.first++] = 1;
  }
}

/* Where the sides go down through the slice, and up. Each is worked out from its lower end, so
 * that both triangles on it get the same bits. */
static bool find_section(const VolRaster *raster, uint32_t triangle, double z, double ends[2][3]) {
  const uint32_t *corners = raster->corners[triangle];
  bool crosses = false;

  for (int side = 0; side < 3; side++) {
    const double *from = raster->places[corners[side]];
    const double *to = raster->places[corners[(side + 1) % 3]];
    bool rises = to[2] > z;

    if (rises == (from[2] > z))
      continue;
    interpolate(rises ? from : to, rises ? to : from, 2, z, ends[rises]);
    crosses = true;
  }
  return crosses;
}

void vol_raster_cross(const VolRaster *raster, int64_t z, const uint32_t *steps,
                      uint32_t *changes) {
  const int64_t *shape = raster->shape;
  double ends[2][3] = {0};

  for (int64_t i = raster->starts[z]; i < raster->starts[z + 1]; i++) {
    if (!find_section(raster, raster->members[i], (double)z, ends))
      continue;

    /* A section runs anticlockwise around the inside. */
    bool enters = ends[0][1] > ends[1][1];
    const double *low = ends[enters];
    const double *high = ends[!enters];
    uint32_t step = steps[raster->members[i]];

    for (int64_t y = round_up(low[1], shape[1]); y < round_up(high[1], shape[1]); y++) {
      double share = ((double)y - low[1]) / (high[1] - low[1]);
      int64_t x = round_up(low[0] + share * (high[0] - low[0]), shape[0]);

      if (x < shape[0])
        changes[y * shape[0] + x] += enters != raster->is_mirrored ? step : -step;
    }
  }
}
