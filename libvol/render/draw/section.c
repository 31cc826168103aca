/* Meshes and points on a slice. */
#include "core/base.h"
#include "model/skin.h"
#include "render/draw/shape.h"

enum { SECTION_COLOUR = 0xffb340 };

/* The longest buffer texture that OpenGL promises. */
enum { MOST_SEGMENTS = 1 << 16 };

static VolVector locate(const VolAffine *to_pixels, const float position[3]) {
  return vol_affine_map(to_pixels, (VolVector){position[0], position[1], position[2]});
}

/* `strokes` maps a colour, as 0xRRGGBB, to the ends of the segments that have it. */
static GArray *obtain_ends(GHashTable *strokes, uint32_t colour) {
  GArray *ends = g_hash_table_lookup(strokes, GUINT_TO_POINTER(colour));

  if (!ends) {
    ends = g_array_new(false, false, sizeof(float));
    g_hash_table_insert(strokes, GUINT_TO_POINTER(colour), ends);
  }
  return ends;
}

/* Only labels show their own colours here: others are often too pale to see on a scan. */
static uint32_t choose_colour(const VolLayer *layer, int64_t triangle) {
  const VolSkin *skin = vol_mesh_get_skin(layer->data);
  const VolMaterial *material = skin->choices ? &skin->materials[skin->choices[triangle]] : NULL;

  if (layer->colour.alpha > 0)
    return vol_colour_pack(layer->colour) >> 8;
  if (!material || material->label == 0)
    return SECTION_COLOUR;
  return material->colour[0] << 16 | material->colour[1] << 8 | material->colour[2];
}

static void cut_mesh(const VolLayer *layer, const VolAffine *to_pixels, GHashTable *strokes) {
  const VolVertices *vertices = vol_mesh_get_vertices(layer->data);
  const VolTriangles *triangles = vol_mesh_get_triangles(layer->data);
  g_autofree bool *is_above = g_new(bool, vertices->count);

  for (int64_t i = 0; i < vertices->count; i++)
    is_above[i] = locate(to_pixels, vertices->positions[i]).z > 0;

  for (int64_t i = 0; i < triangles->count; i++)
    for (int side = 0; side < 3; side++) {
      uint32_t first = triangles->corners[i][side];
      uint32_t second = triangles->corners[i][(side + 1) % 3];

      if (is_above[first] == is_above[second])
        continue;

      VolVector from = locate(to_pixels, vertices->positions[first]);
      VolVector span = vol_vector_subtract(locate(to_pixels, vertices->positions[second]), from);
      VolVector crossing = vol_vector_move(from, span, -from.z / span.z);

      g_array_append_vals(obtain_ends(strokes, choose_colour(layer, i)),
                          (float[]){crossing.x, crossing.y}, 2);
    }
}

static void cut_points(const VolVertices *points, const VolAffine *to_pixels, double thickness,
                       GArray *ends) {
  for (int64_t i = 0; i < points->count; i++) {
    VolVector at = locate(to_pixels, points->positions[i]);

    if (fabs(at.z) <= thickness / 2)
      g_array_append_vals(ends, (float[]){at.x, at.y, at.x, at.y}, 4);
  }
}

static void draw_segments(const GArray *ends) {
  GLuint buffer;
  GLuint texture;

  glGenBuffers(1, &buffer);
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  glGenTextures(1, &texture);
  vol_gl_bind(0, GL_TEXTURE_BUFFER, texture);
  for (size_t first = 0; first < ends->len / 4; first += MOST_SEGMENTS) {
    size_t count = MIN(ends->len / 4 - first, MOST_SEGMENTS);

    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(count * sizeof(float[4])),
                 &g_array_index(ends, float, 4 * first), GL_STATIC_DRAW);
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA32F, buffer);
    glDrawArrays(GL_TRIANGLES, 0, (GLsizei)(6 * count));
  }
  vol_gl_texture_clear(&texture);
  glDeleteBuffers(1, &buffer);
}

static VolAffine get_to_pixels(const VolPass *pass, const VolVertices *vertices) {
  const VolRect *rect = &pass->rect;
  VolVector middle =
    vol_camera_unproject(&pass->camera, rect->x + rect->width / 2.0, rect->y + rect->height / 2.0);
  double density = pass->camera.density;
  VolAffine to_camera = vol_shape_get_to_camera(pass, vertices);
  VolAffine magnify = {
    {{density, 0, 0, -middle.x * density}, {0, density, 0, -middle.y * density}, {0, 0, 1, 0}}};

  return vol_affine_multiply(&magnify, &to_camera);
}

bool vol_shape_draw_section(const VolPass *pass, const VolLayer *layer, GError **error) {
  const VolVertices *vertices = vol_layer_get_vertices(layer);
  bool is_mesh = vol_data_get_kind(layer->data) == VOL_KIND_MESH;
  uint32_t dots = layer->colour.alpha > 0 ? vol_colour_pack(layer->colour) >> 8
                                          : vol_shape_choose_point_colour(pass->scene, layer);
  g_autoptr(GHashTable) strokes =
    g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  VolAffine to_pixels = get_to_pixels(pass, vertices);
  GHashTableIter each;

  if (is_mesh)
    cut_mesh(layer, &to_pixels, strokes);
  else
    cut_points(vertices, &to_pixels, vol_camera_get_slice_step(&pass->camera, pass->scene),
               obtain_ends(strokes, dots));
  if (!vol_gl_use(pass->renderer->programs, "", "line.vert line.frag", error))
    return false;

  VOL_GL_SET("half_size", pass->rect.width / 2.0, pass->rect.height / 2.0);
  VOL_GL_SET("radius", layer->line_width * pass->pane->scale / (is_mesh ? 2 : 1));
  g_hash_table_iter_init(&each, strokes);
  for (void *hex, *ends; g_hash_table_iter_next(&each, &hex, &ends);) {
    VolColour colour = vol_colour_from_hex(GPOINTER_TO_UINT(hex));

    VOL_GL_SET("colour", colour.red, colour.green, colour.blue, layer->opacity);
    draw_segments(ends);
  }
  return true;
}
