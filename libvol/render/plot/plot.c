/* What a plot shows: its columns, their ranges, and where each row falls. */
#include "core/base.h"
#include "core/text.h"
#include "io/text-file.h"
#include "model/table.h"
#include "render/plot/parts.h"

enum { MOST_SERIES = 24, MOST_NAMES_LISTED = 20 };

/* Beyond this, the length of an axis would overflow. */
#define LARGEST_VALUE 1e300

static bool is_text(const VolTable *table, int column) {
  return column >= 0 && vol_table_get_type(table, column) == VOL_COLUMN_TEXT;
}

static bool find_column(const VolTable *table, const char *name, int *column, GError **error) {
  *column = vol_table_find_column(table, name);
  if (*column >= 0)
    return true;

  VolSuggestion suggestion = {.typed = name};
  g_autofree char *problem = g_strdup_printf(_("The table has no column '%s'"), name);
  g_autoptr(GString) hint = g_string_new(_("its columns are"));

  for (int i = 0; i < vol_table_count_columns(table); i++) {
    vol_suggestion_offer(&suggestion, vol_table_get_name(table, i));
    if (i <= MOST_NAMES_LISTED)
      g_string_append_printf(hint, "%s %s", i > 0 ? "," : "",
                             i < MOST_NAMES_LISTED ? vol_table_get_name(table, i) : "…");
  }
  return vol_suggestion_fail(&suggestion, problem, "", hint->str, error);
}

static bool fail_text(const VolTable *table, int column, GError **error) {
  const char *name = vol_table_get_name(table, column);

  for (int64_t row = 0; row < vol_table_count_rows(table); row++) {
    g_autofree char *cell = vol_table_dup_text(table, row, column);

    if (cell && !vol_text_parse_number(cell, '.', &(double){0}))
      return vol_fail(error, VOL_ERROR_FAILED,
                      _("The column '%s' cannot be plotted: '%s' in row %s is not a number"), name,
                      cell, vol_format_int(row + 1).text);
  }
  return vol_fail(error, VOL_ERROR_FAILED, _("The column '%s' holds text, not numbers"), name);
}

static bool add_series(VolPlot *plot, const char *name, GError **error) {
  int column;

  if (!find_column(plot->table, name, &column, error))
    return false;
  if (is_text(plot->table, column))
    return fail_text(plot->table, column, error);
  if (plot->series->len == MOST_SERIES)
    return vol_fail(error, VOL_ERROR_USAGE, _("A plot shows at most %d columns"), MOST_SERIES);
  g_array_append_val(plot->series, column);
  return true;
}

static bool choose_series(VolPlot *plot, const char *names, GError **error) {
  const VolTable *table = plot->table;

  for (int i = 0; (!names || !*names) && i < vol_table_count_columns(table); i++)
    if (i != plot->x && !is_text(table, i)) {
      g_array_append_val(plot->series, i);
      return true;
    }
  if (!names || !*names)
    return vol_fail(error, VOL_ERROR_FAILED, _("The table has no column of numbers to plot"));
  if (vol_table_find_column(table, names) >= 0) /* a name may hold a comma */
    return add_series(plot, names, error);

  g_auto(GStrv) list = g_strsplit(names, ",", -1);

  for (char **name = list; *name; name++)
    if (!add_series(plot, g_strstrip(*name), error))
      return false;
  return true;
}

/* A line through values that go back and forth would be a scribble. */
static int choose_x(const VolTable *table, VolPlotStyle style) {
  bool rises = false;
  bool falls = false;

  if (vol_table_count_columns(table) < 2)
    return -1;
  for (int64_t row = 1; style == VOL_PLOT_LINE && row < vol_table_count_rows(table); row++) {
    rises = rises || vol_table_get_real(table, row, 0) > vol_table_get_real(table, row - 1, 0);
    falls = falls || vol_table_get_real(table, row, 0) < vol_table_get_real(table, row - 1, 0);
  }
  return rises && falls ? -1 : 0;
}

static double get_x(const VolPlot *plot, int64_t row) {
  return plot->x < 0 || plot->has_names ? (double)row
                                        : vol_table_get_real(plot->table, row, plot->x);
}

/* Bars stand on a scale if they are evenly spaced, as a histogram's are. Others get names. */
static void space_bars(VolPlot *plot) {
  int64_t rows = vol_table_count_rows(plot->table);
  double step = rows > 1 ? (get_x(plot, rows - 1) - get_x(plot, 0)) / (double)(rows - 1) : 0;
  bool is_even = step > 0;

  for (int64_t row = 1; is_even && row < rows; row++)
    is_even = fabs(get_x(plot, row) - get_x(plot, row - 1) - step) <= step / 100;
  plot->has_names = plot->has_names || (!is_even && plot->x >= 0);
  plot->bar_step = is_even ? step : 1;
}

static bool get_point(const VolPlot *plot, guint series, int64_t row, double point[2]) {
  point[0] = get_x(plot, row);
  point[1] = vol_table_get_real(plot->table, row, g_array_index(plot->series, int, series));

  for (int i = 0; i < 2; i++)
    if (!(fabs(point[i]) <= LARGEST_VALUE) || (plot->axes[i].is_logarithmic && point[i] <= 0))
      return false;
  return true;
}

static void include(VolPlotAxis *axis, double value) {
  axis->least = fmin(axis->least, value);
  axis->most = fmax(axis->most, value);
}

static bool measure_data(VolPlot *plot, GError **error) {
  int64_t rows = vol_table_count_rows(plot->table);
  VolPlotAxis *x = &plot->axes[0];
  VolPlotAxis *y = &plot->axes[1];
  double point[2];

  for (guint series = 0; series < plot->series->len; series++)
    for (int64_t row = 0; row < rows; row++)
      for (int i = 0; i < 2 && get_point(plot, series, row, point); i++) {
        include(&plot->axes[i], point[i]);
        plot->axes[i].is_whole = plot->axes[i].is_whole && point[i] == floor(point[i]);
      }
  if (isnan(x->least))
    return vol_fail(error, VOL_ERROR_FAILED,
                    x->is_logarithmic || y->is_logarithmic
                      ? _("There is nothing to plot: a logarithmic axis shows only values above 0")
                      : _("There is nothing to plot: no row has both an x and a y value"));

  x->is_tight = plot->style != VOL_PLOT_SCATTER || plot->has_names;
  if (plot->style == VOL_PLOT_BAR || plot->has_names) {
    include(x, get_x(plot, 0) - 0.6 * plot->bar_step);
    include(x, get_x(plot, rows - 1) + 0.6 * plot->bar_step);
  }
  if (plot->style == VOL_PLOT_BAR)
    include(y, y->is_logarithmic ? y->least / 2 : 0);
  return true;
}

static bool apply_range(VolPlotAxis *axis, const double *range, GError **error) {
  if (!range)
    return true;
  if (!(range[0] < range[1] && range[1] - range[0] <= LARGEST_VALUE) ||
      (axis->is_logarithmic && range[0] <= 0))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("A range must go from low to high, and be above 0 on a logarithmic axis"));
  axis->least = range[0];
  axis->most = range[1];
  axis->is_tight = true;
  return true;
}

/* Several series are named by the legend instead. */
static void start_axes(VolPlot *plot, const VolPlotOptions *options) {
  int y = g_array_index(plot->series, int, 0);
  const char *names[] = {plot->x < 0 ? _("row") : vol_table_get_name(plot->table, plot->x),
                         plot->series->len > 1 ? "" : vol_table_get_name(plot->table, y)};

  for (int i = 0; i < 2; i++)
    plot->axes[i] = (VolPlotAxis){
      .label = options->labels[i] ? g_strdup(options->labels[i])
                                  : g_strdelimit(g_strdup(names[i]), "_", ' '),
      .least = NAN,
      .most = NAN,
      .is_logarithmic = options->logarithmic[i],
      .is_whole = true,
    };
}

VolPlot *vol_plot_new(VolTable *table, const VolPlotOptions *options, GError **error) {
  g_autoptr(VolPlot) plot = g_new(VolPlot, 1);

  *plot = (VolPlot){
    .table = vol_ref(table),
    .style = options->style,
    .title = g_strdup(options->title ?: ""),
    .x = choose_x(table, options->style),
    .series = g_array_new(false, false, sizeof(int)),
    .bar_step = 1,
  };
  if ((options->x && !find_column(table, options->x, &plot->x, error)) ||
      !choose_series(plot, options->y, error))
    return NULL;

  plot->has_names = is_text(table, plot->x);
  if (options->logarithmic[0] && (plot->has_names || plot->style == VOL_PLOT_BAR)) {
    vol_fail(error, VOL_ERROR_USAGE, _("Neither bars nor names can stand on a logarithmic x axis"));
    return NULL;
  }
  if (plot->style == VOL_PLOT_BAR)
    space_bars(plot);
  start_axes(plot, options);

  bool ok = measure_data(plot, error) && apply_range(&plot->axes[0], options->ranges[0], error) &&
            apply_range(&plot->axes[1], options->ranges[1], error);

  return ok ? g_steal_pointer(&plot) : NULL;
}

void vol_plot_free(VolPlot *plot) {
  vol_unref(plot->table);
  g_array_unref(plot->series);
  g_free(plot->title);
  g_free(plot->axes[0].label);
  g_free(plot->axes[1].label);
  g_free(plot);
}

void vol_plot_to_pixel(const VolPlot *plot, const double data[2], double pixel[2]) {
  for (int i = 0; i < 2; i++)
    pixel[i] = vol_plot_axis_to_pixel(&plot->axes[i], data[i]);
}

bool vol_plot_to_data(const VolPlot *plot, const double pixel[2], double data[2]) {
  bool is_inside = true;

  for (int i = 0; i < 2; i++) {
    data[i] = vol_plot_axis_to_value(&plot->axes[i], pixel[i]);
    is_inside = is_inside && data[i] >= plot->axes[i].low && data[i] <= plot->axes[i].high;
  }
  return is_inside;
}

bool vol_plot_locate(const VolPlot *plot, guint series, int64_t row, double pixel[2]) {
  if (!get_point(plot, series, row, pixel))
    return false;
  vol_plot_to_pixel(plot, pixel, pixel);
  return true;
}

bool vol_plot_locate_row(const VolPlot *plot, int64_t row, double pixel[2]) {
  return vol_plot_locate(plot, 0, row, pixel);
}

/* Lines and bars are picked by x alone. */
int64_t vol_plot_find_row(const VolPlot *plot, const double pixel[2]) {
  double least = INFINITY;
  int64_t nearest = -1;
  double place[2];

  if (!vol_plot_to_data(plot, pixel, place))
    return -1;

  for (guint series = 0; series < plot->series->len; series++)
    for (int64_t row = 0; row < vol_table_count_rows(plot->table); row++) {
      if (!vol_plot_locate(plot, series, row, place))
        continue;

      double rise = plot->style == VOL_PLOT_SCATTER ? place[1] - pixel[1] : 0;
      double distance = hypot(place[0] - pixel[0], rise);

      if (distance < least) {
        least = distance;
        nearest = row;
      }
    }
  return nearest;
}
