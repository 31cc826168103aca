#include "surface/voxelize/shell.h"

#include "core/base.h"
#include "core/memory.h"
#include "core/vector.h"
#include "model/mesh.h"
#include "model/skin.h"
#include "surface/topology.h"

/* Vertices that are this part of the grain apart are one, rounded differently. */
#define WELD 1e-6

typedef struct {
  uint32_t ends[2]; /* rising; both 0 in an empty slot */
  uint32_t step;    /* the sum over its triangles, of those that run backward taken negative */
} Edge;

typedef struct {
  VolVector sum; /* of its edges' midpoints */
  VolVector area;
  int64_t edges;
  uint32_t hub; /* the new vertex in its middle */
} Rim;

static uint32_t find_step(const VolSkin *skin, int64_t triangle, bool counts_labels) {
  if (!skin->choices)
    return 1;

  const VolMaterial *material = &skin->materials[skin->choices[triangle]];

  if (counts_labels)
    return (uint32_t)material->label - (uint32_t)material->outer_label;
  return material->outer_label == 0 ? 1 : material->label == 0 ? UINT32_MAX : 0;
}

static void add_triangle(VolShell *shell, const uint32_t corners[3], uint32_t step) {
  g_array_append_vals(shell->corners, corners, 1);
  g_array_append_val(shell->steps, step);
}

static void copy_mesh(VolShell *shell, VolMesh *mesh, bool counts_labels) {
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  const VolSkin *skin = vol_mesh_get_skin(mesh);
  uint32_t(*corners)[3] = (void *)g_array_set_size(shell->corners, triangles->count)->data;
  uint32_t *steps = (void *)g_array_set_size(shell->steps, triangles->count)->data;

  g_array_append_vals(shell->positions, vertices->positions, vertices->count);
  for (int64_t i = 0; i < triangles->count; i++) {
    memcpy(corners[shell->visible], triangles->corners[i], sizeof *corners);
    steps[shell->visible] = find_step(skin, i, counts_labels);
    shell->visible += steps[shell->visible] != 0;
  }
  g_array_set_size(shell->corners, shell->visible);
  g_array_set_size(shell->steps, shell->visible);
}

static uint64_t scramble(uint64_t number) {
  number = (number ^ number >> 31) * UINT64_C(0x9e3779b97f4a7c15);
  number = (number ^ number >> 29) * UINT64_C(0xd6e8feb86659fd93);
  return number ^ number >> 32;
}

/* Each side adds a random number that its reverse takes away again, which needs no table. */
static bool is_closed(const VolShell *shell) {
  const uint32_t *corners = (const uint32_t *)shell->corners->data;
  uint64_t sum = 0;

  for (size_t i = 0; i < shell->corners->len; i++, corners += 3)
    for (int side = 0; side < 3; side++) {
      uint64_t from = corners[side];
      uint64_t to = corners[(side + 1) % 3];

      sum += (scramble(from << 32 | to) - scramble(to << 32 | from)) *
             (uint64_t)(int32_t)g_array_index(shell->steps, uint32_t, i);
    }
  return sum == 0;
}

static void add_side(Edge *table, uint64_t last, uint32_t from, uint32_t to, uint32_t step) {
  Edge edge = {{MIN(from, to), MAX(from, to)}};
  uint64_t slot = scramble((uint64_t)edge.ends[0] << 32 | edge.ends[1]) & last;

  while (table[slot].ends[1] && memcmp(table[slot].ends, edge.ends, sizeof edge.ends) != 0)
    slot = (slot + 1) & last;
  edge.step = table[slot].step + (from < to ? step : -step);
  table[slot] = edge;
}

/* The edges whose triangles do not cancel. */
static bool find_borders(VolShell *shell, bool counts_labels, GArray *borders, GError **error) {
  const uint32_t *corners = (const uint32_t *)shell->corners->data;
  uint64_t last = (UINT64_C(1) << g_bit_storage(7 * (gulong)shell->corners->len / 2)) - 1;
  vol_autofree Edge *table = vol_alloc(last + 1, sizeof *table, error);

  for (size_t side = 0; table && side < 3 * (size_t)shell->corners->len; side++) {
    uint32_t to = corners[side - side % 3 + (side + 1) % 3];

    if (corners[side] != to)
      add_side(table, last, corners[side], to, g_array_index(shell->steps, uint32_t, side / 3));
  }
  for (uint64_t slot = 0; table && slot <= last; slot++)
    shell->is_unoriented |= !counts_labels && table[slot].step != 0 && table[slot].step % 2 == 0;
  for (uint64_t slot = 0; table && slot <= last; slot++)
    if (shell->is_unoriented ? table[slot].step % 2 : table[slot].step)
      g_array_append_val(borders, table[slot]);
  return table != NULL;
}

static VolVector get_place(const VolShell *shell, uint32_t vertex) {
  const float *position = (const float *)shell->positions->data + 3 * (size_t)vertex;

  return (VolVector){position[0], position[1], position[2]};
}

static Rim *obtain_rim(GHashTable *rims, uint32_t *sets, const Edge *edge) {
  void *key = GUINT_TO_POINTER(vol_find_root(sets, edge->ends[0]));

  if (!g_hash_table_contains(rims, key))
    g_hash_table_insert(rims, key, g_new0(Rim, 1));
  return g_hash_table_lookup(rims, key);
}

static void extend_rim(const VolShell *shell, Rim *rim, const Edge *edge) {
  VolVector from = get_place(shell, edge->ends[0]);
  VolVector to = get_place(shell, edge->ends[1]);

  rim->sum = vol_vector_move(rim->sum, vol_vector_move(from, to, 1), 0.5);
  rim->area = vol_vector_move(rim->area, vol_vector_cross(from, to), (int32_t)edge->step / 2.0);
  rim->edges++;
}

static void add_cap(VolShell *shell, Rim *rim, const Edge *edge, bool is_hole) {
  VolVector middle = vol_vector_scale(rim->sum, 1 / (double)rim->edges);

  if (!rim->hub) {
    rim->hub = shell->positions->len;
    shell->holes += is_hole;
    g_array_append_vals(shell->positions,
                        (float[]){(float)middle.x, (float)middle.y, (float)middle.z}, 1);
  }
  add_triangle(shell, (uint32_t[]){edge->ends[1], edge->ends[0], rim->hub}, edge->step);
  shell->visible += is_hole;
}

/* Borders that touch share a hub. The fans of a crack's two sides then cancel, wherever it lies. */
static void close_rims(VolShell *shell, const GArray *borders, uint32_t *sets, double grain) {
  g_autoptr(GHashTable) rims = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  const Edge *edges = (const Edge *)borders->data;

  for (guint i = 0; i < borders->len; i++)
    vol_join_sets(sets, edges[i].ends[0], edges[i].ends[1]);
  for (guint i = 0; i < borders->len; i++)
    extend_rim(shell, obtain_rim(rims, sets, &edges[i]), &edges[i]);

  for (int is_hole = 1; is_hole >= 0; is_hole--)
    for (guint i = 0; i < borders->len; i++) {
      Rim *rim = obtain_rim(rims, sets, &edges[i]);

      if ((vol_vector_length(rim->area) > grain * grain) == is_hole)
        add_cap(shell, rim, &edges[i], is_hole);
    }
}

bool vol_shell_make(VolShell *shell, VolMesh *mesh, bool counts_labels, double grain, VolJob *job,
                    GError **error) {
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);
  g_autoptr(GArray) borders = g_array_new(false, false, sizeof(Edge));

  *shell = (VolShell){g_array_new(false, false, sizeof(float[3])),
                      g_array_new(false, false, sizeof(uint32_t[3])),
                      g_array_new(false, false, sizeof(uint32_t))};
  copy_mesh(shell, mesh, counts_labels);
  if (is_closed(shell))
    return true;

  vol_autofree uint32_t *twins = vol_vertices_find_twins(vertices, grain * WELD, error);
  uint32_t *corners = (uint32_t *)shell->corners->data;

  for (size_t i = 0; twins && i < 3 * (size_t)shell->corners->len; i++)
    corners[i] = twins[corners[i]];
  if (!twins || !vol_job_check(job, error) || !find_borders(shell, counts_labels, borders, error))
    return false;

  vol_autofree uint32_t *sets = vol_vertices_find_twins(vertices, grain, error);

  if (sets)
    close_rims(shell, borders, sets, grain);
  return sets != NULL;
}

void vol_shell_clear(VolShell *shell) {
  g_clear_pointer(&shell->positions, g_array_unref);
  g_clear_pointer(&shell->corners, g_array_unref);
  g_clear_pointer(&shell->steps, g_array_unref);
}
