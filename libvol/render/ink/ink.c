#include "render/ink/ink.h"

#include "core/base.h"

enum { LONGEST_TEXT = 200 };

VolInk vol_ink_begin(cairo_t *cairo, const VolScene *scene, const VolPane *part) {
  VolColour ground = scene->background;
  bool is_light =
    ground.alpha > 0 && 0.3 * ground.red + 0.6 * ground.green + 0.1 * ground.blue > 0.5;
  double scale = part->scale ?: 1;
  cairo_font_options_t *options = cairo_font_options_create();

  cairo_save(cairo);
  cairo_rectangle(cairo, part->x, part->y, part->width, part->height);
  cairo_clip(cairo);
  cairo_translate(cairo, part->x, part->y);
  cairo_scale(cairo, scale, scale);
  cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(cairo, options);
  cairo_font_options_destroy(options);

  PangoLayout *layout = pango_cairo_create_layout(cairo);

  pango_layout_set_single_paragraph_mode(layout, true);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_width(layout, LONGEST_TEXT * PANGO_SCALE);
  return (VolInk){cairo,
                  layout,
                  vol_colour_from_hex(is_light ? 0x181818 : 0xeeeeee),
                  scale,
                  part->width / scale,
                  part->height / scale};
}

void vol_ink_clear(VolInk *ink) {
  g_object_unref(ink->layout);
  cairo_restore(ink->cairo);
}

static void set_colour(const VolInk *ink, VolColour colour) {
  cairo_set_source_rgba(ink->cairo, colour.red, colour.green, colour.blue, colour.alpha);
}

static void stroke_halo(const VolInk *ink, double width, float alpha) {
  float shade = ink->colour.red < 0.5;

  set_colour(ink, (VolColour){shade, shade, shade, alpha});
  cairo_set_line_width(ink->cairo, width);
  cairo_stroke_preserve(ink->cairo);
}

void vol_ink_write(const VolInk *ink, VolTextStyle style, const char *text, double x, double y,
                   double across, double down) {
  PangoFontDescription *font = pango_font_description_from_string("DejaVu Sans, Sans");
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  int width;
  int height;

  pango_font_description_set_absolute_size(font,
                                           (style == VOL_TEXT_LETTER ? 14 : 11) * PANGO_SCALE);
  if (style == VOL_TEXT_LETTER)
    pango_font_description_set_weight(font, PANGO_WEIGHT_BOLD);
  pango_layout_set_font_description(ink->layout, font);
  pango_font_description_free(font);
  pango_layout_set_text(ink->layout, valid, -1);
  pango_layout_get_pixel_size(ink->layout, &width, &height);
  x = round(x - across * width);
  y = round(y - down * height);

  cairo_move_to(ink->cairo, x, y);
  pango_cairo_layout_path(ink->cairo, ink->layout);
  stroke_halo(ink, 3, 0.75F);
  cairo_new_path(ink->cairo);

  set_colour(ink, ink->colour);
  cairo_move_to(ink->cairo, x, y);
  pango_cairo_show_layout(ink->cairo, ink->layout);
  cairo_new_path(ink->cairo);
}

void vol_ink_stroke(const VolInk *ink, VolColour colour, double width) {
  stroke_halo(ink, width + 2, 0.25F * colour.alpha);
  set_colour(ink, colour);
  cairo_set_line_width(ink->cairo, width);
  cairo_stroke(ink->cairo);
}

double vol_ink_snap(const VolInk *ink, double place) {
  return floor(place * ink->scale - (ink->scale - 1) / 2) / ink->scale + 0.5;
}

VolVector vol_ink_project(const VolInk *ink, const VolCamera *camera, VolVector world) {
  VolVector pixel = vol_camera_project(camera, world);

  return (VolVector){pixel.x / ink->scale, pixel.y / ink->scale, pixel.z};
}

double vol_round_down_nicely(double most) {
  double power = pow(10, floor(log10(most)));

  return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}
