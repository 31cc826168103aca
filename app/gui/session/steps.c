/* The work that changes the document. */
#include "core/base.h"
#include "core/file.h"
#include "op/call.h"
#include "recipe/document/scene-file.h"
#include "session/private.h"

static bool prepare_change(VolscopeWork *work, GError **error) {
  return vol_change_prepare(work->change, work->job, error);
}

static void send_results(VolscopeWork *work, const VolCall *call) {
  for (int i = 0; call && call->op->outputs[i].name; i++) {
    void *data = call->outputs[i];

    if (data && (i > 0 || !(vol_data_get_kind(data) & VOL_LAYER_KINDS))) {
      g_autofree char *title = i > 0
                                 ? g_strdup_printf("%s: %s", work->text, call->op->outputs[i].name)
                                 : g_strdup(work->text);

      g_signal_emit_by_name(work->session, "result", data, title);
    }
  }
}

static void commit_change(VolscopeWork *work, const GError *error) {
  VolscopeSession *self = work->session;
  uint64_t version = self->document->version;
  guint count = self->document->scene->layers->len;

  if (error) {
    volscope_session_report(self, error);
    return;
  }
  if (work->is_in_place && work->layer && !vol_document_find_layer(self->document, work->layer))
    return;

  VolLayer *layer = vol_change_commit(work->change, self->document, work->job);
  bool is_new = layer && self->document->scene->layers->len > count;

  if (is_new)
    volscope_session_choose_look(self, layer);
  if (self->document->version != version)
    volscope_session_refresh(self, is_new ? layer : NULL);
  send_results(work, vol_change_get_call(work->change));
}

static bool begin_step(VolscopeWork *work, GError **error) {
  VolDocument *document = work->session->document;
  const VolLayer *layer = vol_document_find_layer(document, work->layer);

  if (work->layer && !layer)
    return vol_fail(error, VOL_ERROR_FAILED, _("The layer was removed before %s could start"),
                    work->words[0]);
  work->change = vol_change_new_step(document, layer, (const char *const *)work->words,
                                     work->is_in_place, error);
  return work->change != NULL;
}

void volscope_session_run(VolscopeSession *self, VolLayer *layer, const char *const *words,
                          VolscopePlacement placement) {
  volscope_session_enqueue(
    self,
    &(VolscopeWork){
      g_strdup_printf(_("Running %s"), words[0]),
      begin_step,
      prepare_change,
      commit_change,
      .words = g_strdupv((char **)words),
      /* Translators: an operation, and the name of a layer. */
      .text = layer ? g_strdup_printf(_("%s of %s"), words[0], layer->name) : g_strdup(words[0]),
      .layer = layer ? layer->id : 0,
      .is_in_place = placement == VOLSCOPE_REPLACE_LAYER,
    });
}

static void finish_open(VolscopeWork *work, const GError *error) {
  bool had_options = work->words[2] != NULL;

  if (!had_options && g_error_matches(error, VOL_ERROR, VOL_ERROR_AMBIGUOUS)) {
    g_signal_emit_by_name(work->session, "import", work->path);
    return;
  }

  commit_change(work, error);
  if (!error)
    g_signal_emit_by_name(work->session, "used", work->path);
}

static char *describe_opening(const char *path) {
  g_autofree char *name = g_filename_display_basename(path);

  return g_strdup_printf(_("Opening %s"), name);
}

void volscope_session_open(VolscopeSession *self, const char *path, const char *const *options) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  char *absolute = g_canonicalize_filename(path, NULL);

  g_strv_builder_add_many(words, "read", absolute, NULL);
  for (const char *const *pair = options; pair && *pair; pair += 2) {
    g_autofree char *word = g_strdup_printf("--%s=%s", pair[0], pair[1]);

    g_strv_builder_add(words, word);
  }
  volscope_session_enqueue(self, &(VolscopeWork){describe_opening(path), begin_step, prepare_change,
                                                 finish_open, .path = absolute,
                                                 .words = g_strv_builder_end(words),
                                                 .text = g_filename_display_basename(path)});
}

static bool begin_revision(VolscopeWork *work, GError **error) {
  work->change = vol_change_new_words(work->session->document, work->number,
                                      (const char *const *)work->words, error);
  return work->change != NULL;
}

void volscope_session_revise(VolscopeSession *self, VolNode *node, const char *const *words) {
  volscope_session_enqueue(
    self, &(VolscopeWork){g_strdup(_("Recomputing")), begin_revision, prepare_change, commit_change,
                          .words = g_strdupv((char **)words), .number = node->number});
}

static bool begin_travel(VolscopeWork *work, GError **error) {
  VolDocument *document = work->session->document;
  int position = (int)document->position + work->number;

  work->change =
    vol_change_new_position(document, CLAMP(position, 0, (int)document->revisions->len - 1));
  return true;
}

void volscope_session_travel(VolscopeSession *self, int revisions) {
  volscope_session_enqueue(
    self, &(VolscopeWork){g_strdup(revisions < 0 ? _("Undoing") : _("Redoing")), begin_travel,
                          prepare_change, commit_change, .number = revisions});
}

static bool load_scene(VolscopeWork *work, GError **error) {
  work->document = vol_scene_file_load(work->path, work->job, error);
  return work->document || vol_file_blame(work->path, error);
}

static void replace_document(VolscopeWork *work, const GError *error) {
  VolscopeSession *self = work->session;
  VolDocument *old = self->document;

  if (error) {
    volscope_session_report(self, error);
    return;
  }

  self->document = work->document;
  self->convention = self->document->scene->convention;
  work->document = old;
  self->document->is_recovered = work->is_recovery;
  if (work->is_recovery)
    g_clear_pointer(&self->document->path, g_free);
  volscope_session_refresh(self, NULL);
  volscope_session_notify(self, VOLSCOPE_CHANGE_CURSOR | VOLSCOPE_CHANGE_FRAME);
  g_signal_emit_by_name(self, "used", work->path);
}

void volscope_session_load_scene(VolscopeSession *self, const char *path, bool is_recovery) {
  volscope_session_enqueue(
    self, &(VolscopeWork){is_recovery ? g_strdup(_("Recovering")) : describe_opening(path),
                          .run = load_scene, .finish = replace_document,
                          .path = g_canonicalize_filename(path, NULL), .is_recovery = is_recovery});
}
