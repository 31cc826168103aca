/* Loads a volume, smooths it, reads one voxel of the result, and saves it.
 *
 *   cc blur.c $(pkg-config --cflags --libs vol) -o blur && ./blur in.nii.gz out.nrrd */
#include <stdio.h>
#include <vol/vol.h>

static VolVolume *smooth(VolVolume *volume, VolJob *job, GError **error) {
  g_autoptr(VolCall) call = vol_call_new(vol_op_find("smooth", NULL));

  if (!vol_call_add_input(call, NULL, volume, error) || !vol_call_set(call, "fwhm", "4", error) ||
      !vol_call_run(call, job, error))
    return NULL;
  return vol_ref(vol_call_get_output(call, NULL));
}

static bool print_middle(const VolVolume *volume, GError **error) {
  const int64_t *shape = vol_volume_get_header(volume)->shape;
  int64_t middle[4] = {shape[0] / 2, shape[1] / 2, shape[2] / 2, 0};
  float value;
  VolTile voxel = vol_tile_make(&value, sizeof value, middle, (int64_t[]){1, 1, 1, 1});

  if (!vol_volume_read(volume, VOL_FLOAT32, &voxel, error))
    return false;
  printf("The middle is now %g\n", value);
  return true;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    g_printerr("Usage: blur INPUT OUTPUT\n");
    return 2;
  }
  vol_init();

  g_autoptr(GError) error = NULL;
  g_autoptr(VolJob) job = vol_job_new();
  g_autoptr(VolVolume) scan = vol_load(argv[1], VOL_KIND_VOLUME, NULL, job, &error);
  g_autoptr(VolVolume) result = scan ? smooth(scan, job, &error) : NULL;

  if (result && print_middle(result, &error) && vol_save(result, argv[2], NULL, job, &error))
    return 0;
  g_printerr("%s\n", error->message);
  return 1;
}
