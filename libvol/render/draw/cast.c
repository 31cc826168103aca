#include "render/draw/cast.h"

#include "core/base.h"
#include "render/draw/signature.h"
#include "render/voxels/store.h"

/* As in march.glsl. */
enum { UNIT_CLEARANCES = 6, UNIT_TRANSFER = 25 };

enum { COLUMNS = 2048, ISO_COLOUR = 0xe3cfb4, OCCLUSION_RAYS = 4, SHADOW_RAYS = 2 };

/* Of the window in a voxel: a gradient that is lit as a full surface. */
#define EDGE 0.02

/* The base's colour and extinction for evenly spaced values. */
typedef struct {
  double start;
  double gain; /* columns to a unit of value */
  float columns[COLUMNS][4];
  int visible[COLUMNS + 1]; /* how many columns before each are not clear */
} Table;

/* An isosurface is a step from clear to solid, at the middle column. */
static VolTransfer make_step(const VolLayer *layer) {
  double width = layer->usual[1] - layer->usual[0];
  VolColour solid = layer->colour.alpha > 0 ? layer->colour : vol_colour_from_hex(ISO_COLOUR);

  return (VolTransfer){4,
                       {{layer->level - width, {0}},
                        {layer->level, {0}},
                        {layer->level, solid},
                        {layer->level + width, solid}}};
}

static void fill_table(Table *table, const VolPass *pass, const VolLayer *layer) {
  VolTransfer transfer =
    pass->pane->view == VOL_VIEW_ISO ? make_step(layer) : vol_layer_get_transfer(layer);
  double first = transfer.points[0].value;
  double width = transfer.points[transfer.count - 1].value - first ?: fabs(first) + 1;
  double scale = layer->opacity * layer->opacity / vol_camera_get_slab(&pass->camera, layer);

  /* The outer columns lie beyond the ends, and serve all values there. */
  table->gain = (COLUMNS - 2) / width;
  table->start = first - 1 / table->gain;
  table->visible[0] = 0;
  for (int i = 0; i < COLUMNS; i++) {
    VolColour colour = vol_transfer_sample(&transfer, table->start + (i + 0.5) / table->gain);

    colour.alpha = (float)(-log1p(-fmin(colour.alpha, 0.999)) * scale);
    memcpy(table->columns[i], &colour, sizeof colour);
    table->visible[i + 1] = table->visible[i] + (colour.alpha > 0);
  }
}

static bool passes_table(float low, float high, const void *data) {
  const Table *table = data;
  double first = (low - table->start) * table->gain - 0.01;
  double last = (high - table->start) * table->gain + 0.01;

  return table->visible[(int)CLAMP(last, 0, COLUMNS - 1) + 1] >
         table->visible[(int)CLAMP(first, 0, COLUMNS - 1)];
}

/* With a column to spare on each side, for rounding. */
static void find_visible_range(const Table *table, double range[2]) {
  int first = 0;
  int end = COLUMNS;

  while (first < COLUMNS && table->visible[first + 1] == 0)
    first++;
  while (end > 0 && table->visible[end - 1] == table->visible[COLUMNS])
    end--;
  range[0] = first > 0 ? table->start + (first - 1) / table->gain : -INFINITY;
  range[1] = end < COLUMNS ? table->start + (end + 1) / table->gain : INFINITY;
}

static bool passes_window(float low, float high, const void *data) {
  const VolLayer *layer = data;

  return layer->window[0] < layer->window[1] ? high > layer->window[0] : low < layer->window[0];
}

static bool passes_threshold(float low, float high, const void *data) {
  return vol_layer_shows(data, low) || vol_layer_shows(data, high);
}

static void set_transfer(const VolPass *pass, const VolItem *item, uint64_t purpose,
                         VolTransferTexture *transfer) {
  if (!transfer->texture)
    transfer->texture = vol_gl_texture_new(GL_RGBA32F, GL_NEAREST, COLUMNS, 1, 0);

  if (transfer->purpose != purpose || item->store->whole->clearances_for != purpose) {
    g_autofree Table *table = g_new(Table, 1);

    fill_table(table, pass, item->layer);
    vol_whole_find_clearances(item->store->whole, purpose, passes_table, table);
    vol_gl_bind(UNIT_TRANSFER, GL_TEXTURE_2D, transfer->texture);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, COLUMNS, 1, GL_RGBA, GL_FLOAT, table->columns);
    *transfer =
      (VolTransferTexture){transfer->texture, purpose, {table->gain, -table->start * table->gain}};
    find_visible_range(table, transfer->range);
  }
  vol_gl_bind(UNIT_TRANSFER, GL_TEXTURE_2D, transfer->texture);
  vol_gl_set_floats("transfer_scale", -1, transfer->scale, 2);
  vol_gl_set_floats("transfer_range", -1, transfer->range, 2);
}

static void set_skipping(const VolPass *pass, const VolItem *item, int index, bool is_base,
                         VolTransferTexture *transfer) {
  const VolLayer *layer = item->layer;
  VolWhole *whole = item->store->whole;
  VolView view = pass->pane->view;
  double context[] = {is_base ? view : 0, vol_scene_get_exaggeration(pass->scene)};
  uint64_t purpose = vol_layer_hash_look(layer, vol_hash(context, sizeof context, 0)) | 1;
  double voxel = item->paged_level < 0
                   ? 1
                   : exp2(item->paged_level) / vol_store_get_reduction(item->store, whole->level);
  double width = item->store->texels.kind == VOL_TEXELS_LABELS
                   ? 5 * UINT8_MAX
                   : fabs(layer->window[1] - layer->window[0]);

  if (is_base && (view == VOL_VIEW_VOLUME || view == VOL_VIEW_ISO))
    set_transfer(pass, item, purpose, transfer);
  else
    vol_whole_find_clearances(whole, purpose, is_base ? passes_window : passes_threshold, layer);

  vol_gl_bind(UNIT_CLEARANCES + index, GL_TEXTURE_3D, whole->clearances);
  VOL_GL_SET_AT("grains", index, voxel, 1.0 / whole->cell,
                3 * pow(layer->opacity, 2) / vol_camera_get_slab(&pass->camera, layer),
                EDGE * width);
}

bool vol_cast_has_lighting(const VolPass *pass) {
  VolView view = pass->pane->view;

  if (view == VOL_VIEW_WORLD)
    return pass->scene->occlusion;
  return (pass->scene->occlusion || pass->scene->shadows) && view != VOL_VIEW_MIP &&
         view != VOL_VIEW_XRAY;
}

static char *define(const VolPass *pass, VolSurfaces surfaces, int count, bool has_base) {
  static const char *const modes[] = {"VOLUME", "MIP", "XRAY", "ISO", "VOLUME"};
  GString *text = g_string_new("const int VOLUME = 0, ISO = 1, MIP = 2, XRAY = 3;\n");

  g_string_append_printf(text, "const int MODE = %s;\n", modes[pass->pane->view - VOL_VIEW_VOLUME]);
  g_string_append_printf(text, "const int GROUP_SIZE = %d;\n", pass->scene->step <= 0.5 ? 2 : 1);
  g_string_append_printf(
    text,
    "const bool HAS_VOLUMES = bool(%d), HAS_BASE = bool(%d), HAS_SOLIDS = bool(%d),\n"
    "  HAS_GLASS = bool(%d), SHADING = bool(%d), LIGHTING = bool(%d), IN_SOFTWARE = bool(%d);\n"
    "#define EACH_OVERLAY(F)",
    count > 0, has_base, surfaces.has_solids, surfaces.has_glass, pass->scene->shading,
    vol_cast_has_lighting(pass), pass->renderer->is_software);
  for (int i = has_base; i < count; i++)
    g_string_append_printf(text, " F(%d)", i);
  return g_string_free(g_string_append_c(text, '\n'), false);
}

bool vol_cast_prepare(const VolPass *pass, VolSurfaces surfaces, VolTransferTexture *transfer,
                      GError **error) {
  const VolScene *scene = pass->scene;
  const VolColour *ground = &scene->background;
  const VolItem *items[VOL_MOST_VOLUMES];
  int count = 0;

  for (guint i = 0; i < pass->items->len && pass->pane->view != VOL_VIEW_PLANES; i++)
    if (vol_pass_get_item(pass, i)->store && count < VOL_MOST_VOLUMES)
      items[count++] = vol_pass_get_item(pass, i);

  bool has_base = count > 0 && items[0]->layer == vol_scene_get_base(scene) &&
                  items[0]->store->texels.kind != VOL_TEXELS_LABELS;
  g_autofree char *definitions = define(pass, surfaces, count, has_base);
  const char *shaders = g_getenv("VOL_PLAIN_RAYS")
                          ? "view.glsl pixel.glsl layers.glsl march.glsl occlude.glsl plain.comp"
                          : "view.glsl pixel.glsl layers.glsl march.glsl occlude.glsl cast.comp";

  if (!vol_pass_use_layers(pass, items, count, definitions, shaders, error))
    return false;

  for (int i = 0; i < count; i++)
    set_skipping(pass, items[i], i, has_base && i == 0, transfer);

  /* Making a texture has borrowed the first unit. */
  if (count > 0)
    vol_gl_bind(0, GL_TEXTURE_3D, items[0]->store->whole->texture);

  VOL_GL_SET("step_voxels", scene->step);
  VOL_GL_SET("level", has_base ? items[0]->layer->level : 0);
  VOL_GL_SET("depth_cue", scene->depth_cue);
  VOL_GL_SET("see_through", scene->see_through);
  VOL_GL_SET("background", ground->red * ground->alpha, ground->green * ground->alpha,
             ground->blue * ground->alpha, ground->alpha);
  VOL_GL_SET("light_rays", scene->occlusion && !pass->is_moving ? OCCLUSION_RAYS : 0,
             scene->shadows && !pass->is_moving ? SHADOW_RAYS : 0);
  return true;
}
