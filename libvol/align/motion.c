#include "align/motion.h"

#include "align/linear.h"
#include "align/rigid.h"
#include "core/base.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "model/header.h"
#include "model/table.h"
#include "model/views.h"

enum { FINEST_SPOTS = 60000, COARSE_SPOTS = 4000 };

#define HEAD_RADIUS 50.0 /* mm */
#define LEAST_SCORE 0.8

/* In voxels: at 3 mm, about what SPM's smoothing by 5 mm gives. */
#define BLUR_WIDTH 1.85

static const char *const COLUMNS[] = {"trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"};

typedef struct {
  VolVolume *series;
  VolJob *job;
  VolSchedule schedule;
  VolLevels reference;
  VolBody body;
  VolSpots *spots[VOL_MOST_LEVELS];
  VolMetric metric;
  double *parameters[6];
  double *scores;
} Tracker;

static void clear_tracker(Tracker *tracker) {
  for (int i = 0; i < VOL_MOST_LEVELS; i++)
    g_clear_pointer(&tracker->spots[i], vol_spots_free);
  vol_levels_clear(&tracker->reference);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracker, clear_tracker)

static bool prepare(Tracker *tracker, GError **error) {
  const VolLevels *reference = &tracker->reference;
  const VolLevel *coarsest = &reference->levels[reference->count - 1];

  tracker->metric.kind = VOL_METRIC_CORRELATION;
  if (!vol_body_find(&tracker->body, coarsest, _("The reference"), tracker->job, error) ||
      !vol_level_find_range(coarsest, tracker->metric.own_range, tracker->job, error))
    return false;
  memcpy(tracker->metric.other_range, tracker->metric.own_range, sizeof(float[2]));

  for (int i = 0; i < reference->count; i++) {
    tracker->spots[i] = vol_spots_scatter(&tracker->body, &reference->levels[i],
                                          i == 0 ? FINEST_SPOTS : COARSE_SPOTS, error);
    if (!tracker->spots[i])
      return false;
  }
  return true;
}

/* Every frame starts from no motion, so that one bad frame does not lead the next astray. */
static bool follow(const Tracker *tracker, const VolLevels *levels, VolLinearResult *result,
                   GError **error) {
  VolAffine centring = vol_body_get_centring(&tracker->body);
  VolPose pose = {centring};

  for (int i = levels->count - 1; i >= 0; i--) {
    VolPairing pairing = {tracker->spots[i], &levels->levels[i], tracker->metric};

    if (!vol_pose_fit(&pose, &pairing, VOL_FREE_RIGID, i == 0 ? 0.0005 : 0.01, tracker->job, error))
      return false;
  }
  vol_affine_invert(&pose.map, &pose.map);
  result->to_fixed = vol_affine_multiply(&centring, &pose.map);
  result->score = vol_metric_get_score(pose.information);
  return true;
}

/* For a frame that may have moved far. One that is blank cannot be searched, and stays as it is. */
static void search_widely(const Tracker *tracker, const VolLevels *levels,
                          VolLinearResult *result) {
  VolLinearOptions options = {VOL_METRIC_CORRELATION, .freedom = VOL_FREE_RIGID, .search = 30};
  VolLinearResult found = {vol_affine_identity()};

  if (vol_align_linear(levels, &tracker->reference, &options, &found, tracker->job, NULL) &&
      found.score >= LEAST_SCORE && found.overlap > 0.25)
    *result = found;
}

static bool track_frame(int64_t frame, int worker, void *data, GError **error) {
  Tracker *tracker = data;
  g_autoptr(VolVolume) volume = vol_view_frame(tracker->series, frame);
  g_auto(VolLevels) levels = {0};
  VolLinearResult result;
  double parameters[6];

  if (!vol_levels_build(&levels, volume, &tracker->schedule, tracker->job, error) ||
      !follow(tracker, &levels, &result, error))
    return false;
  if (result.score < LEAST_SCORE)
    search_widely(tracker, &levels, &result);

  vol_rigid_get_parameters(&result.to_fixed, parameters);
  for (int k = 0; k < 6; k++)
    tracker->parameters[k][frame] = parameters[k] + 0.0; /* no negative zero */
  tracker->scores[frame] = result.score;
  return vol_job_check(tracker->job, error);
}

static void find_displacements(const Tracker *tracker, int64_t frames, double *displacements) {
  for (int64_t frame = 1; frame < frames; frame++)
    for (int k = 0; k < 6; k++)
      displacements[frame] += (k < 3 ? 1 : HEAD_RADIUS) * fabs(tracker->parameters[k][frame] -
                                                               tracker->parameters[k][frame - 1]);
}

static void warn_of_failures(const Tracker *tracker, int64_t frames) {
  int64_t worst = 0;
  int64_t failed = 0;

  for (int64_t frame = 0; frame < frames; frame++) {
    failed += tracker->scores[frame] < LEAST_SCORE;
    worst = tracker->scores[frame] < tracker->scores[worst] ? frame : worst;
  }
  if (failed > 0)
    vol_job_warn(tracker->job,
                 _("Realignment may have failed in %d of %d frames, which score under %.1f. Frame "
                   "%d is the worst, with a score of %.2f; look at it beside the reference"),
                 (int)failed, (int)frames, LEAST_SCORE, (int)worst, tracker->scores[worst]);
}

VolTable *vol_motion_estimate(VolVolume *series, VolVolume *reference, VolVolume *mask, VolJob *job,
                              GError **error) {
  const VolHeader *header = vol_volume_get_header(series);
  int64_t frames = header->shape[3];
  g_autoptr(VolVolume) masked = mask ? vol_view_masked(reference, mask, error) : vol_ref(reference);
  g_autoptr(VolTable) table = vol_table_new(frames);
  g_auto(Tracker)
    tracker = {series, job, vol_schedule_plan(header, vol_volume_get_header(reference))};

  for (int k = 0; k < 6; k++)
    tracker.parameters[k] = vol_table_add_reals(table, COLUMNS[k]);

  double *displacements = vol_table_add_reals(table, "framewise_displacement");
  uint64_t bytes_each = vol_header_count_voxels(header) / frames * 3 * sizeof(float);
  VolLoop loop = {frames, vol_memory_count_workers(job, bytes_each), track_frame, .data = &tracker};

  tracker.schedule.width = BLUR_WIDTH;
  tracker.scores = vol_table_add_reals(table, "score");
  if (!masked || !vol_levels_build(&tracker.reference, masked, &tracker.schedule, job, error) ||
      !prepare(&tracker, error) || !vol_parallel_run(job, &loop, error))
    return NULL;
  find_displacements(&tracker, frames, displacements);
  warn_of_failures(&tracker, frames);
  return g_steal_pointer(&table);
}

static bool read_row(const VolTable *table, int64_t row, VolAffine *to_frame, GError **error) {
  double parameters[6];

  for (int k = 0; k < 6; k++) {
    int column = vol_table_find_column(table, COLUMNS[k]);

    if (column < 0)
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The motion table has no column %s; `vol realign --motion` makes one that "
                        "has"),
                      COLUMNS[k]);
    parameters[k] = vol_table_get_real(table, row, column);
    if (!isfinite(parameters[k]))
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The motion table has no number for %s of frame %d"), COLUMNS[k], (int)row);
  }

  VolAffine to_reference = vol_rigid_make(parameters);

  vol_affine_invert(&to_reference, to_frame);
  return true;
}

VolAffine *vol_motion_read(const VolTable *table, int64_t frames, GError **error) {
  if (vol_table_count_rows(table) != frames) {
    vol_fail(error, VOL_ERROR_FAILED, _("The motion table has %d rows, and the series %d frames"),
             (int)vol_table_count_rows(table), (int)frames);
    return NULL;
  }

  g_autofree VolAffine *maps = g_new0(VolAffine, frames);

  for (int64_t frame = 0; frame < frames; frame++)
    if (!read_row(table, frame, &maps[frame], error))
      return NULL;
  return g_steal_pointer(&maps);
}
