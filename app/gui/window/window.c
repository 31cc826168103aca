#include "window/private.h"

#include "core/base.h"
#include "dialogs/import-dialog.h"
#include "dialogs/plugin-list.h"
#include "results/results.h"
#include "results/time-panel.h"
#include "session/preferences.h"
#include "sidebar/history-page.h"
#include "sidebar/layers-page.h"
#include "sidebar/view-page.h"
#include "window/status-bar.h"

enum { LONGEST_SIDE = 16384 };

G_DEFINE_FINAL_TYPE(VolscopeWindow, volscope_window, ADW_TYPE_APPLICATION_WINDOW)

VolscopeSession *volscope_window_get_session(VolscopeWindow *self) {
  return self->session;
}

static void on_note(VolscopeWindow *self, const char *text) {
  g_autofree char *markup = g_markup_escape_text(text, -1);
  AdwToast *toast = adw_toast_new(markup);

  g_debug("note: %s", text);
  adw_toast_set_timeout(toast, 3);
  adw_toast_set_priority(toast, ADW_TOAST_PRIORITY_HIGH);
  adw_toast_overlay_add_toast(self->toasts, toast);
}

static void update_title(VolscopeWindow *self) {
  const VolDocument *document = volscope_session_get_document(self->session);
  const VolScene *scene = document->scene;
  g_autofree char *name = document->path           ? g_filename_display_basename(document->path)
                          : scene->layers->len > 0 ? g_strdup(vol_scene_get_layer(scene, 0)->name)
                                                   : g_strdup(_("Volscope"));
  g_autofree char *title = g_strconcat(vol_document_is_modified(document) ? "• " : "", name, NULL);

  adw_window_title_set_title(self->title, title);
  gtk_window_set_title(GTK_WINDOW(self), title);
}

/* The workspace stays while files load, so that the views are ready when the first arrives. */
static void update_state(VolscopeWindow *self) {
  const VolDocument *document = volscope_session_get_document(self->session);
  bool is_empty = document->scene->layers->len == 0 && !volscope_session_is_busy(self->session);
  GtkWidget *state = is_empty ? self->empty : self->workspace;

  if (state == gtk_stack_get_visible_child(self->states))
    return;
  gtk_stack_set_visible_child(self->states, state);
  if (!is_empty)
    volscope_views_focus(self->views);
}

static void on_changed(VolscopeWindow *self, VolscopeChange what) {
  if (what & (VOLSCOPE_CHANGE_LAYERS | VOLSCOPE_CHANGE_BUSY))
    update_state(self);
  if (what & VOLSCOPE_CHANGE_HISTORY)
    update_title(self);
  if (what & (VOLSCOPE_CHANGE_HISTORY | VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_SCENE))
    volscope_window_update_actions(self);

  if (self->closes_when_saved && (what & VOLSCOPE_CHANGE_BUSY) &&
      !volscope_session_is_writing(self->session)) {
    self->closes_when_saved = false;
    gtk_window_close(GTK_WINDOW(self));
  }
}

static void on_message(VolscopeWindow *self, const char *text, gboolean is_error) {
  g_debug("%s: %s", is_error ? "error" : "warning", text);
  self->closes_when_saved = false;
  volscope_banner_show(self->banner, text, is_error);
}

static void on_import(VolscopeWindow *self, const char *path) {
  volscope_import_dialog_show(GTK_WINDOW(self), self->session, path);
}

static void on_edit(VolscopeWindow *self, VolNode *node) {
  gtk_widget_activate_action(GTK_WIDGET(self), "win.page", "s", "operations");
  volscope_palette_edit(self->palette, node);
}

static void on_close_response(VolscopeWindow *self, const char *response, GtkWindow *dialog) {
  /* The dialog is freed after this returns, when the window may be gone. */
  gtk_window_set_transient_for(dialog, NULL);

  if (g_str_equal(response, "save")) {
    gtk_widget_activate_action(GTK_WIDGET(self), "win.save-and-close", NULL);
  } else if (g_str_equal(response, "discard")) {
    self->may_lose_work = true;
    gtk_window_close(GTK_WINDOW(self));
  }
}

static void ask_before_closing(VolscopeWindow *self) {
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
    GTK_WINDOW(self), _("Save Changes?"),
    _("The scene has work that is not saved. What is not saved will be lost for good.")));

  adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "discard", _("_Discard"), "save",
                                   _("_Save"), NULL);
  adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_response_appearance(dialog, "save", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response(dialog, "save");
  adw_message_dialog_set_close_response(dialog, "cancel");
  gtk_window_set_title(GTK_WINDOW(dialog), _("Save Changes?"));
  g_signal_connect_object(dialog, "response", G_CALLBACK(on_close_response), self,
                          G_CONNECT_SWAPPED);
  gtk_window_present(GTK_WINDOW(dialog));
}

static void remember_size(GtkWindow *window) {
  int size[2];

  gtk_window_get_default_size(window, &size[0], &size[1]);

  g_autofree char *text = g_strdup_printf("%dx%d", size[0], size[1]);

  volscope_preferences_set("size", text);
}

static void restore_size(GtkWindow *window) {
  g_autofree char *text = volscope_preferences_dup("size");
  g_auto(GStrv) sides = g_strsplit(text ?: "", "x", -1);
  gint64 size[2];

  if (g_strv_length(sides) == 2 &&
      g_ascii_string_to_signed(sides[0], 10, 1, LONGEST_SIDE, &size[0], NULL) &&
      g_ascii_string_to_signed(sides[1], 10, 1, LONGEST_SIDE, &size[1], NULL))
    gtk_window_set_default_size(window, (int)size[0], (int)size[1]);
}

static gboolean close_request(GtkWindow *window) {
  VolscopeWindow *self = VOLSCOPE_WINDOW(window);

  if (volscope_session_is_writing(self->session)) {
    self->closes_when_saved = true;
    on_note(self, _("The window will close when saving is done"));
    return true;
  }
  if (!self->may_lose_work &&
      vol_document_is_modified(volscope_session_get_document(self->session))) {
    ask_before_closing(self);
    return true;
  }

  remember_size(window);
  volscope_session_cancel(self->session);
  g_clear_object(&self->recovery);
  return GTK_WINDOW_CLASS(volscope_window_parent_class)->close_request(window);
}

static void finalize(GObject *object) {
  VolscopeWindow *self = VOLSCOPE_WINDOW(object);

  g_clear_object(&self->recovery);
  g_free(self->world_path);
  g_hash_table_unref(self->tools);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_window_parent_class)->finalize(object);
}

static void volscope_window_class_init(VolscopeWindowClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = finalize;
  GTK_WINDOW_CLASS(class)->close_request = close_request;

  g_type_ensure(VOLSCOPE_TYPE_BANNER);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/window/window.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, title);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, open_button);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, recent_menu);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, recovery_bar);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, banner);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, toasts);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, states);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, workspace);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, empty);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, sidebar);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, pages);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, tool_bar);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, tool_options);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, views_bin);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, bottom);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWindow, status_bin);
}

static void volscope_window_init(VolscopeWindow *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  restore_size(GTK_WINDOW(self));
}

static void add_page(VolscopeWindow *self, GtkWidget *page, const char *name, const char *title,
                     const char *icon) {
  adw_view_stack_add_titled_with_icon(self->pages, page, name, title, icon);
}

static void add_pages(VolscopeWindow *self) {
  self->palette = volscope_palette_new(self->session);
  add_page(self, volscope_layers_page_new(self->session), "layers", _("Layers"),
           "volscope-layers-symbolic");
  add_page(self, volscope_view_page_new(self->session), "view", _("View"),
           "volscope-cube-symbolic");
  add_page(self, GTK_WIDGET(self->palette), "operations", _("Operations"), "system-run-symbolic");
  add_page(self, volscope_history_page_new(self->session), "history", _("History"),
           "document-open-recent-symbolic");
}

VolscopeWindow *volscope_window_new(GtkApplication *application, VolscopeSession *session) {
  VolscopeWindow *self = g_object_new(VOLSCOPE_TYPE_WINDOW, "application", application, NULL);

  self->session = g_object_ref(session);
  self->recovery = volscope_recovery_new(session);
  self->views = volscope_views_new(session);
  adw_bin_set_child(self->views_bin, GTK_WIDGET(self->views));
  adw_bin_set_child(self->status_bin, volscope_status_bar_new(session));
  add_pages(self);

  volscope_window_add_actions(self);
  volscope_window_add_file_actions(self);
  volscope_window_track_recent(self);
  volscope_window_track_focus(self);
  volscope_window_init_tools(self);
  volscope_window_add_world_actions(self);
  volscope_plugin_list_install(self, self->palette);
  gtk_box_append(self->bottom, volscope_time_panel_new(session));
  gtk_box_append(self->bottom, volscope_results_new(session));

  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(session, "message", G_CALLBACK(on_message), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(session, "note", G_CALLBACK(on_note), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(session, "import", G_CALLBACK(on_import), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(session, "edit", G_CALLBACK(on_edit), self, G_CONNECT_SWAPPED);
  volscope_views_focus(self->views);
  on_changed(self, ~0U);
  return self;
}
