/* The views of a window, laid out as the scene's `view` says, just as a figure would be. */
#pragma once

#include "session/session.h"
#include "tools/tool.h"
#include "world/explorer.h"

#define VOLSCOPE_TYPE_VIEWS (volscope_views_get_type())
G_DECLARE_FINAL_TYPE(VolscopeViews, volscope_views, VOLSCOPE, VIEWS, GtkWidget)

VolscopeViews *volscope_views_new(VolscopeSession *session);

void volscope_views_focus(VolscopeViews *self);

/* Takes the caller's reference. */
void volscope_views_add_tool(VolscopeViews *self, VolscopeTool *tool);

/* NULL chooses the crosshair. The tool before drops what is half done, even if it is the same. */
void volscope_views_set_tool(VolscopeViews *self, VolscopeTool *tool);

void volscope_views_focus_3d(VolscopeViews *self);

VolscopeExplorer *volscope_views_get_explorer(VolscopeViews *self);
