/* Recognising and writing PLY. A face has its material's colour and label for other programs, and
 * its number among the comments for us. Textures are stated as MeshLab states them. */
#include "io/ply/ply.h"

#include "core/base.h"
#include "io/mesh/materials.h"
#include "io/mesh/save.h"

typedef struct {
  VolTextureList list;
  bool has_colours;
  bool has_labels;
} Faces;

static VolMatch probe_ply(const VolProbe *probe, const VolCall *call) {
  const char *head = (const char *)probe->head + strspn((const char *)probe->head, "\ufeff");
  bool has_magic = g_str_has_prefix(head, "ply") && g_ascii_isspace(head[3]);

  return has_magic ? VOL_MATCH_CERTAIN : VOL_MATCH_NO;
}

static bool needs_doubles(const VolVertices *vertices) {
  return vertices->exact || vol_vertices_are_shifted(vertices);
}

static char *encode_vertex(const VolMeshSource *source, int64_t index, char *to) {
  const VolVertices *vertices = source->vertices;
  VolVector place = vol_mesh_source_get_place(source, index);

  to = needs_doubles(vertices) ? mempcpy(to, &place, sizeof place) : vol_put_floats(to, place);
  if (vertices->normals)
    to = vol_put_floats(to, vol_mesh_source_turn(source, vertices->normals[index]));
  return vertices->colours ? mempcpy(to, vertices->colours[index], sizeof(uint8_t[4])) : to;
}

static char *encode_face(const VolMeshSource *source, int64_t index, char *to) {
  const VolSkin *skin = vol_mesh_get_skin(source->mesh);
  const Faces *faces = source->state;

  *to++ = 3;
  to = mempcpy(to, vol_mesh_get_triangles(source->mesh)->corners[index], sizeof(uint32_t[3]));
  if (skin->uvs) {
    *to++ = 6;
    to = mempcpy(to, skin->uvs[index], sizeof *skin->uvs);
  }
  if (!skin->choices)
    return to;

  const VolMaterial *material = &skin->materials[skin->choices[index]];

  if (faces->has_colours)
    to = mempcpy(to, material->colour, sizeof material->colour);
  else
    to = mempcpy(to, &faces->list.numbers[skin->choices[index]], sizeof(int32_t));
  if (faces->has_labels)
    to = mempcpy(to, &(int32_t){(int32_t)material->label}, sizeof(int32_t));
  return mempcpy(to, &skin->choices[index], sizeof(int32_t));
}

#define COLOUR_PROPERTIES                                                                          \
  "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty uchar alpha\n"

static void describe_vertices(GString *header, const VolVertices *vertices) {
  g_string_append_printf(header, "element vertex %" PRId64 "\n", vertices->count);
  for (int axis = 0; axis < 3; axis++)
    g_string_append_printf(header, "property %s %c\n", needs_doubles(vertices) ? "double" : "float",
                           "xyz"[axis]);
  if (vertices->normals)
    g_string_append(header, "property float nx\nproperty float ny\nproperty float nz\n");
  if (vertices->colours)
    g_string_append(header, COLOUR_PROPERTIES);
}

static void describe_faces(GString *header, VolMesh *mesh, const Faces *faces) {
  const VolSkin *skin = vol_mesh_get_skin(mesh);

  g_string_append_printf(header,
                         "element face %" PRId64 "\nproperty list uchar %s vertex_indices\n",
                         vol_mesh_get_triangles(mesh)->count,
                         vol_mesh_get_vertices(mesh)->count > INT32_MAX ? "uint" : "int");
  if (skin->uvs)
    g_string_append(header, "property list uchar float texcoord\n");
  if (skin->choices)
    g_string_append_printf(header, "%s%sproperty int material\n",
                           faces->has_colours ? COLOUR_PROPERTIES : "property int texnumber\n",
                           faces->has_labels ? "property int label\n" : "");
}

static bool has_small_labels(const VolSkin *skin) {
  bool any = false;

  for (int i = 0; i < skin->count; i++) {
    if (skin->materials[i].label != (int32_t)skin->materials[i].label)
      return false;
    any |= skin->materials[i].label != 0;
  }
  return any;
}

static bool describe_materials(GString *header, const VolSkin *skin, const Faces *faces,
                               VolOutput *output, GError **error) {
  g_auto(GStrv) pictures = vol_texture_list_save(&faces->list, output, error);

  for (char **picture = pictures; pictures && *picture; picture++)
    g_string_append_printf(header, "comment TextureFile %s\n", *picture);
  for (int i = 0; i < skin->count; i++)
    vol_material_append(g_string_append(header, "comment "), &skin->materials[i]);
  return pictures != NULL;
}

static bool write_ply(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolMeshSource source;

  if (!vol_mesh_source_init(&source, data, call, error))
    return false;

  const VolSkin *skin = source.mesh ? vol_mesh_get_skin(source.mesh) : &(VolSkin){0};
  g_auto(VolTextureList) list = vol_texture_list_make(skin);
  Faces faces = {list, list.textures->len == 0, has_small_labels(skin)};
  g_autoptr(GString) header = g_string_new("ply\nformat binary_little_endian 1.0\n");

  source.state = &faces;
  vol_mesh_append_comments(header, &source, output, "comment ");
  if (!describe_materials(header, skin, &faces, output, error))
    return false;
  describe_vertices(header, source.vertices);
  if (source.mesh)
    describe_faces(header, source.mesh, &faces);
  g_string_append(header, "end_header\n");

  return vol_output_write(output, header->str, header->len, error) &&
         vol_mesh_save_vertices(output, &source, encode_vertex, error) &&
         vol_mesh_save_triangles(output, &source, encode_face, error);
}

const VolFormat vol_format_ply = {
  .name = "ply",
  .summary = N_("Stanford PLY mesh or point cloud"),
  .extensions = ".ply",
  .kinds = VOL_KIND_MESH | VOL_KIND_POINTS,
  .params = vol_mesh_params,
  .probe = probe_ply,
  .read = vol_ply_read,
  .write = write_ply,
};
