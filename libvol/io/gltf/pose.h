/* Where the vertices of a primitive stand in one node: morphed by the node's weights, and then
 * moved by its skin's joints, or else by the node itself. No animation is played. */
#pragma once

#include "io/gltf/gltf.h"

enum { VOL_GLTF_JOINT_SETS = 2 };

/* One use of a mesh. */
typedef struct {
  const cJSON *mesh;
  VolAffine to_world;
  const cJSON *weights; /* of its morph targets; or NULL */
  const GArray *joints; /* of VolAffine, from the mesh to the world; NULL if there is no skin */
} VolGltfInstance;

typedef struct {
  const VolGltfInstance *instance;
  VolGltfAccessor positions;
  VolGltfAccessor normals;
  VolGltfAccessor joints[VOL_GLTF_JOINT_SETS];
  VolGltfAccessor weights[VOL_GLTF_JOINT_SETS];
  GArray *morphs; /* those that have a weight; or NULL */
} VolGltfPose;

/* `pose` starts as zero, and must be cleared even if this fails. */
bool vol_gltf_pose_open(VolGltfPose *pose, VolGltf *gltf, const cJSON *primitive,
                        const VolGltfInstance *instance, GError **error);
void vol_gltf_pose_clear(VolGltfPose *pose);

/* From the mesh to the world, for one vertex. */
VolAffine vol_gltf_pose_find_map(const VolGltfPose *pose, int64_t vertex);

/* In the world. `normal` is set only if the primitive has them. */
void vol_gltf_pose_place(const VolGltfPose *pose, int64_t vertex, double position[3],
                         float normal[3]);

/* Adds the triangles or points of a primitive to the soup. */
bool vol_gltf_add_primitive(VolGltf *gltf, const cJSON *primitive, const VolGltfInstance *instance,
                            GError **error);

/* Adds what that would give to the vertices and triangles in `counts`, without reading them. */
bool vol_gltf_count_primitive(VolGltf *gltf, const cJSON *primitive, double counts[2],
                              GError **error);

/* Appends a VolGltfInstance for each use of a mesh in the file's scene. */
bool vol_gltf_find_instances(VolGltf *gltf, GArray *instances, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolGltfPose, vol_gltf_pose_clear)
