#include "forms/field.h"

#include "core/base.h"
#include "op/param.h"
#include "op/registry.h"
#include "widgets/chooser.h"
#include "widgets/drop-down.h"
#include "widgets/widget.h"
#include "widgets/wording.h"

/* A longer valid range says little about the useful one. */
enum { LONGEST_SLIDER = 100 };

struct _VolscopeField {
  VolscopeRow parent;
  VolscopeSession *session;
  const VolParam *param;
  GtkWidget *control; /* a switch, a drop-down or an entry */
  GtkWidget *slider;  /* or NULL */
  char *text;

  GtkToggleButton *follows; /* for a place; else NULL */
  char *crosshair;
};

G_DEFINE_FINAL_TYPE(VolscopeField, volscope_field, VOLSCOPE_TYPE_ROW)

const VolParam *volscope_field_get_param(VolscopeField *self) {
  return self->param;
}

const char *volscope_field_get_text(VolscopeField *self) {
  return self->text;
}

static void keep(VolscopeField *self, const char *text) {
  g_free(self->text);
  self->text = g_strstrip(g_strdup(text));
  if (!*self->text || g_strcmp0(self->text, self->param->fallback) == 0)
    g_clear_pointer(&self->text, g_free);
  volscope_row_send_changed(VOLSCOPE_ROW(self));
}

/* A boolean, or the position of a choice; -1 if there is none. */
static int parse_position(const VolParam *param, const char *text) {
  VolValue value = {0};
  int position = text && vol_value_parse(&value, param, text, NULL) ? (int)value.integer : -1;

  vol_value_clear(&value);
  return position;
}

/* Whether a drop-down starts with an item that leaves the value unset. */
static bool has_blank_choice(const VolParam *param) {
  return !param->fallback;
}

void volscope_field_set_text(VolscopeField *self, const char *text) {
  const VolParam *param = self->param;

  text = text ?: param->fallback;
  if (param->type == VOL_PARAM_BOOL)
    gtk_switch_set_active(GTK_SWITCH(self->control), parse_position(param, text) > 0);
  else if (param->type == VOL_PARAM_CHOICE)
    volscope_drop_down_set_position(VOLSCOPE_DROP_DOWN(self->control),
                                    parse_position(param, text) + has_blank_choice(param));
  else
    gtk_editable_set_text(GTK_EDITABLE(self->control), text ?: "");
}

void volscope_field_add_words(VolscopeField *self, GStrvBuilder *words) {
  bool is_switch = self->param->type == VOL_PARAM_BOOL;

  if (!self->text)
    return;

  g_autofree char *flag = g_strconcat(
    is_switch && g_str_equal(self->text, "false") ? "--no-" : "--", self->param->name, NULL);

  g_strv_builder_add_many(words, flag, is_switch ? NULL : self->text, NULL);
}

static void on_switched(VolscopeField *self) {
  bool is_on = gtk_switch_get_active(GTK_SWITCH(self->control));
  bool is_usual = is_on == (parse_position(self->param, self->param->fallback) > 0);

  keep(self, is_usual ? "" : is_on ? "true" : "false");
}

static void on_chosen(VolscopeField *self) {
  g_auto(GStrv) choices = g_strsplit(self->param->choices, "|", -1);
  int position = volscope_drop_down_get_position(VOLSCOPE_DROP_DOWN(self->control)) -
                 has_blank_choice(self->param);

  keep(self, position < 0 ? "" : choices[position]);
}

static void on_typed(VolscopeField *self) {
  const char *text = gtk_editable_get_text(GTK_EDITABLE(self->control));
  VolValue value = {0};
  double number;

  /* Setting a text clears the entry first, so an empty one is not taken as the user's. */
  if (self->follows && *text && g_strcmp0(text, self->crosshair) != 0)
    gtk_toggle_button_set_active(self->follows, false);

  keep(self, text);
  if (self->text && !vol_value_parse(&value, self->param, self->text, NULL))
    gtk_widget_add_css_class(self->control, "error");
  else
    gtk_widget_remove_css_class(self->control, "error");
  vol_value_clear(&value);

  gtk_entry_set_icon_from_icon_name(GTK_ENTRY(self->control), GTK_ENTRY_ICON_SECONDARY,
                                    self->text ? "edit-clear-symbolic" : NULL);
  if (self->slider && vol_parse_real(text, &number) && isfinite(number))
    gtk_range_set_value(GTK_RANGE(self->slider), number);
}

static void reset(VolscopeField *self) {
  if (self->follows)
    gtk_toggle_button_set_active(self->follows, false);
  volscope_field_set_text(self, NULL);
}

static void apply(VolscopeField *self) {
  gtk_widget_activate_action(GTK_WIDGET(self), "form.apply", NULL);
}

/* The slider follows the entry, so it is the entry that a drag changes. */
static gboolean on_slid(VolscopeField *self, GtkScrollType scroll, double value) {
  GtkAdjustment *span = gtk_range_get_adjustment(GTK_RANGE(self->slider));
  double step = gtk_adjustment_get_step_increment(span);

  value = CLAMP(value, gtk_adjustment_get_lower(span), gtk_adjustment_get_upper(span));
  if (self->param->flags & VOL_PARAM_POSITIVE)
    value = fmax(value, step);
  volscope_field_set_text(self, vol_format_to_step(value, step).text);
  return GDK_EVENT_STOP;
}

static void span_slider(VolscopeField *self, double low, double high) {
  bool is_whole = self->param->type == VOL_PARAM_INT || self->param->type == VOL_PARAM_INTS;
  double step = is_whole ? 1 : pow(10, floor(log10((high - low) / 40)));

  gtk_widget_set_visible(self->slider, low < high);
  if (low < high) {
    gtk_range_set_range(GTK_RANGE(self->slider), low, high);
    gtk_range_set_increments(GTK_RANGE(self->slider), step, 10 * step);
  }
}

/* Whether the parameter is a value that the input's voxels may have. */
static bool is_voxel_value(const VolParam *param) {
  static const char *const names[] = {"level", "min", "max", "threshold", NULL};

  return param->type == VOL_PARAM_REAL && !param->unit && param->max == 0 &&
         param->slider_max == 0 && g_strv_contains(names, param->name);
}

static void add_slider(VolscopeField *self) {
  const VolParam *param = self->param;
  bool is_given = param->slider_min < param->slider_max;
  double low = is_given ? param->slider_min : param->min;
  double high = is_given ? param->slider_max : param->max;

  if (!is_voxel_value(param) && !(low < high && (is_given || high - low <= LONGEST_SLIDER)))
    return;
  self->slider = gtk_scale_new(GTK_ORIENTATION_HORIZONTAL, NULL);
  span_slider(self, low, high);
  g_signal_connect_swapped(self->slider, "change-value", G_CALLBACK(on_slid), self);
  volscope_row_add_under(VOLSCOPE_ROW(self), self->slider);
}

void volscope_field_suit(VolscopeField *self, const VolLayer *input) {
  const char *unit = self->param->unit;

  volscope_row_set_unit(VOLSCOPE_ROW(self),
                        g_strcmp0(unit, VOL_WORLD_UNITS) == 0
                          ? vol_scene_get_unit(volscope_session_get_scene(self->session), 0)
                          : vol_translate(unit));
  if (input && is_voxel_value(self->param))
    span_slider(self, input->range[0], input->range[1]);
}

static void take_crosshair(VolscopeField *self) {
  char *point = volscope_dup_points(volscope_session_get_scene(self->session),
                                    volscope_session_get_cursor(self->session), 1);

  g_free(self->crosshair);
  self->crosshair = point;
  if (gtk_toggle_button_get_active(self->follows) && g_strcmp0(point, self->text) != 0)
    volscope_field_set_text(self, point);
}

static void on_session_changed(VolscopeField *self, VolscopeChange what) {
  if (what & (VOLSCOPE_CHANGE_CURSOR | VOLSCOPE_CHANGE_LAYERS))
    take_crosshair(self);
}

void volscope_field_follow_crosshair(VolscopeField *self) {
  gtk_toggle_button_set_active(self->follows, true);
}

static void take_path(GtkWidget *self, const char *path) {
  volscope_field_set_text(VOLSCOPE_FIELD(self), path);
}

static void choose_path(GtkWidget *self) {
  volscope_choose(self, VOLSCOPE_CHOOSE_FILE, _("Choose a File"), 0, NULL, take_path);
}

static void *add_button(VolscopeField *self, GType type, const char *icon, const char *label) {
  GtkWidget *button = g_object_new(type, "icon-name", icon, "tooltip-text", label, NULL);

  gtk_widget_add_css_class(button, "flat");
  volscope_row_add_beside(VOLSCOPE_ROW(self), button);
  volscope_set_accessible_label(button, label);
  return button;
}

static void add_follower(VolscopeField *self) {
  self->follows =
    add_button(self, GTK_TYPE_TOGGLE_BUTTON, "find-location-symbolic", _("Follow the Crosshair"));
  g_signal_connect_swapped(self->follows, "toggled", G_CALLBACK(take_crosshair), self);
  g_signal_connect_object(self->session, "changed", G_CALLBACK(on_session_changed), self,
                          G_CONNECT_SWAPPED);
}

static void add_entry(VolscopeField *self) {
  const VolParam *param = self->param;
  bool is_text = param->type == VOL_PARAM_TEXT || param->type == VOL_PARAM_PATH;
  g_autofree char *range = vol_param_describe_range(param);

  self->control = g_object_new(
    GTK_TYPE_ENTRY, "width-chars", 8, "max-width-chars", 8, "placeholder-text",
    param->flags & VOL_PARAM_REQUIRED ? _("Needed") : param->fallback, "tooltip-text", range, NULL);
  g_signal_connect_swapped(self->control, "changed", G_CALLBACK(on_typed), self);
  g_signal_connect_swapped(self->control, "icon-release", G_CALLBACK(reset), self);
  g_signal_connect_swapped(self->control, "activate", G_CALLBACK(apply), self);

  if (is_text || param->min_length > 1 || (param->flags & VOL_PARAM_POINT)) {
    volscope_row_add_under(VOLSCOPE_ROW(self), self->control);
  } else {
    volscope_row_add_beside(VOLSCOPE_ROW(self), self->control);
    add_slider(self);
  }

  if (param->type == VOL_PARAM_PATH)
    g_signal_connect_swapped(
      add_button(self, GTK_TYPE_BUTTON, "document-open-symbolic", _("Choose a File")), "clicked",
      G_CALLBACK(choose_path), self);
  if (param->flags & VOL_PARAM_POINT)
    add_follower(self);
}

static void add_drop_down(VolscopeField *self) {
  g_auto(GStrv) choices = g_strsplit(self->param->choices, "|", -1);
  VolscopeDropDown *list = volscope_drop_down_new();

  self->control = GTK_WIDGET(list);
  if (has_blank_choice(self->param))
    volscope_drop_down_append(list, _("Not set"));
  for (char **choice = choices; *choice; choice++)
    volscope_drop_down_append(list, *choice);
  g_signal_connect_swapped(list, "changed", G_CALLBACK(on_chosen), self);
  volscope_row_add_beside(VOLSCOPE_ROW(self), self->control);
}

static void add_switch(VolscopeField *self) {
  self->control = gtk_switch_new();
  g_signal_connect_swapped(self->control, "notify::active", G_CALLBACK(on_switched), self);
  volscope_row_add_beside(VOLSCOPE_ROW(self), self->control);
}

VolscopeField *volscope_field_new(VolscopeSession *session, const VolParam *param) {
  VolscopeField *self = g_object_new(VOLSCOPE_TYPE_FIELD, NULL);

  self->session = g_object_ref(session);
  self->param = param;
  volscope_row_describe(VOLSCOPE_ROW(self), param->name, param->help);
  if (param->type == VOL_PARAM_BOOL)
    add_switch(self);
  else if (param->type == VOL_PARAM_CHOICE)
    add_drop_down(self);
  else
    add_entry(self);

  volscope_field_suit(self, NULL);
  reset(self);
  return self;
}

static void finalize(GObject *object) {
  VolscopeField *self = VOLSCOPE_FIELD(object);

  g_object_unref(self->session);
  g_free(self->text);
  g_free(self->crosshair);
  G_OBJECT_CLASS(volscope_field_parent_class)->finalize(object);
}

static void volscope_field_class_init(VolscopeFieldClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void volscope_field_init(VolscopeField *self) {
}
