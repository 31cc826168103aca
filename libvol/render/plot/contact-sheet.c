/* Thumbnails in rows, each with its name under it. */
#include "core/base.h"
#include "model/image.h"
#include "render/plot/parts.h"
#include "render/thumbnail.h"

/* Past USUAL_WIDTH the thumbnails shrink, down to LEAST_SIDE; then the sheet grows. */
enum { GAP = 8, LABEL_HEIGHT = 20, LEAST_SIDE = 64, USUAL_WIDTH = 4096, LONGEST_SIDE = 32767 };
enum { PAPER = 0x242424, INK = 0xe6e6e6, FAINT = 0x9a9a9a, ALARM = 0xff7b63 };

static void draw_thumbnail(cairo_t *cairo, const VolThumbnail *thumbnail, double side) {
  g_autofree uint32_t *pixels = g_new(uint32_t, (size_t)thumbnail->width * thumbnail->height);
  double width = side * MIN(thumbnail->aspect, 1);
  double height = width / thumbnail->aspect;
  size_t step = thumbnail->channels >= 3;

  for (int i = 0; i < thumbnail->width * thumbnail->height; i++) {
    const uint8_t *pixel = thumbnail->pixels + (size_t)i * thumbnail->channels;

    pixels[i] = pixel[0] << 16 | pixel[step] << 8 | pixel[2 * step];
  }

  cairo_surface_t *surface = cairo_image_surface_create_for_data(
    (unsigned char *)pixels, CAIRO_FORMAT_RGB24, thumbnail->width, thumbnail->height,
    thumbnail->width * (int)sizeof *pixels);

  cairo_save(cairo);
  cairo_translate(cairo, round((side - width) / 2), round((side - height) / 2));
  cairo_scale(cairo, width / thumbnail->width, height / thumbnail->height);
  cairo_set_source_surface(cairo, surface, 0, 0);
  cairo_pattern_set_extend(cairo_get_source(cairo), CAIRO_EXTEND_PAD);
  cairo_rectangle(cairo, 0, 0, thumbnail->width, thumbnail->height);
  cairo_fill(cairo);
  cairo_restore(cairo);
  cairo_surface_destroy(surface);
}

static void draw_contact(cairo_t *cairo, const VolContact *contact, int side) {
  VolPlotPen pen = {.size = side < 120 ? 10 : 12, .room = side, .along = 0.5};

  vol_plot_set_colour(cairo, 0, 1);
  cairo_rectangle(cairo, 0, 0, side, side);
  cairo_fill(cairo);

  pen.colour = contact->has_failed ? ALARM : FAINT;
  if (contact->thumbnail)
    draw_thumbnail(cairo, contact->thumbnail, side);
  else
    vol_plot_write(cairo, contact->has_failed ? _("failed") : _("no picture"), side / 2.0,
                   side / 2.0, pen);

  pen.colour = contact->has_failed ? ALARM : INK;
  vol_plot_write(cairo, contact->label, side / 2.0, side + LABEL_HEIGHT / 2.0 + 1, pen);
}

static VolImage *make_sheet(int columns, int rows, int side, VolJob *job, GError **error) {
  int64_t width = GAP + (int64_t)columns * (side + GAP);
  int64_t height = GAP + (int64_t)rows * (side + LABEL_HEIGHT + GAP);

  if (MAX(width, height) <= LONGEST_SIDE)
    return vol_image_new((int)width, (int)height, 1, job, error);
  vol_fail(error, VOL_ERROR_FAILED, _("There are too many subjects for one contact sheet"));
  return NULL;
}

VolImage *vol_contact_sheet_draw(guint count, VolContact (*make)(guint index, const void *data),
                                 const void *data, VolJob *job, GError **error) {
  int columns = (int)CLAMP(ceil(sqrt(1.5 * count)), 1, count);
  int side = CLAMP(USUAL_WIDTH / columns - GAP, LEAST_SIDE, VOL_THUMBNAIL_SIDE);
  g_autoptr(VolImage) sheet =
    make_sheet(columns, (int)vol_ceil_div(count, columns), side, job, error);

  if (!sheet)
    return NULL;

  cairo_surface_t *surface = cairo_image_surface_create_for_data(
    (unsigned char *)sheet->pixels, CAIRO_FORMAT_ARGB32, sheet->width, sheet->height,
    sheet->width * (int)sizeof *sheet->pixels);
  cairo_t *cairo = cairo_create(surface);

  vol_plot_set_colour(cairo, PAPER, 1);
  cairo_paint(cairo);
  for (guint i = 0; i < count && vol_job_check(job, NULL); i++) {
    VolContact contact = make(i, data);
    div_t place = div((int)i, columns);

    cairo_identity_matrix(cairo);
    cairo_translate(cairo, GAP + place.rem * (side + GAP),
                    GAP + place.quot * (side + LABEL_HEIGHT + GAP));
    draw_contact(cairo, &contact, side);
    g_free(contact.thumbnail);
  }
  cairo_destroy(cairo);
  cairo_surface_destroy(surface);
  return vol_job_check(job, error) ? g_steal_pointer(&sheet) : NULL;
}
