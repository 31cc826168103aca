#include "results/results.h"

#include "core/base.h"
#include "core/text.h"
#include "model/table.h"
#include "op/call.h"
#include "results/plot-area.h"
#include "results/table-view.h"
#include "session/worker.h"
#include "widgets/chooser.h"
#include "widgets/drawing.h"
#include "widgets/drop-down.h"
#include "widgets/wording.h"

enum {
  MOST_RESULTS = 30,
  BRIEF_FIELDS = 8,
  BRIEF_HEIGHT = 56,
  USUAL_HEIGHT = 160,
  TALL_HEIGHT = 380
};

struct _VolscopeResults {
  GtkBox parent;
  VolscopeDropDown *titles;
  GtkLabel *size;
  GtkWidget *plot_controls;
  VolscopeDropDown *x;
  VolscopeDropDown *y;
  GtkDropDown *style;
  GtkToggleButton *is_logarithmic;
  GtkToggleButton *enlarge;
  GtkScrolledWindow *content;
  VolscopePlotArea *plot;

  VolscopeSession *session;
  GPtrArray *results; /* of data, oldest first, as in `titles` */
  void *shown;
  VolscopeWorker *plotter;
  char *plot_path;
  char *layer_path; /* to be opened once it is saved */
};

G_DEFINE_FINAL_TYPE(VolscopeResults, volscope_results, GTK_TYPE_BOX)

static VolTable *get_table(VolscopeResults *self) {
  return self->shown && vol_data_get_kind(self->shown) == VOL_KIND_TABLE ? self->shown : NULL;
}

static VolPlotOptions get_plot_options(VolscopeResults *self) {
  return (VolPlotOptions){
    .style = gtk_drop_down_get_selected(self->style),
    .x = vol_table_get_name(self->shown, volscope_drop_down_get_position(self->x)),
    .y = vol_table_get_name(self->shown, volscope_drop_down_get_position(self->y)),
    .logarithmic[1] = gtk_toggle_button_get_active(self->is_logarithmic),
  };
}

static void replot(VolscopeResults *self) {
  if (get_table(self)) {
    VolPlotOptions options = get_plot_options(self);

    volscope_plot_area_show(self->plot, self->shown, &options);
  }
}

/* NaN if the table has no such column. */
static double get_cell(const VolTable *table, int64_t row, const char *prefix, const char *name) {
  g_autofree char *full_name = g_strconcat(prefix, name, NULL);
  int column = vol_table_find_column(table, full_name);

  return column < 0 ? NAN : vol_table_get_real(table, row, column);
}

static void jump(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeResults *self = VOLSCOPE_RESULTS(widget);
  VolScene *scene = volscope_session_get_scene(self->session);
  int64_t row = g_variant_get_int64(parameter);
  const char *prefix = vol_table_find_column(self->shown, "centroid_x") < 0 ? "" : "centroid_";
  double frame = get_cell(self->shown, row, "", "frame");
  double place[3];

  volscope_plot_area_mark(self->plot, row);
  for (int axis = 0; axis < 3; axis++)
    place[axis] = get_cell(self->shown, row, prefix, (char[]){"xyz"[axis], 0});
  if (isfinite(place[0] + place[1] + place[2]))
    volscope_session_set_cursor(self->session, place);
  if (frame >= 0 && frame < (double)vol_scene_count_frames(scene)) {
    scene->frame = (int)frame;
    volscope_session_notify(self->session, VOLSCOPE_CHANGE_FRAME);
  }
}

/* Chooses a first plot: of a value or else the second column, against the first. */
static void offer_columns(VolscopeResults *self, const VolTable *table) {
  int columns = vol_table_count_columns(table);
  int value = vol_table_find_column(table, "value");
  bool is_series = value > 0 || vol_table_get_type(table, 0) == VOL_COLUMN_REAL;

  volscope_drop_down_clear(self->x);
  volscope_drop_down_clear(self->y);
  for (int i = 0; i < MIN(columns, VOLSCOPE_MOST_COLUMNS); i++) {
    volscope_drop_down_append(self->x, vol_table_get_name(table, i));
    volscope_drop_down_append(self->y, vol_table_get_name(table, i));
  }
  volscope_drop_down_set_position(self->y, value > 0 && value < VOLSCOPE_MOST_COLUMNS ? value : 1);
  gtk_toggle_button_set_active(self->is_logarithmic, false);
  gtk_drop_down_set_selected(self->style, is_series ? VOL_PLOT_LINE : VOL_PLOT_BAR);
}

static char *describe_size(const VolTable *table) {
  int64_t rows = vol_table_count_rows(table);

  if (vol_table_count_columns(table) > VOLSCOPE_MOST_COLUMNS)
    return g_strdup_printf(_("The first %d of %d columns"), VOLSCOPE_MOST_COLUMNS,
                           vol_table_count_columns(table));
  return g_strdup_printf(g_dngettext(GETTEXT_PACKAGE, "%s row", "%s rows", rows),
                         vol_format_int(rows).text);
}

static GtkWidget *new_view(void *data) {
  if (vol_data_get_kind(data) == VOL_KIND_TABLE)
    return volscope_table_view_new(data, "results.jump");
  if (vol_data_get_kind(data) == VOL_KIND_RECORD)
    return volscope_record_view_new(data);
  if (vol_data_get_kind(data) & VOL_LAYER_KINDS)
    return g_object_new(GTK_TYPE_BUTTON, "label", _("Save and Open as a La_yer…"), "use-underline",
                        true, "action-name", "results.open", "halign", GTK_ALIGN_CENTER, "valign",
                        GTK_ALIGN_CENTER, NULL);
  if (vol_data_get_kind(data) != VOL_KIND_IMAGE)
    return gtk_label_new(_("This result is not shown here, but it can be exported."));

  g_autoptr(GdkTexture) texture = volscope_texture_new(data);

  return g_object_new(GTK_TYPE_PICTURE, "paintable", texture, "alternative-text", _("The result"),
                      NULL);
}

static bool is_brief(void *data) {
  g_autoptr(GVariant) fields =
    vol_data_get_kind(data) == VOL_KIND_RECORD ? vol_record_dup_fields(data) : NULL;

  return fields ? g_variant_n_children(fields) <= BRIEF_FIELDS
                : !(vol_data_get_kind(data) & (VOL_KIND_TABLE | VOL_KIND_IMAGE));
}

static void resize(VolscopeResults *self) {
  int height = is_brief(self->shown) ? BRIEF_HEIGHT : USUAL_HEIGHT;

  gtk_scrolled_window_set_min_content_height(
    self->content, gtk_toggle_button_get_active(self->enlarge) ? TALL_HEIGHT : height);
}

static void show_chosen(VolscopeResults *self) {
  int position = volscope_drop_down_get_position(self->titles);
  void *data = position < 0 ? NULL : self->results->pdata[position];

  if (!data || data == self->shown)
    return;

  VolKind kind = vol_data_get_kind(data);
  bool has_cells = kind & (VOL_KIND_TABLE | VOL_KIND_RECORD);
  bool has_plot = kind == VOL_KIND_TABLE && vol_table_count_columns(data) > 1;
  g_autofree char *size = kind == VOL_KIND_TABLE ? describe_size(data) : NULL;
  GtkWidget *widget = GTK_WIDGET(self);

  self->shown = NULL;
  if (has_plot)
    offer_columns(self, data);
  self->shown = data;
  if (has_plot)
    replot(self);

  volscope_plot_area_mark(self->plot, -1);
  gtk_widget_set_visible(GTK_WIDGET(self->plot), has_plot);
  gtk_widget_set_visible(self->plot_controls, has_plot);
  gtk_label_set_text(self->size, size ?: "");
  gtk_scrolled_window_set_child(self->content, new_view(data));
  resize(self);

  gtk_widget_action_set_enabled(widget, "results.save-plot", has_plot);
  gtk_widget_action_set_enabled(widget, "results.save-table", has_cells);
  gtk_widget_action_set_enabled(widget, "results.save", !has_cells);
}

static void on_result(VolscopeResults *self, void *data, const char *title) {
  g_debug("result: %s", title);
  g_ptr_array_add(self->results, vol_ref(data));
  volscope_drop_down_append(self->titles, title);
  volscope_drop_down_set_position(self->titles, (int)self->results->len - 1);
  if (self->results->len > MOST_RESULTS) {
    g_ptr_array_remove_index(self->results, 0);
    volscope_drop_down_remove(self->titles, 0);
  }
  gtk_widget_set_visible(GTK_WIDGET(self), true);
}

static void save_to(GtkWidget *widget, const char *path) {
  VolscopeResults *self = VOLSCOPE_RESULTS(widget);

  volscope_session_save_data(self->session, self->shown, path);
}

static void save_layer_to(GtkWidget *widget, const char *path) {
  VolscopeResults *self = VOLSCOPE_RESULTS(widget);

  g_free(self->layer_path);
  self->layer_path = g_strdup(path);
  save_to(widget, path);
}

static void on_saved(VolscopeResults *self, const char *path) {
  if (g_strcmp0(path, self->layer_path) != 0)
    return;
  g_clear_pointer(&self->layer_path, g_free);
  volscope_session_open(self->session, path, NULL);
}

static void on_plotted(void *owner, void *call, const GError *error) {
  VolscopeResults *self = owner;

  if (error)
    volscope_session_report(self->session, error);
  else
    volscope_session_save_data(self->session, vol_call_get_output(call, NULL), self->plot_path);
}

static void save_plot_to(GtkWidget *widget, const char *path) {
  static const char *const styles[] = {"line", "bar", "scatter"};
  VolscopeResults *self = VOLSCOPE_RESULTS(widget);

  if (!get_table(self))
    return;

  VolPlotOptions plot = get_plot_options(self);

  g_free(self->plot_path);
  self->plot_path = g_strdup(path);
  volscope_worker_cancel(self->plotter);
  volscope_worker_submit(
    self->plotter, volscope_call_new("plot", self->shown,
                                     VOL_ARGS("x", plot.x, "y", plot.y, "style", styles[plot.style],
                                              "log-y", plot.logarithmic[1] ? "yes" : "no")));
}

/* The parameter, if there is one, is the extension to offer. */
static void export(GtkWidget *widget, const char *action, GVariant *parameter) {
  void *shown = VOLSCOPE_RESULTS(widget)->shown;
  VolKind kind = vol_data_get_kind(shown);
  bool is_plot = g_str_equal(action, "results.save-plot");
  VolscopeChosen save = g_str_equal(action, "results.open") ? save_layer_to : save_to;
  g_autofree char *name = g_strconcat(is_plot ? _("plot") : _("result"), ".",
                                      parameter ? g_variant_get_string(parameter, NULL)
                                                : volscope_suggest_extension(shown) + 1,
                                      NULL);

  volscope_choose(widget, VOLSCOPE_CHOOSE_SAVE, _("Export"), is_plot ? VOL_KIND_IMAGE : kind, name,
                  is_plot ? save_plot_to : save);
}

static void close_panel(GtkWidget *self) {
  gtk_widget_set_visible(self, false);
}

GtkWidget *volscope_results_new(VolscopeSession *session) {
  VolscopeResults *self = g_object_new(VOLSCOPE_TYPE_RESULTS, NULL);

  self->session = g_object_ref(session);
  g_signal_connect_object(session, "result", G_CALLBACK(on_result), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(session, "saved", G_CALLBACK(on_saved), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  VolscopeResults *self = VOLSCOPE_RESULTS(object);

  volscope_worker_free(self->plotter);
  g_ptr_array_unref(self->results);
  g_free(self->plot_path);
  g_free(self->layer_path);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_results_parent_class)->finalize(object);
}

static void volscope_results_class_init(VolscopeResultsClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_install_action(widget, "results.jump", "x", jump);
  gtk_widget_class_install_action(widget, "results.open", NULL, export);
  gtk_widget_class_install_action(widget, "results.save", NULL, export);
  gtk_widget_class_install_action(widget, "results.save-table", "s", export);
  gtk_widget_class_install_action(widget, "results.save-plot", "s", export);

  g_type_ensure(VOLSCOPE_TYPE_DROP_DOWN);
  g_type_ensure(VOLSCOPE_TYPE_PLOT_AREA);
  gtk_widget_class_set_template_from_resource(widget, "/org/volscope/Volscope/results/results.ui");
  gtk_widget_class_bind_template_child(widget, VolscopeResults, titles);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, size);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, plot_controls);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, x);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, y);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, style);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, is_logarithmic);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, enlarge);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, content);
  gtk_widget_class_bind_template_child(widget, VolscopeResults, plot);
  gtk_widget_class_bind_template_callback(widget, show_chosen);
  gtk_widget_class_bind_template_callback(widget, replot);
  gtk_widget_class_bind_template_callback(widget, resize);
  gtk_widget_class_bind_template_callback(widget, close_panel);
}

static void volscope_results_init(VolscopeResults *self) {
  self->results = g_ptr_array_new_with_free_func(vol_unref);
  self->plotter = volscope_worker_new_for_calls(self, on_plotted);
  gtk_widget_init_template(GTK_WIDGET(self));
  volscope_plot_area_set_action(self->plot, "results.jump");
}
