/* After Lehmann and Legland (2012), Efficient N-dimensional surface estimation using Crofton
 * formula and run-length encoding. Each direction weighs as the part of the sphere that is nearest
 * to it. */
#include "segment/crofton.h"

#include "core/base.h"
#include "core/vector.h"

enum { SAMPLES = 1 << 15 };

/* The line nearest to one of many points that a golden spiral spreads over a hemisphere. */
static int find_nearest(double lines[VOL_DIRECTIONS][3], int sample) {
  double height = (sample + 0.5) / SAMPLES;
  double radius = sqrt(1 - height * height);
  double angle = sample * G_PI * (3 - sqrt(5));
  double point[3] = {radius * cos(angle), radius * sin(angle), height};
  int nearest = 0;

  for (int direction = 1; direction < VOL_DIRECTIONS; direction++)
    if (fabs(vol_dot(point, lines[direction])) > fabs(vol_dot(point, lines[nearest])))
      nearest = direction;
  return nearest;
}

VolCrofton vol_crofton_make(const VolAffine *affine) {
  VolCrofton crofton = {0};
  double lines[VOL_DIRECTIONS][3];
  double areas[VOL_DIRECTIONS]; /* if the direction were the only one */

  for (int direction = 0; direction < VOL_DIRECTIONS; direction++) {
    int neighbour = direction + 14; /* of the 27, those after the centre */
    int *step = crofton.steps[direction];
    double *line = lines[direction];

    memcpy(step, (int[]){neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1},
           sizeof(int[3]));
    for (int row = 0; row < 3; row++)
      line[row] = vol_dot(affine->m[row], (double[]){step[0], step[1], step[2]});

    double length = sqrt(vol_dot(line, line));

    for (int row = 0; row < 3; row++)
      line[row] /= length;
    areas[direction] = 2 * fabs(vol_affine_determinant(affine)) / length;
  }

  for (int sample = 0; sample < SAMPLES; sample++) {
    int direction = find_nearest(lines, sample);

    crofton.areas[direction] += areas[direction] / SAMPLES;
  }
  return crofton;
}
