#include "render/scene.h"

#include "core/base.h"
#include "model/header.h"
#include "model/volume.h"
#include "render/camera.h"
#include "render/settings.h"
#include "world/snapshot.h"

static void finalize(void *data) {
  VolScene *scene = data;

  g_ptr_array_unref(scene->layers);
}

VolScene *vol_scene_new(void) {
  VolScene *scene = vol_data_new(VOL_KIND_SCENE, sizeof *scene, finalize);

  scene->layers = g_ptr_array_new_with_free_func((GDestroyNotify)vol_layer_free);
  vol_settings_reset(vol_scene_settings, scene);
  vol_scene_centre_cursor(scene);
  return scene;
}

VolScene *vol_scene_copy(const VolScene *scene) {
  VolScene *copy = vol_scene_new();
  size_t start = offsetof(VolScene, view);

  memcpy((char *)copy + start, (const char *)scene + start, sizeof *scene - start);
  for (guint i = 0; i < scene->layers->len; i++)
    g_ptr_array_add(copy->layers, vol_layer_copy(vol_scene_get_layer(scene, i)));
  return copy;
}

/* The first label's red would be lost in a survey's own. */
static void style_over(VolLayer *layer, const VolLayer *base) {
  vol_layer_style_as_overlay(layer);
  if (base->colormap == VOL_COLORMAP_SEISMIC && layer->colormap == VOL_COLORMAP_LABELS &&
      vol_layer_get_header(layer)->content == VOL_CONTENT_MASK)
    layer->colour = vol_colour_from_hex(0x00c030);
}

void vol_scene_add(VolScene *scene, VolLayer *layer) {
  const VolLayer *base = vol_scene_get_base(scene);

  if (vol_layer_get_header(layer) && base)
    style_over(layer, base);
  g_ptr_array_add(scene->layers, layer);
  if (scene->layers->len > 1)
    return;

  vol_scene_centre_cursor(scene);
  if (vol_scene_find_world(scene))
    scene->mode = VOL_MODE_WORLD;
}

VolLayer *vol_scene_get_base(const VolScene *scene) {
  for (guint i = 0; i < scene->layers->len; i++)
    if (vol_layer_get_header(vol_scene_get_layer(scene, i)))
      return vol_scene_get_layer(scene, i);
  return NULL;
}

VolLayer *vol_scene_find_world(const VolScene *scene) {
  for (guint i = scene->layers->len; i > 0; i--) {
    VolLayer *layer = vol_scene_get_layer(scene, i - 1);

    if (layer->visible && vol_layer_get_header(layer) && vol_volume_peek_world(layer->data))
      return layer;
  }
  return NULL;
}

VolView vol_scene_get_3d_view(const VolScene *scene) {
  if (scene->mode == VOL_MODE_WORLD && !vol_scene_find_world(scene))
    return VOL_VIEW_VOLUME;
  return VOL_VIEW_VOLUME + scene->mode;
}

VolSpace vol_scene_get_space(const VolScene *scene) {
  const VolLayer *base = vol_scene_get_base(scene);

  if (base)
    return vol_layer_get_header(base)->space;
  return scene->layers->len ? vol_layer_get_vertices(vol_scene_get_layer(scene, 0))->space
                            : VOL_SPACE_NONE;
}

int64_t vol_scene_count_frames(const VolScene *scene) {
  int64_t most = 1;

  for (guint i = 0; i < scene->layers->len; i++) {
    const VolHeader *header = vol_layer_get_header(vol_scene_get_layer(scene, i));

    most = MAX(most, header ? header->shape[3] : 1);
  }
  return most;
}

void vol_scene_get_window(const VolScene *scene, const VolLayer *layer, VolView view,
                          double window[2]) {
  memcpy(window, layer->window, sizeof layer->window);
  if (view == VOL_VIEW_MIP && layer == vol_scene_get_base(scene) && window[0] == layer->usual[0] &&
      window[1] == layer->usual[1])
    window[1] = fmax(window[1], layer->range[1]);
}

/* Beside overlays, a grey anatomy needs none. */
bool vol_scene_has_bar(const VolScene *scene, const VolLayer *layer, VolView view) {
  const VolHeader *header = vol_layer_get_header(layer);
  bool is_base = layer == vol_scene_get_base(scene);

  if (!scene->decorations || !scene->color_bar || !header || !layer->visible ||
      vol_type_is_colour(header->type) || layer->colormap == VOL_COLORMAP_LABELS)
    return false;
  if (layer->compare != VOL_COMPARE_NONE && !vol_view_is_3d(view))
    return false;
  if (is_base && (view == VOL_VIEW_ISO || view == VOL_VIEW_XRAY))
    return false;
  if (view == VOL_VIEW_WORLD ||
      (scene->mode == VOL_MODE_WORLD && layer == vol_scene_find_world(scene)))
    return false;
  return !is_base || layer->colormap != VOL_COLORMAP_GREY || scene->layers->len == 1;
}

void vol_scene_reset_cameras(VolScene *scene) {
  static const char *const names[] = {"zoom",      "pan",         "oblique",    "azimuth",
                                      "elevation", "camera-zoom", "camera-pan", "eye"};

  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    vol_scene_set(scene, names[i], "", NULL);
}

void vol_scene_centre_cursor(VolScene *scene) {
  const VolLayer *base = vol_scene_get_base(scene);
  const VolHeader *header = base ? vol_layer_get_header(base) : NULL;
  int64_t index[3];

  memset(scene->cursor, 0, sizeof scene->cursor);
  if (scene->layers->len == 0)
    return;

  /* Just past the middle, so that between two voxels the choice does not depend on storage. */
  VolAffine box = vol_layer_get_box(base ?: vol_scene_get_layer(scene, 0));
  double middle = header ? 0.5 + 1e-10 : 0.5;

  vol_affine_apply(&box, (double[]){middle, middle, middle}, scene->cursor);
  if (header && vol_header_locate(header, scene->cursor, index))
    vol_affine_apply(&header->affine,
                     (double[]){(double)index[0], (double)index[1], (double)index[2]},
                     scene->cursor);
}

double vol_scene_find_spacing(const VolScene *scene) {
  double finest = INFINITY;
  double longest = 0;

  for (guint i = 0; i < scene->layers->len; i++) {
    const VolLayer *layer = vol_scene_get_layer(scene, i);
    const VolHeader *header = vol_layer_get_header(layer);

    for (int axis = 0; axis < 3; axis++) {
      longest = fmax(longest, layer->bounds[1][axis] - layer->bounds[0][axis]);
      if (header)
        finest = fmin(finest, vol_affine_spacing(&header->affine, axis));
    }
  }
  return isfinite(finest) ? finest : longest > 0 ? longest / 256 : 1;
}

const char *vol_scene_get_unit(const VolScene *scene, int axis) {
  const VolLayer *base = vol_scene_get_base(scene);

  return base ? vol_unit_get_name(vol_layer_get_header(base)->units[axis]) : "";
}
