#include "fmri/series.h"

#include "core/base.h"
#include "core/memory.h"
#include "fmri/voxels.h"
#include "model/bricks.h"
#include "model/volume.h"
#include "op/engine.h"

enum { ROW_BYTES = VOL_BATCH * sizeof(float) };

typedef struct {
  const VolSeriesWork *work;
  const int64_t *shape;
  VolJob *job;
  int *has_voxels;
} Walk;

/* A batch, with where each of its voxels has its first frame. */
typedef struct {
  VolBatch batch;
  const char *from[VOL_BATCH];
  char *to[VOL_BATCH];
} Queue;

static void flush(Queue *queue, const Walk *walk, const VolTile *in, const VolTile *out) {
  const VolSeriesWork *work = walk->work;
  VolBatch *batch = &queue->batch;

  g_atomic_int_set(walk->has_voxels, true);
  for (int lane = batch->count; lane < VOL_BATCH; lane++)
    queue->from[lane] = queue->from[lane - 1];
  for (int frame = 0; frame < batch->frames; frame++)
    for (int lane = 0; lane < VOL_BATCH; lane++)
      batch->series[frame][lane] = *(const float *)(queue->from[lane] + frame * in->stride[3]);

  work->kernel(work->state, batch);
  for (int output = 0; output < work->outputs; output++)
    for (int lane = 0; lane < batch->count; lane++)
      *(float *)(queue->to[lane] + output * out->stride[3]) = batch->results[output][lane];
  batch->count = 0;
}

static bool walk_tile(const void *state, const VolTile *in, VolTile *out, GError **error) {
  const Walk *walk = state;
  float(*rows)[VOL_BATCH] = out->scratch;
  int frames = (int)in->shape[3];
  Queue queue = {{.frames = frames,
                  .series = rows,
                  .results = rows + frames,
                  .scratch = rows + frames + walk->work->outputs}};
  VolBatch *batch = &queue.batch;

  vol_tile_fill(out, &walk->work->outside);
  for (int64_t z = 0; z < out->shape[2]; z++)
    for (int64_t y = 0; y < out->shape[1] && vol_job_check(walk->job, NULL); y++) {
      const float *mask = in[1].data ? vol_tile_row(&in[1], y, z) : NULL;
      int64_t row = out->origin[1] + y + walk->shape[1] * (out->origin[2] + z);

      for (int64_t x = 0; x < out->shape[0]; x++) {
        if (mask && !(fabsf(mask[x]) > 0))
          continue;
        queue.from[batch->count] = vol_tile_at(in, x, y, z, 0);
        queue.to[batch->count] = vol_tile_at(out, x, y, z, 0);
        batch->voxels[batch->count++] = out->origin[0] + x + walk->shape[0] * row;
        if (batch->count == VOL_BATCH)
          flush(&queue, walk, in, out);
      }
    }
  if (batch->count > 0)
    flush(&queue, walk, in, out);
  return vol_job_check(walk->job, error);
}

static bool fail_empty(const VolVolume *mask, GError **error) {
  vol_fail(error, VOL_ERROR_FAILED, _("The mask is empty"));
  return vol_blame_origin(mask, error);
}

bool vol_series_check_mask(VolVolume *run, VolVolume *mask, GError **error) {
  return vol_require_one_frame(mask, error) &&
         (vol_header_require_grid(vol_volume_get_header(run), vol_volume_get_header(mask), error) ||
          vol_blame_origin(mask, error));
}

VolVolume *vol_series_map(VolVolume *run, VolVolume *mask, const VolSeriesWork *work, VolJob *job,
                          GError **error) {
  const VolHeader *header = vol_volume_get_header(run);
  VolPlan plan = vol_plan_make(header);
  int64_t slice = header->shape[0] * VOL_BRICK * header->shape[3] * sizeof(float);

  if (mask && !vol_series_check_mask(run, mask, error))
    return NULL;
  if (work->outputs != header->shape[3])
    vol_header_set_frames(&plan.output, VOL_AXIS_NONE, MAX(work->outputs, 1));
  plan.whole[3] = true;
  plan.preferred[2] = CLAMP((1 << 20) / slice, 1, VOL_BRICK);
  plan.scratch_fixed = (header->shape[3] + work->outputs) * ROW_BYTES + work->scratch;

  Walk walk = {work, header->shape, job, &(int){false}};
  g_autoptr(VolVolume) result =
    vol_engine_map((VolVolume *[]){run, mask}, 2, &plan, walk_tile, &walk, job, error);

  return result && (*walk.has_voxels || fail_empty(mask, error)) ? g_steal_pointer(&result) : NULL;
}

static bool list_voxels(VolSeries *series, VolVolume *run, VolVolume *mask, VolJob *job,
                        GError **error) {
  const int64_t *shape = vol_volume_get_header(run)->shape;
  int64_t total = shape[0] * shape[1] * shape[2];
  g_autoptr(VolVolume) held = mask ? vol_engine_hold(mask, VOL_FLOAT32, job, error) : NULL;
  const float *values = held ? vol_volume_peek(held, VOL_FLOAT32) : NULL;

  if (mask && !held)
    return false;
  series->voxels = vol_alloc_spillable(total, sizeof *series->voxels, job, error);
  if (!series->voxels)
    return false;

  for (int64_t voxel = 0; voxel < total; voxel++)
    if (!values || fabsf(values[voxel]) > 0)
      series->voxels[series->count++] = voxel;
  return series->count > 0 || fail_empty(mask, error);
}

static void keep_batch(const void *state, const VolBatch *batch) {
  const VolSeries *series = state;

  for (int lane = 0; lane < batch->count; lane++) {
    int64_t place = vol_voxels_find(series->voxels, series->count, batch->voxels[lane]);
    float *values = series->values + place * series->frames;

    for (int frame = 0; frame < series->frames; frame++)
      values[frame] = batch->series[frame][lane];
  }
}

VolSeries *vol_series_gather(VolVolume *run, VolVolume *mask, VolJob *job, GError **error) {
  g_autoptr(VolSeries) series = g_new0(VolSeries, 1);

  if ((mask && !vol_series_check_mask(run, mask, error)) ||
      !list_voxels(series, run, mask, job, error))
    return NULL;

  series->frames = (int)vol_volume_get_header(run)->shape[3];
  series->values = vol_alloc_spillable(series->count, series->frames * sizeof(float), job, error);

  g_autoptr(VolVolume) walked =
    series->values ? vol_series_map(run, mask, &(VolSeriesWork){keep_batch, series}, job, error)
                   : NULL;

  return walked ? g_steal_pointer(&series) : NULL;
}

void vol_series_free(VolSeries *series) {
  vol_free(series->voxels);
  vol_free(series->values);
  g_free(series);
}
