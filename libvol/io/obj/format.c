/* Recognising and writing OBJ. */
#include "io/obj/obj.h"

#include "core/base.h"
#include "core/text.h"
#include "io/mesh/save.h"

enum { UNIT_DECIMALS = 4, UV_DECIMALS = 7 };

static VolMatch probe_obj(const VolProbe *probe, const VolCall *call) {
  if (probe->is_folder || probe->is_gzip)
    return VOL_MATCH_NO;
  if (g_regex_match_simple("^v([ \\t]+-?[0-9.][^ \\t]*){3}", (const char *)probe->head,
                           G_REGEX_MULTILINE | G_REGEX_RAW, 0))
    return VOL_MATCH_LIKELY;
  return vol_has_extension(probe->path, ".obj") ? VOL_MATCH_NAME : VOL_MATCH_NO;
}

static char *encode_vertex(const VolMeshSource *source, int64_t index, char *to) {
  const VolVertices *vertices = source->vertices;
  double normal[3] = {0};

  if (vertices->normals)
    vol_vector_store(vol_mesh_source_turn(source, vertices->normals[index]), normal);
  to = vol_put_place(stpcpy(to, "v "), source, index, ' ');
  for (int i = 0; vertices->colours && i < 3; i++)
    to = vol_put_decimal(stpcpy(to, " "), vertices->colours[index][i] / 255.0, UNIT_DECIMALS);
  for (int i = 0; vertices->normals && i < 3; i++)
    to = vol_put_decimal(stpcpy(to, i ? " " : "\nvn "), normal[i], UNIT_DECIMALS);
  return stpcpy(to, "\n");
}

static char *encode_uvs(const VolMeshSource *source, int64_t index, char *to) {
  for (int corner = 0; corner < 3; corner++) {
    const float *uv = vol_mesh_get_skin(source->mesh)->uvs[index][corner];

    to = vol_put_decimal(stpcpy(to, "vt "), uv[0], UV_DECIMALS);
    to = stpcpy(vol_put_decimal(stpcpy(to, " "), uv[1], UV_DECIMALS), "\n");
  }
  return to;
}

static char *encode_face(const VolMeshSource *source, int64_t index, char *to) {
  const uint32_t *corners = vol_mesh_get_triangles(source->mesh)->corners[index];
  const VolSkin *skin = vol_mesh_get_skin(source->mesh);
  char *const *names = source->state;

  if (skin->choices && (index == 0 || skin->choices[index] != skin->choices[index - 1]))
    to = stpcpy(stpcpy(stpcpy(to, "usemtl "), names[skin->choices[index]]), "\n");
  for (int i = 0; i < 3; i++) {
    to = vol_put_integer(stpcpy(to, i ? " " : "f "), corners[i] + 1);
    if (skin->uvs)
      to = vol_put_integer(stpcpy(to, "/"), 3 * index + i + 1);
    if (source->vertices->normals)
      to = vol_put_integer(stpcpy(to, skin->uvs ? "/" : "//"), corners[i] + 1);
  }
  return stpcpy(to, "\n");
}

/* The counts let a reader notice a cut. MeshLab states them in the same words. */
static bool write_header(const VolMeshSource *source, VolOutput *output, GError **error) {
  g_autoptr(GString) header = g_string_new(NULL);
  const VolSkin *skin = source->mesh ? vol_mesh_get_skin(source->mesh) : NULL;

  vol_mesh_append_comments(header, source, output, "# ");
  g_string_append_printf(header, "# Vertices: %" PRId64 "\n# Faces: %" PRId64 "\n",
                         source->vertices->count,
                         skin ? vol_mesh_get_triangles(source->mesh)->count : 0);
  if (skin && skin->count > 0) {
    g_autofree char *library = vol_mtl_save(skin, (GStrv)source->state, output, error);

    if (!library)
      return false;
    g_string_append_printf(header, "mtllib %s\n", library);
  }
  return vol_output_write(output, header->str, header->len, error);
}

static bool write_obj(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolMeshSource source;

  if (!vol_mesh_source_init(&source, data, call, error))
    return false;

  const VolSkin *skin = source.mesh ? vol_mesh_get_skin(source.mesh) : &(VolSkin){0};
  g_auto(GStrv) names = vol_mtl_make_names(skin);

  source.state = names;
  return write_header(&source, output, error) &&
         vol_mesh_save_vertices(output, &source, encode_vertex, error) &&
         (!skin->uvs || vol_mesh_save_triangles(output, &source, encode_uvs, error)) &&
         vol_mesh_save_triangles(output, &source, encode_face, error);
}

const VolFormat vol_format_obj = {
  .name = "obj",
  .summary = N_("Wavefront OBJ mesh"),
  .extensions = ".obj",
  .kinds = VOL_KIND_MESH | VOL_KIND_POINTS,
  .params = vol_mesh_params,
  .probe = probe_obj,
  .read = vol_obj_read,
  .write = write_obj,
};
