#include "core/base.h"
#include "render/pane.h"
#include "render/settings.h"
#include "session/preferences.h"
#include "session/private.h"

G_DEFINE_FINAL_TYPE(VolscopeSession, volscope_session, G_TYPE_OBJECT)

static void finalize(GObject *object) {
  VolscopeSession *self = VOLSCOPE_SESSION(object);

  vol_document_free(self->document);
  g_ptr_array_unref(self->preview);
  G_OBJECT_CLASS(volscope_session_parent_class)->finalize(object);
}

static void add_signal(const char *name, guint count, GType first, GType second) {
  g_signal_new(name, VOLSCOPE_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               count, first, second);
}

static void volscope_session_class_init(VolscopeSessionClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;

  add_signal("changed", 1, G_TYPE_UINT, G_TYPE_NONE);
  add_signal("message", 2, G_TYPE_STRING, G_TYPE_BOOLEAN);
  add_signal("result", 2, G_TYPE_POINTER, G_TYPE_STRING);
  add_signal("note", 1, G_TYPE_STRING, G_TYPE_NONE);
  add_signal("import", 1, G_TYPE_STRING, G_TYPE_NONE);
  add_signal("saved", 1, G_TYPE_STRING, G_TYPE_NONE);
  add_signal("used", 1, G_TYPE_STRING, G_TYPE_NONE);
  add_signal("edit", 1, G_TYPE_POINTER, G_TYPE_NONE);
}

static void volscope_session_init(VolscopeSession *self) {
  g_autofree char *convention = volscope_preferences_dup("convention");

  self->document = vol_document_new();
  self->document->scene->view = VOL_VIEW_QUAD;
  vol_scene_set(self->document->scene, "convention", convention ?: "", NULL);
  self->convention = self->document->scene->convention;
  self->preview = g_ptr_array_new_with_free_func((GDestroyNotify)vol_layer_free);
}

VolscopeSession *volscope_session_new(void) {
  return g_object_new(VOLSCOPE_TYPE_SESSION, NULL);
}

VolDocument *volscope_session_get_document(VolscopeSession *self) {
  return self->document;
}

VolScene *volscope_session_get_scene(VolscopeSession *self) {
  return self->document->scene;
}

static void remember_convention(VolscopeSession *self) {
  g_autofree char *name = vol_scene_dup_setting(self->document->scene, "convention");

  self->convention = self->document->scene->convention;
  volscope_preferences_set("convention", name);
}

void volscope_session_notify(VolscopeSession *self, VolscopeChange what) {
  if (self->convention != self->document->scene->convention)
    remember_convention(self);
  if ((what & (VOLSCOPE_CHANGE_STYLE | VOLSCOPE_CHANGE_SCENE)) &&
      vol_document_record_settings(self->document))
    what |= VOLSCOPE_CHANGE_HISTORY;
  g_signal_emit_by_name(self, "changed", what);
}

void volscope_session_refresh(VolscopeSession *self, VolLayer *layer) {
  VolScene *scene = self->document->scene;

  if (!layer)
    layer = volscope_session_get_selected(self);
  if (!layer && scene->layers->len > 0)
    layer = vol_scene_get_layer(scene, scene->layers->len - 1);
  self->selected = layer ? layer->id : 0;
  scene->frame = (int)CLAMP(scene->frame, 0, MAX(vol_scene_count_frames(scene) - 1, 0));

  g_signal_emit_by_name(self, "changed",
                        VOLSCOPE_CHANGE_LAYERS | VOLSCOPE_CHANGE_SELECTION |
                          VOLSCOPE_CHANGE_HISTORY | VOLSCOPE_CHANGE_SCENE);
}

VolLayer *volscope_session_get_selected(VolscopeSession *self) {
  return vol_document_find_layer(self->document, self->selected);
}

VolLayer *volscope_session_get_volume(VolscopeSession *self) {
  VolLayer *layer = volscope_session_get_selected(self);

  return layer && vol_layer_get_header(layer) ? layer : vol_scene_get_base(self->document->scene);
}

void volscope_session_select(VolscopeSession *self, VolLayer *layer) {
  if (layer->id == self->selected)
    return;
  self->selected = layer->id;
  volscope_session_notify(self, VOLSCOPE_CHANGE_SELECTION);
}

void volscope_session_remove(VolscopeSession *self, VolLayer *layer) {
  const VolscopeWork *work = g_queue_peek_head(&self->queue);

  if (work && work->is_in_place && work->layer == layer->id)
    vol_job_cancel(work->job);
  vol_document_remove_layer(self->document, layer);
  volscope_session_refresh(self, NULL);
}

void volscope_session_move(VolscopeSession *self, VolLayer *layer, guint position) {
  vol_document_move_layer(self->document, layer, position);
  volscope_session_refresh(self, layer);
}

const double *volscope_session_get_cursor(VolscopeSession *self) {
  return self->document->scene->cursor;
}

void volscope_session_set_cursor(VolscopeSession *self, const double world[3]) {
  memmove(self->document->scene->cursor, world, 3 * sizeof(double));
  volscope_session_notify(self, VOLSCOPE_CHANGE_CURSOR);
}

const char *volscope_session_refer(VolscopeSession *self, VolLayer *layer) {
  return vol_document_get_node(self->document, layer)->name;
}

void volscope_session_warn(VolscopeSession *self, const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_signal_emit_by_name(self, "message", text, false);
}

void volscope_session_note(VolscopeSession *self, const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_signal_emit_by_name(self, "note", text);
}

void volscope_session_report(VolscopeSession *self, const GError *error) {
  if (!g_error_matches(error, VOL_ERROR, VOL_ERROR_CANCELLED) &&
      !g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_signal_emit_by_name(self, "message", error->message, true);
}

/* The look that `fresh` would have in place of `layer`, or else on top of the scene. */
static VolLayer *foresee_look(VolscopeSession *self, const VolLayer *layer, const VolLayer *fresh) {
  if (layer) {
    VolLayer *look = vol_layer_copy(layer);

    vol_layer_adopt(look, fresh);
    return look;
  }

  g_autoptr(VolScene) scene = vol_scene_copy(self->document->scene);

  vol_scene_add(scene, vol_layer_copy(fresh));
  return g_ptr_array_steal_index(scene->layers, scene->layers->len - 1);
}

void volscope_session_set_preview(VolscopeSession *self, VolLayer *layer, const GPtrArray *pieces,
                                  VolscopePlacement placement) {
  g_autoptr(VolJob) job = vol_job_new();

  if (!pieces && self->preview->len == 0)
    return;

  g_ptr_array_set_size(self->preview, 0);
  self->previewed = 0;
  for (guint i = 0; pieces && i < pieces->len; i++) {
    g_autoptr(VolLayer) fresh = vol_layer_new(pieces->pdata[i], job, NULL);

    if (!fresh)
      continue;
    if (layer && placement == VOLSCOPE_REPLACE_LAYER &&
        vol_data_get_kind(layer->data) == vol_data_get_kind(fresh->data))
      self->previewed = layer->id;

    VolLayer *piece = self->preview->len > 0
                        ? vol_layer_copy(self->preview->pdata[0])
                        : foresee_look(self, self->previewed ? layer : NULL, fresh);

    vol_layer_set_data(piece, fresh->data, NULL);
    piece->id = fresh->id;
    piece->visible = true;
    g_ptr_array_add(self->preview, piece);
  }
  volscope_session_notify(self, VOLSCOPE_CHANGE_PREVIEW);
}

/* A slab that a view sees edge on would show as a stripe. */
static bool is_seen_face_on(const VolScene *scene, const VolLayer *piece, VolView view) {
  const VolHeader *header = vol_layer_get_header(piece);
  VolPane pane = {view == VOL_VIEW_MOSAIC ? scene->mosaic_plane : view, 1, 1};
  double normal[3];

  if (!header)
    return true;
  vol_pane_get_normal(scene, &pane, normal);

  for (int axis = 0; axis < 3; axis++) {
    double along = 0;

    for (int row = 0; row < 3; row++)
      along += header->affine.m[row][axis] * normal[row];
    if (header->shape[axis] == 1 && fabs(along) < 0.5 * vol_affine_spacing(&header->affine, axis))
      return false;
  }
  return true;
}

VolScene *volscope_session_dup_shown(VolscopeSession *self, VolView view) {
  const VolScene *real = self->document->scene;

  if (self->preview->len == 0 ||
      (vol_view_is_3d(view) && vol_layer_get_header(self->preview->pdata[0])))
    return vol_ref(self->document->scene);

  VolScene *scene = vol_scene_copy(real);
  int position = (int)scene->layers->len;
  VolLayer *replaced = NULL;

  for (guint i = 0; i < scene->layers->len; i++)
    if (vol_scene_get_layer(scene, i)->id == self->previewed) {
      replaced = vol_scene_get_layer(scene, i);
      position = (int)i + 1;
    }

  for (guint i = 0; i < self->preview->len; i++)
    if (is_seen_face_on(real, self->preview->pdata[i], view)) {
      g_ptr_array_insert(scene->layers, position, vol_layer_copy(self->preview->pdata[i]));
      if (replaced)
        replaced->visible = false;
    }
  return scene;
}
