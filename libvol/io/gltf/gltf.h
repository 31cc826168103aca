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
  VOL_GLTF_SKINS,
  VOL_GLTF_TEXTURES,
  VOL_GLTF_VIEWS,
  VOL_GLTF_LISTS,
} VolGltfList;

typedef struct {
  const char *path;
  VolSoup *soup;
  cJSON *root;
  GPtrArray *lists[VOL_GLTF_LISTS]; /* of cJSON, whose own lists are slow to index */
  GBytes *chunk;                    /* the binary part of a .glb, or NULL */
  GHashTable *buffers;              /* the GBytes of each that has been loaded */
  GHashTable *files;                /* the same by path, since many may name one */
  GHashTable *textures;             /* the VolTexture of each image */
  GHashTable *skins;                /* the joints of each, as a VolGltfInstance has them */
  GHashTable *choices;              /* each material's number in the soup, from 1 */
  GHashTable *checked;              /* the sparse accessors that were found to be in order */
  bool has_lines;
  bool has_points;
  bool has_copies; /* by EXT_mesh_gpu_instancing */
} VolGltf;

/* Clear it also after a failure, and before the soup, whose text it borrows. */
bool vol_gltf_open(VolGltf *gltf, VolSoup *soup, const char *path, GError **error);
void vol_gltf_clear(VolGltf *gltf);

/* The item of a list that a JSON number refers to. Anything else is an error. */
const cJSON *vol_gltf_follow(const VolGltf *gltf, VolGltfList list, const cJSON *index,
                             GError **error);

/* A part of a buffer, which lasts as long as the document. */
typedef struct {
  const char *bytes;
  size_t length;
  size_t stride; /* 0 if the items are packed */
} VolGltfView;

bool vol_gltf_find_view(VolGltf *gltf, const cJSON *index, VolGltfView *view, GError **error);

/* The bytes of a "data:" URI; NULL if it is of another kind. */
GBytes *vol_gltf_decode_uri(const char *uri);

/* Items in a buffer; all zero if there are no `bytes`. */
typedef struct {
  const char *bytes;
  size_t stride;
  VolType type;
  size_t size; /* of the type */
} VolGltfRun;

typedef struct {
  int width; /* values to an item; 0 if there is no such accessor */
  int64_t count;
  double divisor; /* 0 unless it is normalised */
  VolGltfRun values;
  int64_t changed; /* the items of a sparse one that are not as in `values` */
  VolGltfRun places;
  VolGltfRun changes;
} VolGltfAccessor;

enum { VOL_GLTF_MATRIX = 16 };

/* An accessor of at least `width` values to an item. `index` may be NULL. */
bool vol_gltf_open_accessor(VolGltf *gltf, const cJSON *index, int width, VolGltfAccessor *accessor,
                            GError **error);

/* The same for an attribute of vertices, which must have `count` items if it is there. */
bool vol_gltf_open_attribute(VolGltf *gltf, const cJSON *attributes, const char *name, int width,
                             int64_t count, VolGltfAccessor *accessor, GError **error);

/* The first `width` values of an item. Those that it lacks are zero. */
void vol_gltf_get_item(const VolGltfAccessor *accessor, int64_t index, int width, double *values);

/* How a material takes its texture coordinates. */
typedef struct {
  int set;
  double matrix[2][3];
} VolGltfMapping;

/* Makes the material of a primitive the soup's choice; with NULL for `index`, none. */
bool vol_gltf_choose_material(VolGltf *gltf, const cJSON *index, VolGltfMapping *mapping,
                              GError **error);

/* Adds a mesh's materials, textures and images. The images have the views from `first_view`.
 * `is_translucent` says that its vertices are. */
void vol_gltf_describe_materials(cJSON *root, const VolSkin *skin, bool is_translucent,
                                 const int *texture_numbers, const GPtrArray *pictures,
                                 int first_view);

void *vol_gltf_read(const char *path, VolCall *call, GError **error);
bool vol_gltf_write(void *mesh, VolOutput *output, VolCall *call, GError **error);

/* These take NULL, and JSON of the wrong kind. */
static inline cJSON *vol_gltf_get(const cJSON *object, const char *name) {
  return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

static inline const cJSON *vol_gltf_get_first(const cJSON *list) {
  return cJSON_IsArray(list) ? list->child : NULL;
}

static inline double vol_gltf_get_number(const cJSON *object, const char *name, double fallback) {
  const cJSON *item = vol_gltf_get(object, name);

  return cJSON_IsNumber(item) ? item->valuedouble : fallback;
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
