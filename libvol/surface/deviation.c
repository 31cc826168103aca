/* A cloud is sampled at its points, which count alike. A mesh is sampled at its vertices and the
 * middles of its triangles, by a rule that integrates a quadratic over each triangle exactly. */
#include "surface/deviation.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/mesh.h"
#include "surface/edit.h"

typedef struct {
  double weight;
  double sum;
  double squares;
  double max;
} Tally;

typedef struct {
  const VolVertices *vertices;
  const VolTriangles *triangles; /* or NULL */
  const VolBvh *target;
  VolVector shift;  /* from its own origin to the target's */
  float *distances; /* of the vertices */
  Tally *tallies;   /* for each range */
} Survey;

static const VolTriangles *find_triangles(void *data) {
  return vol_data_get_kind(data) == VOL_KIND_MESH ? vol_mesh_get_triangles(data) : NULL;
}

static int64_t count_items(void *data) {
  return find_triangles(data) ? find_triangles(data)->count : vol_data_get_vertices(data)->count;
}

static double measure(const Survey *survey, VolVector place) {
  VolNearest nearest;

  vol_bvh_find_nearest(survey->target, vol_vector_move(place, survey->shift, 1), INFINITY,
                       &nearest);
  return nearest.distance;
}

static void add_sample(Tally *tally, double distance, double weight) {
  tally->weight += weight;
  tally->sum += weight * distance;
  tally->squares += weight * distance * distance;
  tally->max = fmax(tally->max, distance);
}

static void measure_vertices(int64_t first, int64_t end, void *data) {
  const Survey *survey = data;

  for (int64_t i = first; i < end; i++)
    survey->distances[i] =
      (float)measure(survey, vol_vector_from_floats(survey->vertices->positions[i]));
}

static void add_triangle(const Survey *survey, const uint32_t corners[3], Tally *tally) {
  double area = vol_vector_length(vol_find_normal(survey->vertices, corners));
  VolVector middle = {0};

  for (int corner = 0; corner < 3; corner++) {
    middle = vol_vector_move(middle, vol_get_position(survey->vertices, corners[corner]), 1.0 / 3);
    add_sample(tally, survey->distances[corners[corner]], area / 12);
  }
  add_sample(tally, measure(survey, middle), area * 3 / 4);
}

static void tally_range(int64_t first, int64_t end, void *data) {
  const Survey *survey = data;
  Tally tally = {0};

  for (int64_t i = first; i < end; i++)
    if (survey->triangles)
      add_triangle(survey, survey->triangles->corners[i], &tally);
    else
      add_sample(&tally, survey->distances[i], 1);
  survey->tallies[first / VOL_RANGE] = tally;
}

static bool measure_way(void *from, void *to, const VolBvh *target, Tally *total, VolJob *job,
                        GError **error) {
  const VolVertices *vertices = vol_data_get_vertices(from);
  int64_t ranges = vol_ceil_div(count_items(from), VOL_RANGE);
  g_autofree Tally *tallies = g_new(Tally, ranges);
  vol_autofree float *distances = vol_alloc(vertices->count, sizeof *distances, error);
  VolVector shift = vol_vector_subtract(vol_vector(vertices->origin),
                                        vol_vector(vol_data_get_vertices(to)->origin));
  Survey survey = {vertices, find_triangles(from), target, shift, distances, tallies};

  if (!distances || !vol_for_ranges(vertices->count, measure_vertices, &survey, job, error) ||
      !vol_for_ranges(count_items(from), tally_range, &survey, job, error))
    return false;

  for (const Tally *part = tallies; part < tallies + ranges; part++)
    *total = (Tally){total->weight + part->weight, total->sum + part->sum,
                     total->squares + part->squares, fmax(total->max, part->max)};
  return true;
}

bool vol_describe_deviation(VolMesh *mesh, const VolBvh *bvh, void *reference, VolRecord *record,
                            VolJob *job, GError **error) {
  static const char *const names[2][3] = {
    {"mean_to_reference", "rms_to_reference", "max_to_reference"},
    {"mean_from_reference", "rms_from_reference", "max_from_reference"},
  };
  g_autoptr(VolBvh) theirs =
    vol_vertices_check(vol_data_get_vertices(reference), error)
      ? vol_bvh_new(vol_data_get_vertices(reference), find_triangles(reference), job, error)
      : NULL;
  Tally ways[2] = {0};

  if (!theirs || !measure_way(mesh, reference, theirs, &ways[0], job, error) ||
      !measure_way(reference, mesh, bvh, &ways[1], job, error))
    return false;

  for (int way = 0; way < 2; way++) {
    vol_record_set_real(record, names[way][0], ways[way].sum / ways[way].weight);
    vol_record_set_real(record, names[way][1], sqrt(ways[way].squares / ways[way].weight));
    vol_record_set_real(record, names[way][2], ways[way].max);
  }
  vol_record_set_real(record, "hausdorff", fmax(ways[0].max, ways[1].max));
  return true;
}

uint64_t vol_deviation_estimate(VolMesh *mesh, void *reference) {
  int64_t most = MAX(vol_mesh_get_vertices(mesh)->count, vol_data_get_vertices(reference)->count);

  return vol_bvh_estimate(count_items(reference)) + most * sizeof(float);
}
