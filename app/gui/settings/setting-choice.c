#include "settings/setting-choice.h"

#include "core/base.h"
#include "render/colour.h"

enum { SWATCH_WIDTH = 36, SWATCH_HEIGHT = 14 };

static const char *const titles[][2] = {
  {"gray", N_("Grey")},
  {"viridis", N_("Viridis")},
  {"magma", N_("Magma")},
  {"hot", N_("Hot")},
  {"cool", N_("Cool")},
  {"thermal", N_("Thermal")},
  {"diverging", N_("Diverging")},
  {"seismic", N_("Seismic")},
  {"red", N_("Red")},
  {"green", N_("Green")},
  {"blue", N_("Blue")},
  {"labels", N_("Labels")},
  {"none", N_("None")},
  {"nearest", N_("Nearest")},
  {"linear", N_("Linear")},
  {"radiological", N_("Radiological")},
  {"neurological", N_("Neurological")},
  {"world", N_("World axes")},
  {"grid", N_("Voxel grid")},
  {"axial", N_("Axial")},
  {"coronal", N_("Coronal")},
  {"sagittal", N_("Sagittal")},
  {"volume", N_("Shaded volume")},
  {"mip", N_("Maximum intensity")},
  {"xray", N_("X-ray")},
  {"iso", N_("Isosurface")},
  {"planes", N_("Slices only")},
  {"cubes", N_("Cubes")},
  {"smooth", N_("Smooth")},
  {"irregular", N_("Irregular")},
};

/* "world" is also a way to align slices. */
static const char *get_title(const VolParam *param, const char *word) {
  if (g_str_equal(param->name, "mode") && g_str_equal(word, "world"))
    return _("World");
  for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
    if (g_str_equal(titles[i][0], word))
      return _(titles[i][1]);
  return word;
}

/* NULL if the word is no colour map. */
static GdkTexture *make_swatch(const char *word) {
  g_auto(GStrv) maps = g_strsplit(VOL_COLORMAP_NAMES "|labels", "|", -1);
  uint8_t pixels[SWATCH_HEIGHT][SWATCH_WIDTH][3];
  int map = 0;

  while (maps[map] && !g_str_equal(maps[map], word))
    map++;
  if (!maps[map])
    return NULL;

  for (int x = 0; x < SWATCH_WIDTH; x++) {
    VolColour colour = vol_colormap_sample(map, (x + 0.5) / SWATCH_WIDTH);
    uint8_t pixel[3] = {255 * colour.red, 255 * colour.green, 255 * colour.blue};

    for (int y = 0; y < SWATCH_HEIGHT; y++)
      memcpy(pixels[y][x], pixel, sizeof pixel);
  }

  g_autoptr(GBytes) bytes = g_bytes_new(pixels, sizeof pixels);

  return gdk_memory_texture_new(SWATCH_WIDTH, SWATCH_HEIGHT, GDK_MEMORY_R8G8B8, bytes,
                                sizeof pixels[0]);
}

/* GTK binds an item anew as the pointer enters it, and its widgets must outlast that. */
static void set_up_item(GtkListItemFactory *factory, GtkListItem *item) {
  GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8));

  gtk_box_append(box, g_object_new(GTK_TYPE_PICTURE, "can-shrink", false, "valign",
                                   GTK_ALIGN_CENTER, "overflow", GTK_OVERFLOW_HIDDEN, "css-classes",
                                   (const char *[]){"swatch", NULL}, NULL));
  gtk_box_append(box, gtk_label_new(NULL));
  gtk_list_item_set_child(item, GTK_WIDGET(box));
}

static void bind_item(GtkListItemFactory *factory, GtkListItem *item, const VolParam *param) {
  const char *word = gtk_string_object_get_string(gtk_list_item_get_item(item));
  GtkWidget *picture = gtk_widget_get_first_child(gtk_list_item_get_child(item));
  g_autoptr(GdkTexture) swatch = make_swatch(word);

  g_object_set(picture, "paintable", swatch, "visible", swatch != NULL, NULL);
  gtk_label_set_text(GTK_LABEL(gtk_widget_get_next_sibling(picture)), get_title(param, word));
}

GtkWidget *volscope_setting_choice_new(const VolParam *param) {
  g_auto(GStrv) words = g_strsplit(param->choices, "|", -1);
  g_autoptr(GtkStringList) model = gtk_string_list_new((const char *const *)words);
  g_autoptr(GtkListItemFactory) factory = gtk_signal_list_item_factory_new();

  g_signal_connect(factory, "setup", G_CALLBACK(set_up_item), NULL);
  g_signal_connect(factory, "bind", G_CALLBACK(bind_item), (void *)param);
  return g_object_new(GTK_TYPE_DROP_DOWN, "factory", factory, "model", model, NULL);
}

const char *volscope_setting_choice_get(GtkDropDown *drop_down) {
  return gtk_string_object_get_string(gtk_drop_down_get_selected_item(drop_down));
}
