/* Draws a table as a line, bar or scatter plot. These functions are in libvol-draw. */
#pragma once

#include <vol/job.h>
#include <vol/table.h>

typedef struct _cairo cairo_t;

typedef enum { VOL_PLOT_LINE, VOL_PLOT_BAR, VOL_PLOT_SCATTER } VolPlotStyle;

/* Zero is the default for all. Pairs are for x, then y. */
typedef struct {
  VolPlotStyle style;
  const char *x; /* a column's name; default: the first, or the row number if that will not do */
  const char *y; /* names parted by commas; default: the first other column of numbers */
  const char *title;
  const char *labels[2];   /* default: the names of the columns */
  const double *ranges[2]; /* lowest and highest; default: those of the data */
  bool logarithmic[2];
} VolPlotOptions;

typedef struct {
  double font_size; /* in the context's units; lines and margins follow it. 0 means 13 */
  bool is_dark;
  bool is_transparent; /* leaves the background as it is */
} VolPlotLook;

typedef struct VolPlot VolPlot;

/* Takes its own reference to the table, and copies the options. */
VolPlot *vol_plot_new(VolTable *table, const VolPlotOptions *options, GError **error);
void vol_plot_free(VolPlot *plot);

void vol_plot_draw(VolPlot *plot, cairo_t *cairo, double width, double height,
                   const VolPlotLook *look);

/* A picture that saves as PNG or SVG. */
VolImage *vol_plot_make_image(VolTable *table, const VolPlotOptions *options,
                              const VolPlotLook *look, int width, int height, VolJob *job,
                              GError **error);

/* Each column as a band of colour, as design matrices are shown. */
VolImage *vol_plot_make_columns_image(const VolTable *table, VolJob *job, GError **error);

/* The rest refer to the last drawing. Where x holds names, its data are the row numbers. */

void vol_plot_to_pixel(const VolPlot *plot, const double data[2], double pixel[2]);

/* False if the pixel is outside the axes. */
bool vol_plot_to_data(const VolPlot *plot, const double pixel[2], double data[2]);

/* The row that is drawn nearest to a pixel, or -1 outside the axes. */
int64_t vol_plot_find_row(const VolPlot *plot, const double pixel[2]);

/* Where a row of the first y column is drawn; false if it has no value. */
bool vol_plot_locate_row(const VolPlot *plot, int64_t row, double pixel[2]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolPlot, vol_plot_free)
