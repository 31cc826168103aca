#include "dialogs/glimpse.h"

#include "core/base.h"
#include "io/formats.h"
#include "model/header.h"
#include "recipe/document/document.h"
#include "render/renderer.h"
#include "widgets/wording.h"

VolscopeGlimpse *volscope_glimpse_new(const char *path, char **options, int side) {
  VolscopeGlimpse glimpse = {g_strdup(path), options, side, .summary = g_string_new(NULL)};

  return g_memdup2(&glimpse, sizeof glimpse);
}

void volscope_glimpse_free(void *task) {
  VolscopeGlimpse *glimpse = task;

  g_free(glimpse->path);
  g_strfreev(glimpse->options);
  g_string_free(glimpse->summary, true);
  vol_unref(glimpse->picture);
  g_free(glimpse);
}

static void add_line(const char *line, void *summary) {
  g_autofree char *valid = g_utf8_make_valid(line, -1);

  g_string_append_printf(summary, "\n%s", valid);
}

static char *describe(const VolHeader *header) {
  g_autofree char *shape = volscope_dup_shape(header, " × ");
  GString *text = g_string_new(shape);

  g_string_append_printf(text, _(" voxels of %s"), vol_type_get_name(header->type));
  for (int axis = 0; axis < 3 && header->units[0] != VOL_UNIT_VOXEL; axis++) {
    g_string_append_printf(text, "%s%.4g", axis ? " × " : _(", each "),
                           vol_affine_spacing(&header->affine, axis));
    if (axis == 2 || header->units[axis] != header->units[axis + 1])
      g_string_append_printf(text, " %s", vol_unit_get_name(header->units[axis]));
  }
  return g_string_free(text, false);
}

static VolImage *draw(void *data, int side, VolJob *job, GError **error) {
  VolLayer *layer = vol_layer_new(data, job, error);

  if (!layer)
    return NULL;

  g_autoptr(VolScene) scene = vol_scene_new();

  vol_scene_add(scene, layer);
  scene->view = VOL_VIEW_ORTHO;
  scene->crosshair = scene->color_bar = false;
  return vol_scene_draw_figure(scene, &(VolFigure){side, side}, job, error);
}

static const VolFormat *find_format(const VolscopeGlimpse *glimpse, VolJob *job) {
  const VolFormat *format = vol_format_for_reading(
    glimpse->path, VOL_LAYER_KINDS, (const char *const *)glimpse->options, job, NULL);

  if (format || g_file_test(glimpse->path, G_FILE_TEST_IS_DIR))
    return format;
  return vol_format_for_writing(".raw", VOL_KIND_VOLUME, NULL);
}

bool volscope_glimpse_run(void *task, VolJob *job, GError **error) {
  VolscopeGlimpse *glimpse = task;
  g_autoptr(GError) no_picture = NULL;

  glimpse->format = find_format(glimpse, job);
  vol_job_on_warning(job, add_line, glimpse->summary);

  g_autoptr(VolData) data =
    vol_load(glimpse->path, VOL_LAYER_KINDS, (const char *const *)glimpse->options, job, error);

  if (!data)
    return false;

  g_autofree char *description = vol_data_get_kind(data) == VOL_KIND_VOLUME
                                   ? describe(vol_volume_get_header((VolVolume *)data))
                                   : vol_kinds_describe(vol_data_get_kind(data));

  g_string_prepend(glimpse->summary, description);
  glimpse->picture = draw(data, glimpse->side, job, &no_picture);
  if (no_picture)
    add_line(no_picture->message, glimpse->summary);
  return true;
}
