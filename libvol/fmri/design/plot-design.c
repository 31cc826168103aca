#include "core/base.h"
#include "render/module.h"
#include "render/plot/plot.h"

#include <vol/call.h>

static const VolPort inputs[] = {{"design", VOL_KIND_TABLE, .help = N_("A design matrix")}, {0}};
static const VolPort outputs[] = {{"output", VOL_KIND_IMAGE, .help = N_("The picture")}, {0}};

static bool run(VolCall *call, GError **error) {
  __auto_type make_image = VOL_DRAW_FIND(vol_plot_make_columns_image, error);

  return make_image &&
         vol_call_set_output(
           call, NULL, make_image(vol_call_get_input(call, NULL), vol_call_get_job(call), error));
}

const VolOp vol_op_plot_design = {
  .name = "plot-design",
  .summary = N_("Draw a design matrix"),
  .description =
    N_("Rows run downward. Each column is scaled to its own largest size: red is above "
       "zero, and blue below. Save it as .png or .svg."),
  .category = N_("fMRI"),
  .example = "vol plot-design table.csv -o design.png",
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
