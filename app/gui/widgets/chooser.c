#include "widgets/chooser.h"

#include "core/base.h"
#include "op/registry.h"

typedef struct {
  GWeakRef widget;
  VolscopeChosen chosen;
} Request;

static void on_response(GtkNativeDialog *dialog, int response, Request *request) {
  g_autoptr(GtkWidget) widget = g_weak_ref_get(&request->widget);
  g_autoptr(GListModel) files = gtk_file_chooser_get_files(GTK_FILE_CHOOSER(dialog));
  guint count = widget && response == GTK_RESPONSE_ACCEPT ? g_list_model_get_n_items(files) : 0;

  for (guint i = 0; i < count; i++) {
    g_autoptr(GFile) file = g_list_model_get_item(files, i);

    if (g_file_peek_path(file))
      request->chosen(widget, g_file_peek_path(file));
  }
  g_weak_ref_clear(&request->widget);
  g_free(request);
  g_object_unref(dialog);
}

static void add_suffixes(GtkFileFilter *filter, const VolFormat *format) {
  g_auto(GStrv) extensions = g_strsplit(format->extensions, "|", -1);

  for (char **extension = extensions; *extension; extension++)
    gtk_file_filter_add_suffix(filter, *extension + 1);
}

static void add_filters(GtkFileChooser *chooser, VolKind kinds, bool is_for_saving) {
  g_autoptr(GtkFileFilter) known = gtk_file_filter_new();
  g_autoptr(GtkFileFilter) all = gtk_file_filter_new();

  for (int i = 0; vol_format_get(i); i++) {
    const VolFormat *format = vol_format_get(i);

    if ((format->kinds & kinds) && (is_for_saving ? !!format->write : !!format->read))
      add_suffixes(known, format);
  }
  gtk_file_filter_set_name(known, _("Supported Files"));
  gtk_file_chooser_add_filter(chooser, known);

  gtk_file_filter_add_pattern(all, "*");
  gtk_file_filter_set_name(all, _("All Files"));
  gtk_file_chooser_add_filter(chooser, all);
}

void volscope_choose(GtkWidget *widget, VolscopeChooserMode mode, const char *title, VolKind kinds,
                     const char *name, VolscopeChosen chosen) {
  static const GtkFileChooserAction actions[] = {
    [VOLSCOPE_CHOOSE_FILE] = GTK_FILE_CHOOSER_ACTION_OPEN,
    [VOLSCOPE_CHOOSE_FILES] = GTK_FILE_CHOOSER_ACTION_OPEN,
    [VOLSCOPE_CHOOSE_FOLDER] = GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
    [VOLSCOPE_CHOOSE_SAVE] = GTK_FILE_CHOOSER_ACTION_SAVE,
  };
  GtkFileChooserNative *dialog = gtk_file_chooser_native_new(
    title, GTK_WINDOW(gtk_widget_get_root(widget)), actions[mode], NULL, NULL);
  GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
  Request *request = g_new0(Request, 1);

  g_weak_ref_init(&request->widget, widget);
  request->chosen = chosen;

  gtk_file_chooser_set_select_multiple(chooser, mode == VOLSCOPE_CHOOSE_FILES);
  if (kinds)
    add_filters(chooser, kinds, mode == VOLSCOPE_CHOOSE_SAVE);
  if (name)
    gtk_file_chooser_set_current_name(chooser, name);

  g_signal_connect(dialog, "response", G_CALLBACK(on_response), request);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), true);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}
