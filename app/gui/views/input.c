/* The mouse, the touchpad and the keyboard in a view. */
#include "views/view.h"

#include "core/base.h"
#include "widgets/widget.h"
#include "world/controls.h"

typedef enum { DRAG_NOTHING, DRAG_CURSOR, DRAG_TOOL, DRAG_PAN, DRAG_ORBIT, DRAG_CONTRAST } Drag;

typedef struct {
  VolscopeView *view;
  Drag drag;
  VolscopePlane plane; /* where a tool's drag began */
  double start[2];
  double last[2];
  double pointer[2];
  double scrolled; /* the part of a slice that a touchpad has left over */
  double pinched;
} Input;

static const double zoom_step = 1.15;

static VolscopeSession *get_session(const Input *input) {
  return input->view->stage->session;
}

static VolScene *get_scene(const Input *input) {
  return volscope_session_get_scene(get_session(input));
}

static bool is_3d(const Input *input) {
  return vol_view_is_3d(input->view->part.view);
}

static void redraw_overlays(const Input *input) {
  volscope_session_notify(get_session(input), VOLSCOPE_CHANGE_OVERLAY);
}

static void tell_tool(const Input *input, VolscopeToolEvent event, const VolscopePlane *plane,
                      const double pixel[2]) {
  double world[3] = {pixel[0], pixel[1], 0};

  if (!event)
    return;
  if (plane)
    vol_affine_apply(&plane->to_world, world, world);
  event(input->view->stage->tool, plane, plane ? world : NULL);
  redraw_overlays(input);
}

static const VolscopeToolInterface *get_tool(const Input *input) {
  static const VolscopeToolInterface none;
  VolscopeTool *tool = input->view->stage->tool;

  return tool ? VOLSCOPE_TOOL_GET_IFACE(tool) : &none;
}

static void move_cursor(const Input *input, double x, double y) {
  VolPane pane = volscope_view_get_pane(input->view);
  double world[3];

  if (vol_pane_pick(get_scene(input), &pane, x, y, world))
    volscope_session_set_cursor(get_session(input), world);
}

static void zoom(const Input *input, double factor, double x, double y) {
  VolPane pane = volscope_view_get_pane(input->view);

  if (volscope_view_is_first_person(input->view))
    return;
  vol_pane_zoom(get_scene(input), &pane, factor, x, y);
  volscope_session_notify(get_session(input), VOLSCOPE_CHANGE_CAMERA);
}

static void step(const Input *input, int slices) {
  VolPane pane = volscope_view_get_pane(input->view);

  vol_pane_step(get_scene(input), &pane, slices);
  volscope_session_notify(get_session(input), VOLSCOPE_CHANGE_CURSOR);
}

/* Labels and meshes have no contrast, so with those selected it is the base's. */
static void drag_contrast(const Input *input, double right, double down) {
  VolLayer *layer = volscope_session_get_selected(get_session(input));
  const VolHeader *header = layer ? vol_layer_get_header(layer) : NULL;

  if (!header || header->content == VOL_CONTENT_MASK || layer->colormap == VOL_COLORMAP_LABELS)
    layer = vol_scene_get_base(get_scene(input));
  if (!layer)
    return;
  vol_layer_drag_window(layer, right, down);
  volscope_session_notify(get_session(input), VOLSCOPE_CHANGE_STYLE);
}

static void move(const Input *input, Drag drag, double right, double down) {
  VolPane pane = volscope_view_get_pane(input->view);

  if (drag == DRAG_CONTRAST) {
    drag_contrast(input, right / pane.width, down / pane.height);
    return;
  }

  (drag == DRAG_PAN ? vol_pane_pan : vol_pane_orbit)(get_scene(input), &pane, right, down);
  volscope_session_notify(get_session(input), VOLSCOPE_CHANGE_CAMERA);
}

static Drag choose_drag(Input *input, GtkGesture *gesture) {
  guint button = gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(gesture));
  GdkModifierType keys =
    gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture));

  if (button == GDK_BUTTON_SECONDARY)
    return DRAG_CONTRAST;
  if (button == GDK_BUTTON_MIDDLE || (keys & GDK_SHIFT_MASK))
    return DRAG_PAN;
  if (button != GDK_BUTTON_PRIMARY)
    return DRAG_NOTHING;
  if (is_3d(input) || (keys & GDK_CONTROL_MASK))
    return DRAG_ORBIT;
  if (!input->view->stage->tool)
    return DRAG_CURSOR;
  return volscope_view_find_plane(input->view, input->start[0], input->start[1], &input->plane)
           ? DRAG_TOOL
           : DRAG_NOTHING;
}

static void on_drag_begin(GtkGesture *gesture, double x, double y, Input *input) {
  input->start[0] = input->last[0] = x;
  input->start[1] = input->last[1] = y;
  input->drag = choose_drag(input, gesture);
  gtk_widget_grab_focus(GTK_WIDGET(input->view));

  if (input->drag == DRAG_CURSOR)
    move_cursor(input, x, y);
  else if (input->drag == DRAG_TOOL)
    tell_tool(input, get_tool(input)->press, &input->plane, input->start);
}

/* GTK merges the moves that come within one frame, which would cut the corners of a stroke. */
static void drag_tool(const Input *input, GdkEvent *event, const double at[2]) {
  guint count = 0;
  g_autofree GdkTimeCoord *merged = gdk_event_get_event_type(event) == GDK_MOTION_NOTIFY
                                      ? gdk_event_get_history(event, &count)
                                      : NULL;
  double now[2];

  gdk_event_get_position(event, &now[0], &now[1]);
  for (guint i = 0; i < count; i++)
    if (merged[i].flags & GDK_AXIS_FLAG_X)
      tell_tool(input, get_tool(input)->drag, &input->plane,
                (double[]){at[0] + merged[i].axes[GDK_AXIS_X] - now[0],
                           at[1] + merged[i].axes[GDK_AXIS_Y] - now[1]});
  tell_tool(input, get_tool(input)->drag, &input->plane, at);
}

static void on_drag_update(GtkGesture *gesture, double right, double down, Input *input) {
  double at[2] = {input->start[0] + right, input->start[1] + down};

  if (input->drag == DRAG_CURSOR)
    move_cursor(input, at[0], at[1]);
  else if (input->drag == DRAG_TOOL)
    drag_tool(input,
              gtk_gesture_get_last_event(
                gesture, gtk_gesture_single_get_current_sequence(GTK_GESTURE_SINGLE(gesture))),
              at);
  else if (input->drag != DRAG_NOTHING)
    move(input, input->drag, at[0] - input->last[0], at[1] - input->last[1]);
  memcpy(input->last, at, sizeof at);
}

static void on_drag_end(GtkGesture *gesture, double right, double down, Input *input) {
  if (input->drag == DRAG_TOOL)
    tell_tool(input, get_tool(input)->release, &input->plane, input->last);
  else if (input->drag == DRAG_ORBIT && is_3d(input) && hypot(right, down) < 2)
    move_cursor(input, input->start[0], input->start[1]);
  input->drag = DRAG_NOTHING;
}

static void maximise(const Input *input) {
  gtk_widget_activate_action(GTK_WIDGET(input->view), "views.maximise", "i",
                             input->view->part.view);
}

static void on_click(GtkGesture *gesture, int count, double x, double y, Input *input) {
  if (count == 2 && (!input->view->stage->tool || is_3d(input))) {
    input->drag = DRAG_NOTHING;
    maximise(input);
  }
}

static void on_motion(GtkEventController *controller, double x, double y, Input *input) {
  VolscopePlane plane;

  input->pointer[0] = x;
  input->pointer[1] = y;
  if (input->drag == DRAG_NOTHING && get_tool(input)->hover &&
      volscope_view_find_plane(input->view, x, y, &plane))
    tell_tool(input, get_tool(input)->hover, &plane, input->pointer);
}

static void on_leave(GtkEventController *controller, Input *input) {
  tell_tool(input, get_tool(input)->hover, NULL, input->pointer);
}

static gboolean on_scroll(GtkEventControllerScroll *scroll, double right, double down,
                          Input *input) {
  GdkModifierType keys = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(scroll));
  bool is_in_pixels = gtk_event_controller_scroll_get_unit(scroll) == GDK_SCROLL_UNIT_SURFACE;
  double notches = -down / (is_in_pixels ? 16 : 1);
  double slices;

  if (is_3d(input) || (keys & GDK_CONTROL_MASK)) {
    zoom(input, pow(zoom_step, notches), input->pointer[0], input->pointer[1]);
    return true;
  }

  input->scrolled = modf(input->scrolled + notches * (keys & GDK_SHIFT_MASK ? 10 : 1), &slices);
  if (slices != 0)
    step(input, (int)slices);
  return true;
}

static void on_pinch_begin(Input *input) {
  input->drag = DRAG_NOTHING;
  input->pinched = 1;
}

static void on_pinch(GtkGesture *gesture, double scale, Input *input) {
  double x;
  double y;

  if (gtk_gesture_get_bounding_box_center(gesture, &x, &y))
    zoom(input, scale / input->pinched, x, y);
  input->pinched = scale;
}

/* Steps through the slices of the plane that lies most nearly across a direction on the screen. */
static void nudge_cursor(const Input *input, int right, int down) {
  VolScene *scene = get_scene(input);
  VolscopePlane plane;
  VolPane best = {0};
  double most = 0;

  if (!volscope_view_find_plane(input->view, 1, 1, &plane))
    return;

  for (VolView view = VOL_VIEW_AXIAL; view <= VOL_VIEW_SAGITTAL; view++) {
    VolPane pane = {view, 1, 1};
    double normal[3];
    double along = 0;

    vol_pane_get_normal(scene, &pane, normal);
    for (int row = 0; row < 3; row++)
      along += normal[row] * (right * plane.to_world.m[row][0] + down * plane.to_world.m[row][1]);
    if (fabs(along) > fabs(most)) {
      most = normal[VOL_VIEW_SAGITTAL - view] < 0 ? -along : along;
      best = pane;
    }
  }
  vol_pane_step(scene, &best, most > 0 ? 1 : -1);
  volscope_session_notify(get_session(input), VOLSCOPE_CHANGE_CURSOR);
}

static void press_arrow(const Input *input, GdkModifierType keys, int right, int down) {
  enum { PIXELS = 16 };

  if (keys & GDK_SHIFT_MASK)
    move(input, DRAG_PAN, PIXELS * right, PIXELS * down);
  else if (is_3d(input) || (keys & GDK_CONTROL_MASK))
    move(input, DRAG_ORBIT, PIXELS * right, PIXELS * down);
  else
    nudge_cursor(input, right, down);
}

static gboolean on_key(GtkEventController *controller, guint key, guint code, GdkModifierType keys,
                       Input *input) {
  VolPane pane = volscope_view_get_pane(input->view);
  int right = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
  int down = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);
  int slices = (key == GDK_KEY_Page_Up) - (key == GDK_KEY_Page_Down);
  int larger = (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add) -
               (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract);

  if (keys & GDK_ALT_MASK)
    return false;

  if (right || down)
    press_arrow(input, keys, right, down);
  else if (slices && !is_3d(input))
    step(input, slices * (keys & GDK_SHIFT_MASK ? 10 : 1));
  else if (larger)
    zoom(input, pow(zoom_step, larger), pane.width / 2.0, pane.height / 2.0);
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter)
    maximise(input);
  else
    return false;
  return true;
}

void volscope_view_add_input(VolscopeView *self) {
  GtkGesture *click = volscope_add_controller(self, gtk_gesture_click_new());
  GtkGestureSingle *drag = volscope_add_controller(self, gtk_gesture_drag_new());
  GtkGesture *pinch = volscope_add_controller(self, gtk_gesture_zoom_new());
  GtkEventController *motion = volscope_add_controller(self, gtk_event_controller_motion_new());
  GtkEventController *keys = volscope_add_controller(self, gtk_event_controller_key_new());
  GtkEventController *scroll = volscope_add_controller(
    self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_VERTICAL));
  Input *input = g_new0(Input, 1);

  input->view = self;
  g_object_set_data_full(G_OBJECT(self), "input", input, g_free);

  gtk_gesture_single_set_button(drag, 0);
  g_signal_connect(drag, "drag-begin", G_CALLBACK(on_drag_begin), input);
  g_signal_connect(drag, "drag-update", G_CALLBACK(on_drag_update), input);
  g_signal_connect(drag, "drag-end", G_CALLBACK(on_drag_end), input);
  g_signal_connect(click, "pressed", G_CALLBACK(on_click), input);
  g_signal_connect_swapped(pinch, "begin", G_CALLBACK(on_pinch_begin), input);
  g_signal_connect(pinch, "scale-changed", G_CALLBACK(on_pinch), input);
  g_signal_connect(motion, "motion", G_CALLBACK(on_motion), input);
  g_signal_connect(motion, "leave", G_CALLBACK(on_leave), input);
  g_signal_connect(keys, "key-pressed", G_CALLBACK(on_key), input);
  g_signal_connect(scroll, "scroll", G_CALLBACK(on_scroll), input);
}
