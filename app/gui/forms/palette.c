#include "forms/palette.h"

#include "core/base.h"
#include "forms/form.h"
#include "op/registry.h"
#include "widgets/wording.h"

/* How well an operation answers a search, best first. */
typedef enum { IS_NAME, STARTS_NAME, IN_NAME, IN_SUMMARY, IN_DESCRIPTION, NOWHERE } Rank;

/* The stack keeps each operation's form, and so what was last typed in it. */
struct _VolscopePalette {
  AdwBin parent;
  GtkStack *stack;
  GtkEditable *search;
  GtkListBox *list;
  VolscopeSession *session;
};

G_DEFINE_FINAL_TYPE(VolscopePalette, volscope_palette, ADW_TYPE_BIN)

static const char step_page[] = "(step)";

static const VolOp *get_op(GtkListBoxRow *row) {
  return g_object_get_data(G_OBJECT(row), "op");
}

static Rank get_rank(GtkListBoxRow *row) {
  return GPOINTER_TO_INT(g_object_get_data(G_OBJECT(row), "rank"));
}

static Rank rank_op(const VolOp *op, const char *typed) {
  g_autofree char *as_name = g_strdelimit(g_utf8_strdown(typed, -1), " ", '-');
  g_autofree char *names = g_strjoin(" ", op->name, op->alias, NULL);
  g_autofree char *brief =
    g_strjoin(" ", names, vol_translate(op->summary), vol_translate(op->category), NULL);
  g_autofree char *all = g_strjoin(" ", brief, vol_translate(op->description), op->citation, NULL);

  if (!*typed || g_str_equal(as_name, op->name) || g_strcmp0(as_name, op->alias) == 0)
    return IS_NAME;
  if (g_str_has_prefix(op->name, as_name))
    return STARTS_NAME;
  if (g_str_match_string(typed, names, true))
    return IN_NAME;
  if (g_str_match_string(typed, brief, true))
    return IN_SUMMARY;
  return g_str_match_string(typed, all, true) ? IN_DESCRIPTION : NOWHERE;
}

static bool is_searching(VolscopePalette *self) {
  return *gtk_editable_get_text(self->search);
}

/* The usual order of work. Plugins' own categories come last. */
static int place_category(const char *category) {
  static const char *const order[] = {"Filter",  "Intensity", "Arithmetic", "Geometry",
                                      "Segment", "Edit",      "Measure",    "Surface"};
  int place = 0;

  while (place < (int)G_N_ELEMENTS(order) && !g_str_equal(order[place], category))
    place++;
  return place;
}

static int compare_rows(GtkListBoxRow *a, GtkListBoxRow *b, void *self) {
  const VolOp *one = get_op(a);
  const VolOp *other = get_op(b);

  if (get_rank(a) != get_rank(b))
    return (int)get_rank(a) - (int)get_rank(b);
  if (!g_str_equal(one->category, other->category))
    return place_category(one->category) - place_category(other->category)
             ?: strcmp(one->category, other->category);
  return strcmp(one->name, other->name);
}

static gboolean is_found(GtkListBoxRow *row, void *self) {
  return get_rank(row) != NOWHERE;
}

static GtkWidget *new_label(const char *text, const char *style) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", true, NULL);

  gtk_widget_add_css_class(label, style);
  return label;
}

static void update_header(GtkListBoxRow *row, GtkListBoxRow *before, void *self) {
  const char *category = get_op(row)->category;
  bool is_first = !before || !g_str_equal(get_op(before)->category, category);

  gtk_list_box_row_set_header(
    row, is_first && !is_searching(self) ? new_label(vol_translate(category), "category") : NULL);
}

static GtkWidget *new_row(const VolOp *op) {
  g_autofree char *title = volscope_dup_title(op->name);
  GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 1);
  GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "name", op->name, "child", lines, NULL);

  gtk_box_append(GTK_BOX(lines), new_label(title, "title"));
  gtk_box_append(GTK_BOX(lines), new_label(vol_translate(op->summary), "summary"));
  gtk_accessible_update_property(GTK_ACCESSIBLE(row), GTK_ACCESSIBLE_PROPERTY_LABEL, title,
                                 GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, vol_translate(op->summary),
                                 -1);
  g_object_set_data(G_OBJECT(row), "op", (void *)op);
  return row;
}

/* The rows wait until the palette is first shown, to keep them out of the app's start. */
static void fill_list(VolscopePalette *self) {
  if (gtk_list_box_get_row_at_index(self->list, 0))
    return;
  for (int i = 0; vol_op_get(i); i++)
    gtk_list_box_append(self->list, new_row(vol_op_get(i)));
}

static void on_typed(VolscopePalette *self) {
  g_autofree char *typed = g_strstrip(g_strdup(gtk_editable_get_text(self->search)));
  GtkListBoxRow *row;

  for (int i = 0; (row = gtk_list_box_get_row_at_index(self->list, i)); i++)
    g_object_set_data(G_OBJECT(row), "rank", GINT_TO_POINTER(rank_op(get_op(row), typed)));
  gtk_list_box_invalidate_filter(self->list);
  gtk_list_box_invalidate_sort(self->list);
  gtk_list_box_select_row(self->list, *typed ? gtk_list_box_get_row_at_index(self->list, 0) : NULL);
  gtk_adjustment_set_value(gtk_list_box_get_adjustment(self->list), 0);
}

static gboolean grab_focus(GtkWidget *widget) {
  VolscopePalette *self = VOLSCOPE_PALETTE(widget);

  gtk_stack_set_visible_child_name(self->stack, "(list)");
  gtk_editable_select_region(self->search, 0, -1);
  return gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void on_form_finished(VolscopePalette *self) {
  gtk_editable_set_text(self->search, "");
  grab_focus(GTK_WIDGET(self));
}

static void add_form(VolscopePalette *self, GtkWidget *form, const char *name) {
  gtk_stack_add_named(self->stack, form, name);
  g_signal_connect_swapped(form, "finished", G_CALLBACK(on_form_finished), self);
}

static void show_form(VolscopePalette *self, const char *name) {
  gtk_stack_set_visible_child_name(self->stack, name);
  gtk_widget_grab_focus(gtk_stack_get_visible_child(self->stack));
}

static void open_form(VolscopePalette *self, const VolOp *op) {
  if (!gtk_stack_get_child_by_name(self->stack, op->name))
    add_form(self, volscope_form_new(self->session, op), op->name);
  show_form(self, op->name);
}

static void on_row_activated(VolscopePalette *self, GtkListBoxRow *row) {
  open_form(self, get_op(row));
}

static void on_search_activated(VolscopePalette *self) {
  GtkListBoxRow *best = gtk_list_box_get_row_at_index(self->list, 0);

  if (is_searching(self) && is_found(best, self))
    on_row_activated(self, best);
}

static void clear_search(VolscopePalette *self) {
  if (!is_searching(self))
    gtk_widget_activate_action(GTK_WIDGET(self), "win.escape", NULL);
  gtk_editable_set_text(self->search, "");
}

void volscope_palette_edit(VolscopePalette *self, VolNode *node) {
  GtkWidget *last = gtk_stack_get_child_by_name(self->stack, step_page);

  if (last)
    gtk_stack_remove(self->stack, last);
  add_form(self, volscope_form_new_for_step(self->session, node), step_page);
  show_form(self, step_page);
}

/* The form of an operation that was rebuilt starts afresh, as its parameters may have changed. */
static void renew_form(VolscopePalette *self, const VolOp *old) {
  const VolOp *op = vol_op_find(old->name, NULL);
  GtkWidget *form = gtk_stack_get_child_by_name(self->stack, old->name);
  bool is_shown = form == gtk_stack_get_visible_child(self->stack);

  if (!form || op == old)
    return;
  if (is_shown)
    on_form_finished(self);
  gtk_stack_remove(self->stack, form);
  if (is_shown && op)
    open_form(self, op);
}

void volscope_palette_refresh(VolscopePalette *self) {
  GtkListBoxRow *row = gtk_list_box_get_row_at_index(self->list, 0);
  g_autoptr(GPtrArray) before = g_ptr_array_new();

  if (!row)
    return;
  for (; row; row = gtk_list_box_get_row_at_index(self->list, 0)) {
    g_ptr_array_add(before, (void *)get_op(row));
    gtk_list_box_remove(self->list, GTK_WIDGET(row));
  }
  fill_list(self);
  on_typed(self);
  for (guint i = 0; i < before->len; i++)
    renew_form(self, before->pdata[i]);
}

VolscopePalette *volscope_palette_new(VolscopeSession *session) {
  VolscopePalette *self = g_object_new(VOLSCOPE_TYPE_PALETTE, NULL);

  self->session = session;
  return self;
}

static void volscope_palette_class_init(VolscopePaletteClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  widget->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget, "/org/volscope/Volscope/forms/palette.ui");
  gtk_widget_class_bind_template_child(widget, VolscopePalette, stack);
  gtk_widget_class_bind_template_child(widget, VolscopePalette, search);
  gtk_widget_class_bind_template_child(widget, VolscopePalette, list);
  gtk_widget_class_bind_template_callback(widget, fill_list);
  gtk_widget_class_bind_template_callback(widget, on_typed);
  gtk_widget_class_bind_template_callback(widget, on_row_activated);
  gtk_widget_class_bind_template_callback(widget, on_search_activated);
  gtk_widget_class_bind_template_callback(widget, clear_search);
}

static void volscope_palette_init(VolscopePalette *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_list_box_set_sort_func(self->list, compare_rows, self, NULL);
  gtk_list_box_set_filter_func(self->list, is_found, self, NULL);
  gtk_list_box_set_header_func(self->list, update_header, self, NULL);
}
