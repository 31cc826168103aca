#include "core/memory.h"
#include "fmri/glm/model.h"
#include "model/volume.h"

static bool read_fitted(void *source, const VolTile *into, GError **error) {
  const VolFitted *fit = (const VolFitted *)((GArray *)source)->data;
  int64_t frame = into->origin[3];
  vol_autofree float *buffer = vol_alloc(vol_tile_count_voxels(into), sizeof *buffer, error);

  if (!buffer)
    return false;
  while (frame >= fit->shapes->columns)
    frame -= fit++->shapes->columns;

  vol_tile_fill(into, &(float){0});
  for (int shape = 0; shape < fit->shapes->rows; shape++) {
    float height = (float)VOL_AT(fit->shapes, shape, frame);
    VolTile weights = *into;

    weights.origin[3] = shape;
    if (!vol_volume_view(fit->weights, VOL_FLOAT32, &weights, buffer, error))
      return false;
    for (int64_t row = 0; row < vol_tile_count_rows(into); row++) {
      const float *from = vol_tile_nth_row(&weights, row);
      float *to = vol_tile_nth_row(into, row);

      for (int64_t x = 0; x < into->shape[0]; x++)
        to[x] += height * from[x];
    }
  }
  return true;
}

VolVolume *vol_view_fitted(GArray *fits, const VolHeader *first_run) {
  VolHeader header = vol_header_retype(first_run, VOL_FLOAT32, VOL_CONTENT_INTENSITY);

  for (guint run = 1; run < fits->len; run++)
    header.shape[3] += g_array_index(fits, VolFitted, run).shapes->columns;
  return vol_volume_new_from_reader(&header, read_fitted, g_array_ref(fits),
                                    (GDestroyNotify)g_array_unref);
}
