/* The container, its JSON, and the buffers that it names. */
#include "core/base.h"
#include "core/memory.h"
#include "io/fields.h"
#include "io/gltf/gltf.h"
#include "io/mesh/companion.h"

enum { HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8, DEEPEST = 256 };

/* What a value of the JSON takes at most: cJSON's item, and what is made of it if it is a node. */
enum { VALUE_BYTES = 192 };

static const char *const list_names[VOL_GLTF_LISTS] = {
  "accessors", "buffers", "images", "materials", "meshes",
  "nodes",     "scenes",  "skins",  "textures",  "bufferViews",
};

void vol_gltf_get_numbers(const cJSON *object, const char *name, double *numbers, int count) {
  const cJSON *item = vol_gltf_get_first(vol_gltf_get(object, name));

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
  const char *least = vol_gltf_get_text(vol_gltf_get(root, "asset"), "minVersion") ?: "2.0";
  const cJSON *required = vol_gltf_get(root, "extensionsRequired");

  if (!version || !g_str_has_prefix(version, "2."))
    return vol_fail(error, VOL_ERROR_FORMAT, _("Only version 2 of glTF can be read"));
  if (!g_str_equal(least, "2.0"))
    return vol_fail(error, VOL_ERROR_FORMAT, _("It needs a reader of glTF %.20s; export it as 2.0"),
                    least);

  for (const cJSON *item = vol_gltf_get_first(required); item; item = item->next) {
    const char *name = cJSON_GetStringValue(item) ?: "";

    if (!g_str_has_prefix(name, "KHR_materials_") && !strstr(name, "_texture_") &&
        !g_str_has_prefix(name, "KHR_technique") &&
        !vol_is_one_of(name, "KHR_mesh_quantization|KHR_lights_punctual"))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("It needs the extension %s, which cannot be read; export it without that"),
                      name);
  }
  return true;
}

/* cJSON takes memory that the budget does not see, and recurses. */
static bool check_json(const char *json, size_t length, VolJob *job, GError **error) {
  uint64_t values = 0;
  int64_t depth = 0;
  bool is_quoted = false;

  for (size_t i = 0; i < length && depth <= DEEPEST; i++) {
    if (is_quoted) {
      is_quoted = json[i] != '"';
      i += json[i] == '\\';
      continue;
    }
    is_quoted = json[i] == '"';
    values += json[i] == ',' || json[i] == '[' || json[i] == '{';
    depth += (json[i] == '[' || json[i] == '{') - (json[i] == ']' || json[i] == '}');
  }
  if (depth > DEEPEST)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The JSON is nested more than %d deep, which is the limit"), DEEPEST);
  return vol_memory_require(job, length + values * VALUE_BYTES, error);
}

static GHashTable *make_table(void *free_value) {
  return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)free_value);
}

bool vol_gltf_open(VolGltf *gltf, VolSoup *soup, const char *path, GError **error) {
  const char *json = soup->text;
  size_t length = soup->length;

  *gltf = (VolGltf){
    .path = path,
    .soup = soup,
    .buffers = make_table(g_bytes_unref),
    .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    .textures = make_table(vol_texture_unref),
    .skins = make_table(g_array_unref),
    .choices = make_table(NULL),
    .checked = make_table(NULL),
  };
  if ((g_str_has_prefix(json, "glTF") && !find_chunks(gltf, &json, &length, error)) ||
      !check_json(json, length, soup->job, error))
    return false;

  gltf->root = cJSON_ParseWithLength(json, length);
  if (!gltf->root)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short, or its JSON is wrong"));

  for (VolGltfList list = 0; list < VOL_GLTF_LISTS; list++) {
    const cJSON *items = vol_gltf_get(gltf->root, list_names[list]);

    gltf->lists[list] = g_ptr_array_new();
    for (const cJSON *item = vol_gltf_get_first(items); item; item = item->next)
      g_ptr_array_add(gltf->lists[list], (void *)item);
  }
  return check_extensions(gltf->root, error);
}

void vol_gltf_clear(VolGltf *gltf) {
  for (VolGltfList list = 0; list < VOL_GLTF_LISTS; list++)
    g_clear_pointer(&gltf->lists[list], g_ptr_array_unref);
  g_clear_pointer(&gltf->buffers, g_hash_table_unref);
  g_clear_pointer(&gltf->textures, g_hash_table_unref);
  g_clear_pointer(&gltf->choices, g_hash_table_unref);
  g_clear_pointer(&gltf->files, g_hash_table_unref);
  g_clear_pointer(&gltf->skins, g_hash_table_unref);
  g_clear_pointer(&gltf->checked, g_hash_table_unref);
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
  const char *comma = uri && g_ascii_strncasecmp(uri, "data:", 5) == 0 ? strchr(uri, ',') : NULL;
  size_t length;

  if (!comma)
    return NULL;
  if (comma - uri < 12 || g_ascii_strncasecmp(comma - 7, ";base64", 7) != 0)
    return g_uri_unescape_bytes(comma + 1, -1, NULL, NULL) ?: g_bytes_new(NULL, 0);

  void *bytes = g_base64_decode(comma, &length);

  return g_bytes_new_take(bytes, length);
}

/* A URI is only ever a file's name: nothing is fetched. */
static GBytes *load_file(const VolGltf *gltf, const char *uri, GError **error) {
  g_autofree char *name = g_uri_unescape_string(uri, NULL);
  g_autofree char *path = vol_companion_find(gltf->path, name ?: uri);

  if (!path) {
    vol_fail(error, VOL_ERROR_IO, _("Its data are in '%s', which is not beside it"), uri);
    return NULL;
  }

  g_autofree char *key = g_canonicalize_filename(path, NULL);
  GBytes *bytes = g_hash_table_lookup(gltf->files, key);

  if (bytes)
    return g_bytes_ref(bytes);
  if ((bytes = vol_companion_read(path, gltf->soup->job, error)))
    g_hash_table_insert(gltf->files, g_steal_pointer(&key), bytes);
  return bytes;
}

/* Only the first buffer can be the binary part of a .glb. */
static GBytes *obtain_buffer(VolGltf *gltf, const cJSON *buffer, GError **error) {
  const char *uri = vol_gltf_get_text(buffer, "uri");
  GBytes *chunk = buffer == gltf->lists[VOL_GLTF_BUFFERS]->pdata[0] ? gltf->chunk : NULL;
  GBytes *bytes = uri ? g_hash_table_lookup(gltf->buffers, buffer) : chunk;

  if (!bytes && !uri)
    vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short: a buffer has no data"));
  else if (!bytes && (bytes = vol_gltf_decode_uri(uri) ?: load_file(gltf, uri, error)))
    g_hash_table_insert(gltf->buffers, (void *)buffer, bytes);
  return bytes;
}

bool vol_gltf_find_view(VolGltf *gltf, const cJSON *index, VolGltfView *view, GError **error) {
  const cJSON *json = vol_gltf_follow(gltf, VOL_GLTF_VIEWS, index, error);
  const cJSON *buffer =
    json ? vol_gltf_follow(gltf, VOL_GLTF_BUFFERS, vol_gltf_get(json, "buffer"), error) : NULL;
  GBytes *bytes = buffer ? obtain_buffer(gltf, buffer, error) : NULL;
  double offset = vol_gltf_get_number(json, "byteOffset", 0);
  double length = vol_gltf_get_number(json, "byteLength", -1);

  *view = (VolGltfView){""};
  if (!bytes)
    return false;
  if (!(offset >= 0 && length >= 0 && offset + length <= (double)g_bytes_get_size(bytes)))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("A buffer is cut short: a view reaches past its end"));

  if (length >= 1)
    *view =
      (VolGltfView){(const char *)g_bytes_get_data(bytes, NULL) + (size_t)offset, (size_t)length,
                    (size_t)CLAMP(vol_gltf_get_number(json, "byteStride", 0), 0, UINT32_MAX)};
  return true;
}
