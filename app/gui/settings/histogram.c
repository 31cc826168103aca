#include "settings/histogram.h"

#include "core/base.h"
#include "measure/distribution.h"
#include "model/volume.h"
#include "op/preview.h"
#include "session/worker.h"
#include "widgets/drawing.h"
#include "widgets/wording.h"

enum { MOST_BINS = 128, SAMPLE_VOXELS = 2 << 20, MARGIN = 7, FOOTER = 26 };

typedef struct {
  VolVolume *sample;
  double ends[2]; /* the least and the greatest value shown */
  double span[2]; /* of the bins */
  int bins;
  VolHistogram *result;
} Count;

struct _VolscopeHistogram {
  GtkDrawingArea parent;
  uint64_t layer;
  uint64_t serial;
  double ends[2];
  double span[2];
  Count *due; /* until the area is shown */
  VolscopeWorker *worker;
  VolHistogram *counts;
};

G_DEFINE_FINAL_TYPE(VolscopeHistogram, volscope_histogram, GTK_TYPE_DRAWING_AREA)

static bool run_count(void *task, VolJob *job, GError **error) {
  Count *count = task;

  count->result = vol_measure_histogram(count->sample, NULL, count->bins, count->span, job, error);
  return count->result != NULL;
}

/* The views report a volume that cannot be read. */
static void take_count(void *owner, void *task, const GError *error) {
  VolscopeHistogram *self = owner;

  g_free(self->counts);
  self->counts = g_steal_pointer(&((Count *)task)->result);
  gtk_widget_queue_draw(owner);
}

static void free_count(void *task) {
  Count *count = task;

  vol_unref(count->sample);
  g_free(count->result);
  g_free(count);
}

/* A few outliers must not squeeze the rest, and bins of unequal numbers of integers would comb. */
static Count plan_count(const VolLayer *layer) {
  const VolHeader *header = vol_layer_get_header(layer);
  double slack = 1.5 * fabs(layer->usual[1] - layer->usual[0]);
  const double *range = layer->range[0] < layer->range[1] ? layer->range : layer->usual;
  double low = fmax(range[0], layer->usual[0] - slack);
  double high = fmin(range[1], layer->usual[1] + slack);
  Count count = {vol_view_thinned(layer->data, SAMPLE_VOXELS), {low, high}, {low, high}, MOST_BINS};

  if (vol_type_is_integer(header->type)) {
    double unit = fabs(header->slope);
    double levels = floor((high - low) / unit) + 1;
    double each = ceil(levels / MOST_BINS);

    count.bins = (int)ceil(levels / each);
    count.span[0] = low - unit / 2;
    count.span[1] = count.span[0] + count.bins * each * unit;
  }
  return count;
}

static void start_if_shown(VolscopeHistogram *self) {
  if (self->due && gtk_widget_get_mapped(GTK_WIDGET(self)))
    volscope_worker_submit(self->worker, g_steal_pointer(&self->due));
}

void volscope_histogram_set_layer(VolscopeHistogram *self, const VolLayer *layer) {
  gtk_widget_queue_draw(GTK_WIDGET(self));
  if (layer && layer->id == self->layer && layer->serial == self->serial)
    return;

  volscope_worker_cancel(self->worker);
  g_clear_pointer(&self->due, free_count);
  g_clear_pointer(&self->counts, g_free);
  self->layer = layer ? layer->id : 0;
  if (!layer)
    return;

  Count count = plan_count(layer);

  self->serial = layer->serial;
  memcpy(self->ends, count.ends, sizeof self->ends);
  memcpy(self->span, count.span, sizeof self->span);
  self->due = g_memdup2(&count, sizeof count);
  start_if_shown(self);
}

VolscopeFrame volscope_histogram_get_frame(VolscopeHistogram *self) {
  return (VolscopeFrame){MARGIN, gtk_widget_get_width(GTK_WIDGET(self)) - MARGIN, MARGIN,
                         gtk_widget_get_height(GTK_WIDGET(self)) - FOOTER};
}

double volscope_histogram_get_step(VolscopeHistogram *self) {
  VolscopeFrame frame = volscope_histogram_get_frame(self);

  return (self->span[1] - self->span[0]) / fmax(frame.right - frame.left, 1);
}

double volscope_histogram_to_x(VolscopeHistogram *self, double value) {
  VolscopeFrame frame = volscope_histogram_get_frame(self);
  double x = frame.left + (value - self->span[0]) / volscope_histogram_get_step(self);

  return CLAMP(x, frame.left, frame.right);
}

double volscope_histogram_to_value(VolscopeHistogram *self, double x) {
  VolscopeFrame frame = volscope_histogram_get_frame(self);
  double step = volscope_histogram_get_step(self);

  return vol_round_to_step(self->span[0] + (CLAMP(x, frame.left, frame.right) - frame.left) * step,
                           step);
}

/* Heights follow the root of the count. The fullest bin, usually the background, is cut off. */
static void draw_bars(VolscopeHistogram *self, cairo_t *cairo, const VolscopeFrame *frame) {
  const VolHistogram *counts = self->counts;
  double width = (frame->right - frame->left) / counts->bins;
  double fullest = 1;
  double next = 1;

  for (int bin = 0; bin < counts->bins; bin++) {
    next = fmax(next, fmin(fullest, counts->counts[bin]));
    fullest = fmax(fullest, counts->counts[bin]);
  }
  for (int bin = 0; bin < counts->bins; bin++)
    cairo_rectangle(cairo, frame->left + bin * width, frame->bottom, width,
                    (frame->top - frame->bottom) * sqrt(fmin(counts->counts[bin] / next, 1)));
  volscope_use_ink(GTK_WIDGET(self), cairo, 0.28);
  cairo_fill(cairo);
}

void volscope_histogram_draw(VolscopeHistogram *self, cairo_t *cairo) {
  VolscopeFrame frame = volscope_histogram_get_frame(self);
  double step = volscope_histogram_get_step(self);

  if (self->counts)
    draw_bars(self, cairo, &frame);
  for (int end = 0; end < 2; end++)
    volscope_draw_text(GTK_WIDGET(self), cairo,
                       vol_format_rounded(vol_round_to_step(self->ends[end], step)).text,
                       end ? frame.right : frame.left, frame.bottom + FOOTER - 7, end);
}

static void finalize(GObject *object) {
  VolscopeHistogram *self = VOLSCOPE_HISTOGRAM(object);

  volscope_worker_free(self->worker);
  g_clear_pointer(&self->due, free_count);
  g_free(self->counts);
  G_OBJECT_CLASS(volscope_histogram_parent_class)->finalize(object);
}

static void volscope_histogram_class_init(VolscopeHistogramClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "histogram");
  gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void volscope_histogram_init(VolscopeHistogram *self) {
  self->span[1] = 1;
  self->worker = volscope_worker_new(self, &(VolscopeTaskType){run_count, take_count, free_count});
  gtk_widget_set_focusable(GTK_WIDGET(self), true);
  g_signal_connect(self, "map", G_CALLBACK(start_if_shown), NULL);
}
