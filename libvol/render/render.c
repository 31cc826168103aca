/* The `render` operation. Most of its parameters are the settings of scenes and layers. */
#include "core/base.h"
#include "model/header.h"
#include "op/call.h"
#include "render/module.h"
#include "render/renderer.h"
#include "render/settings.h"
#include "world/snapshot.h"

#include <vol/table.h>

enum { LONGEST_SIDE = 32767, MOST_PARAMS = 80 };

#define MOST_PIXELS 0x1p32

static const VolParam own_params[] = {
  {.name = "size",
   .type = VOL_PARAM_INTS,
   .unit = "pixels",
   .min = 1,
   .max = LONGEST_SIDE,
   .min_length = 2,
   .max_length = 2,
   .help = N_("The picture's size as WxH; by default 1024x768, or 1500x560 for ortho")},
  {.name = "frames",
   .type = VOL_PARAM_INT,
   .fallback = "1",
   .min = 1,
   .max = 3600,
   .help = N_("Make a turntable of a 3D view, with this many frames to the turn")},
  {.name = "gpu-memory",
   .type = VOL_PARAM_TEXT,
   .help = N_("The most GPU memory for voxels, as 512M; by default it follows the device")},
  {.name = "time-frames",
   .type = VOL_PARAM_BOOL,
   .fallback = "false",
   .help = N_("Report the device, the resolution shown, and the median time to draw a frame")},
};

static VolParam params[MOST_PARAMS];

/* Unless it is a switch, a layer's setting becomes text, since it may hold a value for each layer.
 */
__attribute__((constructor)) static void list_params(void) {
  VolParam *param = params;

  for (const VolSetting *setting = vol_scene_settings; setting->param.name; setting++)
    *param++ = setting->param;
  param = mempcpy(param, own_params, sizeof own_params);
  for (const VolSetting *setting = vol_layer_settings; setting->param.name; setting++)
    *param++ =
      (VolParam){.name = setting->param.name,
                 .alias = setting->param.alias,
                 .help = setting->param.help,
                 .type = setting->param.type == VOL_PARAM_BOOL ? VOL_PARAM_BOOL : VOL_PARAM_TEXT};
  g_assert(param < params + MOST_PARAMS);
}

static const VolPort inputs[] = {
  {"input", VOL_KIND_VOLUME | VOL_KIND_MESH | VOL_KIND_POINTS | VOL_KIND_SCENE, VOL_PORT_MANY,
   N_("The layers from the bottom up, or a scene file and then more layers")},
  {0},
};

static const VolPort outputs[] = {
  {"output", VOL_KIND_IMAGE, .help = N_("The picture")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("What --time-frames finds")},
  {0},
};

static bool get_figure(const VolCall *call, VolView view, VolFigure *figure, GError **error) {
  const double *size = vol_call_get_list(call, "size", NULL);
  const char *budget = vol_call_get_text(call, "gpu-memory");

  figure->width = size ? (int)size[0] : view == VOL_VIEW_ORTHO ? 1500 : 1024;
  figure->height = size ? (int)size[1] : view == VOL_VIEW_ORTHO ? 560 : 768;
  figure->frames = (int)vol_call_get_int(call, "frames");
  if (budget && (!vol_parse_bytes(budget, &figure->budget) || figure->budget < 1 << 20))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("--gpu-memory takes a size of at least 1M, such as 512M or 2G, not '%s'"),
                    budget);
  if ((double)figure->width * figure->height * figure->frames > MOST_PIXELS)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("The frames may hold 2^32 pixels in all; lower --size or --frames"));
  return true;
}

static bool apply_scene_settings(const VolCall *call, VolScene *scene, GError **error) {
  for (const VolSetting *setting = vol_scene_settings; setting->param.name; setting++) {
    const char *name = setting->param.name;

    if (vol_call_is_given(call, name) &&
        !vol_scene_set(scene, name, vol_call_get_text(call, name), error))
      return false;
  }
  return true;
}

static bool check(const VolCall *call, GError **error) {
  g_autoptr(VolScene) scene = vol_scene_new();

  return apply_scene_settings(call, scene, error) &&
         get_figure(call, scene->view, &(VolFigure){0}, error);
}

/* The layer that a lone value is for. */
static VolLayer *find_target(const VolScene *scene, const VolSetting *setting) {
  if (setting->is_for_base)
    return vol_scene_get_base(scene);
  for (guint i = scene->layers->len; i > 0; i--)
    if (vol_setting_suits(setting, vol_scene_get_layer(scene, i - 1)))
      return vol_scene_get_layer(scene, i - 1);
  return NULL;
}

static bool apply_layer_setting(VolScene *scene, const VolSetting *setting, const char *text,
                                GError **error) {
  const char *name = setting->param.name;
  g_auto(GStrv) values = g_strsplit(text, ":", -1);
  guint count = g_strv_length(values);

  if (count > scene->layers->len)
    return vol_fail(error, VOL_ERROR_USAGE, _("--%s has %u values, but there are only %u layers"),
                    name, count, scene->layers->len);

  for (guint i = 0; i < count; i++) {
    VolLayer *layer = count == 1 ? find_target(scene, setting) : vol_scene_get_layer(scene, i);

    if (!*values[i])
      continue;
    if (!layer || !vol_setting_suits(setting, layer))
      return vol_fail(error, VOL_ERROR_USAGE, _("--%s is only for volumes"), name);
    if (!vol_layer_set(layer, name, values[i], error))
      return false;
  }
  return true;
}

/* Flags that would otherwise seem to do nothing. */
static void follow_hints(const VolCall *call, VolScene *scene) {
  for (guint i = 0; i < scene->layers->len; i++) {
    VolLayer *layer = vol_scene_get_layer(scene, i);

    if (layer->lookup && vol_call_has(call, "lookup") && !vol_call_has(call, "colormap"))
      layer->colormap = VOL_COLORMAP_LABELS;
  }
}

static VolScene *gather_layers(const VolCall *call, GError **error) {
  void *first = vol_call_get_input(call, NULL);
  bool is_saved = vol_data_get_kind(first) == VOL_KIND_SCENE;
  g_autoptr(VolScene) scene = is_saved ? vol_scene_copy(first) : vol_scene_new();

  for (int i = is_saved; i < vol_call_count_inputs(call, NULL); i++) {
    void *data = vol_call_get_nth_input(call, NULL, i);

    if (vol_data_get_kind(data) == VOL_KIND_SCENE) {
      vol_fail(error, VOL_ERROR_USAGE, _("Only the first input may be a scene"));
      return NULL;
    }

    VolLayer *layer = vol_layer_new(data, vol_call_get_job(call), error);

    if (!layer)
      return NULL;
    vol_scene_add(scene, layer);
  }

  if (!is_saved && (!vol_scene_get_base(scene) || vol_call_get_int(call, "frames") > 1))
    scene->view = VOL_VIEW_VOLUME;
  if (!is_saved && scene->layers->len == 1 && vol_scene_find_world(scene))
    scene->view = VOL_VIEW_WORLD;
  return g_steal_pointer(&scene);
}

/* Any volume can be seen as a world. */
static bool provide_world(VolScene *scene, VolJob *job, GError **error) {
  VolLayer *base = vol_scene_get_base(scene);
  bool is_needed = scene->view == VOL_VIEW_WORLD ||
                   (scene->view == VOL_VIEW_QUAD && scene->mode == VOL_MODE_WORLD);

  if (!is_needed || !base || vol_scene_find_world(scene))
    return true;

  g_autoptr(VolWorld) world = vol_world_new_from_volume(base->data, job, error);
  g_autoptr(VolVolume) snapshot = world ? vol_world_snapshot(world, VOL_WORLD_DENSITY, NULL) : NULL;
  g_autoptr(VolLayer) fresh = snapshot ? vol_layer_new(snapshot, job, error) : NULL;

  if (fresh)
    vol_layer_adopt(base, fresh);
  return fresh != NULL;
}

static VolScene *make_scene(const VolCall *call, GError **error) {
  g_autoptr(VolScene) scene = gather_layers(call, error);

  if (!scene || !apply_scene_settings(call, scene, error))
    return NULL;
  for (const VolSetting *setting = vol_layer_settings; setting->param.name; setting++) {
    const char *text = vol_call_get_text(call, setting->param.name);

    if (text && !apply_layer_setting(scene, setting, text, error))
      return NULL;
  }
  follow_hints(call, scene);
  return provide_world(scene, vol_call_get_job(call), error) ? g_steal_pointer(&scene) : NULL;
}

static bool check_scene(const VolScene *scene, int frames, GError **error) {
  if (scene->frame >= vol_scene_count_frames(scene))
    return vol_fail(error, VOL_ERROR_USAGE, _("There is no frame %d: the last is %d"), scene->frame,
                    (int)vol_scene_count_frames(scene) - 1);
  if (frames > 1 && !vol_view_is_3d(scene->view) && scene->view != VOL_VIEW_QUAD)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("--frames makes a turntable, which needs a 3D view such as --view volume. To "
                      "choose a frame of 4D data, give --frame"));
  return true;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolScene) scene = make_scene(call, error);
  VolFigure figure = {0};

  if (!scene || !get_figure(call, scene->view, &figure, error) ||
      !check_scene(scene, figure.frames, error))
    return false;

  __auto_type draw = VOL_DRAW_FIND(vol_scene_draw_figure, error);

  if (vol_call_get_bool(call, "time-frames")) {
    figure.report = vol_record_new();
    vol_call_set_output(call, "report", figure.report);
  }
  return draw &&
         vol_call_set_output(call, NULL, draw(scene, &figure, vol_call_get_job(call), error));
}

const VolOp vol_op_render = {
  .name = "render",
  .summary = N_("Draw slices or a 3D view of volumes, meshes and points"),
  .description =
    N_("Needs no display. The flags from --name on are settings of layers. Each takes a value for "
       "every layer in turn, with colons between, where an empty one changes nothing: --colormap "
       "gray:hot --threshold :3.1. A lone value or a switch goes to the top layer that has the "
       "setting; "
       "--preset, --transfer and --level go to the first volume."),
  .category = N_("Render"),
  .example = "vol render t1.nii.gz labels.nii.gz --view ortho --size 600x240 --outline",
  .citation = "Levoy (1988). Display of surfaces from volume data. IEEE Computer Graphics and "
              "Applications 8(3), 29-37.",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .check = check,
  .run = run,
};
