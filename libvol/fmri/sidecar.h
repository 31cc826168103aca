/* What a run's JSON sidecars say of its timing, and the time of each frame. */
#pragma once

#include <vol/call.h>

/* Times are in seconds. What no sidecar gives is NaN, NULL or false. */
typedef struct {
  double tr;             /* RepetitionTime */
  GArray *frame_times;   /* VolumeTiming */
  GArray *slice_times;   /* SliceTiming */
  char *slice_direction; /* SliceEncodingDirection: i, j or k, and perhaps a minus */
  bool is_slice_timed;   /* SliceTimingCorrected */
  double start;          /* StartTime */
} VolSidecar;

/* From all that apply to the scan at `path`, which may be NULL. The most specific has the last
 * word. */
VolSidecar *vol_bids_load_sidecar(const char *path, VolJob *job, GError **error);
void vol_sidecar_free(VolSidecar *sidecar);

/* The time within a frame that its values stand for. */
double vol_sidecar_find_start(const VolSidecar *sidecar, double tr);

#define VOL_TR_PARAM                                                                               \
  {                                                                                                \
    .name = "tr", .type = VOL_PARAM_REAL, .flags = VOL_PARAM_POSITIVE, .unit = "s",                \
    .help = N_("Repetition time; by default, from the sidecar or else the header")                 \
  }

typedef struct {
  double tr;     /* on average, if the frames are not even */
  double *times; /* of each frame, from 0 */
  bool is_even;
} VolTiming;

/* Of a volume, or of a table with a row for each frame: from the parameter above, the sidecar or
 * the header, in that order. */
bool vol_call_find_timing(const VolCall *call, const void *run, VolTiming *timing, GError **error);
void vol_timing_clear(VolTiming *timing);

/* The same, for work that needs even frames. */
bool vol_call_find_tr(const VolCall *call, const void *run, double *tr, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolSidecar, vol_sidecar_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolTiming, vol_timing_clear)
