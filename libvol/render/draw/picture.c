#include "render/draw/picture.h"

#include "core/base.h"
#include "render/blocks/terrain.h"
#include "render/blocks/trace.h"
#include "render/draw/cast.h"
#include "render/draw/shape.h"
#include "render/draw/signature.h"
#include "render/draw/target.h"

/* The solid and the translucent surfaces; then the ray-cast picture, in full and as a draft. */
enum { SOLID, GLASS, FULL, DRAFT, TARGETS };

/* As in occlude.glsl, cast.comp and pixel.glsl. */
enum { UNIT_SURFACES = 26, GROUP_WIDTH = 8, GROUP_HEIGHT = 16 };

enum {
  LIT_SAMPLES = 12,
  WORLD_SAMPLES = 8,
  SURFACE_SAMPLES = 4,
  WINDOW_SAMPLES = 4,
  FEWEST_PIXELS = 8000
};

/* Seconds of work in one call for a window, and between a figure's checks for cancellation. */
#define TURN 0.035
#define FIGURE_TURN 0.5

struct VolPicture {
  VolTarget targets[TARGETS];
  VolTransferTexture transfer;
  double cost; /* seconds for a pixel */
  bool had_items;

  uint64_t signature; /* of what it shows */
  bool is_rough;      /* it was drawn in a drag, without its shadows or with a sample of a mesh */
  int passes;         /* that are complete */
  int rows;           /* of the next that are */
};

VolPicture *vol_picture_new(const VolRenderer *renderer) {
  VolPicture *picture = g_new0(VolPicture, 1);

  picture->cost = renderer->is_software ? 2e-6 : 1e-8;
  return picture;
}

void vol_picture_free(VolPicture *picture) {
  for (int i = 0; i < TARGETS; i++)
    vol_target_clear(&picture->targets[i]);
  vol_gl_texture_clear(&picture->transfer.texture);
  g_free(picture);
}

static VolSurfaces find_surfaces(const VolPass *pass) {
  VolSurfaces surfaces = {vol_pass_has_planes(pass)};

  for (guint i = 0; i < pass->items->len; i++) {
    const VolItem *item = vol_pass_get_item(pass, i);

    surfaces.has_solids = surfaces.has_solids || (item->shape && item->layer->opacity == 1);
    surfaces.has_glass = surfaces.has_glass || (item->shape && item->layer->opacity < 1);
  }
  return surfaces;
}

static bool draw_planes(const VolPass *pass, const double shift[2], GError **error) {
  glEnable(GL_BLEND);
  for (guint i = 0; i < pass->items->len; i++)
    for (VolView view = VOL_VIEW_AXIAL; view <= VOL_VIEW_SAGITTAL; view++) {
      const VolItem *item = vol_pass_get_item(pass, i);
      VolCamera slice = vol_camera_make(pass->scene, &(VolPane){view, 1, 1});

      if (item->store && !vol_pass_draw_slice(pass, item, &slice, shift, error))
        return false;
    }
  return true;
}

static bool draw_surfaces(VolPicture *picture, const VolPass *pass, int index, const int size[2],
                          const double shift[2], GError **error) {
  bool ok = true;

  if (!vol_target_provide(&picture->targets[index], size, true, error))
    return false;

  glBindFramebuffer(GL_FRAMEBUFFER, picture->targets[index].framebuffer);
  glViewport(0, 0, size[0], size[1]);
  glClearColor(0, 0, 0, 0);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_LEQUAL);
  if (index == SOLID && vol_pass_has_planes(pass))
    ok = draw_planes(pass, shift, error);

  glDisable(GL_BLEND);
  for (guint i = 0; ok && i < pass->items->len; i++) {
    const VolItem *item = vol_pass_get_item(pass, i);

    if (item->shape && (item->layer->opacity < 1) == (index == GLASS))
      ok = vol_shape_draw(pass, item, shift, (double)pass->rect.width / size[0], error);
  }
  glDisable(GL_DEPTH_TEST);
  return ok;
}

static int count_samples(const VolPass *pass) {
  VolSurfaces surfaces = find_surfaces(pass);

  if (pass->is_moving || (pass->terrain && pass->status->loading))
    return 1;
  if (pass->scene->samples > 0)
    return pass->scene->samples;
  if (vol_cast_has_lighting(pass))
    return LIT_SAMPLES;
  if (pass->terrain && (pass->job || !pass->renderer->is_software))
    return WORLD_SAMPLES;
  if (surfaces.has_solids || surfaces.has_glass || pass->pane->view == VOL_VIEW_ISO)
    return SURFACE_SAMPLES;
  return pass->job || pass->renderer->is_software ? 1 : WINDOW_SAMPLES;
}

/* Draws the surfaces if a pass begins, and sets up the shader that traces its rays. */
static bool prepare_rows(VolPicture *picture, const VolPass *pass, VolTarget *target,
                         const int size[2], int first, int end, GError **error) {
  VolSurfaces surfaces = find_surfaces(pass);

  /* Roberts' R2 sequence, which starts in the middle of the pixel. */
  double shift[2] = {remainder(picture->passes * 0.7548777, 1),
                     remainder(picture->passes * 0.5698403, 1)};

  if (first == 0 &&
      ((surfaces.has_solids && !draw_surfaces(picture, pass, SOLID, size, shift, error)) ||
       (surfaces.has_glass && !draw_surfaces(picture, pass, GLASS, size, shift, error))))
    return false;
  if (!vol_target_provide(target, size, false, error) ||
      (pass->terrain ? !vol_trace_prepare(pass, error)
                     : !vol_cast_prepare(pass, surfaces, &picture->transfer, error)))
    return false;

  vol_pass_set_view(pass, shift);
  VOL_GL_SET("target_size", size[0], size[1]);
  VOL_GL_SET("rows", first, end);
  VOL_GL_SET("pass", picture->passes);
  for (int surface = SOLID; surface <= GLASS; surface++) {
    vol_gl_bind(UNIT_SURFACES + 2 * surface, GL_TEXTURE_2D, picture->targets[surface].colours);
    vol_gl_bind(UNIT_SURFACES + 2 * surface + 1, GL_TEXTURE_2D, picture->targets[surface].depths);
  }
  glBindImageTexture(0, target->colours, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
  glBindImageTexture(1, target->mean, 0, GL_FALSE, 0, GL_READ_WRITE, GL_RGBA16F);
  return true;
}

/* Casts rows of the next pass into the draft or the full picture, and learns what that costs. */
static bool cast_rows(VolPicture *picture, const VolPass *pass, int index, const int size[2],
                      int first, int end, GError **error) {
  VolSurfaces surfaces = find_surfaces(pass);

  if (!prepare_rows(picture, pass, &picture->targets[index], size, first, end, error))
    return false;

  /* Surfaces take as long at any resolution, so they do not count toward the cost. */
  if (surfaces.has_solids || surfaces.has_glass)
    glFinish();

  int64_t start = g_get_monotonic_time();

  glDispatchCompute(vol_ceil_div(size[0], GROUP_WIDTH), vol_ceil_div(end - first, GROUP_HEIGHT), 1);
  glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);

  /* A figure's last rows can be copied out with no pause. */
  if (pass->job && end == size[1] && picture->passes + 1 == count_samples(pass))
    return true;
  glFinish();

  /* A band may be all empty or all full, so only whole pictures tell. One slow picture may only
   * have waited for its shader. */
  double cost = (double)(g_get_monotonic_time() - start) / 1e6 / size[0] / size[1];

  if (end - first == size[1])
    picture->cost = fmin(cost, 3 * picture->cost);
  return true;
}

/* Starts again, with a draft if the full picture would take too long. */
static bool restart(VolPicture *picture, const VolPass *pass, bool *has_drafted, GError **error) {
  VolSurfaces surfaces = find_surfaces(pass);
  double pixels = (double)pass->rect.width * pass->rect.height;
  double shrink = sqrt(pixels / fmax(TURN / picture->cost, FEWEST_PIXELS));
  int size[2] = {(int)ceil(pass->rect.width / shrink), (int)ceil(pass->rect.height / shrink)};

  picture->passes = picture->rows = 0;
  picture->is_rough =
    pass->is_moving && (vol_cast_has_lighting(pass) || surfaces.has_solids || surfaces.has_glass);
  *has_drafted = !pass->job && shrink > 1;
  return !*has_drafted || cast_rows(picture, pass, DRAFT, size, 0, size[1], error);
}

static bool refine(VolPicture *picture, const VolPass *pass, GError **error) {
  int64_t deadline = g_get_monotonic_time() + (int64_t)(TURN / 2 * 1e6);
  int size[2] = {pass->rect.width, pass->rect.height};

  while (picture->passes < count_samples(pass)) {
    double pixels = fmax((pass->job ? FIGURE_TURN : TURN) / picture->cost, FEWEST_PIXELS);
    double rows = pixels / size[0];
    int end = (int)fmin(picture->rows + ceil(rows / GROUP_HEIGHT) * GROUP_HEIGHT, size[1]);

    if ((pass->job && !vol_job_check(pass->job, error)) ||
        !cast_rows(picture, pass, FULL, size, picture->rows, end, error))
      return false;
    picture->rows = end % size[1];
    picture->passes += picture->rows == 0;
    if (pass->job)
      vol_job_report(pass->job,
                     (picture->passes + (double)picture->rows / size[1]) / count_samples(pass));
    else if (g_get_monotonic_time() > deadline)
      break;
  }
  return true;
}

/* Until the first full pass is complete, the draft is shown: a seam would draw the eye. A figure of
 * nothing else is read from where it is, since data-centre cards blit about as slowly as they cast.
 */
static void present(const VolPicture *picture, const VolPass *pass, GLuint framebuffer, int x,
                    int y) {
  const VolTarget *from = &picture->targets[picture->passes > 0 ? FULL : DRAFT];

  glBindFramebuffer(GL_READ_FRAMEBUFFER, from->framebuffer);
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
  if (pass->job && vol_view_is_3d(pass->scene->view))
    return;
  glBlitFramebuffer(0, 0, from->size[0], from->size[1], x, y, x + pass->rect.width,
                    y + pass->rect.height, GL_COLOR_BUFFER_BIT,
                    picture->passes > 0 ? GL_NEAREST : GL_LINEAR);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
}

bool vol_picture_draw(VolPicture *picture, const VolPass *pass, GLuint framebuffer, int x, int y,
                      GError **error) {
  bool is_new = !picture->had_items;

  /* A first picture waits for its shader to compile, so a window gets to show its slices first. */
  picture->had_items = pass->items->len > 0 || pass->terrain;
  if (!pass->job && (is_new || !picture->had_items)) {
    pass->status->again = pass->status->again || picture->had_items;
    return true;
  }

  uint64_t signature = vol_pass_sign(pass);
  bool is_current = signature == picture->signature && (pass->is_moving || !picture->is_rough);
  bool has_drafted = false;
  bool ok = is_current || restart(picture, pass, &has_drafted, error);
  bool is_draft_enough = has_drafted || (is_current && pass->is_moving);

  ok = ok && (is_draft_enough || refine(picture, pass, error));
  picture->signature = ok ? signature : 0;
  if (ok)
    present(picture, pass, framebuffer, x, y);
  else
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  if (ok && !pass->is_moving && picture->passes < count_samples(pass))
    pass->status->again = true;
  return ok;
}
