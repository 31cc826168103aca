#include "views/view.h"

#include "core/base.h"
#include "render/ink/decorations.h"
#include "widgets/widget.h"
#include "world/controls.h"

#include <epoxy/gl.h>

G_DEFINE_FINAL_TYPE(VolscopeView, volscope_view, GTK_TYPE_WIDGET)

static VolPane get_scaled_pane(VolscopeView *self, int scale) {
  VolPane pane = self->part;

  pane.x = pane.y = 0;
  pane.width = MAX(gtk_widget_get_width(self->area), 1) * scale;
  pane.height = MAX(gtk_widget_get_height(self->area), 1) * scale;
  pane.density *= scale;
  pane.scale = scale;
  return pane;
}

VolPane volscope_view_get_pane(VolscopeView *self) {
  return get_scaled_pane(self, 1);
}

static bool make_plane(const VolScene *scene, const VolPane *part, VolscopePlane *plane) {
  double corner[3];
  double right[3];
  double down[3];
  double normal[3];

  if (vol_view_is_3d(part->view) || !vol_pane_pick(scene, part, 0, 0, corner) ||
      !vol_pane_pick(scene, part, 1, 0, right) || !vol_pane_pick(scene, part, 0, 1, down))
    return false;

  vol_pane_get_normal(scene, part, normal);
  for (int row = 0; row < 3; row++) {
    plane->to_world.m[row][0] = right[row] - corner[row];
    plane->to_world.m[row][1] = down[row] - corner[row];
    plane->to_world.m[row][2] = normal[row];
    plane->to_world.m[row][3] = corner[row];
  }
  return vol_affine_invert(&plane->to_world, &plane->from_world);
}

bool volscope_view_find_plane(VolscopeView *self, double x, double y, VolscopePlane *plane) {
  const VolScene *scene = volscope_session_get_scene(self->stage->session);
  VolPane pane = volscope_view_get_pane(self);
  g_autoptr(GArray) parts = vol_pane_split(scene, &pane);

  for (guint i = 0; i < parts->len; i++) {
    const VolPane *part = &g_array_index(parts, VolPane, i);

    if (x >= part->x && x < part->x + part->width && y >= part->y && y < part->y + part->height)
      return make_plane(scene, part, plane);
  }
  return false;
}

static void draw_tools(VolscopeView *self, const VolScene *scene, cairo_t *cairo) {
  VolPane pane = volscope_view_get_pane(self);
  g_autoptr(GArray) parts = vol_pane_split(scene, &pane);

  for (guint i = 0; i < parts->len; i++) {
    const VolPane *part = &g_array_index(parts, VolPane, i);
    VolscopePlane plane;

    if (!make_plane(scene, part, &plane))
      continue;
    for (guint n = 0; n < self->stage->tools->len; n++) {
      VolscopeTool *tool = self->stage->tools->pdata[n];

      cairo_save(cairo);
      cairo_rectangle(cairo, part->x, part->y, part->width, part->height);
      cairo_clip(cairo);
      if (VOLSCOPE_TOOL_GET_IFACE(tool)->draw)
        VOLSCOPE_TOOL_GET_IFACE(tool)->draw(tool, &plane, cairo);
      cairo_restore(cairo);
    }
  }
}

/* Where the keys dig and build. */
static void draw_sight(VolPane pane, cairo_t *cairo) {
  cairo_arc(cairo, pane.width / 2.0, pane.height / 2.0, 2.5, 0, 2 * G_PI);
  cairo_set_source_rgba(cairo, 1, 1, 1, 0.9);
  cairo_fill_preserve(cairo);
  cairo_set_source_rgba(cairo, 0, 0, 0, 0.5);
  cairo_set_line_width(cairo, 1);
  cairo_stroke(cairo);
}

static void snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
  VolscopeView *self = VOLSCOPE_VIEW(widget);
  int scale = gtk_widget_get_scale_factor(widget);

  gtk_widget_snapshot_child(widget, self->area, snapshot);
  if (!self->canvas)
    return;

  g_autoptr(VolScene) scene = volscope_session_dup_shown(self->stage->session, self->part.view);
  VolPane pane = get_scaled_pane(self, scale);
  cairo_t *cairo =
    gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, gtk_widget_get_width(widget),
                                                            gtk_widget_get_height(widget)));

  cairo_save(cairo);
  cairo_scale(cairo, 1.0 / scale, 1.0 / scale);
  vol_decorations_draw(cairo, scene, &pane, &self->status);
  cairo_restore(cairo);
  draw_tools(self, scene, cairo);
  if (volscope_view_is_first_person(self))
    draw_sight(volscope_view_get_pane(self), cairo);
  cairo_destroy(cairo);
}

void volscope_view_redraw(VolscopeView *self) {
  gtk_gl_area_queue_render(GTK_GL_AREA(self->area));
}

static gboolean refine(void *data) {
  VolscopeView *self = data;

  self->refining = 0;
  volscope_view_redraw(self);
  return G_SOURCE_REMOVE;
}

static void trace(VolscopeView *self, const VolScene *scene) {
  bool is_final = !self->status.again && !self->status.loading && !self->stage->is_moving;

  volscope_log_drawing(self->area, "%d layers=%u reduction=%d final=%d", self->part.view,
                       scene->layers->len, (int)self->status.reduction, is_final);
}

static gint64 get_frame_time(VolscopeView *self) {
  return gdk_frame_clock_get_frame_time(gtk_widget_get_frame_clock(self->area));
}

/* The first 3D picture is slow to make, so the slices beside it reach the screen before it. */
static bool yields_to_slices(VolscopeView *self) {
  gint64 shown = self->stage->slices_shown;

  if (!vol_view_is_3d(self->part.view) || self->part.siblings == 0 ||
      (shown != 0 && shown != get_frame_time(self)))
    return false;

  glClearColor(0, 0, 0, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  self->status = (VolDrawStatus){.again = shown != 0, .reduction = 1};
  return true;
}

/* An error that comes with every frame could otherwise never be dismissed. */
static void complain(VolscopeStage *stage, const GError *error) {
  stage->is_out_of_memory |= g_error_matches(error, VOL_ERROR, VOL_ERROR_MEMORY);
  if (g_strcmp0(stage->complaint, error->message) == 0)
    return;
  g_free(stage->complaint);
  stage->complaint = g_strdup(error->message);
  volscope_session_report(stage->session, error);
}

static void draw(VolscopeView *self, const VolScene *scene) {
  VolPane pane = get_scaled_pane(self, gtk_widget_get_scale_factor(self->area));
  VolDrawFlags flags = self->stage->is_moving ? VOL_DRAW_MOVING : 0;
  g_autoptr(GError) error = NULL;

  if (!vol_canvas_draw(self->canvas, scene, &pane, flags, &self->status, &error))
    complain(self->stage, error);
}

static gboolean on_render(VolscopeView *self) {
  VolscopeStage *stage = self->stage;
  g_autoptr(VolScene) scene = volscope_session_dup_shown(stage->session, self->part.view);

  if (self->canvas && !yields_to_slices(self)) {
    draw(self, scene);
    trace(self, scene);
    if (!stage->slices_shown && scene->layers->len > 0 && !self->status.loading)
      stage->slices_shown = get_frame_time(self);
  }

  if (self->status.again && !self->refining)
    self->refining = g_idle_add(refine, self);
  return true;
}

static void wake(void *source) {
  g_source_set_ready_time(source, 0);
}

static void report_no_gl(VolscopeStage *stage, const GError *cause) {
  g_autoptr(GError) error = g_error_new(
    VOL_ERROR, VOL_ERROR_GPU,
    _("The images cannot be shown, because no graphics driver with OpenGL 4.3 was found. Install "
      "the driver for your graphics card, or Mesa (libgl1-mesa-dri), which needs none. The system "
      "said: %s"),
    cause->message);

  complain(stage, error);
}

static void on_realize(VolscopeView *self, GtkGLArea *area) {
  VolscopeStage *stage = self->stage;
  g_autoptr(GError) error = NULL;

  gtk_gl_area_make_current(area);
  if (gtk_gl_area_get_error(area))
    error = g_error_copy(gtk_gl_area_get_error(area));
  else if (!stage->renderer)
    stage->renderer = vol_renderer_new(wake, stage->wake, &error);

  if (error) {
    g_autoptr(GError) note = g_error_new_literal(VOL_ERROR, VOL_ERROR_GPU, _("No OpenGL 4.3"));

    gtk_gl_area_set_error(area, note);
    report_no_gl(stage, error);
    return;
  }
  self->canvas = vol_canvas_new(stage->renderer);
  stage->canvases++;
}

static void on_unrealize(VolscopeView *self, GtkGLArea *area) {
  g_clear_handle_id(&self->refining, g_source_remove);
  if (!self->canvas)
    return;

  gtk_gl_area_make_current(area);
  g_clear_pointer(&self->canvas, vol_canvas_free);
  if (--self->stage->canvases == 0)
    g_clear_pointer(&self->stage->renderer, vol_renderer_free);
}

static void dispose(GObject *object) {
  g_clear_pointer(&VOLSCOPE_VIEW(object)->area, gtk_widget_unparent);
  G_OBJECT_CLASS(volscope_view_parent_class)->dispose(object);
}

static void volscope_view_class_init(VolscopeViewClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->dispose = dispose;
  widget_class->snapshot = snapshot;
  gtk_widget_class_set_layout_manager_type(widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_set_css_name(widget_class, "volscope-view");
  gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void volscope_view_init(VolscopeView *self) {
  self->area = gtk_gl_area_new();
#if GTK_CHECK_VERSION(4, 12, 0)
  gtk_gl_area_set_allowed_apis(GTK_GL_AREA(self->area), GDK_GL_API_GL);
#endif
  gtk_gl_area_set_required_version(GTK_GL_AREA(self->area), 4, 3);
  g_signal_connect_swapped(self->area, "realize", G_CALLBACK(on_realize), self);
  g_signal_connect_swapped(self->area, "unrealize", G_CALLBACK(on_unrealize), self);
  g_signal_connect_swapped(self->area, "render", G_CALLBACK(on_render), self);
  gtk_widget_set_parent(self->area, GTK_WIDGET(self));
  gtk_widget_set_focusable(GTK_WIDGET(self), true);
}

VolscopeView *volscope_view_new(VolscopeStage *stage) {
  VolscopeView *self = g_object_new(VOLSCOPE_TYPE_VIEW, NULL);

  self->stage = stage;
  volscope_view_add_input(self);
  volscope_view_add_controls(self);
  return self;
}

void volscope_view_set_part(VolscopeView *self, const VolPane *part) {
  const VolScene *scene = volscope_session_get_scene(self->stage->session);

  self->part = *part;
  volscope_set_accessible_label(self, vol_pane_get_title(scene, part));
  volscope_view_redraw(self);
}
