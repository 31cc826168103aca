/* Finished pictures of any size, drawn in tiles with no display. */
#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "render/draw/headless.h"
#include "render/draw/pass.h"
#include "render/ink/decorations.h"

#include <vol/table.h>

enum { TILE = 2048, LEAST_SOFTWARE_BUDGET = 32 << 20 };

/* The side of a square picture whose text has its natural size. */
#define NATURAL_SIDE 800.0

typedef struct {
  VolCanvas *canvas;
  VolScene *scene;
  VolPane pane;
  VolImage *image;
  VolJob *job;
  uint32_t *tile;
  double reduction;
  bool is_limited;
  double reach;
  bool has_content; /* some frame has more than one colour */
  GArray *seconds;  /* that each frame took to draw */
} Work;

static bool draw_tile(Work *work, VolRect rect, uint32_t *pixels, double *seconds, GError **error) {
  int64_t start = g_get_monotonic_time();
  VolDrawStatus status;

  if (!vol_job_check(work->job, error) ||
      !vol_canvas_draw_region(work->canvas, work->scene, &work->pane, rect, 0, work->job, &status,
                              error))
    return false;
  glFinish();
  *seconds += (double)(g_get_monotonic_time() - start) / 1e6;
  work->reduction = fmax(work->reduction, status.reduction);
  work->is_limited = work->is_limited || status.is_limited;
  work->reach = status.reach;

  glReadPixels(0, 0, rect.width, rect.height, GL_BGRA, GL_UNSIGNED_INT_8_8_8_8_REV, work->tile);
  for (int y = 0; y < rect.height; y++)
    memcpy(pixels + (size_t)(rect.y + y) * work->pane.width + rect.x,
           work->tile + (size_t)(rect.height - 1 - y) * rect.width, rect.width * sizeof *pixels);
  return vol_gl_check(error);
}

static void decorate(const Work *work, uint32_t *pixels) {
  const VolPane *pane = &work->pane;
  cairo_surface_t *surface =
    cairo_image_surface_create_for_data((unsigned char *)pixels, CAIRO_FORMAT_ARGB32, pane->width,
                                        pane->height, pane->width * (int)sizeof *pixels);
  cairo_t *cairo = cairo_create(surface);

  vol_decorations_draw(cairo, work->scene, pane, &(VolDrawStatus){.reduction = work->reduction});
  cairo_destroy(cairo);
  cairo_surface_destroy(surface);
}

static bool draw_frame(Work *work, int frame, GError **error) {
  int width = work->pane.width;
  int height = work->pane.height;
  size_t count = (size_t)width * height;
  uint32_t *pixels = work->image->pixels + frame * count;
  double seconds = 0;

  for (int y = 0; y < height; y += TILE)
    for (int x = 0; x < width; x += TILE)
      if (!draw_tile(work, (VolRect){x, y, MIN(TILE, width - x), MIN(TILE, height - y)}, pixels,
                     &seconds, error))
        return false;

  g_array_append_val(work->seconds, seconds);
  work->has_content =
    work->has_content || memcmp(pixels, pixels + 1, (count - 1) * sizeof *pixels) != 0;
  decorate(work, pixels);
  vol_trim(work->image->pixels, frame * count * sizeof *pixels, count * sizeof *pixels);
  return true;
}

static int compare_reals(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(const Work *work, VolRecord *record) {
  g_array_sort(work->seconds, compare_reals);
  vol_record_set_text(record, "device", (const char *)glGetString(GL_RENDERER));
  vol_record_set_real(record, "reduction", work->reduction);
  vol_record_set_real(record, "frame_seconds",
                      g_array_index(work->seconds, double, (work->seconds->len - 1) / 2));
}

static void warn(const Work *work) {
  if (!work->has_content)
    vol_job_warn(work->job,
                 _("The view is all one colour. Check that the layers have values there, "
                   "and that --window, --threshold or --level suit them"));
  if (work->is_limited)
    vol_job_warn(
      work->job,
      _("Only 1/%d resolution fits the memory. For more, zoom in, crop, or raise --gpu-memory"),
      (int)work->reduction);
  if (work->reach > 0)
    vol_job_warn(work->job,
                 _("Only the nearest %d blocks fit the memory. For more, raise --gpu-memory"),
                 (int)work->reach);
}

static bool draw_frames(Work *work, VolRecord *record, GError **error) {
  double azimuth = work->scene->azimuth;
  int frames = work->image->frames;

  for (int frame = 0; frame < frames; frame++) {
    vol_job_set_phase(work->job, frame, frames);
    work->scene->azimuth = azimuth + 360.0 * frame / frames;
    if (!draw_frame(work, frame, error))
      return false;
  }
  warn(work);
  if (record)
    report(work, record);
  return true;
}

VolImage *vol_scene_draw_figure(const VolScene *scene, const VolFigure *figure, VolJob *job,
                                GError **error) {
  int width = figure->width;
  int height = figure->height;

  if (scene->view == VOL_VIEW_WORLD && !vol_scene_find_world(scene)) {
    vol_fail(error, VOL_ERROR_USAGE, _("The world view needs a volume that is visible"));
    return NULL;
  }

  g_autoptr(VolImage) image = vol_image_new(width, height, MAX(figure->frames, 1), job, error);
  vol_autofree uint32_t *tile =
    image ? vol_alloc((size_t)MIN(width, TILE) * MIN(height, TILE), sizeof *tile, error) : NULL;
  g_autoptr(VolHeadless) headless =
    tile ? vol_headless_new(MIN(width, TILE), MIN(height, TILE), error) : NULL;
  VolRenderer *renderer = headless ? vol_renderer_new(NULL, NULL, error) : NULL;

  if (!renderer)
    return NULL;

  /* In software, textures are the process's own memory. */
  if (renderer->is_software)
    renderer->budget =
      MIN(renderer->budget, MAX(vol_job_get_memory(job) / 2, LEAST_SOFTWARE_BUDGET));
  renderer->budget = figure->budget ?: renderer->budget;

  g_autoptr(VolScene) turning = vol_scene_copy(scene);
  g_autoptr(GArray) seconds = g_array_new(false, false, sizeof(double));
  VolPane pane = {scene->view, width, height, fmax(sqrt((double)width * height) / NATURAL_SIDE, 1)};
  Work work = {vol_canvas_new(renderer), turning, pane, image, job, tile, 1, .seconds = seconds};
  bool ok = draw_frames(&work, figure->report, error);

  vol_canvas_free(work.canvas);
  vol_renderer_free(renderer);
  return ok ? g_steal_pointer(&image) : NULL;
}
