#include "tools/easel.h"

#include "core/base.h"
#include "op/call.h"
#include "widgets/wording.h"

/* The first radius, in voxels. */
enum { USUAL_RADIUS = 3 };

struct _VolscopeEasel {
  GObject parent;
  VolscopeSession *session;
  VolscopeKnobs knobs;
  double spacing;  /* that the radius was chosen for */
  uint64_t target; /* the id of the layer last painted */
  bool awaits_layer;
  GPtrArray *waiting; /* of words: steps for the layer that is being made */
};

G_DEFINE_FINAL_TYPE(VolscopeEasel, volscope_easel, G_TYPE_OBJECT)

VolscopeSession *volscope_easel_get_session(VolscopeEasel *self) {
  return self->session;
}

const VolscopeKnobs *volscope_easel_get_knobs(VolscopeEasel *self) {
  return &self->knobs;
}

VolscopePaint volscope_easel_get_paint(VolscopeEasel *self) {
  g_autoptr(GVariant) is_3d = g_action_get_state(G_ACTION(self->knobs.is_3d));

  return (VolscopePaint){
    llround(gtk_adjustment_get_value(self->knobs.label)),
    vol_round_to_step(gtk_adjustment_get_value(self->knobs.radius), self->spacing / 100),
    g_variant_get_boolean(is_3d),
  };
}

static bool shows_labels(const VolLayer *layer) {
  const VolHeader *header = layer ? vol_layer_get_header(layer) : NULL;

  return header &&
         (header->content != VOL_CONTENT_INTENSITY || layer->colormap == VOL_COLORMAP_LABELS);
}

VolLayer *volscope_easel_get_target(VolscopeEasel *self) {
  VolLayer *layer = volscope_session_get_selected(self->session);

  if (!shows_labels(layer))
    layer = vol_document_find_layer(volscope_session_get_document(self->session), self->target);
  return shows_labels(layer) ? layer : NULL;
}

VolColour volscope_easel_get_colour(VolscopeEasel *self) {
  const VolLayer *target = volscope_easel_get_target(self);
  int64_t label = volscope_easel_get_paint(self).label;

  return target ? vol_layer_get_label_colour(target, label) : vol_colour_for_label(label);
}

void volscope_easel_add_layer(VolscopeEasel *self) {
  VolLayer *grid = volscope_session_get_volume(self->session);
  int64_t label = volscope_easel_get_paint(self).label;
  const char *type = label <= UINT8_MAX ? "uint8" : label <= UINT16_MAX ? "uint16" : "uint32";

  if (!grid || self->awaits_layer)
    return;
  volscope_session_run(self->session, grid, VOL_ARGS("blank", "--type", type), VOLSCOPE_NEW_LAYER);
  self->awaits_layer = true;
}

static void run_on(VolscopeEasel *self, VolLayer *target, char **words) {
  self->target = target->id;
  volscope_session_run(self->session, target, (const char *const *)words, VOLSCOPE_REPLACE_LAYER);
}

void volscope_easel_apply(VolscopeEasel *self, GStrvBuilder *words) {
  VolLayer *target = self->awaits_layer ? NULL : volscope_easel_get_target(self);
  int64_t last = target ? vol_layer_get_header(target)->shape[3] - 1 : 0;
  int64_t frame = MIN(volscope_session_get_scene(self->session)->frame, last);

  if (frame > 0)
    g_strv_builder_add_many(words, "--frame", vol_format_int(frame).text, NULL);

  g_auto(GStrv) step = g_strv_builder_end(words);

  if (target)
    run_on(self, target, step);
  else
    volscope_easel_add_layer(self);
  if (self->awaits_layer)
    g_ptr_array_add(self->waiting, g_steal_pointer(&step));
}

/* A new layer is selected as it arrives. If the work ends without one, it was cancelled. */
static void run_waiting(VolscopeEasel *self, VolscopeChange what) {
  VolLayer *layer = volscope_session_get_selected(self->session);
  VolNode *node =
    layer ? vol_document_get_node(volscope_session_get_document(self->session), layer) : NULL;
  bool has_come = (what & VOLSCOPE_CHANGE_LAYERS) && node && g_str_equal(node->words[0], "blank");

  if (!has_come && volscope_session_is_busy(self->session))
    return;

  self->awaits_layer = false;
  for (guint i = 0; has_come && i < self->waiting->len; i++)
    run_on(self, layer, self->waiting->pdata[i]);
  g_ptr_array_set_size(self->waiting, 0);
}

static void on_session_changed(VolscopeEasel *self, VolscopeChange what) {
  double spacing = vol_scene_find_spacing(volscope_session_get_scene(self->session));
  double step = vol_round_to_step(spacing / 2, spacing / 4);

  if (self->awaits_layer)
    run_waiting(self, what);
  if (fmax(spacing / self->spacing, self->spacing / spacing) > 2) {
    self->spacing = spacing;
    gtk_adjustment_configure(self->knobs.radius, 2 * USUAL_RADIUS * step, 0, 400 * step, step,
                             10 * step, 0);
  }
}

VolscopeEasel *volscope_easel_new(VolscopeSession *session) {
  VolscopeEasel *self = g_object_new(VOLSCOPE_TYPE_EASEL, NULL);

  self->session = g_object_ref(session);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_session_changed), self,
                          G_CONNECT_SWAPPED);
  on_session_changed(self, VOLSCOPE_CHANGE_LAYERS);
  return self;
}

static void finalize(GObject *object) {
  VolscopeEasel *self = VOLSCOPE_EASEL(object);

  g_object_unref(self->knobs.label);
  g_object_unref(self->knobs.radius);
  g_object_unref(self->knobs.is_3d);
  g_ptr_array_unref(self->waiting);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_easel_parent_class)->finalize(object);
}

static void volscope_easel_class_init(VolscopeEaselClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void volscope_easel_init(VolscopeEasel *self) {
  self->knobs.label = g_object_ref_sink(gtk_adjustment_new(1, 0, G_MAXINT, 1, 10, 0));
  self->knobs.radius = g_object_ref_sink(gtk_adjustment_new(0, 0, 0, 0, 0, 0));
  self->knobs.is_3d = g_simple_action_new_stateful("3d", NULL, g_variant_new_boolean(false));
  self->spacing = INFINITY;
  self->waiting = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}
