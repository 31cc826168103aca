/* File choosers, the same on every version of GTK. */
#pragma once

#include <gtk/gtk.h>
#include <vol/data.h>

typedef enum {
  VOLSCOPE_CHOOSE_FILE,
  VOLSCOPE_CHOOSE_FILES,
  VOLSCOPE_CHOOSE_FOLDER,
  VOLSCOPE_CHOOSE_SAVE,
} VolscopeChooserMode;

/* Called once for each chosen path; never if the user cancels or `widget` is gone. */
typedef void (*VolscopeChosen)(GtkWidget *widget, const char *path);

/* `kinds` offers a filter for the formats that hold them, and may be 0. `name` is for saving. */
void volscope_choose(GtkWidget *widget, VolscopeChooserMode mode, const char *title, VolKind kinds,
                     const char *name, VolscopeChosen chosen);
