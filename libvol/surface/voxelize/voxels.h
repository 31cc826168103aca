/* A mesh as voxels. */
#pragma once

#include <vol/mesh.h>

#define VOL_VOXEL_MODE_NAMES "solid|surface|distance|labels"

typedef enum { VOL_AS_SOLID, VOL_AS_SURFACE, VOL_AS_DISTANCE, VOL_AS_LABELS } VolVoxelMode;

typedef struct {
  VolVoxelMode mode;
  bool has_colour; /* RGBA, in place of a mask or labels */
  double reach;    /* where distances stop; it may be infinite */
} VolVoxelising;

/* On the grid of a header. */
VolVolume *vol_mesh_voxelise(VolMesh *mesh, const VolHeader *grid, VolVoxelising settings,
                             VolJob *job, GError **error);
