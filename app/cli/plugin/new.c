/* vol plugin-new: copies the project in data/plugin-template, under a new name. */
#include "../cli.h"
#include "core/file.h"
#include "core/paths.h"
#include "core/text.h"
#include "io/output.h"
#include "plugin.h"

#include <glib/gstdio.h>
#include <stdio.h>

static const char *const files[] = {"meson.build", "README.md", "NAME.c", "tests/test-NAME.c"};

typedef struct {
  const char *folder;
  const char *name;
  const char *operation;
} Project;

/* Meson keeps these for its own targets. */
static bool is_reserved(const char *name) {
  static const char *const targets[] = {"all",         "benchmark", "clean",     "coverage",
                                        "dist",        "distcheck", "install",   "phony",
                                        "reconfigure", "test",      "uninstall", NULL};

  return g_strv_contains(targets, name) || g_str_has_prefix(name, "meson-");
}

static bool check_name(const Project *project, GError **error) {
  const char *name = project->operation;

  if (!g_regex_match_simple("^[a-z][a-z0-9]*(-[a-z0-9]+)*\\z", name, 0, 0))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("'%s' is not a name of lower-case letters, digits and hyphens"),
                    project->name);
  if (cli_find_command(name) || g_str_equal(name, "then") || is_reserved(name) ||
      vol_op_find(name, NULL))
    return vol_fail(error, VOL_ERROR_USAGE, _("The name '%s' is taken"), name);
  return true;
}

static bool make_folders(const char *folder, GError **error) {
  g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
  g_autofree char *tests = g_build_filename(folder, "tests", NULL);

  if (dir && g_dir_read_name(dir))
    return vol_fail(error, VOL_ERROR_FAILED, _("The folder is there already, and is not empty"));
  return g_mkdir_with_parents(tests, 0777) == 0 || vol_fail_errno(error, _("Cannot create"));
}

static bool write_file(const Project *project, const char *file, VolJob *job, GError **error) {
  g_autofree char *from = g_strdup_printf("%s/plugin-template/%s.in", vol_paths_get_data(), file);
  g_autofree char *pattern = NULL;

  if (!g_file_get_contents(from, &pattern, NULL, error))
    return false;

  g_autoptr(GString) text = g_string_new(pattern);
  g_autoptr(GString) name = g_string_new(file);

  g_string_replace(text, "@NAME@", project->name, 0);
  g_string_replace(text, "@OPERATION@", project->operation, 0);
  g_string_replace(name, "NAME", project->name, 0);

  g_autofree char *path = g_build_filename(project->folder, name->str, NULL);

  return vol_save_bytes(text->str, text->len, path, job, error);
}

static void print_next_steps(const Project *project, bool as_json) {
  g_autoptr(VolRecord) record = vol_record_new();
  g_autoptr(GString) enter = g_string_new("cd");
  g_autoptr(GString) setup = g_string_new("meson setup build --pkg-config-path");

  vol_record_set_text(record, "folder", project->folder);
  vol_record_set_text(record, "operation", project->operation);
  vol_append_word(enter, project->folder);
  vol_append_word(setup, vol_paths_get_pkg_config());

  if (as_json)
    cli_print(record, true);
  else
    printf("%s\n\n  %s\n  %s\n  meson test -C build\n  VOL_PLUGIN_PATH=$PWD/build vol help %s\n",
           _("The project is written. To build, test and try it:"), enter->str, setup->str,
           project->operation);
}

bool cli_plugin_new(const char *folder, bool as_json, VolJob *job, GError **error) {
  g_autofree char *name = g_path_get_basename(folder);
  g_autofree char *operation = g_strdelimit(g_strdup(name), "_", '-');
  Project project = {folder, name, operation};

  if (!check_name(&project, error))
    return false;
  if (!make_folders(folder, error))
    return vol_file_blame(folder, error);

  for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
    if (!write_file(&project, files[i], job, error))
      return false;
  print_next_steps(&project, as_json);
  return true;
}
