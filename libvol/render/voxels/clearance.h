/* Distance fields for leaping over empty space. A cell's clearance is its chessboard distance from
 * the nearest occupied one, so a cube that reaches one cell less to each side is empty. */
#pragma once

#include "model/tile.h"

/* A grid of bytes with no cell occupied. Returns the buffer to free. */
void *vol_clearances_new(const int64_t shape[3], VolTile *cells);

/* Call it once the occupied cells have been set to 0. */
void vol_clearances_spread(const VolTile *cells);
