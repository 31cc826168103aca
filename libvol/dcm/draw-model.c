/* A fitted model as a diagram: regions on a ring, arrows between them, and inputs from outside. */
#include "core/base.h"
#include "dcm/results.h"
#include "model/image.h"
#include "render/plot/parts.h"

#include <complex.h>

/* In pixels. BOW is how far a connection bends, to clear the one that comes back. */
enum { EM = 20, LINE = 25, NODE = 66, BOW = 30, HEAD = 18, SPOKE = 70, ROOM = 230, HEADING = 70 };
enum { INK = 0x1a1a1a, PAPER = 0xffffff, FILL = 0xf0f0f0, NOTE = 0x666666 };
enum { EXCITING = 0xb2182b, INHIBITING = 0x2166ac, MODULATING = 0x00795a };

static const double CONFIDENT = 0.95;

typedef double complex Point;

typedef struct {
  const VolDcmFamily *family;
  const VolDcmModel *model;
  const VolPosterior *posterior;
  double radius; /* of the ring */
  Point centre;
  Point size;
  cairo_t *cairo;
} Diagram;

/* From the centre. The first region is on the left, and the rest follow clockwise. */
static Point find_direction(const Diagram *diagram, int region) {
  return -cexp(2 * M_PI * I * region / diagram->family->regions->len);
}

static Point locate(const Diagram *diagram, int region) {
  return diagram->centre + diagram->radius * find_direction(diagram, region);
}

static Point unit(Point vector) {
  return vector / cabs(vector);
}

static bool is_sure(VolGaussian estimate) {
  return vol_gaussian_find_confidence(estimate) >= CONFIDENT;
}

static void write_line(const Diagram *diagram, const char *text, Point place, VolPlotPen pen) {
  vol_plot_write(diagram->cairo, text, creal(place), cimag(place), pen);
}

/* Curves by way of `control`, and ends with a head. */
static void draw_arrow(const Diagram *diagram, Point start, Point control, Point end,
                       VolGaussian estimate) {
  cairo_t *cairo = diagram->cairo;
  Point back = HEAD * unit(control - end);
  Point curve[] = {(start + 2 * control) / 3, (end + back + 2 * control) / 3, end + back};
  Point barbs[] = {end + back * (1 + 0.45 * I), end + back * (1 - 0.45 * I)};

  vol_plot_set_colour(cairo, estimate.mean < 0 ? INHIBITING : EXCITING, 1);
  cairo_set_line_width(cairo, 2 + 5 * fmin(fabs(estimate.mean), 1));
  cairo_set_dash(cairo, (double[]){8, 6}, is_sure(estimate) ? 0 : 2, 0);
  cairo_move_to(cairo, creal(start), cimag(start));
  cairo_curve_to(cairo, creal(curve[0]), cimag(curve[0]), creal(curve[1]), cimag(curve[1]),
                 creal(curve[2]), cimag(curve[2]));
  cairo_stroke(cairo);
  cairo_set_dash(cairo, NULL, 0, 0);

  cairo_move_to(cairo, creal(end), cimag(end));
  for (int i = 0; i < 2; i++)
    cairo_line_to(cairo, creal(barbs[i]), cimag(barbs[i]));
  cairo_fill(cairo);
}

/* Writes the estimate of a term, after its input's name if it has one. */
static void write_estimate(const Diagram *diagram, guint index, Point place, VolPlotPen pen) {
  VolDcmTerm term = vol_dcm_model_get(diagram->model, index);
  VolGaussian estimate = diagram->posterior->parameters[index];
  const char *input =
    term.role == VOL_DCM_CONNECTION ? "" : diagram->family->inputs->pdata[term.input];
  g_autofree char *text =
    g_strdup_printf(is_sure(estimate) ? "%s%s%s%.2f" : "(%s%s%s%.2f)", input, *input ? " " : "",
                    estimate.mean < 0 ? "−" : "+", fabs(estimate.mean));

  pen.colour = term.role == VOL_DCM_MODULATION ? MODULATING : INK;
  write_line(diagram, text, place, pen);
}

/* The connection's strength and then its modulations lie along its arrow, on the outer side. */
static void draw_link(const Diagram *diagram, int from, int to) {
  Point start = locate(diagram, from);
  Point end = locate(diagram, to);
  Point along = unit(end - start);
  Point aside = -I * along;
  Point control = (start + end) / 2 + 2 * BOW * aside;
  Point label = (start + end) / 2 + (BOW + 1.15 * LINE) * aside;
  VolPlotPen pen = {EM, ROOM, 0.5, -carg(creal(along) < -1e-9 ? -along : along)};
  VolGaussian strength = {0, 1};
  int lines = 0;

  /* Links across the ring would all have their labels at its centre. */
  if (cabs(start + end - 2 * diagram->centre) < diagram->radius * 0.8 &&
      diagram->family->regions->len > 3)
    label += (end - start) / 4 - 0.2 * BOW * aside;

  for (guint i = 0; i < diagram->model->terms->len; i++) {
    VolDcmTerm term = vol_dcm_model_get(diagram->model, i);

    if (term.role >= VOL_DCM_DRIVE || term.from != from || term.to != to)
      continue;
    if (term.role == VOL_DCM_CONNECTION)
      strength = diagram->posterior->parameters[i];
    write_estimate(diagram, i, label + lines++ * LINE * aside, pen);
  }
  if (lines > 0)
    draw_arrow(diagram, start + (NODE + 3) * unit(control - start), control,
               end + (NODE + 3) * unit(control - end), strength);
}

static bool enters(VolDcmTerm term, int region) {
  return term.to == region &&
         (term.role == VOL_DCM_DRIVE || (term.role == VOL_DCM_MODULATION && term.from == region));
}

/* Its drives, and the modulations of its connection to itself, stand outside the ring. */
static void draw_entries(const Diagram *diagram, int region) {
  Point outward = find_direction(diagram, region);
  Point rim = locate(diagram, region) + (NODE + 3) * outward;
  VolGaussian strongest = {0, 1};
  int count = 0;

  for (guint i = 0; i < diagram->model->terms->len; i++) {
    VolDcmTerm term = vol_dcm_model_get(diagram->model, i);
    VolGaussian estimate = diagram->posterior->parameters[i];

    count += enters(term, region);
    if (term.role == VOL_DCM_DRIVE && term.to == region &&
        fabs(estimate.mean) > fabs(strongest.mean))
      strongest = estimate;
  }
  if (strongest.mean != 0)
    draw_arrow(diagram, rim + SPOKE * outward, rim + SPOKE / 2.0 * outward, rim, strongest);

  Point place = rim + ((strongest.mean != 0 ? SPOKE : 0) + EM / 2.0) * outward +
                I * LINE * (count * cimag(outward) - (count - 1)) / 2;

  for (guint i = 0; i < diagram->model->terms->len; i++)
    if (enters(vol_dcm_model_get(diagram->model, i), region)) {
      write_estimate(diagram, i, place, (VolPlotPen){EM, ROOM, (1 - creal(outward)) / 2});
      place += I * LINE;
    }
}

static void draw_region(const Diagram *diagram, int region) {
  const char *name = diagram->family->regions->pdata[region];
  double name_size = fmax(fmin(3.0 * NODE / (double)g_utf8_strlen(name, -1), 1.1 * EM), 0.6 * EM);
  Point place = locate(diagram, region);
  int self = vol_dcm_model_find(diagram->model,
                                (VolDcmTerm){VOL_DCM_CONNECTION, .from = region, .to = region});
  g_autofree char *rate =
    g_strdup_printf("↺ −%.2f", -vol_dcm_find_self_rate(diagram->posterior->parameters[self].mean));

  cairo_arc(diagram->cairo, creal(place), cimag(place), NODE, 0, 2 * M_PI);
  vol_plot_set_colour(diagram->cairo, FILL, 1);
  cairo_fill_preserve(diagram->cairo);
  vol_plot_set_colour(diagram->cairo, INK, 1);
  cairo_set_line_width(diagram->cairo, 2);
  cairo_stroke(diagram->cairo);
  write_line(diagram, name, place - 0.4 * LINE * I, (VolPlotPen){name_size, 1.85 * NODE, 0.5});
  write_line(diagram, rate, place + 0.7 * LINE * I,
             (VolPlotPen){0.85 * EM, 2 * NODE, 0.5, 0, NOTE});
}

static void draw_diagram(void *data, cairo_t *cairo) {
  Diagram *diagram = data;
  int regions = (int)diagram->family->regions->len;
  double width = creal(diagram->size);
  Point foot = diagram->size - width / 2 - 2.2 * LINE * I;
  VolPlotPen note = {0.8 * EM, width, 0.5, 0, NOTE};
  g_autofree char *title = g_strdup_printf(_("%s: free energy %.1f"), diagram->model->name,
                                           diagram->posterior->free_energy);

  diagram->cairo = cairo;
  vol_plot_set_colour(cairo, PAPER, 1);
  cairo_paint(cairo);
  write_line(diagram, title, (width + HEADING * I) / 2, (VolPlotPen){1.25 * EM, width, 0.5});
  write_line(diagram, _("Posterior means. Connections are in Hz; modulations are green."), foot,
             note);
  /* xgettext:no-c-format */
  write_line(diagram, _("Dashes and brackets: the sign is less than 95% certain."), foot + LINE * I,
             note);

  for (int from = 0; from < regions; from++)
    for (int to = 0; to < regions; to++)
      if (from != to)
        draw_link(diagram, from, to);
  for (int region = 0; region < regions; region++) {
    draw_entries(diagram, region);
    draw_region(diagram, region);
  }
}

VolImage *vol_dcm_draw_model(const VolDcmResults *results, int model, VolJob *job, GError **error) {
  int regions = (int)results->family->regions->len;
  Diagram diagram = {results->family, results->family->models->pdata[model],
                     results->posteriors->pdata[model], regions > 1 ? 60 * regions + 100 : 0};
  double reach = diagram.radius + NODE + SPOKE + EM;
  double rise = NODE + 2 * LINE;

  for (int region = 0; region < regions; region++)
    rise = fmax(rise, reach * cimag(find_direction(&diagram, region)));

  int width = (int)(2 * (reach + ROOM));
  int height = (int)(2 * (rise + 2 * LINE + HEADING));

  diagram.size = width + height * I;
  diagram.centre = diagram.size / 2;

  g_autoptr(VolImage) image = vol_image_new(width, height, 1, job, error);

  return image && vol_image_draw(image, draw_diagram, &diagram, error) ? g_steal_pointer(&image)
                                                                       : NULL;
}
