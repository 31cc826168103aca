/* Joins the pieces into one mesh, in two passes, so that only the mesh itself is ever held.
 *
 * The first pass notes the corners that each region has on its borders. The second then splits
 * edges at those alone, where a lone piece has to allow for any. */
#include "core/job.h"
#include "core/memory.h"
#include "core/vector.h"
#include "mesher/piece.h"
#include "model/mesh.h"
#include "model/skin.h"
#include "world/box.h"
#include "world/state.h"

enum { SIZE = VOL_PIECE_SIZE };

typedef struct {
  const VolWorld *world;
  const VolMesherView *view;
  VolMesherStyle style;
  GPtrArray *shops;
  GPtrArray *pieces; /* each worker's latest */

  GHashTable *rims; /* for each region that has faces, a GArray of VolCorner */
  int64_t most_vertices;
  int64_t most_triangles;
  bool is_used[VOL_MATERIALS];

  VolMesh *mesh; /* its counts grow as it is filled */
  VolAffine to_mesh;
  VolAffine to_blocks;
  uint32_t choices[VOL_MATERIALS];
  GHashTable *welds; /* from a point on a border to its vertex, plus 1 */
  int64_t row[3];    /* the origin of the first piece in the row that is being added */
} Whole;

static VolSurroundings surround(const Whole *whole, int64_t index) {
  return vol_surroundings_make(whole->view, vol_blocks_get_region(&whole->view->box, index).low);
}

static bool is_on_border(VolCorner point) {
  return vol_corner_get(point, 0) % SIZE == 0 || vol_corner_get(point, 1) % SIZE == 0 ||
         vol_corner_get(point, 2) % SIZE == 0;
}

static bool survey(int64_t index, int worker, void *data, GError **error) {
  Whole *whole = data;
  VolSurroundings around = surround(whole, index);
  VolWorkshop *shop = vol_workshops_get(whole->shops, worker, error);

  if (!shop || !vol_workshop_find_faces(shop, whole->world, &around, whole->style, error))
    return false;
  VOL_DISPATCH(vol_workshop_cut)(shop, &around, NULL);
  return true;
}

static bool note(int64_t index, int worker, void *data, GError **error) {
  Whole *whole = data;
  const VolWorkshop *shop = whole->shops->pdata[worker];

  if (shop->face_count == 0)
    return true;

  GArray *rim = g_array_new(false, false, sizeof(VolCorner));

  for (const VolFace *face = shop->faces; face < shop->faces + shop->face_count; face++) {
    whole->is_used[face->material] = true;
    for (int corner = 0; corner < 4; corner++) {
      VolCorner point = vol_face_get_corner(face, corner & 1, corner >> 1);

      if (is_on_border(point))
        g_array_append_val(rim, point);
    }
  }
  vol_places_insert(whole->rims, vol_blocks_get_region(&whole->view->box, index).low, rim);
  whole->most_vertices += shop->vertex_count;
  whole->most_triangles += shop->triangle_count;
  return true;
}

static void gather_rim(GArray *others, const GArray *rim, int region) {
  for (guint i = 0; rim && i < rim->len; i++) {
    VolCorner point = 0;
    bool is_shared = true;

    for (int axis = 0; axis < 3; axis++) {
      int place = vol_corner_get(g_array_index(rim, VolCorner, i), axis) +
                  SIZE * vol_around_get_step(region, axis);

      is_shared = is_shared && place >= 0 && place <= SIZE;
      point |= (VolCorner)place << 8 * axis;
    }
    if (is_shared)
      g_array_append_val(others, point);
  }
}

static bool make_piece(int64_t index, int worker, void *data, GError **error) {
  Whole *whole = data;
  VolSurroundings around = surround(whole, index);

  g_clear_pointer(&whole->pieces->pdata[worker], g_free);
  if (!g_hash_table_contains(whole->rims, around.origin))
    return true;

  VolWorkshop *shop = vol_workshops_get(whole->shops, worker, error);

  if (!shop || !vol_workshop_find_faces(shop, whole->world, &around, whole->style, error))
    return false;

  g_autoptr(GArray) others = g_array_new(false, false, sizeof(VolCorner));

  for (int region = 0; region < VOL_AROUND; region++) {
    VolBlockBox box = vol_surroundings_get_region(&around, region);

    gather_rim(others, g_hash_table_lookup(whole->rims, box.low), region);
  }
  VOL_DISPATCH(vol_workshop_cut)(shop, &around, others);
  whole->pieces->pdata[worker] = vol_workshop_dup_piece(shop, &around, whole->style);
  return true;
}

static void store(VolVector vector, float parts[3]) {
  parts[0] = (float)vector.x;
  parts[1] = (float)vector.y;
  parts[2] = (float)vector.z;
}

static uint32_t add_vertex(Whole *whole, const VolMeshPiece *piece, int vertex) {
  VolVertices *vertices = vol_mesh_get_vertices(whole->mesh);
  double place[3];
  double normal[3] = {0};

  for (int axis = 0; axis < 3; axis++) {
    place[axis] = (double)piece->origin[axis] + piece->positions[vertex][axis];
    for (int part = 0; piece->normals && part < 3; part++)
      normal[axis] += whole->to_blocks.m[part][axis] * piece->normals[vertex][part];
  }
  store(vol_affine_map(&whole->to_mesh, vol_vector(place)), vertices->positions[vertices->count]);
  if (piece->normals)
    store(vol_vector_unit(vol_vector(normal)), vertices->normals[vertices->count]);
  return (uint32_t)vertices->count++;
}

static uint32_t weld_vertex(Whole *whole, const VolMeshPiece *piece, int vertex, VolCorner point) {
  int64_t place[3];

  for (int axis = 0; axis < 3; axis++)
    place[axis] = piece->origin[axis] + vol_corner_get(point, axis);

  uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(whole->welds, place));

  if (number == 0) {
    number = add_vertex(whole, piece, vertex) + 1;
    vol_places_insert(whole->welds, place, GUINT_TO_POINTER(number));
  }
  return number - 1;
}

/* Whether all the regions that share a point come before a row. */
static gboolean is_passed(void *key, void *number, void *data) {
  const int64_t *place = key;
  const int64_t *row = data;

  return place[2] < row[2] || (place[2] < row[2] + SIZE && place[1] < row[1]);
}

static void add_triangles(Whole *whole, const VolMeshPiece *piece, const uint32_t *numbers) {
  VolTriangles *triangles = vol_mesh_get_triangles(whole->mesh);
  uint32_t *choices = vol_mesh_get_skin(whole->mesh)->choices;
  bool is_mirrored = vol_affine_determinant(&whole->to_mesh) < 0;

  for (int i = 0; i < piece->triangle_count; i++) {
    for (int corner = 0; corner < 3; corner++)
      triangles->corners[triangles->count][is_mirrored ? 2 - corner : corner] =
        numbers[piece->corners[i][corner]];
    choices[triangles->count++] = whole->choices[piece->materials[i]];
  }
}

/* What was written before goes back to disk, if the mesh is too large for memory. */
static void let_go(VolMesh *mesh) {
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);

  vol_vertices_trim(vol_mesh_get_vertices(mesh), 0, vol_mesh_get_vertices(mesh)->count);
  vol_triangles_trim(triangles, 0, triangles->count);
  vol_trim(vol_mesh_get_skin(mesh)->choices, 0, triangles->count * sizeof(uint32_t));
}

static bool add_piece(int64_t index, int worker, void *data, GError **error) {
  Whole *whole = data;
  const VolMeshPiece *piece = whole->pieces->pdata[worker];
  const VolWorkshop *shop = whole->shops->pdata[worker];

  if (!piece)
    return true;
  if (piece->origin[1] != whole->row[1] || piece->origin[2] != whole->row[2]) {
    memcpy(whole->row, piece->origin, sizeof whole->row);
    g_hash_table_foreach_remove(whole->welds, is_passed, whole->row);
  }

  g_autofree uint32_t *numbers = g_new(uint32_t, piece->vertex_count);

  for (int i = 0; i < piece->vertex_count; i++)
    numbers[i] = is_on_border(shop->points[i]) ? weld_vertex(whole, piece, i, shop->points[i])
                                               : add_vertex(whole, piece, i);
  add_triangles(whole, piece, numbers);
  let_go(whole->mesh);
  return true;
}

static VolMaterial translate_material(const VolBlockMaterial *block, int index) {
  VolMaterial material = vol_material_make();

  material.name = *block->name ? g_strdup(block->name) : g_strdup_printf("material-%d", index);
  material.label = index;
  memcpy(material.colour, block->colour, sizeof material.colour);
  material.emission = (float)block->emission / VOL_FULL_LIGHT;
  material.metalness = (float)block->reflectance / 255;
  material.roughness = 1 - 0.9F * material.metalness;
  return material;
}

static bool add_materials(Whole *whole, VolJob *job, GError **error) {
  uint32_t count = 0;

  for (int index = 0; index < VOL_MATERIALS; count += whole->is_used[index++])
    whole->choices[index] = count;
  if (!vol_mesh_add_materials(whole->mesh, count, job, error))
    return false;

  for (int index = 0; index < VOL_MATERIALS; index++)
    if (whole->is_used[index])
      vol_mesh_get_skin(whole->mesh)->materials[whole->choices[index]] =
        translate_material(&vol_world_get_palette(whole->world)[index], index);
  return true;
}

static void place(Whole *whole) {
  VolVertices *vertices = vol_mesh_get_vertices(whole->mesh);
  const VolBlockBox *box = &whole->view->box;
  double centre[3];
  double size = 0;

  whole->to_mesh = vol_world_get_placement(whole->world);
  for (int axis = 0; axis < 3; axis++) {
    centre[axis] = (double)(box->low[axis] + box->high[axis]) / 2;
    size =
      MAX(size, (double)vol_blocks_side(box, axis) * vol_affine_spacing(&whole->to_mesh, axis));
  }
  vol_affine_apply(&whole->to_mesh, centre, centre);
  vol_vertices_choose_origin(vertices, centre, size);
  vertices->space = whole->world->settings.space;

  for (int axis = 0; axis < 3; axis++)
    whole->to_mesh.m[axis][3] -= vertices->origin[axis];
  whole->to_blocks = vol_affine_inverse(&whole->to_mesh);
}

static bool run_pass(Whole *whole, int pass, VolTask task, VolTask emit, VolJob *job,
                     GError **error) {
  VolLoop loop = {vol_blocks_count_regions(&whole->view->box), 0, task, emit, whole};

  vol_job_set_phase(job, pass, 2);
  return vol_workshops_run(whole->shops, loop, job, error);
}

VolMesh *vol_world_dup_mesh(const VolWorld *world, const VolMesherView *view, VolMesherStyle style,
                            VolJob *job, GError **error) {
  g_autoptr(GPtrArray) shops = g_ptr_array_new_with_free_func(vol_free);
  g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) rims = vol_places_new((GDestroyNotify)g_array_unref);
  g_autoptr(GHashTable) welds = vol_places_new(NULL);
  Whole whole = {world, view, style, shops, pieces, rims, .welds = welds};

  g_ptr_array_set_size(pieces, vol_job_get_threads(job));
  if (!vol_mesher_check_view(view, error) || !run_pass(&whole, 0, survey, note, job, error))
    return NULL;

  g_autoptr(VolMesh) mesh =
    vol_mesh_new(whole.most_vertices, whole.most_triangles,
                 style == VOL_MESHER_SMOOTH ? VOL_WITH_NORMALS : 0, job, error);

  whole.mesh = mesh;
  if (!mesh || !add_materials(&whole, job, error))
    return NULL;

  place(&whole);
  vol_mesh_get_vertices(mesh)->count = 0;
  vol_mesh_get_triangles(mesh)->count = 0;
  return run_pass(&whole, 1, make_piece, add_piece, job, error) ? g_steal_pointer(&mesh) : NULL;
}
