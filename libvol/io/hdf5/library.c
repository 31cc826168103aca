#include "io/hdf5/library.h"

#include "io/hdf5/filters.h"
#include "io/stream.h"
#include "model/type.h"

#include <errno.h>

#define LINK_COMPLAINT "link to the file "

enum { LONGEST_TEXT = 1 << 26 };

GRecMutexLocker *h5_lock(void) {
  static GRecMutex lock;
  static bool is_started;
  GRecMutexLocker *locker = g_rec_mutex_locker_new(&lock);

  /* Its clean-up at exit crashes on a file whose writing failed. */
  if (!is_started)
    H5dont_atexit();

  /* Each thread has its own setting for printing errors. */
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  if (!is_started)
    h5_set_up_filters();
  is_started = true;
  return locker;
}

void h5_close(H5Handle handle) {
  if (handle >= 0)
    H5Idec_ref(handle);
}

static herr_t take_complaint(unsigned depth, const H5E_error2_t *entry, void *complaint) {
  if (depth == 0)
    *(char **)complaint = g_strdup(entry->desc);
  return 0;
}

static char *dup_complaint(void) {
  char *complaint = NULL;

  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_complaint, &complaint);
  return complaint ?: g_strdup(_("an object is missing"));
}

bool h5_failed_with(const char *words) {
  g_autofree char *complaint = dup_complaint();

  return strstr(complaint, words);
}

/* The library passes on the system's error only inside its own text. */
static bool fail_as_system(const char *complaint, const char *action, GError **error) {
  const char *number = strstr(complaint, "errno = ");

  if (number) {
    errno = (int)g_ascii_strtoll(number + strlen("errno = "), NULL, 10);
    vol_fail_errno(error, action);
  }
  return number;
}

bool h5_fail_reading(GError **error) {
  g_autofree char *complaint = dup_complaint();

  if (g_str_has_prefix(complaint, LINK_COMPLAINT))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The dataset lies behind a link, which is not followed. Open %s itself"),
                    complaint + strlen(LINK_COMPLAINT));
  if (strstr(complaint, "unable to lock") || strstr(complaint, "already open for write"))
    return vol_fail(error, VOL_ERROR_IO,
                    _("Another program is writing this file, or stopped before it had finished"));
  if (strstr(complaint, "truncated file"))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated: it ends too early"));
  if (!fail_as_system(complaint, _("Cannot read"), error))
    vol_fail(error, VOL_ERROR_FORMAT, _("The HDF5 file is damaged or truncated: %s"), complaint);
  return false;
}

bool h5_fail_writing(GError **error) {
  g_autofree char *complaint = dup_complaint();

  if (!fail_as_system(complaint, _("Cannot write"), error))
    vol_fail(error, VOL_ERROR_IO, _("Cannot write: %s"), complaint);
  return false;
}

static bool check_container(const char *path, VolJob *job, GError **error) {
  g_autoptr(VolStream) stream = vol_stream_open_any(path, job, error);
  char start[3];

  if (!stream || !vol_stream_read(stream, start, sizeof start, error))
    return false;
  if (memcmp(start, "CDF", sizeof start) == 0)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("This is MINC1 or classic netCDF, not HDF5. Convert it with `mincconvert -2` "
                      "or `nccopy -4`"));
  if (vol_stream_get_encoding(stream) != VOL_RAW)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("HDF5 cannot be read through gzip. Unpack the file with `gunzip`"));
  return true;
}

H5Handle h5_open(const char *path, VolJob *job, GError **error) {
  g_auto(H5Handle) access = H5Pcreate(H5P_FILE_ACCESS);

  if (!check_container(path, job, error))
    return H5I_INVALID_HID;
  H5Pset_file_locking(access, true, true);

  H5Handle file = H5Fopen(path, H5F_ACC_RDONLY, access);

  if (file < 0 && h5_failed_with("signature not found"))
    vol_fail(error, VOL_ERROR_FORMAT,
             _("The file has no HDF5 signature: it is of another format, "
               "or its start is damaged or truncated"));
  else if (file < 0)
    h5_fail_reading(error);
  return file;
}

static herr_t refuse_link(const char *from_file, const char *from_group, const char *to_file,
                          const char *to_object, unsigned *flags, hid_t access, void *data) {
  g_autofree char *name = g_filename_display_name(to_file);

  H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_LINK, H5E_TRAVERSE,
           LINK_COMPLAINT "%s", name);
  return -1;
}

hid_t h5_get_access(void) {
  static hid_t access;

  if (access <= 0) {
    access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_elink_cb(access, refuse_link, NULL);
  }
  return access;
}

bool h5_failed_at_link(void) {
  return h5_failed_with(LINK_COMPLAINT);
}

bool h5_is_self_contained(hid_t dataset) {
  g_auto(H5Handle) settings = H5Dget_create_plist(dataset);

  return H5Pget_layout(settings) != H5D_VIRTUAL && H5Pget_external_count(settings) <= 0;
}

H5Handle h5_open_dataset(hid_t location, const char *name, GError **error) {
  H5Handle dataset = H5Dopen2(location, name, h5_get_access());

  if (dataset < 0) {
    h5_fail_reading(error);
  } else if (!h5_is_self_contained(dataset)) {
    vol_fail(error, VOL_ERROR_FORMAT,
             _("The dataset is virtual or has external storage, and other files are not opened for "
               "it. Open those files, or copy its values into a dataset of their own"));
    h5_close(dataset);
    return H5I_INVALID_HID;
  }
  return dataset;
}

H5Handle h5_encode_type(VolType type) {
  const hid_t scalars[] = {
    [VOL_UINT8] = H5T_NATIVE_UINT8,   [VOL_INT8] = H5T_NATIVE_INT8,
    [VOL_UINT16] = H5T_NATIVE_UINT16, [VOL_INT16] = H5T_NATIVE_INT16,
    [VOL_UINT32] = H5T_NATIVE_UINT32, [VOL_INT32] = H5T_NATIVE_INT32,
    [VOL_UINT64] = H5T_NATIVE_UINT64, [VOL_INT64] = H5T_NATIVE_INT64,
    [VOL_FLOAT32] = H5T_NATIVE_FLOAT, [VOL_FLOAT64] = H5T_NATIVE_DOUBLE,
  };

  if (vol_type_is_colour(type))
    return H5Tarray_create2(H5T_NATIVE_UINT8, 1, &(hsize_t){vol_type_get_size(type)});
  return H5Tcopy(scalars[type]);
}

VolType h5_decode_type(hid_t type) {
  H5T_class_t class = H5Tget_class(type);
  size_t size = H5Tget_size(type);

  if (class == H5T_FLOAT)
    return size <= 4 ? VOL_FLOAT32 : VOL_FLOAT64;
  if ((class == H5T_INTEGER || class == H5T_ENUM) && size >= 1 && size <= 8)
    return VOL_UINT8 + 2 * (g_bit_nth_msf(size - 1, -1) + 1) + (H5Tget_sign(type) == H5T_SGN_2);

  for (VolType colour = VOL_RGB24; colour <= VOL_RGBA32; colour++) {
    g_auto(H5Handle) candidate = h5_encode_type(colour);

    if (H5Tequal(type, candidate) > 0)
      return colour;
  }
  return VOL_STORED;
}

static H5Handle open_attribute(hid_t object, const char *name, hssize_t *count) {
  H5Handle attribute = H5Aopen(object, name, H5P_DEFAULT);
  g_auto(H5Handle) space = H5Aget_space(attribute);

  *count = H5Sget_simple_extent_npoints(space);
  return attribute;
}

bool h5_get_numbers(hid_t object, const char *name, double *values, int count) {
  hssize_t stored;
  g_auto(H5Handle) attribute = open_attribute(object, name, &stored);

  return stored == count && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
}

char *h5_dup_text(hid_t object, const char *name) {
  hssize_t count;
  g_auto(H5Handle) attribute = open_attribute(object, name, &count);
  g_auto(H5Handle) type = H5Aget_type(attribute);
  bool is_variable = H5Tis_variable_str(type) > 0;
  size_t size = H5Tget_size(type);

  if (count < 1 || H5Tget_class(type) != H5T_STRING || size > LONGEST_TEXT / (size_t)count)
    return NULL;

  g_autofree char *stored = g_malloc0_n(count, size);
  g_autoptr(GString) text = g_string_new(NULL);

  if (H5Aread(attribute, type, stored) < 0)
    return NULL;
  for (hssize_t i = 0; i < count; i++) {
    char *part = is_variable ? ((char **)stored)[i] : stored + i * size;

    g_string_append_printf(text, "%s%.*s", i > 0 ? "," : "", is_variable ? LONGEST_TEXT : (int)size,
                           part ?: "");
    if (is_variable)
      H5free_memory(part);
  }
  return g_utf8_make_valid(text->str, -1);
}

bool h5_set_attribute(hid_t object, const char *name, hid_t type, int rank, const hsize_t *shape,
                      const void *values, GError **error) {
  g_auto(H5Handle) space = H5Screate_simple(rank, shape, NULL);
  g_auto(H5Handle) attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);

  return (attribute >= 0 && H5Awrite(attribute, type, values) >= 0) || h5_fail_writing(error);
}

/* Of fixed length, because a checksum guards those and not the variable ones. */
bool h5_set_text(hid_t object, const char *name, const char *text, GError **error) {
  g_auto(H5Handle) type = H5Tcopy(H5T_C_S1);

  H5Tset_size(type, strlen(text) + 1);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return h5_set_attribute(object, name, type, 0, NULL, text, error);
}
