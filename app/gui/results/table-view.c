#include "results/table-view.h"

#include "core/base.h"
#include "widgets/widget.h"
#include "widgets/wording.h"

/* A list of bare objects, made on demand, that each know only their position. */
G_DECLARE_FINAL_TYPE(VolscopeNumbers, volscope_numbers, VOLSCOPE, NUMBERS, GObject)

struct _VolscopeNumbers {
  GObject parent;
  GPtrArray *items; /* NULL until asked for */
};

typedef struct {
  VolTable *table;
  int index;
} Column;

static int64_t get_row(const void *item) {
  return GPOINTER_TO_UINT(g_object_get_data((GObject *)item, "row"));
}

static GType get_item_type(GListModel *list) {
  return G_TYPE_OBJECT;
}

static guint count_items(GListModel *list) {
  return VOLSCOPE_NUMBERS(list)->items->len;
}

static void *get_item(GListModel *list, guint position) {
  GPtrArray *items = VOLSCOPE_NUMBERS(list)->items;

  if (position >= items->len)
    return NULL;
  if (!items->pdata[position]) {
    items->pdata[position] = g_object_new(G_TYPE_OBJECT, NULL);
    g_object_set_data(items->pdata[position], "row", GUINT_TO_POINTER(position));
  }
  return g_object_ref(items->pdata[position]);
}

static void drop_item(void *item) {
  g_clear_object(&item);
}

static void init_list(GListModelInterface *list) {
  list->get_item_type = get_item_type;
  list->get_n_items = count_items;
  list->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(VolscopeNumbers, volscope_numbers, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, init_list))

static void finalize(GObject *object) {
  g_ptr_array_unref(VOLSCOPE_NUMBERS(object)->items);
  G_OBJECT_CLASS(volscope_numbers_parent_class)->finalize(object);
}

static void volscope_numbers_class_init(VolscopeNumbersClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void volscope_numbers_init(VolscopeNumbers *self) {
  self->items = g_ptr_array_new_with_free_func(drop_item);
}

static VolColumnType get_type(const Column *column) {
  return vol_table_get_type(column->table, column->index);
}

static char *dup_cell(const Column *column, int64_t row) {
  double number = vol_table_get_real(column->table, row, column->index);

  if (get_type(column) == VOL_COLUMN_REAL)
    return g_strdup(isnan(number) ? "" : vol_format_rounded(number).text);

  g_autofree char *text = vol_table_dup_text(column->table, row, column->index);

  return g_utf8_make_valid(text ?: "", -1);
}

/* Missing numbers count as the least. */
static int compare_rows(const void *a, const void *b, void *data) {
  const Column *column = data;

  if (get_type(column) == VOL_COLUMN_TEXT) {
    g_autofree char *one = dup_cell(column, get_row(a));
    g_autofree char *other = dup_cell(column, get_row(b));

    return gtk_ordering_from_cmpfunc(g_utf8_collate(one, other));
  }

  double one = fmax(vol_table_get_real(column->table, get_row(a), column->index), -INFINITY);
  double other = fmax(vol_table_get_real(column->table, get_row(b), column->index), -INFINITY);

  return (one > other) - (one < other);
}

static void set_up_cell(GtkListItemFactory *factory, GtkListItem *item) {
  gtk_list_item_set_child(item, g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, NULL));
}

static void bind_cell(GtkListItemFactory *factory, GtkListItem *item, const Column *column) {
  g_autofree char *text = dup_cell(column, get_row(gtk_list_item_get_item(item)));

  gtk_label_set_text(GTK_LABEL(gtk_list_item_get_child(item)), text);
}

static void free_column(void *column) {
  vol_unref(((Column *)column)->table);
  g_free(column);
}

static void add_column(GtkColumnView *view, VolTable *table, int index) {
  Column *column = g_memdup2(&(Column){vol_ref(table), index}, sizeof *column);
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
  g_autofree char *title = g_utf8_make_valid(vol_table_get_name(table, index), -1);
  g_autoptr(GtkColumnViewColumn) shown = gtk_column_view_column_new(title, factory);
  g_autoptr(GtkCustomSorter) sorter = gtk_custom_sorter_new(compare_rows, column, free_column);

  g_signal_connect(factory, "setup", G_CALLBACK(set_up_cell), NULL);
  g_signal_connect(factory, "bind", G_CALLBACK(bind_cell), column);
  gtk_column_view_column_set_sorter(shown, GTK_SORTER(sorter));
  gtk_column_view_column_set_expand(shown, true);
  gtk_column_view_append_column(view, shown);
}

static void on_selected(GtkWidget *view, GParamSpec *property, GtkSingleSelection *selection) {
  void *item = gtk_single_selection_get_selected_item(selection);

  if (item)
    gtk_widget_activate_action(view, g_object_get_data(G_OBJECT(view), "action"), "x",
                               get_row(item));
}

GtkWidget *volscope_table_view_new(VolTable *table, const char *action) {
  GtkColumnView *view = GTK_COLUMN_VIEW(gtk_column_view_new(NULL));
  VolscopeNumbers *rows = g_object_new(volscope_numbers_get_type(), NULL);

  g_ptr_array_set_size(rows->items, (int)MIN(vol_table_count_rows(table), G_MAXINT));

  GtkSortListModel *sorted =
    gtk_sort_list_model_new(G_LIST_MODEL(rows), g_object_ref(gtk_column_view_get_sorter(view)));
  g_autoptr(GtkSingleSelection) selection = gtk_single_selection_new(NULL);

  gtk_sort_list_model_set_incremental(sorted, rows->items->len > 10000);
  g_object_set(selection, "autoselect", false, "model", sorted, NULL);
  g_object_unref(sorted);

  for (int i = 0; i < MIN(vol_table_count_columns(table), VOLSCOPE_MOST_COLUMNS); i++)
    add_column(view, table, i);
  gtk_column_view_set_model(view, GTK_SELECTION_MODEL(selection));
  gtk_column_view_set_reorderable(view, false);
  gtk_widget_set_css_classes(GTK_WIDGET(view),
                             (const char *[]){"view", "data-table", "numeric", NULL});
  volscope_set_accessible_label(view, _("Table"));

  g_object_set_data(G_OBJECT(view), "action", (void *)action);
  g_signal_connect_object(selection, "notify::selected-item", G_CALLBACK(on_selected), view,
                          G_CONNECT_SWAPPED);
  return GTK_WIDGET(view);
}

/* A list goes on one line, and a list of lists or of texts takes a line for each. */
static void append_value(GString *text, GVariant *value) {
  bool is_tall = g_variant_is_of_type(value, G_VARIANT_TYPE("aa*")) ||
                 g_variant_is_of_type(value, G_VARIANT_TYPE("a{sv}")) ||
                 g_variant_is_of_type(value, G_VARIANT_TYPE_STRING_ARRAY);

  if (g_variant_is_container(value)) {
    for (size_t i = 0; i < g_variant_n_children(value); i++) {
      g_autoptr(GVariant) child = g_variant_get_child_value(value, i);

      g_string_append(text, i == 0 ? "" : is_tall ? "\n" : ", ");
      append_value(text, child);
    }
  } else if (g_variant_is_of_type(value, G_VARIANT_TYPE_STRING)) {
    g_string_append(text, g_variant_get_string(value, NULL));
  } else if (g_variant_is_of_type(value, G_VARIANT_TYPE_DOUBLE)) {
    g_string_append(text, vol_format_rounded(g_variant_get_double(value)).text);
  } else if (g_variant_is_of_type(value, G_VARIANT_TYPE_BOOLEAN)) {
    g_string_append(text, g_variant_get_boolean(value) ? _("Yes") : _("No"));
  } else {
    g_variant_print_string(value, text, false);
  }
}

static GtkWidget *new_figure(const char *name, GVariant *value) {
  g_autofree char *title = volscope_dup_title(name);
  g_autoptr(GString) text = g_string_new(NULL);
  GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);

  append_value(text, value);
  if (text->len == 0)
    g_string_append(text, "—");
  gtk_box_append(GTK_BOX(lines),
                 g_object_new(GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "css-classes",
                              (const char *[]){"summary", NULL}, NULL));
  gtk_box_append(GTK_BOX(lines),
                 g_object_new(GTK_TYPE_LABEL, "name", name, "label", text->str, "xalign", 0.0,
                              "selectable", true, "wrap", true, "max-width-chars", 40, NULL));
  return lines;
}

GtkWidget *volscope_record_view_new(const VolRecord *record) {
  g_autoptr(GVariant) fields = vol_record_dup_fields(record);
  GtkWidget *view = g_object_new(GTK_TYPE_FLOW_BOX, "selection-mode", GTK_SELECTION_NONE, "valign",
                                 GTK_ALIGN_START, "max-children-per-line", 10, "css-classes",
                                 (const char *[]){"record", "numeric", NULL}, NULL);
  GVariantIter iterator;
  const char *name;
  GVariant *value;

  g_variant_iter_init(&iterator, fields);
  while (g_variant_iter_loop(&iterator, "{&sv}", &name, &value))
    gtk_flow_box_append(GTK_FLOW_BOX(view), new_figure(name, value));
  return view;
}
