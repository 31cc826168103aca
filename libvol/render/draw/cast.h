/* Setting up the ray caster. */
#pragma once

#include "render/draw/pass.h"

/* What has been drawn for it to march up to and through. */
typedef struct {
  bool has_solids;
  bool has_glass;
} VolSurfaces;

/* Where it keeps the transfer function from frame to frame. All zero at first. */
typedef struct {
  GLuint texture;
  uint64_t purpose; /* what it was made for */
  double scale[2];  /* from a value to a column */
  double range[2];  /* of the values that are not clear */
} VolTransferTexture;

/* Makes its program current, and gives it the volumes and the scene's settings. */
bool vol_cast_prepare(const VolPass *pass, VolSurfaces surfaces, VolTransferTexture *transfer,
                      GError **error);

/* Whether the pass has ambient occlusion or shadows. */
bool vol_cast_has_lighting(const VolPass *pass);
