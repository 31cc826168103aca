#include "forms/input.h"

#include "core/base.h"
#include "widgets/chooser.h"
#include "widgets/drop-down.h"

/* The list holds "None", the layers that suit, the file if one was chosen, and "File…". */
struct _VolscopeInput {
  VolscopeRow parent;
  VolscopeSession *session;
  const VolPort *port;
  bool is_first;
  VolscopeDropDown *list;
  uint64_t layer; /* its id, or 0 */
  char *path;     /* if no layer is chosen; or NULL */
};

G_DEFINE_FINAL_TYPE(VolscopeInput, volscope_input, VOLSCOPE_TYPE_ROW)

/* Topmost first, as in the list of layers. */
static GPtrArray *list_layers(VolscopeInput *self) {
  const VolScene *scene = volscope_session_get_scene(self->session);
  GPtrArray *layers = g_ptr_array_new();

  for (guint i = scene->layers->len; i-- > 0;)
    if (vol_data_get_kind(vol_scene_get_layer(scene, i)->data) & self->port->kinds)
      g_ptr_array_add(layers, vol_scene_get_layer(scene, i));
  return layers;
}

const VolPort *volscope_input_get_port(VolscopeInput *self) {
  return self->port;
}

VolLayer *volscope_input_get_layer(VolscopeInput *self) {
  g_autoptr(GPtrArray) layers = list_layers(self);

  for (guint i = 0; i < layers->len; i++)
    if (((VolLayer *)layers->pdata[i])->id == self->layer)
      return layers->pdata[i];
  return NULL;
}

const char *volscope_input_get_word(VolscopeInput *self) {
  VolLayer *layer = volscope_input_get_layer(self);

  return layer ? volscope_session_refer(self->session, layer) : self->path;
}

static void relist(VolscopeInput *self) {
  g_autoptr(GPtrArray) layers = list_layers(self);
  g_autofree char *file = self->path ? g_filename_display_basename(self->path) : NULL;
  guint position = file ? layers->len + 1 : 0;

  volscope_drop_down_clear(self->list);
  volscope_drop_down_append(self->list, _("None"));
  for (guint i = 0; i < layers->len; i++) {
    const VolLayer *layer = layers->pdata[i];

    volscope_drop_down_append(self->list, layer->name);
    position = layer->id == self->layer ? i + 1 : position;
  }
  if (file)
    volscope_drop_down_append(self->list, file);
  volscope_drop_down_append(self->list, _("File…"));
  volscope_drop_down_show_position(self->list, (int)position);
}

static void take_file(GtkWidget *widget, const char *path) {
  VolscopeInput *self = VOLSCOPE_INPUT(widget);

  g_free(self->path);
  self->path = g_strdup(path);
  self->layer = 0;
  relist(self);
  volscope_row_send_changed(VOLSCOPE_ROW(self));
}

static void on_chosen(VolscopeInput *self) {
  g_autoptr(GPtrArray) layers = list_layers(self);
  guint position = volscope_drop_down_get_position(self->list);

  if (position > layers->len + (self->path != NULL)) {
    relist(self);
    volscope_choose(GTK_WIDGET(self), VOLSCOPE_CHOOSE_FILE, _("Choose an Input"), self->port->kinds,
                    NULL, take_file);
    return;
  }

  bool is_layer = position > 0 && position <= layers->len;

  self->layer = is_layer ? ((VolLayer *)layers->pdata[position - 1])->id : 0;
  if (position == 0 && self->path) {
    g_clear_pointer(&self->path, g_free);
    relist(self);
  }
  volscope_row_send_changed(VOLSCOPE_ROW(self));
}

static void on_session_changed(VolscopeInput *self, VolscopeChange what) {
  const VolLayer *selected = volscope_session_get_selected(self->session);

  if (!(what & VOLSCOPE_CHANGE_SELECTION))
    return;
  if (self->is_first && selected && (vol_data_get_kind(selected->data) & self->port->kinds))
    self->layer = selected->id;
  relist(self);
  volscope_row_send_changed(VOLSCOPE_ROW(self));
}

VolscopeInput *volscope_input_new(VolscopeSession *session, const VolPort *port, bool is_first) {
  VolscopeInput *self = g_object_new(VOLSCOPE_TYPE_INPUT, NULL);
  bool is_plain = g_str_equal(port->name, "input") && !(port->flags & VOL_PORT_MANY);

  self->session = g_object_ref(session);
  self->port = port;
  self->is_first = is_first;
  self->list = volscope_drop_down_new();
  volscope_row_describe(VOLSCOPE_ROW(self), port->name, is_plain ? NULL : port->help);
  volscope_row_add_beside(VOLSCOPE_ROW(self), GTK_WIDGET(self->list));
  g_signal_connect_swapped(self->list, "changed", G_CALLBACK(on_chosen), self);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_session_changed), self,
                          G_CONNECT_SWAPPED);
  on_session_changed(self, VOLSCOPE_CHANGE_SELECTION);
  return self;
}

static void finalize(GObject *object) {
  VolscopeInput *self = VOLSCOPE_INPUT(object);

  g_object_unref(self->session);
  g_free(self->path);
  G_OBJECT_CLASS(volscope_input_parent_class)->finalize(object);
}

static void volscope_input_class_init(VolscopeInputClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void volscope_input_init(VolscopeInput *self) {
}
