#include "core/base.h"
#include "generate/network.h"
#include "world/state.h"

#include <vol/table.h>

static const VolPort inputs[] = {{"input", .help = N_("A world of the preset tunnels")}, {0}};

static const VolPort outputs[] = {
  {"output", VOL_KIND_TABLE, .help = N_("A row for each straight stretch of tunnel")},
  {"nodes", VOL_KIND_TABLE, .help = N_("A row for the entrance, each bend and each room")},
  {0},
};

static VolTable *list_edges(const VolNetwork *network) {
  VolTable *table = vol_table_new(network->links->len);
  int64_t *from = vol_table_add_ints(table, "source");
  int64_t *to = vol_table_add_ints(table, "target");
  double *length = vol_table_add_reals(table, "length");
  double *radius = vol_table_add_reals(table, "radius");

  for (guint i = 0; i < network->links->len; i++) {
    const VolStretch *link = &g_array_index(network->links, VolStretch, i);

    from[i] = link->from;
    to[i] = link->to;
    length[i] =
      vol_vector_length(vol_vector_subtract(vol_network_get_node(network, link->to)->place,
                                            vol_network_get_node(network, link->from)->place));
    radius[i] = link->radius;
  }
  return table;
}

static VolTable *list_nodes(const VolNetwork *network) {
  VolTable *table = vol_table_new(network->nodes->len);
  int64_t *number = vol_table_add_ints(table, "node");
  char **kind = vol_table_add_texts(table, "kind");
  double *x = vol_table_add_reals(table, "x");
  double *y = vol_table_add_reals(table, "y");
  double *z = vol_table_add_reals(table, "z");
  double *room = vol_table_add_reals(table, "room_radius");
  int64_t *generation = vol_table_add_ints(table, "generation");

  for (int i = 0; i < (int)network->nodes->len; i++) {
    const VolWaypoint *node = vol_network_get_node(network, i);

    number[i] = i;
    kind[i] = g_strdup(i == 0 ? "entrance" : node->room > 0 ? "room" : "tunnel");
    x[i] = node->place.x;
    y[i] = node->place.y;
    z[i] = node->place.z;
    room[i] = node->room;
    generation[i] = node->generation;
  }
  return table;
}

static bool run(VolCall *call, GError **error) {
  const VolWorld *world = vol_volume_peek_world(vol_call_get_input(call, NULL));

  if (!world || g_strcmp0(world->settings.generator, "tunnels") != 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("Only a world of `vol world-generate --preset tunnels` has a graph"));

  /* A file holds the blocks and the settings, so the plan is drawn up again. */
  const VolWorldSettings *settings = &world->settings;
  g_autoptr(VolWorld) twin =
    vol_world_generate(settings->generator, settings->seed, settings->home.high,
                       (const char *const *)settings->options, vol_call_get_job(call), error);

  if (!twin)
    return false;

  const VolNetwork *network = vol_call_get_state(twin->source->call);

  return vol_call_set_output(call, NULL, list_edges(network)) &&
         vol_call_set_output(call, "nodes", list_nodes(network));
}

const VolOp vol_op_world_graph = {
  .name = "world-graph",
  .summary = N_("Give the navigation graph of a world of tunnels"),
  .description =
    N_("The straight line along each edge is open, and no steeper than 0.45. The graph "
       "is that of the tunnels as they were generated: it does not follow edits."),
  .category = N_("World"),
  .example = "vol world-generate --preset tunnels --size 64,64,48 then world-graph "
             "--nodes nodes.tsv -o edges.tsv",
  .flags = VOL_OP_HEADER_ONLY,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
