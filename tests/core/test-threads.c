/* What the core shares between threads. These tell most under `./dev test --threads`. */
#include "core/parallel.h"
#include "core/source.h"
#include "model/bricks.h"
#include "model/data.h"
#include "support/test.h"

#include <stdatomic.h>
#include <unistd.h>

enum { CALLERS = 3 };

/* Runs `work` on several threads at once. Each must return non-NULL. */
static void run_together(GThreadFunc work, void *data) {
  GThread *threads[CALLERS];

  for (int i = 0; i < CALLERS; i++)
    threads[i] = g_thread_new(NULL, work, data);
  for (int i = 0; i < CALLERS; i++)
    ck_assert_ptr_nonnull(g_thread_join(threads[i]));
}

static VolJob *new_job(uint64_t memory) {
  VolJob *job = vol_job_new();

  vol_job_set_threads(job, 4);
  vol_job_set_memory(job, memory);
  return job;
}

typedef struct {
  VolJob *job;
  int64_t squares[4]; /* by worker */
  int64_t emitted;
  int64_t total;
} Sum;

static bool square(int64_t index, int worker, void *data, GError **error) {
  Sum *sum = data;

  sum->squares[worker] = index * index;
  if (index == 500)
    vol_job_cancel(sum->job);
  return true;
}

static bool add_in_order(int64_t index, int worker, void *data, GError **error) {
  Sum *sum = data;

  sum->total += sum->squares[worker];
  return index == sum->emitted++ || vol_fail(error, VOL_ERROR_FAILED, "out of order");
}

static void *sum_then_cancel(void *unused) {
  g_autoptr(VolJob) job = new_job(1 << 20);
  g_autoptr(GError) error = NULL;
  Sum whole = {job};
  Sum cut = {job};
  bool ok = vol_parallel_run(job, &(VolLoop){300, 0, square, add_in_order, &whole}, NULL) &&
            whole.total == 299 * 300 * 599 / 6 &&
            !vol_parallel_run(job, &(VolLoop){9000, 0, square, add_in_order, &cut}, &error) &&
            error->code == VOL_ERROR_CANCELLED && cut.emitted <= 504;

  return GINT_TO_POINTER(ok);
}

TEST(callers_share_the_pool_and_are_cancelled_apart) {
  run_together(sum_then_cancel, NULL);
}

typedef struct {
  VolBricks *bricks;
  atomic_int next;
} Shelves;

static bool stripe_is(VolBricks *bricks, int64_t z, uint8_t first, bool writes) {
  uint8_t voxels[4 * VOL_BRICK];
  VolTile row =
    vol_tile_make(voxels, 1, (int64_t[]){0, 0, z, 0}, (int64_t[]){sizeof voxels, 1, 1, 1});

  for (size_t x = 0; x < sizeof voxels; x++)
    voxels[x] = first + x;
  if ((writes && !vol_bricks_write(bricks, &row, NULL)) || !vol_bricks_read(bricks, &row, NULL))
    return false;
  for (size_t x = 0; x < sizeof voxels; x++)
    if (voxels[x] != (uint8_t)(first + x))
      return false;
  return true;
}

static void *write_own_bricks(void *data) {
  Shelves *shelves = data;
  int64_t z = (int64_t)VOL_BRICK * ++shelves->next;
  bool ok = true;

  for (int round = 0; ok && round < 20; round++) {
    ok = stripe_is(shelves->bricks, z, round, true);

    g_autoptr(VolBricks) snapshot = vol_bricks_snapshot(shelves->bricks);

    ok = ok && stripe_is(shelves->bricks, z, 100, true) && stripe_is(snapshot, z, round, false) &&
         stripe_is(snapshot, 0, 7, false);
  }
  return GINT_TO_POINTER(ok);
}

TEST(threads_write_read_and_snapshot_a_store_that_spills) {
  g_autoptr(VolJob) job = new_job(1 << 19);
  g_autoptr(VolBricks) bricks = vol_bricks_new(1, job);

  ck_assert(stripe_is(bricks, 0, 7, true));
  run_together(write_own_bricks, &(Shelves){bricks});
}

static void *dup_voxels(void *volume) {
  float *voxels = test_volume_dup_voxels(volume);

  vol_unref(volume);
  return voxels;
}

TEST(snapshots_of_a_world_are_read_while_it_is_dug) {
  g_autoptr(VolJob) job = new_job(1 << 19);
  g_autoptr(GError) error = NULL;
  g_autoptr(VolWorld) world =
    vol_world_generate("flat", 1, (int64_t[]){64, 64, 64}, NULL, job, &error);
  VolBrush dig = {VOL_BRUSH_DIG, VOL_BRUSH_BALL, {32, 32, 30}, 9};

  ck_assert_ok(world);
  for (VolWorldChannel channel = VOL_WORLD_DENSITY; channel <= VOL_WORLD_SUNLIGHT; channel++) {
    GThread *readers[2];

    for (int i = 0; i < 2; i++)
      readers[i] = g_thread_new(NULL, dup_voxels, vol_world_snapshot(world, channel, NULL));
    ck_assert_ok(vol_world_brush(world, &dig, &error));

    g_autofree void *dug = dup_voxels(vol_world_snapshot(world, channel, NULL));

    ck_assert_ok(vol_world_undo(world, &error));

    g_autofree void *before = dup_voxels(vol_world_snapshot(world, channel, NULL));

    ck_assert(memcmp(dug, before, sizeof(float[64][64][64])) != 0);
    for (int i = 0; i < 2; i++) {
      g_autofree void *seen = g_thread_join(readers[i]);

      ck_assert(memcmp(seen, before, sizeof(float[64][64][64])) == 0);
    }
  }
}

static VolData *load_zeros(const char *shape, off_t bytes, bool will_save) {
  const char *options[] = {"raw-shape", shape, "raw-type", "uint8", NULL};
  g_autoptr(VolJob) job = new_job(1 << 20);
  g_autoptr(GError) error = NULL;

  ck_assert_ok(g_file_set_contents_full("zeros.raw", "", 0, 0, 0666, &error));
  ck_assert_int_eq(truncate("zeros.raw", bytes), 0);
  vol_job_expect_to_save(job, will_save);

  VolData *data = vol_load("zeros.raw", VOL_KIND_VOLUME, options, job, &error);

  ck_assert_ok(data);
  return data;
}

/* `head -c 2M /dev/zero | sha256sum` */
static void *check_sum(void *source) {
  g_autoptr(VolJob) job = vol_job_new();

  return GINT_TO_POINTER(
    g_str_equal(vol_source_get_checksum(source, job, NULL),
                "sha256:5647f05ec18958947d32874eeb788fa396a05d0bab7c1b71f112ceb7e9b31eee"));
}

TEST(a_source_is_hashed_ahead_only_for_a_job_that_will_save) {
  for (int will_save = 0; will_save < 2; will_save++) {
    g_autoptr(VolData) data = load_zeros("128,128,128", 1 << 21, will_save);
    VolSource *source = data->sources->pdata[0];

    ck_assert_int_eq(source->hasher != NULL, will_save);
    run_together(check_sum, source);
  }
}

TEST(hashing_ahead_holds_up_neither_cancelling_nor_freeing) {
  g_autoptr(VolData) data = load_zeros("1024,1024,512", 1 << 29, true);
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GError) error = NULL;

  vol_job_cancel(job);
  ck_assert_ptr_null(vol_source_get_checksum(data->sources->pdata[0], job, &error));
  ck_assert_int_eq(error->code, VOL_ERROR_CANCELLED);
}
