#include "core/base.h"
#include "measure/mesh-summary.h"
#include "model/data.h"
#include "model/image.h"
#include "model/table.h"
#include "model/transform.h"
#include "model/volume.h"
#include "world/snapshot.h"

#include <vol/call.h>

static const VolPort inputs[] = {{"input", VOL_KIND_ANY, .help = N_("Any file that can be read")},
                                 {0}};
static const VolPort outputs[] = {{"output", VOL_KIND_RECORD, .help = N_("The description")}, {0}};

static GVariant *describe_affine(const VolAffine *affine) {
  static const double last[4] = {0, 0, 0, 1};
  GVariant *rows[4];

  for (int row = 0; row < 4; row++)
    rows[row] = g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, row < 3 ? affine->m[row] : last, 4,
                                          sizeof(double));
  return g_variant_new_array(NULL, rows, 4);
}

static void describe_geometry(const VolHeader *header, VolRecord *record) {
  const char *units[3];
  double spacing[3];
  char letters[4];

  for (int axis = 0; axis < 3; axis++) {
    spacing[axis] = vol_affine_spacing(&header->affine, axis);
    units[axis] = vol_unit_get_name(header->units[axis]);
  }
  vol_header_get_orientation(header, letters);

  vol_record_set_reals(record, "spacing", spacing, 3);
  vol_record_set(record, "units", g_variant_new_strv(units, 3));
  vol_record_set(record, "affine", describe_affine(&header->affine));
  vol_record_set(record, "oriented", g_variant_new_boolean(vol_header_is_oriented(header)));
  vol_record_set_text(record, "orientation", *letters ? letters : NULL);
  vol_record_set_text(record, "space", vol_space_get_name(header->space));
}

/* The first number, the last, and the step. */
static void describe_lines(const VolHeader *header, VolRecord *record) {
  for (int axis = 0; axis < 2 && header->line_step[axis] != 0; axis++) {
    int64_t first = header->first_line[axis];
    int64_t step = header->line_step[axis];

    vol_record_set_ints(record, axis == 0 ? "inlines" : "crosslines",
                        (int64_t[]){first, first + (header->shape[axis] - 1) * step, step}, 3);
  }
}

static void describe_volume(const VolHeader *header, VolRecord *record) {
  bool has_frames = header->axis != VOL_AXIS_NONE || header->shape[3] > 1;

  vol_record_set_ints(record, "shape", header->shape, has_frames ? 4 : 3);
  vol_record_set_text(record, "dtype", vol_type_get_name(header->type));
  vol_record_set_text(record, "content", vol_content_get_name(header->content));
  if (vol_header_is_scaled(header)) {
    vol_record_set_real(record, "slope", header->slope);
    vol_record_set_real(record, "intercept", header->intercept);
  }

  describe_geometry(header, record);
  describe_lines(header, record);

  if (has_frames)
    vol_record_set_text(record, "fourth_axis", vol_axis_get_name(header->axis));
  if (header->channels > 1)
    vol_record_set_int(record, "channels", header->channels);
  if (header->time_step > 0)
    vol_record_set_real(record, "tr", header->time_step);
  else
    vol_record_set_text(record, "tr", NULL);
}

static bool is_sheared(const VolAffine *affine) {
  double box = 1;

  for (int axis = 0; axis < 3; axis++)
    box *= vol_affine_spacing(affine, axis);
  return fabs(vol_affine_determinant(affine)) < 0.99999 * box;
}

static double measure_elongation(const VolHeader *header) {
  double shortest = INFINITY;
  double longest = 0;

  for (int axis = 0; axis < 3; axis++)
    if (header->shape[axis] > 1) {
      shortest = fmin(shortest, vol_affine_spacing(&header->affine, axis));
      longest = fmax(longest, vol_affine_spacing(&header->affine, axis));
    }
  return longest / shortest;
}

static void note_suspect_geometry(const VolHeader *header, GStrvBuilder *notes) {
  bool is_series = header->axis == VOL_AXIS_TIME && header->shape[3] > header->channels;
  bool is_scan = vol_header_is_oriented(header);

  if (header->space == VOL_SPACE_NONE)
    g_strv_builder_add(notes, _("The file states no orientation, so left and right are unknown and "
                                "are not marked. If you know it, use `vol set-geometry`"));
  if (is_scan && is_sheared(&header->affine))
    g_strv_builder_add(notes, _("The axes are sheared, as after a tilted gantry. The shear is "
                                "kept; some programs refuse it or square it up"));
  if (header->space != VOL_SPACE_SURVEY && measure_elongation(header) > 50)
    g_strv_builder_add(notes,
                       _("The voxels are over 50 times as long as they are wide: the spacing "
                         "may be nominal. Mend it with `vol set-geometry --spacing`"));
  if (is_series && header->time_step == 0)
    g_strv_builder_add(notes, _("The file states no TR. Set it with `vol set-geometry --tr`"));
  if (is_series && is_scan && header->time_step >= 100)
    g_strv_builder_add(notes, _("The TR is very long: it may be milliseconds that are marked as "
                                "seconds. Mend it with `vol set-geometry --tr`"));
  if (is_series && is_scan && header->time_step > 0 && header->time_step < 0.01)
    g_strv_builder_add(notes, _("The TR is very short: it may be seconds that are marked as "
                                "milliseconds. Mend it with `vol set-geometry --tr`"));
}

static void add_details(const VolData *data, VolRecord *record) {
  g_autoptr(GVariant) fields = data->details ? vol_record_dup_fields(data->details) : NULL;
  GVariantIter iterator;
  const char *name;
  GVariant *value;

  if (!fields)
    return;
  g_variant_iter_init(&iterator, fields);
  while (g_variant_iter_loop(&iterator, "{&sv}", &name, &value))
    vol_record_set(record, name, value);
}

static void add_notes(void *input, VolRecord *record) {
  const VolData *data = input;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

  for (guint i = 0; data->notes && i < data->notes->len; i++) {
    g_autofree char *note = g_utf8_make_valid(data->notes->pdata[i], -1);

    g_strv_builder_add(builder, note);
  }
  if (data->kind == VOL_KIND_VOLUME && !vol_volume_peek_world(input))
    note_suspect_geometry(vol_volume_get_header(input), builder);

  g_auto(GStrv) notes = g_strv_builder_end(builder);

  vol_record_set(record, "notes", g_variant_new_strv((const char *const *)notes, notes ? -1 : 0));
}

static bool describe(void *data, VolRecord *record, VolJob *job, GError **error) {
  const VolImage *image = data;

  switch (vol_data_get_kind(data)) {
  case VOL_KIND_VOLUME:
    describe_volume(vol_volume_get_header(data), record);
    return true;
  case VOL_KIND_MESH:
    return vol_describe_mesh(data, record, job, error);
  case VOL_KIND_POINTS:
    vol_describe_points(data, record);
    return true;
  case VOL_KIND_TABLE:
    vol_record_set_int(record, "rows", vol_table_count_rows(data));
    vol_record_set_int(record, "columns", vol_table_count_columns(data));
    return true;
  case VOL_KIND_TRANSFORM:
    vol_record_set(record, "affine", describe_affine(vol_transform_get_affine(data)));
    vol_record_set_int(record, "warps", vol_transform_count_warps(data));
    return true;
  case VOL_KIND_IMAGE:
    vol_record_set_ints(record, "size", (int64_t[]){image->width, image->height}, 2);
    vol_record_set_int(record, "frames", image->frames);
    return true;
  default:
    return true;
  }
}

static bool run(VolCall *call, GError **error) {
  void *data = vol_call_get_input(call, NULL);
  g_autoptr(VolRecord) record = vol_record_new();

  vol_record_set_text(record, "kind", vol_kind_get_name(vol_data_get_kind(data)));
  if (!describe(data, record, vol_call_get_job(call), error))
    return false;
  add_details(data, record);
  add_notes(data, record);
  return vol_call_set_output(call, NULL, g_steal_pointer(&record));
}

const VolOp vol_op_info = {
  .name = "info",
  .summary = N_("Describe a file: its shape, type and geometry"),
  .description = N_("The affine takes the index of a voxel's centre to the world: RAS+ millimetres "
                    "for a scan. Notes explain whatever is suspect about the geometry."),
  .category = N_("Measure"),
  .example = "vol info t1.nii.gz",
  .flags = VOL_OP_TAKES_COLOUR | VOL_OP_HEADER_ONLY,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
