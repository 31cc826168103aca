/* The tree of nodes: where each stands, and the meshes and skins that they use. */
#include "core/base.h"
#include "io/gltf/pose.h"

typedef struct {
  const cJSON *node;
  VolAffine to_world;
} Visit;

typedef struct {
  VolGltf *gltf;
  GArray *visits;      /* parents first */
  GHashTable *numbers; /* of each node among them, plus 1 */
} Scene;

static VolAffine make_affine(const double columns[16]) {
  return vol_affine_from_columns(vol_vector(columns), vol_vector(columns + 4),
                                 vol_vector(columns + 8), vol_vector(columns + 12));
}

/* Scale, then a rotation as the quaternion x, y, z, w, then translation; or a matrix by columns. */
static VolAffine read_transform(const cJSON *node) {
  double scale[3] = {1, 1, 1};
  double q[4] = {0, 0, 0, 1};
  double matrix[16] = {0};

  vol_gltf_get_numbers(node, "scale", scale, 3);
  vol_gltf_get_numbers(node, "rotation", q, 4);
  vol_gltf_get_numbers(node, "translation", matrix + 12, 3);
  for (size_t column = 0; column < 3; column++) {
    VolVector axis = {column == 0, column == 1, column == 2};
    VolVector twice = vol_vector_scale(vol_vector_cross(vol_vector(q), axis), 2);
    VolVector turned = vol_vector_move(vol_vector_move(axis, twice, q[3]),
                                       vol_vector_cross(vol_vector(q), twice), 1);

    vol_vector_store(vol_vector_scale(turned, scale[column]), matrix + 4 * column);
  }

  vol_gltf_get_numbers(node, "matrix", matrix, 16);
  return make_affine(matrix);
}

static bool plan_visits(const Scene *scene, const cJSON *nodes, VolAffine parent, GError **error) {
  for (const cJSON *index = vol_gltf_get_first(nodes); index; index = index->next) {
    const cJSON *node = vol_gltf_follow(scene->gltf, VOL_GLTF_NODES, index, error);
    VolAffine own = read_transform(node);
    Visit visit = {node, vol_affine_multiply(&parent, &own)};

    if (!node)
      return false;
    g_array_append_val(scene->visits, visit);
    if (!g_hash_table_insert(scene->numbers, (void *)node, GUINT_TO_POINTER(scene->visits->len)))
      return vol_fail(error, VOL_ERROR_FORMAT, _("A node is its own child, or has two parents"));
  }
  return true;
}

/* `joints` gets, for each, its place in the world after the inverse of its place at binding. */
static bool bind_skin(const Scene *scene, const cJSON *skin, GArray *joints, GError **error) {
  VolGltfAccessor inverses;

  if (!vol_gltf_open_accessor(scene->gltf, vol_gltf_get(skin, "inverseBindMatrices"),
                              VOL_GLTF_MATRIX, &inverses, error))
    return false;

  for (const cJSON *index = vol_gltf_get_first(vol_gltf_get(skin, "joints")); index;
       index = index->next) {
    const cJSON *node = vol_gltf_follow(scene->gltf, VOL_GLTF_NODES, index, error);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(scene->numbers, node));

    if (!node)
      return false;

    double columns[VOL_GLTF_MATRIX] = {[0] = 1, [5] = 1, [10] = 1};

    if (joints->len < inverses.count)
      vol_gltf_get_item(&inverses, joints->len, VOL_GLTF_MATRIX, columns);

    VolAffine joint =
      number ? g_array_index(scene->visits, Visit, number - 1).to_world : read_transform(node);
    VolAffine inverse = make_affine(columns);
    VolAffine map = vol_affine_multiply(&joint, &inverse);

    g_array_append_val(joints, map);
  }
  return true;
}

static const GArray *obtain_joints(const Scene *scene, const cJSON *index, GError **error) {
  const cJSON *skin = vol_gltf_follow(scene->gltf, VOL_GLTF_SKINS, index, error);
  GArray *joints = g_hash_table_lookup(scene->gltf->skins, skin);

  if (!skin || joints)
    return joints;
  joints = g_array_new(false, false, sizeof(VolAffine));
  g_hash_table_insert(scene->gltf->skins, (void *)skin, joints);
  return bind_skin(scene, skin, joints, error) ? joints : NULL;
}

static bool add_instance(const Scene *scene, const Visit *visit, GArray *instances,
                         GError **error) {
  const cJSON *mesh = vol_gltf_get(visit->node, "mesh");
  const cJSON *skin = vol_gltf_get(visit->node, "skin");
  VolGltfInstance instance = {.to_world = visit->to_world};

  if (!mesh)
    return true;
  if (!(instance.mesh = vol_gltf_follow(scene->gltf, VOL_GLTF_MESHES, mesh, error)) ||
      (skin && !(instance.joints = obtain_joints(scene, skin, error))))
    return false;

  instance.weights = vol_gltf_get(visit->node, "weights") ?: vol_gltf_get(instance.mesh, "weights");
  g_array_append_val(instances, instance);
  if (vol_gltf_get(vol_gltf_get(visit->node, "extensions"), "EXT_mesh_gpu_instancing"))
    scene->gltf->has_copies = true;
  return true;
}

static bool walk(VolGltf *gltf, const cJSON *json, GArray *instances, GError **error) {
  g_autoptr(GArray) visits = g_array_new(false, false, sizeof(Visit));
  g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
  Scene scene = {gltf, visits, numbers};
  bool ok = json && plan_visits(&scene, vol_gltf_get(json, "nodes"), vol_affine_identity(), error);

  for (guint i = 0; ok && i < visits->len; i++) {
    Visit visit = g_array_index(visits, Visit, i);

    ok = plan_visits(&scene, vol_gltf_get(visit.node, "children"), visit.to_world, error);
  }
  for (guint i = 0; ok && i < visits->len; i++)
    ok = add_instance(&scene, &g_array_index(visits, Visit, i), instances, error);
  return ok;
}

/* A file with no scene is a library of meshes. */
bool vol_gltf_find_instances(VolGltf *gltf, GArray *instances, GError **error) {
  const cJSON *chosen = vol_gltf_get(gltf->root, "scene");
  const GPtrArray *scenes = gltf->lists[VOL_GLTF_SCENES];
  const GPtrArray *meshes = gltf->lists[VOL_GLTF_MESHES];

  if (chosen)
    return walk(gltf, vol_gltf_follow(gltf, VOL_GLTF_SCENES, chosen, error), instances, error);
  if (scenes->len > 0)
    return walk(gltf, scenes->pdata[0], instances, error);

  for (guint i = 0; i < meshes->len; i++) {
    VolGltfInstance instance = {meshes->pdata[i], vol_affine_identity(),
                                vol_gltf_get(meshes->pdata[i], "weights")};

    g_array_append_val(instances, instance);
  }
  return true;
}
