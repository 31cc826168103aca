#include "connect/graph.h"

#include "connect/places.h"
#include "core/base.h"
#include "core/module.h"
#include "core/text.h"
#include "fmri/checks.h"
#include "op/call.h"

enum { MOST_EDGES = 1000000 };

void vol_graph_free(VolGraph *graph) {
  g_strfreev(graph->names);
  g_array_unref(graph->links);
  g_free(graph->places);
  g_free(graph);
}

bool vol_graph_check_call(const VolCall *call, GError **error) {
  return vol_call_require_either(call, "threshold", "density", error);
}

static double get_weight(const GArray *links, guint index) {
  return fabs(g_array_index(links, VolLink, index).value);
}

static int compare_weights(const void *a, const void *b) {
  double one = fabs(((const VolLink *)a)->value);
  double other = fabs(((const VolLink *)b)->value);

  return (one < other) - (one > other);
}

static int compare_ends(const void *a, const void *b) {
  const int *one = ((const VolLink *)a)->ends;
  const int *other = ((const VolLink *)b)->ends;

  return one[0] != other[0] ? one[0] - other[0] : one[1] - other[1];
}

static void keep_strongest(VolGraph *graph, double density, VolJob *job) {
  GArray *links = graph->links;
  guint wanted = (guint)llround(density * graph->nodes * (graph->nodes - 1) / 2);

  g_array_sort(links, compare_weights);
  if (wanted > links->len)
    vol_job_warn(job, _("That density needs %u edges, but only %u pairs are above 0"), wanted,
                 links->len);
  else if (wanted > 0 && wanted < links->len &&
           get_weight(links, wanted - 1) == get_weight(links, wanted))
    vol_job_warn(job, _("Several pairs tie at %s; those that come first are kept"),
                 vol_format_rounded(get_weight(links, wanted)).text);
  g_array_set_size(links, MIN(wanted, links->len));
  g_array_sort(links, compare_ends);
}

static void find_links(const VolCall *call, const VolMatrix *matrix, VolGraph *graph) {
  VolJob *job = vol_call_get_job(call);
  double threshold = vol_call_has(call, "threshold") ? vol_call_get_real(call, "threshold") : 0;
  bool is_absolute = vol_call_get_bool(call, "absolute");
  int missing = 0;

  for (int row = 0; row < graph->nodes; row++)
    for (int column = row + 1; column < graph->nodes; column++) {
      VolLink link = {{row, column}, VOL_AT(matrix, row, column)};

      missing += isnan(link.value) != 0;
      if ((is_absolute ? fabs(link.value) : link.value) > threshold)
        g_array_append_val(graph->links, link);
    }

  if (missing > 0)
    vol_job_warn(job, _("Pairs with no value have no edge; there are %d"), missing);
  if (vol_call_has(call, "density"))
    keep_strongest(graph, vol_call_get_real(call, "density"), job);
  if (graph->links->len == 0)
    vol_job_warn(job, _("The graph has no edges. Lower --threshold, or raise --density"));
}

static const VolPlace *find_place(const GArray *places, const char *name, guint likeliest) {
  for (guint i = 0; i < places->len; i++) {
    const VolPlace *place = &g_array_index(places, VolPlace, (i + likeliest) % places->len);

    if (place->name && g_ascii_strcasecmp(place->name, name) == 0)
      return place;
  }
  return NULL;
}

/* By name; or in order, if the two have no name in common. */
static bool match_places(VolGraph *graph, const GArray *places, GError **error) {
  g_autoptr(GPtrArray) unknown = g_ptr_array_new();

  graph->places = g_malloc_n(graph->nodes, sizeof *graph->places);
  for (int node = 0; node < graph->nodes; node++) {
    const VolPlace *place = find_place(places, graph->names[node], node);

    if (!place)
      g_ptr_array_add(unknown, graph->names[node]);
    place = place ?: &g_array_index(places, VolPlace, node % places->len);
    memcpy(graph->places[node], place->world, sizeof place->world);
  }

  g_autofree char *names = vol_names_summarise(unknown);

  return unknown->len == 0 || ((int)unknown->len == graph->nodes && places->len == unknown->len) ||
         vol_fail(error, VOL_ERROR_FAILED, _("The table has no row for %s"), names);
}

static bool place_nodes(VolGraph *graph, const VolTable *regions, GError **error) {
  g_autoptr(GArray) places = vol_places_read(regions, error);

  return places && (match_places(graph, places, error) || vol_blame_origin(regions, error));
}

VolGraph *vol_graph_new(const VolCall *call, GError **error) {
  const VolTable *regions = vol_call_get_input(call, "regions");
  g_autoptr(VolGrid) grid =
    vol_grid_read_matrix(vol_call_get_input(call, NULL), vol_call_get_job(call), error);

  if (!grid)
    return NULL;

  g_autoptr(VolGraph) graph = g_new(VolGraph, 1);

  *graph = (VolGraph){grid->values->rows, g_steal_pointer(&grid->rows),
                      g_array_new(false, false, sizeof(VolLink))};
  find_links(call, grid->values, graph);
  if (graph->links->len > MOST_EDGES) {
    vol_fail(error, VOL_ERROR_FAILED,
             _("%u edges are too many: the limit is %d. Raise --threshold, or lower --density"),
             graph->links->len, MOST_EDGES);
    return NULL;
  }
  return !regions || place_nodes(graph, regions, error) ? g_steal_pointer(&graph) : NULL;
}

bool vol_graph_analyse(const VolCall *call, const VolGraph *graph, VolGraphRequest *request,
                       VolTable *nodes, VolRecord *report, GError **error) {
  __typeof__(&vol_igraph_analyse) analyse = vol_module_find("igraph", "vol_igraph_analyse", error);

  request->communities = vol_call_get_choice(call, "communities");
  request->seed = vol_call_get_int(call, "seed");
  return analyse && analyse(graph, request, nodes, report, vol_call_get_job(call), error);
}
