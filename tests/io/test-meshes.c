/* Random meshes and clouds, with every mix of attributes, come back from each format with all that
 * it claims to keep. */
#include "support/test.h"

#include "core/vector.h"
#include "model/points.h"
#include "model/skin.h"

enum {
  NORMALS = VOL_WITH_NORMALS,
  COLOURS = VOL_WITH_COLOURS,
  FAR = 1 << 2,
  UVS = 1 << 3,
  MATERIALS = 1 << 4,
  MIXES = 1 << 5,
  OPACITY = MIXES,    /* of vertices */
  LOOKS = MIXES << 1, /* all of a material, and not only its label and colour */
  ALL = 2 * LOOKS - 1,
};

typedef struct {
  const char *name;
  int keeps;
  double normal_error;
} Format;

static const char *const spaces[] = {"ras", "lps", "y-up"};

static void fill_vertices(VolVertices *vertices, int mix, GRand *random) {
  double size = mix & FAR ? 100 : pow(10, g_rand_int_range(random, -12, 9));

  vertices->space = VOL_SPACE_SCANNER;
  for (int axis = 0; mix & FAR && axis < 3; axis++)
    vertices->origin[axis] = g_rand_int_range(random, 1e5, 1e7);

  for (int64_t i = 0; i < vertices->count; i++) {
    double parts[3];

    for (int axis = 0; axis < 3; axis++)
      parts[axis] = g_rand_double_range(random, -size, size);
    vol_vector_to_floats(vol_vector(parts), vertices->positions[i]);
    for (int axis = 0; vertices->exact && axis < 3; axis++)
      vertices->exact[i][axis] = vertices->origin[axis] + parts[axis];
    if (vertices->normals)
      vol_vector_to_floats(vol_vector_unit(vol_vector(parts)), vertices->normals[i]);
    if (vertices->colours)
      memcpy(vertices->colours[i], &(uint32_t){g_rand_int(random)}, 4);
  }
}

static void fill_material(VolMaterial *material, int number, bool has_texture, GRand *random,
                          VolJob *job) {
  *material = (VolMaterial){g_strdup_printf("<\"é\" & #%d>", number), 7 * number + 1, number};
  memcpy(material->colour, &(uint32_t){g_rand_int(random) | 0x10}, 4);
  material->emission = (float)g_rand_int_range(random, 0, 3) / 2;
  material->roughness = (float)g_rand_double(random);
  material->metalness = (float)g_rand_double(random);
  material->texture = has_texture ? vol_texture_new(3, 2, job, NULL) : NULL;
  for (int i = 0; has_texture && i < 6; i++)
    memcpy(material->texture->texels[i], &(uint32_t){g_rand_int(random)}, 4);
}

/* Triangles are in order of material, as glTF and GIfTI leave them. */
static VolMesh *make_mesh(int mix, GRand *random, VolJob *job) {
  int vertices = g_rand_int_range(random, 3, 30);
  int count = g_rand_int_range(random, 1, 40);
  VolMesh *mesh = vol_mesh_new(vertices, count, mix & (NORMALS | COLOURS), job, NULL);
  VolSkin *skin = vol_mesh_get_skin(mesh);

  fill_vertices(vol_mesh_get_vertices(mesh), mix, random);
  for (int i = 0; i < 3 * count; i++)
    vol_mesh_get_triangles(mesh)->corners[i / 3][i % 3] = g_rand_int_range(random, 0, vertices);
  if (mix & UVS)
    vol_mesh_add_uvs(mesh, job, NULL);
  for (int i = 0; mix & UVS && i < 6 * count; i++)
    skin->uvs[i / 6][i / 2 % 3][i % 2] = (float)g_rand_double_range(random, -1, 2);

  vol_mesh_add_materials(mesh, mix & MATERIALS ? g_rand_int_range(random, 1, 5) : 0, job, NULL);
  for (int i = 0; i < skin->count; i++)
    fill_material(&skin->materials[i], i, mix & UVS && i != 1, random, job);
  for (int i = 0; skin->count > 0 && i < count; i++)
    skin->choices[i] = i * skin->count / count;
  return mesh;
}

static void pass_over(const char *message, void *data) {
}

static void *write_and_read(void *data, const char *name, const char *space, VolJob *job) {
  g_autoptr(GError) error = NULL;
  g_autoptr(VolJob) reading = vol_job_new();

  vol_job_on_warning(job, pass_over, NULL);
  ck_assert_ok(vol_save(data, name, (const char *[]){"mesh-space", space, NULL}, job, &error));

  void *copy = vol_load(name, vol_data_get_kind(data), NULL, reading, &error);

  ck_assert_ok(copy);
  return copy;
}

static void compare_vertices(const VolVertices *old, int64_t from, const VolVertices *new,
                             int64_t to, const Format *format, double place_error) {
  double places[2][3];

  vol_vertices_get_place(old, from, places[0]);
  vol_vertices_get_place(new, to, places[1]);
  for (int axis = 0; axis < 3; axis++) {
    ck_assert_msg(fabs(places[1][axis] - places[0][axis]) <= place_error, "%s: %.17g, not %.17g",
                  format->name, places[1][axis], places[0][axis]);
    if (format->keeps & NORMALS && old->normals)
      ck_assert(fabsf(new->normals[to][axis] - old->normals[from][axis]) <= format->normal_error);
  }
  if (format->keeps & COLOURS && old->colours)
    ck_assert_mem_eq(new->colours[to], old->colours[from], format->keeps & OPACITY ? 4 : 3);
}

static void compare_materials(const VolMaterial *old, const VolMaterial *new, int keeps) {
  ck_assert_str_eq(new->name, old->name);
  ck_assert_int_eq(new->label, old->label);
  ck_assert_mem_eq(new->colour, old->colour, 4);
  if (!(keeps & LOOKS))
    return;

  ck_assert_int_eq(new->outer_label, old->outer_label);
  ck_assert_float_eq(new->emission, old->emission);
  ck_assert_float_eq(new->roughness, old->roughness);
  ck_assert_float_eq(new->metalness, old->metalness);
  ck_assert_int_eq(!new->texture, !old->texture);
  if (old->texture)
    ck_assert_mem_eq(new->texture->texels, old->texture->texels, 6 * 4);
}

/* Far out, the reader picks another origin, and so rounds a position once more. */
static void compare_meshes(VolMesh *old, VolMesh *new, const Format *format, int mix) {
  const VolSkin *skins[] = {vol_mesh_get_skin(old), vol_mesh_get_skin(new)};
  const VolTriangles *triangles[] = {vol_mesh_get_triangles(old), vol_mesh_get_triangles(new)};
  double place_error = !(mix & FAR) ? 0 : format->keeps & FAR ? 1e-5 : 0.5;

  ck_assert_int_eq(triangles[1]->count, triangles[0]->count);
  ck_assert_int_eq(vol_mesh_get_vertices(new)->space, VOL_SPACE_SCANNER);
  for (int64_t i = 0; i < triangles[0]->count; i++) {
    for (int corner = 0; corner < 3; corner++)
      compare_vertices(vol_mesh_get_vertices(old), triangles[0]->corners[i][corner],
                       vol_mesh_get_vertices(new), triangles[1]->corners[i][corner], format,
                       place_error);
    for (int part = 0; mix & format->keeps & UVS && part < 6; part++)
      ck_assert_float_eq_tol(skins[1]->uvs[i][part / 2][part % 2],
                             skins[0]->uvs[i][part / 2][part % 2], 3e-7F);
    if (mix & format->keeps & MATERIALS)
      compare_materials(&skins[0]->materials[skins[0]->choices[i]],
                        &skins[1]->materials[skins[1]->choices[i]], format->keeps);
  }
}

TEST(meshes_come_back_from_every_format) {
  static const Format formats[] = {
    {"a.ply", ALL},        {"a.obj", ALL & ~OPACITY, 1e-4},          {"a.glb", ALL, 1e-7},
    {"a.gltf", ALL, 1e-7}, {"a.gii", COLOURS | OPACITY | MATERIALS}, {"a.stl"},
  };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (int mix = 0; mix < MIXES; mix++)
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
      g_autoptr(VolJob) job = vol_job_new();
      g_autoptr(VolMesh) mesh = make_mesh(mix, random, job);
      g_autoptr(VolMesh) copy = write_and_read(mesh, formats[i].name, spaces[mix % 3], job);

      compare_meshes(mesh, copy, &formats[i], mix);
    }
}

TEST(clouds_come_back_from_every_format) {
  static const Format formats[] = {
    {"a.ply", ALL},
    {"a.obj", ALL & ~OPACITY, 1e-4},
    {"a.csv", ALL & ~OPACITY, 2e-6},
    {"a.xyz", ALL & ~OPACITY, 2e-6},
    {"a.las", COLOURS},
  };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (int round = 0; round < 24; round++)
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
      int mix = round % UVS;
      int count = round < UVS ? 1 : g_rand_int_range(random, 2, 50);
      g_autoptr(VolJob) job = vol_job_new();
      g_autoptr(VolPoints) points = vol_points_new_exact(count, mix & ~FAR, job, NULL);
      const VolVertices *old = vol_points_get_vertices(points);
      double bounds[2][3];

      fill_vertices(vol_points_get_vertices(points), mix, random);
      vol_vertices_find_bounds(old, bounds[0], bounds[1]);

      g_autoptr(VolPoints) copy = write_and_read(points, formats[i].name, spaces[round % 3], job);
      double reach =
        vol_vector_length(vol_vector(bounds[0])) + vol_vector_length(vol_vector(bounds[1]));
      double span = sqrt(vol_vector_squared_distance(vol_vector(bounds[0]), vol_vector(bounds[1])));

      /* Text has 15 digits. LAS has 2^32 steps of a power of ten, from a whole number. */
      double place_error = i == 0 ? 0 : formats[i].keeps & FAR ? 1e-14 * reach : 3e-9 * (span + 1);

      ck_assert_int_eq(vol_points_get_vertices(copy)->count, count);
      for (int point = 0; point < count; point++)
        compare_vertices(old, point, vol_points_get_vertices(copy), point, &formats[i],
                         place_error);
    }
}

TEST(nothing_is_written_of_an_empty_mesh_or_cloud) {
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(VolMesh) mesh = vol_mesh_new(3, 0, 0, job, NULL);
  g_autoptr(VolPoints) points = vol_points_new(0, 0, job, NULL);
  const char *const names[] = {"a.stl", "a.glb", "a.gii", "a.ply",
                               "a.obj", "a.xyz", "a.csv", "a.las"};

  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autoptr(GError) error = NULL;

    ck_assert(!vol_save(i < 4 ? (void *)mesh : points, names[i], NULL, job, &error));
    ck_assert_ptr_nonnull(strstr(error->message, i < 4 ? "no triangles" : "no points"));
    ck_assert(!g_file_test(names[i], G_FILE_TEST_EXISTS));
  }
}
