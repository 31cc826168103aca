#include "fmri/bids.h"

#include "core/base.h"
#include "core/text.h"

enum { DEEPEST_SCAN = 3 /* sub-1/ses-1/func */ };

/* The parts between underscores, without the extension. */
static GStrv split_name(const char *path) {
  g_autofree char *name = g_path_get_basename(path);

  if (vol_has_extension(name, ".gz"))
    *strrchr(name, '.') = '\0';
  if (strchr(name + 1, '.'))
    *strrchr(name, '.') = '\0';
  return g_strsplit(name, "_", -1);
}

char *vol_bids_dup_entity(const char *path, const char *key) {
  g_auto(GStrv) parts = path ? split_name(path) : NULL;

  for (char **part = parts; part && *part; part++)
    if (g_str_has_prefix(*part, key) && (*part)[strlen(key)] == '-')
      return g_strdup(*part + strlen(key) + 1);
  return NULL;
}

/* A file applies if it has the ending, and the scan's name has all the parts before that. */
static bool applies(const char *name, const char *ending, GStrv scan) {
  g_auto(GStrv) parts = g_strsplit(name, "_", -1);
  int last = (int)g_strv_length(parts) - 1;

  for (int i = 0; i < last; i++)
    if (!g_strv_contains((const char *const *)scan, parts[i]))
      return false;
  return g_str_equal(parts[last], ending);
}

static int compare_specificity(const void *a, const void *b) {
  const char *one = *(char *const *)a;
  const char *other = *(char *const *)b;

  return (int)strlen(one) - (int)strlen(other) ?: strcmp(one, other);
}

/* How many folders above the scan's own belong to its data set: up to the one with the subjects. */
static int measure_depth(const char *folder) {
  g_auto(GStrv) names = g_strsplit(folder, "/", -1);
  int count = (int)g_strv_length(names);

  for (int depth = 1; depth <= MIN(DEEPEST_SCAN, count); depth++)
    if (g_str_has_prefix(names[count - depth], "sub-"))
      return depth;
  return 0;
}

/* The files that apply, the least specific first. Links are not followed: under DataLad they lead
 * out of the data set. */
static GPtrArray *list_applicable(const char *path, const char *ending) {
  GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
  g_auto(GStrv) scan = split_name(path);
  g_autofree char *folder = g_canonicalize_filename(path, NULL);

  *strrchr(folder, '/') = '\0';
  for (int depth = measure_depth(folder); depth >= 0; depth--) {
    g_autoptr(GDir) entries = g_dir_open(*folder ? folder : "/", 0, NULL);
    g_autoptr(GPtrArray) here = g_ptr_array_new();

    for (const char *name; entries && (name = g_dir_read_name(entries));)
      if (applies(name, ending, scan))
        g_ptr_array_add(here, g_strconcat(folder, "/", name, NULL));
    g_ptr_array_sort(here, compare_specificity);
    for (guint i = 0; i < here->len; i++)
      g_ptr_array_insert(found, (int)i, here->pdata[i]);
    if (depth > 0)
      *strrchr(folder, '/') = '\0';
  }
  return found;
}

char *vol_bids_find(const char *path, const char *ending) {
  g_autoptr(GPtrArray) found = path ? list_applicable(path, ending) : NULL;

  return found && found->len > 0 ? g_strdup(found->pdata[found->len - 1]) : NULL;
}

GPtrArray *vol_bids_list_sidecars(const char *path) {
  if (!path)
    return g_ptr_array_new();

  g_auto(GStrv) parts = split_name(path);
  guint count = g_strv_length(parts);
  g_autofree char *ending = g_strconcat(count > 0 ? parts[count - 1] : "", ".json", NULL);

  return list_applicable(path, ending);
}
