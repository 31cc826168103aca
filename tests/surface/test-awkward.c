/* Every operation on surfaces and clouds, given shapes that are hardly any. Each must explain
 * itself, or give something sound. */
#include "support/test.h"

#include "core/vector.h"
#include "model/points.h"
#include "model/skin.h"

typedef enum {
  EMPTY,
  ONE_POINT,
  ONE_TRIANGLE,
  ONE_PLACE,
  LINE,
  FLAT,
  DOUBLED,
  TANGLE,
  TINY,
  VAST,
  COARSE, /* so far from its origin that float32 runs its vertices together */
  TOO_VAST,
  NOT_A_NUMBER,
  INFINITE,
  BALL,
  FAR_BALL,
  SHAPES,
} Shape;

enum { RINGS = 7, SPOKES = 8, VERTICES = RINGS * SPOKES + 2, TRIANGLES = 2 * RINGS * SPOKES };

static const double far[3] = {665000, 5648000, 200};

static const struct {
  const char *op;
  const char *words[5];
} settings[] = {
  {"simplify", {"fraction", "0.3"}},
  {"simplify", {"error", "0.2", "avoid-intersections", "true"}},
  {"smooth-mesh", {"avoid-intersections", "true"}},
  {"smooth-mesh", {"method", "laplacian"}},
  {"voxelize", {"size", "10"}},
  {"voxelize", {"size", "10", "mode", "distance"}},
  {"voxelize", {"size", "10", "mode", "labels"}},
  {"voxelize", {"size", "10", "colors", "true"}},
  {"voxelize", {"size", "10", "mode", "surface"}},
  {"point-density", {"size", "8"}},
  {"reconstruct", {"size", "8"}},
  {"reconstruct", {"size", "8", "method", "distance"}},
};

static uint32_t find_vertex(int ring, int spoke) {
  return ring < 0 ? 0 : ring == RINGS ? 1 : 2 + ring * SPOKES + spoke % SPOKES;
}

/* A lumpy one, so that `icp` has something to hold on to. */
static void make_ball(VolMesh *mesh, GRand *random) {
  float(*positions)[3] = vol_mesh_get_vertices(mesh)->positions;
  uint32_t(*corners)[3] = vol_mesh_get_triangles(mesh)->corners;

  positions[0][2] = 1;
  positions[1][2] = -1;
  for (int ring = 0; ring < RINGS; ring++)
    for (int spoke = 0; spoke < SPOKES; spoke++) {
      double down = G_PI * (ring + 1) / (RINGS + 1);
      double around = 2 * G_PI * spoke / SPOKES;
      VolVector ray = {sin(down) * cos(around), sin(down) * sin(around), cos(down)};
      uint32_t own = find_vertex(ring, spoke);
      uint32_t next = find_vertex(ring, spoke + 1);

      vol_vector_to_floats(vol_vector_scale(ray, g_rand_double_range(random, 1, 1.1)),
                           positions[own]);
      memcpy(corners++, (uint32_t[]){own, next, find_vertex(ring - 1, spoke + 1)}, sizeof *corners);
      memcpy(corners++, (uint32_t[]){own, find_vertex(ring + 1, spoke), next}, sizeof *corners);
    }
}

static float distort(Shape shape, float value, int axis) {
  switch (shape) {
  case ONE_PLACE:
    return 3;
  case LINE:
    return axis == 0 ? value : 0;
  case FLAT:
    return axis == 2 ? 0 : value;
  case TINY:
    return value * 1e-25F;
  case VAST:
    return value * 1e14F;
  case TOO_VAST:
    return value * 1e30F;
  case COARSE:
    return value + 1e7F;
  default:
    return value;
  }
}

static void spoil(VolMesh *mesh, Shape shape, GRand *random) {
  VolVertices *vertices = vol_mesh_get_vertices(mesh);
  VolTriangles *triangles = vol_mesh_get_triangles(mesh);

  for (int i = 0; i < 3 * VERTICES; i++)
    vertices->positions[i / 3][i % 3] = distort(shape, vertices->positions[i / 3][i % 3], i % 3);
  for (int i = 0; shape == TANGLE && i < 3 * TRIANGLES; i++)
    triangles->corners[i / 3][i % 3] = g_rand_int_range(random, 0, VERTICES / 3);
  if (shape == DOUBLED) {
    memcpy(triangles->corners[TRIANGLES / 2], triangles->corners, TRIANGLES / 2 * 12);
    memcpy(vertices->positions[VERTICES / 2], vertices->positions, VERTICES / 4 * 12);
  }
  if (shape == NOT_A_NUMBER || shape == INFINITE)
    vertices->positions[g_rand_int_range(random, 0, VERTICES)][1] =
      shape == INFINITE ? INFINITY : NAN;
  if (shape == FAR_BALL)
    memcpy(vertices->origin, far, sizeof far);
  if (shape <= ONE_TRIANGLE) {
    vertices->count = (int[]){0, 1, 3}[shape];
    triangles->count = shape != EMPTY;
    memcpy(triangles->corners, shape == ONE_POINT ? (int[3]){0} : (int[]){0, 1, 2}, 12);
  }
}

static void *make_shape(Shape shape, VolKind kind, int seed, VolJob *job) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(VolMesh) mesh = vol_mesh_new(VERTICES, TRIANGLES, VOL_WITH_NORMALS, job, NULL);
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);

  make_ball(mesh, random);
  vol_mesh_renew_normals(mesh);
  vol_mesh_add_materials(mesh, 1, job, NULL);
  vol_mesh_get_skin(mesh)->materials->label = 1;
  spoil(mesh, shape, random);
  if (kind == VOL_KIND_MESH)
    return g_steal_pointer(&mesh);

  VolPoints *points = vol_points_new(vertices->count, 0, job, NULL);

  memcpy(vol_points_get_vertices(points)->origin, vertices->origin, sizeof vertices->origin);
  memcpy(vol_points_get_vertices(points)->positions, vertices->positions, vertices->count * 12);
  return points;
}

static bool are_vertices_sound(const VolVertices *vertices) {
  for (int64_t i = 0; i < vertices->count; i++) {
    double place[3];
    double length =
      vertices->normals ? vol_vector_length(vol_vector_from_floats(vertices->normals[i])) : 1;

    vol_vertices_get_place(vertices, i, place);
    if (!isfinite(vol_vector_length(vol_vector(place))) || !(fabs(length - 1) < 1e-5))
      return false;
  }
  return vertices->count > 0;
}

static bool is_sound(void *data) {
  if (vol_data_get_kind(data) == VOL_KIND_VOLUME) {
    const int64_t *shape = vol_volume_get_header(data)->shape;
    bool is_real = vol_volume_get_header(data)->type == VOL_FLOAT32;
    g_autofree float *voxels = is_real ? test_volume_dup_voxels(data) : NULL;

    for (int64_t i = 0; voxels && i < shape[0] * shape[1] * shape[2]; i++)
      if (!isfinite(voxels[i]))
        return false;
  }
  if (vol_data_get_kind(data) == VOL_KIND_MESH) {
    const VolTriangles *triangles = vol_mesh_get_triangles(data);

    for (int64_t i = 0; i < 3 * triangles->count; i++)
      if (triangles->corners[i / 3][i % 3] >= vol_mesh_get_vertices(data)->count)
        return false;
    if (triangles->count == 0)
      return false;
  }
  return !(vol_data_get_kind(data) & (VOL_KIND_MESH | VOL_KIND_POINTS)) ||
         are_vertices_sound(vol_data_get_vertices(data));
}

static void pass_over(const char *message, void *data) {
}

/* A second shape, where one is taken, is alike but for its seed. */
static void *try_shape(const VolOp *op, const char *const *words, VolKind kind, Shape shape) {
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(VolCall) call = vol_call_new(op);
  g_autoptr(GError) error = NULL;

  vol_job_on_warning(job, pass_over, NULL);
  for (int i = 0; op->inputs[i].name; i++) {
    g_autoptr(VolData) input = make_shape(shape, kind, i + 1, job);

    if (op->inputs[i].kinds & kind)
      ck_assert_ok(vol_call_add_input(call, op->inputs[i].name, input, &error));
  }
  for (const char *const *word = words; *word; word += 2)
    ck_assert_ok(vol_call_set(call, word[0], word[1], &error));

  if (!vol_call_run(call, job, &error)) {
    ck_assert_msg(error && error->code != VOL_ERROR_MEMORY && shape < BALL, "%s, shape %d: %s",
                  op->name, shape, error ? error->message : "no message");
    ck_assert_msg(shape < TOO_VAST || strstr(error->message, "finite"), "%s, shape %d: %s",
                  op->name, shape, error->message);
    return NULL;
  }
  ck_assert_msg((shape < TOO_VAST || shape >= BALL) && is_sound(vol_call_get_output(call, NULL)),
                "%s, shape %d", op->name, shape);
  return vol_ref(vol_call_get_output(call, NULL));
}

static void check_far_is_like_near(const char *name, void *near, void *moved) {
  double bounds[2][2][3];

  if (!(vol_data_get_kind(near) & (VOL_KIND_MESH | VOL_KIND_POINTS)))
    return;

  vol_vertices_find_bounds(vol_data_get_vertices(near), bounds[0][0], bounds[0][1]);
  vol_vertices_find_bounds(vol_data_get_vertices(moved), bounds[1][0], bounds[1][1]);

  /* The cubes that thin a cloud start at the world's origin, and so fall elsewhere on it. */
  double tolerance = g_str_equal(name, "reconstruct") ? 0.1 : 1e-6;

  for (int i = 0; i < 6; i++) {
    double miss = bounds[1][i / 3][i % 3] - far[i % 3] - bounds[0][i / 3][i % 3];

    ck_assert_msg(fabs(miss) < tolerance, "%s is off by %g", name, miss);
  }
}

static void try_shapes(const VolOp *op, const char *const *words, VolKind kind) {
  void *results[SHAPES];

  for (Shape shape = 0; shape < SHAPES; shape++)
    results[shape] = try_shape(op, words, kind, shape);
  check_far_is_like_near(op->name, results[BALL], results[FAR_BALL]);
  for (Shape shape = 0; shape < SHAPES; shape++)
    vol_unref(results[shape]);
}

static int try_operations(VolKind kind) {
  int tried = 0;

  for (int i = 0; vol_op_get(i); i++) {
    const VolOp *op = vol_op_get(i);
    bool has_settings = false;

    if (!(op->inputs[0].kinds & kind) || g_str_equal(op->name, "color-mesh") ||
        (g_strcmp0(op->category, "Surface") != 0 && g_strcmp0(op->category, "Points") != 0))
      continue;

    for (size_t row = 0; row < G_N_ELEMENTS(settings); row++)
      if (g_str_equal(settings[row].op, op->name)) {
        try_shapes(op, settings[row].words, kind);
        has_settings = true;
      }
    if (!has_settings)
      try_shapes(op, (const char *[]){NULL}, kind);
    tried++;
  }
  return tried;
}

TEST(every_operation_bears_awkward_meshes) {
  ck_assert_int_ge(try_operations(VOL_KIND_MESH), 13);
}

TEST(every_operation_bears_awkward_clouds) {
  ck_assert_int_ge(try_operations(VOL_KIND_POINTS), 9);
}
