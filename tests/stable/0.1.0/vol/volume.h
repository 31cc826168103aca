/* Volumes: immutable voxel grids that are read by region, wherever the voxels are kept. */
#pragma once

#include <stddef.h>
#include <vol/affine.h>
#include <vol/data.h>
#include <vol/job.h>

G_BEGIN_DECLS

typedef enum {
  VOL_STORED, /* only in requests: the volume's own type, with no slope or intercept applied */
  VOL_UINT8,
  VOL_INT8,
  VOL_UINT16,
  VOL_INT16,
  VOL_UINT32,
  VOL_INT32,
  VOL_UINT64,
  VOL_INT64,
  VOL_FLOAT32,
  VOL_FLOAT64,
  VOL_RGB24,
  VOL_RGBA32,
} VolType;

typedef enum { VOL_CONTENT_INTENSITY, VOL_CONTENT_LABEL, VOL_CONTENT_MASK } VolContent;

/* What world coordinates mean. SCANNER to TEMPLATE are RAS+, and numbered as NIfTI's codes. */
typedef enum {
  VOL_SPACE_NONE, /* no orientation is known: left and right must not be shown */
  VOL_SPACE_SCANNER,
  VOL_SPACE_ALIGNED,
  VOL_SPACE_TALAIRACH,
  VOL_SPACE_MNI,
  VOL_SPACE_TEMPLATE,
  VOL_SPACE_SURVEY, /* easting, northing, and time or depth growing downward */
} VolSpace;

typedef enum { VOL_UNIT_VOXEL, VOL_UNIT_MM, VOL_UNIT_M, VOL_UNIT_FT, VOL_UNIT_MS } VolUnit;

/* The kind of the fourth axis. */
typedef enum { VOL_AXIS_NONE, VOL_AXIS_TIME, VOL_AXIS_CHANNEL, VOL_AXIS_VECTOR } VolAxis;

typedef struct {
  int64_t shape[4]; /* x (fastest), y, z and frames; each at least 1 */
  VolType type;
  VolContent content;
  double slope; /* value = stored × slope + intercept */
  double intercept;
  VolAffine affine; /* from the index of a voxel's centre to the world */
  VolSpace space;
  VolUnit units[3]; /* of the world axes */
  VolAxis axis;
  double time_step;      /* seconds between time points; 0 if not known */
  int64_t channels;      /* frames to a time point, channel fastest; 1 unless the data are 5D */
  int64_t first_line[2]; /* survey: the inline and crossline number of index 0 */
  int64_t line_step[2];  /* survey: their change per index; 0 if there are no line numbers */
  int64_t reserved[8];
} VolHeader;

/* A box of voxels in memory. Rows are contiguous: stride[0] is the size of a voxel. */
typedef struct {
  int64_t origin[4]; /* the index in the volume of the voxel at `data` */
  int64_t shape[4];
  ptrdiff_t stride[4]; /* bytes */
  void *data;
  void *scratch; /* on a kernel's output tile: the working memory that its plan asked for */
  int64_t reserved[4];
} VolTile;

/* Fills `into`, a box of one frame inside the volume, with stored voxels in the machine's byte
 * order. Several threads may call it at once. */
typedef bool (*VolReader)(void *source, const VolTile *into, GError **error);

size_t vol_type_get_size(VolType type);

/* An unscaled 3D intensity volume with no orientation and a spacing of one voxel. */
VolHeader vol_header_make(VolType type, int64_t nx, int64_t ny, int64_t nz);

/* Refuses absurd shapes and a singular affine. Call it before trusting a header from a file. */
bool vol_header_check(const VolHeader *header, GError **error);

/* A tile over a packed array. */
VolTile vol_tile_make(void *data, size_t voxel_size, const int64_t origin[4],
                      const int64_t shape[4]);

/* The start of a row, counted from the tile's origin. Negative values reach into a halo. */
static inline void *vol_tile_row(const VolTile *tile, int64_t y, int64_t z) {
  return (char *)tile->data + y * tile->stride[1] + z * tile->stride[2];
}

/* A volume in memory, all zero. Fill `*voxels` before sharing it. Fails if over the budget. */
VolVolume *vol_volume_new(const VolHeader *header, void **voxels, VolJob *job, GError **error);

/* A volume whose voxels come from `read` on demand. It owns `source`. */
VolVolume *vol_volume_new_from_reader(const VolHeader *header, VolReader read, void *source,
                                      GDestroyNotify free_source);

const VolHeader *vol_volume_get_header(const VolVolume *volume);

/* Fills `into`, which must lie inside the volume. `as` is VOL_STORED, or VOL_FLOAT32 or
 * VOL_FLOAT64 for scaled values; a colour then reads as the mean of red, green and blue. */
bool vol_volume_read(const VolVolume *volume, VolType as, const VolTile *into, GError **error);

G_END_DECLS
