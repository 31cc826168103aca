#include "rock/rock.h"

#include "core/base.h"
#include "model/views.h"
#include "model/volume.h"
#include "op/call.h"
#include "op/engine.h"
#include "segment/labels.h"

const VolPort vol_rock_figure_ports[] = {
  {"output", VOL_KIND_RECORD | VOL_KIND_TABLE,
   .help = N_("The figures; for 4D data, a table with a row for each frame")},
  {0},
};

typedef struct {
  int axis;
  int64_t per_frame;
  VolPhaseCount *counts;
} Census;

VolSelection vol_rock_select_pores(const VolCall *call) {
  return VOL_BETWEEN(vol_call_get_real(call, "pore"), vol_call_get_real(call, "pore"));
}

VolVolume *vol_rock_view_phases(const VolCall *call) {
  VolSelection phases = vol_rock_select_pores(call);

  phases.within = VOL_PORE;
  phases.beyond = VOL_SOLID;
  phases.unknown = VOL_UNKNOWN;
  return vol_view_selection(vol_call_get_input(call, NULL), phases);
}

bool vol_rock_check_input(const VolCall *call, GError **error) {
  const int64_t *shape = vol_call_get_header(call, NULL)->shape;
  g_autoptr(VolVolume) slice =
    vol_view_box(vol_call_get_input(call, NULL), (int64_t[]){0, 0, shape[2] / 2, 0},
                 (int64_t[]){shape[0], shape[1], 1, 1});
  bool is_binary;

  if (!vol_volume_is_binary(slice, vol_call_get_real(call, "pore"), &is_binary,
                            vol_call_get_job(call), error))
    return false;
  if (!is_binary)
    vol_job_warn(
      vol_call_get_job(call),
      _("Only the value %s counts as pore, and several others as solid. Choose the value "
        "with --pore; segment a grey scan first, with `threshold --method otsu`"),
      vol_call_get_text(call, "pore"));
  return true;
}

static void add_voxels(VolPhaseCount *count, const uint8_t *phases, int64_t length) {
  int32_t pore = 0;
  int32_t known = 0;

  for (int64_t i = 0; i < length; i++) {
    pore += phases[i] == VOL_PORE;
    known += phases[i] != VOL_UNKNOWN;
  }
  count->pore += pore;
  count->known += known;
}

static bool count_tile(const void *state, const VolTile *in, void *sum, GError **error) {
  const Census *census = state;
  int axis = census->axis;
  int64_t length = axis < 0 ? 1 : in->shape[axis];
  VolPhaseCount *total =
    census->counts + in->origin[3] * census->per_frame + (axis < 0 ? 0 : in->origin[axis]);
  g_autofree VolPhaseCount *counts = g_new0(VolPhaseCount, length);

  for (int64_t z = 0; z < in->shape[2]; z++)
    for (int64_t y = 0; y < in->shape[1]; y++) {
      const uint8_t *phases = vol_tile_row(in, y, z);

      for (int64_t x = 0; axis == 0 && x < length; x++)
        add_voxels(&counts[x], phases + x, 1);
      if (axis != 0)
        add_voxels(&counts[axis == 1 ? y : axis == 2 ? z : 0], phases, in->shape[0]);
    }

  for (int64_t i = 0; i < length; i++) {
    __atomic_fetch_add(&total[i].pore, counts[i].pore, __ATOMIC_RELAXED);
    __atomic_fetch_add(&total[i].known, counts[i].known, __ATOMIC_RELAXED);
  }
  return true;
}

VolPhaseCount *vol_rock_count(const VolCall *call, int axis, GError **error) {
  g_autoptr(VolVolume) phases = vol_rock_view_phases(call);
  const int64_t *shape = vol_volume_get_header(phases)->shape;
  int64_t per_frame = axis < 0 ? 1 : shape[axis];
  g_autofree VolPhaseCount *counts = g_new0(VolPhaseCount, per_frame * shape[3]);
  VolReduction reduction = {count_tile, .state = &(Census){axis, per_frame, counts}};
  bool has_pores = false;

  if (!vol_rock_check_input(call, error) ||
      !vol_engine_reduce(&phases, 1, &(VolPlan){0}, &reduction, NULL, vol_call_get_job(call),
                         error))
    return NULL;

  for (int64_t i = 0; i < per_frame * shape[3]; i++)
    has_pores |= counts[i].pore > 0;
  if (!has_pores)
    vol_job_warn(vol_call_get_job(call),
                 _("No voxel has the value %s. Give the value of the pores with --pore"),
                 vol_call_get_text(call, "pore"));
  return g_steal_pointer(&counts);
}

VolTable *vol_rock_make_figures(const VolCall *call) {
  int64_t frames = vol_call_get_header(call, NULL)->shape[3];
  VolTable *figures = vol_table_new(frames);
  int64_t *numbers = frames > 1 ? vol_table_add_ints(figures, "frame") : NULL;

  for (int64_t frame = 0; numbers && frame < frames; frame++)
    numbers[frame] = frame;
  return figures;
}

void vol_rock_add_unit(const VolCall *call, VolTable *figures) {
  char **units = vol_table_add_texts(figures, "length_unit");

  for (int64_t row = 0; row < vol_table_count_rows(figures); row++)
    units[row] = g_strdup(vol_unit_get_name(vol_call_get_header(call, NULL)->units[0]));
}

bool vol_rock_give_figures(VolCall *call, VolTable *figures) {
  double *values = vol_table_add_reals(figures, "pore_value");

  for (int64_t row = 0; row < vol_table_count_rows(figures); row++)
    values[row] = vol_call_get_real(call, "pore");
  if (vol_table_count_rows(figures) > 1)
    return vol_call_set_output(call, NULL, figures);

  VolRecord *record = vol_record_new();

  for (int column = 0; column < vol_table_count_columns(figures); column++) {
    const char *name = vol_table_get_name(figures, column);
    g_autofree char *text = vol_table_dup_text(figures, 0, column);

    if (vol_table_get_type(figures, column) == VOL_COLUMN_TEXT)
      vol_record_set_text(record, name, text);
    else if (vol_table_get_type(figures, column) == VOL_COLUMN_INT)
      vol_record_set_int(record, name, (int64_t)vol_table_get_real(figures, 0, column));
    else
      vol_record_set_real(record, name, vol_table_get_real(figures, 0, column));
  }
  vol_unref(figures);
  return vol_call_set_output(call, NULL, record);
}
