/* The lines, bars and dots of a plot. Lengths are in units of the font size. */
#include "core/base.h"
#include "render/plot/parts.h"

enum { COLOURS = 8, MOST_MARKED_POINTS = 40, MANY_POINTS = 1000 };

/* After Okabe and Ito, whose colours stay apart for colour-blind readers; light, then dark. */
static const uint32_t palettes[2][COLOURS] = {
  {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x333333, 0x999999},
  {0x56b4e9, 0xe69f00, 0x1fc496, 0xe08fbd, 0xf0e442, 0xf0762b, 0xeeeeee, 0x999999},
};

void vol_plot_set_colour(cairo_t *cairo, uint32_t colour, double opacity) {
  cairo_set_source_rgba(cairo, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                        (colour & 255) / 255.0, opacity);
}

/* When the colours run out, lines get dashes and the rest get paler. */
static void take_pen(const VolPlot *plot, guint series, double opacity, cairo_t *cairo,
                     const VolPlotLook *look) {
  int round = (int)series / COLOURS;
  double dashes[] = {look->font_size * (round == 1 ? 0.45 : 0.05), look->font_size * 0.3};

  vol_plot_set_colour(cairo, palettes[look->is_dark][series % COLOURS],
                      plot->style == VOL_PLOT_LINE ? opacity : opacity / (1 + round));
  cairo_set_line_width(cairo, 0.125 * look->font_size);
  cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
  cairo_set_dash(cairo, dashes, round > 0 ? 2 : 0, 0);
}

static void draw_dot(cairo_t *cairo, const double pixel[2], double radius) {
  cairo_arc(cairo, pixel[0], pixel[1], radius, 0, 2 * M_PI);
  cairo_fill(cairo);
}

static void draw_scatter(const VolPlot *plot, guint series, cairo_t *cairo, double radius) {
  double pixel[2];

  for (int64_t row = 0; row < vol_table_count_rows(plot->table); row++)
    if (vol_plot_locate(plot, series, row, pixel))
      draw_dot(cairo, pixel, radius);
}

/* A missing value breaks the line, and a point that is left alone becomes a dot. */
static void draw_line(const VolPlot *plot, guint series, cairo_t *cairo, double font_size) {
  int64_t rows = vol_table_count_rows(plot->table);
  bool is_down = false;
  double pixel[2];

  for (int64_t row = 0; row < rows; row++) {
    bool is_there = vol_plot_locate(plot, series, row, pixel);

    if (is_there && !is_down)
      cairo_move_to(cairo, pixel[0], pixel[1]);
    if (is_there)
      cairo_line_to(cairo, pixel[0], pixel[1]);
    is_down = is_there;

    /* Stroking takes more than linear time in the length of a path that crosses itself. */
    if (row % MANY_POINTS == MANY_POINTS - 1) {
      cairo_stroke(cairo);
      if (is_down)
        cairo_move_to(cairo, pixel[0], pixel[1]);
    }
  }
  cairo_stroke(cairo);
  if (rows <= MOST_MARKED_POINTS)
    draw_scatter(plot, series, cairo, 0.2 * font_size);
}

/* Narrow bars touch, and are filled as one shape so that no seams show. */
static void draw_bars(const VolPlot *plot, guint series, cairo_t *cairo, double font_size) {
  const VolPlotAxis *x = &plot->axes[0];
  const VolPlotAxis *y = &plot->axes[1];
  double base = y->is_logarithmic ? y->start : vol_plot_axis_to_pixel(y, 0);
  double slot = (x->end - x->start) * plot->bar_step / (x->high - x->low);
  double group = slot > font_size / 2 ? fmin(0.8 * slot, 6 * font_size * plot->series->len) : slot;
  double width = group / plot->series->len;
  double pixel[2];

  for (int64_t row = 0; row < vol_table_count_rows(plot->table); row++)
    if (vol_plot_locate(plot, series, row, pixel))
      cairo_rectangle(cairo, pixel[0] - group / 2 + series * width, fmin(base, pixel[1]), width,
                      fabs(pixel[1] - base));
  cairo_fill(cairo);
}

void vol_plot_draw_series(const VolPlot *plot, guint series, cairo_t *cairo,
                          const VolPlotLook *look) {
  const VolPlotAxis *x = &plot->axes[0];
  const VolPlotAxis *y = &plot->axes[1];
  bool is_crowded = vol_table_count_rows(plot->table) > MANY_POINTS;
  double overhang = plot->style == VOL_PLOT_BAR ? 0 : 0.3 * look->font_size;

  cairo_save(cairo);
  cairo_rectangle(cairo, x->start - overhang, y->end - overhang, x->end - x->start + 2 * overhang,
                  y->start - y->end + 2 * overhang);
  cairo_clip(cairo);
  take_pen(plot, series, plot->style != VOL_PLOT_SCATTER ? 1 : is_crowded ? 0.4 : 0.8, cairo, look);

  if (plot->style == VOL_PLOT_LINE)
    draw_line(plot, series, cairo, look->font_size);
  else if (plot->style == VOL_PLOT_BAR)
    draw_bars(plot, series, cairo, look->font_size);
  else
    draw_scatter(plot, series, cairo, (is_crowded ? 0.12 : 0.24) * look->font_size);
  cairo_restore(cairo);
}

void vol_plot_draw_sample(const VolPlot *plot, guint series, double x, double y, cairo_t *cairo,
                          const VolPlotLook *look) {
  double size = look->font_size;

  cairo_save(cairo);
  take_pen(plot, series, 1, cairo, look);
  if (plot->style == VOL_PLOT_LINE) {
    cairo_move_to(cairo, x - 1.3 * size, y);
    cairo_line_to(cairo, x, y);
    cairo_stroke(cairo);
  } else if (plot->style == VOL_PLOT_BAR) {
    cairo_rectangle(cairo, x - 0.8 * size, y - 0.4 * size, 0.8 * size, 0.8 * size);
    cairo_fill(cairo);
  } else {
    draw_dot(cairo, (double[]){x - 0.3 * size, y}, 0.3 * size);
  }
  cairo_restore(cairo);
}
