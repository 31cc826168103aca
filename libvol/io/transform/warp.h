/* The text file of a transform that has warps. */
#pragma once

#include <vol/format.h>

bool vol_warp_text_write(const VolTransform *transform, VolOutput *output, VolJob *job,
                         GError **error);
