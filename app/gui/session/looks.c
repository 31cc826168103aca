/* How a new layer first looks, given where it comes from. */
#include "session/private.h"

#include "core/base.h"
#include "model/data.h"
#include "op/param.h"

#include <vol/table.h>

/* p < 0.001 in one tail. No map of scores reaches the second. */
#define USUAL_Z 3.09
#define IMPLAUSIBLE_Z 200

static bool makes_scores(const VolOp *op) {
  return op && vol_port_find(op->outputs, "statistic");
}

/* By the last line of its history, which names any output but the first. */
static bool was_made_as_scores(const void *data) {
  g_auto(GStrv) lines = g_strsplit(vol_data_get_history(data), "\n", -1);
  char *last = NULL;

  for (char **line = lines; *line; line++)
    last = g_ascii_isalpha(**line) ? *line : last;
  if (!last || (strstr(last, " --result ") && !strstr(last, " --result statistic")))
    return false;
  last[strcspn(last, " ")] = '\0';
  return makes_scores(vol_op_find(last, NULL));
}

static bool says_it_has_scores(const VolData *data) {
  g_autoptr(GVariant) details = data->details ? vol_record_dup_fields(data->details) : NULL;

  return details && g_variant_lookup(details, "statistic", "&s", NULL);
}

/* As FSL, SPM, BIDS and nilearn name them: zstat1, spmT_0001, stat-z_statmap, z_map. */
static bool is_named_as_scores(const char *name) {
  return g_regex_match_simple("(^|[^a-z])([zt][-_]?(stat|map|score)|spmt|stat(-[zt])?[_.])", name,
                              G_REGEX_CASELESS, 0);
}

/* One with no negative values has been thresholded already, or is something else. */
static bool is_map_of_scores(const VolLayer *layer) {
  double most = fmax(layer->range[1], -layer->range[0]);

  return vol_layer_get_header(layer) && layer->colormap != VOL_COLORMAP_LABELS &&
         layer->range[0] < 0 && most < IMPLAUSIBLE_Z &&
         (says_it_has_scores(layer->data) || was_made_as_scores(layer->data) ||
          is_named_as_scores(layer->name));
}

static void threshold(VolLayer *map) {
  map->colormap = VOL_COLORMAP_HOT;
  map->negative_colormap = VOL_COLORMAP_COOL;
  map->threshold = map->window[0] = USUAL_Z;
  map->window[1] = fmax(fmax(map->range[1], -map->range[0]), 2 * USUAL_Z);
}

static void hide_source(const VolDocument *document, const VolNode *node, const VolLayer *spared) {
  for (guint i = 0; i < document->scene->layers->len; i++) {
    VolLayer *layer = vol_scene_get_layer(document->scene, i);

    if (layer != spared && vol_document_get_node(document, layer) == node->source)
      layer->visible = false;
  }
}

void volscope_session_choose_look(VolscopeSession *self, VolLayer *layer) {
  VolDocument *document = self->document;
  const VolLayer *base = vol_scene_get_base(document->scene);
  const VolNode *node = vol_document_get_node(document, layer);
  const VolOp *op = vol_node_get_step(node)->op;

  /* A map is seen over the anatomy and not over the run that it is made from. Labels would cover
   * their own surfaces, in the same colours. */
  if (makes_scores(op))
    hide_source(document, node, base);
  else if (g_str_equal(op->name, "label-surfaces"))
    hide_source(document, node, NULL);

  if (makes_scores(op) || (vol_node_get_path(node) && layer != base && is_map_of_scores(layer))) {
    threshold(layer);
    volscope_session_note(self, _("Scores between −%.2f and %.2f are hidden"), USUAL_Z, USUAL_Z);
  }

  /* This is part of the step, and not undone by itself. */
  for (guint i = 0; i < document->scene->layers->len; i++)
    vol_entry_take_settings(vol_revision_get_entry(vol_document_get_present(document), i),
                            vol_scene_get_layer(document->scene, i));
}
