/* Takes trends, unwanted frequencies and confounds out of time series. It is one projection, so no
 * step brings back what another removed (Lindquist et al. 2019). */
#pragma once

#include "fmri/design/run-design.h"
#include "fmri/series.h"

typedef enum { VOL_SCALE_NONE, VOL_SCALE_CENTRE, VOL_SCALE_PERCENT, VOL_SCALE_ZSCORE } VolScale;

/* Zero does nothing, for each. */
typedef struct {
  int detrend;                /* the degree of a polynomial */
  double high_pass;           /* cosines with a period of at least so many seconds go */
  double low_pass;            /* and those with a shorter period than this */
  double tr;                  /* needed only for those two */
  const VolDesign *confounds; /* they may depend on each other */
  VolScale scale;             /* with none, the mean is put back; a z-score divides by the count */
} VolCleaning;

typedef struct VolCleaner VolCleaner;

VolCleaner *vol_cleaner_new(int frames, const VolCleaning *cleaning, GError **error);
void vol_cleaner_free(VolCleaner *cleaner);

/* The degrees of freedom that are left. */
int vol_cleaner_get_df(const VolCleaner *cleaner);

/* Orthonormal rows that span what is regressed out, the constant first. Some may be zero. */
const VolMatrix *vol_cleaner_get_nuisance(const VolCleaner *cleaner);

/* Float32, and zero outside the mask, which may be NULL. */
VolVolume *vol_cleaner_map(const VolCleaner *cleaner, VolVolume *run, VolVolume *mask, VolJob *job,
                           GError **error);

/* One series with no NaN, in place. Any thread may call it. */
void vol_cleaner_apply(const VolCleaner *cleaner, double *series);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolCleaner, vol_cleaner_free)
