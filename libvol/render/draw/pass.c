#include "render/draw/pass.h"

#include "core/base.h"
#include "model/type.h"
#include "render/voxels/store.h"

/* As in layers.glsl. */
enum { UNIT_ATLASES = 12, UNIT_TABLES = 18, UNIT_PALETTE = 24 };

/* The middle of the drawn part in camera space, and half its size. */
static VolVector find_region(const VolPass *pass, const double shift[2], double half[2]) {
  const VolRect *rect = &pass->rect;

  half[0] = rect->width / (2 * pass->camera.density);
  half[1] = rect->height / (2 * pass->camera.density);
  return vol_camera_unproject(&pass->camera, rect->x + rect->width / 2.0 + shift[0],
                              rect->y + rect->height / 2.0 + shift[1]);
}

void vol_pass_set_view(const VolPass *pass, const double shift[2]) {
  const VolCamera *camera = &pass->camera;
  VolHalfSpace cuts[VOL_CUTS];
  bool is_cut =
    pass->terrain ? vol_scene_find_world(pass->scene)->clipped : vol_view_is_3d(pass->pane->view);
  int count = is_cut ? vol_camera_get_cuts(camera, pass->scene, cuts) : 0;
  double half[2];
  VolVector middle = find_region(pass, shift, half);

  VOL_GL_SET("region", middle.x, middle.y, half[0], half[1]);
  VOL_GL_SET("nearness", camera->distance > 0 ? 1 / camera->distance : 0);
  VOL_GL_SET("radius", camera->radius);
  VOL_GL_SET("cut_count", count);
  for (int i = 0; i < count; i++)
    VOL_GL_SET_AT("cuts", i, cuts[i].normal.x, cuts[i].normal.y, cuts[i].normal.z, cuts[i].offset);
}

static void set_geometry(const VolPass *pass, const VolStore *store, int index) {
  const VolHeader *header = vol_volume_get_header(store->whole->level);
  const int64_t *full = vol_layer_get_header(store->layer)->shape;
  VolAffine to_index = vol_affine_inverse(&header->affine);
  VolAffine to_texels = vol_affine_multiply(&to_index, &pass->camera.to_world);
  VolAffine from_full = vol_levels_relate(store->layer->data, store->whole->level);
  double low[3];
  double high[3];
  double size[3];

  for (int axis = 0; axis < 3; axis++) {
    to_texels.m[axis][3] += 0.5;
    low[axis] = from_full.m[axis][3] - from_full.m[axis][axis] / 2 + 0.5;
    high[axis] = low[axis] + from_full.m[axis][axis] * (double)full[axis];
    size[axis] = 1 / (double)header->shape[axis];
  }
  vol_gl_set_affine("to_texels", index, &to_texels);
  vol_gl_set_floats("box_low", index, low, 3);
  vol_gl_set_floats("box_high", index, high, 3);
  vol_gl_set_floats("texel_size", index, size, 3);
  vol_gl_bind(index, GL_TEXTURE_3D, store->whole->texture);
}

static void set_pages(const VolItem *item, int index) {
  const VolStore *store = item->store;
  const VolVolume *level = store->levels->pdata[item->paged_level];
  VolAffine to_level = vol_levels_relate(store->whole->level, level);
  double scale[3];
  double offset[3];
  double last[3];
  double first[3];

  for (int axis = 0; axis < 3; axis++) {
    scale[axis] = to_level.m[axis][axis];
    offset[axis] = to_level.m[axis][3] - scale[axis] / 2;
    last[axis] = (double)vol_volume_get_header(level)->shape[axis] - 1;
    first[axis] = (double)item->first_page[axis];
  }
  vol_gl_set_floats("page_scale", index, scale, 3);
  vol_gl_set_floats("page_offset", index, offset, 3);
  vol_gl_set_floats("page_last", index, last, 3);
  vol_gl_set_floats("page_first", index, first, 3);
  vol_gl_bind(UNIT_ATLASES + index, GL_TEXTURE_3D, store->atlas->texture);
  vol_gl_bind(UNIT_TABLES + index, GL_TEXTURE_3D, store->atlas->table);
}

static double find_row(VolColormap map) {
  return map == VOL_COLORMAP_NONE ? -1 : (map + 0.5) / VOL_COLORMAP_NONE;
}

static void set_look(const VolPass *pass, const VolItem *item, int index) {
  const VolLayer *layer = item->layer;
  const VolTexels *texels = &item->store->texels;
  double window[2];
  double negative[2];
  double threshold;

  /* Integers come back from the GPU a little off, and must still meet a threshold that they equal.
   */
  double slack = vol_type_is_integer(texels->numbers.type) ? fabs(texels->gain) * 5e-7 : 0;

  vol_scene_get_window(pass->scene, layer, pass->pane->view, window);
  vol_layer_get_negative(layer, negative, &threshold);
  VOL_GL_SET_AT("decoding", index, texels->gain, texels->numbers.intercept);
  VOL_GL_SET_AT("positive", index, window[0], 1 / (window[1] - window[0]),
                isnan(layer->threshold) ? -INFINITY : layer->threshold - slack,
                find_row(layer->colormap));
  VOL_GL_SET_AT("negative", index, negative[0], 1 / (negative[1] - negative[0]), threshold + slack,
                find_row(layer->negative_colormap));
  VOL_GL_SET_AT("looks", index, layer->opacity, layer->threshold == 0 ? slack : -1, layer->clipped);
}

bool vol_pass_use_layers(const VolPass *pass, const VolItem *const *items, int count,
                         const char *definitions, const char *files, GError **error) {
  g_autoptr(GString) kinds = g_string_new(count ? "" : "0");
  g_autoptr(GString) paged = g_string_new(count ? "" : "false");

  for (int i = 0; i < count; i++) {
    g_string_append_printf(kinds, "%s%d", i ? "," : "", items[i]->store->texels.kind);
    g_string_append_printf(paged, "%sbool(%d)", i ? "," : "", items[i]->paged_level >= 0);
  }

  g_autofree char *all =
    g_strdup_printf("%s#define LAYERS %d\n#define KINDS %s\n#define PAGED %s\n", definitions,
                    MAX(count, 1), kinds->str, paged->str);

  if (!vol_gl_use(pass->renderer->programs, all, files, error))
    return false;

  for (int i = 0; i < count; i++) {
    set_geometry(pass, items[i]->store, i);
    set_look(pass, items[i], i);
    if (items[i]->paged_level >= 0)
      set_pages(items[i], i);
  }
  vol_gl_bind(UNIT_PALETTE, GL_TEXTURE_2D, pass->renderer->palette);
  return true;
}

/* A slice's square fills the target; in 3D it spans the scene. */
static VolAffine place_square(const VolPass *pass, const VolCamera *slice) {
  double half[2];
  VolVector middle = find_region(pass, (double[2]){0}, half);
  VolAffine to_camera = vol_affine_multiply(&pass->camera.from_world, &slice->to_world);

  if (vol_view_is_3d(pass->pane->view)) {
    VolVector low;
    VolVector high;

    vol_camera_measure(slice, pass->scene, &low, &high);
    half[0] = (high.x - low.x) / 2;
    half[1] = (high.y - low.y) / 2;
    middle = (VolVector){low.x + half[0], low.y + half[1], 0};
  }

  VolAffine square = vol_affine_from_columns((VolVector){.x = half[0]}, (VolVector){.y = half[1]},
                                             (VolVector){0}, middle);

  return vol_affine_multiply(&to_camera, &square);
}

bool vol_pass_draw_slice(const VolPass *pass, const VolItem *item, const VolCamera *slice,
                         const double shift[2], GError **error) {
  const VolLayer *layer = item->layer;
  VolAffine from_square = place_square(pass, slice);
  g_autofree char *definitions = g_strdup_printf(
    "const bool OUTLINE = bool(%d), CLIPPED = bool(%d), NEAREST = bool(%d), "
    "HAS_HOLES = bool(%d);\nconst int COMPARE = %d;\n",
    layer->outline, layer->clipped && vol_view_is_3d(pass->pane->view),
    layer->sampling == VOL_SAMPLING_NEAREST,
    layer->threshold == 0 || item->store->texels.type == GL_FLOAT,
    item->store->texels.kind == VOL_TEXELS_LABELS ? VOL_COMPARE_NONE : layer->compare);

  if (!vol_pass_use_layers(pass, &item, 1, definitions,
                           "view.glsl slice.vert layers.glsl slice.frag", error))
    return false;

  vol_pass_set_view(pass, shift);
  vol_gl_set_affine("from_square", -1, &from_square);
  VOL_GL_SET("line_width", fmax(floor(layer->line_width * pass->pane->scale), 1));
  glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
  return true;
}
