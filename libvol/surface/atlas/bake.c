#include "surface/atlas/bake.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/mesh.h"
#include "model/skin.h"
#include "surface/atlas/charts.h"
#include "surface/triangle.h"

/* Texels around each chart that repeat its edge, so that filtering meets no other. */
enum { GUTTER = 2, HALVINGS = 24 };

typedef struct {
  VolShader shade;
  const void *state;
  float (*uvs)[3][2];
  uint32_t *order;
  const GArray *charts;
  VolTexture *texture;
  double scale; /* texels to a world unit */
} Baking;

/* The triangle that is nearest to a texel. */
typedef struct {
  uint32_t triangle;
  float nearness; /* 0 past the gutter */
} Claim;

static int compare_heights(const void *one, const void *other) {
  const VolChart *a = one;
  const VolChart *b = other;

  return (a->size[1] < b->size[1]) - (a->size[1] > b->size[1]);
}

static int measure(const VolChart *chart, int axis, double scale) {
  return (int)MAX(ceil(chart->size[axis] * scale), 1) + 2 * GUTTER;
}

/* On shelves, from the tallest. */
static bool pack(GArray *charts, int size, double scale) {
  int x = 0;
  int y = 0;
  int next_y = 0;

  for (guint i = 0; i < charts->len && next_y <= size; i++) {
    VolChart *chart = &g_array_index(charts, VolChart, i);

    if (x + measure(chart, 0, scale) > size) {
      x = 0;
      y = next_y;
    }
    chart->corner[0] = x;
    chart->corner[1] = y;
    x += measure(chart, 0, scale);
    next_y = MAX(next_y, y + measure(chart, 1, scale));
  }
  return next_y <= size;
}

/* At the largest scale that a bisection finds; 0 if none fits. */
static double arrange(GArray *charts, int size) {
  double longest = FLT_MIN;

  g_array_sort(charts, compare_heights);
  for (guint i = 0; i < 2 * charts->len; i++)
    longest = fmax(longest, g_array_index(charts, VolChart, i / 2).size[i % 2]);

  double low = 0;
  double high = (size - 2 * GUTTER) / longest;

  for (int i = 0; i < HALVINGS; i++)
    *(pack(charts, size, (low + high) / 2) ? &low : &high) = (low + high) / 2;
  pack(charts, size, low);
  return low;
}

/* In texels from the chart's corner. */
static void get_corners(const Baking *baking, uint32_t triangle, VolVector corners[3]) {
  for (int i = 0; i < 3; i++)
    corners[i] = (VolVector){baking->uvs[triangle][i][0] * baking->scale + GUTTER,
                             baking->uvs[triangle][i][1] * baking->scale + GUTTER};
}

static void stake_claims(const Baking *baking, uint32_t triangle, const int size[2],
                         Claim *claims) {
  VolVector at[3];

  get_corners(baking, triangle, at);

  int left = MAX((int)fmin(at[0].x, fmin(at[1].x, at[2].x)) - GUTTER, 0);
  int right = MIN((int)fmax(at[0].x, fmax(at[1].x, at[2].x)) + GUTTER + 1, size[0]);
  int bottom = MAX((int)fmin(at[0].y, fmin(at[1].y, at[2].y)) - GUTTER, 0);
  int top = MIN((int)fmax(at[0].y, fmax(at[1].y, at[2].y)) + GUTTER + 1, size[1]);

  for (int y = bottom; y < top; y++)
    for (int x = left; x < right; x++) {
      VolVector centre = {x + 0.5, y + 0.5};
      VolVector nearest = vol_triangle_find_nearest(at, centre, (double[3]){0});
      float nearness = (float)(GUTTER - vol_vector_length(vol_vector_subtract(nearest, centre)));

      if (nearness > claims[y * size[0] + x].nearness)
        claims[y * size[0] + x] = (Claim){triangle, nearness};
    }
}

/* Texels that no triangle claims repeat the one before, so that a reduced texture stays true. */
static void paint(const Baking *baking, const VolChart *chart, const int size[2],
                  const Claim *claims) {
  const VolTexture *texture = baking->texture;
  uint8_t colour[4];

  baking->shade(baking->state, baking->order[chart->first], (double[]){1, 0, 0}, colour);
  for (int y = 0; y < size[1]; y++) {
    size_t row = texture->height - 1 - chart->corner[1] - y;

    for (int x = 0; x < size[0]; x++, claims++) {
      VolVector corners[3];
      double weights[3];

      if (claims->nearness > 0) {
        get_corners(baking, claims->triangle, corners);
        vol_triangle_find_nearest(corners, (VolVector){x + 0.5, y + 0.5}, weights);
        baking->shade(baking->state, claims->triangle, weights, colour);
      }
      memcpy(texture->texels[row * texture->width + chart->corner[0] + x], colour, sizeof colour);
    }
  }
}

static bool bake_chart(int64_t index, int worker, void *data, GError **error) {
  const Baking *baking = data;
  const VolChart *chart = &g_array_index(baking->charts, VolChart, index);
  int size[2] = {measure(chart, 0, baking->scale), measure(chart, 1, baking->scale)};
  vol_autofree Claim *claims = vol_alloc((uint64_t)size[0] * size[1], sizeof *claims, error);

  if (!claims)
    return false;
  for (int64_t i = chart->first; i < chart->end; i++)
    stake_claims(baking, baking->order[i], size, claims);
  paint(baking, chart, size, claims);

  for (int64_t i = 6 * chart->first; i < 6 * chart->end; i++) {
    float *place = &baking->uvs[baking->order[i / 6]][i / 2 % 3][i % 2];

    *place =
      (float)((*place * baking->scale + GUTTER + chart->corner[i % 2]) / baking->texture->width);
  }
  return true;
}

/* Its width in world units, if the charts come to fill half of the texture. */
static double guess_texel(VolMesh *mesh, int size) {
  double doubled_area = 0;
  double normal[3];

  for (int64_t i = 0; i < vol_mesh_get_triangles(mesh)->count; i++) {
    vol_mesh_find_normal(mesh, i, normal);
    doubled_area += vol_vector_length(vol_vector(normal));
  }
  return sqrt(doubled_area) / size;
}

bool vol_mesh_bake(VolMesh *mesh, int size, VolShader shade, const void *state, VolJob *job,
                   GError **error) {
  VolSkin *skin = vol_mesh_get_skin(mesh);
  vol_autofree uint32_t *order = vol_alloc(vol_mesh_get_triangles(mesh)->count, 4, error);

  if (!order || !vol_mesh_add_uvs(mesh, job, error) || !vol_mesh_add_materials(mesh, 1, job, error))
    return false;

  g_autoptr(GArray) charts =
    vol_mesh_cut_charts(mesh, 2 * GUTTER * guess_texel(mesh, size), order, job, error);

  if (!charts)
    return false;

  Baking baking = {shade, state, skin->uvs, order, charts, .scale = arrange(charts, size)};

  if (baking.scale == 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The surface unfolds into %u pieces, too many for a texture of %d pixels; "
                      "bake a larger one, or smooth or simplify the mesh first"),
                    charts->len, size);
  baking.texture = skin->materials->texture = vol_texture_new(size, size, job, error);
  if (baking.texture)
    memset(baking.texture->texels, 255, (size_t)size * size * sizeof *baking.texture->texels);
  return baking.texture && vol_job_parallel(job, charts->len, bake_chart, &baking, error);
}
