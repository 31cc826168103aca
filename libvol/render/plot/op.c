/* The `plot` operation: a table as a picture that saves as PNG or SVG. */
#include "core/base.h"
#include "render/module.h"
#include "render/plot/plot.h"

#include <vol/call.h>

static const VolParam params[] = {
  {.name = "style",
   .type = VOL_PARAM_CHOICE,
   .choices = "line|bar|scatter",
   .fallback = "line",
   .help = N_("How to draw the values")},
  {.name = "x", .type = VOL_PARAM_TEXT, .help = N_("The column along x; by default, the first")},
  {.name = "y",
   .type = VOL_PARAM_TEXT,
   .help = N_("The columns to draw, parted by commas; by default, the first other one of numbers")},
  {.name = "title", .type = VOL_PARAM_TEXT, .help = N_("A heading")},
  {.name = "x-label", .type = VOL_PARAM_TEXT, .help = N_("In place of the x column's name")},
  {.name = "y-label", .type = VOL_PARAM_TEXT, .help = N_("In place of the y column's name")},
  {.name = "x-range",
   .type = VOL_PARAM_REALS,
   .min_length = 2,
   .max_length = 2,
   .help = N_("The ends of the x axis, as LOW,HIGH")},
  {.name = "y-range",
   .type = VOL_PARAM_REALS,
   .min_length = 2,
   .max_length = 2,
   .help = N_("The ends of the y axis, as LOW,HIGH")},
  {.name = "log-x", .type = VOL_PARAM_BOOL, .help = N_("Make the x axis logarithmic")},
  {.name = "log-y", .type = VOL_PARAM_BOOL, .help = N_("Make the y axis logarithmic")},
  {.name = "dark", .type = VOL_PARAM_BOOL, .help = N_("Draw light on dark")},
  {.name = "size",
   .type = VOL_PARAM_INTS,
   .fallback = "1600x1000",
   .min = 64,
   .max = 16384,
   .min_length = 2,
   .max_length = 2,
   .help = N_("Width and height in pixels")},
  {.name = "font-size",
   .type = VOL_PARAM_REAL,
   .min = 4,
   .max = 1000,
   .slider_min = 8,
   .slider_max = 60,
   .help = N_("Height of the text in pixels; by default, it follows the size")},
  {0},
};

static const VolPort inputs[] = {{"table", VOL_KIND_TABLE, .help = N_("The values")}, {0}};
static const VolPort outputs[] = {{"output", VOL_KIND_IMAGE, .help = N_("The plot")}, {0}};

static VolPlotOptions get_options(const VolCall *call) {
  return (VolPlotOptions){
    .style = vol_call_get_choice(call, "style"),
    .x = vol_call_get_text(call, "x"),
    .y = vol_call_get_text(call, "y"),
    .title = vol_call_get_text(call, "title"),
    .labels = {vol_call_get_text(call, "x-label"), vol_call_get_text(call, "y-label")},
    .ranges = {vol_call_get_list(call, "x-range", NULL), vol_call_get_list(call, "y-range", NULL)},
    .logarithmic = {vol_call_get_bool(call, "log-x"), vol_call_get_bool(call, "log-y")},
  };
}

static bool run(VolCall *call, GError **error) {
  const double *size = vol_call_get_list(call, "size", NULL);
  VolPlotLook look = {
    .font_size = vol_call_has(call, "font-size") ? vol_call_get_real(call, "font-size")
                                                 : fmax(sqrt(size[0] * size[1]) / 40, 9),
    .is_dark = vol_call_get_bool(call, "dark"),
  };
  VolPlotOptions options = get_options(call);
  __auto_type make_image = VOL_DRAW_FIND(vol_plot_make_image, error);

  return make_image &&
         vol_call_set_output(call, NULL,
                             make_image(vol_call_get_input(call, NULL), &options, &look,
                                        (int)size[0], (int)size[1], vol_call_get_job(call), error));
}

const VolOp vol_op_plot = {
  .name = "plot",
  .summary = N_("Draw a table as a line, bar or scatter plot"),
  .description = N_("Save it as .png or .svg. Missing values leave gaps, as do those that a "
                    "logarithmic axis cannot show. If the x column holds text, or numbers for "
                    "unevenly spaced bars, the rows stand in order under those names."),
  .category = N_("Render"),
  .example = "vol plot table.csv --x label --y volume --style bar -o volumes.png",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
