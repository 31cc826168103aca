#include "align/linear.h"
#include "align/nonlinear.h"
#include "align/resample.h"
#include "core/base.h"
#include "core/job.h"
#include "model/header.h"
#include "model/transform.h"
#include "model/views.h"
#include "op/call.h"

#include <vol/table.h>

enum { RIGID, AFFINE, NONLINEAR };
enum { AUTO = VOL_METRIC_CORRELATION + 1, PHASES = 4 };

#define LEAST_SCORE 0.5
#define SURE_SCORE 0.97
#define LEAST_AGREEMENT 0.06
#define LEAST_OVERLAP 0.25
#define MOST_STRETCH 1.5

static const VolParam params[] = {
  {.name = "model",
   .type = VOL_PARAM_CHOICE,
   .choices = "rigid|affine|nonlinear",
   .fallback = "affine",
   .help = N_("Rigid for one subject; affine or nonlinear to go to another, or to a template")},
  {.name = "metric",
   .type = VOL_PARAM_CHOICE,
   .choices = "mi|correlation|auto",
   .fallback = "auto",
   .help =
     N_("Mutual information suits any two contrasts, and correlation like ones. Auto takes "
        "the first, then correlation if that fits as well, and local correlation for a warp")},
  {.name = "search-angle",
   .type = VOL_PARAM_REAL,
   .fallback = "30",
   .unit = "degrees",
   .max = 180,
   .help = N_("How far about each axis to look for a start; 0 trusts the headers, or --start")},
  {.name = "smoothness",
   .fallback = "1",
   .min = 0.75,
   .max = 10,
   .slider_min = 0.75,
   .slider_max = 4,
   .help = N_("Higher values make a warp smoother, and lower ones let it follow more detail")},
  {.name = "warp-spacing",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .slider_max = 8,
   .help = N_("About how far apart the nodes of a warp are; by default it has 128³ at most")},
  {.name = "interp",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_INTERPOLATION_NAMES,
   .fallback = "linear",
   .help = N_("The interpolation of the result; labels and masks always get nearest")},
  {0},
};

static const VolPort inputs[] = {
  {"moving", .help = N_("The volume to move")},
  {"to", .flags = VOL_PORT_NAMED, .help = N_("The fixed volume")},
  {"moving-mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("The part of the moving volume to align by")},
  {"fixed-mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("The part of the fixed volume to align by")},
  {"start", VOL_KIND_TRANSFORM, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("An affine transform to start from")},
  {0},
};

static const VolPort outputs[] = {
  {"output", .help = N_("The moving volume on the fixed grid")},
  {"save-transform", VOL_KIND_TRANSFORM, VOL_PORT_OPTIONAL,
   N_("The transform, from the moving volume to the fixed one")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("How well they fit")},
  {0},
};

/* Of the first frame. */
static bool build_levels(const VolCall *call, const char *port, const char *mask_port,
                         VolLevels *levels, GError **error) {
  VolSchedule schedule =
    vol_schedule_plan(vol_call_get_header(call, "moving"), vol_call_get_header(call, "to"));
  VolVolume *mask = vol_call_get_input(call, mask_port);
  g_autoptr(VolVolume) frame = vol_view_frame(vol_call_get_input(call, port), 0);
  g_autoptr(VolVolume) masked = mask ? vol_view_masked(frame, mask, error) : vol_ref(frame);

  if (!masked) {
    g_prefix_error(error, "--%s: ", mask_port);
    return false;
  }
  return vol_levels_build(levels, masked, &schedule, vol_call_get_job(call), error);
}

static bool find_start(const VolCall *call, VolAffine *start, GError **error) {
  const VolTransform *given = vol_call_get_input(call, "start");

  *start = given ? *vol_transform_get_affine(given) : vol_affine_identity();
  return !given || vol_transform_count_warps(given) == 0 ||
         vol_fail(error, VOL_ERROR_FAILED, _("--start takes an affine transform, and not a warp"));
}

/* NULL if there is none. */
static char *describe_failure(const VolLinearResult *result) {
  if (result->score < LEAST_SCORE)
    return g_strdup_printf(_("a good fit would score over %.1f"), LEAST_SCORE);
  if (result->overlap < LEAST_OVERLAP)
    return g_strdup_printf(_("the volumes overlap by only %.0f%%"), 100 * result->overlap);
  if (result->stretch > MOST_STRETCH)
    return g_strdup_printf(_("an axis changes size by a factor of %.1f"), result->stretch);
  if (result->score < SURE_SCORE && result->agreement < LEAST_AGREEMENT)
    return g_strdup(_("the inner edges hardly agree better than by chance"));
  return NULL;
}

static void report_fit(const VolLinearResult *result, VolRecord *report, VolJob *job) {
  g_autofree char *failure = describe_failure(result);

  vol_record_set_real(report, "score", result->score);
  vol_record_set_real(report, "edge_agreement", result->agreement);
  vol_record_set_real(report, "overlap", result->overlap);
  if (failure)
    vol_job_warn(job,
                 _("The registration has probably failed: its score is %.2f, and %s. Look at the "
                   "result over the fixed volume, and try --search-angle 180, masks or --start"),
                 result->score, failure);
}

static VolMetricKind choose_metric(const VolCall *call, VolMetricKind otherwise) {
  int choice = vol_call_get_choice(call, "metric");

  return choice == AUTO ? otherwise : (VolMetricKind)choice;
}

static VolTransform *add_warp(const VolCall *call, const VolLevels *moving, const VolLevels *fixed,
                              const VolTransform *linear, VolRecord *report, GError **error) {
  VolWarpOptions options = {
    choose_metric(call, VOL_METRIC_CORRELATION),
    *vol_transform_get_inverse(linear),
    vol_call_get_real(call, "smoothness"),
    vol_call_has(call, "warp-spacing") ? vol_call_get_real(call, "warp-spacing") : 0,
  };
  double least_jacobian;
  g_autoptr(VolWarp) warp =
    vol_align_warp(moving, fixed, &options, &least_jacobian, vol_call_get_job(call), error);
  VolTransformStep steps[] = {{*vol_transform_get_affine(linear)}, {.warp = warp, .undoes = true}};

  if (!warp)
    return NULL;
  vol_record_set_real(report, "min_jacobian", least_jacobian);
  return vol_transform_new(steps, G_N_ELEMENTS(steps), error);
}

static VolTransform *align(VolCall *call, VolRecord *report, GError **error) {
  VolJob *job = vol_call_get_job(call);
  int model = vol_call_get_choice(call, "model");
  VolLinearOptions options = {
    .metric = choose_metric(call, VOL_METRIC_MI),
    .may_correlate = vol_call_get_choice(call, "metric") == AUTO,
    .freedom = model == RIGID ? VOL_FREE_RIGID : VOL_FREE_AFFINE,
    .search = vol_call_get_real(call, "search-angle"),
  };
  g_auto(VolLevels) moving = {0};
  g_auto(VolLevels) fixed = {0};
  VolLinearResult result;

  vol_job_set_phase(job, 0, PHASES);
  if (!find_start(call, &result.to_fixed, error) ||
      !build_levels(call, "moving", "moving-mask", &moving, error) ||
      !build_levels(call, "to", "fixed-mask", &fixed, error))
    return NULL;

  vol_job_set_phase(job, 1, PHASES);
  if (!vol_align_linear(&moving, &fixed, &options, &result, job, error))
    return NULL;
  report_fit(&result, report, job);

  g_autoptr(VolTransform) linear = vol_transform_new_affine(&result.to_fixed, error);

  vol_job_set_phase(job, 2, PHASES);
  if (!linear || model != NONLINEAR)
    return g_steal_pointer(&linear);
  return add_warp(call, &moving, &fixed, linear, report, error);
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolRecord) report = vol_record_new();

  if (!vol_call_set_output(call, "save-transform", align(call, report, error)))
    return false;
  vol_job_set_phase(vol_call_get_job(call), 3, PHASES);

  g_autoptr(VolTransform) back = vol_transform_invert(vol_call_get_output(call, "save-transform"));
  VolRegrid regrid = {*vol_call_get_header(call, "to"), .through = back, .antialias = true,
                      .interpolation = vol_resample_choose_interpolation(call)};

  return vol_call_set_output(call, "report", g_steal_pointer(&report)) &&
         vol_call_set_output(
           call, NULL,
           vol_regrid(vol_call_get_input(call, NULL), &regrid, vol_call_get_job(call), error));
}

const VolOp vol_op_register = {
  .name = "register",
  .summary = N_("Align a volume to another"),
  .description = N_(
    "A wide search finds a start, so the origins may be far apart and either volume may cover only "
    "a part of the other. The fit then goes from coarse to fine. The score runs from 0 to 1, and a "
    "poor fit gives a warning. A series is aligned by its first frame, and every frame is moved."),
  .category = N_("Geometry"),
  .example =
    "vol register t2.nii.gz --to t1.nii.gz --model nonlinear --save-transform t2-to-t1.txt "
    "-o aligned.nii.gz",
  .citation =
    "Mattes et al. 2003, IEEE Trans Med Imaging 22:120; Vercauteren et al. 2009, NeuroImage 45:S61",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
