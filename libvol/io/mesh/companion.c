#include "io/mesh/companion.h"

#include "core/base.h"
#include "core/file.h"
#include "core/memory.h"
#include "io/output.h"

static char *find_in_any_case(const char *folder, const char *name) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  g_autofree char *best = NULL;

  for (const char *entry; listing && g_strcmp0(best, name) && (entry = g_dir_read_name(listing));)
    if (g_ascii_strcasecmp(entry, name) == 0 &&
        (!best || g_str_equal(entry, name) || strcmp(entry, best) < 0)) {
      g_free(best);
      best = g_strdup(entry);
    }
  return best ? g_build_filename(folder, best, NULL) : NULL;
}

char *vol_companion_find(const char *owner, const char *name) {
  g_autofree char *folder = g_path_get_dirname(owner);
  g_autofree char *slashed = g_strdelimit(g_strdup(name), "\\", '/');
  g_autofree char *last = g_path_get_basename(slashed);
  g_autofree char *path = g_build_filename(folder, slashed, NULL);

  if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return g_steal_pointer(&path);

  g_autofree char *beside = find_in_any_case(folder, last);

  return beside && g_file_test(beside, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&beside) : NULL;
}

GBytes *vol_companion_read(const char *path, VolJob *job, GError **error) {
  uint64_t length;
  vol_autoclose int file = vol_file_open(path, &length, job, error);
  vol_autofree void *bytes =
    file >= 0 && vol_memory_require(job, length, error) ? vol_alloc(length + 1, 1, error) : NULL;

  if (!bytes || !vol_file_read(file, 0, bytes, length, error)) {
    g_prefix_error(error, "%s: ", path);
    return NULL;
  }

  void *kept = g_steal_pointer(&bytes);

  return g_bytes_new_with_free_func(kept, length, vol_free, kept);
}

char *vol_companion_name(const VolOutput *output, bool is_stem, const char *ending) {
  g_autofree char *name = g_path_get_basename(vol_output_get_path(output));
  char *dot = strrchr(name, '.');

  if (is_stem && dot)
    *dot = '\0';
  for (char *c = name; *c; c++)
    if (g_ascii_iscntrl(*c) || strchr(" #%\\", *c) || (c == name && *c == '-'))
      *c = '+';
  return g_strconcat(name, ending, NULL);
}

VolOutput *vol_companion_open(VolOutput *output, const char *name, GError **error) {
  g_autofree char *folder = g_path_get_dirname(vol_output_get_path(output));
  g_autofree char *path = g_build_filename(folder, name, NULL);

  return vol_output_add_sibling(output, path, error);
}
