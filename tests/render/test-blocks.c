/* The shader's rays through blocks, against brute force; and a canvas that follows a world. */
#include "support/test.h"

#include "render/blocks/terrain.h"
#include "render/draw/headless.h"
#include "render/settings.h"
#include "world/box.h"

#include <vol/generator.h>

enum { RAYS = 1024, SIDE = 48 };

/* In blocks: what rounding to floats may move a ray by. */
#define SLACK 1e-3

/* Short of its regions' borders, so that the table cuts no smooth surface. */
static const VolBlockBox land = {{-62, -30, -30}, {62, 62, 30}};

static const char probe[] =
  "layout(local_size_x = 64) in;\n"
  "layout(std430, binding = 0) buffer Rays { vec4 rays[][2]; };\n"
  "void main() {\n"
  "  uint i = gl_GlobalInvocationID.x;\n"
  "  rays[i][0].w = trace_blocks(rays[i][0].xyz, rays[i][1].xyz, NEVER).t;\n"
  "}\n";

typedef struct {
  float origin[3]; /* from the table's corner */
  float hit;
  float direction[4];
} Ray;

typedef struct {
  double low[3];
  double high[3];
} Shape;

static VolBlock *blocks;

static int get_density(int64_t x, int64_t y, int64_t z) {
  return vol_blocks_hold(&land, (int64_t[]){x, y, z})
           ? blocks[vol_blocks_index(&land, x, y, z)].density
           : 0;
}

/* A solid chunk, a slab of noise, lone blocks, and much empty space. */
static VolWorld *make_world(GRand *random, VolJob *job) {
  static const VolBlockBox solid = {{-34, -2, -18}, {-14, 18, 2}};
  static const VolBlockBox noise = {{10, -20, -3}, {50, 20, 3}};
  VolWorld *world = vol_world_new(job);
  VolBlock *block = blocks = g_new0(VolBlock, vol_blocks_count(&land));
  int64_t at[3];

  for (at[2] = land.low[2]; at[2] < land.high[2]; at[2]++)
    for (at[1] = land.low[1]; at[1] < land.high[1]; at[1]++)
      for (at[0] = land.low[0]; at[0] < land.high[0]; at[0]++, block++) {
        bool is_random =
          vol_blocks_hold(&noise, at) || (at[1] > 40 && g_rand_int_range(random, 0, 60) == 0);

        block->density = vol_blocks_hold(&solid, at) ? 255
                         : is_random                 ? g_rand_int_range(random, 0, 256)
                                                     : 0;
        block->material = block->density ? VOL_BLOCK_STONE : 0;
      }
  ck_assert(vol_world_write(world, &land, blocks, NULL));
  return world;
}

/* From inside the table and outside it; one in eight runs along an axis, or in the plane of two. */
static void make_rays(Ray *rays, const VolBlockBox *window, GRand *random) {
  for (int i = 0; i < RAYS; i++) {
    double parts[3];

    for (int axis = 0; axis < 3; axis++) {
      double side = (double)vol_blocks_side(window, axis);
      bool is_level = (i % 8 == 0 && axis == i % 3) || (i % 16 == 0 && axis == (i + 1) % 3);

      rays[i].origin[axis] = (float)(side * g_rand_double_range(random, -0.2, 1.2));
      parts[axis] = is_level ? 0 : side * g_rand_double(random) - rays[i].origin[axis];
    }
    for (int axis = 0; axis < 3; axis++)
      rays[i].direction[axis] = (float)(parts[axis] / vol_vector_length(vol_vector(parts)));
  }
}

static void trace_on_gpu(Ray *rays, VolLook look) {
  g_autofree char *head = g_strdup_printf("#version 430 core\nconst int LOOK = %d;\n", look);
  GLuint program = glCreateShaderProgramv(
    GL_COMPUTE_SHADER, 3, (const char *[]){head, vol_gl_find_text("blocks.glsl"), probe});
  GLuint buffer;

  glUseProgram(program);
  glGenBuffers(1, &buffer);
  glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
  glBufferData(GL_SHADER_STORAGE_BUFFER, RAYS * sizeof *rays, rays, GL_DYNAMIC_READ);
  glDispatchCompute(RAYS / 64, 1, 1);
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  glGetBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, RAYS * sizeof *rays, rays);
  ck_assert(vol_gl_check(NULL));
}

static Shape make_shape(const int64_t at[3], VolLook look) {
  double shortfall = fmax(192 - get_density(at[0], at[1], at[2]), 0) / 64;
  Shape shape;

  for (int axis = 0; axis < 3; axis++) {
    int step[3] = {axis == 0, axis == 1, axis == 2};
    bool has_before = get_density(at[0] - step[0], at[1] - step[1], at[2] - step[2]) >= VOL_SOLID;
    bool has_after = get_density(at[0] + step[0], at[1] + step[1], at[2] + step[2]) >= VOL_SOLID;
    double size = look == VOL_LOOK_CUBES || (has_before && has_after) ? 1 : 1 - 0.75 * shortfall;

    shape.low[axis] = (double)at[axis] + (has_before ? 0 : has_after ? 1 - size : (1 - size) / 2);
    shape.high[axis] = shape.low[axis] + size;
  }
  return shape;
}

static GArray *list_shapes(VolLook look) {
  GArray *shapes = g_array_new(false, false, sizeof(Shape));
  int64_t at[3];

  for (at[2] = land.low[2]; at[2] < land.high[2]; at[2]++)
    for (at[1] = land.low[1]; at[1] < land.high[1]; at[1]++)
      for (at[0] = land.low[0]; at[0] < land.high[0]; at[0]++)
        if (get_density(at[0], at[1], at[2]) >= VOL_SOLID)
          g_array_append_vals(shapes, (Shape[]){make_shape(at, look)}, 1);
  return shapes;
}

/* Tries every box, each grown by `margin`. */
static double hit_shapes(const GArray *shapes, const double origin[3], const float direction[3],
                         double margin) {
  double inverse[3] = {1.0 / direction[0], 1.0 / direction[1], 1.0 / direction[2]};
  double first = 1e9;

  for (guint i = 0; i < shapes->len; i++) {
    const Shape *shape = &g_array_index(shapes, Shape, i);
    double near = 0;
    double far = first;

    for (int axis = 0; axis < 3 && near <= far; axis++) {
      double one = (shape->low[axis] - margin - origin[axis]) * inverse[axis];
      double other = (shape->high[axis] + margin - origin[axis]) * inverse[axis];

      near = MAX(near, MIN(one, other));
      far = MIN(far, MAX(one, other));
    }
    first = near <= far ? near : first;
  }
  return first;
}

static double interpolate(const double origin[3], const float direction[3], double t) {
  double at[3];
  int64_t low[3];
  double sum = 0;

  for (int axis = 0; axis < 3; axis++) {
    at[axis] = origin[axis] + t * direction[axis] - 0.5;
    low[axis] = (int64_t)floor(at[axis]);
    at[axis] -= (double)low[axis];
  }
  for (int i = 0; i < 8; i++)
    sum += get_density(low[0] + (i & 1), low[1] + (i >> 1 & 1), low[2] + (i >> 2)) *
           (i & 1 ? at[0] : 1 - at[0]) * (i & 2 ? at[1] : 1 - at[1]) * (i & 4 ? at[2] : 1 - at[2]);
  return sum;
}

/* The hit is on the surface, and no sample before it is inside. A step of 0.25 cannot pass from a
 * density of zero to the surface. */
static void check_smooth(const double origin[3], const Ray *ray) {
  double tolerance = 255 * SLACK;

  for (double t = 0; t < fmin(ray->hit - SLACK, 250);) {
    double density = interpolate(origin, ray->direction, t);

    if (density > 127.5 + tolerance)
      ck_abort_msg("The surface at %g was passed, for %g", t, ray->hit);
    t += density == 0 ? 0.25 : 0.01;
  }
  if (ray->hit < 1e9)
    ck_assert_double_ge(interpolate(origin, ray->direction, ray->hit), 127.5 - tolerance);
}

static void check_rays(const Ray *rays, const VolBlockBox *window, VolLook look) {
  g_autoptr(GArray) shapes = list_shapes(look);
  int hits = 0;

  for (const Ray *ray = rays; ray < rays + RAYS; ray++) {
    double origin[3];

    for (int axis = 0; axis < 3; axis++)
      origin[axis] = ray->origin[axis] + (double)window->low[axis];
    hits += ray->hit < 1e9;
    if (look == VOL_LOOK_SMOOTH) {
      check_smooth(origin, ray);
    } else {
      ck_assert_double_ge(ray->hit, hit_shapes(shapes, origin, ray->direction, SLACK));
      ck_assert_double_le(ray->hit, hit_shapes(shapes, origin, ray->direction, -SLACK));
    }
  }
  ck_assert_int_gt(hits, RAYS / 8);
  ck_assert_int_lt(hits, RAYS - RAYS / 8);
}

static VolScene *make_scene(const VolWorld *world, VolJob *job) {
  g_autoptr(VolVolume) snapshot = vol_world_snapshot(world, VOL_WORLD_DENSITY, NULL);
  VolScene *scene = vol_scene_new();

  vol_scene_add(scene, vol_layer_new(snapshot, job, NULL));
  return scene;
}

TEST(the_shaders_dda_equals_brute_force) {
  g_autoptr(GError) error = NULL;
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(9);
  g_autoptr(VolWorld) world = make_world(random, job);
  g_autoptr(VolScene) scene = make_scene(world, job);
  g_autoptr(VolHeadless) headless = vol_headless_new(1, 1, &error);
  VolTerrain *terrain = vol_terrain_new();
  VolPass pass = {.scene = scene, .job = job, .status = &(VolDrawStatus){0}};
  Ray rays[RAYS] = {0};

  ck_assert_ok(headless && (pass.renderer = vol_renderer_new(NULL, NULL, &error)));
  ck_assert_ok(vol_terrain_update(terrain, &pass, vol_scene_find_world(scene)->data, &error));
  vol_terrain_bind(terrain);
  for (VolLook look = VOL_LOOK_CUBES; look <= VOL_LOOK_IRREGULAR; look++) {
    make_rays(rays, &terrain->window, random);
    trace_on_gpu(rays, look);
    check_rays(rays, &terrain->window, look);
  }
  vol_terrain_free(terrain);
  vol_renderer_free(pass.renderer);
  g_free(blocks);
}
END_TEST

static void wake(void *queue) {
  g_async_queue_push(queue, queue);
}

/* As a window does. */
static GBytes *draw_to_the_end(VolCanvas *canvas, const VolScene *scene, GAsyncQueue *wakes) {
  g_autoptr(GError) error = NULL;
  VolDrawStatus status = {.again = true};
  uint32_t pixels[SIDE * SIDE];

  while (status.again || status.loading) {
    if (!status.again)
      g_async_queue_pop(wakes);
    ck_assert_ok(
      vol_canvas_draw(canvas, scene, &(VolPane){VOL_VIEW_WORLD, SIDE, SIDE}, 0, &status, &error));
  }
  glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
  return g_bytes_new(pixels, sizeof pixels);
}

/* Checks it against a canvas that has seen nothing else. */
static GBytes *follow(VolRenderer *renderer, VolCanvas *canvas, const VolScene *scene) {
  VolCanvas *fresh = vol_canvas_new(renderer);
  g_autoptr(GBytes) expected = draw_to_the_end(fresh, scene, renderer->wake_data);
  GBytes *picture = draw_to_the_end(canvas, scene, renderer->wake_data);

  ck_assert(g_bytes_equal(picture, expected));
  vol_canvas_free(fresh);
  return picture;
}

TEST(a_canvas_follows_edits_undoing_and_travel) {
  g_autoptr(GError) error = NULL;
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GAsyncQueue) wakes = g_async_queue_new();
  g_autoptr(VolWorld) world =
    vol_world_generate("flat", 1, (int64_t[]){64, 64, 32}, NULL, job, &error);
  g_autoptr(VolScene) scene = make_scene(world, job);
  g_autoptr(VolVolume) original = vol_ref(vol_scene_find_world(scene)->data);
  g_autoptr(VolHeadless) headless = vol_headless_new(SIDE, SIDE, &error);
  VolRenderer *renderer = vol_renderer_new(wake, wakes, &error);
  VolCanvas *canvas = vol_canvas_new(renderer);
  VolBrush lamp = {VOL_BRUSH_ADD, .radius = 3, .material = VOL_BLOCK_LAMP};

  vol_world_get_spawn(world, lamp.centre);
  vol_vector_store(vol_vector_move(vol_vector(lamp.centre), (VolVector){0, 1, 1}, 9), scene->eye);
  scene->azimuth = scene->hour = 0;
  scene->elevation = 45;
  scene->view_distance = 40;
  scene->samples = 1;

  g_autoptr(GBytes) before = follow(renderer, canvas, scene);

  ck_assert_ok(vol_world_brush(world, &lamp, &error));

  g_autoptr(VolVolume) edited = vol_world_snapshot(world, VOL_WORLD_DENSITY, NULL);

  vol_layer_set_data(vol_scene_find_world(scene), edited, NULL);

  g_autoptr(GBytes) after = follow(renderer, canvas, scene);

  vol_layer_set_data(vol_scene_find_world(scene), original, NULL);

  g_autoptr(GBytes) undone = follow(renderer, canvas, scene);

  ck_assert(!g_bytes_equal(before, after) && g_bytes_equal(before, undone));
  scene->eye[0] += 40;
  g_bytes_unref(follow(renderer, canvas, scene));
  vol_canvas_free(canvas);
  vol_renderer_free(renderer);
}
END_TEST
