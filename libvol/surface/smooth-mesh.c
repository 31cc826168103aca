#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "op/call.h"
#include "surface/crossings.h"
#include "surface/edit.h"
#include "surface/relax.h"
#include "surface/topology.h"

enum { TAUBIN, LAPLACIAN };

/* Smoothing would shrink specks to points and thin plates to sheets, whose vertices a file then
 * joins. Each vertex stops short by this share of its way. */
#define HELD_BACK 0x1p-10F

static const VolParam params[] = {
  {.name = "method",
   .type = VOL_PARAM_CHOICE,
   .choices = "taubin|laplacian",
   .fallback = "taubin",
   .help = N_("Taubin's keeps the size; Laplacian smooths more, and shrinks")},
  {.name = "iterations",
   .type = VOL_PARAM_INT,
   .fallback = "10",
   .min = 1,
   .max = 10000,
   .slider_min = 1,
   .slider_max = 100,
   .help = N_("How many rounds; each of Taubin's is a step in and a step out")},
  {.name = "factor",
   .flags = VOL_PARAM_POSITIVE,
   .fallback = "0.5",
   .max = 1,
   .help = N_("How far a step moves a vertex towards the mean of its neighbours")},
  VOL_AVOID_INTERSECTIONS_PARAM,
  {0},
};

typedef struct {
  VolTopology topology;
  VolRelaxation relaxation;
  const VolVertices *old;
  VolVertices *moved;
} Smoother;

static void clear_smoother(Smoother *smoother) {
  vol_topology_clear(&smoother->topology);
  vol_relaxation_clear(&smoother->relaxation);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Smoother, clear_smoother)

/* Above 0.69, a step in and a step out would together amplify the finest ripples. */
static bool check(const VolCall *call, GError **error) {
  return vol_call_get_choice(call, "method") != TAUBIN ||
         vol_call_get_real(call, "factor") <= 0.65 ||
         vol_fail(error, VOL_ERROR_USAGE,
                  _("Taubin's method is unstable with a --factor above 0.65"));
}

static void set_out_range(int64_t first, int64_t end, void *data) {
  Smoother *smoother = data;
  int64_t widest = VOL_STENCIL_SIZE;

  for (uint32_t vertex = first; vertex < end; vertex++)
    widest = MAX(widest, vol_topology_get_fan(&smoother->topology, vertex).count);

  g_autofree uint32_t *guides = g_new0(uint32_t, 2 * widest);

  for (uint32_t vertex = first; vertex < end; vertex++) {
    const float *at = smoother->old->positions[vertex];
    int64_t count = vol_topology_find_guides(&smoother->topology, vertex, guides, &(bool){false});

    smoother->relaxation.places[vertex] = (VolPlace){at[0], at[1], at[2]};
    vol_relaxation_tie(&smoother->relaxation, vertex, guides, (uint32_t)count);
  }
}

static void collect_range(int64_t first, int64_t end, void *data) {
  const Smoother *smoother = data;

  for (int64_t vertex = first; vertex < end; vertex++) {
    VolPlace place = smoother->relaxation.places[vertex];

    for (int axis = 0; axis < 3; axis++)
      smoother->moved->positions[vertex][axis] =
        place[axis] + HELD_BACK * (smoother->old->positions[vertex][axis] - place[axis]);
  }
}

static bool collect(Smoother *smoother, VolVertices *moved, const VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const uint32_t *twins = smoother->topology.twins;

  smoother->moved = moved;
  if (!vol_for_ranges(moved->count, collect_range, smoother, job, error) ||
      (vol_call_get_bool(call, "avoid-intersections") &&
       !vol_undo_crossings(&smoother->topology, smoother->old, moved, job, error)))
    return false;

  for (int64_t vertex = 0; twins && vertex < moved->count; vertex++)
    memmove(moved->positions[vertex], moved->positions[twins[vertex]], sizeof(float[3]));
  return true;
}

static bool set_out(Smoother *smoother, VolMesh *mesh, VolJob *job, GError **error) {
  smoother->old = vol_mesh_get_vertices(mesh);
  return vol_topology_init(&smoother->topology, mesh, VOL_WELD_IF_OPEN, job, error) &&
         vol_relaxation_init(&smoother->relaxation, smoother->old->count, error) &&
         vol_for_ranges(smoother->old->count, set_out_range, smoother, job, error);
}

static uint64_t estimate(const VolCall *call) {
  int64_t triangles = vol_mesh_get_triangles(vol_call_get_input(call, NULL))->count;

  return (vol_call_get_bool(call, "avoid-intersections") ? vol_bvh_estimate(triangles) : 0) +
         vol_call_count_mesh_bytes(call, VOL_TOPOLOGY_PER_VERTEX + VOL_RELAXATION_PER_VERTEX,
                                   VOL_TOPOLOGY_PER_TRIANGLE);
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolMesh *input = vol_call_get_input(call, NULL);
  double pass_band = vol_call_get_choice(call, "method") == TAUBIN ? VOL_PASS_BAND : 0;
  g_auto(Smoother) smoother = {0};

  vol_job_set_phase(job, 0, 3);
  if (!set_out(&smoother, input, job, error))
    return false;

  vol_job_set_phase(job, 1, 3);
  if (!vol_relax(&smoother.relaxation, (int)vol_call_get_int(call, "iterations"),
                 vol_call_get_real(call, "factor"), pass_band, job, error))
    return false;

  g_autoptr(VolMesh) mesh = vol_mesh_copy(input, job, error);

  vol_job_set_phase(job, 2, 3);
  if (!mesh || !collect(&smoother, vol_mesh_get_vertices(mesh), call, error) ||
      !vol_for_shares(smoother.old->count, vol_mesh_renew_some_normals, mesh, job, error))
    return false;
  return vol_call_set_output(call, NULL, g_steal_pointer(&mesh));
}

const VolOp vol_op_smooth_mesh = {
  .name = "smooth-mesh",
  .summary = N_("Smooth a mesh by Taubin's or the Laplacian method"),
  .description = N_("Only positions and normals change: vertices and triangles keep their order. A "
                    "border, or a line where the walls between labels meet, is smoothed along "
                    "itself."),
  .category = N_("Surface"),
  .example = "vol smooth-mesh surface.ply --iterations 20 -o smooth.ply",
  .citation = "Taubin G (1995). A signal processing approach to fair surface design. SIGGRAPH.",
  .params = params,
  .inputs = vol_mesh_inputs,
  .outputs = vol_mesh_outputs,
  .check = check,
  .estimate = estimate,
  .run = run,
};
