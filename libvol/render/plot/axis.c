/* The ends and ticks of an axis. */
#include "core/base.h"
#include "render/plot/parts.h"

/* Keeps a value that rounding left a hair past a tick from calling for another. */
#define SLACK 1e-9

/* Far outside any picture, and within what cairo's fixed-point coordinates hold. */
#define FARTHEST_PIXEL 1e6

static void append_power(char *text, size_t size, int exponent) {
  static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  char digits[16];

  g_snprintf(digits, sizeof digits, "%d", exponent);
  g_strlcat(text, "10", size);
  for (const char *digit = digits; *digit; digit++)
    g_strlcat(text, *digit == '-' ? "⁻" : raised[*digit - '0'], size);
}

static VolTick *add_tick(VolPlotAxis *axis, double value, double shown, int decimals) {
  VolTick *tick = &axis->ticks[axis->count++];
  char format[16];
  char digits[40];

  g_snprintf(format, sizeof format, "%%.%df", CLAMP(decimals, 0, 17));
  g_ascii_formatd(digits, sizeof digits, format, fabs(shown));
  g_snprintf(tick->label, sizeof tick->label, "%s%s", shown < 0 ? "−" : "", digits);
  tick->value = value;
  return tick;
}

/* The least of 1, 2 and 5 times a power of ten that is no less. */
static double round_step(double least) {
  double power = exp10(floor(log10(least)));
  double leading = least / power - SLACK;

  return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

/* The tick at or below a value, unless the value is only just short of the one above. */
static double round_end(double value, double step) {
  double tick = step * floor(value / step + SLACK);

  return value - tick > 0.75 * step ? value - 0.1 * step : tick;
}

static void fit_linear(VolPlotAxis *axis, double intervals) {
  double size = fmax(fabs(axis->least), fabs(axis->most));
  double margin = axis->most - axis->least > size * 1e-13 ? 0 : size > 0 ? size / 10 : 1;
  double least = axis->least - margin;
  double most = axis->most + margin;
  double step = fmax(round_step((most - least) / intervals), axis->is_whole);
  int order = (int)floor(log10(step) + SLACK);
  int exponent = order >= 5 || order < -4 ? (int)floor(log10(size) + SLACK) : 0;

  axis->low = axis->is_tight ? least : round_end(least, step);
  axis->high = axis->is_tight ? most : -round_end(-most, step);
  if (exponent != 0) {
    g_strlcpy(axis->factor, " (×", sizeof axis->factor);
    append_power(axis->factor, sizeof axis->factor, exponent);
    g_strlcat(axis->factor, ")", sizeof axis->factor);
  }

  double first = ceil(axis->low / step - SLACK);

  while (axis->count < VOL_PLOT_MOST_TICKS && first + axis->count <= axis->high / step + SLACK) {
    double value = (first + axis->count) * step;

    add_tick(axis, value, value / exp10(exponent), exponent - order);
  }
}

/* Powers of ten; 2 and 5 times them too if there is room; and even steps within one decade. */
static void fit_logarithmic(VolPlotAxis *axis, double intervals) {
  int first = (int)floor(log10(axis->least) + SLACK);
  int last = MAX((int)ceil(log10(axis->most) - SLACK), first + 1);
  int stride = (int)ceil((last - first) / intervals);
  bool is_plain = first >= -3 && last <= 4;
  bool is_fine = is_plain && 3 * (last - first) <= intervals;

  if (axis->is_tight && axis->most > axis->least && axis->most < 10 * axis->least) {
    fit_linear(axis, intervals);
    return;
  }

  axis->low = axis->is_tight && axis->most > axis->least ? axis->least : exp10(first);
  axis->high = axis->is_tight && axis->most > axis->least ? axis->most : exp10(last);
  if (!axis->is_tight && last - first >= 3) {
    axis->low = fmax(axis->low, axis->least / 2);
    axis->high = fmin(axis->high, axis->most * 2);
  }

  for (int exponent = first; exponent <= last; exponent += stride)
    for (int i = 0; i < (is_fine ? 3 : 1); i++) {
      double value = (int[]){1, 2, 5}[i] * exp10(exponent);

      if (value < axis->low * (1 - SLACK) || value > axis->high * (1 + SLACK))
        continue;

      VolTick *tick = add_tick(axis, value, value, -exponent);

      if (!is_plain) {
        *tick->label = '\0';
        append_power(tick->label, sizeof tick->label, exponent);
      }
    }
}

void vol_plot_axis_fit(VolPlotAxis *axis, double intervals) {
  axis->count = 0;
  *axis->factor = '\0';
  (axis->is_logarithmic ? fit_logarithmic : fit_linear)(axis, CLAMP(intervals, 2, 10));
}

static double warp(const VolPlotAxis *axis, double value) {
  return axis->is_logarithmic ? log10(value) : value;
}

double vol_plot_axis_to_pixel(const VolPlotAxis *axis, double value) {
  double low = warp(axis, axis->low);
  double part = (warp(axis, value) - low) / (warp(axis, axis->high) - low);
  double pixel = axis->start + part * (axis->end - axis->start);

  return CLAMP(pixel, -FARTHEST_PIXEL, FARTHEST_PIXEL);
}

double vol_plot_axis_to_value(const VolPlotAxis *axis, double pixel) {
  double part = (pixel - axis->start) / (axis->end - axis->start);
  double warped = (1 - part) * warp(axis, axis->low) + part * warp(axis, axis->high);

  return axis->is_logarithmic ? exp10(warped) : warped;
}
