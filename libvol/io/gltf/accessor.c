/* Typed arrays in buffers, with their strides and sparse changes. */
#include "core/base.h"
#include "core/memory.h"
#include "io/gltf/gltf.h"
#include "io/mesh/numbers.h"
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

  for (int width = 1; width <= 4; width++)
    if (g_strcmp0(vol_gltf_get_text(accessor, "type"), names[width - 1]) == 0)
      return width;
  return 0;
}

static bool fail_accessor(GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("An accessor has a wrong type or count"));
}

/* They become vertices and triangles too, so room is asked for three times over. */
static bool allocate(const VolGltf *gltf, VolGltfItems *items, GError **error) {
  if (vol_memory_require(gltf->job, 3 * items->count * items->width * sizeof(double), error))
    items->values = vol_alloc(items->count * items->width, sizeof(double), error);
  return items->values != NULL;
}

/* `place` holds the bufferView and the byteOffset. The items have their count and width. */
static bool load_items(VolGltf *gltf, const cJSON *place, VolType type, VolGltfItems *items,
                       GError **error) {
  size_t stride;
  g_autoptr(GBytes) view =
    vol_gltf_load_view(gltf, vol_gltf_get(place, "bufferView"), &stride, error);
  double offset = vol_gltf_get_number(place, "byteOffset", 0);

  if (!view || (type == VOL_STORED && !fail_accessor(error)))
    return false;

  size_t size = vol_type_get_size(type);

  stride = MAX(stride, size * items->width);
  if (!(offset >= 0 &&
        offset + (double)(items->count - 1) * (double)stride + (double)(size * items->width) <=
          (double)g_bytes_get_size(view)))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("A buffer is cut short: an accessor reaches past the end of its view"));
  if (!allocate(gltf, items, error))
    return false;

  const char *bytes = g_bytes_get_data(view, NULL);

  for (int64_t i = 0; i < items->count; i++)
    for (int part = 0; part < items->width; part++)
      items->values[i * items->width + part] =
        vol_number_load(bytes + (size_t)offset + i * stride + part * size, type, size, false);
  return true;
}

static bool apply_sparse(VolGltf *gltf, const cJSON *sparse, VolType type, VolGltfItems *items,
                         GError **error) {
  const cJSON *indices = vol_gltf_get(sparse, "indices");
  int64_t count = (int64_t)CLAMP(vol_gltf_get_number(sparse, "count", 0), 0, UINT32_MAX);
  g_auto(VolGltfItems) places = {NULL, count, 1};
  g_auto(VolGltfItems) changes = {NULL, count, items->width};

  if (!load_items(gltf, indices, parse_type(indices), &places, error) ||
      !load_items(gltf, vol_gltf_get(sparse, "values"), type, &changes, error))
    return false;

  for (int64_t i = 0; i < count; i++) {
    if (!(places.values[i] >= 0 && places.values[i] < (double)items->count))
      return vol_fail(error, VOL_ERROR_FORMAT, _("A sparse accessor has an index out of range"));
    memcpy(items->values + (int64_t)places.values[i] * items->width,
           changes.values + i * items->width, items->width * sizeof(double));
  }
  return true;
}

static void normalise(VolType type, VolGltfItems *items) {
  long double low;
  long double high;

  vol_type_get_limits(type, &low, &high);
  for (int64_t i = 0; i < items->count * items->width; i++)
    items->values[i] = fmax(items->values[i] / (double)high, -1);
}

bool vol_gltf_read_items(VolGltf *gltf, const cJSON *index, int width, VolGltfItems *items,
                         GError **error) {
  const cJSON *accessor = index ? vol_gltf_follow(gltf, VOL_GLTF_ACCESSORS, index, error) : NULL;
  const cJSON *sparse = vol_gltf_get(accessor, "sparse");
  double count = vol_gltf_get_number(accessor, "count", -1);
  VolType type = parse_type(accessor);

  if (!accessor)
    return !index;
  if (!(count >= 0 && count < UINT32_MAX) || parse_width(accessor) < width || type == VOL_STORED)
    return fail_accessor(error);

  *items = (VolGltfItems){NULL, (int64_t)count, parse_width(accessor)};
  if (!(vol_gltf_get(accessor, "bufferView") || !sparse
          ? load_items(gltf, accessor, type, items, error)
          : allocate(gltf, items, error)) ||
      (sparse && !apply_sparse(gltf, sparse, type, items, error)))
    return false;
  if (cJSON_IsTrue(vol_gltf_get(accessor, "normalized")) && vol_type_is_integer(type))
    normalise(type, items);
  return true;
}

void vol_gltf_items_clear(VolGltfItems *items) {
  vol_free(items->values);
}
