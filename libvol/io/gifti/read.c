#include "core/base.h"
#include "core/memory.h"
#include "io/gifti/gifti.h"
#include "io/mesh/soup.h"
#include "model/data.h"
#include "model/mesh.h"

enum { DEEPEST = 32, BLOCK_BYTES = 1 << 18 };

typedef struct {
  VolSoup *soup;
  const char *path;
  VolGiftiArray array; /* its text is that of whichever element is open */
  GHashTable *labels;  /* from a key to its material, plus 1 */
  GArray *keys;        /* of int32_t, for each vertex */
  VolSpace space;
  bool is_moved; /* the file offers a matrix that would change the positions */
  bool is_ours;
  int depth;
} Reader;

static const char *get(const Reader *reader, const char *name) {
  return g_hash_table_lookup(reader->array.attributes, name);
}

static bool has_intent(const Reader *reader, const char *intent) {
  const char *own = get(reader, "Intent");

  return own && g_str_has_prefix(own, "NIFTI_INTENT_") &&
         g_str_equal(own + strlen("NIFTI_INTENT_"), intent);
}

static VolMaterial *add_label(Reader *reader, int32_t key) {
  VolMaterial *material = vol_soup_add_material(reader->soup);

  material->label = key;
  g_hash_table_insert(reader->labels, GINT_TO_POINTER(key),
                      GUINT_TO_POINTER(reader->soup->materials->len));
  return material;
}

static int32_t to_key(double number) {
  return (int32_t)vol_number_to_label(number);
}

static void read_label(Reader *reader) {
  static const char *const channels[] = {"Red", "Green", "Blue", "Alpha"};
  const char *key = get(reader, "Key") ?: get(reader, "Index") ?: "0";
  VolMaterial *material = add_label(reader, to_key(g_ascii_strtod(key, NULL)));

  material->name = g_utf8_make_valid(g_strstrip(reader->array.text->str), -1);
  for (int channel = 0; channel < 4; channel++)
    material->colour[channel] =
      vol_fraction_to_byte(g_ascii_strtod(get(reader, channels[channel]) ?: "1", NULL));
}

static void add_row(Reader *reader, GArray *list, const double *row, int columns) {
  VolSoup *soup = reader->soup;
  double full = g_str_has_suffix(get(reader, "DataType"), "INT8") ? 255 : 1;
  uint8_t colour[4] = {[3] = 255};

  if (list == soup->positions) {
    g_array_append_vals(list, row, 1);
  } else if (list == soup->triangles) {
    for (int corner = 0; corner < 3; corner++)
      vol_soup_add_corner(soup, row[corner], NULL);
    vol_soup_end_face(soup);
  } else if (list == soup->colours) {
    for (int channel = 0; channel < columns; channel++)
      colour[channel] = vol_fraction_to_byte(row[channel] / full);
    g_array_append_vals(list, colour, 1);
  } else {
    g_array_append_vals(list, &(int32_t){to_key(*row)}, 1);
  }
}

/* Of several arrays with one intent, the first is taken. */
static bool read_array(Reader *reader, GError **error) {
  VolSoup *soup = reader->soup;
  const struct {
    const char *intent;
    int columns;
    GArray *list;
  } uses[] = {
    {"POINTSET", 3, soup->positions}, {"TRIANGLE", 3, soup->triangles},
    {"RGB_VECTOR", 3, soup->colours}, {"RGBA_VECTOR", 4, soup->colours},
    {"LABEL", 1, reader->keys},
  };

  for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
    if (!has_intent(reader, uses[i].intent) || uses[i].list->len > 0)
      continue;

    int64_t rows;
    vol_autofree double *numbers = vol_gifti_array_decode(&reader->array, uses[i].columns, &rows,
                                                          reader->path, soup->job, error);

    if (!numbers)
      return false;
    for (int64_t row = 0; row < rows; row++)
      add_row(reader, uses[i].list, numbers + row * uses[i].columns, uses[i].columns);
  }
  return true;
}

static void read_matrix(Reader *reader, char *text) {
  double matrix[16];
  int count = vol_text_cut_numbers(&text, matrix, 16);

  for (int i = 0; i < count; i++)
    reader->is_moved |= fabs(matrix[i] - (i % 5 == 0)) > 1e-6;
}

static void start_element(GMarkupParseContext *context, const char *name, const char **names,
                          const char **values, void *data, GError **error) {
  Reader *reader = data;

  g_string_truncate(reader->array.text, 0);
  if (++reader->depth > DEEPEST)
    vol_fail(error, VOL_ERROR_FORMAT, _("The XML is nested more than %d deep, which is the limit"),
             DEEPEST);
  if (!g_str_equal(name, "DataArray") && !g_str_equal(name, "Label"))
    return;
  g_hash_table_remove_all(reader->array.attributes);
  for (int i = 0; names[i]; i++)
    g_hash_table_insert(reader->array.attributes, g_strdup(names[i]),
                        g_strstrip(g_strdup(values[i])));
}

static void end_element(GMarkupParseContext *context, const char *name, void *data,
                        GError **error) {
  Reader *reader = data;
  char *text = reader->array.text->str;

  reader->depth--;
  if (g_str_equal(name, "Data")) {
    read_array(reader, error);
  } else if (g_str_equal(name, "Label")) {
    read_label(reader);
  } else if (g_str_equal(name, "Value") && g_str_has_prefix(text, "Volscope ")) {
    reader->is_ours = true;
    for (char *line; (line = vol_text_cut_line(&text));)
      vol_soup_read_comment(reader->soup, line);
  } else if (g_str_equal(name, "DataSpace") && has_intent(reader, "POINTSET")) {
    for (VolSpace space = VOL_SPACE_SCANNER; space <= VOL_SPACE_MNI; space++)
      reader->space = strstr(text, vol_gifti_name_space(space)) ? space : reader->space;
  } else if (g_str_equal(name, "MatrixData") && has_intent(reader, "POINTSET")) {
    read_matrix(reader, text);
  }
}

static void add_text(GMarkupParseContext *context, const char *text, size_t length, void *data,
                     GError **error) {
  g_string_append_len(((Reader *)data)->array.text, text, (gssize)length);
}

static bool feed(const VolSoup *soup, GMarkupParseContext *context, GError **error) {
  for (size_t at = strspn(soup->text, "\ufeff"); at < soup->length; at += BLOCK_BYTES)
    if (!vol_soup_check_room(soup, 0, 0, error) ||
        !g_markup_parse_context_parse(context, soup->text + at,
                                      (gssize)MIN(BLOCK_BYTES, soup->length - at), error))
      return false;
  return g_markup_parse_context_end_parse(context, error);
}

static bool parse(Reader *reader, GError **error) {
  static const GMarkupParser parser = {start_element, end_element, add_text};
  g_autoptr(GMarkupParseContext) context =
    g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, reader, NULL);
  g_autoptr(GError) cause = NULL;

  if (feed(reader->soup, context, &cause))
    return reader->soup->positions->len > 0 ||
           vol_fail(error, VOL_ERROR_FORMAT,
                    _("It holds no surface, only values for one; open its .surf.gii instead"));
  if (cause->domain != VOL_ERROR)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short or wrong: %.200s"),
                    cause->message);
  g_propagate_error(error, g_steal_pointer(&cause));
  return false;
}

/* Labels belong to vertices here. A triangle takes the one that two of its corners have. */
static void label_triangles(Reader *reader) {
  VolSoup *soup = reader->soup;
  const uint32_t(*corners)[3] = (const uint32_t(*)[3])soup->triangles->data;

  for (guint i = 0; reader->keys->len == soup->positions->len &&
                    soup->materials->len <= VOL_MOST_MATERIALS && i < soup->triangles->len;
       i++) {
    int32_t keys[3];

    for (int corner = 0; corner < 3; corner++)
      keys[corner] =
        g_array_index(reader->keys, int32_t, MIN(corners[i][corner], reader->keys->len - 1));

    int32_t key = keys[1] == keys[2] ? keys[1] : keys[0];

    if (!g_hash_table_contains(reader->labels, GINT_TO_POINTER(key)))
      add_label(reader, key);
    g_array_append_vals(
      soup->choices,
      &(uint32_t){GPOINTER_TO_UINT(g_hash_table_lookup(reader->labels, GINT_TO_POINTER(key)))}, 1);
  }
}

void *vol_gifti_read(const char *path, VolCall *call, GError **error) {
  g_auto(VolSoup) soup = {0};
  g_autoptr(GHashTable) attributes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) keys = g_array_new(false, false, sizeof(int32_t));
  Reader reader = {&soup, path, {attributes, text}, labels, keys, VOL_SPACE_SCANNER};

  if (!vol_soup_open(&soup, path, vol_call_get_job(call), error) || !parse(&reader, error))
    return NULL;
  if (!soup.is_marked || soup.space == VOL_SPACE_SCANNER)
    soup.space = reader.space;
  label_triangles(&reader);
  g_array_set_size(soup.normals, soup.triangles->len > 0 ? soup.positions->len : 0);

  /* Our writer parts the vertices between labels. */
  void *data = vol_soup_finish(&soup, reader.is_ours && keys->len > 0, call, error);

  /* GIfTI holds smooth anatomy, and leaves the normals to its readers. */
  if (data && soup.triangles->len > 0)
    vol_mesh_renew_normals(data);
  if (data && reader.is_moved)
    vol_data_add_note(data,
                      _("The file offers a transform to another space, which is not applied"));
  return data;
}
