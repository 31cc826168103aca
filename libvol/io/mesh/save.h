/* What the writers of meshes and point clouds share. They stream, on all threads. */
#pragma once

#include "io/mesh/space.h"

#include <vol/format.h>

/* Starts a comment that holds one step of the history. */
#define VOL_MESH_STEP "vol-history-1: "

/* Appends the space and the history, with `lead` before each line. */
void vol_mesh_append_comments(GString *text, void *data, VolAxes axes, VolOutput *output,
                              const char *lead);

typedef struct {
  const VolVertices *vertices;
  VolMesh *mesh;     /* NULL for points */
  int decimals;      /* that text needs in order to keep the positions apart */
  const void *state; /* for the encoders of one format */
} VolMeshSource;

VolMeshSource vol_mesh_source_make(void *data);

/* Writes the record of one vertex or triangle, of at most VOL_MESH_RECORD_BYTES; returns its end.
 */
typedef char *(*VolMeshEncoder)(const VolMeshSource *source, int64_t index, char *to);

enum { VOL_MESH_RECORD_BYTES = 320 };

bool vol_mesh_save_vertices(VolOutput *output, const VolMeshSource *source, VolMeshEncoder encode,
                            VolJob *job, GError **error);
bool vol_mesh_save_triangles(VolOutput *output, const VolMeshSource *source, VolMeshEncoder encode,
                             VolJob *job, GError **error);
bool vol_mesh_save_records(VolOutput *output, const VolMeshSource *source, int64_t count,
                           VolMeshEncoder encode, VolJob *job, GError **error);

/* For encoders: each returns the end of what it wrote. */
char *vol_put_integer(char *to, uint64_t value);
char *vol_put_decimal(char *to, double value, int decimals);
char *vol_put_position(char *to, const VolMeshSource *source, int64_t vertex);
