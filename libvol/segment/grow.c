#include "core/base.h"
#include "core/memory.h"
#include "core/text.h"
#include "model/volume.h"
#include "op/call.h"
#include "segment/components.h"

static uint32_t is_seeded(int64_t component, int64_t frame, const void *seeded) {
  return ((const bool *)seeded)[component];
}

/* The mask of the selected voxels that are joined to a seed, in each frame on its own. `seeds`
 * holds I, J and K for each of `count` voxels. A seed that is not selected grows nothing. */
static VolVolume *grow(VolVolume *volume, VolSelection selection, const int64_t *seeds, int count,
                       int connectivity, VolJob *job, GError **error) {
  int64_t frames = vol_volume_get_header(volume)->shape[3];
  g_autoptr(VolComponents) components =
    vol_components_find(volume, selection, connectivity, job, error);
  vol_autofree bool *seeded =
    components ? vol_alloc_spillable(vol_components_get_first(components, frames), 1, job, error)
               : NULL;

  if (!seeded)
    return NULL;

  for (int64_t frame = 0; frame < frames; frame++)
    for (const int64_t *seed = seeds; seed < seeds + 3 * count; seed += 3) {
      int64_t component =
        vol_components_get_at(components, (int64_t[]){seed[0], seed[1], seed[2], frame});

      if (component >= 0)
        seeded[component] = true;
    }
  return vol_components_paint_mask(components, is_seeded, seeded, false, error);
}

static const VolParam params[] = {
  {.name = "world",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .help = N_("The place to grow from, as X,Y,Z; further places may follow")},
  {.name = "index",
   .type = VOL_PARAM_INTS,
   .min_length = 3,
   .help = N_("The seeds as voxels, I,J,K counted from 0, in place of --world")},
  {.name = "min", .type = VOL_PARAM_REAL, .help = N_("The lowest value of the region")},
  {.name = "max", .type = VOL_PARAM_REAL, .help = N_("The highest value of the region")},
  {.name = "tolerance",
   .type = VOL_PARAM_REAL,
   .max = INFINITY,
   .help = N_("How far values may differ from those at the seeds, in place of --min and --max")},
  VOL_CONNECTIVITY_PARAM,
  {0},
};

static const char *get_seed_name(const VolCall *call) {
  return vol_call_has(call, "world") ? "world" : "index";
}

static double get_or(const VolCall *call, const char *name, double fallback) {
  return vol_call_has(call, name) ? vol_call_get_real(call, name) : fallback;
}

static bool check(const VolCall *call, GError **error) {
  bool has_bound = vol_call_has(call, "min") || vol_call_has(call, "max");
  int length;

  if (!vol_call_require_either(call, "world", "index", error))
    return false;

  vol_call_get_list(call, get_seed_name(call), &length);
  if (length % 3 != 0)
    return vol_fail(error, VOL_ERROR_USAGE, _("--%s needs three numbers for each seed, not %d"),
                    get_seed_name(call), length);
  if (has_bound == vol_call_has(call, "tolerance"))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("Give the region's values either by --min and --max, or by --tolerance"));
  if (get_or(call, "min", -INFINITY) > get_or(call, "max", INFINITY))
    return vol_fail(error, VOL_ERROR_USAGE, _("--min is above --max"));
  return true;
}

static bool locate_seed(const VolCall *call, const double given[3], int64_t seed[3],
                        GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  VolHeader grid = *header;

  if (vol_call_has(call, "index"))
    grid.affine = vol_affine_identity();
  return vol_header_locate(&grid, given, seed) ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The seed %s,%s,%s is outside the volume. --world takes a place in the world, "
                    "and --index a voxel, up to %d,%d,%d"),
                  vol_format_real(given[0]).text, vol_format_real(given[1]).text,
                  vol_format_real(given[2]).text, (int)header->shape[0] - 1,
                  (int)header->shape[1] - 1, (int)header->shape[2] - 1);
}

/* With a tolerance, widens the range to hold the seed. Otherwise, a seed outside it is a mistake,
 * unless it may be inside in another frame. */
static bool admit_seed(const VolCall *call, const int64_t seed[3], VolSelection *range,
                       GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  double value;

  if (!vol_volume_read_value(vol_call_get_input(call, NULL),
                             (int64_t[]){seed[0], seed[1], seed[2], 0}, &value, error))
    return false;

  if (vol_call_has(call, "tolerance")) {
    range->min = fmin(range->min, value - vol_call_get_real(call, "tolerance"));
    range->max = fmax(range->max, value + vol_call_get_real(call, "tolerance"));
  }
  if (header->shape[3] > 1 ||
      ((float)value >= (float)range->min && (float)value <= (float)range->max))
    return true;
  if (isnan(value))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The seed at voxel %d,%d,%d is NaN or outside the mask. Move the seed"),
                    (int)seed[0], (int)seed[1], (int)seed[2]);
  return vol_fail(error, VOL_ERROR_FAILED,
                  _("The seed at voxel %d,%d,%d has the value %s, which is outside the range. Move "
                    "the seed, or widen --min and --max"),
                  (int)seed[0], (int)seed[1], (int)seed[2], vol_format_rounded(value).text);
}

static bool run(VolCall *call, GError **error) {
  int length;
  const double *given = vol_call_get_list(call, get_seed_name(call), &length);
  g_autofree int64_t *seeds = g_new(int64_t, length);
  VolSelection range = vol_call_has(call, "tolerance") ? VOL_BETWEEN(INFINITY, -INFINITY)
                                                       : VOL_BETWEEN(get_or(call, "min", -INFINITY),
                                                                     get_or(call, "max", INFINITY));

  for (int i = 0; i < length; i += 3)
    if (!locate_seed(call, given + i, seeds + i, error) ||
        !admit_seed(call, seeds + i, &range, error))
      return false;

  return vol_call_set_output(call, NULL,
                             grow(vol_call_get_input(call, NULL), range, seeds, length / 3,
                                  vol_call_get_connectivity(call), vol_call_get_job(call), error));
}

const VolOp vol_op_grow_region = {
  .name = "grow-region",
  .summary = N_("Grow a mask from seeds, through a range of values"),
  .description = N_("The bounds are inclusive, and either may be left out. NaN stops the growth. "
                    "Each frame grows on its own, in one range: a tolerance is counted from the "
                    "seeds' values in the first frame."),
  .category = N_("Segment"),
  .example = "vol grow-region t1.nii.gz --world 0,0,0 --tolerance 100 -o region.nii.gz",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .check = check,
  .run = run,
};
