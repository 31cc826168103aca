/* With q the nuisance basis and s the seed's residual of unit length, a voxel's series y has
 * r = y·s / √(y·y − Σ (y·q)²). So its own residual is never made. */
#include "connect/nuisance.h"
#include "connect/parcels.h"
#include "connect/seed.h"
#include "core/base.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"

enum { STRETCH = 2048 };

/* A voxel does not vary if the nuisances leave less than this part of its sum of squares. */
static const double NOTHING = 1e-11;

typedef struct {
  const VolHeader *run;
  const VolHeader *mask;
  int signals;                        /* the seed, then the basis without its constant */
  double (*weights)[VOL_SEED_FRAMES]; /* [block of frames][signal] */
  int64_t pitch;
  double threshold;
  bool as_z;
} Seed;

static const VolParam params[] = {
  {.name = "world",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The centre of the seed, as X,Y,Z")},
  {.name = "radius",
   .type = VOL_PARAM_REAL,
   .fallback = "6",
   .unit = VOL_WORLD_UNITS,
   .max = INFINITY,
   .slider_max = 20,
   .help = N_("Of the seed; 0 for one voxel")},
  {.name = "threshold",
   .type = VOL_PARAM_REAL,
   .fallback = "0",
   .max = 1,
   .slider_max = 1,
   .help = N_("Give 0 where r, of either sign, is weaker than this")},
  VOL_FISHER_PARAM,
  VOL_NUISANCE_PARAMS,
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("A run")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL, .help = N_("Use only these voxels")},
  {"seed-mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("A seed of any shape, on any grid, in place of the sphere")},
  VOL_NUISANCE_PORT,
  {0},
};

static const float *as_floats(const VolHeader *header, const void *stored, float *buffer,
                              int64_t length) {
  if (header->type == VOL_FLOAT32 && !vol_header_is_scaled(header))
    return stored;
  VOL_DISPATCH(vol_row_to_floats)(header, stored, buffer, length);
  return buffer;
}

/* A positive slope and any intercept leave a correlation as it is. */
static bool is_read_as_int16(const VolHeader *run) {
  return run->type == VOL_INT16 && run->slope > 0;
}

static const void *get_frame(const Seed *seed, const void *stored, float *buffer, int64_t length) {
  return is_read_as_int16(seed->run) ? stored : as_floats(seed->run, stored, buffer, length);
}

static float conclude(const Seed *seed, const double *sums) {
  int64_t pitch = seed->pitch;
  double rest = sums[pitch] - sums[0] * sums[0] / (double)seed->run->shape[3];

  for (int signal = 1; signal < seed->signals; signal++)
    rest -= sums[(2 + signal) * pitch] * sums[(2 + signal) * pitch];

  double r = rest <= NOTHING * sums[pitch] ? 0 : sums[2 * pitch] / sqrt(rest);

  if (fabs(r) < seed->threshold)
    return 0;
  return (float)(seed->as_z ? vol_fisher_z(r) : CLAMP(r, -1, 1));
}

/* `length` voxels from the xth of a row, and on into the next rows if those follow in memory. */
static void map_stretch(const Seed *seed, const VolTile *in, const VolTile *out,
                        const int64_t at[3], int64_t length) {
  int64_t pitch = seed->pitch;
  double *sums = memset(out->scratch, 0, (2 + seed->signals) * pitch * sizeof *sums);
  float *buffers = (float *)(sums + (2 + seed->signals) * pitch);
  const char *voxels = vol_tile_at(in, at[0], at[1], at[2], 0);
  VolSeedBlock block = {length,
                        get_frame(seed, voxels, buffers, length),
                        .is_int16 = is_read_as_int16(seed->run),
                        .signals = seed->signals,
                        .sums = sums,
                        .pitch = pitch};

  for (int64_t start = 0; start < in->shape[3]; start += VOL_SEED_FRAMES) {
    /* Past the end, the first frame stands in, and adds nothing. */
    for (int64_t i = 0; i < VOL_SEED_FRAMES; i++)
      block.frames[i] =
        start + i < in->shape[3]
          ? get_frame(seed, voxels + (start + i) * in->stride[3], buffers + (1 + i) * pitch, length)
          : block.first;
    block.weights = seed->weights + start / VOL_SEED_FRAMES * seed->signals;
    VOL_DISPATCH(vol_seed_accumulate)(&block);
  }

  float *map = vol_tile_at(out, at[0], at[1], at[2], 0);
  const float *mask =
    seed->mask ? as_floats(seed->mask, vol_tile_at(&in[1], at[0], at[1], at[2], 0), buffers, length)
               : NULL;

  for (int64_t x = 0; x < length; x++)
    map[x] = !mask || fabsf(mask[x]) > 0 ? conclude(seed, sums + x) : 0;
}

static bool has_joined_rows(const VolTile *tile) {
  return !tile->data || tile->stride[1] == tile->shape[0] * tile->stride[0];
}

static bool map_tile(const void *state, const VolTile *in, VolTile *out, GError **error) {
  const Seed *seed = state;
  bool is_joined = has_joined_rows(&in[0]) && has_joined_rows(&in[1]) && has_joined_rows(out);
  int64_t rows = is_joined ? out->shape[1] : 1;
  int64_t length = rows * out->shape[0];

  for (int64_t z = 0; z < out->shape[2]; z++)
    for (int64_t y = 0; y < out->shape[1]; y += rows)
      for (int64_t x = 0; x < length; x += seed->pitch)
        map_stretch(seed, in, out, (int64_t[]){x, y, z}, MIN(seed->pitch, length - x));
  return true;
}

static VolVolume *make_map(const VolCall *call, const VolMatrix *series, const VolMatrix *basis,
                           GError **error) {
  VolVolume *volumes[] = {vol_call_get_input(call, NULL), vol_call_get_input(call, "mask")};
  const VolHeader *header = vol_volume_get_header(volumes[0]);
  int signals = basis->rows;
  g_autofree double(*weights)[VOL_SEED_FRAMES] =
    g_malloc0_n(vol_ceil_div(series->rows, VOL_SEED_FRAMES) * signals, sizeof *weights);
  Seed seed = {header,
               volumes[1] ? vol_volume_get_header(volumes[1]) : NULL,
               signals,
               weights,
               vol_round_up(MIN(header->shape[0] * header->shape[1], STRETCH), 32) + 16,
               vol_call_get_real(call, "threshold"),
               vol_call_get_bool(call, "fisher")};
  VolPlan plan = vol_plan_make(header);

  for (int frame = 0; frame < series->rows; frame++)
    for (int signal = 0; signal < signals; signal++)
      weights[frame / VOL_SEED_FRAMES * signals + signal][frame % VOL_SEED_FRAMES] =
        signal ? VOL_AT(basis, signal, frame) : series->values[frame];

  vol_header_set_frames(&plan.output, VOL_AXIS_NONE, 1);
  plan.read_as = VOL_STORED;
  plan.whole[3] = true;
  plan.preferred[1] = MAX(seed.pitch / header->shape[0], 1);
  plan.scratch_fixed =
    seed.pitch * ((2 + signals) * sizeof(double) + (1 + VOL_SEED_FRAMES) * sizeof(float));
  return vol_engine_map(volumes, 2, &plan, map_tile, &seed, vol_call_get_job(call), error);
}

static VolMatrix *average_seed(const VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolVolume *region = vol_call_get_input(call, "seed-mask");
  const double *centre = vol_call_get_list(call, "world", NULL);
  g_autoptr(VolParcels) parcels = vol_parcels_new(vol_call_get_input(call, NULL));

  if (!region == !centre) {
    vol_fail(error, VOL_ERROR_USAGE, _("Give either --world or --seed-mask"));
    return NULL;
  }
  if (centre)
    vol_parcels_add_sphere(parcels, NULL, centre, vol_call_get_real(call, "radius"));
  else if (!vol_parcels_add_atlas(parcels, region, NULL, true, job, error))
    return NULL;
  return vol_parcels_restrict(parcels, vol_call_get_input(call, "mask"), job, error)
           ? vol_parcels_average(parcels, job, error)
           : NULL;
}

static bool standardise(VolMatrix *series, const VolCleaner *cleaner, GError **error) {
  double length = 0;

  vol_nuisance_remove(cleaner, series);
  for (int frame = 0; frame < series->rows; frame++)
    length = hypot(length, series->values[frame]);
  if (!isfinite(length))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The seed is empty: it lies outside the run, its data or the mask"));
  if (length == 0)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The seed's series does not vary, or the confounds explain all of it"));

  for (int frame = 0; frame < series->rows; frame++)
    series->values[frame] /= length;
  return true;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolCleaner) cleaner =
    vol_nuisance_make(call, (int)vol_call_get_header(call, NULL)->shape[3],
                      vol_call_get_input(call, "confounds"), error);
  g_autoptr(VolMatrix) series = cleaner ? average_seed(call, error) : NULL;

  return series && standardise(series, cleaner, error) &&
         vol_call_set_output(call, NULL,
                             make_map(call, series, vol_cleaner_get_nuisance(cleaner), error));
}

const VolOp vol_op_seed_map = {
  .name = "seed-map",
  .summary = N_("Correlate every voxel of a run with a seed"),
  .description =
    N_("Confounds, trend and drifts are removed from the seed and from each voxel. The "
       "map is 0 outside the mask and where a voxel does not vary, and NaN where one "
       "lacks a frame. For a low-pass filter, run clean first."),
  .category = N_("Connectivity"),
  .example = "vol seed-map bold.nii.gz --world 0,-20,10 --radius 12 --detrend 1 -o seed.nii.gz",
  .citation = "Biswal et al. 1995, Magn Reson Med 34:537",
  .flags = VOL_OP_QUICK,
  .params = params,
  .inputs = inputs,
  .run = run,
};
