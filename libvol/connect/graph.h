/* Undirected graphs that are cut from a matrix, and their measures. */
#pragma once

#include "connect/grid.h"

#include <vol/call.h>

typedef struct {
  int ends[2];
  double value; /* in the matrix; the edge's weight is its size */
} VolLink;

typedef struct {
  int nodes;
  char **names;
  GArray *links;       /* of VolLink, in the order of the matrix */
  double (*places)[3]; /* in the world; or NULL */
} VolGraph;

typedef enum { VOL_COMMUNITIES_GREEDY, VOL_COMMUNITIES_LOUVAIN } VolCommunities;

typedef struct {
  VolCommunities communities;
  uint64_t seed;
  bool measures; /* otherwise only degree, strength and community are found */
  int rewirings;
  double (*layout)[3]; /* if not NULL, gets a place for each node, by force-directed layout */
} VolGraphRequest;

/* clang-format off */
#define VOL_GRAPH_PORTS                                                                            \
  {"matrix", VOL_KIND_TABLE, .help = N_("A symmetric matrix")},                                    \
  {"regions", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,                                  \
   N_("Where the nodes are: a table with the columns x, y and z, as region-series gives")}

#define VOL_GRAPH_PARAMS                                                                           \
  {.name = "threshold", .type = VOL_PARAM_REAL, .max = INFINITY, .slider_max = 1,                  \
   .help = N_("Join the pairs whose value is above this")},                                        \
  {.name = "density", .type = VOL_PARAM_REAL, .flags = VOL_PARAM_POSITIVE, .max = 1,               \
   .slider_max = 1, .help = N_("Or join this fraction of all pairs, the strongest")},              \
  {.name = "absolute", .type = VOL_PARAM_BOOL, .help = N_("Count negative values by their size")}, \
  {.name = "communities", .type = VOL_PARAM_CHOICE, .choices = "greedy|louvain",                   \
   .fallback = "greedy", .help = N_("Clauset, Newman and Moore's method, or Blondel's")},          \
  {.name = "seed", .type = VOL_PARAM_INT, .fallback = "1", .max = INFINITY,                        \
   .help = N_("Of the random numbers")}
/* clang-format on */

/* These three read the ports and parameters above. */
bool vol_graph_check_call(const VolCall *call, GError **error);
VolGraph *vol_graph_new(const VolCall *call, GError **error);

/* Completes the request, adds a column to `nodes` for each measure, and sets the report's fields.
 */
bool vol_graph_analyse(const VolCall *call, const VolGraph *graph, VolGraphRequest *request,
                       VolTable *nodes, VolRecord *report, GError **error);

void vol_graph_free(VolGraph *graph);

/* The columns of `nodes` become the nodes' attributes. Data that have this text as the detail
 * "graphml" can be saved in that format. */
char *vol_graph_dup_graphml(const VolGraph *graph, const VolTable *nodes);

/* In the module igraph.so: linking igraph would slow the start of every command. */
bool vol_igraph_analyse(const VolGraph *graph, const VolGraphRequest *request, VolTable *nodes,
                        VolRecord *report, VolJob *job, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolGraph, vol_graph_free)
