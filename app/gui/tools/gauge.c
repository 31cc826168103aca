#include "tools/gauge.h"

#include "core/base.h"
#include "op/call.h"
#include "render/marks.h"
#include "session/worker.h"
#include "tools/sketch.h"
#include "widgets/drawing.h"
#include "widgets/wording.h"

#include <vol/table.h>

enum { GRIP = 8, SHORTEST = 3, NONE = -1 };

struct _VolscopeGauge {
  GObject parent;
  VolscopeSession *session;
  VolscopeGaugeKind kind;
  GtkLabel *reading;
  GArray *marks; /* the one last touched is last. A region's centre is its first point */
  int held;      /* which of its points follows the pointer, or NONE */
  bool is_new;   /* and whether it is still being made */
  VolscopeWorker *worker;
  char *statistics; /* of the region, or NULL */
};

static const char *const hints[] = {
  N_("Drag from one place to another"),
  N_("Drag along one arm to the corner, then click the end of the other"),
  N_("Drag a line to plot the selected layer along it"),
  N_("Drag from the centre of a disc to its edge"),
};

static void init_tool(VolscopeToolInterface *tool);

G_DEFINE_FINAL_TYPE_WITH_CODE(VolscopeGauge, volscope_gauge, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(VOLSCOPE_TYPE_TOOL, init_tool))

static VolScene *get_scene(VolscopeGauge *self) {
  return volscope_session_get_scene(self->session);
}

static VolMark *get_mark(VolscopeGauge *self, guint index) {
  return &g_array_index(self->marks, VolMark, index);
}

static VolMark *get_last(VolscopeGauge *self) {
  return get_mark(self, self->marks->len - 1);
}

/* The points of a mark that the scene keeps and draws; 0 for one that is only the tool's. */
static int count_kept_points(const VolscopeGauge *self) {
  return self->kind == VOLSCOPE_GAUGE_RULER ? 2 : self->kind == VOLSCOPE_GAUGE_ANGLE ? 3 : 0;
}

static char *describe(VolscopeGauge *self, const VolMark *mark) {
  return self->kind == VOLSCOPE_GAUGE_REGION ? g_strdup(self->statistics)
                                             : vol_mark_describe(mark, get_scene(self));
}

static void show_reading(VolscopeGauge *self) {
  g_autofree char *reading = self->marks->len > 0 ? describe(self, get_last(self)) : NULL;

  if (reading)
    g_debug("reading: %s", reading);
  gtk_label_set_text(self->reading, reading ?: _(hints[self->kind]));
  volscope_session_notify(self->session, VOLSCOPE_CHANGE_OVERLAY);
}

/* A mark joins the history once it is let go. */
static void publish(VolscopeGauge *self) {
  if (count_kept_points(self) > 0) {
    vol_scene_set_marks(get_scene(self), count_kept_points(self), self->marks);
    if (self->held == NONE)
      volscope_session_notify(self->session, VOLSCOPE_CHANGE_SCENE);
  }
  show_reading(self);
}

static void show_statistics(void *owner, void *call, const GError *error) {
  VolscopeGauge *self = owner;
  const VolRecord *record = vol_call_get_output(call, NULL);

  g_free(self->statistics);
  self->statistics =
    error
      ? g_strdup(error->message)
      : g_strdup_printf(_("%.4g ± %.3g, n = %.0f"), vol_record_get_real(record, "mean"),
                        vol_record_get_real(record, "sd"), vol_record_get_real(record, "count"));
  show_reading(self);
}

/* While the pointer moves, a region is measured on the side; in the end, for the results. */
static void sample(VolscopeGauge *self, const VolscopePlane *plane, bool is_final) {
  VolLayer *layer = volscope_session_get_volume(self->session);

  if (!layer)
    return;

  const VolScene *scene = get_scene(self);
  g_autofree char *start = volscope_dup_points(scene, get_last(self)->points[0], 1);
  g_autofree char *end = volscope_dup_points(scene, get_last(self)->points[1], 1);
  g_autofree char *normal = volscope_plane_dup_normal(plane);
  VolNumber frame = vol_format_int(MIN(scene->frame, vol_layer_get_header(layer)->shape[3] - 1));
  VolNumber radius = vol_format_to_step(vol_mark_measure_length(get_last(self)),
                                        vol_scene_find_spacing(scene) / 100);

  if (self->kind == VOLSCOPE_GAUGE_REGION)
    volscope_worker_submit(self->worker,
                           volscope_call_new("region-stats", layer->data,
                                             VOL_ARGS("world", start, "radius", radius.text,
                                                      "normal", normal, "frame", frame.text)));
  if (self->kind == VOLSCOPE_GAUGE_REGION && is_final)
    volscope_session_run(self->session, layer,
                         VOL_ARGS("region-stats", "--world", start, "--radius", radius.text,
                                  "--normal", normal, "--frame", frame.text),
                         VOLSCOPE_NEW_LAYER);
  if (self->kind == VOLSCOPE_GAUGE_PROFILE && is_final)
    volscope_session_run(
      self->session, layer,
      VOL_ARGS("line-profile", "--from", start, "--to", end, "--frame", frame.text),
      VOLSCOPE_NEW_LAYER);
}

/* Whether the mark lies in the slice. */
static bool project(VolscopeGauge *self, const VolscopePlane *plane, const VolMark *mark,
                    double pixels[3][2]) {
  double farthest = 0;

  for (int i = 0; i < mark->count; i++)
    farthest = fmax(farthest, volscope_plane_project(plane, mark->points[i], pixels[i]));
  return farthest < vol_scene_find_spacing(get_scene(self)) / 2;
}

static bool grab_point(VolscopeGauge *self, const VolscopePlane *plane, const double world[3]) {
  double pixels[3][2];
  double pointer[2];

  volscope_plane_project(plane, world, pointer);
  for (guint index = self->marks->len; index-- > 0;) {
    VolMark mark = *get_mark(self, index);

    for (int i = project(self, plane, &mark, pixels) ? mark.count : 0; i-- > 0;)
      if (hypot(pixels[i][0] - pointer[0], pixels[i][1] - pointer[1]) < GRIP) {
        g_array_append_val(g_array_remove_index(self->marks, index), mark);
        self->held = i;
        return true;
      }
  }
  return false;
}

/* A region moves with its centre. */
static void drag(VolscopeTool *tool, const VolscopePlane *plane, const double world[3]) {
  VolscopeGauge *self = VOLSCOPE_GAUGE(tool);
  double pixels[3][2];

  if (self->held == NONE || !plane || !project(self, plane, get_last(self), pixels))
    return;

  VolMark *mark = get_last(self);

  for (int axis = 0; axis < 3; axis++) {
    if (self->kind == VOLSCOPE_GAUGE_REGION && self->held == 0)
      mark->points[1][axis] += world[axis] - mark->points[0][axis];
    mark->points[self->held][axis] = world[axis];
  }
  sample(self, plane, false);
  publish(self);
}

static void press(VolscopeTool *tool, const VolscopePlane *plane, const double world[3]) {
  VolscopeGauge *self = VOLSCOPE_GAUGE(tool);
  VolMark mark = {.count = 2};

  if (self->held != NONE) {
    drag(tool, plane, world);
    return;
  }
  self->is_new = !grab_point(self, plane, world);
  if (!self->is_new)
    return;

  /* The results show one profile or region at a time. */
  if (self->kind >= VOLSCOPE_GAUGE_PROFILE)
    g_array_set_size(self->marks, 0);
  memcpy(mark.points[0], world, sizeof mark.points[0]);
  memcpy(mark.points[1], world, sizeof mark.points[1]);
  g_array_append_val(self->marks, mark);
  g_clear_pointer(&self->statistics, g_free);
  self->held = 1;
}

static void cancel(VolscopeTool *tool) {
  VolscopeGauge *self = VOLSCOPE_GAUGE(tool);

  if (self->held != NONE && self->is_new)
    g_array_set_size(self->marks, self->marks->len - 1);
  self->held = NONE;
  publish(self);
}

static void release(VolscopeTool *tool, const VolscopePlane *plane, const double world[3]) {
  VolscopeGauge *self = VOLSCOPE_GAUGE(tool);
  double pixels[3][2];

  if (self->held == NONE)
    return;

  VolMark *mark = get_last(self);

  drag(tool, plane, world);
  project(self, plane, mark, pixels);
  if (hypot(pixels[1][0] - pixels[0][0], pixels[1][1] - pixels[0][1]) < SHORTEST) {
    cancel(tool);
  } else if (self->kind == VOLSCOPE_GAUGE_ANGLE && mark->count == 2) {
    self->held = mark->count++;
    memcpy(mark->points[2], mark->points[1], sizeof mark->points[2]);
  } else {
    self->held = NONE;
    sample(self, plane, true);
    publish(self);
  }
}

static void draw_mark(VolscopeGauge *self, const VolscopePlane *plane, const VolMark *mark,
                      cairo_t *cairo) {
  static const uint32_t colours[] = {0xf9f06b, 0xffbe6f, 0x99c1f1, 0x8ff0a4};
  VolColour colour = vol_colour_from_hex(colours[self->kind]);
  g_autofree char *text = count_kept_points(self) ? NULL : describe(self, mark);
  double pixels[3][2];

  if (!project(self, plane, mark, pixels))
    return;

  if (self->kind == VOLSCOPE_GAUGE_REGION)
    volscope_sketch_circle(cairo, plane, mark->points[0], vol_mark_measure_length(mark));
  else
    for (int i = 0; self->kind == VOLSCOPE_GAUGE_PROFILE && i < mark->count; i++)
      cairo_line_to(cairo, pixels[i][0], pixels[i][1]);
  volscope_sketch_stroke(cairo, colour);
  for (int i = 0; i < mark->count; i++)
    volscope_draw_handle(cairo, pixels[i], colour, 3.5);
  if (text)
    volscope_sketch_label(cairo, pixels[1], text);
}

static void draw(VolscopeTool *tool, const VolscopePlane *plane, cairo_t *cairo) {
  VolscopeGauge *self = VOLSCOPE_GAUGE(tool);

  for (guint index = 0; index < self->marks->len; index++)
    draw_mark(self, plane, get_mark(self, index), cairo);
}

static void clear(VolscopeGauge *self) {
  g_array_set_size(self->marks, 0);
  self->held = NONE;
  publish(self);
}

/* Statistics are of one frame of one layer's data, and must not stay beside another. */
static void on_session_changed(VolscopeGauge *self, VolscopeChange what) {
  if (self->statistics && (what & (VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_FRAME))) {
    volscope_worker_cancel(self->worker);
    g_clear_pointer(&self->statistics, g_free);
    show_reading(self);
  }
  if (count_kept_points(self) > 0 && self->held == NONE &&
      (what & (VOLSCOPE_CHANGE_SCENE | VOLSCOPE_CHANGE_LAYERS))) {
    g_array_unref(self->marks);
    self->marks = vol_scene_dup_marks(get_scene(self), count_kept_points(self));
    show_reading(self);
  }
  if (self->marks->len > 0 && get_scene(self)->layers->len == 0)
    clear(self);
}

VolscopeTool *volscope_gauge_new(VolscopeSession *session, VolscopeGaugeKind kind,
                                 GtkWidget **options) {
  VolscopeGauge *self = g_object_new(VOLSCOPE_TYPE_GAUGE, NULL);
  GtkWidget *button = gtk_button_new_with_mnemonic(_("_Clear"));

  self->session = g_object_ref(session);
  self->kind = kind;
  self->reading = g_object_ref_sink(g_object_new(GTK_TYPE_LABEL, "name", "reading", "label",
                                                 _(hints[kind]), "xalign", 0.0, "hexpand", true,
                                                 "ellipsize", PANGO_ELLIPSIZE_END, NULL));
  g_signal_connect_object(session, "changed", G_CALLBACK(on_session_changed), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(button, "clicked", G_CALLBACK(clear), self, G_CONNECT_SWAPPED);

  *options = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
  gtk_widget_set_margin_start(*options, 6);
  gtk_box_append(GTK_BOX(*options), GTK_WIDGET(self->reading));
  gtk_box_append(GTK_BOX(*options), button);
  return VOLSCOPE_TOOL(self);
}

static void finalize(GObject *object) {
  VolscopeGauge *self = VOLSCOPE_GAUGE(object);

  volscope_worker_free(self->worker);
  g_array_unref(self->marks);
  g_free(self->statistics);
  g_object_unref(self->reading);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_gauge_parent_class)->finalize(object);
}

static void init_tool(VolscopeToolInterface *tool) {
  tool->press = press;
  tool->drag = drag;
  tool->hover = drag;
  tool->release = release;
  tool->cancel = cancel;
  tool->draw = draw;
}

static void volscope_gauge_class_init(VolscopeGaugeClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void volscope_gauge_init(VolscopeGauge *self) {
  self->marks = g_array_new(false, false, sizeof(VolMark));
  self->held = NONE;
  self->worker = volscope_worker_new_for_calls(self, show_statistics);
}
