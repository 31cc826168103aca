#include "results/plot-area.h"

#include "core/base.h"
#include "widgets/drawing.h"
#include "widgets/widget.h"
#include "widgets/wording.h"

struct _VolscopePlotArea {
  GtkDrawingArea parent;
  const char *action;
  VolPlot *plot;
  char *message; /* if there is no plot */
  int64_t mark;
};

G_DEFINE_FINAL_TYPE(VolscopePlotArea, volscope_plot_area, GTK_TYPE_DRAWING_AREA)

void volscope_plot_area_set_action(VolscopePlotArea *self, const char *action) {
  self->action = action;
}

void volscope_plot_area_say(VolscopePlotArea *self, const char *message) {
  g_clear_pointer(&self->plot, vol_plot_free);
  g_free(self->message);
  self->message = g_strdup(message);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

void volscope_plot_area_show(VolscopePlotArea *self, VolTable *table,
                             const VolPlotOptions *options) {
  g_autoptr(GError) error = NULL;
  VolPlot *plot = vol_plot_new(table, options, &error);
  g_autofree char *explanation = plot ? NULL : volscope_dup_explanation(error);

  volscope_plot_area_say(self, explanation);
  self->plot = plot;
}

void volscope_plot_area_mark(VolscopePlotArea *self, int64_t row) {
  self->mark = row;
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
  VolscopePlotArea *self = VOLSCOPE_PLOT_AREA(area);
  bool is_dark = adw_style_manager_get_dark(adw_style_manager_get_default());
  double pixel[2];

  if (!self->plot) {
    volscope_draw_text(GTK_WIDGET(self), cairo, self->message ?: "", width / 2.0, height / 2.0,
                       0.5);
    return;
  }

  volscope_log_drawing(area, "%s", self->action);
  vol_plot_draw(self->plot, cairo, width, height, &(VolPlotLook){11, is_dark, true});
  if (self->mark >= 0 && vol_plot_locate_row(self->plot, self->mark, pixel))
    volscope_draw_handle(cairo, pixel, vol_colour_from_hex(0xff7800), 4);
}

static void choose_row(VolscopePlotArea *self, double right, double down, GtkGestureDrag *drag) {
  double pixel[2];

  gtk_gesture_get_point(GTK_GESTURE(drag), NULL, &pixel[0], &pixel[1]);

  int64_t row = self->plot ? vol_plot_find_row(self->plot, pixel) : -1;

  if (row >= 0)
    gtk_widget_activate_action(GTK_WIDGET(self), self->action, "x", row);
}

static void finalize(GObject *object) {
  VolscopePlotArea *self = VOLSCOPE_PLOT_AREA(object);

  g_clear_pointer(&self->plot, vol_plot_free);
  g_free(self->message);
  G_OBJECT_CLASS(volscope_plot_area_parent_class)->finalize(object);
}

static void volscope_plot_area_class_init(VolscopePlotAreaClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void volscope_plot_area_init(VolscopePlotArea *self) {
  self->mark = -1;
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self), draw, NULL, NULL);
  volscope_add_drag(GTK_WIDGET(self), self, G_CALLBACK(choose_row), G_CALLBACK(choose_row));
}
