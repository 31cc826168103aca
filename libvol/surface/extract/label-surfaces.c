#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "surface/edit.h"
#include "surface/extract/from-volume.h"
#include "surface/extract/walls.h"
#include "surface/relax.h"

static const VolParam params[] = {
  {.name = "iterations",
   .type = VOL_PARAM_INT,
   .fallback = "8",
   .max = 1000,
   .slider_max = 50,
   .help = N_("Rounds of Taubin smoothing; 0 gives the faces of the voxels")},
  VOL_FRAME_PARAM,
  {0},
};

/* In voxels along each axis. Below a half, so every voxel's centre stays on its own side. */
#define LEEWAY 0.45F

typedef struct {
  VolNet net;
  VolRelaxation relaxation; /* in voxel indices; zero if there is no smoothing */
  uint32_t (*linked)[6];    /* for each node, the one at the far end of each link */
  VolAffine to_mesh;
  VolVertices *vertices;
  VolTriangles *triangles;
} Weaver;

static void clear_weaver(Weaver *weaver) {
  vol_net_clear(&weaver->net);
  vol_relaxation_clear(&weaver->relaxation);
  vol_free(weaver->linked);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Weaver, clear_weaver)

static VolPlace find_corner(const VolNode *node, int64_t z) {
  return (VolPlace){(float)node->x, (float)node->y, (float)z} - 0.5F;
}

/* The nodes of a plane that have a link are in the same order as those of `other` that have the
 * opposite link, so the nth of one is linked to the nth of the other. */
static void follow_links(const VolNetPlane *plane, const VolNetPlane *other, int link,
                         uint32_t *spare, uint32_t (*linked)[6]) {
  int64_t count = 0;

  for (int64_t i = 0; i < other->count; i++) {
    spare[count] = (uint32_t)(other->first_node + i);
    count += other->nodes[i].links >> (link ^ 1) & 1;
  }
  for (int64_t i = 0, taken = 0; i < plane->count; i++) {
    linked[plane->first_node + i][link] = spare[taken];
    taken += plane->nodes[i].links >> link & 1;
  }
}

/* A node on a line where labels meet follows that line alone. */
static void tie_node(Weaver *weaver, const VolNode *node, uint32_t number) {
  unsigned links = node->junctions & (node->junctions - 1) ? node->junctions : node->links;
  uint32_t guides[VOL_STENCIL_SIZE] = {0};
  uint32_t count = 0;

  for (int link = 0; link < 6; link++) {
    guides[count] = weaver->linked[number][link];
    count += links >> link & 1;
  }
  vol_relaxation_tie(&weaver->relaxation, number, guides, count);
}

static bool link_plane(int64_t z, int worker, void *data, GError **error) {
  const Weaver *weaver = data;
  const VolNetPlane *plane = &weaver->net.planes[z];
  const VolNetPlane *others[] = {plane, plane, plane, plane, plane - (z > 0), plane + 1};
  vol_autofree uint32_t *spare =
    vol_alloc(others[4]->count + plane->count + others[5]->count + 1, sizeof *spare, error);

  for (int link = 0; spare && link < 6; link++)
    follow_links(plane, others[link], link, spare, weaver->linked);
  return spare != NULL;
}

static bool tie_plane(int64_t z, int worker, void *data, GError **error) {
  Weaver *weaver = data;
  const VolNetPlane *plane = &weaver->net.planes[z];

  for (int64_t i = 0; i < plane->count; i++) {
    weaver->relaxation.places[plane->first_node + i] = find_corner(&plane->nodes[i], z);
    tie_node(weaver, &plane->nodes[i], (uint32_t)(plane->first_node + i));
  }
  return true;
}

static bool place_plane(int64_t z, int worker, void *data, GError **error) {
  const Weaver *weaver = data;
  const VolNetPlane *plane = &weaver->net.planes[z];
  const VolPlace *places = weaver->relaxation.places;
  VolAffine to_mesh = weaver->to_mesh;

  for (int64_t i = 0; i < plane->count; i++) {
    VolPlace corner = find_corner(&plane->nodes[i], z);
    VolPlace shift = places ? places[plane->first_node + i] - corner : (VolPlace){0};
    double index[3];

    for (int axis = 0; axis < 3; axis++)
      index[axis] = (double)corner[axis] + CLAMP(shift[axis], -LEEWAY, LEEWAY);
    vol_vector_to_floats(vol_affine_map(&to_mesh, vol_vector(index)),
                         weaver->vertices->positions[plane->first_node + i]);
  }
  return true;
}

/* Cuts a square along its shorter diagonal. Unless it is turned, it faces up the axis. */
static void cut_square(const Weaver *weaver, uint32_t node, int axis, bool is_turned,
                       uint32_t corners[2][3]) {
  static const int links_along[3][2] = {{3, 5}, {5, 1}, {1, 3}};
  int first = links_along[axis][is_turned];
  int second = links_along[axis][!is_turned];
  uint32_t(*linked)[6] = weaver->linked;
  uint32_t ring[] = {node, linked[node][first], linked[linked[node][first]][second],
                     linked[node][second]};
  double diagonals[2];

  for (int i = 0; i < 2; i++)
    diagonals[i] = vol_vector_squared_distance(vol_get_position(weaver->vertices, ring[i]),
                                               vol_get_position(weaver->vertices, ring[i + 2]));
  for (int i = 0, start = diagonals[1] < diagonals[0]; i < 6; i++)
    corners[i / 3][i % 3] = ring[(start + i / 3 * 2 + i % 3) & 3];
}

static bool cover_plane(int64_t z, int worker, void *data, GError **error) {
  const Weaver *weaver = data;
  const VolNetPlane *plane = &weaver->net.planes[z];
  uint32_t(*corners)[3] = weaver->triangles->corners + 2 * plane->first_square;
  bool is_mirrored = vol_affine_determinant(&weaver->to_mesh) < 0;

  for (int64_t i = 0; i < plane->count; i++) {
    const VolNode *node = &plane->nodes[i];

    for (unsigned axes = vol_node_find_squares(node); axes != 0; axes &= axes - 1, corners += 2) {
      int axis = __builtin_ctz(axes);

      cut_square(weaver, (uint32_t)(plane->first_node + i), axis,
                 vol_label_is_inner(node->label, node->below[axis]) != is_mirrored, corners);
    }
  }
  return true;
}

static bool smooth(Weaver *weaver, int rounds, VolJob *job, GError **error) {
  if (!vol_relaxation_init(&weaver->relaxation, weaver->vertices->count, error) ||
      !vol_job_parallel(job, weaver->net.plane_count - 1, tie_plane, weaver, error))
    return false;

  vol_job_set_phase(job, 2, 5);
  return vol_relax(&weaver->relaxation, rounds, 0.6, VOL_PASS_BAND, job, error);
}

static bool weave(Weaver *weaver, int rounds, VolJob *job, GError **error) {
  int64_t planes = weaver->net.plane_count - 1;

  weaver->linked = vol_alloc(weaver->vertices->count, sizeof *weaver->linked, error);
  vol_job_set_phase(job, 1, 5);
  if (!weaver->linked || !vol_job_parallel(job, planes, link_plane, weaver, error) ||
      (rounds > 0 && !smooth(weaver, rounds, job, error)))
    return false;

  vol_job_set_phase(job, 3, 5);
  if (!vol_job_parallel(job, planes, place_plane, weaver, error))
    return false;

  vol_job_set_phase(job, 4, 5);
  return vol_job_parallel(job, planes, cover_plane, weaver, error);
}

static bool run(VolCall *call, GError **error) {
  enum { BYTES_PER_NODE = VOL_RELAXATION_PER_VERTEX + sizeof(uint32_t[6 + 1]) };
  VolJob *job = vol_call_get_job(call);
  int rounds = (int)vol_call_get_int(call, "iterations");
  g_autoptr(VolVolume) volume = vol_call_dup_frame(call, error);
  g_auto(Weaver) weaver = {0};

  vol_job_set_phase(job, 0, 5);
  if (!volume || !vol_net_scan(&weaver.net, volume, BYTES_PER_NODE, job, error))
    return false;

  const VolNetPlane *totals = &weaver.net.planes[weaver.net.plane_count - 1];

  if (totals->first_node == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("There are no labels: every voxel is 0 or NaN"));

  g_autoptr(VolMesh) mesh = vol_mesh_new(totals->first_node, 2 * totals->first_square,
                                         rounds > 0 ? VOL_WITH_NORMALS : 0, job, error);

  if (!mesh || !vol_mesh_add_walls(mesh, &weaver.net, job, error))
    return false;

  weaver.vertices = vol_mesh_get_vertices(mesh);
  weaver.triangles = vol_mesh_get_triangles(mesh);
  weaver.to_mesh = vol_vertices_place_on_grid(weaver.vertices, vol_volume_get_header(volume));
  if (!weave(&weaver, rounds, job, error) ||
      !vol_for_shares(totals->first_node, vol_mesh_renew_some_normals, mesh, job, error))
    return false;
  return vol_call_set_output(call, NULL, g_steal_pointer(&mesh));
}

const VolOp vol_op_label_surfaces = {
  .name = "label-surfaces",
  .summary = N_("Extract the surfaces of all the labels of a label map, as one mesh"),
  .description =
    N_("Labels that touch share one wall, with no gap or overlap, and each triangle knows the "
       "labels on both its sides. Smoothing moves no vertex by as much as half a voxel along any "
       "axis. `select-surface` then gives the closed surface of any label."),
  .category = N_("Surface"),
  .example = "vol label-surfaces labels.nii.gz -o labels.ply",
  .citation = "Frisken SF (2022). SurfaceNets for multi-label segmentations with preservation of "
              "sharp boundaries. Journal of Computer Graphics Techniques 11(1).",
  .params = params,
  .outputs = vol_mesh_outputs,
  .run = run,
};
