#include "core/memory.h"
#include "io/choices.h"
#include "io/hdf5/dataset.h"
#include "io/hdf5/layout.h"
#include "model/data.h"
#include "model/volume.h"
#include "op/pyramid.h"

#include <vol/call.h>
#include <vol/table.h>

enum { DEEPEST = 64 };

typedef struct {
  H5Handle file;
  bool is_ours;
  VolJob *job;
} Reading;

typedef struct {
  VolChoices *volumes;
  VolChoices *pictures; /* those of two dimensions, which count only if there are no others */
  bool has_links;       /* to other files */
  bool is_too_deep;
} Survey;

/* A letter for each dimension, from HDF5's labels or from the tags of ilastik and VIGRA. */
static char *dup_roles(hid_t dataset) {
  g_autofree char *labels = h5_dup_text(dataset, "DIMENSION_LABELS");
  g_autofree char *tags = h5_dup_text(dataset, "axistags");
  g_autoptr(GRegex) pattern =
    g_regex_new(tags ? "\"key\"\\s*:\\s*\"(\\w+)" : "(?:^|,)([^,]*)", 0, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  GString *roles = g_string_new(NULL);

  g_regex_match(pattern, tags ?: labels ?: "", 0, &match);
  for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_autofree char *word = g_match_info_fetch(match, 1);
    bool is_time = !g_ascii_strcasecmp(word, "t") || !g_ascii_strcasecmp(word, "time");
    bool is_channel = !g_ascii_strcasecmp(word, "c") || !g_ascii_strncasecmp(word, "channel", 7);

    g_string_append_c(roles, is_time ? 't' : is_channel ? 'c' : 'x');
  }
  return g_string_free(roles, false);
}

static bool describe(hid_t dataset, H5Axes *axes, VolHeader *header, GError **error) {
  g_autofree char *roles = dup_roles(dataset);

  return h5_describe_dataset(dataset, roles, axes, header, error);
}

static int count_levels(const char *name) {
  int count = 1;

  for (; *name; name++)
    count += *name == '/';
  return count;
}

static herr_t consider(hid_t file, const char *name, const H5L_info_t *link, void *data) {
  Survey *survey = data;
  g_auto(H5Handle) dataset = link->type == H5L_TYPE_HARD ? H5Oopen(file, name, h5_get_access()) : 0;
  VolHeader header;
  H5Axes axes;

  survey->has_links |= link->type == H5L_TYPE_EXTERNAL;
  survey->is_too_deep = count_levels(name) > DEEPEST;
  if (dataset < 0 || survey->is_too_deep)
    return -1;
  if (H5Iget_type(dataset) != H5I_DATASET)
    return 0;
  if (!h5_is_self_contained(dataset)) {
    vol_choices_add(survey->volumes, name, "%s", _("in other files"));
    return 0;
  }
  if (!describe(dataset, &axes, &header, NULL))
    return 0;

  g_autoptr(GString) shape = g_string_new(NULL);

  for (int axis = 0; axis < (header.shape[3] > 1 ? 4 : MIN(axes.rank, 3)); axis++)
    g_string_append_printf(shape, "%s%" PRId64, axis > 0 ? "×" : "", header.shape[axis]);
  vol_choices_add(axes.rank > 2 ? survey->volumes : survey->pictures, name, "%s, %s", shape->str,
                  vol_type_get_name(header.type));
  return 0;
}

/* The one dataset that can be a volume. It fails with the list if `absent` was asked for. */
static char *find_only_dataset(hid_t file, const char *absent, GError **error) {
  g_autoptr(VolChoices) volumes = vol_choices_new("dataset");
  g_autoptr(VolChoices) pictures = vol_choices_new("dataset");
  Survey survey = {volumes, pictures};

  if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, consider, &survey) < 0) {
    if (survey.is_too_deep)
      vol_fail(error, VOL_ERROR_FORMAT,
               _("Its groups are nested over %d deep, so they are not searched. Give --dataset"),
               DEEPEST);
    else
      h5_fail_reading(error);
    return NULL;
  }

  VolChoices *found = volumes->values->len > 0 ? volumes : pictures;

  if (found->values->len == 0 && survey.has_links)
    vol_fail(error, VOL_ERROR_FORMAT,
             _("The file holds only links to other files, which are not followed. Open those"));
  else if (found->values->len == 0)
    vol_fail(error, VOL_ERROR_FORMAT,
             _("The file holds no dataset of plain numbers in 2 to 5 dimensions"));
  else if (absent)
    vol_choices_fail(found, error, _("The file has no dataset '%s'"), absent);
  else if (found->values->len > 1)
    vol_choices_fail(found, error, _("The file holds %u datasets"), found->values->len);
  else
    return g_strdup(found->values->pdata[0]);
  return NULL;
}

static bool has_dataset(hid_t file, const char *name) {
  g_auto(H5Handle) dataset = H5Dopen2(file, name, h5_get_access());

  return dataset >= 0 || h5_failed_at_link();
}

/* One --dataset serves all the inputs of a command, so our own files pass over another's name. */
static char *choose_dataset(const Reading *reading, const char *asked, GError **error) {
  if (asked && has_dataset(reading->file, asked))
    return g_strdup(asked + (asked[0] == '/'));
  if (!reading->is_ours || H5Lexists(reading->file, H5_PYRAMID, H5P_DEFAULT) <= 0)
    return find_only_dataset(reading->file, asked, error);

  if (asked)
    vol_job_warn(reading->job, _("There is no dataset '%s', so the file's one volume is read"),
                 asked);
  return g_strdup(H5_VOXELS);
}

static VolVolume *read_volume(const Reading *reading, const char *name, GError **error) {
  g_auto(H5Handle) dataset = h5_open_dataset(reading->file, name, error);
  VolHeader header;
  H5Axes axes;

  if (dataset < 0 || !describe(dataset, &axes, &header, error))
    return NULL;

  /* Another program's "affine" might take its indices in either order, so it is not trusted. */
  h5_read_conventions(dataset, &header);
  if (reading->is_ours && H5Aexists(dataset, "affine") != 0 &&
      !h5_read_header(dataset, &header, error))
    return NULL;
  return h5_read_dataset(dataset, &axes, &header, reading->job, error);
}

static bool follows(const VolHeader *coarser, const VolHeader *finer) {
  VolHeader half = vol_pyramid_halve(finer);

  return coarser->type == half.type && memcmp(coarser->shape, half.shape, sizeof half.shape) == 0;
}

static bool read_pyramid(const Reading *reading, VolVolume *volume, GError **error) {
  VolVolume *finer = volume;

  for (int level = 1;; level++) {
    g_autofree char *name = g_strdup_printf(H5_PYRAMID "/%d", level);

    vol_record_set_int(vol_data_edit_details(volume), "levels", level);
    if (level == H5_MOST_LEVELS || H5Lexists(reading->file, name, h5_get_access()) == 0)
      return true;

    g_autoptr(VolVolume) coarser = read_volume(reading, name, error);

    if (!coarser)
      return false;
    if (!follows(vol_volume_get_header(coarser), vol_volume_get_header(finer)))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The file is inconsistent: %s is not half of the level before it"), name);
    vol_volume_set_coarser(finer, coarser);
    finer = coarser;
  }
}

static herr_t read_attachment(hid_t group, const char *name, const H5L_info_t *link, void *volume) {
  hsize_t size = 0;
  g_auto(H5Handle) file = H5Iget_file_id(group);
  int64_t length;

  H5Fget_filesize(file, &size);

  void *buffer = h5_read_whole(group, name, H5T_NATIVE_UINT8, (int64_t)size, &length);

  if (!buffer)
    return -1;

  g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(buffer, length, vol_free, buffer);

  vol_volume_attach(volume, name, bytes);
  return 0;
}

static bool read_layout(const Reading *reading, const char *name, VolVolume *volume,
                        GError **error) {
  g_autofree char *history = h5_dup_text(reading->file, "history");

  vol_data_set_history(volume, history ?: "");
  if (strcmp(name, H5_VOXELS) != 0 || H5Lexists(reading->file, H5_PYRAMID, H5P_DEFAULT) == 0)
    return true;
  if (H5Literate_by_name(reading->file, H5_ATTACHMENTS, H5_INDEX_NAME, H5_ITER_INC, NULL,
                         read_attachment, volume, h5_get_access()) < 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is damaged: an attachment is unreadable"));
  return read_pyramid(reading, volume, error);
}

static bool check_version(Reading *reading, GError **error) {
  htri_t is_ours = H5Aexists(reading->file, H5_VERSION_ATTRIBUTE);
  double version = NAN;

  if (is_ours < 0)
    return h5_fail_reading(error);
  reading->is_ours = is_ours;
  h5_get_numbers(reading->file, H5_VERSION_ATTRIBUTE, &version, 1);
  if (!is_ours || version <= H5_LAYOUT_VERSION)
    return true;
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("The file is from a newer Volscope: its layout has version %g, and this "
                    "program reads up to %d. Upgrade to read it"),
                  version, H5_LAYOUT_VERSION);
}

void *h5_read(const char *path, VolCall *call, GError **error) {
  g_autoptr(GRecMutexLocker) locker = h5_lock();
  g_auto(H5Handle) file = h5_open(path, vol_call_get_job(call), error);
  Reading reading = {file, .job = vol_call_get_job(call)};

  if (file < 0 || !check_version(&reading, error))
    return NULL;
  if (H5Lexists(file, "minc-2.0", H5P_DEFAULT) > 0)
    return h5_read_minc(path, call, error);

  g_autofree char *name = choose_dataset(&reading, vol_call_get_text(call, "dataset"), error);
  g_autoptr(VolVolume) volume = name ? read_volume(&reading, name, error) : NULL;

  if (!volume)
    return NULL;

  g_autofree char *shown = g_utf8_make_valid(name, -1);

  vol_record_set_text(vol_data_edit_details(volume), "dataset", shown);
  if (reading.is_ours && !read_layout(&reading, name, volume, error))
    return NULL;
  return g_steal_pointer(&volume);
}
