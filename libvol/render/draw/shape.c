#include "render/draw/shape.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/split.h"

/* The first four are the locations in shape.vert. */
enum { POSITIONS, NORMALS, COLOURS, UVS, CORNERS, BUFFERS };

static const int item_bytes[BUFFERS] = {12, 12, 4, 8, 12};

enum { SURFACE_COLOUR = 0xe3cfb4 };

enum { ROUGH_VERTICES = 30000, LONGEST_STRIDE = 2048 / sizeof(float[3]) };

/* In radii of the scene. */
#define SPLAT 0.03

/* What one call draws: materials that differ only in colour, which their vertices carry. */
typedef struct {
  VolSplitStart start;
  VolSplitStart end;
  GLuint texture; /* or 0 */
  float emission;
} Batch;

struct VolShape {
  VolRenderer *renderer;
  void *data;
  GLuint buffers[BUFFERS]; /* filled when it is first drawn in 3D */
  bool has_failed;         /* they could not be, and that has been reported */
  GArray *batches;
  GHashTable *textures; /* from a VolTexture to its name in OpenGL */
};

static void delete_texture(void *name) {
  vol_gl_texture_clear(&(GLuint){GPOINTER_TO_UINT(name)});
}

VolShape *vol_shape_obtain(VolRenderer *renderer, void *data) {
  for (guint i = 0; i < renderer->shapes->len; i++)
    if (((VolShape *)renderer->shapes->pdata[i])->data == data)
      return g_rc_box_acquire(renderer->shapes->pdata[i]);

  VolShape *shape = g_rc_box_new0(VolShape);

  *shape = (VolShape){renderer, vol_ref(data)};
  shape->batches = g_array_new(false, false, sizeof(Batch));
  shape->textures = g_hash_table_new_full(NULL, NULL, NULL, delete_texture);
  g_ptr_array_add(renderer->shapes, shape);
  return shape;
}

static void clear_shape(void *data) {
  VolShape *shape = data;

  g_ptr_array_remove(shape->renderer->shapes, shape);
  glDeleteBuffers(BUFFERS, shape->buffers);
  g_array_unref(shape->batches);
  g_hash_table_unref(shape->textures);
  vol_unref(shape->data);
}

void vol_shape_unref(VolShape *shape) {
  g_rc_box_release_full(shape, clear_shape);
}

static const VolTriangles *get_triangles(const VolLayer *layer) {
  return vol_data_get_kind(layer->data) == VOL_KIND_MESH ? vol_mesh_get_triangles(layer->data)
                                                         : NULL;
}

static void fill(GLuint *buffer, const void *items, int64_t count, size_t size) {
  if (!items)
    return;
  glGenBuffers(1, buffer);
  glBindBuffer(GL_ARRAY_BUFFER, *buffer);
  glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(count * size), items, GL_STATIC_DRAW);
}

static GLuint obtain_texture(VolShape *shape, const VolTexture *texture) {
  GLuint name = GPOINTER_TO_UINT(g_hash_table_lookup(shape->textures, texture));

  if (name || !texture)
    return name;
  name = vol_gl_texture_new(GL_RGBA8, GL_LINEAR, texture->width, texture->height, 0);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_REPEAT);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_REPEAT);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, texture->width, texture->height, GL_RGBA,
                  GL_UNSIGNED_BYTE, texture->texels);
  g_hash_table_insert(shape->textures, (void *)texture, GUINT_TO_POINTER(name));
  return name;
}

static void plan_batches(VolShape *shape, const VolSplit *split) {
  const VolSkin *skin = vol_mesh_get_skin(shape->data);
  Batch *last = NULL;

  for (int i = 0; i < skin->count; i++) {
    Batch batch = {split->starts[i], split->starts[i + 1],
                   obtain_texture(shape, skin->uvs ? skin->materials[i].texture : NULL),
                   skin->materials[i].emission};

    if (last && last->texture == batch.texture && last->emission == batch.emission)
      last->end = batch.end;
    else
      g_array_append_val(shape->batches, batch);
    last = &g_array_index(shape->batches, Batch, shape->batches->len - 1);
  }
}

static void fill_split(GLuint *buffer, float (*vectors)[3], const VolSplit *split,
                       float (*room)[3]) {
  int64_t count = split->starts[split->groups].vertex;

  for (int64_t i = 0; vectors && i < count; i++)
    memcpy(room[i], vectors[split->sources[i]], sizeof *room);
  fill(buffer, vectors ? room : NULL, count, sizeof *room);
}

static void fill_tints(VolShape *shape, const VolSplit *split, uint8_t (*room)[4]) {
  uint8_t(*colours)[4] = vol_mesh_get_vertices(shape->data)->colours;
  const VolMaterial *materials = vol_mesh_get_skin(shape->data)->materials;

  for (int group = 0; group < split->groups; group++)
    for (int64_t i = split->starts[group].vertex; i < split->starts[group + 1].vertex; i++)
      for (int channel = 0; channel < 4; channel++)
        room[i][channel] = materials[group].colour[channel] *
                           (colours ? colours[split->sources[i]][channel] : 255) / 255;
  fill(&shape->buffers[COLOURS], room, split->starts[split->groups].vertex, sizeof *room);
}

static bool upload_with_materials(VolShape *shape, GError **error) {
  const VolVertices *vertices = vol_mesh_get_vertices(shape->data);
  g_autoptr(VolJob) job = vol_job_new();
  g_auto(VolSplit) split = {0};

  if (!vol_split_make(&split, shape->data, job, error))
    return false;

  VolSplitStart totals = split.starts[split.groups];
  vol_autofree void *room = vol_alloc(totals.vertex, sizeof(float[3]), error);

  if (!room)
    return false;
  fill_split(&shape->buffers[POSITIONS], vertices->positions, &split, room);
  fill_split(&shape->buffers[NORMALS], vertices->normals, &split, room);
  fill_tints(shape, &split, room);
  fill(&shape->buffers[UVS], split.uvs, totals.vertex, sizeof *split.uvs);
  fill(&shape->buffers[CORNERS], split.corners, totals.triangle, sizeof *split.corners);
  plan_batches(shape, &split);
  return vol_gl_check(error);
}

static bool upload(VolShape *shape, const VolLayer *layer, GError **error) {
  const VolVertices *vertices = vol_layer_get_vertices(layer);
  const VolTriangles *triangles = get_triangles(layer);
  Batch all = {.end = {triangles ? triangles->count : 0, vertices->count}};

  if (vertices->count > G_MAXINT || all.end.triangle > G_MAXINT / 3)
    return vol_fail(error, VOL_ERROR_GPU, _("%s is too large to draw: the limit is 2^31 corners"),
                    layer->name);
  if (triangles && vol_mesh_get_skin(layer->data)->count > 0)
    return upload_with_materials(shape, error);

  fill(&shape->buffers[POSITIONS], vertices->positions, vertices->count, sizeof(float[3]));
  fill(&shape->buffers[NORMALS], vertices->normals, vertices->count, sizeof(float[3]));
  fill(&shape->buffers[COLOURS], vertices->colours, vertices->count, sizeof(uint8_t[4]));
  if (triangles)
    fill(&shape->buffers[CORNERS], triangles->corners, triangles->count, sizeof(uint32_t[3]));
  g_array_append_val(shape->batches, all);
  return vol_gl_check(error);
}

/* A shape fails once, and is then left out. */
static bool provide_buffers(VolShape *shape, const VolLayer *layer, GError **error) {
  if (shape->buffers[POSITIONS] || upload(shape, layer, error))
    return true;
  glDeleteBuffers(BUFFERS, shape->buffers);
  memset(shape->buffers, 0, sizeof shape->buffers);
  shape->has_failed = true;
  return false;
}

/* Of every `stride` vertices, the first. */
static void feed(GLuint location, GLuint buffer, int stride) {
  if (!buffer)
    return;
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  glVertexAttribPointer(location, location == COLOURS ? 4 : item_bytes[location] / 4,
                        location == COLOURS ? GL_UNSIGNED_BYTE : GL_FLOAT, GL_TRUE,
                        stride * item_bytes[location], NULL);
  glEnableVertexAttribArray(location);
}

/* With a `stride` above 1, or with no triangles, it draws vertices. */
static void draw_batch(const Batch *batch, bool has_own_look, int stride) {
  int64_t triangles = batch->end.triangle - batch->start.triangle;
  int64_t first = vol_ceil_div(batch->start.vertex, stride);

  VOL_GL_SET("material", has_own_look && batch->texture, has_own_look ? batch->emission : 0);
  vol_gl_bind(0, GL_TEXTURE_2D, batch->texture);
  if (triangles > 0 && stride == 1)
    glDrawElements(GL_TRIANGLES, (GLsizei)(3 * triangles), GL_UNSIGNED_INT,
                   GSIZE_TO_POINTER(batch->start.triangle * item_bytes[CORNERS]));
  else
    glDrawArrays(GL_POINTS, (GLint)first,
                 (GLsizei)(vol_ceil_div(batch->end.vertex, stride) - first));
}

static VolColour choose_colour(const VolLayer *layer, uint32_t fallback) {
  return layer->colour.alpha > 0 ? layer->colour : vol_colour_from_hex(fallback);
}

uint32_t vol_shape_choose_point_colour(const VolScene *scene, const VolLayer *layer) {
  static const uint32_t colours[] = {0x6cb8f0, 0xf08a6c, 0x8fd68a, 0xc79af0};
  size_t below = 0;

  for (guint i = 0; i < scene->layers->len && scene->layers->pdata[i] != layer; i++)
    below += vol_data_get_kind(vol_scene_get_layer(scene, i)->data) == VOL_KIND_POINTS;
  return colours[below % G_N_ELEMENTS(colours)];
}

VolAffine vol_shape_get_to_camera(const VolPass *pass, const VolVertices *vertices) {
  VolAffine to_world = vol_affine_identity();

  for (int axis = 0; axis < 3; axis++)
    to_world.m[axis][3] = vertices->origin[axis];
  return vol_affine_multiply(&pass->camera.from_world, &to_world);
}

/* Without a GPU, a large shape is dragged as a sample of its vertices, drawn wide enough to meet.
 */
static int choose_stride(const VolPass *pass, int64_t count) {
  bool is_rough = pass->is_moving && pass->renderer->is_software;

  return is_rough ? (int)CLAMP(count / ROUGH_VERTICES, 1, LONGEST_STRIDE) : 1;
}

bool vol_shape_draw(const VolPass *pass, const VolItem *item, const double shift[2], double shrink,
                    GError **error) {
  const VolLayer *layer = item->layer;
  const VolVertices *vertices = vol_layer_get_vertices(layer);
  const VolTriangles *triangles = get_triangles(layer);
  const GLuint *buffers = item->shape->buffers;
  VolColour colour = choose_colour(
    layer, triangles ? SURFACE_COLOUR : vol_shape_choose_point_colour(pass->scene, layer));
  VolAffine to_camera = vol_shape_get_to_camera(pass, vertices);
  VolAffine turn_normal = {0};
  int stride = choose_stride(pass, vertices->count);
  double width = triangles ? SPLAT * pass->camera.radius * pass->camera.density
                           : 2 * layer->line_width * pass->pane->scale;

  if (vertices->count == 0 || (triangles && triangles->count == 0) || item->shape->has_failed)
    return true;
  if (!provide_buffers(item->shape, layer, error) ||
      !vol_gl_use(pass->renderer->programs,
                  triangles ? "#define POINTS false\n" : "#define POINTS true\n",
                  "view.glsl shape.vert shape.frag", error))
    return false;

  for (int i = 0; i < 9; i++)
    turn_normal.m[i / 3][i % 3] = pass->camera.to_world.m[i % 3][i / 3];
  vol_pass_set_view(pass, shift);
  vol_gl_set_affine("to_camera", -1, &to_camera);
  vol_gl_set_affine("turn_normal", -1, &turn_normal);
  VOL_GL_SET("point_size", fmax(width / shrink, 1.5));
  VOL_GL_SET("look", layer->opacity, layer->clipped);

  glVertexAttrib3f(NORMALS, 0, 0, 0);
  glVertexAttrib3f(COLOURS, colour.red, colour.green, colour.blue);
  feed(POSITIONS, buffers[POSITIONS], stride);
  feed(NORMALS, buffers[NORMALS], stride);
  feed(COLOURS, layer->colour.alpha > 0 ? 0 : buffers[COLOURS], stride);
  feed(UVS, buffers[UVS], stride);
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[CORNERS]);
  glEnable(GL_PROGRAM_POINT_SIZE);
  for (guint i = 0; i < item->shape->batches->len; i++)
    draw_batch(&g_array_index(item->shape->batches, Batch, i), layer->colour.alpha == 0, stride);

  for (GLuint location = POSITIONS; location <= UVS; location++)
    glDisableVertexAttribArray(location);
  glDisable(GL_PROGRAM_POINT_SIZE);
  return true;
}
