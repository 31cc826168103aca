/* What `glm` and `group-glm` share: their statistical maps, design outputs and report. */
#pragma once

#include "fmri/glm/model.h"

/* clang-format off */
#define VOL_GLM_MASK_PORT                                                                          \
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,                                            \
   .help = N_("The voxels to fit; the maps are zero elsewhere")}

#define VOL_GLM_MAP_OUTPUTS                                                                        \
  {"output", .help = N_("The z map")},                                                             \
  {"statistic", .help = N_("The t map, or the F map")},                                            \
  {"effect", .help = N_("The estimate of the contrast, with a frame for each of its rows")},       \
  {"variance", .help = N_("The variance of that estimate")}

/* These go last, since the app shows the last output. */
#define VOL_GLM_SUMMARY_OUTPUTS                                                                    \
  {"report", VOL_KIND_RECORD, .help = N_("The test and its degrees of freedom")},                  \
  {"save-design", VOL_KIND_TABLE, .help = N_("The design matrix")},                                \
  {"design-picture", VOL_KIND_IMAGE, .help = N_("The design matrix as a picture")}
/* clang-format on */

/* Estimates that have been summed over independent runs. */
typedef struct {
  VolVolume *sums;
  int rows; /* of the contrast */
  int runs;
  int df;
} VolEvidence;

/* Takes `design`, sets the outputs above, and lends the report for the caller to add to. */
VolRecord *vol_call_set_maps(VolCall *call, const VolEvidence *evidence, VolTable *design,
                             GError **error);

/* For maps in which no voxel has an estimate. */
void vol_warn_of_no_fit(VolJob *job);
