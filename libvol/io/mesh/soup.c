#include "io/mesh/soup.h"

#include "core/base.h"
#include "core/file.h"
#include "core/memory.h"
#include "io/mesh/save.h"
#include "io/stream.h"

#define BLANKS " \t\r\n"

/* The file, what is found in it, and the mesh that is made from that. */
static bool make_room(VolSoup *soup, uint64_t length, VolJob *job, GError **error) {
  char *text = vol_memory_require(job, 4 * length, error) ? vol_alloc(length + 1, 1, error) : NULL;

  if (text && soup->text)
    memcpy(text, soup->text, soup->length);
  vol_free(soup->text);
  soup->text = text;
  return text != NULL;
}

static bool read_all(VolSoup *soup, VolStream *stream, uint64_t room, VolJob *job, GError **error) {
  for (size_t count;; room *= 2) {
    if (!make_room(soup, room, job, error) ||
        !vol_stream_read_some(stream, soup->text + soup->length, room - soup->length, &count,
                              error))
      return false;
    soup->length += count;
    if (soup->length < room)
      return true;
  }
}

static void clear_material(void *material) {
  vol_material_clear(material);
}

bool vol_soup_open(VolSoup *soup, const char *path, VolJob *job, GError **error) {
  *soup = (VolSoup){
    .positions = g_array_new(false, false, sizeof(double[3])),
    .normals = g_array_new(false, true, sizeof(float[3])),
    .colours = g_array_new(false, false, sizeof(uint8_t[4])),
    .triangles = g_array_new(false, false, sizeof(uint32_t[3])),
    .uvs = g_array_new(false, true, sizeof(float[3][2])),
    .choices = g_array_new(false, true, sizeof(uint32_t)),
    .materials = g_array_new(false, false, sizeof(VolMaterial)),
    .polygon = g_array_new(false, false, sizeof(VolCorner)),
    .history = g_string_new(NULL),
  };
  g_array_set_clear_func(soup->materials, clear_material);

  uint64_t size;
  vol_autoclose int file = vol_file_open(path, &size, job, error);
  g_autoptr(VolStream) stream = file < 0 ? NULL : vol_stream_open_any(path, job, error);

  return stream && read_all(soup, stream, size + 1, job, error);
}

void vol_soup_clear(VolSoup *soup) {
  GArray *arrays[] = {soup->positions, soup->normals, soup->colours,   soup->triangles,
                      soup->uvs,       soup->choices, soup->materials, soup->polygon};

  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
    g_array_unref(arrays[i]);
  g_string_free(soup->history, true);
  vol_free(soup->text);
}

void vol_soup_read_comment(VolSoup *soup, const char *comment) {
  comment += strspn(comment, BLANKS);
  if (g_str_has_prefix(comment, VOL_MESH_STEP))
    g_string_append_printf(soup->history, "%s\n", comment + strlen(VOL_MESH_STEP));
  else if (!soup->is_marked)
    soup->is_marked = vol_mesh_parse_space(comment, &soup->space, &soup->axes);
}

VolMaterial *vol_soup_add_material(VolSoup *soup) {
  VolMaterial material = vol_material_make();

  g_array_append_val(soup->materials, material);
  return &g_array_index(soup->materials, VolMaterial, soup->materials->len - 1);
}

static char *cut(char **rest, const char *ends) {
  char *start = *rest;
  char *end = start + strcspn(start, ends);

  if (!*start)
    return NULL;
  *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
  *end = '\0';
  return start;
}

char *vol_text_cut_line(char **rest) {
  return cut(rest, "\r\n");
}

char *vol_text_cut_word(char **rest) {
  *rest += strspn(*rest, BLANKS);
  return cut(rest, BLANKS);
}

int vol_text_cut_numbers(char **rest, double *numbers, int most) {
  for (int count = 0; count < most; count++) {
    char *end;
    double number = g_ascii_strtod(*rest, &end);

    if (end == *rest || (*end && !g_ascii_isspace(*end)))
      return count;
    numbers[count] = number;
    *rest = end;
  }
  return most;
}
