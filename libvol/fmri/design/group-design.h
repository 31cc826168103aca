#pragma once

#include "fmri/design/design.h"

/* The design of a call to `group-glm`, with `rows` maps. */
VolDesign *vol_call_make_group_design(const VolCall *call, int rows, GError **error);
