#include "session/preferences.h"

#include "io/output.h"

static const char group[] = "preferences";

static char *dup_path(void) {
  return g_build_filename(g_get_user_config_dir(), "volscope", "preferences.ini", NULL);
}

static GKeyFile *load(void) {
  g_autofree char *path = dup_path();
  GKeyFile *file = g_key_file_new();

  g_key_file_load_from_file(file, path, G_KEY_FILE_KEEP_COMMENTS, NULL);
  return file;
}

char *volscope_preferences_dup(const char *name) {
  g_autoptr(GKeyFile) file = load();

  return g_key_file_get_string(file, group, name, NULL);
}

void volscope_preferences_set(const char *name, const char *value) {
  g_autoptr(GKeyFile) file = load();
  g_autofree char *old = g_key_file_get_string(file, group, name, NULL);
  g_autofree char *path = dup_path();
  g_autofree char *folder = g_path_get_dirname(path);
  g_autoptr(GError) error = NULL;

  if (g_strcmp0(old, value) == 0)
    return;
  g_key_file_set_integer(file, group, "version", 1);
  g_key_file_set_string(file, group, name, value);
  g_mkdir_with_parents(folder, 0700);

  g_autoptr(VolJob) job = vol_job_new();
  g_autofree char *text = g_key_file_to_data(file, NULL, NULL);

  if (!vol_save_bytes(text, strlen(text), path, job, &error))
    g_message("%s", error->message);
}
