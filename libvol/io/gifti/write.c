/* Each array is deflated and encoded a block at a time. */
#include "core/base.h"
#include "core/text.h"
#include "io/gifti/gifti.h"
#include "io/mesh/save.h"

#include <zlib.h>

enum { BLOCK_ROWS = 1 << 14, PACKED_BYTES = 3 << 12 };

typedef struct {
  VolMeshSource source;
  VolOutput *output;
  VolSplit split; /* GIfTI gives labels to vertices */
  bool has_keys;
  bool has_labels; /* else the materials are numbered from 1 */
} Writer;

/* A row has `columns` of float32, or of int32. */
typedef struct {
  const char *intent;
  const char *type;
  int columns;
  VolMeshEncoder encode;
} Array;

typedef struct {
  z_stream stream;
  int base64[2];
} Packer;

static void clear_writer(Writer *writer) {
  vol_split_clear(&writer->split);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, clear_writer)

static int64_t get_source(const Writer *writer, int64_t vertex) {
  return writer->split.sources ? writer->split.sources[vertex] : vertex;
}

static int32_t get_key(const Writer *writer, int material) {
  return writer->has_labels
           ? (int32_t)vol_mesh_get_skin(writer->source.mesh)->materials[material].label
           : material + 1;
}

static char *encode_place(const VolMeshSource *source, int64_t index, char *to) {
  return vol_put_floats(to, vol_mesh_source_get_place(source, get_source(source->state, index)));
}

static char *encode_triangle(const VolMeshSource *source, int64_t index, char *to) {
  const Writer *writer = source->state;

  return mempcpy(to,
                 (writer->split.corners ?: vol_mesh_get_triangles(source->mesh)->corners)[index],
                 sizeof(uint32_t[3]));
}

static char *encode_colour(const VolMeshSource *source, int64_t index, char *to) {
  const uint8_t *colour = source->vertices->colours[get_source(source->state, index)];

  for (int channel = 0; channel < 4; channel++)
    to = mempcpy(to, &(float){(float)colour[channel] / 255}, sizeof(float));
  return to;
}

static char *encode_key(const VolMeshSource *source, int64_t index, char *to) {
  const Writer *writer = source->state;
  int group = 0;

  for (int step = VOL_MOST_MATERIALS; step > 0; step /= 2)
    if (group + step < writer->split.groups && writer->split.starts[group + step].vertex <= index)
      group += step;
  return mempcpy(to, &(int32_t){get_key(writer, group)}, sizeof(int32_t));
}

static bool write_text(const Writer *writer, const char *text, GError **error) {
  return vol_output_write(writer->output, text, strlen(text), error);
}

static bool pack(const Writer *writer, Packer *packer, bool is_last, GError **error) {
  uint8_t packed[PACKED_BYTES];
  char text[PACKED_BYTES / 3 * 4 + 12];

  do {
    packer->stream.next_out = packed;
    packer->stream.avail_out = sizeof packed;

    bool has_ended = deflate(&packer->stream, is_last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_END;
    size_t length = g_base64_encode_step(packed, sizeof packed - packer->stream.avail_out, false,
                                         text, packer->base64, packer->base64 + 1);

    if (has_ended)
      length += g_base64_encode_close(false, text + length, packer->base64, packer->base64 + 1);
    if (!vol_output_write(writer->output, text, length, error))
      return false;
  } while (packer->stream.avail_out == 0);
  return true;
}

static bool write_data(const Writer *writer, const Array *array, int64_t rows, GError **error) {
  const VolMeshSource *source = &writer->source;
  const VolTriangles *triangles = vol_mesh_get_triangles(source->mesh);
  g_autofree char *block = g_malloc(BLOCK_ROWS * sizeof(float[4]));
  Packer packer = {0};
  bool ok = deflateInit(&packer.stream, Z_BEST_SPEED) == Z_OK || vol_fail_memory(error);

  for (int64_t first = 0; ok && first < rows; first += BLOCK_ROWS) {
    int64_t end = MIN(first + BLOCK_ROWS, rows);
    char *to = block;

    for (int64_t row = first; row < end; row++)
      to = array->encode(source, row, to);
    vol_vertices_trim(source->vertices, first, end);
    vol_triangles_trim(triangles, first, end);
    packer.stream.next_in = (uint8_t *)block;
    packer.stream.avail_in = to - block;
    ok = vol_job_check(source->job, error) && pack(writer, &packer, end == rows, error);
  }
  deflateEnd(&packer.stream);
  return ok;
}

static bool write_array(const Writer *writer, Array array, int64_t rows, GError **error) {
  const char *space = vol_gifti_name_space(writer->source.vertices->space);
  g_autoptr(GString) start = g_string_new(NULL);

  g_string_printf(start,
                  "<DataArray Intent=\"NIFTI_INTENT_%s\" DataType=\"NIFTI_TYPE_%s\" "
                  "ArrayIndexingOrder=\"RowMajorOrder\" Dimensionality=\"%d\" Dim0=\"%" PRId64 "\"",
                  array.intent, array.type, MIN(array.columns, 2), rows);
  if (array.columns > 1)
    g_string_append_printf(start, " Dim1=\"%d\"", array.columns);
  g_string_append(start, " Encoding=\"GZipBase64Binary\" Endian=\"LittleEndian\" "
                         "ExternalFileName=\"\" ExternalFileOffset=\"0\">\n<MetaData/>\n");
  if (array.encode == encode_place)
    g_string_append_printf(start,
                           "<CoordinateSystemTransformMatrix><DataSpace>%s</DataSpace>"
                           "<TransformedSpace>%s</TransformedSpace><MatrixData>1 0 0 0\n0 1 0 0\n"
                           "0 0 1 0\n0 0 0 1</MatrixData></CoordinateSystemTransformMatrix>\n",
                           space, space);
  return write_text(writer, g_string_append(start, "<Data>")->str, error) &&
         write_data(writer, &array, rows, error) &&
         write_text(writer, "</Data>\n</DataArray>\n", error);
}

static bool write_arrays(const Writer *writer, GError **error) {
  VolSplitStart totals = writer->split.starts[writer->split.groups];

  return write_array(writer, (Array){"POINTSET", "FLOAT32", 3, encode_place}, totals.vertex,
                     error) &&
         write_array(writer, (Array){"TRIANGLE", "INT32", 3, encode_triangle}, totals.triangle,
                     error) &&
         (!writer->source.vertices->colours ||
          write_array(writer, (Array){"RGBA_VECTOR", "FLOAT32", 4, encode_colour}, totals.vertex,
                      error)) &&
         (!writer->has_keys ||
          write_array(writer, (Array){"LABEL", "INT32", 1, encode_key}, totals.vertex, error));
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

static void append_label_table(GString *xml, const Writer *writer) {
  const VolSkin *skin = vol_mesh_get_skin(writer->source.mesh);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

  for (int i = 0; writer->has_keys && i < skin->count; i++) {
    const VolMaterial *material = &skin->materials[i];
    int32_t key = get_key(writer, i);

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

static bool write_header(const Writer *writer, GError **error) {
  int arrays = 2 + (writer->source.vertices->colours != NULL) + writer->has_keys;
  g_autoptr(GString) comments = g_string_new(NULL);
  g_autoptr(GString) xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");

  vol_mesh_append_comments(comments, &writer->source, writer->output, "");
  g_string_append_printf(xml,
                         "<GIFTI Version=\"1.0\" NumberOfDataArrays=\"%d\">\n"
                         "<MetaData><MD><Name>Volscope</Name><Value>",
                         arrays);
  append_escaped(xml, comments->str);
  g_string_append(xml, "</Value></MD></MetaData>\n<LabelTable>\n");
  append_label_table(xml, writer);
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

bool vol_gifti_write(void *mesh, VolOutput *output, VolCall *call, GError **error) {
  const VolSkin *skin = vol_mesh_get_skin(mesh);
  g_auto(Writer) writer = {.output = output};

  for (int i = 0; i < skin->count; i++)
    writer.has_labels |= skin->materials[i].label != 0;
  writer.has_keys = writer.has_labels || (skin->count > 0 && !skin->uvs);
  if (!vol_mesh_source_init(&writer.source, mesh, call, error) ||
      !check_losses(mesh, writer.source.job, error) ||
      !vol_mesh_source_split(&writer.source, writer.has_keys && skin->count > 1, &writer.split,
                             error))
    return false;

  writer.source.state = &writer;
  return write_header(&writer, error) && write_arrays(&writer, error) &&
         write_text(&writer, "</GIFTI>\n", error);
}
