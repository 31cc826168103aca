/* The two passes of local thickness over a map of radii: each pore voxel is the centre of a ball
 * that stops just short of the nearest wall voxel. */
#pragma once

#include "core/cpu.h"
#include "segment/distance.h"

typedef struct {
  const VolHeader *header;
  VolJob *job;
  double weights[3]; /* the squares of the spacing */
  int64_t reach[3];  /* of the largest ball, in voxels */
  double bin_width;

  /* By a ball's limit and a step, given as a bit for each axis: the limit that the ball of the
   * neighbour at that step must exceed to hold it all (after Rémy and Thiel 2005). */
  double (*covers)[8];
} VolBalls;

/* On the squared distance of a ball's voxels from its centre. */
static inline double vol_ball_get_limit(float radius) {
  return (double)radius * radius * (1 - VOL_SQUARE_TOLERANCE);
}

/* Copies the radii, with 0 for each ball that lies in a neighbour's. It needs a halo of 1. */
VOL_KERNEL_DECLARE(bool, vol_balls_thin,
                   (const void *balls, const VolTile *in, VolTile *out, GError **error));

/* Gives each voxel the diameter of the largest ball that holds it. The halo is the reach. */
VOL_KERNEL_DECLARE(bool, vol_balls_paint,
                   (const void *balls, const VolTile *in, VolTile *out, GError **error));
