/* Any volume as a world. */
#include "core/base.h"
#include "core/text.h"
#include "measure/otsu.h"
#include "model/content.h"
#include "model/views.h"
#include "model/volume.h"
#include "op/call.h"
#include "world/state.h"

#include <stdatomic.h>

enum {
  PADDED = VOL_REGION_SIZE + 2,
  SHADES = 16,

  /* Past both, the shortest side of a voxel is no sensible size for a block. */
  MANY_BLOCKS = 1 << 27,
  MOST_BLOCKS_TO_A_VOXEL = 64,
};

typedef struct {
  VolVolume *volume;
  VolWorld *world;
  bool is_labels;
  double level;
  double peak; /* the value that gets the last shade */
  atomic_bool has_wrapped;
} Import;

static VolBlock convert_label(Import *import, double label) {
  if (!(fabs(label) > 0))
    return (VolBlock){0};
  if (label >= 1 && label < VOL_MATERIALS)
    return (VolBlock){UINT8_MAX, (uint8_t)label};

  import->has_wrapped = true;
  return (VolBlock){UINT8_MAX, 1 + (uint8_t)fmax(fmod(fabs(label - 1), VOL_MATERIALS - 1), 0)};
}

static double square_rise(double from, double to) {
  return isfinite(to - from) ? (to - from) * (to - from) : 0;
}

/* The way to the level, divided by the slope, is the depth under the surface. */
static VolBlock convert_value(const Import *import, const double *value) {
  static const int strides[3] = {1, PADDED, PADDED * PADDED};
  double excess = *value - import->level;
  double squares = 0;

  for (int axis = 0; axis < 3; axis++) {
    double ahead = square_rise(*value, value[strides[axis]]);
    double behind = square_rise(*value, value[-strides[axis]]);

    squares += MAX(ahead, behind);
  }

  uint8_t density = vol_density_from_depth(excess == 0 ? 0 : excess / sqrt(squares));
  double shade = SHADES * excess / (import->peak - import->level);

  if (!(excess >= 0))
    return (VolBlock){MIN(density, VOL_SOLID - 1)};
  return (VolBlock){MAX(density, VOL_SOLID),
                    VOL_FIRST_UNNAMED +
                      (shade >= 0 && shade < SHADES ? (uint8_t)shade : SHADES - 1)};
}

/* A region's values with one more all round, which are NaN outside the volume. */
static bool read_padded(const VolVolume *volume, const VolBlockBox *padded, double *values,
                        GError **error) {
  VolTile whole = vol_blocks_as_tile(padded, values, sizeof *values);
  VolTile inside = vol_tile_crop(&whole, (int64_t[4]){0}, vol_volume_get_header(volume)->shape);

  vol_tile_fill(&whole, &(double){NAN});
  return vol_volume_read(volume, VOL_FLOAT64, &inside, error);
}

static bool import_region(int64_t index, int worker, void *data, GError **error) {
  Import *import = data;
  VolBlockBox region = vol_blocks_get_region(&import->world->settings.home, index);
  VolBlockBox padded = vol_blocks_grow(&region, 1);
  g_autofree double *values = g_new(double, vol_blocks_count(&padded));
  g_autofree VolBlock *blocks = g_new(VolBlock, VOL_REGION_BLOCKS);
  VolBlock *block = blocks;

  if (!read_padded(import->volume, &padded, values, error))
    return false;
  for (int64_t z = region.low[2]; z < region.high[2]; z++)
    for (int64_t y = region.low[1]; y < region.high[1]; y++) {
      const double *row = values + vol_blocks_index(&padded, region.low[0], y, z);

      for (int x = 0; x < VOL_REGION_SIZE; x++)
        *block++ =
          import->is_labels ? convert_label(import, row[x]) : convert_value(import, row + x);
    }
  return vol_world_put(import->world, &region, blocks, error);
}

/* From the colour of flesh just inside the surface to that of bone. */
static void add_shades(VolBlockMaterial *palette) {
  static const int first[3] = {206, 158, 132};
  static const int last[3] = {250, 244, 228};

  for (int i = 0; i < SHADES; i++)
    for (int channel = 0; channel < 3; channel++)
      palette[VOL_FIRST_UNNAMED + i].colour[channel] =
        (uint8_t)(first[channel] + (last[channel] - first[channel]) * i / (SHADES - 1));
}

static void take_geometry(VolWorldSettings *settings, const VolHeader *header) {
  VolAffine to_index = vol_affine_identity();

  for (int axis = 0; axis < 3; axis++) {
    to_index.m[axis][3] = -0.5;
    settings->home.high[axis] = header->shape[axis];
    settings->units[axis] = header->units[axis];
  }
  settings->extent = settings->home;
  settings->placement = vol_affine_multiply(&header->affine, &to_index);
  settings->space = header->space;
}

static VolWorld *build(Import *import, VolJob *job, GError **error) {
  const VolHeader *header = vol_volume_get_header(import->volume);
  g_autoptr(VolWorld) world = vol_world_new(job);
  VolWorldSettings *settings = &world->settings;

  import->world = world;
  take_geometry(settings, header);
  if (!import->is_labels)
    add_shades(settings->palette);
  else if (header->content != VOL_CONTENT_MASK)
    vol_palette_fill_labels(settings->palette);

  if (!vol_world_check_size(&settings->home, error) ||
      !vol_job_parallel(job, vol_blocks_count_regions(&settings->home), import_region, import,
                        error) ||
      !vol_world_spawn_on_top(world, error))
    return NULL;
  if (import->has_wrapped)
    vol_job_warn(job, _("A world has 255 materials, so labels outside 1 to 255 share theirs"));
  return g_steal_pointer(&world);
}

static VolVolume *take_first_frame(VolVolume *volume, VolJob *job) {
  if (vol_volume_get_header(volume)->shape[3] == 1)
    return vol_ref(volume);
  vol_job_warn(job, _("Only the first frame becomes the world"));
  return vol_view_frame(volume, 0);
}

VolWorld *vol_world_from_labels(VolVolume *labels, VolJob *job, GError **error) {
  g_autoptr(VolVolume) frame = take_first_frame(labels, job);

  return build(&(Import){frame, .is_labels = true}, job, error);
}

static bool change(VolVolume **volume, const char *name, const char *const *arguments, VolJob *job,
                   GError **error) {
  g_autoptr(VolVolume) before = *volume;

  *volume = vol_apply(name, before, arguments, job, error);
  return *volume != NULL;
}

/* Resampling may take long, so the size that it would give is checked first. */
static bool check_spacing(const VolHeader *header, double spacing, bool is_given, GError **error) {
  VolBlockBox box = {0};
  int64_t voxels = 1;

  for (int axis = 0; axis < 3; axis++) {
    double length = (double)header->shape[axis] * vol_affine_spacing(&header->affine, axis);

    box.high[axis] = (int64_t)fmin(fmax(length / spacing, 1), INT32_MAX);
    voxels *= header->shape[axis];
  }

  int64_t most = is_given ? VOL_MOST_BLOCKS : MAX(MANY_BLOCKS, MOST_BLOCKS_TO_A_VOXEL * voxels);

  return (vol_blocks_check(&box, NULL) && vol_blocks_count(&box) <= MIN(most, VOL_MOST_BLOCKS)) ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("Blocks of side %g make too large a world. Use `vol world-import` with a "
                    "larger --spacing"),
                  spacing);
}

/* Turns z upward, and makes the voxels cubes of `spacing`, or with 0 of their shortest side. */
static bool regrid(VolVolume **volume, bool is_labels, double spacing, VolJob *job,
                   GError **error) {
  VolHeader header = *vol_volume_get_header(*volume);
  double shortest = INFINITY;
  double longest = 0;

  for (int axis = 0; axis < 3; axis++)
    if (header.shape[axis] > 1) {
      shortest = fmin(shortest, vol_affine_spacing(&header.affine, axis));
      longest = fmax(longest, vol_affine_spacing(&header.affine, axis));
    }

  if (vol_header_is_oriented(&header) && !change(volume, "reorient", NULL, job, error))
    return false;
  if (header.space == VOL_SPACE_SURVEY &&
      !change(volume, "flip", VOL_ARGS("axis", "k"), job, error))
    return false;
  if (spacing == 0 && (longest <= 1.01 * shortest || header.space == VOL_SPACE_SURVEY))
    return true;

  double side = spacing > 0 ? spacing : shortest;

  return check_spacing(vol_volume_get_header(*volume), side, spacing > 0, error) &&
         change(volume, "resample",
                VOL_ARGS("spacing", vol_format_real(side).text, "interp",
                         is_labels ? "nearest" : "linear"),
                job, error);
}

static bool choose_level(Import *import, VolJob *job, GError **error) {
  g_autofree VolHistogram *histogram =
    vol_measure_histogram(import->volume, NULL, VOL_FINEST_HISTOGRAM, NULL, job, error);

  if (!histogram)
    return false;
  import->peak = histogram->high;
  return !isnan(import->level) || vol_histogram_split(histogram, 2, &import->level, error);
}

/* `level` is NaN to choose one. */
static VolWorld *import_volume(VolVolume *volume, double level, double spacing, VolJob *job,
                               GError **error) {
  g_autoptr(VolVolume) frame = take_first_frame(volume, job);
  const VolHeader *header = vol_volume_get_header(frame);
  Import import = {.volume = frame, .level = level};

  import.is_labels = isnan(level) && (header->content != VOL_CONTENT_INTENSITY ||
                                      vol_volume_looks_like_labels(frame, job));
  if ((!import.is_labels && !choose_level(&import, job, error)) ||
      !regrid(&frame, import.is_labels, spacing, job, error))
    return NULL;
  import.volume = frame;
  return build(&import, job, error);
}

VolWorld *vol_world_new_from_volume(VolVolume *volume, VolJob *job, GError **error) {
  const VolWorld *world = vol_volume_peek_world(volume);

  return world ? vol_world_copy(world) : import_volume(volume, NAN, 0, job, error);
}

static const VolParam params[] = {
  {.name = "level",
   .help = N_("The lowest value that is solid; by default, Otsu's level, or any label but 0")},
  {.name = "spacing",
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .slider_max = 5,
   .help = N_("The side of a block; by default, the shortest side of a voxel")},
  {0},
};

static bool run(VolCall *call, GError **error) {
  double level = vol_call_has(call, "level") ? vol_call_get_real(call, "level") : NAN;
  double spacing = vol_call_has(call, "spacing") ? vol_call_get_real(call, "spacing") : 0;
  g_autoptr(VolWorld) world =
    import_volume(vol_call_get_input(call, NULL), level, spacing, vol_call_get_job(call), error);

  return world &&
         vol_call_set_output(call, NULL, vol_world_snapshot(world, VOL_WORLD_DENSITY, NULL));
}

const VolOp vol_op_world_import = {
  .name = "world-import",
  .summary = N_("Make a world of a scan, to walk through and dig in"),
  .description = N_("The scan is turned upright and its voxels are made cubes; it keeps its place "
                    "and units. Labels become materials, and intensities shades of one colour."),
  .category = N_("World"),
  .example = "vol world-import t1.nii.gz --level 300 -o head.volworld",
  .flags = VOL_OP_TAKES_COLOUR,
  .params = params,
  .run = run,
};
