#include "study/layout.h"

#include "core/base.h"
#include "fmri/bids.h"

/* The labels that were asked for, and those that were met. */
typedef struct {
  const char *key;
  GStrv wanted; /* or NULL */
  GPtrArray *seen;
} Filter;

static Filter make_filter(const char *key, const char *list) {
  Filter filter = {key, list ? g_strsplit_set(list, ",;", -1) : NULL,
                   g_ptr_array_new_null_terminated(8, g_free, true)};
  g_autofree char *prefix = g_strconcat(key, "-", NULL);

  for (char **label = filter.wanted; label && *label; label++)
    if (g_str_has_prefix(g_strstrip(*label), prefix))
      memmove(*label, *label + strlen(prefix), strlen(*label) - strlen(prefix) + 1);
  return filter;
}

static void clear_filter(Filter *filter) {
  g_strfreev(filter->wanted);
  g_ptr_array_unref(filter->seen);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filter, clear_filter)

static bool passes(Filter *filter, const char *path) {
  g_autofree char *label = vol_bids_dup_entity(path, filter->key);

  if (label && !g_ptr_array_find_with_equal_func(filter->seen, label, g_str_equal, NULL))
    g_ptr_array_add(filter->seen, g_strdup(label));
  return !filter->wanted || (label && g_strv_contains((const char *const *)filter->wanted, label));
}

static bool check_filter(const Filter *filter, GError **error) {
  g_autofree char *seen = g_strjoinv(", ", (char **)filter->seen->pdata);

  for (char **label = filter->wanted; label && *label; label++)
    if (!g_ptr_array_find_with_equal_func(filter->seen, *label, g_str_equal, NULL))
      return vol_fail(error, VOL_ERROR_FAILED, _("The study has no %s-%s. It has: %s"), filter->key,
                      *label, *seen ? seen : _("none"));
  return true;
}

static int compare_names(const void *a, const void *b) {
  return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The paths of a folder's entries that match, with run-2 before run-10. */
static GPtrArray *list_matches(const char *folder, const char *pattern) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name(entries));)
    if (g_pattern_match_simple(pattern, name))
      g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  g_ptr_array_sort(paths, compare_names);
  return paths;
}

/* A scan that is there both plain and compressed counts once. Phase images do not count. */
static bool is_scan(const char *path) {
  g_autofree char *plain = g_strndup(path, strlen(path) - strlen(".gz"));
  g_autofree char *part = vol_bids_dup_entity(path, "part");

  return (!part || g_str_equal(part, "mag")) &&
         (g_str_has_suffix(path, ".nii") ||
          (g_str_has_suffix(path, ".nii.gz") && !g_file_test(plain, G_FILE_TEST_EXISTS)));
}

char *vol_layout_dup_entities(const char *path) {
  char *name = g_path_get_basename(path);

  *strrchr(name, '_') = '\0';
  return name;
}

static char *name_set(const char *path) {
  g_autofree char *entities = vol_layout_dup_entities(path);
  g_auto(GStrv) parts = g_strsplit(entities, "_", -1);
  GString *name = g_string_new(parts[0]);

  for (char **part = parts + 1; *part; part++)
    if (!g_str_has_prefix(*part, "run-") && !g_str_has_prefix(*part, "dir-"))
      g_string_append_printf(name, "_%s", *part);
  return g_string_free(name, false);
}

static void free_set(void *data) {
  VolRunSet *set = data;

  g_free(set->name);
  g_free(set->folder);
  g_ptr_array_unref(set->runs);
  g_free(set);
}

static void add_run(VolParticipant *subject, const char *folder, const char *path) {
  g_autofree char *name = name_set(path);
  VolRunSet *set = NULL;

  for (guint i = 0; !set && i < subject->sets->len; i++)
    if (g_str_equal(((VolRunSet *)subject->sets->pdata[i])->name, name))
      set = subject->sets->pdata[i];
  if (!set) {
    set = g_new(VolRunSet, 1);
    *set = (VolRunSet){g_strdup(name), g_strdup(folder), g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(subject->sets, set);
  }
  g_ptr_array_add(set->runs, g_strdup(path));
}

/* `visit` is the subject's folder or a session's, from the root. */
static void add_visit(VolParticipant *subject, const char *root, const char *visit,
                      Filter *sessions, Filter *tasks) {
  g_autofree char *anat = g_build_filename(root, visit, "anat", NULL);
  g_autofree char *func = g_build_filename(root, visit, "func", NULL);
  g_autofree char *folder = g_build_filename(visit, "func", NULL);
  g_autoptr(GPtrArray) anatomies = list_matches(anat, "sub-*_T1w.nii*");
  g_autoptr(GPtrArray) runs = list_matches(func, "sub-*_bold.nii*");

  for (guint i = 0; !subject->anatomy && i < anatomies->len; i++)
    if (is_scan(anatomies->pdata[i]))
      subject->anatomy = g_strdup(anatomies->pdata[i]);
  for (guint i = 0; i < runs->len; i++)
    if (is_scan(runs->pdata[i]) && passes(sessions, runs->pdata[i]) &&
        passes(tasks, runs->pdata[i]))
      add_run(subject, folder, runs->pdata[i]);
}

static VolParticipant *read_subject(const char *root, const char *folder, Filter *sessions,
                                    Filter *tasks) {
  VolParticipant *subject = g_new0(VolParticipant, 1);
  g_autoptr(GPtrArray) visits = list_matches(folder, "ses-*");

  subject->name = g_path_get_basename(folder);
  subject->sets = g_ptr_array_new_with_free_func(free_set);
  add_visit(subject, root, subject->name, sessions, tasks);
  for (guint i = 0; i < visits->len; i++) {
    g_autofree char *visit = g_strconcat(subject->name, strrchr(visits->pdata[i], '/'), NULL);

    add_visit(subject, root, visit, sessions, tasks);
  }
  return subject;
}

static void free_subject(void *data) {
  VolParticipant *subject = data;

  g_free(subject->name);
  g_free(subject->anatomy);
  g_ptr_array_unref(subject->sets);
  g_free(subject);
}

static bool fail_empty(const char *root, GError **error) {
  g_autofree char *name = g_filename_display_name(root);

  if (!g_file_test(root, G_FILE_TEST_IS_DIR))
    return vol_fail(error, VOL_ERROR_IO, _("%s: There is no such folder"), name);
  return vol_fail(
    error, VOL_ERROR_FAILED,
    _("%s: It holds no run such as sub-01/func/sub-01_task-NAME_bold.nii.gz. Give the "
      "top folder of a BIDS data set"),
    name);
}

GPtrArray *vol_layout_find_subjects(const char *root, const VolSelection *wanted, GError **error) {
  g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(free_subject);
  g_autoptr(GPtrArray) folders = list_matches(root, "sub-*");
  g_auto(Filter) by_subject = make_filter("sub", wanted->subjects);
  g_auto(Filter) by_session = make_filter("ses", wanted->sessions);
  g_auto(Filter) by_task = make_filter("task", wanted->tasks);

  for (guint i = 0; i < folders->len; i++)
    if (g_file_test(folders->pdata[i], G_FILE_TEST_IS_DIR) &&
        passes(&by_subject, folders->pdata[i]))
      g_ptr_array_add(found, read_subject(root, folders->pdata[i], &by_session, &by_task));

  bool ok = (by_subject.seen->len > 0 || fail_empty(root, error)) &&
            check_filter(&by_subject, error) && check_filter(&by_session, error) &&
            (by_task.seen->len > 0 || fail_empty(root, error)) && check_filter(&by_task, error);

  return ok ? g_steal_pointer(&found) : NULL;
}
