/* Which level and which bricks of a volume a pass shows. */
#pragma once

#include "render/draw/pass.h"
#include "render/voxels/atlas.h"

/* The coarsest level of the pyramid whose voxels are no larger than pixels. */
int vol_sight_choose_level(const VolPass *pass, const VolHeader *full);

/* Fills in the box and the pages of a list whose level has this header. False if there are more
 * than `most`. */
bool vol_sight_list_pages(const VolPass *pass, const VolLayer *layer, const VolHeader *header,
                          int most, VolPageList *list);
