/* The renderer as a window uses it: never waiting, refining, and following edits. */
#include "support/test.h"

#include "model/views.h"
#include "model/volume.h"
#include "op/call.h"
#include "render/draw/gl.h"
#include "render/draw/headless.h"
#include "render/renderer.h"
#include "render/settings.h"

#include <stdatomic.h>

enum { SIDE = 96 };

typedef struct {
  VolHeadless *headless;
  VolRenderer *renderer;
  VolCanvas *canvas;
  VolScene *scene;
  GAsyncQueue *wakes;
  VolDrawStatus status;
} Window;

/* Voxels that can be counted, held back or made to fail. */
typedef struct {
  atomic_llong voxels_read;
  atomic_bool is_broken;
  GMutex gate;
  int64_t painted_below; /* x */
} Source;

/* The most texels that a texture may have, on a small card. */
static int64_t room;

static bool read_source(void *data, const VolTile *into, GError **error) {
  Source *source = data;

  g_mutex_lock(&source->gate);
  g_mutex_unlock(&source->gate);
  source->voxels_read += vol_tile_count_voxels(into);
  for (int64_t row = 0; row < vol_tile_count_rows(into); row++)
    for (int64_t x = 0; x < into->shape[0]; x++)
      ((uint8_t *)vol_tile_nth_row(into, row))[x] =
        into->origin[0] + x < source->painted_below ? 0 : 200 - 100 * into->origin[3];
  return !source->is_broken || vol_fail(error, VOL_ERROR_IO, "gone");
}

static VolVolume *new_volume(Source *source, int64_t side) {
  VolHeader header = vol_header_make(VOL_UINT8, side, side, side);

  vol_header_set_frames(&header, VOL_AXIS_TIME, 2);
  return vol_volume_new_from_reader(&header, read_source, source, NULL);
}

static void wake(void *queue) {
  g_async_queue_push(queue, queue);
}

static Window open_window(Source *source, int64_t side) {
  g_autoptr(GError) error = NULL;
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(VolVolume) volume = new_volume(source, side);
  Window window = {vol_headless_new(SIDE, SIDE, &error), .wakes = g_async_queue_new()};

  ck_assert_ok(window.headless);
  ck_assert_ok(window.renderer = vol_renderer_new(wake, window.wakes, &error));
  window.canvas = vol_canvas_new(window.renderer);
  window.scene = vol_scene_new();
  vol_scene_add(window.scene, vol_layer_new(volume, job, NULL));
  ck_assert_ok(vol_layer_set(vol_scene_get_base(window.scene), "window", "0,255", &error));
  source->voxels_read = 0;
  return window;
}

static void close_window(Window *window) {
  room = INT64_MAX;
  vol_canvas_free(window->canvas);
  vol_renderer_free(window->renderer);
  vol_headless_free(window->headless);
  vol_unref(window->scene);
  g_async_queue_unref(window->wakes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, close_window)

/* From a copy of the scene, as the app does. */
static bool draw(Window *window, VolView view, VolDrawFlags flags, GError **error) {
  g_autoptr(VolScene) copy = vol_scene_copy(window->scene);

  return vol_canvas_draw(window->canvas, copy, &(VolPane){view, SIDE, SIDE}, flags, &window->status,
                         error);
}

/* Returns how many frames it took. */
static int settle(Window *window, VolView view) {
  g_autoptr(GError) error = NULL;
  int frames = 0;

  do {
    if (frames++ > 0 && !window->status.again)
      g_async_queue_pop(window->wakes);
    ck_assert_ok(draw(window, view, 0, &error));
  } while (window->status.again || window->status.loading);
  return frames;
}

static int read_red(int x) {
  uint8_t pixel[4];

  glReadPixels(x, SIDE / 2, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
  return pixel[0];
}

TEST(drawing_does_not_wait_for_voxels) {
  g_autoptr(GError) error = NULL;
  Source source = {0};
  g_auto(Window) window = open_window(&source, 40);

  g_mutex_lock(&source.gate);
  ck_assert_ok(draw(&window, VOL_VIEW_AXIAL, 0, &error));
  ck_assert(window.status.loading && !window.status.again);
  ck_assert_int_eq(read_red(SIDE / 2), 0);
  g_mutex_unlock(&source.gate);
  settle(&window, VOL_VIEW_AXIAL);
  ck_assert_int_eq(read_red(SIDE / 2), 200);

  /* The frame before stays until the next has arrived. */
  g_mutex_lock(&source.gate);
  window.scene->frame = 1;
  ck_assert_ok(draw(&window, VOL_VIEW_AXIAL, 0, &error));
  ck_assert_int_eq(read_red(SIDE / 2), 200);
  g_mutex_unlock(&source.gate);
  settle(&window, VOL_VIEW_AXIAL);
  ck_assert_int_eq(read_red(SIDE / 2), 100);
}
END_TEST

TEST(a_huge_volume_is_coarse_first_and_read_only_where_it_is_seen) {
  g_autoptr(GError) error = NULL;
  Source source = {0};
  g_auto(Window) window = open_window(&source, 3000);

  window.scene->zoom = 40;
  do {
    ck_assert_ok(draw(&window, VOL_VIEW_AXIAL, 0, &error));
  } while (read_red(SIDE / 2) == 0 && g_async_queue_pop(window.wakes));
  ck_assert(window.status.loading && window.status.reduction > 8);

  source.voxels_read = 0;
  settle(&window, VOL_VIEW_AXIAL);
  ck_assert_int_eq(window.status.reduction, 1);
  ck_assert_int_eq(read_red(SIDE / 2), 200);
  ck_assert_int_lt(source.voxels_read, 1 << 20);
}
END_TEST

static void check_stroke(int64_t side, double zoom) {
  g_autoptr(GError) error = NULL;
  Source before = {0};
  Source after = {.painted_below = side / 2};
  g_auto(Window) window = open_window(&before, side);
  g_autoptr(VolVolume) painted = new_volume(&after, side);
  int64_t middle = side / 2;
  VolBox box = {{middle - 16, middle - 8, middle - 8}, {middle, middle + 8, middle + 8}};

  window.scene->zoom = zoom;
  settle(&window, VOL_VIEW_AXIAL);
  vol_layer_set_data(vol_scene_get_base(window.scene), painted, &box);
  ck_assert_ok(draw(&window, VOL_VIEW_AXIAL, 0, &error));
  ck_assert(!window.status.loading);
  ck_assert_int_eq(read_red(SIDE / 2 - 4), 0);
  ck_assert_int_eq(read_red(SIDE / 2 + 4), 200);
  ck_assert_int_le(after.voxels_read, 8 * 32 * 32 * 32);
}

TEST(a_stroke_shows_at_once_and_costs_only_its_box) {
  check_stroke(100, 1);
  check_stroke(3000, 40);
}
END_TEST

TEST(the_3d_view_refines_and_then_rests) {
  g_autoptr(GError) error = NULL;
  Source source = {0};
  g_auto(Window) window = open_window(&source, 20);

  window.scene->samples = 3;
  settle(&window, VOL_VIEW_VOLUME);

  int refined = read_red(SIDE / 2);

  ck_assert_int_gt(refined, 50);
  window.scene->cursor[0] += 1;
  ck_assert_int_eq(settle(&window, VOL_VIEW_VOLUME), 1);
  ck_assert_int_eq(read_red(SIDE / 2), refined);

  window.scene->azimuth += 30;
  ck_assert_ok(draw(&window, VOL_VIEW_VOLUME, VOL_DRAW_MOVING, &error));
  ck_assert(!window.status.again);
  ck_assert_int_ne(read_red(SIDE / 2), refined);
}
END_TEST

TEST(a_file_that_fails_is_reported_once) {
  g_autoptr(GError) error = NULL;
  Source source = {0};
  g_auto(Window) window = open_window(&source, 20);

  source.is_broken = true;
  while (draw(&window, VOL_VIEW_AXIAL, 0, &error))
    g_async_queue_pop(window.wakes);
  ck_assert_str_eq(error->message, "gone");
  ck_assert_int_eq(settle(&window, VOL_VIEW_AXIAL), 1);
}
END_TEST

static GLint get_integer(GLenum name) {
  GLint value;

  glGetIntegerv(name, &value);
  return value;
}

TEST(the_callers_context_is_left_as_it_was) {
  static const GLenum names[] = {GL_CURRENT_PROGRAM,
                                 GL_VERTEX_ARRAY_BINDING,
                                 GL_ACTIVE_TEXTURE,
                                 GL_DRAW_FRAMEBUFFER_BINDING,
                                 GL_READ_FRAMEBUFFER_BINDING,
                                 GL_UNPACK_ALIGNMENT,
                                 GL_UNPACK_ROW_LENGTH,
                                 GL_BLEND,
                                 GL_DEPTH_TEST,
                                 GL_TEXTURE_BINDING_2D,
                                 GL_TEXTURE_BINDING_3D};
  g_autoptr(GError) error = NULL;
  g_autoptr(VolJob) job = vol_job_new();
  Source source = {0};
  g_auto(Window) window = open_window(&source, 20);
  GLint before[G_N_ELEMENTS(names)];

  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    before[i] = get_integer(names[i]);
  settle(&window, VOL_VIEW_QUAD);

  g_autoptr(VolImage) figure = vol_scene_draw_figure(window.scene, &(VolFigure){8, 8}, job, &error);

  ck_assert_ok(figure);
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    ck_assert_int_eq(get_integer(names[i]), before[i]);
  settle(&window, VOL_VIEW_AXIAL);
  ck_assert_int_eq(read_red(SIDE / 2), 200);
}
END_TEST

/* For more than there is room for, the driver is asked for what it cannot give, so that it fails in
 * its own way. */
static PFNGLTEXSTORAGE3DPROC store_3d;
static PFNGLTEXSTORAGE2DPROC store_2d;

static void store_3d_if_room(GLenum target, GLsizei levels, GLenum format, GLsizei width,
                             GLsizei height, GLsizei depth) {
  if ((int64_t)width * height * depth <= room)
    store_3d(target, levels, format, width, height, depth);
  else
    store_3d(target, levels, GL_RGBA32F, 2048, 2048, 2048);
}

static void store_2d_if_room(GLenum target, GLsizei levels, GLenum format, GLsizei width,
                             GLsizei height) {
  if ((int64_t)width * height <= room)
    store_2d(target, levels, format, width, height);
  else
    store_2d(target, levels, GL_RGBA32F, 16384, 16384);
}

static Window open_on_small_card(Source *source, int64_t side, int64_t texels) {
  g_setenv("LIBGL_ALWAYS_SOFTWARE", "1", true);

  Window window = open_window(source, side);

  /* Epoxy finds a function when it is first called. */
  glDeleteTextures(1, &(GLuint){vol_gl_texture_new(GL_R8, GL_NEAREST, 1, 1, 1)});
  room = texels;
  store_3d = store_3d ?: glTexStorage3D;
  store_2d = store_2d ?: glTexStorage2D;
  glTexStorage3D = store_3d_if_room;
  glTexStorage2D = store_2d_if_room;
  return window;
}

TEST(a_full_card_shows_a_coarser_level) {
  Source source = {0};
  g_auto(Window) window = open_on_small_card(&source, 128, 64 * 64 * 64);

  window.scene->full_resolution = true;
  settle(&window, VOL_VIEW_VOLUME);
  ck_assert(window.status.is_limited);
  ck_assert_int_eq(window.status.reduction, 2);
  ck_assert_int_gt(read_red(SIDE / 2), 50);
}
END_TEST

TEST(a_card_with_no_room_for_voxels_is_reported_once) {
  g_autoptr(GError) error = NULL;
  Source source = {0};
  g_auto(Window) window = open_on_small_card(&source, 20, 0);

  ck_assert(!draw(&window, VOL_VIEW_AXIAL, 0, &error));
  ck_assert_ptr_nonnull(strstr(error->message, "graphics card is out of memory"));
  ck_assert_int_eq(settle(&window, VOL_VIEW_AXIAL), 1);
}
END_TEST

TEST(a_picture_with_no_room_is_drawn_once_there_is) {
  g_autoptr(GError) error = NULL;
  Source source = {0};
  g_auto(Window) window = open_on_small_card(&source, 16, SIDE * SIDE / 2);

  settle(&window, VOL_VIEW_AXIAL);
  while (draw(&window, VOL_VIEW_VOLUME, 0, &error))
    ck_assert(window.status.again);
  ck_assert_ptr_nonnull(strstr(error->message, "graphics card is out of memory"));

  room = INT64_MAX;
  settle(&window, VOL_VIEW_VOLUME);
  ck_assert_int_gt(read_red(SIDE / 2), 50);
}
END_TEST

static PFNGLBUFFERDATAPROC store_buffer;

static void store_no_buffer(GLenum target, GLsizeiptr size, const void *data, GLenum usage) {
  store_buffer(target, (GLsizeiptr)1 << 50, NULL, usage);
}

TEST(a_mesh_with_no_room_is_reported_once_and_left_out) {
  g_autoptr(GError) error = NULL;
  g_autoptr(VolJob) job = vol_job_new();
  Source source = {0};
  g_auto(Window) window = open_on_small_card(&source, 8, INT64_MAX);
  g_autoptr(VolVolume) frame = vol_view_frame(vol_scene_get_base(window.scene)->data, 0);
  g_autoptr(VolMesh) mesh = vol_apply("isosurface", frame, VOL_ARGS("level", "50"), job, &error);

  vol_scene_add(window.scene, vol_layer_new(mesh, job, NULL));
  settle(&window, VOL_VIEW_AXIAL);
  store_buffer = glBufferData;
  glBufferData = store_no_buffer;
  while (draw(&window, VOL_VIEW_VOLUME, 0, &error))
    ck_assert(window.status.again);
  ck_assert_ptr_nonnull(strstr(error->message, "graphics card is out of memory"));
  settle(&window, VOL_VIEW_VOLUME);
  glBufferData = store_buffer;
  ck_assert_int_gt(read_red(SIDE / 2), 50);
}
END_TEST
