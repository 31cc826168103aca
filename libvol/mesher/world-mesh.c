#include "mesher/piece.h"
#include "op/call.h"
#include "world/ops/units.h"

static const VolParam params[] = {
  {.name = "look",
   .type = VOL_PARAM_CHOICE,
   .choices = "cubes|smooth",
   .fallback = "cubes",
   .help = N_("The faces of the blocks, merged into rectangles; or the surface in the densities")},
  {.name = "lod",
   .type = VOL_PARAM_INT,
   .fallback = "0",
   .max = VOL_MESHER_COARSEST,
   .help = N_("The finest level of detail: each level doubles the width of a cell")},
  {.name = "eye",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("Where the detail is finest; by default, at the spawn")},
  {.name = "lod-distance",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .help = N_("The level rises at this distance from the eye, and at each doubling of it")},
  VOL_WORLD_BOX_PARAMS,
  {0},
};

static const VolPort inputs[] = {VOL_WORLD_PORT, {0}};
static const VolPort outputs[] = {{"output", VOL_KIND_MESH, .help = N_("The surface")}, {0}};

static bool check(const VolCall *call, GError **error) {
  return !vol_call_has(call, "eye") || vol_call_has(call, "lod-distance") ||
         vol_fail(error, VOL_ERROR_USAGE, _("--eye does nothing without --lod-distance"));
}

static VolMesherView choose_view(const VolWorld *world, const VolCall *call) {
  VolMesherView view = {vol_call_get_world_box(call, world),
                        .level = (int)vol_call_get_int(call, "lod")};

  vol_world_get_spawn(world, view.viewer);
  if (vol_call_has(call, "eye"))
    vol_world_to_blocks(world, vol_call_get_list(call, "eye", NULL), view.viewer);
  if (vol_call_has(call, "lod-distance"))
    view.detail = vol_call_get_real(call, "lod-distance") / vol_world_get_block_size(world);
  return view;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolWorld) world = vol_call_dup_world(call, error);

  if (!world)
    return false;

  VolMesherView view = choose_view(world, call);
  g_autoptr(VolMesh) mesh = vol_world_dup_mesh(world, &view, vol_call_get_choice(call, "look"),
                                               vol_call_get_job(call), error);

  if (mesh && vol_mesh_get_triangles(mesh)->count == 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("Nothing is solid in that part of the world, at that level of detail"));
  return vol_call_set_output(call, NULL, g_steal_pointer(&mesh));
}

const VolOp vol_op_world_mesh = {
  .name = "world-mesh",
  .summary = N_("Mesh a world, with its materials"),
  .description = N_(
    "The mesh faces outward and is closed, also where levels of detail meet: all that is outside "
    "the box counts as air. Where blocks touch only along an edge, four triangles share it."),
  .category = N_("World"),
  .example = "vol world-mesh world.volworld --look smooth --lod-distance 16 -o world.ply",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .check = check,
  .run = run,
};
