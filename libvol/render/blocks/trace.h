/* Setting up the shader that traces rays through a world's blocks. */
#pragma once

#include "render/draw/pass.h"

/* Makes its program current, and gives it the pass's terrain and the scene's settings. */
bool vol_trace_prepare(const VolPass *pass, GError **error);
