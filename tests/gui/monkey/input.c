#include "monkey.h"

#include <X11/Xatom.h>
#include <X11/extensions/XTest.h>
#include <gdk/x11/gdkx.h>

static guint held_button;
static guint held_key;

static Display *get_display(void) {
  return gdk_x11_display_get_xdisplay(gdk_display_get_default());
}

static Window get_xid(GtkNative *native) {
  return gdk_x11_surface_get_xid(gtk_native_get_surface(native));
}

static void set_property(Display *display, Window window, const char *name, Atom type, XID value) {
  XChangeProperty(display, window, XInternAtom(display, name, false), type, 32, PropModeReplace,
                  (unsigned char *)&value, 1);
}

/* With no window manager, GTK 4.8 drags windows itself, and goes on with one that has closed. */
Display *monkey_offer_to_drag_windows(void) {
  Display *display = XOpenDisplay(NULL);
  Window root = DefaultRootWindow(display);
  Window manager = XCreateSimpleWindow(display, root, 0, 0, 1, 1, 0, 0, 0);

  set_property(display, manager, "_NET_SUPPORTING_WM_CHECK", XA_WINDOW, manager);
  set_property(display, root, "_NET_SUPPORTING_WM_CHECK", XA_WINDOW, manager);
  set_property(display, root, "_NET_SUPPORTED", XA_ATOM,
               XInternAtom(display, "_NET_WM_MOVERESIZE", false));
  XSync(display, false);
  return display;
}

/* There is no window manager to do it. The window goes to the middle of a tall screen, since
 * GTK 4.8 is critical of a popover for a widget that has been scrolled beyond the monitor. */
void monkey_focus(GtkWindow *window) {
  Display *display = get_display();
  Window xid = get_xid(GTK_NATIVE(window));

  if (gtk_window_is_active(window) && g_object_get_data(G_OBJECT(window), "is-placed"))
    return;

  g_object_set_data(G_OBJECT(window), "is-placed", window);
  XMoveWindow(display, xid, 200, DisplayHeight(display, DefaultScreen(display)) / 2);
  XRaiseWindow(display, xid);
  XSetInputFocus(display, xid, RevertToParent, CurrentTime);
  monkey_pause(1);
}

static void send_key(guint key, bool is_down) {
  XTestFakeKeyEvent(get_display(), XKeysymToKeycode(get_display(), key), is_down, CurrentTime);
}

static void send_modifiers(GdkModifierType modifiers, bool is_down) {
  if (modifiers & GDK_CONTROL_MASK)
    send_key(GDK_KEY_Control_L, is_down);
  if (modifiers & GDK_SHIFT_MASK)
    send_key(GDK_KEY_Shift_L, is_down);
  if (modifiers & GDK_ALT_MASK)
    send_key(GDK_KEY_Alt_L, is_down);
}

static void release_key(void) {
  if (held_key)
    send_key(held_key, false);
  held_key = 0;
}

static void release_button(void) {
  if (held_button)
    XTestFakeButtonEvent(get_display(), held_button, false, CurrentTime);
  held_button = 0;
}

void monkey_hold(const char *accelerator) {
  GdkModifierType modifiers;

  monkey_say("%s", accelerator);
  release_key();
  gtk_accelerator_parse(accelerator, &held_key, &modifiers);
  send_modifiers(modifiers, true);
  send_key(held_key, true);
  send_modifiers(modifiers, false);
}

void monkey_press(const char *accelerator) {
  monkey_hold(accelerator);
  release_key();
}

/* On the screen. */
static graphene_rect_t locate(GtkWidget *widget) {
  GtkNative *native = gtk_widget_get_native(widget);
  graphene_rect_t box = {0};
  double shadow[2];
  int corner[2];

  gtk_native_get_surface_transform(native, &shadow[0], &shadow[1]);
  XTranslateCoordinates(get_display(), get_xid(native), DefaultRootWindow(get_display()),
                        (int)shadow[0], (int)shadow[1], &corner[0], &corner[1], &(Window){0});
  if (gtk_widget_compute_bounds(widget, GTK_WIDGET(native), &box))
    graphene_rect_offset(&box, (float)corner[0], (float)corner[1]);
  return box;
}

static void move_within(const graphene_rect_t *box) {
  int x = (int)box->origin.x + monkey_roll(1000) * (int)box->size.width / 1000;
  int y = (int)box->origin.y + monkey_roll(1000) * (int)box->size.height / 1000;

  monkey_say("%d,%d", x, y);
  XTestFakeMotionEvent(get_display(), -1, x, y, CurrentTime);
}

void monkey_drag(GtkWidget *widget, int button, int moves) {
  graphene_rect_t box = locate(widget);

  monkey_say("button %d", button);
  release_button();
  move_within(&box);
  held_button = button;
  XTestFakeButtonEvent(get_display(), button, true, CurrentTime);
  for (int i = 0; i < moves; i++)
    move_within(&box);
  if (moves == 0 || monkey_roll(8))
    release_button();
}

void monkey_let_go(void) {
  release_key();
  release_button();
}
