#include "widgets/drawing.h"

#include <math.h>

void volscope_use_ink(GtkWidget *widget, cairo_t *cairo, double alpha) {
  GdkRGBA ink;

  gtk_style_context_get_color(gtk_widget_get_style_context(widget), &ink);
  cairo_set_source_rgba(cairo, ink.red, ink.green, ink.blue, ink.alpha * alpha);
}

void volscope_draw_text(GtkWidget *widget, cairo_t *cairo, const char *text, double x, double y,
                        double anchor) {
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, text);
  g_autoptr(PangoAttrList) style = pango_attr_list_new();
  int size[2];

  pango_attr_list_insert(style, pango_attr_scale_new(PANGO_SCALE_SMALL));
  pango_layout_set_attributes(layout, style);
  pango_layout_set_width(layout, gtk_widget_get_width(widget) * PANGO_SCALE);
  pango_layout_get_pixel_size(layout, &size[0], &size[1]);

  volscope_use_ink(widget, cairo, 0.7);
  cairo_move_to(cairo, round(x - anchor * size[0]), round(y - size[1] / 2.0));
  pango_cairo_show_layout(cairo, layout);
}

void volscope_draw_handle(cairo_t *cairo, const double centre[2], VolColour colour, double radius) {
  const VolColour rings[] = {
    {0, 0, 0, 0.6F}, {1, 1, 1, 1}, {colour.red, colour.green, colour.blue, 1}};

  cairo_new_path(cairo);
  for (int ring = 0; ring < 3; ring++) {
    cairo_set_source_rgba(cairo, rings[ring].red, rings[ring].green, rings[ring].blue,
                          rings[ring].alpha);
    cairo_arc(cairo, centre[0], centre[1], radius + 1 - ring * 1.1, 0, 2 * G_PI);
    cairo_fill(cairo);
  }
}

GdkTexture *volscope_texture_new(VolImage *image) {
  size_t stride = image->width * sizeof *image->pixels;
  g_autoptr(GBytes) bytes =
    g_bytes_new_with_free_func(image->pixels, stride * image->height, vol_unref, vol_ref(image));

  return gdk_memory_texture_new(image->width, image->height, GDK_MEMORY_DEFAULT, bytes, stride);
}
