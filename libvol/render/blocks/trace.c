#include "render/blocks/trace.h"

#include "core/base.h"
#include "render/blocks/terrain.h"
#include "render/vantage.h"
#include "world/snapshot.h"

/* Patterns start again after so many blocks, since floats could not hold them much farther out. */
enum { PATTERN_PERIOD = 1 << 15 };

/* In radians. At the equinox there, the sun rises at +x at 6, and stands toward -y at noon. */
#define LATITUDE 0.7

/* Blocks over which the thickest fog leaves 1/e of the light. */
#define THICKEST_FOG 60.0

static VolVector find_sun(double hour) {
  double angle = (hour - 12) / 12 * G_PI;

  return (VolVector){-sin(angle), -cos(angle) * sin(LATITUDE), cos(angle) * cos(LATITUDE)};
}

/* The shader counts from the table's corner, which keeps it exact however far the viewer goes. */
static void set_places(const VolPass *pass, const VolWorld *world) {
  const VolTerrain *terrain = pass->terrain;
  const int64_t *low = terrain->window.low;
  VolAffine placement = vol_world_get_placement(world);
  VolAffine from_world = vol_affine_inverse(&placement);
  VolAffine to_blocks = vol_affine_multiply(&from_world, &pass->camera.to_world);
  VolVector corner = {(double)low[0], (double)low[1], (double)low[2]};
  VolVector centre = vol_vector_subtract(terrain->centre, corner);
  bool is_cut = vol_world_is_endless(world) || terrain->reach < VOL_LONGEST_VIEW;

  for (int axis = 0; axis < 3; axis++)
    to_blocks.m[axis][3] -= (double)low[axis];
  vol_gl_set_affine("to_blocks", -1, &to_blocks);
  VOL_GL_SET("anchor", remainder(corner.x, PATTERN_PERIOD), remainder(corner.y, PATTERN_PERIOD),
             corner.z);
  VOL_GL_SET("water", fmax(vol_vantage_find_water(world, terrain->centre) - corner.z, -1e12));
  VOL_GL_SET("reach", centre.x, centre.y, is_cut ? 1 / terrain->reach : 0);
}

bool vol_trace_prepare(const VolPass *pass, GError **error) {
  const VolScene *scene = pass->scene;
  g_autofree char *definitions = g_strdup_printf("const int LOOK = %d;\n", scene->look);
  VolVector sun = find_sun(scene->hour);

  if (!vol_gl_use(pass->renderer->programs, definitions,
                  "view.glsl pixel.glsl blocks.glsl sky.glsl ground.glsl water.glsl world.comp",
                  error))
    return false;

  vol_terrain_bind(pass->terrain);
  set_places(pass, vol_volume_peek_world(pass->terrain->snapshot));
  VOL_GL_SET("sun", sun.x, sun.y, sun.z);
  VOL_GL_SET("clouds", scene->clouds);
  VOL_GL_SET("fog", pow(scene->fog, 3) / THICKEST_FOG);
  VOL_GL_SET("effects", scene->sun_shadows, scene->reflections,
             scene->occlusion && !pass->is_moving);
  return true;
}
