#include "world/controls.h"

#include "core/base.h"
#include "widgets/widget.h"

/* Pixels that a click may slip before it is a look around. */
enum { SLIP = 4 };

enum {
  FORWARD,
  BACK,
  RIGHT,
  LEFT,
  UP,
  DOWN,
  TURN_RIGHT,
  TURN_LEFT,
  TURN_DOWN,
  TURN_UP,
  HURRY,
  KEYS
};

static const guint held_keys[KEYS] = {
  GDK_KEY_w,     GDK_KEY_s,    GDK_KEY_d,    GDK_KEY_a,  GDK_KEY_space,   GDK_KEY_c,
  GDK_KEY_Right, GDK_KEY_Left, GDK_KEY_Down, GDK_KEY_Up, GDK_KEY_Shift_L,
};

typedef struct {
  VolscopeView *view;
  bool is_held[KEYS];
  double dragged[2];
  bool is_looking;
} Controls;

static VolscopeExplorer *get_explorer(const Controls *controls) {
  return controls->view->stage->explorer;
}

bool volscope_view_is_first_person(VolscopeView *view) {
  return view->part.view == VOL_VIEW_WORLD &&
         volscope_explorer_get_gait(view->stage->explorer) != VOLSCOPE_GAIT_ORBIT;
}

static void send_urge(const Controls *controls) {
  const bool *held = controls->is_held;

  volscope_explorer_urge(get_explorer(controls),
                         (VolscopeUrge){held[FORWARD] - held[BACK], held[RIGHT] - held[LEFT],
                                        held[UP] - held[DOWN], held[TURN_RIGHT] - held[TURN_LEFT],
                                        held[TURN_DOWN] - held[TURN_UP], held[HURRY]});
}

/* Returns whether it is a key to hold. */
static bool hold(Controls *controls, guint key, bool is_down) {
  for (int i = 0; i < KEYS; i++) {
    if (held_keys[i] != gdk_keyval_to_lower(key))
      continue;
    if (controls->is_held[i] != is_down) {
      controls->is_held[i] = is_down;
      send_urge(controls);
    }
    return true;
  }
  return false;
}

static void edit(const Controls *controls, VolBrushMode mode, double x, double y) {
  VolPane pane = volscope_view_get_pane(controls->view);

  volscope_explorer_edit(get_explorer(controls), mode, &pane, x, y);
}

static gboolean on_key_pressed(Controls *controls, guint key, guint code, GdkModifierType keys) {
  VolscopeExplorer *explorer = get_explorer(controls);
  VolPane pane = volscope_view_get_pane(controls->view);
  bool is_flying = volscope_explorer_get_gait(explorer) == VOLSCOPE_GAIT_FLY;

  if (!volscope_view_is_first_person(controls->view) || (keys & (GDK_CONTROL_MASK | GDK_ALT_MASK)))
    return false;

  key = gdk_keyval_to_lower(key);
  if (key == GDK_KEY_f)
    volscope_explorer_set_gait(explorer, is_flying ? VOLSCOPE_GAIT_WALK : VOLSCOPE_GAIT_FLY);
  else if (key == GDK_KEY_q || key == GDK_KEY_e)
    edit(controls, key == GDK_KEY_q ? VOL_BRUSH_DIG : VOL_BRUSH_ADD, pane.width / 2.0,
         pane.height / 2.0);
  else if (key != GDK_KEY_r)
    return hold(controls, key, true);
  return true;
}

static void on_key_released(Controls *controls, guint key) {
  hold(controls, key, false);
}

static void on_focus_left(Controls *controls) {
  for (int i = 0; i < KEYS; i++)
    hold(controls, held_keys[i], false);
}

static void on_drag_begin(GtkGesture *gesture, double x, double y, Controls *controls) {
  bool is_ours = volscope_view_is_first_person(controls->view);

  gtk_gesture_set_state(gesture, is_ours ? GTK_EVENT_SEQUENCE_CLAIMED : GTK_EVENT_SEQUENCE_DENIED);
  controls->dragged[0] = controls->dragged[1] = 0;
  controls->is_looking = !is_ours;
  gtk_widget_grab_focus(GTK_WIDGET(controls->view));
}

static void on_drag_update(GtkGesture *gesture, double right, double down, Controls *controls) {
  const VolScene *scene = volscope_session_get_scene(controls->view->stage->session);
  double degrees = 2 * scene->field_of_view / volscope_view_get_pane(controls->view).height;

  controls->is_looking = controls->is_looking || hypot(right, down) > SLIP;
  if (!controls->is_looking)
    return;
  volscope_explorer_turn(get_explorer(controls), (right - controls->dragged[0]) * degrees,
                         (down - controls->dragged[1]) * degrees);
  controls->dragged[0] = right;
  controls->dragged[1] = down;
}

static void on_drag_end(GtkGestureDrag *gesture, double right, double down, Controls *controls) {
  guint button = gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(gesture));
  VolBrushMode mode = button == GDK_BUTTON_PRIMARY     ? VOL_BRUSH_DIG
                      : button == GDK_BUTTON_SECONDARY ? VOL_BRUSH_ADD
                                                       : VOL_BRUSH_PAINT;
  double x;
  double y;

  if (!controls->is_looking && volscope_view_is_first_person(controls->view) &&
      gtk_gesture_drag_get_start_point(gesture, &x, &y))
    edit(controls, mode, x, y);
}

static void *add_first(VolscopeView *view, void *controller) {
  gtk_event_controller_set_propagation_phase(controller, GTK_PHASE_CAPTURE);
  return volscope_add_controller(view, controller);
}

void volscope_view_add_controls(VolscopeView *view) {
  GtkGestureSingle *drag = add_first(view, gtk_gesture_drag_new());
  GtkEventController *keys = add_first(view, gtk_event_controller_key_new());
  GtkEventController *focus = add_first(view, gtk_event_controller_focus_new());
  Controls *controls = g_new0(Controls, 1);

  controls->view = view;
  g_object_set_data_full(G_OBJECT(view), "controls", controls, g_free);

  gtk_gesture_single_set_button(drag, 0);
  g_signal_connect(drag, "drag-begin", G_CALLBACK(on_drag_begin), controls);
  g_signal_connect(drag, "drag-update", G_CALLBACK(on_drag_update), controls);
  g_signal_connect(drag, "drag-end", G_CALLBACK(on_drag_end), controls);
  g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key_pressed), controls);
  g_signal_connect_swapped(keys, "key-released", G_CALLBACK(on_key_released), controls);
  g_signal_connect_swapped(focus, "leave", G_CALLBACK(on_focus_left), controls);
}
