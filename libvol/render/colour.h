/* Colours and colour maps. */
#pragma once

#include "core/text.h"

/* sRGB from 0 to 1, not premultiplied. */
typedef struct {
  float red;
  float green;
  float blue;
  float alpha;
} VolColour;

#define VOL_COLORMAP_NAMES "gray|viridis|magma|hot|cool|thermal|diverging|seismic|red|green|blue"

typedef enum {
  VOL_COLORMAP_GREY,
  VOL_COLORMAP_VIRIDIS,
  VOL_COLORMAP_MAGMA,
  VOL_COLORMAP_HOT,
  VOL_COLORMAP_COOL,
  VOL_COLORMAP_THERMAL,
  VOL_COLORMAP_DIVERGING,
  VOL_COLORMAP_SEISMIC,
  VOL_COLORMAP_RED,
  VOL_COLORMAP_GREEN,
  VOL_COLORMAP_BLUE,
  VOL_COLORMAP_LABELS,                     /* a layer's `colormap`: a colour for each integer */
  VOL_COLORMAP_NONE = VOL_COLORMAP_LABELS, /* a layer's `negative_colormap` */
} VolColormap;

/* Opaque, from 0xRRGGBB. */
VolColour vol_colour_from_hex(uint32_t hex);

/* As 0xRRGGBBAA. */
uint32_t vol_colour_pack(VolColour colour);

VolColour vol_colour_mix(VolColour from, VolColour to, double fraction);

/* "#rrggbb", "#rrggbbaa", or a common name such as "white" or "transparent". */
bool vol_colour_parse(const char *text, VolColour *colour, GError **error);
VolNumber vol_colour_format(VolColour colour);

/* `position` is clamped to 0..1. VOL_COLORMAP_LABELS gives stripes, for a swatch. */
VolColour vol_colormap_sample(VolColormap map, double position);

/* The colour of a label that has none of its own. Close numbers get distant hues. */
VolColour vol_colour_for_label(int64_t label);
