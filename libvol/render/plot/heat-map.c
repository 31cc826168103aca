#include "render/plot/heat-map.h"

#include "core/base.h"
#include "model/image.h"
#include "render/plot/parts.h"

/* In pixels. */
enum { EM = 18, LEAST_EM = 11, MARGIN = 24, SIDE = 840, CELL = 96, BAR = 24, NAME_LENGTH = 200 };

enum { MOST_CELLS = 4096 };

/* Beyond this many, cells go into a drawing as one block of pixels. */
enum { MOST_RECTANGLES = 10000 };

typedef struct {
  int count;
  char **names;
  int cell;
  int em;
  int reach; /* of the longest name */
  int start;
  int end;
} Side;

typedef struct {
  const VolHeatMap *map;
  Side across;
  Side down;
} Chart;

static VolColour get_colour(const VolHeatMap *map, double value) {
  double position = (value - map->range[0]) / (map->range[1] - map->range[0]);

  return isnan(position) ? vol_colour_from_hex(0xffffff)
                         : vol_colormap_sample(map->colormap, position);
}

static void fill_box(cairo_t *cairo, VolColour colour, int x, int y, int width, int height) {
  cairo_set_source_rgb(cairo, colour.red, colour.green, colour.blue);
  cairo_rectangle(cairo, x, y, width, height);
  cairo_fill(cairo);
}

static void draw_pixels(const Chart *chart, cairo_t *cairo) {
  const VolMatrix *values = chart->map->values;
  cairo_surface_t *block =
    cairo_image_surface_create(CAIRO_FORMAT_RGB24, values->columns, values->rows);
  uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(block);

  for (int i = 0; pixels && i < values->rows * values->columns; i++)
    pixels[i] = vol_colour_pack(get_colour(chart->map, values->values[i])) >> 8;
  cairo_surface_mark_dirty(block);

  cairo_save(cairo);
  cairo_translate(cairo, chart->across.start, chart->down.start);
  cairo_scale(cairo, chart->across.cell, chart->down.cell);
  cairo_set_source_surface(cairo, block, 0, 0);
  cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_NEAREST);
  cairo_paint(cairo);
  cairo_restore(cairo);
  cairo_surface_destroy(block);
}

static void draw_cell(const Chart *chart, int row, int column, cairo_t *cairo) {
  double value = VOL_AT(chart->map->values, row, column);
  VolColour colour = get_colour(chart->map, value);
  int width = chart->across.cell;
  int height = chart->down.cell;
  int x = chart->across.start + column * width;
  int y = chart->down.start + row * height;
  double em = fmin(fmin(EM, width / 3.4), height / 1.2);
  bool is_dark = 0.3 * colour.red + 0.6 * colour.green + 0.1 * colour.blue < 0.5;
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  fill_box(cairo, colour, x, y, width, height);
  if (!chart->map->has_numbers || em < 8 || isnan(value))
    return;

  const char *format = fabs(value) >= 1e5 ? "%.0e" : fabs(value) >= 10 ? "%.0f" : "%.2g";

  g_ascii_formatd(text, sizeof text, format,
                  chart->map->range[1] >= 0.1 ? round(value * 100) / 100 + 0 : value);
  vol_plot_write(cairo, text, x + width / 2.0, y + height / 2.0,
                 (VolPlotPen){em, NAME_LENGTH, 0.5, .colour = is_dark ? 0xffffff : 0});
}

static void draw_names(const Chart *chart, cairo_t *cairo) {
  const Side *down = &chart->down;
  const Side *across = &chart->across;

  for (int i = 0; i < down->count; i += (int)vol_ceil_div(down->em + 1, down->cell))
    vol_plot_write(cairo, down->names[i], across->start - 8, down->start + (i + 0.5) * down->cell,
                   (VolPlotPen){down->em, NAME_LENGTH, 1});
  for (int i = 0; i < across->count; i += (int)vol_ceil_div(across->em + 1, across->cell)) {
    double x = across->start + (i + 0.5) * across->cell;

    if (across->reach < across->cell)
      vol_plot_write(cairo, across->names[i], x, down->end + across->em,
                     (VolPlotPen){across->em, NAME_LENGTH, 0.5});
    else
      vol_plot_write(cairo, across->names[i], x, down->end + 8,
                     (VolPlotPen){across->em, NAME_LENGTH, 1, M_PI / 2});
  }
}

static void draw_bar(const Chart *chart, cairo_t *cairo) {
  const VolHeatMap *map = chart->map;
  int left = chart->across.end + MARGIN;
  VolPlotAxis axis = {.least = map->range[0], .most = map->range[1], .is_tight = true};

  vol_plot_axis_fit(&axis, CLAMP((chart->down.end - chart->down.start) / (4 * EM), 2, 8));
  axis.start = chart->down.end;
  axis.end = chart->down.start;
  for (int y = chart->down.start; y < chart->down.end; y++)
    fill_box(cairo, get_colour(map, vol_plot_axis_to_value(&axis, y + 0.5)), left, y, BAR, 1);

  for (int i = 0; i < axis.count; i++) {
    double y = vol_plot_axis_to_pixel(&axis, axis.ticks[i].value);

    fill_box(cairo, vol_colour_from_hex(0x1a1a1a), left + BAR, (int)y, 5, 1);
    vol_plot_write(cairo, axis.ticks[i].label, left + BAR + 9, y, (VolPlotPen){EM, NAME_LENGTH, 0});
  }
  vol_plot_write(cairo, axis.factor, left, axis.start + 1.2 * EM, (VolPlotPen){EM, NAME_LENGTH, 0});
}

static void draw_chart(void *data, cairo_t *cairo) {
  const Chart *chart = data;
  const Side *across = &chart->across;
  int cells = across->count * chart->down.count;

  vol_plot_set_colour(cairo, 0xffffff, 1);
  cairo_paint(cairo);
  if (cells > MOST_RECTANGLES)
    draw_pixels(chart, cairo);
  for (int i = 0; cells <= MOST_RECTANGLES && i < cells; i++)
    draw_cell(chart, i / across->count, i % across->count, cairo);

  draw_names(chart, cairo);
  draw_bar(chart, cairo);
  if (chart->map->title)
    vol_plot_write(cairo, chart->map->title, (across->start + across->end) / 2.0, MARGIN + 0.6 * EM,
                   (VolPlotPen){1.3 * EM, across->end - across->start + 2 * MARGIN, 0.5});
}

/* Up to about 200 names, a side grows so that each is shown. */
static Side measure_side(char **names, int count) {
  Side side = {count, names, CLAMP(SIDE / count, count <= 200 ? LEAST_EM + 1 : 1, CELL)};

  side.em = CLAMP(side.cell * 3 / 4, LEAST_EM, EM);
  for (int i = 0; i < count; i++)
    side.reach = MAX(side.reach, (int)(0.66 * side.em * (double)g_utf8_strlen(names[i], -1)));
  side.reach = MIN(side.reach, NAME_LENGTH);
  return side;
}

VolImage *vol_heat_map_make_image(const VolHeatMap *map, VolJob *job, GError **error) {
  if (MAX(map->values->rows, map->values->columns) > MOST_CELLS) {
    vol_fail(error, VOL_ERROR_FAILED,
             _("To be drawn, a matrix may have at most %d rows and columns"), MOST_CELLS);
    return NULL;
  }

  Chart chart = {map, measure_side(map->columns, map->values->columns),
                 measure_side(map->rows, map->values->rows)};
  int below = chart.across.reach < chart.across.cell ? 2 * EM : MAX(chart.across.reach, EM);

  chart.across.start = MARGIN + chart.down.reach;
  chart.across.end = chart.across.start + chart.across.count * chart.across.cell;
  chart.down.start = MARGIN + (map->title ? 2 * EM : 0);
  chart.down.end = chart.down.start + chart.down.count * chart.down.cell;

  g_autoptr(VolImage) image = vol_image_new(chart.across.end + 2 * MARGIN + BAR + 4 * EM,
                                            chart.down.end + below + MARGIN, 1, job, error);

  return image && vol_image_draw(image, draw_chart, &chart, error) ? g_steal_pointer(&image) : NULL;
}
