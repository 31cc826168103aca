/* What the writers of meshes and point clouds share. They stream, on all threads. */
#pragma once

#include "io/mesh/space.h"
#include "model/points.h"
#include "model/split.h"

#include <vol/format.h>

/* Starts a comment that holds one step of the history. */
#define VOL_MESH_STEP "vol-history-1: "

/* What is being written. It is turned to the file's axes a vertex at a time, and never copied. */
typedef struct {
  const VolVertices *vertices;
  VolMesh *mesh; /* NULL for points */
  VolAxes axes;
  VolJob *job;
  const void *state; /* for the encoders of one format */
} VolMeshSource;

/* In the axes of --mesh-space. Fails if a reader would find nothing in the file. */
bool vol_mesh_source_init(VolMeshSource *source, void *data, const VolCall *call, GError **error);

/* In world coordinates. */
static inline VolVector vol_mesh_source_get_place(const VolMeshSource *source, int64_t vertex) {
  double place[3];

  vol_vertices_get_place(source->vertices, vertex, place);
  return vol_axes_turn(source->axes, vol_vector(place), true);
}

/* For a position or a normal. */
static inline VolVector vol_mesh_source_turn(const VolMeshSource *source, const float vector[3]) {
  return vol_axes_turn(source->axes, vol_vector_from_floats(vector), true);
}

/* For a format whose materials and UVs belong to vertices. Unless `is_needed`, the mesh is one
 * group as it stands, and the split has no arrays. Clear it also after a failure. */
bool vol_mesh_source_split(const VolMeshSource *source, bool is_needed, VolSplit *split,
                           GError **error);

/* Appends the space and the history, with `lead` before each line. */
void vol_mesh_append_comments(GString *text, const VolMeshSource *source, VolOutput *output,
                              const char *lead);

/* Writes the record of one vertex or triangle, of at most VOL_MESH_RECORD_BYTES; returns its end.
 */
typedef char *(*VolMeshEncoder)(const VolMeshSource *source, int64_t index, char *to);

enum { VOL_MESH_RECORD_BYTES = 320 };

bool vol_mesh_save_vertices(VolOutput *output, const VolMeshSource *source, VolMeshEncoder encode,
                            GError **error);
bool vol_mesh_save_triangles(VolOutput *output, const VolMeshSource *source, VolMeshEncoder encode,
                             GError **error);
bool vol_mesh_save_records(VolOutput *output, const VolMeshSource *source, int64_t count,
                           VolMeshEncoder encode, GError **error);

/* For encoders: each returns the end of what it wrote. */
char *vol_put_integer(char *to, uint64_t value);
char *vol_put_decimal(char *to, double value, int decimals);
char *vol_put_place(char *to, const VolMeshSource *source, int64_t vertex, char separator);

static inline char *vol_put_floats(char *to, VolVector vector) {
  return mempcpy(to, (float[]){(float)vector.x, (float)vector.y, (float)vector.z},
                 sizeof(float[3]));
}
