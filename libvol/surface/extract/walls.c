#include "surface/extract/walls.h"

#include "core/base.h"
#include "core/memory.h"
#include "model/label-colour.h"

/* The inner label is in the high half, so pairs sort by it. */
typedef uint64_t Pair;

enum { RECENT_BITS = 12 };

typedef struct {
  GTree *numbers; /* from each Pair to its material */
  struct {
    Pair pair;
    uint32_t number;
  } recent[1 << RECENT_BITS];
} Catalogue;

VolMaterial vol_material_for_wall(int64_t label, int64_t outer_label) {
  VolMaterial material = vol_material_make();
  float colour[3];

  material.label = label;
  material.outer_label = outer_label;
  material.name = outer_label ? g_strdup_printf("wall-%" PRId64 "-%" PRId64, label, outer_label)
                              : g_strdup_printf("label-%" PRId64, label);
  vol_label_find_colour(label, colour);
  for (int channel = 0; channel < 3; channel++)
    material.colour[channel] = (uint8_t)lrintf(255 * colour[channel]);
  return material;
}

static int compare_pairs(const void *a, const void *b, void *unused) {
  return (*(const Pair *)a > *(const Pair *)b) - (*(const Pair *)a < *(const Pair *)b);
}

/* A pair that is new gets the next number. */
static uint32_t look_up(Catalogue *catalogue, uint32_t one, uint32_t other) {
  Pair pair = vol_label_is_inner(one, other) ? (Pair)one << 32 | other : (Pair)other << 32 | one;
  uint64_t slot = pair * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS);
  void *number;

  if (catalogue->recent[slot].pair == pair)
    return catalogue->recent[slot].number;

  if (!g_tree_lookup_extended(catalogue->numbers, &pair, NULL, &number)) {
    number = GINT_TO_POINTER(g_tree_nnodes(catalogue->numbers));
    g_tree_insert(catalogue->numbers, g_memdup2(&pair, sizeof pair), number);
  }
  catalogue->recent[slot].pair = pair;
  return catalogue->recent[slot].number = GPOINTER_TO_UINT(number);
}

static void number_squares(Catalogue *catalogue, const VolNetPlane *plane, uint32_t *numbers) {
  for (const VolNode *node = plane->nodes; node < plane->nodes + plane->count; node++)
    for (unsigned axes = vol_node_find_squares(node); axes != 0; axes &= axes - 1)
      *numbers++ = look_up(catalogue, node->label, node->below[__builtin_ctz(axes)]);
}

static void dress(VolSkin *skin, GTree *tree, const uint32_t *numbers, int64_t squares) {
  g_autofree uint32_t *ranks = g_new(uint32_t, skin->count);
  uint32_t rank = 0;

  for (GTreeNode *entry = g_tree_node_first(tree); entry; entry = g_tree_node_next(entry)) {
    Pair pair = *(Pair *)g_tree_node_key(entry);

    skin->materials[rank] = vol_material_for_wall((uint32_t)(pair >> 32), (uint32_t)pair);
    ranks[GPOINTER_TO_UINT(g_tree_node_value(entry))] = rank++;
  }
  for (int64_t i = 0; i < squares; i++)
    skin->choices[2 * i] = skin->choices[2 * i + 1] = ranks[numbers[i]];
}

bool vol_mesh_add_walls(VolMesh *mesh, const VolNet *net, VolJob *job, GError **error) {
  int64_t squares = net->planes[net->plane_count - 1].first_square;
  vol_autofree uint32_t *numbers = vol_alloc(squares, sizeof *numbers, error);
  g_autoptr(GTree) tree = g_tree_new_full(compare_pairs, NULL, g_free, NULL);
  Catalogue catalogue = {tree};

  if (!numbers)
    return false;

  for (int64_t z = 0; z < net->plane_count; z++) {
    number_squares(&catalogue, &net->planes[z], numbers + net->planes[z].first_square);
    if (g_tree_nnodes(tree) > VOL_MOST_MATERIALS)
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("More than 2^20 pairs of labels touch. If the volume holds intensities, "
                        "use `isosurface`"));
  }
  if (!vol_mesh_add_materials(mesh, g_tree_nnodes(tree), job, error))
    return false;
  dress(vol_mesh_get_skin(mesh), tree, numbers, squares);
  return true;
}
