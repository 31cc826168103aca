/* The work that writes files. */
#include "core/base.h"
#include "core/file.h"
#include "core/source.h"
#include "io/output.h"
#include "model/data.h"
#include "op/call.h"
#include "recipe/document/scene-file.h"
#include "recipe/document/script.h"
#include "render/renderer.h"
#include "session/private.h"

#include <vol/format.h>

static void finish_writing(VolscopeWork *work, const GError *error) {
  if (error) {
    volscope_session_report(work->session, error);
    return;
  }

  g_autofree char *name = g_filename_display_basename(work->path);

  volscope_session_notify(work->session, VOLSCOPE_CHANGE_HISTORY);
  volscope_session_note(work->session, _("Saved %s"), name);
  g_signal_emit_by_name(work->session, "saved", work->path);
}

static void enqueue_writing(VolscopeSession *self, const char *path, VolscopeWork work) {
  g_autofree char *name = g_filename_display_basename(path);

  work.title = g_strdup_printf(_("Saving %s"), name);
  work.path = g_canonicalize_filename(path, NULL);
  work.finish = work.finish ?: finish_writing;
  work.writes = true;
  volscope_session_enqueue(self, &work);
}

/* A layer may be saved over the file that it comes from, and then starts afresh from it. No other
 * layer may need that file. */
static bool begin_data(VolscopeWork *work, GError **error) {
  VolDocument *document = work->session->document;

  for (guint i = 0; !work->node && i < document->scene->layers->len; i++)
    if (vol_scene_get_layer(document->scene, i)->data == work->data)
      work->node =
        vol_node_ref(vol_document_get_node(document, vol_scene_get_layer(document->scene, i)));

  work->replaces_input = vol_document_ever_reads(document, work->path);
  for (guint i = 0; work->replaces_input && i < document->scene->layers->len; i++) {
    const VolLayer *layer = vol_scene_get_layer(document->scene, i);

    if (!vol_document_layer_reads(document, layer, work->path))
      continue;
    if (layer->data != work->data || work->change) {
      vol_fail(
        error, VOL_ERROR_USAGE,
        _("The layer “%s” is made from this file. Choose another name, or remove that layer"),
        layer->name);
      return vol_file_blame(work->path, error);
    }
    work->change = vol_change_new_step(document, layer, VOL_ARGS("read", work->path), true, error);
    if (!work->change)
      return false;
  }
  return true;
}

static bool write_data(VolscopeWork *work, GError **error) {
  g_autoptr(VolJob) uncancelled = vol_job_new();

  return vol_script_save_result(work->node, work->data, work->path, work->job, error) &&
         (!work->change || vol_change_prepare(work->change, uncancelled, error));
}

static void finish_data(VolscopeWork *work, const GError *error) {
  VolDocument *document = work->session->document;
  const VolRevision *present = vol_document_get_present(document);

  for (guint i = 0; !error && i < present->entries->len; i++) {
    VolNode *node = vol_revision_get_entry(present, i)->node;

    node->is_saved |= node->result == work->data;
  }

  if (!error && work->replaces_input) {
    if (work->change)
      vol_change_commit(work->change, document, work->job);
    vol_document_forget(document);
    vol_job_warn(work->job, _("Earlier steps can no longer be undone, because the file that they "
                              "started from has been replaced"));
    volscope_session_refresh(work->session, NULL);
  }
  finish_writing(work, error);
}

void volscope_session_save_data(VolscopeSession *self, void *data, const char *path) {
  enqueue_writing(
    self, path,
    (VolscopeWork){
      .begin = begin_data, .run = write_data, .finish = finish_data, .data = vol_ref(data)});
}

static bool format_scene(VolscopeWork *work, GError **error) {
  g_autofree char *folder = vol_scene_file_dup_folder(work->path);

  work->version = work->session->document->version;
  work->data = vol_scene_copy(work->session->document->scene);
  work->text = vol_scene_file_format(work->session->document, folder, error);
  return work->text != NULL;
}

/* A scene holds no voxels, so it is no better than the files that it names. */
static void warn_of_changed_files(const VolScene *scene, VolJob *job) {
  g_autoptr(GPtrArray) sources = vol_sources_new();

  for (guint i = 0; i < scene->layers->len; i++)
    vol_sources_merge(sources, ((VolData *)vol_scene_get_layer(scene, i)->data)->sources);

  for (guint i = 0; i < sources->len; i++) {
    const VolSource *then = sources->pdata[i];
    g_autoptr(VolSource) now = vol_source_new(then->path);

    if (g_strcmp0(then->stamp, now->stamp) != 0)
      vol_job_warn(job,
                   _("%s has changed or gone since it was opened, and the scene needs it. To keep "
                     "a layer as it is now, export it"),
                   then->path);
  }
}

static bool write_scene(VolscopeWork *work, GError **error) {
  warn_of_changed_files(work->data, work->job);
  return vol_save_bytes(work->text, strlen(work->text), work->path, work->job, error);
}

static void finish_scene(VolscopeWork *work, const GError *error) {
  VolDocument *document = work->session->document;

  if (!error) {
    g_free(document->path);
    document->path = g_strdup(work->path);
    document->saved_version = work->version;
    g_signal_emit_by_name(work->session, "used", work->path);
  }
  finish_writing(work, error);
}

void volscope_session_save_scene(VolscopeSession *self, const char *path) {
  enqueue_writing(
    self, path, (VolscopeWork){.begin = format_scene, .run = write_scene, .finish = finish_scene});
}

static bool write_recipe(VolscopeWork *work, GError **error) {
  return vol_script_save_recipe(work->node, work->path, work->job, error);
}

void volscope_session_save_recipe(VolscopeSession *self, VolLayer *layer, const char *path) {
  VolNode *node = vol_node_ref(vol_document_get_node(self->document, layer));

  enqueue_writing(self, path, (VolscopeWork){.run = write_recipe, .node = node});
}

static bool begin_figure(VolscopeWork *work, GError **error) {
  if (!vol_document_ever_reads(work->session->document, work->path))
    return true;
  vol_fail(error, VOL_ERROR_USAGE, _("A layer is made from this file. Choose another name"));
  return vol_file_blame(work->path, error);
}

static bool write_figure(VolscopeWork *work, GError **error) {
  VolFigure figure = {work->size[0], work->size[1]};
  g_autoptr(VolImage) image = vol_scene_draw_figure(work->data, &figure, work->job, error);

  return image && vol_save(image, work->path, NULL, work->job, error);
}

void volscope_session_save_figure(VolscopeSession *self, VolScene *scene, int width, int height,
                                  const char *path) {
  enqueue_writing(
    self, path,
    (VolscopeWork){
      .begin = begin_figure, .run = write_figure, .data = vol_ref(scene), .size = {width, height}});
}
