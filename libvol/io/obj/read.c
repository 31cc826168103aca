#include "io/obj/obj.h"

#include "core/base.h"
#include "io/mesh/companion.h"

enum { MOST_LIBRARIES = 1024, BYTES_BETWEEN_CHECKS = 1 << 18 };

typedef struct {
  VolSoup *soup;
  GArray *uvs;          /* of float[3], as the file numbers them */
  GArray *normals;      /* likewise */
  GArray *pairings;     /* of uint32_t: each vertex's normal, counted from 1 */
  bool has_creases;     /* a vertex has several */
  GHashTable *names;    /* of the materials in use, each with its number from 1 */
  GPtrArray *libraries; /* the distinct lines that name them */
  double faces;
  bool has_curves;
  double stated[2]; /* the vertices and faces that comments promise */
  unsigned line;
} Reader;

static bool fail_line(const Reader *reader, const char *key, GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("Line %u is cut short or wrong: '%s' lacks some of its numbers"), reader->line,
                  key);
}

static bool fail_libraries(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file names more than %d material libraries, which is the limit"),
                  MOST_LIBRARIES);
}

static bool read_vertex(VolSoup *soup, char *line) {
  double numbers[7] = {[6] = 1};
  int count = vol_text_cut_numbers(&line, numbers, 6);

  if (count >= 3)
    g_array_append_vals(soup->positions, numbers, 1);
  if (count == 6)
    vol_soup_add_colour(soup, numbers + 3, 1);
  return count >= 3;
}

static bool read_vector(GArray *vectors, char *line, int least) {
  double numbers[3] = {0};
  int count = vol_text_cut_numbers(&line, numbers, 3);

  g_array_append_vals(vectors, (float[]){(float)numbers[0], (float)numbers[1], (float)numbers[2]},
                      1);
  return count >= least;
}

/* A corner is vertex/uv/normal, each counted from 1, or back from the last if negative. This gives
 * them counted from 0, and a bit for each that is there; 0 if the corner is malformed. */
static int parse_corner(const Reader *reader, char *word, int64_t indices[3]) {
  const GArray *lists[] = {reader->soup->positions, reader->uvs, reader->normals};
  int parts = 0;

  for (int part = 0; part < 3; part++) {
    char *start = word;
    int64_t number = g_ascii_strtoll(start, &word, 10);

    parts |= (word > start) << part;
    indices[part] = number < 0 ? lists[part]->len + number : number - 1;
    word += *word == '/';
  }
  return *word || !(parts & 1) ? 0 : parts;
}

static void pair_normal(Reader *reader, int64_t vertex, int64_t normal) {
  const float(*normals)[3] = (const float(*)[3])reader->normals->data;

  if (vertex < 0 || vertex >= reader->soup->positions->len)
    return;
  g_array_set_size(reader->pairings, reader->soup->positions->len);

  uint32_t *pairing = &g_array_index(reader->pairings, uint32_t, vertex);

  for (int axis = 0; *pairing && axis < 3; axis++)
    reader->has_creases |= normals[*pairing - 1][axis] != normals[normal][axis];
  *pairing = (uint32_t)normal + 1;
}

/* Some programs number UVs and normals that they never write, which does no harm. */
static bool add_corner(Reader *reader, const int64_t indices[3], int parts, GError **error) {
  bool has_uv = (parts & 2) && reader->uvs->len > 0;
  bool has_normal = (parts & 4) && reader->normals->len > 0;

  if ((has_uv && (uint64_t)indices[1] >= reader->uvs->len) ||
      (has_normal && (uint64_t)indices[2] >= reader->normals->len))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("Line %u has a texture or normal index out of range: there are %u texture "
                      "coordinates and %u normals"),
                    reader->line, reader->uvs->len, reader->normals->len);

  vol_soup_add_corner(reader->soup, (double)indices[0],
                      has_uv ? (float *)reader->uvs->data + 3 * indices[1] : NULL);
  if (has_normal)
    pair_normal(reader, indices[0], indices[2]);
  reader->has_creases |= !has_normal;
  return true;
}

static bool read_face(Reader *reader, char *line, GError **error) {
  int form = 0;

  for (char *word; (word = vol_text_cut_word(&line)) && *word != '#';) {
    int64_t indices[3];
    int parts = parse_corner(reader, word, indices);

    form = form ?: parts;
    if (parts == 0 || parts != form)
      return fail_line(reader, "f", error);
    if (!add_corner(reader, indices, parts, error) ||
        !vol_soup_check_face(reader->soup->polygon->len, error))
      return false;
  }
  if (reader->soup->polygon->len < 3)
    return fail_line(reader, "f", error);
  vol_soup_end_face(reader->soup);
  reader->faces++;
  return true;
}

static void use_material(Reader *reader, char *name) {
  VolSoup *soup = reader->soup;

  soup->choice = GPOINTER_TO_UINT(g_hash_table_lookup(reader->names, name));
  if (soup->choice == 0) {
    vol_soup_add_material(soup)->name = g_utf8_make_valid(name, -1);
    soup->choice = soup->materials->len;
    g_hash_table_insert(reader->names, name, GUINT_TO_POINTER(soup->choice));
  }
}

static bool add_library(const Reader *reader, char *line, GError **error) {
  if (*line && !g_ptr_array_find_with_equal_func(reader->libraries, line, g_str_equal, NULL))
    g_ptr_array_add(reader->libraries, line);
  return reader->libraries->len <= MOST_LIBRARIES || fail_libraries(error);
}

static void read_comment(Reader *reader, char *line) {
  vol_soup_read_comment(reader->soup, line);

  const char *word = vol_text_cut_word(&line) ?: "";

  if (g_str_equal(word, "Vertices:") || g_str_equal(word, "Faces:"))
    vol_text_cut_numbers(&line, &reader->stated[*word == 'F'], 1);
}

static bool read_line(Reader *reader, char *line, GError **error) {
  const char *key = vol_text_cut_word(&line) ?: "";

  if (g_str_equal(key, "v"))
    return read_vertex(reader->soup, line) || fail_line(reader, key, error);
  if (g_str_equal(key, "f"))
    return read_face(reader, line, error);
  if (g_str_equal(key, "vn"))
    return read_vector(reader->normals, line, 3) || fail_line(reader, key, error);
  if (g_str_equal(key, "vt"))
    return read_vector(reader->uvs, line, 1) || fail_line(reader, key, error);

  if (g_str_equal(key, "mtllib"))
    return add_library(reader, g_strstrip(line), error);

  if (*key == '#')
    read_comment(reader, line);
  else if (g_str_equal(key, "usemtl"))
    use_material(reader, g_strstrip(line));
  else if (g_str_equal(key, "surf") || g_str_equal(key, "curv"))
    reader->has_curves = true;
  return true;
}

/* A backslash at the end of a line joins the next one to it, but not in a comment. */
static bool read_lines(Reader *reader, char *rest, GError **error) {
  const char *checked = rest;

  for (char *line; (line = vol_text_cut_line(&rest));) {
    if (line - checked > BYTES_BETWEEN_CHECKS) {
      checked = line;
      if (!vol_soup_check_room(reader->soup, 0, (double)reader->uvs->len + reader->normals->len,
                               error))
        return false;
    }
    for (char *last = line; last && *line != '#' && g_str_has_suffix(last, "\\");) {
      char *backslash = last + strlen(last) - 1;

      memset(backslash, ' ', rest - backslash);
      last = vol_text_cut_line(&rest);
      reader->line++;
    }
    reader->line++;
    if (!read_line(reader, line, error))
      return false;
  }
  return true;
}

/* OBJ has no mark at its end, so a cut between two numbers shows only by what is missing. MeshLab
 * counts triangles even if it writes polygons. */
static bool check_whole(const Reader *reader, GError **error) {
  if (reader->soup->positions->len < reader->stated[0] ||
      reader->soup->triangles->len < reader->stated[1])
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is cut short: its comments promise %.0f vertices and %.0f faces, "
                      "and it has %u and %.0f. If it was edited, remove those comments"),
                    reader->stated[0], reader->stated[1], reader->soup->positions->len,
                    reader->faces);
  return reader->faces > 0 || reader->uvs->len == 0 ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file is cut short: it has texture coordinates but no faces"));
}

static void take_normals(const Reader *reader) {
  VolSoup *soup = reader->soup;

  if (reader->faces == 0)
    g_array_append_vals(soup->normals, reader->normals->data, reader->normals->len);
  if (reader->faces == 0 || reader->has_creases)
    return;

  float(*to)[3] = (float(*)[3])g_array_set_size(soup->normals, soup->positions->len)->data;

  for (guint i = 0; i < reader->pairings->len; i++) {
    size_t pairing = g_array_index(reader->pairings, uint32_t, i);

    if (pairing)
      memcpy(to[i], (float *)reader->normals->data + 3 * (pairing - 1), sizeof *to);
  }
}

/* The line is one name, which may hold spaces, or else several. */
static bool load_libraries(const Reader *reader, const char *path, const char *line, int *sought,
                           bool *has_any, GError **error) {
  g_autofree char *whole = vol_companion_find(path, line);
  g_auto(GStrv) names = g_strsplit(line, " ", whole ? 1 : MOST_LIBRARIES + 1);
  bool is_found = false;

  for (char **name = names; *name; name++) {
    g_autofree char *library = **name ? vol_companion_find(path, *name) : NULL;

    if (++*sought > MOST_LIBRARIES)
      return fail_libraries(error);
    if (library && !vol_mtl_load(reader->soup, library, reader->names, error))
      return false;
    is_found |= library != NULL;
  }
  if (!is_found)
    vol_job_warn(reader->soup->job, _("The materials are left out, as '%s' is not beside the mesh"),
                 line);
  *has_any |= is_found;
  return true;
}

static bool load_materials(const Reader *reader, const char *path, GError **error) {
  int sought = 0;
  bool has_any = false;

  for (guint i = 0; reader->soup->choices->len > 0 && i < reader->libraries->len; i++)
    if (!load_libraries(reader, path, reader->libraries->pdata[i], &sought, &has_any, error))
      return false;
  if (!has_any)
    g_array_set_size(reader->soup->choices, 0);
  return true;
}

void *vol_obj_read(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_auto(VolSoup) soup = {0};
  g_autoptr(GArray) uvs = g_array_new(false, false, sizeof(float[3]));
  g_autoptr(GArray) normals = g_array_new(false, false, sizeof(float[3]));
  g_autoptr(GArray) pairings = g_array_new(false, true, sizeof(uint32_t));
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) libraries = g_ptr_array_new();
  Reader reader = {&soup, uvs, normals, pairings, .names = names, .libraries = libraries};

  if (!vol_soup_open(&soup, path, job, error) ||
      !vol_text_check_bytes(soup.text, soup.length, error) ||
      !read_lines(&reader, soup.text + strspn(soup.text, "\ufeff"), error) ||
      !check_whole(&reader, error) || !load_materials(&reader, path, error))
    return NULL;
  if (reader.has_curves)
    vol_job_warn(job, _("Free-form curves and surfaces are left out. Export them as polygons"));
  take_normals(&reader);
  return vol_soup_finish(&soup, false, call, error);
}
