/* The counts behind the area and the Euler number. They need a halo of 1. */
#pragma once

#include "core/cpu.h"

#include <vol/volume.h>

/* Voxels of `phases` whose neighbour, `offset` bytes on, is of the other phase. */
VOL_KERNEL_DECLARE(int64_t, vol_count_crossings, (const VolTile *phases, ptrdiff_t offset));

/* A tile's share in the Euler number of a mask of 0 and 1, with zeros around it. */
VOL_KERNEL_DECLARE(int64_t, vol_count_euler, (const VolTile *mask, int connectivity));
