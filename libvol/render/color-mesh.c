/* The `color-mesh` operation. It takes the settings of a layer, so that both look alike. */
#include "core/base.h"
#include "core/memory.h"
#include "model/header.h"
#include "model/mesh.h"
#include "model/skin.h"
#include "model/views.h"
#include "op/call.h"
#include "render/dye.h"
#include "render/settings.h"
#include "surface/atlas/bake.h"
#include "surface/edit.h"

static const char *const layer_settings[] = {
  "colormap",           "window", "threshold", "negative-colormap", "negative-window",
  "negative-threshold", "interp", "lookup",    "opacity",
};

static const VolParam own_params[] = {
  {.name = "color",
   .type = VOL_PARAM_TEXT,
   .alias = "colour",
   .help = N_("The colour where the volume shows nothing; by default the mesh's own, or grey")},
  {.name = "depth",
   .fallback = "0",
   .unit = VOL_WORLD_UNITS,
   .slider_min = -5,
   .slider_max = 5,
   .help = N_("Take the values from this far under the surface")},
  {.name = "frame",
   .type = VOL_PARAM_INT,
   .fallback = "0",
   .max = INFINITY,
   .help = N_("The frame of a 4D volume, counted from 0")},
  {.name = "bake",
   .type = VOL_PARAM_INT,
   .unit = "pixels",
   .min = 16,
   .max = VOL_LONGEST_TEXTURE,
   .help = N_("Make a UV atlas and a square texture of this size, in place of vertex colours")},
  {0},
};

static VolParam params[G_N_ELEMENTS(layer_settings) + G_N_ELEMENTS(own_params)];

__attribute__((constructor)) static void list_params(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(layer_settings); i++)
    params[i] = vol_setting_find(vol_layer_settings, layer_settings[i])->param;
  for (VolParam *param = params; param->name; param++)
    if (g_str_equal(param->name, "negative-colormap"))
      param->fallback = NULL; /* it follows the values */
  memcpy(params + G_N_ELEMENTS(layer_settings), own_params, sizeof own_params);
}

static const VolPort inputs[] = {
  {"input", VOL_KIND_MESH, .help = N_("The mesh")},
  {"volume", .flags = VOL_PORT_NAMED, .help = N_("The volume, in the same world")},
  {0},
};
static const VolPort outputs[] = {{"output", VOL_KIND_MESH, .help = N_("The coloured mesh")}, {0}};

typedef struct {
  VolMesh *mesh;
  VolDye dye;
  uint8_t base[4];
  bool keeps_own; /* the mesh's colours, in place of the base */
  double depth;
  float (*normals)[3]; /* if there is a depth */
  uint8_t (*colours)[4];
} Painter;

static void clear_painter(Painter *painter) {
  vol_dye_clear(&painter->dye);
  vol_free(painter->normals);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Painter, clear_painter)

static VolVector find_spot(const Painter *painter, uint32_t vertex) {
  const VolVertices *vertices = vol_mesh_get_vertices(painter->mesh);
  VolVector spot =
    vol_vector_move(vol_vector(vertices->origin), vol_get_position(vertices, vertex), 1);

  if (!painter->normals)
    return spot;
  return vol_vector_move(spot, vol_vector_from_floats(painter->normals[vertex]), -painter->depth);
}

static void shade(const void *state, int64_t triangle, const double weights[3], uint8_t colour[4]) {
  const Painter *painter = state;
  const uint32_t *corners = vol_mesh_get_triangles(painter->mesh)->corners[triangle];
  VolVector spot = {0};

  for (int corner = 0; corner < 3; corner++)
    spot = vol_vector_move(spot, find_spot(painter, corners[corner]), weights[corner]);
  if (painter->keeps_own)
    vol_mesh_find_colour(painter->mesh, triangle, weights, colour);
  else
    memcpy(colour, painter->base, sizeof painter->base);
  vol_dye_apply(&painter->dye, spot, colour);
}

static void dye_vertices(int64_t first, int64_t end, void *data) {
  const Painter *painter = data;

  for (int64_t i = first; i < end; i++)
    vol_dye_apply(&painter->dye, find_spot(painter, i), painter->colours[i]);
}

static bool paint_vertices(Painter *painter, VolVertices *vertices, VolJob *job, GError **error) {
  const VolTriangles *triangles = vol_mesh_get_triangles(painter->mesh);

  painter->colours = vertices->colours;
  for (int64_t i = 0; i < vertices->count; i++)
    memcpy(vertices->colours[i], painter->base, sizeof painter->base);
  for (int64_t i = 0; painter->keeps_own && i < 3 * triangles->count; i++)
    vol_mesh_find_colour(painter->mesh, i / 3, (double[]){i % 3 == 0, i % 3 == 1, i % 3 == 2},
                         vertices->colours[triangles->corners[i / 3][i % 3]]);
  return vol_for_ranges(vertices->count, dye_vertices, painter, job, error);
}

/* The mesh's own may be missing, or made for the sake of shading. */
static bool find_normals(Painter *painter, VolJob *job, GError **error) {
  g_autoptr(VolMesh) copy = vol_mesh_copy_shape(painter->mesh, VOL_WITH_NORMALS, job, error);

  if (!copy)
    return false;
  vol_mesh_renew_normals(copy);
  painter->normals = g_steal_pointer(&vol_mesh_get_vertices(copy)->normals);
  return true;
}

static bool prepare_painter(Painter *painter, const VolCall *call, const VolLayer *layer,
                            GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolLayer) shape = vol_layer_new(painter->mesh, job, error);
  VolColour base;

  if (!shape || !vol_colour_parse(vol_call_get_text(call, "color") ?: "#a8a8a8", &base, error))
    return false;
  for (int channel = 0; channel < 4; channel++)
    painter->base[channel] = vol_colour_pack(base) >> (24 - 8 * channel);
  painter->keeps_own = !vol_call_has(call, "color") && vol_mesh_is_coloured(painter->mesh);
  painter->depth = vol_call_get_real(call, "depth");

  for (int axis = 0; axis < 3; axis++) {
    shape->bounds[0][axis] -= fabs(painter->depth);
    shape->bounds[1][axis] += fabs(painter->depth);
  }
  return (painter->depth == 0 || find_normals(painter, job, error)) &&
         vol_dye_make(&painter->dye, layer, shape->bounds, job, error);
}

/* A map with both signs or with a threshold is shown as an overlay is; others in grey. */
static VolLayer *make_layer(const VolCall *call, GError **error) {
  g_autoptr(VolVolume) frame =
    vol_view_frame(vol_call_get_input(call, "volume"), vol_call_get_int(call, "frame"));
  bool is_4d = vol_call_get_header(call, "volume")->shape[3] > 1;
  g_autoptr(VolLayer) layer = vol_layer_new(is_4d ? frame : vol_call_get_input(call, "volume"),
                                            vol_call_get_job(call), error);

  if (!layer)
    return NULL;
  if (!vol_call_has(call, "colormap") &&
      (vol_call_has(call, "threshold") || (layer->preset == VOL_PRESET_MR && layer->usual[0] < 0)))
    vol_layer_style_as_overlay(layer);
  if (vol_call_has(call, "lookup"))
    layer->colormap = VOL_COLORMAP_LABELS;

  for (size_t i = 0; i < G_N_ELEMENTS(layer_settings); i++)
    if (vol_call_has(call, layer_settings[i]) &&
        !vol_layer_set(layer, layer_settings[i], vol_call_get_text(call, layer_settings[i]), error))
      return NULL;
  return g_steal_pointer(&layer);
}

static uint64_t estimate(const VolCall *call) {
  VolMesh *mesh = vol_call_get_input(call, NULL);
  uint64_t size = vol_call_has(call, "bake") ? vol_call_get_int(call, "bake") : 0;

  return size ? 8 * size * size + 24 * vol_mesh_get_vertices(mesh)->count +
                  32 * vol_mesh_get_triangles(mesh)->count
              : 0;
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  int64_t frames = vol_call_get_header(call, "volume")->shape[3];
  bool bakes = vol_call_has(call, "bake");

  if (vol_call_get_int(call, "frame") >= frames)
    return vol_fail(error, VOL_ERROR_FAILED, _("There is no such frame: the last is %d"),
                    (int)frames - 1);

  g_autoptr(VolLayer) layer = make_layer(call, error);
  g_auto(Painter) painter = {vol_call_get_input(call, NULL)};
  g_autoptr(VolMesh) mesh = layer && prepare_painter(&painter, call, layer, error)
                              ? vol_mesh_copy_shape(painter.mesh, VOL_WITH_COLOURS, job, error)
                              : NULL;

  if (mesh && bakes)
    g_clear_pointer(&vol_mesh_get_vertices(mesh)->colours, vol_free);
  return mesh &&
         (bakes
            ? vol_mesh_bake(mesh, (int)vol_call_get_int(call, "bake"), shade, &painter, job, error)
            : paint_vertices(&painter, vol_mesh_get_vertices(mesh), job, error)) &&
         vol_call_set_output(call, NULL, g_steal_pointer(&mesh));
}

const VolOp vol_op_color_mesh = {
  .name = "color-mesh",
  .alias = "colour-mesh",
  .summary = N_("Colour a mesh from a volume, at its vertices or in a texture"),
  .description =
    N_("The colours are those that the volume would have as a layer of render. Unless --colormap "
       "is given, a map with both signs or with a threshold is hot and cool, and labels take their "
       "own colours. The result keeps no labels or materials of the input."),
  .category = N_("Surface"),
  .example = "vol color-mesh surface.ply --volume t1.nii.gz --colormap viridis --bake 256 "
             "-o coloured.ply",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .estimate = estimate,
  .run = run,
};
