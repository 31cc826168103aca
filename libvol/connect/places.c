#include "connect/places.h"

#include "connect/grid.h"
#include "core/base.h"
#include "fmri/checks.h"
#include "model/table.h"

static void clear_place(void *place) {
  g_free(((VolPlace *)place)->name);
}

/* As "x", "X (mm)", "centroid_x" or "mni_x". */
static int find_column(const VolTable *table, const char *word) {
  g_autofree char *pattern = g_strdup_printf("(^|[^[:alnum:]])%s($|[^[:alnum:]])", word);
  int exact = vol_table_find_column(table, word);

  for (int column = 0; exact < 0 && column < vol_table_count_columns(table); column++)
    if (g_regex_match_simple(pattern, vol_table_get_name(table, column), G_REGEX_CASELESS, 0))
      return column;
  return exact;
}

static int find_names(const VolTable *table) {
  int named = MAX(vol_table_find_column(table, "region"), vol_table_find_column(table, "name"));

  for (int column = 0; named < 0 && column < vol_table_count_columns(table); column++)
    if (vol_table_get_type(table, column) == VOL_COLUMN_TEXT)
      return column;
  return named >= 0 ? named : vol_table_find_column(table, "label");
}

static bool read_by_name(const VolTable *table, GArray *places) {
  int axes[3] = {find_column(table, "x"), find_column(table, "y"), find_column(table, "z")};
  int radius = find_column(table, "radius");
  int names = find_names(table);

  if (axes[0] < 0 || axes[1] < 0 || axes[2] < 0)
    return false;

  for (int64_t row = 0; row < vol_table_count_rows(table); row++) {
    VolPlace place = {.name = names < 0 ? NULL : vol_table_dup_text(table, row, names),
                      .radius = radius < 0 ? NAN : vol_table_get_real(table, row, radius)};

    for (int axis = 0; axis < 3; axis++)
      place.world[axis] = vol_table_get_real(table, row, axes[axis]);
    g_array_append_val(places, place);
  }
  return true;
}

static bool read_by_order(const VolTable *table, GArray *places) {
  g_autoptr(VolGrid) grid = vol_grid_read(table, NULL);

  if (!grid || grid->columns || grid->values->columns < 3 || grid->values->columns > 4)
    return false;

  for (int row = 0; row < grid->values->rows; row++) {
    const double *cells = &VOL_AT(grid->values, row, 0);
    VolPlace place = {grid->rows ? g_strdup(grid->rows[row]) : NULL,
                      {cells[0], cells[1], cells[2]},
                      grid->values->columns > 3 ? cells[3] : NAN};

    g_array_append_val(places, place);
  }
  return true;
}

static bool read_places(const VolTable *table, GArray *places, GError **error) {
  if (!read_by_name(table, places) && !read_by_order(table, places))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The table needs columns named x, y and z"));
  if (places->len == 0 || places->len > VOL_MOST_REGIONS)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The table must have from 1 to %d rows, not %u"),
                    VOL_MOST_REGIONS, places->len);

  for (guint row = 0; row < places->len; row++) {
    const VolPlace *place = &g_array_index(places, VolPlace, row);

    if (!isfinite(place->world[0] + place->world[1] + place->world[2]) || place->radius < 0)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("Row %u needs numbers for x, y and z, and no radius below 0"), row + 1);
  }
  return true;
}

GArray *vol_places_read(const VolTable *table, GError **error) {
  g_autoptr(GArray) places = g_array_new(false, false, sizeof(VolPlace));

  g_array_set_clear_func(places, clear_place);
  if (read_places(table, places, error))
    return g_steal_pointer(&places);
  vol_blame_origin(table, error);
  return NULL;
}
