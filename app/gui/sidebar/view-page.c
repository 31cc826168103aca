#include "sidebar/view-page.h"

#include "core/base.h"
#include "settings/setting-list.h"
#include "settings/transfer-editor.h"

struct _VolscopeViewPage {
  AdwBin parent;
  VolscopeSession *session;

  AdwBin *transfer;
  VolscopeSettingList *mode;
  VolscopeSettingList *light;
  VolscopeSettingList *clipping;
  VolscopeSettingList *crop;
  VolscopeSettingList *slices;
  VolscopeSettingList *notes;
};

G_DEFINE_FINAL_TYPE(VolscopeViewPage, volscope_view_page, ADW_TYPE_BIN)

static bool is_iso(const VolScene *scene, const VolLayer *layer) {
  return scene->mode == VOL_MODE_ISO;
}

static bool is_lit(const VolScene *scene, const VolLayer *layer) {
  return scene->mode == VOL_MODE_VOLUME || scene->mode == VOL_MODE_ISO;
}

static bool is_world(const VolScene *scene, const VolLayer *layer) {
  return vol_scene_get_3d_view(scene) == VOL_VIEW_WORLD;
}

static bool is_no_world(const VolScene *scene, const VolLayer *layer) {
  return !is_world(scene, layer);
}

static bool has_occlusion(const VolScene *scene, const VolLayer *layer) {
  return is_lit(scene, layer) || is_world(scene, layer);
}

static bool is_ray_cast(const VolScene *scene, const VolLayer *layer) {
  return scene->mode != VOL_MODE_PLANES && !is_world(scene, layer);
}

static bool is_mosaic(const VolScene *scene, const VolLayer *layer) {
  return scene->view == VOL_VIEW_MOSAIC;
}

static const VolscopeSettingSpec mode[] = {
  {"mode", N_("Mode")},
  {"level", .span = VOLSCOPE_SPAN_VALUES, .applies = is_iso, .of_base = true},
  {"color", .applies = is_iso, .of_base = true},
  {"look", .applies = is_world},
  {"hour", .applies = is_world},
  {"clouds", .applies = is_world},
  {"fog", .applies = is_world},
  {"field-of-view", .applies = is_world},
  {"view-distance", .applies = is_world},
  {0},
};

static const VolscopeSettingSpec light[] = {
  {"planes", .applies = is_ray_cast},
  {"shading", .applies = is_lit},
  {"sun-shadows", .applies = is_world},
  {"reflections", .applies = is_world},
  {"occlusion", .applies = has_occlusion},
  {"shadows", .applies = is_lit},
  {"depth-cue", .applies = is_no_world},
  {"see-through", N_("Overlays within"), .applies = is_lit},
  {"perspective", .applies = is_no_world},
  {"full-resolution", .applies = is_no_world},
  {0},
};

static const VolscopeSettingSpec clipping[] = {
  {"clip", N_("Distance"), 3, VOLSCOPE_SPAN_SCENE},
  {"clip", N_("Azimuth"), 1, VOLSCOPE_SPAN_TURN},
  {"clip", N_("Elevation"), 2, VOLSCOPE_SPAN_HALF_TURN},
  {"clip", N_("Distance 2"), 6, VOLSCOPE_SPAN_SCENE},
  {"clip", N_("Azimuth 2"), 4, VOLSCOPE_SPAN_TURN},
  {"clip", N_("Elevation 2"), 5, VOLSCOPE_SPAN_HALF_TURN},
  {"clip", N_("Distance 3"), 9, VOLSCOPE_SPAN_SCENE},
  {"clip", N_("Azimuth 3"), 7, VOLSCOPE_SPAN_TURN},
  {"clip", N_("Elevation 3"), 8, VOLSCOPE_SPAN_HALF_TURN},
  {"clip", N_("Distance 4"), 12, VOLSCOPE_SPAN_SCENE},
  {"clip", N_("Azimuth 4"), 10, VOLSCOPE_SPAN_TURN},
  {"clip", N_("Elevation 4"), 11, VOLSCOPE_SPAN_HALF_TURN},
  {0},
};

static const VolscopeSettingSpec crop[] = {
  {"crop", N_("X from"), 1},
  {"crop", N_("X to"), 2},
  {"crop", N_("Y from"), 3},
  {"crop", N_("Y to"), 4},
  {"crop", N_("Z from"), 5},
  {"crop", N_("Z to"), 6},
  {0},
};

static const VolscopeSettingSpec slices[] = {
  {"mosaic-plane", .applies = is_mosaic},
  {"mosaic-slices", .applies = is_mosaic},
  {"convention"},
  {"align", N_("Cut along")},
  {"oblique", N_("Tilt about X"), 1},
  {"oblique", N_("Tilt about Y"), 2},
  {"oblique", N_("Tilt about Z"), 3},
  {"exaggeration"},
  {0},
};

static const VolscopeSettingSpec notes[] = {
  {"crosshair"}, {"scale-bar"}, {"color-bar"}, {"background"}, {0},
};

static int count_clip_planes(const VolScene *scene) {
  int count = 0;

  while (count < VOL_CLIP_PLANES && !isnan(scene->clip[count][0]))
    count++;
  return count;
}

/* A new plane faces the camera, and passes through the middle. */
static void add_clip_plane(GtkWidget *widget, const char *action, GVariant *unused) {
  VolscopeSession *session = VOLSCOPE_VIEW_PAGE(widget)->session;
  VolScene *scene = volscope_session_get_scene(session);
  double *plane = scene->clip[count_clip_planes(scene)];

  plane[0] = round(scene->azimuth);
  plane[1] = round(scene->elevation);
  plane[2] = 0;
  volscope_session_notify(session, VOLSCOPE_CHANGE_SCENE);
}

static void remove_clip_plane(GtkWidget *widget, const char *action, GVariant *unused) {
  VolscopeSession *session = VOLSCOPE_VIEW_PAGE(widget)->session;
  VolScene *scene = volscope_session_get_scene(session);
  double *plane = scene->clip[count_clip_planes(scene) - 1];

  plane[0] = plane[1] = plane[2] = NAN;
  volscope_session_notify(session, VOLSCOPE_CHANGE_SCENE);
}

static void on_changed(VolscopeViewPage *self, VolscopeChange what) {
  const VolScene *scene = volscope_session_get_scene(self->session);
  int planes = count_clip_planes(scene);

  if (!(what & (VOLSCOPE_CHANGE_SCENE | VOLSCOPE_CHANGE_LAYERS)))
    return;
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "clip.add", planes < VOL_CLIP_PLANES);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "clip.remove", planes > 0);
  gtk_widget_set_visible(GTK_WIDGET(self->transfer),
                         scene->mode == VOL_MODE_VOLUME && vol_scene_get_base(scene));
}

static void volscope_view_page_class_init(VolscopeViewPageClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  g_type_ensure(VOLSCOPE_TYPE_SETTING_LIST);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/sidebar/view-page.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeViewPage, transfer);
  gtk_widget_class_bind_template_child(widget_class, VolscopeViewPage, mode);
  gtk_widget_class_bind_template_child(widget_class, VolscopeViewPage, light);
  gtk_widget_class_bind_template_child(widget_class, VolscopeViewPage, clipping);
  gtk_widget_class_bind_template_child(widget_class, VolscopeViewPage, crop);
  gtk_widget_class_bind_template_child(widget_class, VolscopeViewPage, slices);
  gtk_widget_class_bind_template_child(widget_class, VolscopeViewPage, notes);
  gtk_widget_class_install_action(widget_class, "clip.add", NULL, add_clip_plane);
  gtk_widget_class_install_action(widget_class, "clip.remove", NULL, remove_clip_plane);
}

static void volscope_view_page_init(VolscopeViewPage *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWidget *volscope_view_page_new(VolscopeSession *session) {
  VolscopeViewPage *self = g_object_new(VOLSCOPE_TYPE_VIEW_PAGE, NULL);

  self->session = session;
  adw_bin_set_child(self->transfer, volscope_transfer_editor_new(session));
  volscope_setting_list_fill(self->mode, session, mode);
  volscope_setting_list_fill(self->light, session, light);
  volscope_setting_list_fill(self->clipping, session, clipping);
  volscope_setting_list_fill(self->crop, session, crop);
  volscope_setting_list_fill(self->slices, session, slices);
  volscope_setting_list_fill(self->notes, session, notes);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  on_changed(self, VOLSCOPE_CHANGE_SCENE);
  return GTK_WIDGET(self);
}
