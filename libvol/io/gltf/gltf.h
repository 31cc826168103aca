/* glTF 2.0, as JSON with its buffers (.gltf) or all in one file (.glb). */
#pragma once

#include "io/mesh/soup.h"

#include <cjson/cJSON.h>
#include <math.h>

/* OpenGL's numbers, which glTF uses. */
enum { VOL_GLTF_POINTS = 0, VOL_GLTF_TRIANGLES = 4, VOL_GLTF_STRIP, VOL_GLTF_FAN };
enum { VOL_GLTF_BYTE = 5120, VOL_GLTF_UNSIGNED_INT = 5125, VOL_GLTF_FLOAT };

/* The lists that other parts of a file refer to by position. */
typedef enum {
  VOL_GLTF_ACCESSORS,
  VOL_GLTF_BUFFERS,
  VOL_GLTF_IMAGES,
  VOL_GLTF_MATERIALS,
  VOL_GLTF_MESHES,
  VOL_GLTF_NODES,
  VOL_GLTF_SCENES,
  VOL_GLTF_TEXTURES,
  VOL_GLTF_VIEWS,
  VOL_GLTF_LISTS,
} VolGltfList;

typedef struct {
  const char *path;
  VolJob *job;
  cJSON *root;
  GPtrArray *lists[VOL_GLTF_LISTS]; /* of cJSON, whose own lists are slow to index */
  GBytes *chunk;                    /* the binary part of a .glb, or NULL */
  GHashTable *buffers;              /* the GBytes of each that has been loaded */
  GHashTable *textures;             /* likewise, of each image */
  GHashTable *choices;              /* each material's number in the soup, from 1 */
} VolGltf;

/* Clear it also after a failure, and before the soup, whose text it borrows. */
bool vol_gltf_open(VolGltf *gltf, const VolSoup *soup, const char *path, VolJob *job,
                   GError **error);
void vol_gltf_clear(VolGltf *gltf);

/* The item of a list that a JSON number refers to. Anything else is an error. */
const cJSON *vol_gltf_follow(const VolGltf *gltf, VolGltfList list, const cJSON *index,
                             GError **error);

GBytes *vol_gltf_load_view(VolGltf *gltf, const cJSON *index, size_t *stride, GError **error);

/* The bytes of a "data:" URI. */
GBytes *vol_gltf_decode_uri(const char *uri);

typedef struct {
  double *values;
  int64_t count;
  int width; /* values to an item */
} VolGltfItems;

/* Reads an accessor of at least `width` values to an item. Without `index`, there are no items. */
bool vol_gltf_read_items(VolGltf *gltf, const cJSON *index, int width, VolGltfItems *items,
                         GError **error);
void vol_gltf_items_clear(VolGltfItems *items);

/* How a material takes its texture coordinates. */
typedef struct {
  int set;
  double matrix[2][3];
} VolGltfMapping;

/* Makes the material of a primitive the soup's choice; with NULL for `index`, none. */
bool vol_gltf_choose_material(VolGltf *gltf, VolSoup *soup, const cJSON *index,
                              VolGltfMapping *mapping, GError **error);

/* Adds the materials, textures and images of a skin. Image i is in the buffer view `first_view` +
 * i.
 */
void vol_gltf_describe_materials(cJSON *root, const VolSkin *skin, const int *texture_numbers,
                                 const GPtrArray *pictures, int first_view);

void *vol_gltf_read(const char *path, VolCall *call, GError **error);

/* These take NULL, and JSON of the wrong kind. */
static inline cJSON *vol_gltf_get(const cJSON *object, const char *name) {
  return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

static inline double vol_gltf_get_number(const cJSON *object, const char *name, double fallback) {
  return cJSON_IsNumber(vol_gltf_get(object, name)) ? vol_gltf_get(object, name)->valuedouble
                                                    : fallback;
}

static inline const char *vol_gltf_get_text(const cJSON *object, const char *name) {
  return cJSON_GetStringValue(vol_gltf_get(object, name));
}

/* Leaves the numbers that are not given as they are. */
void vol_gltf_get_numbers(const cJSON *object, const char *name, double *numbers, int count);

/* As valid UTF-8; nothing if `text` is NULL. */
void vol_gltf_set_text(cJSON *object, const char *name, const char *text);

/* Appends an empty object to a list, which is made if need be: glTF allows no empty ones. */
cJSON *vol_gltf_append(cJSON *object, const char *list);

/* glTF's colours are linear, and ours are sRGB. */
static inline double vol_srgb_to_linear(double value) {
  return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static inline double vol_linear_to_srgb(double value) {
  return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolGltf, vol_gltf_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolGltfItems, vol_gltf_items_clear)
