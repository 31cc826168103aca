/* The container, its JSON, and the buffers that it names. */
#include "core/base.h"
#include "io/fields.h"
#include "io/gltf/gltf.h"
#include "io/mesh/companion.h"
#include "io/mesh/numbers.h"

enum { HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8 };

static const char *const list_names[VOL_GLTF_LISTS] = {
  "accessors", "buffers", "images",   "materials",   "meshes",
  "nodes",     "scenes",  "textures", "bufferViews",
};

void vol_gltf_get_numbers(const cJSON *object, const char *name, double *numbers, int count) {
  const cJSON *list = vol_gltf_get(object, name);
  const cJSON *item = list ? list->child : NULL;

  for (int i = 0; i < count && cJSON_IsNumber(item); i++, item = item->next)
    numbers[i] = item->valuedouble;
}

void vol_gltf_set_text(cJSON *object, const char *name, const char *text) {
  g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

  if (valid)
    cJSON_AddStringToObject(object, name, valid);
}

cJSON *vol_gltf_append(cJSON *object, const char *list) {
  cJSON *item = cJSON_CreateObject();

  cJSON_AddItemToArray(vol_gltf_get(object, list) ?: cJSON_AddArrayToObject(object, list), item);
  return item;
}

static uint64_t load_word(const char *bytes) {
  return (uint64_t)vol_number_load(bytes, VOL_UINT32, 4, false);
}

static bool find_chunks(VolGltf *gltf, const char **json, size_t *length, GError **error) {
  const char *file = *json;
  size_t end = *length >= HEADER_BYTES ? load_word(file + 8) : SIZE_MAX;

  if (end > *length)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short"));
  if (load_word(file + 4) != 2)
    return vol_fail(error, VOL_ERROR_FORMAT, _("Only version 2 of glTF can be read"));

  for (size_t at = HEADER_BYTES; at + CHUNK_HEADER_BYTES <= end;) {
    const char *body = file + at + CHUNK_HEADER_BYTES;
    size_t size = load_word(file + at);

    at += CHUNK_HEADER_BYTES + size;
    if (at > end)
      return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short"));
    if (memcmp(body - 4, "JSON", 4) == 0) {
      *json = body;
      *length = size;
    } else if (memcmp(body - 4, "BIN", 4) == 0 && !gltf->chunk) {
      gltf->chunk = g_bytes_new_static(body, size);
    }
  }
  return true;
}

/* Those that only change how a surface shines, or add things that are not surfaces, do no harm. */
static bool check_extensions(const cJSON *root, GError **error) {
  const char *version = vol_gltf_get_text(vol_gltf_get(root, "asset"), "version");
  const cJSON *required = vol_gltf_get(root, "extensionsRequired");

  if (!version || !g_str_has_prefix(version, "2."))
    return vol_fail(error, VOL_ERROR_FORMAT, _("Only version 2 of glTF can be read"));
  for (const cJSON *item = required ? required->child : NULL; item; item = item->next) {
    const char *name = cJSON_GetStringValue(item) ?: "";

    if (!g_str_has_prefix(name, "KHR_materials_") && !strstr(name, "_texture_") &&
        !vol_is_one_of(name, "KHR_mesh_quantization|KHR_lights_punctual"))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("It needs the extension %s, which cannot be read; export it without that"),
                      name);
  }
  return true;
}

bool vol_gltf_open(VolGltf *gltf, const VolSoup *soup, const char *path, VolJob *job,
                   GError **error) {
  const char *json = soup->text;
  size_t length = soup->length;

  *gltf = (VolGltf){
    .path = path,
    .job = job,
    .buffers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
    .textures = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)vol_texture_unref),
    .choices = g_hash_table_new(NULL, NULL),
  };
  if (g_str_has_prefix(json, "glTF") && !find_chunks(gltf, &json, &length, error))
    return false;

  gltf->root = cJSON_ParseWithLength(json, length);
  if (!gltf->root)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short, or its JSON is wrong"));

  for (VolGltfList list = 0; list < VOL_GLTF_LISTS; list++) {
    cJSON *items = vol_gltf_get(gltf->root, list_names[list]);

    gltf->lists[list] = g_ptr_array_new();
    for (cJSON *item = items ? items->child : NULL; item; item = item->next)
      g_ptr_array_add(gltf->lists[list], item);
  }
  return check_extensions(gltf->root, error);
}

void vol_gltf_clear(VolGltf *gltf) {
  for (VolGltfList list = 0; list < VOL_GLTF_LISTS; list++)
    g_clear_pointer(&gltf->lists[list], g_ptr_array_unref);
  g_clear_pointer(&gltf->buffers, g_hash_table_unref);
  g_clear_pointer(&gltf->textures, g_hash_table_unref);
  g_clear_pointer(&gltf->choices, g_hash_table_unref);
  g_clear_pointer(&gltf->chunk, g_bytes_unref);
  cJSON_Delete(gltf->root);
}

const cJSON *vol_gltf_follow(const VolGltf *gltf, VolGltfList list, const cJSON *index,
                             GError **error) {
  const GPtrArray *items = gltf->lists[list];

  if (cJSON_IsNumber(index) && index->valuedouble >= 0 && index->valuedouble < items->len)
    return items->pdata[(guint)index->valuedouble];
  vol_fail(error, VOL_ERROR_FORMAT,
           _("An index into '%s' is missing or out of range: there are %u"), list_names[list],
           items->len);
  return NULL;
}

GBytes *vol_gltf_decode_uri(const char *uri) {
  size_t length;
  void *bytes = g_base64_decode(strchrnul(uri, ','), &length);

  return g_bytes_new_take(bytes, length);
}

/* A URI is only ever a file's name: nothing is fetched. */
static GBytes *load_buffer(const VolGltf *gltf, const char *uri, GError **error) {
  if (g_str_has_prefix(uri, "data:"))
    return vol_gltf_decode_uri(uri);

  g_autofree char *name = g_uri_unescape_string(uri, NULL);
  g_autofree char *path = vol_companion_find(gltf->path, name ?: uri);

  if (!path)
    vol_fail(error, VOL_ERROR_IO, _("Its data are in '%s', which is not beside it"), uri);
  return path ? vol_companion_read(path, gltf->job, error) : NULL;
}

static GBytes *obtain_buffer(VolGltf *gltf, const cJSON *buffer, GError **error) {
  const char *uri = vol_gltf_get_text(buffer, "uri");
  GBytes *bytes = uri ? g_hash_table_lookup(gltf->buffers, buffer) : gltf->chunk;

  if (!bytes && !uri)
    vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short: a buffer has no data"));
  else if (!bytes && (bytes = load_buffer(gltf, uri, error)))
    g_hash_table_insert(gltf->buffers, (void *)buffer, bytes);
  return bytes;
}

GBytes *vol_gltf_load_view(VolGltf *gltf, const cJSON *index, size_t *stride, GError **error) {
  const cJSON *view = vol_gltf_follow(gltf, VOL_GLTF_VIEWS, index, error);
  const cJSON *buffer =
    view ? vol_gltf_follow(gltf, VOL_GLTF_BUFFERS, vol_gltf_get(view, "buffer"), error) : NULL;
  GBytes *bytes = buffer ? obtain_buffer(gltf, buffer, error) : NULL;
  double offset = vol_gltf_get_number(view, "byteOffset", 0);
  double length = vol_gltf_get_number(view, "byteLength", -1);

  if (!bytes)
    return NULL;
  if (!(offset >= 0 && length >= 0 && offset + length <= (double)g_bytes_get_size(bytes))) {
    vol_fail(error, VOL_ERROR_FORMAT, _("A buffer is cut short: a view reaches past its end"));
    return NULL;
  }
  *stride = (size_t)CLAMP(vol_gltf_get_number(view, "byteStride", 0), 0, UINT32_MAX);
  return g_bytes_new_from_bytes(bytes, (size_t)offset, (size_t)length);
}
