#include "core/job.h"
#include "core/text.h"
#include "model/table.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"
#include "seismic/traces.h"

static const VolParam params[] = {
  {.name = "world",
   .type = VOL_PARAM_REALS,
   .flags = VOL_PARAM_POINT,
   .unit = VOL_WORLD_UNITS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The seed as easting, northing and time; by default the strongest sample")},
  {.name = "lines",
   .type = VOL_PARAM_REALS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The seed as inline, crossline and time")},
  {.name = "index",
   .type = VOL_PARAM_INTS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The seed as a voxel, I,J,K counted from 0")},
  {.name = "min", .type = VOL_PARAM_REAL, .help = N_("The lowest value of the body")},
  {.name = "max", .type = VOL_PARAM_REAL, .help = N_("The highest value of the body")},
  {.name = "fraction",
   .type = VOL_PARAM_REAL,
   .fallback = "0.5",
   .max = 1,
   .help = N_("Without those two: the share of the seed's amplitude that a sample must reach")},
  {.name = "connectivity",
   .type = VOL_PARAM_CHOICE,
   .choices = "6|18|26",
   .fallback = "6",
   .help = N_("Whether samples join by faces, also by edges, or also by corners")},
  {.name = "velocity",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .unit = "m/s",
   .slider_max = 6000,
   .help = N_("Interval velocity, which turns two-way time into a volume in cubic metres")},
  {0},
};

static const VolPort outputs[] = {
  {"output", .help = N_("The body, as a mask")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("Its volume, area, top and base")},
  {0},
};

typedef struct {
  double magnitude;
  int64_t index[4];
} Strongest;

typedef struct {
  int64_t voxels;
  int64_t traces;
  int64_t first; /* along z, if there are any voxels */
  int64_t last;
} Extent;

static bool check(const VolCall *call, GError **error) {
  bool has_bound = vol_call_has(call, "min") || vol_call_has(call, "max");

  if (vol_call_has(call, "world") + vol_call_has(call, "lines") + vol_call_has(call, "index") > 1)
    return vol_fail(error, VOL_ERROR_USAGE, _("Give only one of --world, --lines and --index"));
  if (has_bound && vol_call_is_given(call, "fraction"))
    return vol_fail(error, VOL_ERROR_USAGE, _("Give either --min and --max, or --fraction"));
  return true;
}

static bool seek_strongest(const void *state, const VolTile *in, void *sum, GError **error) {
  Strongest *best = sum;

  for (int64_t z = 0; z < in->shape[2]; z++)
    for (int64_t y = 0; y < in->shape[1]; y++) {
      const float *row = vol_tile_row(in, y, z);

      for (int64_t x = 0; x < in->shape[0]; x++)
        if (fabsf(row[x]) > best->magnitude)
          *best =
            (Strongest){fabsf(row[x]), {in->origin[0] + x, in->origin[1] + y, in->origin[2] + z}};
    }
  return true;
}

static void merge_strongest(const void *state, void *total, const void *sum) {
  if (((const Strongest *)sum)->magnitude > ((Strongest *)total)->magnitude)
    memcpy(total, sum, sizeof(Strongest));
}

static bool find_strongest(const VolCall *call, int64_t seed[4], GError **error) {
  VolVolume *input = vol_call_get_input(call, NULL);
  VolPlan plan = {.read_as = VOL_FLOAT32, .sum_size = sizeof(Strongest)};
  Strongest best = {0};

  if (!vol_engine_reduce(&input, 1, &plan, &(VolReduction){seek_strongest, merge_strongest}, &best,
                         vol_call_get_job(call), error))
    return false;
  memcpy(seed, best.index, sizeof best.index);
  return best.magnitude > 0 ||
         vol_fail(error, VOL_ERROR_FAILED, _("The cube is blank, so it has no strongest sample"));
}

static bool has_lines(const VolHeader *header) {
  return header->line_step[0] != 0 && header->line_step[1] != 0;
}

static bool find_seed(const VolCall *call, int64_t seed[4], GError **error) {
  const char *name = vol_call_has(call, "world")   ? "world"
                     : vol_call_has(call, "lines") ? "lines"
                                                   : "index";
  const double *given = vol_call_get_list(call, name, NULL);
  VolHeader grid = *vol_call_get_header(call, NULL);

  if (!given)
    return find_strongest(call, seed, error);
  if (vol_call_has(call, "lines") && !has_lines(&grid))
    return vol_fail(error, VOL_ERROR_FAILED, _("The volume has no line numbers: give --world"));

  if (vol_call_has(call, "index"))
    grid.affine = vol_affine_identity();
  for (int row = 0; row < 2 && vol_call_has(call, "lines"); row++) {
    memset(grid.affine.m[row], 0, sizeof grid.affine.m[row]);
    grid.affine.m[row][row] = (double)grid.line_step[row];
    grid.affine.m[row][3] = (double)grid.first_line[row];
  }
  return vol_header_locate(&grid, given, seed) ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The place given by --%s is outside the cube; `vol info` shows its extent"),
                  name);
}

static VolVolume *grow(const VolCall *call, const int64_t seed[4], double value, GError **error) {
  g_autofree char *index = g_strdup_printf("%d,%d,%d", (int)seed[0], (int)seed[1], (int)seed[2]);
  const char *words[9] = {"index", index, "connectivity", vol_call_get_text(call, "connectivity")};
  VolNumber cutoff =
    vol_format_real(isfinite(value) ? value * vol_call_get_real(call, "fraction") : 0);
  int count = 4;

  for (const char *const *bound = VOL_ARGS("min", "max"); *bound; bound++)
    if (vol_call_has(call, *bound)) {
      words[count++] = *bound;
      words[count++] = vol_call_get_text(call, *bound);
    }
  if (count == 4) {
    words[count++] = value < 0 ? "max" : "min";
    words[count] = cutoff.text;
  }
  return vol_apply("grow-region", vol_call_get_input(call, NULL), words, vol_call_get_job(call),
                   error);
}

static void merge_extent(const void *state, void *total, const void *sum) {
  Extent *all = total;
  const Extent *part = sum;

  if (part->voxels == 0)
    return;
  all->first = all->voxels > 0 ? MIN(all->first, part->first) : part->first;
  all->last = MAX(all->last, part->last);
  all->voxels += part->voxels;
  all->traces += part->traces;
}

static bool measure_extent(const void *state, const VolTile *in, void *sum, GError **error) {
  for (int64_t y = 0; y < in->shape[1]; y++)
    for (int64_t x = 0; x < in->shape[0]; x++) {
      Extent trace = {.traces = 1};

      for (int64_t z = 0; z < in->shape[2]; z++)
        if (((const uint8_t *)vol_tile_row(in, y, z))[x]) {
          trace.first = trace.voxels++ > 0 ? trace.first : z;
          trace.last = z;
        }
      merge_extent(state, sum, &trace);
    }
  return true;
}

static void report_volume(const VolCall *call, const Extent *extent, VolRecord *report) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  const char *across = vol_unit_get_name(header->units[0]);
  const char *down = vol_unit_get_name(header->units[2]);
  g_autofree char *unit = header->units[0] == header->units[2]
                            ? g_strdup_printf("%s³", across)
                            : g_strdup_printf("%s²·%s", across, down);
  double cell = fabs(vol_affine_determinant(&header->affine));
  double volume = (double)extent->voxels * cell;
  double metres = header->units[0] == VOL_UNIT_FT ? 0.3048 : 1;

  vol_record_set_int(report, "voxels", extent->voxels);
  vol_record_set_real(report, "volume", volume);
  vol_record_set_text(report, "volume_unit", unit);
  if (vol_call_has(call, "velocity"))
    vol_record_set_real(report, "cubic_meters",
                        volume * metres * metres * vol_call_get_real(call, "velocity") / 2000);
  vol_record_set_real(report, "area",
                      (double)extent->traces * cell / vol_affine_spacing(&header->affine, 2));
}

static VolRecord *describe(const VolCall *call, VolVolume *body, const int64_t seed[4],
                           GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  const double *down = header->affine.m[2];
  VolPlan plan = {.whole[2] = true, .preferred = {64, 8}, .sum_size = sizeof(Extent)};
  Extent extent = {0};

  if (!vol_engine_reduce(&body, 1, &plan, &(VolReduction){measure_extent, merge_extent}, &extent,
                         vol_call_get_job(call), error))
    return NULL;

  VolRecord *report = vol_record_new();
  double first = down[3] + down[2] * (double)extent.first;
  double last = down[3] + down[2] * (double)extent.last;

  report_volume(call, &extent, report);
  vol_record_set_real(report, "top", MIN(first, last));
  vol_record_set_real(report, "base", MAX(first, last));
  vol_record_set_ints(report, "seed_index", seed, 3);
  if (has_lines(header)) {
    double lines[3] = {[2] = down[3] + down[2] * (double)seed[2]};

    for (int axis = 0; axis < 2; axis++)
      lines[axis] = (double)(header->first_line[axis] + seed[axis] * header->line_step[axis]);
    vol_record_set_reals(report, "seed_lines", lines, 3);
  }
  return report;
}

static bool check_cube(const VolCall *call, GError **error) {
  const VolHeader *header = vol_call_get_header(call, NULL);
  bool is_on_map = header->units[0] == VOL_UNIT_M || header->units[0] == VOL_UNIT_FT;

  if (header->shape[3] > 1)
    return vol_fail(
      error, VOL_ERROR_FAILED,
      _("A geobody is of one frame. Pick one with `vol select-frames`, or grow all with "
        "`vol grow-region`"));
  if (vol_call_has(call, "velocity") && (!is_on_map || header->units[2] != VOL_UNIT_MS))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("--velocity needs a cube in time that has map coordinates"));
  return vol_traces_get_spacing(header, &(double){0}, error);
}

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  int64_t seed[4] = {0};
  double value;

  vol_job_set_phase(job, 0, 3);
  if (!check_cube(call, error) || !find_seed(call, seed, error) ||
      !vol_volume_read_value(vol_call_get_input(call, NULL), seed, &value, error))
    return false;

  vol_job_set_phase(job, 1, 3);
  if (!vol_call_set_output(call, NULL, grow(call, seed, value, error)))
    return false;

  vol_job_set_phase(job, 2, 3);
  return vol_call_set_output(call, "report",
                             describe(call, vol_call_get_output(call, NULL), seed, error));
}

const VolOp vol_op_geobody = {
  .name = "geobody",
  .summary = N_("Grow a body from a seed, and measure it"),
  .description = N_("The body is all the samples within a range of values that are joined to the "
                    "seed. By default they have the seed's polarity and at least half of its "
                    "amplitude. The report gives its volume, its area on the map, and the times of "
                    "its top and base."),
  .category = N_("Seismic"),
  .example = "vol geobody cube.sgy --fraction 0.6 -o body.h5",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .outputs = outputs,
  .check = check,
  .run = run,
};
