/* What the files that make a plot share. */
#pragma once

#include "render/plot/plot.h"

#include <cairo.h>

enum { VOL_PLOT_MOST_TICKS = 32 };

typedef struct {
  double value;
  char label[48];
} VolTick;

typedef struct {
  char *label;
  double least; /* of the data */
  double most;
  bool is_logarithmic;
  bool is_whole; /* so that no tick stands between two integers */
  bool is_tight; /* ends at `least` and `most`, rather than at the ticks around them */

  /* Set by vol_plot_axis_fit(). */
  double low;
  double high;
  char factor[32]; /* that all the labels of ticks leave out, as " (×10⁶)"; or empty */
  int count;
  VolTick ticks[VOL_PLOT_MOST_TICKS];

  double start; /* the pixels of `low` and `high` */
  double end;
} VolPlotAxis;

struct VolPlot {
  VolTable *table;
  VolPlotStyle style;
  char *title;
  int x;           /* a column, or -1 for the row number */
  GArray *series;  /* of int: columns */
  bool has_names;  /* the rows stand in order, each named by its x cell */
  double bar_step; /* between bars, along x */
  VolPlotAxis axes[2];
};

/* Chooses the ends, and round ticks with at most about `intervals` steps between them. */
void vol_plot_axis_fit(VolPlotAxis *axis, double intervals);

double vol_plot_axis_to_pixel(const VolPlotAxis *axis, double value);
double vol_plot_axis_to_value(const VolPlotAxis *axis, double pixel);

/* Where a row of a series is drawn; false if it has no value that the axes can show. */
bool vol_plot_locate(const VolPlot *plot, guint series, int64_t row, double pixel[2]);

/* A sample is what the legend shows, left of x. */
void vol_plot_draw_series(const VolPlot *plot, guint series, cairo_t *cairo,
                          const VolPlotLook *look);
void vol_plot_draw_sample(const VolPlot *plot, guint series, double x, double y, cairo_t *cairo,
                          const VolPlotLook *look);

/* 0xRRGGBB. */
void vol_plot_set_colour(cairo_t *cairo, uint32_t colour, double opacity);

typedef struct {
  double size;
  double room;  /* a longer text is cut short */
  double along; /* the part of its length, from 0 to 1, that goes to x */
  double angle;
  uint32_t colour; /* 0 means the usual ink */
} VolPlotPen;

/* The middle of the text's height goes to y. */
void vol_plot_write(cairo_t *cairo, const char *text, double x, double y, VolPlotPen pen);

/* Draws the same on an image's pixels and as its SVG. */
typedef void (*VolDrawing)(void *data, cairo_t *cairo);

bool vol_image_draw(VolImage *image, VolDrawing drawing, void *data, GError **error);
