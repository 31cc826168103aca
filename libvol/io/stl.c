/* STL: read as binary or text, and written as binary. */
#include "core/base.h"
#include "core/text.h"
#include "io/mesh/save.h"
#include "io/mesh/soup.h"
#include "model/mesh.h"

#include <vol/call.h>

enum { TITLE_BYTES = 80, HEADER_BYTES = 84, FACET_BYTES = 50 };

static uint64_t count_facets(const void *header) {
  uint32_t count;

  memcpy(&count, (const char *)header + TITLE_BYTES, sizeof count);
  return count;
}

/* Many binary files start with "solid" too, but their count of facets holds a zero byte. */
static bool is_text(const char *head, uint64_t size) {
  return g_ascii_strncasecmp(head + strspn(head, "\ufeff \t\r\n"), "solid", 5) == 0 &&
         (size < HEADER_BYTES || (!memchr(head, 0, HEADER_BYTES) &&
                                  size != HEADER_BYTES + FACET_BYTES * count_facets(head)));
}

static VolMatch probe_stl(const VolProbe *probe, const VolCall *call) {
  const char *head = (const char *)probe->head;

  if (probe->is_folder || probe->is_gzip)
    return VOL_MATCH_NO;
  if (is_text(head, probe->size) ||
      (count_facets(head) > 0 && probe->size == HEADER_BYTES + FACET_BYTES * count_facets(head)))
    return VOL_MATCH_LIKELY;
  return vol_has_extension(probe->path, ".stl") ? VOL_MATCH_NAME : VOL_MATCH_NO;
}

static void add_vertex(VolSoup *soup, const double position[3]) {
  uint32_t last = soup->positions->len;

  g_array_append_vals(soup->positions, position, 1);
  if (last % 3 == 2)
    g_array_append_vals(soup->triangles, (uint32_t[]){last - 2, last - 1, last}, 1);
}

static bool read_binary(VolSoup *soup, GError **error) {
  uint64_t count = soup->length >= HEADER_BYTES ? count_facets(soup->text) : 0;
  uint64_t body = soup->length - MIN(soup->length, HEADER_BYTES);

  if (soup->length < HEADER_BYTES + FACET_BYTES * count)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is cut short: its header promises %u triangles, and it has %s"),
                    (unsigned)count, vol_format_bytes(soup->length).text);

  /* A program that writes to a pipe cannot go back to fill in the count. */
  if (count == 0 && body % FACET_BYTES == 0)
    count = body / FACET_BYTES;
  if (count > 0 && body / FACET_BYTES > count)
    vol_job_warn(soup->job, _("The header counts %u triangles, and the %s after them are left out"),
                 (unsigned)count, vol_format_bytes(body - FACET_BYTES * count).text);
  if (!vol_soup_check_room(soup, 3 * (double)count, (double)count, error))
    return false;

  soup->text[TITLE_BYTES] = '\0';
  vol_soup_read_comment(soup, soup->text);
  for (uint64_t facet = 0; facet < count; facet++) {
    float rows[4][3];

    memcpy(rows, soup->text + HEADER_BYTES + facet * FACET_BYTES, sizeof rows);
    for (int row = 1; row < 4; row++)
      add_vertex(soup, (double[]){rows[row][0], rows[row][1], rows[row][2]});
  }
  return true;
}

static bool read_words(VolSoup *soup, GError **error) {
  char *rest = soup->text;
  bool is_open = true;

  for (char *word; (word = vol_text_cut_word(&rest));) {
    double position[3];

    if (g_ascii_strcasecmp(word, "vertex") == 0) {
      if (vol_text_cut_numbers(&rest, position, 3) < 3)
        return vol_fail(error, VOL_ERROR_FORMAT,
                        _("Triangle %u is cut short, or has a vertex that is not three numbers"),
                        soup->triangles->len + 1);
      add_vertex(soup, position);
      if (soup->positions->len % 4096 == 0 && !vol_soup_check_room(soup, 0, 0, error))
        return false;
    } else if (g_ascii_strcasecmp(word, "endloop") == 0 && soup->positions->len % 3 != 0) {
      return vol_fail(error, VOL_ERROR_FORMAT, _("A facet does not have three vertices"));
    } else if (g_ascii_strcasecmp(word, "loop") == 0) {
      is_open = true;
    } else if (g_ascii_strcasecmp(word, "endsolid") == 0) {
      is_open = false;
    }
  }
  return !is_open ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short: it has no endsolid"));
}

/* A name may hold any word, so it is blanked. It runs to the end of its line, or to the first facet
 * in a file that has no line ends. */
static void pass_name(VolSoup *soup, char *name) {
  size_t length = strcspn(name, "\r\n");
  g_autofree char *line = g_strndup(name, length);
  const char *facet = strcasestr(line, "facet normal");

  vol_soup_read_comment(soup, line);
  memset(name, ' ', facet ? (size_t)(facet - line) : length);
}

static bool read_text(VolSoup *soup, GError **error) {
  if (!vol_text_check_bytes(soup->text, soup->length, error))
    return false;
  for (char *line = soup->text; *line; line += strcspn(line, "\r\n")) {
    line += strspn(line, "\ufeff \t\r\n");
    if (g_ascii_strncasecmp(line, "solid", strlen("solid")) == 0)
      pass_name(soup, line);
    else if (g_ascii_strncasecmp(line, "endsolid", strlen("endsolid")) == 0)
      pass_name(soup, line + strlen("endsolid"));
  }
  return read_words(soup, error);
}

static void *read_stl(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_auto(VolSoup) soup = {0};

  if (!vol_soup_open(&soup, path, job, error) ||
      !(is_text(soup.text, soup.length) ? read_text : read_binary)(&soup, error))
    return NULL;
  return vol_soup_finish(&soup, true, call, error);
}

static char *encode_facet(const VolMeshSource *source, int64_t index, char *to) {
  const uint32_t *corners = vol_mesh_get_triangles(source->mesh)->corners[index];
  double normal[3];

  vol_mesh_find_normal(source->mesh, index, normal);

  VolVector outward = vol_axes_turn(source->axes, vol_vector(normal), true);

  to = vol_put_floats(to, vol_vector_length(outward) > 0 ? vol_vector_unit(outward) : outward);
  for (int corner = 0; corner < 3; corner++)
    to = vol_put_floats(to, vol_mesh_source_get_place(source, corners[corner]));
  return mempcpy(to, "\0", 2);
}

static bool write_stl(void *mesh, VolOutput *output, VolCall *call, GError **error) {
  VolMeshSource source;

  if (!vol_mesh_source_init(&source, mesh, call, error))
    return false;

  VolJob *job = vol_call_get_job(call);
  uint32_t count = (uint32_t)vol_mesh_get_triangles(mesh)->count;
  char title[TITLE_BYTES] = {0};

  if (vol_vertices_are_shifted(source.vertices))
    vol_job_warn(job, _("The mesh lies far from the origin, and STL rounds positions to seven "
                        "digits. PLY and OBJ keep them"));
  if (vol_mesh_is_coloured(mesh))
    vol_job_warn(job, _("STL holds no colours, labels or textures. PLY, OBJ and GLB keep them"));
  g_snprintf(title, sizeof title, "Volscope %s",
             vol_mesh_name_space(source.vertices->space, source.axes));
  return vol_output_write(output, title, sizeof title, error) &&
         vol_output_write(output, &count, sizeof count, error) &&
         vol_mesh_save_triangles(output, &source, encode_facet, error);
}

const VolFormat vol_format_stl = {
  .name = "stl",
  .summary = N_("STL mesh, for printing"),
  .extensions = ".stl",
  .kinds = VOL_KIND_MESH,
  .params = vol_mesh_params,
  .probe = probe_stl,
  .read = read_stl,
  .write = write_stl,
};
