/* Materials, read and written. Labels travel in their `extras`. */
#include "core/base.h"
#include "io/gltf/gltf.h"

static bool decode_image(VolGltf *gltf, const cJSON *image, VolTexture **texture, GError **error) {
  VolTextureStore *store = &gltf->soup->textures;
  const char *uri = vol_gltf_get_text(image, "uri");
  g_autoptr(GBytes) file = vol_gltf_decode_uri(uri);
  g_autofree char *name = uri && !file ? g_uri_unescape_string(uri, NULL) : NULL;
  VolGltfView view = {0};

  if (uri && !file)
    return vol_texture_load(store, gltf->path, name ?: uri, texture, error);
  if (!file && !vol_gltf_find_view(gltf, vol_gltf_get(image, "bufferView"), &view, error))
    return false;

  /* The texture outlives the buffer. */
  file = file ?: g_bytes_new(view.bytes, view.length);
  return vol_texture_decode(store, file, vol_gltf_get_text(image, "name") ?: "image", texture,
                            error);
}

static bool load_texture(VolGltf *gltf, const cJSON *use, VolMaterial *material, GError **error) {
  const cJSON *texture =
    vol_gltf_follow(gltf, VOL_GLTF_TEXTURES, vol_gltf_get(use, "index"), error);
  const cJSON *source = vol_gltf_get(texture, "source");
  const cJSON *image = source ? vol_gltf_follow(gltf, VOL_GLTF_IMAGES, source, error) : NULL;
  VolTexture *found = NULL;

  if (texture && !source)
    vol_job_warn(gltf->soup->job, _("A texture is left out, as it is neither PNG nor JPEG"));
  if (!image)
    return texture && !source;

  if (!g_hash_table_lookup_extended(gltf->textures, image, NULL, (void **)&found)) {
    if (!decode_image(gltf, image, &found, error))
      return false;
    g_hash_table_insert(gltf->textures, (void *)image, found);
  }
  material->texture = vol_texture_ref(found);
  return true;
}

/* Older files give their colours in an extension, under other names. */
static const cJSON *get_shading(const cJSON *json) {
  return vol_gltf_get(json, "pbrMetallicRoughness")
           ?: vol_gltf_get(vol_gltf_get(json, "extensions"), "KHR_materials_pbrSpecularGlossiness");
}

static void read_factors(const cJSON *json, VolMaterial *material) {
  const cJSON *shading = get_shading(json);
  const cJSON *extras = vol_gltf_get(json, "extras");
  const char *name = vol_gltf_get_text(json, "name");
  double colour[4] = {1, 1, 1, 1};
  double glow[3] = {0};

  vol_gltf_get_numbers(shading, "diffuseFactor", colour, 4);
  vol_gltf_get_numbers(shading, "baseColorFactor", colour, 4);
  if (g_strcmp0(vol_gltf_get_text(json, "alphaMode"), "BLEND") != 0)
    colour[3] = 1;
  if (!vol_gltf_get(json, "emissiveTexture") || vol_gltf_get(extras, "volscope"))
    vol_gltf_get_numbers(json, "emissiveFactor", glow, 3);

  material->name = name ? g_utf8_make_valid(name, -1) : NULL;
  material->label = vol_number_to_label(vol_gltf_get_number(extras, "label", 0));
  material->outer_label = vol_number_to_label(vol_gltf_get_number(extras, "outerLabel", 0));
  for (int channel = 0; channel < 4; channel++)
    material->colour[channel] =
      vol_fraction_to_byte(channel < 3 ? vol_linear_to_srgb(colour[channel]) : colour[3]);
  material->emission = vol_number_to_fraction(fmax(glow[0], fmax(glow[1], glow[2])) /
                                              fmax(colour[0], fmax(colour[1], colour[2])));
  material->roughness = vol_number_to_fraction(vol_gltf_get_number(shading, "roughnessFactor", 1));
  material->metalness = vol_number_to_fraction(vol_gltf_get_number(shading, "metallicFactor", 1));
}

static VolGltfMapping read_mapping(const cJSON *use) {
  const cJSON *transform = vol_gltf_get(vol_gltf_get(use, "extensions"), "KHR_texture_transform");
  double set = vol_gltf_get_number(transform, "texCoord", vol_gltf_get_number(use, "texCoord", 0));
  double angle = vol_gltf_get_number(transform, "rotation", 0);
  double offset[2] = {0, 0};
  double scale[2] = {1, 1};

  vol_gltf_get_numbers(transform, "offset", offset, 2);
  vol_gltf_get_numbers(transform, "scale", scale, 2);
  return (VolGltfMapping){(int)CLAMP(set, 0, 255),
                          {{cos(angle) * scale[0], sin(angle) * scale[1], offset[0]},
                           {-sin(angle) * scale[0], cos(angle) * scale[1], offset[1]}}};
}

bool vol_gltf_choose_material(VolGltf *gltf, const cJSON *index, VolGltfMapping *mapping,
                              GError **error) {
  VolSoup *soup = gltf->soup;
  const cJSON *json = index ? vol_gltf_follow(gltf, VOL_GLTF_MATERIALS, index, error) : NULL;
  const cJSON *use = vol_gltf_get(get_shading(json), "baseColorTexture")
                       ?: vol_gltf_get(get_shading(json), "diffuseTexture");

  *mapping = read_mapping(use);
  soup->choice = GPOINTER_TO_UINT(g_hash_table_lookup(gltf->choices, json));
  if (!json || soup->choice)
    return json || !index;
  if (cJSON_IsTrue(vol_gltf_get(vol_gltf_get(json, "extras"), "isPlain")))
    return true;

  VolMaterial *material = vol_soup_add_material(soup);

  soup->choice = soup->materials->len;
  g_hash_table_insert(gltf->choices, (void *)json, GUINT_TO_POINTER(soup->choice));
  read_factors(json, material);
  return !use || load_texture(gltf, use, material, error);
}

static void describe_extras(cJSON *json, const VolMaterial *material, bool is_plain) {
  cJSON *extras = cJSON_AddObjectToObject(json, "extras");

  cJSON_AddNumberToObject(extras, "volscope", 1);
  if (is_plain)
    cJSON_AddTrueToObject(extras, "isPlain");
  if (material->label)
    cJSON_AddNumberToObject(extras, "label", (double)material->label);
  if (material->outer_label)
    cJSON_AddNumberToObject(extras, "outerLabel", (double)material->outer_label);
}

static void describe_material(cJSON *json, const VolMaterial *material, int texture) {
  cJSON *shading = cJSON_AddObjectToObject(json, "pbrMetallicRoughness");
  double colour[4] = {[3] = material->colour[3] / 255.0};
  double glow[3];

  for (int channel = 0; channel < 3; channel++) {
    colour[channel] = fmin(vol_srgb_to_linear(material->colour[channel] / 255.0), 1);
    glow[channel] = colour[channel] * material->emission;
  }
  cJSON_AddItemToObject(shading, "baseColorFactor", cJSON_CreateDoubleArray(colour, 4));
  cJSON_AddNumberToObject(shading, "metallicFactor", material->metalness);
  cJSON_AddNumberToObject(shading, "roughnessFactor", material->roughness);
  if (texture >= 0)
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(shading, "baseColorTexture"), "index", texture);

  if (material->emission > 0)
    cJSON_AddItemToObject(json, "emissiveFactor", cJSON_CreateDoubleArray(glow, 3));
  if (material->emission > 0 && texture >= 0)
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(json, "emissiveTexture"), "index", texture);
  cJSON_AddTrueToObject(json, "doubleSided");
}

/* A mesh with no material is given a plain one, since glTF's default is a metal. */
void vol_gltf_describe_materials(cJSON *root, const VolSkin *skin, bool is_translucent,
                                 const int *texture_numbers, const GPtrArray *pictures,
                                 int first_view) {
  for (int i = 0; i < MAX(skin->count, 1); i++) {
    VolMaterial material = skin->count ? skin->materials[i] : vol_material_make();
    cJSON *json = vol_gltf_append(root, "materials");

    vol_gltf_set_text(json, "name", material.name);
    describe_material(json, &material, skin->count ? texture_numbers[i] : -1);
    if (is_translucent || material.colour[3] < 255)
      cJSON_AddStringToObject(json, "alphaMode", "BLEND");
    describe_extras(json, &material, skin->count == 0);
  }

  for (int i = 0; i < (int)pictures->len; i++) {
    cJSON *image = vol_gltf_append(root, "images");

    cJSON_AddNumberToObject(image, "bufferView", first_view + i);
    cJSON_AddStringToObject(image, "mimeType", vol_texture_find_type(pictures->pdata[i]));
    cJSON_AddNumberToObject(vol_gltf_append(root, "textures"), "source", i);
  }
}
