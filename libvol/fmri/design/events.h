/* What happened during a run. */
#pragma once

#include <vol/call.h>

typedef struct {
  double onset; /* seconds from the start of the first frame */
  double duration;
  double weight;
  const char *condition; /* one of the pointers in `conditions`, so == compares them */
} VolEvent;

typedef struct {
  GArray *list;          /* of VolEvent */
  GPtrArray *conditions; /* their names, sorted */
} VolEvents;

#define VOL_EVENTS_PORT                                                                            \
  {                                                                                                \
    "events", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL | VOL_PORT_MANY,                  \
      N_("Onsets, durations and conditions: a table for each run, or three columns for each "      \
         "condition; by default, the BIDS events file")                                            \
  }

/* The events of one of the runs at the call's first port: from the port above, or else from the
 * run's BIDS events file. */
VolEvents *vol_call_find_events(const VolCall *call, int run, GError **error);
void vol_events_free(VolEvents *events);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolEvents, vol_events_free)
