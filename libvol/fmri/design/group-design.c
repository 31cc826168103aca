#include "fmri/design/group-design.h"

#include "core/base.h"
#include "fmri/bids.h"
#include "model/data.h"
#include "model/table.h"

/* Which row of the table goes with each map. */
typedef struct {
  const VolTable *table;
  int *rows;
  int count;
} Subjects;

static int find_subject(const VolTable *table, int column, const char *label) {
  for (int row = 0; row < vol_table_count_rows(table); row++) {
    g_autofree char *cell = vol_table_dup_text(table, row, column);

    if (cell &&
        g_ascii_strcasecmp(cell + (g_ascii_strncasecmp(cell, "sub-", 4) ? 0 : 4), label) == 0)
      return row;
  }
  return -1;
}

static char *dup_subject(const VolCall *call, int map) {
  return vol_bids_dup_entity(vol_data_get_origin(vol_call_get_nth_input(call, NULL, map)), "sub");
}

/* By participant_id if every map is a file named for its subject, and otherwise in order. */
static bool match_rows(const VolCall *call, Subjects *subjects, GError **error) {
  int id = vol_table_find_column(subjects->table, "participant_id");
  bool by_name = id >= 0 && vol_call_count_inputs(call, NULL) == subjects->count;

  for (int map = 0; by_name && map < subjects->count; map++) {
    g_autofree char *label = dup_subject(call, map);

    by_name = label != NULL;
  }
  if (!by_name && vol_table_count_rows(subjects->table) != subjects->count)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("The table has %d rows, and there are %d maps. It needs a row for each"),
                    (int)vol_table_count_rows(subjects->table), subjects->count);

  for (int map = 0; map < subjects->count; map++) {
    g_autofree char *label = by_name ? dup_subject(call, map) : NULL;

    subjects->rows[map] = by_name ? find_subject(subjects->table, id, label) : map;
    if (subjects->rows[map] < 0)
      return vol_fail(error, VOL_ERROR_FAILED, _("No row has the participant_id sub-%s"), label);
  }
  return true;
}

static bool check_complete(const Subjects *subjects, int column, GError **error) {
  for (int map = 0; map < subjects->count; map++) {
    g_autofree char *cell = vol_table_dup_text(subjects->table, subjects->rows[map], column);

    if (!cell || isinf(vol_table_get_real(subjects->table, subjects->rows[map], column)))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The column '%s' has no value in row %d. Fill it in, or leave the column "
                        "out with --covariate-columns"),
                      vol_table_get_name(subjects->table, column), subjects->rows[map] + 1);
  }
  return true;
}

/* Centred, so that the constant, or each group's column, is the effect at the mean. */
static bool add_covariate(VolDesign *design, const Subjects *subjects, int column, GError **error) {
  if (!vol_design_has_room(design, 1, error))
    return false;

  double *values = vol_design_add(design, vol_table_get_name(subjects->table, column));
  double sum = 0;

  for (int map = 0; map < subjects->count; map++) {
    values[map] = vol_table_get_real(subjects->table, subjects->rows[map], column);
    sum += values[map];
  }
  for (int map = 0; map < subjects->count; map++)
    values[map] -= sum / subjects->count;
  return true;
}

/* A column for each name, in any letter case. Beside an earlier grouping, which holds the means,
 * the first name has none, and the others are centred differences from it. */
static bool add_groups(VolDesign *design, const Subjects *subjects, int column, bool holds_means,
                       GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  g_autofree bool *is_placed = g_new0(bool, subjects->count);

  for (int map = 0; map < subjects->count; map++)
    g_ptr_array_add(names, vol_table_dup_text(subjects->table, subjects->rows[map], column));

  for (int first = 0; first < subjects->count; first++) {
    if (is_placed[first])
      continue;
    if (!vol_design_has_room(design, 1, error))
      return false;

    double *values = first > 0 || holds_means ? vol_design_add(design, names->pdata[first]) : NULL;
    double members = 0;

    for (int map = first; map < subjects->count; map++)
      if (g_ascii_strcasecmp(names->pdata[map], names->pdata[first]) == 0) {
        is_placed[map] = true;
        members += values ? values[map] = 1 : 0;
      }
    for (int map = 0; values && !holds_means && map < subjects->count; map++)
      values[map] -= members / subjects->count;
  }
  return true;
}

static bool add_subjects(const VolCall *call, VolDesign *design, const VolTable *table,
                         GError **error) {
  g_autofree int *rows = g_new(int, design->rows);
  Subjects subjects = {table, rows, design->rows};
  g_autofree bool *is_chosen =
    match_rows(call, &subjects, error)
      ? vol_table_choose_columns(table, vol_call_get_text(call, "covariate-columns"), error)
      : NULL;
  bool has_means = false;

  if (!is_chosen)
    return false;
  for (int column = 0; column < vol_table_count_columns(table); column++) {
    bool is_grouping = vol_table_get_type(table, column) == VOL_COLUMN_TEXT;

    if (!is_chosen[column] || column == vol_table_find_column(table, "participant_id"))
      continue;
    if (!check_complete(&subjects, column, error))
      return false;
    if (!(is_grouping ? add_groups(design, &subjects, column, !has_means, error)
                      : add_covariate(design, &subjects, column, error)))
      return false;
    has_means |= is_grouping;
  }
  if (!has_means)
    vol_design_add_constant(design);
  return true;
}

VolDesign *vol_call_make_group_design(const VolCall *call, int rows, GError **error) {
  g_autoptr(VolDesign) design = vol_design_new(rows);
  const VolTable *covariates = vol_call_get_input(call, "covariates");
  const VolTable *supplied = vol_call_get_input(call, "design");
  bool ok = true;

  if (!vol_require_frames(rows, error))
    return NULL;
  if (rows == 1)
    ok = vol_fail(error, VOL_ERROR_FAILED, _("There is only one map. Give one for each subject"));
  else if (covariates && supplied)
    ok = vol_fail(error, VOL_ERROR_USAGE, _("Give either --covariates or --design, and not both"));
  else if (covariates)
    ok = add_subjects(call, design, covariates, error) || vol_blame_origin(covariates, error);
  else if (supplied)
    ok = vol_design_add_table(design, supplied, NULL, error);
  else
    vol_design_add_constant(design);
  return ok ? g_steal_pointer(&design) : NULL;
}
