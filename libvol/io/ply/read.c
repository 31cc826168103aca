#include "core/base.h"
#include "io/ply/ply.h"
#include "model/type.h"

enum { NUMBERS_BETWEEN_CHECKS = 1 << 16 };

typedef struct {
  VolSoup *soup;
  VolPlyHeader *header;
  GArray *lists[2];    /* of double: the corners and the UVs of this record */
  GArray *vertex_uvs;  /* of float[2] */
  GPtrArray *textures; /* for each picture; NULL if it is missing */
  GHashTable *looks;   /* the colours, labels and textures of faces, each with its material */
  double full_colour;  /* the least that the type of this element's colours can mean */
  bool is_face;
  bool is_strips;
  uint64_t unchecked;  /* the numbers that were read since the room was checked */
  guint own_materials; /* that our comments gave */
} Reader;

static bool has(const VolPlyElement *element, VolPlyRole first, int count) {
  unsigned wanted = ((1U << count) - 1) << first;

  return (element->roles & wanted) == wanted;
}

static bool read_number(Reader *reader, VolType type, double *number) {
  VolPlyHeader *header = reader->header;
  size_t size = vol_type_get_size(type);

  reader->unchecked++;
  if (header->is_text)
    return vol_text_cut_numbers(&header->rest, number, 1) == 1;
  if (size > reader->soup->length - (header->rest - reader->soup->text))
    return false;
  *number = vol_number_load(header->rest, type, size, header->is_big_endian);
  header->rest += size;
  return true;
}

/* One list of strips may be a whole mesh. */
static bool check_list(const Reader *reader, const VolPlyProperty *property, double length,
                       GError **error) {
  if (reader->is_strips)
    return vol_soup_check_room(reader->soup, 0, 3 * length, error);
  return vol_soup_check_face(property->role == VOL_PLY_UVS ? length / 2 : length, error);
}

/* The error is left unset if the file is cut short or wrong. */
static bool read_list(Reader *reader, const VolPlyProperty *property, GError **error) {
  GArray *list = property->role == VOL_PLY_IGNORED || !reader->is_face
                   ? NULL
                   : reader->lists[property->role - VOL_PLY_CORNERS];
  double length;
  double item;

  if (!read_number(reader, property->length_type, &length) ||
      !(length >= 0 && length <= (double)reader->soup->length) ||
      (list && !check_list(reader, property, length, error)))
    return false;
  if (list)
    g_array_set_size(list, 0);
  for (int64_t i = 0; i < (int64_t)length; i++) {
    if (!read_number(reader, property->type, &item))
      return false;
    if (list)
      g_array_append_val(list, item);
  }
  return true;
}

/* Opacity comes out from 0 to 1. */
static bool read_record(Reader *reader, const VolPlyElement *element, double *values,
                        GError **error) {
  for (guint i = element->first; i < element->end; i++) {
    const VolPlyProperty *property = &g_array_index(reader->header->properties, VolPlyProperty, i);
    double *value = &values[property->role];

    if (property->length_type ? !read_list(reader, property, error)
                              : !read_number(reader, property->type, value))
      return false;
    if (property->role == VOL_PLY_RED)
      reader->full_colour = vol_type_is_integer(property->type) ? 255 : 1;
    if (property->role == VOL_PLY_ALPHA)
      *value /= vol_colour_find_full(value, 1, vol_type_is_integer(property->type) ? 255 : 1);
  }
  return true;
}

static void add_vertex(Reader *reader, const VolPlyElement *element, const double *values) {
  const double *normal = &values[VOL_PLY_NX];

  g_array_append_vals(reader->soup->positions, &values[VOL_PLY_X], 1);
  if (has(element, VOL_PLY_NX, 3))
    g_array_append_vals(reader->soup->normals,
                        (float[]){(float)normal[0], (float)normal[1], (float)normal[2]}, 1);
  if (has(element, VOL_PLY_RED, 3))
    vol_soup_add_colour(reader->soup, &values[VOL_PLY_RED], reader->full_colour);
  if (has(element, VOL_PLY_U, 2))
    g_array_append_vals(reader->vertex_uvs,
                        (float[]){(float)values[VOL_PLY_U], (float)values[VOL_PLY_U + 1]}, 1);
}

/* Other programs' faces get a material for each look that they have. */
static uint32_t obtain_look(Reader *reader, const double *values, VolTexture *texture) {
  struct {
    int64_t label;
    VolTexture *texture;
    uint8_t colour[8];
  } look = {vol_number_to_label(values[VOL_PLY_LABEL]), texture};
  double full = vol_colour_find_full(&values[VOL_PLY_RED], 3, reader->full_colour);

  for (int channel = 0; channel < 4; channel++)
    look.colour[channel] =
      vol_fraction_to_byte(values[VOL_PLY_RED + channel] / (channel < 3 ? full : 1));

  g_autoptr(GBytes) key = g_bytes_new(&look, sizeof look);
  void *choice = g_hash_table_lookup(reader->looks, key);

  if (!choice) {
    VolMaterial *material = vol_soup_add_material(reader->soup);

    material->label = look.label;
    memcpy(material->colour, look.colour, sizeof material->colour);
    choice = GUINT_TO_POINTER(reader->soup->materials->len);
    g_hash_table_insert(reader->looks, g_steal_pointer(&key), choice);
  }
  return GPOINTER_TO_UINT(choice);
}

static void choose_material(Reader *reader, const VolPlyElement *element, const double *values) {
  VolSoup *soup = reader->soup;
  double number = values[VOL_PLY_TEXTURE];
  double own = values[VOL_PLY_MATERIAL];
  VolTexture *texture =
    number >= 0 && number < reader->textures->len ? reader->textures->pdata[(guint)number] : NULL;

  if (own >= 0 && own < reader->own_materials)
    soup->choice = (uint32_t)own + 1;
  else if (texture || has(element, VOL_PLY_RED, 3) || has(element, VOL_PLY_LABEL, 1))
    soup->choice =
      soup->materials->len > VOL_MOST_MATERIALS ? 0 : obtain_look(reader, values, texture);
  else
    soup->choice = 0;

  if (soup->choice && !g_array_index(soup->materials, VolMaterial, soup->choice - 1).texture)
    g_array_index(soup->materials, VolMaterial, soup->choice - 1).texture =
      vol_texture_ref(texture);
}

static void add_corner(Reader *reader, guint index) {
  double vertex = g_array_index(reader->lists[0], double, index);
  const double *own = (const double *)reader->lists[1]->data;

  if (reader->lists[1]->len == 2 * reader->lists[0]->len)
    vol_soup_add_corner(reader->soup, vertex,
                        (float[]){(float)own[2 * (size_t)index], (float)own[2 * index + 1]});
  else if (vertex >= 0 && vertex < reader->vertex_uvs->len)
    vol_soup_add_corner(reader->soup, vertex,
                        (float *)reader->vertex_uvs->data + 2 * (size_t)vertex);
  else
    vol_soup_add_corner(reader->soup, vertex, NULL);
}

static void add_face(Reader *reader) {
  for (guint i = 0; i < reader->lists[0]->len; i++)
    add_corner(reader, i);
  vol_soup_end_face(reader->soup);
}

/* Every other triangle of a strip runs backward, and -1 starts a new strip. */
static void add_strips(Reader *reader) {
  const double *corners = (const double *)reader->lists[0]->data;

  for (guint i = 0, start = 0; i < reader->lists[0]->len; i++) {
    start = corners[i] == -1 ? i + 1 : start;
    if (i < start + 2 || corners[i] == corners[i - 1] || corners[i] == corners[i - 2] ||
        corners[i - 1] == corners[i - 2])
      continue;
    add_corner(reader, i - 2 + (i - start) % 2);
    add_corner(reader, i - 1 - (i - start) % 2);
    add_corner(reader, i);
    vol_soup_end_face(reader->soup);
  }
}

static bool check_room(Reader *reader, GError **error) {
  if (reader->unchecked < NUMBERS_BETWEEN_CHECKS)
    return true;
  reader->unchecked = 0;
  return vol_soup_check_room(reader->soup, 0, 0, error);
}

static bool fail_record(const VolPlyElement *element, uint64_t record, GError *cause,
                        GError **error) {
  if (!cause)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short or wrong at %s %u of %u"),
                    element->name, (unsigned)record + 1, (unsigned)element->count);
  g_propagate_error(error, cause);
  return false;
}

static bool read_element(Reader *reader, const VolPlyElement *element, GError **error) {
  bool is_vertex = g_str_equal(element->name, "vertex");
  double values[VOL_PLY_IGNORED + 1] = {[VOL_PLY_RED] = 1, 1, 1, 1, [VOL_PLY_MATERIAL] = -1};
  GError *cause = NULL;

  reader->full_colour = 1;
  reader->is_strips = g_str_equal(element->name, "tristrips");
  reader->is_face = reader->is_strips || g_str_equal(element->name, "face");
  if (is_vertex && !has(element, VOL_PLY_X, 3))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The vertices lack the property x, y or z"));
  if (reader->is_face && element->count > 0 && !has(element, VOL_PLY_CORNERS, 1))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The faces have no list named vertex_indices"));

  for (uint64_t record = 0; element->end > element->first && record < element->count; record++) {
    if (!check_room(reader, error))
      return false;
    if (!read_record(reader, element, values, &cause))
      return fail_record(element, record, cause, error);

    if (is_vertex) {
      add_vertex(reader, element, values);
    } else if (reader->is_face) {
      choose_material(reader, element, values);
      (reader->is_strips ? add_strips : add_face)(reader);
    }
  }
  return true;
}

static bool read_body(Reader *reader, const char *path, GError **error) {
  const VolPlyHeader *header = reader->header;

  reader->own_materials = reader->soup->materials->len;
  g_ptr_array_set_size(reader->textures, (int)header->pictures->len);
  for (guint i = 0; i < header->pictures->len; i++)
    if (!vol_texture_load(&reader->soup->textures, path, header->pictures->pdata[i],
                          (VolTexture **)&reader->textures->pdata[i], error))
      return false;

  for (guint i = 0; i < header->elements->len; i++)
    if (!read_element(reader, &g_array_index(header->elements, VolPlyElement, i), error))
      return false;

  if (header->is_text && read_number(reader, VOL_FLOAT64, &(double){0}))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file holds more numbers than its header says"));
  if (reader->soup->materials->len > VOL_MOST_MATERIALS) {
    vol_job_warn(reader->soup->job,
                 _("The faces' colours are left out, as there are more than 2^20 of them"));
    g_array_set_size(reader->soup->choices, 0);
  }
  return true;
}

void *vol_ply_read(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_auto(VolSoup) soup = {0};
  g_auto(VolPlyHeader) header = {0};
  g_autoptr(GArray) corners = g_array_new(false, false, sizeof(double));
  g_autoptr(GArray) uvs = g_array_new(false, false, sizeof(double));
  g_autoptr(GArray) vertex_uvs = g_array_new(false, false, sizeof(float[2]));
  g_autoptr(GPtrArray) textures = g_ptr_array_new_with_free_func((GDestroyNotify)vol_texture_unref);
  g_autoptr(GHashTable) looks =
    g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  Reader reader = {&soup, &header, {corners, uvs}, vertex_uvs, textures, looks};

  if (!vol_soup_open(&soup, path, job, error) || !vol_ply_header_read(&header, &soup, error) ||
      !read_body(&reader, path, error))
    return NULL;
  return vol_soup_finish(&soup, false, call, error);
}
