#include "tools/brush.h"

#include "core/base.h"
#include "tools/sketch.h"
#include "widgets/wording.h"

/* Closer points, in pixels, would only lengthen the recipe. */
enum { LEAST_MOVE = 2 };

typedef struct {
  double at[3];
} Point;

/* A stroke is drawn over the slice until the voxels that it paints have arrived. */
struct _VolscopeBrush {
  GObject parent;
  VolscopeEasel *easel;
  VolscopeTouch touch;
  GArray *points;
  VolscopePlane plane; /* of the stroke, or else of the pointer */
  bool is_down;
  bool is_hovering;
  Point pointer;
};

static void init_tool(VolscopeToolInterface *tool);

G_DEFINE_FINAL_TYPE_WITH_CODE(VolscopeBrush, volscope_brush, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(VOLSCOPE_TYPE_TOOL, init_tool))

static const VolScene *get_scene(VolscopeBrush *self) {
  return volscope_session_get_scene(volscope_easel_get_session(self->easel));
}

static const double *get_point(VolscopeBrush *self, guint index) {
  return g_array_index(self->points, Point, index).at;
}

static void hover(VolscopeTool *tool, const VolscopePlane *plane, const double world[3]) {
  VolscopeBrush *self = VOLSCOPE_BRUSH(tool);

  self->is_hovering = plane != NULL;
  if (plane)
    memcpy(self->pointer.at, world, sizeof self->pointer.at);
  if (plane && self->points->len == 0)
    self->plane = *plane;
}

static void press(VolscopeTool *tool, const VolscopePlane *plane, const double world[3]) {
  VolscopeBrush *self = VOLSCOPE_BRUSH(tool);

  g_array_set_size(self->points, 0);
  hover(tool, plane, world);
  g_array_append_val(self->points, self->pointer);
  self->is_down = true;
}

static void drag(VolscopeTool *tool, const VolscopePlane *plane, const double world[3]) {
  VolscopeBrush *self = VOLSCOPE_BRUSH(tool);
  double last[2];
  double next[2];

  hover(tool, plane, world);
  if (!self->is_down || self->touch == VOLSCOPE_FILL)
    return;
  volscope_plane_project(plane, get_point(self, self->points->len - 1), last);
  volscope_plane_project(plane, world, next);
  if (hypot(next[0] - last[0], next[1] - last[1]) >= LEAST_MOVE)
    g_array_append_val(self->points, self->pointer);
}

static void cancel(VolscopeTool *tool) {
  VolscopeBrush *self = VOLSCOPE_BRUSH(tool);

  g_array_set_size(self->points, 0);
  self->is_down = self->is_hovering = false;
}

static void apply(VolscopeBrush *self) {
  VolscopePaint paint = volscope_easel_get_paint(self->easel);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_autofree char *normal = volscope_plane_dup_normal(&self->plane);
  g_autofree char *points =
    volscope_dup_points(get_scene(self), get_point(self, 0), (int)self->points->len);

  g_strv_builder_add_many(words, self->touch == VOLSCOPE_FILL ? "flood-fill" : "paint", "--value",
                          vol_format_int(self->touch == VOLSCOPE_ERASE ? 0 : paint.label).text,
                          NULL);
  if (self->touch != VOLSCOPE_FILL)
    g_strv_builder_add_many(words, "--radius", vol_format_real(paint.radius).text, NULL);
  if (!paint.is_3d)
    g_strv_builder_add_many(words, "--normal", normal, NULL);
  g_strv_builder_add_many(words, self->touch == VOLSCOPE_FILL ? "--world" : "--points", points,
                          NULL);
  volscope_easel_apply(self->easel, words);
}

static void on_session_changed(VolscopeBrush *self, VolscopeChange what) {
  VolscopeSession *session = volscope_easel_get_session(self->easel);

  if (self->points->len > 0 && !self->is_down && !volscope_session_is_busy(session)) {
    g_array_set_size(self->points, 0);
    volscope_session_notify(session, VOLSCOPE_CHANGE_OVERLAY);
  }
}

static void release(VolscopeTool *tool, const VolscopePlane *plane, const double world[3]) {
  VolscopeBrush *self = VOLSCOPE_BRUSH(tool);

  if (!self->is_down)
    return;
  drag(tool, plane, world);
  if (self->touch != VOLSCOPE_ERASE || volscope_easel_get_target(self->easel))
    apply(self);
  else
    volscope_session_warn(volscope_easel_get_session(self->easel),
                          _("Select a layer of labels to erase from"));
  self->is_down = false;
  on_session_changed(self, VOLSCOPE_CHANGE_BUSY);
}

static void draw_stroke(VolscopeBrush *self, const VolscopePlane *plane, cairo_t *cairo,
                        VolColour colour, double radius) {
  double pixel[2];

  for (guint i = 0; i < self->points->len; i++) {
    volscope_plane_project(plane, get_point(self, i), pixel);
    cairo_line_to(cairo, pixel[0], pixel[1]);
  }
  cairo_rel_line_to(cairo, 0, 0);

  cairo_save(cairo);
  volscope_plane_scale(plane, pixel, cairo);
  cairo_set_source_rgba(cairo, colour.red, colour.green, colour.blue, 0.6);
  cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_width(cairo, 2 * radius);
  cairo_stroke(cairo);
  cairo_restore(cairo);
}

static void draw(VolscopeTool *tool, const VolscopePlane *plane, cairo_t *cairo) {
  VolscopeBrush *self = VOLSCOPE_BRUSH(tool);
  double normals[2][3];
  double facing = 0;

  if (self->touch == VOLSCOPE_FILL || (!self->is_hovering && self->points->len == 0))
    return;
  volscope_plane_get_normal(plane, normals[0]);
  volscope_plane_get_normal(&self->plane, normals[1]);
  for (int axis = 0; axis < 3; axis++)
    facing += normals[0][axis] * normals[1][axis];

  double least = vol_scene_find_spacing(get_scene(self)) / 2;
  double radius = fmax(volscope_easel_get_paint(self->easel).radius, least);
  VolColour colour = self->touch == VOLSCOPE_ERASE ? vol_colour_from_hex(0xffffff)
                                                   : volscope_easel_get_colour(self->easel);

  if (fabs(facing) < 0.99 ||
      volscope_plane_project(plane, self->pointer.at, (double[2]){0}) > least)
    return;
  if (self->points->len > 0)
    draw_stroke(self, plane, cairo, self->touch == VOLSCOPE_ERASE ? (VolColour){0} : colour,
                radius);
  if (self->is_hovering) {
    volscope_sketch_circle(cairo, plane, self->pointer.at, radius);
    volscope_sketch_stroke(cairo, colour);
  }
}

VolscopeTool *volscope_brush_new(VolscopeEasel *easel, VolscopeTouch touch) {
  VolscopeBrush *self = g_object_new(VOLSCOPE_TYPE_BRUSH, NULL);

  self->easel = g_object_ref(easel);
  self->touch = touch;
  g_signal_connect_object(volscope_easel_get_session(easel), "changed",
                          G_CALLBACK(on_session_changed), self, G_CONNECT_SWAPPED);
  return VOLSCOPE_TOOL(self);
}

static void finalize(GObject *object) {
  VolscopeBrush *self = VOLSCOPE_BRUSH(object);

  g_array_unref(self->points);
  g_object_unref(self->easel);
  G_OBJECT_CLASS(volscope_brush_parent_class)->finalize(object);
}

static void init_tool(VolscopeToolInterface *tool) {
  tool->press = press;
  tool->drag = drag;
  tool->hover = hover;
  tool->release = release;
  tool->cancel = cancel;
  tool->draw = draw;
}

static void volscope_brush_class_init(VolscopeBrushClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void volscope_brush_init(VolscopeBrush *self) {
  self->points = g_array_new(false, false, sizeof(Point));
}
