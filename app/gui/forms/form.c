#include "forms/form.h"

#include "core/base.h"
#include "forms/field.h"
#include "forms/trial.h"
#include "op/call.h"
#include "op/registry.h"
#include "session/worker.h"
#include "widgets/wording.h"

struct _VolscopeForm {
  GtkBox parent;
  GtkLabel *title;
  GtkLabel *summary;
  GtkLabel *description;
  GtkListBox *input_rows;
  GtkListBox *field_rows;
  GtkLabel *status;
  GtkSpinner *spinner;
  GtkCheckButton *previews;
  GtkCheckButton *adds_layer;
  GtkButton *apply;

  VolscopeSession *session;
  const VolOp *op;
  VolNode *node; /* the step being changed, or NULL */
  VolscopeWorker *worker;
  bool is_previewing;
  bool follows_gaze; /* the preview is, or may turn out to be, of slices */
  VolGaze gaze;
};

G_DEFINE_FINAL_TYPE(VolscopeForm, volscope_form, GTK_TYPE_BOX)

static VolscopeInput *get_input(VolscopeForm *self, int index) {
  return (VolscopeInput *)gtk_list_box_get_row_at_index(self->input_rows, index);
}

static VolscopeField *get_field(VolscopeForm *self, int index) {
  return (VolscopeField *)gtk_list_box_get_row_at_index(self->field_rows, index);
}

static VolLayer *get_source(VolscopeForm *self) {
  return get_input(self, 0) ? volscope_input_get_layer(get_input(self, 0)) : NULL;
}

static VolscopePlacement get_placement(VolscopeForm *self) {
  return gtk_check_button_get_active(self->adds_layer) ? VOLSCOPE_NEW_LAYER
                                                       : VOLSCOPE_REPLACE_LAYER;
}

static void add_option(GStrvBuilder *words, const char *name, const char *value) {
  g_autofree char *flag = g_strconcat("--", name, NULL);

  g_strv_builder_add_many(words, flag, value, NULL);
}

static void add_old_inputs(GStrvBuilder *words, const VolStep *step) {
  const GPtrArray *pairs[] = {step->named_inputs, step->file_options};

  for (guint i = 0; i < step->inputs->len; i++)
    g_strv_builder_add(words, step->inputs->pdata[i]);
  for (size_t list = 0; list < G_N_ELEMENTS(pairs); list++)
    for (guint i = 0; i < pairs[list]->len; i += 2)
      add_option(words, pairs[list]->pdata[i], pairs[list]->pdata[i + 1]);
}

/* They leave out the first input if that is a layer. */
static char **dup_words(VolscopeForm *self) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();

  g_strv_builder_add(words, self->op->name);
  if (self->node)
    add_old_inputs(words, vol_node_get_step(self->node));
  for (int i = get_source(self) != NULL; get_input(self, i); i++) {
    const VolPort *port = volscope_input_get_port(get_input(self, i));
    const char *word = volscope_input_get_word(get_input(self, i));

    if (word && (port->flags & VOL_PORT_NAMED))
      add_option(words, port->name, word);
    else if (word)
      g_strv_builder_add(words, word);
  }
  for (int i = 0; get_field(self, i); i++)
    volscope_field_add_words(get_field(self, i), words);
  return g_strv_builder_end(words);
}

static bool check_inputs(VolscopeForm *self, GError **error) {
  const VolPort *last = NULL;

  for (int i = 0; get_input(self, i); i++) {
    const VolPort *port = volscope_input_get_port(get_input(self, i));

    if (port != last && !(port->flags & VOL_PORT_OPTIONAL) &&
        !volscope_input_get_word(get_input(self, i)))
      return vol_fail(error, VOL_ERROR_USAGE, _("Choose a layer or a file as --%s"), port->name);
    last = port;
  }
  return true;
}

/* With its parameters set and checked, and no inputs yet. */
static VolCall *make_call(VolscopeForm *self, GError **error) {
  g_autoptr(VolCall) call = vol_call_new(self->op);

  for (int i = 0; get_field(self, i); i++) {
    const char *text = volscope_field_get_text(get_field(self, i));

    if (text && !vol_call_set(call, self->op->params[i].name, text, error))
      return NULL;
  }
  return check_inputs(self, error) && vol_call_check(call, error) ? g_steal_pointer(&call) : NULL;
}

static void say(VolscopeForm *self, const char *text, const GError *error) {
  g_autofree char *explanation = error ? volscope_dup_explanation(error) : NULL;
  bool has_pointer = error && g_str_has_suffix(explanation, "^");

  g_debug("form: %s", explanation ?: text);
  gtk_label_set_text(self->status, explanation ?: text);
  gtk_widget_set_visible(GTK_WIDGET(self->status), error || *text);
  gtk_widget_set_css_classes(GTK_WIDGET(self->status),
                             (const char *[]){"caption", error ? "warning" : "dim-label",
                                              has_pointer ? "monospace" : NULL, NULL});
  gtk_spinner_set_spinning(self->spinner, volscope_worker_is_busy(self->worker));
}

static void end_preview(VolscopeForm *self) {
  volscope_worker_cancel(self->worker);
  if (self->is_previewing)
    volscope_session_set_preview(self->session, NULL, NULL, VOLSCOPE_REPLACE_LAYER);
  self->is_previewing = self->follows_gaze = false;
}

static void show_trial(void *owner, void *task, const GError *error) {
  const char *const captions[] = {
    [VOL_PREVIEW_SLICES] = _("Previewing the slices through the crosshair"),
    [VOL_PREVIEW_WHOLE] = _("Previewing the result"),
    [VOL_PREVIEW_COARSE] = _("Previewing roughly, at a lower resolution"),
  };
  VolscopeForm *self = owner;
  const VolPreview *preview = &((VolscopeTrial *)task)->preview;

  if (error && volscope_worker_is_busy(self->worker))
    return;
  if (error) {
    end_preview(self);
  } else {
    self->is_previewing = true;
    self->follows_gaze = preview->kind == VOL_PREVIEW_SLICES;
    volscope_session_set_preview(self->session, get_source(self), preview->pieces,
                                 get_placement(self));
  }
  say(self, captions[preview->kind], error);
}

/* Takes the call. */
static void start_trial(VolscopeForm *self, VolCall *call) {
  self->gaze = volscope_find_gaze(volscope_session_get_scene(self->session));
  self->follows_gaze |= !self->is_previewing && self->op->tile;

  VolscopeTrial *trial = volscope_trial_new(call, &self->gaze);

  for (int i = 0; get_input(self, i); i++)
    volscope_trial_add_input(trial, get_input(self, i));
  volscope_worker_submit(self->worker, trial);
  gtk_spinner_start(self->spinner);
  if (!self->is_previewing)
    say(self, _("Making a preview…"), NULL);
}

static void refresh(VolscopeForm *self) {
  if (!gtk_widget_get_mapped(GTK_WIDGET(self)))
    return;

  g_autoptr(GError) error = NULL;
  g_autoptr(VolCall) call = make_call(self, &error);

  gtk_widget_action_set_enabled(GTK_WIDGET(self), "form.apply", call != NULL);
  if (call && get_source(self) && gtk_check_button_get_active(self->previews)) {
    start_trial(self, g_steal_pointer(&call));
  } else {
    end_preview(self);
    say(self, "", error);
  }
}

static void add_input(VolscopeForm *self, const VolPort *port, int position);

/* A port that takes many inputs always ends with an empty row. */
static void on_input_changed(VolscopeForm *self, VolscopeInput *input) {
  const VolPort *port = volscope_input_get_port(input);
  int next = gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(input)) + 1;

  if ((port->flags & VOL_PORT_MANY) && volscope_input_get_word(input) &&
      (!get_input(self, next) || volscope_input_get_port(get_input(self, next)) != port))
    add_input(self, port, next);
  for (int i = 0; get_field(self, i); i++)
    volscope_field_suit(get_field(self, i), get_source(self));
  volscope_worker_cancel(self->worker);
  refresh(self);
}

static void add_input(VolscopeForm *self, const VolPort *port, int position) {
  VolscopeInput *input = volscope_input_new(self->session, port, !get_input(self, 0));
  int number = 1;

  for (int i = 0; get_input(self, i); i++)
    number += volscope_input_get_port(get_input(self, i)) == port;
  if (number > 1) {
    g_autofree char *name = g_strdup_printf("%s-%d", port->name, number);

    volscope_row_describe(VOLSCOPE_ROW(input), name, NULL);
  }

  gtk_list_box_insert(self->input_rows, GTK_WIDGET(input), position);
  gtk_widget_set_visible(GTK_WIDGET(self->input_rows), true);
  g_signal_connect_swapped(input, "changed", G_CALLBACK(on_input_changed), self);
  on_input_changed(self, input);
}

/* An operation on one frame takes the one on show. */
static void follow_frame(VolscopeForm *self) {
  const VolParam *param = vol_param_find(self->op->params, "frame");
  const VolHeader *header = get_source(self) ? vol_layer_get_header(get_source(self)) : NULL;
  int frame = volscope_session_get_scene(self->session)->frame;

  if (header && param && param->fallback)
    volscope_field_set_text(get_field(self, (int)(param - self->op->params)),
                            vol_format_int(MIN(frame, header->shape[3] - 1)).text);
}

static void on_session_changed(VolscopeForm *self, VolscopeChange what) {
  VolGaze gaze = volscope_find_gaze(volscope_session_get_scene(self->session));

  if (what & VOLSCOPE_CHANGE_FRAME)
    follow_frame(self);
  if (self->follows_gaze && !vol_gaze_equals(&gaze, &self->gaze))
    refresh(self);
}

static void leave(GtkWidget *self, const char *action, GVariant *parameter) {
  g_signal_emit_by_name(self, "finished");
}

static bool makes_layer(const VolOp *op) {
  return op->outputs[0].kinds & (VOL_KIND_VOLUME | VOL_KIND_MESH | VOL_KIND_POINTS);
}

static void apply(GtkWidget *widget, const char *action, GVariant *parameter) {
  VolscopeForm *self = VOLSCOPE_FORM(widget);
  g_auto(GStrv) words = dup_words(self);

  /* The session keeps the preview until the result takes its place. */
  self->is_previewing = false;
  end_preview(self);
  if (self->node)
    volscope_session_revise(self->session, self->node, (const char *const *)words);
  else
    volscope_session_run(self->session, get_source(self), (const char *const *)words,
                         get_placement(self));
  if (makes_layer(self->op))
    leave(widget, NULL, NULL);
}

/* Whether the result is something found in the input, and so best seen over it. */
static bool is_finding(const VolOp *op, const VolLayer *input) {
  static const char *const categories[] = {"Segment", "Surface",      "Rock",
                                           "Measure", "Connectivity", NULL};
  const VolHeader *header = input ? vol_layer_get_header(input) : NULL;

  /* A mesh would hide what is made of it. */
  if (op->inputs[0].kinds == VOL_KIND_MESH && op->outputs[0].kinds == VOL_KIND_MESH)
    return false;

  return op->outputs[0].kinds != VOL_KIND_VOLUME || g_str_equal(op->name, "blank") ||
         g_str_equal(op->name, "tsnr") || vol_port_find(op->outputs, "statistic") ||
         (g_strv_contains(categories, op->category) && header &&
          header->content == VOL_CONTENT_INTENSITY);
}

static VolscopeForm *new_with_fields(VolscopeSession *session, const VolOp *op) {
  VolscopeForm *self = g_object_new(VOLSCOPE_TYPE_FORM, NULL);
  g_autofree char *title = volscope_dup_title(op->name);
  g_autofree char *about = g_strjoin(op->description && op->citation ? "\n\n" : "",
                                     vol_translate(op->description), op->citation, NULL);
  g_autofree char *prose = volscope_dup_prose(about);

  self->session = g_object_ref(session);
  self->op = op;
  gtk_label_set_text(self->title, title);
  gtk_label_set_text(self->summary, vol_translate(op->summary));
  gtk_label_set_text(self->description, prose);
  for (const VolParam *param = op->params; param->name; param++) {
    VolscopeField *field = volscope_field_new(session, param);

    gtk_list_box_append(self->field_rows, GTK_WIDGET(field));
    gtk_widget_set_visible(GTK_WIDGET(self->field_rows), true);
    g_signal_connect_swapped(field, "changed", G_CALLBACK(refresh), self);
  }
  return self;
}

GtkWidget *volscope_form_new(VolscopeSession *session, const VolOp *op) {
  VolscopeForm *self = new_with_fields(session, op);

  for (const VolPort *port = op->inputs; port->name; port++)
    add_input(self, port, -1);
  if (op->params[0].flags & VOL_PARAM_POINT)
    volscope_field_follow_crosshair(get_field(self, 0));
  follow_frame(self);
  gtk_check_button_set_active(self->previews, vol_op_has_preview(op));
  gtk_widget_set_visible(GTK_WIDGET(self->previews), vol_op_has_preview(op));
  gtk_check_button_set_active(self->adds_layer, is_finding(op, get_source(self)));
  gtk_widget_set_visible(GTK_WIDGET(self->adds_layer), makes_layer(op));
  g_signal_connect_object(session, "changed", G_CALLBACK(on_session_changed), self,
                          G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

GtkWidget *volscope_form_new_for_step(VolscopeSession *session, VolNode *node) {
  const VolStep *step = vol_node_get_step(node);
  VolscopeForm *self = new_with_fields(session, step->op);

  self->node = vol_node_ref(node);
  gtk_button_set_label(self->apply, _("Recompute"));
  for (guint i = 0; i < step->params->len; i += 2) {
    const VolParam *param = vol_param_find(self->op->params, step->params->pdata[i]);

    volscope_field_set_text(get_field(self, (int)(param - self->op->params)),
                            step->params->pdata[i + 1]);
  }
  return GTK_WIDGET(self);
}

static gboolean grab_focus(GtkWidget *widget) {
  VolscopeForm *self = VOLSCOPE_FORM(widget);

  return get_field(self, 0)
           ? gtk_widget_child_focus(GTK_WIDGET(get_field(self, 0)), GTK_DIR_TAB_FORWARD)
           : gtk_widget_grab_focus(GTK_WIDGET(self->apply));
}

static void finalize(GObject *object) {
  VolscopeForm *self = VOLSCOPE_FORM(object);

  volscope_worker_free(self->worker);
  g_clear_pointer(&self->node, vol_node_unref);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_form_parent_class)->finalize(object);
}

static void volscope_form_class_init(VolscopeFormClass *class) {
  GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);

  G_OBJECT_CLASS(class)->finalize = finalize;
  widget->grab_focus = grab_focus;
  g_signal_new("finished", VOLSCOPE_TYPE_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               0);
  gtk_widget_class_install_action(widget, "form.apply", NULL, apply);
  gtk_widget_class_install_action(widget, "form.leave", NULL, leave);
  gtk_widget_class_add_binding_action(widget, GDK_KEY_Escape, 0, "form.leave", NULL);

  gtk_widget_class_set_template_from_resource(widget, "/org/volscope/Volscope/forms/form.ui");
  gtk_widget_class_bind_template_child(widget, VolscopeForm, title);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, summary);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, description);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, input_rows);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, field_rows);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, status);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, spinner);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, previews);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, adds_layer);
  gtk_widget_class_bind_template_child(widget, VolscopeForm, apply);
  gtk_widget_class_bind_template_callback(widget, refresh);
  gtk_widget_class_bind_template_callback(widget, end_preview);
}

static void volscope_form_init(VolscopeForm *self) {
  self->worker = volscope_worker_new(
    self, &(VolscopeTaskType){volscope_trial_run, show_trial, volscope_trial_free});
  gtk_widget_init_template(GTK_WIDGET(self));
}
