/* Design matrices: named columns, with a row for each frame or subject. */
#pragma once

#include "core/matrix.h"
#include "fmri/checks.h"
#include "fmri/design/events.h"
#include "fmri/sidecar.h"

#include <vol/table.h>

typedef struct {
  int rows;
  GPtrArray *names;
  GPtrArray *columns; /* of arrays of doubles */
} VolDesign;

typedef enum { VOL_HRF_CANONICAL, VOL_HRF_DERIVATIVE, VOL_HRF_DISPERSION } VolHrf;

VolDesign *vol_design_new(int rows);
void vol_design_free(VolDesign *design);

/* Returns the column, all zero, for the caller to fill. */
double *vol_design_add(VolDesign *design, const char *name);

/* Fails if so many more columns would take it past the limits. */
bool vol_design_has_room(const VolDesign *design, int64_t columns, GError **error);

/* A column for each condition, and for its derivatives up to `hrf`. The first frame is at `start`.
 * A condition that leaves no trace in the run gets a warning instead. */
bool vol_design_add_events(VolDesign *design, const VolEvents *events, VolHrf hrf,
                           const VolTiming *timing, double start, VolJob *job, GError **error);

/* Cosines of unit length whose periods are at least `cutoff` seconds; none if that is 0. `option`
 * is the name that the cutoff was given by. */
bool vol_design_add_cosines(VolDesign *design, double tr, double cutoff, const char *option,
                            GError **error);
void vol_design_add_constant(VolDesign *design);

/* Marks the columns that match `patterns`, as "trans_*,rot_*", or all if that is NULL. */
bool *vol_table_choose_columns(const VolTable *table, const char *patterns, GError **error);

/* Adds those columns; without `patterns`, all but those of words. A missing first value, as a
 * derivative has, becomes zero. */
bool vol_design_add_table(VolDesign *design, const VolTable *table, const char *patterns,
                          GError **error);

VolMatrix *vol_design_dup_matrix(const VolDesign *design);
VolTable *vol_design_dup_table(const VolDesign *design);

/* As vol_matrix_qr(), but fails, naming the columns, unless they are independent and leave some
 * degrees of freedom. */
VolMatrix *vol_design_factor(const VolDesign *design, VolMatrix **r, GError **error);

/* A contrast's weights: a row for each expression between commas, as "a - b, (a + b) / 2 - c". */
VolMatrix *vol_design_parse_contrast(const VolDesign *design, const char *text, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolDesign, vol_design_free)
