#include "tools/sketch.h"

#include "core/base.h"
#include "widgets/wording.h"

enum { LABEL_GAP = 10, LABEL_PADDING = 4 };

void volscope_plane_get_normal(const VolscopePlane *plane, double normal[3]) {
  for (int axis = 0; axis < 3; axis++)
    normal[axis] = plane->to_world.m[axis][2] / vol_affine_spacing(&plane->to_world, 2);
}

char *volscope_plane_dup_normal(const VolscopePlane *plane) {
  VolNumber parts[3];
  double normal[3];

  volscope_plane_get_normal(plane, normal);
  for (int axis = 0; axis < 3; axis++)
    parts[axis] = vol_format_to_step(normal[axis], 1e-9);
  return g_strjoin(",", parts[0].text, parts[1].text, parts[2].text, NULL);
}

double volscope_plane_project(const VolscopePlane *plane, const double world[3], double pixel[2]) {
  double place[3];

  vol_affine_apply(&plane->from_world, world, place);
  memcpy(pixel, place, 2 * sizeof *place);
  return fabs(place[2]);
}

void volscope_plane_scale(const VolscopePlane *plane, const double pixel[2], cairo_t *cairo) {
  cairo_translate(cairo, pixel[0], pixel[1]);
  cairo_scale(cairo, 1 / vol_affine_spacing(&plane->to_world, 0),
              1 / vol_affine_spacing(&plane->to_world, 1));
}

void volscope_sketch_circle(cairo_t *cairo, const VolscopePlane *plane, const double centre[3],
                            double radius) {
  double pixel[2];

  volscope_plane_project(plane, centre, pixel);
  cairo_save(cairo);
  volscope_plane_scale(plane, pixel, cairo);
  cairo_new_sub_path(cairo);
  cairo_arc(cairo, 0, 0, radius, 0, 2 * G_PI);
  cairo_restore(cairo);
}

void volscope_sketch_stroke(cairo_t *cairo, VolColour colour) {
  cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
  cairo_set_source_rgba(cairo, 0, 0, 0, 0.55);
  cairo_set_line_width(cairo, 3.5);
  cairo_stroke_preserve(cairo);
  cairo_set_source_rgb(cairo, colour.red, colour.green, colour.blue);
  cairo_set_line_width(cairo, 1.5);
  cairo_stroke(cairo);
}

void volscope_sketch_label(cairo_t *cairo, const double pixel[2], const char *text) {
  g_autoptr(PangoLayout) layout = pango_cairo_create_layout(cairo);
  g_autoptr(PangoFontDescription) font = pango_font_description_from_string("Sans 12px");
  double view[2][2];
  double corner[2];
  int size[2];

  pango_layout_set_font_description(layout, font);
  pango_layout_set_text(layout, text, -1);
  pango_layout_get_pixel_size(layout, &size[0], &size[1]);
  cairo_clip_extents(cairo, &view[0][0], &view[0][1], &view[1][0], &view[1][1]);
  for (int axis = 0; axis < 2; axis++) {
    size[axis] += 2 * LABEL_PADDING;
    corner[axis] =
      round(fmax(fmin(pixel[axis] + LABEL_GAP, view[1][axis] - size[axis]), view[0][axis]));
  }

  cairo_set_source_rgba(cairo, 0, 0, 0, 0.7);
  cairo_rectangle(cairo, corner[0], corner[1], size[0], size[1]);
  cairo_fill(cairo);
  cairo_set_source_rgb(cairo, 1, 1, 1);
  cairo_move_to(cairo, corner[0] + LABEL_PADDING, corner[1] + LABEL_PADDING);
  pango_cairo_show_layout(cairo, layout);
  cairo_new_path(cairo);
}
