#include "settings/setting-row.h"

#include "core/base.h"
#include "op/registry.h"
#include "render/camera.h"
#include "settings/setting-choice.h"
#include "widgets/chooser.h"

struct _VolscopeSettingRow {
  GtkListBoxRow parent;
  VolscopeSession *session;
  const VolscopeSettingSpec *spec;
  const VolSetting *setting;
  bool is_of_scene;
  bool is_refreshing;
  GtkBox *box;
  GtkWidget *controls[2];
  void (*show)(VolscopeSettingRow *self, void *field);
};

G_DEFINE_FINAL_TYPE(VolscopeSettingRow, volscope_setting_row, GTK_TYPE_LIST_BOX_ROW)

static VolLayer *get_layer(const VolscopeSettingRow *self) {
  return self->spec->of_base ? vol_scene_get_base(volscope_session_get_scene(self->session))
                             : volscope_session_get_selected(self->session);
}

static void *get_owner(const VolscopeSettingRow *self) {
  return self->is_of_scene ? (void *)volscope_session_get_scene(self->session) : get_layer(self);
}

static char *dup_value(const VolscopeSettingRow *self) {
  const char *name = self->spec->name;

  return self->is_of_scene ? vol_scene_dup_setting(get_owner(self), name)
                           : vol_layer_dup_setting(get_owner(self), name);
}

static bool set_value(VolscopeSettingRow *self, const char *text, GError **error) {
  const char *name = self->spec->name;
  void *owner = get_owner(self);

  if (self->is_refreshing || !owner)
    return true;
  if (!(self->is_of_scene ? vol_scene_set(owner, name, text, error)
                          : vol_layer_set(owner, name, text, error)))
    return false;

  volscope_session_notify(self->session,
                          self->is_of_scene ? VOLSCOPE_CHANGE_SCENE : VOLSCOPE_CHANGE_STYLE);
  return true;
}

/* Replaces one number of a list, or the whole value if `part` is 0. */
static bool set_part(VolscopeSettingRow *self, int part, const char *text, GError **error) {
  if (part == 0 || self->is_refreshing || !get_owner(self))
    return set_value(self, text, error);

  g_autofree char *old = dup_value(self);
  g_auto(GStrv) numbers = g_strsplit(old, ",", -1);

  if (part > (int)g_strv_length(numbers))
    return true;
  g_free(numbers[part - 1]);
  numbers[part - 1] = g_strdup(text);

  g_autofree char *whole = g_strjoinv(",", numbers);

  return set_value(self, whole, error);
}

static GtkWidget *add_control(VolscopeSettingRow *self, GtkWidget *control, const char *label) {
  self->controls[self->controls[0] != NULL] = control;
  gtk_widget_set_valign(control, GTK_ALIGN_CENTER);
  gtk_accessible_update_property(GTK_ACCESSIBLE(control), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                 GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 vol_translate(self->setting->param.help), -1);
  gtk_box_append(self->box, control);
  return control;
}

static void on_switched(VolscopeSettingRow *self) {
  set_value(self, gtk_switch_get_active(GTK_SWITCH(self->controls[0])) ? "true" : "false", NULL);
}

static void show_switch(VolscopeSettingRow *self, void *field) {
  gtk_switch_set_active(GTK_SWITCH(self->controls[0]), *(bool *)field);
}

static void on_chosen(VolscopeSettingRow *self) {
  set_value(self, volscope_setting_choice_get(GTK_DROP_DOWN(self->controls[0])), NULL);
}

static void show_choice(VolscopeSettingRow *self, void *field) {
  gtk_drop_down_set_selected(GTK_DROP_DOWN(self->controls[0]), *(int *)field);
}

static void show_text(GtkWidget *entry, const char *text) {
  gtk_widget_remove_css_class(entry, "error");
  gtk_widget_set_tooltip_text(entry, NULL);
  if (!g_str_equal(gtk_editable_get_text(GTK_EDITABLE(entry)), text))
    gtk_editable_set_text(GTK_EDITABLE(entry), text);
  g_object_set_data(G_OBJECT(entry), "is-edited", NULL);
}

static void show_number(GtkWidget *entry, double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd(text, sizeof text, fabs(value) >= 1000 && fabs(value) < 1e7 ? "%.0f" : "%.4g",
                  value + 0.0);
  show_text(entry, isnan(value) ? "" : text);
}

static bool is_pair(const VolscopeSettingRow *self) {
  return self->setting->param.type == VOL_PARAM_REALS && self->spec->part == 0;
}

static char *dup_typed(const VolscopeSettingRow *self, GtkEditable *entry) {
  if (!is_pair(self))
    return g_strstrip(g_strdup(gtk_editable_get_text(entry)));

  g_autofree char *low = g_strdup(gtk_editable_get_text(GTK_EDITABLE(self->controls[0])));
  g_autofree char *high = g_strdup(gtk_editable_get_text(GTK_EDITABLE(self->controls[1])));

  return g_strjoin(*g_strstrip(low) || *g_strstrip(high) ? "," : "", low, high, NULL);
}

static void on_typed(GtkWidget *entry) {
  VolscopeSettingRow *self =
    VOLSCOPE_SETTING_ROW(gtk_widget_get_ancestor(entry, VOLSCOPE_TYPE_SETTING_ROW));
  g_autoptr(GError) error = NULL;

  if (!self || !g_object_steal_data(G_OBJECT(entry), "is-edited"))
    return;

  g_autofree char *text = dup_typed(self, GTK_EDITABLE(entry));

  if (!set_part(self, self->spec->part, text, &error)) {
    gtk_widget_add_css_class(entry, "error");
    gtk_widget_set_tooltip_text(entry, error->message);
  }
}

static void on_edited(GObject *entry) {
  g_object_set_data(entry, "is-edited", entry);
}

static void add_entry(VolscopeSettingRow *self, const char *label, int characters) {
  GtkWidget *entry = add_control(self, gtk_entry_new(), label);
  GtkEventController *focus = gtk_event_controller_focus_new();

  gtk_editable_set_width_chars(GTK_EDITABLE(entry), characters);
  gtk_editable_set_max_width_chars(GTK_EDITABLE(entry), characters);
  if (self->setting->param.type != VOL_PARAM_TEXT) {
    gtk_editable_set_alignment(GTK_EDITABLE(entry), 1);
    gtk_entry_set_placeholder_text(
      GTK_ENTRY(entry), g_str_equal(self->spec->name, "threshold") ? _("None") : _("Auto"));
    gtk_widget_add_css_class(entry, "numeric");
  }

  g_signal_connect(entry, "changed", G_CALLBACK(on_edited), NULL);
  g_signal_connect(entry, "activate", G_CALLBACK(on_typed), NULL);
  g_signal_connect_swapped(focus, "leave", G_CALLBACK(on_typed), entry);
  gtk_widget_add_controller(entry, focus);
}

static void show_name(VolscopeSettingRow *self, void *field) {
  show_text(self->controls[0], *(char **)field);
}

static void show_pair(VolscopeSettingRow *self, void *field) {
  const double *ends = field;

  show_number(self->controls[0], ends[0]);
  show_number(self->controls[1], isnan(ends[0]) ? NAN : ends[1]);
}

typedef struct {
  double low;
  double high;
} Range;

static Range find_range(const VolscopeSettingRow *self) {
  const VolParam *param = &self->setting->param;
  const VolLayer *layer = get_layer(self);
  VolPane pane = {VOL_VIEW_VOLUME, 1, 1};

  switch (self->spec->span) {
  case VOLSCOPE_SPAN_VALUES:
    return (Range){layer->range[0], layer->range[1]};
  case VOLSCOPE_SPAN_NEGATIVES:
    return (Range){fmin(layer->range[0], 0), 0};
  case VOLSCOPE_SPAN_TURN:
    return (Range){-180, 180};
  case VOLSCOPE_SPAN_HALF_TURN:
    return (Range){-90, 90};
  case VOLSCOPE_SPAN_SCENE: {
    double radius = vol_camera_make(volscope_session_get_scene(self->session), &pane).radius;

    return (Range){-radius, radius};
  }
  default:
    return param->slider_min != param->slider_max ? (Range){param->slider_min, param->slider_max}
                                                  : (Range){param->min, param->max};
  }
}

static void on_slid(VolscopeSettingRow *self, GtkRange *slider) {
  double step = gtk_adjustment_get_step_increment(gtk_range_get_adjustment(slider));

  if (!self->is_refreshing &&
      !set_part(self, self->spec->part,
                vol_format_rounded(round(gtk_range_get_value(slider) / step) * step).text, NULL))
    volscope_setting_row_refresh(self);
}

static void show_slider(VolscopeSettingRow *self, void *field) {
  bool is_whole = self->setting->param.type == VOL_PARAM_INT;
  double value = is_whole ? *(int *)field : ((double *)field)[MAX(self->spec->part - 1, 0)];
  Range range = find_range(self);
  double width = range.high > range.low ? range.high - range.low : 1;
  double step = is_whole ? 1 : pow(10, floor(log10(width / 100) + 1e-9));

  gtk_adjustment_configure(gtk_range_get_adjustment(GTK_RANGE(self->controls[0])),
                           isnan(value) ? range.low : value, range.low, range.low + width, step,
                           10 * step, 0);
  show_number(self->controls[1], value);
}

/* The wheel is for scrolling the sidebar, even as sliders pass under the pointer. */
static void ignore_wheel(GtkWidget *widget) {
  g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(widget);

  for (guint i = 0; i < g_list_model_get_n_items(controllers); i++) {
    g_autoptr(GObject) controller = g_list_model_get_item(controllers, i);

    if (GTK_IS_EVENT_CONTROLLER_SCROLL(controller))
      gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(controller), GTK_PHASE_NONE);
  }
}

static void add_slider(VolscopeSettingRow *self, const char *label) {
  GtkWidget *slider = add_control(self, gtk_scale_new(GTK_ORIENTATION_HORIZONTAL, NULL), label);

  gtk_widget_set_size_request(slider, 104, -1);
  ignore_wheel(slider);
  g_signal_connect_swapped(slider, "value-changed", G_CALLBACK(on_slid), self);
  add_entry(self, label, 5);
}

static void on_cleared(VolscopeSettingRow *self) {
  set_value(self, "", NULL);
}

static void add_clear_button(VolscopeSettingRow *self) {
  GtkWidget *button =
    add_control(self, gtk_button_new_from_icon_name("edit-clear-symbolic"), _("Reset"));

  gtk_widget_set_tooltip_text(button, _("Reset"));
  gtk_widget_add_css_class(button, "flat");
  g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_cleared), self);
}

static void on_coloured(VolscopeSettingRow *self, GtkColorChooser *chooser) {
  GdkRGBA chosen;

  gtk_color_chooser_get_rgba(chooser, &chosen);
  set_value(self, vol_colour_format((VolColour){chosen.red, chosen.green, chosen.blue, 1}).text,
            NULL);
}

static void show_colour(VolscopeSettingRow *self, void *field) {
  const VolColour *colour = field;
  GdkRGBA shown = {colour->red, colour->green, colour->blue, colour->alpha};

  gtk_color_chooser_set_use_alpha(GTK_COLOR_CHOOSER(self->controls[0]), colour->alpha < 1);
  gtk_color_chooser_set_rgba(GTK_COLOR_CHOOSER(self->controls[0]), &shown);
  gtk_widget_set_visible(gtk_widget_get_prev_sibling(self->controls[0]),
                         colour->alpha == 0 && !self->is_of_scene);
}

static void on_file_chosen(GtkWidget *row, const char *path) {
  VolscopeSettingRow *self = VOLSCOPE_SETTING_ROW(row);
  g_autoptr(GError) error = NULL;

  if (!set_value(self, path, &error))
    volscope_session_report(self->session, error);
}

static void choose_file(VolscopeSettingRow *self) {
  volscope_choose(GTK_WIDGET(self), VOLSCOPE_CHOOSE_FILE, _(self->setting->label), 0, NULL,
                  on_file_chosen);
}

static void show_file(VolscopeSettingRow *self, void *field) {
  g_autofree char *path = dup_value(self);
  g_autofree char *name = *path ? g_filename_display_basename(path) : g_strdup(_("Choose…"));

  gtk_button_set_label(GTK_BUTTON(self->controls[0]), name);
  g_object_set(gtk_button_get_child(GTK_BUTTON(self->controls[0])), "ellipsize",
               PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 11, NULL);
  gtk_widget_set_visible(self->controls[1], *path != '\0');
}

static void add_signalling(VolscopeSettingRow *self, GtkWidget *control, const char *label,
                           const char *signal, GCallback handler) {
  g_signal_connect_swapped(add_control(self, control, label), signal, handler, self);
}

static void add_controls(VolscopeSettingRow *self, const char *label) {
  const VolParam *param = &self->setting->param;

  if (param->type == VOL_PARAM_BOOL) {
    add_signalling(self, gtk_switch_new(), label, "notify::active", G_CALLBACK(on_switched));
    self->show = show_switch;
  } else if (param->type == VOL_PARAM_CHOICE) {
    add_signalling(self, volscope_setting_choice_new(param), label, "notify::selected",
                   G_CALLBACK(on_chosen));
    self->show = show_choice;
  } else if (param->type == VOL_PARAM_PATH) {
    add_signalling(self, gtk_button_new(), label, "clicked", G_CALLBACK(choose_file));
    add_clear_button(self);
    self->show = show_file;
  } else if (param->type == VOL_PARAM_TEXT && self->setting->parse) {
    gtk_box_append(self->box, g_object_new(GTK_TYPE_LABEL, "label", _("Automatic"), "opacity", 0.55,
                                           "margin-end", 6, NULL));
    add_signalling(self, gtk_color_button_new(), label, "color-set", G_CALLBACK(on_coloured));
    add_clear_button(self);
    self->show = show_colour;
  } else if (param->type == VOL_PARAM_TEXT) {
    add_entry(self, label, 20);
    self->show = show_name;
  } else if (is_pair(self)) {
    add_entry(self, _("Start of the window"), 7);
    add_entry(self, _("End of the window"), 7);
    self->show = show_pair;
  } else {
    add_slider(self, label);
    self->show = show_slider;
  }
}

bool volscope_setting_row_refresh(VolscopeSettingRow *self) {
  const VolscopeSettingSpec *spec = self->spec;
  void *owner = get_owner(self);
  void *field = owner ? (char *)owner + self->setting->offset : NULL;
  bool applies =
    owner && (self->is_of_scene || vol_setting_suits(self->setting, owner)) &&
    (spec->part == 0 || !isnan(((double *)field)[spec->part - 1])) &&
    (!spec->applies || spec->applies(volscope_session_get_scene(self->session), get_layer(self)));

  self->is_refreshing = true;
  if (applies)
    self->show(self, field);
  gtk_widget_set_visible(GTK_WIDGET(self), applies);
  self->is_refreshing = false;
  return applies;
}

static void volscope_setting_row_class_init(VolscopeSettingRowClass *class) {
}

static void volscope_setting_row_init(VolscopeSettingRow *self) {
  self->box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4));
  g_object_set(self, "child", self->box, "activatable", false, "focusable", false, NULL);
}

GtkWidget *volscope_setting_row_new(VolscopeSession *session, const VolscopeSettingSpec *spec) {
  VolscopeSettingRow *self = g_object_new(VOLSCOPE_TYPE_SETTING_ROW, NULL);
  const VolSetting *of_scene = vol_setting_find(vol_scene_settings, spec->name);

  self->session = session;
  self->spec = spec;
  self->is_of_scene = of_scene != NULL;
  self->setting = of_scene ?: vol_setting_find(vol_layer_settings, spec->name);

  const char *label = _(spec->label ?: self->setting->label);

  gtk_box_append(self->box, g_object_new(GTK_TYPE_LABEL, "label", label, "xalign", 0.0, "hexpand",
                                         true, "wrap", true, "tooltip-text",
                                         vol_translate(self->setting->param.help), NULL));
  add_controls(self, label);
  return GTK_WIDGET(self);
}
