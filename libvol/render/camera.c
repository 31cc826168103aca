#include "render/camera.h"

#include "core/base.h"
#include "model/header.h"
#include "render/vantage.h"

#define DEGREE (G_PI / 180)

/* In radii of the scene: a mild perspective, with the eye always outside. */
#define EYE_DISTANCE 4.5

enum { SURVEY_MARGIN = 60 };

static bool is_survey(const VolScene *scene) {
  return vol_scene_get_space(scene) == VOL_SPACE_SURVEY;
}

static bool is_oriented(const VolScene *scene) {
  return vol_scene_get_space(scene) != VOL_SPACE_NONE && !is_survey(scene);
}

static VolAffine get_volume_box(const VolHeader *header) {
  VolAffine to_index = {0};
  int world_axis[3] = {0, 1, 2};
  int sense[3] = {header->line_step[0] < 0 ? -1 : 1, header->line_step[1] < 0 ? -1 : 1, 1};

  if (header->space != VOL_SPACE_SURVEY)
    vol_header_match_axes(header, world_axis, sense);
  for (int axis = 0; axis < 3; axis++) {
    to_index.m[axis][world_axis[axis]] = (double)(sense[axis] * header->shape[axis]);
    to_index.m[axis][3] = sense[axis] > 0 ? -0.5 : (double)header->shape[axis] - 0.5;
  }
  return vol_affine_multiply(&header->affine, &to_index);
}

VolAffine vol_layer_get_box(const VolLayer *layer) {
  if (vol_layer_get_header(layer))
    return get_volume_box(vol_layer_get_header(layer));

  VolVector size = vol_vector_subtract(vol_vector(layer->bounds[1]), vol_vector(layer->bounds[0]));
  double least = vol_vector_length(size) * 1e-3 ?: 1;
  VolAffine box = {0};

  for (int axis = 0; axis < 3; axis++) {
    box.m[axis][axis] = MAX(layer->bounds[1][axis] - layer->bounds[0][axis], least);
    box.m[axis][3] = (layer->bounds[0][axis] + layer->bounds[1][axis] - box.m[axis][axis]) / 2;
  }
  return box;
}

static VolAffine get_scene_box(const VolScene *scene) {
  if (scene->layers->len == 0)
    return vol_affine_identity();
  return vol_layer_get_box(vol_scene_get_base(scene) ?: vol_scene_get_layer(scene, 0));
}

/* Left to itself, a survey is drawn half as tall as it is wide. */
double vol_scene_get_exaggeration(const VolScene *scene) {
  VolAffine box = get_scene_box(scene);

  if (!isnan(scene->exaggeration))
    return scene->exaggeration;
  if (!is_survey(scene))
    return 1;

  double ratio = 0.5 * fmax(vol_affine_spacing(&box, 0), vol_affine_spacing(&box, 1)) /
                 vol_affine_spacing(&box, 2);
  double digit = pow(10, floor(log10(ratio)));

  return round(ratio / digit) * digit;
}

/* The stage is the world as it is drawn: exaggerated, and with z up. */
static VolAffine get_stage(const VolScene *scene) {
  VolAffine stage = vol_affine_identity();

  stage.m[2][2] = vol_scene_get_exaggeration(scene) * (is_survey(scene) ? -1 : 1);
  return stage;
}

static void measure(const VolScene *scene, const VolAffine *from_world, VolVector *low,
                    VolVector *high) {
  *low = (VolVector){INFINITY, INFINITY, INFINITY};
  *high = vol_vector_scale(*low, -1);

  for (guint i = 0; i < MAX(scene->layers->len, 1); i++) {
    VolAffine box =
      scene->layers->len ? vol_layer_get_box(vol_scene_get_layer(scene, i)) : get_scene_box(scene);

    for (int corner = 0; corner < 8; corner++) {
      VolVector at = vol_affine_map(from_world, vol_box_get_corner(&box, corner));

      *low = (VolVector){fmin(low->x, at.x), fmin(low->y, at.y), fmin(low->z, at.z)};
      *high = (VolVector){fmax(high->x, at.x), fmax(high->y, at.y), fmax(high->z, at.z)};
    }
  }
}

void vol_camera_measure(const VolCamera *camera, const VolScene *scene, VolVector *low,
                        VolVector *high) {
  measure(scene, &camera->from_world, low, high);
}

/* `right` and `up` are on the stage, and `origin` is in the world. */
static void aim(VolCamera *camera, const VolScene *scene, VolVector right, VolVector up,
                VolVector origin) {
  VolAffine stage = get_stage(scene);
  VolAffine from_stage = vol_affine_inverse(&stage);
  VolAffine axes =
    vol_affine_from_columns(right, up, vol_vector_cross(right, up), vol_affine_map(&stage, origin));

  camera->to_world = vol_affine_multiply(&from_stage, &axes);
  camera->from_world = vol_affine_inverse(&camera->to_world);
}

static void get_slice_axes(const VolScene *scene, VolView view, VolVector *right, VolVector *up) {
  VolAffine axes = vol_affine_identity();
  bool is_mirrored =
    is_oriented(scene) && (view == VOL_VIEW_SAGITTAL || scene->convention == VOL_RADIOLOGICAL);

  if (scene->align == VOL_ALIGN_GRID || is_survey(scene)) {
    VolAffine stage = get_stage(scene);
    VolAffine box = get_scene_box(scene);

    axes = vol_affine_multiply(&stage, &box);
  }

  *right = vol_vector_unit(vol_affine_get_column(&axes, view == VOL_VIEW_SAGITTAL ? 1 : 0));
  *up = vol_affine_get_column(&axes, view == VOL_VIEW_AXIAL ? 1 : 2);
  *up = vol_vector_unit(vol_vector_move(*up, *right, -vol_vector_dot(*up, *right)));

  /* A map is seen from above, and a section has time growing downward. */
  if (is_survey(scene) && (view == VOL_VIEW_AXIAL ? vol_vector_cross(*right, *up).z : up->z) < 0)
    *up = vol_vector_scale(*up, -1);
  if (is_mirrored)
    *right = vol_vector_scale(*right, -1);
}

/* About x, then y, then z. */
static VolVector turn(VolVector vector, const double degrees[3]) {
  double parts[3];

  vol_vector_store(vector, parts);
  for (int axis = 0; axis < 3; axis++) {
    double sine = sin(degrees[axis] * DEGREE);
    double cosine = cos(degrees[axis] * DEGREE);
    double first = parts[(axis + 1) % 3];
    double second = parts[(axis + 2) % 3];

    parts[(axis + 1) % 3] = first * cosine - second * sine;
    parts[(axis + 2) % 3] = first * sine + second * cosine;
  }
  return vol_vector(parts);
}

/* The middle of the scene in the world, and its size along the axes of a slice that is not tilted.
 */
static VolVector find_middle(const VolScene *scene, VolView view, VolVector *size) {
  VolCamera camera;
  VolVector right;
  VolVector up;
  VolVector low;
  VolVector high;

  get_slice_axes(scene, view, &right, &up);
  aim(&camera, scene, right, up, (VolVector){0});
  measure(scene, &camera.from_world, &low, &high);
  *size = vol_vector_subtract(high, low);
  return vol_affine_map(&camera.to_world, vol_vector_move(low, *size, 0.5));
}

/* The pixels that a slice may take along one side of its pane. A survey leaves room for its axes.
 */
static double fill(const VolScene *scene, const VolPane *pane, int side) {
  double free = side - 2 * SURVEY_MARGIN * (pane->scale ?: 1);

  return is_survey(scene) ? CLAMP(free, 0.4 * side, 0.94 * side) : 0.94 * side;
}

static void make_slice(VolCamera *camera, const VolScene *scene, const VolPane *pane) {
  VolVector size;
  VolVector middle =
    vol_vector_move(find_middle(scene, pane->view, &size), vol_vector(scene->pan), 1);
  VolVector right;
  VolVector up;

  get_slice_axes(scene, pane->view, &right, &up);
  right = turn(right, scene->oblique);
  up = turn(up, scene->oblique);
  aim(camera, scene, right, up, vol_vector(scene->cursor));

  VolVector origin = vol_affine_map(&camera->from_world, middle);

  origin.z = pane->offset;
  aim(camera, scene, right, up, vol_affine_map(&camera->to_world, origin));
  camera->radius = vol_vector_length(size) / 2;
  camera->density = scene->zoom * (pane->density
                                     ?: fmin(fill(scene, pane, pane->width) / size.x,
                                             fill(scene, pane, pane->height) / size.y));
}

VolVector vol_direction_from_angles(double azimuth, double elevation) {
  return (VolVector){-sin(azimuth * DEGREE) * cos(elevation * DEGREE),
                     cos(azimuth * DEGREE) * cos(elevation * DEGREE), sin(elevation * DEGREE)};
}

static void make_3d(VolCamera *camera, const VolScene *scene, const VolPane *pane) {
  VolVector size;
  VolVector middle = find_middle(scene, VOL_VIEW_AXIAL, &size);
  VolVector right = vol_direction_from_angles(scene->azimuth + 90, 0);
  VolVector up =
    vol_vector_cross(vol_direction_from_angles(scene->azimuth, scene->elevation), right);

  /* The corners of a scan's box are empty, so they may fall outside the pane; its faces may not. */
  double longest = fmax(size.x, fmax(size.y, size.z)) / vol_vector_length(size);
  bool is_scan = is_oriented(scene) && vol_scene_get_base(scene);
  double margin =
    is_scan && pane->view != VOL_VIEW_PLANES ? CLAMP(1.25 * longest, 0.82, 1.04) : 1.04;

  aim(camera, scene, right, up, middle);

  VolVector pan = vol_affine_map_direction(&camera->from_world, vol_vector(scene->camera_pan));

  aim(camera, scene, right, up, vol_affine_map(&camera->to_world, (VolVector){pan.x, pan.y, 0}));
  camera->radius = vol_vector_length(size) / 2;
  camera->distance = scene->perspective ? EYE_DISTANCE * camera->radius : 0;
  camera->density =
    scene->camera_zoom * MIN(pane->width, pane->height) / (2 * camera->radius * margin);
}

VolCamera vol_camera_make(const VolScene *scene, const VolPane *pane) {
  VolCamera camera = {.width = pane->width, .height = pane->height};

  if (vol_view_is_slice(pane->view))
    make_slice(&camera, scene, pane);
  else if (pane->view == VOL_VIEW_WORLD)
    vol_vantage_aim(&camera, scene, vol_scene_peek_world(scene));
  else
    make_3d(&camera, scene, pane);
  return camera;
}

VolVector vol_camera_unproject(const VolCamera *camera, double x, double y) {
  return (VolVector){(x - camera->width / 2) / camera->density,
                     (camera->height / 2 - y) / camera->density, 0};
}

VolVector vol_camera_project(const VolCamera *camera, VolVector world) {
  VolVector at = vol_affine_map(&camera->from_world, world);
  double density = camera->density;

  if (camera->distance > 0)
    density /= fmax(1 - at.z / camera->distance, 1e-3);
  return (VolVector){camera->width / 2 + at.x * density, camera->height / 2 - at.y * density, at.z};
}

double vol_camera_get_slice_step(const VolCamera *camera, const VolScene *scene) {
  const VolLayer *base = vol_scene_get_base(scene);

  if (!base)
    return camera->radius / 100;

  /* The voxel axis that leaves the plane most steeply decides. */
  const VolAffine *grid = &vol_layer_get_header(base)->affine;
  VolAffine to_camera = vol_affine_multiply(&camera->from_world, grid);
  int best = 0;

  for (int axis = 1; axis < 3; axis++)
    if (fabs(to_camera.m[2][axis]) / vol_affine_spacing(&to_camera, axis) >
        fabs(to_camera.m[2][best]) / vol_affine_spacing(&to_camera, best))
      best = axis;
  return fabs(to_camera.m[2][best]);
}

double vol_camera_get_slab(const VolCamera *camera, const VolLayer *layer) {
  VolAffine box = vol_layer_get_box(layer);
  VolVector diagonal = vol_affine_map_direction(&box, (VolVector){1, 1, 1});

  return vol_vector_length(vol_affine_map_direction(&camera->from_world, diagonal)) /
         VOL_TRANSFER_SLABS;
}

static int get_crop_cuts(const VolCamera *camera, const VolScene *scene, VolHalfSpace *cuts) {
  VolAffine box = get_scene_box(scene);
  VolAffine from_box = vol_affine_multiply(&camera->from_world, &box);
  VolAffine to_box = vol_affine_inverse(&from_box);
  int count = 0;

  for (int axis = 0; axis < 3; axis++)
    for (int end = 0; end < 2; end++) {
      VolVector gradient = vol_vector(to_box.m[axis]);
      double factor = (end ? 1 : -1) / vol_vector_length(gradient);

      if (scene->crop[axis][end] != end)
        cuts[count++] = (VolHalfSpace){vol_vector_scale(gradient, factor),
                                       (scene->crop[axis][end] - to_box.m[axis][3]) * factor};
    }
  return count;
}

int vol_camera_get_cuts(const VolCamera *camera, const VolScene *scene,
                        VolHalfSpace cuts[VOL_CUTS]) {
  VolVector size;
  VolVector middle = vol_affine_map(&camera->from_world, find_middle(scene, VOL_VIEW_AXIAL, &size));
  VolAffine stage = get_stage(scene);
  VolAffine from_stage = vol_affine_inverse(&stage);
  VolAffine to_camera = vol_affine_multiply(&camera->from_world, &from_stage);
  int count = get_crop_cuts(camera, scene, cuts);

  for (int i = 0; i < VOL_CLIP_PLANES && !isnan(scene->clip[i][0]); i++) {
    const double *clip = scene->clip[i];
    VolVector normal =
      vol_affine_map_direction(&to_camera, vol_direction_from_angles(clip[0], clip[1]));

    /* The normal is shorter or longer than 1 where the camera counts in blocks. */
    cuts[count++] = (VolHalfSpace){normal, vol_vector_dot(normal, middle) +
                                             clip[2] * vol_vector_dot(normal, normal)};
  }
  return count;
}
