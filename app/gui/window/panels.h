/* Puts the panels and tools in a window. */
#pragma once

#include "window/window.h"

void volscope_panels_install(VolscopeWindow *window);
