/* From the pages of a TIFF file to a volume: what ImageJ and tifffile say of axes and sizes. */
#include "core/base.h"
#include "core/text.h"
#include "io/extras.h"
#include "io/fields.h"
#include "io/tiff/tiff.h"
#include "io/units.h"
#include "model/data.h"
#include "model/volume.h"

#include <vol/table.h>

enum { FINEST_PRINT = 600 }; /* dots to the inch */

static int64_t get_size(GHashTable *fields, const char *name) {
  return (int64_t)CLAMP(vol_fields_get_real(fields, name, 1), 1, VOL_MAX_LENGTH);
}

/* Picture editors fill in 72 or 300 dots to the inch, whatever the picture shows. Multiples of 127
 * are round numbers to the millimetre instead. */
static bool is_measured(const VolTiff *tiff) {
  double resolution = tiff->resolution[0];
  double per_inch = resolution * 25.4 / tiff->unit;

  return tiff->unit > 0 && resolution > 0 &&
         (per_inch > FINEST_PRINT + 1 || per_inch < 71 || fabs(per_inch - round(per_inch)) > 0.02 ||
          fmod(round(per_inch), 127) == 0) &&
         !(tiff->unit == 25.4 && resolution == 1);
}

/* 0.3 was meant, not the reciprocal of the float32 that is nearest to 1 / 0.3. */
static void use_resolution(const VolTiff *tiff, double unit, VolTiffStack *stack) {
  for (int axis = 0; axis < 2 && tiff->resolution[axis] > 0; axis++) {
    double exact = 1 / tiff->resolution[axis];
    double round;

    vol_parse_real(vol_format_rounded(exact).text, &round);
    stack->spacing[axis] = fabs(round - exact) < 0x1p-23 * exact ? round : exact;
    stack->units[axis] = unit;
  }
}

static void calibrate_imagej(const VolTiff *tiff, GHashTable *fields, VolTiffStack *stack) {
  static const char *const unit_keys[] = {"unit", "yunit", "zunit"};
  const char *unit = g_hash_table_lookup(fields, "unit");
  double seconds = vol_unit_to_seconds(g_hash_table_lookup(fields, "tunit"));

  if (unit || tiff->unit == 0)
    use_resolution(tiff, 0, stack);
  stack->spacing[2] = fabs(vol_fields_get_real(fields, "spacing", unit ? 1 : 0));
  stack->units[2] = stack->units[0];
  for (int axis = 0; unit && axis < 3; axis++) {
    stack->spacing[axis] = stack->spacing[axis] ?: 1;
    stack->units[axis] =
      vol_unit_to_millimetres(g_hash_table_lookup(fields, unit_keys[axis]) ?: unit);
  }
  stack->time_step = fmax(vol_fields_get_real(fields, "finterval", 0), 0) * (seconds ?: 1);

  /* Calibration function 0 is a straight line. It is how ImageJ keeps signed 16-bit values. */
  if (vol_fields_get_real(fields, "cf", -1) == 0) {
    stack->intercept = vol_fields_get_real(fields, "c0", 0);
    stack->slope = vol_fields_get_real(fields, "c1", 1);
  }
}

static void describe_imagej(const VolTiff *tiff, VolTiffStack *stack) {
  g_auto(GStrv) lines = g_strsplit(tiff->description, "\n", -1);
  g_autoptr(GHashTable) fields = vol_fields_new();

  for (char **line = lines; *line; line++)
    vol_fields_add(fields, *line, "=");

  int64_t *sizes = stack->sizes;

  sizes[VOL_TIFF_C] = tiff->planes > 1 && get_size(fields, "channels") == tiff->planes
                        ? 1
                        : get_size(fields, "channels");
  sizes[VOL_TIFF_T] = get_size(fields, "frames");
  sizes[VOL_TIFF_Z] =
    g_hash_table_contains(fields, "slices")
      ? get_size(fields, "slices")
      : MAX(get_size(fields, "images") / tiff->planes / sizes[VOL_TIFF_C] / sizes[VOL_TIFF_T], 1);
  stack->variant = "ImageJ";
  stack->extras = g_strdup(g_hash_table_lookup(fields, "volscope"));
  calibrate_imagej(tiff, fields, stack);
}

static char *find_in_json(const char *json, const char *pattern) {
  g_auto(GStrv) parts = g_regex_split_simple(pattern, json, G_REGEX_RAW, G_REGEX_MATCH_DEFAULT);

  return parts[0] && parts[1] ? g_strdup(parts[1]) : NULL;
}

/* tifffile notes the shape of the array, slowest first, and perhaps a letter for each axis. */
static void describe_shaped(VolTiff *tiff, const char *shape, VolTiffStack *stack) {
  const VolPage *page = tiff->pages->pdata[0];
  g_autofree char *letters = find_in_json(tiff->description, "\"axes\": *\"([A-Z]*)\"");
  g_auto(GStrv) sizes = vol_fields_split(shape);
  int rank = (int)g_strv_length(sizes);
  int found = 0;

  /* It takes an array of three or four slices for a colour picture, unless it is told. */
  if (rank == 3 && !letters)
    tiff->planes = 1;
  if (letters && (int)strlen(letters) != rank)
    return;
  while (rank > 2 && g_str_equal(sizes[rank - 1], "1") && page->width > 1)
    rank--;
  rank -= 2 + (page->samples > 1 || vol_type_is_colour(page->type) || tiff->planes > 1);

  memset(stack->order, 0, sizeof stack->order);
  stack->sizes[0] = stack->sizes[1] = stack->sizes[2] = 1;
  for (int axis = rank - 1; axis >= 0; axis--) {
    bool is_named = letters && strchr("ZCT", letters[axis]);
    char letter = (char)(is_named ? letters[axis] : strchr(stack->order, 'Z') ? 'T' : 'Z');
    int64_t *size = &stack->sizes[vol_tiff_find_axis(letter)];
    int64_t length = g_ascii_strtoll(sizes[axis], NULL, 10);

    *size = MIN(*size * CLAMP(length, 1, VOL_MAX_LENGTH), VOL_MAX_LENGTH);
    if (!strchr(stack->order, letter))
      stack->order[found++] = letter;
  }
}

VolTiffStack vol_tiff_describe(VolTiff *tiff) {
  g_autofree char *shape = find_in_json(tiff->description, "^\\{.*\"shape\": *\\[([0-9, ]*)\\]");
  VolTiffStack stack = {.order = "CZT"};

  if (is_measured(tiff))
    use_resolution(tiff, tiff->unit, &stack);
  if (g_str_has_prefix(tiff->description, "ImageJ="))
    describe_imagej(tiff, &stack);
  else if (shape)
    describe_shaped(tiff, shape, &stack);
  return stack;
}

/* Slices first, then planes, channels and time points. */
static GPtrArray *arrange(const VolTiffStack *stack, GPtrArray *pages, int planes) {
  const int64_t *sizes = stack->sizes;
  GPtrArray *arranged = vol_pages_new();
  int64_t strides[3] = {0};
  int64_t stride = planes;

  for (const char *letter = stack->order; *letter; letter++) {
    int axis = vol_tiff_find_axis(*letter);

    strides[axis] = stride;
    stride *= sizes[axis];
  }
  for (int64_t i = 0; i < pages->len; i++) {
    int64_t frame = i / sizes[VOL_TIFF_Z] / planes;
    int64_t index = i % sizes[VOL_TIFF_Z] * strides[VOL_TIFF_Z] + i / sizes[VOL_TIFF_Z] % planes +
                    frame % sizes[VOL_TIFF_C] * strides[VOL_TIFF_C] +
                    frame / sizes[VOL_TIFF_C] * strides[VOL_TIFF_T];

    g_ptr_array_add(arranged, vol_page_ref(pages->pdata[index]));
  }
  return arranged;
}

/* An axis with no spacing of its own is taken to be like the first. */
static void calibrate(const VolTiffStack *stack, VolHeader *header) {
  for (int axis = 0; axis < 3; axis++) {
    int source = stack->spacing[axis] > 0 ? axis : 0;
    double unit = stack->units[0] > 0 ? stack->units[source] ?: stack->units[0] : 1;

    header->affine.m[axis][axis] = (stack->spacing[source] ?: 1) * unit;
    header->units[axis] = stack->units[0] > 0 ? VOL_UNIT_MM : VOL_UNIT_VOXEL;
  }
  if (header->axis == VOL_AXIS_TIME)
    header->time_step = stack->time_step;
  if (stack->slope != 0 && !vol_type_is_colour(header->type)) {
    header->slope = stack->slope;
    header->intercept = stack->intercept;
  }
}

VolVolume *vol_tiff_load_stack(const VolTiffStack *stack, GPtrArray *pages, int planes, VolJob *job,
                               GError **error) {
  const VolPage *page = pages->pdata[0];
  int64_t channels = stack->sizes[VOL_TIFF_C] * planes * page->samples;
  VolHeader header =
    vol_header_make(page->type, page->width, page->height, stack->sizes[VOL_TIFF_Z]);
  g_autoptr(GPtrArray) arranged = arrange(stack, pages, planes);

  if (stack->sizes[VOL_TIFF_T] > 1) {
    vol_header_set_frames(&header, VOL_AXIS_TIME, stack->sizes[VOL_TIFF_T] * channels);
    header.channels = channels;
  } else if (channels > 1) {
    vol_header_set_frames(&header, VOL_AXIS_CHANNEL, channels);
  }
  calibrate(stack, &header);
  vol_extras_restore(stack->extras, &header);

  VolVolume *volume = vol_pages_load(&header, arranged, job, error);

  if (!volume)
    return NULL;
  if (stack->variant)
    vol_record_set_text(vol_data_edit_details(volume), "variant", stack->variant);
  if (stack->units[0] > 0 && !(stack->spacing[2] > 0) && header.shape[2] > 1)
    vol_data_add_note(volume, _("The distance between slices is not stated; it is taken to be the "
                                "width of a pixel. Set it with `vol set-geometry --spacing`"));
  vol_extras_restore_history(stack->extras, volume);
  return volume;
}
