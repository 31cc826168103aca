/* Recognising and writing GIfTI. */
#include "io/gifti/gifti.h"

#include "core/base.h"
#include "core/memory.h"
#include "core/text.h"
#include "io/mesh/save.h"
#include "model/mesh.h"
#include "model/split.h"

#include <zlib.h>

typedef struct {
  VolMesh *mesh;
  VolOutput *output;
  VolJob *job;
  VolSplit split; /* if the mesh has labels, which GIfTI gives to vertices */
  int64_t vertices;
} Writer;

static VolMatch probe_gifti(const VolProbe *probe, const VolCall *call) {
  const char *head = (const char *)probe->head;

  return head[strspn(head, "\ufeff \t\r\n")] == '<' && strstr(head, "<GIFTI") ? VOL_MATCH_CERTAIN
                                                                              : VOL_MATCH_NO;
}

const char *vol_gifti_name_space(VolSpace space) {
  static const char *const names[] = {"NIFTI_XFORM_UNKNOWN", "NIFTI_XFORM_SCANNER_ANAT",
                                      "NIFTI_XFORM_ALIGNED_ANAT", "NIFTI_XFORM_TALAIRACH",
                                      "NIFTI_XFORM_MNI_152"};

  return names[space <= VOL_SPACE_MNI ? space : VOL_SPACE_NONE];
}

static bool write_text(const Writer *writer, const char *text, GError **error) {
  return vol_output_write(writer->output, text, strlen(text), error);
}

static bool write_data(const Writer *writer, const void *bytes, size_t length, GError **error) {
  uLongf packed_length = compressBound(length);
  vol_autofree uint8_t *packed = vol_alloc_spillable(packed_length, 1, writer->job, error);
  vol_autofree char *text =
    packed ? vol_alloc_spillable(packed_length / 3 + 2, 4, writer->job, error) : NULL;
  int state[2] = {0};

  if (!text || !vol_job_check(writer->job, error))
    return false;
  if (compress2(packed, &packed_length, bytes, length, Z_BEST_SPEED) != Z_OK)
    return vol_fail(error, VOL_ERROR_MEMORY, _("Out of memory"));

  size_t count = g_base64_encode_step(packed, packed_length, false, text, state, state + 1);

  count += g_base64_encode_close(false, text + count, state, state + 1);
  return vol_output_write(writer->output, text, count, error);
}

/* `numbers` are rows of float32, or for triangles and labels of int32. */
static bool write_array(const Writer *writer, const char *intent, const void *numbers, int64_t rows,
                        int columns, GError **error) {
  bool is_whole = g_str_equal(intent, "TRIANGLE") || g_str_equal(intent, "LABEL");
  const char *space = vol_gifti_name_space(vol_mesh_get_vertices(writer->mesh)->space);
  g_autoptr(GString) start = g_string_new(NULL);

  g_string_printf(start,
                  "<DataArray Intent=\"NIFTI_INTENT_%s\" DataType=\"NIFTI_TYPE_%s\" "
                  "ArrayIndexingOrder=\"RowMajorOrder\" Dimensionality=\"%d\" Dim0=\"%" PRId64 "\"",
                  intent, is_whole ? "INT32" : "FLOAT32", MIN(columns, 2), rows);
  if (columns > 1)
    g_string_append_printf(start, " Dim1=\"%d\"", columns);
  g_string_append(start, " Encoding=\"GZipBase64Binary\" Endian=\"LittleEndian\" "
                         "ExternalFileName=\"\" ExternalFileOffset=\"0\">\n<MetaData/>\n");
  if (g_str_equal(intent, "POINTSET"))
    g_string_append_printf(start,
                           "<CoordinateSystemTransformMatrix><DataSpace>%s</DataSpace>"
                           "<TransformedSpace>%s</TransformedSpace><MatrixData>1 0 0 0\n0 1 0 0\n"
                           "0 0 1 0\n0 0 0 1</MatrixData></CoordinateSystemTransformMatrix>\n",
                           space, space);
  return write_text(writer, g_string_append(start, "<Data>")->str, error) &&
         write_data(writer, numbers, rows * columns * sizeof(float), error) &&
         write_text(writer, "</Data>\n</DataArray>\n", error);
}

static int64_t get_source(const Writer *writer, int64_t vertex) {
  return writer->split.sources ? writer->split.sources[vertex] : vertex;
}

static bool write_surface(const Writer *writer, float *room, GError **error) {
  const VolVertices *vertices = vol_mesh_get_vertices(writer->mesh);
  const VolTriangles *triangles = vol_mesh_get_triangles(writer->mesh);

  for (int64_t i = 0; i < 3 * writer->vertices; i++)
    room[i] =
      (float)(vertices->origin[i % 3] + vertices->positions[get_source(writer, i / 3)][i % 3]);
  return write_array(writer, "POINTSET", room, writer->vertices, 3, error) &&
         write_array(writer, "TRIANGLE", writer->split.corners ?: triangles->corners,
                     triangles->count, 3, error);
}

static bool write_colours(const Writer *writer, float *room, GError **error) {
  uint8_t(*colours)[4] = vol_mesh_get_vertices(writer->mesh)->colours;

  for (int64_t i = 0; colours && i < 4 * writer->vertices; i++)
    room[i] = (float)colours[get_source(writer, i / 4)][i % 4] / 255;
  return !colours || write_array(writer, "RGBA_VECTOR", room, writer->vertices, 4, error);
}

/* Materials that are no labels are numbered from 1. */
static int32_t get_key(const VolSkin *skin, bool has_labels, int material) {
  return has_labels ? (int32_t)skin->materials[material].label : material + 1;
}

static bool has_labels(const VolSkin *skin) {
  for (int i = 0; i < skin->count; i++)
    if (skin->materials[i].label != 0)
      return true;
  return false;
}

static bool write_labels(const Writer *writer, int32_t *room, GError **error) {
  const VolSkin *skin = vol_mesh_get_skin(writer->mesh);
  const VolSplit *split = &writer->split;
  bool are_labels = has_labels(skin);

  for (int group = 0; group < split->groups; group++)
    for (int64_t i = split->starts[group].vertex; i < split->starts[group + 1].vertex; i++)
      room[i] = get_key(skin, are_labels, group);
  return split->groups == 0 || write_array(writer, "LABEL", room, writer->vertices, 1, error);
}

static void append_escaped(GString *xml, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);

  /* XML has no way to hold most control characters. */
  for (char *c = valid; *c; c++)
    if (g_ascii_iscntrl(*c) && !g_ascii_isspace(*c))
      *c = '?';

  g_autofree char *escaped = g_markup_escape_text(valid, -1);

  g_string_append(xml, escaped);
}

static void append_label_table(GString *xml, const VolSkin *skin, int count) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  bool are_labels = has_labels(skin);

  for (int i = 0; i < count; i++) {
    const VolMaterial *material = &skin->materials[i];
    int32_t key = get_key(skin, are_labels, i);

    if (!g_hash_table_add(seen, GINT_TO_POINTER(key)))
      continue;
    g_string_append_printf(xml, "<Label Key=\"%d\"", key);
    for (int channel = 0; channel < 4; channel++)
      g_string_append_printf(xml, " %s=\"%s\"",
                             (char *[]){"Red", "Green", "Blue", "Alpha"}[channel],
                             vol_format_rounded(material->colour[channel] / 255.0).text);
    append_escaped(g_string_append_c(xml, '>'), material->name ?: vol_format_int(key).text);
    g_string_append(xml, "</Label>\n");
  }
}

static bool write_header(const Writer *writer, VolAxes axes, GError **error) {
  int arrays = 2 + (vol_mesh_get_vertices(writer->mesh)->colours != NULL) + !!writer->split.groups;
  g_autoptr(GString) comments = g_string_new(NULL);
  g_autoptr(GString) xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");

  vol_mesh_append_comments(comments, writer->mesh, axes, writer->output, "");
  g_string_append_printf(xml,
                         "<GIFTI Version=\"1.0\" NumberOfDataArrays=\"%d\">\n"
                         "<MetaData><MD><Name>Volscope</Name><Value>",
                         arrays);
  append_escaped(xml, comments->str);
  g_string_append(xml, "</Value></MD></MetaData>\n<LabelTable>\n");
  append_label_table(xml, vol_mesh_get_skin(writer->mesh), writer->split.groups);
  return write_text(writer, g_string_append(xml, "</LabelTable>\n")->str, error);
}

static bool check_losses(VolMesh *mesh, VolJob *job, GError **error) {
  const VolSkin *skin = vol_mesh_get_skin(mesh);
  bool has_walls = false;

  if (vol_mesh_get_triangles(mesh)->count > INT32_MAX / 3)
    return vol_fail(error, VOL_ERROR_FAILED, _("GIfTI is limited to 2^31 corners; use PLY"));
  for (int i = 0; i < skin->count; i++) {
    has_walls |= skin->materials[i].outer_label != 0;
    if (skin->materials[i].label != (int32_t)skin->materials[i].label)
      return vol_fail(error, VOL_ERROR_FAILED, _("GIfTI's labels have only 32 bits; use PLY"));
  }

  if (has_walls)
    vol_job_warn(job, _("GIfTI holds one of the two labels of a wall. PLY, OBJ and GLB keep both"));
  if (skin->uvs)
    vol_job_warn(job, _("GIfTI holds no textures. PLY, OBJ and GLB keep them"));
  if (vol_vertices_are_shifted(vol_mesh_get_vertices(mesh)))
    vol_job_warn(job, _("The mesh lies far from the origin, and GIfTI rounds positions to seven "
                        "digits. PLY and OBJ keep them"));
  return true;
}

static bool write_gifti(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolAxes axes;
  g_autoptr(VolMesh) mesh = vol_mesh_dup_for_file(data, call, &axes, error);
  const VolSkin *skin = vol_mesh_get_skin(data);
  g_auto(VolSplit) split = {0};

  if (!mesh || !check_losses(mesh, job, error) ||
      (skin->count > 0 && !skin->uvs && !vol_split_make(&split, mesh, job, error)))
    return false;

  Writer writer = {mesh, output, job, split,
                   split.groups ? split.starts[split.groups].vertex
                                : vol_mesh_get_vertices(mesh)->count};
  vol_autofree void *room = vol_alloc_spillable(writer.vertices, sizeof(float[4]), job, error);

  return room && write_header(&writer, axes, error) && write_surface(&writer, room, error) &&
         write_colours(&writer, room, error) && write_labels(&writer, room, error) &&
         write_text(&writer, "</GIFTI>\n", error);
}

const VolFormat vol_format_gifti = {
  .name = "gifti",
  .summary = N_("GIfTI brain surface"),
  .extensions = ".gii",
  .kinds = VOL_KIND_MESH,
  .params = vol_mesh_params,
  .probe = probe_gifti,
  .read = vol_gifti_read,
  .write = write_gifti,
};
