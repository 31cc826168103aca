#include "core/base.h"
#include "core/memory.h"
#include "core/text.h"
#include "surface/edit.h"
#include "surface/extract/walls.h"
#include "surface/pinches.h"
#include "surface/topology.h"

static const VolParam params[] = {
  {.name = "labels",
   .type = VOL_PARAM_INTS,
   .min = 1,
   .max = INFINITY,
   .alias = "label",
   .help = N_("The labels to enclose; all, if left out")},
  {0},
};

static const VolPort inputs[] = {
  {"input", VOL_KIND_MESH, .help = N_("A mesh from `label-surfaces`")}, {0}};

/* What becomes of a material's triangles. */
typedef enum { DROPPED, KEPT, TURNED } Fate;

static bool is_chosen(const VolCall *call, int64_t label) {
  int count;
  const double *labels = vol_call_get_list(call, "labels", &count);

  for (int i = 0; labels && i < count; i++)
    if (labels[i] == (double)label)
      return true;
  return !labels && label != 0;
}

static bool has_label(const VolSkin *skin, int64_t label) {
  for (int i = 0; i < skin->count; i++)
    if (skin->materials[i].label == label || skin->materials[i].outer_label == label)
      return true;
  return false;
}

static bool check_labels(const VolCall *call, const VolSkin *skin, GError **error) {
  int count;
  const double *labels = vol_call_get_list(call, "labels", &count);
  bool is_labelled = false;

  for (int i = 0; i < skin->count; i++)
    is_labelled |= skin->materials[i].label != 0;
  if (!is_labelled)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The mesh has no labels. `label-surfaces` makes one that has, and PLY keeps "
                      "them"));

  for (int i = 0; labels && i < count; i++)
    if (labels[i] > UINT32_MAX || !has_label(skin, (int64_t)labels[i]))
      return vol_fail(error, VOL_ERROR_FAILED, _("The mesh has no label %s"),
                      vol_format_real(labels[i]).text);
  return true;
}

static Fate *decide(const VolCall *call, const VolSkin *skin) {
  Fate *fates = g_new(Fate, skin->count);

  for (int i = 0; i < skin->count; i++) {
    bool is_inner = is_chosen(call, skin->materials[i].label);
    bool is_outer = is_chosen(call, skin->materials[i].outer_label);

    fates[i] = is_inner == is_outer ? DROPPED : is_inner ? KEPT : TURNED;
  }
  return fates;
}

/* Turns the triangles outward, and leaves one material for each label. */
static void relabel(VolMesh *mesh, const Fate *fates) {
  VolSkin *skin = vol_mesh_get_skin(mesh);
  g_autoptr(GHashTable) known = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autofree uint32_t *numbers = g_new(uint32_t, skin->count);
  int count = 0;

  for (int i = 0; i < skin->count; i++) {
    VolMaterial old = skin->materials[i];
    int64_t label = fates[i] == TURNED ? old.outer_label : old.label;

    if (fates[i] != DROPPED && !g_hash_table_contains(known, &label)) {
      skin->materials[count] =
        old.outer_label ? vol_material_for_wall(label, 0) : vol_material_copy(&old);
      g_hash_table_insert(known, &skin->materials[count].label, GINT_TO_POINTER(count));
      count++;
    }
    numbers[i] = GPOINTER_TO_UINT(g_hash_table_lookup(known, &label));
    vol_material_clear(&old);
  }
  skin->count = count;

  for (int64_t i = 0; i < vol_mesh_get_triangles(mesh)->count; i++) {
    if (fates[skin->choices[i]] == TURNED)
      vol_mesh_flip_triangle(mesh, i);
    skin->choices[i] = numbers[skin->choices[i]];
  }
}

/* Some formats part the vertices between labels, so the pieces are welded. */
static VolMesh *enclose(VolMesh *input, const uint32_t *sources, int64_t count, const Fate *fates,
                        VolJob *job, GError **error) {
  g_autoptr(VolMesh) pieces = vol_mesh_gather(input, sources, NULL, count, job, error);

  if (!pieces)
    return NULL;
  relabel(pieces, fates);

  g_autoptr(VolMesh) whole = vol_mesh_weld(pieces, job, error);
  VolMesh *mesh = whole ? vol_mesh_part_pinches(whole, job, error) : NULL;

  if (mesh)
    vol_mesh_renew_normals(mesh);
  return mesh;
}

static uint64_t estimate(const VolCall *call) {
  return vol_call_count_mesh_bytes(call, VOL_TOPOLOGY_PER_VERTEX,
                                   VOL_TOPOLOGY_PER_TRIANGLE + sizeof(uint32_t[7]));
}

static bool run(VolCall *call, GError **error) {
  VolMesh *input = vol_call_get_input(call, NULL);
  const VolSkin *skin = vol_mesh_get_skin(input);
  int64_t total = vol_mesh_get_triangles(input)->count;
  int64_t count = 0;
  g_autofree Fate *fates = decide(call, skin);
  vol_autofree uint32_t *sources = vol_alloc(total, sizeof *sources, error);

  if (!sources || !check_labels(call, skin, error))
    return false;

  for (uint32_t i = 0; i < total; i++)
    if (fates[skin->choices[i]] != DROPPED)
      sources[count++] = i;
  if (count == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("The mesh has no surface around those labels"));

  return vol_call_set_output(call, NULL,
                             enclose(input, sources, count, fates, vol_call_get_job(call), error));
}

const VolOp vol_op_select_surface = {
  .name = "select-surface",
  .summary = N_("Take the closed surface of some labels from a mesh of labels"),
  .description = N_("The result encloses the labels together and faces outward. Walls between two "
                    "of them are left out. Where voxels touch only at an edge or a corner, the "
                    "sheets are parted slightly, so it is manifold."),
  .category = N_("Surface"),
  .example = "vol label-surfaces labels.nii.gz then select-surface --labels 2,4 -o right.stl",
  .params = params,
  .inputs = inputs,
  .outputs = vol_mesh_outputs,
  .estimate = estimate,
  .run = run,
};
