/* What the operations that make one mesh from another have in common. */
#pragma once

#include "core/vector.h"
#include "model/mesh.h"

#include <vol/call.h>

/* One mesh in, and one out. */
extern const VolPort vol_mesh_inputs[];
extern const VolPort vol_mesh_outputs[];

/* Fails unless there is a vertex, and none is at NaN or absurdly far away. */
bool vol_vertices_check(const VolVertices *vertices, GError **error);

/* An estimate that grows with the first input. */
uint64_t vol_call_count_mesh_bytes(const VolCall *call, int per_vertex, int per_triangle);

/* A mesh in the same place, with the same kinds of attribute. It starts with as many of the old
 * vertices as fit. `sources` is as for vol_mesh_copy_skin(); the corners are for the caller. */
VolMesh *vol_mesh_derive(VolMesh *from, int64_t vertices, int64_t triangles,
                         const uint32_t *sources, VolJob *job, GError **error);

VolMesh *vol_mesh_copy(VolMesh *from, VolJob *job, GError **error);

/* The triangles that `sources` lists, with only the vertices that they use, in the same order. If
 * `corners` is not NULL, it has new corners for each of them. */
VolMesh *vol_mesh_gather(VolMesh *from, const uint32_t *sources, uint32_t (*corners)[3],
                         int64_t count, VolJob *job, GError **error);

/* Work on the items from `first` to before `end`. */
typedef void (*VolRangeTask)(int64_t first, int64_t end, void *data);

/* Covers `count` vertices or triangles on all threads. The ranges start at multiples of this. */
enum { VOL_RANGE = 8192 };

bool vol_for_ranges(int64_t count, VolRangeTask task, void *data, VolJob *job, GError **error);

/* The same in a few large shares, for work in which each reads every triangle but writes only to
 * its own vertices. The order of each vertex's sums is then that of one thread. */
bool vol_for_shares(int64_t count, VolRangeTask task, void *data, VolJob *job, GError **error);

static inline VolVector vol_get_position(const VolVertices *vertices, uint32_t vertex) {
  return vol_vector_from_floats(vertices->positions[vertex]);
}

static inline VolVector vol_find_normal(const VolVertices *vertices, const uint32_t corners[3]) {
  return vol_triangle_normal(vol_get_position(vertices, corners[0]),
                             vol_get_position(vertices, corners[1]),
                             vol_get_position(vertices, corners[2]));
}

/* The longest side of the box around the vertices; 0 if there are none. `middle` may be NULL. */
double vol_vertices_measure(const VolVertices *vertices, VolVector *middle);
