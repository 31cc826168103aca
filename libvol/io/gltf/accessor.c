/* Typed arrays in buffers, with their strides and sparse changes. They are read where they lie. */
#include "core/base.h"
#include "io/gltf/gltf.h"
#include "model/type.h"

static VolType parse_type(const cJSON *object) {
  static const VolType types[] = {VOL_INT8,  VOL_UINT8,  VOL_INT16,  VOL_UINT16,
                                  VOL_INT32, VOL_UINT32, VOL_FLOAT32};
  double code = vol_gltf_get_number(object, "componentType", 0);

  return code >= VOL_GLTF_BYTE && code <= VOL_GLTF_FLOAT ? types[(int)code - VOL_GLTF_BYTE]
                                                         : VOL_STORED;
}

static int parse_width(const cJSON *accessor) {
  static const char *const names[] = {"SCALAR", "VEC2", "VEC3", "VEC4"};
  const char *name = vol_gltf_get_text(accessor, "type");

  for (int width = 1; width <= 4; width++)
    if (g_strcmp0(name, names[width - 1]) == 0)
      return width;
  return g_strcmp0(name, "MAT4") == 0 ? VOL_GLTF_MATRIX : 0;
}

static bool fail_accessor(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("An accessor has a wrong type or count"));
}

/* `place` holds the bufferView and the byteOffset. */
static bool open_run(VolGltf *gltf, const cJSON *place, VolType type, int64_t count, int width,
                     VolGltfRun *run, GError **error) {
  VolGltfView view;
  double offset = vol_gltf_get_number(place, "byteOffset", 0);

  if (!vol_gltf_find_view(gltf, vol_gltf_get(place, "bufferView"), &view, error))
    return false;
  if (type == VOL_STORED)
    return fail_accessor(error);

  size_t size = vol_type_get_size(type);
  size_t stride = MAX(view.stride, size * width);
  double span = count > 0 ? (double)(count - 1) * (double)stride + (double)(size * width) : 0;

  if (!(offset >= 0 && offset + span <= (double)view.length))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("A buffer is cut short: an accessor reaches past the end of its view"));
  *run = (VolGltfRun){view.bytes + (size_t)offset, stride, type, size};
  return true;
}

static inline double load(const VolGltfRun *run, int64_t index, int part) {
  return run->bytes ? vol_number_load(run->bytes + index * run->stride + part * run->size,
                                      run->type, run->size, false)
                    : 0;
}

static bool open_sparse(VolGltf *gltf, const cJSON *sparse, VolType type, VolGltfAccessor *accessor,
                        GError **error) {
  const cJSON *indices = vol_gltf_get(sparse, "indices");
  int64_t count = (int64_t)CLAMP(vol_gltf_get_number(sparse, "count", 0), 0, UINT32_MAX);

  accessor->changed = count;
  if (!open_run(gltf, indices, parse_type(indices), count, 1, &accessor->places, error) ||
      !open_run(gltf, vol_gltf_get(sparse, "values"), type, count, accessor->width,
                &accessor->changes, error))
    return false;

  if (!g_hash_table_add(gltf->checked, (void *)sparse))
    return true;
  for (int64_t i = 0; i < count; i++)
    if (!(load(&accessor->places, i, 0) > (i ? load(&accessor->places, i - 1, 0) : -1) &&
          load(&accessor->places, i, 0) < (double)accessor->count))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("A sparse accessor has an index out of range or out of order"));
  return true;
}

static double find_divisor(const cJSON *json, VolType type) {
  long double low;
  long double high = 0;

  if (cJSON_IsTrue(vol_gltf_get(json, "normalized")) && vol_type_is_integer(type))
    vol_type_get_limits(type, &low, &high);
  return (double)high;
}

bool vol_gltf_open_accessor(VolGltf *gltf, const cJSON *index, int width, VolGltfAccessor *accessor,
                            GError **error) {
  const cJSON *json = index ? vol_gltf_follow(gltf, VOL_GLTF_ACCESSORS, index, error) : NULL;
  const cJSON *sparse = vol_gltf_get(json, "sparse");
  double count = vol_gltf_get_number(json, "count", -1);
  VolType type = parse_type(json);

  *accessor = (VolGltfAccessor){0};
  if (!json)
    return !index;
  if (!(count >= 0 && count < UINT32_MAX) || parse_width(json) < width || type == VOL_STORED)
    return fail_accessor(error);

  *accessor = (VolGltfAccessor){parse_width(json), (int64_t)count, find_divisor(json, type)};
  return (!vol_gltf_get(json, "bufferView") ||
          open_run(gltf, json, type, accessor->count, accessor->width, &accessor->values, error)) &&
         (!sparse || open_sparse(gltf, sparse, type, accessor, error));
}

bool vol_gltf_open_attribute(VolGltf *gltf, const cJSON *attributes, const char *name, int width,
                             int64_t count, VolGltfAccessor *accessor, GError **error) {
  return vol_gltf_open_accessor(gltf, vol_gltf_get(attributes, name), width, accessor, error) &&
         (accessor->width == 0 || accessor->count == count ||
          vol_fail(error, VOL_ERROR_FORMAT, _("%s and POSITION differ in length"), name));
}

/* -1 if the item is not changed. */
static int64_t find_change(const VolGltfAccessor *accessor, int64_t index) {
  for (int64_t low = 0, high = accessor->changed; low < high;) {
    int64_t middle = (low + high) / 2;
    double place = load(&accessor->places, middle, 0);

    if (place == (double)index)
      return middle;
    if (place < (double)index)
      low = middle + 1;
    else
      high = middle;
  }
  return -1;
}

void vol_gltf_get_item(const VolGltfAccessor *accessor, int64_t index, int width, double *values) {
  int64_t change = find_change(accessor, index);
  const VolGltfRun *run = change < 0 ? &accessor->values : &accessor->changes;

  for (int part = 0; part < width; part++) {
    double value = part < accessor->width ? load(run, change < 0 ? index : change, part) : 0;

    values[part] = accessor->divisor ? fmax(value / accessor->divisor, -1) : value;
  }
}
