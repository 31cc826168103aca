#include "tools/easel-row.h"

#include "core/base.h"
#include "widgets/drawing.h"
#include "widgets/wording.h"

struct _VolscopeEaselRow {
  GtkBox parent;
  GtkWidget *label_group;
  GtkSpinButton *label;
  GtkDrawingArea *swatch;
  GtkLabel *name;
  GtkWidget *radius_group;
  GtkSpinButton *radius;
  GtkLabel *unit;
  GtkLabel *target;
  VolscopeEasel *easel;
};

G_DEFINE_FINAL_TYPE(VolscopeEaselRow, volscope_easel_row, GTK_TYPE_BOX)

static void draw_swatch(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *easel) {
  volscope_draw_handle(cairo, (double[]){width / 2.0, height / 2.0},
                       volscope_easel_get_colour(easel), 8);
}

static void update(VolscopeEaselRow *self) {
  const VolScene *scene = volscope_session_get_scene(volscope_easel_get_session(self->easel));
  const VolLayer *target = volscope_easel_get_target(self->easel);
  int64_t label = volscope_easel_get_paint(self->easel).label;
  g_autofree char *where =
    target ? g_strdup_printf(_("On %s"), target->name) : g_strdup(_("On a new layer"));

  gtk_label_set_text(self->target, where);
  gtk_label_set_text(self->name, vol_lookup_get_name(target ? target->lookup : NULL, label) ?: "");
  gtk_label_set_text(self->unit, vol_scene_get_unit(scene, 0));
  gtk_spin_button_set_digits(self->radius,
                             CLAMP(-floor(log10(vol_scene_find_spacing(scene) / 4)), 0, 9));
  gtk_widget_queue_draw(GTK_WIDGET(self->swatch));
}

static void on_session_changed(VolscopeEaselRow *self, VolscopeChange what) {
  if (what & (VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_STYLE))
    update(self);
}

static void add_layer(VolscopeEaselRow *self) {
  volscope_easel_add_layer(self->easel);
}

GtkWidget *volscope_easel_row_new(VolscopeEasel *easel, VolscopeTouch touch) {
  VolscopeEaselRow *self = g_object_new(VOLSCOPE_TYPE_EASEL_ROW, NULL);
  const VolscopeKnobs *knobs = volscope_easel_get_knobs(easel);
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();

  self->easel = g_object_ref(easel);
  gtk_widget_set_visible(self->label_group, touch != VOLSCOPE_ERASE);
  gtk_widget_set_visible(self->radius_group, touch != VOLSCOPE_FILL);
  gtk_spin_button_set_adjustment(self->label, knobs->label);
  gtk_spin_button_set_adjustment(self->radius, knobs->radius);
  gtk_drawing_area_set_draw_func(self->swatch, draw_swatch, easel, NULL);
  g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(knobs->is_3d));
  gtk_widget_insert_action_group(GTK_WIDGET(self), "easel", G_ACTION_GROUP(actions));

  g_signal_connect_object(volscope_easel_get_session(easel), "changed",
                          G_CALLBACK(on_session_changed), self, G_CONNECT_SWAPPED);
  update(self);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  g_object_unref(VOLSCOPE_EASEL_ROW(object)->easel);
  G_OBJECT_CLASS(volscope_easel_row_parent_class)->finalize(object);
}

static void volscope_easel_row_class_init(VolscopeEaselRowClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource(widget, "/org/volscope/Volscope/tools/easel-row.ui");
  gtk_widget_class_bind_template_child(widget, VolscopeEaselRow, label_group);
  gtk_widget_class_bind_template_child(widget, VolscopeEaselRow, label);
  gtk_widget_class_bind_template_child(widget, VolscopeEaselRow, swatch);
  gtk_widget_class_bind_template_child(widget, VolscopeEaselRow, name);
  gtk_widget_class_bind_template_child(widget, VolscopeEaselRow, radius_group);
  gtk_widget_class_bind_template_child(widget, VolscopeEaselRow, radius);
  gtk_widget_class_bind_template_child(widget, VolscopeEaselRow, unit);
  gtk_widget_class_bind_template_child(widget, VolscopeEaselRow, target);
  gtk_widget_class_bind_template_callback(widget, update);
  gtk_widget_class_bind_template_callback(widget, add_layer);
}

static void volscope_easel_row_init(VolscopeEaselRow *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}
