#include "core/base.h"
#include "model/data.h"
#include "model/table.h"

typedef struct {
  char *name;
  GVariant *value;
} Field;

struct VolRecord {
  VolData base;
  GArray *fields;
};

static void clear_field(void *data) {
  Field *field = data;

  g_free(field->name);
  g_variant_unref(field->value);
}

static void finalize(void *data) {
  g_array_unref(((VolRecord *)data)->fields);
}

VolRecord *vol_record_new(void) {
  VolRecord *record = vol_data_new(VOL_KIND_RECORD, sizeof *record, finalize);

  record->fields = g_array_new(false, false, sizeof(Field));
  g_array_set_clear_func(record->fields, clear_field);
  return record;
}

static Field *find(const VolRecord *record, const char *name) {
  for (guint i = 0; i < record->fields->len; i++) {
    Field *field = &g_array_index(record->fields, Field, i);

    if (g_str_equal(field->name, name))
      return field;
  }
  return NULL;
}

void vol_record_set(VolRecord *record, const char *name, GVariant *value) {
  Field field = {g_utf8_make_valid(name, -1), g_variant_ref_sink(value)};
  Field *old = find(record, field.name);

  if (old) {
    clear_field(old);
    *old = field;
  } else {
    g_array_append_val(record->fields, field);
  }
}

void vol_record_set_real(VolRecord *record, const char *name, double value) {
  vol_record_set(record, name, g_variant_new_double(value));
}

void vol_record_set_int(VolRecord *record, const char *name, int64_t value) {
  vol_record_set(record, name, g_variant_new_int64(value));
}

void vol_record_set_text(VolRecord *record, const char *name, const char *value) {
  vol_record_set(record, name,
                 value ? g_variant_new_take_string(g_utf8_make_valid(value, -1))
                       : g_variant_new_maybe(G_VARIANT_TYPE_STRING, NULL));
}

void vol_record_set_reals(VolRecord *record, const char *name, const double *values, int count) {
  vol_record_set(record, name,
                 g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, values, count, sizeof *values));
}

void vol_record_set_ints(VolRecord *record, const char *name, const int64_t *values, int count) {
  vol_record_set(record, name,
                 g_variant_new_fixed_array(G_VARIANT_TYPE_INT64, values, count, sizeof *values));
}

double vol_record_get_real(const VolRecord *record, const char *name) {
  const Field *field = find(record, name);

  switch (field ? g_variant_classify(field->value) : G_VARIANT_CLASS_MAYBE) {
  case G_VARIANT_CLASS_DOUBLE:
    return g_variant_get_double(field->value);
  case G_VARIANT_CLASS_INT64:
    return (double)g_variant_get_int64(field->value);
  case G_VARIANT_CLASS_UINT64:
    return (double)g_variant_get_uint64(field->value);
  default:
    return NAN;
  }
}

GVariant *vol_record_dup_fields(const VolRecord *record) {
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);

  for (guint i = 0; i < record->fields->len; i++) {
    const Field *field = &g_array_index(record->fields, Field, i);

    g_variant_builder_add(&builder, "{sv}", field->name, field->value);
  }
  return g_variant_ref_sink(g_variant_builder_end(&builder));
}
