/* The axes of a seismic survey. */
#include "core/base.h"
#include "model/header.h"
#include "render/ink/ink.h"

enum {
  TICK = 4,
  LABEL_ROOM = 44,
  TITLE_ROOM = 17,
  TICK_GAP = 90,
  LEFT_ROOM = 40,
  BOTTOM_ROOM = 52
};

/* An edge of the survey's box, from where its number is least. */
typedef struct {
  VolVector start; /* in the world */
  VolVector span;
  double first; /* the numbers at its two ends */
  double last;
  double least_step;
  const char *title;
} Edge;

static Edge make_edge(const VolLayer *base, int axis, VolVector in_box) {
  const VolHeader *header = vol_layer_get_header(base);
  VolAffine box = vol_layer_get_box(base);
  Edge edge = {vol_affine_map(&box, in_box), vol_affine_get_column(&box, axis)};

  if (axis == 2) {
    edge.first = edge.start.z;
    edge.last = edge.start.z + edge.span.z;
    edge.title = vol_unit_get_name(header->units[2]);
    return edge;
  }

  double step = (double)(header->line_step[axis] ?: 1);
  double one_end = (double)header->first_line[axis] - step / 2;
  double other_end = one_end + step * (double)header->shape[axis];

  edge.first = fmin(one_end, other_end);
  edge.last = fmax(one_end, other_end);
  edge.least_step = fabs(step);
  edge.title = axis == 0 ? _("Inline") : _("Crossline");
  return edge;
}

/* Ticks point along `out`, a unit vector on the screen, and are moved by `shift`. */
static void draw_edge(const VolInk *ink, const VolCamera *camera, const Edge *edge, VolVector out,
                      VolVector shift) {
  VolVector start = vol_ink_project(ink, camera, edge->start);
  VolVector end = vol_ink_project(ink, camera, vol_vector_move(edge->start, edge->span, 1));
  double length = hypot(end.x - start.x, end.y - start.y);
  double width = edge->last - edge->first;

  if (length < LABEL_ROOM || width == 0)
    return;

  double share = fmin(TICK_GAP / length, 0.5);
  double step = vol_round_down_nicely(fmax(fabs(width) * share, edge->least_step));
  double low = fmin(edge->first, edge->last);
  double room = shift.x > 0 ? BOTTOM_ROOM : 0; /* for the texts in the corners */

  for (int i = 0; i <= fabs(width) / step; i++) {
    double tick = ceil(low / step) + i;
    VolVector world = vol_vector_move(edge->start, edge->span, (tick * step - edge->first) / width);
    VolVector at = vol_vector_move(vol_ink_project(ink, camera, world), shift, 1);

    if (tick * step > low + fabs(width) || at.x < 0 || at.y < room || at.x > ink->width ||
        at.y > ink->height - room)
      continue;
    cairo_move_to(ink->cairo, vol_ink_snap(ink, at.x), vol_ink_snap(ink, at.y));
    cairo_rel_line_to(ink->cairo, out.x * TICK, out.y * TICK);
    vol_ink_stroke(ink, ink->colour, 1);
    at = vol_vector_move(at, out, TICK + 3);
    vol_ink_write(ink, VOL_TEXT_SMALL, vol_format_rounded(tick * step + 0.0).text, at.x, at.y,
                  0.5 - out.x / 2, 0.5 - out.y / 2);
  }
}

/* Below and to the left of the slice, or just inside the pane once that is zoomed past it. */
static void draw_around_slice(const VolInk *ink, const VolLayer *base, VolView view,
                              const VolCamera *camera) {
  VolAffine box = vol_layer_get_box(base);
  VolAffine to_camera = vol_affine_multiply(&camera->from_world, &box);
  int up_axis = view == VOL_VIEW_AXIAL ? 1 : 2;
  double corner[3] = {0};

  corner[up_axis] = to_camera.m[1][up_axis] < 0;

  Edge bottom = make_edge(base, view == VOL_VIEW_SAGITTAL, vol_vector(corner));
  Edge left = make_edge(base, up_axis, (VolVector){0});
  VolVector origin = vol_ink_project(ink, camera, bottom.start);
  VolVector far = vol_ink_project(ink, camera, vol_affine_map(&box, (VolVector){1, 1, 1}));
  double top = fmin(far.y, vol_ink_project(ink, camera, left.start).y);
  double x = fmax(origin.x, LEFT_ROOM);
  double y = fmin(origin.y, ink->height - BOTTOM_ROOM);

  draw_edge(ink, camera, &bottom, (VolVector){0, 1}, (VolVector){0, y - origin.y});
  draw_edge(ink, camera, &left, (VolVector){-1, 0}, (VolVector){x - origin.x, 0});
  vol_ink_write(ink, VOL_TEXT_SMALL, bottom.title, (x + fmin(far.x, ink->width)) / 2,
                y + TICK + TITLE_ROOM, 0.5, 0);
  vol_ink_write(ink, VOL_TEXT_SMALL, left.title, x - LEFT_ROOM + 6, fmax(top - 8, 42), 0, 1);
}

/* Of the four edges along an axis, the one that lies farthest down, or for time farthest left. */
static Edge choose_edge(const VolInk *ink, const VolLayer *base, const VolCamera *camera, int axis,
                        VolVector *middle) {
  Edge best;

  for (int i = 0; i < 4; i++) {
    double corner[3] = {0};

    corner[(axis + 1) % 3] = i & 1;
    corner[(axis + 2) % 3] = i >> 1;

    Edge edge = make_edge(base, axis, vol_vector(corner));
    VolVector at = vol_ink_project(ink, camera, vol_vector_move(edge.start, edge.span, 0.5));

    if (i == 0 || (axis == 2 ? at.x < middle->x : at.y > middle->y)) {
      best = edge;
      *middle = at;
    }
  }
  return best;
}

static void draw_around_box(const VolInk *ink, const VolLayer *base, const VolCamera *camera) {
  VolAffine box = vol_layer_get_box(base);
  VolVector centre = vol_ink_project(ink, camera, vol_affine_map(&box, (VolVector){0.5, 0.5, 0.5}));

  for (int axis = 0; axis < 3; axis++) {
    VolVector middle = {0};
    Edge edge = choose_edge(ink, base, camera, axis, &middle);
    VolVector start = vol_ink_project(ink, camera, edge.start);
    VolVector end = vol_ink_project(ink, camera, vol_vector_move(edge.start, edge.span, 1));
    VolVector out = {end.y - start.y, start.x - end.x};

    if (vol_vector_length(out) < LABEL_ROOM)
      continue;
    out = vol_vector_unit(out);
    out =
      vol_vector_scale(out, copysign(1, vol_vector_dot(out, vol_vector_subtract(middle, centre))));

    cairo_move_to(ink->cairo, start.x, start.y);
    cairo_line_to(ink->cairo, end.x, end.y);
    vol_ink_stroke(ink, ink->colour, 1);
    draw_edge(ink, camera, &edge, out, (VolVector){0});
    vol_ink_write(ink, VOL_TEXT_SMALL, edge.title, middle.x + out.x * LABEL_ROOM,
                  middle.y + out.y * LABEL_ROOM * 0.6, 0.5 - out.x / 2, 0.5 - out.y / 2);
  }
}

void vol_ink_draw_survey(const VolInk *ink, const VolScene *scene, const VolPane *part,
                         const VolCamera *camera) {
  const VolLayer *base = vol_scene_get_base(scene);
  bool is_tilted = scene->oblique[0] != 0 || scene->oblique[1] != 0 || scene->oblique[2] != 0;

  if (base && vol_view_is_3d(part->view))
    draw_around_box(ink, base, camera);
  else if (base && !is_tilted)
    draw_around_slice(ink, base, part->view, camera);
}
