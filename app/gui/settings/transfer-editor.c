#include "settings/transfer-editor.h"

#include "core/base.h"
#include "settings/histogram.h"
#include "widgets/drawing.h"
#include "widgets/drop-down.h"
#include "widgets/widget.h"
#include "widgets/wording.h"

enum { GRIP = 10, BAR_HEIGHT = 8, KEY_PIXELS = 3, LEAST_POINTS = 2 };

/* In the order of VolPreset. */
static const char *const preset_names[] = {
  N_("Colour Map"), N_("MR"),      N_("Glass"),   N_("CT Bone"), N_("CT Soft Tissue"),
  N_("CT Lung"),    N_("Thermal"), N_("Seismic"), N_("Rock"),    N_("Pores"),
};

G_STATIC_ASSERT(G_N_ELEMENTS(preset_names) == VOL_PRESET_PORES + 1);

enum { CUSTOM = G_N_ELEMENTS(preset_names) };

struct _VolscopeTransferEditor {
  GtkBox parent;
  VolscopeDropDown *presets;
  VolscopeHistogram *histogram;
  GtkColorChooser *colour;
  GtkLabel *readout;

  VolscopeSession *session;
  VolTransfer transfer; /* as the layer has it */
  int chosen;           /* a point */
  double start[2];      /* of a drag */
};

G_DEFINE_FINAL_TYPE(VolscopeTransferEditor, volscope_transfer_editor, GTK_TYPE_BOX)

static VolLayer *get_layer(VolscopeTransferEditor *self) {
  return vol_scene_get_base(volscope_session_get_scene(self->session));
}

/* Height follows the root of the opacity, since a few hundredths already show. */
static double to_y(VolscopeTransferEditor *self, double opacity) {
  VolscopeFrame frame = volscope_histogram_get_frame(self->histogram);

  return frame.bottom + (frame.top - frame.bottom) * sqrt(opacity);
}

static float to_opacity(VolscopeTransferEditor *self, double y) {
  VolscopeFrame frame = volscope_histogram_get_frame(self->histogram);
  double height = CLAMP((y - frame.bottom) / (frame.top - frame.bottom), 0, 1);

  return (float)vol_round_to_step(height * height, 1e-4);
}

static void locate(VolscopeTransferEditor *self, int point, double place[2]) {
  place[0] = volscope_histogram_to_x(self->histogram, self->transfer.points[point].value);
  place[1] = to_y(self, self->transfer.points[point].colour.alpha);
}

static VolColour sample_at(VolscopeTransferEditor *self, double x) {
  return vol_transfer_sample(&self->transfer, volscope_histogram_to_value(self->histogram, x));
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
  VolscopeTransferEditor *self = data;
  VolscopeFrame frame = volscope_histogram_get_frame(self->histogram);
  double place[2];

  if (self->transfer.count == 0)
    return;

  volscope_log_drawing(area, "transfer");
  volscope_histogram_draw(self->histogram, cairo);
  for (int x = (int)frame.left; x < frame.right; x++) {
    VolColour colour = sample_at(self, x + 0.5);

    cairo_set_source_rgba(cairo, colour.red, colour.green, colour.blue, 0.6);
    cairo_rectangle(cairo, x, frame.bottom, 1, to_y(self, colour.alpha) - frame.bottom);
    cairo_fill(cairo);
    cairo_set_source_rgb(cairo, colour.red, colour.green, colour.blue);
    cairo_rectangle(cairo, x, frame.bottom + 1, 1, BAR_HEIGHT);
    cairo_fill(cairo);
  }

  for (int x = (int)frame.left; x <= frame.right; x++)
    cairo_line_to(cairo, x, to_y(self, sample_at(self, x).alpha));
  volscope_use_ink(GTK_WIDGET(self), cairo, 0.85);
  cairo_set_line_width(cairo, 1.25);
  cairo_stroke(cairo);

  for (int point = 0; point < self->transfer.count; point++) {
    locate(self, point, place);
    volscope_draw_handle(cairo, place, self->transfer.points[point].colour,
                         point == self->chosen ? 6 : 4);
  }
}

static void choose(VolscopeTransferEditor *self, int index) {
  self->chosen = CLAMP(index, 0, self->transfer.count - 1);

  const VolTransferPoint *point = &self->transfer.points[self->chosen];
  const VolColour *colour = &point->colour;
  g_autofree char *text =
    g_strdup_printf(_("Value %.5g, opacity %.2g"), point->value, colour->alpha);

  gtk_label_set_text(self->readout, text);
  gtk_color_chooser_set_rgba(self->colour, &(GdkRGBA){colour->red, colour->green, colour->blue, 1});
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "transfer.remove",
                                self->transfer.count > LEAST_POINTS);
  gtk_widget_queue_draw(GTK_WIDGET(self->histogram));
}

static void commit(VolscopeTransferEditor *self) {
  if (get_layer(self))
    get_layer(self)->transfer = self->transfer;
  volscope_session_notify(self->session, VOLSCOPE_CHANGE_STYLE);
}

/* A point stays between its neighbours. */
static void move_chosen(VolscopeTransferEditor *self, double x, double y) {
  VolTransferPoint *point = &self->transfer.points[self->chosen];
  double low = self->chosen > 0 ? point[-1].value : -INFINITY;
  double high = self->chosen + 1 < self->transfer.count ? point[1].value : INFINITY;

  point->value = fmin(fmax(volscope_histogram_to_value(self->histogram, x), low), high);
  point->colour.alpha = to_opacity(self, y);
  commit(self);
}

static bool insert(VolscopeTransferEditor *self, VolTransferPoint point) {
  VolTransferPoint *points = self->transfer.points;
  int index = self->transfer.count;

  if (index == VOL_TRANSFER_POINTS)
    return false;
  for (; index > 0 && points[index - 1].value > point.value; index--)
    points[index] = points[index - 1];
  points[index] = point;
  self->transfer.count++;
  self->chosen = index;
  return true;
}

/* The point within grip of a place, or -1. */
static int find_point(VolscopeTransferEditor *self, double x, double y) {
  double nearest = GRIP;
  double place[2];
  int found = -1;

  for (int point = 0; point < self->transfer.count; point++) {
    locate(self, point, place);
    if (hypot(place[0] - x, place[1] - y) < nearest) {
      nearest = hypot(place[0] - x, place[1] - y);
      found = point;
    }
  }
  return found;
}

static void on_pressed(VolscopeTransferEditor *self, double x, double y, GtkGesture *drag) {
  int point = find_point(self, x, y);
  VolTransferPoint fresh = {volscope_histogram_to_value(self->histogram, x), sample_at(self, x)};

  gtk_widget_grab_focus(GTK_WIDGET(self->histogram));
  if (point >= 0)
    choose(self, point);
  else if (insert(self, fresh))
    move_chosen(self, x, y);
  else
    gtk_gesture_set_state(drag, GTK_EVENT_SEQUENCE_DENIED);
  locate(self, self->chosen, self->start);
}

static void on_dragged(VolscopeTransferEditor *self, double right, double down) {
  if (right != 0 || down != 0)
    move_chosen(self, self->start[0] + right, self->start[1] + down);
}

static void nudge(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeTransferEditor *self = VOLSCOPE_TRANSFER_EDITOR(widget);
  double place[2];
  int right;
  int down;

  g_variant_get(parameter, "(ii)", &right, &down);
  locate(self, self->chosen, place);
  move_chosen(self, place[0] + KEY_PIXELS * right, place[1] + KEY_PIXELS * down);
}

static void step(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeTransferEditor *self = VOLSCOPE_TRANSFER_EDITOR(widget);

  choose(self, self->chosen + g_variant_get_int32(parameter));
}

/* Halfway to the next point, where it changes nothing yet. */
static void add_point(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeTransferEditor *self = VOLSCOPE_TRANSFER_EDITOR(widget);
  const VolTransferPoint *points = self->transfer.points;
  int next = MIN(self->chosen + 1, self->transfer.count - 1);
  double value = (points[MAX(next - 1, 0)].value + points[next].value) / 2;

  if (insert(self, (VolTransferPoint){value, vol_transfer_sample(&self->transfer, value)}))
    commit(self);
}

static void remove_point(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeTransferEditor *self = VOLSCOPE_TRANSFER_EDITOR(widget);
  VolTransferPoint *point = &self->transfer.points[self->chosen];

  self->transfer.count--;
  memmove(point, point + 1, (self->transfer.count - self->chosen) * sizeof *point);
  commit(self);
}

static void on_colour_set(VolscopeTransferEditor *self) {
  VolColour *colour = &self->transfer.points[self->chosen].colour;
  GdkRGBA picked;

  gtk_color_chooser_get_rgba(self->colour, &picked);
  *colour = (VolColour){picked.red, picked.green, picked.blue, colour->alpha};
  commit(self);
}

static void on_preset_chosen(VolscopeTransferEditor *self) {
  int preset = volscope_drop_down_get_position(self->presets);
  VolLayer *layer = get_layer(self);

  if (layer && preset != CUSTOM) {
    layer->preset = preset;
    self->transfer.count = 0;
  }
  commit(self);
}

static void on_session_changed(VolscopeTransferEditor *self, VolscopeChange what) {
  if (!(what & (VOLSCOPE_CHANGE_LAYERS | VOLSCOPE_CHANGE_STYLE)))
    return;

  const VolLayer *layer = get_layer(self);

  volscope_histogram_set_layer(self->histogram, layer);
  gtk_widget_set_visible(GTK_WIDGET(self), layer != NULL);
  if (layer) {
    self->transfer = vol_layer_get_transfer(layer);
    volscope_drop_down_show_position(self->presets,
                                     layer->transfer.count > 0 ? CUSTOM : (int)layer->preset);
    choose(self, self->chosen);
  }
}

GtkWidget *volscope_transfer_editor_new(VolscopeSession *session) {
  VolscopeTransferEditor *self = g_object_new(VOLSCOPE_TYPE_TRANSFER_EDITOR, NULL);

  self->session = session;
  g_signal_connect_object(session, "changed", G_CALLBACK(on_session_changed), self,
                          G_CONNECT_SWAPPED);
  on_session_changed(self, VOLSCOPE_CHANGE_LAYERS);
  return GTK_WIDGET(self);
}

static void volscope_transfer_editor_class_init(VolscopeTransferEditorClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  gtk_widget_class_install_action(widget, "transfer.add", NULL, add_point);
  gtk_widget_class_install_action(widget, "transfer.remove", NULL, remove_point);
  gtk_widget_class_install_action(widget, "transfer.nudge", "(ii)", nudge);
  gtk_widget_class_install_action(widget, "transfer.step", "i", step);

  g_type_ensure(VOLSCOPE_TYPE_DROP_DOWN);
  g_type_ensure(VOLSCOPE_TYPE_HISTOGRAM);
  gtk_widget_class_set_template_from_resource(widget,
                                              "/org/volscope/Volscope/settings/transfer-editor.ui");
  gtk_widget_class_bind_template_child(widget, VolscopeTransferEditor, presets);
  gtk_widget_class_bind_template_child(widget, VolscopeTransferEditor, histogram);
  gtk_widget_class_bind_template_child(widget, VolscopeTransferEditor, colour);
  gtk_widget_class_bind_template_child(widget, VolscopeTransferEditor, readout);
  gtk_widget_class_bind_template_callback(widget, on_preset_chosen);
  gtk_widget_class_bind_template_callback(widget, on_colour_set);
}

static void volscope_transfer_editor_init(VolscopeTransferEditor *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  for (int preset = 0; preset < CUSTOM; preset++)
    volscope_drop_down_append(self->presets, _(preset_names[preset]));
  volscope_drop_down_append(self->presets, _("Custom"));
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self->histogram), draw, self, NULL);
  volscope_add_drag(GTK_WIDGET(self->histogram), self, G_CALLBACK(on_pressed),
                    G_CALLBACK(on_dragged));
}
