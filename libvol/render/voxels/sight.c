#include "render/voxels/sight.h"

#include "core/base.h"

enum { LARGEST_TABLE = 1 << 21, LONGEST_TABLE = 2048 };

/* What a pass can show, in camera space. */
typedef struct {
  VolHalfSpace walls[VOL_CUTS + 6];
  int count;
  VolVector corners[8];
} Sight;

int vol_sight_choose_level(const VolPass *pass, const VolHeader *full) {
  VolAffine to_index = vol_affine_inverse(&full->affine);
  VolAffine from_camera = vol_affine_multiply(&to_index, &pass->camera.to_world);
  double voxels = fmin(vol_affine_spacing(&from_camera, 0), vol_affine_spacing(&from_camera, 1));

  if (pass->scene->full_resolution)
    return 0;

  /* So that orbiting does not change the level. */
  if (vol_view_is_3d(pass->pane->view))
    voxels = cbrt(fabs(vol_affine_determinant(&from_camera)));
  return (int)CLAMP(floor(log2(voxels / pass->camera.density)), 0, 32);
}

static Sight make_sight(const VolPass *pass, const VolLayer *layer) {
  const VolCamera *camera = &pass->camera;
  const VolRect *rect = &pass->rect;
  bool is_3d = vol_view_is_3d(pass->pane->view);
  double nearness = camera->distance > 0 ? 1 / camera->distance : 0;
  VolVector low = vol_camera_unproject(camera, rect->x, rect->y + rect->height);
  VolVector high = vol_camera_unproject(camera, rect->x + rect->width, rect->y);

  low.z = is_3d ? -camera->radius : 0;
  high.z = is_3d ? camera->radius : 0;

  Sight sight = {{{{1, 0, high.x * nearness}, high.x},
                  {{0, 1, high.y * nearness}, high.y},
                  {{-1, 0, -low.x * nearness}, -low.x},
                  {{0, -1, -low.y * nearness}, -low.y},
                  {{0, 0, 1}, high.z},
                  {{0, 0, -1}, -low.z}},
                 6};

  if (is_3d && layer->clipped)
    sight.count += vol_camera_get_cuts(camera, pass->scene, sight.walls + sight.count);
  for (int corner = 0; corner < 8; corner++) {
    double z = corner & 4 ? high.z : low.z;

    sight.corners[corner] = (VolVector){(corner & 1 ? high.x : low.x) * (1 - z * nearness),
                                        (corner & 2 ? high.y : low.y) * (1 - z * nearness), z};
  }
  return sight;
}

/* In bricks. False if it is too large for a page table. */
static bool find_box(const Sight *sight, const VolAffine *to_index, const int64_t shape[3],
                     VolBox *box) {
  double count = 1;

  for (int axis = 0; axis < 3; axis++) {
    double last = (double)shape[axis] - 1;
    double low = INFINITY;
    double high = -INFINITY;

    for (int corner = 0; corner < 8; corner++) {
      double index = vol_vector_dot(vol_vector(to_index->m[axis]), sight->corners[corner]) +
                     to_index->m[axis][3];

      low = fmin(low, index - 0.01);
      high = fmax(high, index + 0.51);
    }
    box->low[axis] = (int64_t)CLAMP(low, 0, last) / VOL_PAGE_STRIDE;
    box->high[axis] = (int64_t)CLAMP(high, 0, last) / VOL_PAGE_STRIDE + 1;
    count *= (double)(box->high[axis] - box->low[axis]);
    if (box->high[axis] - box->low[axis] > LONGEST_TABLE)
      return false;
  }
  return count <= LARGEST_TABLE;
}

/* A brick serves places from half a voxel before its first, which round up to that. The last brick
 * of a level may serve them up to half a voxel past its end. */
static bool is_in_sight(const Sight *sight, const VolAffine *to_camera, const VolPage *page) {
  double half = VOL_PAGE_STRIDE / 2.0;
  VolVector middle =
    vol_affine_map(to_camera, (VolVector){page->brick[0] * VOL_PAGE_STRIDE + half,
                                          page->brick[1] * VOL_PAGE_STRIDE + half,
                                          page->brick[2] * VOL_PAGE_STRIDE + half});

  for (const VolHalfSpace *wall = sight->walls; wall < sight->walls + sight->count; wall++) {
    double reach = 0;

    for (int axis = 0; axis < 3; axis++)
      reach += fabs(vol_vector_dot(wall->normal, vol_affine_get_column(to_camera, axis)));
    if (vol_vector_dot(wall->normal, middle) - reach * (half + 0.51) > wall->offset)
      return false;
  }
  return true;
}

bool vol_sight_list_pages(const VolPass *pass, const VolLayer *layer, const VolHeader *header,
                          int most, VolPageList *list) {
  VolAffine to_camera = vol_affine_multiply(&pass->camera.from_world, &header->affine);
  VolAffine to_index = vol_affine_inverse(&to_camera);
  Sight sight = make_sight(pass, layer);
  const VolBox *box = &list->box;
  VolPage page = {list->level};
  int32_t *at = page.brick;

  g_array_set_size(list->pages, 0);
  if (!find_box(&sight, &to_index, header->shape, &list->box))
    return false;

  for (at[2] = (int32_t)box->low[2]; at[2] < box->high[2]; at[2]++)
    for (at[1] = (int32_t)box->low[1]; at[1] < box->high[1]; at[1]++)
      for (at[0] = (int32_t)box->low[0]; at[0] < box->high[0]; at[0]++)
        if (is_in_sight(&sight, &to_camera, &page) &&
            (int)g_array_append_val(list->pages, page)->len > most)
          return false;
  return true;
}
