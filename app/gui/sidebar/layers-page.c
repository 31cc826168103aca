#include "sidebar/layers-page.h"

#include "core/base.h"
#include "model/type.h"
#include "settings/contrast.h"
#include "settings/setting-list.h"
#include "sidebar/layer-row.h"

struct _VolscopeLayersPage {
  AdwBin parent;
  VolscopeSession *session;
  bool is_refreshing;

  GtkListBox *layers;
  AdwBin *histogram;
  VolscopeSettingList *settings;
};

G_DEFINE_FINAL_TYPE(VolscopeLayersPage, volscope_layers_page, ADW_TYPE_BIN)

static bool has_values(const VolScene *scene, const VolLayer *layer) {
  return layer->colormap != VOL_COLORMAP_LABELS;
}

static bool has_labels(const VolScene *scene, const VolLayer *layer) {
  return layer->colormap == VOL_COLORMAP_LABELS;
}

static bool is_scalar(const VolScene *scene, const VolLayer *layer) {
  return !vol_type_is_colour(vol_layer_get_header(layer)->type);
}

static bool has_negatives(const VolScene *scene, const VolLayer *layer) {
  return has_values(scene, layer) &&
         (layer->range[0] < 0 || layer->negative_colormap != VOL_COLORMAP_NONE);
}

static bool has_negative_map(const VolScene *scene, const VolLayer *layer) {
  return has_values(scene, layer) && layer->negative_colormap != VOL_COLORMAP_NONE;
}

static bool has_one_colour(const VolScene *scene, const VolLayer *layer) {
  return !vol_layer_get_header(layer) || has_labels(scene, layer);
}

static bool has_lines(const VolScene *scene, const VolLayer *layer) {
  return !vol_layer_get_header(layer) || layer->outline || layer->compare == VOL_COMPARE_EDGES;
}

static const VolscopeSettingSpec settings[] = {
  {"window", .applies = has_values},
  {"colormap", .applies = is_scalar},
  {"threshold", .span = VOLSCOPE_SPAN_VALUES, .applies = has_values},
  {"negative-colormap", N_("Negative values"), .applies = has_negatives},
  {"negative-window", .applies = has_negative_map},
  {"negative-threshold", .span = VOLSCOPE_SPAN_NEGATIVES, .applies = has_negative_map},
  {"opacity"},
  {"interp", .applies = has_values},
  {"outline"},
  {"compare", .applies = has_values},
  {"line-width", .applies = has_lines},
  {"lookup", .applies = has_labels},
  {"color", .applies = has_one_colour},
  {"clipped", N_("Clip in 3D")},
  {"name"},
  {0},
};

/* The list has the top layer first. */
static VolLayer *get_layer_at(VolscopeLayersPage *self, int index) {
  const VolScene *scene = volscope_session_get_scene(self->session);

  return vol_scene_get_layer(scene, scene->layers->len - 1 - index);
}

static void on_row_selected(VolscopeLayersPage *self, GtkListBoxRow *row) {
  if (row && !self->is_refreshing)
    volscope_session_select(self->session, get_layer_at(self, gtk_list_box_row_get_index(row)));
}

static void refresh(VolscopeLayersPage *self) {
  int count = (int)volscope_session_get_scene(self->session)->layers->len;
  const VolLayer *selected = volscope_session_get_selected(self->session);
  GtkListBoxRow *row;

  self->is_refreshing = true;
  while ((row = gtk_list_box_get_row_at_index(self->layers, count)))
    gtk_list_box_remove(self->layers, GTK_WIDGET(row));

  for (int i = 0; i < count; i++) {
    if (!gtk_list_box_get_row_at_index(self->layers, i))
      gtk_list_box_append(self->layers, volscope_layer_row_new(self->session));
    row = gtk_list_box_get_row_at_index(self->layers, i);
    volscope_layer_row_show(VOLSCOPE_LAYER_ROW(row), get_layer_at(self, i));
    if (get_layer_at(self, i) == selected)
      gtk_list_box_select_row(self->layers, row);
  }
  self->is_refreshing = false;

  gtk_widget_set_visible(GTK_WIDGET(self->histogram),
                         selected && vol_layer_get_header(selected) && has_values(NULL, selected));
}

static void on_changed(VolscopeLayersPage *self, VolscopeChange what) {
  if (what & (VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_STYLE))
    refresh(self);
}

static gboolean grab_focus(GtkWidget *widget) {
  GtkListBoxRow *row = gtk_list_box_get_selected_row(VOLSCOPE_LAYERS_PAGE(widget)->layers);

  return row && gtk_widget_grab_focus(GTK_WIDGET(row));
}

static void volscope_layers_page_class_init(VolscopeLayersPageClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  widget_class->grab_focus = grab_focus;
  g_type_ensure(VOLSCOPE_TYPE_SETTING_LIST);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/sidebar/layers-page.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeLayersPage, layers);
  gtk_widget_class_bind_template_child(widget_class, VolscopeLayersPage, histogram);
  gtk_widget_class_bind_template_child(widget_class, VolscopeLayersPage, settings);
  gtk_widget_class_bind_template_callback(widget_class, on_row_selected);
}

static void volscope_layers_page_init(VolscopeLayersPage *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *volscope_layers_page_new(VolscopeSession *session) {
  VolscopeLayersPage *self = g_object_new(VOLSCOPE_TYPE_LAYERS_PAGE, NULL);

  self->session = session;
  adw_bin_set_child(self->histogram, volscope_contrast_new(session));
  volscope_setting_list_fill(self->settings, session, settings);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}
