/* A volume may be read from its file long after it was loaded. */
#include "op/registry.h"
#include "support/test.h"

#include <unistd.h>

static float noise(int64_t x, int64_t y, int64_t z) {
  return (float)((uint32_t)(x + 41 * y + 1601 * z) * 2654435761U >> 24);
}

static void ignore(const char *message, void *data) {
}

/* Cuts every file in the folder to a third, or removes it. */
static void spoil(const char *path, bool removes) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

  for (const char *name; (name = g_dir_read_name(folder));) {
    g_autoptr(GError) error = NULL;
    g_autofree char *file = g_build_filename(path, name, NULL);
    g_autofree char *bytes = NULL;
    size_t length;

    ck_assert_ok(g_file_get_contents(file, &bytes, &length, &error));
    ck_assert_int_eq(removes ? unlink(file) : truncate(file, (off_t)length / 3), 0);
  }
}

/* Returns whether reading failed. */
static bool read_spoiled(VolVolume *volume, const char *extension, bool removes) {
  static const char *const raw[] = {"raw-shape", "40,40,40", "raw-type", "float32", NULL};
  g_autofree char *path = g_strconcat("spoiled/a", extension, NULL);
  const char *const *options = g_str_has_prefix(extension, ".raw") ? raw : NULL;
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(GError) error = NULL;
  g_autofree char *maps = NULL;

  vol_job_on_warning(job, ignore, NULL);
  ck_assert_ok(vol_save(volume, path, NULL, job, &error));

  g_autoptr(VolVolume) early = vol_load(path, VOL_KIND_VOLUME, options, job, &error);

  ck_assert_ok(early);

  g_autofree float *expected = test_volume_dup_voxels(early);
  const VolHeader header = *vol_volume_get_header(early);

  /* With no room, whatever can be left in the file is left there. */
  g_clear_pointer(&early, vol_unref);
  vol_job_set_memory(job, 1 << 16);

  g_autoptr(VolVolume) late = vol_load(path, VOL_KIND_VOLUME, options, job, &error);
  size_t bytes = header.shape[0] * header.shape[1] * header.shape[2] * sizeof(float);
  g_autofree float *found = g_malloc(bytes);
  VolTile all = vol_tile_make(found, sizeof(float), (int64_t[4]){0}, header.shape);

  ck_assert_ok(late && g_file_get_contents("/proc/self/maps", &maps, NULL, &error));
  ck_assert_msg(!strstr(maps, "/spoiled/"), "%s is mapped", path);
  spoil("spoiled", removes);
  if (vol_volume_read(late, VOL_FLOAT32, &all, &error))
    ck_assert_msg(memcmp(found, expected, bytes) == 0, "%s gave other voxels", path);
  else
    ck_assert_msg(strstr(error->message, path), "%s", error->message);
  spoil("spoiled", true);
  return error != NULL;
}

TEST(a_file_that_shrinks_or_vanishes_gives_its_voxels_or_an_error) {
  g_autoptr(VolVolume) volume = test_volume_new(40, 40, 40, noise);
  int refusals = 0;

  g_mkdir_with_parents("spoiled", 0777);
  for (int i = 0; vol_format_get(i); i++) {
    const VolFormat *format = vol_format_get(i);
    g_auto(GStrv) extensions = g_strsplit(format->extensions, "|", -1);

    if (!format->read || !format->write || !(format->kinds & VOL_KIND_VOLUME))
      continue;
    for (char **extension = extensions; *extension; extension++)
      refusals += read_spoiled(volume, *extension, false);
    read_spoiled(volume, *extensions, true);
  }
  ck_assert_int_ge(refusals, 15);
}
