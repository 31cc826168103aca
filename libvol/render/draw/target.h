/* A framebuffer with an 8-bit picture, and beside it either depths or the picture more exactly. */
#pragma once

#include "render/draw/gl.h"

/* All zero at first. */
typedef struct {
  GLuint framebuffer;
  GLuint colours;
  GLuint depths; /* if surfaces are drawn into it */
  GLuint mean;   /* if rays are cast into it */
  int size[2];
} VolTarget;

/* Makes it unless it has this size already. That may bind it. */
bool vol_target_provide(VolTarget *target, const int size[2], bool is_for_surfaces, GError **error);

void vol_target_clear(VolTarget *target);
