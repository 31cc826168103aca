/* Random worlds, written in each format and read again. */
#include "support/test.h"

#include "op/call.h"
#include "world/state.h"

enum { TRIALS = 12 };

/* Anywhere that a block may be, and long enough on one axis to cross a zone or a model. */
static VolBlockBox choose_box(GRand *random) {
  int long_axis = g_rand_int_range(random, 0, 4);
  VolBlockBox box;

  for (int axis = 0; axis < 3; axis++) {
    int reach = g_rand_boolean(random) ? 20 : (axis < 2 ? VOL_WORLD_REACH : VOL_WORLD_HEIGHT) - 300;

    box.low[axis] = g_rand_int_range(random, -reach, reach);
    box.high[axis] = box.low[axis] + g_rand_int_range(random, 1, axis == long_axis ? 300 : 36);
  }
  return box;
}

/* Runs of air and of any block at all. The corners are solid, so that the extent is the box. */
static VolBlock *choose_blocks(GRand *random, int64_t count) {
  VolBlock *blocks = g_new(VolBlock, count);
  double changes = pow(10, -g_rand_int_range(random, 0, 5));
  VolBlock block = {0};

  for (int64_t i = 0; i < count; i++) {
    if (g_rand_double(random) < changes)
      block =
        g_rand_boolean(random) ? (VolBlock){0} : (VolBlock){g_rand_int(random), g_rand_int(random)};
    blocks[i] = block;
  }
  blocks[0] = blocks[count - 1] = (VolBlock){UINT8_MAX, 1};
  return blocks;
}

/* Of few colours, so that many materials share one. */
static void choose_settings(GRand *random, VolWorld *world) {
  for (int i = 1; i < VOL_MATERIALS; i++) {
    bool glows = g_rand_boolean(random);
    VolBlockMaterial material = {
      .name = "\"é\\, {\"name\": \n",
      .colour = {g_rand_int(random) & 0x81, g_rand_int(random) & 3, 200, g_rand_int(random)},
      .emission = glows ? g_rand_int_range(random, 0, VOL_FULL_LIGHT + 1) : 0,
      .reflectance = glows ? 0 : g_rand_int(random),
    };

    vol_world_set_material(world, i, &material);
  }
  vol_world_set_spawn(world, (double[]){g_rand_double_range(random, -1e9, 1e9), 0.1, -3});
  vol_world_set_zone(world, -1, 300, &(VolZone){g_rand_double(random), true});
}

static void compare_settings(const VolWorld *world, const VolWorld *back, bool is_vox) {
  const VolWorldSettings *sent = &world->settings;
  const VolWorldSettings *got = &back->settings;

  ck_assert_mem_eq(&sent->extent, &got->extent, sizeof sent->extent);
  for (int i = 1; i < VOL_MATERIALS; i++) {
    ck_assert_mem_eq(sent->palette[i].colour, got->palette[i].colour, 4);
    ck_assert_int_eq(sent->palette[i].emission, got->palette[i].emission);
    ck_assert_int_eq(sent->palette[i].reflectance, got->palette[i].reflectance);
    ck_assert_str_eq(is_vox ? "" : sent->palette[i].name, got->palette[i].name);
  }
  for (int axis = 0; axis < 3 && !is_vox; axis++)
    ck_assert(sent->spawn[axis] == got->spawn[axis]);
  ck_assert(is_vox || vol_world_get_zone(world, -1, 300).water_table ==
                        vol_world_get_zone(back, -1, 300).water_table);
}

static void try_seed(guint32 seed, const char *path) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(VolWorld) world = vol_world_new(job);
  VolBlockBox box = choose_box(random);
  int64_t count = vol_blocks_count(&box);
  g_autofree VolBlock *sent = choose_blocks(random, count);
  g_autofree VolBlock *got = g_new(VolBlock, count);
  bool is_vox = g_str_has_suffix(path, ".vox");

  choose_settings(random, world);
  ck_assert_ok(vol_world_write(world, &box, sent, &error));

  g_autoptr(VolVolume) volume = vol_world_snapshot(world, VOL_WORLD_DENSITY, NULL);
  g_autoptr(VolVolume) loaded = NULL;

  ck_assert_ok(vol_save(volume, path, NULL, job, &error));
  ck_assert_ok(loaded = vol_load(path, VOL_KIND_VOLUME, NULL, job, &error));
  ck_assert_ok(vol_world_read(vol_volume_peek_world(loaded), &box, got, &error));

  for (int64_t i = 0; i < count && is_vox; i++)
    sent[i] = sent[i].density >= VOL_SOLID ? (VolBlock){UINT8_MAX, MAX(sent[i].material, 1)}
                                           : (VolBlock){0};
  ck_assert_msg(memcmp(sent, got, count * sizeof *got) == 0, "%s, seed %u", path, seed);
  compare_settings(world, vol_volume_peek_world(loaded), is_vox);
}

TEST(a_random_world_comes_back_from_each_format) {
  for (const char *const *path = VOL_ARGS("w.volworld", "w.volzones", "w.vox"); *path; path++)
    for (guint32 seed = 1; seed <= TRIALS; seed++)
      try_seed(seed, *path);
}
END_TEST
