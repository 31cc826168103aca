/* MINC2, after "MINC2.0 File Format Reference" (McConnell Brain Imaging Centre). Its world is RAS+.
 */
#include "core/memory.h"
#include "io/hdf5/dataset.h"
#include "io/hdf5/layout.h"
#include "io/units.h"
#include "model/data.h"
#include "model/volume.h"

#include <vol/call.h>
#include <vol/table.h>

#define IMAGE "minc-2.0/image/0/image"

enum { MOST_NUMBERS = 1 << 24 };

typedef struct {
  H5Handle file;
  H5Handle image;
  char **names; /* of the image's dimensions, slowest first */
  H5Axes axes;
  VolJob *job;
} Minc;

/* Integers from `valid[0]` to `valid[1]` stand for values from `low` to `high`. Those two vary with
 * the image's slowest dimensions, as many as they have: usually, from slice to slice. */
typedef struct {
  VolVolume *stored;
  double valid[2];
  double *low;
  double *high;
  int64_t count;
  int64_t stride[5]; /* in `low` and `high`, along each axis */
} Scaling;

/* All the numbers of a dataset, for vol_free(); NULL if it is absent or has over `limit`. */
static double *read_numbers(hid_t file, const char *name, int64_t limit, int64_t *count) {
  vol_autofree double *values =
    h5_read_whole(file, name, H5T_NATIVE_DOUBLE, MIN(limit, MOST_NUMBERS), count);

  return *count > 0 ? g_steal_pointer(&values) : NULL;
}

/* To millimetres or seconds, which are also the defaults. */
static double get_unit_factor(hid_t dimension) {
  g_autofree char *name = h5_dup_text(dimension, "units");

  return vol_unit_to_millimetres(name) ?: vol_unit_to_seconds(name) ?: 1;
}

/* An irregular dimension lists its positions. False unless they are even after all. */
static bool get_sampling(hid_t dimension, int64_t length, double *start, double *step) {
  g_autofree char *spacing = h5_dup_text(dimension, "spacing");
  bool is_even = true;
  int64_t count;

  *start = 0;
  *step = 1;
  h5_get_numbers(dimension, "start", start, 1);
  h5_get_numbers(dimension, "step", step, 1);

  vol_autofree double *positions = spacing && g_str_has_prefix(spacing, "irregular")
                                     ? read_numbers(dimension, ".", length, &count)
                                     : NULL;

  if (positions && count > 1) {
    *start = positions[0];
    *step = (positions[count - 1] - positions[0]) / (double)(count - 1);
    for (int64_t i = 0; i < count; i++)
      is_even &= fabs(*start + (double)i * *step - positions[i]) <= 0.01 * fabs(*step);
  }
  *start *= get_unit_factor(dimension);
  *step *= get_unit_factor(dimension);
  return is_even;
}

static H5Handle open_dimension(const Minc *minc, const char *name) {
  g_autofree char *path = g_strconcat("minc-2.0/dimensions/", name, NULL);

  return H5Oopen(minc->file, path, h5_get_access());
}

/* A start is a distance along the dimension's own direction. */
static bool read_axis(const Minc *minc, const char *name, int axis, VolHeader *header,
                      GError **error) {
  g_auto(H5Handle) dimension = open_dimension(minc, name);
  g_autofree char *space = h5_dup_text(dimension, "spacetype");
  double direction[3] = {name[0] == 'x', name[0] == 'y', name[0] == 'z'};
  double start;
  double step;

  if (dimension < 0 && minc->axes.dimension[axis] >= 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is damaged: it does not describe %s"),
                    name);
  if (!get_sampling(dimension, header->shape[axis], &start, &step))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The slices along %s are unevenly spaced. Put them on a regular grid with "
                      "`mincresample`"),
                    name);

  h5_get_numbers(dimension, "direction_cosines", direction, 3);
  for (int row = 0; row < 3; row++) {
    header->affine.m[row][axis] = direction[row] * step;
    header->affine.m[row][3] += direction[row] * start;
  }
  header->units[axis] = VOL_UNIT_MM;
  header->space = g_strcmp0(space, "talairach_") == 0 ? VOL_SPACE_TALAIRACH : VOL_SPACE_SCANNER;
  return true;
}

static bool read_geometry(const Minc *minc, VolHeader *header, GError **error) {
  static const char *const standard[] = {"xspace", "yspace", "zspace"};
  int unused = 0; /* names the third axis of a picture */

  while (unused < 2 && g_strv_contains((const char *const *)minc->names, standard[unused]))
    unused++;
  for (int axis = 0; axis < 3; axis++) {
    int dimension = minc->axes.dimension[axis];

    if (!read_axis(minc, dimension < 0 ? standard[unused] : minc->names[dimension], axis, header,
                   error))
      return false;
  }

  if (header->axis == VOL_AXIS_CHANNEL)
    header->axis = VOL_AXIS_VECTOR;
  if (header->axis == VOL_AXIS_TIME) {
    g_auto(H5Handle) time = open_dimension(minc, minc->names[minc->axes.dimension[H5_TIME]]);
    double start;

    if (!get_sampling(time, header->shape[3], &start, &header->time_step) ||
        !(header->time_step > 0))
      header->time_step = 0;
  }
  return vol_header_check(header, error);
}

static bool describe(Minc *minc, VolHeader *header, GError **error) {
  g_autoptr(GString) roles = g_string_new(NULL);

  for (char **name = minc->names; *name; name++) {
    bool is_space = g_regex_match_simple("^[xyz](space|frequency)$", *name, 0, 0);

    g_string_append_c(roles, is_space ? 'x' : **name == 't' ? 't' : 'c');
  }
  if (!h5_describe_dataset(minc->image, roles->str, &minc->axes, header, error))
    return false;

  int x = minc->axes.dimension[0];

  if ((int)roles->len != minc->axes.rank || roles->str[x] != 'x')
    return vol_fail(
      error, VOL_ERROR_FORMAT,
      _("The image's dimorder does not name its dimensions as space, time and vector"));
  return read_geometry(minc, header, error);
}

static void free_scaling(Scaling *scaling) {
  vol_unref(scaling->stored);
  vol_free(scaling->low);
  vol_free(scaling->high);
  g_free(scaling);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scaling, free_scaling)

static double get_slope(const Scaling *scaling, int64_t index) {
  return (scaling->high[index] - scaling->low[index]) / (scaling->valid[1] - scaling->valid[0]);
}

static bool read_scaled(void *source, const VolTile *into, GError **error) {
  const Scaling *scaling = source;
  const VolHeader *header = vol_volume_get_header(scaling->stored);
  VolType type = vol_header_get_exact_type(header);
  const int64_t *stride = scaling->stride;
  int64_t first = into->origin[3] / header->channels * stride[H5_TIME] +
                  into->origin[3] % header->channels * stride[H5_CHANNEL];

  if (!vol_volume_read(scaling->stored, type, into, error))
    return false;

  for (int64_t z = 0; z < into->shape[2]; z++)
    for (int64_t y = 0; y < into->shape[1]; y++) {
      int64_t i = first + (into->origin[2] + z) * stride[2] + (into->origin[1] + y) * stride[1];
      double slope = get_slope(scaling, i);
      double intercept = scaling->low[i] - slope * scaling->valid[0];
      float *floats = vol_tile_row(into, y, z);
      double *doubles = vol_tile_row(into, y, z);

      for (int64_t x = 0; x < into->shape[0]; x++)
        if (type == VOL_FLOAT32)
          floats[x] = (float)(floats[x] * slope + intercept);
        else
          doubles[x] = doubles[x] * slope + intercept;
    }
  return true;
}

/* False unless the ranges cover some of the slowest dimensions exactly, and not x. */
static bool find_strides(const H5Axes *axes, Scaling *scaling) {
  int64_t left = scaling->count;

  for (int i = 0; i < axes->rank && left > 1; i++) {
    if (left % (int64_t)axes->shape[i] != 0)
      return false;
    left /= (int64_t)axes->shape[i];
    for (int axis = 0; axis <= H5_CHANNEL; axis++)
      if (axes->dimension[axis] == i)
        scaling->stride[axis] = left;
  }
  return left == 1 && scaling->stride[0] == 0;
}

static bool read_scaling(const Minc *minc, const VolHeader *header, Scaling *scaling,
                         GError **error) {
  double span = exp2(8 * (double)vol_type_get_size(header->type));
  bool is_signed = (header->type - VOL_UINT8) % 2 == 1;
  double valid[2] = {is_signed ? -span / 2 : 0, (is_signed ? span / 2 : span) - 1};
  int64_t limit = vol_header_count_voxels(header) / header->shape[0];
  int64_t count;

  h5_get_numbers(minc->image, "valid_min", &valid[0], 1);
  h5_get_numbers(minc->image, "valid_max", &valid[1], 1);
  h5_get_numbers(minc->image, "valid_range", valid, 2);
  scaling->valid[0] = MIN(valid[0], valid[1]);
  scaling->valid[1] = MAX(valid[0], valid[1]);
  scaling->low = read_numbers(minc->file, IMAGE "-min", limit, &scaling->count);
  scaling->high = read_numbers(minc->file, IMAGE "-max", limit, &count);

  if (!scaling->low || !scaling->high || count != scaling->count || !(valid[0] != valid[1]) ||
      !find_strides(&minc->axes, scaling))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The file is inconsistent: image-min, image-max and valid_range do not fit "
                      "the image"));
  return true;
}

static bool is_constant(const double *values, int64_t count) {
  return memcmp(values, values + 1, (count - 1) * sizeof *values) == 0;
}

/* One scale for all is a slope. Others must be applied, so that the volume becomes real. */
static VolVolume *read_voxels(const Minc *minc, VolHeader header, GError **error) {
  g_autoptr(Scaling) scaling = g_new0(Scaling, 1);

  if (!vol_type_is_integer(header.type) ||
      H5Lexists(minc->file, IMAGE "-max", h5_get_access()) == 0)
    return h5_read_dataset(minc->image, &minc->axes, &header, minc->job, error);
  if (!read_scaling(minc, &header, scaling, error))
    return NULL;

  if (is_constant(scaling->low, scaling->count) && is_constant(scaling->high, scaling->count)) {
    header.slope = get_slope(scaling, 0);
    header.intercept = scaling->low[0] - header.slope * scaling->valid[0];
    return h5_read_dataset(minc->image, &minc->axes, &header, minc->job, error);
  }

  scaling->stored = h5_read_dataset(minc->image, &minc->axes, &header, minc->job, error);
  if (!scaling->stored)
    return NULL;

  VolHeader real = vol_header_retype(&header, vol_header_get_exact_type(&header), header.content);
  VolVolume *volume = vol_volume_new_from_reader(&real, read_scaled, g_steal_pointer(&scaling),
                                                 (GDestroyNotify)free_scaling);

  vol_record_set_text(vol_data_edit_details(volume), "stored_dtype",
                      vol_type_get_name(header.type));
  return volume;
}

void *h5_read_minc(const char *path, VolCall *call, GError **error) {
  g_autoptr(GRecMutexLocker) locker = h5_lock();
  g_auto(H5Handle) file = h5_open(path, vol_call_get_job(call), error);

  if (file < 0)
    return NULL;

  g_auto(H5Handle) image = h5_open_dataset(file, IMAGE, error);

  if (image < 0)
    return NULL;

  g_autofree char *order = h5_dup_text(image, "dimorder");
  g_auto(GStrv) names = g_strsplit(order ?: "", ",", -1);
  Minc minc = {file, image, names, .job = vol_call_get_job(call)};
  VolHeader header;

  return describe(&minc, &header, error) ? read_voxels(&minc, header, error) : NULL;
}
