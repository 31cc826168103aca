/* Each material becomes a node of its own, which carries its name. */
#include "core/base.h"
#include "core/text.h"
#include "io/gltf/gltf.h"
#include "io/mesh/companion.h"
#include "io/mesh/materials.h"
#include "io/mesh/save.h"

enum { ARRAY_BUFFER = 34962, ELEMENT_ARRAY_BUFFER };

/* The buffer holds the indices, the vertices with their attributes side by side, then pictures. */
enum { INDEX_VIEW, VERTEX_VIEW, FIRST_PICTURE_VIEW };

typedef struct {
  VolMeshSource source;
  VolSplit split;
  VolTextureList list;
  GPtrArray *pictures; /* of GBytes */
  float linear[256];
  int stride;
  bool is_translucent; /* at some vertex */
  uint64_t length;     /* of the buffer */
  cJSON *root;
} Writer;

static void clear_writer(Writer *writer) {
  vol_split_clear(&writer->split);
  vol_texture_list_clear(&writer->list);
  g_clear_pointer(&writer->pictures, g_ptr_array_unref);
  cJSON_Delete(writer->root);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, clear_writer)

static int64_t get_source(const Writer *writer, int64_t vertex) {
  return writer->split.sources ? writer->split.sources[vertex] : vertex;
}

static char *encode_triangle(const VolMeshSource *source, int64_t index, char *to) {
  return mempcpy(to, vol_mesh_get_triangles(source->mesh)->corners[index], sizeof(uint32_t[3]));
}

/* glTF allows no normal of length zero. */
static char *encode_vertex(const VolMeshSource *source, int64_t index, char *to) {
  const Writer *writer = source->state;
  const VolVertices *vertices = source->vertices;
  int64_t own = get_source(writer, index);
  const float *normal = vertices->normals ? vertices->normals[own] : NULL;
  const uint8_t *colour = vertices->colours ? vertices->colours[own] : NULL;
  const float *uv = writer->split.uvs ? writer->split.uvs[index] : NULL;

  to = vol_put_floats(to, vol_mesh_source_turn(source, vertices->positions[own]));
  if (normal)
    to =
      vol_put_floats(to, normal[0] || normal[1] || normal[2] ? vol_mesh_source_turn(source, normal)
                                                             : (VolVector){0, 0, 1});
  for (int channel = 0; colour && channel < 4; channel++)
    to = mempcpy(to, &(float){channel < 3 ? writer->linear[colour[channel]] : colour[3] / 255.0F},
                 sizeof(float));
  return uv ? mempcpy(to, (float[]){uv[0], 1 - uv[1]}, sizeof(float[2])) : to;
}

static void add_view(Writer *writer, uint64_t length, int target) {
  cJSON *view = vol_gltf_append(writer->root, "bufferViews");

  cJSON_AddNumberToObject(view, "buffer", 0);
  cJSON_AddNumberToObject(view, "byteOffset", (double)writer->length);
  cJSON_AddNumberToObject(view, "byteLength", (double)length);
  if (target)
    cJSON_AddNumberToObject(view, "target", target);
  if (target == ARRAY_BUFFER)
    cJSON_AddNumberToObject(view, "byteStride", writer->stride);
  writer->length += vol_round_up((int64_t)length, 4);
}

static cJSON *add_accessor(Writer *writer, int view, int64_t offset, int64_t count, int width) {
  cJSON *accessor = vol_gltf_append(writer->root, "accessors");

  cJSON_AddNumberToObject(accessor, "bufferView", view);
  cJSON_AddNumberToObject(accessor, "byteOffset", (double)offset);
  cJSON_AddNumberToObject(accessor, "count", (double)count);
  cJSON_AddNumberToObject(accessor, "componentType",
                          view == INDEX_VIEW ? VOL_GLTF_UNSIGNED_INT : VOL_GLTF_FLOAT);
  cJSON_AddStringToObject(accessor, "type",
                          (char *[]){"SCALAR", "VEC2", "VEC3", "VEC4"}[width - 1]);
  return accessor;
}

/* The one pass before writing: it finds the bounds, and whether a colour is translucent. */
static void survey_vertices(Writer *writer, const VolSplitStart *start, cJSON *accessor) {
  enum { BETWEEN_TRIMS = 1 << 18 };
  const VolVertices *vertices = writer->source.vertices;
  float low[3] = {INFINITY, INFINITY, INFINITY};
  float high[3] = {-INFINITY, -INFINITY, -INFINITY};

  for (int64_t i = start[0].vertex; i < start[1].vertex; i++) {
    int64_t own = get_source(writer, i);
    float position[3];

    vol_vector_to_floats(vol_mesh_source_turn(&writer->source, vertices->positions[own]), position);
    for (int axis = 0; axis < 3; axis++) {
      low[axis] = MIN(low[axis], position[axis]);
      high[axis] = MAX(high[axis], position[axis]);
    }
    writer->is_translucent |= vertices->colours && vertices->colours[own][3] < 255;
    if ((i + 1) % BETWEEN_TRIMS == 0)
      vol_vertices_trim(vertices, 0, vertices->count);
  }
  cJSON_AddItemToObject(accessor, "min", cJSON_CreateFloatArray(low, 3));
  cJSON_AddItemToObject(accessor, "max", cJSON_CreateFloatArray(high, 3));
}

static void describe_primitive(Writer *writer, int group, int *accessors, cJSON *primitive) {
  static const char *const names[] = {"POSITION", "NORMAL", "COLOR_0", "TEXCOORD_0"};
  const int widths[] = {3, writer->source.vertices->normals ? 3 : 0,
                        writer->source.vertices->colours ? 4 : 0, writer->split.uvs ? 2 : 0};
  const VolSplitStart *start = &writer->split.starts[group];
  cJSON *attributes = cJSON_AddObjectToObject(primitive, "attributes");
  int64_t offset = start->vertex * writer->stride;

  for (int i = 0; i < 4; offset += widths[i++] * (int64_t)sizeof(float)) {
    if (widths[i] == 0)
      continue;

    cJSON *accessor =
      add_accessor(writer, VERTEX_VIEW, offset, start[1].vertex - start->vertex, widths[i]);

    cJSON_AddNumberToObject(attributes, names[i], (*accessors)++);
    if (i == 0)
      survey_vertices(writer, start, accessor);
  }
  add_accessor(writer, INDEX_VIEW, start->triangle * (int64_t)sizeof(uint32_t[3]),
               3 * (start[1].triangle - start->triangle), 1);
  cJSON_AddNumberToObject(primitive, "indices", (*accessors)++);
  cJSON_AddNumberToObject(primitive, "material", group);
}

/* The origin goes in the nodes, where it keeps its precision. */
static void describe_scene(Writer *writer) {
  const VolSkin *skin = vol_mesh_get_skin(writer->source.mesh);
  cJSON *roots = cJSON_AddArrayToObject(vol_gltf_append(writer->root, "scenes"), "nodes");
  int accessors = 0;
  double origin[3];

  vol_vector_store(
    vol_axes_turn(writer->source.axes, vol_vector(writer->source.vertices->origin), true), origin);
  cJSON_AddNumberToObject(writer->root, "scene", 0);
  for (int group = 0, number = 0; group < writer->split.groups; group++) {
    if (writer->split.starts[group].triangle == writer->split.starts[group + 1].triangle)
      continue;

    cJSON *node = vol_gltf_append(writer->root, "nodes");
    cJSON *mesh = vol_gltf_append(writer->root, "meshes");

    vol_gltf_set_text(node, "name", skin->count ? skin->materials[group].name : NULL);
    vol_gltf_set_text(mesh, "name", skin->count ? skin->materials[group].name : NULL);
    cJSON_AddNumberToObject(node, "mesh", number);
    if (vol_vertices_are_shifted(writer->source.vertices))
      cJSON_AddItemToObject(node, "translation", cJSON_CreateDoubleArray(origin, 3));
    describe_primitive(writer, group, &accessors, vol_gltf_append(mesh, "primitives"));
    cJSON_AddItemToArray(roots, cJSON_CreateNumber(number++));
  }
}

static void describe(Writer *writer, VolOutput *output) {
  const VolSplitStart *totals = &writer->split.starts[writer->split.groups];
  cJSON *asset = cJSON_AddObjectToObject(writer->root, "asset");
  g_autoptr(GString) comments = g_string_new(NULL);

  vol_mesh_append_comments(comments, &writer->source, output, "");
  cJSON_AddStringToObject(asset, "version", "2.0");
  cJSON_AddStringToObject(asset, "generator", "Volscope");
  vol_gltf_set_text(cJSON_AddObjectToObject(asset, "extras"), "volscope", comments->str);

  add_view(writer, totals->triangle * sizeof(uint32_t[3]), ELEMENT_ARRAY_BUFFER);
  add_view(writer, totals->vertex * writer->stride, ARRAY_BUFFER);
  for (guint i = 0; i < writer->pictures->len; i++)
    add_view(writer, g_bytes_get_size(writer->pictures->pdata[i]), 0);
  cJSON_AddNumberToObject(vol_gltf_append(writer->root, "buffers"), "byteLength",
                          (double)writer->length);
  describe_scene(writer);
  vol_gltf_describe_materials(writer->root, vol_mesh_get_skin(writer->source.mesh),
                              writer->is_translucent, writer->list.numbers, writer->pictures,
                              FIRST_PICTURE_VIEW);
}

/* Each primitive counts its own vertices from 0. */
static bool prepare(Writer *writer, GError **error) {
  const VolSkin *skin = vol_mesh_get_skin(writer->source.mesh);
  VolSplit *split = &writer->split;

  if (!vol_mesh_source_split(&writer->source, skin->uvs || skin->count > 1, split, error))
    return false;
  for (const VolSplitStart *start = split->starts + 1; start < split->starts + split->groups;
       start++)
    for (int64_t i = 3 * start[0].triangle; i < 3 * start[1].triangle; i++)
      split->corners[i / 3][i % 3] -= (uint32_t)start->vertex;

  writer->stride = 12 + (writer->source.vertices->normals ? 12 : 0) +
                   (writer->source.vertices->colours ? 16 : 0) + (split->uvs ? 8 : 0);
  for (int value = 0; value < 256; value++)
    writer->linear[value] = (float)vol_srgb_to_linear(value / 255.0);

  writer->list = vol_texture_list_make(skin);
  writer->pictures = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  for (guint i = 0; i < writer->list.textures->len; i++) {
    GBytes *file = vol_texture_encode(writer->list.textures->pdata[i], error);

    if (!file)
      return false;
    g_ptr_array_add(writer->pictures, file);
  }
  return true;
}

static bool write_padded(VolOutput *output, const void *bytes, size_t length, const char *padding,
                         GError **error) {
  return vol_output_write(output, bytes, length, error) &&
         vol_output_write(output, padding, -length % 4, error);
}

static bool write_buffer(const Writer *writer, VolOutput *output, GError **error) {
  const VolSplitStart *totals = &writer->split.starts[writer->split.groups];
  bool ok = (writer->split.corners
               ? vol_output_write(output, writer->split.corners, totals->triangle * 12, error)
               : vol_mesh_save_triangles(output, &writer->source, encode_triangle, error)) &&
            vol_mesh_save_records(output, &writer->source, totals->vertex, encode_vertex, error);

  for (guint i = 0; ok && i < writer->pictures->len; i++)
    ok = write_padded(output, g_bytes_get_data(writer->pictures->pdata[i], NULL),
                      g_bytes_get_size(writer->pictures->pdata[i]), "\0\0", error);
  return ok;
}

static bool write_glb(const Writer *writer, VolOutput *output, GError **error) {
  g_autofree char *json = cJSON_PrintUnformatted(writer->root);
  uint64_t length = json ? vol_round_up((int64_t)strlen(json), 4) : UINT32_MAX;
  uint64_t total = 28 + length + writer->length;
  uint32_t header[] = {0x46546c67, 2, total, length, 0x4e4f534a}; /* "glTF" and "JSON" */

  if (!json || total > UINT32_MAX)
    return vol_fail(error, VOL_ERROR_FAILED, _("GLB is limited to 4 GiB; use .gltf or PLY"));
  return vol_output_write(output, header, sizeof header, error) &&
         write_padded(output, json, strlen(json), "   ", error) &&
         vol_output_write(output, (uint32_t[]){writer->length, 0x4e4942}, 8, error) && /* "BIN" */
         write_buffer(writer, output, error);
}

static bool write_apart(const Writer *writer, VolOutput *output, GError **error) {
  g_autofree char *name = vol_companion_name(output, true, ".bin");
  g_autofree char *uri = g_uri_escape_string(name, "+", true);
  VolOutput *buffer = vol_companion_open(output, name, error);

  cJSON_AddStringToObject(vol_gltf_get(writer->root, "buffers")->child, "uri", uri);

  g_autofree char *json = cJSON_Print(writer->root);

  return buffer && (json || vol_fail_memory(error)) &&
         vol_output_write(output, json, strlen(json), error) && write_buffer(writer, buffer, error);
}

bool vol_gltf_write(void *mesh, VolOutput *output, VolCall *call, GError **error) {
  g_auto(Writer) writer = {.root = cJSON_CreateObject()};

  if (!vol_mesh_source_init(&writer.source, mesh, call, error) || !prepare(&writer, error))
    return false;
  writer.source.state = &writer;
  describe(&writer, output);
  return vol_has_extension(vol_output_get_path(output), ".glb")
           ? write_glb(&writer, output, error)
           : write_apart(&writer, output, error);
}
