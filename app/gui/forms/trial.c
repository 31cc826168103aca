#include "forms/trial.h"

#include "core/base.h"
#include "render/pane.h"

#include <vol/format.h>

/* What most operations finish in about a second. */
enum { MOST_VOXELS = 40 << 20 };

typedef struct {
  const VolPort *port;
  void *data; /* or NULL, if `path` is to be read */
  char *path;
} Source;

static void clear_source(void *source) {
  vol_unref(((Source *)source)->data);
  g_free(((Source *)source)->path);
}

VolGaze volscope_find_gaze(const VolScene *scene) {
  VolGaze gaze = {.frame = scene->frame};

  memcpy(gaze.world, scene->cursor, sizeof gaze.world);
  for (VolView view = 0; scene->view != VOL_VIEW_MOSAIC && vol_view_is_slice(view); view++)
    vol_pane_get_normal(scene, &(VolPane){view, 1, 1}, gaze.normals[view]);
  return gaze;
}

VolscopeTrial *volscope_trial_new(VolCall *call, const VolGaze *gaze) {
  VolscopeTrial trial = {
    .call = call,
    .sources = g_array_new(false, false, sizeof(Source)),
    .preview = {*gaze, MOST_VOXELS},
  };

  g_array_set_clear_func(trial.sources, clear_source);
  return g_memdup2(&trial, sizeof trial);
}

void volscope_trial_free(void *task) {
  VolscopeTrial *trial = task;

  vol_call_free(trial->call);
  g_array_unref(trial->sources);
  g_clear_pointer(&trial->preview.pieces, g_ptr_array_unref);
  g_free(trial);
}

void volscope_trial_add_input(VolscopeTrial *trial, VolscopeInput *input) {
  const VolLayer *layer = volscope_input_get_layer(input);
  Source source = {volscope_input_get_port(input), layer ? vol_ref(layer->data) : NULL,
                   g_strdup(volscope_input_get_word(input))};

  if (source.path)
    g_array_append_val(trial->sources, source);
}

bool volscope_trial_run(void *task, VolJob *job, GError **error) {
  VolscopeTrial *trial = task;

  for (guint i = 0; i < trial->sources->len; i++) {
    const Source *source = &g_array_index(trial->sources, Source, i);
    g_autoptr(VolData) data =
      vol_ref(source->data) ?: vol_load(source->path, source->port->kinds, NULL, job, error);

    if (!data || !vol_call_add_input(trial->call, source->port->name, data, error))
      return false;
  }
  return vol_call_preview(trial->call, &trial->preview, job, error);
}
