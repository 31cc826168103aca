/* The inputs of a call to `dcm`: from its sampled table if it has one, and else from events. */
#pragma once

#include "dcm/dynamics.h"
#include "fmri/design/events.h"

#include <vol/table.h>

typedef struct {
  GPtrArray *names;      /* of the columns or the conditions */
  const VolTable *table; /* or else: */
  VolEvents *events;
} VolDcmSignals;

bool vol_dcm_signals_find(VolDcmSignals *signals, const VolCall *call, GError **error);
void vol_dcm_signals_clear(VolDcmSignals *signals);

/* Sets the experiment's `changes`, of which there is at least one, for a run of so many frames. */
bool vol_dcm_signals_schedule(const VolDcmSignals *signals, const VolDcmFamily *family,
                              const VolCall *call, int frames, VolDcmExperiment *experiment,
                              GError **error);

/* The strings are borrowed. */
GPtrArray *vol_table_list_names(const VolTable *table);

/* Fails unless the cell holds a finite number. */
bool vol_table_require_real(const VolTable *table, int row, int column, double *value,
                            GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolDcmSignals, vol_dcm_signals_clear)
