/* Files in our own formats, as the first release wrote them. Every later one must open them, so
 * never make them anew: a new version of a format adds a file. */
#include "support/test.h"

#include "core/paths.h"
#include "op/call.h"
#include "op/pyramid.h"
#include "recipe/document/scene-file.h"
#include "render/settings.h"

#include <vol/world.h>

enum { NX = 66, NY = 6, NZ = 4, FRAME = NX * NY * NZ };

static const double affine[3][4] = {{-2, 0.25, 0, 90}, {0, 3, 0.5, -126}, {0, 0, 4, -72}};

static char *find_sample(const char *name) {
  return g_build_filename(vol_paths_get_data(), "../tests/stable/formats", name, NULL);
}

static void fail_on_warning(const char *message, void *data) {
  ck_abort_msg("%s", message);
}

static VolJob *new_strict_job(void) {
  VolJob *job = vol_job_new();

  vol_job_on_warning(job, fail_on_warning, NULL);
  return job;
}

/* The formulas of the samples' voxels. */

static double ramp(double x, double y, double z, double frame) {
  return 0.5 * (2 * x + 100 * y - 300 * z + 1000 * frame) - 7;
}

static double halved_ramp(double x, double y, double z, double frame) {
  return ramp(2 * x + 0.5, 2 * y + 0.5, 2 * z + 0.5, frame);
}

static double box(double x, double y, double z, double frame) {
  return x >= 10 && x < 20 && y >= 1 && y < 4 && z >= 1 && z < 3;
}

static double ramp_in_box(double x, double y, double z, double frame) {
  return ramp(x, y, z, 1) * box(x, y, z, frame);
}

static void check_voxels(const VolVolume *volume, int64_t count,
                         double (*formula)(double, double, double, double)) {
  const int64_t *shape = vol_volume_get_header(volume)->shape;
  g_autofree float *voxels = test_volume_dup_voxels(volume);
  const float *voxel = voxels;
  int wrong = 0;

  ck_assert_int_eq(shape[0] * shape[1] * shape[2] * shape[3], count);
  for (int frame = 0; frame < shape[3]; frame++)
    for (int z = 0; z < shape[2]; z++)
      for (int y = 0; y < shape[1]; y++)
        for (int x = 0; x < shape[0]; x++)
          wrong += *voxel++ != formula(x, y, z, frame);
  ck_assert_int_eq(wrong, 0);
}

TEST(the_first_hdf5_layout_opens) {
  g_autofree char *path = find_sample("volume-1.h5");
  g_autoptr(VolJob) job = new_strict_job();
  g_autoptr(GError) error = NULL;
  g_autoptr(VolVolume) volume = vol_load(path, VOL_KIND_VOLUME, NULL, job, &error);

  ck_assert_ok(volume);

  const VolHeader *header = vol_volume_get_header(volume);
  g_autoptr(VolVolume) coarse = vol_pyramid_next(volume, job, &error);

  ck_assert_mem_eq(header->shape, ((int64_t[]){NX, NY, NZ, 2}), sizeof header->shape);
  ck_assert(header->type == VOL_INT16 && header->slope == 0.5 && header->intercept == -7);
  ck_assert(header->content == VOL_CONTENT_INTENSITY && header->space == VOL_SPACE_MNI);
  ck_assert(header->axis == VOL_AXIS_TIME && header->time_step == 1.5 && header->channels == 1);
  ck_assert_mem_eq(&header->affine, affine, sizeof affine);
  for (int axis = 0; axis < 3; axis++)
    ck_assert_int_eq(header->units[axis], VOL_UNIT_MM);
  ck_assert(g_str_has_prefix(vol_data_get_history(volume), "set-geometry --tr 1.5\n"));
  check_voxels(volume, 2 * FRAME, ramp);
  ck_assert_ok(coarse);
  check_voxels(coarse, 2 * FRAME / 8, halved_ramp);
}

/* One region that is all alike, and three that are not; air is all around. */
static VolBlock get_sample_block(int x, int y, int z) {
  if (x < -3 || x >= 32 || y < 0 || y >= 32 || z < -32 || z >= 2)
    return (VolBlock){0};
  if (x >= 0 && z < 0)
    return (VolBlock){255, 17};
  return (VolBlock){130 + x + y - z, 1 + (x + 3 + y) % 20};
}

static void check_blocks(const VolWorld *world) {
  VolBlockBox around = {{-4, -1, -33}, {33, 33, 3}};
  g_autofree VolBlock *blocks = g_new(VolBlock, 37 * 34 * 36);
  const VolBlock *block = blocks;
  g_autoptr(GError) error = NULL;
  int wrong = 0;

  ck_assert_ok(vol_world_read(world, &around, blocks, &error));
  for (int z = -33; z < 3; z++)
    for (int y = -1; y < 33; y++)
      for (int x = -4; x < 33; x++, block++)
        wrong += block->density != get_sample_block(x, y, z).density ||
                 block->material != get_sample_block(x, y, z).material;
  ck_assert_int_eq(wrong, 0);
}

TEST(the_first_world_format_opens) {
  g_autofree char *path = find_sample("world-1.volworld");
  g_autoptr(VolJob) job = new_strict_job();
  g_autoptr(GError) error = NULL;
  g_autoptr(VolWorld) world = vol_world_open(path, VOL_WORLD_READ, job, &error);
  double spawn[3];

  ck_assert_ok(world);
  check_blocks(world);

  VolBlockBox extent = vol_world_get_extent(world);

  ck_assert_mem_eq(&extent, (&(VolBlockBox){{-3, 0, -32}, {32, 32, 2}}), sizeof extent);
  ck_assert(!vol_world_is_endless(world));
  vol_world_get_spawn(world, spawn);
  ck_assert(spawn[0] == 1.5 && spawn[1] == 2.5 && spawn[2] == 2);
  ck_assert(vol_world_get_zone(world, -1, 0).water_table == -4.5);
  ck_assert(vol_world_get_zone(world, -1, 0).is_kept && !vol_world_get_zone(world, 0, 0).is_kept);
  ck_assert(vol_world_get_zone(world, 0, 0).water_table == -INFINITY);

  for (int i = 1; i < 256; i++) {
    VolBlockMaterial material = {"", {i, 255 - i, i / 2, 255 - i / 4}, i % 16, 3 * i % 256};

    g_snprintf(material.name, sizeof material.name, "grès %d", i);
    ck_assert_mem_eq(&vol_world_get_palette(world)[i], &material, sizeof material);
  }
}

/* Each must come back as the file has it. Of `layer`, or of `scene` if that is NULL. */
static void check_settings(GKeyFile *file, const char *group, const VolScene *scene,
                           const VolLayer *layer) {
  g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);

  for (char **key = keys + (layer != NULL); *key; key++) {
    g_autofree char *saved = g_key_file_get_string(file, group, *key, NULL);
    g_autofree char *now =
      layer ? vol_layer_dup_setting(layer, *key) : vol_scene_dup_setting(scene, *key);

    ck_assert_str_eq(now, saved);
  }
}

TEST(the_first_scene_format_opens) {
  g_autofree char *path = find_sample("scene-1.volscene");
  g_autoptr(VolJob) job = new_strict_job();
  g_autoptr(GError) error = NULL;
  g_autoptr(VolDocument) document = vol_scene_file_load(path, job, &error);
  g_autoptr(GKeyFile) file = g_key_file_new();

  ck_assert_ok(document && g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &error));

  const VolScene *scene = document->scene;

  ck_assert_int_eq(scene->layers->len, 4);
  check_settings(file, "scene", scene, NULL);
  for (guint i = 0; i < scene->layers->len; i++) {
    g_autofree char *group = g_strdup_printf("layer %u", i + 1);

    check_settings(file, group, NULL, vol_scene_get_layer(scene, i));
  }

  const VolLayer *base = vol_scene_get_layer(scene, 0);

  check_voxels(base->data, 2 * FRAME, ramp);
  check_voxels(vol_scene_get_layer(scene, 1)->data, FRAME, box);
  check_voxels(vol_scene_get_layer(scene, 2)->data, FRAME, ramp_in_box);

  /* A vertex for each face of a voxel on the box. */
  ck_assert_int_eq(vol_layer_get_vertices(vol_scene_get_layer(scene, 3))->count,
                   2 * (10 * 3 + 3 * 2 + 2 * 10));
  ck_assert(base->window[0] == -100 && base->window[1] == 700 && base->opacity == 0.75);
  ck_assert(scene->view == VOL_VIEW_MOSAIC && scene->convention == VOL_NEUROLOGICAL);
  ck_assert(scene->cursor[0] == 60 && scene->cursor[1] == -120 && scene->cursor[2] == -66);
}

static void check_recipe(const char *name, const char *const *options, const char *output) {
  g_autofree char *path = find_sample(name);
  g_autoptr(VolRecipe) recipe = vol_recipe_new();
  g_auto(VolArguments) arguments = vol_arguments_make();
  g_autoptr(VolJob) job = new_strict_job();
  g_autoptr(GError) error = NULL;

  g_ptr_array_add(arguments.files, find_sample("volume-1.h5"));
  ck_assert_ok(vol_recipe_add_file(recipe, path, &error) &&
               vol_recipe_sort_words(recipe, options, NULL, &arguments, &error) &&
               vol_recipe_bind(recipe, &arguments, &error));

  g_autoptr(VolCall) call = vol_recipe_run(recipe, NULL, NULL, NULL, job, &error);
  g_autoptr(VolVolume) saved = call ? vol_load(output, VOL_KIND_VOLUME, NULL, job, &error) : NULL;

  ck_assert_ok(saved);
  check_voxels(saved, FRAME, ramp_in_box);
}

TEST(the_first_recipe_format_runs) {
  check_recipe("saved-1.vol", VOL_ARGS("-o", "saved.h5"), "saved.h5");
  check_recipe("declared-1.vol", VOL_ARGS("--left", "10"), "volume-1 from 10.h5");
}
