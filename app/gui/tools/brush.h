/* The brush, the eraser and the fill. Each stroke or click becomes one step of the history. */
#pragma once

#include "tools/easel.h"
#include "tools/tool.h"

#define VOLSCOPE_TYPE_BRUSH (volscope_brush_get_type())
G_DECLARE_FINAL_TYPE(VolscopeBrush, volscope_brush, VOLSCOPE, BRUSH, GObject)

VolscopeTool *volscope_brush_new(VolscopeEasel *easel, VolscopeTouch touch);
