#include "application.h"

#include "core/base.h"
#include "core/job.h"
#include "core/machine.h"
#include "core/text.h"
#include "op/plugins.h"
#include "recipe/document/scene-file.h"
#include "render/settings.h"
#include "session/preferences.h"

#include <epoxy/gl.h>
#ifdef GDK_WINDOWING_X11
#include <gdk/x11/gdkx.h>
#endif

#define APPLICATION_ID "org.volscope.Volscope"

struct _VolscopeApplication {
  AdwApplication parent;
  GPtrArray *sessions; /* that await their windows */
};

G_DEFINE_FINAL_TYPE(VolscopeApplication, volscope_application, ADW_TYPE_APPLICATION)

static const struct {
  const char *action;
  const char *keys[3];
} accelerators[] = {
  {"app.new-window", {"<Control>n"}},
  {"win.new-world", {"<Control><Shift>n"}},
  {"app.quit", {"<Control>q"}},
  {"window.close", {"<Control>w"}},
  {"win.open", {"<Control>o"}},
  {"win.open-folder", {"<Control><Shift>o"}},
  {"win.import", {"<Control>i"}},
  {"win.save", {"<Control>s"}},
  {"win.save-as", {"<Control><Shift>s"}},
  {"win.export-layer", {"<Control>e"}},
  {"win.export-figure", {"<Control><Shift>e"}},
  {"win.copy-command", {"<Control><Shift>c"}},
  {"win.save-recipe", {"<Control><Shift>r"}},
  {"win.undo", {"<Control>z"}},
  {"win.redo", {"<Control><Shift>z", "<Control>y"}},
  {"win.cancel", {"<Control>period"}},
  {"win.go-to", {"<Control>l"}},
  {"win.plugins", {"<Control><Shift>p"}},
  {"win.sidebar", {"F9"}},
  {"win.shortcuts", {"<Control>question", "F1"}},
  {"win.page::layers", {"<Alt>1"}},
  {"win.page::view", {"<Alt>2"}},
  {"win.page::operations", {"<Control>k", "<Alt>3"}},
  {"win.page::history", {"<Alt>4"}},
  {"win.select-layer::above", {"<Alt>Up"}},
  {"win.select-layer::below", {"<Alt>Down"}},
  {"win.raise-layer", {"<Alt><Shift>Up"}},
  {"win.lower-layer", {"<Alt><Shift>Down"}},
  {"win.view::quad", {"<Control>1"}},
  {"win.view::ortho", {"<Control>2"}},
  {"win.view::axial", {"<Control>3"}},
  {"win.view::coronal", {"<Control>4"}},
  {"win.view::sagittal", {"<Control>5"}},
  {"win.view::volume", {"<Control>6"}},
  {"win.view::mosaic", {"<Control>7"}},
  {"win.walk", {"<Control>8"}},
};

VolscopeWindow *volscope_application_add_window(GtkApplication *self, VolscopeSession *session) {
  VolscopeWindow *window = volscope_window_new(self, session);

  gtk_window_present(GTK_WINDOW(window));
  return window;
}

static void new_window(GSimpleAction *action, GVariant *unused, void *self) {
  g_autoptr(VolscopeSession) session = volscope_session_new();

  volscope_application_add_window(self, session);
}

/* Each window asks about its own unsaved work. */
static void quit(GSimpleAction *action, GVariant *unused, void *self) {
  g_autoptr(GList) windows = g_list_copy(gtk_application_get_windows(self));

  for (GList *link = windows; link; link = link->next)
    gtk_window_close(link->data);
}

static void show_about(GSimpleAction *action, GVariant *unused, void *self) {
  adw_show_about_window(gtk_application_get_active_window(self), "application-name", _("Volscope"),
                        "application-icon", APPLICATION_ID, "version", VOL_VERSION, "comments",
                        _("Look into scans, rock cores and seismic surveys, measure them, and "
                          "replay all that you did."),
                        "license-type", GTK_LICENSE_GPL_3_0, NULL);
}

static void change_appearance(GSimpleAction *action, GVariant *value, void *self) {
  g_autoptr(GEnumClass) schemes = g_type_class_ref(ADW_TYPE_COLOR_SCHEME);
  const GEnumValue *scheme = g_enum_get_value_by_nick(schemes, g_variant_get_string(value, NULL));

  if (!scheme)
    return;
  adw_style_manager_set_color_scheme(adw_style_manager_get_default(), scheme->value);
  g_simple_action_set_state(action, value);
  volscope_preferences_set("appearance", scheme->value_nick);
}

/* Where OpenGL is emulated, cairo draws the widgets much sooner, and redraws only those that have
 * changed. The views still use OpenGL. */
static void choose_widget_renderer(GdkDisplay *display) {
  g_autoptr(GdkGLContext) context = gdk_display_create_gl_context(display, NULL);

  if (g_getenv("GSK_RENDERER") || !context || !gdk_gl_context_realize(context, NULL))
    return;
  gdk_gl_context_make_current(context);
  if (strstr((const char *)glGetString(GL_RENDERER) ?: "", "llvmpipe"))
    g_object_set_data(G_OBJECT(display), "gsk-renderer", "cairo");
  gdk_gl_context_clear_current();
}

/* When a window moves, GTK 4.8 also moves popups that it has destroyed. The X server objects, and
 * GTK would end the process for that. */
static void ignore_x_errors(GdkDisplay *display) {
#ifdef GDK_WINDOWING_X11
  if (GDK_IS_X11_DISPLAY(display))
    gdk_x11_display_error_trap_push(display);
#endif
}

static void startup(GApplication *application) {
  static const GActionEntry actions[] = {
    {"new-window", new_window},
    {"quit", quit},
    {"about", show_about},
    {"appearance", NULL, "s", "'default'", change_appearance},
  };
  g_autofree char *appearance = volscope_preferences_dup("appearance");

  G_APPLICATION_CLASS(volscope_application_parent_class)->startup(application);
  choose_widget_renderer(gdk_display_get_default());
  ignore_x_errors(gdk_display_get_default());
  gtk_window_set_default_icon_name(APPLICATION_ID);
  g_action_map_add_action_entries(G_ACTION_MAP(application), actions, G_N_ELEMENTS(actions),
                                  application);
  for (size_t i = 0; i < G_N_ELEMENTS(accelerators); i++)
    gtk_application_set_accels_for_action(GTK_APPLICATION(application), accelerators[i].action,
                                          accelerators[i].keys);
  if (appearance)
    g_action_group_change_action_state(G_ACTION_GROUP(application), "appearance",
                                       g_variant_new_string(appearance));
}

static void activate(GApplication *application) {
  VolscopeApplication *self = VOLSCOPE_APPLICATION(application);
  VolscopeWindow *window = NULL;

  for (guint i = 0; i < self->sessions->len; i++)
    window = volscope_application_add_window(GTK_APPLICATION(self), self->sessions->pdata[i]);
  g_ptr_array_set_size(self->sessions, 0);
  if (!window)
    return;

  volscope_window_offer_recovery(window);
}

static VolscopeSession *add_session(VolscopeApplication *self) {
  g_ptr_array_add(self->sessions, volscope_session_new());
  return self->sessions->pdata[self->sessions->len - 1];
}

static bool set_limits(GVariantDict *options, GError **error) {
  const char *memory = NULL;
  uint64_t budget = 0;
  const char *count = NULL;
  gint64 threads = 0;

  if (g_variant_dict_lookup(options, "memory", "&s", &memory) && !vol_parse_bytes(memory, &budget))
    return vol_fail(error, VOL_ERROR_USAGE, _("--memory takes a size such as 256M or 4G, not '%s'"),
                    memory);
  if (g_variant_dict_lookup(options, "threads", "&s", &count) &&
      !g_ascii_string_to_signed(count, 10, 1, VOL_MAX_THREADS, &threads, NULL))
    return vol_fail(error, VOL_ERROR_USAGE, _("--threads takes a number from 1 to %d, not '%s'"),
                    VOL_MAX_THREADS, count);
  vol_machine_set_limits((int)threads, budget);
  return true;
}

/* A 3D layout is named after its mode. */
static bool choose_view(VolScene *scene, GVariantDict *options, GError **error) {
  const char *view;

  if (!g_variant_dict_lookup(options, "view", "&s", &view))
    return true;
  vol_scene_set(scene, "mode", view, NULL);
  return vol_scene_set(scene, "view", view, error);
}

/* This comes before GTK starts, so the files load while it does. Each scene gets a window, and
 * other files are layers over the scene before them. */
static int handle_local_options(GApplication *application, GVariantDict *options) {
  VolscopeApplication *self = VOLSCOPE_APPLICATION(application);
  g_autofree const char **paths = NULL;
  g_autoptr(GError) error = NULL;

  if (g_variant_dict_contains(options, "version")) {
    g_print("volscope %s\n", VOL_VERSION);
    return 0;
  }

  VolscopeSession *session = add_session(self);

  if (!set_limits(options, &error) ||
      !choose_view(volscope_session_get_scene(session), options, &error)) {
    g_printerr("volscope: %s\n", error->message);
    return 2;
  }

  vol_plugins_allow_reloading();
  vol_init();
  g_variant_dict_lookup(options, G_OPTION_REMAINING, "^a&ay", &paths);
  for (const char **path = paths; path && *path; path++) {
    bool is_scene = vol_has_extension(*path, VOL_SCENE_EXTENSION);

    if (is_scene && path != paths)
      session = add_session(self);
    if (is_scene)
      volscope_session_load_scene(session, *path, false);
    else
      volscope_session_open(session, *path, NULL);
  }
  return -1;
}

static void finalize(GObject *object) {
  g_ptr_array_unref(VOLSCOPE_APPLICATION(object)->sessions);
  G_OBJECT_CLASS(volscope_application_parent_class)->finalize(object);
}

static void volscope_application_class_init(VolscopeApplicationClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  G_APPLICATION_CLASS(class)->handle_local_options = handle_local_options;
  G_APPLICATION_CLASS(class)->startup = startup;
  G_APPLICATION_CLASS(class)->activate = activate;
}

static void volscope_application_init(VolscopeApplication *self) {
  GApplication *application = G_APPLICATION(self);
  const GOptionEntry options[] = {
    {"view", .arg = G_OPTION_ARG_STRING,
     .description = _("The layout to start with, such as ortho, axial or volume"),
     .arg_description = _("NAME")},
    {"threads", .arg = G_OPTION_ARG_STRING,
     .description = _("Threads to use; by default, all that the process may"),
     .arg_description = "N"},
    {"memory", .arg = G_OPTION_ARG_STRING,
     .description =
       _("Memory budget, such as 256M or 4G; what does not fit goes to disk. By default, three "
         "quarters of the machine's or the cgroup's"),
     .arg_description = _("SIZE")},
    {"version", .description = _("Print the version")},
    {G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY, .description = "",
     .arg_description = _("[FILE…]")},
    {0},
  };

  self->sessions = g_ptr_array_new_with_free_func(g_object_unref);
  g_application_set_option_context_summary(
    application, _("Show volumes, meshes and point clouds as layers, or open a saved scene."));
  g_application_add_main_option_entries(application, options);
}

VolscopeApplication *volscope_application_new(void) {
  return g_object_new(VOLSCOPE_TYPE_APPLICATION, "application-id", APPLICATION_ID, "flags",
                      G_APPLICATION_NON_UNIQUE, NULL);
}
