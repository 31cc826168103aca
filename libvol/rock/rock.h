/* What the rock measurements share. */
#pragma once

#include "segment/select.h"

#include <vol/call.h>
#include <vol/table.h>

/* As bytes. A pore beside a solid is the only pair whose bits differ in both places. */
enum { VOL_UNKNOWN, VOL_PORE, VOL_SOLID };

#define VOL_PORE_PARAM                                                                             \
  {                                                                                                \
    .name = "pore", .type = VOL_PARAM_REAL, .fallback = "0",                                       \
    .help = N_("The value of pore voxels. All others are solid, but for NaN")                      \
  }

/* The call's pore voxels, as 1. */
VolSelection vol_rock_select_pores(const VolCall *call);

/* The call's input as VOL_PORE, VOL_SOLID and VOL_UNKNOWN. */
VolVolume *vol_rock_view_phases(const VolCall *call);

/* Warns if the middle slice of the input is not segmented. */
bool vol_rock_check_input(const VolCall *call, GError **error);

typedef struct {
  int64_t pore;
  int64_t known; /* pore and solid */
} VolPhaseCount;

enum { VOL_WHOLE_FRAME = -1 };

/* A count for each slice across `axis` of each frame, or one for each frame. It checks the input.
 * Needs g_free(). */
VolPhaseCount *vol_rock_count(const VolCall *call, int axis, GError **error);

static inline double vol_rock_get_fraction(int64_t voxels, VolPhaseCount count) {
  return (double)voxels / (double)count.known;
}

/* A table with a row for each frame of the input, which are numbered if there are several. */
VolTable *vol_rock_make_figures(const VolCall *call);

/* For figures that have lengths, areas or volumes. */
void vol_rock_add_unit(const VolCall *call, VolTable *figures);

/* Takes the table, adds `pore_value`, and makes it the output: as a record, if it has one row. */
bool vol_rock_give_figures(VolCall *call, VolTable *figures);

extern const VolPort vol_rock_figure_ports[];
