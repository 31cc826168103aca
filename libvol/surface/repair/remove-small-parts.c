#include "core/base.h"
#include "core/memory.h"
#include "op/call.h"
#include "surface/edit.h"
#include "surface/topology.h"

#include <stdlib.h>
#include <vol/table.h>

static const VolParam params[] = {
  {.name = "fraction",
   .fallback = "0.01",
   .max = 1,
   .help = N_("Remove parts with less than this share of the largest one's area; the default "
              "holds only if no other limit is given")},
  {.name = "area",
   .flags = VOL_PARAM_POSITIVE,
   .help = N_("Remove parts with less area than this, in square world units")},
  {.name = "count",
   .type = VOL_PARAM_INT,
   .min = 1,
   .max = INFINITY,
   .slider_min = 1,
   .slider_max = 20,
   .help = N_("Keep at most this many parts, the largest")},
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_MESH, .help = N_("The surface")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("The parts that stay, and those that went")},
  {0},
};

typedef struct {
  double area;
  uint32_t root; /* its first vertex */
  bool is_real;  /* whether a triangle belongs to it */
} Part;

static int compare_parts(const void *one, const void *other) {
  const Part *a = one;
  const Part *b = other;

  if (a->area != b->area)
    return a->area > b->area ? -1 : 1;
  return (a->root > b->root) - (a->root < b->root);
}

static void join_vertices(const VolTopology *topology, uint32_t *parents) {
  for (uint32_t vertex = 0; vertex < topology->vertex_count; vertex++)
    parents[vertex] = vertex;
  for (int64_t corner = 0; corner < 3 * topology->triangle_count; corner++)
    vol_join_sets(parents, topology->corners[corner], topology->corners[corner / 3 * 3]);
}

/* `parts` has room for one to a vertex. Lists them from the largest, and returns their count. */
static int64_t rank_parts(const VolTopology *topology, const VolVertices *vertices,
                          uint32_t *parents, Part *parts) {
  int64_t count = 0;

  for (int64_t i = 0; i < topology->triangle_count; i++) {
    uint32_t root = vol_find_root(parents, topology->corners[3 * i]);
    double area = vol_vector_length(vol_find_normal(vertices, topology->corners + 3 * i)) / 2;

    parts[root] = (Part){parts[root].area + area, root, true};
  }
  for (int64_t vertex = 0; vertex < topology->vertex_count; vertex++)
    if (parts[vertex].is_real)
      parts[count++] = parts[vertex];
  qsort(parts, count, sizeof *parts, compare_parts);
  return count;
}

static int64_t count_kept(const VolCall *call, const Part *parts, int64_t count) {
  bool has_limit = vol_call_has(call, "area") || vol_call_has(call, "count");
  double least = vol_call_has(call, "area") ? vol_call_get_real(call, "area") : 0;

  if (!has_limit || vol_call_is_given(call, "fraction"))
    least = fmax(least, vol_call_get_real(call, "fraction") * parts[0].area);
  if (vol_call_has(call, "count"))
    count = MIN(count, vol_call_get_int(call, "count"));
  while (count > 0 && parts[count - 1].area < least)
    count--;
  return count;
}

static VolMesh *keep_parts(VolMesh *input, const VolTopology *topology, uint32_t *parents,
                           const Part *parts, int64_t kept, VolJob *job, GError **error) {
  vol_autofree bool *is_kept = vol_alloc(topology->vertex_count, sizeof *is_kept, error);
  vol_autofree uint32_t *sources =
    is_kept ? vol_alloc(topology->triangle_count, sizeof *sources, error) : NULL;
  int64_t count = 0;

  if (!sources)
    return NULL;

  for (int64_t i = 0; i < kept; i++)
    is_kept[parts[i].root] = true;
  for (int64_t i = 0; i < topology->triangle_count; i++)
    if (is_kept[vol_find_root(parents, topology->corners[3 * i])])
      sources[count++] = (uint32_t)i;
  return vol_mesh_gather(input, sources, NULL, count, job, error);
}

static uint64_t estimate(const VolCall *call) {
  return vol_call_count_mesh_bytes(call, VOL_TOPOLOGY_PER_VERTEX + sizeof(Part),
                                   VOL_TOPOLOGY_PER_TRIANGLE + sizeof(uint32_t));
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolMesh *input = vol_call_get_input(call, NULL);
  const VolVertices *vertices = vol_mesh_get_vertices(input);
  g_auto(VolTopology) topology = {0};
  vol_autofree uint32_t *parents = vol_alloc(vertices->count, sizeof *parents, error);
  vol_autofree Part *parts = parents ? vol_alloc(vertices->count + 1, sizeof *parts, error) : NULL;

  if (!parts || !vol_topology_init(&topology, input, VOL_WELD_ALWAYS, job, error))
    return false;
  join_vertices(&topology, parents);

  int64_t count = rank_parts(&topology, vertices, parents, parts);
  int64_t kept = count_kept(call, parts, count);

  if (kept == 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("No part would be left: the largest has an area of %g"), parts[0].area);

  VolRecord *report = vol_record_new();

  vol_record_set_int(report, "parts_kept", kept);
  vol_record_set_int(report, "parts_removed", count - kept);
  return vol_call_set_output(call, "report", report) &&
         vol_call_set_output(call, NULL,
                             keep_parts(input, &topology, parents, parts, kept, job, error));
}

const VolOp vol_op_remove_small_parts = {
  .name = "remove-small-parts",
  .summary = N_("Remove the small connected parts of a mesh"),
  .description = N_("Parts are what `info` counts as components, and are ranked by area. The wall "
                    "of a cavity is a part of its own, so removing it fills the cavity."),
  .category = N_("Surface"),
  .example = "vol isosurface rock.nii.gz --level 0.5 then remove-small-parts --count 1 -o rock.ply",
  .params = params,
  .inputs = vol_mesh_inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
