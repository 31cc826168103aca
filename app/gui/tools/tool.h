/* A tool takes over the primary button in the slice views, and may draw on them. */
#pragma once

#include <gtk/gtk.h>
#include <vol/affine.h>

/* One slice as it lies in a view. Its coordinates are x and y in the view's logical pixels, and
 * the distance from the slice in world units. */
typedef struct {
  VolAffine to_world;
  VolAffine from_world;
} VolscopePlane;

#define VOLSCOPE_TYPE_TOOL (volscope_tool_get_type())
G_DECLARE_INTERFACE(VolscopeTool, volscope_tool, VOLSCOPE, TOOL, GObject)

typedef void (*VolscopeToolEvent)(VolscopeTool *self, const VolscopePlane *plane,
                                  const double world[3]);

/* Each is optional. The views redraw their overlays after every event; at any other time, send
 * VOLSCOPE_CHANGE_OVERLAY. */
struct _VolscopeToolInterface {
  GTypeInterface parent;

  VolscopeToolEvent press;
  VolscopeToolEvent drag;
  VolscopeToolEvent release;
  VolscopeToolEvent hover; /* with no button down; both arguments are NULL on leaving the view */

  /* Escape was pressed, or another tool was chosen: drop what is half done. */
  void (*cancel)(VolscopeTool *self);

  /* Called for every slice on show, and for every tool, chosen or not. */
  void (*draw)(VolscopeTool *self, const VolscopePlane *plane, cairo_t *cairo);
};
