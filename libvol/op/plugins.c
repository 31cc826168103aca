#include "op/plugins.h"

#include "core/base.h"
#include "core/paths.h"
#include "op/plugin-file.h"
#include "op/registry.h"

#include <sys/stat.h>

static GPtrArray *plugins;
static bool allows_reloading;

void vol_plugins_allow_reloading(void) {
  allows_reloading = true;
}

static VolPlugin *plugin_new(const char *path, VolPluginOrigin origin) {
  VolPlugin *plugin = g_new0(VolPlugin, 1);
  struct stat file = {0};

  (void)stat(path, &file);
  plugin->path = g_strdup(path);
  plugin->origin = origin;
  plugin->stamp =
    g_strdup_printf("%s %ju %jd %jd.%ld", path, (uintmax_t)file.st_ino, (intmax_t)file.st_size,
                    (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  return plugin;
}

static void plugin_free(void *data) {
  VolPlugin *plugin = data;

  g_slist_free_full(plugin->descriptors, vol_registry_withdraw);
  g_free(plugin->path);
  g_free(plugin->problem);
  g_free(plugin->stamp);
  g_free(plugin);
}

/* A library is mapped, so one that is written over in place takes its host down. Packages replace
 * the shipped ones by renaming, but users copy theirs. */
static void load(VolPlugin *plugin, bool may_copy) {
  bool from_copy = allows_reloading || (may_copy && plugin->origin != VOL_ORIGIN_SHIPPED);
  g_autoptr(GError) error = NULL;
  bool ok = vol_plugin_file_load(plugin->path, from_copy, &error);

  plugin->descriptors = vol_registry_take_recent();
  if (ok)
    return;
  plugin->problem = g_utf8_make_valid(error->message, -1);
  g_clear_slist(&plugin->descriptors, vol_registry_withdraw);
}

static gboolean is_same_folder(const void *one, const void *other) {
  struct stat a;
  struct stat b;

  return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

GStrv vol_plugins_list_folders(void) {
  GPtrArray *folders = g_ptr_array_new_null_terminated(2, NULL, true);
  g_auto(GStrv) named = g_strsplit(g_getenv("VOL_PLUGIN_PATH") ?: "", ":", -1);
  g_autofree char *usual = g_build_filename(g_get_home_dir(), ".local", "share", NULL);
  const char *data = g_path_is_absolute(g_get_user_data_dir()) ? g_get_user_data_dir() : usual;

  g_ptr_array_add(folders, g_strdup(vol_paths_get_plugins()));
  g_ptr_array_add(folders, g_build_filename(data, "volscope", "plugins", NULL));
  for (char **folder = named; *folder; folder++)
    if (g_path_is_absolute(*folder) &&
        !g_ptr_array_find_with_equal_func(folders, *folder, is_same_folder, NULL))
      g_ptr_array_add(folders, g_strdup(*folder));
  return (GStrv)g_ptr_array_free(folders, false);
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_folder(GPtrArray *found, const char *folder, VolPluginOrigin origin) {
  g_autoptr(GDir) dir = g_path_is_absolute(folder) ? g_dir_open(folder, 0, NULL) : NULL;
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

  for (const char *name; dir && (name = g_dir_read_name(dir));)
    if (g_str_has_suffix(name, ".so"))
      g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  g_ptr_array_sort(paths, compare_paths);
  for (guint i = 0; i < paths->len; i++)
    g_ptr_array_add(found, plugin_new(paths->pdata[i], origin));
}

static gboolean is_same_file(const void *one, const void *other) {
  return g_str_equal(((const VolPlugin *)one)->stamp, ((const VolPlugin *)other)->stamp);
}

static bool is_current(const GPtrArray *found) {
  for (guint i = 0; i < found->len; i++)
    if (!vol_plugin_get((int)i) || !is_same_file(plugins->pdata[i], found->pdata[i]))
      return false;
  return !vol_plugin_get((int)found->len);
}

/* What is loaded and unchanged stays. What was skipped is tried again, as its name may be free. */
static void replace_all(GPtrArray *found, bool may_copy) {
  g_autoptr(GRecMutexLocker) locker = vol_registry_lock();

  for (int i = 0; vol_plugin_get(i); i++) {
    VolPlugin *old = plugins->pdata[i];
    guint at;

    if (g_ptr_array_find_with_equal_func(found, old, is_same_file, &at))
      ((VolPlugin *)found->pdata[at])->descriptors = g_steal_pointer(&old->descriptors);
  }
  g_clear_pointer(&plugins, g_ptr_array_unref);
  plugins = g_ptr_array_ref(found);

  for (int i = 0; vol_plugin_get(i); i++)
    if (!vol_plugin_get(i)->descriptors)
      load(plugins->pdata[i], may_copy);
}

bool vol_plugins_load(void) {
  g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(plugin_free);
  g_auto(GStrv) folders = vol_plugins_list_folders();

  for (int i = 0; folders[i]; i++)
    add_folder(found, folders[i], MIN(i, VOL_ORIGIN_PATH));
  if (is_current(found))
    return false;
  replace_all(found, true);
  return true;
}

const VolPlugin *vol_plugins_load_alone(const char *path) {
  g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(plugin_free);
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);

  for (int i = 0; vol_plugin_get(i); i++) {
    const VolPlugin *other = vol_plugin_get(i);

    if (other->origin == VOL_ORIGIN_SHIPPED &&
        !g_str_has_suffix(other->path, strrchr(absolute, '/')))
      g_ptr_array_add(found, plugin_new(other->path, other->origin));
  }
  g_ptr_array_add(found, plugin_new(absolute, VOL_ORIGIN_PATH));
  replace_all(found, false);
  return vol_plugin_get((int)found->len - 1);
}

const VolPlugin *vol_plugin_get(int index) {
  return plugins && index < (int)plugins->len ? plugins->pdata[index] : NULL;
}

char *vol_plugin_dup_names(const VolPlugin *plugin) {
  GString *names = g_string_new(NULL);

  for (const GSList *link = plugin->descriptors; link; link = link->next)
    g_string_append_printf(names, "%s%s", *(const char **)link->data, link->next ? ", " : "");
  return g_string_free(names, false);
}
