#include "monkey.h"

#include "widgets/chooser.h"

#include <glib/gstdio.h>

typedef struct {
  GWeakRef widget;
  VolscopeChosen chosen;
  char *path;
} Answer;

static int compare_names(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

char *monkey_pick_file(void) {
  const char *folder = monkey_roll(5) ? "in" : "out";
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

  for (const char *name; (name = g_dir_read_name(listing));)
    g_ptr_array_add(names, g_strdup(name));
  if (names->len == 0)
    return monkey_pick_file();
  g_ptr_array_sort(names, compare_names);

  g_autofree char *path =
    g_build_filename(folder, names->pdata[monkey_roll((int)names->len)], NULL);

  monkey_say("%s", path);
  return g_canonicalize_filename(path, NULL);
}

void monkey_spoil_file(void) {
  static char *path;
  static char *contents;
  static size_t length;

  if (path) {
    g_file_set_contents_full(path, contents, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
    g_clear_pointer(&path, g_free);
    g_clear_pointer(&contents, g_free);
    return;
  }

  path = monkey_pick_file();
  if (!g_file_get_contents(path, &contents, &length, NULL))
    g_clear_pointer(&path, g_free);
  else if (monkey_roll(2) || truncate(path, (off_t)length / 2) != 0)
    g_remove(path);
}

/* Few names, so that files are saved over those that are open. */
static char *pick_new_name(const char *offered) {
  const char *folder = monkey_roll(10) ? "out" : "missing";
  const char *extension = g_str_has_suffix(offered, ".nii.gz") ? ".nii" : strrchr(offered, '.');
  g_autofree char *path = g_strdup_printf("%s/%d%s", folder, monkey_roll(2), extension);

  monkey_say("%s", path);
  return g_canonicalize_filename(path, NULL);
}

static void give_answer(void *data) {
  Answer *answer = data;
  g_autoptr(GtkWidget) widget = g_weak_ref_get(&answer->widget);

  if (widget && gtk_widget_get_realized(widget))
    answer->chosen(widget, answer->path);
  g_weak_ref_clear(&answer->widget);
  g_free(answer->path);
  g_free(answer);
}

/* In place of the app's own. GTK's dialog is slow, and leaks. */
void volscope_choose(GtkWidget *widget, VolscopeChooserMode mode, const char *title, VolKind kinds,
                     const char *name, VolscopeChosen chosen) {
  Answer *answer = g_new0(Answer, 1);

  g_weak_ref_init(&answer->widget, widget);
  answer->chosen = chosen;
  answer->path = mode == VOLSCOPE_CHOOSE_SAVE ? pick_new_name(name) : monkey_pick_file();
  g_timeout_add_once(0, give_answer, answer);
}
