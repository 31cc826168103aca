/* Canvases: which textures a pane needs, and the order of drawing. */
#include "core/base.h"
#include "render/blocks/beyond.h"
#include "render/blocks/terrain.h"
#include "render/draw/picture.h"
#include "render/draw/shape.h"
#include "render/voxels/store.h"

/* What a canvas holds for a layer. New voxels replace the old only once they have arrived, so that
 * nothing blinks. */
typedef struct {
  uint64_t id;
  VolStore *shown;
  VolStore *wanted;
  VolShape *shape;
} Holding;

struct VolCanvas {
  VolRenderer *renderer;
  GLuint vertex_array;
  GArray *holdings;    /* one for each layer of the scene */
  VolTerrain *terrain; /* while a world is shown */
  VolBeyond beyond;
  Holding beyond_holding;
  VolPicture *picture;
};

static void clear_holding(void *data) {
  Holding *holding = data;

  g_clear_pointer(&holding->shown, vol_store_unref);
  g_clear_pointer(&holding->wanted, vol_store_unref);
  g_clear_pointer(&holding->shape, vol_shape_unref);
}

static GArray *new_holdings(guint count) {
  GArray *holdings = g_array_new(false, true, sizeof(Holding));

  g_array_set_clear_func(holdings, clear_holding);
  return g_array_set_size(holdings, count);
}

VolCanvas *vol_canvas_new(VolRenderer *renderer) {
  VolCanvas *canvas = g_new0(VolCanvas, 1);

  canvas->renderer = renderer;
  canvas->holdings = new_holdings(0);
  canvas->picture = vol_picture_new(renderer);
  glGenVertexArrays(1, &canvas->vertex_array);
  return canvas;
}

void vol_canvas_free(VolCanvas *canvas) {
  g_array_unref(canvas->holdings);
  g_clear_pointer(&canvas->terrain, vol_terrain_free);
  clear_holding(&canvas->beyond_holding);
  vol_beyond_clear(&canvas->beyond);
  vol_picture_free(canvas->picture);
  glDeleteVertexArrays(1, &canvas->vertex_array);
  g_free(canvas);
}

static Holding take_holding(GArray *holdings, uint64_t id) {
  for (guint i = 0; i < holdings->len; i++) {
    Holding *slot = &g_array_index(holdings, Holding, i);
    Holding found = *slot;

    if (found.id == id) {
      *slot = (Holding){0};
      return found;
    }
  }
  return (Holding){id};
}

/* A frame that is on its way is waited for, or fast playing would never show one. A store that has
 * arrived is no longer `wanted`, and is obtained again if it still suits. */
static void want(Holding *holding, VolRenderer *renderer, const VolLayer *layer, int64_t frame) {
  const VolHeader *header = vol_layer_get_header(layer);
  VolStore *before = holding->wanted;

  if (!header) {
    VolShape *shape = vol_shape_obtain(renderer, layer->data);

    clear_holding(holding);
    holding->shape = shape;
  } else if (!before || !vol_store_serves(before, layer)) {
    g_clear_pointer(&holding->shape, vol_shape_unref);
    holding->wanted = vol_store_obtain(renderer, layer, MIN(frame, header->shape[3] - 1));
    g_clear_pointer(&before, vol_store_unref);
  }
}

static void hold_layers(VolCanvas *canvas, const VolScene *scene) {
  g_autoptr(GArray) before = canvas->holdings;

  canvas->holdings = new_holdings(scene->layers->len);
  for (guint i = 0; i < scene->layers->len; i++) {
    const VolLayer *layer = vol_scene_get_layer(scene, i);
    Holding *holding = &g_array_index(canvas->holdings, Holding, i);

    *holding = take_holding(before, layer->id);
    want(holding, canvas->renderer, layer, scene->frame);
  }
}

static bool update_volume(Holding *holding, const VolPass *pass, VolItem *item, GError **error) {
  VolStore *wanted = holding->wanted;
  int64_t frame = MIN(pass->scene->frame, vol_layer_get_header(item->layer)->shape[3] - 1);
  bool ok = vol_store_update(wanted, pass, item, error);

  if (wanted->whole || wanted->has_failed) {
    g_clear_pointer(&holding->shown, vol_store_unref);
    holding->shown = g_steal_pointer(&holding->wanted);
    pass->status->again = pass->status->again || wanted->frame != frame;
  }
  if (holding->shown && holding->shown->whole)
    item->store = holding->shown;
  return ok;
}

static bool gather_beyond(VolCanvas *canvas, VolPass *pass, GError **error) {
  VolItem item = {vol_view_is_slice(pass->pane->view) ? vol_beyond_update(&canvas->beyond, pass)
                                                      : NULL,
                  .paged_level = -1};

  if (!item.layer) {
    clear_holding(&canvas->beyond_holding);
    vol_beyond_clear(&canvas->beyond);
    return true;
  }
  want(&canvas->beyond_holding, canvas->renderer, item.layer, 0);

  bool ok = update_volume(&canvas->beyond_holding, pass, &item, error);

  if (item.store)
    g_array_append_val(pass->items, item);
  return ok;
}

/* Keeps the first error, and goes on. */
static bool gather_items(VolCanvas *canvas, VolPass *pass, GError **error) {
  bool ok = gather_beyond(canvas, pass, error);

  hold_layers(canvas, pass->scene);
  for (guint i = 0; i < pass->scene->layers->len; i++) {
    Holding *holding = &g_array_index(canvas->holdings, Holding, i);
    VolItem item = {vol_scene_get_layer(pass->scene, i), .shape = holding->shape,
                    .paged_level = -1};

    if (!item.layer->visible || item.layer->opacity == 0)
      continue;
    if (!item.shape && !update_volume(holding, pass, &item, ok ? error : NULL))
      ok = false;
    if (item.store || item.shape)
      g_array_append_val(pass->items, item);
  }
  return ok;
}

static bool gather_terrain(VolCanvas *canvas, VolPass *pass, GError **error) {
  if (!canvas->terrain)
    canvas->terrain = vol_terrain_new();
  pass->terrain = canvas->terrain;
  return vol_terrain_update(pass->terrain, pass, vol_scene_find_world(pass->scene)->data, error);
}

static bool draw_slice(const VolPass *pass, int x, int y, GError **error) {
  bool ok = true;

  glViewport(x, y, pass->rect.width, pass->rect.height);
  glEnable(GL_BLEND);
  for (guint i = 0; ok && i < pass->items->len; i++) {
    const VolItem *item = vol_pass_get_item(pass, i);

    ok = item->store ? vol_pass_draw_slice(pass, item, &pass->camera, (double[2]){0}, error)
                     : vol_shape_draw_section(pass, item->layer, error);
  }
  glDisable(GL_BLEND);
  return ok;
}

static bool draw_part(VolCanvas *canvas, VolPass pass, VolRect region, GLuint framebuffer,
                      GError **error) {
  const VolPane *part = pass.pane;
  int left = MAX(part->x, region.x);
  int top = MAX(part->y, region.y);
  int bottom = MIN(part->y + part->height, region.y + region.height);
  int right = MIN(part->x + part->width, region.x + region.width);
  g_autoptr(GArray) items = g_array_new(false, false, sizeof(VolItem));

  if (right <= left || bottom <= top)
    return true;
  pass.camera = vol_camera_make(pass.scene, part);
  pass.rect = (VolRect){left - part->x, top - part->y, right - left, bottom - top};
  pass.items = items;

  if (vol_view_is_3d(part->view) && part->view != VOL_VIEW_WORLD)
    g_clear_pointer(&canvas->terrain, vol_terrain_free);

  bool ok = (part->view == VOL_VIEW_WORLD ? gather_terrain : gather_items)(canvas, &pass, error);
  int x = left - region.x;
  int y = region.y + region.height - bottom;

  if (!ok && pass.job)
    return false;
  if (vol_view_is_slice(part->view))
    return draw_slice(&pass, x, y, ok ? error : NULL) && ok;
  return vol_picture_draw(canvas->picture, &pass, framebuffer, x, y, ok ? error : NULL) && ok;
}

bool vol_canvas_draw_region(VolCanvas *canvas, const VolScene *scene, const VolPane *pane,
                            VolRect region, VolDrawFlags flags, VolJob *job, VolDrawStatus *status,
                            GError **error) {
  g_autoptr(GArray) parts = vol_pane_split(scene, pane);
  VolPass pass = {canvas->renderer, scene, .job = job, .is_moving = flags & VOL_DRAW_MOVING,
                  .status = status};
  VolColour ground = scene->background;
  GLint framebuffer;
  bool ok = true;

  *status = (VolDrawStatus){.reduction = 1};
  for (guint i = 0; i < scene->layers->len; i++)
    pass.volumes += vol_layer_get_header(vol_scene_get_layer(scene, i)) != NULL;

  glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &framebuffer);
  glBindVertexArray(canvas->vertex_array);
  glDisable(GL_DEPTH_TEST);
  glDisable(GL_SCISSOR_TEST);
  glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
  glClearColor(ground.red * ground.alpha, ground.green * ground.alpha, ground.blue * ground.alpha,
               ground.alpha);
  if (!job || !vol_view_is_3d(pane->view))
    glClear(GL_COLOR_BUFFER_BIT);

  for (guint i = 0; i < parts->len && (ok || !job); i++) {
    pass.pane = &g_array_index(parts, VolPane, i);
    ok = draw_part(canvas, pass, region, framebuffer, ok ? error : NULL) && ok;
  }
  return vol_gl_check(ok ? error : NULL) && ok;
}

bool vol_canvas_draw(VolCanvas *canvas, const VolScene *scene, const VolPane *pane,
                     VolDrawFlags flags, VolDrawStatus *status, GError **error) {
  VolRect all = {0, 0, pane->width, pane->height};
  bool ok = vol_canvas_draw_region(canvas, scene, pane, all, flags, NULL, status, error);

  /* A vertex array would keep the buffers of a closed mesh alive. */
  glDeleteVertexArrays(1, &canvas->vertex_array);
  glGenVertexArrays(1, &canvas->vertex_array);
  vol_gl_hand_over();
  return ok;
}
