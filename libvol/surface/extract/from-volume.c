#include "surface/extract/from-volume.h"

#include "core/base.h"
#include "model/mesh.h"
#include "model/views.h"
#include "op/call.h"

VolVolume *vol_call_dup_frame(const VolCall *call, GError **error) {
  int64_t frames = vol_call_get_header(call, NULL)->shape[3];
  int64_t frame = vol_call_get_int(call, "frame");

  if (frame >= frames) {
    vol_fail(error, VOL_ERROR_FAILED, _("There is no such frame: the last is %d"), (int)frames - 1);
    return NULL;
  }
  if (frames > 1 && !vol_call_is_given(call, "frame"))
    vol_job_warn(vol_call_get_job(call),
                 _("The volume has %d frames, and the first is used; --frame picks another"),
                 (int)frames);
  return vol_view_frame(vol_call_get_input(call, NULL), frame);
}

VolAffine vol_vertices_place_on_grid(VolVertices *vertices, const VolHeader *header) {
  VolAffine to_mesh = header->affine;
  double centre[3];
  double size = 0;

  for (int axis = 0; axis < 3; axis++) {
    centre[axis] = (double)header->shape[axis] / 2;
    size = MAX(size, (double)header->shape[axis] * vol_affine_spacing(&header->affine, axis));
  }
  vol_affine_apply(&header->affine, centre, centre);
  vol_vertices_choose_origin(vertices, centre, size);
  vertices->space = header->space;

  for (int axis = 0; axis < 3; axis++)
    to_mesh.m[axis][3] -= vertices->origin[axis];
  return to_mesh;
}
