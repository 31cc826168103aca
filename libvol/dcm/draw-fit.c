/* A plot for each region, one above another: the data without confounds, and the prediction. */
#include "core/base.h"
#include "dcm/results.h"
#include "model/image.h"
#include "render/plot/parts.h"

enum { WIDTH = 1400, PANEL = 330, EM = 18 };

/* All the plots have one scale, so that the regions can be compared. */
static void find_range(const VolPosterior *posterior, double range[2]) {
  for (int i = 0; i < posterior->prediction->rows * posterior->prediction->columns; i++) {
    double predicted = posterior->prediction->values[i];
    double observed = predicted + posterior->residuals->values[i];

    range[0] = fmin(range[0], fmin(predicted, observed));
    range[1] = fmax(range[1], fmax(predicted, observed));
  }
}

static VolPlot *make_plot(const VolDcmResults *results, int model, int region, GError **error) {
  const VolPosterior *posterior = results->posteriors->pdata[model];
  const VolDcmExperiment *experiment = results->experiment;
  int frames = posterior->prediction->columns;
  g_autoptr(VolTable) table = vol_table_new(frames);
  double *times = vol_table_add_reals(table, _("Time (s)"));
  double *observed = vol_table_add_reals(table, _("Observed"));
  double *predicted = vol_table_add_reals(table, _("Predicted"));
  g_autofree char *series = g_strjoin(",", _("Observed"), _("Predicted"), NULL);
  double range[2] = {0, 0};

  find_range(posterior, range);
  for (int frame = 0; frame < frames; frame++) {
    times[frame] = experiment->start + frame * experiment->tr;
    predicted[frame] = VOL_AT(posterior->prediction, region, frame);
    observed[frame] = predicted[frame] + VOL_AT(posterior->residuals, region, frame);
  }

  VolPlotOptions options = {
    .y = series,
    .title = results->family->regions->pdata[region],
    .labels = {NULL, _("BOLD (scaled)")},
    .ranges = {(double[]){fmin(times[0], 0), times[frames - 1]}, range},
  };

  return vol_plot_new(table, &options, error);
}

static void draw_plots(void *data, cairo_t *cairo) {
  GPtrArray *plots = data;

  for (guint i = 0; i < plots->len; i++) {
    vol_plot_draw(plots->pdata[i], cairo, WIDTH, PANEL, &(VolPlotLook){EM});
    cairo_translate(cairo, 0, PANEL);
  }
}

VolImage *vol_dcm_draw_fit(const VolDcmResults *results, int model, VolJob *job, GError **error) {
  int regions = (int)results->family->regions->len;
  g_autoptr(GPtrArray) plots = g_ptr_array_new_with_free_func((GDestroyNotify)vol_plot_free);

  for (int region = 0; region < regions; region++) {
    VolPlot *plot = make_plot(results, model, region, error);

    if (!plot)
      return NULL;
    g_ptr_array_add(plots, plot);
  }

  g_autoptr(VolImage) image = vol_image_new(WIDTH, regions * PANEL, 1, job, error);

  return image && vol_image_draw(image, draw_plots, plots, error) ? g_steal_pointer(&image) : NULL;
}
