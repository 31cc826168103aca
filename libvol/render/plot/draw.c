/* Lays a plot out, and draws its title, legend and axes. */
#include "core/base.h"
#include "core/text.h"
#include "render/plot/parts.h"

#include <pango/pangocairo.h>

enum { USUAL_FONT_SIZE = 13 };

typedef struct {
  VolPlot *plot;
  cairo_t *cairo;
  PangoLayout *layout;
  VolPlotLook look;
  double em; /* the font size */
  double width;
  double height;
  int64_t name_stride; /* rows from one name on the x axis to the next */
  bool slants_names;
} Canvas;

static void set_font(const Canvas *canvas, double size, PangoWeight weight) {
  PangoFontDescription *font = pango_font_description_from_string("DejaVu Sans, Sans");

  pango_font_description_set_absolute_size(font, size * canvas->em * PANGO_SCALE);
  pango_font_description_set_weight(font, weight);
  pango_layout_set_font_description(canvas->layout, font);
  pango_font_description_free(font);
}

/* Makes a text the current one, shortened to fit `room`, and returns its width. */
static double set_text(const Canvas *canvas, const char *text, double room) {
  g_autofree char *valid = g_utf8_make_valid(text ?: "", -1);
  int width;

  pango_layout_set_width(canvas->layout, (int)(fmax(room, 1) * PANGO_SCALE));
  pango_layout_set_text(canvas->layout, g_strdelimit(valid, "\n\t", ' '), -1);
  pango_layout_get_size(canvas->layout, &width, NULL);
  return (double)width / PANGO_SCALE;
}

static void take_ink(const Canvas *canvas, double opacity) {
  vol_plot_set_colour(canvas->cairo, canvas->look.is_dark ? 0xeeeeee : 0x1a1a1a, opacity);
}

/* The middle of the current text's height goes to y, and `along` its length (0 to 1) goes to x. */
static void show_text(const Canvas *canvas, double x, double y, double along, double angle) {
  int width;
  int height;

  pango_layout_get_size(canvas->layout, &width, &height);
  cairo_save(canvas->cairo);
  take_ink(canvas, 1);
  cairo_translate(canvas->cairo, x, y);
  cairo_rotate(canvas->cairo, -angle);
  cairo_move_to(canvas->cairo, -along * width / PANGO_SCALE, -0.5 * height / PANGO_SCALE);
  pango_cairo_show_layout(canvas->cairo, canvas->layout);
  cairo_new_path(canvas->cairo);
  cairo_restore(canvas->cairo);
}

/* An upright or level line, on whole pixels so that it is sharp. */
static void draw_rule(const Canvas *canvas, double x, double y, double width, double height,
                      double opacity) {
  double thickness = fmax(round(canvas->em / 14), 1);

  take_ink(canvas, opacity);
  cairo_rectangle(canvas->cairo, round(x - thickness / 2), round(y - thickness / 2),
                  round(width) + thickness, round(height) + thickness);
  cairo_fill(canvas->cairo);
}

static double measure_ticks(const Canvas *canvas, const VolPlotAxis *axis) {
  double widest = 0;

  for (int i = 0; i < axis->count; i++)
    widest = fmax(widest, set_text(canvas, axis->ticks[i].label, canvas->width));
  return widest;
}

static double set_name(const Canvas *canvas, int64_t row) {
  const VolPlot *plot = canvas->plot;
  double value = vol_table_get_real(plot->table, row, plot->x);
  g_autofree char *name = vol_table_dup_text(plot->table, row, plot->x);
  bool is_real = name && vol_table_get_type(plot->table, plot->x) == VOL_COLUMN_REAL;

  return set_text(canvas, is_real ? vol_format_rounded(value).text : name,
                  fmin(12 * canvas->em, 0.4 * canvas->height));
}

/* The legend stands above the axes, where it hides no data. Returns the y of its lower edge. */
static double draw_heading(const Canvas *canvas) {
  const VolPlot *plot = canvas->plot;
  double em = canvas->em;
  double left = 3 * em;
  double x = left;
  double y = 0.5 * em;

  if (*plot->title) {
    set_font(canvas, 1.1, PANGO_WEIGHT_BOLD);
    set_text(canvas, plot->title, canvas->width - 2 * em);
    show_text(canvas, canvas->width / 2, y + 0.9 * em, 0.5, 0);
    set_font(canvas, 1, PANGO_WEIGHT_NORMAL);
    y += 1.8 * em;
  }
  if (plot->series->len == 1)
    return y;

  for (guint i = 0; i < plot->series->len; i++) {
    const char *name = vol_table_get_name(plot->table, g_array_index(plot->series, int, i));
    double width = set_text(canvas, name, canvas->width - left - 3 * em);

    if (x > left && x + width + 2.5 * em > canvas->width) {
      x = left;
      y += 1.4 * em;
    }
    vol_plot_draw_sample(plot, i, x + 1.3 * em, y + 0.7 * em, canvas->cairo, &canvas->look);
    show_text(canvas, x + 1.7 * em, y + 0.7 * em, 0, 0);
    x += width + 2.9 * em;
  }
  return y + 1.4 * em;
}

/* Names lie level if they fit, and otherwise slant. Returns the height that they take. */
static double arrange_names(Canvas *canvas) {
  VolPlotAxis *x = &canvas->plot->axes[0];
  double slot = (x->end - x->start) / (x->high - x->low);
  double widest = 0;

  x->count = 0;
  *x->factor = '\0';
  canvas->name_stride = (int64_t)ceil(fmin(1.6 * canvas->em / slot, 1e15));
  for (int64_t row = 0; row < vol_table_count_rows(canvas->plot->table); row += canvas->name_stride)
    widest = fmax(widest, set_name(canvas, row));

  canvas->slants_names = widest + canvas->em / 2 > slot && widest > 3 * canvas->em;
  if (!canvas->slants_names) {
    canvas->name_stride = (int64_t)ceil(fmin((widest + canvas->em / 2) / slot, 1e15));
    return canvas->em;
  }
  x->start = fmax(x->start, set_name(canvas, 0) * M_SQRT1_2 + canvas->em - slot / 2);
  return (widest + canvas->em) * M_SQRT1_2;
}

/* The two axes set each other's length, so a second round corrects the first. */
static void arrange(Canvas *canvas, double top) {
  VolPlotAxis *x = &canvas->plot->axes[0];
  VolPlotAxis *y = &canvas->plot->axes[1];
  double em = canvas->em;
  double label_height = em;

  for (int round = 0; round < 2; round++) {
    y->end = top + 0.8 * em;
    y->start = fmax(canvas->height - label_height - (*x->label ? 3.2 : 1.5) * em, y->end + em);
    vol_plot_axis_fit(y, (y->start - y->end) / (2.6 * em));

    vol_plot_axis_fit(x, canvas->width / (5 * em));
    double tick_width = canvas->plot->has_names ? em : measure_ticks(canvas, x);

    x->start = measure_ticks(canvas, y) + (*y->label || *y->factor ? 3.2 : 1.5) * em;
    x->end = fmax(canvas->width - tick_width / 2 - 0.8 * em, x->start + em);
    vol_plot_axis_fit(x, (x->end - x->start) / (tick_width + 2 * em));
    if (canvas->plot->has_names)
      label_height = arrange_names(canvas);
  }
}

static void draw_x_tick(const Canvas *canvas, double value) {
  double x = vol_plot_axis_to_pixel(&canvas->plot->axes[0], value);
  double y = canvas->plot->axes[1].start;
  double em = canvas->em;

  draw_rule(canvas, x, y, 0, 0.3 * em, 1);
  if (canvas->slants_names)
    show_text(canvas, x + 0.1 * em, y + 0.8 * em, 1, M_PI / 4);
  else
    show_text(canvas, x, y + 1.15 * em, 0.5, 0);
}

static void draw_x_axis(const Canvas *canvas) {
  const VolPlot *plot = canvas->plot;
  const VolPlotAxis *x = &plot->axes[0];
  g_autofree char *label = g_strconcat(x->label, x->factor, NULL);

  draw_rule(canvas, x->start, plot->axes[1].start, x->end - x->start, 0, 1);
  for (int i = 0; i < x->count; i++) {
    set_text(canvas, x->ticks[i].label, canvas->width);
    draw_x_tick(canvas, x->ticks[i].value);
  }
  for (int64_t row = 0; plot->has_names && row < vol_table_count_rows(plot->table);
       row += canvas->name_stride)
    if ((double)row >= x->low && (double)row <= x->high) {
      set_name(canvas, row);
      draw_x_tick(canvas, (double)row);
    }
  set_text(canvas, label, x->end - x->start);
  show_text(canvas, (x->start + x->end) / 2, canvas->height - 1.3 * canvas->em, 0.5, 0);
}

static void draw_y_axis(const Canvas *canvas) {
  const VolPlotAxis *y = &canvas->plot->axes[1];
  g_autofree char *label = g_strconcat(y->label, y->factor, NULL);
  double x = canvas->plot->axes[0].start;
  double em = canvas->em;

  draw_rule(canvas, x, y->end, 0, y->start - y->end, 1);
  for (int i = 0; i < y->count; i++) {
    double pixel = vol_plot_axis_to_pixel(y, y->ticks[i].value);

    draw_rule(canvas, x - 0.3 * em, pixel, 0.3 * em, 0, 1);
    set_text(canvas, y->ticks[i].label, canvas->width);
    show_text(canvas, x - 0.6 * em, pixel, 1, 0);
  }
  set_text(canvas, label, y->start - y->end + 2 * em);
  show_text(canvas, 1.2 * em, (y->start + y->end) / 2, 0.5, M_PI / 2);
}

static void draw_grid(const Canvas *canvas) {
  const VolPlotAxis *x = &canvas->plot->axes[0];
  const VolPlotAxis *y = &canvas->plot->axes[1];

  for (int i = 0; i < y->count; i++)
    draw_rule(canvas, x->start, vol_plot_axis_to_pixel(y, y->ticks[i].value), x->end - x->start, 0,
              y->ticks[i].value == 0 ? 0.35 : 0.09);
}

/* Unhinted, so that a drawing has the same proportions at any size and in any format. */
static PangoLayout *make_layout(cairo_t *cairo) {
  PangoLayout *layout = pango_cairo_create_layout(cairo);
  cairo_font_options_t *options = cairo_font_options_create();

  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  pango_cairo_context_set_font_options(pango_layout_get_context(layout), options);
  cairo_font_options_destroy(options);
  pango_context_set_round_glyph_positions(pango_layout_get_context(layout), false);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
  return layout;
}

void vol_plot_draw(VolPlot *plot, cairo_t *cairo, double width, double height,
                   const VolPlotLook *look) {
  double em = look->font_size > 0 ? look->font_size : USUAL_FONT_SIZE;
  Canvas canvas = {plot, cairo, make_layout(cairo), *look, em, width, height};

  canvas.look.font_size = em;
  set_font(&canvas, 1, PANGO_WEIGHT_NORMAL);
  cairo_save(cairo);
  if (!look->is_transparent) {
    vol_plot_set_colour(cairo, look->is_dark ? 0x1e1e1e : 0xffffff, 1);
    cairo_rectangle(cairo, 0, 0, width, height);
    cairo_fill(cairo);
  }

  arrange(&canvas, draw_heading(&canvas));
  draw_grid(&canvas);
  draw_x_axis(&canvas);
  draw_y_axis(&canvas);
  for (guint series = 0; series < plot->series->len; series++)
    vol_plot_draw_series(plot, series, cairo, &canvas.look);
  cairo_restore(cairo);
  g_object_unref(canvas.layout);
}
