/* What the files of the window share. */
#pragma once

#include "forms/palette.h"
#include "session/recovery.h"
#include "views/views.h"
#include "window/banner.h"
#include "window/window.h"

struct _VolscopeWindow {
  AdwApplicationWindow parent;
  VolscopeSession *session;
  VolscopeRecovery *recovery;
  VolscopeViews *views;
  VolscopePalette *palette;
  GHashTable *tools; /* from a name to what tools.c keeps */
  GtkShortcutController *keys;
  bool closes_when_saved;
  bool may_lose_work;
  char *world_path; /* that Save World last wrote, from this layer */
  uint64_t world_layer;

  AdwWindowTitle *title;
  AdwSplitButton *open_button;
  GMenu *recent_menu;
  GtkWidget *recovery_bar;
  VolscopeBanner *banner;
  AdwToastOverlay *toasts;
  GtkStack *states;
  GtkWidget *workspace;
  GtkWidget *empty;
  GtkWidget *sidebar;
  AdwViewStack *pages;
  GtkBox *tool_bar;
  GtkBox *tool_options;
  AdwBin *views_bin;
  GtkBox *bottom;
  AdwBin *status_bin;
};

/* actions.c */
void volscope_window_add_actions(VolscopeWindow *self);
void volscope_window_update_actions(VolscopeWindow *self);
GSimpleAction *volscope_window_get_action(VolscopeWindow *self, const char *name);

/* files.c */
void volscope_window_add_file_actions(VolscopeWindow *self);

/* This one if it has nothing to lose, or else a new one. */
VolscopeWindow *volscope_window_find_empty(VolscopeWindow *self);

/* Adds the extension if it is missing. NULL, with a message, if that would replace a file. */
char *volscope_window_complete_name(GtkWidget *window, const char *path, const char *extension);

/* world.c */
void volscope_window_add_world_actions(VolscopeWindow *self);

/* focus.c */
void volscope_window_track_focus(VolscopeWindow *self);

/* recent.c */
void volscope_window_track_recent(VolscopeWindow *self);

/* tools.c */
void volscope_window_init_tools(VolscopeWindow *self);

/* Makes a key that does not type into an entry activate an action. `target` may be NULL. */
void volscope_window_bind_key(VolscopeWindow *self, const char *key, const char *action,
                              const char *target);
