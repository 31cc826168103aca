#include "io/mesh/soup.h"

#include "core/base.h"
#include "core/file.h"
#include "core/memory.h"
#include "io/mesh/save.h"

/* With its name, and its entry in a reader's table. */
enum { MATERIAL_BYTES = 256 };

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
    if (!vol_text_check_growth(stream, soup->length, error))
      return false;
    if (soup->length < room)
      return true;
  }
}

static void clear_material(void *material) {
  vol_material_clear(material);
}

bool vol_soup_open(VolSoup *soup, const char *path, VolJob *job, GError **error) {
  *soup = (VolSoup){
    .job = job,
    .positions = g_array_new(false, false, sizeof(double[3])),
    .normals = g_array_new(false, true, sizeof(float[3])),
    .colours = g_array_new(false, false, sizeof(uint8_t[4])),
    .triangles = g_array_new(false, false, sizeof(uint32_t[3])),
    .uvs = g_array_new(false, true, sizeof(float[3][2])),
    .choices = g_array_new(false, true, sizeof(uint32_t)),
    .materials = g_array_new(false, false, sizeof(VolMaterial)),
    .polygon = g_array_new(false, false, sizeof(VolCorner)),
    .textures = vol_texture_store_make(job),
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
  vol_texture_store_clear(&soup->textures);
  g_string_free(soup->history, true);
  vol_free(soup->text);
}

/* Twice over: an array doubles as it grows, and is copied in the end. */
bool vol_soup_check_room(const VolSoup *soup, double vertices, double triangles, GError **error) {
  double vertex_bytes = sizeof(double[3]) + (soup->normals->len ? sizeof(float[3]) : 0) +
                        (soup->colours->len ? sizeof(uint8_t[4]) : 0);
  double triangle_bytes = sizeof(uint32_t[3]) + (soup->uvs->len ? sizeof(float[3][2]) : 0) +
                          (soup->choices->len ? sizeof(uint32_t) : 0);

  vertices += soup->positions->len;
  triangles += soup->triangles->len;
  if (MAX(vertices, triangles) > INT32_MAX)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file gives more than 2^31 vertices or triangles, which is the limit"));

  double bytes = 2 * (vertices * vertex_bytes + triangles * triangle_bytes) +
                 (double)soup->materials->len * MATERIAL_BYTES;

  return vol_job_check(soup->job, error) && vol_memory_require(soup->job, (uint64_t)bytes, error);
}

void vol_soup_pad_colours(VolSoup *soup, guint count) {
  while (soup->colours->len < count)
    g_array_append_vals(soup->colours, (uint8_t[]){255, 255, 255, 255}, 1);
}

void vol_soup_add_colour(VolSoup *soup, const double colour[4], double full) {
  uint8_t bytes[4] = {[3] = vol_fraction_to_byte(colour[3])};
  uint8_t(*earlier)[4] = (void *)soup->colours->data;

  full = vol_colour_find_full(colour, 3, MAX(full, soup->full_colour));
  for (guint i = 0; full > soup->full_colour && i < soup->colours->len; i++)
    for (int channel = 0; channel < 3; channel++)
      earlier[i][channel] = (uint8_t)lrint(earlier[i][channel] * soup->full_colour / full);
  soup->full_colour = full;

  for (int channel = 0; channel < 3; channel++)
    bytes[channel] = vol_fraction_to_byte(colour[channel] / full);
  vol_soup_pad_colours(soup, soup->positions->len - 1);
  g_array_append_vals(soup->colours, bytes, 1);
}

void vol_soup_read_comment(VolSoup *soup, const char *comment) {
  comment += strspn(comment, " \t\r\n");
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
