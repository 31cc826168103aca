/* DICOM files and folders: the descriptor, and the choice of a series. */
#include "io/dicom/dicom.h"

#include "core/base.h"
#include "core/file.h"
#include "core/text.h"
#include "io/choices.h"
#include "model/volume.h"

#include <fcntl.h>
#include <vol/call.h>

enum { DEEPEST = 8, MOST_PROBED = 500, SIGNATURE_BYTES = 132 };

static const VolParam params[] = {VOL_PARAM_SERIES, {0}};

/* Links may lead to one folder by many ways, or in a circle. */
static bool is_first_visit(const char *folder, GHashTable *seen) {
  char *place = realpath(folder, NULL);

  return place && g_hash_table_add(seen, place);
}

/* The files under a folder, nearest first, until there are `most`. */
static GPtrArray *list_files(const char *root, int deepest, guint most, VolJob *job) {
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
  guint level_end = 1;
  int depth = 0;

  g_ptr_array_add(g_file_test(root, G_FILE_TEST_IS_DIR) ? folders : paths, g_strdup(root));
  for (guint i = 0; i < MIN(folders->len, most) && vol_job_check(job, NULL); i++) {
    g_autoptr(GDir) folder =
      is_first_visit(folders->pdata[i], seen) ? g_dir_open(folders->pdata[i], 0, NULL) : NULL;

    if (i == level_end) {
      level_end = folders->len;
      depth++;
    }
    for (const char *name; folder && paths->len < most && (name = g_dir_read_name(folder));) {
      g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
      bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);

      if (*name != '.' && (!is_folder || depth < deepest))
        g_ptr_array_add(is_folder ? folders : paths, g_steal_pointer(&path));
    }
  }
  return paths;
}

static int compare_files(const void *one, const void *other) {
  const VolDicomFile *a = *(VolDicomFile *const *)one;
  const VolDicomFile *b = *(VolDicomFile *const *)other;
  double numbers = g_ascii_strtod(a->series_number, NULL) - g_ascii_strtod(b->series_number, NULL);

  return (numbers > 0) - (numbers < 0) ?: strcmp(a->series_uid, b->series_uid) ?: strcmp(a->path, b->path);
}

/* A second copy of a file is passed over. */
static bool is_new(const VolDicomFile *file, GHashTable *seen) {
  const double *at = file->positions->len ? (double *)file->positions->data : (double[3]){0};

  return !*file->instance_uid || file->damage ||
         g_hash_table_add(seen,
                          g_strdup_printf("%s %s %s %a %a %a", file->series_uid, file->instance_uid,
                                          file->instance_number, at[0], at[1], at[2]));
}

/* The files that hold images or are damaged, in the order of their series. */
static GPtrArray *scan_files(const char *root, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) paths = list_files(root, DEEPEST, G_MAXUINT, job);
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)vol_dicom_file_free);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < paths->len && vol_job_check(job, NULL); i++) {
    g_autoptr(VolDicomFile) file = vol_dicom_scan(paths->pdata[i], job);

    if (file && (file->damage || file->size[0] > 0) && is_new(file, seen))
      g_ptr_array_add(files, g_steal_pointer(&file));
    vol_job_report(job, (double)i / paths->len);
  }
  g_ptr_array_sort(files, compare_files);
  return vol_job_check(job, error) ? g_steal_pointer(&files) : NULL;
}

/* A localiser may share the number of the series that it was made for. */
static bool belong_together(const VolDicomFile *a, const VolDicomFile *b) {
  bool are_slices = a->frames == 1 && !a->is_mosaic;

  for (int i = 0; are_slices && i < 6; i++)
    if (fabs(a->directions[i] - b->directions[i]) > 0.05)
      return false;
  return g_str_equal(a->series_uid, b->series_uid) &&
         g_str_equal(a->series_number, b->series_number) && a->size[0] == b->size[0] &&
         a->size[1] == b->size[1];
}

static const VolDicomFile *get_first(const GPtrArray *all_series, guint index) {
  return ((GPtrArray *)all_series->pdata[index])->pdata[0];
}

/* Of arrays that borrow the undamaged files. */
static GPtrArray *group_files(const GPtrArray *files) {
  GPtrArray *all_series = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

  for (guint i = 0; i < files->len; i++) {
    VolDicomFile *file = files->pdata[i];
    guint place = all_series->len;

    if (file->damage)
      continue;
    while (place > 0 && !belong_together(file, get_first(all_series, place - 1)))
      place--;
    if (place == 0)
      g_ptr_array_add(all_series, g_ptr_array_new());
    g_ptr_array_add(all_series->pdata[(place ?: all_series->len) - 1], file);
  }
  return all_series;
}

/* A series goes by its number. Those that share one are 3.1, 3.2 and so on. */
static VolChoices *list_series(const GPtrArray *all_series) {
  VolChoices *choices = vol_choices_new("series");
  int twins = 0;

  for (guint i = 0; i < all_series->len; i++) {
    const VolDicomFile *file = get_first(all_series, i);
    guint count = ((GPtrArray *)all_series->pdata[i])->len;
    int64_t number = g_ascii_strtoll(file->series_number, NULL, 10);
    bool has_next =
      i + 1 < all_series->len &&
      g_ascii_strtoll(get_first(all_series, i + 1)->series_number, NULL, 10) == number;
    g_autofree char *value = has_next || twins > 0
                               ? g_strdup_printf("%" PRId64 ".%d", number, twins + 1)
                               : g_strdup(vol_format_int(number).text);

    twins = has_next ? twins + 1 : 0;
    vol_choices_add(
      choices, value,
      g_dngettext(GETTEXT_PACKAGE, "%s, %u file of %d×%d  %s", "%s, %u files of %d×%d  %s", count),
      file->modality, count, file->size[0], file->size[1], file->description);
  }
  return choices;
}

/* A damaged file stops the series that it belongs to, or may belong to. `chosen` may be NULL. */
static bool check_damage(const GPtrArray *files, const VolDicomFile *chosen, const char *root,
                         GError **error) {
  for (guint i = 0; i < files->len; i++) {
    const VolDicomFile *file = files->pdata[i];
    const char *name = file->path + strlen(root);

    if (file->damage &&
        (!chosen || !*file->series_uid || g_str_equal(file->series_uid, chosen->series_uid)))
      return vol_fail(error, VOL_ERROR_FORMAT, "%s%s%s", name + (*name == '/'), *name ? ": " : "",
                      file->damage->message);
  }
  return chosen || vol_fail(error, VOL_ERROR_FORMAT,
                            _("It holds DICOM, but no image: perhaps an index, a report or a file "
                              "that is truncated. For a DICOMDIR, give its folder"));
}

static void *read_dicom(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  const char *wanted = vol_call_get_text(call, "series");
  g_autofree char *number = wanted ? g_strndup(wanted, strcspn(wanted, "_")) : NULL;
  g_autoptr(GPtrArray) files = scan_files(path, job, error);
  g_autoptr(GPtrArray) all_series = files ? group_files(files) : NULL;

  if (!files || (all_series->len == 0 && !check_damage(files, NULL, path, error)))
    return NULL;

  g_autoptr(VolChoices) choices = list_series(all_series);
  int index = vol_choices_pick_series(choices, number, error);

  if (index < 0 || !check_damage(files, get_first(all_series, index), path, error))
    return NULL;

  VolVolume *volume = vol_dicom_load_series(all_series->pdata[index], choices->values->pdata[index],
                                            wanted, job, error);

  if (volume && vol_volume_get_header(volume)->shape[2] == 1 &&
      !g_file_test(path, G_FILE_TEST_IS_DIR))
    vol_job_warn(job, _("This file is one slice. To read its whole series, give the folder"));
  return volume;
}

static bool holds_dicom(const char *folder, int deepest, VolJob *job) {
  g_autoptr(GPtrArray) paths = list_files(folder, deepest, MOST_PROBED, job);

  for (guint i = 0; i < paths->len; i++) {
    vol_autoclose int file = open(paths->pdata[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint8_t head[SIGNATURE_BYTES];

    if (file >= 0 && vol_file_read(file, 0, head, sizeof head, NULL) &&
        vol_dicom_has_signature(head))
      return true;
  }
  return false;
}

static VolMatch probe_dicom(const VolProbe *probe, const VolCall *call) {
  VolJob *job = vol_call_get_job(call);

  if (probe->is_folder)
    return holds_dicom(probe->path, 0, job)         ? VOL_MATCH_CERTAIN
           : holds_dicom(probe->path, DEEPEST, job) ? VOL_MATCH_LIKELY
                                                    : VOL_MATCH_NO;
  if (probe->is_gzip || !vol_dicom_has_signature(probe->head))
    return vol_has_extension(probe->path, ".dcm") ? VOL_MATCH_NAME : VOL_MATCH_NO;
  return memcmp(probe->head + SIGNATURE_BYTES - 4, "DICM", 4) == 0 ? VOL_MATCH_CERTAIN
                                                                   : VOL_MATCH_LIKELY;
}

const VolFormat vol_format_dicom = {
  .name = "dicom",
  .summary = N_("DICOM files and folders, through dcm2niix"),
  .extensions = ".dcm",
  .params = params,
  .probe = probe_dicom,
  .read = read_dicom,
};
