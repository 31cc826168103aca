#include "model/views.h"

#include "core/base.h"
#include "model/volume.h"

typedef struct {
  VolVolume *volume;
  VolVolume *mask;
  VolType type;
  int64_t origin[4];
  int64_t groups;
} View;

static void free_view(void *source) {
  View *view = source;

  vol_unref(view->volume);
  vol_unref(view->mask);
  g_free(view);
}

static VolVolume *new_view(const VolHeader *header, VolReader read, View view) {
  vol_ref(view.volume);
  vol_ref(view.mask);
  view.type = header->type;
  return vol_volume_new_from_reader(header, read, g_memdup2(&view, sizeof view), free_view);
}

/* Reads the box of `like` from another frame of another volume. Free the result's data. */
static bool read_packed(const VolVolume *volume, VolType as, const VolTile *like, int64_t frame,
                        VolTile *packed, GError **error) {
  size_t size = vol_volume_get_voxel_size(volume, as);

  *packed = vol_tile_make(g_try_malloc_n(vol_tile_count_voxels(like), size), size, like->origin,
                          like->shape);
  packed->origin[3] = frame;
  if (!packed->data)
    return vol_fail_memory(error);
  return vol_volume_read(volume, as, packed, error);
}

static bool read_box(void *source, const VolTile *into, GError **error) {
  View *view = source;
  VolTile shifted = *into;

  for (int axis = 0; axis < 4; axis++)
    shifted.origin[axis] += view->origin[axis];
  return vol_volume_read(view->volume, VOL_STORED, &shifted, error);
}

VolVolume *vol_view_box(VolVolume *volume, const int64_t origin[4], const int64_t shape[4]) {
  VolHeader header = *vol_volume_get_header(volume);
  View view = {.volume = volume};
  double corner[3] = {(double)origin[0], (double)origin[1], (double)origin[2]};

  memcpy(view.origin, origin, sizeof view.origin);
  memcpy(header.shape, shape, sizeof header.shape);
  vol_affine_apply(&header.affine, corner, corner);
  for (int axis = 0; axis < 3; axis++)
    header.affine.m[axis][3] = corner[axis];
  for (int axis = 0; axis < 2; axis++)
    header.first_line[axis] += origin[axis] * header.line_step[axis];
  if (origin[3] % header.channels != 0 || shape[3] % header.channels != 0)
    vol_header_set_frames(&header, VOL_AXIS_CHANNEL, shape[3]);
  return new_view(&header, read_box, view);
}

VolVolume *vol_view_frame(VolVolume *volume, int64_t frame) {
  return vol_view_frames(volume, frame, 1);
}

VolVolume *vol_view_frames(VolVolume *volume, int64_t first, int64_t count) {
  VolHeader header = *vol_volume_get_header(volume);

  if (header.axis == VOL_AXIS_NONE && header.shape[3] == 1)
    return vol_ref(volume);
  vol_header_set_frames(&header, VOL_AXIS_NONE, count);
  return new_view(&header, read_box, (View){.volume = volume, .origin[3] = first});
}

static bool read_as_type(void *source, const VolTile *into, GError **error) {
  View *view = source;
  VolTile values;

  if (!vol_type_is_integer(view->type))
    return vol_volume_read(view->volume, view->type, into, error);

  bool ok = read_packed(view->volume, VOL_FLOAT64, into, into->origin[3], &values, error);

  for (int64_t row = 0; ok && row < vol_tile_count_rows(into); row++) {
    const double *from = vol_tile_nth_row(&values, row);
    void *to = vol_tile_nth_row(into, row);

    VOL_DISPATCH(vol_row_from_doubles)(from, view->type, to, into->shape[0]);
  }
  g_free(values.data);
  return ok;
}

VolVolume *vol_view_as_type(VolVolume *volume, VolType type) {
  const VolHeader *from = vol_volume_get_header(volume);
  VolHeader header = vol_header_retype(from, type, from->content);

  if (from->type == type && !vol_header_is_scaled(from))
    return vol_ref(volume);
  return new_view(&header, read_as_type, (View){.volume = volume});
}

/* Serves colours too, whose components are within a voxel of the source, not along its rows. */
static bool read_component(void *source, const VolTile *into, GError **error) {
  View *view = source;
  size_t size = into->stride[0];
  int64_t count = view->groups;
  VolTile box = *into;
  VolTile mixed;

  if (!vol_type_is_colour(vol_volume_get_header(view->volume)->type)) {
    box.origin[0] *= count;
    box.shape[0] *= count;
  }

  bool ok = read_packed(view->volume, VOL_STORED, &box, into->origin[3] / count, &mixed, error);

  for (int64_t row = 0; ok && row < vol_tile_count_rows(into); row++) {
    const char *from = (char *)vol_tile_nth_row(&mixed, row) + into->origin[3] % count * size;
    char *to = vol_tile_nth_row(into, row);

    for (int64_t x = 0; x < into->shape[0]; x++)
      memcpy(to + x * size, from + x * count * size, size);
  }
  g_free(mixed.data);
  return ok;
}

static VolVolume *split_components(VolVolume *volume, VolHeader header, int64_t count,
                                   VolAxis axis) {
  bool keeps_time = header.axis == VOL_AXIS_TIME && header.shape[3] > 1;

  header.shape[3] *= count;
  header.channels *= count;
  if (!keeps_time)
    vol_header_set_frames(&header, axis, header.shape[3]);
  return new_view(&header, read_component, (View){.volume = volume, .groups = count});
}

VolVolume *vol_view_channels(VolVolume *volume) {
  const VolHeader *from = vol_volume_get_header(volume);

  return split_components(volume, vol_header_retype(from, VOL_UINT8, VOL_CONTENT_INTENSITY),
                          (int64_t)vol_type_get_size(from->type), VOL_AXIS_CHANNEL);
}

VolVolume *vol_view_components(VolVolume *volume, int64_t count) {
  VolHeader header = *vol_volume_get_header(volume);

  header.shape[0] /= count;
  return split_components(volume, header, count, VOL_AXIS_VECTOR);
}

static bool read_woven(void *source, const VolTile *into, GError **error) {
  View *view = source;
  size_t size = into->stride[0];
  int64_t count = view->groups;
  VolTile box = *into;
  VolTile frames;

  box.origin[0] = into->origin[0] / count;
  box.shape[0] = (into->origin[0] + into->shape[0] - 1) / count - box.origin[0] + 1;
  box.shape[3] = count;

  bool ok = read_packed(view->volume, VOL_STORED, &box, 0, &frames, error);

  for (int64_t z = 0; ok && z < into->shape[2]; z++)
    for (int64_t y = 0; y < into->shape[1]; y++)
      for (int64_t x = 0, at = into->origin[0] % count; x < into->shape[0]; x++, at++)
        memcpy(vol_tile_at(into, x, y, z, 0), vol_tile_at(&frames, at / count, y, z, at % count),
               size);
  g_free(frames.data);
  return ok;
}

VolVolume *vol_view_woven(VolVolume *volume) {
  VolHeader header = *vol_volume_get_header(volume);
  View view = {.volume = volume, .groups = header.shape[3]};

  header.shape[0] *= view.groups;
  vol_header_set_frames(&header, VOL_AXIS_NONE, 1);
  return new_view(&header, read_woven, view);
}

static bool read_interleaved(void *source, const VolTile *into, GError **error) {
  View *view = source;
  int64_t run = vol_volume_get_header(view->volume)->shape[3] / view->groups;
  VolTile moved = *into;

  moved.origin[3] = into->origin[3] % view->groups * run + into->origin[3] / view->groups;
  return vol_volume_read(view->volume, VOL_STORED, &moved, error);
}

VolVolume *vol_view_interleaved(VolVolume *volume, int64_t groups) {
  return new_view(vol_volume_get_header(volume), read_interleaved,
                  (View){.volume = volume, .groups = groups});
}

static void hide_row(VolType type, void *row, const float *mask, int64_t count) {
  if (type == VOL_FLOAT32)
    for (int64_t x = 0; x < count; x++)
      ((float *)row)[x] = fabsf(mask[x]) > 0 ? ((float *)row)[x] : NAN;
  else
    for (int64_t x = 0; x < count; x++)
      ((double *)row)[x] = fabsf(mask[x]) > 0 ? ((double *)row)[x] : NAN;
}

static bool read_masked(void *source, const VolTile *into, GError **error) {
  View *view = source;
  int64_t frame = vol_volume_get_header(view->mask)->shape[3] > 1 ? into->origin[3] : 0;
  VolTile mask;
  bool ok = read_packed(view->mask, VOL_FLOAT32, into, frame, &mask, error) &&
            vol_volume_read(view->volume, view->type, into, error);

  for (int64_t row = 0; ok && row < vol_tile_count_rows(into); row++)
    hide_row(view->type, vol_tile_nth_row(into, row), vol_tile_nth_row(&mask, row), into->shape[0]);
  g_free(mask.data);
  return ok;
}

VolVolume *vol_view_masked(VolVolume *volume, VolVolume *mask, GError **error) {
  const VolHeader *from = vol_volume_get_header(volume);
  const VolHeader *mask_header = vol_volume_get_header(mask);
  VolHeader header = vol_header_retype(from, vol_header_get_exact_type(from), from->content);

  if (!vol_header_require_grid(from, mask_header, error))
    return NULL;
  if (mask_header->shape[3] > 1 && mask_header->shape[3] != from->shape[3]) {
    vol_fail(error, VOL_ERROR_FAILED, _("The mask has %d frames, and the volume has %d"),
             (int)mask_header->shape[3], (int)from->shape[3]);
    return NULL;
  }
  return new_view(&header, read_masked, (View){.volume = volume, .mask = mask});
}
