/* NRRD gives up to 16 axes, each of any kind. We find three of space, and make frames of the rest.
 */
#include "core/base.h"
#include "core/text.h"
#include "io/fields.h"
#include "io/nrrd/nrrd.h"
#include "io/units.h"
#include "model/header.h"

enum { MOST_AXES = G_N_ELEMENTS(((VolNrrdAxes *)NULL)->sizes), MOST_COORDINATES = 8 };

#define RAS "right-anterior-superior|RAS|right-anterior-superior-time|RAST"
#define LAS "left-anterior-superior|LAS|left-anterior-superior-time|LAST"
#define LPS "left-posterior-superior|LPS|left-posterior-superior-time|LPST"
#define COLOURS "RGB-color|RGBA-color|3-color|4-color"

typedef struct {
  int64_t size;
  char kind[32];
  char unit[32];
  double spacing; /* or NaN */
  double start;
  bool has_direction;
  double direction[MOST_COORDINATES];
} Axis;

static char **split_field(GHashTable *fields, const char *name) {
  return vol_fields_split(g_hash_table_lookup(fields, name));
}

static const char *nth_word(char **words, int index) {
  return index < (int)g_strv_length(words) ? words[index] : "";
}

static double nth_real(char **words, int index) {
  double value;

  return vol_parse_real(nth_word(words, index), &value) ? value : NAN;
}

/* False for "none", and for the vector of NaN that means the same. */
static bool parse_vector(const char *text, double vector[MOST_COORDINATES]) {
  g_auto(GStrv) words = vol_fields_split(text);

  for (int i = 0; i < MOST_COORDINATES; i++)
    vector[i] = *nth_word(words, i) ? nth_real(words, i) : 0;
  return *words && !isnan(vector[0]);
}

/* Some writers give a coordinate for each axis. More than that suggests decimal commas. */
static bool check_vectors(GHashTable *fields, const char *name, int64_t rank, GError **error) {
  g_auto(GStrv) vectors = split_field(fields, name);
  const char *space = g_hash_table_lookup(fields, "space") ?: "";
  bool has_time = vol_is_one_of(space, "RAST|LAST|LPST") || g_str_has_suffix(space, "time");
  double most = fmax((double)rank, vol_fields_get_real(fields, "space dimension", 3 + has_time));

  for (char **vector = vectors; *vector; vector++) {
    g_auto(GStrv) words = vol_fields_split(*vector);
    bool is_sound = g_strv_length(words) <= most;

    for (char **word = words; *word; word++)
      is_sound &= vol_parse_real(*word, &(double){0});
    if (!is_sound && !vol_is_one_of(*vector, "none"))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The field '%s' holds (%.80s), which is no vector of its space"), name,
                      *vector);
  }
  return true;
}

static bool parse_axes(GHashTable *fields, const VolNrrdAxes *file, Axis *axes, GError **error) {
  g_auto(GStrv) directions = split_field(fields, "space directions");
  g_auto(GStrv) kinds = split_field(fields, "kinds");
  g_auto(GStrv) units = split_field(fields, "units");
  g_auto(GStrv) spacings = split_field(fields, "spacings");
  g_auto(GStrv) lows = split_field(fields, "axis mins");
  g_auto(GStrv) highs = split_field(fields, "axis maxs");
  g_auto(GStrv) centres =
    split_field(fields, g_hash_table_contains(fields, "centers") ? "centers" : "centerings");

  if (*directions && g_strv_length(directions) != file->rank)
    return vol_fail(error, VOL_ERROR_FORMAT, _("There are %u space directions for %d axes"),
                    g_strv_length(directions), (int)file->rank);

  for (int i = 0; i < file->rank; i++) {
    Axis *axis = &axes[i];
    bool is_node = vol_is_one_of(nth_word(centres, i), "node");

    axis->size = file->sizes[i];
    if (axis->size < 1 || axis->size > VOL_MAX_LENGTH)
      return vol_fail(error, VOL_ERROR_FORMAT, _("Axis %d has the impossible length %s"), i + 1,
                      vol_format_int(axis->size).text);

    g_strlcpy(axis->kind, nth_word(kinds, i), sizeof axis->kind);
    g_strlcpy(axis->unit, nth_word(units, i), sizeof axis->unit);
    axis->has_direction = parse_vector(nth_word(directions, i), axis->direction);
    axis->spacing = nth_real(spacings, i);
    if (isnan(axis->spacing))
      axis->spacing = (nth_real(highs, i) - nth_real(lows, i)) / (double)(axis->size - is_node);
    axis->start = nth_real(lows, i) + (is_node ? 0 : axis->spacing / 2);
  }
  return true;
}

static bool is_time(const Axis *axis) {
  const double *way = axis->direction;

  return vol_is_one_of(axis->kind, "time") ||
         (way[0] == 0 && way[1] == 0 && way[2] == 0 && way[3] != 0);
}

/* The best evidence that the header has: directions, then kinds, then which spacings are NaN. */
static bool is_spatial(const Axis *axis, const Axis *axes, int64_t rank) {
  bool any_direction = false;
  bool any_spacing = false;

  for (int i = 0; i < rank; i++) {
    any_direction |= axes[i].has_direction;
    any_spacing |= !isnan(axes[i].spacing);
  }
  if (any_direction)
    return axis->has_direction && !is_time(axis);
  if (*axis->kind && !vol_is_one_of(axis->kind, "???|none"))
    return vol_is_one_of(axis->kind, "domain|space");
  return rank <= 3 || !any_spacing || !isnan(axis->spacing);
}

/* `slowest` is the last axis of frames. Whatever comes before it counts as its channels. */
static void describe_frames(const Axis *slowest, const char *time_unit, VolHeader *header) {
  int64_t frames = header->shape[3];
  double step = slowest->has_direction ? slowest->direction[3] : slowest->spacing;
  double seconds = vol_unit_to_seconds(slowest->has_direction ? time_unit : slowest->unit);

  if (vol_is_one_of(slowest->kind, COLOURS "|HSV-color|XYZ-color")) {
    vol_header_set_frames(header, VOL_AXIS_CHANNEL, frames);
  } else if (*slowest->kind && !vol_is_one_of(slowest->kind, "???|none|domain|space|time|list")) {
    vol_header_set_frames(header, VOL_AXIS_VECTOR, frames);
  } else {
    header->axis = VOL_AXIS_TIME;
    header->channels = MAX(frames / slowest->size, 1);
    header->time_step = step > 0 && isfinite(step) ? step * (seconds ?: 1) : 0;
  }
}

static bool is_colour(const Axis *axis, VolType type) {
  return type == VOL_UINT8 && vol_is_one_of(axis->kind, COLOURS) && axis->size >= 3 &&
         axis->size <= 4;
}

/* Sets the shape and the frames, and copies the axes of space to `space`. */
static bool sort_axes(const Axis *axes, const char *time_unit, VolNrrdAxes *file, Axis space[3],
                      GError **error) {
  VolHeader *header = &file->header;
  const Axis *slowest = NULL;
  int found = 0;
  int place = 0; /* the axes of space before those of frames, if any are */

  for (const Axis *axis = axes; axis < axes + file->rank; axis++) {
    if (found < 3 && is_spatial(axis, axes, file->rank)) {
      header->shape[found] = axis->size;
      space[found++] = *axis;
    } else if (axis == axes && is_colour(axis, header->type)) {
      header->type = axis->size == 3 ? VOL_RGB24 : VOL_RGBA32;
    } else if (axis->size > 1) {
      if (place > 0 && place != found)
        return vol_fail(error, VOL_ERROR_FORMAT,
                        _("Axes that are not space stand at two places among those that are. "
                          "Move them to the end, as with `unu permute`"));
      place = found;
      slowest = axis;
      header->shape[3] = MIN(header->shape[3] * axis->size, VOL_MAX_LENGTH + 1);
      file->woven = found == 0 ? header->shape[3] : file->woven;
    }
  }

  file->folded_axis = place < found ? place - 1 : -1;
  if (slowest)
    describe_frames(slowest, time_unit, header);
  return true;
}

/* A lone slice gets a normal, and a lone line two axes that only make the affine regular. */
static void complete_axes(VolAffine *affine, const Axis space[3]) {
  double(*m)[4] = affine->m;

  if (!space[1].has_direction && m[0][0] == 0 && m[2][0] == 0) {
    m[0][1] = 1;
    m[1][1] = 0;
  }
  if (space[2].has_direction)
    return;

  double area = vol_affine_spacing(affine, 0) * vol_affine_spacing(affine, 1);

  for (int row = 0; row < 3; row++)
    m[row][2] =
      (m[(row + 1) % 3][0] * m[(row + 2) % 3][1] - m[(row + 2) % 3][0] * m[(row + 1) % 3][1]) /
      area;
}

static void place_by_directions(GHashTable *fields, const Axis space[3], VolHeader *header) {
  g_auto(GStrv) origins = split_field(fields, "space origin");
  const char *name = g_hash_table_lookup(fields, "space");
  double signs[3] = {vol_is_one_of(name, LPS "|" LAS) ? -1 : 1, vol_is_one_of(name, LPS) ? -1 : 1,
                     1};
  double origin[MOST_COORDINATES];
  bool has_origin = parse_vector(*origins, origin);

  for (int row = 0; row < 3; row++) {
    for (int column = 0; column < 3; column++)
      if (space[column].has_direction)
        header->affine.m[row][column] = space[column].direction[row];
    header->affine.m[row][3] = has_origin ? origin[row] : 0;
  }
  complete_axes(&header->affine, space);

  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 4; column++)
      header->affine.m[row][column] = header->affine.m[row][column] * signs[row] + 0.0;
  if (vol_is_one_of(name, RAS "|" LAS "|" LPS))
    header->space = VOL_SPACE_SCANNER;
}

static void place_by_spacings(const Axis space[3], VolHeader *header) {
  for (int axis = 0; axis < 3; axis++) {
    if (isfinite(space[axis].spacing) && space[axis].spacing != 0)
      header->affine.m[axis][axis] = space[axis].spacing;
    if (isfinite(space[axis].start))
      header->affine.m[axis][3] = space[axis].start;
  }
}

/* Lengths with no unit are millimetres, unless nothing suggests that they were measured. */
static void apply_units(const char *const names[3], VolHeader *header) {
  bool is_calibrated = header->space != VOL_SPACE_NONE;

  for (int axis = 0; axis < 3; axis++)
    is_calibrated |=
      vol_unit_to_millimetres(names[axis]) > 0 || vol_affine_spacing(&header->affine, axis) != 1;
  if (!is_calibrated || vol_is_one_of(names[0], "pixel|pixels|voxel|voxels"))
    return;

  for (int row = 0; row < 3; row++) {
    header->units[row] = VOL_UNIT_MM;
    for (int column = 0; column < 4; column++)
      header->affine.m[row][column] *= vol_unit_to_millimetres(names[row]) ?: 1;
  }
}

bool vol_nrrd_read_axes(GHashTable *fields, VolType type, VolNrrdAxes *axes, GError **error) {
  g_auto(GStrv) space_units = split_field(fields, "space units");
  Axis all[MOST_AXES] = {0};
  Axis space[3] = {0};
  const char *units[3];

  *axes = (VolNrrdAxes){.header = vol_header_make(type, 1, 1, 1), .woven = 1};
  if (!vol_fields_get_ints(fields, "dimension", &axes->rank, 1, error))
    return false;
  if (axes->rank < 1 || axes->rank > MOST_AXES)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The header gives %s dimensions, not 1 to %d"),
                    vol_format_int(axes->rank).text, MOST_AXES);
  if (!vol_fields_get_ints(fields, "sizes", axes->sizes, (int)axes->rank, error) ||
      !check_vectors(fields, "space directions", axes->rank, error) ||
      !check_vectors(fields, "space origin", axes->rank, error) ||
      !parse_axes(fields, axes, all, error) ||
      !sort_axes(all, nth_word(space_units, 3), axes, space, error))
    return false;

  if (space[0].has_direction)
    place_by_directions(fields, space, &axes->header);
  else
    place_by_spacings(space, &axes->header);
  for (int axis = 0; axis < 3; axis++)
    units[axis] = *space_units ? nth_word(space_units, axis) : space[axis].unit;
  apply_units(units, &axes->header);
  return true;
}
