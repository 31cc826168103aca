#include "sidebar/history-page.h"

#include "core/base.h"

enum { LONGEST_DETAIL = 200 };

struct _VolscopeHistoryPage {
  AdwBin parent;
  VolscopeSession *session;
  GPtrArray *nodes; /* behind the list of steps */

  GtkWidget *step_list;
  GtkStringList *steps;
  GtkStringList *revisions;
};

G_DEFINE_FINAL_TYPE(VolscopeHistoryPage, volscope_history_page, ADW_TYPE_BIN)

static char *shorten_name(const char *name, const void *nodes) {
  const VolNode *node = vol_node_find(nodes, name);

  if (node && !vol_node_get_path(node))
    return vol_node_dup_title(node);
  return g_filename_display_basename(node ? vol_node_get_path(node) : name);
}

/* The title, and under it the arguments. */
static char *mark_up_step(const VolNode *node, const GPtrArray *nodes) {
  g_autoptr(GPtrArray) words = vol_step_spell(vol_node_get_step(node), shorten_name, nodes);
  g_autofree char *title = vol_node_dup_title(node);
  g_autofree char *all = g_strjoinv(" ", (char **)words->pdata + (vol_node_get_path(node) ? 2 : 1));
  g_autofree char *detail = g_utf8_make_valid(all, (gssize)MIN(strlen(all), LONGEST_DETAIL));

  return g_markup_printf_escaped(*detail ? "%s\n<span size='small' alpha='65%%'>%s</span>" : "%s%s",
                                 title, detail);
}

/* Replaces only what differs, so that the list keeps its place and its focus. */
static void update_list(GtkStringList *list, const GPtrArray *texts) {
  guint old_count = g_list_model_get_n_items(G_LIST_MODEL(list));
  guint start = 0;
  guint end = 0;

  while (start < MIN(old_count, texts->len) &&
         g_str_equal(gtk_string_list_get_string(list, start), texts->pdata[start]))
    start++;
  while (start + end < MIN(old_count, texts->len) &&
         g_str_equal(gtk_string_list_get_string(list, old_count - 1 - end),
                     texts->pdata[texts->len - 1 - end]))
    end++;

  g_autofree const char **middle = g_new0(const char *, texts->len - start - end + 1);

  for (guint i = start; i < texts->len - end; i++)
    middle[i - start] = texts->pdata[i];
  gtk_string_list_splice(list, start, old_count - start - end, middle);
}

static void list_steps(VolscopeHistoryPage *self, const VolDocument *document) {
  const VolLayer *layer = volscope_session_get_selected(self->session);
  VolNode *last = layer ? vol_document_get_node(document, layer) : NULL;
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

  g_clear_pointer(&self->nodes, g_ptr_array_unref);
  self->nodes = vol_node_list_history(&last, 1);
  for (guint i = 0; i < self->nodes->len; i++)
    g_ptr_array_add(texts, mark_up_step(self->nodes->pdata[i], self->nodes));
  update_list(self->steps, texts);
}

/* The newest first: what can be redone is faint, and the present is bold. */
static void list_revisions(VolscopeHistoryPage *self, const VolDocument *document) {
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

  for (guint i = document->revisions->len; i-- > 0;)
    g_ptr_array_add(
      texts, g_markup_printf_escaped("<span alpha='%s' weight='%s'>%s</span>",
                                     i > document->position ? "45%" : "100%",
                                     i == document->position ? "bold" : "normal",
                                     vol_document_get_revision(document, i)->title ?: _("Start")));
  update_list(self->revisions, texts);
}

static void refresh(VolscopeHistoryPage *self) {
  list_steps(self, volscope_session_get_document(self->session));
  list_revisions(self, volscope_session_get_document(self->session));
}

static void on_changed(VolscopeHistoryPage *self, VolscopeChange what) {
  if (!(what & (VOLSCOPE_CHANGE_HISTORY | VOLSCOPE_CHANGE_SELECTION)))
    return;
  if (gtk_widget_get_mapped(GTK_WIDGET(self)))
    refresh(self);
  else
    g_clear_pointer(&self->nodes, g_ptr_array_unref);
}

static void on_step_activated(VolscopeHistoryPage *self, guint index) {
  VolNode *node = self->nodes->pdata[index];

  if (!vol_node_get_path(node))
    g_signal_emit_by_name(self->session, "edit", node);
}

static void on_revision_activated(VolscopeHistoryPage *self, guint index) {
  const VolDocument *document = volscope_session_get_document(self->session);

  volscope_session_travel(self->session,
                          (int)(document->revisions->len - 1 - index) - (int)document->position);
}

static void set_up_row(VolscopeHistoryPage *self, GtkListItem *item) {
  GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));

  gtk_box_append(box, g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", true, "ellipsize",
                                   PANGO_ELLIPSIZE_END, NULL));
  gtk_box_append(box, g_object_new(GTK_TYPE_IMAGE, "icon-name", "document-edit-symbolic",
                                   "tooltip-text", _("Change This Step"), "visible", false, NULL));
  gtk_list_item_set_child(item, GTK_WIDGET(box));
}

static void bind_row(VolscopeHistoryPage *self, GtkListItem *item) {
  gtk_label_set_markup(GTK_LABEL(gtk_widget_get_first_child(gtk_list_item_get_child(item))),
                       gtk_string_object_get_string(gtk_list_item_get_item(item)));
}

static void bind_step(VolscopeHistoryPage *self, GtkListItem *item) {
  guint index = gtk_list_item_get_position(item);
  bool is_editable =
    self->nodes && index < self->nodes->len && !vol_node_get_path(self->nodes->pdata[index]);

  bind_row(self, item);
  gtk_list_item_set_activatable(item, is_editable);
  gtk_widget_set_visible(gtk_widget_get_last_child(gtk_list_item_get_child(item)), is_editable);
}

static gboolean grab_focus(GtkWidget *widget) {
  return gtk_widget_child_focus(VOLSCOPE_HISTORY_PAGE(widget)->step_list, GTK_DIR_TAB_FORWARD);
}

static void finalize(GObject *object) {
  g_clear_pointer(&VOLSCOPE_HISTORY_PAGE(object)->nodes, g_ptr_array_unref);
  G_OBJECT_CLASS(volscope_history_page_parent_class)->finalize(object);
}

static void volscope_history_page_class_init(VolscopeHistoryPageClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = finalize;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/sidebar/history-page.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeHistoryPage, step_list);
  gtk_widget_class_bind_template_child(widget_class, VolscopeHistoryPage, steps);
  gtk_widget_class_bind_template_child(widget_class, VolscopeHistoryPage, revisions);
  gtk_widget_class_bind_template_callback(widget_class, refresh);
  gtk_widget_class_bind_template_callback(widget_class, bind_step);
  gtk_widget_class_bind_template_callback(widget_class, bind_row);
  gtk_widget_class_bind_template_callback(widget_class, set_up_row);
  gtk_widget_class_bind_template_callback(widget_class, on_step_activated);
  gtk_widget_class_bind_template_callback(widget_class, on_revision_activated);
}

static void volscope_history_page_init(VolscopeHistoryPage *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *volscope_history_page_new(VolscopeSession *session) {
  VolscopeHistoryPage *self = g_object_new(VOLSCOPE_TYPE_HISTORY_PAGE, NULL);

  self->session = session;
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}
