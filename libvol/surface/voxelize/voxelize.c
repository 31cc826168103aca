#include "core/base.h"
#include "core/text.h"
#include "core/vector.h"
#include "model/header.h"
#include "model/mesh.h"
#include "model/skin.h"
#include "op/call.h"
#include "surface/edit.h"
#include "surface/voxelize/voxels.h"

enum { DEFAULT_SIZE = 256, LONGEST_SIDE = 16384 };

static const VolParam params[] = {
  {.name = "mode",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_VOXEL_MODE_NAMES,
   .fallback = "solid",
   .help = N_("What is inside, what the surface passes through, the signed distance, or labels")},
  {.name = "size",
   .type = VOL_PARAM_INTS,
   .unit = "voxels",
   .min = 3,
   .max = LONGEST_SIDE,
   .max_length = 3,
   .help = N_("Voxels along the longest side (256 by default), or along each of the three")},
  {.name = "spacing",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .slider_max = 5,
   .help = N_("The voxel size, in place of --size")},
  {.name = "padding",
   .type = VOL_PARAM_INT,
   .unit = "voxels",
   .fallback = "2",
   .min = 1,
   .max = LONGEST_SIDE,
   .slider_min = 1,
   .slider_max = 32,
   .help = N_("The room around the mesh, which counts toward the size")},
  {.name = "colors",
   .type = VOL_PARAM_BOOL,
   .help = N_("Give each voxel of a solid or a surface the colour of the nearest point, as RGBA")},
  {.name = "max-distance",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .slider_max = 20,
   .help = N_("Stop distances at this value, which is quicker")},
  {0},
};

static const VolPort inputs[] = {
  {"input", VOL_KIND_MESH, .help = N_("The mesh")},
  {"like", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL, .help = N_("A volume whose grid to take")},
  {0},
};

static bool check(const VolCall *call, GError **error) {
  VolVoxelMode mode = vol_call_get_choice(call, "mode");
  double size[3] = {DEFAULT_SIZE, DEFAULT_SIZE, DEFAULT_SIZE};

  if (vol_call_has(call, "size") && vol_call_has(call, "spacing"))
    return vol_fail(error, VOL_ERROR_USAGE, _("Give --size or --spacing, not both"));
  if (vol_call_has(call, "size") && !vol_call_get_per_axis(call, "size", size, error))
    return false;
  if (!vol_call_has(call, "spacing") &&
      fmin(size[0], fmin(size[1], size[2])) <= 2 * (double)vol_call_get_int(call, "padding"))
    return vol_fail(error, VOL_ERROR_USAGE, _("The size must be more than twice --padding"));
  if (vol_call_get_bool(call, "colors") && mode != VOL_AS_SOLID && mode != VOL_AS_SURFACE)
    return vol_fail(error, VOL_ERROR_USAGE, _("--colors is for --mode solid or surface"));
  return !vol_call_has(call, "max-distance") || mode == VOL_AS_DISTANCE ||
         vol_fail(error, VOL_ERROR_USAGE, _("--max-distance is for --mode distance"));
}

/* Of the vertices that triangles use. */
static void find_bounds(VolMesh *mesh, double bounds[2][3]) {
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  float box[2][3] = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

  for (int64_t i = 0; i < triangles->count; i++)
    for (int corner = 0; corner < 3; corner++)
      for (int axis = 0; axis < 3; axis++) {
        box[0][axis] = MIN(box[0][axis], vertices->positions[triangles->corners[i][corner]][axis]);
        box[1][axis] = MAX(box[1][axis], vertices->positions[triangles->corners[i][corner]][axis]);
      }
  for (int i = 0; i < 6; i++)
    bounds[i / 3][i % 3] = vertices->origin[i % 3] + box[i / 3][i % 3];
}

static double choose_spacing(const VolCall *call, const double low[3], const double high[3],
                             double size[3]) {
  double padding = (double)vol_call_get_int(call, "padding");
  double spacing = 0;

  if (vol_call_has(call, "spacing"))
    return vol_call_get_real(call, "spacing");
  if (vol_call_has(call, "size"))
    vol_call_get_per_axis(call, "size", size, NULL);
  for (int axis = 0; axis < 3; axis++)
    spacing = fmax(spacing, (high[axis] - low[axis]) / (size[axis] - 2 * padding));
  return spacing;
}

/* Cubes, with the mesh in their middle. */
static bool make_grid(const VolCall *call, VolMesh *mesh, VolHeader *grid, GError **error) {
  double size[3] = {DEFAULT_SIZE, DEFAULT_SIZE, DEFAULT_SIZE};
  double bounds[2][3];
  const double *low = bounds[0];
  const double *high = bounds[1];
  int given = 0;

  find_bounds(mesh, bounds);
  vol_call_get_list(call, "size", &given);

  double spacing = choose_spacing(call, low, high, size);

  if (!(spacing > 0))
    return vol_fail(error, VOL_ERROR_FAILED, _("The mesh has no extent"));
  *grid = vol_header_make(VOL_UINT8, 1, 1, 1);
  grid->space = vol_mesh_get_vertices(mesh)->space;
  for (int axis = 0; axis < 3; axis++) {
    double span = fmax(ceil((high[axis] - low[axis]) / spacing - 1e-6), 1);
    double length = given == 3 ? size[axis] : span + 2 * (double)vol_call_get_int(call, "padding");

    if (!(length <= LONGEST_SIDE))
      return vol_fail(error, VOL_ERROR_USAGE,
                      _("A spacing of %s is too small: a side has at most %d voxels"),
                      vol_format_real(spacing).text, LONGEST_SIDE);
    grid->shape[axis] = (int64_t)length;
    grid->units[axis] = grid->space == VOL_SPACE_SURVEY ? VOL_UNIT_M : VOL_UNIT_MM;
    grid->affine.m[axis][axis] = spacing;
    grid->affine.m[axis][3] = (low[axis] + high[axis] - (length - 1) * spacing) / 2;
  }
  return true;
}

static bool take_grid(const VolCall *call, VolMesh *mesh, VolHeader *grid, GError **error) {
  double bounds[2][3];
  double box[2][3];
  bool misses = false;

  if (vol_call_has(call, "size") || vol_call_has(call, "spacing"))
    return vol_fail(error, VOL_ERROR_USAGE, _("--like sets the grid; drop --size and --spacing"));
  *grid = *vol_call_get_header(call, "like");

  VolAffine to_index = vol_affine_inverse(&grid->affine);

  find_bounds(mesh, bounds);
  vol_bounds_map(&to_index, bounds, box);
  for (int axis = 0; axis < 3; axis++)
    misses |= box[1][axis] < -0.5 || box[0][axis] > (double)grid->shape[axis] - 0.5;
  if (misses)
    vol_job_warn(vol_call_get_job(call), _("The mesh lies outside the grid. If its file is in LPS, "
                                           "give --mesh-input-space lps"));
  return true;
}

static bool check_colours(VolMesh *mesh, GError **error) {
  const VolSkin *skin = vol_mesh_get_skin(mesh);

  if (vol_mesh_is_coloured(mesh))
    return true;
  return vol_fail(error, VOL_ERROR_FAILED,
                  skin->uvs ? _("The mesh has no colours; give it its picture with --texture")
                            : _("The mesh has no colours; `vol color-mesh` gives it some"));
}

static uint64_t estimate(const VolCall *call) {
  return vol_call_count_mesh_bytes(call, 48, 100);
}

static bool run(VolCall *call, GError **error) {
  VolMesh *mesh = vol_call_get_input(call, NULL);
  VolVoxelising settings = {
    vol_call_get_choice(call, "mode"), vol_call_get_bool(call, "colors"),
    vol_call_has(call, "max-distance") ? vol_call_get_real(call, "max-distance") : INFINITY};
  VolHeader grid;

  if (vol_mesh_get_triangles(mesh)->count == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("The mesh has no triangles"));
  if (!vol_vertices_check(vol_mesh_get_vertices(mesh), error) ||
      (settings.has_colour && !check_colours(mesh, error)) ||
      !(vol_call_get_input(call, "like") ? take_grid : make_grid)(call, mesh, &grid, error))
    return false;
  return vol_call_set_output(
    call, NULL, vol_mesh_voxelise(mesh, &grid, settings, vol_call_get_job(call), error));
}

const VolOp vol_op_voxelize = {
  .name = "voxelize",
  .alias = "voxelise",
  .summary = N_("Turn a mesh into a solid, a surface, signed distances or labels"),
  .description =
    N_("A voxel is in a solid if its centre is, and on a surface if a triangle passes through it. "
       "Distances are exact, and positive inside. Parts that overlap are joined, and each hole is "
       "closed with a lid, with a warning."),
  .category = N_("Surface"),
  .example = "vol voxelize surface.ply --size 48 -o solid.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR | VOL_OP_HEADER_ONLY,
  .params = params,
  .inputs = inputs,
  .check = check,
  .estimate = estimate,
  .run = run,
};
