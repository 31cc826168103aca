#include "window/status-bar.h"

#include "core/base.h"
#include "model/header.h"
#include "session/worker.h"
#include "widgets/wording.h"

enum { PROGRESS_PERIOD = 100 }; /* milliseconds; quicker work shows no progress at all */

struct _VolscopeStatusBar {
  AdwBin parent;
  VolscopeSession *session;
  VolscopeWorker *reader;
  guint ticker;

  GtkWidget *readout;
  GtkEditable *world;
  GtkLabel *unit;
  GtkLabel *index_title;
  GtkEditable *index;
  GtkLabel *values;
  GtkWidget *progress;
  GtkLabel *task;
  GtkProgressBar *bar;
};

G_DEFINE_FINAL_TYPE(VolscopeStatusBar, volscope_status_bar, ADW_TYPE_BIN)

/* A voxel of a large file may have to come from the disk, so values are read on another thread. */
typedef struct {
  VolScene *scene;
  GString *markup;
} Reading;

static bool read_values(void *task, VolJob *job, GError **error) {
  Reading *reading = task;
  const VolScene *scene = reading->scene;

  for (guint i = scene->layers->len; i-- > 0;) {
    const VolLayer *layer = vol_scene_get_layer(scene, i);

    if (!vol_layer_get_header(layer))
      continue;

    g_autofree char *value = vol_layer_describe_value(layer, scene->cursor, scene->frame);
    g_autofree char *part =
      g_markup_printf_escaped("<span alpha='65%%'>%s</span> <b>%s</b>", layer->name, value ?: "–");

    g_string_append_printf(reading->markup, "%s%s", reading->markup->len ? "   " : "", part);
  }
  return true;
}

static void show_values(void *owner, void *task, const GError *error) {
  VolscopeStatusBar *self = owner;
  const Reading *reading = task;

  gtk_label_set_markup(self->values, reading->markup->str);
  gtk_widget_set_tooltip_markup(GTK_WIDGET(self->values), reading->markup->str);
  g_debug("readout: %s | %s | %s", gtk_editable_get_text(self->world),
          gtk_editable_get_text(self->index), gtk_label_get_text(self->values));
}

static void free_reading(void *task) {
  Reading *reading = task;

  vol_unref(reading->scene);
  g_string_free(reading->markup, true);
  g_free(reading);
}

/* The grid that indices are on; or NULL. */
static const VolHeader *get_grid(VolscopeStatusBar *self) {
  const VolLayer *layer = volscope_session_get_volume(self->session);

  return layer ? vol_layer_get_header(layer) : NULL;
}

/* From a voxel's index to the numbers shown for it. In a survey, they are its inline and its
 * crossline, and its time or depth. */
static VolAffine get_numbering(const VolHeader *grid) {
  VolAffine numbering = vol_affine_identity();

  if (grid->line_step[0] == 0 || grid->line_step[1] == 0)
    return numbering;
  for (int axis = 0; axis < 2; axis++) {
    numbering.m[axis][axis] = (double)grid->line_step[axis];
    numbering.m[axis][3] = (double)grid->first_line[axis];
  }
  memcpy(numbering.m[2], grid->affine.m[2], sizeof numbering.m[2]);
  return numbering;
}

static void show_numbers(GtkEditable *entry, const double *numbers, double step) {
  g_autofree char *text = numbers ? g_strjoin(", ", vol_format_to_step(numbers[0], step).text,
                                              vol_format_to_step(numbers[1], step).text,
                                              vol_format_to_step(numbers[2], step).text, NULL)
                                  : g_strdup("");

  gtk_widget_remove_css_class(GTK_WIDGET(entry), "error");
  gtk_editable_set_text(entry, text);
  if ((int)strlen(text) > gtk_editable_get_width_chars(entry))
    g_object_set(entry, "width-chars", (int)strlen(text), "max-width-chars", (int)strlen(text),
                 NULL);
}

static void show_place(VolscopeStatusBar *self) {
  const VolScene *scene = volscope_session_get_scene(self->session);
  const VolHeader *grid = get_grid(self);
  int64_t index[3] = {0};
  bool is_inside = grid && vol_header_locate(grid, scene->cursor, index);
  double numbers[3] = {(double)index[0], (double)index[1], (double)index[2]};
  const char *across = vol_scene_get_unit(scene, 0);
  const char *down = vol_scene_get_unit(scene, 2);
  g_autofree char *units =
    g_str_equal(across, down) ? g_strdup(across) : g_strjoin(", ", across, down, NULL);

  if (grid) {
    VolAffine numbering = get_numbering(grid);

    vol_affine_apply(&numbering, numbers, numbers);
  }
  show_numbers(self->world, scene->cursor, vol_scene_find_spacing(scene) / 5);
  show_numbers(self->index, is_inside ? numbers : NULL, 0.001);
  gtk_label_set_text(self->unit, units);
  gtk_label_set_text(self->index_title,
                     grid && grid->line_step[0] ? _("Inline, crossline, Z") : _("Voxel"));
  gtk_widget_set_visible(GTK_WIDGET(self->index_title), grid != NULL);
  gtk_widget_set_visible(GTK_WIDGET(self->index), grid != NULL);
}

/* Three numbers as papers and other programs write them: "(−42, 18.5, 6)", "-42 18.5 6". */
static bool parse_numbers(const char *typed, double numbers[3]) {
  g_autoptr(GString) text = g_string_new(typed);
  int count = 0;

  g_string_replace(text, "−", "-", 0);
  g_string_replace(text, "–", "-", 0);

  g_auto(GStrv) words = g_strsplit_set(text->str, " \t,;()[]", -1);

  for (char **word = words; *word; word++)
    if (**word &&
        (count == 3 || !vol_parse_real(*word, &numbers[count]) || !(fabs(numbers[count++]) < 1e12)))
      return false;
  return count == 3;
}

static void on_typed(VolscopeStatusBar *self, GtkEditable *entry) {
  double place[3];

  if (!parse_numbers(gtk_editable_get_text(entry), place)) {
    gtk_widget_add_css_class(GTK_WIDGET(entry), "error");
    g_signal_emit_by_name(self->session, "message",
                          _("A place is three numbers with decimal points, such as -42, 18.5, 6"),
                          true);
    return;
  }

  if (entry == self->index) {
    VolAffine numbering = get_numbering(get_grid(self));
    VolAffine to_index = vol_affine_identity();

    vol_affine_invert(&numbering, &to_index);
    vol_affine_apply(&to_index, place, place);
    vol_affine_apply(&get_grid(self)->affine, place, place);
  }
  volscope_session_set_cursor(self->session, place);
  gtk_editable_select_region(entry, 0, -1);
}

static void update_visibility(VolscopeStatusBar *self) {
  bool has_layers = volscope_session_get_scene(self->session)->layers->len > 0;

  gtk_widget_set_sensitive(self->readout, has_layers);
  gtk_widget_set_visible(GTK_WIDGET(self), has_layers || volscope_session_is_busy(self->session));
}

static gboolean show_progress(void *data) {
  VolscopeStatusBar *self = data;
  double fraction;
  const char *title = volscope_session_get_progress(self->session, &fraction);

  gtk_widget_set_visible(self->progress, true);
  gtk_label_set_text(self->task, title);
  if (fraction > 0)
    gtk_progress_bar_set_fraction(self->bar, fraction);
  else
    gtk_progress_bar_pulse(self->bar);
  return G_SOURCE_CONTINUE;
}

static void follow_work(VolscopeStatusBar *self) {
  if (!volscope_session_is_busy(self->session)) {
    g_clear_handle_id(&self->ticker, g_source_remove);
    gtk_widget_set_visible(self->progress, false);

    /* A bar that pulses keeps the frame clock running, even when it is hidden. */
    gtk_progress_bar_set_fraction(self->bar, 0);
  } else if (!self->ticker) {
    self->ticker = g_timeout_add(PROGRESS_PERIOD, show_progress, self);
  }
}

static void on_changed(VolscopeStatusBar *self, VolscopeChange what) {
  update_visibility(self);
  if (what & VOLSCOPE_CHANGE_BUSY)
    follow_work(self);

  if (what & (VOLSCOPE_CHANGE_SELECTION | VOLSCOPE_CHANGE_CURSOR | VOLSCOPE_CHANGE_FRAME |
              VOLSCOPE_CHANGE_STYLE)) {
    Reading reading = {vol_scene_copy(volscope_session_get_scene(self->session)),
                       g_string_new(NULL)};

    show_place(self);
    volscope_worker_submit(self->reader, g_memdup2(&reading, sizeof reading));
  }
}

static gboolean grab_focus(GtkWidget *widget) {
  return gtk_widget_grab_focus(GTK_WIDGET(VOLSCOPE_STATUS_BAR(widget)->world));
}

static void dispose(GObject *object) {
  VolscopeStatusBar *self = VOLSCOPE_STATUS_BAR(object);

  g_clear_handle_id(&self->ticker, g_source_remove);
  g_clear_pointer(&self->reader, volscope_worker_free);
  G_OBJECT_CLASS(volscope_status_bar_parent_class)->dispose(object);
}

static void volscope_status_bar_class_init(VolscopeStatusBarClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->dispose = dispose;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/org/volscope/Volscope/window/status-bar.ui");
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, readout);
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, world);
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, unit);
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, index_title);
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, index);
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, values);
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, progress);
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, task);
  gtk_widget_class_bind_template_child(widget_class, VolscopeStatusBar, bar);
  gtk_widget_class_bind_template_callback(widget_class, on_typed);
}

static void volscope_status_bar_init(VolscopeStatusBar *self) {
  static const VolscopeTaskType reading = {read_values, show_values, free_reading};

  gtk_widget_init_template(GTK_WIDGET(self));
  self->reader = volscope_worker_new(self, &reading);
}

GtkWidget *volscope_status_bar_new(VolscopeSession *session) {
  VolscopeStatusBar *self = g_object_new(VOLSCOPE_TYPE_STATUS_BAR, NULL);

  self->session = session;
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  on_changed(self, VOLSCOPE_CHANGE_BUSY);
  return GTK_WIDGET(self);
}
