/* Draws a matrix in colour. This is in libvol-draw. */
#pragma once

#include "core/matrix.h"
#include "render/colour.h"

#include <vol/data.h>
#include <vol/job.h>

typedef struct {
  const VolMatrix *values;
  char **rows; /* their names */
  char **columns;
  const char *title; /* or NULL */
  double range[2];
  VolColormap colormap;
  bool has_numbers;
} VolHeatMap;

/* A picture that saves as PNG or SVG. */
VolImage *vol_heat_map_make_image(const VolHeatMap *map, VolJob *job, GError **error);
