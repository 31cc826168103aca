/* The actions that open and save. */
#include "window/private.h"

#include "application.h"
#include "core/base.h"
#include "core/text.h"
#include "dialogs/figure-dialog.h"
#include "io/formats.h"
#include "op/registry.h"
#include "recipe/document/scene-file.h"
#include "widgets/chooser.h"
#include "widgets/wording.h"

static VolscopeSession *get_session(void *window) {
  return volscope_window_get_session(window);
}

static VolLayer *get_selected(void *window) {
  return volscope_session_get_selected(get_session(window));
}

VolscopeWindow *volscope_window_find_empty(VolscopeWindow *self) {
  if (volscope_session_get_scene(self->session)->layers->len == 0 &&
      !volscope_session_is_busy(self->session))
    return self;

  g_autoptr(VolscopeSession) session = volscope_session_new();

  return volscope_application_add_window(gtk_window_get_application(GTK_WINDOW(self)), session);
}

void volscope_window_open(VolscopeWindow *self, const char *path) {
  if (vol_has_extension(path, VOL_SCENE_EXTENSION))
    volscope_session_load_scene(volscope_window_find_empty(self)->session, path, false);
  else
    volscope_session_open(self->session, path, NULL);
}

static void on_chosen_to_open(GtkWidget *window, const char *path) {
  volscope_window_open(VOLSCOPE_WINDOW(window), path);
}

static void open_files(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_choose(self, VOLSCOPE_CHOOSE_FILES, _("Open Files"), VOL_LAYER_KINDS | VOL_KIND_SCENE,
                  NULL, on_chosen_to_open);
}

static void open_folder(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_choose(self, VOLSCOPE_CHOOSE_FOLDER, _("Open a Folder of DICOM Files or Slices"), 0,
                  NULL, on_chosen_to_open);
}

static void open_path(GSimpleAction *action, GVariant *path, void *self) {
  volscope_window_open(self, g_variant_get_bytestring(path));
}

static void on_chosen_to_import(GtkWidget *window, const char *path) {
  g_signal_emit_by_name(get_session(window), "import", path);
}

static void import(GSimpleAction *action, GVariant *unused, void *self) {
  volscope_choose(self, VOLSCOPE_CHOOSE_FILE, _("Import With Options"), 0, NULL,
                  on_chosen_to_import);
}

static gboolean on_drop(VolscopeWindow *self, const GValue *value) {
  for (const GSList *link = g_value_get_boxed(value); link; link = link->next)
    if (g_file_peek_path(link->data))
      volscope_window_open(self, g_file_peek_path(link->data));
    else
      volscope_banner_show(self->banner, _("Only files on this computer can be opened"), true);
  return true;
}

/* The layer's name, without the extension of the file that it may be named after. */
static char *suggest_name(const VolLayer *layer, const char *extension) {
  GString *name = g_string_new(NULL);
  g_auto(GStrv) words = g_strsplit_set(layer->name, " /", -1);

  for (char **word = words; *word; word++) {
    size_t cut = 0;

    for (int i = 0; vol_format_get(i); i++)
      cut = MAX(cut, vol_format_match_extension(vol_format_get(i), *word));
    g_string_append_printf(name, "%s%.*s", word == words ? "" : "-", (int)(strlen(*word) - cut),
                           *word);
  }
  return g_string_free(g_string_append(name, extension), false);
}

/* The chooser has asked about replacing the name as typed, but not the name with its extension. */
char *volscope_window_complete_name(GtkWidget *window, const char *path, const char *extension) {
  g_autofree char *whole =
    g_strconcat(path, vol_has_extension(path, extension) ? "" : extension, NULL);

  if (g_str_equal(whole, path) || !g_file_test(whole, G_FILE_TEST_EXISTS))
    return g_steal_pointer(&whole);

  g_autofree char *name = g_filename_display_basename(whole);
  g_autoptr(GError) error = g_error_new(
    VOL_ERROR, VOL_ERROR_USAGE, _("%s already exists. To replace it, give its whole name"), name);

  volscope_session_report(get_session(window), error);
  return NULL;
}

static void on_chosen_for_scene(GtkWidget *window, const char *path) {
  g_autofree char *whole = volscope_window_complete_name(window, path, VOL_SCENE_EXTENSION);

  if (whole)
    volscope_session_save_scene(get_session(window), whole);
}

static void on_chosen_before_closing(GtkWidget *window, const char *path) {
  on_chosen_for_scene(window, path);
  VOLSCOPE_WINDOW(window)->closes_when_saved = volscope_session_is_writing(get_session(window));
}

static void choose_scene(VolscopeWindow *self, VolscopeChosen chosen) {
  const VolDocument *document = volscope_session_get_document(self->session);
  g_autofree char *name =
    document->path ? g_filename_display_basename(document->path)
                   : suggest_name(vol_scene_get_layer(document->scene, 0), VOL_SCENE_EXTENSION);

  volscope_choose(GTK_WIDGET(self), VOLSCOPE_CHOOSE_SAVE, _("Save Scene"), VOL_KIND_SCENE, name,
                  chosen);
}

static void save_scene(VolscopeWindow *self, VolscopeChosen chosen) {
  g_autofree char *path = g_strdup(volscope_session_get_document(self->session)->path);

  if (path)
    chosen(GTK_WIDGET(self), path);
  else
    choose_scene(self, chosen);
}

static void save(GSimpleAction *action, GVariant *unused, void *self) {
  save_scene(self, on_chosen_for_scene);
}

static void save_and_close(GSimpleAction *action, GVariant *unused, void *self) {
  save_scene(self, on_chosen_before_closing);
}

static void save_as(GSimpleAction *action, GVariant *unused, void *self) {
  choose_scene(self, on_chosen_for_scene);
}

static void on_chosen_for_layer(GtkWidget *window, const char *path) {
  if (get_selected(window))
    volscope_session_save_data(get_session(window), get_selected(window)->data, path);
}

static void export_layer(GSimpleAction *action, GVariant *unused, void *self) {
  const VolLayer *layer = get_selected(self);
  g_autofree char *name = suggest_name(layer, volscope_suggest_extension(layer->data));

  volscope_choose(self, VOLSCOPE_CHOOSE_SAVE, _("Export Layer"), vol_data_get_kind(layer->data),
                  name, on_chosen_for_layer);
}

static void on_chosen_for_recipe(GtkWidget *window, const char *path) {
  g_autofree char *whole = volscope_window_complete_name(window, path, ".vol");

  if (whole && get_selected(window))
    volscope_session_save_recipe(get_session(window), get_selected(window), whole);
}

static void save_recipe(GSimpleAction *action, GVariant *unused, void *self) {
  g_autofree char *name = suggest_name(get_selected(self), ".vol");

  volscope_choose(self, VOLSCOPE_CHOOSE_SAVE, _("Save Recipe"), 0, name, on_chosen_for_recipe);
}

static void export_figure(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;
  g_autofree char *name =
    suggest_name(vol_scene_get_layer(volscope_session_get_scene(self->session), 0), ".png");

  volscope_figure_dialog_present(GTK_WINDOW(self), self->session, GTK_WIDGET(self->views), name);
}

void volscope_window_offer_recovery(VolscopeWindow *self) {
  gtk_widget_set_visible(self->recovery_bar, volscope_recovery_is_available());
}

static void recover(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;

  gtk_widget_set_visible(self->recovery_bar, false);
  while (volscope_recovery_is_available() &&
         volscope_recovery_resume(volscope_window_find_empty(self)->recovery))
    continue;
}

static void discard_recovery(GSimpleAction *action, GVariant *unused, void *data) {
  VolscopeWindow *self = data;

  gtk_widget_set_visible(self->recovery_bar, false);
  volscope_recovery_discard();
}

void volscope_window_add_file_actions(VolscopeWindow *self) {
  static const GActionEntry actions[] = {
    {"open", open_files},
    {"open-folder", open_folder},
    {"open-path", open_path, "ay"},
    {"import", import},
    {"save", save},
    {"save-as", save_as},
    {"save-and-close", save_and_close},
    {"export-layer", export_layer},
    {"export-figure", export_figure},
    {"save-recipe", save_recipe},
    {"recover", recover},
    {"discard-recovery", discard_recovery},
  };
  GtkDropTarget *drop = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);

  g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
  g_signal_connect_swapped(drop, "drop", G_CALLBACK(on_drop), self);
  gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drop));
}
