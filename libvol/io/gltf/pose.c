#include "io/gltf/pose.h"

#include "core/base.h"

enum { MOST_MORPHS = 256 };

typedef struct {
  double weight;
  VolGltfAccessor positions;
  VolGltfAccessor normals;
} Morph;

static bool open_morphs(VolGltfPose *pose, VolGltf *gltf, const cJSON *targets, GError **error) {
  const cJSON *weight = vol_gltf_get_first(pose->instance->weights);
  int64_t count = pose->positions.count;

  for (const cJSON *target = vol_gltf_get_first(targets); target && cJSON_IsNumber(weight);
       target = target->next, weight = weight->next) {
    Morph morph = {weight->valuedouble};

    if (morph.weight == 0)
      continue;
    if (!vol_gltf_open_attribute(gltf, target, "POSITION", 3, count, &morph.positions, error) ||
        !vol_gltf_open_attribute(gltf, target, "NORMAL", 3, count, &morph.normals, error))
      return false;

    pose->morphs = pose->morphs ?: g_array_new(false, false, sizeof morph);
    if (g_array_append_val(pose->morphs, morph)->len > MOST_MORPHS)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("More than %d morph targets have a weight, which is the limit"),
                      MOST_MORPHS);
  }
  return true;
}

bool vol_gltf_pose_open(VolGltfPose *pose, VolGltf *gltf, const cJSON *primitive,
                        const VolGltfInstance *instance, GError **error) {
  static const char *const names[][2] = {{"JOINTS_0", "WEIGHTS_0"}, {"JOINTS_1", "WEIGHTS_1"}};
  const cJSON *attributes = vol_gltf_get(primitive, "attributes");

  pose->instance = instance;
  if (!vol_gltf_open_accessor(gltf, vol_gltf_get(attributes, "POSITION"), 3, &pose->positions,
                              error))
    return false;

  int64_t count = pose->positions.count;

  for (int set = 0; instance->joints && set < VOL_GLTF_JOINT_SETS; set++)
    if (!vol_gltf_open_attribute(gltf, attributes, names[set][0], 4, count, &pose->joints[set],
                                 error) ||
        !vol_gltf_open_attribute(gltf, attributes, names[set][1], 4, count, &pose->weights[set],
                                 error))
      return false;
  return vol_gltf_open_attribute(gltf, attributes, "NORMAL", 3, count, &pose->normals, error) &&
         open_morphs(pose, gltf, vol_gltf_get(primitive, "targets"), error);
}

void vol_gltf_pose_clear(VolGltfPose *pose) {
  g_clear_pointer(&pose->morphs, g_array_unref);
}

VolAffine vol_gltf_pose_find_map(const VolGltfPose *pose, int64_t vertex) {
  const GArray *maps = pose->instance->joints;
  VolAffine sum = {0};
  double total = 0;

  for (int set = 0; maps && set < VOL_GLTF_JOINT_SETS; set++) {
    double joints[4];
    double weights[4];

    vol_gltf_get_item(&pose->joints[set], vertex, 4, joints);
    vol_gltf_get_item(&pose->weights[set], vertex, 4, weights);
    for (int i = 0; i < 4; i++) {
      if (!(weights[i] > 0 && joints[i] >= 0 && joints[i] < maps->len))
        continue;

      const VolAffine *map = &g_array_index(maps, VolAffine, (guint)joints[i]);

      for (int cell = 0; cell < 12; cell++)
        sum.m[cell / 4][cell % 4] += weights[i] * map->m[cell / 4][cell % 4];
      total += weights[i];
    }
  }
  for (int cell = 0; total > 0 && cell < 12; cell++)
    sum.m[cell / 4][cell % 4] /= total;
  return total > 0 ? sum : pose->instance->to_world;
}

static VolVector get_vector(const VolGltfAccessor *accessor, int64_t vertex) {
  double parts[3];

  vol_gltf_get_item(accessor, vertex, 3, parts);
  return vol_vector(parts);
}

/* By the cofactors, which are the inverse transpose but for a factor, and exist for a flat map too.
 */
static VolVector map_normal(const VolAffine *map, VolVector normal) {
  VolVector x = vol_affine_get_column(map, 0);
  VolVector y = vol_affine_get_column(map, 1);
  VolVector z = vol_affine_get_column(map, 2);
  VolAffine cofactors = vol_affine_from_columns(vol_vector_cross(y, z), vol_vector_cross(z, x),
                                                vol_vector_cross(x, y), (VolVector){0});
  VolVector mapped = vol_affine_map_direction(&cofactors, normal);
  double length = copysign(vol_vector_length(mapped), vol_affine_determinant(map));

  return vol_vector_scale(mapped, length != 0 ? 1 / length : 0);
}

void vol_gltf_pose_place(const VolGltfPose *pose, int64_t vertex, double position[3],
                         float normal[3]) {
  VolAffine map = vol_gltf_pose_find_map(pose, vertex);
  VolVector place = get_vector(&pose->positions, vertex);
  VolVector outward = get_vector(&pose->normals, vertex);

  for (guint i = 0; pose->morphs && i < pose->morphs->len; i++) {
    const Morph *morph = &g_array_index(pose->morphs, Morph, i);

    place = vol_vector_move(place, get_vector(&morph->positions, vertex), morph->weight);
    outward = vol_vector_move(outward, get_vector(&morph->normals, vertex), morph->weight);
  }
  vol_vector_store(vol_affine_map(&map, place), position);
  if (pose->normals.width)
    vol_vector_to_floats(map_normal(&map, outward), normal);
}
