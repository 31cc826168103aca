/* Triangles on a voxel grid, drawn a slice at a time on any thread. */
#pragma once

#include <vol/mesh.h>

typedef struct {
  int64_t shape[3];
  double (*places)[3];    /* as voxel indices */
  uint32_t (*corners)[3]; /* borrowed */
  bool is_mirrored;
  int64_t *starts;   /* of each slice's members, and then the end */
  uint32_t *members; /* the triangles that touch each slice */
} VolRaster;

/* `to_index` is from the stored positions. Clear it also after a failure. */
bool vol_raster_make(VolRaster *raster, const VolVertices *vertices, const VolTriangles *triangles,
                     const VolAffine *to_index, const int64_t shape[3], VolJob *job,
                     GError **error);
void vol_raster_clear(VolRaster *raster);

/* Sets to 1 each voxel of a slice that a triangle passes through. */
void vol_raster_mark(const VolRaster *raster, int64_t z, uint8_t *voxels);

/* Adds a triangle's step to the first voxel past each place where a row enters through it, and
 * takes it from the first past each exit. If the triangles are closed, so is what they draw: a row
 * through an edge or a vertex meets each sheet just once. */
void vol_raster_cross(const VolRaster *raster, int64_t z, const uint32_t *steps, uint32_t *changes);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolRaster, vol_raster_clear)
