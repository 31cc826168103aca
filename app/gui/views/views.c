#include "views/views.h"

#include "views/view.h"
#include "world/controls.h"

enum {
  VIEW_COUNT = 4,
  GAP = 2,
  STILL_AFTER = 200, /* milliseconds with no change */
  REDRAWING = VOLSCOPE_CHANGE_LAYERS | VOLSCOPE_CHANGE_STYLE | VOLSCOPE_CHANGE_SCENE |
              VOLSCOPE_CHANGE_CURSOR | VOLSCOPE_CHANGE_FRAME | VOLSCOPE_CHANGE_PREVIEW |
              VOLSCOPE_CHANGE_CAMERA,
};

struct _VolscopeViews {
  GtkWidget parent;
  VolscopeStage stage;
  VolscopeView *views[VIEW_COUNT]; /* the three slices, then 3D; a mosaic takes the first */
  VolView restored;                /* what the layout was before a view was maximised */
  guint stillness;
};

G_DEFINE_FINAL_TYPE(VolscopeViews, volscope_views, GTK_TYPE_WIDGET)

static int get_slot(VolView view) {
  return vol_view_is_slice(view) ? (int)view : vol_view_is_3d(view) ? VIEW_COUNT - 1 : 0;
}

static void place(VolscopeViews *self, const VolPane *part, int width, int height) {
  VolscopeView *view = self->views[get_slot(part->view)];
  GtkAllocation box = {part->x, part->y, part->width, part->height};
  int least;

  if (box.x + box.width < width)
    box.width -= GAP;
  if (box.y + box.height < height)
    box.height -= GAP;
  volscope_view_set_part(view, part);
  gtk_widget_measure(GTK_WIDGET(view), GTK_ORIENTATION_HORIZONTAL, -1, &least, NULL, NULL, NULL);
  gtk_widget_size_allocate(GTK_WIDGET(view), &box, -1);
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline) {
  VolscopeViews *self = VOLSCOPE_VIEWS(widget);
  const VolScene *scene = volscope_session_get_scene(self->stage.session);
  VolPane whole = {scene->view, width, height};

  if (scene->view != VOL_VIEW_ORTHO && scene->view != VOL_VIEW_QUAD) {
    place(self, &whole, width, height);
    return;
  }

  g_autoptr(GArray) parts = vol_pane_split(scene, &whole);

  for (guint i = 0; i < parts->len; i++)
    place(self, &g_array_index(parts, VolPane, i), width, height);
}

static void lay_out(VolscopeViews *self) {
  VolScene *scene = volscope_session_get_scene(self->stage.session);

  /* Input may come before the next allocation, and the world that was shown may be gone. */
  self->views[VIEW_COUNT - 1]->part.view = vol_scene_get_3d_view(scene);
  if (vol_view_is_3d(scene->view))
    scene->view = vol_scene_get_3d_view(scene);

  for (int slot = 0; slot < VIEW_COUNT; slot++) {
    bool is_shown = scene->view == VOL_VIEW_ORTHO  ? slot < VIEW_COUNT - 1
                    : scene->view == VOL_VIEW_QUAD ? true
                                                   : slot == get_slot(scene->view);

    gtk_widget_set_visible(GTK_WIDGET(self->views[slot]), is_shown);
  }
  gtk_widget_queue_allocate(GTK_WIDGET(self));
}

static void redraw(VolscopeViews *self) {
  for (int slot = 0; slot < VIEW_COUNT; slot++)
    volscope_view_redraw(self->views[slot]);
}

static gboolean on_still(void *data) {
  VolscopeViews *self = data;

  if (self->stage.is_moving)
    redraw(self);
  self->stage.is_moving = false;
  self->stillness = 0;
  return G_SOURCE_REMOVE;
}

/* A change that follows hard on another is a movement, whatever makes it: a drag, a slider, a key
 * held down. */
static void note_change(VolscopeViews *self) {
  self->stage.is_moving = self->stillness != 0;
  g_clear_handle_id(&self->stillness, g_source_remove);
  self->stillness = g_timeout_add_full(G_PRIORITY_DEFAULT_IDLE, STILL_AFTER, on_still, self, NULL);
}

/* There may be room now that the layers are not as they were. The contexts are renewed too: Mesa
 * crashes in those that have outlived a renderer. */
static void renew_renderer(VolscopeViews *self) {
  GtkWidget *widget = GTK_WIDGET(self);
  bool was_mapped = gtk_widget_get_mapped(widget);
  bool had_focus = gtk_widget_get_focus_child(widget);

  self->stage.is_out_of_memory = false;
  g_clear_pointer(&self->stage.complaint, g_free);
  gtk_widget_unrealize(widget);
  if (was_mapped)
    gtk_widget_map(widget);
  if (had_focus)
    volscope_views_focus(self);
}

static void on_changed(VolscopeViews *self, VolscopeChange what) {
  VolscopeView *solid = self->views[VIEW_COUNT - 1];

  if ((what & (VOLSCOPE_CHANGE_LAYERS | VOLSCOPE_CHANGE_SCENE)) ||
      solid->part.view != vol_scene_get_3d_view(volscope_session_get_scene(self->stage.session))) {
    bool had_focus = gtk_widget_get_focus_child(GTK_WIDGET(self));

    lay_out(self);
    if (had_focus)
      volscope_views_focus(self);
  }

  if (what & VOLSCOPE_CHANGE_LAYERS)
    g_clear_pointer(&self->stage.complaint, g_free);
  if (self->stage.is_out_of_memory && !self->stillness &&
      (what & (VOLSCOPE_CHANGE_LAYERS | VOLSCOPE_CHANGE_STYLE)))
    renew_renderer(self);

  if (what & REDRAWING) {
    if (!(what & (VOLSCOPE_CHANGE_LAYERS | VOLSCOPE_CHANGE_PREVIEW)))
      note_change(self);
    redraw(self);
  } else if (what & VOLSCOPE_CHANGE_EYE) {
    note_change(self);
    volscope_view_redraw(solid);
  } else if (what & VOLSCOPE_CHANGE_OVERLAY) {
    for (int slot = 0; slot < VIEW_COUNT; slot++)
      if (!vol_view_is_3d(self->views[slot]->part.view))
        gtk_widget_queue_draw(GTK_WIDGET(self->views[slot]));
  }
}

static gboolean dispatch_wake(GSource *source, GSourceFunc unused, void *self) {
  g_source_set_ready_time(source, -1);
  redraw(self);
  return G_SOURCE_CONTINUE;
}

static void maximise(GtkWidget *widget, const char *action, GVariant *target) {
  VolscopeViews *self = VOLSCOPE_VIEWS(widget);
  VolScene *scene = volscope_session_get_scene(self->stage.session);
  VolView view = g_variant_get_int32(target);

  if (scene->view == view) {
    scene->view = self->restored;
  } else {
    self->restored = scene->view;
    scene->view = view;
  }
  volscope_session_notify(self->stage.session, VOLSCOPE_CHANGE_SCENE);
}

void volscope_views_focus(VolscopeViews *self) {
  GtkWidget *view = gtk_widget_get_focus_child(GTK_WIDGET(self));

  if (volscope_view_is_first_person(self->views[VIEW_COUNT - 1]))
    view = GTK_WIDGET(self->views[VIEW_COUNT - 1]);
  for (int slot = 0; slot < VIEW_COUNT && !(view && gtk_widget_get_visible(view)); slot++)
    view = GTK_WIDGET(self->views[slot]);
  gtk_widget_grab_focus(view);
}

void volscope_views_focus_3d(VolscopeViews *self) {
  gtk_widget_grab_focus(GTK_WIDGET(self->views[VIEW_COUNT - 1]));
}

VolscopeExplorer *volscope_views_get_explorer(VolscopeViews *self) {
  return self->stage.explorer;
}

static void dispose(GObject *object) {
  VolscopeViews *self = VOLSCOPE_VIEWS(object);

  g_clear_handle_id(&self->stillness, g_source_remove);
  for (int slot = 0; slot < VIEW_COUNT; slot++)
    if (self->views[slot])
      gtk_widget_unparent(GTK_WIDGET(g_steal_pointer(&self->views[slot])));
  G_OBJECT_CLASS(volscope_views_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
  VolscopeViews *self = VOLSCOPE_VIEWS(object);

  g_source_destroy(self->stage.wake);
  g_source_unref(self->stage.wake);
  g_free(self->stage.complaint);
  g_ptr_array_unref(self->stage.tools);
  g_object_unref(self->stage.explorer);
  g_object_unref(self->stage.session);
  G_OBJECT_CLASS(volscope_views_parent_class)->finalize(object);
}

static void volscope_views_class_init(VolscopeViewsClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->dispose = dispose;
  G_OBJECT_CLASS(class)->finalize = finalize;
  widget_class->size_allocate = size_allocate;
  gtk_widget_class_set_css_name(widget_class, "volscope-views");
  gtk_widget_class_install_action(widget_class, "views.maximise", "i", maximise);
}

static void volscope_views_init(VolscopeViews *self) {
  static GSourceFuncs waking = {.dispatch = dispatch_wake};

  self->restored = VOL_VIEW_QUAD;
  self->stage.tools = g_ptr_array_new_with_free_func(g_object_unref);
  self->stage.wake = g_source_new(&waking, sizeof(GSource));
  g_source_set_callback(self->stage.wake, NULL, self, NULL);
  g_source_attach(self->stage.wake, NULL);

  gtk_widget_set_size_request(GTK_WIDGET(self), 240, 200);
  gtk_widget_set_hexpand(GTK_WIDGET(self), true);
  gtk_widget_set_vexpand(GTK_WIDGET(self), true);
}

VolscopeViews *volscope_views_new(VolscopeSession *session) {
  VolscopeViews *self = g_object_new(VOLSCOPE_TYPE_VIEWS, NULL);

  self->stage.session = g_object_ref(session);
  self->stage.explorer = volscope_explorer_new(session);
  for (int slot = 0; slot < VIEW_COUNT; slot++) {
    self->views[slot] = volscope_view_new(&self->stage);
    gtk_widget_set_parent(GTK_WIDGET(self->views[slot]), GTK_WIDGET(self));
  }
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->stage.explorer, "entered", G_CALLBACK(volscope_views_focus_3d),
                          self, G_CONNECT_SWAPPED);
  lay_out(self);
  return self;
}

void volscope_views_add_tool(VolscopeViews *self, VolscopeTool *tool) {
  g_ptr_array_add(self->stage.tools, tool);
}

void volscope_views_set_tool(VolscopeViews *self, VolscopeTool *tool) {
  VolscopeTool *old = self->stage.tool;

  if (old && VOLSCOPE_TOOL_GET_IFACE(old)->cancel)
    VOLSCOPE_TOOL_GET_IFACE(old)->cancel(old);
  self->stage.tool = tool;
  for (int slot = 0; slot < VIEW_COUNT - 1; slot++)
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self->views[slot]), tool ? "crosshair" : NULL);
  volscope_session_notify(self->stage.session, VOLSCOPE_CHANGE_OVERLAY);
}
