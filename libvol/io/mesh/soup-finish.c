/* From what a reader has found to a mesh or a point cloud. */
#include "core/base.h"
#include "core/memory.h"
#include "core/text.h"
#include "io/mesh/companion.h"
#include "io/mesh/soup.h"
#include "model/data.h"
#include "model/points.h"

/* Of the unlike vertices at one place, only so many are tried as a match for another. */
enum { LONGEST_SEARCH = 32 };

static bool check_corners(const VolSoup *soup, GError **error) {
  const uint32_t *corners = (const uint32_t *)soup->triangles->data;

  if (soup->positions->len == 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file holds no vertices"));
  for (size_t i = 0; i < 3 * (size_t)soup->triangles->len; i++)
    if (corners[i] >= soup->positions->len)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("Triangle %zu has a vertex index out of range: there are %u vertices"),
                      i / 3 + 1, soup->positions->len);
  return true;
}

static bool is_placed(const VolSoup *soup, size_t vertex) {
  const double *place = (const double *)soup->positions->data + 3 * vertex;

  return isfinite((float)place[0]) && isfinite((float)place[1]) && isfinite((float)place[2]);
}

static bool fail_unplaced(uint32_t vertex, GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("Vertex %u is not at a finite position"), vertex + 1);
}

/* `numbers` has the new number of each item, and then their count. */
static void compact(GArray *items, const uint32_t *numbers, guint count) {
  size_t size = g_array_get_element_size(items);

  for (guint i = 0; items->len == count && i < count; i++)
    if (numbers[i + 1] > numbers[i])
      memmove(items->data + numbers[i] * size, items->data + i * size, size);
  g_array_set_size(items, items->len == count ? numbers[count] : 0);
}

/* Depth cameras give NaN where they saw nothing. A triangle there is an error. */
static bool drop_unplaced(VolSoup *soup, GError **error) {
  guint count = soup->positions->len;
  guint first = 0;

  while (first < count && is_placed(soup, first))
    first++;
  if (first == count)
    return true;

  vol_autofree uint32_t *numbers = vol_alloc(count + 1, sizeof *numbers, error);
  uint32_t *corners = (uint32_t *)soup->triangles->data;

  if (!numbers)
    return false;
  for (guint i = 0; i < count; i++)
    numbers[i + 1] = numbers[i] + is_placed(soup, i);
  for (size_t i = 0; i < 3 * (size_t)soup->triangles->len; i++) {
    if (!is_placed(soup, corners[i]))
      return fail_unplaced(corners[i], error);
    corners[i] = numbers[corners[i]];
  }
  if (numbers[count] == 0)
    return fail_unplaced(0, error);

  compact(soup->positions, numbers, count);
  compact(soup->normals, numbers, count);
  compact(soup->colours, numbers, count);
  vol_job_warn(soup->job, _("Points that are not at a finite place are left out: %s"),
               vol_format_int(count - numbers[count]).text);
  return true;
}

static void choose_origin(const VolSoup *soup, VolVertices *vertices) {
  const double *positions = (const double *)soup->positions->data;
  double centre[3];
  double size = 0;

  for (int axis = 0; axis < 3; axis++) {
    double low = INFINITY;
    double high = -INFINITY;

    for (int64_t i = 0; i < vertices->count; i++) {
      low = MIN(low, positions[3 * i + axis]);
      high = MAX(high, positions[3 * i + axis]);
    }
    centre[axis] = (low + high) / 2;
    size = MAX(size, high - low);
  }
  vol_vertices_choose_origin(vertices, centre, size);
}

static void copy_vertices(const VolSoup *soup, VolVertices *vertices) {
  const double *positions = (const double *)soup->positions->data;
  const float *normals = (const float *)soup->normals->data;

  vertices->space = soup->space;
  for (int64_t i = 0; i < vertices->count; i++)
    vol_vertices_set_place(vertices, i, positions + 3 * i);

  for (int64_t i = 0; vertices->normals && i < vertices->count; i++) {
    const float *normal = &normals[3 * i];
    float length = sqrtf(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);

    for (int axis = 0; axis < 3 && length > 0 && isfinite(length); axis++)
      vertices->normals[i][axis] = fabsf(length - 1) < 1e-6F ? normal[axis] : normal[axis] / length;
  }
  if (vertices->colours)
    memcpy(vertices->colours, soup->colours->data, vertices->count * sizeof *vertices->colours);
  vol_vertices_turn(vertices, soup->axes);
}

static bool are_alike(const VolVertices *vertices, uint32_t one, uint32_t other) {
  for (int axis = 0; vertices->normals && axis < 3; axis++)
    if (vertices->normals[one][axis] != vertices->normals[other][axis])
      return false;
  return !vertices->colours || memcmp(vertices->colours[one], vertices->colours[other], 4) == 0;
}

/* `next` chains the unlike vertices at each place, from the first. */
static uint32_t find_match(const VolVertices *vertices, uint32_t vertex, uint32_t twin,
                           uint32_t *next) {
  for (int i = 0; i < LONGEST_SEARCH; i++, twin = next[twin]) {
    if (twin == vertex || are_alike(vertices, twin, vertex))
      return twin;
    next[twin] = next[twin] ?: vertex;
  }
  return vertex;
}

static void move_vertex(VolVertices *vertices, uint32_t from, uint32_t to) {
  memmove(vertices->positions[to], vertices->positions[from], sizeof *vertices->positions);
  if (vertices->normals)
    memmove(vertices->normals[to], vertices->normals[from], sizeof *vertices->normals);
  if (vertices->colours)
    memmove(vertices->colours[to], vertices->colours[from], sizeof *vertices->colours);
}

/* A vertex's match comes before it, so is renumbered first. */
static bool weld_twins(VolMesh *mesh, GError **error) {
  VolVertices *vertices = vol_mesh_get_vertices(mesh);
  VolTriangles *triangles = vol_mesh_get_triangles(mesh);
  vol_autofree uint32_t *numbers = vol_vertices_find_twins(vertices, 0, error);
  vol_autofree uint32_t *next = numbers ? vol_alloc(vertices->count, sizeof *next, error) : NULL;
  uint32_t kept = 0;

  if (!next)
    return false;
  for (uint32_t i = 0; i < vertices->count; i++)
    numbers[i] = find_match(vertices, i, numbers[i], next);
  for (uint32_t i = 0; i < vertices->count; i++) {
    if (numbers[i] == i)
      move_vertex(vertices, i, kept);
    numbers[i] = numbers[i] == i ? kept++ : numbers[numbers[i]];
  }
  vertices->count = kept;

  for (int64_t i = 0; i < triangles->count; i++)
    for (int corner = 0; corner < 3; corner++)
      triangles->corners[i][corner] = numbers[triangles->corners[i][corner]];
  return true;
}

/* Triangles that have no material, among others that do, get a plain one. */
static bool copy_materials(const VolSoup *soup, VolMesh *mesh, VolJob *job, GError **error) {
  const uint32_t *choices = (const uint32_t *)soup->choices->data;
  guint count = soup->materials->len;
  bool needs_plain = soup->choices->len < soup->triangles->len;
  VolSkin *skin = vol_mesh_get_skin(mesh);

  for (guint i = 0; i < soup->choices->len; i++)
    needs_plain |= choices[i] == 0;
  if (!vol_mesh_add_materials(mesh, count + needs_plain, job, error))
    return false;

  for (guint i = 0; i < count; i++)
    skin->materials[i] = vol_material_copy(&g_array_index(soup->materials, VolMaterial, i));
  for (guint i = 0; i < soup->triangles->len; i++)
    skin->choices[i] = i < soup->choices->len && choices[i] ? choices[i] - 1 : count;
  return true;
}

static bool copy_triangles(const VolSoup *soup, VolMesh *mesh, VolJob *job, GError **error) {
  memcpy(vol_mesh_get_triangles(mesh)->corners, soup->triangles->data,
         soup->triangles->len * sizeof(uint32_t[3]));
  if (soup->uvs->len > 0) {
    if (!vol_mesh_add_uvs(mesh, job, error))
      return false;
    memcpy(vol_mesh_get_skin(mesh)->uvs, soup->uvs->data, soup->uvs->len * sizeof(float[3][2]));
  }
  return soup->choices->len == 0 || copy_materials(soup, mesh, job, error);
}

static void *make_data(const VolSoup *soup, bool weld, GError **error) {
  VolJob *job = soup->job;
  guint count = soup->positions->len;
  guint triangles = soup->triangles->len;
  VolAttributes attributes = (soup->normals->len == count ? VOL_WITH_NORMALS : 0) |
                             (soup->colours->len == count ? VOL_WITH_COLOURS : 0);
  g_autoptr(VolData) data = triangles
                              ? (void *)vol_mesh_new(count, triangles, attributes, job, error)
                              : (void *)vol_points_new_exact(count, attributes, job, error);

  if (!data)
    return NULL;
  choose_origin(soup, vol_data_get_vertices(data));
  copy_vertices(soup, vol_data_get_vertices(data));
  vol_data_set_history(data, soup->history->str);

  if (!triangles)
    vol_points_settle((VolPoints *)data);
  if (triangles && (!copy_triangles(soup, (VolMesh *)data, job, error) ||
                    (weld && !weld_twins((VolMesh *)data, error))))
    return NULL;
  return g_steal_pointer(&data);
}

static bool put_texture(VolSoup *soup, VolMesh *mesh, const char *path, GError **error) {
  VolJob *job = soup->job;
  VolSkin *skin = vol_mesh_get_skin(mesh);
  g_autoptr(GBytes) file = vol_companion_read(path, job, error);
  g_autoptr(VolTexture) texture = NULL;

  if (file && !vol_texture_find_type(file))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The texture '%s' is neither PNG nor JPEG"), path);
  if (!file || !vol_texture_decode(&soup->textures, file, path, &texture, error) ||
      (skin->count == 0 && !vol_mesh_add_materials(mesh, 1, job, error)))
    return false;

  for (VolMaterial *material = skin->materials; material < skin->materials + skin->count;
       material++) {
    vol_texture_unref(material->texture);
    material->texture = vol_texture_ref(texture);
    memset(material->colour, 255, sizeof material->colour);
  }
  return true;
}

void *vol_soup_finish(VolSoup *soup, bool weld, const VolCall *call, GError **error) {
  const char *texture = vol_call_get_text(call, "texture");

  if (vol_call_has(call, "mesh-input-space") &&
      (!soup->is_marked || (soup->space == VOL_SPACE_NONE && soup->axes == VOL_AXES_RAS))) {
    soup->axes = vol_call_get_choice(call, "mesh-input-space");
    soup->space = soup->axes == VOL_AXES_Y_UP ? soup->space : VOL_SPACE_SCANNER;
  }

  g_clear_pointer(&soup->text, vol_free);
  if (soup->colours->len > 0)
    vol_soup_pad_colours(soup, soup->positions->len);
  if (!check_corners(soup, error) || !drop_unplaced(soup, error))
    return NULL;

  g_autoptr(VolData) data = make_data(soup, weld, error);

  if (data && texture && soup->uvs->len == 0)
    vol_job_warn(soup->job, _("The file has no texture coordinates, so --texture is not used"));
  else if (data && texture && !put_texture(soup, (VolMesh *)data, texture, error))
    return NULL;
  return g_steal_pointer(&data);
}
