/* Colour bars. */
#include "core/base.h"
#include "render/ink/ink.h"

enum { BAR_HEIGHT = 8, LINE = 15, STRIPS = 120, DIGIT_WIDTH = 7 };

/* As many digits as tell the two ends of a bar apart. */
static VolNumber format_end(double value, double width) {
  double digit = pow(10, floor(log10(fabs(width))) - 2);

  return vol_format_rounded(round(value / digit) * digit + 0.0);
}

static double measure(VolNumber number) {
  return DIGIT_WIDTH * (double)strlen(number.text);
}

/* Of a transfer function if there is one, and else of a map whose start is at `ends[0]`. Hidden
 * values are left clear. Returns the y below it. */
static double draw_bar(const VolInk *ink, const VolLayer *layer, const VolTransfer *transfer,
                       VolColormap map, const double ends[2], double threshold, double y) {
  double left = ink->width - VOL_INK_MARGIN - VOL_BAR_WIDTH;
  double low = fmin(ends[0], ends[1]);
  double width = fabs(ends[1] - ends[0]);

  if (width == 0)
    return y;

  cairo_pattern_t *gradient = cairo_pattern_create_linear(left, 0, left + VOL_BAR_WIDTH, 0);

  for (int i = 0; i < STRIPS; i++) {
    double share = (i + 0.5) / STRIPS;
    double value = low + width * share;
    VolColour colour = transfer ? vol_transfer_sample(transfer, value)
                                : vol_colormap_sample(map, (value - ends[0]) / (ends[1] - ends[0]));

    cairo_pattern_add_color_stop_rgba(gradient, share, colour.red, colour.green, colour.blue,
                                      colour.alpha > 0 && vol_layer_shows(layer, value));
  }
  cairo_rectangle(ink->cairo, left, y, VOL_BAR_WIDTH, BAR_HEIGHT);
  cairo_set_source(ink->cairo, gradient);
  cairo_fill(ink->cairo);
  cairo_pattern_destroy(gradient);
  cairo_rectangle(ink->cairo, left - 0.5, y - 0.5, VOL_BAR_WIDTH + 1, BAR_HEIGHT + 1);
  vol_ink_stroke(ink, (VolColour){0.5F, 0.5F, 0.5F, 0.8F}, 1);

  for (int end = 0; end < 2; end++)
    vol_ink_write(ink, VOL_TEXT_SMALL, format_end(low + end * width, width).text,
                  left + end * VOL_BAR_WIDTH, y + BAR_HEIGHT + 2, end, 0);

  double place = (threshold - low) / width;
  VolNumber mark = format_end(threshold, width);
  double half = measure(mark) / 2 + DIGIT_WIDTH / 2.0;

  if (place * VOL_BAR_WIDTH > measure(format_end(low, width)) + half &&
      (1 - place) * VOL_BAR_WIDTH > measure(format_end(low + width, width)) + half)
    vol_ink_write(ink, VOL_TEXT_SMALL, mark.text, left + place * VOL_BAR_WIDTH, y + BAR_HEIGHT + 2,
                  0.5, 0);
  return y + BAR_HEIGHT + LINE + 5;
}

static double draw_layer(const VolInk *ink, const VolScene *scene, const VolLayer *layer,
                         VolView view, double y) {
  VolTransfer transfer = vol_layer_get_transfer(layer);
  double ends[2] = {transfer.points[0].value, transfer.points[transfer.count - 1].value};
  double threshold;

  if (scene->layers->len > 1) {
    vol_ink_write(ink, VOL_TEXT_SMALL, layer->name, ink->width - VOL_INK_MARGIN, y - 2, 1, 0);
    y += LINE;
  }
  if (view == VOL_VIEW_VOLUME && layer == vol_scene_get_base(scene))
    return draw_bar(ink, layer, &transfer, layer->colormap, ends, layer->threshold, y);

  vol_scene_get_window(scene, layer, view, ends);
  y = draw_bar(ink, layer, NULL, layer->colormap, ends, layer->threshold, y);
  if (layer->negative_colormap == VOL_COLORMAP_NONE)
    return y;
  vol_layer_get_negative(layer, ends, &threshold);
  return draw_bar(ink, layer, NULL, layer->negative_colormap, ends, threshold, y);
}

void vol_ink_draw_colour_bars(const VolInk *ink, const VolScene *scene, VolView view) {
  double y = VOL_INK_MARGIN;

  for (guint i = scene->layers->len; i > 0 && ink->width >= 3 * VOL_BAR_WIDTH; i--)
    if (vol_scene_has_bar(scene, vol_scene_get_layer(scene, i - 1), view) && y < ink->height / 2)
      y = draw_layer(ink, scene, vol_scene_get_layer(scene, i - 1), view, y);
}
