/* Separable, symmetric convolution of a tile: the hot loop of Gaussian smoothing. */
#pragma once

#include "core/cpu.h"

#include <vol/op.h>

/* What a voxel contributes. */
typedef enum {
  VOL_BLUR_VALUES,
  VOL_BLUR_KNOWN_VALUES, /* with NaN as 0 */
  VOL_BLUR_KNOWN,        /* 1, or 0 for NaN */
} VolBlurSource;

typedef struct {
  int64_t shape[3]; /* of the volume; what lies outside it counts as 0 */
  int radius[3];
  float *weights[3]; /* from the centre outward */
  float *scale[3];   /* for each index along the axis: 1 over the weight that falls inside */
} VolBlur;

/* A Gaussian out to 4σ, with σ in voxels along each axis; 0 leaves an axis alone. Needs
 * vol_blur_free(). */
VolBlur *vol_blur_new(const int64_t shape[3], const double sigma[3], GError **error);
void vol_blur_free(void *blur);

/* Smooths a whole volume, with σ in world units. Weights are renormalised over the voxels that are
 * inside and not NaN. NaN stays NaN. */
VolVolume *vol_blur_volume(VolVolume *volume, const double sigma[3], VolJob *job, GError **error);

/* The kernel takes a tile in strips of rows, emits slices in batches, and makes rows in groups. */
enum { VOL_BLUR_STRIP = 16, VOL_BLUR_BATCH = 8, VOL_BLUR_GROUP = 4 };

/* Its scratch holds: row pointers; a row of zeros; a group of rows with margins; one strip of a
 * slice with its halo; a ring of filtered strips. */
typedef struct {
  int64_t pitch;    /* floats from row to row */
  int64_t margin;   /* floats on each side of a row */
  size_t row_bytes; /* with the margins */
  size_t zeros;     /* byte offsets */
  size_t rows;
  size_t slice;
  size_t ring;
  int64_t ring_slices;
  size_t bytes;
} VolBlurLayout;

VolBlurLayout vol_blur_lay_out(const VolBlur *blur, int64_t width);

/* Fills `out`, which is at most one strip high. Returns whether any result is NaN. */
VOL_KERNEL_DECLARE(bool, vol_blur_strip,
                   (const VolBlur *blur, VolBlurSource source, const VolTile *in,
                    const VolTile *out, void *scratch));
