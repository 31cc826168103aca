#include "cloud/cloud.h"

#include "core/base.h"
#include "model/header.h"
#include "surface/edit.h"

#include <stdlib.h>

const VolPort vol_cloud_inputs[] = {{"input", VOL_KIND_POINTS, .help = N_("The point cloud")}, {0}};
const VolPort vol_cloud_outputs[] = {{"output", VOL_KIND_POINTS, .help = N_("The new cloud")}, {0}};

VolCloudBounds vol_cloud_find_bounds(const VolVertices *vertices) {
  VolCloudBounds bounds;

  vol_vertices_find_bounds(vertices, bounds.low, bounds.high);
  return bounds;
}

const VolVertices *vol_call_get_vertices(const VolCall *call) {
  return vol_data_get_vertices(vol_call_get_input(call, NULL));
}

bool vol_cloud_require(const VolVertices *vertices, int least, GError **error) {
  if (vertices->count < least)
    return vol_fail(error, VOL_ERROR_FAILED, _("There are too few points: %d, and this needs %d"),
                    (int)vertices->count, least);
  return vol_vertices_check(vertices, error);
}

bool vol_cloud_check_grid(const VolCall *call, GError **error) {
  return !vol_call_has(call, "spacing") || !vol_call_has(call, "size") ||
         vol_fail(error, VOL_ERROR_USAGE, _("Give --spacing or --size, not both"));
}

bool vol_cloud_get_spacing(const VolCall *call, const VolCloudBounds *bounds, int size,
                           double *spacing, GError **error) {
  double longest = 0;

  for (int axis = 0; axis < 3; axis++)
    longest = fmax(longest, bounds->high[axis] - bounds->low[axis]);
  if (vol_call_has(call, "size"))
    size = (int)vol_call_get_int(call, "size");

  *spacing = vol_call_has(call, "spacing") ? vol_call_get_real(call, "spacing") : longest / size;
  return *spacing > 0 || vol_fail(error, VOL_ERROR_FAILED, _("All the points are at one place"));
}

bool vol_cloud_make_grid(const VolCloudBounds *bounds, VolSpace space, double spacing,
                         const double shape[3], VolHeader *header, GError **error) {
  if (!(shape[0] * shape[1] * shape[2] < (double)VOL_MAX_VOXELS))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The grid would have %g × %g × %g voxels. Give a larger --spacing, or remove "
                      "outliers first"),
                    shape[0], shape[1], shape[2]);

  *header = vol_header_make(VOL_FLOAT32, (int64_t)shape[0], (int64_t)shape[1], (int64_t)shape[2]);
  header->space = space;
  for (int axis = 0; axis < 3; axis++) {
    double middle = (bounds->low[axis] + bounds->high[axis]) / 2;

    header->affine.m[axis][axis] = spacing;
    header->affine.m[axis][3] = middle - spacing * (shape[axis] - 1) / 2;
    if (vol_header_is_oriented(header))
      header->units[axis] = VOL_UNIT_MM;
  }
  return vol_header_check(header, error);
}

static int compare_values(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double vol_cloud_find_quantile(double *values, int64_t count, double share) {
  qsort(values, count, sizeof *values, compare_values);
  return values[MIN((int64_t)(share * (double)count), count - 1)];
}
