/* A world's volume ends with its extent, but a viewer in an endless world walks on. This is the
 * land that a slice shows out there, as a layer of its own. */
#pragma once

#include "render/draw/pass.h"

#include <vol/world.h>

/* All zero at first. */
typedef struct {
  VolVolume *source; /* the scene's world that it was cut from */
  VolBlockBox box;
  VolLayer *layer;
} VolBeyond;

/* The layer for a slice, with the look of the world's; NULL if it needs none. */
const VolLayer *vol_beyond_update(VolBeyond *beyond, const VolPass *pass);
void vol_beyond_clear(VolBeyond *beyond);
