#include "sidebar/layer-row.h"

#include "core/base.h"
#include "model/header.h"
#include "widgets/widget.h"
#include "widgets/wording.h"

struct _VolscopeLayerRow {
  GtkListBoxRow parent;
  VolscopeSession *session;
  uint64_t id;

  GtkButton *eye;
  GtkLabel *name;
  GtkLabel *summary;
};

G_DEFINE_FINAL_TYPE(VolscopeLayerRow, volscope_layer_row, GTK_TYPE_LIST_BOX_ROW)

static char *summarise_volume(const VolHeader *header) {
  g_autofree char *shape = volscope_dup_shape(header, "×");

  return g_strdup_printf("%s · %s", shape, vol_type_get_name(header->type));
}

static char *summarise(const VolLayer *layer) {
  if (vol_layer_get_header(layer))
    return summarise_volume(vol_layer_get_header(layer));

  bool is_mesh = vol_data_get_kind(layer->data) == VOL_KIND_MESH;
  long count =
    is_mesh ? vol_mesh_get_triangles(layer->data)->count : vol_layer_get_vertices(layer)->count;

  return g_strdup_printf(is_mesh ? ngettext("%'ld triangle", "%'ld triangles", count)
                                 : ngettext("%'ld point", "%'ld points", count),
                         count);
}

void volscope_layer_row_show(VolscopeLayerRow *self, const VolLayer *layer) {
  g_autofree char *summary = summarise(layer);
  const char *action = layer->visible ? _("Hide") : _("Show");

  self->id = layer->id;
  gtk_label_set_text(self->name, layer->name);
  gtk_label_set_text(self->summary, summary);
  gtk_widget_set_opacity(GTK_WIDGET(self->name), layer->visible ? 1 : 0.55);
  gtk_button_set_icon_name(self->eye,
                           layer->visible ? "view-reveal-symbolic" : "view-conceal-symbolic");
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->eye), action);
  volscope_set_accessible_label(self->eye, action);
  volscope_set_accessible_label(self, layer->name);
}

static void on_eye_clicked(VolscopeLayerRow *self) {
  VolLayer *layer = vol_document_find_layer(volscope_session_get_document(self->session), self->id);

  layer->visible = !layer->visible;
  volscope_session_notify(self->session, VOLSCOPE_CHANGE_STYLE);
}

static void volscope_layer_row_class_init(VolscopeLayerRowClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/sidebar/layer-row.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeLayerRow, eye);
  gtk_widget_class_bind_template_child(widget_class, VolscopeLayerRow, name);
  gtk_widget_class_bind_template_child(widget_class, VolscopeLayerRow, summary);
  gtk_widget_class_bind_template_callback(widget_class, on_eye_clicked);
}

static void volscope_layer_row_init(VolscopeLayerRow *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *volscope_layer_row_new(VolscopeSession *session) {
  VolscopeLayerRow *self = g_object_new(VOLSCOPE_TYPE_LAYER_ROW, NULL);

  self->session = session;
  return GTK_WIDGET(self);
}
