#include "model/tile.h"
#include "seismic/traces.h"

static const VolParam params[] = {
  VOL_SEISMIC_WINDOW("32"),
  {.name = "stepout",
   .type = VOL_PARAM_INT,
   .fallback = "1",
   .min = 1,
   .max = 10,
   .help = N_("How many traces are compared on each side, along both lines")},
  {0},
};

typedef struct {
  int64_t stepout;
  int64_t radius;
} Window;

static bool prepare(VolCall *call, VolPlan *plan, GError **error) {
  Window window = {vol_call_get_int(call, "stepout")};

  if (!vol_traces_get_radius(call, &window.radius, error))
    return false;

  plan->halo[0] = plan->halo[1] = window.stepout;
  plan->halo[2] = window.radius;
  plan->edge = VOL_EDGE_NAN;

  /* One section's sums, and a spare pair of rows: the halo makes a tile three sections thick. */
  plan->scratch_per_voxel = 2 * sizeof(double);
  vol_call_set_state(call, g_memdup2(&window, sizeof window), g_free);
  return true;
}

/* Fills a row of `stacked` and of `total`, using one more as `counts`. */
static void measure_level(const VolTile *in, int64_t y, int64_t z, int64_t stepout,
                          double *restrict stacked, double *restrict total,
                          double *restrict counts) {
  int64_t width = in->shape[0];

  for (int64_t x = 0; x < width; x++)
    stacked[x] = total[x] = counts[x] = 0;

  for (int64_t dy = -stepout; dy <= stepout; dy++)
    for (int64_t dx = -stepout; dx <= stepout; dx++) {
      const float *row = (const float *)vol_tile_row(in, y + dy, z) + dx;

      for (int64_t x = 0; x < width; x++) {
        double value = isnan(row[x]) ? 0.0F : row[x];

        stacked[x] += value;
        total[x] += value * value;
        counts[x] += isnan(row[x]) ? 0.0F : 1.0F;
      }
    }

  for (int64_t x = 0; x < width; x++) {
    stacked[x] *= stacked[x];
    total[x] *= counts[x];
  }
}

/* Each level has a row of the energy of the stack, then one of what that would be if all the traces
 * were alike. They are summed afresh for each window, so no result depends on where a tile starts.
 */
static void compare_section(const Window *window, const VolTile *in, int64_t y, VolTile *out) {
  int64_t width = out->shape[0];
  int64_t levels = out->shape[2] + 2 * window->radius;
  double *energies = out->scratch;
  double *sums = energies + 2 * width * levels;

  for (int64_t level = 0; level < levels; level++)
    measure_level(in, y, level - window->radius, window->stepout, energies + 2 * width * level,
                  energies + (2 * level + 1) * width, sums);

  for (int64_t z = 0; z < out->shape[2]; z++) {
    const float *centre = vol_tile_row(in, y, z);
    float *to = vol_tile_row(out, y, z);

    memset(sums, 0, 2 * width * sizeof *sums);
    for (int64_t level = z; level <= z + 2 * window->radius; level++)
      for (int64_t i = 0; i < 2 * width; i++)
        sums[i] += energies[2 * width * level + i];
    for (int64_t x = 0; x < width; x++)
      to[x] = isnan(centre[x]) ? NAN : sums[width + x] > 0 ? (float)(sums[x] / sums[width + x]) : 0;
  }
}

static void compare_tile(const VolCall *call, const VolTile *in, VolTile *out) {
  for (int64_t y = 0; y < out->shape[1]; y++)
    compare_section(vol_call_get_state(call), in, y, out);
}

const VolOp vol_op_coherence = {
  .name = "coherence",
  .summary = N_("Semblance: how alike neighbouring traces are"),
  .description =
    N_("From 1 where they are the same to 0; faults and the edges of channels are low. "
       "Traces are compared level, with no search for dip. Missing traces are left "
       "out, and a silent window gives 0."),
  .category = N_("Seismic"),
  .example = "vol coherence cube.sgy --window-length 32 -o coherence.sgy",
  .citation = "Marfurt, Kirlin, Farmer and Bahorich (1998). 3-D seismic attributes using a "
              "semblance-based coherency algorithm. Geophysics 63:1150",
  .alias = "semblance",
  .flags = VOL_OP_MASK_CLEARS,
  .params = params,
  .prepare = prepare,
  .tile = compare_tile,
};
