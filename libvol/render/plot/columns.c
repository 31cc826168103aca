/* A table as bands of colour, one for each column: the usual picture of a design matrix. */
#include "core/base.h"
#include "core/text.h"
#include "model/image.h"
#include "render/colour.h"
#include "render/plot/parts.h"

/* In pixels. Names slant up and to the right, and are cut short at NAME_LENGTH. */
enum { EM = 18, LEFT = 70, MARGIN = 20, HEIGHT = 720, WIDEST = 1600, BAND = 64, NAME_LENGTH = 200 };

typedef struct {
  const VolTable *table;
  int rows;
  int columns;
  int band;
  int top;
} Chart;

/* Where rows share a line of pixels, the one that stands out most is shown. */
static double pick_value(const Chart *chart, int column, int64_t first, int64_t end) {
  double picked = 0;

  for (int64_t row = first; row < end; row++) {
    double value = vol_table_get_real(chart->table, row, column);

    picked = isfinite(value) && fabs(value) > fabs(picked) ? value : picked;
  }
  return picked;
}

static void draw_band(const Chart *chart, int column, cairo_t *cairo) {
  double largest = fabs(pick_value(chart, column, 0, chart->rows)) ?: 1;
  int64_t lines = MIN(chart->rows, HEIGHT);

  for (int64_t line = 0; line < lines; line++) {
    double share =
      pick_value(chart, column, line * chart->rows / lines, (line + 1) * chart->rows / lines) /
      largest;
    VolColour colour =
      vol_colour_mix(vol_colour_from_hex(0xf4f4f4),
                     vol_colour_from_hex(share < 0 ? 0x2166ac : 0xb2182b), fabs(share));
    int from = (int)(line * HEIGHT / lines);
    int to = (int)((line + 1) * HEIGHT / lines);

    cairo_set_source_rgb(cairo, colour.red, colour.green, colour.blue);
    cairo_rectangle(cairo, LEFT + column * chart->band, chart->top + from,
                    chart->band - (chart->band > 8 ? 2 : 0), to - from);
    cairo_fill(cairo);
  }
}

static void draw_chart(void *data, cairo_t *cairo) {
  const Chart *chart = data;
  int name_stride = (int)vol_ceil_div(3 * EM / 2, chart->band);
  VolPlotAxis axis = {.most = chart->rows - 1, .is_whole = true, .is_tight = true};

  vol_plot_set_colour(cairo, 0xffffff, 1);
  cairo_paint(cairo);
  for (int column = 0; column < chart->columns; column++) {
    draw_band(chart, column, cairo);
    if (column % name_stride == 0)
      vol_plot_write(cairo, vol_table_get_name(chart->table, column),
                     LEFT + (column + 0.5) * chart->band, chart->top - 0.7 * EM,
                     (VolPlotPen){EM, NAME_LENGTH, .angle = M_PI / 4});
  }

  vol_plot_axis_fit(&axis, 8);
  for (int i = 0; i < axis.count; i++) {
    double row = axis.ticks[i].value;

    if (row >= 0 && row < chart->rows)
      vol_plot_write(cairo, vol_format_int((int64_t)row).text, LEFT - 0.5 * EM,
                     chart->top + (row + 0.5) * HEIGHT / chart->rows,
                     (VolPlotPen){EM, NAME_LENGTH, .along = 1});
  }
}

VolImage *vol_plot_make_columns_image(const VolTable *table, VolJob *job, GError **error) {
  Chart chart = {table, (int)vol_table_count_rows(table), vol_table_count_columns(table)};
  double reach = 0;

  if (chart.rows == 0 || chart.columns > WIDEST) {
    vol_fail(error, VOL_ERROR_FAILED, _("To be drawn, a table needs a row, and at most %d columns"),
             WIDEST);
    return NULL;
  }
  for (int column = 0; column < chart.columns; column++)
    reach = fmax(reach, 0.65 * EM * (double)strlen(vol_table_get_name(table, column)));
  reach = M_SQRT1_2 * fmin(reach, NAME_LENGTH);
  chart.band = MIN(WIDEST / chart.columns, BAND);
  chart.top = MARGIN + EM + (int)reach;

  g_autoptr(VolImage) image = vol_image_new(LEFT + chart.columns * chart.band +
                                              (int)fmax(reach - chart.band / 2.0, 0) + MARGIN,
                                            chart.top + HEIGHT + MARGIN, 1, job, error);

  return image && vol_image_draw(image, draw_chart, &chart, error) ? g_steal_pointer(&image) : NULL;
}
