#include "core/base.h"
#include "core/job.h"
#include "filter/intensity.h"
#include "measure/otsu.h"
#include "model/header.h"
#include "model/table.h"
#include "model/views.h"
#include "op/call.h"
#include "op/values.h"

enum { RANGE, OTSU, MULTI_OTSU };
enum { MOST_CLASSES = 16 };

static const VolParam params[] = {
  {.name = "min", .help = N_("The lowest value that is inside")},
  {.name = "max", .help = N_("The highest value that is inside")},
  {.name = "method",
   .type = VOL_PARAM_CHOICE,
   .choices = "range|otsu|multi-otsu",
   .fallback = "range",
   .help = N_("Use the given bounds, or find the level from the histogram")},
  {.name = "count",
   .type = VOL_PARAM_INT,
   .min = 2,
   .max = MOST_CLASSES,
   .help = N_("Number of classes: by default 2 for otsu and 3 for multi-otsu")},
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("The volume")},
  {"mask", .flags = VOL_PORT_OPTIONAL | VOL_PORT_NAMED,
   .help = N_("Work only where this is not zero")},
  {0},
};

static const VolPort outputs[] = {
  {"output", .help = N_("The mask, or the classes")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("The levels that were found")},
  {0},
};

static double get_bound(const VolCall *call, const char *name, double otherwise) {
  return vol_call_has(call, name) ? vol_call_get_real(call, name) : otherwise;
}

static bool check(const VolCall *call, GError **error) {
  bool has_bounds = vol_call_has(call, "min") || vol_call_has(call, "max");
  bool by_range = vol_call_get_choice(call, "method") == RANGE;

  if (has_bounds != by_range)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("threshold needs either bounds (--min, --max) or --method otsu"));
  if (by_range && vol_call_has(call, "count"))
    return vol_fail(error, VOL_ERROR_USAGE, _("--count goes with --method multi-otsu"));
  if (get_bound(call, "min", -INFINITY) > get_bound(call, "max", INFINITY))
    return vol_fail(error, VOL_ERROR_USAGE, _("--min must not be above --max"));
  return true;
}

/* A float32 voxel that shows as 0.1 is inside a bound of 0.1, though it is a little off. */
static double round_bound(const VolHeader *header, double bound) {
  return header->type == VOL_FLOAT32 && !vol_header_is_scaled(header) ? (float)bound : bound;
}

static bool find_edges(VolCall *call, double *edges, int count, GError **error) {
  g_autoptr(VolRecord) report = vol_record_new();
  g_autofree VolHistogram *histogram =
    vol_measure_histogram(vol_call_get_input(call, NULL), vol_call_get_input(call, "mask"),
                          VOL_FINEST_HISTOGRAM, NULL, vol_call_get_job(call), error);

  if (!histogram || !vol_histogram_split(histogram, count + 1, edges, error))
    return false;
  if (count == 1)
    vol_record_set_real(report, "threshold", edges[0]);
  else
    vol_record_set_reals(report, "thresholds", edges, count);
  return vol_call_set_output(call, "report", g_steal_pointer(&report));
}

static bool run(VolCall *call, GError **error) {
  VolVolume *input = vol_call_get_input(call, NULL);
  VolVolume *mask = vol_call_get_input(call, "mask");
  const VolHeader *header = vol_volume_get_header(input);
  VolJob *job = vol_call_get_job(call);
  int method = vol_call_get_choice(call, "method");
  double edges[MOST_CLASSES] = {round_bound(header, get_bound(call, "min", -INFINITY))};
  VolClasses classes = {edges, method == MULTI_OTSU ? 2 : 1,
                        round_bound(header, get_bound(call, "max", INFINITY))};
  g_autoptr(VolVolume) masked = mask ? vol_view_masked(input, mask, error) : vol_ref(input);

  if (!masked)
    return false;
  if (vol_call_has(call, "count"))
    classes.count = (int)vol_call_get_int(call, "count") - 1;

  if (method != RANGE) {
    vol_job_set_phase(job, 0, 2);
    if (!find_edges(call, edges, classes.count, error))
      return false;
    vol_job_set_phase(job, 1, 2);
  }
  return vol_call_set_output(
    call, NULL,
    vol_values_map(masked, VOL_UINT8, classes.count > 1 ? VOL_CONTENT_LABEL : VOL_CONTENT_MASK,
                   VOL_DISPATCH(vol_classify_row), &classes, job, error));
}

const VolOp vol_op_threshold = {
  .name = "threshold",
  .summary = N_("Make a mask of the values in a range, or split them by Otsu's method"),
  .description =
    N_("Bounds are inclusive, and either may be left out. otsu keeps the brighter of "
       "two classes. multi-otsu numbers its classes from 0, the darkest. NaN gives 0."),
  .category = N_("Segment"),
  .example = "vol threshold t1.nii.gz --method otsu -o head.nii.gz",
  .citation = "Otsu N (1979). IEEE Transactions on Systems, Man, and Cybernetics 9, 62–66.",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .check = check,
  .run = run,
};
