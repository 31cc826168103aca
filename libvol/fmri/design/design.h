/* Design matrices: named columns, with a row for each frame or subject. */
#pragma once

#include "core/matrix.h"
#include "fmri/bids.h"
#include "fmri/design/events.h"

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

/* A column for each condition, and for its derivatives up to `hrf`. Frame n is at start + n tr. */
void vol_design_add_events(VolDesign *design, const VolEvents *events, VolHrf hrf, double tr,
                           double start);

/* Cosines of unit length whose periods are at least `cutoff` seconds; none if that is 0. */
void vol_design_add_drifts(VolDesign *design, double tr, double cutoff);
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
