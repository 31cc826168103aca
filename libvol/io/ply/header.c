#include "model/header.h"
#include "core/base.h"
#include "io/fields.h"
#include "io/mesh/materials.h"
#include "io/ply/ply.h"

enum { MOST_ENTRIES = 1 << 16 };

static VolType parse_type(const char *name) {
  static const char *const old_names[] = {
    [VOL_UINT8] = "uchar", [VOL_INT8] = "char", [VOL_UINT16] = "ushort", [VOL_INT16] = "short",
    [VOL_UINT32] = "uint", [VOL_INT32] = "int", [VOL_FLOAT32] = "float", [VOL_FLOAT64] = "double",
  };

  for (VolType type = VOL_UINT8; name && type <= VOL_FLOAT64; type++)
    if (g_strcmp0(name, old_names[type]) == 0 || g_str_equal(name, vol_type_get_name(type)))
      return type;
  return VOL_STORED;
}

static VolPlyRole parse_role(const char *name, bool is_list) {
  static const char *const names[VOL_PLY_IGNORED] = {
    "x",
    "y",
    "z",
    "nx|normal_x",
    "ny|normal_y",
    "nz|normal_z",
    "red|diffuse_red|r",
    "green|diffuse_green|g",
    "blue|diffuse_blue|b",
    "alpha",
    "s|u|texture_u",
    "t|v|texture_v",
    "label",
    "texnumber",
    "material",
    "vertex_indices|vertex_index",
    "texcoord",
  };

  for (VolPlyRole role = 0; role < VOL_PLY_IGNORED; role++)
    if (vol_is_one_of(name, names[role]) && is_list == (role >= VOL_PLY_CORNERS))
      return role;
  return VOL_PLY_IGNORED;
}

static bool parse_property(VolPlyHeader *header, char *line) {
  const char *word = vol_text_cut_word(&line);
  bool is_list = g_strcmp0(word, "list") == 0;
  VolPlyProperty property = {.length_type =
                               is_list ? parse_type(vol_text_cut_word(&line)) : VOL_STORED};

  property.type = parse_type(is_list ? vol_text_cut_word(&line) : word);
  word = vol_text_cut_word(&line);
  if (!word || !property.type || (is_list && !property.length_type) || header->elements->len == 0)
    return false;

  VolPlyElement *element =
    &g_array_index(header->elements, VolPlyElement, header->elements->len - 1);

  property.role = parse_role(word, is_list);
  element->roles |= 1U << property.role;
  element->end++;
  g_array_append_val(header->properties, property);
  return true;
}

static bool parse_line(VolPlyHeader *header, const char *key, char *line) {
  if (g_str_equal(key, "property"))
    return parse_property(header, line);

  if (g_str_equal(key, "element")) {
    VolPlyElement element = {vol_text_cut_word(&line), 0, header->properties->len,
                             header->properties->len};
    const char *count = vol_text_cut_word(&line);

    if (!count || !g_ascii_string_to_unsigned(count, 10, 0, UINT32_MAX, &element.count, NULL))
      return false;
    g_array_append_val(header->elements, element);
  } else if (g_str_equal(key, "format")) {
    const char *format = vol_text_cut_word(&line) ?: "";

    header->has_format = true;
    header->is_text = g_str_equal(format, "ascii");
    header->is_big_endian = g_str_equal(format, "binary_big_endian");
    return header->is_text || header->is_big_endian || g_str_equal(format, "binary_little_endian");
  }
  return true;
}

static void read_comment(VolPlyHeader *header, VolSoup *soup, char *line) {
  VolMaterial material = vol_material_make();

  if (g_ascii_strncasecmp(g_strstrip(line), "TextureFile ", strlen("TextureFile ")) == 0)
    g_ptr_array_add(header->pictures, g_strchug(line + strlen("TextureFile")));
  else if (vol_material_parse(&material, line))
    *vol_soup_add_material(soup) = material;
  else
    vol_soup_read_comment(soup, line);
}

bool vol_ply_header_read(VolPlyHeader *header, VolSoup *soup, GError **error) {
  *header = (VolPlyHeader){
    .rest = soup->text + strspn(soup->text, "\ufeff"),
    .elements = g_array_new(false, false, sizeof(VolPlyElement)),
    .properties = g_array_new(false, false, sizeof(VolPlyProperty)),
    .pictures = g_ptr_array_new(),
  };

  for (unsigned number = 1; *header->rest; number++) {
    char *line = vol_text_cut_line(&header->rest);
    const char *key = vol_text_cut_word(&line) ?: "";

    if (g_str_equal(key, "end_header"))
      return header->has_format ||
             vol_fail(error, VOL_ERROR_FORMAT, _("The header has no line that gives the format"));
    if (header->properties->len + header->elements->len + header->pictures->len > MOST_ENTRIES ||
        soup->materials->len > VOL_MOST_MATERIALS)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The header lists more than %d properties, elements and textures, or 2^20 "
                        "materials, which is the limit"),
                      MOST_ENTRIES);
    if (vol_is_one_of(key, "comment|obj_info"))
      read_comment(header, soup, line);
    else if (!parse_line(header, key, line))
      return vol_fail(error, VOL_ERROR_FORMAT, _("Line %u of the header is cut short or wrong"),
                      number);
  }
  return vol_fail(error, VOL_ERROR_FORMAT, _("The file is cut short: it has no end_header"));
}

void vol_ply_header_clear(VolPlyHeader *header) {
  g_clear_pointer(&header->elements, g_array_unref);
  g_clear_pointer(&header->properties, g_array_unref);
  g_clear_pointer(&header->pictures, g_ptr_array_unref);
}
