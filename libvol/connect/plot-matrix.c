#include "connect/grid.h"
#include "core/base.h"
#include "fmri/checks.h"
#include "render/module.h"
#include "render/plot/heat-map.h"

#include <vol/call.h>

static const VolParam params[] = {
  {.name = "title", .type = VOL_PARAM_TEXT, .help = N_("A heading")},
  {.name = "window",
   .type = VOL_PARAM_REALS,
   .min_length = 2,
   .max_length = 2,
   .help = N_("The ends of the colour bar, as LOW,HIGH; by default, they follow the values")},
  {.name = "colormap",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_COLORMAP_NAMES,
   .help = N_("By default, diverging if the range goes below 0, and otherwise viridis")},
  {.name = "diagonal",
   .type = VOL_PARAM_BOOL,
   .fallback = "true",
   .help = N_("Show the diagonal, and let it count toward the range")},
  {.name = "numbers",
   .type = VOL_PARAM_BOOL,
   .help = N_("Write the values in cells that have room")},
  {0},
};

static const VolPort inputs[] = {
  {"matrix", VOL_KIND_TABLE, .help = N_("Numbers, after a column of names if there is one")}, {0}};
static const VolPort outputs[] = {{"output", VOL_KIND_IMAGE, .help = N_("The picture")}, {0}};

static bool check(const VolCall *call, GError **error) {
  const double *range = vol_call_get_list(call, "window", NULL);

  return !range || range[0] < range[1] ||
         vol_fail(error, VOL_ERROR_USAGE, _("--window must rise, as LOW,HIGH"));
}

/* From 0, or as far below it as above. */
static void find_range(const VolMatrix *matrix, double range[2]) {
  double least = 0;
  double most = 0;

  for (int64_t i = 0; i < (int64_t)matrix->rows * matrix->columns; i++)
    if (isfinite(matrix->values[i])) {
      least = fmin(least, matrix->values[i]);
      most = fmax(most, fabs(matrix->values[i]));
    }
  range[1] = most ?: 1;
  range[0] = least < 0 ? -most : 0;
}

static bool run(VolCall *call, GError **error) {
  const VolTable *table = vol_call_get_input(call, NULL);
  g_autoptr(VolGrid) grid = vol_grid_read(table, error);

  if (!grid)
    return vol_blame_origin(table, error);
  vol_grid_complete_names(grid);

  VolHeatMap map = {grid->values, grid->rows, grid->columns, vol_call_get_text(call, "title"),
                    .has_numbers = vol_call_get_bool(call, "numbers")};
  int hidden = vol_call_get_bool(call, "diagonal") ? 0 : MIN(map.values->rows, map.values->columns);

  for (int i = 0; i < hidden; i++)
    VOL_AT(grid->values, i, i) = NAN;
  if (vol_call_has(call, "window"))
    memcpy(map.range, vol_call_get_list(call, "window", NULL), sizeof map.range);
  else
    find_range(map.values, map.range);
  map.colormap = vol_call_has(call, "colormap") ? vol_call_get_choice(call, "colormap")
                 : map.range[0] < 0             ? VOL_COLORMAP_DIVERGING
                                                : VOL_COLORMAP_VIRIDIS;

  __auto_type make_image = VOL_DRAW_FIND(vol_heat_map_make_image, error);

  return make_image &&
         vol_call_set_output(call, NULL, make_image(&map, vol_call_get_job(call), error));
}

const VolOp vol_op_plot_matrix = {
  .name = "plot-matrix",
  .summary = N_("Draw a matrix in colour, with its names and a colour bar"),
  .description = N_("Save it as .png or .svg. Missing values are left white."),
  .category = N_("Render"),
  .example = "vol plot-matrix matrix.tsv --numbers -o matrix.png",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .check = check,
  .run = run,
};
