#include "dialogs/import-dialog.h"

#include "core/base.h"
#include "dialogs/glimpse.h"
#include "forms/field.h"
#include "io/choices.h"
#include "op/registry.h"
#include "session/worker.h"
#include "widgets/drawing.h"
#include "widgets/wording.h"

enum { PICTURE_SIDE = 440 };

/* The first reading has no options. It finds the format, and what there is to choose from. */
struct _VolscopeImportDialog {
  AdwWindow parent;
  AdwWindowTitle *heading;
  GtkWidget *sidebar;
  GtkLabel *about;
  GtkListBox *choice_rows;
  GtkListBox *field_rows;
  GtkStack *pages;
  GtkPicture *picture;
  GtkLabel *summary;
  GtkLabel *problem;
  GtkSpinner *spinner;

  VolscopeSession *session;
  char *path;
  bool has_fields;
  VolscopeWorker *worker;
};

G_DEFINE_FINAL_TYPE(VolscopeImportDialog, volscope_import_dialog, ADW_TYPE_WINDOW)

static char **dup_options(VolscopeImportDialog *self) {
  g_autoptr(GStrvBuilder) options = g_strv_builder_new();
  GtkListBoxRow *row = gtk_list_box_get_selected_row(self->choice_rows);

  if (row)
    g_strv_builder_add_many(options, g_object_get_data(G_OBJECT(row), "option"),
                            g_object_get_data(G_OBJECT(row), "value"), NULL);
  for (int i = 0; (row = gtk_list_box_get_row_at_index(self->field_rows, i)); i++) {
    VolscopeField *field = VOLSCOPE_FIELD(row);

    if (volscope_field_get_text(field))
      g_strv_builder_add_many(options, volscope_field_get_param(field)->name,
                              volscope_field_get_text(field), NULL);
  }
  return g_strv_builder_end(options);
}

static void refresh(VolscopeImportDialog *self) {
  if (!self->worker)
    return;

  int side = PICTURE_SIDE * gtk_widget_get_scale_factor(GTK_WIDGET(self));

  gtk_spinner_start(self->spinner);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "form.apply", false);
  volscope_worker_cancel(self->worker);
  volscope_worker_submit(self->worker, volscope_glimpse_new(self->path, dup_options(self), side));
}

/* They take the place of the selected one, if any: a series may turn out to have several echoes. */
static void add_choices(VolscopeImportDialog *self, const VolChoices *choices) {
  GtkListBoxRow *old = gtk_list_box_get_selected_row(self->choice_rows);
  int first = old ? gtk_list_box_row_get_index(old) : 0;
  g_autofree char *kind = volscope_dup_title(choices->option);

  for (guint i = 0; i < choices->values->len; i++) {
    g_autofree char *value = g_utf8_make_valid(choices->values->pdata[i], -1);
    g_autofree char *description = g_utf8_make_valid(choices->descriptions->pdata[i], -1);
    g_autofree char *title = g_markup_printf_escaped("%s %s", kind, value);
    g_autofree char *subtitle = g_markup_escape_text(description, -1);
    GObject *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle, NULL);

    g_object_set_data_full(row, "option", g_strdup(choices->option), g_free);
    g_object_set_data_full(row, "value", g_strdup(choices->values->pdata[i]), g_free);
    gtk_list_box_insert(self->choice_rows, GTK_WIDGET(row), first + (int)i);
  }

  GtkListBoxRow *chosen = gtk_list_box_get_row_at_index(self->choice_rows, first);

  gtk_widget_set_visible(GTK_WIDGET(self->choice_rows), true);
  gtk_list_box_select_row(self->choice_rows, chosen);
  gtk_widget_grab_focus(GTK_WIDGET(chosen));
  if (old)
    gtk_list_box_remove(self->choice_rows, GTK_WIDGET(old));
}

/* A descriptor does not say which options are for reading, and most are for writing. */
static void add_fields(VolscopeImportDialog *self, const VolFormat *format, bool is_needed) {
  bool is_offered = is_needed || g_str_equal(format->name, "segy");

  self->has_fields = true;
  gtk_label_set_text(self->about, vol_translate(format->summary));
  for (const VolParam *param = format->params; is_offered && param->name; param++) {
    VolscopeField *field = volscope_field_new(self->session, param);

    g_signal_connect_swapped(field, "changed", G_CALLBACK(refresh), self);
    gtk_list_box_append(self->field_rows, GTK_WIDGET(field));
    gtk_widget_set_visible(GTK_WIDGET(self->field_rows), true);
  }
  gtk_widget_child_focus(self->sidebar, GTK_DIR_TAB_FORWARD);
}

/* The heading already names the file. */
static void show_problem(VolscopeImportDialog *self, const GError *error) {
  g_autofree char *prefix = g_strconcat(self->path, ": ", NULL);
  GError brief = *error;

  if (g_str_has_prefix(brief.message, prefix))
    brief.message += strlen(prefix);

  g_autofree char *explanation = volscope_dup_explanation(&brief);

  gtk_label_set_text(self->problem, explanation);
  gtk_stack_set_visible_child_name(self->pages, "problem");
}

static void show_glimpse(void *owner, void *task, const GError *error) {
  VolscopeImportDialog *self = owner;
  const VolscopeGlimpse *glimpse = task;
  bool is_ambiguous = g_error_matches(error, VOL_ERROR, VOL_ERROR_AMBIGUOUS);
  g_autoptr(VolChoices) choices = is_ambiguous ? vol_choices_new_from_error(error) : NULL;
  g_autoptr(GdkTexture) texture = glimpse->picture ? volscope_texture_new(glimpse->picture) : NULL;

  if (!self->has_fields && glimpse->format)
    add_fields(self, glimpse->format,
               !choices && (is_ambiguous || g_str_equal(glimpse->format->name, "raw")));
  if (choices)
    add_choices(self, choices);
  if (volscope_worker_is_busy(self->worker))
    return;

  g_debug("import: %s", error ? error->message : glimpse->summary->str);
  gtk_spinner_stop(self->spinner);
  gtk_widget_action_set_enabled(owner, "form.apply", !error);
  gtk_picture_set_paintable(self->picture, GDK_PAINTABLE(texture));
  gtk_label_set_text(self->summary, glimpse->summary->str);
  if (error)
    show_problem(self, error);
  else
    gtk_stack_set_visible_child_name(self->pages, "picture");
}

static void open_file(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeImportDialog *self = VOLSCOPE_IMPORT_DIALOG(widget);
  g_auto(GStrv) options = dup_options(self);

  volscope_session_open(self->session, self->path, (const char *const *)options);
  gtk_window_close(GTK_WINDOW(self));
}

void volscope_import_dialog_show(GtkWindow *parent, VolscopeSession *session, const char *path) {
  VolscopeImportDialog *self =
    g_object_new(VOLSCOPE_TYPE_IMPORT_DIALOG, "transient-for", parent, NULL);
  g_autofree char *name = g_filename_display_basename(path);

  self->session = g_object_ref(session);
  self->path = g_strdup(path);
  adw_window_title_set_subtitle(self->heading, name);
  gtk_window_present(GTK_WINDOW(self));
  refresh(self);
}

static void dispose(GObject *object) {
  VolscopeImportDialog *self = VOLSCOPE_IMPORT_DIALOG(object);

  g_clear_pointer(&self->worker, volscope_worker_free);
  G_OBJECT_CLASS(volscope_import_dialog_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
  VolscopeImportDialog *self = VOLSCOPE_IMPORT_DIALOG(object);

  g_free(self->path);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_import_dialog_parent_class)->finalize(object);
}

static void volscope_import_dialog_class_init(VolscopeImportDialogClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->dispose = dispose;
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_install_action(widget, "form.apply", NULL, open_file);
  gtk_widget_class_add_binding_action(widget, GDK_KEY_Escape, 0, "window.close", NULL);

  gtk_widget_class_set_template_from_resource(widget,
                                              "/org/volscope/Volscope/dialogs/import-dialog.ui");
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, heading);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, sidebar);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, about);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, choice_rows);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, field_rows);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, pages);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, picture);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, summary);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, problem);
  gtk_widget_class_bind_template_child(widget, VolscopeImportDialog, spinner);
  gtk_widget_class_bind_template_callback(widget, refresh);
}

static void volscope_import_dialog_init(VolscopeImportDialog *self) {
  self->worker = volscope_worker_new(
    self, &(VolscopeTaskType){volscope_glimpse_run, show_glimpse, volscope_glimpse_free});
  gtk_widget_init_template(GTK_WIDGET(self));
}
