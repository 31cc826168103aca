/* One view of the scene: a slice, a mosaic, or 3D. */
#pragma once

#include "render/renderer.h"
#include "session/session.h"
#include "tools/tool.h"
#include "world/explorer.h"

/* What the views of one window have in common. */
typedef struct {
  VolscopeSession *session;
  VolscopeExplorer *explorer;
  GPtrArray *tools;
  VolscopeTool *tool;  /* the chosen one; NULL moves the crosshair */
  bool is_moving;      /* changes come so fast that speed matters more than sharpness */
  gint64 slices_shown; /* the time of the first frame that had whole slices; or 0 */

  VolRenderer *renderer; /* while any view has a canvas */
  int canvases;
  char *complaint;       /* the last error in drawing, since the layers last changed; or NULL */
  bool is_out_of_memory; /* the renderer has given up some voxels for good */
  GSource *wake;         /* fires when voxels have arrived */
} VolscopeStage;

#define VOLSCOPE_TYPE_VIEW (volscope_view_get_type())
G_DECLARE_FINAL_TYPE(VolscopeView, volscope_view, VOLSCOPE, VIEW, GtkWidget)

struct _VolscopeView {
  GtkWidget parent;
  VolscopeStage *stage;
  GtkWidget *area;
  VolCanvas *canvas;
  VolPane part; /* its place in the layout, in logical pixels */
  VolDrawStatus status;
  guint refining;
};

VolscopeView *volscope_view_new(VolscopeStage *stage);

void volscope_view_set_part(VolscopeView *self, const VolPane *part);

/* The view as a pane of its own, in logical pixels. */
VolPane volscope_view_get_pane(VolscopeView *self);

/* The slice at a place in the view; false in 3D. */
bool volscope_view_find_plane(VolscopeView *self, double x, double y, VolscopePlane *plane);

void volscope_view_redraw(VolscopeView *self);

/* Adds the gestures and keys. */
void volscope_view_add_input(VolscopeView *self);
