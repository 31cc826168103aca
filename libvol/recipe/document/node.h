/* A node is one step of a history together with its inputs, which are nodes too. A node never
 * changes, so histories share their pasts. It keeps its result, and can always make it again. */
#pragma once

#include "recipe/recipe.h"

/* What a layer can hold. */
#define VOL_LAYER_KINDS (VOL_KIND_VOLUME | VOL_KIND_MESH | VOL_KIND_POINTS)

typedef struct VolNode VolNode;

struct VolNode {
  int number;        /* above those of its inputs */
  char name[16];     /* "@7": stands for its result among the words of other steps */
  char **words;      /* a line of a recipe; `read PATH` with reading options starts a history */
  VolRecipe *recipe; /* the same, parsed: one step */
  VolNode *source;   /* gives the first input; or NULL */
  GPtrArray *others; /* the nodes that the words name */
  void *result;      /* NULL until it is evaluated, and once it is dropped to save memory */
  VolVolume *fitted; /* if the step fitted a model: the series that it gives for the source */
  bool is_saved;     /* its result has been written to a file */
};

/* `known` holds the nodes that the words may name. Checks the parameters, and refuses a step that
 * saves an output. */
VolNode *vol_node_new(int number, VolNode *source, const char *const *words, const GPtrArray *known,
                      GError **error);
VolNode *vol_node_ref(VolNode *node);
void vol_node_unref(void *node);

static inline const VolStep *vol_node_get_step(const VolNode *node) {
  return vol_recipe_get_step(node->recipe, 0);
}

/* The file that the node reads; NULL if it is any other step. */
const char *vol_node_get_path(const VolNode *node);

/* NULL if none of `nodes`, which are in order of number, has the name. */
VolNode *vol_node_find(const GPtrArray *nodes, const char *name);

/* The given nodes and all that they come from, in order of number. */
GPtrArray *vol_node_list_history(VolNode *const *nodes, guint count);

/* "Smooth", or "Open t1.nii.gz": for people. */
char *vol_node_dup_title(const VolNode *node);

/* Runs whatever the node needs in order to have a result. If its own step runs and `call` is not
 * NULL, that is given the call, with all the outputs. */
bool vol_node_evaluate(VolNode *node, VolCall **call, VolJob *job, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolNode, vol_node_unref)
