#include "io/hdf5/dataset.h"
#include "io/hdf5/layout.h"
#include "io/output.h"
#include "model/views.h"
#include "model/volume.h"
#include "op/pyramid.h"

#include <vol/call.h>

/* The pyramid ends with a level that is no longer than this on any axis. */
enum { COARSEST = 64 };

typedef struct {
  H5Handle file;
  H5Handle levels[H5_MOST_LEVELS];
  int count;
} Layout;

/* The structures of HDF5 1.10 carry checksums. No times are kept, so equal data give equal files.
 */
static bool create_file(Layout *layout, const VolOutput *output, GError **error) {
  g_auto(H5Handle) settings = H5Pcreate(H5P_FILE_CREATE);
  g_auto(H5Handle) access = H5Pcreate(H5P_FILE_ACCESS);

  H5Pset_obj_track_times(settings, false);
  H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
  H5Pset_file_locking(access, false, true);
  layout->file = H5Fcreate(vol_output_get_temporary_path(output), H5F_ACC_TRUNC, settings, access);
  return layout->file >= 0 || h5_fail_writing(error);
}

static bool create_group(hid_t file, const char *name, GError **error) {
  g_auto(H5Handle) settings = H5Pcreate(H5P_GROUP_CREATE);

  H5Pset_obj_track_times(settings, false);

  g_auto(H5Handle) group = H5Gcreate2(file, name, H5P_DEFAULT, settings, H5P_DEFAULT);

  return group >= 0 || h5_fail_writing(error);
}

static bool add_level(Layout *layout, const char *name, const VolHeader *header, GError **error) {
  H5Handle dataset = h5_create_dataset(layout->file, name, header, error);

  layout->levels[layout->count++] = dataset;
  return dataset >= 0 && h5_write_header(dataset, header, error);
}

static bool add_pyramid(Layout *layout, VolHeader header, GError **error) {
  if (!create_group(layout->file, H5_PYRAMID, error))
    return false;

  while (MAX(header.shape[0], MAX(header.shape[1], header.shape[2])) > COARSEST) {
    g_autofree char *name = g_strdup_printf(H5_PYRAMID "/%d", layout->count);

    header = vol_pyramid_halve(&header);
    if (!add_level(layout, name, &header, error))
      return false;
  }
  return true;
}

static bool add_attachment(hid_t file, const char *name, GBytes *bytes, GError **error) {
  hsize_t length = g_bytes_get_size(bytes);
  g_autofree char *path = g_strconcat(H5_ATTACHMENTS "/", name, NULL);
  g_auto(H5Handle) space = H5Screate_simple(1, &length, NULL);
  g_auto(H5Handle) settings = H5Pcreate(H5P_DATASET_CREATE);

  H5Pset_obj_track_times(settings, false);
  if (length > 0) {
    H5Pset_chunk(settings, 1, &(hsize_t){MIN(length, 1 << 20)});
    H5Pset_fletcher32(settings);
  }

  g_auto(H5Handle) dataset =
    H5Dcreate2(file, path, H5T_NATIVE_UINT8, space, H5P_DEFAULT, settings, H5P_DEFAULT);

  return (dataset >= 0 &&
          H5Dwrite(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                   g_bytes_get_data(bytes, NULL)) >= 0 &&
          H5Dflush(dataset) >= 0) ||
         h5_fail_writing(error);
}

static bool add_attachments(hid_t file, const VolVolume *volume, GError **error) {
  g_autoptr(GList) names = vol_volume_list_attachments(volume);

  if (!create_group(file, H5_ATTACHMENTS, error))
    return false;
  for (GList *name = names; name; name = name->next)
    if (!add_attachment(file, name->data, vol_volume_get_attachment(volume, name->data), error))
      return false;
  return true;
}

static bool start(Layout *layout, const VolVolume *volume, const char *plain_name,
                  const VolOutput *output, GError **error) {
  g_autoptr(GRecMutexLocker) locker = h5_lock();
  const VolHeader *header = vol_volume_get_header(volume);

  return create_file(layout, output, error) &&
         h5_set_attribute(layout->file, H5_VERSION_ATTRIBUTE, H5T_NATIVE_INT, 0, NULL,
                          &(int){H5_LAYOUT_VERSION}, error) &&
         add_level(layout, plain_name ?: H5_VOXELS, header, error) &&
         (plain_name ||
          (add_pyramid(layout, *header, error) && add_attachments(layout->file, volume, error)));
}

static bool add_history(const Layout *layout, const char *history, GError **error) {
  g_autoptr(GRecMutexLocker) locker = h5_lock();

  return h5_set_text(layout->file, "history", history, error);
}

/* Much is written only now, so closing may be the first to find the disk full. */
static bool finish(const Layout *layout, bool ok, GError **error) {
  g_autoptr(GRecMutexLocker) locker = h5_lock();

  for (int i = 0; i < layout->count; i++)
    if (layout->levels[i] >= 0 && H5Dclose(layout->levels[i]) < 0 && ok)
      ok = h5_fail_writing(error);
  if (layout->file >= 0 && H5Fclose(layout->file) < 0 && ok)
    ok = h5_fail_writing(error);
  return ok;
}

bool h5_write(void *data, VolOutput *output, VolCall *call, GError **error) {
  const char *plain_name = vol_call_get_text(call, "output-dataset");
  const VolHeader *header = vol_volume_get_header(data);
  Layout layout = {.file = H5I_INVALID_HID};

  /* Programs that want a plain dataset would not apply a slope. */
  g_autoptr(VolVolume) volume = plain_name && vol_header_is_scaled(header)
                                  ? vol_view_as_type(data, vol_header_get_exact_type(header))
                                  : vol_ref(data);
  bool ok = start(&layout, volume, plain_name, output, error) &&
            h5_write_levels(layout.levels, layout.count, volume, vol_call_get_job(call), error) &&
            add_history(&layout, vol_output_take_history(output), error);

  return finish(&layout, ok, error);
}
