#include "io/history.h"
#include "support/test.h"

#include "op/call.h"
#include "recipe/document/change.h"
#include "recipe/document/scene-file.h"
#include "recipe/document/script.h"

#include <glib/gstdio.h>

enum { SIDE = 24, VOXELS = SIDE * SIDE * SIDE };

static float ripple(int64_t x, int64_t y, int64_t z) {
  return (float)(100 + 50 * sin(0.7 * (double)x + 0.3 * (double)y) + (double)z);
}

static VolLayer *make(VolDocument *document, VolChange *planned, GError *problem) {
  g_autoptr(VolChange) change = planned;
  g_autoptr(GError) error = problem;
  g_autoptr(VolJob) job = vol_job_new();

  ck_assert_ok(change && vol_change_prepare(change, job, &error));
  return vol_change_commit(change, document, job);
}

static VolLayer *run(VolDocument *document, VolLayer *layer, bool in_place,
                     const char *const *words) {
  GError *error = NULL;
  VolChange *change = vol_change_new_step(document, layer, words, in_place, &error);

  return make(document, change, error);
}

static void go_to(VolDocument *document, guint position) {
  make(document, vol_change_new_position(document, position), NULL);
}

static VolLayer *open_ripple(VolDocument *document, const char *name) {
  g_autoptr(VolVolume) volume = test_volume_new(SIDE, SIDE, SIDE, ripple);
  g_autofree char *path = g_canonicalize_filename(name, NULL);
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GError) error = NULL;

  ck_assert_ok(vol_save(volume, path, NULL, job, &error));
  return run(document, NULL, false, VOL_ARGS("read", path));
}

static bool holds(const VolVolume *volume, const float *expected) {
  g_autofree float *voxels = test_volume_dup_voxels(volume);

  return memcmp((const void *)voxels, (const void *)expected, VOXELS * sizeof(float)) == 0;
}

/* Smooths, finds a mask, paints on it, and normalises within it: the history branches and joins. */
static VolLayer *build(VolDocument *document, const char *fwhm) {
  VolLayer *scan = open_ripple(document, "it's a scan.nii");

  run(document, scan, true, VOL_ARGS("smooth", "--fwhm", fwhm));

  VolLayer *mask = run(document, scan, false, VOL_ARGS("threshold", "--min", "110"));

  run(document, mask, true, VOL_ARGS("paint", "--points", "2,2,2,20,9,5", "--radius", "3"));
  return run(document, scan, true,
             VOL_ARGS("normalize", "--method", "zscore", "--mask",
                      vol_document_get_node(document, mask)->name));
}

static VolVolume *replay(const char *text, const char *const *words) {
  g_auto(VolArguments) arguments = vol_arguments_make();
  g_autoptr(VolRecipe) recipe = vol_recipe_new();
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GError) error = NULL;

  ck_assert_ok(vol_recipe_add_text(recipe, text, &error) &&
               vol_recipe_sort_words(recipe, words, NULL, &arguments, &error) &&
               vol_recipe_bind(recipe, &arguments, &error));

  g_autoptr(VolCall) call = vol_recipe_run(recipe, NULL, NULL, NULL, job, &error);

  ck_assert_ok(call);
  return vol_ref(vol_call_get_output(call, NULL));
}

TEST(undo_and_redo_remake_results_that_were_dropped) {
  g_autoptr(VolDocument) document = vol_document_new();
  VolLayer *scan = open_ripple(document, "scan.nii");
  g_autofree float *original = test_volume_dup_voxels(scan->data);

  run(document, scan, true, VOL_ARGS("smooth", "--fwhm", "3"));

  g_autofree float *smoothed = test_volume_dup_voxels(scan->data);
  VolNode *smoothing = vol_document_get_node(document, scan);

  run(document, scan, true, VOL_ARGS("normalize", "--method", "zscore"));
  vol_document_trim(document, 0);
  ck_assert_ptr_null(smoothing->result);

  go_to(document, 2);
  ck_assert(holds(scan->data, smoothed));
  go_to(document, 1);
  ck_assert(holds(scan->data, original));
  ck_assert(!vol_document_is_modified(document));

  go_to(document, 0);
  ck_assert_uint_eq(document->scene->layers->len, 0);
  vol_document_trim(document, 0);
  go_to(document, 2);
  ck_assert(holds(vol_scene_get_layer(document->scene, 0)->data, smoothed));
  ck_assert(vol_document_is_modified(document));
}
END_TEST

TEST(settings_order_and_removal_are_undone) {
  g_autoptr(VolDocument) document = vol_document_new();
  uint64_t lower = open_ripple(document, "lower.nii")->id;
  VolLayer *upper = open_ripple(document, "upper.nii");
  uint64_t id = upper->id;

  for (int tenths = 1; tenths <= 3; tenths++) {
    upper->opacity = tenths / 10.0;
    ck_assert(vol_document_record_settings(document));
  }
  ck_assert(!vol_document_record_settings(document));
  ck_assert_uint_eq(document->position, 3);

  document->scene->crop[0][1] = 0.5;
  document->scene->zoom = 2;
  ck_assert(vol_document_record_settings(document));
  go_to(document, 3);
  ck_assert_double_eq(document->scene->crop[0][1], 1);
  ck_assert_double_eq(document->scene->zoom, 2);

  vol_document_move_layer(document, upper, 0);
  vol_document_remove_layer(document, upper);
  go_to(document, 4);
  ck_assert_uint_eq(vol_scene_get_layer(document->scene, 0)->id, id);
  ck_assert_double_eq(vol_document_find_layer(document, id)->opacity, 0.3);
  ck_assert_int_eq(vol_document_find_layer(document, id)->colormap, VOL_COLORMAP_HOT);

  go_to(document, 2);
  ck_assert_uint_eq(vol_scene_get_layer(document->scene, 0)->id, lower);
  ck_assert_double_gt(vol_document_find_layer(document, id)->opacity, 0.3);
}
END_TEST

TEST(changing_an_earlier_step_equals_starting_again) {
  g_autoptr(VolDocument) document = vol_document_new();
  g_autoptr(VolDocument) afresh = vol_document_new();
  VolLayer *scan = build(document, "2");
  g_autofree float *before = test_volume_dup_voxels(scan->data);
  g_autofree float *expected = test_volume_dup_voxels(build(afresh, "5")->data);

  make(document, vol_change_new_words(document, 2, VOL_ARGS("smooth", "--fwhm", "5"), NULL), NULL);
  ck_assert(holds(scan->data, expected) && !holds(scan->data, before));

  go_to(document, document->position - 1);
  ck_assert(holds(scan->data, before));
}
END_TEST

TEST(a_step_cannot_use_its_own_future) {
  g_autoptr(VolDocument) document = vol_document_new();
  g_autoptr(GError) error = NULL;

  build(document, "2");
  ck_assert_ptr_null(
    vol_change_new_words(document, 2, VOL_ARGS("smooth", "--fwhm", "2", "--mask", "@4"), &error));
  ck_assert_ptr_nonnull(strstr(error->message, "earlier steps"));
}
END_TEST

TEST(the_command_and_the_recipe_give_the_same_bits) {
  g_autoptr(VolDocument) document = vol_document_new();
  VolLayer *scan = build(document, "2");
  VolNode *node = vol_document_get_node(document, scan);
  g_autofree float *expected = test_volume_dup_voxels(scan->data);
  g_autofree char *command = vol_script_make_command(node, "result.nii");
  g_autoptr(VolVolume) commanded = replay(command, (const char *[]){NULL});
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GError) error = NULL;
  g_autofree char *recipe = NULL;

  ck_assert_msg(holds(commanded, expected), "%s", command);

  ck_assert_ok(vol_script_save_recipe(node, "steps.vol", job, &error) &&
               g_file_get_contents("steps.vol", &recipe, NULL, &error));
  ck_assert_ok(vol_script_save_result(node, node->result, "layer.nii", job, &error));
  ck_assert_int_eq(g_rename("it's a scan.nii", "another.nii"), 0);

  g_autoptr(VolVolume) followed = replay(recipe, VOL_ARGS("another.nii"));

  ck_assert_msg(holds(followed, expected), "%s", recipe);

  g_autofree char *history = vol_history_load("layer.nii", job, &error);
  g_autoptr(VolVolume) remade = replay(history, VOL_ARGS("another.nii"));

  ck_assert_msg(holds(remade, expected), "%s", history);
}
END_TEST

TEST(each_file_keeps_its_own_reading_options) {
  static uint8_t bytes[VOXELS] = {[100] = 1, [2000] = 1, [9000] = 1};
  g_autoptr(VolDocument) document = vol_document_new();
  g_autofree char *raw = g_canonicalize_filename("mask.raw", NULL);

  ck_assert(g_file_set_contents(raw, (char *)bytes, sizeof bytes, NULL));

  VolLayer *mask =
    run(document, NULL, false, VOL_ARGS("read", raw, "--raw-shape=24,24,24", "--raw-type=uint8"));
  VolLayer *scan = open_ripple(document, "scan.nii");

  run(document, scan, true,
      VOL_ARGS("normalize", "--method", "zscore", "--mask",
               vol_document_get_node(document, mask)->name));

  g_autofree float *expected = test_volume_dup_voxels(scan->data);
  g_autofree char *command =
    vol_script_make_command(vol_document_get_node(document, scan), "x.nii");
  g_autoptr(VolVolume) commanded = replay(command, (const char *[]){NULL});

  ck_assert_msg(holds(commanded, expected), "%s", command);
}
END_TEST

TEST(a_scene_file_reads_back_as_it_was_written) {
  g_autoptr(VolDocument) document = vol_document_new();
  VolLayer *scan = build(document, "2");
  g_autofree float *expected = test_volume_dup_voxels(scan->data);
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GError) error = NULL;

  scan->threshold = 1.0 / 3;
  document->scene->oblique[1] = 12.5;
  g_mkdir("scenes", 0700);

  g_autofree char *folder = vol_scene_file_dup_folder("scenes/a.volscene");
  g_autofree char *text = vol_scene_file_format(document, folder, &error);

  ck_assert_ok(text && g_file_set_contents("scenes/a.volscene", text, -1, &error));
  ck_assert_ptr_nonnull(strstr(text, "run=read '../it"));

  g_autoptr(VolDocument) loaded = vol_scene_file_load("scenes/a.volscene", job, &error);

  ck_assert_ok(loaded);
  ck_assert(holds(vol_scene_get_layer(loaded->scene, 0)->data, expected));
  ck_assert(!vol_document_is_modified(loaded));

  g_autofree char *again = vol_scene_file_format(loaded, folder, &error);

  ck_assert_str_eq(again, text);
}
END_TEST
