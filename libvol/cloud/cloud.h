/* What the operations on point clouds share. */
#pragma once

#include "core/vector.h"
#include "model/point-tree.h"
#include "model/points.h"

#include <vol/call.h>

extern const VolPort vol_cloud_inputs[];
extern const VolPort vol_cloud_outputs[];

#define VOL_NEIGHBOURS_PARAM(text)                                                                 \
  {                                                                                                \
    .name = "neighbors", .type = VOL_PARAM_INT, .fallback = "16", .min = 3,                        \
    .max = VOL_MOST_NEIGHBOURS - 1, .slider_min = 3, .slider_max = 64, .help = (text)              \
  }

/* The two ways to give the voxel size of a grid around a cloud. */
#define VOL_GRID_PARAMS(size_text)                                                                 \
  {.name = "spacing",                                                                              \
   .flags = VOL_PARAM_POSITIVE,                                                                    \
   .unit = VOL_WORLD_UNITS,                                                                        \
   .help = N_("The size of a voxel")},                                                             \
  {                                                                                                \
    .name = "size", .type = VOL_PARAM_INT, .min = 4, .max = 1 << 16, .slider_min = 32,             \
    .slider_max = 512, .help = (size_text)                                                         \
  }

/* In world coordinates. */
typedef struct {
  double low[3];
  double high[3];
} VolCloudBounds;

VolCloudBounds vol_cloud_find_bounds(const VolVertices *vertices);

/* Of the first input. */
const VolVertices *vol_call_get_vertices(const VolCall *call);

/* Fails unless there are so many, all at finite places. */
bool vol_cloud_require(const VolVertices *vertices, int least, GError **error);

/* For `check`. */
bool vol_cloud_check_grid(const VolCall *call, GError **error);

/* From --spacing or --size, or else from `size`. Fails if the size means nothing. */
bool vol_cloud_get_spacing(const VolCall *call, const VolCloudBounds *bounds, int size,
                           double *spacing, GError **error);

/* A float32 grid of `shape` voxels, with the bounds at its middle. */
bool vol_cloud_make_grid(const VolCloudBounds *bounds, VolSpace space, double spacing,
                         const double shape[3], VolHeader *header, GError **error);

/* The mean of the points in each cube of a grid that has a corner at the world's origin. */
VolPoints *vol_cloud_thin(VolPoints *points, double spacing, VolJob *job, GError **error);

/* The same, with cubes as much larger as the noise needs. If none will do, as among trees, they
 * are as asked. */
VolPoints *vol_cloud_thin_to_sheet(VolPoints *points, double spacing, VolJob *job, GError **error);

/* The unit normal, of either sign, of the plane that best fits some vertices. */
VolVector vol_cloud_fit_plane(const VolVertices *vertices, const VolNeighbour *neighbours,
                              int count);

typedef enum { VOL_FACING_AUTO, VOL_FACING_OUTWARD, VOL_FACING_INWARD, VOL_FACING_UP } VolFacing;

/* A few of a point's neighbours, near and far, along which the side of the surface is passed on. */
enum { VOL_LINKS = 6 };

typedef struct {
  uint32_t point;
  uint32_t others[VOL_LINKS];
} VolLinks;

/* Turns normals round so that they agree along the links, and each part faces as asked. */
bool vol_cloud_orient(const VolVertices *vertices, float (*normals)[3], const VolLinks *links,
                      VolFacing facing, VolJob *job, GError **error);

uint64_t vol_cloud_count_normals_bytes(int64_t count);

/* Oriented normals; they need vol_free(). If `viewpoint` is not NULL, they face that. */
void *vol_cloud_find_normals(const VolVertices *vertices, int neighbours, VolFacing facing,
                             const double *viewpoint, VolJob *job, GError **error);

/* Gives a new mesh the colours of a cloud. If `reach` is finite, the result has only the triangles
 * that are so near to the points, and face as their normals do. */
VolMesh *vol_cloud_dress(VolMesh *mesh, const VolVertices *points, const VolPointTree *tree,
                         double reach, VolJob *job, GError **error);

/* The value with that share of the others below it. It sorts them. */
double vol_cloud_find_quantile(double *values, int64_t count, double share);
