/* A plot as a picture: pixels, and the same as SVG. */
#include "model/image.h"
#include "core/base.h"
#include "render/plot/parts.h"

#include <cairo-svg.h>

typedef struct {
  VolPlot *plot;
  const VolImage *image;
  const VolPlotLook *look;
} Page;

/* Takes the surface. */
static bool draw_on(cairo_surface_t *surface, VolDrawing drawing, void *data, GError **error) {
  cairo_t *cairo = cairo_create(surface);

  drawing(data, cairo);

  cairo_status_t status = cairo_status(cairo);

  cairo_destroy(cairo);
  cairo_surface_destroy(surface);
  return status == CAIRO_STATUS_SUCCESS ||
         vol_fail(error, VOL_ERROR_FAILED, _("Cannot draw: %s"), cairo_status_to_string(status));
}

static cairo_status_t append_bytes(void *array, const unsigned char *bytes, unsigned length) {
  g_byte_array_append(array, bytes, length);
  return CAIRO_STATUS_SUCCESS;
}

bool vol_image_draw(VolImage *image, VolDrawing drawing, void *data, GError **error) {
  g_autoptr(GByteArray) svg = g_byte_array_new();
  cairo_surface_t *pixels = cairo_image_surface_create_for_data(
    (unsigned char *)image->pixels, CAIRO_FORMAT_ARGB32, image->width, image->height,
    image->width * (int)sizeof *image->pixels);

  if (!draw_on(pixels, drawing, data, error))
    return false;

  cairo_surface_t *paths =
    cairo_svg_surface_create_for_stream(append_bytes, svg, image->width, image->height);

  cairo_svg_surface_set_document_unit(paths, CAIRO_SVG_UNIT_PX);
  if (!draw_on(paths, drawing, data, error))
    return false;
  image->svg = g_byte_array_free_to_bytes(g_steal_pointer(&svg));
  return true;
}

static void draw_page(void *data, cairo_t *cairo) {
  const Page *page = data;

  vol_plot_draw(page->plot, cairo, page->image->width, page->image->height, page->look);
}

VolImage *vol_plot_make_image(VolTable *table, const VolPlotOptions *options,
                              const VolPlotLook *look, int width, int height, VolJob *job,
                              GError **error) {
  g_autoptr(VolPlot) plot = vol_plot_new(table, options, error);
  g_autoptr(VolImage) image = plot ? vol_image_new(width, height, 1, job, error) : NULL;

  return image && vol_image_draw(image, draw_page, &(Page){plot, image, look}, error)
           ? g_steal_pointer(&image)
           : NULL;
}
