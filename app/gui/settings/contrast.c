#include "settings/contrast.h"

#include "core/base.h"
#include "settings/histogram.h"
#include "widgets/drawing.h"
#include "widgets/widget.h"
#include "widgets/wording.h"

enum { BOTH_ENDS = 2, GRIP = 12, BAR_HEIGHT = 8, KEY_PIXELS = 4 };

struct _VolscopeContrast {
  AdwBin parent;
  VolscopeSession *session;
  VolscopeHistogram *histogram;
  int held; /* an end of the window, or BOTH_ENDS */
  double start_x;
  double start_window[2];
};

G_DEFINE_FINAL_TYPE(VolscopeContrast, volscope_contrast, ADW_TYPE_BIN)

/* NULL unless the selected layer has a window. */
static VolLayer *get_layer(VolscopeContrast *self) {
  VolLayer *layer = volscope_session_get_selected(self->session);

  return layer && vol_layer_get_header(layer) && layer->colormap != VOL_COLORMAP_LABELS ? layer
                                                                                        : NULL;
}

/* As the slices show the value: clear if it is hidden. */
static VolColour find_colour(const VolLayer *layer, double value) {
  const double *window = layer->window;
  double negative[2];
  double threshold;

  if (value >= 0 || layer->negative_colormap == VOL_COLORMAP_NONE)
    return value < layer->threshold
             ? (VolColour){0}
             : vol_colormap_sample(layer->colormap, (value - window[0]) / (window[1] - window[0]));

  vol_layer_get_negative(layer, negative, &threshold);
  return value > threshold
           ? (VolColour){0}
           : vol_colormap_sample(layer->negative_colormap,
                                 (value - negative[0]) / (negative[1] - negative[0]));
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
  VolscopeContrast *self = data;
  const VolLayer *layer = get_layer(self);
  VolscopeFrame frame = volscope_histogram_get_frame(self->histogram);

  if (!layer)
    return;

  double ends[2] = {volscope_histogram_to_x(self->histogram, layer->window[0]),
                    volscope_histogram_to_x(self->histogram, layer->window[1])};

  cairo_set_source_rgba(cairo, 0.21, 0.52, 0.89, 0.16);
  cairo_rectangle(cairo, ends[0], frame.top, ends[1] - ends[0], frame.bottom - frame.top);
  cairo_fill(cairo);
  volscope_histogram_draw(self->histogram, cairo);
  volscope_log_drawing(area, "contrast");

  for (int x = (int)frame.left; x < frame.right; x++) {
    VolColour colour = find_colour(layer, volscope_histogram_to_value(self->histogram, x + 0.5));

    cairo_set_source_rgba(cairo, colour.red, colour.green, colour.blue, colour.alpha);
    cairo_rectangle(cairo, x, frame.bottom + 1, 1, BAR_HEIGHT);
    cairo_fill(cairo);
  }

  for (int end = 0; end < 2; end++) {
    cairo_set_source_rgb(cairo, 0.21, 0.52, 0.89);
    cairo_rectangle(cairo, round(ends[end]) - 1, frame.top, 2, frame.bottom - frame.top);
    cairo_fill(cairo);
    volscope_draw_handle(cairo, (double[]){round(ends[end]), frame.bottom + 1 + BAR_HEIGHT / 2.0},
                         vol_colour_from_hex(0x3584e4), 6);
  }
}

/* The ends never meet or pass each other. */
static void set_window(VolscopeContrast *self, VolLayer *layer, double low, double high) {
  double step = volscope_histogram_get_step(self->histogram);

  low = vol_round_to_step(low, step);
  high = vol_round_to_step(high, step);
  if ((high - low) * (layer->window[1] - layer->window[0]) > 0) {
    layer->window[0] = low;
    layer->window[1] = high;
    volscope_session_notify(self->session, VOLSCOPE_CHANGE_STYLE);
  }
}

static void on_dragged(VolscopeContrast *self, double right) {
  VolLayer *layer = get_layer(self);
  double window[2];

  for (int end = 0; end < 2; end++)
    window[end] = self->held == end
                    ? volscope_histogram_to_value(self->histogram, self->start_x + right)
                  : self->held == BOTH_ENDS
                    ? self->start_window[end] + right * volscope_histogram_get_step(self->histogram)
                    : self->start_window[end];
  if (layer)
    set_window(self, layer, window[0], window[1]);
}

static void on_pressed(VolscopeContrast *self, double x) {
  const VolLayer *layer = get_layer(self);

  if (!layer)
    return;

  double low = volscope_histogram_to_x(self->histogram, layer->window[0]);
  double high = volscope_histogram_to_x(self->histogram, layer->window[1]);
  bool is_between = x > fmin(low, high) + GRIP && x < fmax(low, high) - GRIP;

  self->held = is_between ? BOTH_ENDS : low == high ? x > high : fabs(x - high) < fabs(x - low);
  self->start_x = x;
  memcpy(self->start_window, layer->window, sizeof layer->window);
  gtk_widget_grab_focus(GTK_WIDGET(self->histogram));
}

static void reset(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeContrast *self = VOLSCOPE_CONTRAST(widget);
  VolLayer *layer = get_layer(self);

  if (layer) {
    memcpy(layer->window, layer->usual, sizeof layer->window);
    volscope_session_notify(self->session, VOLSCOPE_CHANGE_STYLE);
  }
}

static void on_clicked(GtkWidget *self, int clicks) {
  if (clicks == 2)
    reset(self, NULL, NULL);
}

static void nudge(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeContrast *self = VOLSCOPE_CONTRAST(widget);
  VolLayer *layer = get_layer(self);
  double step = KEY_PIXELS * volscope_histogram_get_step(self->histogram);
  int low;
  int high;

  g_variant_get(parameter, "(ii)", &low, &high);
  if (layer)
    set_window(self, layer, layer->window[0] + low * step, layer->window[1] + high * step);
}

static void on_session_changed(VolscopeContrast *self, VolscopeChange what) {
  if (what & (VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_STYLE)) {
    volscope_histogram_set_layer(self->histogram, get_layer(self));
    gtk_widget_set_visible(GTK_WIDGET(self), get_layer(self) != NULL);
  }
}

GtkWidget *volscope_contrast_new(VolscopeSession *session) {
  VolscopeContrast *self = g_object_new(VOLSCOPE_TYPE_CONTRAST, "name", "contrast", NULL);

  self->session = session;
  g_signal_connect_object(session, "changed", G_CALLBACK(on_session_changed), self,
                          G_CONNECT_SWAPPED);
  on_session_changed(self, VOLSCOPE_CHANGE_SELECTION);
  return GTK_WIDGET(self);
}

static void volscope_contrast_class_init(VolscopeContrastClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  gtk_widget_class_install_action(widget, "contrast.reset", NULL, reset);
  gtk_widget_class_install_action(widget, "contrast.nudge", "(ii)", nudge);
  gtk_widget_class_add_binding_action(widget, GDK_KEY_Home, 0, "contrast.reset", NULL);
  gtk_widget_class_add_binding_action(widget, GDK_KEY_Left, 0, "contrast.nudge", "(ii)", -1, -1);
  gtk_widget_class_add_binding_action(widget, GDK_KEY_Right, 0, "contrast.nudge", "(ii)", 1, 1);
  gtk_widget_class_add_binding_action(widget, GDK_KEY_Up, 0, "contrast.nudge", "(ii)", -1, 1);
  gtk_widget_class_add_binding_action(widget, GDK_KEY_Down, 0, "contrast.nudge", "(ii)", 1, -1);
}

static void volscope_contrast_init(VolscopeContrast *self) {
  GtkGesture *click = gtk_gesture_click_new();
  GtkWidget *area =
    g_object_new(VOLSCOPE_TYPE_HISTOGRAM, "content-height", 88, "tooltip-text",
                 _("Drag an end of the window, or its middle. Double-click to reset."), NULL);

  self->histogram = VOLSCOPE_HISTOGRAM(area);
  volscope_set_accessible_label(area, _("Window over the histogram"));
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw, self, NULL);
  volscope_add_drag(area, self, G_CALLBACK(on_pressed), G_CALLBACK(on_dragged));
  g_signal_connect_swapped(click, "released", G_CALLBACK(on_clicked), self);
  gtk_widget_add_controller(area, GTK_EVENT_CONTROLLER(click));
  adw_bin_set_child(ADW_BIN(self), area);
}
