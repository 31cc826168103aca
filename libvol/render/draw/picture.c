#include "render/draw/picture.h"

#include "core/base.h"
#include "render/blocks/terrain.h"
#include "render/blocks/trace.h"
#include "render/draw/cast.h"
#include "render/draw/shape.h"
#include "render/voxels/store.h"

/* The solid and the translucent surfaces; then the ray-cast picture, in full and as a draft. */
enum { SOLID, GLASS, FULL, DRAFT, TARGETS };

/* As in occlude.glsl, cast.comp, world.comp and present.comp. */
enum { UNIT_SURFACES = 26, GROUP_WIDTH = 4, GROUP_HEIGHT = 16, COPY_GROUP = 16 };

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

typedef struct {
  GLuint framebuffer;
  GLuint colours;
  GLuint depths;
  int size[2];
} Target;

struct VolPicture {
  Target targets[TARGETS];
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

static void clear_target(Target *target) {
  glDeleteFramebuffers(1, &target->framebuffer);
  vol_gl_texture_clear(&target->colours);
  vol_gl_texture_clear(&target->depths);
  *target = (Target){0};
}

void vol_picture_free(VolPicture *picture) {
  for (int i = 0; i < TARGETS; i++)
    clear_target(&picture->targets[i]);
  vol_gl_texture_clear(&picture->transfer.texture);
  g_free(picture);
}

/* Makes it unless it has this size already, and binds it. */
static const Target *use_target(VolPicture *picture, int index, const int size[2]) {
  Target *target = &picture->targets[index];
  bool is_new = target->size[0] != size[0] || target->size[1] != size[1];

  if (is_new) {
    clear_target(target);
    memcpy(target->size, size, sizeof target->size);
    glGenFramebuffers(1, &target->framebuffer);
  }
  glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
  if (!is_new)
    return target;

  target->colours =
    vol_gl_texture_new(index < FULL ? GL_RGBA8 : GL_RGBA16F, GL_NEAREST, size[0], size[1], 0);
  glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target->colours, 0);
  if (index < FULL) {
    target->depths = vol_gl_texture_new(GL_DEPTH_COMPONENT32F, GL_NEAREST, size[0], size[1], 0);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, target->depths, 0);
  }
  return target;
}

static bool has_planes(const VolPass *pass) {
  return (pass->scene->planes && !pass->terrain) || pass->pane->view == VOL_VIEW_PLANES;
}

static VolSurfaces find_surfaces(const VolPass *pass) {
  VolSurfaces surfaces = {has_planes(pass)};

  for (guint i = 0; i < pass->items->len; i++) {
    const VolItem *item = vol_pass_get_item(pass, i);

    surfaces.has_solids = surfaces.has_solids || (item->shape && item->layer->opacity == 1);
    surfaces.has_glass = surfaces.has_glass || (item->shape && item->layer->opacity < 1);
  }
  return surfaces;
}

/* Of all that the picture depends on. The slices' own settings count only if they are shown. */
static uint64_t sign(const VolPass *pass) {
  const VolScene *scene = pass->scene;
  uint64_t hash = pass->pane->view;

  hash = vol_hash(&pass->camera, sizeof pass->camera, hash);
  hash = vol_hash(&pass->rect, sizeof pass->rect, hash);
  hash = vol_hash(&scene->background, sizeof scene->background, hash);
  hash = vol_hash(scene->clip, offsetof(VolScene, decorations) - offsetof(VolScene, clip), hash);
  if (pass->terrain)
    hash = vol_layer_hash_look(vol_scene_find_world(scene), hash + pass->terrain->version);
  for (VolView view = VOL_VIEW_AXIAL; has_planes(pass) && view <= VOL_VIEW_SAGITTAL; view++) {
    VolCamera slice = vol_camera_make(scene, &(VolPane){view, 1, 1});

    hash = vol_hash(slice.from_world.m[2], sizeof slice.from_world.m[2], hash);
  }

  for (guint i = 0; i < pass->items->len; i++) {
    const VolItem *item = vol_pass_get_item(pass, i);
    const VolStore *store = item->store;
    uint64_t voxels[] = {item->paged_level, store ? store->whole_version : 0,
                         item->paged_level >= 0 ? store->atlas_version : 0};

    hash = vol_layer_hash_look(item->layer, vol_hash(voxels, sizeof voxels, hash));
  }
  return hash;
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

  use_target(picture, index, size);
  glViewport(0, 0, size[0], size[1]);
  glClearColor(0, 0, 0, 0);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_LEQUAL);
  if (index == SOLID && has_planes(pass))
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

/* Casts rows of the next pass into the draft or the full picture, and learns what that costs. */
static bool cast_rows(VolPicture *picture, const VolPass *pass, int index, const int size[2],
                      int first, int end, GError **error) {
  VolSurfaces surfaces = find_surfaces(pass);

  /* Roberts' R2 sequence, which starts in the middle of the pixel. */
  double shift[2] = {remainder(picture->passes * 0.7548777, 1),
                     remainder(picture->passes * 0.5698403, 1)};

  if (first == 0 &&
      ((surfaces.has_solids && !draw_surfaces(picture, pass, SOLID, size, shift, error)) ||
       (surfaces.has_glass && !draw_surfaces(picture, pass, GLASS, size, shift, error))))
    return false;

  GLuint colours = use_target(picture, index, size)->colours;

  if (pass->terrain ? !vol_trace_prepare(pass, error)
                    : !vol_cast_prepare(pass, surfaces, &picture->transfer, error))
    return false;
  vol_pass_set_view(pass, shift);
  VOL_GL_SET("target_size", size[0], size[1]);
  VOL_GL_SET("rows", first, end);
  VOL_GL_SET("pass", picture->passes);
  for (int surface = SOLID; surface <= GLASS; surface++) {
    vol_gl_bind(UNIT_SURFACES + 2 * surface, GL_TEXTURE_2D, picture->targets[surface].colours);
    vol_gl_bind(UNIT_SURFACES + 2 * surface + 1, GL_TEXTURE_2D, picture->targets[surface].depths);
  }
  glBindImageTexture(0, colours, 0, GL_FALSE, 0, GL_READ_WRITE, GL_RGBA16F);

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

/* Until the first full pass is complete, the draft is shown: a seam would draw the eye. */
static void present(const VolPicture *picture, GLuint framebuffer, VolRect to) {
  const Target *from = &picture->targets[picture->passes > 0 ? FULL : DRAFT];

  glBindFramebuffer(GL_READ_FRAMEBUFFER, from->framebuffer);
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
  glBlitFramebuffer(0, 0, from->size[0], from->size[1], to.x, to.y, to.x + to.width,
                    to.y + to.height, GL_COLOR_BUFFER_BIT,
                    picture->passes > 0 ? GL_NEAREST : GL_LINEAR);
}

/* A figure's target is an 8-bit texture. Data-centre cards fill it much faster by computing than by
 * a blit, for which they have little hardware. */
static bool present_figure(const VolPicture *picture, const VolPass *pass, GLuint framebuffer,
                           VolRect to, GError **error) {
  GLint target;

  if (!vol_gl_use(pass->renderer->programs, "", "present.comp", error))
    return false;
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glGetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                                        GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME, &target);
  glBindImageTexture(0, picture->targets[FULL].colours, 0, GL_FALSE, 0, GL_READ_ONLY, GL_RGBA16F);
  glBindImageTexture(1, target, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
  VOL_GL_SET("corner", to.x, to.y);
  glDispatchCompute(vol_ceil_div(to.width, COPY_GROUP), vol_ceil_div(to.height, COPY_GROUP), 1);
  glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT);
  return true;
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

  uint64_t signature = sign(pass);
  bool is_current = signature == picture->signature && (pass->is_moving || !picture->is_rough);
  VolRect to = {x, y, pass->rect.width, pass->rect.height};
  bool has_drafted = false;
  bool ok = is_current || restart(picture, pass, &has_drafted, error);
  bool is_draft_enough = has_drafted || (is_current && pass->is_moving);

  ok = ok && (is_draft_enough || refine(picture, pass, error));
  picture->signature = ok ? signature : 0;
  if (ok && pass->job)
    ok = present_figure(picture, pass, framebuffer, to, error);
  else if (ok)
    present(picture, framebuffer, to);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  if (ok && !pass->is_moving && picture->passes < count_samples(pass))
    pass->status->again = true;
  return ok;
}
