/* The triangles or points of one primitive. */
#include "core/base.h"
#include "io/gltf/pose.h"

typedef struct {
  int mode;
  VolGltfAccessor indices;
  int64_t corners; /* the indices, or else the vertices */
  int64_t vertices;
  int64_t triangles;
  bool is_picked; /* each corner gets a vertex: primitives may share far more than each one uses */
} Shape;

typedef struct {
  VolSoup *soup;
  const VolGltfPose *pose;
  Shape shape;
  VolGltfAccessor colours;
  VolGltfAccessor uvs;
  VolGltfMapping mapping;
  guint first; /* of its vertices in the soup */
} Primitive;

/* Lines, and a primitive without positions, have no vertices. */
static bool find_shape(VolGltf *gltf, const cJSON *json, Shape *shape, GError **error) {
  const cJSON *positions = vol_gltf_get(vol_gltf_get(json, "attributes"), "POSITION");
  double mode = vol_gltf_get_number(json, "mode", VOL_GLTF_TRIANGLES);
  bool has_triangles = mode >= VOL_GLTF_TRIANGLES && mode <= VOL_GLTF_FAN;
  VolGltfAccessor pool;

  *shape = (Shape){has_triangles ? (int)mode : VOL_GLTF_POINTS};
  gltf->has_lines |= !has_triangles && mode != VOL_GLTF_POINTS;
  gltf->has_points |= mode == VOL_GLTF_POINTS;
  if (!positions || (!has_triangles && mode != VOL_GLTF_POINTS))
    return true;
  if (!vol_gltf_open_accessor(gltf, positions, 3, &pool, error) ||
      !vol_gltf_open_accessor(gltf, vol_gltf_get(json, "indices"), 1, &shape->indices, error))
    return false;

  shape->corners = shape->indices.width ? shape->indices.count : pool.count;
  shape->is_picked = shape->corners < pool.count || !has_triangles;
  shape->vertices = shape->is_picked ? shape->corners : pool.count;
  if (has_triangles)
    shape->triangles = mode == VOL_GLTF_TRIANGLES ? shape->corners / 3 : MAX(shape->corners - 2, 0);
  return true;
}

bool vol_gltf_count_primitive(VolGltf *gltf, const cJSON *primitive, double counts[2],
                              GError **error) {
  Shape shape;

  if (!find_shape(gltf, primitive, &shape, error))
    return false;
  counts[0] += (double)shape.vertices;
  counts[1] += (double)shape.triangles;
  return true;
}

static double get_index(const Shape *shape, int64_t corner) {
  double index = (double)corner;

  if (shape->indices.width)
    vol_gltf_get_item(&shape->indices, corner, 1, &index);
  return index;
}

static bool check_indices(const Primitive *primitive, GError **error) {
  int64_t count = primitive->pose->positions.count;

  for (int64_t corner = 0; corner < primitive->shape.corners; corner++) {
    double index = get_index(&primitive->shape, corner);

    if (!(index >= 0 && index < (double)count))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("Triangle %zu has a vertex index out of range: there are %u vertices"),
                      (size_t)(primitive->soup->triangles->len + corner / 3 + 1), (unsigned)count);
  }
  return true;
}

static void add_vertex(const Primitive *primitive, int64_t vertex) {
  double position[3];
  float normal[3];

  vol_gltf_pose_place(primitive->pose, vertex, position, normal);
  g_array_append_vals(primitive->soup->positions, position, 1);
  if (primitive->pose->normals.width)
    g_array_append_vals(primitive->soup->normals, normal, 1);
  if (!primitive->colours.width)
    return;

  double colour[4] = {[3] = 1};

  vol_gltf_get_item(&primitive->colours, vertex, MIN(primitive->colours.width, 4), colour);
  for (int channel = 0; channel < 3; channel++)
    colour[channel] = vol_linear_to_srgb(vol_number_to_fraction(colour[channel]));
  vol_soup_add_colour(primitive->soup, colour, 1);
}

/* glTF's textures start at the top. */
static void add_corner(const Primitive *primitive, int64_t corner) {
  int64_t index = (int64_t)get_index(&primitive->shape, corner);
  double own[2];
  float uv[2];

  if (primitive->uvs.width)
    vol_gltf_get_item(&primitive->uvs, index, 2, own);
  for (int axis = 0; primitive->uvs.width && axis < 2; axis++) {
    const double *row = primitive->mapping.matrix[axis];
    double moved = row[0] * own[0] + row[1] * own[1] + row[2];

    uv[axis] = (float)(axis ? 1 - moved : moved);
  }
  vol_soup_add_corner(primitive->soup,
                      (double)(primitive->first + (primitive->shape.is_picked ? corner : index)),
                      primitive->uvs.width ? uv : NULL);
}

static void add_triangles(const Primitive *primitive) {
  VolAffine map = vol_gltf_pose_find_map(primitive->pose, (int64_t)get_index(&primitive->shape, 0));
  bool is_mirrored = vol_affine_determinant(&map) < 0;
  int mode = primitive->shape.mode;

  for (int64_t i = 0; i < primitive->shape.triangles; i++) {
    int64_t last = (mode == VOL_GLTF_TRIANGLES ? 3 * i : i) + 2;
    bool is_backward = is_mirrored != (mode == VOL_GLTF_STRIP && i % 2 == 1);

    add_corner(primitive, mode == VOL_GLTF_FAN ? 0 : last - 2);
    add_corner(primitive, last - !is_backward);
    add_corner(primitive, last - is_backward);
    vol_soup_end_face(primitive->soup);
  }
}

static bool open_looks(VolGltf *gltf, const cJSON *json, Primitive *primitive, GError **error) {
  const cJSON *attributes = vol_gltf_get(json, "attributes");
  int64_t count = primitive->pose->positions.count;

  if (!vol_gltf_choose_material(gltf, vol_gltf_get(json, "material"), &primitive->mapping, error))
    return false;

  g_autofree char *uvs = g_strdup_printf("TEXCOORD_%d", primitive->mapping.set);

  return vol_gltf_open_attribute(gltf, attributes, "COLOR_0", 3, count, &primitive->colours,
                                 error) &&
         vol_gltf_open_attribute(gltf, attributes, uvs, 2, count, &primitive->uvs, error);
}

bool vol_gltf_add_primitive(VolGltf *gltf, const cJSON *primitive, const VolGltfInstance *instance,
                            GError **error) {
  g_auto(VolGltfPose) pose = {0};
  Primitive own = {gltf->soup, &pose, .first = gltf->soup->positions->len};
  const Shape *shape = &own.shape;

  if (!find_shape(gltf, primitive, &own.shape, error))
    return false;
  if (shape->corners == 0)
    return true;
  if (!vol_gltf_pose_open(&pose, gltf, primitive, instance, error) ||
      !open_looks(gltf, primitive, &own, error) || !check_indices(&own, error))
    return false;

  for (int64_t i = 0; i < shape->vertices; i++) {
    if (i % 4096 == 0 && !vol_soup_check_room(own.soup, 0, (double)shape->triangles, error))
      return false;
    add_vertex(&own, shape->is_picked ? (int64_t)get_index(shape, i) : i);
  }
  add_triangles(&own);
  return true;
}
