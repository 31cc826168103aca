#include "results/time-panel.h"

#include "core/base.h"
#include "model/table.h"
#include "op/call.h"
#include "op/preview.h"
#include "results/plot-area.h"
#include "session/worker.h"
#include "widgets/drawing.h"
#include "widgets/widget.h"
#include "widgets/wording.h"

enum { STRIP_VOXELS = 64 << 20, STRIP_CAPTION = 18 };

struct _VolscopeTimePanel {
  GtkBox parent;
  GtkToggleButton *play;
  GtkAdjustment *frame;
  GtkLabel *position;
  GtkSpinButton *rate;
  GtkToggleButton *shows_charts;
  GtkWidget *charts;
  VolscopePlotArea *series;
  GtkDrawingArea *strip;

  VolscopeSession *session;
  guint timer;
  VolscopeWorker *series_worker;
  VolscopeWorker *strip_worker;
  uint64_t strip_layer; /* the id and serial of the layer that the strip is of */
  uint64_t strip_serial;
  VolImage *picture;
};

G_DEFINE_FINAL_TYPE(VolscopeTimePanel, volscope_time_panel, GTK_TYPE_BOX)

static VolScene *get_scene(VolscopeTimePanel *self) {
  return volscope_session_get_scene(self->session);
}

static int64_t count_frames(const VolLayer *layer) {
  return layer && vol_layer_get_header(layer) ? vol_layer_get_header(layer)->shape[3] : 1;
}

/* The selected layer if it has frames, else the topmost that has; or NULL. */
static const VolLayer *get_layer(VolscopeTimePanel *self) {
  const VolLayer *layer = volscope_session_get_selected(self->session);

  for (guint i = get_scene(self)->layers->len; i > 0 && count_frames(layer) == 1; i--)
    layer = vol_scene_get_layer(get_scene(self), i - 1);
  return count_frames(layer) > 1 ? layer : NULL;
}

/* The fitted series of the topmost map that was made from the layer, or NULL. */
static VolVolume *find_fitted(VolscopeTimePanel *self, const VolLayer *layer) {
  const VolDocument *document = volscope_session_get_document(self->session);

  for (guint i = document->scene->layers->len; layer && i > 0; i--) {
    const VolNode *node =
      vol_document_get_node(document, vol_scene_get_layer(document->scene, i - 1));

    for (; node; node = node->source)
      if (node->fitted && node->source == vol_document_get_node(document, layer))
        return node->fitted;
  }
  return NULL;
}

static void set_frame(VolscopeTimePanel *self, int64_t frame) {
  VolScene *scene = get_scene(self);

  frame = CLAMP(frame, 0, vol_scene_count_frames(scene) - 1);
  if (frame != scene->frame) {
    scene->frame = (int)frame;
    volscope_session_notify(self->session, VOLSCOPE_CHANGE_FRAME);
  }
}

static void on_scrubbed(VolscopeTimePanel *self) {
  set_frame(self, lround(gtk_adjustment_get_value(self->frame)));
}

static void go_to(GtkWidget *self, const char *action, GVariant *parameter) {
  set_frame(VOLSCOPE_TIME_PANEL(self), g_variant_get_int64(parameter));
}

static void step(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeTimePanel *self = VOLSCOPE_TIME_PANEL(widget);

  set_frame(self, get_scene(self)->frame + g_variant_get_int32(parameter));
}

static void toggle_playing(GtkWidget *self, const char *action, GVariant *parameter) {
  GtkToggleButton *play = VOLSCOPE_TIME_PANEL(self)->play;

  gtk_toggle_button_set_active(play, !gtk_toggle_button_get_active(play));
}

static gboolean advance(void *data) {
  VolscopeTimePanel *self = data;

  set_frame(self, (get_scene(self)->frame + 1) % vol_scene_count_frames(get_scene(self)));
  return G_SOURCE_CONTINUE;
}

/* Below the priority of drawing, so that a slow machine plays slowly and skips nothing. */
static void update_playing(VolscopeTimePanel *self) {
  bool is_playing = gtk_toggle_button_get_active(self->play);

  g_clear_handle_id(&self->timer, g_source_remove);
  if (is_playing)
    self->timer =
      g_timeout_add_full(G_PRIORITY_DEFAULT_IDLE,
                         1000 / gtk_spin_button_get_value_as_int(self->rate), advance, self, NULL);
  gtk_button_set_icon_name(GTK_BUTTON(self->play), is_playing ? "media-playback-pause-symbolic"
                                                              : "media-playback-start-symbolic");
}

static void stop(VolscopeTimePanel *self) {
  gtk_toggle_button_set_active(self->play, false);
}

static void show_frame(VolscopeTimePanel *self, const VolLayer *layer) {
  const VolHeader *header = vol_layer_get_header(layer);
  int frame = get_scene(self)->frame;
  int last = (int)vol_scene_count_frames(get_scene(self)) - 1;
  int64_t time_point = frame / header->channels;
  g_autofree char *text =
    header->axis == VOL_AXIS_TIME && header->time_step > 0
      ? g_strdup_printf(_("%d / %d · %s s"), frame, last,
                        vol_format_rounded((double)time_point * header->time_step).text)
      : g_strdup_printf(_("%d / %d"), frame, last);

  g_debug("frame: %s", text);
  gtk_adjustment_configure(self->frame, frame, 0, last, 1, 10, 0);
  gtk_label_set_text(self->position, text);
  volscope_plot_area_mark(self->series, frame < header->shape[3] ? frame : -1);
  gtk_widget_queue_draw(GTK_WIDGET(self->strip));
}

static void show_series(void *owner, void *call, const GError *error) {
  VolscopeTimePanel *self = owner;
  VolTable *table = vol_call_get_output(call, NULL);
  bool is_timed = table && vol_table_find_column(table, "time") >= 0;
  bool has_fit = vol_call_get_input(call, "fitted") != NULL;

  g_debug("series: %s%s", error ? error->message : vol_call_get_text(call, "world"),
          has_fit ? ", with its fit" : "");
  if (error)
    volscope_plot_area_say(self->series, error->message);
  else
    volscope_plot_area_show(
      self->series, table,
      &(VolPlotOptions){
        .x = is_timed ? "time" : "frame",
        .y = has_fit ? "value,fitted" : "value",
        .labels = {is_timed ? _("Seconds") : _("Frame"), has_fit ? _("Value") : _("At crosshair")},
      });
}

/* Whatever stops the strip stops the series too, which says why. */
static void show_strip(void *owner, void *call, const GError *error) {
  VolscopeTimePanel *self = owner;

  vol_unref(self->picture);
  self->picture = vol_ref(vol_call_get_output(call, "picture"));
  gtk_widget_queue_draw(GTK_WIDGET(self->strip));
}

static void update_charts(VolscopeTimePanel *self) {
  const VolLayer *layer = get_layer(self);

  if (!layer || !gtk_widget_get_mapped(self->charts))
    return;

  g_autofree char *place = volscope_dup_points(get_scene(self), get_scene(self)->cursor, 1);
  VolCall *call = volscope_call_new("time-series", layer->data, VOL_ARGS("world", place));
  VolVolume *fitted = find_fitted(self, layer);

  if (fitted)
    vol_call_add_input(call, "fitted", fitted, NULL);
  volscope_worker_submit(self->series_worker, call);
  if (layer->id == self->strip_layer && layer->serial == self->strip_serial)
    return;

  g_autoptr(VolVolume) sample = vol_view_thinned(layer->data, STRIP_VOXELS);

  self->strip_layer = layer->id;
  self->strip_serial = layer->serial;
  g_clear_pointer(&self->picture, vol_unref);
  volscope_worker_cancel(self->strip_worker);
  volscope_worker_submit(self->strip_worker,
                         volscope_call_new("time-histogram", sample, VOL_ARGS("bins", "64")));
}

static void paint_picture(cairo_t *cairo, VolImage *picture, int frames, int width, int height) {
  cairo_surface_t *surface = cairo_image_surface_create_for_data(
    (uint8_t *)picture->pixels, CAIRO_FORMAT_ARGB32, picture->width, picture->height,
    picture->width * (int)sizeof *picture->pixels);

  cairo_save(cairo);
  cairo_scale(cairo, (double)width / picture->width, (double)height / picture->height);
  cairo_set_source_surface(cairo, surface, 0, 0);

  /* With more frames than pixels, picking the nearest could drop a spike. */
  cairo_pattern_set_filter(cairo_get_source(cairo),
                           frames > width ? CAIRO_FILTER_GOOD : CAIRO_FILTER_NEAREST);
  cairo_paint(cairo);
  cairo_restore(cairo);
  cairo_surface_finish(surface);
  cairo_surface_destroy(surface);
}

static void draw_strip(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
  VolscopeTimePanel *self = data;
  int frames = (int)count_frames(get_layer(self));
  double x = (get_scene(self)->frame + 0.5) * width / frames;

  if (!self->picture)
    return;
  volscope_log_drawing(area, "strip");
  paint_picture(cairo, self->picture, frames, width, height - STRIP_CAPTION);
  cairo_set_source_rgba(cairo, 1, 1, 1, 0.85);
  cairo_rectangle(cairo, floor(x), 0, 1, height - STRIP_CAPTION);
  cairo_fill(cairo);
  volscope_draw_text(GTK_WIDGET(area), cairo,
                     _("Histogram over time: orange is brighter than usual, blue darker"),
                     width / 2.0, height - STRIP_CAPTION / 2.0, 0.5);
}

static void scrub_strip(VolscopeTimePanel *self, double right, double down, GtkGesture *drag) {
  double x;

  gtk_gesture_get_point(drag, NULL, &x, NULL);
  set_frame(self, (int64_t)floor(x * (double)count_frames(get_layer(self)) /
                                 gtk_widget_get_width(GTK_WIDGET(self->strip))));
}

static void on_session_changed(VolscopeTimePanel *self, VolscopeChange what) {
  const VolLayer *layer = get_layer(self);

  gtk_widget_set_visible(GTK_WIDGET(self), layer != NULL);
  if (layer && (what & (VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_FRAME)))
    show_frame(self, layer);
  if (what & (VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_CURSOR))
    update_charts(self);
}

/* The views keep most of the window when the results open too, unless a fit is to be seen. */
static void fold(VolscopeTimePanel *self) {
  gtk_toggle_button_set_active(self->shows_charts, find_fitted(self, get_layer(self)) != NULL);
}

GtkWidget *volscope_time_panel_new(VolscopeSession *session) {
  VolscopeTimePanel *self = g_object_new(VOLSCOPE_TYPE_TIME_PANEL, NULL);

  self->session = g_object_ref(session);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_session_changed), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(session, "result", G_CALLBACK(fold), self, G_CONNECT_SWAPPED);
  on_session_changed(self, VOLSCOPE_CHANGE_SELECTION);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  VolscopeTimePanel *self = VOLSCOPE_TIME_PANEL(object);

  volscope_worker_free(self->series_worker);
  volscope_worker_free(self->strip_worker);
  vol_unref(self->picture);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_time_panel_parent_class)->finalize(object);
}

static void volscope_time_panel_class_init(VolscopeTimePanelClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_install_action(widget, "time.go-to", "x", go_to);
  gtk_widget_class_install_action(widget, "time.step", "i", step);
  gtk_widget_class_install_action(widget, "time.play", NULL, toggle_playing);

  g_type_ensure(VOLSCOPE_TYPE_PLOT_AREA);
  gtk_widget_class_set_template_from_resource(widget,
                                              "/org/volscope/Volscope/results/time-panel.ui");
  gtk_widget_class_bind_template_child(widget, VolscopeTimePanel, play);
  gtk_widget_class_bind_template_child(widget, VolscopeTimePanel, frame);
  gtk_widget_class_bind_template_child(widget, VolscopeTimePanel, position);
  gtk_widget_class_bind_template_child(widget, VolscopeTimePanel, rate);
  gtk_widget_class_bind_template_child(widget, VolscopeTimePanel, shows_charts);
  gtk_widget_class_bind_template_child(widget, VolscopeTimePanel, charts);
  gtk_widget_class_bind_template_child(widget, VolscopeTimePanel, series);
  gtk_widget_class_bind_template_child(widget, VolscopeTimePanel, strip);
  gtk_widget_class_bind_template_callback(widget, on_scrubbed);
  gtk_widget_class_bind_template_callback(widget, update_playing);
  gtk_widget_class_bind_template_callback(widget, update_charts);
  gtk_widget_class_bind_template_callback(widget, stop);
}

static void volscope_time_panel_init(VolscopeTimePanel *self) {
  self->series_worker = volscope_worker_new_for_calls(self, show_series);
  self->strip_worker = volscope_worker_new_for_calls(self, show_strip);
  gtk_widget_init_template(GTK_WIDGET(self));
  volscope_plot_area_set_action(self->series, "time.go-to");
  gtk_drawing_area_set_draw_func(self->strip, draw_strip, self, NULL);
  volscope_add_drag(GTK_WIDGET(self->strip), self, G_CALLBACK(scrub_strip),
                    G_CALLBACK(scrub_strip));
}
