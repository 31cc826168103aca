#include "io/mesh/space.h"

#include "core/base.h"
#include "model/data.h"
#include "model/points.h"
#include "model/skin.h"

#define AXES_NAMES "ras|lps|y-up"

const VolParam vol_mesh_params[] = {
  {.name = "mesh-space",
   .type = VOL_PARAM_CHOICE,
   .flags = VOL_PARAM_WRITING,
   .choices = AXES_NAMES,
   .fallback = "ras",
   .help = N_("The axes to write a mesh in: as they are, lps for 3D Slicer, or y-up for games")},
  {.name = "mesh-input-space",
   .type = VOL_PARAM_CHOICE,
   .flags = VOL_PARAM_READING,
   .choices = AXES_NAMES,
   .help = N_("The axes of a mesh whose file does not state them")},
  {.name = "texture",
   .type = VOL_PARAM_PATH,
   .flags = VOL_PARAM_READING,
   .help = N_("A PNG or JPEG picture to put on a mesh that has texture coordinates")},
  {0},
};

const char *vol_mesh_name_space(VolSpace space, VolAxes axes) {
  bool is_y_up = axes == VOL_AXES_Y_UP;

  if (axes == VOL_AXES_LPS)
    return "SPACE=LPS";
  if (space == VOL_SPACE_NONE)
    return is_y_up ? "SPACE=unknown UP=Y" : "SPACE=unknown";
  if (space == VOL_SPACE_SURVEY)
    return is_y_up ? "SPACE=survey UP=Y" : "SPACE=survey";
  return is_y_up ? "SPACE=RAS UP=Y" : "SPACE=RAS";
}

bool vol_mesh_parse_space(const char *comment, VolSpace *space, VolAxes *axes) {
  bool is_lps = strstr(comment, "SPACE=LPS");

  if (is_lps || strstr(comment, "SPACE=RAS"))
    *space = VOL_SPACE_SCANNER;
  else if (strstr(comment, "SPACE=survey"))
    *space = VOL_SPACE_SURVEY;
  else if (strstr(comment, "SPACE=unknown"))
    *space = VOL_SPACE_NONE;
  else
    return false;

  *axes = is_lps ? VOL_AXES_LPS : strstr(comment, " UP=Y") ? VOL_AXES_Y_UP : VOL_AXES_RAS;
  return true;
}

/* Both are rotations, so triangles stay outward. Subtracting from zero makes no -0. */
static void turn(double vector[3], VolAxes axes, bool to_file) {
  double y = vector[1];

  if (axes == VOL_AXES_LPS) {
    vector[0] = 0 - vector[0];
    vector[1] = 0 - y;
  } else {
    vector[1] = to_file ? vector[2] : 0 - vector[2];
    vector[2] = to_file ? 0 - y : y;
  }
}

static void turn_all(float (*vectors)[3], int64_t count, VolAxes axes, bool to_file) {
  for (int64_t i = 0; vectors && i < count; i++) {
    double vector[3] = {vectors[i][0], vectors[i][1], vectors[i][2]};

    turn(vector, axes, to_file);
    for (int axis = 0; axis < 3; axis++)
      vectors[i][axis] = (float)vector[axis];
  }
}

void vol_vertices_turn(VolVertices *vertices, VolAxes axes, bool to_file) {
  if (axes == VOL_AXES_RAS)
    return;
  turn(vertices->origin, axes, to_file);
  for (int64_t i = 0; vertices->exact && i < vertices->count; i++)
    turn(vertices->exact[i], axes, to_file);
  turn_all(vertices->positions, vertices->count, axes, to_file);
  turn_all(vertices->normals, vertices->count, axes, to_file);
}

void *vol_mesh_dup_for_file(void *data, const VolCall *call, VolAxes *axes, GError **error) {
  VolJob *job = vol_call_get_job(call);

  *axes = vol_call_get_choice(call, "mesh-space");
  if (*axes == VOL_AXES_RAS)
    return vol_ref(data);
  if (*axes == VOL_AXES_LPS && vol_data_get_vertices(data)->space == VOL_SPACE_SURVEY) {
    vol_fail(error, VOL_ERROR_USAGE, _("LPS is for anatomy, and these are survey coordinates"));
    return NULL;
  }

  bool is_mesh = vol_data_get_kind(data) == VOL_KIND_MESH;
  g_autoptr(VolData) copy =
    is_mesh ? (void *)vol_mesh_copy_shape(data, 0, job, error)
            : vol_points_select(data, NULL, vol_data_get_vertices(data)->count, job, error);

  if (!copy || (is_mesh && !vol_mesh_copy_skin((VolMesh *)copy, data, NULL, job, error)))
    return NULL;
  vol_data_set_history(copy, vol_data_get_history(data));
  vol_vertices_turn(vol_data_get_vertices(copy), *axes, true);
  return g_steal_pointer(&copy);
}
