/* The whole app, with a user who acts at random. Only the file chooser is not the real one. */
#pragma once

#include <X11/Xlib.h>

#include "window/window.h"

#define PICK(array) ((array)[monkey_roll(G_N_ELEMENTS(array))])

/* main.c */

/* From 0 to `count` - 1. */
int monkey_roll(int count);

/* Lets the app run for so many milliseconds. */
void monkey_pause(int milliseconds);

/* Adds to the line of the present action in the log. */
void monkey_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* actions.c */

void monkey_act(VolscopeWindow *window);
void monkey_answer(GtkWindow *dialog);

/* files.c: they are in the folders in/ and out/ of the working folder. */

char *monkey_pick_file(void);

/* Shortens or removes a file, or else puts back the one that was. */
void monkey_spoil_file(void);

/* input.c: real events, by way of the X server. A button or a key may be left down, until the next
 * one is pressed. */

/* The offer stands until this connection is closed. */
Display *monkey_offer_to_drag_windows(void);

void monkey_focus(GtkWindow *window);
void monkey_press(const char *accelerator);
void monkey_hold(const char *accelerator);

/* From one random place in the widget, by way of so many others. Buttons 4 and 5 are the wheel. */
void monkey_drag(GtkWidget *widget, int button, int moves);

void monkey_let_go(void);
