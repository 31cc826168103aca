/* The material libraries of OBJ files. Colours are taken as sRGB. */
#include "core/base.h"
#include "core/text.h"
#include "io/fields.h"
#include "io/mesh/companion.h"
#include "io/mesh/materials.h"
#include "io/obj/obj.h"

enum { LONGEST_NAME = 80 };

/* Options such as "-s 2 2 1" or "-clamp on" come first, and the name may hold spaces. */
static char *skip_options(char *line, bool *moves) {
  while (*g_strchug(line) == '-' && strpbrk(line, " \t")) {
    const char *option = vol_text_cut_word(&line);
    double numbers[3];
    int count = vol_text_cut_numbers(&line, numbers, 3);

    if (count == 0)
      vol_text_cut_word(&line);
    for (int i = 0; i < MIN(count, 2); i++)
      *moves |= numbers[i] != g_str_equal(option, "-s") && vol_is_one_of(option, "-s|-o");
  }
  return g_strstrip(line);
}

static bool read_texture(VolSoup *soup, const char *path, VolMaterial *material, char *line,
                         GError **error) {
  bool moves = false;
  const char *name = skip_options(line, &moves);

  if (moves)
    vol_job_warn(soup->job, _("The scale and offset of the texture '%s' are not applied"), name);
  g_clear_pointer(&material->texture, vol_texture_unref);
  return !*name || vol_texture_load(&soup->textures, path, name, &material->texture, error);
}

/* Tr is passed over: some programs mean opacity by it, and others the opposite. */
static void read_numbers(VolMaterial *material, const char *key, char *line) {
  double numbers[3];
  int count = vol_text_cut_numbers(&line, numbers, 3);
  double brightest = MAX(material->colour[0], MAX(material->colour[1], material->colour[2]));

  if (count == 0)
    return;
  if (count < 3)
    numbers[1] = numbers[2] = numbers[0];

  for (int channel = 0; vol_is_one_of(key, "Kd") && channel < 3; channel++)
    material->colour[channel] = vol_fraction_to_byte(numbers[channel]);
  if (vol_is_one_of(key, "d"))
    material->colour[3] = vol_fraction_to_byte(numbers[0]);
  if (vol_is_one_of(key, "Ke"))
    material->emission =
      vol_number_to_fraction(fmax(numbers[0], fmax(numbers[1], numbers[2])) * 255 / brightest);
  if (vol_is_one_of(key, "Pr"))
    material->roughness = vol_number_to_fraction(numbers[0]);
  if (vol_is_one_of(key, "Pm"))
    material->metalness = vol_number_to_fraction(numbers[0]);
}

static bool read_lines(VolSoup *soup, const char *path, GHashTable *names, char *rest,
                       GError **error) {
  VolMaterial *material = NULL;

  for (char *line; (line = vol_text_cut_line(&rest));) {
    const char *key = vol_text_cut_word(&line) ?: "";

    if (vol_is_one_of(key, "newmtl")) {
      guint choice = GPOINTER_TO_UINT(g_hash_table_lookup(names, g_strstrip(line)));

      material = choice ? &g_array_index(soup->materials, VolMaterial, choice - 1) : NULL;
    } else if (material && *key == '#') {
      vol_material_parse(material, line);
    } else if (material && vol_is_one_of(key, "map_Kd")) {
      if (!read_texture(soup, path, material, line, error))
        return false;
    } else if (material) {
      read_numbers(material, key, line);
    }

    /* Programs that ignore the colour under a texture often write it as black. */
    if (material && material->texture && memcmp(material->colour, "\0\0", 3) == 0)
      memset(material->colour, 255, 3);
  }
  return true;
}

bool vol_mtl_load(VolSoup *soup, const char *path, GHashTable *names, GError **error) {
  g_autoptr(GBytes) file = vol_companion_read(path, soup->job, error);

  if (!file)
    return false;

  char *text = (char *)g_bytes_get_data(file, NULL);

  return read_lines(soup, path, names, text + strspn(text, "\ufeff"), error);
}

GStrv vol_mtl_make_names(const VolSkin *skin) {
  g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
  GStrv names = g_new0(char *, skin->count + 1);

  for (int i = 0; i < skin->count; i++) {
    const char *own = skin->materials[i].name;
    g_autofree char *word = g_strndup(own && *own ? own : "material", LONGEST_NAME);

    g_strcanon(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_');
    names[i] = g_hash_table_contains(taken, word) ? g_strdup_printf("%s+%d", word, i + 1)
                                                  : g_steal_pointer(&word);
    g_hash_table_add(taken, names[i]);
  }
  return names;
}

/* Six digits keep a byte, but not the emission that scales it. */
static void append_numbers(GString *text, const char *key, const uint8_t *bytes, int count,
                           double factor) {
  VolNumber (*format)(double) = g_str_equal(key, "Ke") ? vol_format_real : vol_format_rounded;

  g_string_append(text, key);
  for (int i = 0; i < count; i++)
    g_string_append_printf(text, " %s", format(bytes[i] * factor / 255).text);
  g_string_append_c(text, '\n');
}

static void append_material(GString *text, const VolMaterial *material, const char *name) {
  g_string_append_printf(text, "newmtl %s\n# ", name);
  vol_material_append(text, material);
  append_numbers(text, "Kd", material->colour, 3, 1);
  append_numbers(text, "d", material->colour + 3, 1, 1);
  if (material->emission > 0)
    append_numbers(text, "Ke", material->colour, 3, material->emission);
  g_string_append_printf(text, "Pr %s\nPm %s\nillum 1\n",
                         vol_format_float(material->roughness).text,
                         vol_format_float(material->metalness).text);
}

char *vol_mtl_save(const VolSkin *skin, GStrv names, VolOutput *output, GError **error) {
  g_auto(VolTextureList) list = vol_texture_list_make(skin);
  g_auto(GStrv) pictures = vol_texture_list_save(&list, output, error);
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *name = vol_companion_name(output, true, ".mtl");
  VolOutput *library = pictures ? vol_companion_open(output, name, error) : NULL;

  for (int i = 0; library && i < skin->count; i++) {
    append_material(text, &skin->materials[i], names[i]);
    if (list.numbers[i] >= 0)
      g_string_append_printf(text, "map_Kd %s\n", pictures[list.numbers[i]]);
    g_string_append_c(text, '\n');
  }
  return library && vol_output_write(library, text->str, text->len, error) ? g_steal_pointer(&name)
                                                                           : NULL;
}
