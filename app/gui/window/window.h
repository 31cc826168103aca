/* The main window. */
#pragma once

#include "session/session.h"
#include "tools/tool.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_WINDOW (volscope_window_get_type())
G_DECLARE_FINAL_TYPE(VolscopeWindow, volscope_window, VOLSCOPE, WINDOW, AdwApplicationWindow)

/* The sidebar is 328 logical pixels wide at least. */
typedef enum {
  VOLSCOPE_PLACE_OPERATIONS, /* a whole page of the sidebar; Ctrl+K shows and focuses it */
  VOLSCOPE_PLACE_HISTOGRAM,  /* in the settings of the selected volume, above its window */
  VOLSCOPE_PLACE_TRANSFER,   /* in the 3D settings */
  VOLSCOPE_PLACE_BOTTOM,     /* under the views; takes several, which show and hide themselves */
} VolscopePlace;

VolscopeWindow *volscope_window_new(GtkApplication *application, VolscopeSession *session);

VolscopeSession *volscope_window_get_session(VolscopeWindow *self);

/* Opens data as a layer, or a scene; that gets a new window unless this one is empty. */
void volscope_window_open(VolscopeWindow *self, const char *path);

/* Shows a bar if work was lost in a crash. */
void volscope_window_offer_recovery(VolscopeWindow *self);

/* A short note that goes away by itself. */
void volscope_window_toast(VolscopeWindow *self, const char *text);

void volscope_window_place(VolscopeWindow *self, VolscopePlace place, GtkWidget *widget);

/* Shows the page that holds a place. */
void volscope_window_reveal(VolscopeWindow *self, VolscopePlace place);

typedef struct {
  const char *name;   /* the target of the action win.tool */
  const char *label;  /* translated */
  const char *icon;   /* a themed name; ours are in icons/ */
  const char *key;    /* one letter, which chooses it */
  GtkWidget *options; /* a row shown above the views while it is chosen; or NULL */
} VolscopeToolInfo;

/* Adds a button to the tool bar. Takes the caller's reference to `tool`. */
void volscope_window_add_tool(VolscopeWindow *self, VolscopeTool *tool,
                              const VolscopeToolInfo *info);
