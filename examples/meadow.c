/* A game's first minute: make a world, drop a player into it, dig, light a lamp, mesh, and save.
 *
 *   cc meadow.c $(pkg-config --cflags --libs vol) -o meadow && ./meadow meadow.volworld */
#include <stdio.h>
#include <vol/generator.h>

static bool play(VolWorld *world, VolJob *job, GError **error) {
  double low[3] = {-0.3, -0.3, 60};
  double high[3] = {0.3, 0.3, 61.8};
  double fall[3] = {0, 0, -100};
  int contact[3];

  if (!vol_world_visit(world, low, 64, job, error) ||
      !vol_world_slide(world, low, high, fall, contact, error))
    return false;
  printf("The player lands at z = %g\n", low[2] + fall[2]);

  double eye[3] = {0.5, 0.5, high[2] + fall[2]};
  VolWorldHit hit;

  if (!vol_world_pick(world, eye, (double[]){20, 0.5, 28}, &hit, error))
    return false;
  printf("and looks at %s\n", vol_world_get_palette(world)[hit.contents.material].name);

  double x = (double)hit.block[0] + 0.5;
  VolBrush cave = {VOL_BRUSH_DIG, VOL_BRUSH_BALL, {x, 0.5, 20.5}, 6};
  VolBrush lamp = {VOL_BRUSH_ADD, VOL_BRUSH_CUBE, {x, 0.5, 20.5}, 0.5, VOL_BLOCK_LAMP};
  VolBlockBox beside = {{hit.block[0], 3, 20}, {hit.block[0] + 1, 4, 21}};
  uint8_t light;

  if (!vol_world_brush(world, &cave, error) || !vol_world_brush(world, &lamp, error) ||
      !vol_world_read_light(world, &beside, &light, error))
    return false;
  printf("Three blocks from the lamp: sunlight %d, lamp light %d\n", light / 16, light % 16);
  return true;
}

/* A game keeps its mesher, whose later updates give only the pieces that edits touched. */
static bool mesh(const VolWorld *world, VolJob *job, GError **error) {
  g_autoptr(VolMesher) mesher = vol_mesher_new(world, VOL_MESHER_BLOCKS);
  VolMesherView view = {.box = vol_world_get_extent(world)};
  g_autoptr(GPtrArray) pieces = vol_mesher_update(mesher, &view, job, error);
  int triangles = 0;

  if (!pieces)
    return false;
  for (guint i = 0; i < pieces->len; i++)
    triangles += ((VolMeshPiece *)pieces->pdata[i])->triangle_count;
  printf("%d triangles to draw\n", triangles);
  return true;
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  g_autoptr(VolJob) job = vol_job_new();

  vol_init();

  g_autoptr(VolWorld) world =
    vol_world_generate("flat", 1, (int64_t[]){64, 64, 64}, NULL, job, &error);

  if (world && play(world, job, &error) && mesh(world, job, &error) &&
      (argc < 2 || vol_world_save(world, argv[1], job, &error)))
    return 0;
  g_printerr("%s\n", error->message);
  return 1;
}
