#include "io/mesh/space.h"

#include "core/base.h"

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

static void turn_all(float (*vectors)[3], int64_t count, VolAxes axes) {
  for (int64_t i = 0; vectors && i < count; i++)
    vol_vector_to_floats(vol_axes_turn(axes, vol_vector_from_floats(vectors[i]), false),
                         vectors[i]);
}

void vol_vertices_turn(VolVertices *vertices, VolAxes axes) {
  if (axes == VOL_AXES_RAS)
    return;

  vol_vector_store(vol_axes_turn(axes, vol_vector(vertices->origin), false), vertices->origin);
  for (int64_t i = 0; vertices->exact && i < vertices->count; i++)
    vol_vector_store(vol_axes_turn(axes, vol_vector(vertices->exact[i]), false),
                     vertices->exact[i]);
  turn_all(vertices->positions, vertices->count, axes);
  turn_all(vertices->normals, vertices->count, axes);
}
