#include "world/bar.h"

#include "core/base.h"
#include "render/vantage.h"

#include <vol/generator.h>

struct _VolscopeWorldBar {
  AdwBin parent;
  VolscopeSession *session;
  VolscopeExplorer *explorer;
  VolBlockMaterial palette[256]; /* that the list was made from */
  uint8_t listed[256];           /* the material of each row */

  GtkWidget *building;
  GtkDropDown *material;
  GtkSpinButton *size;
  GtkLabel *help;
};

G_DEFINE_FINAL_TYPE(VolscopeWorldBar, volscope_world_bar, ADW_TYPE_BIN)

static void on_material(VolscopeWorldBar *self) {
  guint row = gtk_drop_down_get_selected(self->material);

  if (row != GTK_INVALID_LIST_POSITION)
    volscope_explorer_set_material(self->explorer, self->listed[row]);
}

static void on_size(VolscopeWorldBar *self) {
  volscope_explorer_set_size(self->explorer, gtk_spin_button_get_value_as_int(self->size));
}

/* A square of its colour, then its name or its number. */
static char *describe_material(const VolBlockMaterial *material, int index) {
  g_autofree char *name =
    g_utf8_make_valid(material->name, (gssize)strnlen(material->name, sizeof material->name));

  return g_markup_printf_escaped("<span foreground='#%02x%02x%02x'>■</span> %s",
                                 material->colour[0], material->colour[1], material->colour[2],
                                 *name ? name : vol_format_int(index).text);
}

/* Those with names; or if none has, all. */
static void list_materials(VolscopeWorldBar *self, const VolBlockMaterial *palette) {
  g_autoptr(GtkStringList) rows = gtk_string_list_new(NULL);
  bool has_names = false;
  guint count = 0;
  guint chosen = 0;

  memcpy(self->palette, palette, sizeof self->palette);
  for (int i = 1; i < 256; i++)
    has_names = has_names || *palette[i].name;
  for (int i = 1; i < 256; i++) {
    if (has_names && !*palette[i].name)
      continue;
    chosen = i == VOL_BLOCK_BRICK ? count : chosen;
    self->listed[count++] = i;
    gtk_string_list_take(rows, describe_material(&palette[i], i));
  }
  gtk_drop_down_set_model(self->material, G_LIST_MODEL(rows));
  gtk_drop_down_set_selected(self->material, chosen);
  on_material(self);
}

static void set_up_material(GtkListItemFactory *factory, GtkListItem *item) {
  gtk_list_item_set_child(item, g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, NULL));
}

static void bind_material(GtkListItemFactory *factory, GtkListItem *item) {
  gtk_label_set_markup(GTK_LABEL(gtk_list_item_get_child(item)),
                       gtk_string_object_get_string(gtk_list_item_get_item(item)));
}

static void on_changed(VolscopeWorldBar *self, VolscopeChange what) {
  static const char *const helps[] = {
    N_("Drag to orbit, and scroll to zoom. Walk or fly to dig and build."),
    N_("W A S D move, Space jumps, Shift runs. Drag to look. Click digs, right click builds."),
    N_("W A S D move, Space rises, C sinks. Drag to look. Click digs, right click builds."),
  };
  const VolScene *scene = volscope_session_get_scene(self->session);
  const VolWorld *world = vol_scene_peek_world(scene);
  VolscopeGait gait = volscope_explorer_get_gait(self->explorer);

  if (!(what & (VOLSCOPE_CHANGE_LAYERS | VOLSCOPE_CHANGE_SCENE | VOLSCOPE_CHANGE_STYLE |
                VOLSCOPE_CHANGE_CAMERA)))
    return;

  gtk_widget_set_visible(GTK_WIDGET(self), vol_scene_get_3d_view(scene) == VOL_VIEW_WORLD);
  gtk_widget_set_sensitive(self->building, gait != VOLSCOPE_GAIT_ORBIT);
  gtk_label_set_text(self->help, _(helps[gait]));
  if (world && memcmp(self->palette, vol_world_get_palette(world), sizeof self->palette) != 0)
    list_materials(self, vol_world_get_palette(world));
}

static void finalize(GObject *object) {
  g_object_unref(VOLSCOPE_WORLD_BAR(object)->explorer);
  G_OBJECT_CLASS(volscope_world_bar_parent_class)->finalize(object);
}

static void volscope_world_bar_class_init(VolscopeWorldBarClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource(widget_class, "/org/volscope/Volscope/world/bar.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeWorldBar, building);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWorldBar, material);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWorldBar, size);
  gtk_widget_class_bind_template_child(widget_class, VolscopeWorldBar, help);
  gtk_widget_class_bind_template_callback(widget_class, on_material);
  gtk_widget_class_bind_template_callback(widget_class, on_size);
  gtk_widget_class_bind_template_callback(widget_class, set_up_material);
  gtk_widget_class_bind_template_callback(widget_class, bind_material);
}

static void volscope_world_bar_init(VolscopeWorldBar *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *volscope_world_bar_new(VolscopeSession *session, VolscopeExplorer *explorer) {
  VolscopeWorldBar *self = g_object_new(VOLSCOPE_TYPE_WORLD_BAR, NULL);

  self->session = session;
  self->explorer = g_object_ref(explorer);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  on_changed(self, VOLSCOPE_CHANGE_LAYERS);
  return GTK_WIDGET(self);
}
