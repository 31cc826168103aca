#include "support/test.h"

#include "world/physics/walker.h"

#include <vol/generator.h>

static void build(VolWorld *world, double x, double z, double radius) {
  VolBrush cube = {VOL_BRUSH_ADD, VOL_BRUSH_CUBE, {x, 0, z}, radius, VOL_BLOCK_STONE};

  ck_assert(vol_world_brush(world, &cube, NULL));
}

/* A floor at z = 0 from x = -16, a step of one block at x = 4, and a wall at x = 10. */
static VolWorld *make_yard(void) {
  g_autoptr(VolJob) job = vol_job_new();
  VolWorld *world = vol_world_new(job);

  build(world, 0, -16, 16);
  build(world, 8, -3, 4);
  build(world, 13, 1, 3);
  vol_world_set_spawn(world, (double[]){0, 0, 0});
  return world;
}

static void advance(VolWalker *walker, const VolWorld *world, double x, double z, double seconds) {
  ck_assert(vol_walker_advance(walker, world, (double[]){x, 0, z}, seconds, NULL));
}

TEST(a_walker_falls_hops_up_a_step_and_stops_at_a_wall) {
  g_autoptr(VolWorld) world = make_yard();
  VolWalker walker = {{0, 0, 20}};

  advance(&walker, world, 0, 0, 1);
  ck_assert_double_eq_tol(walker.feet[2], 20 - 30 / 2.0, 0.15);
  advance(&walker, world, 0, 0, 1);
  ck_assert_double_eq_tol(walker.feet[2], 0, 1e-3);

  advance(&walker, world, 6, 0, 5);
  ck_assert(walker.is_grounded);
  ck_assert_double_eq_tol(walker.feet[0], 9.7, 1e-3);
  ck_assert_double_eq_tol(walker.feet[2], 1, 1e-3);
}
END_TEST

TEST(a_flier_hovers_and_collides) {
  g_autoptr(VolWorld) world = make_yard();
  VolWalker walker = {{0, 0, 2}, .is_flying = true};

  advance(&walker, world, 5000, 0, 0.1);
  ck_assert_double_eq_tol(walker.feet[0], 9.7, 1e-3);
  ck_assert_double_eq(walker.feet[2], 2);
}
END_TEST

TEST(a_walker_floats_and_is_never_lost) {
  g_autoptr(VolWorld) world = make_yard();
  VolWalker walker = {{-20, 0, 0}};

  advance(&walker, world, 0, 0, 5);
  ck_assert_double_eq_tol(walker.feet[0], 0.5, 1e-9);

  walker.feet[2] = -9;
  ck_assert(vol_walker_find_room(&walker, world, NULL));
  ck_assert_double_eq(walker.feet[2], 0);

  vol_world_set_zone(world, 0, 0, &(VolZone){.water_table = 10});
  advance(&walker, world, 0, 0, 12);
  ck_assert(walker.is_afloat);
  ck_assert_double_eq_tol(walker.feet[2], 8.9, 0.01);
  advance(&walker, world, 0, -1, 4);
  ck_assert(walker.is_grounded);
}
END_TEST
