#include "render/ink/decorations.h"

#include "core/base.h"
#include "model/header.h"
#include "render/draw/pass.h"
#include "render/ink/ink.h"
#include "render/marks.h"

enum { CURSOR_GAP = 7, COMPASS = 22, LINE = 15 };

static const VolColour cursor_colour = {0.25F, 0.72F, 1, 0.75F};

static bool is_oriented(const VolScene *scene) {
  return vol_header_is_oriented(&(VolHeader){.space = vol_scene_get_space(scene)});
}

/* The letters of the sides that a direction points to. They are the same in all languages, as in
 * DICOM. A second letter follows once the direction is well off the first's axis. */
static void name_direction(VolVector direction, char letters[4]) {
  double parts[3];

  vol_vector_store(vol_vector_unit(direction), parts);
  for (int count = 0; count < 3; count++) {
    int axis = fabs(parts[0]) >= fabs(parts[1]) ? 0 : 1;

    axis = fabs(parts[axis]) >= fabs(parts[2]) ? axis : 2;
    if (fabs(parts[axis]) > 0.38)
      *letters++ = (parts[axis] > 0 ? "RAS" : "LPI")[axis];
    parts[axis] = 0;
  }
  *letters = '\0';
}

/* At the left, the right, the top and the bottom; or only at the first few of those. */
static void draw_letters(const VolInk *ink, const VolCamera *camera, int count) {
  for (int side = 0; side < count; side++) {
    double sense = side == 1 || side == 2 ? 1 : -1;
    double across = side < 2 ? side : 0.5;
    double down = side < 2 ? 0.5 : side - 2;
    char letters[4];

    name_direction(vol_vector_scale(vol_affine_get_column(&camera->to_world, side / 2), sense),
                   letters);
    vol_ink_write(ink, VOL_TEXT_LETTER, letters, 5 + across * (ink->width - 10),
                  3 + down * (ink->height - 6), across, down);
  }
}

/* It stops short of the letters, and of the voxel that it points at. */
static void draw_crosshair(const VolInk *ink, const VolScene *scene, const VolCamera *camera) {
  VolVector at = vol_ink_project(ink, camera, vol_vector(scene->cursor));
  double x = vol_ink_snap(ink, at.x);
  double y = vol_ink_snap(ink, at.y);
  double inset = is_oriented(scene) ? 22 : 0;
  double lines[4][4] = {{inset, y, x - CURSOR_GAP, y},
                        {x + CURSOR_GAP, y, ink->width - inset, y},
                        {x, inset, x, y - CURSOR_GAP},
                        {x, y + CURSOR_GAP, x, ink->height - inset}};

  for (int i = 0; i < 4; i++)
    if (lines[i][0] <= lines[i][2] && lines[i][1] <= lines[i][3]) {
      cairo_move_to(ink->cairo, lines[i][0], lines[i][1]);
      cairo_line_to(ink->cairo, lines[i][2], lines[i][3]);
    }
  vol_ink_stroke(ink, cursor_colour, 1);
}

static char *describe_length(double length, VolUnit unit) {
  if (unit == VOL_UNIT_VOXEL)
    return g_strdup_printf(
      g_dngettext(GETTEXT_PACKAGE, "%s voxel", "%s voxels", length == 1 ? 1 : 2),
      vol_format_rounded(length).text);
  if (unit == VOL_UNIT_MM && length < 1e-3)
    return g_strdup_printf("%s nm", vol_format_rounded(length * 1e6).text);
  if (unit == VOL_UNIT_MM && length < 1)
    return g_strdup_printf("%s µm", vol_format_rounded(length * 1e3).text);
  return g_strdup_printf("%s %s", vol_format_rounded(length).text, vol_unit_get_name(unit));
}

static void draw_scale_bar(const VolInk *ink, const VolScene *scene, const VolCamera *camera) {
  const VolLayer *base = vol_scene_get_base(scene);
  double density = camera->density / ink->scale / vol_affine_spacing(&camera->to_world, 0);
  double length = vol_round_down_nicely(fmin(ink->width / 4, 140) / density);
  double right = round(ink->width - VOL_INK_MARGIN);
  double y = round(ink->height - VOL_INK_MARGIN - 1);
  g_autofree char *text = base ? describe_length(length, vol_layer_get_header(base)->units[0])
                               : g_strdup(vol_format_rounded(length).text);

  cairo_move_to(ink->cairo, right, y);
  cairo_rel_line_to(ink->cairo, -length * density, 0);
  vol_ink_stroke(ink, ink->colour, 2);
  vol_ink_write(ink, VOL_TEXT_SMALL, text, right, y - 4, 1, 1);
}

/* The three axes, each with the name of the end that is nearer to the viewer. */
static void draw_compass(const VolInk *ink, const VolScene *scene, const VolCamera *camera) {
  static const uint32_t colours[] = {0xf06058, 0x58c068, 0x5898f8};
  double x = VOL_INK_MARGIN + COMPASS + 14;
  double y = ink->height - x;

  for (int axis = 0; axis < 3; axis++) {
    VolVector toward = vol_vector_unit(vol_affine_get_column(&camera->from_world, axis));
    double sense = is_oriented(scene) && toward.z < -1e-6 ? -1 : 1;
    char letter[2] = {(!is_oriented(scene) ? "xyz" : sense > 0 ? "RAS" : "LPI")[axis]};
    double length = hypot(toward.x, toward.y);
    double reach = length < 0.2 ? 0 : sense * (COMPASS + 9 / length);

    cairo_move_to(ink->cairo, x, y);
    cairo_rel_line_to(ink->cairo, sense * toward.x * COMPASS, -sense * toward.y * COMPASS);
    vol_ink_stroke(ink, vol_colour_from_hex(colours[axis]), 2);
    if (reach != 0)
      vol_ink_write(ink, VOL_TEXT_LETTER, letter, x + toward.x * reach, y - toward.y * reach, 0.5,
                    0.5);
  }
}

static void decorate_slice(const VolInk *ink, const VolScene *scene, const VolPane *part,
                           const VolCamera *camera) {
  g_autofree char *place = vol_pane_describe_slice(scene, part);
  bool is_tile = part->whole == VOL_VIEW_MOSAIC;
  double depth = vol_camera_project(camera, vol_vector(scene->cursor)).z;

  if (scene->crosshair && (!is_tile || fabs(depth) < vol_camera_get_slice_step(camera, scene) / 2))
    draw_crosshair(ink, scene, camera);
  if (is_oriented(scene) && (!is_tile || part->x == 0))
    draw_letters(ink, camera, !is_tile ? 4 : part->y == 0 ? 3 : 2);
  if (ink->width > 70)
    vol_ink_write(ink, VOL_TEXT_SMALL, place, is_tile ? 3 : VOL_INK_MARGIN,
                  ink->height - (is_tile ? 1 : 5), 0, 1);
}

static void draw_mark(const VolInk *ink, const VolScene *scene, const VolCamera *camera,
                      const VolMark *mark) {
  for (int i = 0; i < mark->count; i++)
    if (fabs(vol_camera_project(camera, vol_vector(mark->points[i])).z) >
        vol_camera_get_slice_step(camera, scene) / 2)
      return;

  g_autofree char *reading = vol_mark_describe(mark, scene);
  VolVector label = vol_ink_project(ink, camera, vol_vector(mark->points[1]));
  bool is_left = label.x > ink->width - 80;

  cairo_new_path(ink->cairo);
  for (int i = 0; i < mark->count; i++) {
    VolVector at = vol_ink_project(ink, camera, vol_vector(mark->points[i]));

    cairo_line_to(ink->cairo, at.x, at.y);
  }
  vol_ink_stroke(ink, vol_colour_from_hex(mark->count == 2 ? 0xf9f06b : 0xffbe6f), 1.5);
  vol_ink_write(ink, VOL_TEXT_LETTER, reading, label.x + (is_left ? -8 : 8), label.y + 6, is_left,
                0);
}

static void draw_marks(const VolInk *ink, const VolScene *scene, const VolCamera *camera) {
  for (int count = 2; count <= 3; count++) {
    g_autoptr(GArray) marks = vol_scene_dup_marks(scene, count);

    for (guint i = 0; i < marks->len; i++)
      draw_mark(ink, scene, camera, &g_array_index(marks, VolMark, i));
  }
}

static void decorate_part(cairo_t *cairo, const VolScene *scene, const VolPane *part,
                          bool is_last) {
  g_auto(VolInk) ink = vol_ink_begin(cairo, scene, part);
  VolCamera camera = vol_camera_make(scene, part);
  bool is_survey = vol_scene_get_space(scene) == VOL_SPACE_SURVEY;
  bool is_tile = part->whole == VOL_VIEW_MOSAIC;

  if (vol_view_is_slice(part->view)) {
    decorate_slice(&ink, scene, part, &camera);
    draw_marks(&ink, scene, &camera);
  } else if (!is_survey && part->view != VOL_VIEW_WORLD) {
    draw_compass(&ink, scene, &camera);
  }

  if (is_survey && !is_tile && part->view != VOL_VIEW_WORLD)
    vol_ink_draw_survey(&ink, scene, part, &camera);
  if (scene->scale_bar && vol_view_is_slice(part->view) && (!is_tile || is_last) && ink.width > 130)
    draw_scale_bar(&ink, scene, &camera);
}

static GPtrArray *list_notes(const VolScene *scene, VolView view, const VolDrawStatus *status) {
  GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
  int volumes = 0;

  for (guint i = 0; i < scene->layers->len; i++)
    volumes +=
      vol_scene_get_layer(scene, i)->visible && vol_layer_get_header(vol_scene_get_layer(scene, i));

  if (view == VOL_VIEW_WORLD) {
    if (status && status->loading)
      g_ptr_array_add(notes, g_strdup(_("Loading…")));
    else if (status && status->reach > 0)
      g_ptr_array_add(
        notes, g_strdup_printf(_("Only the nearest %d blocks fit the memory"), (int)status->reach));
    return notes;
  }

  if (status && status->reduction > 1)
    g_ptr_array_add(notes, g_strdup_printf(status->loading ? _("1/%d resolution, loading…")
                                                           : _("1/%d resolution"),
                                           (int)status->reduction));
  if (volumes > VOL_MOST_VOLUMES && view >= VOL_VIEW_VOLUME && view != VOL_VIEW_PLANES)
    g_ptr_array_add(notes,
                    g_strdup_printf(_("3D shows only the lowest %d volumes"), VOL_MOST_VOLUMES));
  if (vol_scene_get_exaggeration(scene) != 1 && view != VOL_VIEW_AXIAL)
    g_ptr_array_add(notes,
                    g_strdup_printf(_("Vertical ×%s"),
                                    vol_format_rounded(vol_scene_get_exaggeration(scene)).text));
  return notes;
}

void vol_decorations_draw(cairo_t *cairo, const VolScene *scene, const VolPane *pane,
                          const VolDrawStatus *status) {
  if (!scene->decorations || scene->layers->len == 0)
    return;

  g_autoptr(GArray) parts = vol_pane_split(scene, pane);

  for (guint i = 0; i < parts->len; i++)
    decorate_part(cairo, scene, &g_array_index(parts, VolPane, i), i == parts->len - 1);

  g_auto(VolInk) ink = vol_ink_begin(cairo, scene, pane);
  g_autoptr(GPtrArray) notes = list_notes(scene, pane->view, status);

  /* Of panes that are side by side in a window, one has the bars. */
  if (pane->siblings <= 1 || pane->view == VOL_VIEW_CORONAL)
    vol_ink_draw_colour_bars(&ink, scene, pane->view);
  for (guint i = 0; i < notes->len; i++)
    vol_ink_write(&ink, VOL_TEXT_SMALL, notes->pdata[i], VOL_INK_MARGIN, 6 + i * LINE, 0, 0);
}
