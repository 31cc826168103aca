/* A line of text on a chart. */
#include "render/plot/parts.h"

#include <pango/pangocairo.h>

void vol_plot_write(cairo_t *cairo, const char *text, double x, double y, VolPlotPen pen) {
  g_autoptr(PangoLayout) layout = pango_cairo_create_layout(cairo);
  PangoFontDescription *font = pango_font_description_from_string("DejaVu Sans, Sans");
  int width;
  int height;

  pango_font_description_set_absolute_size(font, pen.size * PANGO_SCALE);
  pango_layout_set_font_description(layout, font);
  pango_font_description_free(font);
  pango_layout_set_width(layout, (int)(pen.room * PANGO_SCALE));
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_single_paragraph_mode(layout, true);
  pango_layout_set_text(layout, text, -1);
  pango_layout_get_pixel_size(layout, &width, &height);

  cairo_save(cairo);
  vol_plot_set_colour(cairo, pen.colour ?: 0x1a1a1a, 1);
  cairo_translate(cairo, x, y);
  cairo_rotate(cairo, -pen.angle);
  cairo_move_to(cairo, -pen.along * width, -0.5 * height);
  pango_cairo_show_layout(cairo, layout);
  cairo_new_path(cairo);
  cairo_restore(cairo);
}
