#include "io/mesh/materials.h"

#include "core/base.h"
#include "core/text.h"

/* The two labels, RGBA, emission, roughness and metalness; the rest of the line is the name. */
enum { LABEL, OUTER_LABEL, RED, EMISSION = RED + 4, ROUGHNESS, METALNESS, FIELDS };

void vol_material_append(GString *text, const VolMaterial *material) {
  const uint8_t *colour = material->colour;
  g_autofree char *name = g_strdelimit(g_strdup(material->name ?: ""), "\r\n", ' ');

  g_string_append_printf(text, "%s%" PRId64 " %" PRId64 " %d %d %d %d %s %s %s %s\n",
                         VOL_MESH_MATERIAL, material->label, material->outer_label, colour[0],
                         colour[1], colour[2], colour[3], vol_format_float(material->emission).text,
                         vol_format_float(material->roughness).text,
                         vol_format_float(material->metalness).text, name);
}

bool vol_material_parse(VolMaterial *material, char *comment) {
  double fields[FIELDS];

  if (!g_str_has_prefix(g_strchug(comment), VOL_MESH_MATERIAL))
    return false;
  comment += strlen(VOL_MESH_MATERIAL);
  if (vol_text_cut_numbers(&comment, fields, FIELDS) < FIELDS)
    return false;

  material->label = vol_number_to_label(fields[LABEL]);
  material->outer_label = vol_number_to_label(fields[OUTER_LABEL]);
  for (int channel = 0; channel < 4; channel++)
    material->colour[channel] = vol_fraction_to_byte(fields[RED + channel] / 255);
  material->emission = vol_number_to_fraction(fields[EMISSION]);
  material->roughness = vol_number_to_fraction(fields[ROUGHNESS]);
  material->metalness = vol_number_to_fraction(fields[METALNESS]);
  g_free(material->name);
  material->name = *g_strstrip(comment) ? g_utf8_make_valid(comment, -1) : NULL;
  return true;
}

VolTextureList vol_texture_list_make(const VolSkin *skin) {
  VolTextureList list = {g_ptr_array_new(), g_new(int, skin->count)};

  for (int i = 0; i < skin->count; i++) {
    VolTexture *texture = skin->uvs ? skin->materials[i].texture : NULL;
    guint number = list.textures->len;

    if (texture && !g_ptr_array_find(list.textures, texture, &number))
      g_ptr_array_add(list.textures, texture);
    list.numbers[i] = texture ? (int)number : -1;
  }
  return list;
}

void vol_texture_list_clear(VolTextureList *list) {
  g_clear_pointer(&list->textures, g_ptr_array_unref);
  g_free(list->numbers);
}

GStrv vol_texture_list_save(const VolTextureList *list, VolOutput *output, GError **error) {
  g_auto(GStrv) names = g_new0(char *, list->textures->len + 1);

  for (guint i = 0; i < list->textures->len; i++) {
    names[i] = vol_texture_save(list->textures->pdata[i], (int)i, output, error);
    if (!names[i])
      return NULL;
  }
  return g_steal_pointer(&names);
}
