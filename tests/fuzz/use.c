#include "use.h"

#include "io/json.h"
#include "model/data.h"
#include "model/transform.h"

#include <math.h>
#include <vol/vol.h>

enum { SIDE = 12 };

static void read_corner(const VolVolume *volume, bool is_last) {
  static float voxels[SIDE * SIDE * SIDE];
  const int64_t *whole = vol_volume_get_header(volume)->shape;
  int64_t origin[4];
  int64_t shape[4];

  for (int axis = 0; axis < 4; axis++) {
    shape[axis] = MIN(whole[axis], axis < 3 ? SIDE : 1);
    origin[axis] = is_last ? whole[axis] - shape[axis] : 0;
  }

  VolTile tile = vol_tile_make(voxels, sizeof *voxels, origin, shape);
  g_autoptr(GError) error = NULL;

  g_assert(vol_volume_read(volume, VOL_FLOAT32, &tile, &error) == !error);
}

static void use_volume(const VolVolume *volume) {
  g_assert(vol_header_check(vol_volume_get_header(volume), NULL));
  read_corner(volume, false);
  read_corner(volume, true);
}

static void use_vertices(const VolVertices *vertices) {
  for (int64_t i = 0; i < vertices->count; i++)
    for (int axis = 0; axis < 3; axis++)
      g_assert(isfinite(vertices->origin[axis] + vertices->positions[i][axis]));
}

static void use_mesh(VolMesh *mesh) {
  const VolVertices *vertices = vol_mesh_get_vertices(mesh);
  const VolTriangles *triangles = vol_mesh_get_triangles(mesh);

  use_vertices(vertices);
  for (int64_t i = 0; i < triangles->count; i++)
    for (int corner = 0; corner < 3; corner++)
      g_assert(triangles->corners[i][corner] < vertices->count);
}

static void use_as_json(void *data) {
  g_autoptr(GString) json = g_string_new(NULL);

  vol_json_append_data(json, data);
  g_assert(g_utf8_validate(json->str, -1, NULL));
}

static void describe(void *data) {
  g_autoptr(VolCall) call = vol_call_new(vol_op_find("info", NULL));
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GError) error = NULL;

  vol_job_set_threads(job, 1);
  if (vol_call_add_input(call, NULL, data, &error) && vol_call_run(call, job, &error))
    use_as_json(vol_call_get_output(call, NULL));
}

void use_data(void *data) {
  switch (data ? vol_data_get_kind(data) : 0) {
  case VOL_KIND_VOLUME:
    use_volume(data);
    describe(data);
    break;
  case VOL_KIND_MESH:
    use_mesh(data);
    describe(data);
    break;
  case VOL_KIND_POINTS:
    use_vertices(vol_points_get_vertices(data));
    describe(data);
    break;
  case VOL_KIND_TRANSFORM:
    vol_transform_apply(data, (double[3]){1, 2, 3});
    break;
  case VOL_KIND_TABLE:
  case VOL_KIND_RECORD:
    use_as_json(data);
    break;
  default:
    break;
  }
}
